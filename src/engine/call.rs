//! A request whose arrays have been found and checked, and the place where it has to run.

use reduce_core::backend::{
    Backend, Device, Field, Groups, Job, RawArray, Selection, Stage, Wanted,
};
use reduce_core::shape::{Axes, MAX_ITEMS, View};

use super::{Cut, Engine, Request, Shaped, backends};
use crate::Error;
use crate::source::{Inputs, Locate, Owner, Purpose, apart, at_most, check_lengths};

/// A request with its arrays.
pub(crate) struct Call<'a> {
    request: &'a Request<'a>,
    pub inputs: Inputs<'a>,
    /// The offsets or the keys.
    integers: Option<RawArray<'a>>,
    axes: Option<Box<Axes>>,
}

/// Where a call runs.
pub(crate) enum Place<'a> {
    /// On the device where an array or the queue lies.
    WithData(&'a dyn Device),
    /// On the backend of an engine.
    OfEngine(&'a dyn Backend),
    /// Wherever the automatic choice expects it to be faster.
    Free,
}

impl<'a> Call<'a> {
    /// A call that has yet to be [validated](Self::validate).
    #[inline(always)]
    pub fn new(request: &'a Request<'a>, purpose: Purpose) -> Self {
        Self { request, inputs: Inputs::new(purpose), integers: None, axes: None }
    }

    /// A call whose source is the destination `array`, which has yet to be validated.
    pub fn in_place(request: &'a Request<'a>, purpose: Purpose, array: RawArray<'a>) -> Self {
        let mut call = Self::new(request, purpose);
        call.inputs.overwritten = Some(array);
        call
    }

    /// Finds the arrays, and checks their lengths and the shape. It fills `self` in place, because
    /// returning that would cost a short call a copy.
    #[inline(always)]
    pub fn validate(&mut self) -> Result<(), Error> {
        let Request { source, reducer, cut, .. } = self.request;
        self.inputs.add_source(*source)?;
        if !matches!(cut, Cut::Axes { shape: None, .. } | Cut::PartOfAxes { shape: None, .. }) {
            self.inputs.check_sequence()?;
        }
        if reducer.ty.borrows {
            self.add_captured()?;
        }
        if !matches!(self.request.stage, Stage::Finished) {
            self.validate_stage()?;
        }
        match cut {
            Cut::Whole | Cut::Nodes { .. } => Ok(()),
            _ => self.validate_groups(),
        }
    }

    fn add_captured(&mut self) -> Result<(), Error> {
        let mut outcome = Ok(());
        self.request.reducer.for_each_field(&mut |field| {
            if let (Field::Opaque(array), Ok(())) = (field, &outcome) {
                // SAFETY: the request borrows the reducer.
                outcome = unsafe { self.inputs.add_opaque(array) };
            }
        });
        outcome
    }

    fn validate_stage(&self) -> Result<(), Error> {
        if let Stage::Select(Selection { wanted: Wanted::Quantiles(shares), .. }) =
            self.request.stage
            && let Some(share) = shares.iter().find(|share| !(0.0..=1.0).contains(*share))
        {
            return Err(Error::BadShare(share.to_string()));
        }
        match (self.request.stage, self.request.cut) {
            (Stage::Windows(0), _) => Err(Error::ZeroWidth),
            (_, Cut::Axes { shape: Some(Shaped { strided: Some(_), .. }), .. })
                if self.request.is_in_place() =>
            {
                Err(Error::BadShape(
                    "the results of a strided view do not lie as its items do: use `reduce_into`"
                        .into(),
                ))
            }
            // The size of a shape is checked with the shape.
            (_, Cut::Axes { .. }) => Ok(()),
            _ => at_most(MAX_ITEMS, self.inputs.len() as u128).map(drop),
        }
    }

    fn validate_groups(&mut self) -> Result<(), Error> {
        let len = self.inputs.len();
        match self.request.cut {
            Cut::Whole | Cut::Nodes { .. } => {}
            Cut::Unknown => _ = at_most(MAX_ITEMS, len as u128)?,
            Cut::Axes { shape, .. } | Cut::PartOfAxes { shape, .. } => {
                self.axes = Some(Box::new(self.axes_of(&self.inputs.view_in(shape)?)?));
            }
            Cut::Segments(offsets) => {
                if self.add_integers(offsets)?.len == 0 {
                    return Err(Error::NoOffsets);
                }
            }
            Cut::Keys { keys, .. } => {
                let keys = self.add_integers(keys)?;
                check_lengths(at_most(MAX_ITEMS, len as u128)?, keys.len)?;
            }
        }
        Ok(())
    }

    fn add_integers(&mut self, source: &'a dyn Locate) -> Result<RawArray<'a>, Error> {
        let alone = Inputs::of_sequence(source, self.inputs.purpose)?;
        self.inputs.is_pinned |= alone.is_pinned;
        Ok(*self.integers.insert(alone.arrays[0]))
    }

    fn axes_of(&self, view: &View) -> Result<Axes, Error> {
        let axes = match self.request.cut {
            Cut::PartOfAxes { axes, numbers, .. } => {
                return Ok(Axes::new(view, axes)?.part(numbers.clone()));
            }
            Cut::Axes { axes, .. } => axes,
            _ => None,
        };
        match *self.request.stage {
            Stage::Prefixes(_) => Axes::of_prefixes(view, axes),
            Stage::Windows(width) => Axes::of_windows(view, axes, width),
            _ => axes.map_or_else(|| Ok(Axes::all(view)), |axes| Axes::new(view, axes)),
        }
    }

    /// The shape of the results, if the call has axes.
    pub fn result_shape(&self) -> Option<&[usize]> {
        self.axes.as_deref().map(Axes::shape)
    }

    /// Whether any of its arrays lies on a device.
    #[inline(always)]
    pub fn has_device_arrays(&self) -> bool {
        !self.inputs.captured.is_empty()
            || self.inputs.apart.is_some()
            || self.inputs.arrays.iter().chain(&self.integers).any(|array| array.device.is_some())
    }

    /// The place for a call with no array on a device, given the engine that the user has `named`.
    #[inline(always)]
    pub fn place_of_host_data<'b>(&'b self, named: Option<&'b Engine>) -> Result<Place<'b>, Error> {
        let backend = match (named, self.inputs.owner) {
            _ if matches!(self.request.cut, Cut::Nodes { are_few_rows: true, .. }) => {
                Some(backends::cpu() as &dyn Backend)
            }
            (Some(engine), _) => engine.backend(),
            (None, Some(Owner::Cpu)) => Some(backends::cpu() as &dyn Backend),
            (None, Some(Owner::Other(backend))) => Some(&**backend),
            (None, None) => Engine::default_engine()?.backend(),
        };
        Ok(backend.map_or(Place::Free, Place::OfEngine))
    }

    /// The place for any call. Whatever lies on a device decides, and host data is copied there. The
    /// `queue` comes first, so that it decides the stream.
    pub fn place<'b>(
        &'b self,
        named: Option<&'b Engine>,
        queue: Option<&'b dyn Device>,
        output: Option<&'b dyn Device>,
    ) -> Result<Place<'b>, Error> {
        if let Some(apart) = &self.inputs.apart {
            return Err((**apart).clone());
        }
        // The source and the captured arrays have to lie together, even if some of them are on the host.
        let rows = self.inputs.arrays.iter().chain(&self.inputs.captured).map(|array| array.device);
        let rows = together(
            rows.filter(|device| device.is_some() || !matches!(self.request.cut, Cut::Unknown)),
        )?;
        let all = [queue, rows, self.integers.and_then(|array| array.device), output];
        let Some(device) = together(all.into_iter().filter(Option::is_some))? else {
            return self.place_of_host_data(named);
        };
        let Some(engine) = named.and_then(Engine::backend) else {
            return Ok(Place::WithData(device));
        };
        let (memory, reached) = (device.memory(), engine.as_device().map(Device::memory));
        match reached
            .is_some_and(|own| (own.platform, own.ordinal) == (memory.platform, memory.ordinal))
        {
            true => Ok(Place::WithData(device)),
            false => {
                Err(Error::WrongEngine { ordinal: memory.ordinal, engine: engine.to_string() })
            }
        }
    }

    /// The call as a job for a backend on the host.
    #[inline(always)]
    pub fn job(&self) -> Job<'_> {
        let groups = match (self.request.cut, &self.axes, self.integers) {
            (_, Some(axes), _) => Groups::Axes(axes),
            (Cut::Segments(_), _, Some(offsets)) => Groups::Segments(offsets),
            (Cut::Keys { count, .. }, _, Some(keys)) => Groups::Keys(keys, count),
            _ => Groups::Whole,
        };
        let stage = match self.request.cut {
            Cut::Nodes { first_index, nodes, .. } => Stage::States { first_index, nodes },
            _ => *self.request.stage,
        };
        let Inputs { arrays, chains, captured, .. } = &self.inputs;
        let (reducer, len) = (self.request.reducer, self.inputs.len());
        let may_lack_keys = matches!(self.request.cut, Cut::Keys { may_lack_keys: true, .. });
        Job {
            reducer,
            arrays,
            chains,
            len,
            captured,
            groups,
            may_lack_keys,
            stage,
            is_automatic: false,
        }
    }

    /// Calls `work` with the call as a job for `backend`.
    ///
    /// A device copies whole arrays from the host. So the items of one whose view has gaps are first brought together, if those
    /// must not be read or if that leaves less to copy.
    pub fn with_job<O>(
        &self,
        backend: &dyn Backend,
        is_automatic: bool,
        work: impl FnOnce(&Job) -> Result<O, Error>,
    ) -> Result<O, Error> {
        let job = Job { is_automatic, ..self.job() };
        let is_copied = || {
            backend.as_device().is_some() && job.arrays.iter().all(|array| array.device.is_none())
        };
        let Some(view) = self.inputs.view.as_deref().filter(|view| view.count() > 0 && is_copied())
        else {
            return work(&job);
        };
        let (mut arrays, mut chains, mut copies) =
            (job.arrays.to_vec(), job.chains.to_vec(), Vec::new());
        let mut views = Vec::from_iter(
            (0..arrays.len()).map(|array| view.layouts().get(array).unwrap_or(view).clone()),
        );
        for (number, (array, own)) in arrays.iter_mut().zip(&mut views).enumerate() {
            let [distinct, packed] = own.packed();
            if !own.has_gaps() || !self.inputs.has_foreign_gaps && distinct.count() >= array.len {
                continue;
            }
            // SAFETY: the job is valid, so the array has an item at each position of its view.
            let copy = unsafe {
                let joined = job.chain(number).map(|chain| chain.joined()).transpose()?;
                joined.as_ref().map_or(*array, |joined| joined.array()).gather(&distinct)
            }?;
            (*array, *own) = (copy.array(), packed);
            chains.retain(|chain| chain.array != number);
            copies.push(copy);
        }
        if copies.is_empty() {
            return work(&job);
        }
        let packed =
            if view.layouts().is_empty() { views.swap_remove(0) } else { View::mixed(views) };
        let groups = Groups::Axes(&self.axes_of(&packed)?);
        work(&Job { arrays: &arrays, chains: &chains, len: packed.span().end, groups, ..job })
    }
}

/// The first of these places, if all share its memory. `None` is the host.
fn together<'a>(
    mut places: impl Iterator<Item = Option<&'a dyn Device>>,
) -> Result<Option<&'a dyn Device>, Error> {
    let first = places.next().flatten();
    match places.find(|other| other.map(Device::memory) != first.map(Device::memory)) {
        Some(other) => Err(apart(first, other)),
        None => Ok(first),
    }
}
