//! The one path of every query: validate, place, choose, run, and fall back to the CPU.
//!
//! Nothing here is generic, so it is compiled once.

use reduce_core::backend::{Backend, Device, Job, Output, RawArray, Stage};
use reduce_core::host::in_default_mode;
use reduce_core::shape::table::RawRows;

use super::{Call, Choice, Cut, Engine, Explanation, Place, Queue, Request, auto, backends};
use crate::Error;
use crate::source::{Purpose, Room, apart};

/// What is wanted of a request.
pub enum Goal<'a, 'room> {
    /// The request's results, in a room for their type.
    Write {
        room: Room<'room>,
        /// The queue that takes the job, if there is one.
        queue: Option<&'a mut Queue>,
        /// Gets the shape of the results, if they are those of axes.
        shape: Option<&'a mut Option<Vec<usize>>>,
    },
    /// Whatever `work` does with the request's job, on the backend that it is placed on.
    Visit {
        work: &'a mut auto::Run<'a>,
        /// The destination, if the source stands for its items.
        overwritten: Option<&'a mut Room<'room>>,
    },
    /// Where the request would run.
    Explain(&'a mut Option<Explanation>),
    /// Only the request's kernels.
    WarmUp,
}

impl<'room> Goal<'_, 'room> {
    /// The results in `room`, and nothing else.
    #[inline(always)]
    pub(crate) fn write(room: Room<'room>) -> Self {
        Self::Write { room, queue: None, shape: None }
    }
}

/// What `work` gives for the request's job, on the backend that it is placed on. The source may stand for the items of an
/// `overwritten` room.
///
/// # Safety
///
/// The request is as its type describes.
pub(crate) unsafe fn visit<O>(
    request: &Request,
    overwritten: Option<&mut Room>,
    mut work: impl FnMut(&dyn Backend, &Job) -> Result<O, Error>,
) -> Result<O, Error> {
    let mut output = None;
    let work = &mut |backend: &dyn Backend, job: &Job| {
        output = Some(work(backend, job)?);
        Ok(0)
    };
    // SAFETY: passed on from the caller.
    unsafe { execute(request, &mut Goal::Visit { work, overwritten }) }?;
    Ok(output.expect("the goal was reached"))
}

/// Reaches the goal, and returns the number of results that were written.
///
/// If only [`Engine::auto`] has brought the data to a device, and that cannot do the work, the CPU does it.
/// A program then gives the same value, error or panic with and without a GPU.
///
/// # Safety
///
/// The request is as its type describes, and the goal's room is for its results.
#[inline(never)]
pub(crate) unsafe fn execute(request: &Request, goal: &mut Goal) -> Result<usize, Error> {
    let outcome = in_default_mode(|| {
        let mut first =
            Attempt { request, engine: request.engine, is_fallback: false, is_automatic: false };
        match first.reach(goal) {
            Err(error) if first.is_automatic && is_failure_of_device(&error) => {
                log::info!("a reduction is tried on the CPU instead of the GPU: {error}");
                let engine = Some(&Engine::cpu());
                Attempt { request, engine, is_fallback: true, is_automatic: false }.reach(goal)
            }
            outcome => outcome,
        }
    });
    match (outcome, request.cut) {
        // All items of a view are one group to a backend, but not to the user.
        (Err(Error::Empty { .. }), Cut::Axes { axes: None, .. })
            if matches!(request.stage, Stage::Finished) =>
        {
            Err(Error::Empty { group: None })
        }
        (outcome, _) => outcome,
    }
}

/// Writes the output of a whole input to the host, as [`execute`] does.
///
/// A short input that the CPU is sure to get takes a shortcut, because the full path would take longer than
/// its items. For that, the source has set the arrays of `rows` if it has given their `len`.
///
/// # Safety
///
/// As for [`execute`]. With a `len`, the reducer borrows no array.
pub(crate) unsafe fn execute_whole(
    request: &Request,
    rows: &mut RawRows,
    len: Option<usize>,
    output: &RawArray,
) -> Result<usize, Error> {
    let is_for_cpu = |len| match request.engine.or_else(|| Engine::default_or_error().as_ref().ok())
    {
        Some(Engine(Choice::Cpu)) => true,
        Some(Engine(Choice::Auto)) => auto::leaves_whole_to_cpu(&request.reducer, len),
        _ => false,
    };
    // SAFETY: passed on from the caller.
    unsafe {
        if let Some(len) = len.filter(|&len| is_for_cpu(len)) {
            rows.set_len(len);
            let run = || backends::cpu().run_short(&request.reducer, rows, output.address);
            if let Some(finished) = in_default_mode(run) {
                return finished.check(None).map(|()| 1);
            }
        }
        execute(request, &mut Goal::write(Room::Array(*output)))
    }
}

