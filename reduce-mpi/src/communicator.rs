//! The duplicate of the user's communicator on which a call works.
//!
//! The `mpi` crate drops return codes. Under a handler that returns, as `MPI_ERRORS_RETURN` does, a failed
//! call would hand us values that were never set.

use std::ffi::c_int;

use mpi::ffi;
use mpi::raw::FromRaw;
use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator;

/// Duplicates `original`, such that any failure of MPI on the duplicate ends the job. The original
/// keeps its handler.
///
/// # Panics
///
/// If `original` is an intercommunicator.
pub(crate) fn duplicate(original: &(impl Communicator + ?Sized)) -> SimpleCommunicator {
    let check = |code: c_int| {
        if code != ffi::MPI_SUCCESS as c_int {
            original.abort(code);
        }
    };
    // SAFETY: the original is live, and each call writes one value. Past the checks, `handle` is a new
    // intracommunicator that nothing else owns.
    unsafe {
        let (mut is_inter, mut handle) = (0, ffi::RSMPI_COMM_NULL);
        check(ffi::MPI_Comm_test_inter(original.as_raw(), &mut is_inter));
        assert!(is_inter == 0, "cannot reduce over an intercommunicator: merge it");
        check(ffi::MPI_Comm_dup(original.as_raw(), &mut handle));
        check(ffi::MPI_Comm_set_errhandler(handle, ffi::RSMPI_ERRORS_ARE_FATAL));
        SimpleCommunicator::from_raw(handle)
    }
}
