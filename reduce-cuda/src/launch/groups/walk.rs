//! Describes a job's groups to the kernels for prefixes, windows and selections, and prepares its segments for them.

use reduce_core::Error;
use reduce_core::backend::{Groups, Job, RawArray, Stage};
use reduce_core::shape::Axes;

use super::grids::{Common, Segments};
use super::outcome::check_status;
use super::partition::Sorter;
use crate::compile::parameters::{
    Address, DirectoryParameters, Divisor, NumberWindowsParameters, Offsets, Status, View, Walk,
    Windows,
};
use crate::compile::plan::position_for;
use crate::compile::plan::scratch_size::ScratchSize;
use crate::compile::plan::walk::{DIRECTORY_STEP, DIRECTORY_THREADS, NUMBERED_TOGETHER, Sequences};
use crate::launch::cuda::{Cuda, stream_of};
use crate::launch::in_flight::Launch;
use crate::launch::input::{input_of, integer_kind};
use crate::launch::kernel_sets::DirectoryKernels;
use crate::memory::transfer;

const WORD: usize = size_of::<u64>();

/// The kernels that prepare a job's groups for a walk.
pub struct Surveyor {
    directory: Option<&'static DirectoryKernels>,
    sorter: Option<Sorter>,
}

impl Surveyor {
    /// Finds or compiles the kernels for `job`, and says which sequences they make of it.
    pub fn load<'a>(cuda: &Cuda, job: &Job<'a>) -> Result<(Self, Sequences<'a>), Error> {
        let position = position_for(job.len, cuda.tuning());
        let (sequences, sorter) = match job.groups {
            Groups::Whole => (Sequences::Whole, None),
            Groups::Axes(axes) => (Sequences::Axes(axes), None),
            Groups::Segments(offsets) => (Sequences::Segments(integer_kind(&offsets)), None),
            Groups::Keys(keys, _) => {
                (Sequences::Keys(position), Some(Sorter::load(cuda, job, &keys)?))
            }
        };
        let directory =
            sequences.offset().map(|offset| cuda.context.kernels.directory(offset)).transpose()?;
        Ok((Self { directory, sorter }, sequences))
    }

    /// Queues the kernels, and returns the course of a walk with so many `columns`.
    ///
    /// # Safety
    ///
    /// The kernels and `common` are those of a job that lies on the GPU.
    pub unsafe fn start(
        &self,
        launch: &mut Launch,
        common: &Common,
        columns: usize,
    ) -> Result<Course, Error> {
        let job = common.job;
        let width = if let Stage::Windows(width) = job.stage { Some(width) } else { None };
        // SAFETY: passed on from the caller.
        unsafe {
            let segments = match (job.groups, &self.sorter) {
                (Groups::Segments(offsets), _) => {
                    Some(Segments::of(input_of(job.arrays, 0), &offsets))
                }
                (Groups::Keys(keys, count), Some(sorter)) => {
                    Some(sorter.start(launch, common, (&keys, count), false)?)
                }
                _ => None,
            };
            match (job.groups, self.directory.zip(segments)) {
                (_, Some((kernels, segments))) => Course::of_segments(
                    launch,
                    (kernels, common.results.status),
                    &segments,
                    job.len,
                    width,
                ),
                (Groups::Axes(axes), _) => {
                    assert!(axes.span().end <= job.len);
                    Ok(Course::of_axes(axes, columns))
                }
                _ => Ok(Course::whole(0, job.len)),
            }
        }
    }
}

/// A walk, and where its rows and its results lie.
#[derive(Clone, Copy)]
pub struct Course {
    pub walk: Walk,
    /// Where each group starts and where its items lie from there, and the same for its results.
    pub views: [View; 4],
    /// Whether neighbouring places of the walk, or its columns, lie next to each other.
    pub is_dense: bool,
    /// The windows before each segment within its block, and those before each block.
    numbers: [Address; 2],
}

impl Course {
    /// One sequence of `len` rows from the position `first` on, whose results start at the same number.
    pub fn whole(first: usize, len: usize) -> Self {
        let walk = Walk {
            places: len as u64,
            groups: 1,
            len: Divisor::new(len),
            offsets: Offsets::default(),
            directory: 0,
            order: 0,
            first_index: 0,
        };
        Self { walk, views: [first, 0, first, 0].map(View::line), is_dense: true, numbers: [0; 2] }
    }

