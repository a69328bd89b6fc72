//! Makes segments of keys, by a stable partition. The same kernels sort the words of keys.

use reduce_core::Error;
use reduce_core::backend::{Job, RawArray};
use reduce_core::data::Kind;

use super::grids::{self, Common, Segments};
use crate::compile::parameters::{
    Address, CheckKeysParameters, CountParameters, FindOffsetsParameters, Keys, Move, Moves,
    Offsets, Pass, ScanParameters, ScatterParameters, Status,
};
use crate::compile::plan::partition::{DIGIT_BITS, PartitionPlan, THREADS, TILE};
use crate::compile::plan::{narrow, position_for};
use crate::launch::cuda::Cuda;
use crate::launch::in_flight::Launch;
use crate::launch::input::{input_of, integer_kind};
use crate::launch::kernel::Kernel;
use crate::launch::kernel_sets::PartitionKernels;
use crate::memory::transfer;

impl Moves {
    /// Lists the moves, given the address and the item size of each array.
    /// An address of 0 stands for the positions.
    fn new(from: &[(u64, usize)], to: &[u64]) -> Self {
        let mut at = [Move::default(); _];
        for (place, (&(from, size), &to)) in at.iter_mut().zip(from.iter().zip(to)) {
            let bytes = 1 << (from | size as u64 | 4).trailing_zeros();
            *place = Move { from, to, bytes, words: narrow(size) / bytes };
        }
        Self { count: from.len() as u64, at }
    }
}

impl Pass {
    /// Makes a pass over `len` keys, which have to be below `bound`. It has no digit yet, and its table no place.
    fn new(keys: u64, len: usize, bound: u64) -> Self {
        Self {
            keys: Keys { keys, order: 0, len: len as u64 },
            bound,
            table: 0,
            totals: 0,
            shift: 0,
            bits: 0,
        }
    }

    /// The bytes of the totals and of the table, for digits of so many bits.
    fn sizes(&self, bits: u32, position: Kind) -> [usize; 2] {
        [1, self.blocks()].map(|each| (each << bits) * position.size())
    }

    fn blocks(&self) -> usize {
        (self.keys.len as usize).div_ceil(TILE).max(1)
    }

    /// Moves each array to the next set by the pass's digit, and if it `checks`, reports the keys that are not below the bound.
    ///
    /// # Safety
    ///
    /// The kernels are those for the keys, the table has its place, and each array of the set has one for every row.
    unsafe fn run(
        &self,
        launch: &mut Launch,
        kernels: &PartitionKernels,
        (moved, set): (&mut [(u64, usize)], &[u64]),
        checks: bool,
        status: Status,
    ) -> Result<(), Error> {
        let (tiles, digits) = (narrow(self.blocks()), 1 << self.bits);
        // SAFETY: passed on from the caller.
        unsafe {
            launch.run(
                &kernels.count,
                self.blocks(),
                &CountParameters { pass: *self, checks, status },
            )?;
            launch.run(&kernels.scan, digits, &ScanParameters { pass: *self, tiles })?;
            launch.run(
                &kernels.scatter,
                self.blocks(),
                &ScatterParameters { pass: *self, moves: Moves::new(moved, set) },
            )?;
        }
        moved.iter_mut().zip(set).for_each(|((address, _), new)| *address = *new);
        Ok(())
    }
}

/// The kernels that make segments of a job's keys.
pub struct Sorter {
    check: Option<&'static Kernel<CheckKeysParameters>>,
    partition: &'static PartitionKernels,
}

impl Sorter {
    pub fn load(cuda: &Cuda, job: &Job, keys: &RawArray) -> Result<Self, Error> {
        let (reducer, key, cache) = (job.reducer.ty, integer_kind(keys), &cuda.context.kernels);
        Ok(Self {
            check: (reducer.descriptor.masks && !job.may_lack_keys)
                .then(|| cache.check_keys(reducer, key))
                .transpose()?,
            partition: cache
                .partition(PartitionPlan { key, position: position_for(job.len, cuda.tuning()) })?,
        })
    }

    /// Queues the partition of a job's rows by `keys`, which must be below `count` unless the job has a
    /// mask or its rows may lack keys. The rows with other keys then go to the end, where they are in no segment.
    ///
    /// Unless it `moves_rows`, it moves only their positions.
    ///
    /// # Safety
    ///
    /// The kernels and the shared values are those of the job.
    pub unsafe fn start(
        &self,
        launch: &mut Launch,
        common: &Common,
        (keys, count): (&RawArray, usize),
        moves_rows: bool,
    ) -> Result<Segments, Error> {
        assert!(keys.len == common.job.len);
        // SAFETY: passed on from the caller.
        unsafe {
            if let Some(check) = self.check {
                grids::check_keys(launch, common, check, keys, count)?;
            }
            sort(launch, common, self.partition, (keys, count), moves_rows)
        }
    }
}

