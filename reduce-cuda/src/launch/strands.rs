//! Sets up the parameters and the grid of the kernel for strands of equally long groups, or of one sequence.

use reduce_core::Error;
use reduce_core::backend::Job;
use reduce_core::shape::Axes;

use super::chains;
use super::cuda::Cuda;
use super::in_flight::{Launch, Work};
use super::kernel::{Operands, ReducerKernel};
use super::kernel_sets::StrandsKernel;
use crate::compile::parameters::{
    Divisor, GridScratch, GridSlice, Results, StrandAxesParameters, StrandScratch, StrandShape,
    Stretches, View,
};
use crate::compile::plan::narrow;
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::strands::StrandsPlan;
use crate::compile::strands::{Strands, Written};

#[derive(Clone, Copy)]
pub struct StrandAxes {
    pub strands: &'static Strands,
    pub kernel: &'static ReducerKernel<StrandAxesParameters>,
}

/// The groups of one grid.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    Axes(&'a Axes),
    /// So many consecutive rows, of which the first has this index and this position in a longer sequence.
    Sequence {
        len: usize,
        first_index: usize,
        first_position: usize,
    },
}

impl Extent<'_> {
    /// The number of groups, and the rows of each.
    fn sizes(self) -> (usize, usize) {
        match self {
            Self::Axes(axes) => (axes.groups().count(), axes.items().count()),
            Self::Sequence { len, .. } => (1, len),
        }
    }
}

impl StrandAxes {
    /// Finds or compiles the kernel for a sequence of the job's rows, if its state is split into strands.
    pub fn of_sequence(cuda: &Cuda, job: &Job, written: Written) -> Result<Option<Self>, Error> {
        let Some(strands) = cuda.context.kernels.split(job.reducer, written)? else {
            return Ok(None);
        };
        let plan = StrandsPlan::of_sequence(written, cuda.tuning(), chains::are_resident(job));
        match cuda.context.kernels.strands(job.reducer.ty, strands, plan)? {
            StrandsKernel::Axes(kernel) => Ok(Some(Self { strands, kernel })),
            StrandsKernel::Segments(_) => unreachable!("the plan is one for axes"),
        }
    }

    /// The rows of a piece, the pieces of a group, and the places and the scratch for their nodes.
    fn cut(self, cuda: &Cuda, extent: Extent) -> (usize, usize, (u64, ScratchSize)) {
        let (groups, len) = extent.sizes();
        let piece = self.strands.piece_for(groups, len, cuda.context.gpu.multiprocessors);
        let pieces = len.div_ceil(piece).max(1);
        (piece, pieces, self.strands.scratch_for(if pieces > 1 { groups * pieces } else { 0 }))
    }

    pub fn scratch_size(self, cuda: &Cuda, extent: Extent) -> ScratchSize {
        let (.., (_, size)) = self.cut(cuda, extent);
        size
    }

    /// Queues the grid.
    ///
    /// # Safety
    ///
    /// The kernel was compiled for the operands and the extent, whose rows lie in the arrays or in the `stretches`. The scratch has
    /// the size for that, and the results have room for each group.
    pub unsafe fn start(
        self,
        launch: &mut Launch,
        operands: Operands,
        extent: Extent,
        (scratch, stretches): (GridScratch, Stretches),
        results: Results,
    ) -> Result<(), Error> {
        let ((count, len), (piece, pieces, (places, _))) =
            (extent.sizes(), self.cut(launch.cuda, extent));
        let ([groups, items, outputs], skipped, first_index, first_position) = match extent {
            Extent::Axes(axes) => (
                [axes.groups(), axes.items(), axes.results()].map(View::new),
                axes.items().skipped(),
                0,
                0,
            ),
            Extent::Sequence { first_index, first_position, .. } => {
                ([View::line(0); 3], 0, first_index, first_position)
            }
        };
        let shape = StrandShape {
            groups: Divisor::new(count),
            len: len as u64,
            skipped: skipped as u64,
            pieces: pieces as u64,
            first_index: first_index as u64,
            first_position: first_position as u64,
            piece: narrow(piece),
            is_whole: matches!(extent, Extent::Sequence { .. }),
        };
        let (scratch, slice) = (StrandScratch { scratch, places }, GridSlice::default());
        let parameters = &mut StrandAxesParameters {
            results,
            shape,
            scratch,
            stretches,
            slice,
            groups,
            items,
            outputs,
        };
        let work = Work {
            blocks: self.strands.blocks_for(count * pieces),
            steps: count.saturating_mul(len + 1),
            reducer: &self.strands.reducer,
        };
        // SAFETY: passed on from the caller.
        unsafe { launch.run_grid(self.kernel, work, operands, parameters) }
    }
}
