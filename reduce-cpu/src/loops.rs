//! The code that is compiled for each reducer. A terminal asks only for the loops of its kind of job.

use reduce_core::reducers::{Flagged, Picked, SortKey};
use reduce_core::shape::table::Table;
use reduce_core::{Reducer, Reducible};

use crate::find::FindLoops;
use crate::groups::{AxesLoops, GroupLoops, KeyLoops, segments_loop};
use crate::selection::read_keys;
use crate::sequences::{PrefixLoops, WindowLoops};
use crate::strategy::{NodeFn, node_fn, plain_node};

/// The CPU's inner loops for one reducer of the rows of one table.
pub struct Loops {
    pub(crate) node: NodeFn,
    pub(crate) groups: GroupLoops,
}

impl Loops {
    /// No loops, for a job with only a few rows. They are pushed one by one.
    pub const NONE: &Self = &Self { node: plain_node, groups: GroupLoops::None };

    /// The loops for a whole input, or for nodes of a longer sequence.
    #[inline(always)]
    pub const fn whole<L: Table, R: Reducer<L::Row>>() -> &'static Self {
        const { &Self { node: node_fn::<L, R>(), groups: GroupLoops::None } }
    }

    /// The loops for axes.
    #[inline(always)]
    pub const fn axes<L: Table, R: Reducer<L::Row>>() -> &'static Self {
        const { &Self { node: node_fn::<L, R>(), groups: GroupLoops::Axes(AxesLoops::of::<L, R>()) } }
    }

    /// The loops for axes, and those that make arrays with layouts of their own fast.
    #[inline(always)]
    pub const fn mixed_axes<L: Table, R: Reducer<L::Row>>() -> &'static Self {
        const {
            &Self {
                node: node_fn::<L, R>(),
                groups: GroupLoops::Axes(AxesLoops::of_mixed::<L, R>()),
            }
        }
    }

    /// The loops for segments.
    #[inline(always)]
    pub const fn segments<L: Table, R: Reducer<L::Row>>() -> &'static Self {
        const { &Self { node: node_fn::<L, R>(), groups: GroupLoops::Segments(segments_loop::<L, R>) } }
    }

    /// The loops for the prefixes of any groups.
    #[inline(always)]
    pub const fn prefixes<L: Table, R: Reducer<L::Row>>() -> &'static Self {
        const {
            &Self {
                node: node_fn::<L, R>(),
                groups: GroupLoops::Prefixes(PrefixLoops::of::<L, R>()),
            }
        }
    }

    /// The loops for the windows of any groups.
    #[inline(always)]
    pub const fn windows<L: Table, R: Reducer<L::Row>>() -> &'static Self {
        const { &Self { node: plain_node, groups: GroupLoops::Windows(WindowLoops::of::<L, R>()) } }
    }

    /// The loops for a selection from any groups.
    #[inline(always)]
    pub const fn selection<L: Table, K: SortKey, R: Reducer<L::Row, State = Picked<K>>>()
    -> &'static Self {
        const { &Self { node: plain_node, groups: GroupLoops::Selection(read_keys::<L, K, R>) } }
    }

    /// The loops that find groups, for a picker of their keys.
    #[inline(always)]
    pub const fn find<L: Table, K: Reducible, R: Reducer<L::Row, Output = Flagged<K>>>()
    -> &'static Self {
        const { &Self { node: plain_node, groups: GroupLoops::Find(FindLoops::of::<L, K, R>()) } }
    }

    /// The loops for keys.
    #[inline(always)]
    pub const fn keys<L: Table, R: Reducer<L::Row>>() -> &'static Self {
        const { &Self { node: plain_node, groups: GroupLoops::Keys(KeyLoops::of::<L, R>()) } }
    }
}
