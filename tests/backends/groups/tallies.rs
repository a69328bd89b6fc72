//! Groups whose states the threads of a GPU share as tallies.

use fastrand::Rng;
use reducible::__private::fuse;
use reducible::Error;
use reducible::prelude::*;

use super::harness::{agree_in, failures_in};
use super::layouts::{Layout, dense, each_kind, keys, segments, spreads, strided};
use super::{most, some, traced};
use crate::inputs::{array, of};
use crate::ordered::mix;

/// A tally that shows each item's index, and whose identity is not zero. An item of 0 panics if `is_strict`.
#[derive(Clone, Copy, Reducible)]
struct Marks {
    is_strict: bool,
}

const MARKS: Marks = Marks { is_strict: false };
const START: u64 = u32::MAX as u64;

#[device]
impl Reducer<u32> for Marks {
    type State = [u64; 12];
    type Output = u64;
    const ANY_ORDER: bool = true;

    fn identity(&self) -> [u64; 12] {
        [START; 12]
    }

    fn push(&self, sums: &mut [u64; 12], item: u32, index: usize) {
        assert!(!self.is_strict || item > 0);
        sums[item as usize % 12] += mix(item.into(), index as u64) >> 28;
    }

    fn merge(&self, sums: &mut [u64; 12], next: &[u64; 12]) {
        for i in 0..12 {
            sums[i] += next[i] - START;
        }
    }

    /// This fails too for a strict group that has lost its items.
    fn finish(&self, sums: [u64; 12]) -> u64 {
        let _ = 1 / u64::from(!self.is_strict || sums[1] > START);
        sums.into_iter().fold(0, mix)
    }
}

/// A tally with a larger alignment than a table in shared memory has.
#[derive(Clone, Copy, Reducible)]
#[repr(C, align(32))]
struct Aligned([u32; 16]);

#[derive(Clone, Copy, Reducible)]
struct CountsAligned;

#[device]
impl Reducer<u8> for CountsAligned {
    type State = Aligned;
    type Output = [u32; 16];
    const ANY_ORDER: bool = true;

    fn identity(&self) -> Aligned {
        Aligned([0; 16])
    }

    fn push(&self, counts: &mut Aligned, item: u8, _index: usize) {
        counts.0[usize::from(item % 16)] += 1;
    }

    fn merge(&self, counts: &mut Aligned, next: &Aligned) {
        for i in 0..16 {
            counts.0[i] += next.0[i];
        }
    }

    fn finish(&self, counts: Aligned) -> [u32; 16] {
        counts.0
    }
}

/// The registers of a HyperLogLog sketch.
#[derive(Clone, Copy, Reducible)]
struct Sketch;

#[device]
impl Reducer<u32> for Sketch {
    type State = [u8; 100];
    type Output = [u8; 100];
    const ANY_ORDER: bool = true;

    fn identity(&self) -> [u8; 100] {
        [0; 100]
    }

    fn push(&self, ranks: &mut [u8; 100], item: u32, _index: usize) {
        let register = item as usize % 100;
        ranks[register] = ranks[register].max(item.leading_zeros() as u8 + 1);
    }

    fn merge(&self, ranks: &mut [u8; 100], next: &[u8; 100]) {
        for register in 0..100 {
            ranks[register] = ranks[register].max(next[register]);
        }
    }

    fn finish(&self, ranks: [u8; 100]) -> [u8; 100] {
        ranks
    }
}

/// Each kind of layout, with groups that several blocks share and with more keys than shared memory has room for.
fn shared_layouts() -> Vec<Layout> {
    let (rng, len) = (&mut Rng::with_seed(4), most().max(70_000));
    let long = segments(40_000, len + 40_000, |number| [len / 2, 0, 3, len / 4][number % 4]);
    let mut layouts = each_kind(len);
    layouts.extend([
        long,
        keys(rng, len, 300),
        keys(rng, len, 3000),
        keys(rng, 0, 5),
        dense(&[0, 3], &[0]),
    ]);
    layouts
}

fn views(count: usize, most: usize) -> Vec<Layout> {
    let rng = &mut Rng::with_seed(6);
    some((0..count).map(|_| strided(rng, most)), 4)
}

