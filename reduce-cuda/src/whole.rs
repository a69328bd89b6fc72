//! A whole array, in one launch.

use std::any::TypeId;
use std::marker::PhantomData;

use cudarc::driver::CudaFunction;
use reduce_core::input::Table;
use reduce_core::ir::Program;
use reduce_core::{Error, Reducer, Reducible};

use crate::argument::{Argument, check_size};
use crate::context::Context;
use crate::launch::{Launch, arguments, input_of, narrow};
use crate::layout::Codec;
use crate::plan::{Plan, WORD};
use crate::{Cuda, DeviceArray, DeviceRows, Tuning, emit};

/// Everything that the kernel of a whole array or of long rows depends on. A reducer's values are
/// not part of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    /// That of the input and the reducer together.
    pub types: TypeId,
    pub tuning: Tuning,
    pub skewed: bool,
    /// The dimensions in which rows lie, if there are rows.
    pub rows: Option<usize>,
}

pub struct Planned {
    pub function: CudaFunction,
    pub plan: Plan,
    /// The blocks that a multiprocessor holds at once.
    pub resident: usize,
    reducer: Codec,
    output: Codec,
}

impl Context {
    /// The kernel for `key`, compiled from `lower` on its first use.
    pub fn planned(
        &self,
        key: Key,
        lower: fn() -> Result<Program, Error>,
    ) -> Result<&'static Planned, Error> {
        self.planned.get(key, &|| {
            let program = lower()?;
            let plan = Plan::new(&program, key.tuning, key.skewed);
            let [function] = self.load(&emit::with_plan(&program, &plan, key.rows), ["reduce"])?;
            let resident = self.resident(&function, plan.threads())?;
            let (reducer, output) = (Codec::of(program.reducer), Codec::of(program.output));
            Ok(Planned { function, plan, resident, reducer, output })
        })
    }
}

pub fn lower<L: Table, R: Reducer<L::Row>>() -> Result<Program, Error> {
    check_size::<R>().and_then(|()| Program::of::<L, R>())
}

/// A launch that may still be running. Dropping it waits for it.
#[must_use]
pub struct Pending<'a, O> {
    launch: Launch<'a>,
    codec: &'static Codec,
    output: PhantomData<O>,
}

impl Cuda {
    /// Queues a reduction on this stream, after the work on those of the arrays, which must belong
    /// to this context.
    pub fn launch<'a, L: Table, R: Reducer<L::Row>>(
        &'a self,
        rows: &'a DeviceRows<L>,
        reducer: &R,
    ) -> Result<Pending<'a, R::Output>, Error> {
        rows.assert_fit();
        let skewed = rows.arrays.iter().any(|array| !array.address.is_multiple_of(WORD as u64));
        let key = Key { types: typeid::of::<(L, R)>(), tuning: self.tuning, skewed, rows: None };
        let planned = self.context.planned(key, lower::<L, R>)?;
        let mut launch = Launch::after(self, rows.arrays.iter().chain(&rows.captured))?;
        let mut argument = Argument::EMPTY;
        launch.uploads = argument.set(reducer, &planned.reducer, self, &rows.captured)?;
        // SAFETY: the kernel was compiled for `L` and `R`, and the rows outlive the launch.
        unsafe { start(&mut launch, planned, &argument, &rows.arrays, rows.len) }?;
        Ok(Pending { launch, codec: &planned.output, output: PhantomData })
    }
}

/// # Safety
///
/// `reducer` and `arrays` are the kernel's. Each array has `len` items until the launch is dropped.
unsafe fn start(
    launch: &mut Launch,
    Planned { function, plan, resident, output, .. }: &Planned,
    reducer: &Argument,
    arrays: &[DeviceArray],
    len: usize,
) -> Result<(), Error> {
    let grid = plan.grid(len, 1, launch.cuda.context.multiprocessors, *resident);
    let meeting = launch.scratch.meeting(&launch.cuda.stream, grid.needs)?;
    let (fault, output) = launch.scratch.mailbox(output.size)?;
    let (input, len, run) = (input_of(arrays), len as u64, narrow(grid.run));
    let arguments = arguments![reducer.0, input, len, run, meeting, output, fault];
    // SAFETY: the arguments are those of `whole.cuh`, and the scratch has room for the grid.
    unsafe { launch.run(function, grid.blocks, plan.threads(), arguments) }
}

impl<O: Reducible> Pending<'_, O> {
    /// Waits for the stream, and gives the output.
    pub fn wait(mut self) -> Result<O, Error> {
        self.launch.wait()?;
        let mail = self.launch.scratch.mail();
        crate::check_fault(mail.fault).map(|()| self.codec.decode(mail.output))
    }
}
