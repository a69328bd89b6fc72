//! The shape of the kernel for transposed views whose strips cannot be cut into nodes.

use reduce_core::shape::Axes;

use super::profile::{PiecePlan, Profile};
use super::{SHARED_BYTES, WARP, power_within};
use crate::compile::parameters::{Dimensions, Divisor, StripsShape, dimensions_of};
use crate::compile::tuning::Tuning;

const MAX_THREADS: usize = 256;

/// The bytes of the neighbouring strips that a block reads together, if there are so many.
const BAND_BYTES: usize = 64;

/// The pieces of each strip in a block. The block reads a piece's worth of rows more, so with fewer it has more reads to skip.
const PIECES: usize = 4;

/// A piece has at least this share of the rows that are worth a node.
const MIN_PIECE_SHARE: usize = 4;

/// The `Plan` of `entry/strips.cuh`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StripsPlan {
    pub piece: PiecePlan,
    pub dimensions: Dimensions,
    width: usize,
    lanes: usize,
}

impl StripsPlan {
    /// The plan for axes that have [strips](Axes::of_strips), if those are long enough and the rows fit shared memory.
    pub fn new(profile: &Profile, tuning: Tuning, axes: &Axes) -> Option<Self> {
        let [.., across, along] = axes.items().dimensions() else { return None };
        let piece = profile.piece_plan(tuning, tuning.held_bytes);
        let thread_bytes: usize =
            profile.sizes.iter().map(|size| piece.span * size + size.max(&4)).sum();
        let threads = power_within(SHARED_BYTES.checked_div(thread_bytes)?.min(MAX_THREADS));
        let width = BAND_BYTES
            .div_ceil(profile.row_bytes().max(1))
            .min(across.len)
            .next_power_of_two()
            .min(threads / PIECES)
            .max(2);
        let lanes = threads / width / PIECES;
        let rows = lanes * piece.span;
        let suits = piece.unrolls
            && profile.state_fits
            && threads >= WARP
            && (profile.min_piece() / MIN_PIECE_SHARE..=along.len / 2).contains(&rows);
        suits.then(|| Self { piece, dimensions: dimensions_of(axes), width, lanes })
    }

    pub fn threads(&self) -> usize {
        self.width * PIECES * self.lanes
    }

    /// The members of the C++ `Plan`, beside those of the piece.
    pub fn members(&self) -> String {
        let Self { dimensions: [groups, items, _], width, lanes, .. } = self;
        format!(
            "static constexpr u32 WIDTH = {width}, PIECES = {PIECES}, LANES = {lanes};
    static constexpr u32 GROUP_DIMENSIONS = {groups}, ITEM_DIMENSIONS = {items};"
        )
    }

    /// Returns how the blocks share out the axes, the number of blocks, and that of the pieces.
    pub fn grid(&self, axes: &Axes) -> (StripsShape, usize, usize) {
        let (groups, len, strip) =
            (axes.groups().count(), axes.items().count(), axes.items().inner().len);
        let (strips, piece) = (len / strip, self.lanes * self.piece.span);
        let (ranges, bands) = (strip.div_ceil(PIECES * piece), strips.div_ceil(self.width));
        let shape = StripsShape {
            len: len as u64,
            strip: strip as u64,
            ranges: Divisor::new(ranges),
            bands: Divisor::new(bands),
        };
        (shape, groups * ranges * bands, groups * len.div_ceil(piece))
    }
}
