//! A view, split into the axes that are kept and those that are reduced.

use std::cmp::Reverse;
use std::ops::Range;

use super::{Dimension, MAX_DIMENSIONS, View};
use crate::Error;

/// Equally long groups, each view in as few dimensions as it can have, and at least one.
///
/// Item `i` of group `g` lies at `groups().position(g) + items().position(i)`, which wraps. The
/// groups are numbered in the order of memory, and `results` gives their row-major number.
/// In a [mixed](View::mixed) view, a [`Placement`] leads from that position to the item of each array.
#[derive(Clone, Debug)]
pub struct Axes {
    groups: View,
    results: View,
    items: View,
    result_items: View,
    shape: Vec<usize>,
    span: Range<usize>,
    placements: Vec<Placement>,
}

/// Where the items of one array of a [mixed](View::mixed) view lie.
#[derive(Clone, Debug)]
pub struct Placement {
    /// Its item with the number `p` is the array's at the position `p`.
    pub view: View,
    /// The array's strides along the innermost dimensions of the groups and of the items.
    pub group_step: isize,
    /// See `group_step`.
    pub item_step: isize,
}

impl Axes {
    /// The groups of `view` that each run along all of `axes`, which may come in any order.
    pub fn new(view: &View, axes: &[usize]) -> Result<Self, Error> {
        view.check_axes(axes)?;
        let kept = (0..view.dimensions.len()).filter(|axis| !axes.contains(axis));
        let shape = kept.map(|axis| view.dimensions[axis].len).collect();
        Ok(Self::with_results(view, axes, shape, false))
    }

    /// All of `view` as one group.
    pub fn all(view: &View) -> Self {
        Self::with_results(view, &each_axis(view), Vec::new(), false)
    }

    /// The groups along `axes`, or all of `view` as one, with a result where each item stands.
    pub fn of_prefixes(view: &View, axes: Option<&[usize]>) -> Result<Self, Error> {
        let axes = axes.map_or_else(|| each_axis(view), <[_]>::to_vec);
        view.check_axes(&axes).map(|()| Self::with_results(view, &axes, view.shape(), true))
    }

    /// The groups along one axis, or all of `view` as one, with a result for each window of `width` items.
    pub fn of_windows(view: &View, axes: Option<&[usize]>, width: usize) -> Result<Self, Error> {
        let Some(axes) = axes else {
            let shape = vec![window_count(view.count(), width)];
            return Ok(Self { result_items: View::row_major(&shape), shape, ..Self::all(view) });
        };
        view.check_axes(axes)?;
        let &[axis] = axes else {
            return Err(Error::BadShape(format!(
                "windows slide along one axis, and not along {axes:?}"
            )));
        };
        let mut shape = view.shape();
        shape[axis] = window_count(shape[axis], width);
        let result_items = View::new(0, [View::row_major(&shape).dimensions[axis]]);
        Ok(Self { result_items, ..Self::with_results(view, axes, shape, true) })
    }

    /// The results have this `shape` in row-major order. It has the kept axes, and the others too if it
    /// `has_each_axis`.
    fn with_results(view: &View, axes: &[usize], shape: Vec<usize>, has_each_axis: bool) -> Self {
        let mut strides =
            View::row_major(&shape).dimensions.into_iter().map(|result| result.stride);
        let (mut kept, mut reduced) = (Vec::new(), Vec::new());
        for (axis, &dimension) in view.dimensions.iter().enumerate() {
            let is_kept = !axes.contains(&axis);
            let stride = if is_kept || has_each_axis { strides.next() } else { None };
            let both = [dimension, Dimension { stride: stride.unwrap_or(0), ..dimension }];
            if is_kept { &mut kept } else { &mut reduced }.push((axis, both));
        }

        // Groups may be taken in any order, so let them ascend through memory: that of the longest array, if they differ.
        let (mut offsets, layouts) = ([view.offset, 0], view.layouts());
        for (_, both) in kept.iter_mut().filter(|(_, [kept, _])| kept.stride < 0 && kept.len > 1) {
            for (offset, dimension) in offsets.iter_mut().zip(both) {
                *offset = dimension.advance(*offset, dimension.len - 1);
                dimension.stride = -dimension.stride;
            }
        }
        let longest = layouts.iter().max_by_key(|own| own.span().len()).filter(|_| !has_each_axis);
        kept.sort_by_key(|&(axis, _)| {
            Reverse(longest.unwrap_or(view).dimensions[axis].stride.unsigned_abs())
        });

        let ([groups, results], group_axis) = simplified(offsets, kept, layouts);
        let ([items, result_items], item_axis) = simplified([0; 2], reduced, layouts);
        let place = |own: &View| {
            let ([view], _) =
                simplified([own.offset], own.dimensions.iter().map(|&d| [d]).enumerate(), &[]);
            let step = |axis: Option<usize>| axis.map_or(0, |axis| own.dimensions[axis].stride);
            Placement { view, group_step: step(group_axis), item_step: step(item_axis) }
        };
        let placements = layouts.iter().map(place).collect();
        Self { groups, results, items, result_items, shape, span: view.span(), placements }
    }

