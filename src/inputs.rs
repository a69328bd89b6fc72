//! Where a query's arrays lie, and that they belong together.

use std::borrow::Cow;

use reduce_core::groups::View;
use reduce_core::input::{Addresses, Rows, Table, Visitor, assert_readable};
use reduce_cuda::{Cuda, DeviceArray, DeviceArrays, DeviceBuffer, DeviceRows};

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
    resident: Option<Resident<'a>>,
    /// That of the arrays which have a shape of their own. Their length is that of its span.
    view: Option<Box<View>>,
    /// Whether any part has no shape of its own.
    has_sequence: bool,
}

struct Resident<'a> {
    /// The GPU of the first array, on that array's stream.
    gpu: Cuda,
    arrays: DeviceArrays<'a>,
    captured: Vec<DeviceArray<'a>>,
}

impl<'a> Inputs<'a> {
    /// The GPU that holds the arrays.
    #[inline]
    pub(crate) fn gpu(&self) -> Option<&Cuda> {
        self.resident.as_ref().map(|resident| &resident.gpu)
    }

    #[inline]
    pub(crate) fn add_length(&mut self, len: usize) -> Result<(), Error> {
        self.has_sequence = true;
        self.check_length(len)
    }

    #[inline]
    fn check_length(&mut self, other: usize) -> Result<(), Error> {
        check_lengths(*self.len.get_or_insert(other), other)
    }

    #[inline]
    pub(crate) fn add_on_host<T: Reducible>(
        &mut self,
        items: &'a [T],
        owner: Option<&'a Engine>,
    ) -> Result<(), Error> {
        self.owner = self.owner.or(owner);
        self.add_address(items.as_ptr())?;
        self.add_length(items.len())
    }

    /// # Safety
    ///
    /// For `'a`, an item that does not change lies at each position of `view` from `start`. Its span
    /// starts at 0.
    #[cfg(feature = "ndarray-0_17")]
    pub(crate) unsafe fn add_view<T: Reducible>(
        &mut self,
        start: *const T,
        view: View,
    ) -> Result<(), Error> {
        let len = view.span().end;
        let first = self.view.get_or_insert_with(|| Box::new(view.clone()));
        if !first.lies_as(&view) {
            return Err(Error::BadShape(format!(
                "one array has {first} and another {view}: give both one shape, and call `as_standard_layout`"
            )));
        }
        self.add_address(start)?;
        self.check_length(len)
    }

    #[inline]
    fn add_address<T: Reducible>(&mut self, start: *const T) -> Result<(), Error> {
        const { assert_readable::<T>() };
        if let Some(gpu) = self.gpu() {
            return Err(apart(Some(gpu), None));
        }
        self.addresses[self.on_host] = start.cast();
        self.on_host += 1;
        Ok(())
    }

    /// Refuses arrays whose items do not lie in their order, as those of a slice do.
    #[inline]
    fn check_sequence(&self) -> Result<(), Error> {
        match &self.view {
            Some(view) if !view.is_contiguous() => Err(Error::BadShape(format!(
                "an array with {view} is used as a plain sequence: call `as_standard_layout`"
            ))),
            _ => Ok(()),
        }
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
        let new = || Resident { gpu: gpu.clone(), arrays: DeviceArrays::new(), captured: vec![] };
        match self.resident.get_or_insert_with(new) {
            _ if self.on_host > 0 => Err(apart(None, Some(gpu))),
            first if !first.gpu.shares_context(gpu) => Err(apart(Some(&first.gpu), Some(gpu))),
            resident => Ok(resident),
        }
    }
}

#[inline]
pub(crate) fn check_lengths(first: usize, other: usize) -> Result<(), Error> {
    if first == other { Ok(()) } else { Err(Error::UnequalLengths { first, other }) }
}

#[cold]
pub(crate) fn apart(first: Option<&Cuda>, other: Option<&Cuda>) -> Error {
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

impl<L> Default for Located<'_, L> {
    #[inline]
    fn default() -> Self {
        Self { inputs: Inputs::default(), table: std::marker::PhantomData }
    }
}

impl<'a, L: Table> Located<'a, L> {
    /// Rows that lie in their order.
    #[inline]
    pub(crate) fn new<S: Source<Table = L>, R: Reducible>(
        source: &'a S,
        reducer: &'a R,
    ) -> Result<Self, Error> {
        let mut located = Self::default();
        located.fill(source, reducer).map(|()| located)
    }

    /// The same in place of the default, which spares a short call the time to move it.
    #[inline]
    pub(crate) fn fill<S: Source<Table = L>, R: Reducible>(
        &mut self,
        source: &'a S,
        reducer: &'a R,
    ) -> Result<(), Error> {
        self.add(source, reducer)?;
        if const { S::HAS_SHAPE } { self.inputs.check_sequence() } else { Ok(()) }
    }

    /// Rows of which only those of [`Self::view`] may be read.
    #[inline]
    pub(crate) fn in_any_layout<S: Source<Table = L>, R: Reducible>(
        source: &'a S,
        reducer: &'a R,
    ) -> Result<Self, Error> {
        let mut located = Self::default();
        located.add(source, reducer).map(|()| located)
    }

