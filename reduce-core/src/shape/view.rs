//! Where each item of a many-dimensional array lies in its source.

use std::ops::Range;

use crate::Error;

/// The most dimensions of a shape.
pub const MAX_DIMENSIONS: usize = 12;

/// The most items of a shape, or with keys. A GPU's grid has room for no more.
pub const MAX_ITEMS: usize = limit(40);

/// Returns 2 to the power of `bits`, or the greatest `isize` on a platform that cannot count so far.
pub const fn limit(bits: u32) -> usize {
    if bits < isize::BITS - 1 { 1 << bits } else { isize::MAX as usize }
}

/// One axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimension {
    /// The dimension's length.
    pub len: usize,
    /// How far apart neighbours along it lie, in items.
    pub stride: isize,
}

impl Dimension {
    /// The position `steps` on from `start`. It wraps, so that a view may start at 0 and descend.
    #[inline(always)]
    pub fn advance(self, start: usize, steps: usize) -> usize {
        start.wrapping_add(steps.wrapping_mul(self.stride.cast_unsigned()))
    }

    /// Whether this and the next, `inner`, step through memory as one dimension does.
    pub(super) fn continues(self, inner: Self) -> bool {
        inner.stride.checked_mul(inner.len.cast_signed()) == Some(self.stride)
    }
}

/// The position of each item, by its number in row-major order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub(super) offset: usize,
    pub(super) dimensions: Vec<Dimension>,
    /// How many items it leaves out at the start and at the end. Only [the items of a part](super::Axes::part) have any.
    pub(super) trimmed: [usize; 2],
    /// The view of each array, if this one is [mixed](Self::mixed).
    layouts: Vec<View>,
}

impl View {
    pub(super) fn new(offset: usize, dimensions: impl IntoIterator<Item = Dimension>) -> Self {
        Self {
            offset,
            dimensions: dimensions.into_iter().collect(),
            trimmed: [0; 2],
            layouts: Vec::new(),
        }
    }

    /// The view of arrays that have one shape, and each a layout of its own. Its positions are the items' row-major numbers.
    pub fn mixed(layouts: Vec<Self>) -> Self {
        let numbers = Self::row_major(&layouts[0].shape());
        Self { layouts, ..numbers }
    }

    /// The view of each array if this one is [mixed](Self::mixed), and else none.
    #[inline]
    pub fn layouts(&self) -> &[Self] {
        &self.layouts
    }

    /// All of `len` items, in row-major order.
    pub fn dense(shape: &[usize], len: usize) -> Result<Self, Error> {
        match count(shape)? {
            count if count == len => Ok(Self::row_major(shape)),
            count => Err(bad(shape, format_args!("has {count} items, but the source has {len}"))),
        }
    }

    /// Some of `len` items.
    pub fn strided(
        offset: usize,
        shape: &[usize],
        strides: &[isize],
        len: usize,
    ) -> Result<Self, Error> {
        if shape.len() != strides.len() {
            return Err(bad(shape, format_args!("needs a stride for each axis, not {strides:?}")));
        }
        if count(shape)? == 0 {
            return Ok(Self::row_major(shape));
        }
        let dimensions = shape.iter().zip(strides).map(|(&len, &stride)| Dimension { len, stride });
        let view = Self::new(offset, dimensions);
        match view.ends().into_iter().find(|end| !(0..len as i128).contains(end)) {
            Some(end) => Err(bad(
                shape,
                format_args!(
                    "with the offset {offset} and the strides {strides:?} reaches position {end}, \
                     but the source has {len} items"
                ),
            )),
            None => Ok(view),
        }
    }

    /// All of `len` items in row-major order along some `axes` of a shape, and repeated along the others.
    pub fn broadcast(shape: &[usize], axes: &[usize], len: usize) -> Result<Self, Error> {
        let mut view = Self::strided(0, shape, &vec![0; shape.len()], 1)?;
        view.check_axes(axes)?;
        let own = Self::row_major(&Vec::from_iter(axes.iter().map(|&axis| shape[axis])));
        if own.count() != len {
            let places = own.count();
            return Err(bad(
                shape,
                format_args!(
                    "has {places} places along the axes {axes:?}, but the source has {len} items"
                ),
            ));
        }
        axes.iter().zip(own.dimensions).for_each(|(&axis, own)| view.dimensions[axis] = own);
        Ok(view)
    }

    /// Refuses an axis that the view lacks, or that is named twice.
    pub(super) fn check_axes(&self, axes: &[usize]) -> Result<(), Error> {
        let dimensions = self.dimensions.len();
        for (place, &axis) in axes.iter().enumerate() {
            if axis >= dimensions {
                return Err(Error::NoSuchAxis { axis, dimensions });
            } else if axes[..place].contains(&axis) {
                return Err(Error::RepeatedAxis(axis));
            }
        }
        Ok(())
    }

    /// The shape must have passed [`count`].
    pub(super) fn row_major(shape: &[usize]) -> Self {
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>().cast_signed();
        let dimensions =
            (0..shape.len()).map(|axis| Dimension { len: shape[axis], stride: stride(axis) });
        Self::new(0, dimensions)
    }

    /// The least and the greatest position, if there is any item.
    fn ends(&self) -> [i128; 2] {
        let reach = |d: &Dimension| (d.len as i128 - 1) * d.stride as i128;
        [i128::min, i128::max].map(|side| {
            self.offset as i128 + self.dimensions.iter().map(|d| side(reach(d), 0)).sum::<i128>()
        })
    }

    /// The least range that holds every position.
    pub fn span(&self) -> Range<usize> {
        let [least, greatest] = self.ends();
        if self.count() == 0 { 0..0 } else { least as usize..greatest as usize + 1 }
    }

