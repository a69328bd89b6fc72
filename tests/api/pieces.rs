//! Sequences in pieces: `Running`, `Partial`, and host data that streams through a GPU.

use std::sync::Mutex;

use reduce_core::data::bits;
use reducible::prelude::*;
use reducible::{Error, Partial};

/// Hashes each item, its index, and the shape of the tree.
#[derive(Clone, Copy, Reducible)]
struct Trace(u64);

#[device]
impl Reducer<f32> for Trace {
    type State = u64;
    type Output = u64;

    fn identity(&self) -> u64 {
        self.0
    }

    fn push(&self, state: &mut u64, item: f32, index: usize) {
        self.merge(state, &(u64::from(item.to_bits()) ^ (index as u64).rotate_left(32)));
    }

    fn merge(&self, state: &mut u64, next: &u64) {
        *state =
            (state.rotate_left(23) ^ *next).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
    }

    fn finish(&self, state: u64) -> u64 {
        state
    }
}

fn noise(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.f32() - 0.5).collect()
}

/// Bounds from 0 to `len`, with pieces of every magnitude and some empty ones.
fn cuts(rng: &mut fastrand::Rng, len: usize) -> Vec<usize> {
    let mut bounds = vec![0];
    while let Some(&last) = bounds.last().filter(|&&last| last < len) {
        let most = 1 << rng.u32(..=len.ilog2());
        bounds.push(len.min(last + rng.usize(..=most)));
    }
    bounds
}

/// Members that are ordered, in any order, and tallies.
fn mixture() -> impl Reducer<f32> {
    (Trace(1), Sum, ArgMax, TopK::<3>, ExactSum, Histogram::<8>::new(-0.5..=0.5).unwrap())
}

on_each_engine! {
    fn running_gives_the_bits_of_the_whole_wherever_its_pieces_lie(engine) {
        let (mut rng, cpu) = (fastrand::Rng::with_seed(1), Engine::cpu());
        for len in [1, 15, 16, 17, 33, 1000, 4096, 100_003] {
            let (xs, mut running) = (noise(len), Running::new(mixture()));
            for piece in cuts(&mut rng, len).windows(2).map(|bounds| &xs[bounds[0]..bounds[1]]) {
                match rng.u8(..3) {
                    0 => running.push(over(piece).on(&cpu)),
                    1 => running.push(over(piece).on(engine)),
                    _ => running.push(over(engine.upload(piece)?)),
                }?;
            }
            assert_eq!(bits(&running.finish()?), bits(&over(&xs).on(&cpu).reduce(mixture())?), "{len}");
        }
    }

    fn indices_and_ranges_count_across_pieces_and_skipped_items_keep_their_place(engine) {
        let (mut rng, xs) = (fastrand::Rng::with_seed(2), noise(5000));
        let keep: Vec<bool> = (0..xs.len()).map(|_| rng.u8(..4) == 0).collect();
        let weigh = device_fn!(|(i, (n, x)): (usize, (usize, f32))| x * i as f32 + n as f32);
        let mut running = Running::new((Trace(1), ArgMin));
        for bounds in cuts(&mut rng, xs.len()).windows(2) {
            let range = bounds[0]..bounds[1];
            let (xs, keep) = (engine.upload(&xs[range.clone()])?, engine.upload(&keep[range.clone()])?);
            running.push(over((range, xs)).mask(keep).enumerate().map(weigh))?;
        }
        let whole = over((0..xs.len(), &xs)).on(&Engine::cpu()).mask(&keep).enumerate().map(weigh);
        assert_eq!(running.finish()?, whole.reduce((Trace(1), ArgMin))?);
    }

    fn pieces_without_items_are_empty_until_one_has_any(engine) {
        let (positive, mut running) = (device_fn!(|x: i32| x > 0), Running::new(Max));
        assert_eq!(running.finish(), Err(Error::Empty { group: None }));
        running.push(over(&[-1; 100]).on(engine).filter(positive))?;
        assert_eq!(running.finish(), Err(Error::Empty { group: None }));
        let items: Vec<i32> = (0..100).map(|i| i32::from(i == 50)).collect();
        running.push(over(&items).on(engine).filter(positive))?;
        assert_eq!(running.finish(), Ok(1));
    }

    fn a_piece_of_many_nodes_keeps_its_ordered_members_and_its_tallies(engine) {
        let reducer = mapped(device_fn!(|n: u32| n as f32), (Trace(1), Histogram::<8>::new(0.0..=1e6)?));
        let partial = |engine: &Engine| over(3..(1_u32 << 22) - 5).on(engine).partial(reducer, 3);
        assert_eq!(partial(engine)?.to_bytes(), partial(&Engine::cpu())?.to_bytes());
    }

    fn an_index_past_32_bits_reaches_the_reducer(engine) {
        let (xs, start) = (noise(3000), (1 << 40) + 5);
        let partial = |engine: &Engine| over(engine.upload(&xs)?).partial(Trace(1), start);
        assert_eq!(partial(engine)?.to_bytes(), partial(&Engine::cpu())?.to_bytes());
        assert_eq!(partial(engine)?.range(), start..start + 3000);
    }
}

