//! A polynomial hash modulo 2^61 - 1, with helpers from another module and another crate.

use other_crate::{PRIME, multiply};
use reducible::__private::fuse;
use reducible::prelude::*;

use super::{checked, draw};
use crate::harness::agree;
use crate::samples::any;

mod modular {
    #[reducible::device]
    pub fn add(a: u64, b: u64) -> u64 {
        (a + b) % other_crate::PRIME
    }
}

#[derive(Clone, Copy, Reducible)]
struct Hash {
    value: u64,
    /// The base to the power of the length.
    shift: u64,
}

#[device]
impl Monoid for Hash {
    fn identity() -> Self {
        Hash { value: 0, shift: 1 }
    }

    fn combine(self, next: Self) -> Self {
        let value = modular::add(multiply(self.value, next.shift), next.value);
        Hash { value, shift: multiply(self.shift, next.shift) }
    }
}

cases! {
    fn a_polynomial_hash(target) {
        let (text, base) = (draw(5000, any::<u8>), 31_u64.pow(11));
        let query = over(&text).map(device_fn!([base] |byte: u8| Hash { value: byte.into(), shift: base }));
        agree(target, any, fuse(&query, Combine));
        let Some(hash) = checked(target, query, Combine, 0.0) else { return };

        let step = |hash: u128, &byte| (hash * u128::from(base) + u128::from(byte)) % u128::from(PRIME);
        assert_eq!(u128::from(hash.value), text.iter().fold(0, step));
    }
}
