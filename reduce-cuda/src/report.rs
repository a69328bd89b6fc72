//! The errors that kernels find, as they reach the host.

use cudarc::driver::CudaFunction;
use reduce_core::Error;
use reduce_core::backend::RawArray;
use reduce_core::data::Kind;

use crate::launch::{Launch, arguments, integer_kind};
use crate::scratch::Status;
use crate::{Cuda, transfer};

/// The source of the kernel that reports a queue's errors.
pub fn source() -> String {
    include_str!("../kernels/report.cuh").into()
}

/// The error that a number of `Fault` in `scalar.cuh`, or `EMPTY` in `whole.cuh`, stands for.
pub fn check_fault(fault: u32) -> Result<(), Error> {
    match fault {
        0 => Ok(()),
        1 => Err(Error::BadIndex),
        2 => Err(Error::BadDivision),
        3 => Err(Error::Panicked),
        4 => Err(Error::Overflow),
        _ => Err(Error::Empty { group: None }),
    }
}

/// What an error says about its call: the `Facts` of `report.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Facts {
    count: u64,
    len: u64,
    integer_bytes: u64,
    is_signed: u64,
}

/// The status of a queue: the `Report` of `report.cuh`. All zeros is no error.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Report {
    fault: u32,
    has_firsts: u32,
    firsts: [u64; 3],
    facts: Facts,
    integer: [u8; 16],
}

impl Report {
    pub fn check(&self) -> Result<(), Error> {
        let Facts { count, len, integer_bytes, is_signed } = self.facts;
        let kind = if is_signed != 0 { Kind::Signed } else { Kind::Unsigned };
        let value =
            |_| Ok(nearest_i128(kind(integer_bytes as usize), u128::from_le_bytes(self.integer)));
        check(self.fault, self.firsts, count as usize, len as usize, value)
    }
}

/// The error of `count` groups of `len` rows, given the `Firsts` of `status.cuh`, and the `value` of
/// the key or offset at an index.
pub fn check(
    fault: u32,
    firsts: [u64; 3],
    count: usize,
    len: usize,
    value: impl Fn(usize) -> Result<i128, Error>,
) -> Result<(), Error> {
    match firsts.map(|complement| (complement != 0).then_some(!complement as usize)) {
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

/// The kernel of [`source`].
pub fn kernel(cuda: &Cuda) -> Result<&'static CudaFunction, Error> {
    let load = || cuda.context.load(&source(), ["report"]);
    cuda.context.reporter.get((), &load).map(|[function]| function)
}

/// Queues that kernel, to report on `count` groups of `len` rows.
///
/// # Safety
///
/// The launch is a queue's, and `status` and `integers` are those of its kernels.
pub unsafe fn start(
    launch: &mut Launch,
    function: &CudaFunction,
    status: Status,
    integers: Option<&RawArray>,
    count: usize,
    len: usize,
) -> Result<(), Error> {
    let kind = integers.map_or(Kind::Bool, integer_kind);
    let (integer_bytes, is_signed) = (kind.size() as u64, matches!(kind, Kind::Signed(_)).into());
    let facts = Facts { count: count as u64, len: len as u64, integer_bytes, is_signed };
    let integers = integers.map_or(0, transfer::address);
    // SAFETY: the arguments are those of `report.cuh`, as a queue's fault word starts its report.
    unsafe { launch.run(function, 1, 1, arguments![status.firsts, integers, facts, status.fault]) }
}