#[test]
fn partials_merge_in_any_grouping_and_through_bytes() -> Result<(), Error> {
    let mut rng = fastrand::Rng::with_seed(3);
    for len in (1..70).chain([1000, 4097, 20_000]) {
        let xs = noise(len);
        let partial =
            |bounds: &[usize]| over(&xs[bounds[0]..bounds[1]]).partial(Trace(1), bounds[0]);
        let mut parts =
            cuts(&mut rng, len).windows(2).map(partial).collect::<Result<Vec<_>, _>>()?;
        while parts.len() > 1 {
            let right = rng.usize(1..parts.len());
            let next = Partial::from_bytes(Trace(1), &parts.remove(right).to_bytes())?;
            parts[right - 1].merge(&next)?;
        }
        assert_eq!(parts[0].finish()?, over(&xs).reduce(Trace(1))?, "{len}");
    }
    Ok(())
}

#[test]
fn a_partial_grows_with_the_logarithm_of_its_length() -> Result<(), Error> {
    let partial = over(1..1_u32 << 20).partial(Sum, 1)?;
    assert!(partial.to_bytes().len() < 64 + 2 * 20 * 8 + 30 * 5);
    Ok(())
}

#[test]
fn a_gap_an_overlap_or_other_fields_are_refused_and_change_nothing() -> Result<(), Error> {
    let xs = noise(100);
    let from = |start| over(&xs[start..]).partial(Trace(1), start);
    let mut first = over(&xs[..40]).partial(Trace(1), 0)?;
    assert_eq!(first.merge(&from(41)?), Err(Error::NotAdjacent { end: 40, start: 41 }));
    assert_eq!(first.merge(&from(39)?), Err(Error::NotAdjacent { end: 40, start: 39 }));
    assert_eq!(first.merge(&over(&xs[40..]).partial(Trace(2), 40)?), Err(Error::WrongFingerprint));
    assert_eq!(from(40)?.finish(), Err(Error::NotAdjacent { end: 0, start: 40 }));
    assert!(matches!(over(&xs).partial(Sum, usize::MAX), Err(Error::TooLong { .. })));
    first.merge(&from(40)?)?;
    assert_eq!(first.finish(), over(&xs).reduce(Trace(1)));
    Ok(())
}

#[test]
fn damaged_bytes_and_those_of_another_reduction_are_refused() -> Result<(), Error> {
    let bytes = over(&noise(100)).partial(Max, 7)?.to_bytes();
    let read =
        |bytes: &[u8]| Partial::<f32, _>::from_bytes(Max, bytes).map(|partial| partial.range());
    assert_eq!(read(&bytes), Ok(7..107));
    for place in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[place] ^= 0x10;
        assert_eq!(
            [read(&changed), read(&bytes[..place])],
            [Err(Error::BadPartial), Err(Error::BadPartial)]
        );
    }
    assert_eq!(Partial::<f32, _>::from_bytes(Min, &bytes).err(), Some(Error::WrongFingerprint));
    assert_eq!(Partial::<i32, _>::from_bytes(Max, &bytes).err(), Some(Error::WrongFingerprint));
    let bytes = over(&noise(100)).partial(Trace(1), 0)?.to_bytes();
    assert_eq!(Partial::from_bytes(Trace(2), &bytes).err(), Some(Error::WrongFingerprint));
    Ok(())
}