cases! {
    @of_kernels

    fn tallies_in_any_groups(target) {
        let layouts = [shared_layouts(), views(16, most()), some(spreads(&mut Rng::with_seed(2), most()), 3)].concat();
        agree_in(target, &layouts, array::<u32>, MARKS);
    }

    fn tallies_of_built_ins(target) {
        let layouts = some(shared_layouts().split_off(2), 2);
        let masked = over(of::<f32>()).mask(of::<bool>());
        let both = (ExactSum, Histogram::<200>::new(-3.0..=3.0).unwrap());
        agree_in(target, &layouts, |rng, len| (array::<f32>(rng, len), array::<bool>(rng, len)), fuse(&masked, both));
    }

    fn tallies_of_maxima(target) {
        let layouts = shared_layouts();
        agree_in(target, &layouts[2..7], array::<u32>, Sketch);
        // The first tuple's state ends in no whole word, and the second has a member that is no tally.
        agree_in(target, &layouts[2..3], array::<u32>, (Optional(Sketch), Sketch));
        agree_in(target, &layouts[2..3], array::<u32>, (Sketch, Count));
    }

    fn large_tallies_beside_other_members(target) {
        let (layouts, bins) = (some(shared_layouts(), 2), mapped(device_fn!(|x: u32| x % 80), BinCount::<70>));
        agree_in(target, &layouts, array::<u32>, (traced(), bins, None::<Mean>));
        let masked = over(of::<f64>()).mask(of::<bool>());
        let draw = |rng: &mut Rng, len| (array::<f64>(rng, len), array::<bool>(rng, len));
        let (rng, len) = (&mut Rng::with_seed(1), most());
        let layouts = [keys(rng, len, 5), segments(0, len, |number| [len / 2, 0][number % 2])];
        let failures = failures_in(target, &layouts, draw, fuse(&masked, (ExactSum, Max)));
        assert!(failures.is_none_or(|count| count == 1), "{failures:?}");
    }

    fn tallies_of_wide_rows(target) {
        let picked = mapped(device_fn!(|x: [u32; 25]| x[3] ^ x[24]), MARKS);
        agree_in(target, &some(each_kind(most() / 8).into_iter().skip(1).step_by(2), 2), array, picked);
    }

    fn tallies_with_a_large_alignment(target) {
        agree_in(target, &[dense(&[500, 3], &[0])], array::<u8>, CountsAligned);
    }

    /// A GPU reads these in the order of memory.
    fn views_of_reducers_without_order(target) {
        let query = over((of(), 5..9)).map(device_fn!(|(item, place): (u32, u64)| mix(item.into(), place)));
        agree_in(target, &views(24, most()), |rng, len| (array(rng, len), ()), fuse(&query, WrappingSum));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_tallies_are_right_after_a_fault() -> Result<(), Error> {
    let items = Vec::from_iter((0..100_000).map(|row| u32::from(row != 50_000)));
    let keys = Vec::from_iter((0..items.len()).map(|row| (row / 391) as u8));
    let each_way = |engine: &Engine, marks: Marks| {
        let query = || over(&items).on(engine);
        [
            query().shape(&[25_000, 4]).axes(&[0]).reduce(marks),
            query().segments(&[7, 99_000]).reduce(marks),
            query().by_key(&keys, 256).reduce(marks),
        ]
    };
    let gpu = Engine::cuda(0)?;
    assert!(
        each_way(&gpu, Marks { is_strict: true })
            .iter()
            .all(|outcome| matches!(outcome, Err(Error::Panicked)))
    );
    assert_eq!(each_way(&gpu, MARKS), each_way(&Engine::cpu(), MARKS));

    // These members go apart, also in a queue and in batches.
    let apart = |is_strict| (Marks { is_strict }, BinCount::<100>, Mean);
    let by_keys = |engine: &Engine| over(&items).on(engine).by_key(&keys, 256);
    assert_eq!(by_keys(&gpu).reduce(apart(true)), Err(Error::Panicked));
    let expected = by_keys(&Engine::cpu()).reduce(apart(false))?;
    let (mut queue, mut results) = (gpu.queue()?, gpu.upload(&[expected[255]; 256])?);
    // The fault of one call leaves the next alone.
    queue.push(by_keys(&gpu), apart(true), &mut results)?;
    queue.push(by_keys(&gpu), apart(false), &mut results)?;
    assert_eq!(queue.wait(), Err(Error::Panicked));
    assert_eq!(results.to_vec()?, expected);
    let mut running = RunningGroups::new(apart(false));
    for rows in [0..777, 777..items.len()] {
        running.push(over(&items[rows.clone()]).on(&gpu).by_key(&keys[rows], 256))?;
    }
    assert_eq!(running.finish()?, expected);
    Ok(())
}
