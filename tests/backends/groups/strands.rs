//! Large states that a GPU splits into strands, one for each thread.

use fastrand::Rng;
use reduce_core::data::bits;
use reduce_cuda::Tuning;
use reducible::__private::fuse;
use reducible::prelude::*;
use reducible::{Bitmap, Error, Running, chain};

use super::harness::{agree_in, failures, failures_in};
use super::layouts::{Layout, dense, each_kind, segments, spreads, strided};
use super::{most, some};
use crate::engines::{gpus, reducer_of};
use crate::harness::agree_over;
use crate::inputs::{array, of};
use crate::ordered::mix;
use crate::suite::{Target, compile};

/// What a covariance matrix follows from. Its three fields need strands of three kinds.
#[derive(Clone, Copy, Reducible, Monoid)]
struct Products {
    #[monoid(sum)]
    count: u32,
    #[monoid(max)]
    peaks: [f32; 9],
    #[monoid(sum)]
    products: [[f32; 9]; 9],
}

#[device]
fn products(x: [f32; 9]) -> Products {
    Products { count: 1, peaks: x, products: x.map(|a| x.map(|b| a * b)) }
}

/// A correlation matrix by Welford's method, in which each element needs the count, two means and two variances.
#[derive(Clone, Copy, Reducible)]
pub struct Correlation;

type Welford = (f64, [f64; 7], [[f64; 7]; 7]);

#[device]
impl Reducer<[f32; 7]> for Correlation {
    type State = Welford;
    type Output = [[f64; 7]; 7];
    const NEEDS_ITEMS: bool = true;

    fn identity(&self) -> Welford {
        (0.0, [0.0; 7], [[0.0; 7]; 7])
    }

    fn push(&self, state: &mut Welford, item: [f32; 7], _index: usize) {
        self.merge(state, &(1.0, item.map(|x| x as f64), [[0.0; 7]; 7]));
    }

    fn merge(&self, (count, means, moments): &mut Welford, next: &Welford) {
        if next.0 == 0.0 {
            return;
        }
        let (share, mut steps) = (next.0 / (*count + next.0), next.1);
        for (step, mean) in steps.iter_mut().zip(means.iter_mut()) {
            *step -= *mean;
            *mean += *step * share;
        }
        for i in 0..7 {
            for j in 0..7 {
                moments[i][j] += next.2[i][j] + steps[i] * steps[j] * *count * share;
            }
        }
        *count += next.0;
    }

    fn finish(&self, (_, _, mut moments): Welford) -> [[f64; 7]; 7] {
        let mut deviations = [0.0; 7];
        for i in 0..7 {
            deviations[i] = moments[i][i].sqrt();
        }
        for i in 0..7 {
            for j in 0..7 {
                moments[i][j] /= deviations[i] * deviations[j];
            }
        }
        moments
    }
}

/// Shows the order and the index of each item in every element. It has a branch for each, and panics on the item `forbidden`.
#[derive(Clone, Copy, Reducible)]
struct Traces {
    salts: [u16; 40],
    forbidden: u64,
}

const PRIMES: [u64; 5] = [2, 3, 7, 13, 29];

#[device]
impl Reducer<(u8, u64)> for Traces {
    type State = [u64; 40];
    type Output = [Option<u64>; 40];

    fn identity(&self) -> [u64; 40] {
        [1; 40]
    }

    fn push(&self, state: &mut [u64; 40], (item, position): (u8, u64), index: usize) {
        assert!(position != self.forbidden);
        for (i, word) in state.iter_mut().enumerate() {
            if usize::from(item) % 40 == i {
                continue;
            }
            *word =
                mix(*word ^ u64::from(self.salts[i]), (index as u64 + position) * PRIMES[i % 5]);
        }
    }

    fn merge(&self, state: &mut [u64; 40], next: &[u64; 40]) {
        for i in 0..40 {
            state[i] = mix(state[i], next[i]);
        }
    }

    fn finish(&self, state: [u64; 40]) -> [Option<u64>; 40] {
        state.map(|word| if word % 3 == 0 { None } else { Some(word) })
    }
}

pub fn traces(forbidden: u64) -> impl Reducer<(u8, usize), Output = [Option<u64>; 40]> {
    let salts = std::array::from_fn(|i| (i * i % 61) as u16);
    mapped(
        device_fn!(|(item, position): (u8, usize)| (item, position as u64)),
        Traces { salts, forbidden },
    )
}

fn is_split<T: Reducible>(item: T, reducer: impl Reducer<T>) -> bool {
    let reducer = reducer_of(&|engine| _ = over(&[item]).on(engine).reduce(reducer));
    // One kernel gives states, and the other one outputs.
    reduce_cuda::strand_sources(reducer, Tuning::DEFAULT).unwrap().len() == 2
}

