//! What the built-ins need from a number. No other crate can name these traits.

mod magnitude;
mod measure;
mod multiply;
mod ordered;
mod position;
mod real;
mod squares;
mod widen;

pub use magnitude::Magnitude;
pub use measure::Measure;
pub use multiply::Multiply;
pub use ordered::{Extremes, Ordered};
pub use position::Position;
pub use real::Real;
pub use squares::Squares;
pub use widen::Widen;