    #[inline]
    fn add<S: Source<Table = L>, R: Reducible>(
        &mut self,
        source: &'a S,
        reducer: &'a R,
    ) -> Result<(), Error> {
        let inputs = &mut self.inputs;
        let outcome = source.locate(inputs);
        // The length of a span would only confuse.
        if const { S::HAS_SHAPE } && inputs.has_sequence {
            inputs.check_sequence()?;
        }
        outcome?;
        if const { R::TYPE.borrows() } {
            for array in borrowed::resident_in(reducer) {
                let mut alone = Inputs::default();
                array.locate(&mut alone)?;
                alone.check_sequence()?;
                let Resident { gpu, arrays, .. } = alone.resident.expect("it is not on the host");
                inputs.settle_on(&gpu)?.captured.extend(arrays);
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.inputs.len.unwrap_or(0)
    }

    /// The GPU that reduces the rows, given the engine that the user `named`. `None` is the CPU.
    #[inline]
    pub(crate) fn gpu<'b>(&'b self, named: Option<&'b Engine>) -> Result<Option<&'b Cuda>, Error> {
        Engine::gpu_for(named, self.inputs.gpu(), self.inputs.owner)
    }

    /// Whether the backend for rows on the host is ours to choose.
    pub(crate) fn is_auto(&self, named: Option<&Engine>) -> bool {
        Engine::is_auto(named.or(self.inputs.owner))
    }

    /// Where the items lie: in the rows on the host, or in those that are `uploaded`.
    pub(crate) fn view(&self, uploaded: bool) -> Result<View, Error> {
        match self.inputs.view.as_deref() {
            Some(view) if uploaded && view.has_gaps() => Ok(view.packed()[1].clone()),
            Some(view) => Ok(view.clone()),
            None => View::dense(&[self.len()], self.len()),
        }
    }

    /// The rows, unless anything is on a GPU.
    #[inline]
    pub(crate) fn on_host(&self) -> Option<Rows<'a, L>> {
        // One by one, as they were stored. A wider read of a fresh word would stall.
        let address = |n| if n < L::ARRAYS { self.inputs.addresses[n] } else { std::ptr::null() };
        // SAFETY: `Source` is sealed, and each adds the arrays of its table, borrowed for `'a`.
        // With no GPU they are all on the host, and their lengths were compared.
        self.inputs
            .resident
            .is_none()
            .then(|| unsafe { Rows::from_addresses(std::array::from_fn(address), self.len()) })
    }

    /// Calls `work` with the rows on `gpu`, to which those on the host are copied first.
    pub(crate) fn on_gpu<O>(
        &self,
        gpu: &Cuda,
        work: impl FnOnce(&DeviceRows<L>) -> Result<O, Error>,
    ) -> Result<O, Error> {
        self.first_on_gpu(usize::MAX, gpu, work)
    }

    /// The same for the first rows, of which there are at `most` so many.
    pub(crate) fn first_on_gpu<O>(
        &self,
        most: usize,
        gpu: &Cuda,
        work: impl FnOnce(&DeviceRows<L>) -> Result<O, Error>,
    ) -> Result<O, Error> {
        if let Some(resident) = &self.inputs.resident {
            let arrays = resident.arrays.iter().map(DeviceArray::again);
            let captured = resident.captured.iter().map(DeviceArray::again).collect();
            return work(&DeviceRows::new(arrays, captured, self.len().min(most)));
        }
        let view = self.inputs.view.as_ref();
        let picked = view.filter(|view| view.has_gaps()).map(|view| view.packed()[0].clone());
        let len = picked.as_ref().map_or(self.len(), View::count).min(most);
        let arrays = &self.inputs.addresses;
        let mut uploader = Uploader { gpu, arrays, len, picked, buffers: Ok(Vec::new()) };
        L::visit(&mut uploader);
        let buffers = uploader.buffers?;
        work(&DeviceRows::new(buffers.iter().map(DeviceBuffer::array), Vec::new(), len))
    }
}

struct Uploader<'a> {
    gpu: &'a Cuda,
    arrays: &'a [*const u8],
    len: usize,
    /// The items to bring together first, if the arrays have gaps, which must not be read.
    picked: Option<View>,
    buffers: Result<Vec<DeviceBuffer>, Error>,
}

impl Visitor for Uploader<'_> {
    fn next<T: Reducible>(&mut self) {
        let Ok(buffers) = &mut self.buffers else { return };
        let start = self.arrays[buffers.len()].cast::<T>();
        // SAFETY: these are the items that this array was added with.
        let items: Cow<[T]> = unsafe {
            match &self.picked {
                Some(view) => (0..self.len).map(|n| start.add(view.position(n)).read()).collect(),
                None => std::slice::from_raw_parts(start, self.len).into(),
            }
        };
        match self.gpu.upload(&items) {
            Ok(buffer) => buffers.push(buffer),
            Err(error) => self.buffers = Err(error),
        }
    }
}
