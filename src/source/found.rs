//! The groups that a backend has found, as the labels or the offsets of a later call.

use std::borrow::Cow;

use reduce_core::backend::{Found, RawArray};
use reduce_core::host::reserve;

use super::{HostCopy, Inputs, Locate, Purpose};
use crate::engine::Cut;
use crate::{Error, Reducible};

pub struct FoundGroups {
    found: Found,
    are_runs: bool,
    /// The integers for the CPU, if only the automatic choice has put them on a device.
    copy: Option<HostCopy>,
    /// Whether any row may be in no group.
    skips: bool,
}

impl FoundGroups {
    pub(crate) fn new(found: Found, are_runs: bool, skips: bool, is_automatic: bool) -> Self {
        let integers = found.integers.array();
        let copy = (is_automatic && integers.device.is_some())
            .then(|| HostCopy::new(integers.item, integers.len));
        Self { found, are_runs, copy, skips }
    }

    pub(crate) fn cut(&self) -> Cut<'_> {
        match (self.are_runs, self.keys().len) {
            (true, _) => Cut::Segments(self),
            (false, count) => Cut::Keys { keys: self, count, may_lack_keys: self.skips },
        }
    }

    /// The key of each group, where the backend has left it.
    pub(crate) fn keys(&self) -> RawArray<'_> {
        self.found.keys.array()
    }

    /// The key of each group.
    ///
    /// # Safety
    ///
    /// The keys are `K`s.
    pub(crate) unsafe fn keys_on_host<K: Reducible>(&self) -> Result<Cow<'_, [K]>, Error> {
        let keys = self.keys();
        // SAFETY: passed on from the caller. The vector has room for the keys, which are valid.
        unsafe {
            let Some(device) = keys.device else {
                return Ok(std::slice::from_raw_parts(keys.address.cast(), keys.len).into());
            };
            let mut copy = reserve::<K>(keys.len)?;
            device.copy(
                keys,
                RawArray::on_host(std::ptr::slice_from_raw_parts_mut(copy.as_mut_ptr(), keys.len)),
            )?;
            copy.set_len(keys.len);
            Ok(copy.into())
        }
    }
}

impl Locate for FoundGroups {
    fn locate<'a>(&'a self, inputs: &mut Inputs<'a>) -> Result<(), Error> {
        let integers = self.found.integers.array();
        match &self.copy {
            Some(copy) if inputs.purpose == Purpose::Host => inputs.add(copy.fill(integers)?),
            None if integers.device.is_some() => inputs.add_pinned(integers),
            _ => inputs.add(integers),
        }
    }
}
