//! Ranks a number's own methods above those of the user's traits, as Rust does.
//!
//! Both have their twins in traits, which rustc would call ambiguous. So a shadow calls a method
//! of a common name on a `Receiver`, which has only the first kind, and dereferences to the value.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::device::twin::dead;

pub struct Receiver<T: ?Sized>(PhantomData<T>);

pub fn receiver<T: ?Sized>(_: &T) -> Receiver<T> {
    dead()
}

impl<T: ?Sized> Deref for Receiver<T> {
    type Target = T;

    fn deref(&self) -> &T {
        dead()
    }
}

impl<T: ?Sized> DerefMut for Receiver<T> {
    fn deref_mut(&mut self) -> &mut T {
        dead()
    }
}
