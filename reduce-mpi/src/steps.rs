//! The steps of a reduction: find each shard's start, reduce it, merge in a tree, and finish.

use mpi::environment::threading_support;
use mpi::{Rank, Threading};
use reducible::__private::without_helpers;
use reducible::{Partial, Pipeline, Query, Reducer, Reducible, Source};

use crate::Error;
use crate::team::Team;

/// Runs a reduction, and returns its result on `root`, or on every rank if `root` is `None`.
pub(crate) fn run<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
    mut team: Team,
    root: Option<Rank>,
    shard: Query<S, P>,
    reducer: R,
) -> Result<Option<R::Output>, Error> {
    check_root(&mut team, root);
    let len = team.attempt(|| reducible::__private::len(&shard));
    team.agree()?;

    let start = team.sum_below(len.expect("no rank has failed"));
    let own = team.attempt(|| match threading_support() {
        Threading::Single => without_helpers(|| shard.partial(reducer, start)),
        _ => shard.partial(reducer, start),
    });
    check_reducer(&mut team, own.as_ref(), reducer);
    let total = merge(&mut team, own, reducer);
    let total = deliver(&team, root, total);
    let output = total.and_then(|bytes| {
        team.attempt(|| Partial::<P::Item, R>::from_bytes(reducer, &bytes)?.finish())
    });
    team.agree().map(|()| output)
}

fn check_root(team: &mut Team, root: Option<Rank>) {
    let (rank, own) = (team.rank, root.map_or(i64::MIN, i64::from));
    if let Some(root) = root.filter(|root| !(0..team.size).contains(root)) {
        team.fail(Error::NoSuchRoot { rank, root });
    }
    let first = team.value_of(0, own);
    // If rank 0 has named a bad root, the ranks that differ from it are not at fault.
    if own != first && (first == i64::MIN || (0..team.size.into()).contains(&first)) {
        team.fail(Error::DifferentRoot { rank });
    }
}

/// Checks that each rank has the reducer of rank 0, by having each decode the partial result of
/// rank 0. A merge would also notice a different reducer, but would blame the rank that receives
/// it.
fn check_reducer<T: Reducible, R: Reducer<T>>(
    team: &mut Team,
    own: Option<&Partial<T, R>>,
    reducer: R,
) {
    let first = to_bytes(team, own.filter(|_| team.rank == 0));
    if let Some(first) = team.broadcast(0, first) {
        team.attempt(|| Partial::<T, R>::from_bytes(reducer, &first));
    }
}

/// Merges in a binomial tree. Rank 0 gets the bytes of the whole, unless a rank has failed.
fn merge<T: Reducible, R: Reducer<T>>(
    team: &mut Team,
    mut own: Option<Partial<T, R>>,
    reducer: R,
) -> Option<Vec<u8>> {
    let (rank, size) = (team.rank, team.size);
    let steps = (0..rank.trailing_zeros().min(Rank::BITS - 1)).map(|level| 1 << level);
    for step in steps.take_while(|&step| step < size - rank) {
        own = own.zip(team.receive(rank + step)).and_then(|(mut own, next)| {
            team.attempt(|| own.merge(&Partial::from_bytes(reducer, &next)?).map(|()| own))
        });
    }
    let bytes = to_bytes(team, own.as_ref());
    if rank == 0 {
        return bytes;
    }
    team.send(rank & (rank - 1), bytes);
    None
}

/// Sends `total` from rank 0 to the ranks that finish it.
fn deliver(team: &Team, root: Option<Rank>, total: Option<Vec<u8>>) -> Option<Vec<u8>> {
    match root {
        None => team.broadcast(0, total),
        Some(0) => total,
        Some(root) if team.rank == 0 => {
            team.send(root, total);
            None
        }
        Some(root) if team.rank == root => team.receive(0),
        Some(_) => None,
    }
}

fn to_bytes<T: Reducible, R: Reducer<T>>(
    team: &mut Team,
    partial: Option<&Partial<T, R>>,
) -> Option<Vec<u8>> {
    partial.and_then(|partial| team.attempt(|| Ok(partial.to_bytes())))
}
