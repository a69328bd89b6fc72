//! The one order of every reduction. It never changes between releases.
//!
//! Any aligned run of a power of two of leaves is a node of the tree. That is all that vector
//! lanes, threads, warps and blocks need in order to split the work.

use crate::input::{Rows, Table};
use crate::{Backend, Error, Reducer};

/// The number of consecutive items in a leaf.
pub const LEAF: usize = 16;

/// States the order. Every backend is tested against it by bits.
#[derive(Clone, Copy, Debug)]
pub struct Oracle;

impl Backend for Oracle {
    type Input<'a, L> = Rows<'a, L>;

    fn reduce<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &Rows<L>,
        reducer: &R,
    ) -> Result<R::Output, Error> {
        let mut nodes = vec![reducer.identity(); rows.count().div_ceil(LEAF).max(1)];
        for (index, item) in rows.between(0, rows.count()) {
            reducer.push(&mut nodes[index / LEAF], item, index);
        }
        while nodes.len() > 1 {
            for [left, right] in nodes.as_chunks_mut().0 {
                reducer.merge(left, right);
            }
            // An odd last node moves up unchanged.
            nodes = nodes.into_iter().step_by(2).collect();
        }
        Ok(reducer.finish(nodes[0]))
    }
}
