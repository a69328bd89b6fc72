//! Plain functions whose paths begin with `half::`, though this is not the crate of half floats.

/// A module with the name of a standard one.
pub mod cmp {
    /// Returns 0, unlike the standard `min`.
    pub fn min(_: u8, _: u8) -> u8 {
        0
    }
}

/// A conversion that is neither `From` nor `NumCast`.
pub trait Halved {
    /// Returns half of `value`.
    fn from(value: u8) -> Self;
}

impl Halved for u16 {
    fn from(value: u8) -> u16 {
        (value / 2).into()
    }
}
