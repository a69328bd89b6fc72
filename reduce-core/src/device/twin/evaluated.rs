//! Calls such as `default()` and `zero()`, which the host makes in the GPU's place.
//!
//! A kernel holds their values as constants. Such a function may read a setting, so each is called
//! again before every launch.

use std::panic::catch_unwind;

use super::conjure;
use crate::data::{Scalar, Sink, Slice};
use crate::host::in_default_mode;
use crate::{Error, Reducible};

/// A call without arguments.
#[derive(Clone, Copy, Debug)]
pub struct Evaluator {
    /// The call as it is written.
    text: &'static str,
    /// Makes the call, and hands over the bits of each scalar of its value.
    run: fn(&mut dyn FnMut(u128)),
}

impl Evaluator {
    /// Returns the evaluator of a closure that captures nothing.
    pub(super) fn of<T: Reducible, F: Fn() -> T + Copy>(text: &'static str, _call: F) -> Self {
        Self { text, run: |each| in_default_mode(|| conjure::<F>()().__scatter(&mut Words(each))) }
    }

    pub(super) fn evaluate(self) -> Result<Evaluated, Error> {
        let words = catch_unwind(|| {
            let mut words = Vec::new();
            (self.run)(&mut |word| words.push(word));
            words
        });
        words.map(|words| Evaluated { evaluator: self, words }).map_err(|_| self.refuse("panics"))
    }

    fn refuse(self, reason: &str) -> Error {
        Error::HostOnly(format!(
            "`{}` {reason}, and a kernel holds its value as a constant: capture the value, or make \
             it a field of the reducer",
            self.text
        ))
    }
}

/// A call, with the value that a kernel holds for it.
#[derive(Clone, Debug)]
pub struct Evaluated {
    evaluator: Evaluator,
    pub(super) words: Vec<u128>,
}

impl Evaluated {
    /// Refuses a call that now gives another value. It does not use the heap.
    pub fn check(&self) -> Result<(), Error> {
        let is_same = catch_unwind(|| {
            let (mut expected, mut is_same) = (self.words.iter(), true);
            (self.evaluator.run)(&mut |word| is_same &= expected.next() == Some(&word));
            is_same && expected.len() == 0
        });
        match is_same {
            Ok(true) => Ok(()),
            _ => Err(self.evaluator.refuse("has changed its value")),
        }
    }
}

struct Words<'a>(&'a mut dyn FnMut(u128));

impl Sink for Words<'_> {
    fn put<S: Scalar>(&mut self, scalar: S) {
        self.0(scalar.to_word());
    }

    fn put_slice<T: Reducible>(&mut self, slice: Slice<'_, T>) {
        slice.on_host().iter().for_each(|item| item.__scatter(self));
    }
}
