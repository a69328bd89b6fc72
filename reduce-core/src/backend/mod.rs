//! The seam between a query and the hardware that runs it.
//!
//! A query becomes a [`Job`], in which no type is left. So a [`Backend`] is compiled once, and not for each
//! reducer.

mod array;
mod carry;
mod chain;
mod host_reducer;
mod job;
mod keys;
mod limits;
mod members;
mod oracle;
mod reducer;
mod selection;
mod values;

use std::any::Any;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};

pub use self::array::{ItemType, RawArray, copy_each};
pub use self::carry::Carry;
pub use self::chain::Chain;
pub use self::host_reducer::{Finished, HostReducer, finish};
pub use self::job::{Earlier, Groups, Job, Output, Prefixes, Stage};
pub use self::keys::{Continued, Covered, Found, Grouped, Stored};
pub(crate) use self::limits::OUTPUT_LIMIT;
pub use self::limits::{STATE_LIMIT, check_sizes};
pub use self::members::{Member, MemberKind};
pub use self::oracle::Oracle;
pub use self::reducer::{ErasedReducer, Field, ReducerType};
pub use self::selection::{Picks, Quantile, Selection, Wanted};
pub use self::values::Values;
use crate::Error;

/// Runs any job in the one [order](crate::algebra::order). Its text names the hardware.
pub trait Backend: Any + fmt::Display + Send + Sync + RefUnwindSafe {
    /// Writes the job's results to the start of `output`, and returns their number.
    ///
    /// It checks offsets and keys. A group that [is empty](Finished::Empty) is not finished, and the
    /// first such group is the error, unless any group overflows. After an error, some results may be
    /// unset, but none is invalid.
    ///
    /// # Safety
    ///
    /// The job is valid as [`Job`] describes. The output has items of the type of the job's results, and
    /// nothing else uses it meanwhile. It lies on the host or in this backend's memory.
    unsafe fn run(&self, job: &Job, output: Output) -> Result<usize, Error>;

    /// Compiles all that [`run`](Self::run) needs for the job, and reads no item. It fails as `run`
    /// would before its first item.
    ///
    /// For a whole input on the host, this also covers any other length.
    fn prepare(&self, _job: &Job) -> Result<(), Error> {
        Ok(())
    }

    /// Finds the groups of the job's rows, and waits for them. By default, it does that as the [`Oracle`] does.
    ///
    /// # Safety
    ///
    /// The job is a valid one for a whole input, except that any of its arrays may lie on the host. Its reducer is a picker
    /// of such keys.
    unsafe fn find(&self, job: &Job, grouped: Grouped) -> Result<Found, Error> {
        // SAFETY: passed on from the caller.
        unsafe { job.with_joined(|job| oracle::find(job, grouped)) }
    }

    /// Checks the job's keys, and reduces the nodes that cover each one's rows. By default, it does that as the [`Oracle`]
    /// does.
    ///
    /// # Safety
    ///
    /// The job is a valid one for the outputs of as many keys as `continued` has. Its reducer never fails to finish.
    unsafe fn cover(&self, job: &Job, continued: Continued) -> Result<Covered, Error> {
        // SAFETY: passed on from the caller.
        unsafe { job.with_joined(|job| oracle::cover(job, continued)) }
    }

    /// The backend as a device, if it has memory of its own. Any other reads only the host's.
    fn as_device(&self) -> Option<&dyn Device> {
        None
    }
}

/// A backend with memory of its own, and a stream on which its work runs in order.
///
/// It copies those arrays of a job that lie on the host. Its work follows that on the stream of each array.
pub trait Device: Backend {
    /// The memory that it reads.
    fn memory(&self) -> Memory;

    /// Copies `items` to new memory, and waits until they are there.
    ///
    /// # Safety
    ///
    /// The items lie on the host, and are valid.
    unsafe fn upload(&self, items: RawArray) -> Result<Box<dyn Allocation>, Error>;

    /// Copies one array over another after the work on the stream, and waits until that has ended.
    ///
    /// # Safety
    ///
    /// Both have the same type and length. One belongs to this device and the other lies on the host.
    /// Nothing else uses `to` meanwhile.
    unsafe fn copy(&self, from: RawArray, to: RawArray) -> Result<(), Error>;

    /// Memory for so many items whose bytes are zero, which the caller drops before it returns.
    fn allocate(&self, item: &'static ItemType, len: usize) -> Result<Box<dyn Allocation>, Error>;

    /// Sets each pair in `to` from the items of two arrays, after the work on their streams, and waits until that has ended.
    ///
    /// # Safety
    ///
    /// All three are equally long, and `to` has the pairs of the others' types. It belongs to this device, and nothing else
    /// uses it meanwhile. The others are valid, and lie in this device's memory or on the host.
    unsafe fn zip(&self, members: [RawArray; 2], to: RawArray) -> Result<(), Error>;

    /// A new queue on the stream.
    fn queue(&self) -> Result<Box<dyn Queue>, Error>;
}

/// Names the memory of a device. Devices with equal ones can read each other's arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// The kind of device, such as "CUDA".
    pub platform: &'static str,
    /// The device's number among those of its kind.
    pub ordinal: usize,
    /// Tells apart the address spaces of one device.
    pub context: usize,
}

/// Memory on a device, which is freed after the work on that device's stream.
pub trait Allocation: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// The device's address of the first item. That item can be read even if there are none.
    fn address(&self) -> *mut u8;
}

/// Runs jobs on a device's stream without waiting for them.
pub trait Queue: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Queues a job whose results go to the start of `output`, and returns their number.
    ///
    /// Later work on the stream of any of its arrays follows it, so nothing has to stay borrowed.
    ///
    /// # Safety
    ///
    /// As for [`Backend::run`]. The job gives no states and follows no earlier rows. The output lies in the memory
    /// of the queue's device.
    unsafe fn push(&mut self, job: &Job, output: RawArray) -> Result<usize, Error>;

    /// Waits for the stream, and gives an error of the jobs since the last wait.
    fn wait(&mut self) -> Result<(), Error>;

    /// Whether a job since the last wait may report an error.
    fn may_fail(&self) -> bool;

    /// Whether the stream is being captured, so that nothing may wait for it.
    fn is_capturing(&self) -> bool;

    /// Lets jobs go into a graph while the stream is being captured.
    ///
    /// # Safety
    ///
    /// Whenever the graph runs, their arrays exist and nothing else uses them against Rust's rules.
    unsafe fn allow_capture(&mut self);
}
