//! What the kernels for groups leave behind: an error, or the outputs.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use cudarc::driver::result;
use reduce_core::{Error, Reducible};

use crate::driver::{self, failed};
use crate::launch::Launch;
use crate::layout::Codec;
use crate::{DeviceArray, DeviceQueue, DeviceRoom, report};

/// Outputs that have to be converted are downloaded in parts of this size.
const PART_BYTES: usize = 4 << 20;

/// Room for the outputs of groups.
pub enum Results<'a, O> {
    /// In host memory.
    OnHost(&'a mut [MaybeUninit<O>]),
    /// On the GPU. It may be longer than needed.
    OnDevice(&'a DeviceRoom<'a, O>),
    /// The same, but the call goes to this queue and is not waited for.
    Queued(&'a DeviceRoom<'a, O>, &'a mut DeviceQueue),
}

/// The part of [`PendingGroups`] that is compiled once.
pub struct Outcome<'a> {
    pub launch: Launch<'a>,
    /// Where the kernels write, and where the caller wants that.
    pub outputs: u64,
    pub room: Option<u64>,
    pub count: usize,
    pub output: &'static Codec,
    /// The offsets or keys of `len` rows.
    pub integers: Option<&'a DeviceArray<'a>>,
    pub len: usize,
}

/// A reduction of groups that may still be running. Dropping it waits for it.
#[must_use]
pub struct PendingGroups<'a, O>(Outcome<'a>, PhantomData<O>);

impl Outcome<'_> {
    fn wait(&mut self) -> Result<(), Error> {
        self.launch.wait()?;
        let (cuda, scratch, mut firsts) = (self.launch.cuda, &self.launch.scratch, [0_u64; 3]);
        if let Some(address) = scratch.firsts() {
            // SAFETY: it is the address of the `Firsts` of `status.cuh`.
            unsafe { cuda.copy_to_host(&mut firsts, address) }?;
        }
        let value = |index| cuda.integer(self.integers.expect("only integers can be bad"), index);
        report::check(scratch.fault(), firsts, self.count, self.len, value)?;

        let Some(room) = self.room.filter(|&room| room != self.outputs) else { return Ok(()) };
        let (bytes, stream) = (self.count * self.output.size, &cuda.stream);
        // SAFETY: both have room for the outputs.
        unsafe { result::memcpy_dtod_async(room, self.outputs, bytes, stream.cu_stream()) }
            .and_then(|()| driver::synchronize(stream))
            .map_err(failed("copying the results"))
    }
}

impl<'a, O: Reducible> PendingGroups<'a, O> {
    pub(super) fn new(outcome: Outcome<'a>) -> Self {
        Self(outcome, PhantomData)
    }

    /// Waits for the stream.
    pub fn wait(mut self) -> Result<(), Error> {
        self.0.wait()
    }

    /// Waits for the stream, and sets each of `results`.
    ///
    /// # Panics
    ///
    /// Unless they are as many as the groups.
    pub fn download(mut self, results: &mut [MaybeUninit<O>]) -> Result<(), Error> {
        assert_eq!(results.len(), self.0.count);
        self.0.wait()?;
        let (cuda, outputs, codec) = (self.0.launch.cuda, self.0.outputs, self.0.output);
        if const { O::TYPE.is_plain() && size_of::<O>() > 0 } {
            // SAFETY: the outputs are valid values, and lie as on the host.
            return unsafe { cuda.copy_to_host(results, outputs) };
        }
        let (step, mut bytes) = (PART_BYTES.div_ceil(codec.size), Vec::new());
        for (first, part) in (0..).step_by(step).zip(results.chunks_mut(step)) {
            bytes.resize(part.len() * codec.size, 0_u8);
            // SAFETY: these outputs have as many bytes.
            unsafe { cuda.copy_to_host(&mut bytes, outputs + (first * codec.size) as u64) }?;
            for (result, bytes) in part.iter_mut().zip(bytes.chunks(codec.size)) {
                result.write(codec.decode(bytes));
            }
        }
        Ok(())
    }
}