#[test]
fn element_wise_states_are_split_and_others_are_not() {
    assert!(
        is_split([0_f32; 2048], Sum)
            && is_split([0_i16; 100], (Sum, Mean))
            && is_split([0_u8; 500], Optional(Last))
    );
    assert!(
        is_split([0.0; 9], mapped(device_fn!(|x: [f32; 9]| products(x)), Combine))
            && is_split([0.0; 7], Correlation)
    );
    assert!(
        is_split((0, 0), traces(0))
            && is_split([0_u128; 24], Sum)
            && is_split([0_f64; 99], Product)
    );
    assert!(is_split([0_u8; 1024], Sum));
    assert!(is_split([0_i32; 64], Some(Sum)));
    assert!(is_split([0_i64; 64], Product) && is_split([0_u32; 99], reducible::BitXor));
    assert!(is_split(
        [0_f32; 45],
        mapped(device_fn!(|x: [f32; 45]| x.map(|a| x.map(|b| a * b))), Sum)
    ));
    assert!(is_split([0_u128; 32], (Sum, Inverses)));
    // These have a narrow state, an index that depends on the item, and a loop that does.
    assert!(!is_split([0_f32; 16], Sum) && !is_split(0_u8, BinCount::<100>));
    let counted = device_fn!(|x: u8| {
        let mut powers = [1_f32; 100];
        for _ in 0..x {
            powers[7] *= 1.5;
        }
        powers
    });
    assert!(!is_split(0_u8, mapped(counted, Sum)));
    // Each test of this one would make a term for each element.
    let sunk = device_fn!(|x: [f32; 1024]| {
        let mut x = x;
        for _ in 0..1024 {
            for i in 1..1024 {
                if x[i - 1] >= x[i] {
                    break;
                }
                x.swap(i - 1, i);
            }
        }
        x
    });
    assert!(!is_split([0_f32; 1024], mapped(sunk, Sum)));
}

/// Never ends for 0.
#[device]
fn trailing_zeros(mut x: u32) -> u32 {
    let mut count = 0_u32;
    while x & 1 == 0 {
        (x, count) = (x >> 1, count.wrapping_add(1));
    }
    count
}

/// Divides by the greatest low byte of each element.
#[derive(Clone, Copy, Reducible)]
struct Inverses;

#[device]
impl Reducer<[u128; 32]> for Inverses {
    type State = [u8; 32];
    type Output = [u8; 32];

    fn identity(&self) -> [u8; 32] {
        [0; 32]
    }

    fn push(&self, state: &mut [u8; 32], item: [u128; 32], _index: usize) {
        self.merge(state, &item.map(|x| x as u8));
    }

    fn merge(&self, state: &mut [u8; 32], next: &[u8; 32]) {
        for i in 0..32 {
            state[i] = state[i].max(next[i]);
        }
    }

