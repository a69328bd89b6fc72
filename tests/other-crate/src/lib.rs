//! Arithmetic modulo a Mersenne prime, for the tests to call across a crate boundary.

use reducible::device;

/// The modulus.
pub const PRIME: u64 = (1 << 61) - 1;

/// The product of two residues.
#[device]
pub fn multiply(a: u64, b: u64) -> u64 {
    residue(u128::from(a) * u128::from(b))
}

#[device]
fn residue(wide: u128) -> u64 {
    (wide % PRIME as u128) as u64
}