    /// The groups of `axes`, with so many `columns` side by side.
    fn of_axes(axes: &Axes, columns: usize) -> Self {
        let (groups, len) = (axes.groups().count(), axes.items().count());
        let whole = Self::whole(0, len);
        Self {
            walk: Walk {
                places: (groups.div_ceil(columns) * len) as u64,
                groups: groups as u64,
                ..whole.walk
            },
            views: [axes.groups(), axes.items(), axes.results(), axes.result_items()]
                .map(View::new),
            is_dense: if columns > 1 { axes.groups() } else { axes.items() }
                .inner()
                .stride
                .unsigned_abs()
                == 1,
            ..whole
        }
    }

    /// Queues the check and the directory of some `segments` of `len` rows. With a `width`, it also numbers their
    /// windows.
    ///
    /// # Safety
    ///
    /// The kernels are those for the offsets, which stay until the kernels have ended.
    unsafe fn of_segments(
        launch: &mut Launch,
        (kernels, status): (&DirectoryKernels, Status),
        &Segments { offsets, order, .. }: &Segments,
        len: usize,
        width: Option<usize>,
    ) -> Result<Self, Error> {
        let (segments, entries) = (offsets.segments as usize, len / DIRECTORY_STEP + 2);
        let blocks = numbering_blocks(offsets);
        let numbered = if width.is_some() { segments + blocks + 1 } else { 0 };
        let directory = launch.scratch.starts.reserve((entries + numbered) * WORD)?;
        let numbers @ [in_block, before_block] =
            [entries, entries + segments].map(|words| directory + (words * WORD) as u64);
        // SAFETY: the scratch has room for the directory and the numbers, and its ticket is zero.
        unsafe {
            let parameters = &DirectoryParameters { offsets, len: len as u64, directory, status };
            launch.run(
                &kernels.make_directory,
                entries.div_ceil(DIRECTORY_THREADS).max(blocks),
                parameters,
            )?;
            if let Some(width) = width {
                let ticket = launch.scratch.for_grid(ScratchSize::of_pieces(1, 0))?.tickets;
                let parameters = &NumberWindowsParameters {
                    offsets,
                    width: width as u64,
                    in_block,
                    before_block,
                    ticket,
                };
                launch.run(&kernels.number_windows, blocks, parameters)?;
            }
        }
        let whole = Self::whole(0, len);
        Ok(Self {
            walk: Walk { offsets, directory, order, ..whole.walk },
            is_dense: order == 0,
            numbers,
            ..whole
        })
    }

    /// Describes the walk's windows of `width`.
    pub fn windows(&self, width: usize) -> Windows {
        let ([in_block, before_block], len) = (self.numbers, self.walk.len.value as usize);
        let count = Divisor::new(reduce_core::shape::window_count(len, width));
        Windows { width: width as u64, count, in_block, before_block }
    }
}

/// The blocks that check or number the offsets.
fn numbering_blocks(offsets: Offsets) -> usize {
    offsets.segments as usize / NUMBERED_TOGETHER + 1
}

/// Checks the `offsets` of a job, counts the windows of `width` between them, and waits for that.
///
/// # Safety
///
/// The job is valid, and the offsets are its own and lie on the GPU.
pub unsafe fn count_windows(
    cuda: &Cuda,
    job: &Job,
    offsets: &RawArray,
    width: usize,
) -> Result<usize, Error> {
    let kernels = cuda.context.kernels.directory(integer_kind(offsets))?;
    let mut launch = Launch::after(cuda, stream_of(offsets))?;
    let (status, segments) = (launch.status()?, Segments::of([0; _], offsets));
    // SAFETY: passed on from the caller. The total follows the counts before each block.
    unsafe {
        let course =
            Course::of_segments(&mut launch, (kernels, status), &segments, job.len, Some(width))?;
        launch.wait()?;
        check_status(&launch, job)?;
        let total = course.numbers[1] + (numbering_blocks(segments.offsets) * WORD) as u64;
        Ok(transfer::read_integer(&cuda.stream, total, WORD)? as usize)
    }
}
