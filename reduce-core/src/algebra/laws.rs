//! Looks for a few items on which a reducer breaks a law that the backends rely on.

use crate::data::{bits, numbers, show};
use crate::{Error, Reducer, Reducible};

/// Short sequences come first. The long ones fill a state such as a top-k list.
const LENGTHS: [usize; 9] = [1, 2, 3, 4, 6, 9, 17, 33, 65];

/// The sequences of each length. Half are neighbouring items, and half are spread out.
const TRIES: usize = 64;

/// Checks the laws on seeded subsequences of `items`. Floats may differ by the share `tolerance`.
pub fn check<T: Reducible, R: Reducer<T>>(
    reducer: &R,
    items: &[T],
    tolerance: f64,
) -> Result<(), Error> {
    if items.is_empty() {
        return Err(Error::Empty { group: None });
    }
    let typical = typical_sizes(reducer, items);
    let broken = |items: &[T]| Case::new(reducer, items, &typical, tolerance).check().err();
    let mut rng = fastrand::Rng::with_seed(1);
    for len in LENGTHS {
        for turn in 0..TRIES {
            let mut positions: Vec<_> = (0..len).map(|_| rng.usize(..items.len())).collect();
            if turn % 2 == 0 && len <= items.len() {
                positions = (rng.usize(..=items.len() - len)..).take(len).collect();
            }
            // A reducer may count on the input's order, as that of a time series does.
            positions.sort_unstable();
            let mut chosen: Vec<_> = positions.into_iter().map(|at| items[at]).collect();
            let Some(mut error) = broken(&chosen) else { continue };
            for at in (0..len).rev() {
                let fewer = [&chosen[..at], &chosen[at + 1..]].concat();
                if let Some(smaller) = (!fewer.is_empty()).then(|| broken(&fewer)).flatten() {
                    (chosen, error) = (fewer, smaller);
                }
            }
            return Err(error);
        }
    }
    Ok(())
}

/// The size of each float of an output, and 0 for each other scalar.
fn sizes(output: &impl Reducible) -> Vec<f64> {
    let size = |number: Result<f64, _>| number.ok().filter(|x| x.is_finite()).map_or(0.0, f64::abs);
    numbers(output).into_iter().map(size).collect()
}

/// The median size of each float of the output, over runs of three items.
fn typical_sizes<T: Reducible, R: Reducer<T>>(reducer: &R, items: &[T]) -> Vec<f64> {
    let of_run = |items| {
        let case = Case { reducer, items, slack: Vec::new() };
        sizes(&reducer.finish(case.fold(0..items.len())))
    };
    let runs: Vec<Vec<_>> = items.chunks(3).take(TRIES).map(of_run).collect();
    let median = |float: usize| {
        let mut column: Vec<_> = runs.iter().map(|run| run[float]).collect();
        *column.select_nth_unstable_by((runs.len() - 1) / 2, f64::total_cmp).1
    };
    (0..runs[0].len()).map(median).collect()
}

struct Case<'a, T, R> {
    reducer: &'a R,
    items: &'a [T],
    /// How far each float of the output may be off.
    slack: Vec<f64>,
}

impl<'a, T: Reducible, R: Reducer<T>> Case<'a, T, R> {
    /// The tolerance is a share of the largest value that a float takes for any one item or any
    /// beginning of the items, so that a sum which cancels is not held to its own small size. Or it
    /// is a share of the `typical` one, as a skewness is nothing but rounding for any two items.
    fn new(reducer: &'a R, items: &'a [T], typical: &[f64], tolerance: f64) -> Self {
        let slack = typical.iter().map(|size| tolerance * size).collect();
        let mut case = Self { reducer, items, slack };
        for part in (0..items.len()).flat_map(|last| [0..last + 1, last..last + 1]) {
            let output = sizes(&reducer.finish(case.fold(part)));
            for (slack, size) in case.slack.iter_mut().zip(output) {
                *slack = slack.max(tolerance * size);
            }
        }
        case
    }

    fn fold(&self, order: impl IntoIterator<Item = usize>) -> R::State {
        let mut state = self.reducer.identity();
        order.into_iter().for_each(|at| self.reducer.push(&mut state, self.items[at], at));
        state
    }

