//! The CUDA backend of `reducible`.
//!
//! `emit` prints a reducer's IR as CUDA C++ and puts it between the templates in `kernels/`,
//! shaped by a `plan`. `nvrtc` compiles the result, `context` keeps it as `planned`, and `launch` runs it,
//! for a `whole` array, for `groups`, or for the `nodes` of a longer sequence. Those on the host come
//! through a `ring` of buffers. A `queue` launches without waiting, also during a graph's `capture`.
//! `watchdog`, `local_memory` and `fork` keep all that from harming the rest of the machine.

mod argument;
mod array;
mod cache;
mod capture;
mod context;
mod disk;
mod driver;
mod emit;
mod fork;
mod groups;
pub mod header;
mod input;
mod launch;
mod layout;
mod local_memory;
mod memory;
mod nodes;
mod nvrtc;
mod parts;
mod plan;
mod planned;
mod queue;
mod reducer_kernel;
mod region;
mod report;
mod ring;
mod scratch;
mod staging;
mod tuning;
mod watchdog;
mod weight;
mod whole;

pub use array::{DeviceArray, DeviceRoom};
pub use context::first_is_open;
pub use driver::keeping_context;
pub use emit::{node_source, scalar_source, source, without_int128};
pub use fork::{check as check_not_forked, is_forked};
pub use groups::{PendingGroups, Results, sources as group_sources};
pub use input::{DeviceArrays, DeviceRows, HostCopy};
pub use layout::{Codec, Slices};
pub use local_memory::{Reservation, Waiver};
pub use memory::DeviceBuffer;
pub use nodes::AnyRows;
pub use nvrtc::{Compiler, Nvrtc};
pub use queue::DeviceQueue;
pub use report::{SOURCE as REPORT_SOURCE, check_fault};
pub use staging::Threads;
pub use tuning::Tuning;
pub use watchdog::Slicing;

use std::sync::Arc;

use cudarc::driver::CudaStream;
use reduce_core::shape::Groups;
use reduce_core::shape::table::Table;
use reduce_core::{Backend, Error, Reducer};

use crate::context::Context;
use crate::fork::ParentOwned;

/// Reduces data in one GPU's memory, on one stream.
#[derive(Clone)]
pub struct Cuda {
    stream: ParentOwned<Arc<CudaStream>>,
    context: &'static Context,
    tuning: Arc<Tuning>,
    is_automatic: bool,
}

impl Cuda {
    /// Opens the GPU `ordinal`, with a stream of its own.
    pub fn new(ordinal: usize) -> Result<Self, Error> {
        Self::on_stream(driver::open(ordinal)?)
    }

    /// Works on a stream of the user's, in order with whatever else is on it.
    pub fn on_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        let stream = ParentOwned::new(stream);
        let context = Context::of(stream.context())?;
        Ok(Self { stream, context, tuning: context.tuning.clone(), is_automatic: false })
    }

    /// The same GPU and stream, with another launch shape. Results keep their bits.
    pub fn with_tuning(self, tuning: Tuning) -> Self {
        Self { tuning: Arc::new(tuning), ..self }
    }

    /// The same GPU and stream for the automatic choice, which is refused any large [`Reservation`].
    pub fn automatic(self) -> Self {
        Self { is_automatic: true, ..self }
    }

    /// Whether it belongs to the automatic choice.
    pub fn is_automatic(&self) -> bool {
        self.is_automatic
    }

    /// The launch shape.
    pub fn tuning(&self) -> Tuning {
        *self.tuning
    }

    /// The stream that all work goes to.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// The GPU's ordinal.
    pub fn ordinal(&self) -> usize {
        self.stream.context().ordinal()
    }

    /// Whether `other` can read this one's memory.
    pub fn shares_context(&self, other: &Self) -> bool {
        std::ptr::eq(self.context, other.context)
    }

    /// Whether the stream's work goes into a graph, so that nothing can be waited for.
    pub fn is_capturing(&self) -> bool {
        self.bind().is_ok() && driver::is_capturing(&self.stream)
    }

    /// How many kernels the context has been asked for.
    pub fn kernel_count(&self) -> usize {
        self.context.kernel_count()
    }

    /// The GPU's product name.
    pub fn name(&self) -> &str {
        &self.context.name
    }
}

impl Backend for Cuda {
    type Input<'a, L> = DeviceRows<'a, L>;
    type Integers<'a> = &'a DeviceArray<'a>;
    type Results<'a, O: 'a> = Results<'a, O>;

    fn reduce<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &DeviceRows<L>,
        reducer: &R,
    ) -> Result<R::Output, Error> {
        self.reduce_whole(rows, reducer)
    }

    fn reduce_groups<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &DeviceRows<L>,
        groups: Groups<&DeviceArray>,
        reducer: &R,
        results: Results<R::Output>,
    ) -> Result<(), Error> {
        match results {
            Results::OnHost(results) => {
                self.launch_groups(rows, groups, reducer, None)?.download(results)
            }
            Results::OnDevice(room) => {
                self.launch_groups(rows, groups, reducer, Some(room))?.wait()
            }
            Results::Queued(room, queue) => queue.push_groups(rows, groups, reducer, room),
        }
    }
}

impl std::fmt::Display for Cuda {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CUDA {} ({})", self.ordinal(), self.name())
    }
}
