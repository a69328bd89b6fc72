//! The checks of every call, and the steps of one without groups: find each shard's start, reduce it, merge in a tree, and finish.

use mpi::environment::threading_support;
use mpi::{Rank, Threading};
use reducible::__private::{Exchange, without_helpers};
use reducible::{Batches, Partial, Pipeline, Query, Reducer, Reducible, Source};

use crate::team::Team;
use crate::{Error, groups};

/// One call of a rank. Its results go to `root`, or to every rank if that is `None`.
pub(crate) struct Call {
    pub(crate) team: Team,
    pub(crate) root: Option<Rank>,
}

impl Exchange for Call {
    type Error = Error;

    fn whole<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        mut self,
        shard: Query<S, P>,
        reducer: R,
    ) -> Result<Option<R::Output>, Error> {
        self.check(false)?;
        within_threading(|| whole(self.team, self.root, shard, reducer))
    }

    fn groups<S: Source, P: Pipeline<S::Item>, G: Batches, R: Reducer<P::Item>>(
        mut self,
        shard: Query<S, P, G>,
        reducer: R,
    ) -> Result<Option<Vec<G::Entry<R::Output>>>, Error> {
        self.check(true)?;
        within_threading(|| groups::run(self.team, self.root, &shard, reducer))
    }
}

impl Call {
    /// Checks that all ranks will take the same steps.
    fn check(&mut self, has_groups: bool) -> Result<(), Error> {
        let Self { team, root } = self;
        check_root(team, *root);
        if team.value_of(0, has_groups.into()) != i64::from(has_groups) {
            let cause = reducible::Error::BadShape(
                "only one of this shard and that of rank 0 has groups".into(),
            );
            team.fail(Error::Reduction { rank: team.rank, cause });
        }
        team.agree()
    }
}

/// Does `work` on the calling thread alone, if MPI allows no other.
fn within_threading<O>(work: impl FnOnce() -> O) -> O {
    match threading_support() {
        Threading::Single => without_helpers(work),
        _ => work(),
    }
}

fn whole<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
    mut team: Team,
    root: Option<Rank>,
    shard: Query<S, P>,
    reducer: R,
) -> Result<Option<R::Output>, Error> {
    let len = team.attempt(|| reducible::__private::len(&shard));
    team.agree()?;

    let start = team.sum_below(len.expect("no rank has failed"));
    let own = team.attempt(|| shard.partial(reducer, start));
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
