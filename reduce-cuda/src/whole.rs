//! A whole array, in one grid.

use cudarc::driver::sys::CUdeviceptr;
use reduce_core::data::Value;
use reduce_core::shape::table::Table;
use reduce_core::{Error, Reducer, Reducible};

use crate::argument::Argument;
use crate::launch::{Launch, arguments, input_of, narrow};
use crate::plan::{Extent, LINE};
use crate::planned::{Kernel, Planned};
use crate::reducer_kernel::Size;
use crate::report::check_fault;
use crate::{Cuda, DeviceQueue, DeviceRoom, DeviceRows};

impl Cuda {
    /// Runs on this stream, after the work on those of the arrays, which must belong to this context.
    pub(crate) fn reduce_whole<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &DeviceRows<L>,
        reducer: &R,
    ) -> Result<R::Output, Error> {
        let planned = self.planned_for::<L, R>(rows)?;
        let mut launch = Launch::after(self, rows.arrays.iter().chain(&rows.captured))?;
        let (fault, post) = launch.scratch.post_box(planned.output.size)?;
        // SAFETY: the rows outlive the launch, which owns the mailbox.
        unsafe { start(&mut launch, planned, rows, reducer, Outlet::Post(post), fault) }?;
        launch.wait_for_post(planned.output.size)?;
        check_fault(launch.scratch.fault())?;
        // SAFETY: with no fault, all the post has arrived.
        Ok(planned.output.decode(unsafe { launch.scratch.open_post(planned.output.size) }))
    }

    /// Compiles the kernels for a whole input like `resident`, or for one of any length on the host.
    ///
    /// The automatic choice is refused here what it would be at a launch. For rows on the host, that is
    /// any large reservation, even one for tallies.
    pub fn warm_up<L: Table, R: Reducer<L::Row>>(
        &self,
        resident: Option<&DeviceRows<L>>,
    ) -> Result<(), Error> {
        let for_host = |kernel| {
            let reservation = self.planned::<L, R>(kernel, false)?.kernel.reservation;
            if self.is_automatic { reservation.check() } else { Ok(()) }
        };
        match resident {
            Some(rows) => self.planned_for::<L, R>(rows)?.kernel.admit(self),
            None if L::ARRAYS == 0 => for_host(Kernel::Whole),
            None => side_by_side(&for_host),
        }
    }

    fn planned_for<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &DeviceRows<L>,
    ) -> Result<&'static Planned, Error> {
        rows.assert_fit();
        let skewed = rows.arrays.iter().any(|array| !array.address.is_multiple_of(LINE as u64));
        self.planned::<L, R>(Kernel::Whole, skewed)
    }
}

/// Calls `compile` for a whole array and for a node, on two threads if the system gives a second.
fn side_by_side(compile: &(dyn Fn(Kernel) -> Result<(), Error> + Sync)) -> Result<(), Error> {
    std::thread::scope(|scope| {
        let helper = std::thread::Builder::new().spawn_scoped(scope, || compile(Kernel::Node));
        let whole = compile(Kernel::Whole);
        whole.and(match helper {
            Ok(helper) => helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => compile(Kernel::Node),
        })
    })
}

impl DeviceQueue {
    /// Queues a reduction, whose output goes to the start of `room`.
    ///
    /// # Panics
    ///
    /// If the room is empty.
    pub fn push<L: Table, R: Reducer<L::Row>>(
        &mut self,
        rows: &DeviceRows<L>,
        reducer: &R,
        room: &DeviceRoom<R::Output>,
    ) -> Result<(), Error> {
        let room = room.array();
        assert!(room.len > 0);
        self.submit(
            rows.arrays.iter().chain(&rows.captured).chain([&room]),
            R::Output::TYPE,
            |launch| {
                let (planned, fault) =
                    (launch.cuda.planned_for::<L, R>(rows)?, launch.fault_word()?);
                launch.may_fail = planned.reducer.can_fault || R::NEEDS_ITEMS;
                // SAFETY: the queue keeps the rows and the room from being freed.
                unsafe { start(launch, planned, rows, reducer, Outlet::Room(room.address), fault) }
            },
        )
    }
}

/// Where the output goes.
enum Outlet {
    /// To the host, as `post.cuh` describes.
    Post(CUdeviceptr),
    Room(CUdeviceptr),
}

/// # Safety
///
/// The kernel is that for these rows and `R`. They, the outlet and `fault` stay until it has ended.
unsafe fn start<L, R: Reducible>(
    launch: &mut Launch,
    Planned { kernel, plan, reducer: parameter, .. }: &Planned,
    rows: &DeviceRows<L>,
    reducer: &R,
    outlet: Outlet,
    fault: CUdeviceptr,
) -> Result<(), Error> {
    let mut argument = Argument::EMPTY;
    launch.uploads = argument.set(reducer, parameter, launch.cuda, &rows.captured)?;
    let grid =
        plan.grid(Extent::whole(rows.len), launch.cuda.context.multiprocessors, kernel.resident);
    let meeting = launch.scratch.meeting(grid.needs)?;
    let (input, len, run) = (input_of(&rows.arrays), rows.len as u64, narrow(grid.run));
    let (post, output) = match outlet {
        Outlet::Post(post) => (post, 0),
        Outlet::Room(room) => (0, room),
    };
    let arguments = arguments![argument.0, input, len, run, meeting, post, output, fault];
    let size = Size { blocks: grid.blocks, steps: rows.len, reducer: parameter };
    // SAFETY: the arguments are those of `whole.cuh`, and the scratch has room for the grid.
    unsafe { kernel.run(launch, size, arguments) }
}