/// # Safety
///
/// As for [`Sorter::start`], and the keys are as many as the job's rows.
unsafe fn sort(
    launch: &mut Launch,
    Common { job, profile, results, .. }: &Common,
    kernels: &PartitionKernels,
    (keys, count): (&RawArray, usize),
    moves_rows: bool,
) -> Result<Segments, Error> {
    let (plan, has_mask) = (kernels.plan, job.reducer.ty.descriptor.masks || job.may_lack_keys);
    let greatest = if has_mask { count } else { count.saturating_sub(1) };
    let bits = (greatest.max(1).ilog2() + 1).min(8 * plan.key.size() as u32);
    let passes = bits.div_ceil(DIGIT_BITS);

    let mut moved: Vec<_> = match moves_rows {
        true => job.arrays.iter().map(|a| (transfer::address(a), a.item.size())).collect(),
        false => vec![(0, plan.position.size())],
    };
    // The keys go along if two copies of all that moves stay well within three times the input.
    let moved_bytes = moved.iter().map(|(_, size)| size).sum::<usize>() + plan.key.size();
    let moves_keys = 5 * moved_bytes <= 6 * (profile.row_bytes() + plan.key.size());
    moved.extend(moves_keys.then_some((transfer::address(keys), plan.key.size())));

    // The passes write to two sets of arrays in turn.
    let mut pass = Pass::new(transfer::address(keys), job.len, count as u64);
    let tables = pass.sizes(bits.div_ceil(passes), plan.position);
    let sets = (0..passes.min(2)).flat_map(|_| moved.iter().map(|(_, size)| job.len * size));
    let offset_bytes = count.saturating_add(1).saturating_mul(plan.position.size());
    let addresses = launch
        .scratch
        .partition
        .reserve_parts(tables.into_iter().chain([offset_bytes]).chain(sets))?;
    (pass.totals, pass.table) = (addresses[0], addresses[1]);
    let (offsets, sets) = (addresses[2], addresses[3..].chunks(moved.len()));

    for (number, set) in (0..passes).zip(sets.cycle()) {
        pass.shift += pass.bits;
        pass.bits = (bits - pass.shift).div_ceil(passes - number);
        // SAFETY: each array has a place for every row. A bad key has the greatest digit.
        unsafe {
            pass.run(launch, kernels, (&mut moved, set), number == 0 && !has_mask, results.status)
        }?;
        match moves_keys {
            true => pass.keys.keys = set[set.len() - 1],
            false => pass.keys.order = set[0],
        }
    }
    let parameters = &FindOffsetsParameters { keys: pass.keys, count: pass.bound, offsets };
    // SAFETY: the offsets have room.
    unsafe { launch.run(&kernels.find_offsets, count / THREADS + 1, parameters) }?;

    let mut input = input_of(job.arrays, 0);
    if moves_rows {
        let arrays = input[..job.arrays.len()].iter_mut();
        arrays.zip(&moved).for_each(|(array, (address, _))| *array = *address);
    }
    let order = if moves_rows { 0 } else { moved[0].0 };
    Ok(Segments { input, offsets: Offsets { offsets, segments: count as u64 }, order })
}

/// A list of words, each beside a position.
#[derive(Clone, Copy)]
pub struct Words {
    /// The address of the first halves, which are the more significant, and that of any second ones.
    pub halves: [Address; 2],
    /// The address of the positions, or 0 if each is the place of its word.
    pub positions: Address,
}

/// Queues the sorting of `count` words of so many `bytes`, and returns where they lie then. It overwrites the list.
///
/// # Safety
///
/// The list has so many words, whose halves and positions have the types of the `plan`.
pub unsafe fn order_words(
    launch: &mut Launch,
    plan: PartitionPlan,
    words: Words,
    (count, bytes): (usize, usize),
    status: Status,
) -> Result<Words, Error> {
    let kernels = launch.cuda.context.kernels.partition(plan)?;
    let halves =
        words.halves.into_iter().filter(|&half| half != 0).map(|half| (half, plan.key.size()));
    let mut moved =
        Vec::from_iter([(words.positions, plan.position.size())].into_iter().chain(halves));
    let mut pass = Pass { bits: DIGIT_BITS, ..Pass::new(0, count, u64::MAX) };

    // The passes write to another list and to the given one in turn.
    let spare = count * plan.position.size() * usize::from(words.positions == 0);
    let sizes = pass.sizes(DIGIT_BITS, plan.position).into_iter().chain([spare]);
    let addresses = launch
        .scratch
        .spilled
        .reserve_parts(sizes.chain(moved.iter().map(|(_, size)| count * size)))?;
    (pass.totals, pass.table) = (addresses[0], addresses[1]);
    let given =
        Vec::from_iter(moved.iter().map(|&(own, _)| if own == 0 { addresses[2] } else { own }));
    let sets = [&addresses[3..], &given].into_iter().cycle();
    for (shift, set) in (0..8 * bytes as u32).step_by(DIGIT_BITS as usize).zip(sets) {
        (pass.keys.keys, pass.shift) =
            (moved[moved.len() - 1 - (shift / u64::BITS) as usize].0, shift % u64::BITS);
        // SAFETY: each array has a place for every word.
        unsafe { pass.run(launch, kernels, (&mut moved, set), false, status) }?;
    }
    let address = |number: usize| moved.get(number).map_or(0, |&(address, _)| address);
    Ok(Words { halves: [1, 2].map(address), positions: address(0) })
}
