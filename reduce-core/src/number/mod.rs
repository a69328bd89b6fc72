//! The traits that the built-in reducers need from a number. Users can name only [`Real`] and [`Ordered`].

mod average;
mod extended;
mod magnitude;
mod measure;
mod multiply;
mod ordered;
mod position;
mod real;
mod squares;
mod total;
mod widen;

pub use average::Average;
pub use extended::{Extended, Factor, two_to};
pub use magnitude::Magnitude;
pub use measure::Measure;
pub use multiply::Multiply;
pub use ordered::{Extremes, Ordered, SortKey};
pub use position::Position;
pub use real::{Promote, Real};
pub use squares::Squares;
pub use total::Total;
pub use widen::{Addend, Widen};