    fn finish(&self, state: [u8; 32]) -> [u8; 32] {
        state.map(|x| u8::MAX / x)
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_strands_heed_the_errors_of_others() {
    let guarded = device_fn!(|x: [u32; 32]| {
        let mut y = [[0; 32]; 2];
        for i in 0..32 {
            y[0][i] = 100 / x[i];
            y[1][i] = trailing_zeros(x[i]);
        }
        y
    });
    let mut large = [0_u128; 32];
    large[31] = u128::MAX;
    for (_, gpu) in &gpus([Tuning::DEFAULT]) {
        assert_eq!(over(&[[0; 32]; 3]).on(gpu).map(guarded).sum(), Err(Error::BadDivision));
        let none = filtered(device_fn!(|_: [u128; 32]| false), Last);
        assert_eq!(over(&[large; 2]).on(gpu).reduce((Sum, none)), Err(Error::Overflow));
        // The CPU finishes no element of a state that overflows in any.
        let both = (Sum, Inverses);
        assert_eq!(over(&[large; 2]).on(&Engine::cpu()).reduce(both), Err(Error::Overflow));
        assert_eq!(over(&[large; 2]).on(gpu).reduce(both), Err(Error::Overflow));
        assert_eq!(over(&[large]).on(gpu).reduce(both), Err(Error::BadDivision));
    }
}

fn few_layouts() -> Vec<Layout> {
    let len = most() / 8;
    vec![dense(&[len / 3, 3], &[0]), each_kind(len).swap_remove(5), each_kind(len).swap_remove(6)]
}

cases! {
    @of_kernels

    fn wide_arrays(target) {
        let (len, rng) = (most() / 8, &mut Rng::with_seed(6));
        let views = some((0..12).map(|_| strided(rng, len / 4)), 4);
        agree_in(target, &[each_kind(len), views, some(spreads(rng, len), 4)].concat(), array::<[f32; 37]>, Sum);
        agree_in(target, &few_layouts()[..1], array::<[[i8; 5]; 8]>, (Sum, Some(Mean), None::<First>));
    }

    fn covariance_matrices(target) {
        let query = over(of()).map(device_fn!(|x: [f32; 9]| products(x)));
        agree_in(target, &few_layouts()[1..], array::<[f32; 9]>, fuse(&query, Combine));
        let sample = |rng: &mut Rng, len| Vec::from_iter((0..len).map(|_| [(); 7].map(|()| rng.f32())));
        agree_in(target, &few_layouts()[..1], sample, Correlation);
    }

    fn strands_keep_the_order(target) {
        let draw = |rng: &mut Rng, len| (array::<u8>(rng, len), ());
        agree_in(target, &few_layouts(), draw, traces(u64::MAX));
        if target != Target::Nvrtc {
            agree_over(target, draw, traces(u64::MAX));
        }
    }

    fn strands_report_errors(target) {
        let layouts = [dense(&[30, 20], &[1]), segments(0, 600, |number| [100, 0, 500][number % 3])];
        let large = |_: &mut Rng, len| vec![[u128::MAX / 50; 24]; len];
        assert!(failures_in(target, &layouts[1..], large, Sum).is_none_or(|count| count == 1));
        assert!(failures_in(target, &layouts, array::<[u16; 200]>, Last).is_none_or(|count| count == 1));
    }

    fn strands_read_captured_arrays(target) {
        let (rng, len) = (&mut Rng::with_seed(3), most() / 8);
        let (rows, weights, mask) = (array::<[f32; 30]>(rng, len), array::<f32>(rng, 30), array::<u8>(rng, len / 8 + 3));
        let weights = &weights[..];
        let weighted = device_fn!([weights] |x: [f32; 30]| {
            let mut x = x;
            for i in 0..30 {
                x[i] = (x[i] * weights[i]).tanh();
            }
            x
        });
        let failed = failures(target, &few_layouts()[1..2], &|engine, start, layout| {
            let Layout::Segments(offsets) = layout else { unreachable!() };
            let query = || over(&rows).mask(Bitmap::new(&mask, start + 3, len)).on(engine).map(weighted);
            Ok([bits(&&query().segments(offsets).mean()?[..]), bits(&query().mean()?)].concat())
        });
        assert_eq!(failed.unwrap_or(0), 0);
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_strands_for_nodes_and_chains() {
    let reducer = reducer_of(&|engine| _ = over(&[[0_f32; 40]]).on(engine).mean());
    let sources = reduce_cuda::strand_sources(reducer, Tuning::DEFAULT).unwrap();
    assert_eq!(sources.len(), 2);
    sources.iter().zip([75, 90]).for_each(|(source, architecture)| compile(source, architecture));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_strands_take_chains_pieces_batches_and_host_data() -> Result<(), Error> {
    let (rng, cpu) = (&mut Rng::with_seed(5), &Engine::cpu());
    let (rows, bytes) = (array::<[f32; 100]>(rng, 3001), array::<u8>(rng, 3001));
    let (mean, ends) = (bits(&over(&rows).on(cpu).mean()?), [0, 5, 5, 37, 1061, 1062, 3001]);
    for (_, gpu) in
        &gpus([Tuning::DEFAULT, Tuning { chunk_bytes: 100 << 10, ..super::harness::TUNINGS[1] }])
    {
        assert_eq!(bits(&over(&rows).on(gpu).mean()?), mean);
        let parts = ends.array_windows().map(|&[start, end]| gpu.upload(&rows[start..end]));
        assert_eq!(bits(&over(chain(&parts.collect::<Result<Vec<_>, _>>()?)).mean()?), mean);

        let in_pieces = |engine| {
            let mut running = Running::new(traces(u64::MAX));
            for &[start, end] in ends.array_windows() {
                running.push(over((&bytes[start..end], 0..end - start)).on(engine))?;
            }
            running.finish()
        };
        assert_eq!(in_pieces(gpu)?, in_pieces(cpu)?);
        let in_batches = |engine| {
            let mut running = RunningGroups::new(Mean);
            for &[start, end] in ends.array_windows() {
                running.push(over(&rows[start..end]).on(engine).by_key(&bytes[start..end], 256))?;
            }
            running.finish().map(|means| bits(&&means[..]))
        };
        assert_eq!(in_batches(gpu)?, in_batches(cpu)?);
        assert_eq!(over((&bytes, 0..3001)).on(gpu).reduce(traces(1234)), Err(Error::Panicked));
        assert_eq!(
            over(&rows).on(gpu).filter(device_fn!(|_: [f32; 100]| false)).reduce(Last),
            Err(Error::Empty { group: None })
        );
    }
    Ok(())
}
