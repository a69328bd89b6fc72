//! Finds prefixes and windows on a backend, in every way that must not change their results.

use std::collections::BTreeSet;

use fastrand::Rng;
use rayon::prelude::*;
use reduce_core::backend::{Prefixes, ReducerType, Stage};
use reduce_core::data::{Kind, bits};
use reduce_cuda::{Sequences, Slicing, Tuning};
use reducible::prelude::*;

use crate::arrays::Arrays;
use crate::engines::{cpu_levels, gpus, oracle, reducer_of};
use crate::groups::layouts::Layout;
use crate::suite::{Outcome, QUICK, Target, compare, compile};

/// The second reaches with short inputs what the first reaches only with long ones: many pieces and levels of
/// nodes, several launches, wide windows and many chunks.
const TUNINGS: [Tuning; 2] = [
    Tuning::DEFAULT,
    Tuning {
        scan_bytes: 0,
        scan_held_bytes: 16,
        look_back_bytes: 8,
        scan_ahead_bytes: 8 << 10,
        side_by_side_bytes: 32,
        window_warps: 1,
        spilled_bytes: 32 << 10,
        chunk_bytes: 32 << 10,
        slicing: Slicing::Blocks(5),
        long_numbers: true,
        only_sm_75: true,
        no_int128: true,
        ..Tuning::DEFAULT
    },
];

/// How some rows fall into sequences.
#[derive(Clone)]
pub enum Cut {
    Whole(usize),
    /// One sequence, in pieces of these lengths. It has only inclusive prefixes.
    Pieces(Vec<usize>),
    Runs(Vec<u32>),
    Groups(Layout),
}

/// What each sequence gives.
#[derive(Clone, Copy, Debug)]
pub enum Each {
    Prefix { is_exclusive: bool, is_reversed: bool },
    Window(usize),
}

pub type Case = (Cut, Each);

impl Cut {
    pub fn rows(&self) -> usize {
        match self {
            Self::Whole(len) => *len,
            Self::Pieces(lens) => lens.iter().sum(),
            Self::Runs(keys) => keys.len(),
            Self::Groups(layout) => layout.rows(),
        }
    }

    /// Calls `work` with the sequences as a kernel sees them.
    pub fn with_sequences<O>(&self, work: impl FnOnce(Sequences) -> O) -> O {
        let axes = if let Self::Groups(layout) = self { layout.axes() } else { None };
        work(match (self, &axes) {
            (_, Some(axes)) => Sequences::Axes(axes),
            (Self::Whole(_) | Self::Pieces(_), _) => Sequences::Whole,
            (Self::Groups(Layout::Keys(..)), _) => Sequences::Keys(Kind::Unsigned(4)),
            _ => Sequences::Segments(Kind::Signed(8)),
        })
    }
}

impl std::fmt::Display for Cut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole(len) => write!(f, "{len} items"),
            Self::Pieces(lens) => write!(f, "pieces of {lens:?}"),
            Self::Runs(keys) => write!(f, "the runs of {} keys", keys.len()),
            Self::Groups(layout) => layout.fmt(f),
        }
    }
}

/// Checks `reducer` against the oracle in each case, on seeded rows of which `draw` makes so many. If it is run,
/// returns the number of cases in which all backends gave the same error.
pub fn failures_in<A: Arrays + Sync, R: Reducer<A::Row>>(
    target: Target,
    cases: &[Case],
    draw: impl FnOnce(&mut Rng, usize) -> A,
    reducer: R,
) -> Option<usize> {
    let all =
        draw(&mut Rng::with_seed(7), cases.iter().map(|(cut, _)| cut.rows()).max().unwrap() + 16);
    failures(target, cases, &|engine, start, (cut, each)| {
        // SAFETY: the uploads outlive the call.
        let (source, _uploads) = unsafe { all.upload(engine, start, cut.rows()) };
        let query = over(source).on(engine);
        macro_rules! prefixes {
            ($query:expr) => {{
                let Each::Prefix { is_exclusive, is_reversed } = *each else {
                    panic!("{cut} have no windows")
                };
                let query =
                    if is_exclusive { $query.prefixes().exclusive() } else { $query.prefixes() };
                if is_reversed { query.reversed() } else { query }.reduce(reducer)
            }};
        }
        macro_rules! either {
            ($query:expr) => {
                match *each {
                    Each::Window(width) => $query.windows(width).reduce(reducer),
                    Each::Prefix { .. } => prefixes!($query),
                }
            };
        }
        let outputs = match cut {
            Cut::Whole(_) => either!(query),
            Cut::Pieces(lens) => {
                let (mut running, mut outputs, mut first) =
                    (Running::new(reducer), Vec::new(), start);
                for &len in lens {
                    // SAFETY: the uploads outlive the call.
                    let (piece, _uploads) = unsafe { all.upload(engine, first, len) };
                    outputs.extend(running.push_prefixes(over(piece).on(engine))?);
                    first += len;
                }
                running.finish().map(|last| [outputs, vec![last]].concat())
            }
            Cut::Runs(keys) => prefixes!(query.runs(engine.upload(keys)?)),
            Cut::Groups(Layout::Axes { offset, shape, strides, axes }) => {
                either!(query.strided(*offset, shape, strides).axes(axes))
            }
            Cut::Groups(Layout::Segments(offsets)) => {
                either!(query.segments(engine.upload(offsets)?))
            }
            Cut::Groups(Layout::Keys(keys, count)) => {
                prefixes!(query.by_key(engine.upload(keys)?, *count))
            }
        };
        Ok(bits(&&outputs?[..]))
    })
}

