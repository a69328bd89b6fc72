//! The statistics, norms, rankings and counts, and that fusing changes no member's bits.

use fastrand::Rng;
use reducible::__private::fuse;
use reducible::half::{bf16, f16};
use reducible::num_complex::{Complex32, Complex64};
use reducible::prelude::*;
use reducible::{BitAnd, BitOr, BitXor};

use crate::harness::{agree, agree_over};
use crate::samples::{Sample, any};

fn columns<A: Sample, B: Sample>(rng: &mut Rng, len: usize) -> (Vec<A>, Vec<B>) {
    (0..len).map(|_| (A::any(rng), B::any(rng))).unzip()
}

/// A finite float of any exponent.
fn anywhere(rng: &mut Rng) -> f64 {
    Some(f64::from_bits(rng.u64(..))).filter(|x| x.is_finite()).unwrap_or(0.0)
}

/// Mostly ordinary, with ties, and now and then NaN or infinite.
fn spiked<T: Sample>(rng: &mut Rng) -> T {
    if rng.u8(..) < 200 { T::any(rng) } else { T::rival(rng) }
}

fn histogram<const BINS: usize>() -> Histogram<BINS> {
    Histogram::new(-3.0..=7.0).unwrap()
}

cases! {
    fn moments(target) {
        agree(target, f32::any, (Mean, Variance::SAMPLE, NormL2, Min, ArgMax));
        agree(target, |rng| 1e9 + rng.f64(), Moments);
        agree(target, |rng| rng.i64(..1000) | 1 << 62, StdDev::POPULATION);
        // Most leaves keep one item or none.
        let sparse = over([f16::ZERO; 0]).filter(device_fn!(|x: f16| x.to_bits().is_multiple_of(16)));
        agree(target, any, fuse(&sparse, (Mean, Variance::POPULATION)));
    }

    fn pairs(target) {
        agree_over(target, columns::<f32, u16>, (Correlation, WeightedMean));
        agree_over(target, columns::<f64, f64>, (Covariance::SAMPLE, Dot));
        agree_over(target, columns::<Complex32, Complex32>, Dot);
        agree_over(target, columns::<i32, i32>, Dot);
    }

    fn norms(target) {
        agree(target, |rng| anywhere(rng) * if rng.u16(..) == 0 { 1e-9 } else { 1e-200 }, NormL2);
        agree(target, Complex64::any, (NormL1, AbsMax, SumOfSquares, Mean));
        agree(target, spiked::<bf16>, (NormL1, AbsMax, SumOfSquares, CountNonFinite, MinMax));
    }

    fn logsumexp(target) {
        agree(target, |rng| spiked::<f32>(rng).clamp(f32::NEG_INFINITY, 9.0), LogSumExp);
        agree(target, |rng| rng.f64() * 40.0 - 900.0, LogSumExp);
    }

    fn logic(target) {
        agree(target, i16::any, (BitXor, WrappingSum, NormL1, AbsMax, SumOfSquares, MinMax, Mean));
        let rare = |rng: &mut Rng| u64::from(!bool::factor(rng)) << rng.u32(..64);
        let inverted = mapped(device_fn!(|x: u64| (!x, x == 0)), (
            mapped(device_fn!(|(bits, _): (u64, bool)| bits), BitAnd),
            mapped(device_fn!(|(_, is_zero): (u64, bool)| is_zero), (Any, All)),
        ));
        let ends = Optional(filtered(device_fn!(|x: u64| x > 0), (First, Last)));
        agree(target, rare, (BitOr, inverted, ends));
    }

    fn arrays(target) {
        agree(target, any::<[f32; 3]>, (Sum, Mean));
        agree(target, <[[i8; 2]; 2]>::factor, (Product, Mean));
    }

    fn rankings(target) {
        agree(target, spiked::<f32>, TopK::<8>);
        agree(target, u8::any, (TopK::<3>, TopK::<1>));
        agree(target, f64::any, (Sum, TopK::<40>));
    }

    fn histograms(target) {
        agree(target, spiked::<f32>, histogram::<256>());
        agree(target, i8::any, histogram::<1024>());
        agree(target, f32::any, (histogram::<256>(), Mean));
    }

    fn exact_sums(target) {
        agree(target, spiked::<f32>, ExactSum);
        agree(target, |rng| anywhere(rng) / 1e9, ExactSum);
    }

    /// Ordered members, kept ones and tallies, two of them of one type, behind adaptors.
    fn every_kind_of_member(target) {
        let positive = filtered(device_fn!(|x: f32| x > 0.0), (Sum, histogram::<10>(), Max));
        agree(target, f32::any, (Optional(positive), (histogram::<10>(), (ExactSum, Product)), Count));
    }
}
