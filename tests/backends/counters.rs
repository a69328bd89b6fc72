//! Histograms, whose counters the CPU finds in vector lanes and the oracle through `push`.

use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use reducible::__private::fuse;
use reducible::prelude::*;

use crate::harness::agree;
use crate::suite::Target;

fn check<T: Reducible, R: Reducer<T>>(sample: impl FnMut(&mut Rng) -> T, reducer: R) {
    assert!(R::__DESCRIPTOR.counts);
    agree(Target::Cpu, sample, reducer);
}

/// On or next to a multiple of a third from -4 to 8, or one of the ends of the type.
fn near_an_edge(rng: &mut Rng) -> f64 {
    let edge = f64::from(rng.i32(-12..=24)) / 3.0;
    let ends = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN, -0.0];
    [edge, edge.next_up(), edge.next_down(), ends[rng.usize(..ends.len())]][rng.usize(..4)]
}

#[test]
fn items_at_the_edges_fall_into_the_same_bins() {
    check(near_an_edge, Histogram::<30>::new(-3.0..=7.0).unwrap());
    check(|rng| near_an_edge(rng) as f32, Histogram::<1>::new(0.0..=1.0).unwrap());
    check(|rng| rng.u64(..), Histogram::<1024>::new(1 << 62..=u64::MAX).unwrap());
}

#[test]
fn each_bin_number_has_its_counter() {
    check(|rng| rng.i8(..), BinCount::<100>);
    check(|rng| rng.u64(..1100) << (rng.u32(..2) * 32), BinCount::<1024>);
    let bins = over(&[-1, 0, 2, 2, 3, i64::MIN, i64::MAX, 1 << 32]).reduce(BinCount::<3>).unwrap();
    assert_eq!((bins.counts, bins.below, bins.above, bins.nan), ([1, 0, 2], 2, 3, 0));
    assert_eq!(over(0..=u8::MAX).reduce(BinCount::<300>).unwrap().counts[255..257], [1, 0]);
}

#[test]
fn items_that_adaptors_leave_out_are_not_counted() {
    let query = over([0.0_f64; 0]).skip_nan().enumerate();
    let query = query.filter(device_fn!(|(n, x): (usize, f64)| n % 3 == 1 || x < 0.0));
    let query = query.map(device_fn!(|(n, x): (usize, f64)| x + (n % 2) as f64));
    check(near_an_edge, fuse(&query, Histogram::<1024>::new(-3.0..=7.0).unwrap()));
}

#[test]
fn one_thread_counts_millions_of_items_once_each() {
    let (len, calls) = (2_100_003, AtomicUsize::new(0));
    let third = |n: usize| {
        calls.fetch_add(1, Ordering::Relaxed);
        n % 3
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let histogram = Histogram::<3>::new(0..=3).unwrap();
    let bins = pool.install(|| over(0..len).map(third).reduce(histogram)).unwrap();
    assert_eq!((bins.counts, calls.into_inner()), ([len / 3; 3], len));
}
