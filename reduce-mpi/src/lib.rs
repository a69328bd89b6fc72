//! The reductions of [`reducible`] across MPI ranks, with the same bits for any number of ranks.
//!
//! Each rank holds a shard of one sequence, in the order of the ranks. A shard may have any length,
//! even 0, and it runs on the CPU or GPU that its query says. Indices count from the start of the
//! whole sequence.
//!
//! ```no_run
//! use reduce_mpi::mpi::{self, Threading, traits::Communicator};
//! use reducible::prelude::*;
//!
//! let (universe, _) = mpi::initialize_with_threading(Threading::Funneled).expect("MPI starts once");
//! let world = universe.world();
//! let shard = vec![0.1_f32; 1000 * world.rank() as usize];
//!
//! let squares = over(&shard).map(device_fn!(|x: f32| x * x));
//! let sum = reduce_mpi::all_reduce(&world, squares, Sum)?;
//!
//! if let Some(largest) = reduce_mpi::reduce(&world, 0, over(&shard), Optional(ArgMax))? {
//!     println!("{sum} {largest:?}"); // on rank 0 alone
//! }
//! # Ok::<(), reduce_mpi::Error>(())
//! ```
//!
//! # Groups
//!
//! A shard may have `group_by`, `by_key`, or `axes` that include the first. The results are then those of the whole, whichever
//! ranks have a group's items. With one row on each rank, that is an all-reduce of vectors.
//!
//! ```no_run
//! # use reduce_mpi::mpi::{self, Threading};
//! # use reducible::prelude::*;
//! # let (universe, _) = mpi::initialize_with_threading(Threading::Funneled).expect("MPI starts once");
//! # let world = universe.world();
//! let (prices, customers) = ([2.5_f64, 4.0], [9001_u64, 17]);
//! let totals: Vec<(u64, f64)> = reduce_mpi::all_reduce(&world, over(&prices).group_by(&customers), Sum)?;
//!
//! // This rank has the gradients of two examples.
//! let gradients = vec![0.1_f32; 2 * 1000];
//! let mean: Vec<f32> = reduce_mpi::all_reduce(&world, over(&gradients).shape(&[2, 1000]).axes(&[0]), Mean)?;
//! # Ok::<(), reduce_mpi::Error>(())
//! ```
//!
//! # Calls
//!
//! Every rank of the communicator makes the same calls in the same order, from the same build of the
//! program. Their reducers, item types, groupings and roots must be those of rank 0, which is checked. Their
//! sources and adaptors may differ.
//!
//! A call works on its own duplicate of the communicator, so it takes none of your messages. It costs
//! a fixed number of small collectives, and O(log ranks) messages on a rank to merge the results. With groups,
//! each rank merges a share of them, and exchanges up to five messages with every other.
//!
//! # Threads
//!
//! Start MPI with `Threading::Funneled` or above, so that a rank can reduce its shard on several threads.
//! Only the calling thread calls MPI. `mpi::initialize()` asks for `Threading::Single`, which allows
//! no other thread, so the calling one then reduces the shard alone.
//!
//! # Failures
//!
//! A call fails on all ranks or on none, and the communicator stays usable. A rank that fails gets its
//! own [`Error`], or resumes its own panic. The others get the error of the lowest rank that failed.
//!
//! A failure of MPI itself ends the job, whatever the communicator's error handler, because the ranks could
//! no longer agree on an outcome. Only a failure to duplicate the communicator goes to that handler first.

mod communicator;
mod error;
mod groups;
mod steps;
mod team;
mod wire;

pub use mpi;
use mpi::Rank;
use mpi::traits::Communicator;
use reducible::{Pipeline, Query, Reducer, Shards, Source};

pub use crate::error::Error;

/// Reduces the shards of all ranks as one sequence, and gives every rank the result.
///
/// # Errors
///
/// An [`Error`] on every rank if any of them [fails](crate#failures).
///
/// # Panics
///
/// If this rank's adaptors or reducer panic, or `communicator` is an intercommunicator.
pub fn all_reduce<S: Source, P: Pipeline<S::Item>, G: Shards, R: Reducer<P::Item>>(
    communicator: &(impl Communicator + ?Sized),
    shard: Query<S, P, G>,
    reducer: R,
) -> Result<G::Of<R::Output>, Error> {
    let output = G::hand_to(
        shard,
        reducer,
        steps::Call { team: team::Team::new(communicator), root: None },
    )?;
    Ok(output.expect("with no root, every rank has the result"))
}

/// Reduces the shards of all ranks as one sequence, and gives `root` the result. The others get `None`.
///
/// # Errors
///
/// An [`Error`] on every rank if any of them [fails](crate#failures), so all wait for the root.
///
/// # Panics
///
/// If this rank's adaptors or reducer panic, or `communicator` is an intercommunicator.
pub fn reduce<S: Source, P: Pipeline<S::Item>, G: Shards, R: Reducer<P::Item>>(
    communicator: &(impl Communicator + ?Sized),
    root: Rank,
    shard: Query<S, P, G>,
    reducer: R,
) -> Result<Option<G::Of<R::Output>>, Error> {
    G::hand_to(
        shard,
        reducer,
        steps::Call { team: team::Team::new(communicator), root: Some(root) },
    )
}
