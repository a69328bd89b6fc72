//! The one order of every reduction. It never changes between releases.
//!
//! Any aligned run of a power of two of leaves is a node of the tree. That is all that vector
//! lanes, threads, warps and blocks need in order to split the work.

use crate::{Backend, Error, Reducer, Reducible};

/// The number of consecutive items in a leaf.
pub const LEAF: usize = 16;

/// States the order. Every backend is tested against it by bits.
#[derive(Clone, Copy, Debug)]
pub struct Oracle;

impl Backend for Oracle {
    type Items<'a, T: 'a> = &'a [T];

    fn reduce<T: Reducible, R: Reducer<T>>(
        &self,
        items: &[T],
        reducer: &R,
    ) -> Result<R::Output, Error> {
        let mut nodes = vec![reducer.identity(); items.len().div_ceil(LEAF).max(1)];
        for (index, &item) in items.iter().enumerate() {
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