    /// The same groups, in arrays whose items lie at their positions.
    pub fn without_placements(&self) -> Self {
        Self { placements: Vec::new(), ..self.clone() }
    }

    /// The placement of each array if the view is [mixed](View::mixed), and else none.
    #[inline]
    pub fn placements(&self) -> &[Placement] {
        &self.placements
    }

    /// The same groups with only the items that have these `numbers`, for a result each.
    pub fn part(mut self, numbers: Range<usize>) -> Self {
        match &mut self.items.dimensions[..] {
            [only] => {
                (self.groups.offset, only.len) =
                    (only.advance(self.groups.offset, numbers.start), numbers.len())
            }
            _ => self.items.trimmed = [numbers.start, self.items.count() - numbers.end],
        }
        self
    }

    /// The same groups, each with its items in the order of memory, for a result each. Returns none if they have that order, or
    /// if only their own can be had.
    pub fn in_memory_order(&self) -> Option<Self> {
        // An axis that repeats its items goes outermost.
        let distance = |d: &Dimension| Reverse(d.stride.unsigned_abs().wrapping_sub(1));
        let dimensions = &self.items.dimensions;
        let is_ordered =
            dimensions.is_sorted_by_key(distance) && dimensions.iter().all(|d| d.stride >= 0);
        if is_ordered
            || !self.placements.is_empty()
            || !self.items.is_whole()
            || self.span.is_empty()
        {
            return None;
        }
        let (mut groups, mut dimensions) = (self.groups.clone(), dimensions.clone());
        for dimension in dimensions.iter_mut().filter(|d| d.stride < 0) {
            groups.offset = dimension.advance(groups.offset, dimension.len - 1);
            dimension.stride = -dimension.stride;
        }
        dimensions.sort_by_key(distance);
        let ([items], _) = simplified([0], dimensions.into_iter().map(|d| [d]).enumerate(), &[]);
        Some(Self { groups, items, ..self.clone() })
    }

    /// A group for each *strip* of these, which runs along the innermost dimension of the items. The strips of one group follow
    /// each other, and all have its result. Returns none unless neighbouring strips lie closer together than the items of one, and
    /// than neighbouring groups.
    pub fn of_strips(&self) -> Option<Self> {
        let (inner, outer @ [.., next]) = self.items.dimensions.split_last()? else { return None };
        let is_closer = |other: Dimension| {
            other.len == 1 || next.stride.unsigned_abs() < other.stride.unsigned_abs()
        };
        let is_plain = self.placements.is_empty() && self.items.is_whole() && !self.span.is_empty();
        // The results take as many dimensions as the groups.
        let fits = self.groups.dimensions.len() + self.items.dimensions.len() <= MAX_DIMENSIONS;
        (is_plain && fits && is_closer(*inner) && is_closer(self.groups.inner())).then(|| {
            let own =
                self.groups.dimensions.iter().zip(&self.results.dimensions).map(|(&a, &b)| [a, b]);
            let kept =
                own.chain(outer.iter().map(|&d| [d, Dimension { stride: 0, ..d }])).enumerate();
            let ([groups, results], _) =
                simplified([self.groups.offset, self.results.offset], kept, &[]);
            Self { groups, results, items: View::new(0, [*inner]), ..self.clone() }
        })
    }

    /// Where each group's first item lies.
    pub fn groups(&self) -> &View {
        &self.groups
    }

    /// Where each group's result goes. It has the shape of [`Self::groups`].
    pub fn results(&self) -> &View {
        &self.results
    }

    /// Where each item of a group lies, from the first.
    pub fn items(&self) -> &View {
        &self.items
    }

    /// Where each prefix or window of a group goes, from its first. It has no more dimensions than
    /// [`Self::items`].
    pub fn result_items(&self) -> &View {
        &self.result_items
    }

