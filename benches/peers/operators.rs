//! Reducers that only this benchmark runs. `by_hand.cuh` has those for a GPU in CUDA C++ too.

use reducible::prelude::*;

/// Counts the items above a limit.
#[derive(Clone, Copy, Reducible)]
pub struct Above {
    pub limit: f32,
}

#[device]
impl Reducer<f32> for Above {
    type State = u64;
    type Output = u64;
    const ANY_ORDER: bool = true;

    fn identity(&self) -> u64 {
        0
    }

    fn push(&self, count: &mut u64, item: f32, _index: usize) {
        if item > self.limit {
            *count += 1;
        }
    }

    fn merge(&self, count: &mut u64, next: &u64) {
        *count += next;
    }

    fn finish(&self, count: u64) -> u64 {
        count
    }
}

/// The `K` greatest items, in falling order.
#[derive(Clone, Copy, Reducible)]
pub struct Top<const K: usize>;

#[device]
impl<const K: usize> Reducer<f32> for Top<K> {
    type State = [f32; K];
    type Output = [f32; K];

    fn identity(&self) -> [f32; K] {
        [f32::NEG_INFINITY; K]
    }

    fn push(&self, best: &mut [f32; K], mut item: f32, _index: usize) {
        for kept in best.iter_mut() {
            (*kept, item) = (kept.max(item), kept.min(item));
        }
    }

    fn merge(&self, best: &mut [f32; K], next: &[f32; K]) {
        next.iter().enumerate().for_each(|(index, &item)| self.push(best, item, index));
    }

    fn finish(&self, best: [f32; K]) -> [f32; K] {
        best
    }
}

/// An argmax as a user would write it, with no rule for NaN.
#[derive(Clone, Copy, Reducible)]
pub struct Peak;

#[device]
impl Reducer<f32> for Peak {
    type State = (usize, f32);
    type Output = (usize, f32);
    const SELECTS: bool = true;

    fn identity(&self) -> (usize, f32) {
        (0, f32::NEG_INFINITY)
    }

    fn push(&self, peak: &mut (usize, f32), item: f32, index: usize) {
        self.merge(peak, &(index, item));
    }

    fn merge(&self, peak: &mut (usize, f32), next: &(usize, f32)) {
        if next.1 > peak.1 {
            *peak = *next;
        }
    }

    fn finish(&self, peak: (usize, f32)) -> (usize, f32) {
        peak
    }

    fn may_change(&self, peak: &(usize, f32), item: f32, _index: usize) -> bool {
        item > peak.1
    }
}
