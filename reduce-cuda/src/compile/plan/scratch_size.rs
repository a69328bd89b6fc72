//! The working memory that a grid needs.

/// The size of the `GridScratch` through which threads hand nodes to each other.
#[derive(Clone, Copy)]
pub struct ScratchSize {
    pub nodes: usize,
    pub node_bytes: usize,
    pub tickets: usize,
    /// The bytes of the sums of all blocks' tallies.
    pub total_bytes: usize,
}

impl ScratchSize {
    /// The size that `merge_pieces.cuh` needs for so many nodes.
    pub fn of_pieces(nodes: usize, node_bytes: usize) -> Self {
        Self { nodes, node_bytes, tickets: nodes, total_bytes: 0 }
    }

    /// The size that is enough for either of two launches of one kernel.
    pub fn or(self, other: Self) -> Self {
        Self {
            nodes: self.nodes.max(other.nodes),
            tickets: self.tickets.max(other.tickets),
            total_bytes: self.total_bytes.max(other.total_bytes),
            ..self
        }
    }

    /// The size for `count` sequences side by side.
    pub fn times(self, count: usize) -> Self {
        let [nodes, tickets, total_bytes] =
            [self.nodes, self.tickets, self.total_bytes].map(|n| n * count);
        Self { nodes, tickets, total_bytes, ..self }
    }
}
