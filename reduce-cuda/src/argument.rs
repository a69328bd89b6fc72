//! A reducer as a kernel's argument.

use std::any::type_name;
use std::mem::MaybeUninit;

use reduce_core::data::Slice;
use reduce_core::device::ir::{Evaluated, Program};
use reduce_core::{Error, Reducible};

use crate::array::Item;
use crate::layout::{Codec, Layout, Slices};
use crate::{Cuda, DeviceArray, DeviceBuffer, weight};

/// A kernel's arguments may take 4 KiB in all, of which those of axes take up to 0.8.
const LIMIT: usize = 3 << 10;

/// Refuses a reducer that is too large for an argument.
pub fn check_size<R: Reducible>() -> Result<(), Error> {
    match Layout::of(R::TYPE).size {
        ..=LIMIT => Ok(()),
        bytes => {
            Err(Error::TooLarge { role: "reducer", name: type_name::<R>(), bytes, limit: LIMIT })
        }
    }
}

/// What each launch has to know of a reducer.
pub struct Parameter {
    codec: Codec,
    evaluated: Vec<Evaluated>,
    /// Whether its code may record a fault.
    pub can_fault: bool,
    /// The instructions for a row or a group, by a rough count, unless the code has a loop.
    pub step_weight: Option<usize>,
}

impl Parameter {
    pub fn of(program: &Program) -> Self {
        let (codec, evaluated) = (Codec::of(program.reducer), program.evaluated.clone());
        Self {
            codec,
            evaluated,
            can_fault: program.can_fault(),
            step_weight: weight::of_step(program),
        }
    }
}

/// The reducer's bytes are at its start.
pub struct Argument(pub [MaybeUninit<u8>; LIMIT]);

impl Argument {
    pub const EMPTY: Self = Self([MaybeUninit::uninit(); LIMIT]);

    /// Returns the copies of the reducer's slices on the host, which have to outlive the launch.
    /// Its other slices are `captured`.
    pub fn set(
        &mut self,
        reducer: &impl Reducible,
        Parameter { codec, evaluated, .. }: &Parameter,
        cuda: &Cuda,
        captured: &[DeviceArray],
    ) -> Result<Vec<DeviceBuffer>, Error> {
        evaluated.iter().try_for_each(Evaluated::check)?;
        let mut slices = Borrowed { cuda, resident: captured.iter(), uploads: Ok(vec![]) };
        // C++ gives a reducer without bytes one.
        let len = codec.size.max(1);
        codec.encode(reducer, self.0[..len].write_copy_of_slice(&[0; LIMIT][..len]), &mut slices);
        slices.uploads
    }
}

/// Puts a reducer's slices on the GPU as they are encoded.
struct Borrowed<'a> {
    cuda: &'a Cuda,
    resident: std::slice::Iter<'a, DeviceArray<'a>>,
    uploads: Result<Vec<DeviceBuffer>, Error>,
}

impl Slices for Borrowed<'_> {
    fn locate<T: Reducible>(&mut self, slice: Slice<T>) -> [u64; 2] {
        if let Slice::Opaque(..) = slice {
            let array = self.resident.next().expect("each opaque slice was located");
            assert!(array.item == Item::of::<T>());
            // An empty view may point past the end of its allocation.
            if array.len > 0 {
                return [array.address, array.len as u64];
            }
        }
        match (self.cuda.upload(slice.on_host()), &mut self.uploads) {
            (Ok(buffer), Ok(uploads)) => {
                let location = [buffer.array().address, buffer.count() as u64];
                uploads.push(buffer);
                return location;
            }
            (Err(error), uploads) => *uploads = Err(error),
            _ => {}
        }
        [0; 2]
    }
}
