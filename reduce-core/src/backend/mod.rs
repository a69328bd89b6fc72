//! What a backend is asked to do.

use std::any::type_name;

use crate::data::Value;
use crate::shape::Groups;
use crate::shape::table::{Table, assert_few};
use crate::{Error, Reducer, Reducible};

/// Runs any reducer in the one [order](crate::algebra::order).
pub trait Backend {
    /// The arrays of `L`, in memory that this backend reads.
    type Input<'a, L>;

    /// Offsets or keys, in such memory.
    type Integers<'a>;

    /// Room for outputs.
    type Results<'a, O: 'a>;

    /// The output of `reducer` over the rows of `input`.
    ///
    /// Adaptors are already folded into `reducer`. The caller sees to it that one which needs items
    /// gets some.
    fn reduce<L: Table, R: Reducer<L::Row>>(
        &self,
        input: &Self::Input<'_, L>,
        reducer: &R,
    ) -> Result<R::Output, Error>;

    /// Sets each of `results` to the output of a group. It checks offsets and keys.
    ///
    /// A group that [is empty](crate::shape::is_empty) is not finished, and the first one is the
    /// error, unless any group overflows. After any error some results may be unset.
    ///
    /// # Panics
    ///
    /// Unless axes lie within the input, keys are as many as its rows, and results as the groups.
    fn reduce_groups<L: Table, R: Reducer<L::Row>>(
        &self,
        input: &Self::Input<'_, L>,
        groups: Groups<Self::Integers<'_>>,
        reducer: &R,
        results: Self::Results<'_, R::Output>,
    ) -> Result<(), Error>;
}

const ITEM_LIMIT: usize = 8 << 10;

/// Leaves room for the key, the index or the flag that a built-in keeps beside a full-sized item.
const OUTPUT_LIMIT: usize = ITEM_LIMIT + 256;

/// The state of a sum or a mean may take twice the bytes of its result.
const STATE_LIMIT: usize = ITEM_LIMIT + OUTPUT_LIMIT;

/// The output for a state that has the items which it needs.
#[inline(always)]
pub fn output<T: Reducible, R: Reducer<T>>(
    reducer: &R,
    state: R::State,
) -> Result<R::Output, Error> {
    if reducer.__overflows(&state) { Err(Error::Overflow) } else { Ok(reducer.finish(state)) }
}

/// Refuses items, states and outputs too large for a thread's stack, on every backend alike.
#[inline]
pub fn check_sizes<L: Table, Mapped: Reducible, R: Reducer<Mapped>>() -> Result<(), Error> {
    #[inline]
    fn check<T>(role: &'static str, limit: usize) -> Result<(), Error> {
        match size_of::<T>() {
            bytes if bytes <= limit => Ok(()),
            bytes => Err(Error::TooLarge { role, name: type_name::<T>(), bytes, limit }),
        }
    }
    assert_few::<L>();
    const {
        let borrows = R::State::TYPE.borrows() || R::Output::TYPE.borrows();
        assert!(!borrows, "a state or an output cannot hold a slice: keep an index instead");
    }
    check::<L::Row>("item", ITEM_LIMIT)?;
    check::<Mapped>("item", ITEM_LIMIT)?;
    check::<R::State>("state", STATE_LIMIT)?;
    check::<R::Output>("output", OUTPUT_LIMIT)
}
