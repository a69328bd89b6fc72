//! The slots through which chunks of host arrays reach the GPU, while earlier ones are reduced.

use std::mem::MaybeUninit;
use std::ops::Range;

use cudarc::driver::sys::{self, CUdeviceptr, CUevent_flags, CUevent_wait_flags};
use cudarc::driver::sys::{CUmemorytype, CUpointer_attribute};
use cudarc::driver::{CudaEvent, DriverError, result};
use reduce_core::Error;
use reduce_core::Reducible;
use reduce_core::shape::table::{Rows, Table, Visitor};

use crate::Cuda;
use crate::driver::{SideStream, failed, keeping_deferred_error};
use crate::launch::Input;
use crate::region::Region;
use crate::staging::{self, Threads};

/// One chunk is filled, one crosses the bus and one is reduced. The fourth evens out their pace.
pub const SLOTS: usize = 4;

/// Each array's part of a slot starts on a multiple of this.
const ALIGNMENT: usize = 256;

/// An array in host memory, with any padding of its items.
pub struct HostArray<'a> {
    bytes: &'a [MaybeUninit<u8>],
    item_bytes: usize,
    /// What copies it to pinned memory, unless it lies there.
    stager: Option<Threads>,
}

impl<'a> HostArray<'a> {
    /// Those of `rows`, which lie in their order. The context must be current.
    pub fn all_of<L: Table>(rows: &Rows<'a, L>, threads: Threads) -> Vec<Self> {
        struct Sizes(Vec<usize>);

        impl Visitor for Sizes {
            fn next<T: Reducible>(&mut self) {
                self.0.push(size_of::<T>());
            }
        }

        let mut sizes = Sizes(Vec::new());
        L::visit(&mut sizes);
        let array = |(item_bytes, start): (usize, &*const u8)| {
            // SAFETY: the rows borrow so many items there.
            let bytes =
                unsafe { std::slice::from_raw_parts(start.cast(), rows.count() * item_bytes) };
            let is_pinned =
                [bytes.first(), bytes.last()].iter().all(|end| end.is_some_and(is_pinned));
            Self { bytes, item_bytes, stager: (!is_pinned).then_some(threads) }
        };
        sizes.0.into_iter().zip(rows.addresses()).map(array).collect()
    }

    fn room_for(&self, items: usize) -> usize {
        (items * self.item_bytes).next_multiple_of(ALIGNMENT)
    }
}

fn is_pinned(byte: &MaybeUninit<u8>) -> bool {
    let (mut which, mut kind) = (CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0_u32);
    let (mut output, address) = ((&raw mut kind).cast(), byte.as_ptr().addr() as CUdeviceptr);
    // SAFETY: it writes one `unsigned`, which is zero for memory that CUDA does not know.
    unsafe { sys::cuPointerGetAttributes(1, &mut which, &mut output, address) };
    kind == CUmemorytype::CU_MEMORYTYPE_HOST as u32
}

pub struct Ring {
    /// It comes first, so that its copies end before their memory is freed.
    copies: SideStream,
    copied: CudaEvent,
    done: Vec<CudaEvent>,
    pinned: Region,
    pub device: Region,
    slot_bytes: usize,
}

impl Ring {
    pub fn new(cuda: &Cuda) -> Result<Self, Error> {
        let event = || cuda.context.cuda.new_event(Some(CUevent_flags::CU_EVENT_DISABLE_TIMING));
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
        keeping_deferred_error(&cuda.context.cuda, new).map_err(failed("creating a stream"))
    }

    /// Makes each slot large enough for so many `items` of `arrays`. None may be in use.
    pub fn reserve(&mut self, arrays: &[HostArray], items: usize) -> Result<(), Error> {
        self.slot_bytes = arrays.iter().map(|array| array.room_for(items)).sum();
        if arrays.iter().any(|array| array.stager.is_some()) {
            self.pinned.reserve_on_host(SLOTS * self.slot_bytes)?;
        }
        self.device.reserve(SLOTS * self.slot_bytes).map(drop)
    }

    /// Starts to copy `rows` of `arrays`, and makes the stream of `cuda` wait for that.
    ///
    /// # Safety
    ///
    /// The slot is not in use, and was reserved for these arrays and at least so many rows. The arrays
    /// stay until that stream has been waited for, or this ring is dropped.
    pub unsafe fn fill(
        &mut self,
        cuda: &Cuda,
        slot: usize,
        arrays: &[HostArray],
        rows: &Range<usize>,
    ) -> Result<Input, Error> {
        let (mut input, mut offset, copies) =
            ([0; _], slot * self.slot_bytes, self.copies.handle());
        for (array, address) in arrays.iter().zip(&mut input) {
            let mut bytes =
                &array.bytes[rows.start * array.item_bytes..rows.end * array.item_bytes];
            if let Some(threads) = array.stager {
                let start = self.pinned.on_host_at(offset).cast();
                // SAFETY: this part of the slot is the array's.
                let pinned = unsafe { std::slice::from_raw_parts_mut(start, bytes.len()) };
                staging::copy(pinned, bytes, threads);
                bytes = pinned;
                // While this thread waited for the others, it may have run a task in another context.
                cuda.bind()?;
            }
            *address = self.device.address() + offset as CUdeviceptr;
            // SAFETY: so is this part, and the bytes stay until the copy has ended.
            unsafe { result::memcpy_htod_async(*address, bytes, copies) }
                .map_err(failed("uploading"))?;
            offset += array.room_for(rows.len());
        }
        let (copied, flags) = (self.copied.cu_event(), CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT);
        // SAFETY: the event and both streams belong to the current context. A wait is for the event as
        // it was last recorded, so one event serves every slot.
        unsafe {
            result::event::record(copied, copies)
                .and_then(|()| result::stream::wait_event(cuda.stream.cu_stream(), copied, flags))
                .map_err(failed("uploading"))?;
        }
        Ok(input)
    }

    /// The slot is in use until what is now queued on the stream of `cuda` has ended.
    pub fn occupy(&self, cuda: &Cuda, slot: usize) -> Result<(), Error> {
        // SAFETY: the event and the stream belong to the current context.
        unsafe { result::event::record(self.done[slot].cu_event(), cuda.stream.cu_stream()) }
            .map_err(failed("recording an event"))
    }

    pub fn wait_for(&self, slot: usize) -> Result<(), Error> {
        // SAFETY: the event exists.
        unsafe { result::event::synchronize(self.done[slot].cu_event()) }
            .map_err(failed("running a kernel"))
    }
}
