//! The rounds of a grouped reduction. `Shard` makes their messages, and this file carries them.

use mpi::Rank;
use reducible::__private::Shard;
use reducible::{Batches, Pipeline, Query, Reducer, Source};

use crate::Error;
use crate::team::Team;

/// Runs a reduction, and returns its results on `root`, or on every rank if `root` is `None`.
#[allow(clippy::type_complexity)]
pub(crate) fn run<S: Source, P: Pipeline<S::Item>, G: Batches, R: Reducer<P::Item>>(
    mut team: Team,
    root: Option<Rank>,
    query: &Query<S, P, G>,
    reducer: R,
) -> Result<Option<Vec<G::Entry<R::Output>>>, Error> {
    let rank = team.rank;
    let shard = team.attempt(|| Shard::new(query, reducer, rank as usize));
    let summary = shard.as_ref().and_then(|shard| team.attempt(|| shard.summary()));
    let summaries = team.exchange(|_| summary.as_deref())?;
    let mut shard = shard.expect("no rank has failed");

    let counts = round(&mut team, || shard.counts(&summaries))?;
    let starts = round(&mut team, || shard.starts(&counts))?;
    let pieces = round(&mut team, || shard.pieces(&starts))?;

    let gets_results = |rank| root.is_none_or(|root| root == rank);
    let own = team.attempt(|| shard.finish(pieces));
    let results = team.exchange(|to| own.as_deref().filter(|_| gets_results(to)))?;
    let entries = gets_results(rank).then(|| team.attempt(|| shard.results(&results))).flatten();
    team.agree().map(|()| entries)
}

/// Sends each rank its message of those that `step` makes, and returns the message of each.
fn round(
    team: &mut Team,
    step: impl FnOnce() -> Result<Vec<Vec<u8>>, reducible::Error>,
) -> Result<Vec<Vec<u8>>, Error> {
    let messages = team.attempt(step);
    team.exchange(|to| messages.as_ref().map(|messages| &messages[to as usize][..]))
}
