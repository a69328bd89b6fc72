//! Where a query's arrays lie, and that they belong together.

mod located;

use reduce_core::shape::View;
use reduce_core::shape::table::{Addresses, assert_readable};
use reduce_cuda::{Cuda, DeviceArray, DeviceArrays};

pub(crate) use self::located::{Located, check_on_host};
use crate::{Engine, Error, Reducible};

/// The arrays of a source, which are all on the host or all on one GPU.
#[derive(Default)]
pub struct Inputs<'a> {
    /// Whether the CPU is asked for, so that a buffer with a copy on the host adds that.
    pub(crate) is_for_cpu: bool,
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
    /// No arrays yet, for the same backend as these.
    pub(crate) fn fresh(&self) -> Self {
        Self { is_for_cpu: self.is_for_cpu, ..Self::default() }
    }

    /// The length of the arrays.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len.unwrap_or(0)
    }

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
    pub(crate) fn check_sequence(&self) -> Result<(), Error> {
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
