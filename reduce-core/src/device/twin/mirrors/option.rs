//! The methods of `Option`, and those of `bool` that make one.

use reduce_derive::{forwarders, mirror};

use super::Intrinsic;
use crate::Reducible;
use crate::data::Value;

#[forwarders(of_options)]
#[mirror(OptionMethods)]
#[originals(inherent)]
impl<T: Value> Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        !self.is_some()
    }

    fn is_some_and<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        self.map_or(false, test)
    }

    fn is_none_or<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        self.map_or(true, test)
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn unwrap(self) -> T {
        if let Some(value) = self { value } else { panic!() }
    }

    /// The twin of `expect` takes no message, because the macro drops it.
    fn expect(self) -> T {
        self.unwrap()
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        if let Some(value) = self { value } else { default() }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Reducible + Default,
    {
        self.unwrap_or(T::default())
    }

    fn map<U: Value, F: FnOnce(T) -> U>(self, function: F) -> Option<U> {
        Some(function(self?))
    }

    fn map_or<U: Value, F: FnOnce(T) -> U>(self, default: U, function: F) -> U {
        if let Some(value) = self { function(value) } else { default }
    }

    fn map_or_else<U: Value, D: FnOnce() -> U, F: FnOnce(T) -> U>(
        self,
        default: D,
        function: F,
    ) -> U {
        if let Some(value) = self { function(value) } else { default() }
    }

    fn and<U: Value>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }

    fn and_then<U: Value, F: FnOnce(T) -> Option<U>>(self, function: F) -> Option<U> {
        function(self?)
    }

    fn filter<F: FnOnce(&T) -> bool>(self, keep: F) -> Self {
        if keep(self.as_ref()?) { self } else { None }
    }

    fn or(self, other: Self) -> Self {
        if self.is_some() { self } else { other }
    }

    fn or_else<F: FnOnce() -> Self>(self, other: F) -> Self {
        if self.is_some() { self } else { other() }
    }

    fn xor(self, other: Self) -> Self {
        if self.is_some() & other.is_some() { None } else { self.or(other) }
    }

    fn zip<U: Value>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    fn take(&mut self) -> Self {
        std::mem::replace(self, None)
    }

    fn replace(&mut self, value: T) -> Self {
        std::mem::replace(self, Some(value))
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        *self = self.or(Some(value));
        self.as_mut().unwrap()
    }
}

#[forwarders(of_optional_references)]
#[mirror(OptionOfReference)]
#[originals(inherent)]
impl<T: Reducible> Option<&T> {
    fn copied(self) -> Option<T> {
        Some(*self?)
    }

    fn cloned(self) -> Option<T> {
        Intrinsic::expect_copy::<T>();
        self.copied()
    }
}

#[forwarders(of_bools)]
#[mirror(BoolMethods)]
#[originals(Self)]
impl bool {
    fn then_some<T: Value>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }

    fn then<T: Value, F: FnOnce() -> T>(self, value: F) -> Option<T> {
        if self { Some(value()) } else { None }
    }
}
