//! What a backend is asked to do.

use std::any::type_name;

use crate::{Error, Reducer, Reducible};

/// Runs any reducer in the one [order](crate::order).
pub trait Backend {
    /// A sequence of items in memory that this backend reads.
    type Items<'a, T: 'a>;

    /// The output of `reducer` over `items`.
    ///
    /// Adaptors and `NEEDS_ITEMS` are already folded into `reducer`, so its `finish` is always
    /// called.
    fn reduce<T: Reducible, R: Reducer<T>>(
        &self,
        items: Self::Items<'_, T>,
        reducer: &R,
    ) -> Result<R::Output, Error>;
}

const ITEM_LIMIT: usize = 8 << 10;

/// Leaves room for the key, the index or the flag that a built-in keeps beside a full-sized item.
const STATE_LIMIT: usize = ITEM_LIMIT + 256;

/// Refuses items, states and outputs too large for a thread's stack, on every backend alike.
#[inline]
pub fn check_sizes<Input, Mapped: Reducible, R: Reducer<Mapped>>() -> Result<(), Error> {
    #[inline]
    fn check<T>(role: &'static str, limit: usize) -> Result<(), Error> {
        match size_of::<T>() {
            bytes if bytes <= limit => Ok(()),
            bytes => Err(Error::TooLarge { role, name: type_name::<T>(), bytes, limit }),
        }
    }
    check::<Input>("item", ITEM_LIMIT)?;
    check::<Mapped>("item", ITEM_LIMIT)?;
    check::<R::State>("state", STATE_LIMIT)?;
    check::<R::Output>("output", STATE_LIMIT)
}

/// In a `const` block, fails the build unless every backend can read a `T` from an input.
pub const fn assert_readable<T: Reducible>() {
    assert!(
        T::TYPE.is_plain(),
        "an input's items cannot hold an `Option`: store a flag, and build the `Option` in `map`"
    );
    assert!(size_of::<T>() > 0, "an input's items cannot be zero-sized");
}