/// Whether the CPU might give another outcome than this error of a device.
pub(super) fn is_failure_of_device(error: &Error) -> bool {
    use Error::*;
    matches!(
        error,
        HostOnly(_)
            | TooLarge { .. }
            | BadIndex
            | BadDivision
            | Panicked
            | DifferentDevices { .. }
            | NotQueued(_)
            | DeviceOutOfMemory { .. }
            | Unavailable(_)
            | Cuda(_)
    )
}

/// One try at a request, for which the caller of [`execute`] has vouched.
struct Attempt<'a> {
    request: &'a Request<'a>,
    /// The engine that the user has named, or the CPU for a fallback.
    engine: Option<&'a Engine>,
    is_fallback: bool,
    /// Once the call is placed: whether only the automatic choice has brought it to a device.
    is_automatic: bool,
}

impl Attempt<'_> {
    fn reach(&mut self, goal: &mut Goal) -> Result<usize, Error> {
        // A queue that was asked for on a device leaves nothing to the host.
        let is_bound =
            matches!(goal, Goal::Write { queue: Some(queue), .. } if queue.is_bound_to_device());
        let on_host = self.engine.is_some_and(Engine::is_on_host) && !is_bound;
        let purpose = if on_host { Purpose::Host } else { Purpose::AnyBackend };
        if let (true, Goal::Write { room, queue, .. }) = (self.request.is_in_place(), &mut *goal) {
            let (request, is_pinned) = (self.request, is_bound || room.is_pinned());
            return room.with_array(on_host, &mut |array| {
                let (mut call, queue) =
                    (Call::in_place(request, purpose, array), queue.as_deref_mut());
                call.validate()?;
                Write { attempt: self, call: &call, queue, on_host, is_pinned }.fill(array)
            });
        }
        if let Goal::Visit { work, overwritten } = goal {
            let (request, is_pinned) =
                (self.request, overwritten.as_ref().is_some_and(|room| room.is_pinned()));
            let mut visit = |mut call: Call| {
                call.validate()?;
                Write { attempt: self, call: &call, queue: None, on_host, is_pinned }
                    .run(None, work)
            };
            return match overwritten {
                Some(room) => room.with_array(on_host, &mut |array| {
                    visit(Call::in_place(request, purpose, array))
                }),
                None => visit(Call::new(request, purpose)),
            };
        }
        let mut call = Call::new(self.request, purpose);
        call.validate()?;
        let call = &call;

        let (room, queue) = match goal {
            Goal::Write { room, queue, shape } => {
                if let Some(shape) = shape {
                    **shape = call.result_shape().map(<[_]>::to_vec);
                }
                (room, queue.as_deref_mut())
            }
            Goal::Explain(explanation) => {
                **explanation = Some(self.explain(call)?);
                return Ok(0);
            }
            Goal::Visit { .. } => unreachable!("a visit has ended above"),
            Goal::WarmUp => return self.warm_up(call).map(|()| 0),
        };
        let is_pinned = is_bound || room.is_pinned();
        let mut write = Write { attempt: self, call, queue, on_host, is_pinned };
        match room {
            Room::Growing(reserve) => write.run(None, &mut |backend, job| {
                let item = job.result_type();
                let reserve = &mut |len| {
                    reserve(len).map(|address| RawArray { address, len, item, device: None })
                };
                run(backend, job, Output::Growing(reserve))
            }),
            room => room.with_array(on_host, &mut |array| write.fill(array)),
        }
    }

    /// Places the call, and notes whether the CPU may take over from there.
    fn place<'b>(
        &mut self,
        call: &'b Call,
        engine: Option<&'b Engine>,
        [queue, output]: [Option<&'b dyn Device>; 2],
        is_pinned: bool,
    ) -> Result<Place<'b>, Error> {
        let has_device = call.has_device_arrays() || queue.is_some() || output.is_some();
        self.is_automatic =
            has_device && !is_pinned && !call.inputs.is_pinned && !Engine::is_demanded(engine);
        call.place(engine, queue, output)
    }

    fn explain(&mut self, call: &Call) -> Result<Explanation, Error> {
        Ok(match self.place(call, self.engine, [None; 2], false)? {
            Place::WithData(device) => {
                // Only the compiled kernel shows whether the automatic choice may launch it.
                match self.is_automatic {
                    true => call.with_job(device, true, |job| device.prepare(job))?,
                    false => drop(self.request.reducer.ty.program()?),
                }
                Explanation::new(device, "the data lies there")
            }
            Place::OfEngine(backend) if self.is_fallback => {
                Explanation::new(backend, "the GPU that has the data cannot do the work")
            }
            Place::OfEngine(backend) => Explanation::new(backend, "the engine says so"),
            Place::Free => auto::Chooser::new(call).explain(),
        })
    }

    fn warm_up(&mut self, call: &Call) -> Result<(), Error> {
        let backend = match self.place(call, self.engine, [None; 2], false)? {
            Place::WithData(device) => device,
            Place::OfEngine(backend) => backend,
            Place::Free => {
                auto::Chooser::new(call).warm_up();
                return Ok(());
            }
        };
        call.with_job(backend, self.is_automatic, |job| backend.prepare(job))
    }
}

