//! The best items, medians and quantiles, against a stable sort.

use fastrand::Rng;
use reducible::prelude::*;
use reducible::{Bottom, Error, Quantiles, Top};

/// The items with their indices in a stable sort from the greatest down, or from the least up. NaNs come first.
fn sorted(xs: &[f32], is_up: bool) -> Vec<(usize, u32)> {
    let mut all = Vec::from_iter(xs.iter().copied().enumerate());
    let sign = if is_up { 1.0 } else { -1.0 };
    all.sort_by(|(_, a), (_, b)| {
        b.is_nan().cmp(&a.is_nan()).then(if a.is_nan() {
            std::cmp::Ordering::Equal
        } else {
            (sign * a).total_cmp(&(sign * b))
        })
    });
    in_bits(&all)
}

fn in_bits(list: &[(usize, f32)]) -> Vec<(usize, u32)> {
    list.iter()
        .map(|&(index, x)| (index, if x.is_nan() { u32::MAX } else { x.to_bits() }))
        .collect()
}

/// Runs a reducer, and pushes one more item to it in `finish`.
#[derive(Clone, Copy, Reducible)]
struct WithThree<R>(R);

#[device]
impl<R: Reducer<usize>> Reducer<usize> for WithThree<R> {
    type State = R::State;
    type Output = R::Output;

    fn identity(&self) -> R::State {
        self.0.identity()
    }

    fn push(&self, state: &mut R::State, item: usize, index: usize) {
        self.0.push(state, item, index);
    }

    fn merge(&self, state: &mut R::State, next: &R::State) {
        self.0.merge(state, next);
    }

    fn finish(&self, mut state: R::State) -> R::Output {
        self.0.push(&mut state, 3, 0);
        self.0.finish(state)
    }
}

