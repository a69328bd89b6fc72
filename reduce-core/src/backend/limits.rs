//! The sizes of types that every backend takes.

use std::any::type_name;

use crate::data::Value;
use crate::shape::table::{Table, assert_few};
use crate::{Error, Reducer, Reducible};

const ITEM_LIMIT: usize = 8 << 10;

/// Leaves room for the key, the index or the flag that a built-in keeps beside a full-sized item.
pub(crate) const OUTPUT_LIMIT: usize = ITEM_LIMIT + 256;

/// The most bytes of a state. That of a sum or a mean may take twice the bytes of its result.
pub const STATE_LIMIT: usize = ITEM_LIMIT + OUTPUT_LIMIT;

/// Refuses items, states and outputs too large for a thread's stack, on every backend alike.
///
/// For types within the limits, no code is compiled.
#[inline(always)]
pub fn check_sizes<L: Table, Mapped: Reducible, R: Reducer<Mapped>>() -> Result<(), Error> {
    assert_few::<L>();
    const {
        let borrows = R::State::TYPE.borrows() || R::Output::TYPE.borrows();
        assert!(!borrows, "a state or an output cannot hold a slice: keep an index instead");
    }
    // A row may have masks and a position beside a full-sized item.
    if const { bytes_of::<L::Row>() > OUTPUT_LIMIT } {
        too_large::<L::Row>("item", ITEM_LIMIT)
    } else if const { bytes_of::<Mapped>() > ITEM_LIMIT } {
        too_large::<Mapped>("item", ITEM_LIMIT)
    } else if const { bytes_of::<R::State>() > STATE_LIMIT } {
        too_large::<R::State>("state", STATE_LIMIT)
    } else if const { bytes_of::<R::Output>() > OUTPUT_LIMIT } {
        too_large::<R::Output>("output", OUTPUT_LIMIT)
    } else {
        Ok(())
    }
}

/// The size of a `T`. A GPU keeps all variants of an enum side by side, and that counts if it is more.
const fn bytes_of<T: Reducible>() -> usize {
    let variants = T::TYPE.variant_bytes();
    if variants > size_of::<T>() { variants } else { size_of::<T>() }
}

fn too_large<T: Reducible>(role: &'static str, limit: usize) -> Result<(), Error> {
    Err(Error::TooLarge { role, name: type_name::<T>(), bytes: bytes_of::<T>(), limit })
}