    fn merge(&self, mut state: R::State, next: R::State) -> R::State {
        self.reducer.merge(&mut state, &next);
        state
    }

    fn check(&self) -> Result<(), Error> {
        let len = self.items.len();
        let (all, none) = (self.fold(0..len), self.reducer.identity());
        let pushed = ("pushing them", all);
        let after_none = self.merge(self.merge(none, none), all);
        self.same("identity", pushed, ("merging them into `identity()`", after_none))?;
        self.same("identity", pushed, ("merging `identity()` into them", self.merge(all, none)))?;
        let last_merged = self.merge(self.fold(0..len - 1), self.fold([len - 1]));
        self.same("push against merge", pushed, ("merging the last one", last_merged))?;

        let mut cuts = vec![1, len / 3, len / 2, 2 * len / 3, len - 1];
        cuts.retain(|&cut| 0 < cut && cut < len);
        cuts.dedup();
        for (nth, &i) in cuts.iter().enumerate() {
            let (head, tail) = (self.fold(0..i), self.fold(i..len));
            for &j in &cuts[nth + 1..] {
                let (b, c) = (self.fold(i..j), self.fold(j..len));
                let left = format!("merging (..{i} with {i}..{j}) with {j}..");
                let right = format!("merging ..{i} with ({i}..{j} with {j}..)");
                let (from_left, from_right) =
                    (self.merge(self.merge(head, b), c), self.merge(head, self.merge(b, c)));
                self.same("associativity", (&left, from_left), (&right, from_right))?;
            }
            let halves = format!("merging ..{i} with {i}..");
            self.same("push against merge", pushed, (&halves, self.merge(head, tail)))?;
            if R::ANY_ORDER {
                let swapped = format!("merging {i}.. with ..{i}");
                let backwards = ("pushing them backwards", self.fold((0..len).rev()));
                self.same_bits("ANY_ORDER", pushed, (&halves, self.merge(head, tail)))?;
                self.same_bits("ANY_ORDER", pushed, (&swapped, self.merge(tail, head)))?;
                self.same_bits("ANY_ORDER", pushed, backwards)?;
            }
            if R::SELECTS {
                self.same_bits("SELECTS", pushed, (&halves, self.merge(head, tail)))?;
            }
        }
        if R::SELECTS {
            (0..len).try_for_each(|asked| self.check_may_change(asked, pushed))?;
        }
        Ok(())
    }

    /// Leaves out each later item that the state of the first `asked` items turns away.
    fn check_may_change(&self, asked: usize, pushed: (&str, R::State)) -> Result<(), Error> {
        let state = self.fold(0..asked);
        let is_kept =
            |&at: &usize| at < asked || self.reducer.may_change(&state, self.items[at], at);
        let how = format!("leaving out those that `may_change` turns away after ..{asked}");
        self.same_bits(
            "may_change",
            pushed,
            (&how, self.fold((0..self.items.len()).filter(is_kept))),
        )
    }

    /// States are judged by their outputs, since one meaning may have several forms.
    fn same(
        &self,
        law: &'static str,
        a: (&str, R::State),
        b: (&str, R::State),
    ) -> Result<(), Error> {
        let [first, second] = [a.1, b.1].map(|state| numbers(&self.reducer.finish(state)));
        let is_close =
            first.into_iter().zip(second).zip(&self.slack).all(|(pair, &slack)| match pair {
                (Ok(a), Ok(b)) => a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= slack,
                (a, b) => a == b,
            });
        if is_close { Ok(()) } else { Err(self.counterexample(law, a, b)) }
    }

    fn same_bits(
        &self,
        law: &'static str,
        a: (&str, R::State),
        b: (&str, R::State),
    ) -> Result<(), Error> {
        let [first, second] = [a.1, b.1].map(|state| bits(&self.reducer.finish(state)));
        if first == second { Ok(()) } else { Err(self.counterexample(law, a, b)) }
    }

    fn counterexample(&self, law: &'static str, a: (&str, R::State), b: (&str, R::State)) -> Error {
        let items = self.items.iter().map(show).collect::<Vec<_>>().join(", ");
        let [a, b] =
            [a, b].map(|(how, state)| format!("{how} gives {}", show(&self.reducer.finish(state))));
        Error::BrokenLaw { law, example: format!("for the items [{items}], {a}, but {b}") }
    }
}
