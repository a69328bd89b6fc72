//! `Optional`.

use reduce_derive::{Reducible, device};

use crate::{Reducer, Reducible};

/// Gives `None` exactly where the inner reducer would give `Error::Empty`.
#[derive(Clone, Copy, Debug, Reducible)]
pub struct Optional<R>(pub R);

#[device]
impl<T: Reducible, R: Reducer<T>> Reducer<T> for Optional<R> {
    /// The inner state, and whether anything was pushed.
    type State = (R::State, bool);
    type Output = Option<R::Output>;
    const ANY_ORDER: bool = R::ANY_ORDER;

    fn identity(&self) -> Self::State {
        (self.0.identity(), false)
    }

    fn push(&self, (state, pushed): &mut Self::State, item: T, index: usize) {
        self.0.push(state, item, index);
        *pushed = true;
    }

    fn merge(&self, (state, pushed): &mut Self::State, next: &Self::State) {
        self.0.merge(state, &next.0);
        *pushed |= next.1;
    }

    fn finish(&self, (state, pushed): Self::State) -> Self::Output {
        if pushed || !R::NEEDS_ITEMS { Some(self.0.finish(state)) } else { None }
    }
}
