//! The implementations of `reduce-core`'s traits.

use cudarc::driver::CudaStream;
use reduce_core::Error;
use reduce_core::backend::{
    Allocation, Backend, Continued, Covered, Device, Found, Grouped, ItemType, Job, Memory, Output,
    Queue, RawArray,
};

use crate::driver::{is_capturing, keeping_context};
use crate::launch::cuda::{Cuda, UserStream, stream_of};
use crate::launch::held::Spare;
use crate::launch::queue::StreamQueue;
use crate::launch::{chains, find, groups, job, zip};
use crate::memory::buffer::Buffer;
use crate::memory::transfer;

impl Backend for Cuda {
    unsafe fn run(&self, job: &Job, output: Output) -> Result<usize, Error> {
        let writes_to_gpu = matches!(&output, Output::Array(array) if array.device.is_some());
        let is_unasked = !writes_to_gpu && is_unasked(job);
        // SAFETY: passed on from the caller.
        let run = || unsafe { job::run(self, job, output) };
        if is_unasked { keeping_context(run) } else { run() }
    }

    fn prepare(&self, job: &Job) -> Result<(), Error> {
        let prepare = || job::prepare(self, job);
        if is_unasked(job) { keeping_context(prepare) } else { prepare() }
    }

    unsafe fn find(&self, job: &Job, grouped: Grouped) -> Result<Found, Error> {
        // SAFETY: passed on from the caller.
        unsafe { chains::with_joined(self, job, |job| find::run(self, job, grouped)) }
    }

    unsafe fn cover(&self, job: &Job, continued: Continued) -> Result<Covered, Error> {
        // SAFETY: passed on from the caller.
        let cover = || unsafe {
            chains::with_joined(self, job, |job| groups::cover::run(self, job, continued))
        };
        if is_unasked(job) { keeping_context(cover) } else { cover() }
    }

    fn as_device(&self) -> Option<&dyn Device> {
        Some(self)
    }
}

/// Whether nothing in `job` shows that the user expects a GPU to run it. The thread may then be in the
/// midst of other CUDA work, whose context has to stay current.
fn is_unasked(job: &Job) -> bool {
    let is_on_host = |array: &RawArray| array.device.is_none();
    job.is_automatic
        && job.arrays.iter().chain(job.captured).all(is_on_host)
        && job.integers().iter().all(is_on_host)
}

impl Device for Cuda {
    fn memory(&self) -> Memory {
        memory_of(&self.stream)
    }

    unsafe fn upload(&self, items: RawArray) -> Result<Box<dyn Allocation>, Error> {
        // SAFETY: passed on from the caller.
        Ok(Box::new(unsafe { Buffer::upload(&self.stream, items) }?))
    }

    unsafe fn copy(&self, from: RawArray, to: RawArray) -> Result<(), Error> {
        self.bind()?;
        self.follow(stream_of(&from).or(stream_of(&to)))?;
        // SAFETY: passed on from the caller.
        unsafe {
            match to.device {
                Some(_) => transfer::upload(&self.stream, from, transfer::address(&to)),
                None => transfer::download(&self.stream, transfer::address(&from), to),
            }
        }
    }

    fn allocate(&self, item: &'static ItemType, len: usize) -> Result<Box<dyn Allocation>, Error> {
        Ok(Box::new(Spare::zeros(self, len.max(1) * item.size().max(1))?))
    }

    unsafe fn zip(&self, members: [RawArray; 2], to: RawArray) -> Result<(), Error> {
        // SAFETY: passed on from the caller.
        unsafe { zip::run(self, members, to) }
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Ok(Box::new(StreamQueue::new(self.clone())?))
    }
}

impl Backend for UserStream {
    unsafe fn run(&self, job: &Job, output: Output) -> Result<usize, Error> {
        // SAFETY: passed on from the caller.
        unsafe { self.open()?.run(job, output) }
    }

    fn prepare(&self, job: &Job) -> Result<(), Error> {
        self.open()?.prepare(job)
    }

    unsafe fn find(&self, job: &Job, grouped: Grouped) -> Result<Found, Error> {
        // SAFETY: passed on from the caller.
        unsafe { self.open()?.find(job, grouped) }
    }

    unsafe fn cover(&self, job: &Job, continued: Continued) -> Result<Covered, Error> {
        // SAFETY: passed on from the caller.
        unsafe { self.open()?.cover(job, continued) }
    }

    fn as_device(&self) -> Option<&dyn Device> {
        Some(self)
    }
}

impl Device for UserStream {
    fn memory(&self) -> Memory {
        memory_of(&self.0)
    }

    unsafe fn upload(&self, items: RawArray) -> Result<Box<dyn Allocation>, Error> {
        // SAFETY: passed on from the caller.
        unsafe { self.open()?.upload(items) }
    }

    unsafe fn copy(&self, from: RawArray, to: RawArray) -> Result<(), Error> {
        // SAFETY: passed on from the caller.
        unsafe { self.open()?.copy(from, to) }
    }

    fn allocate(&self, item: &'static ItemType, len: usize) -> Result<Box<dyn Allocation>, Error> {
        self.open()?.allocate(item, len)
    }

    unsafe fn zip(&self, members: [RawArray; 2], to: RawArray) -> Result<(), Error> {
        // SAFETY: passed on from the caller.
        unsafe { self.open()?.zip(members, to) }
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        self.open()?.queue()
    }
}

fn memory_of(stream: &CudaStream) -> Memory {
    let context = stream.context();
    Memory { platform: "CUDA", ordinal: context.ordinal(), context: context.cu_ctx().addr() }
}

impl Queue for StreamQueue {
    unsafe fn push(&mut self, job: &Job, output: RawArray) -> Result<usize, Error> {
        // SAFETY: passed on from the caller.
        unsafe { job::push(&self.cuda, &mut self.state, job, output) }
    }

    fn wait(&mut self) -> Result<(), Error> {
        self.state.wait(&self.cuda)
    }

    fn may_fail(&self) -> bool {
        self.state.may_fail
    }

    fn is_capturing(&self) -> bool {
        self.cuda.bind().is_ok() && is_capturing(&self.cuda.stream)
    }

    unsafe fn allow_capture(&mut self) {
        self.state.allows_capture = true;
    }
}
