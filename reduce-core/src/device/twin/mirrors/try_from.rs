//! Mirrors of `try_from` and `try_into` between integers.

use num_traits::PrimInt;
use reduce_derive::mirror;

use crate::Reducible;
use crate::data::Value;

/// Stands for the `Result` of `try_from` or `try_into`, whose error device code cannot look at.
pub struct TryResult<T> {
    value: Option<T>,
}

value!([T: Value] TryResult<T>, "Result" { value: Option<T> });

#[mirror(TryMethods, numbers)]
impl<T: Reducible + PrimInt> T {
    fn try_from<U: Reducible + PrimInt>(value: U) -> TryResult<Self> {
        TryResult { value: T::from(value) }
    }

    fn try_into<U: Reducible + PrimInt>(self) -> TryResult<U> {
        U::try_from(self)
    }
}

#[mirror(TriedMethods)]
impl<T: Reducible> TryResult<T> {
    fn ok(self) -> Option<T> {
        self.value
    }

    fn is_ok(&self) -> bool {
        self.value.is_some()
    }

    fn is_err(&self) -> bool {
        self.value.is_none()
    }

    fn unwrap(self) -> T {
        self.value.unwrap()
    }

    /// The twin of `expect` takes no message, because the macro drops it.
    fn expect(self) -> T {
        self.value.unwrap()
    }

    fn unwrap_or(self, default: T) -> T {
        self.value.unwrap_or(default)
    }
}
