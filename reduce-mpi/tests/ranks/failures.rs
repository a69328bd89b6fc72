//! A failure on one rank reaches all, and the next call works.

use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use reduce_mpi::mpi::topology::SimpleCommunicator;
use reduce_mpi::mpi::{Rank, traits::Communicator};
use reduce_mpi::{Error, all_reduce, reduce};
use reducible::Error::{Empty, TooLong, UnequalLengths, WrongFingerprint};
use reducible::prelude::*;
use reducible::{Pipeline, Query, Source};

pub const PLANNED: &str = "a planned panic";

pub fn run(world: &SimpleCommunicator) {
    for root in [None, Some(0), Some(world.size() - 1)] {
        let call = Call { world, root };
        no_rank_has_items(call);
        every_rank_has_its_own_error(call);
        for culprit in 0..world.size() {
            bad_input(call, culprit);
            bad_root(call, culprit);
            panics(call, culprit);
            if culprit > 0 {
                differs_from_rank_0(call, culprit);
            }
        }
    }
}

/// A call of `reduce` if there is a root, and otherwise of `all_reduce`.
#[derive(Clone, Copy)]
struct Call<'a> {
    world: &'a SimpleCommunicator,
    root: Option<Rank>,
}

impl Call<'_> {
    /// Returns the error of a call, or `None` if the call resumed the planned panic.
    fn failure<S: Source, P: Pipeline<S::Item>, R: Reducer<P::Item>>(
        self,
        shard: Query<S, P>,
        reducer: R,
    ) -> Option<Error> {
        let (world, shard) = (self.world, shard.on(&Engine::cpu()));
        let outcome = catch_unwind(AssertUnwindSafe(|| match self.root {
            Some(root) => reduce(world, root, shard, reducer).err(),
            None => all_reduce(world, shard, reducer).err(),
        }));
        let next = all_reduce(world, over(&[1, 2]).on(&Engine::cpu()), Count);
        assert_eq!(next, Ok(2 * world.size() as usize));
        outcome.ok().map(|error| error.expect("the call fails"))
    }
}

fn no_rank_has_items(call: Call) {
    let rank = call.root.unwrap_or(call.world.rank());
    let found = call.failure(over(&[0_u32; 0]), Max);
    assert_eq!(found, Some(Error::Reduction { rank, cause: Empty { group: None } }));
}

fn every_rank_has_its_own_error(call: Call) {
    let rank = call.world.rank();
    let found = Call { root: Some(-1 - rank), ..call }.failure(over(&[1_u32]), Max);
    assert_eq!(found, Some(Error::NoSuchRoot { rank, root: -1 - rank }));
}

fn bad_input(call: Call, culprit: Rank) {
    let (items, is_culprit) = ([1_u32; 40], call.world.rank() == culprit);
    let other = if is_culprit { 39 } else { 40 };
    let found = call.failure(over((&items[..], &items[..other])), Count);
    let cause = UnequalLengths { first: 40, other: 39 };
    assert_eq!(found, Some(Error::Reduction { rank: culprit, cause }));

    let found = call.failure(over(0..if is_culprit { usize::MAX } else { 0 }), Count);
    assert!(matches!(found, Some(Error::Reduction { cause: TooLong { .. }, .. })), "{found:?}");
}

fn bad_root(call: Call, culprit: Rank) {
    for root in [-1, call.world.size()] {
        let own = if call.world.rank() == culprit { Some(root) } else { call.root };
        let found = Call { root: own, ..call }.failure(over(&[1_u32]), Max);
        assert_eq!(found, Some(Error::NoSuchRoot { rank: culprit, root }));
    }
}

fn differs_from_rank_0(call: Call, culprit: Rank) {
    let (items, is_culprit) = ([1; 16], call.world.rank() == culprit);
    for other in [None, Some(0), Some(1)].into_iter().filter(|&other| other != call.root) {
        let root = if is_culprit { other } else { call.root };
        let found = Call { root, ..call }.failure(over(&items), Max);
        assert_eq!(found, Some(Error::DifferentRoot { rank: culprit }));
    }

    let expected = Some(Error::Reduction { rank: culprit, cause: WrongFingerprint });
    let of_type =
        if is_culprit { call.failure(over(&items), Min) } else { call.failure(over(&items), Max) };
    assert_eq!(of_type, expected);
    assert_eq!(call.failure(over(&items), Fragile { field: is_culprit }), expected);
}

const PUSH: u8 = 1;
const MERGE: u8 = 2;
const FINISH: u8 = 3;

/// The method of `Fragile` that panics on this rank.
static BROKEN: AtomicU8 = AtomicU8::new(0);

fn enter(method: u8) {
    if BROKEN.load(Relaxed) == method {
        panic_any(PLANNED);
    }
}

/// A reducer that gives the last item. Its `merge` can panic only where the items change, which is
/// between shards.
#[derive(Clone, Copy, Reducible)]
struct Fragile {
    field: bool,
}

impl Reducer<Rank> for Fragile {
    type State = Option<Rank>;
    type Output = Option<Rank>;

    fn identity(&self) -> Option<Rank> {
        None
    }

    fn push(&self, state: &mut Option<Rank>, item: Rank, _index: usize) {
        enter(PUSH);
        *state = Some(item);
    }

    fn merge(&self, state: &mut Option<Rank>, next: &Option<Rank>) {
        if state.zip(*next).is_some_and(|(last, next)| last != next) {
            enter(MERGE);
        }
        *state = next.or(*state);
    }

    fn finish(&self, state: Option<Rank>) -> Option<Rank> {
        enter(FINISH);
        state
    }
}

fn panics(call: Call, culprit: Rank) {
    let rank = call.world.rank();
    let merges = culprit % 2 == 0 && culprit + 1 < call.world.size();
    let finishes = call.root.is_none_or(|root| root == culprit);
    for (method, is_reached) in [(PUSH, true), (MERGE, merges), (FINISH, finishes)] {
        if is_reached {
            BROKEN.store(if rank == culprit { method } else { 0 }, Relaxed);
            let found = call.failure(over(&[rank; 64]), Fragile { field: false });
            let error = Error::Panicked { rank: culprit, message: PLANNED.into() };
            assert_eq!(found, (rank != culprit).then_some(error), "method {method}");
        }
    }
    BROKEN.store(0, Relaxed);
}