/// An attempt to write the results of a call.
struct Write<'a, 'b> {
    attempt: &'a mut Attempt<'b>,
    call: &'a Call<'a>,
    queue: Option<&'a mut Queue>,
    /// Whether the engine's backend is on the host.
    on_host: bool,
    /// Whether the user has put the destination or the queue on a device.
    is_pinned: bool,
}

impl Write<'_, '_> {
    fn fill(&mut self, output: RawArray) -> Result<usize, Error> {
        let (call, engine) = (self.call, self.attempt.engine);
        let Some(queue) = self.queue.as_deref_mut() else {
            return self
                .run(output.device, &mut |backend, job| run(backend, job, Output::Array(output)));
        };
        // The destination has to lie where the queue runs.
        let device = queue.device().filter(|_| !self.on_host);
        let placed = self.attempt.place(call, engine, [device, output.device], self.is_pinned);
        if output.device.map(Device::memory) != device.map(Device::memory) {
            return Err(apart(queue.device(), output.device));
        }
        match placed? {
            Place::OfEngine(backend) => run(backend, &call.job(), Output::Array(output)),
            _ => {
                let target = output.device.expect("the output lies where the queue runs");
                let pushed = call.with_job(target, self.attempt.is_automatic, |job| {
                    check_items(job)?;
                    // SAFETY: the job is valid, and the output is for its results.
                    unsafe { queue.push_job(job, output) }
                });
                // Some kernels may have been queued even after an error.
                let mut queued = Call::new(self.attempt.request, Purpose::Queued);
                queued.inputs.overwritten = call.inputs.overwritten;
                queued.validate().and(pushed)
            }
        }
    }

    /// Has `run` write the results, given the device of their room, if it lies on one.
    fn run(&mut self, output: Option<&dyn Device>, run: &mut auto::Run) -> Result<usize, Error> {
        let (call, engine) = (self.call, self.attempt.engine);
        let backend = match self.attempt.place(call, engine, [None, output], self.is_pinned)? {
            Place::WithData(device) => device,
            Place::OfEngine(backend) => backend,
            // If a GPU failed halfway, the CPU would no longer find the items.
            Place::Free if self.attempt.request.is_in_place() => backends::cpu(),
            // Copying keys to a GPU takes about as long as finding their groups.
            Place::Free if matches!(self.attempt.request.cut, Cut::Unknown) => backends::cpu(),
            Place::Free => return auto::Chooser::new(call).run(run, is_failure_of_device),
        };
        call.with_job(backend, self.attempt.is_automatic, |job| run(backend, job))
    }
}

/// Runs a job of a call that is validated and placed, with an output for its results.
#[inline(always)]
fn run(backend: &dyn Backend, job: &Job, output: Output) -> Result<usize, Error> {
    check_items(job)?;
    // SAFETY: the caller of `execute` has vouched for the types, and the call has checked the rest.
    unsafe { backend.run(job, output) }
}

/// Refuses a whole input with no rows, if the reducer needs any.
#[inline(always)]
fn check_items(job: &Job) -> Result<(), Error> {
    use reduce_core::backend::{Groups::Whole, Stage::Finished};
    match job {
        Job { len: 0, groups: Whole, stage: Finished, .. } if job.reducer.host.needs_items() => {
            Err(Error::Empty { group: None })
        }
        _ => Ok(()),
    }
}
