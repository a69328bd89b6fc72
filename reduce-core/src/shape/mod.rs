//! The layout of an input: its arrays, its views, and the ways in which it falls into groups.

mod axes;
mod integers;
pub mod table;
mod view;

pub use axes::{Axes, window_count};
pub use integers::{Integers, Key};
pub use view::{Dimension, MAX_DIMENSIONS, MAX_ITEMS, View};