#[test]
fn a_piece_that_fails_leaves_the_rest() -> Result<(), Error> {
    let mut running = Running::new(Sum);
    running.push(over(&[1_i32, 2]))?;
    assert!(running.push(over(&[4, 8]).mask(&[true])).is_err());
    running.push(over(&[16]))?;
    assert_eq!(running.finish(), Ok(19));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn host_data_of_many_chunks_gives_the_bits_of_the_cpu_on_the_gpu() -> Result<(), Error> {
    let (xs, engines) = (noise(25_000_003), [Engine::cpu(), Engine::cuda(0)?]);
    for xs in [&xs[..], &xs[3..][..16 << 20], &xs[..(4 << 20) + 1]] {
        let [cpu, gpu] = engines.each_ref().map(|engine| over(xs).on(engine).reduce(mixture()));
        assert_eq!(bits(&cpu?), bits(&gpu?));
    }
    let (keep, table): (Vec<bool>, _) =
        (xs.iter().map(|&x| x > 0.1).collect(), vec![1.0, 2.0, 3.0]);
    let weigh = device_fn!([table] |(n, x): (usize, f32)| x * table[n % 3]);
    let query = over((0..xs.len(), &xs)).mask(&keep).map(weigh);
    let [cpu, gpu] =
        engines.each_ref().map(|engine| query.clone().on(engine).reduce((Trace(1), Max)));
    assert_eq!(cpu?, gpu?);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_fault_in_a_late_chunk_is_an_error_and_the_next_call_works_on_the_gpu() -> Result<(), Error> {
    let (mut divisors, gpu) = (vec![1_i32; 30 << 20], Engine::cuda(0)?);
    let sum = |divisors: &[i32]| over(divisors).on(&gpu).map(device_fn!(|d: i32| 6 / d)).sum();
    divisors[9 << 20] = 0;
    assert_eq!(sum(&divisors), Err(Error::BadDivision));
    divisors[9 << 20] = 2;
    assert_eq!(sum(&divisors), Ok(6 * (30 << 20) - 3));
    Ok(())
}

#[test]
fn each_index_of_a_late_piece_is_seen_once() -> Result<(), Error> {
    let (xs, start, seen) = (noise(3000), (1 << 40) + 5, Mutex::new(Vec::new()));
    let note = |(index, x): (usize, f32)| {
        seen.lock().unwrap().push(index);
        x
    };
    over(&xs).on(&Engine::cpu()).enumerate().map(note).partial(Trace(1), start)?;
    let mut seen = seen.into_inner().unwrap();
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(start..start + xs.len()));
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_kernels_for_nodes_and_for_a_queue_s_report() -> Result<(), Error> {
    use reduce_core::{device::ir::Program, shape::table::Array};
    use reduce_cuda::{Nvrtc, Tuning, node_source, report_source};

    fn source<R: Reducer<f32>>(_: R, skewed: bool) -> Result<String, Error> {
        Ok(node_source(&Program::of::<Array<f32>, R>()?, Tuning::DEFAULT, skewed))
    }

    let nvrtc = Nvrtc::load(None)?;
    let large = mapped(device_fn!(|x: f32| [x; 200]), Sum);
    let others = (Last, Optional(Max).flagged());
    for source in
        [source(mixture(), true)?, source(large, false)?, source(others, false)?, report_source()]
    {
        assert!(nvrtc.compile(&source, 90)?.starts_with(b"\x7fELF"));
    }
    Ok(())
}