    /// The shape of the results.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The least range that holds every item's position.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// Consecutive positions of items, which are no more than a group has.
    pub fn first_strip(&self) -> Range<usize> {
        let strips = [self.items.inner(), self.groups.inner()]
            .map(|d| if d.stride == 1 { d.len } else { 1 });
        let len = strips[0].max(strips[1]).min(self.items.count());
        if self.span.is_empty() { 0..0 } else { self.groups.offset..self.groups.offset + len }
    }

    /// Whether neighbouring groups lie closer together than the neighbouring items of one.
    ///
    /// Of several placements, the longest that [varies](Placement::varies) decides. If none does, neighbouring groups share
    /// their items. But prefixes and windows go by their results.
    pub fn are_columns(&self) -> bool {
        let (groups, items) = (self.groups.inner(), self.items.inner());
        let is_closer = |group: isize, item: isize| group.unsigned_abs() < item.unsigned_abs();
        let are_closer = match self.placements.is_empty() || self.result_items.inner().stride != 0 {
            true => is_closer(groups.stride, items.stride),
            false => (self.placements.iter().filter(|own| own.varies()))
                .max_by_key(|own| own.view.span().len())
                .is_none_or(|own| is_closer(own.group_step, own.item_step)),
        };
        groups.len > 1 && (items.len <= 1 || are_closer)
    }

    /// Whether the items of each group lie one after the other.
    pub fn are_rows(&self) -> bool {
        self.items.dimensions.len() == 1 && self.items.inner().stride == 1
    }
}

impl Placement {
    /// Whether neither neighbouring groups nor neighbouring items have the same item of the array.
    pub fn varies(&self) -> bool {
        self.group_step != 0 && self.item_step != 0
    }
}

/// The number of windows of `width` in `len` items. The width is not 0.
#[inline]
pub fn window_count(len: usize, width: usize) -> usize {
    len.saturating_sub(width - 1)
}

fn each_axis(view: &View) -> Vec<usize> {
    (0..view.dimensions.len()).collect()
}

/// Views of one shape, without the dimensions of length 1, and with those joined that they and all `layouts` can join.
/// Each dimension comes with its axis in the layouts. The last axis that is left is returned too.
fn simplified<const N: usize>(
    offsets: [usize; N],
    dimensions: impl IntoIterator<Item = (usize, [Dimension; N])>,
    layouts: &[View],
) -> ([View; N], Option<usize>) {
    let (mut joined, mut last) = (Vec::<[Dimension; N]>::new(), None);
    for (axis, inner) in dimensions.into_iter().filter(|(_, inner)| inner[0].len != 1) {
        let joins = |outer: usize| {
            layouts.iter().all(|own| own.dimensions[outer].continues(own.dimensions[axis]))
        };
        match joined.last_mut().filter(|_| last.is_some_and(joins)) {
            Some(outer) if outer.iter().zip(inner).all(|(outer, inner)| outer.continues(inner)) => {
                *outer = inner.map(|inner| Dimension { len: outer[0].len * inner.len, ..inner });
            }
            _ => joined.push(inner),
        }
        last = Some(axis);
    }
    let len = joined.iter().map(|all| all[0].len).product();
    if len <= 1 {
        joined = vec![[Dimension { len, stride: 1 }; N]];
    }
    (std::array::from_fn(|n| View::new(offsets[n], joined.iter().map(|all| all[n]))), last)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dimensions(view: &View) -> Vec<(usize, isize)> {
        view.dimensions.iter().map(|d| (d.len, d.stride)).collect()
    }

    #[test]
    fn neighbouring_axes_join() {
        let axes = Axes::new(&View::dense(&[2, 3, 1, 4, 5], 120).unwrap(), &[4, 3]).unwrap();
        assert_eq!(dimensions(&axes.groups), [(6, 20)]);
        assert_eq!(dimensions(&axes.items), [(20, 1)]);
        assert!(axes.are_rows() && !axes.are_columns());
    }

    #[test]
    fn groups_ascend_through_memory() {
        let view = View::strided(3, &[4, 5, 6], &[-1, 4, 20], 120).unwrap();
        let axes = Axes::new(&view, &[2]).unwrap();
        assert_eq!((axes.groups.offset, dimensions(&axes.groups)), (0, vec![(5, 4), (4, 1)]));
        assert_eq!((axes.results.offset, dimensions(&axes.results)), (15, vec![(5, 1), (4, -5)]));
        assert!(axes.are_columns());
    }
}
