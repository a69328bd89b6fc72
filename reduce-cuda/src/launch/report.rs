//! The errors that kernels find, as they reach the host.

use reduce_core::Error;
use reduce_core::data::Kind;

use crate::compile::parameters::{ErrorContext, Report};

/// Gives the error that a number of `Fault` in `primitives.cuh`, or `EMPTY` in `fault.cuh`, stands for. Of several, in
/// the bytes of one word, the lowest counts.
pub fn check_fault(fault: u32) -> Result<(), Error> {
    match fault.to_le_bytes().into_iter().find(|&byte| byte != 0).unwrap_or(0) {
        0 => Ok(()),
        1 => Err(Error::BadIndex),
        2 => Err(Error::BadDivision),
        3 => Err(Error::Panicked),
        4 => Err(Error::Overflow),
        _ => Err(Error::Empty { group: None }),
    }
}

/// Gives the error that a queue's kernels have left in its `report`.
pub fn check_report(report: &Report) -> Result<(), Error> {
    let ErrorContext { count, len, integer_bytes, is_signed } = report.context;
    let kind = if is_signed != 0 { Kind::Signed } else { Kind::Unsigned };
    let value =
        |_| Ok(nearest_i128(kind(integer_bytes as usize), u128::from_le_bytes(report.integer)));
    check(report.fault, report.first_errors, count as usize, len as usize, value)
}

/// Gives the error of `count` groups of `len` rows, given the `FirstErrors` of `status.cuh`, and the
/// `value` of the key or offset at an index.
pub fn check(
    fault: u32,
    first_errors: [u64; 3],
    count: usize,
    len: usize,
    value: impl Fn(usize) -> Result<i128, Error>,
) -> Result<(), Error> {
    match first_errors.map(|complement| (complement != 0).then_some(!complement as usize)) {
        [Some(index), ..] => Err(Error::BadKey { index, key: value(index)?, count }),
        [_, Some(index), _] => Err(Error::BadOffset { index, offset: value(index)?, len }),
        [.., group] => {
            check_fault(fault).and(group.map_or(Ok(()), |_| Err(Error::Empty { group })))
        }
    }
}

/// The integer in the low bits of `word`, or the nearest `i128`.
pub fn nearest_i128(kind: Kind, word: u128) -> i128 {
    let word = kind.truncate(word);
    kind.signed(word).unwrap_or(word.try_into().unwrap_or(i128::MAX))
}
