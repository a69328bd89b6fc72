//! What a backend is asked to do.

use std::any::type_name;

use crate::data::Value;
use crate::input::{MOST_ARRAYS, Table};
use crate::{Error, Reducer, Reducible};

/// Runs any reducer in the one [order](crate::order).
pub trait Backend {
    /// The arrays of `L`, in memory that this backend reads.
    type Input<'a, L>;

    /// The output of `reducer` over the rows of `input`.
    ///
    /// Adaptors and `NEEDS_ITEMS` are already folded into `reducer`, so its `finish` is always
    /// called.
    fn reduce<L: Table, R: Reducer<L::Row>>(
        &self,
        input: &Self::Input<'_, L>,
        reducer: &R,
    ) -> Result<R::Output, Error>;
}

const ITEM_LIMIT: usize = 8 << 10;

/// Leaves room for the key, the index or the flag that a built-in keeps beside a full-sized item.
const STATE_LIMIT: usize = ITEM_LIMIT + 256;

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
    const {
        assert!(L::ARRAYS <= MOST_ARRAYS, "a reduction reads at most 16 arrays, masks included");
        let borrows = R::State::TYPE.borrows() || R::Output::TYPE.borrows();
        assert!(!borrows, "a state or an output cannot hold a slice: keep an index instead");
    }
    check::<L::Row>("item", ITEM_LIMIT)?;
    check::<Mapped>("item", ITEM_LIMIT)?;
    check::<R::State>("state", STATE_LIMIT)?;
    check::<R::Output>("output", STATE_LIMIT)
}
