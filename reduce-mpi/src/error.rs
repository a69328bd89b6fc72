//! The error type.

use mpi::Rank;

/// Which rank failed, and why.
///
/// It has the same form on that rank and on the others:
///
/// ```
/// use reduce_mpi::Error;
///
/// fn had_no_items(error: &Error) -> bool {
///     matches!(error, Error::Reduction { cause: reducible::Error::Empty { .. }, .. })
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// A rank could not reduce its shard, or finish the whole.
    ///
    /// The cause is [`Empty`](reducible::Error::Empty) only if no rank has an item, and
    /// [`WrongFingerprint`](reducible::Error::WrongFingerprint) if the rank's reducer, item type or
    /// build is not that of rank 0.
    #[error("rank {rank}: {cause}")]
    Reduction {
        /// The rank that failed.
        rank: Rank,
        /// The error of the reduction on that rank.
        cause: reducible::Error,
    },

    /// Another rank panicked.
    #[error("rank {rank} panicked: {message}")]
    Panicked {
        /// The rank that panicked.
        rank: Rank,
        /// The panic's message.
        message: String,
    },

    /// A rank named a root that the communicator does not have.
    #[error("rank {rank} named the root {root}, which is no rank of the communicator")]
    NoSuchRoot {
        /// The rank that named the root.
        rank: Rank,
        /// The root that was named.
        root: Rank,
    },

    /// A rank named another root than rank 0, or only one of the two called `all_reduce`.
    #[error("rank {rank} and rank 0 differ in their roots, or in calling `reduce` or `all_reduce`")]
    DifferentRoot {
        /// The rank that differs from rank 0.
        rank: Rank,
    },

    /// Another rank had an error that this one cannot decode, because it runs a different version of
    /// this library.
    #[error("rank {rank}: {message}")]
    Other {
        /// The rank that failed.
        rank: Rank,
        /// The text of that rank's error.
        message: String,
    },
}

impl Error {
    /// Returns the rank that failed.
    pub fn rank(&self) -> Rank {
        match *self {
            Self::Reduction { rank, .. }
            | Self::Panicked { rank, .. }
            | Self::NoSuchRoot { rank, .. }
            | Self::DifferentRoot { rank }
            | Self::Other { rank, .. } => rank,
        }
    }
}