    /// The position of the first item.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The dimensions, from the outermost on.
    pub fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    /// The length of each dimension.
    pub fn shape(&self) -> Vec<usize> {
        self.dimensions.iter().map(|dimension| dimension.len).collect()
    }

    /// The innermost dimension.
    #[inline]
    pub fn inner(&self) -> Dimension {
        *self.dimensions.last().unwrap_or(&Dimension { len: 1, stride: 1 })
    }

    /// The number of items.
    pub fn count(&self) -> usize {
        self.dimensions.iter().map(|dimension| dimension.len).product::<usize>()
            - self.trimmed[0]
            - self.trimmed[1]
    }

    /// The number of items that it leaves out at the start of its dimensions.
    pub fn skipped(&self) -> usize {
        self.trimmed[0]
    }

    /// Whether it has every item of its dimensions.
    pub fn is_whole(&self) -> bool {
        self.trimmed == [0; 2]
    }

    /// The positions that the items span, and their view of only those.
    pub fn narrowed(mut self) -> (Range<usize>, Self) {
        let span = self.span();
        self.offset = if span.is_empty() { 0 } else { self.offset - span.start };
        (span, self)
    }

    /// The same view, with so much added to each position.
    pub fn moved_by(&self, distance: usize) -> Self {
        Self { offset: self.offset + distance, ..self.clone() }
    }

    /// Some places along the first axis, [narrowed](Self::narrowed). Any layouts stay those within their whole arrays.
    pub fn slab(&self, places: Range<usize>) -> (Range<usize>, Self) {
        let cut = |view: &Self| {
            let mut slab = view.clone();
            (slab.offset, slab.dimensions[0].len) =
                (view.dimensions[0].advance(view.offset, places.start), places.len());
            slab
        };
        Self { layouts: self.layouts.iter().map(cut).collect(), ..cut(self) }.narrowed()
    }

    /// The position of the item `number`, which is below the count.
    #[inline]
    pub fn position(&self, mut number: usize) -> usize {
        let Some((outermost, others)) = self.dimensions.split_first() else { return self.offset };
        let mut position = self.offset;
        number += self.skipped();
        for dimension in others.iter().rev() {
            position = dimension.advance(position, number % dimension.len);
            number /= dimension.len;
        }
        outermost.advance(position, number)
    }

    /// Cuts `numbers` into strips, each of which lies along the innermost dimension.
    #[inline]
    pub fn strips(&self, mut numbers: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let (len, skipped) = (self.inner().len, self.skipped());
        std::iter::from_fn(move || {
            let start = numbers.start;
            (start < numbers.end).then(|| {
                numbers.start = numbers.end.min(start + len - (start + skipped) % len);
                start..numbers.start
            })
        })
    }

    /// Whether `numbers` are no more than one of those strips.
    #[inline]
    pub fn is_strip(&self, numbers: &Range<usize>) -> bool {
        let len = self.inner().len;
        self.dimensions.len() == 1 || (self.skipped() + numbers.start) % len + numbers.len() <= len
    }

    /// Whether the view's span has a position that is no item's.
    pub fn has_gaps(&self) -> bool {
        let mut dimensions: Vec<_> = self.dimensions.iter().filter(|d| d.len > 1).collect();
        dimensions.sort_by_key(|d| d.stride.unsigned_abs());
        let covered = dimensions.iter().try_fold(1, |covered, d| {
            (d.stride.unsigned_abs() <= covered)
                .then(|| covered + (d.len - 1) * d.stride.unsigned_abs())
        });
        covered.is_none()
    }

    /// The view without its repeats, and this one in a copy of those items in their order.
    pub fn packed(&self) -> [Self; 2] {
        let once = |d: &Dimension| Dimension {
            len: if d.stride == 0 { d.len.min(1) } else { d.len },
            ..*d
        };
        let distinct = Self::new(self.offset, self.dimensions.iter().map(once));
        let mut copy = Self::row_major(&distinct.shape());
        for (copied, own) in copy.dimensions.iter_mut().zip(&self.dimensions) {
            *copied = if own.stride == 0 { *own } else { *copied };
        }
        [distinct, copy]
    }

    /// Whether the items lie one after the other.
    pub fn is_contiguous(&self) -> bool {
        let dense = || Self { offset: self.offset, ..Self::row_major(&self.shape()) };
        self.layouts.is_empty() && (self.count() == 0 || self.lies_as(&dense()))
    }

    /// Whether both have one shape, and each item at the same position.
    pub fn lies_as(&self, other: &Self) -> bool {
        let alike = |(a, b): (&Dimension, &Dimension)| a.len == 1 || a.stride == b.stride;
        self.shape() == other.shape()
            && self.offset == other.offset
            && self.dimensions.iter().zip(&other.dimensions).all(alike)
    }
}

/// The items of a shape that is within the limits.
fn count(shape: &[usize]) -> Result<usize, Error> {
    if shape.len() > MAX_DIMENSIONS {
        return Err(bad(shape, format_args!("has more than {MAX_DIMENSIONS} dimensions")));
    }
    // Reducing its empty axes leaves a result for each item of the others.
    match shape.iter().fold(1_usize, |product, &len| product.saturating_mul(len.max(1))) {
        ..=MAX_ITEMS => Ok(shape.iter().product()),
        _ => Err(bad(shape, format_args!("has lengths that multiply to more than {MAX_ITEMS}"))),
    }
}

#[cold]
fn bad(shape: &[usize], fault: std::fmt::Arguments) -> Error {
    Error::BadShape(format!("the shape {shape:?} {fault}"))
}

impl std::fmt::Display for View {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let strides: Vec<_> = self.dimensions.iter().map(|dimension| dimension.stride).collect();
        write!(f, "the shape {:?} and the strides {strides:?}", self.shape())
    }
}
