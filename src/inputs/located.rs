//! A query's arrays as the rows that a backend reads.

use super::{Inputs, Resident};
use crate::source::Source;
use crate::{Engine, Error, Reducible, borrowed};
use reduce_core::shape::View;
use reduce_core::shape::table::{Array, Rows, Table, Visitor};
use reduce_cuda::{Cuda, DeviceArray, DeviceBuffer, DeviceRows};

/// All that a reduction reads: the arrays of `L`, and the resident ones that its reducer borrows.
pub(crate) struct Located<'a, L> {
    pub(crate) inputs: Inputs<'a>,
    table: std::marker::PhantomData<L>,
}

impl<'a, L: Table> Located<'a, L> {
    /// No rows yet, for a query with the engine that the user `named`.
    #[inline]
    pub(crate) fn empty(named: Option<&Engine>) -> Self {
        let inputs = Inputs { is_for_cpu: named.is_some_and(Engine::is_cpu), ..Inputs::default() };
        Self { inputs, table: std::marker::PhantomData }
    }

    /// Rows that lie in their order.
    #[inline]
    pub(crate) fn new<S: Source<Table = L>, R: Reducible>(
        source: &'a S,
        reducer: &'a R,
        named: Option<&Engine>,
    ) -> Result<Self, Error> {
        let mut located = Self::empty(named);
        located.fill(source, reducer).map(|()| located)
    }

    /// Adds those rows in place, because returning them would cost a short call a copy.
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
        named: Option<&Engine>,
    ) -> Result<Self, Error> {
        let mut located = Self::empty(named);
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
                let mut alone = inputs.fresh();
                array.locate(&mut alone)?;
                alone.check_sequence()?;
                if let Some(Resident { gpu, arrays, .. }) = alone.resident {
                    inputs.settle_on(&gpu)?.captured.extend(arrays);
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.inputs.len()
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

    /// The same, where it is known that nothing is.
    #[inline]
    pub(crate) fn host_rows(&self) -> Rows<'a, L> {
        self.on_host().expect("nothing is on a GPU")
    }

    /// Calls `work` with the rows on `gpu`, to which those on the host are copied first.
    pub(crate) fn on_gpu<O>(
        &self,
        gpu: &Cuda,
        work: impl FnOnce(&DeviceRows<L>) -> Result<O, Error>,
    ) -> Result<O, Error> {
        if let Some(resident) = &self.inputs.resident {
            let arrays = resident.arrays.iter().map(DeviceArray::again);
            let captured = resident.captured.iter().map(DeviceArray::again).collect();
            return work(&DeviceRows::new(arrays, captured, self.len()));
        }
        let view = self.inputs.view.as_ref();
        let picked = view.filter(|view| view.has_gaps()).map(|view| view.packed()[0].clone());
        let len = picked.as_ref().map_or(self.len(), View::count);
        let arrays = &self.inputs.addresses;
        let mut uploader = Uploader { gpu, arrays, len, picked, buffers: Ok(Vec::new()) };
        L::visit(&mut uploader);
        let buffers = uploader.buffers?;
        work(&DeviceRows::new(buffers.iter().map(DeviceBuffer::array), Vec::new(), len))
    }
}

impl<'a, T: Reducible> Located<'a, Array<T>> {
    /// The items of one array in its order, where it is known that nothing is on a GPU.
    pub(crate) fn host_items(&self) -> &'a [T] {
        assert!(self.inputs.resident.is_none() && self.inputs.check_sequence().is_ok());
        // SAFETY: the source has added this array of `T`, borrowed for `'a`.
        unsafe { std::slice::from_raw_parts(self.inputs.addresses[0].cast(), self.len()) }
    }
}

/// Readies what a reducer borrows for the CPU, and refuses an array that only a GPU has.
pub(crate) fn check_on_host(reducer: &impl Reducible) -> Result<(), Error> {
    match Located::new(&(0..0), reducer, Some(&Engine::cpu()))?.inputs.gpu() {
        Some(gpu) => Err(Error::WrongEngine { ordinal: gpu.ordinal(), engine: "the CPU".into() }),
        None => Ok(()),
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
        let uploaded = unsafe {
            match &self.picked {
                Some(view) => reduce_core::host::reserve(self.len).and_then(|mut items| {
                    items.extend((0..self.len).map(|n| start.add(view.position(n)).read()));
                    self.gpu.upload(&items)
                }),
                None => self.gpu.upload(std::slice::from_raw_parts(start, self.len)),
            }
        };
        match uploaded {
            Ok(buffer) => buffers.push(buffer),
            Err(error) => self.buffers = Err(error),
        }
    }
}