on_each_engine! {
    fn the_best_items_are_the_start_of_a_stable_sort(engine) {
        let rng = &mut Rng::with_seed(1);
        for len in [0, 1, 30, 700, 20_000] {
            let draw = |_| [f32::NAN, 0.0, -0.0, f32::INFINITY, -1.0].get(rng.usize(..400)).copied().unwrap_or(rng.i8(..) as f32);
            let xs = Vec::from_iter((0..len).map(draw));
            let [down, up] = [false, true].map(|is_up| sorted(&xs, is_up));
            for k in [0, 1, 100, len / 2 + 9, usize::MAX] {
                assert!(in_bits(&over(&xs).on(engine).top_k(k)?) == down[..k.min(len)], "{k} of {len}");
                assert!(in_bits(&over(&xs).on(engine).bottom_k(k)?) == up[..k.min(len)], "{k} of {len}");
            }
            if len > 0 {
                let (few, many) = over(&xs).on(engine).reduce((TopK::<5>, BottomK::<512>))?;
                assert!(in_bits(&few) == down[..len.min(5)] && in_bits(&many) == up[..len.min(512)]);
                assert!(in_bits(&over(&xs).on(engine).reduce(TopK::<100>)?) == down[..len.min(100)]);
            }
        }
    }

    fn crowded_items_are_told_apart(engine) {
        let len = 1 << 18;
        let xs = engine.upload(&Vec::from_iter((0..len).map(|index| 1.0 + index as f32 * f32::EPSILON)))?;
        for k in [0, 257, 2048, len + 1] {
            assert!(over(&xs).top_k(k)?.iter().map(|entry| entry.0).eq((0..len).rev().take(k)), "{k}");
        }
        assert_eq!(over(&xs).quantiles(&[0.0, 1.0])?, [1.0, 1.0 + (len - 1) as f32 * f32::EPSILON]);
    }

    fn quantiles_follow_numpy(engine) {
        let digits = over([3, 1, 4, 1, 5, 9, 2, 6]).on(engine);
        assert_eq!(digits.clone().quantiles(&[0.0, 0.25, 0.5, 0.9, 1.0])?, [1.0, 1.75, 3.5, 6.8999999999999995, 9.0]);
        assert_eq!(digits.clone().quantiles(&[])?, []);
        for share in [1.5, -0.1, f64::NAN] {
            assert_eq!(digits.clone().quantiles(&[0.5, share]), Err(Error::BadShare(share.to_string())));
        }
        assert_eq!(over([100_i8, 121]).on(engine).median()?, 110.5);
        assert_eq!(over([u8::MAX; 3]).on(engine).median()?, 255.0);
    }

    fn infinite_and_missing_items_have_sound_quantiles(engine) {
        let inf = f64::INFINITY;
        assert_eq!(over([1.0, 2.0, inf, inf]).on(engine).quantiles(&[0.25, 0.5, 1.0])?, [1.75, inf, inf]);
        assert_eq!(over([f64::MIN, f64::MAX]).on(engine).median()?, 0.0);
        let gaps = over([4.0, f64::NAN, 1.0, 2.0]).on(engine);
        assert!(gaps.clone().median()?.is_nan() && over([0.0_f64; 0]).on(engine).median()?.is_nan());
        assert_eq!(gaps.skip_nan().median()?, 2.0);
    }

    fn quantiles_never_fall(engine) {
        let rng = &mut Rng::with_seed(2);
        let xs = Vec::from_iter((0..7).map(|_| (rng.f64() - 0.5) * 1e3_f64.powi(rng.i32(..3).rem_euclid(4))));
        let shares = Vec::from_iter((0..=600).map(|step| f64::from(step) / 600.0));
        assert!(over(&xs).on(engine).quantiles(&shares)?.is_sorted());
    }

    fn each_group_is_selected_from_alone(engine) {
        let xs = over([5_u32, 9, 1, 7, 7, 3]).on(engine);
        assert_eq!(xs.clone().shape(&[2, 3]).axes(&[0]).top_k(1)?, [[(1, 7)], [(0, 9)], [(1, 3)]]);
        assert_eq!(xs.clone().segments(&[0, 0, 1, 6]).bottom_k(2)?, [vec![], vec![(0, 5)], vec![(1, 1), (4, 3)]]);
        assert_eq!(xs.clone().by_key(&[1, 0, 1, 0, 1, 0], 2).top_k(2)?, [[(1, 9), (3, 7)], [(4, 7), (0, 5)]]);
        assert_eq!(xs.clone().runs(&[8, 8, 2, 2, 2, 8]).median()?, [(8, 7.0), (2, 7.0), (8, 3.0)]);
        assert_eq!(xs.clone().segments(&[0, 7]).median(), Err(Error::BadOffset { index: 1, offset: 7, len: 6 }));
        assert_eq!(xs.by_key(&[0, 0, 0, 2, 0, 0], 2).top_k(1), Err(Error::BadKey { index: 3, key: 2, count: 2 }));
    }

    fn selections_go_to_destinations_and_queues(engine) {
        let xs = engine.upload(&[5_u32, 9, 1, 7])?;
        let (mut best, mut cuts, mut queue) = (engine.upload(&[(0, 0); 4])?, engine.upload(&[0.0; 4])?, engine.queue()?);
        assert_eq!(over(&xs).select_into(Top(5), &mut best), Err(Error::ShortDestination { results: 5, len: 4 }));
        assert_eq!(queue.push_selection(over(&xs).segments(&[0, 1, 4]), Bottom(2), &mut best)?, 4);
        assert_eq!(queue.push_selection(over(&xs).shape(&[2, 2]).axes(&[1]), Quantiles(&[0.5, 1.0]), &mut cuts)?, 4);
        queue.wait()?;
        assert_eq!(best.to_vec()?, [(0, 5), (usize::MAX, u32::MAX), (1, 1), (2, 7)]);
        assert_eq!(cuts.to_vec()?, [7.0, 9.0, 4.0, 7.0]);
    }

    fn a_long_ranking_goes_with_captured_buffers(engine) {
        let (xs, table) = (engine.upload(&Vec::from_iter(0..50_usize))?, engine.upload(&Vec::from_iter((0..50_u32).rev()))?);
        let look_up = device_fn!([table] |x: usize| table[x]);
        assert_eq!(over(&xs).map(look_up).reduce(TopK::<21>)?[20], (20, 29));
        let (ranking, greatest) = over(&xs).reduce((BottomK::<21>, mapped(look_up, Max)))?;
        assert_eq!((ranking[20], greatest), ((20, 20), 49));
        assert_eq!(over(&xs).reduce((TopK::<21>, WithThree(mapped(look_up, Sum))))?.1, 49 * 25 + 46);
    }

    fn a_long_ranking_is_a_reducer_like_any_other(engine) {
        let xs = Vec::from_iter((0..400_000_u32).map(|index| index.wrapping_mul(2_654_435_761) >> 12));
        let (best, sum) = (over(&xs).on(&Engine::cpu()).top_k(64)?, xs.iter().map(|&x| u64::from(x)).sum());
        let mut running = Running::new((TopK::<64>, Sum));
        for piece in [&xs[..7], &xs[7..300_001], &xs[300_001..]] {
            running.push(over(piece).on(engine))?;
        }
        let (ranking, total) = running.finish()?;
        assert!(ranking[..] == best && total == sum && over(&xs).on(engine).reduce(TopK::<64>)?[..] == best);

        let (short, mut queue) = (engine.upload(&xs[..99])?, engine.queue()?);
        let (mut alone, mut beside) = (engine.upload(&[ranking])?, engine.upload(&[(ranking, 0)])?);
        queue.push(over(&short), TopK::<64>, &mut alone)?;
        queue.push(over(&short), (TopK::<64>, Count), &mut beside)?;
        queue.wait()?;
        assert!(alone.to_vec()?[0][..] == over(&short).top_k(64)? && beside.to_vec()? == [(alone.to_vec()?[0], 99)]);

        let none = over(&short).filter(device_fn!(|x: u32| x == u32::MAX));
        assert_eq!(none.clone().reduce(TopK::<64>), Err(Error::Empty { group: None }));
        let queued = queue.push(none.segments(&[0, 9]), TopK::<64>, &mut alone).and_then(|_| queue.wait());
        assert_eq!(queued, Err(Error::Empty { group: Some(0) }));
        let runs = over(&short).runs(&[[1; 90].as_slice(), &[2; 9]].concat()).reduce(TopK::<64>)?;
        assert!(runs.iter().map(|(key, ranking)| (*key, ranking.len())).eq([(1, 64), (2, 9)]));
    }
}
