//! A call keeps to the threading level, and to no error handler that would let it go on after a failure.

use std::collections::HashSet;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use reduce_mpi::all_reduce;
use reduce_mpi::mpi::topology::SimpleCommunicator;
use reduce_mpi::mpi::traits::{AsRaw, Communicator};
use reduce_mpi::mpi::{Threading, ffi};
use reducible::prelude::*;

pub fn run(world: &SimpleCommunicator, level: Threading) {
    keeps_to_the_threading_level(world, level);
    a_failure_of_mpi_would_end_the_job(&world.duplicate());
}

fn keeps_to_the_threading_level(world: &SimpleCommunicator, level: Threading) {
    let threads = Mutex::new(HashSet::new());
    let noted = |n: usize| {
        if n.is_multiple_of(1 << 12) {
            threads.lock().unwrap().insert(thread::current().id());
            thread::sleep(Duration::from_millis(5));
        }
        n
    };
    let count = all_reduce(world, over(0..1_usize << 18).on(&Engine::cpu()).map(noted), Count);
    assert_eq!(count, Ok((world.size() as usize) << 18));
    let has_cores = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
    assert_eq!(threads.into_inner().unwrap().len() > 1, has_cores && level != Threading::Single);
}

/// MPI copies an attribute to each duplicate, and calls back as that is freed.
fn a_failure_of_mpi_would_end_the_job(communicator: &SimpleCommunicator) {
    static WERE_FATAL: Mutex<Vec<bool>> = Mutex::new(Vec::new());

    fn is_fatal(communicator: ffi::MPI_Comm) -> bool {
        // SAFETY: the communicator is live, and the handle that it gives is ours to free.
        unsafe {
            let mut handler = ffi::RSMPI_ERRORS_RETURN;
            ffi::MPI_Comm_get_errhandler(communicator, &mut handler);
            let is_fatal = handler == ffi::RSMPI_ERRORS_ARE_FATAL;
            ffi::MPI_Errhandler_free(&mut handler);
            is_fatal
        }
    }

    type Any = *mut c_void;

    unsafe extern "C" fn copy(
        _: ffi::MPI_Comm,
        _: c_int,
        _: Any,
        _: Any,
        to: Any,
        is_copied: *mut c_int,
    ) -> c_int {
        // SAFETY: MPI passes the places for the new value and for the flag.
        unsafe { (to.cast::<Any>().write(null_mut()), is_copied.write(1)) };
        0
    }

    extern "C" fn delete(communicator: ffi::MPI_Comm, _: c_int, _: Any, _: Any) -> c_int {
        WERE_FATAL.lock().unwrap().push(is_fatal(communicator));
        0
    }

    // SAFETY: the communicator is live, and the callbacks have MPI's signatures.
    unsafe {
        let mut key = 0;
        ffi::MPI_Comm_set_errhandler(communicator.as_raw(), ffi::RSMPI_ERRORS_RETURN);
        ffi::MPI_Comm_create_keyval(Some(copy), Some(delete), &mut key, null_mut());
        ffi::MPI_Comm_set_attr(communicator.as_raw(), key, null_mut());
    }
    assert_eq!(all_reduce(communicator, over(&[7]), Max), Ok(7));
    assert_eq!(*WERE_FATAL.lock().unwrap(), [true]);
    assert!(!is_fatal(communicator.as_raw()));
}
