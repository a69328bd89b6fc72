//! The likeliest tokens under a softmax, in one pass: a `Reducer` with a run-time parameter, a const generic, and
//! each item's index.

use reducible::math::exp;
use reducible::prelude::*;

#[derive(Clone, Copy, Debug, Reducible)]
pub struct Token {
    pub id: u32,
    /// A logit in the state, and a probability in the output.
    pub score: f32,
}

#[derive(Clone, Copy, Reducible)]
pub struct Softmax<const K: usize> {
    /// The sum of `e^(logit - peak)`, which cannot overflow.
    total: f32,
    peak: f32,
    best: [Token; K],
}

#[device]
impl<const K: usize> Softmax<K> {
    const EMPTY: Self =
        Softmax { total: 0.0, peak: f32::MIN, best: [Token { id: u32::MAX, score: f32::MIN }; K] };

    fn add(&mut self, total: f32, peak: f32) {
        let factor = exp(-(peak - self.peak).abs());
        if peak > self.peak {
            (self.total, self.peak) = (self.total * factor + total, peak);
        } else {
            self.total += total * factor;
        }
    }

    /// Keeps `best` sorted. The first of equals stays ahead.
    fn offer(&mut self, token: Token) {
        if token.score <= self.best[K - 1].score {
            return;
        }
        self.best[K - 1] = token;
        for place in (1..K).rev() {
            if self.best[place].score <= self.best[place - 1].score {
                break;
            }
            self.best.swap(place, place - 1);
        }
    }
}

/// A new temperature compiles nothing.
#[derive(Clone, Copy, Reducible)]
pub struct Likeliest<const K: usize> {
    pub temperature: f32,
}

#[device]
impl<const K: usize> Reducer<f32> for Likeliest<K> {
    type State = Softmax<K>;
    type Output = [Token; K];
    const NEEDS_ITEMS: bool = true;

    fn identity(&self) -> Softmax<K> {
        Softmax::EMPTY
    }

    fn push(&self, state: &mut Softmax<K>, logit: f32, index: usize) {
        let score = logit / self.temperature;
        state.add(1.0, score);
        state.offer(Token { id: index as u32, score });
    }

    fn merge(&self, state: &mut Softmax<K>, next: &Softmax<K>) {
        state.add(next.total, next.peak);
        for &token in &next.best {
            state.offer(token);
        }
    }

    fn finish(&self, state: Softmax<K>) -> [Token; K] {
        state
            .best
            .map(|token| Token { score: exp(token.score - state.peak) / state.total, ..token })
    }
}
