//! The layout of an input: its arrays, its views, and the ways in which it falls into groups.

mod axes;
mod integers;
mod key;
pub mod table;
mod view;

pub use axes::{Axes, Placement, window_count};
pub use integers::{BLOCK as INTEGER_BLOCK, Integers, Integral};
pub use key::{GroupKey, Key, Word, assert_key, word_of};
pub use view::{Dimension, MAX_DIMENSIONS, MAX_ITEMS, View, limit};
