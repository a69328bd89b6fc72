//! Splits a large state into *strands*, each of which a thread can hold.
//!
//! A strand gives a few scalars of the result. It has the scalars of the state that those depend on, and the operations of each
//! method that lead to them. So a strand of an array's mean has one sum and the count, and reads one element of each row.
//! Every scalar still goes through the same operations in the same order, and so keeps its bits.
//!
//! `trace` turns the reducer's `methods` into `terms`, and `strand` cuts strands out of those. Strands that differ only in their
//! offsets and constants make up a *class*, which `print` gives one struct.

mod carry;
mod memory;
mod methods;
mod places;
mod print;
mod strand;
mod terms;
mod trace;

use std::collections::HashMap;

use reduce_core::Error;
use reduce_core::algebra::order::LEAF;
use reduce_core::backend::ReducerType;
use reduce_core::data::{Kind, Type};
use reduce_core::device::ir::Program;

pub use self::carry::CarryLayout;
use self::methods::Methods;
pub use self::methods::{Written, finish_copies};
use self::strand::{Code, Cutter, TooLarge};
use super::codec::Codec;
use super::layout::{Layout, scalar_count};
use super::parts::Part;
use super::plan::WARP;
use super::reducer::{ReducerInfo, lower_without_tallies};

/// A state with fewer alike scalars stays with one thread.
const MIN_STRANDS: usize = 24;

/// Each class has code of its own, which takes time to compile.
const MAX_CLASSES: usize = 8;

/// The numbers of results that a strand may give. With more of them, it may need fewer reads for each.
const WIDTHS: [usize; 3] = [2, 4, 8];

/// The most scalars that a strand reads of a row.
const MAX_READS: usize = 128;

/// A piece's rows take this many times the bytes of the nodes and tickets of its strands.
const PIECE_TO_NODES: usize = 16;

/// The local memory in which a thread's nodes wait. The driver reserves it for every thread that the GPU can hold.
const WAITING_BYTES: usize = 512;

/// A piece may have from 2 to this power of leaves on, however small the nodes are.
const MIN_DEPTH: u32 = 5;

/// The strands of one reducer.
pub struct Strands {
    /// The C++ of their classes.
    pub source: String,
    pub count: usize,
    /// The bytes of the states of all of them.
    pub node_bytes: usize,
    /// The fewest rows of a piece that is not a whole group, unless the input is short.
    pub min_piece: usize,
    /// A piece has at most 2 to this power of leaves.
    pub depth: u32,
    pub reducer: ReducerInfo,
    /// The codec of what they write.
    pub result: Codec,
    /// Where their scalars lie in a carry, if they have all those of the state.
    pub carry: Option<CarryLayout>,
    /// Whether no strand reads a scalar of the first array that another would overwrite in a scan in place.
    pub may_overwrite: bool,
}

/// Strands with the same code.
struct Class {
    code: Code,
    types: Vec<Type>,
    /// The parameters of each strand.
    parameters: Vec<Vec<u64>>,
    /// The numbers of the results that they give.
    results: Vec<usize>,
    /// The numbers in the whole state of their scalars.
    scalars: Vec<usize>,
}

impl Strands {
    /// Whether a state of this type may be worth splitting. This is quick enough for each call.
    #[inline]
    pub fn may_suit(state: Type) -> bool {
        state.holds_array() && state.packed_size() >= MIN_STRANDS
    }

    /// Splits the state of `reducer`, if that is possible and of use.
    pub fn of(reducer: &ReducerType, written: Written) -> Result<Option<Self>, Error> {
        let program = &lower_without_tallies(reducer)?;
        // A state that fits registers is as well off there, unless the rows are as wide as it.
        let (fits, row_scalars) =
            (Part::node(program).fits_registers(), scalar_count(program.item));
        if scalar_count(program.state) < MIN_STRANDS || fits && row_scalars < MIN_STRANDS {
            return Ok(None);
        }
        let Ok(methods) = Methods::trace(program, written) else { return Ok(None) };
        let Ok(classes) = classes_of(program, &methods) else { return Ok(None) };
        if fits && reads(&classes) > 2 * row_scalars {
            return Ok(None);
        }

        let count: usize = classes.iter().map(Class::count).sum();
        let node_bytes: usize =
            classes.iter().map(|class| class.count() * class.state_bytes()).sum();
        let row_bytes: usize = program.arrays.iter().map(|array| Layout::of(array.ty).size).sum();
        let largest = classes.iter().map(Class::state_bytes).fold(1, usize::max);
        let min_piece = PIECE_TO_NODES * (node_bytes + count * size_of::<u32>()) / row_bytes.max(1);
        let leaves = (min_piece / LEAF).next_power_of_two();
        let depth = leaves.ilog2().min((WAITING_BYTES / largest) as u32).max(MIN_DEPTH);
        let written = if written == Written::States { program.state } else { program.output };
        Ok(Some(Self {
            source: print::print(program, written, &classes, depth),
            count,
            node_bytes,
            min_piece: leaves.min(1 << depth) * LEAF,
            depth,
            reducer: ReducerInfo::of(program),
            result: Codec::of(written),
            carry: CarryLayout::of(program.state, &classes),
            may_overwrite: classes.iter().all(|class| class.reads_only_own(&methods.offsets)),
        }))
    }
}

