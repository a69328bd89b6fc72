//! Where a query's arrays lie, and that they belong together.

use reduce_core::input::{Addresses, Rows, Table, Visitor, assert_readable};
use reduce_cuda::{Cuda, DeviceArray, DeviceBuffer, DeviceRows};

use crate::source::Source;
use crate::{Engine, Error, Reducible, borrowed};

/// The arrays of a source, which are all on the host or all on one GPU.
#[derive(Default)]
pub struct Inputs<'a> {
    len: Option<usize>,
    on_host: usize,
    addresses: Addresses,
    /// The engine that a host array was uploaded to.
    pub(crate) owner: Option<&'a Engine>,
    /// Boxed, so that a short call on the CPU has nothing to move or to drop.
    resident: Option<Box<Resident<'a>>>,
}

struct Resident<'a> {
    /// The GPU of the first array, on that array's stream.
    gpu: Cuda,
    arrays: Vec<DeviceArray<'a>>,
    captured: Vec<DeviceArray<'a>>,
}

impl<'a> Inputs<'a> {
    /// The GPU that holds the arrays.
    #[inline]
    pub(crate) fn gpu(&self) -> Option<&Cuda> {
        self.resident.as_ref().map(|resident| &resident.gpu)
    }

    #[inline]
    pub(crate) fn add_length(&mut self, other: usize) -> Result<(), Error> {
        match *self.len.get_or_insert(other) {
            first if first == other => Ok(()),
            first => Err(Error::UnequalLengths { first, other }),
        }
    }

    #[inline]
    pub(crate) fn add_on_host<T: Reducible>(
        &mut self,
        items: &'a [T],
        owner: Option<&'a Engine>,
    ) -> Result<(), Error> {
        const { assert_readable::<T>() };
        if let Some(gpu) = self.gpu() {
            return Err(apart(Some(gpu), None));
        }
        self.addresses[self.on_host] = items.as_ptr().cast();
        (self.on_host, self.owner) = (self.on_host + 1, self.owner.or(owner));
        self.add_length(items.len())
    }

    pub(crate) fn add_on_device(
        &mut self,
        array: DeviceArray<'a>,
        gpu: &Cuda,
    ) -> Result<(), Error> {
        let len = array.count();
        self.settle_on(gpu)?.arrays.push(array);
        self.add_length(len)
    }

    fn settle_on(&mut self, gpu: &Cuda) -> Result<&mut Resident<'a>, Error> {
        let new = || Box::new(Resident { gpu: gpu.clone(), arrays: vec![], captured: vec![] });
        match &mut **self.resident.get_or_insert_with(new) {
            _ if self.on_host > 0 => Err(apart(None, Some(gpu))),
            first if !first.gpu.shares_context(gpu) => Err(apart(Some(&first.gpu), Some(gpu))),
            resident => Ok(resident),
        }
    }
}

#[cold]
fn apart(first: Option<&Cuda>, other: Option<&Cuda>) -> Error {
    let name = |gpu: Option<&Cuda>| {
        gpu.map_or("host memory".into(), |gpu| format!("CUDA device {}", gpu.ordinal()))
    };
    let (first, other) = (name(first), name(other));
    let other = if first == other { format!("another context of {other}") } else { other };
    Error::DifferentDevices { first, other }
}

/// All that a reduction reads: the arrays of `L`, and the resident ones that its reducer borrows.
pub(crate) struct Located<'a, L> {
    pub(crate) inputs: Inputs<'a>,
    table: std::marker::PhantomData<L>,
}

impl<'a, L: Table> Located<'a, L> {
    #[inline]
    pub(crate) fn new<S: Source<Table = L>, R: Reducible>(
        source: &'a S,
        reducer: &'a R,
    ) -> Result<Self, Error> {
        let mut inputs = Inputs::default();
        source.locate(&mut inputs)?;
        if const { R::TYPE.borrows() } {
            for array in borrowed::resident_in(reducer) {
                let mut alone = Inputs::default();
                array.locate(&mut alone)?;
                let Resident { gpu, arrays, .. } = *alone.resident.expect("it is not on the host");
                inputs.settle_on(&gpu)?.captured.extend(arrays);
            }
        }
        Ok(Self { inputs, table: std::marker::PhantomData })
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.inputs.len.unwrap_or(0)
    }

    /// The rows, unless anything is on a GPU.
    #[inline]
    pub(crate) fn on_host(&self) -> Option<Rows<'a, L>> {
        // SAFETY: `Source` is sealed, and each adds the arrays of its table, borrowed for `'a`.
        // With no GPU they are all on the host, and their lengths were compared.
        self.inputs
            .resident
            .is_none()
            .then(|| unsafe { Rows::from_addresses(self.inputs.addresses, self.len()) })
    }

    /// Calls `work` with the rows on `gpu`, to which those on the host are copied first.
    pub(crate) fn on_gpu<O>(
        self,
        gpu: &Cuda,
        work: impl FnOnce(&DeviceRows<L>) -> Result<O, Error>,
    ) -> Result<O, Error> {
        let len = self.len();
        if let Some(resident) = self.inputs.resident {
            return work(&DeviceRows::new(resident.arrays, resident.captured, len));
        }
        let mut uploader =
            Uploader { gpu, arrays: &self.inputs.addresses, len, buffers: Ok(Vec::new()) };
        L::visit(&mut uploader);
        let buffers = uploader.buffers?;
        work(&DeviceRows::new(
            buffers.iter().map(|buffer| buffer.array()).collect(),
            Vec::new(),
            len,
        ))
    }
}

struct Uploader<'a> {
    gpu: &'a Cuda,
    arrays: &'a [*const u8],
    len: usize,
    buffers: Result<Vec<DeviceBuffer>, Error>,
}

impl Visitor for Uploader<'_> {
    fn next<T: Reducible>(&mut self) {
        let Ok(buffers) = &mut self.buffers else { return };
        // SAFETY: this is the slice that `add_on_host` was given for this array.
        let items =
            unsafe { std::slice::from_raw_parts(self.arrays[buffers.len()].cast::<T>(), self.len) };
        match self.gpu.upload(items) {
            Ok(buffer) => buffers.push(buffer),
            Err(error) => self.buffers = Err(error),
        }
    }
}