/// Checks a reducer that gives no error as [`failures_in`] does.
pub fn agree_in<A: Arrays + Sync, R: Reducer<A::Row>>(
    target: Target,
    cases: &[Case],
    draw: impl FnOnce(&mut Rng, usize) -> A,
    reducer: R,
) {
    assert_eq!(failures_in(target, cases, draw, reducer).unwrap_or(0), 0);
}

/// What a case asks of each sequence.
pub trait Ask: std::fmt::Debug + Sync {
    /// The tunings of the GPU. The second suits the oldest architecture.
    const TUNINGS: [Tuning; 2];

    /// The sources of the kernels that answer it.
    fn sources(&self, reducer: &ReducerType, cut: &Cut, tuning: Tuning) -> Vec<String>;
}

impl Ask for Each {
    const TUNINGS: [Tuning; 2] = TUNINGS;

    fn sources(&self, reducer: &ReducerType, cut: &Cut, tuning: Tuning) -> Vec<String> {
        let stage = match *self {
            Self::Prefix { is_exclusive, is_reversed } => {
                Stage::Prefixes(&Prefixes { is_exclusive, is_reversed, ..Prefixes::default() })
            }
            Self::Window(width) => Stage::Windows(width),
        };
        cut.with_sequences(|sequences| {
            reduce_cuda::per_row_sources(reducer, sequences, stage, tuning).unwrap()
        })
    }
}

/// Gives the outcome on an engine, for a case of the rows from a start.
type Reduce<'a, A> = dyn Fn(&Engine, usize, &(Cut, A)) -> Outcome + Sync + 'a;

/// Compares each backend with the oracle in each case. If they are run, counts the cases that give an error.
pub fn failures<A: Ask>(target: Target, cases: &[(Cut, A)], reduce: &Reduce<A>) -> Option<usize> {
    let reducer = reducer_of(&|engine| _ = reduce(engine, 0, &cases[0]));
    let engines = match target {
        Target::Nvrtc => {
            compile_some(reducer, cases);
            return None;
        }
        Target::Gpu => gpus(A::TUNINGS),
        _ => cpu_levels(),
    };
    let fails = |&(turn, case): &(usize, &(Cut, A))| {
        let start = turn % 2 * (turn % 15);
        let (expected, name, (cut, each)) =
            (reduce(&oracle(), start, case), (reducer.name)(), case);
        for (backend, engine) in &engines {
            let name = format_args!("{name}, {each:?} of {cut}, from {start} on {backend}");
            compare(&expected, &reduce(engine, start, case), &name);
        }
        expected.is_err()
    };
    // A sanitizer loses track of launches from several threads. Elsewhere they compile side by side.
    Some(match target == Target::Gpu && !*QUICK {
        true => cases.par_iter().enumerate().filter(fails).count(),
        false => cases.iter().enumerate().filter(fails).count(),
    })
}

/// Compiles a few of the kernels, for Hopper and for the oldest architecture in turn.
fn compile_some<A: Ask>(reducer: &ReducerType, cases: &[(Cut, A)]) {
    let mut seen = BTreeSet::new();
    for (turn, (cut, ask)) in cases.iter().step_by(cases.len().div_ceil(4)).enumerate() {
        for source in ask.sources(reducer, cut, A::TUNINGS[turn % 2]) {
            if seen.insert(source.clone()) {
                compile(&source, [90, 75][turn % 2]);
            }
        }
    }
}
