//! The steps that reduce-mpi takes for groups, with all ranks in one thread.

use reducible::__private::Shard;
use reducible::{Batches, Error, Pipeline, Query, Reducer, Source};

fn each<T, O>(
    all: impl IntoIterator<Item = T>,
    step: impl FnMut(T) -> Result<O, Error>,
) -> Result<Vec<O>, Error> {
    all.into_iter().map(step).collect()
}

/// The results of the ranks that have these queries. Each message passes through `carry`.
pub fn across<S: Source, P: Pipeline<S::Item>, G: Batches, R: Reducer<P::Item>>(
    queries: impl Iterator<Item = Query<S, P, G>>,
    reducer: R,
    carry: &mut dyn FnMut(&mut Vec<u8>),
) -> Result<Vec<G::Entry<R::Output>>, Error> {
    let queries = Vec::from_iter(queries);
    // Takes the messages of each rank, and gives those for each. A rank with only one sends that to all.
    let mut deliver = |mut sent: Vec<Vec<Vec<u8>>>| {
        sent.iter_mut().flatten().for_each(&mut *carry);
        Vec::from_iter(
            (0..sent.len())
                .map(|to| Vec::from_iter(sent.iter().map(|from| from[to % from.len()].clone()))),
        )
    };
    let mut shards =
        each(queries.iter().enumerate(), |(rank, query)| Shard::new(query, reducer, rank))?;
    let summaries = deliver(each(&shards, |shard| Ok(vec![shard.summary()?]))?);
    let counts = deliver(each(shards.iter_mut().zip(&summaries), |(shard, summaries)| {
        shard.counts(summaries)
    })?);
    let starts = deliver(each(shards.iter().zip(&counts), |(shard, counts)| shard.starts(counts))?);
    let pieces = deliver(each(shards.iter().zip(&starts), |(shard, starts)| shard.pieces(starts))?);
    let results = deliver(each(shards.iter().zip(pieces), |(shard, pieces)| {
        Ok(vec![shard.finish(pieces)?])
    })?);
    shards[0].results(&results[0])
}
