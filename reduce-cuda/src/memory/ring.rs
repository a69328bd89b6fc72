//! The slots through which chunks of host arrays reach the GPU, while earlier ones are reduced.

use std::mem::MaybeUninit;
use std::ops::Range;

use cudarc::driver::sys::{self, CUdeviceptr, CUevent_flags, CUevent_wait_flags};
use cudarc::driver::sys::{CUmemorytype, CUpointer_attribute};
use cudarc::driver::{CudaEvent, CudaStream, DriverError, result};
use reduce_core::Error;
use reduce_core::backend::{Chain, Job, RawArray};

use super::region::Region;
use super::staging;
use crate::compile::parameters::Input;
use crate::driver::{self, SideStream, failed, keeping_deferred_error};

/// While one slot is filled, one crosses the bus and one is reduced. The fourth evens out their pace.
pub const SLOTS: usize = 4;

/// Each array's part of a slot starts on a multiple of this.
const ALIGNMENT: usize = 256;

/// An array in host memory, with any padding of its items.
pub struct HostArray<'a> {
    array: RawArray<'a>,
    chain: Option<&'a Chain<'a>>,
    /// Whether the array lies in pageable memory or in parts, and so is first copied to pinned memory.
    is_staged: bool,
}

impl<'a> HostArray<'a> {
    /// The arrays of `job` if they lie on the host, and else none. It asks the driver whether they are pinned, so the context
    /// must be current.
    ///
    /// # Safety
    ///
    /// The job is valid, and has rows. None changes until it has been copied.
    pub unsafe fn all_of(job: &Job<'a>) -> Vec<Self> {
        let on_host = job.arrays.iter().enumerate().filter(|(_, array)| array.device.is_none());
        Vec::from_iter(on_host.map(|(number, &array)| {
            let chain = job.chain(number);
            // SAFETY: passed on from the caller.
            let bytes = if chain.is_some() { &[] } else { unsafe { bytes_of(array) } };
            let is_pinned =
                [bytes.first(), bytes.last()].iter().all(|end| end.is_some_and(is_pinned));
            Self { array, chain, is_staged: !is_pinned }
        }))
    }

    fn room_for(&self, items: usize) -> usize {
        (items * self.array.item.size()).next_multiple_of(ALIGNMENT)
    }
}

/// # Safety
///
/// The items lie on the host, and do not change for `'a`.
unsafe fn bytes_of<'a>(array: RawArray) -> &'a [MaybeUninit<u8>] {
    // SAFETY: passed on from the caller.
    unsafe { std::slice::from_raw_parts(array.address.cast(), array.bytes()) }
}

fn is_pinned(byte: &MaybeUninit<u8>) -> bool {
    let (mut which, mut kind) = (CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0_u32);
    let (mut output, address) = ((&raw mut kind).cast(), byte.as_ptr().addr() as CUdeviceptr);
    // SAFETY: the call writes one `unsigned`, which is zero for memory that CUDA does not know.
    unsafe { sys::cuPointerGetAttributes(1, &mut which, &mut output, address) };
    kind == CUmemorytype::CU_MEMORYTYPE_HOST as u32
}

pub struct Ring {
    /// This field comes first, so that its copies end before their memory is freed.
    copies: SideStream,
    copied: CudaEvent,
    done: Vec<CudaEvent>,
    pinned: Region,
    pub device: Region,
    slot_bytes: usize,
}

impl Ring {
    pub fn new(stream: &CudaStream) -> Result<Self, Error> {
        let event = || stream.context().new_event(Some(CUevent_flags::CU_EVENT_DISABLE_TIMING));
        let new = || {
            Ok(Self {
                copies: SideStream::new()?,
                copied: event()?,
                done: (0..SLOTS).map(|_| event()).collect::<Result<_, DriverError>>()?,
                pinned: Region::default(),
                device: Region::default(),
                slot_bytes: 0,
            })
        };
        keeping_deferred_error(stream.context(), new).map_err(failed("creating a stream"))
    }

    /// Makes each slot large enough for so many `items` of `arrays`. No slot may be in use.
    pub fn reserve(&mut self, arrays: &[HostArray], items: usize) -> Result<(), Error> {
        self.slot_bytes = arrays.iter().map(|array| array.room_for(items)).sum();
        if arrays.iter().any(|array| array.is_staged) {
            self.pinned.reserve_on_host(SLOTS * self.slot_bytes)?;
        }
        self.device.reserve(SLOTS * self.slot_bytes).map(drop)
    }

    /// Starts to copy `rows` of `arrays`, and makes `stream` wait for that.
    ///
    /// # Safety
    ///
    /// The slot is not in use, and was reserved for these arrays and at least so many rows. The arrays
    /// stay until that stream has been waited for, or this ring is dropped.
    pub unsafe fn fill(
        &mut self,
        stream: &CudaStream,
        slot: usize,
        arrays: &[HostArray],
        rows: &Range<usize>,
    ) -> Result<Input, Error> {
        let (mut input, mut offset, copies) =
            ([0; _], slot * self.slot_bytes, self.copies.handle());
        for (array, address) in arrays.iter().zip(&mut input) {
            let (part, size) = (array.array.part(rows.clone()), array.array.item.size());
            // SAFETY: the maker of the array has vouched for its items. This part of the slot is the array's.
            let bytes = unsafe {
                if array.is_staged {
                    let pinned = std::slice::from_raw_parts_mut(
                        self.pinned.on_host_at(offset).cast(),
                        part.bytes(),
                    );
                    match array.chain {
                        None => staging::copy(pinned, bytes_of(part)),
                        Some(chain) => chain.pieces(rows.clone()).for_each(|(position, piece)| {
                            staging::copy(
                                &mut pinned[(position - rows.start) * size..][..piece.bytes()],
                                bytes_of(piece),
                            )
                        }),
                    }
                    // While this thread waited for the others, it may have run a task in another context.
                    driver::make_current(stream)?;
                    pinned
                } else {
                    bytes_of(part)
                }
            };
            *address = self.device.address() + offset as CUdeviceptr;
            // SAFETY: this part of the slot is the array's, and the bytes stay until the copy has ended.
            unsafe { result::memcpy_htod_async(*address, bytes, copies) }
                .map_err(failed("uploading"))?;
            offset += array.room_for(rows.len());
        }
        let (copied, flags) = (self.copied.cu_event(), CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT);
        // SAFETY: the event and both streams belong to the current context. A wait is for the event as
        // it was last recorded, so one event serves every slot.
        unsafe {
            result::event::record(copied, copies)
                .and_then(|()| result::stream::wait_event(stream.cu_stream(), copied, flags))
                .map_err(failed("uploading"))?;
        }
        Ok(input)
    }

    /// Marks the slot as in use until what is now queued on `stream` has ended.
    pub fn occupy(&self, stream: &CudaStream, slot: usize) -> Result<(), Error> {
        // SAFETY: the event and the stream belong to the current context.
        unsafe { result::event::record(self.done[slot].cu_event(), stream.cu_stream()) }
            .map_err(failed("recording an event"))
    }

    /// Waits until the slot is free.
    pub fn wait_for(&self, slot: usize) -> Result<(), Error> {
        // SAFETY: the event exists.
        unsafe { result::event::synchronize(self.done[slot].cu_event()) }
            .map_err(failed("running a kernel"))
    }
}
