//! Users' data as it is, and what the authors of libraries need.

use arrow_array::{Array, BooleanArray, Float32Array, ListArray, types::Int32Type};
use glam::{DVec3, IVec2, Vec3, Vec3A};
use nalgebra::{Matrix2, Vector2, Vector3};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use reduce_core::data::bits;
use reducible::prelude::*;
use reducible::{Error, Real, check};

const LEN: usize = 70_001;

fn seeded<T>(mut item: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(6);
    (0..LEN).map(|_| item(&mut rng)).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
enum Extent {
    Empty,
    Span { lo: f32, hi: f32 },
}

#[device]
impl Monoid for Extent {
    fn identity() -> Self {
        Self::Empty
    }

    fn combine(self, next: Self) -> Self {
        match (self, next) {
            (Self::Span { lo, hi }, Self::Span { lo: least, hi: greatest }) => {
                Self::Span { lo: lo.min(least), hi: hi.max(greatest) }
            }
            (Self::Empty, other) | (other, Self::Empty) => other,
        }
    }
}

#[derive(Clone, Copy, Reducible, Monoid)]
struct Bounds {
    #[monoid(min)]
    lo: Vec3,
    #[monoid(max)]
    hi: Vector3<f32>,
    #[monoid(sum)]
    cells: IVec2,
}

/// The sum modulo a number. With the zeros that stand in a `None`, its `merge` would divide by zero.
#[derive(Clone, Copy, Reducible)]
struct Modulo(u32);

#[device]
impl Reducer<f32> for Modulo {
    type State = u32;
    type Output = u32;

    fn identity(&self) -> u32 {
        self.0 % self.0
    }

    fn push(&self, state: &mut u32, item: f32, _index: usize) {
        self.merge(state, &(item.to_bits() % self.0));
    }

    fn merge(&self, state: &mut u32, next: &u32) {
        *state = (*state + *next) % self.0;
    }

    fn finish(&self, state: u32) -> u32 {
        state
    }
}

/// Calls each kind of built-in under the one bound, and names the type of each result.
#[allow(clippy::type_complexity)]
fn generic<T: Real>(xs: &[T], engine: &Engine) -> Result<Vec<T>, Error> {
    let (query, half) = (|| over(xs).on(engine), T::from(0.5).unwrap());
    let (sum, product, mean, least, (_, peak), (_, greatest), exact): (
        T,
        T,
        T,
        T,
        (usize, T),
        (T, T),
        T,
    ) = query().reduce((Sum, Product, Mean, Min, ArgMax, MinMax, ExactSum))?;
    let (variance, deviation, l1, l2, largest, squares, softmax): (T, T, T, T, T, T, T) = query()
        .reduce(
        (Variance::POPULATION, StdDev::POPULATION, NormL1, NormL2, AbsMax, SumOfSquares, LogSumExp),
    )?;
    let (moments, top, bad) = query().reduce((Moments, TopK::<2>, CountNonFinite))?;
    let (dot, weighted, covariance): (T, T, T) =
        over((xs, xs)).on(engine).reduce((Dot, WeightedMean, Covariance::POPULATION))?;
    let scaled: T = query().map(device_fn!([half] |x: T| (x * half).abs())).sum()?;
    assert_eq!((bad, top[0].1, moments.mean), (0, greatest, mean));
    Ok(vec![
        sum,
        product,
        mean,
        least,
        peak,
        exact,
        variance,
        deviation,
        l1,
        l2 * l2,
        largest,
        squares,
        softmax.floor(),
        dot,
        weighted,
        covariance,
        scaled,
        query().median()?,
    ])
}

on_each_engine! {
    fn vectors_reduce_as_arrays_do(engine) {
        let arrays = seeded(|rng| [rng.f32() - 0.4, rng.f32(), -rng.f32()]);
        let expected = over(&arrays).on(&Engine::cpu()).reduce((Sum, Mean))?;
        let (plain, padded) = (Vec::from_iter(arrays.iter().copied().map(Vec3::from)), Vec::from_iter(arrays.iter().copied().map(Vec3A::from)));
        let columns = Vec::from_iter(arrays.iter().copied().map(Vector3::from));
        assert_eq!(bits(&over(&plain).on(engine).reduce((Sum, Mean))?), bits(&expected));
        assert_eq!(bits(&over(&padded).on(engine).reduce((Sum, Mean))?), bits(&expected));
        assert_eq!(bits(&over(&columns).on(engine).reduce((Sum, Mean))?), bits(&expected));

        let wide = [DVec3::new(1.0, 2.0, 3.0), DVec3::ONE];
        assert_eq!(over(&wide).on(engine).prefixes().sum()?, [wide[0], DVec3::new(2.0, 3.0, 4.0)]);
        let (cells, keys) = ([IVec2::new(i32::MAX, -1); 3], [1, 0, 1]);
        assert_eq!(over(&cells).on(engine).by_key(&keys, 2).sum()?[1], [2 * i64::from(i32::MAX), -2]);
        let bytes = [Matrix2::new(200_u8, 1, 2, 3); 3];
        assert_eq!(over(&bytes).on(engine).by_key(&keys, 2).sum()?[1], Matrix2::new(400, 2, 4, 6));
        assert_eq!(over(&[Vector2::new(1, 2), Vector2::new(2, 2)]).on(engine).mean()?, Vector2::new(1.5, 2.0));
    }

    fn vectors_are_fields_of_derived_monoids(engine) {
        let (points, keys) = (seeded(|rng| Vec3::new(rng.f32(), -rng.f32(), 2.0)), Vec::from_iter((0..LEN).map(|n| n % 3)));
        let bounds = device_fn!(|p: Vec3| Bounds { lo: p, hi: p.to_array().into(), cells: IVec2::new(1, -2) });
        for (key, found) in over(&points).on(engine).by_key(&keys, 3).map(bounds).combine()?.into_iter().enumerate() {
            let own = points.iter().copied().skip(key).step_by(3);
            let expected = (own.clone().reduce(Vec3::min).unwrap(), own.clone().reduce(Vec3::max).unwrap(), IVec2::new(1, -2) * own.len() as i32);
            assert_eq!(bits(&found), bits(&expected));
        }
    }

    fn an_enum_with_fields_is_a_state_and_a_result(engine) {
        let xs = seeded(|rng| rng.f32() - 0.5);
        let spans = || over(&xs).on(engine).map(device_fn!(|x: f32| Extent::Span { lo: x, hi: x }));
        let extent = |xs: &[f32]| over(xs).reduce(Optional(MinMax)).unwrap().map_or(Extent::Empty, |(lo, hi)| Extent::Span { lo, hi });
        assert_eq!(spans().combine()?, extent(&xs));
        assert_eq!(spans().segments(&[0, 0, 9, LEN]).combine()?, [&xs[..0], &xs[..9], &xs[9..]].map(extent));
        assert_eq!(spans().prefixes().exclusive().combine()?[..3], [0, 1, 2].map(|len| extent(&xs[..len])));
        let mut running = RunningGroups::new(Combine);
        running.push(spans().group_by(&vec![7_u8; LEN]))?;
        assert_eq!(running.finish()?, [(7, extent(&xs))]);
        check::laws(spans(), Combine, 0.0)?;
    }

    fn an_option_of_a_reducer_gives_what_that_gives_alone(engine) {
        let (xs, keys) = (seeded(|rng| rng.f32() - 0.5), seeded(|rng| rng.u8(..5)));
        let query = || over(&xs).on(engine);
        let members = (Variance::SAMPLE, Histogram::<300>::new(-0.5_f32..=0.5)?, (ArgMax, Modulo(97)));
        let (alone, mean, top) = (query().reduce(members)?, query().mean()?, query().reduce(TopK::<40>)?);
        let by_key = query().by_key(&keys, 5).reduce((Count, Max))?;
        for [a, b] in [[true, true], [true, false], [false, true], [false, false]] {
            let chosen = (Mean, a.then_some(members.0), b.then_some(members.1), a.then_some((ArgMax, b.then_some(Modulo(97)))));
            let expected = (mean, a.then_some(alone.0), b.then_some(alone.1), a.then_some((alone.2.0, b.then_some(alone.2.1))));
            assert_eq!(bits(&query().reduce(chosen)?), bits(&expected));
            assert_eq!(bits(&query().reduce((a.then_some(TopK::<40>), b.then_some(Mean)))?), bits(&(a.then_some(top), b.then_some(mean))));
            let expected = Vec::from_iter(by_key.iter().map(|&(count, max)| (a.then_some(count), b.then_some(max))));
            assert_eq!(query().by_key(&keys, 5).reduce((a.then_some(Count), b.then_some(Max)))?, expected);
        }
    }

    fn none_needs_no_item(engine) {
        let (xs, is_large) = ([1_u64, 2], device_fn!(|x: u64| x > 9));
        for wanted in [false, true] {
            let (peak, query) = (wanted.then_some(Max), || over(&xs).on(engine));
            let expect = |outcome: Result<Option<u64>, Error>, group| assert_eq!(outcome, if wanted { Err(Error::Empty { group }) } else { Ok(None) });
            expect(over(&xs[..0]).on(engine).reduce(peak), None);
            expect(query().filter(is_large).reduce(peak), None);
            expect(query().reduce(wanted.then_some(filtered(is_large, Max))), None);
            expect(query().segments(&[0, 2, 2]).reduce(peak).map(|all| all[1]), Some(1));
            expect(query().by_key(&[0, 0], 2).reduce(peak).map(|all| all[1]), Some(1));
            expect(query().prefixes().exclusive().reduce(peak).map(|all| all[0]), Some(0));
            expect(Running::new(peak).finish(), None);
            assert_eq!(query().filter(is_large).reduce(Optional(peak))?, (!wanted).then_some(None));
        }
    }

    fn filter_map_is_a_filter_and_a_map(engine) {
        let xs = seeded(|rng| rng.f32() - 0.5);
        let (query, root) = (|| over(&xs).on(engine), device_fn!(|x: f32| (x > 0.0).then(|| f64::from(x).sqrt())));
        let apart = query().filter(device_fn!(|x: f32| x > 0.0)).map(device_fn!(|x: f32| f64::from(x).sqrt()));
        assert_eq!(bits(&query().filter_map(root).reduce((Sum, Count, ArgMin))?), bits(&apart.reduce((Sum, Count, ArgMin))?));
        assert_eq!(over(&[-1.0_f32]).on(engine).filter_map(root).max(), Err(Error::Empty { group: None }));
        let digits = over(&[12, 7, 25, 18]).on(engine).filter_map(device_fn!(|n: u8| n.checked_sub(10)));
        assert_eq!(digits.group_by(device_fn!(|n: u8| n / 10)).sum()?, [(0, 10), (1, 15)]);
    }

    fn sums_of_128_bits_are_exact_or_refused(engine) {
        // The sum of the first half is far too large, and the second half takes it back.
        let half = seeded(|rng| rng.i128(0..));
        let signed = Vec::from_iter(half.iter().copied().chain(half.iter().map(|x| 1 - x)));
        assert_eq!(over(&signed).on(engine).reduce((Sum, Mean))?, (LEN as i128, 0.5));
        assert_eq!(over(&half).on(engine).sum(), Err(Error::Overflow));
        assert_eq!(over(&[i128::MIN, 5, -6]).on(engine).by_key(&[0, 1, 0], 2).sum(), Err(Error::Overflow));
        assert_eq!(over(&[u128::MAX - 1, 9, 1]).on(engine).by_key(&[0, 1, 0], 2).sum()?, [u128::MAX, 9]);

        let (unsigned, negative) = (seeded(|rng| rng.u128(..)), Vec::from_iter(half.iter().map(|x| -x)));
        for len in [1, 2, 3, 7, LEN] {
            let exact = |sum: BigInt| (sum / len).to_f64().unwrap();
            assert_eq!(over(&unsigned[..len]).on(engine).mean()?, exact(unsigned[..len].iter().sum()));
            assert_eq!(over(&negative[..len]).on(engine).mean()?, exact(negative[..len].iter().sum()));
        }
    }

    fn one_bound_serves_generic_code(engine) {
        let expected = [-1.0, -12.0, -0.5, -4.0, 3.0, -1.0, 12.25, 3.5, 7.0, 25.0, 4.0, 25.0, 3.0, 25.0, -25.0, 12.25, 3.5, -0.5];
        assert_eq!(generic::<f32>(&[3.0, -4.0], engine)?, expected);
        assert_eq!(generic::<f64>(&[3.0, -4.0], engine)?, expected.map(f64::from));
    }

    fn arrow_buffers_are_sources(engine) {
        let whole = Float32Array::from_iter(seeded(|rng| rng.bool().then(|| rng.f32())));
        for (offset, len) in [(0, LEN), (3, 9), (13, 30), (5, 0)] {
            let column = whole.slice(offset, len);
            let (nulls, valid) = (column.nulls().unwrap(), Vec::from_iter(column.iter().map(|x| x.is_some())));
            let expected = over(&column.values()[..]).mask(&valid).reduce((Sum, Count))?;
            assert_eq!(over(column.values()).on(engine).mask(nulls).reduce((Sum, Count))?, expected);
            assert_eq!(over(BooleanArray::from(valid).values()).on(engine).sum()?, expected.1 as u64);
        }
        let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some(vec![Some(1), Some(2)]), Some(vec![Some(4)])]);
        assert_eq!(over(&[1, 2, 4]).on(engine).segments(lists.offsets()).max()?, [2, 4]);
    }
}

#[test]
fn an_option_may_hold_a_plain_closure() {
    let table = [3, 5];
    for wanted in [false, true] {
        let member = wanted.then_some(mapped(|n: usize| table[n], Sum));
        let mut running = RunningGroups::new(member);
        running.push(over(0..2).by_key(&[0, 0], 1)).unwrap();
        assert_eq!(running.finish(), Ok(vec![wanted.then_some(8_i64)]));
        assert_eq!(over(0..2).reduce((Count, member)), Ok((2, wanted.then_some(8))));
    }
}

#[test]
fn all_variants_count_towards_a_limit() {
    #[derive(Clone, Copy, Debug, Reducible)]
    enum Table {
        Narrow([u8; 5000]),
        Wide([u16; 2500]),
    }

    let refusal = over(0..1).map(|n: u8| Table::Narrow([n; 5000])).count();
    assert!(
        matches!(refusal, Err(Error::TooLarge { role: "item", bytes: 10_001, .. })),
        "{refusal:?}"
    );
}