/// The scalars that all strands together read of a row.
fn reads(classes: &[Class]) -> usize {
    classes.iter().map(|class| class.count() * class.reads()).sum()
}

/// The classes that need the fewest reads.
fn classes_of(program: &Program, methods: &Methods) -> Result<Vec<Class>, TooLarge> {
    let cutter = Cutter::new(program, methods)?;
    let single = classify(&cutter, Vec::from_iter(0..methods.offsets.len()).chunks(1))?;
    if single.iter().all(|class| class.count() < MIN_STRANDS) {
        return Err(TooLarge);
    }
    // A warp reads for as many strands as it has lanes.
    let cost = |classes: &Vec<Class>| {
        classes.iter().map(|class| class.count().div_ceil(WARP) * class.reads()).sum::<usize>()
    };
    if reads(&single) <= scalar_count(program.item) {
        return Ok(single);
    }
    let mut best = single;
    let results = Vec::from_iter(best.iter().map(|class| class.results.clone()));
    for width in WIDTHS {
        match classify(&cutter, results.iter().flat_map(|own| own.chunks(width))) {
            Ok(wider) if cost(&wider) < cost(&best) => best = wider,
            _ => break,
        }
    }
    Ok(best)
}

/// Cuts a strand for each list of results, and sorts those into classes.
fn classify<'a>(
    cutter: &Cutter,
    lists: impl Iterator<Item = &'a [usize]>,
) -> Result<Vec<Class>, TooLarge> {
    let mut classes = Vec::<Class>::new();
    for results in lists {
        let strand = cutter.cut(results)?;
        match classes.iter().position(|class| class.code == strand.code) {
            Some(known) => {
                classes[known].parameters.push(strand.parameters);
                classes[known].results.extend(results);
                classes[known].scalars.extend(strand.scalars);
            }
            None if classes.len() == MAX_CLASSES => return Err(TooLarge),
            None => classes.push(Class {
                code: strand.code,
                types: strand.types,
                parameters: vec![strand.parameters],
                results: results.to_vec(),
                scalars: strand.scalars,
            }),
        }
    }
    if classes.iter().any(|class| class.reads() > MAX_READS) { Err(TooLarge) } else { Ok(classes) }
}

impl Class {
    fn count(&self) -> usize {
        self.parameters.len()
    }

    fn state_layout(&self) -> Layout {
        Layout::in_order(self.types.iter().map(|&ty| ("", ty)))
    }

    fn state_bytes(&self) -> usize {
        self.state_layout().size.max(1)
    }

    /// Whether each strand reads the first array only at the offsets of its own results, which are among all `offsets`.
    fn reads_only_own(&self, offsets: &[usize]) -> bool {
        let results = self.results.chunks(self.results.len() / self.count());
        self.parameters.iter().zip(results).all(|(parameters, results)| {
            let is_own = |offset| results.iter().any(|&result| offsets[result] as u64 == offset);
            self.code
                .reads
                .iter()
                .all(|&(array, _, offset)| array > 0 || is_own(parameters[offset]))
        })
    }

    /// The value of one parameter in each strand.
    fn column(&self, parameter: usize) -> impl Iterator<Item = u64> {
        self.parameters.iter().map(move |own| own[parameter])
    }

    /// For each read, the first that reads the same scalar in every strand.
    fn first_reads(&self) -> Vec<usize> {
        let mut firsts = HashMap::<(usize, Kind, Vec<u64>), usize>::new();
        let first = |(number, &(array, kind, offset))| {
            *firsts.entry((array, kind, self.column(offset).collect())).or_insert(number)
        };
        self.code.reads.iter().enumerate().map(first).collect()
    }

    /// The scalars that each strand reads of a row.
    fn reads(&self) -> usize {
        self.first_reads().into_iter().enumerate().filter(|(number, first)| number == first).count()
    }
}
