//! Makes a job of each member of a reducer.

use std::cell::RefCell;

use reduce_core::Error;
use reduce_core::algebra::members::LongRanking;
use reduce_core::backend::{
    ErasedReducer, Field, Job, Member, MemberKind, Selection, Stage, Wanted,
};

/// Calls `each` with each member of the job's reducer and with the job for that member, which selects what is
/// `wanted` of a ranking. It stops at the first error.
pub fn for_each_member(
    job: &Job,
    wanted: fn(usize) -> Wanted<'static>,
    each: &mut dyn FnMut(&Member, &Job) -> Result<(), Error>,
) -> Result<(), Error> {
    let opaque = |reducer: &ErasedReducer| {
        let mut identities = Vec::new();
        reducer.for_each_field(&mut |field| {
            if let Field::Opaque(array) = field {
                identities.push(array.identity);
            }
        });
        identities
    };
    let (all, state) = (opaque(&job.reducer), RefCell::new((each, Ok(()))));
    job.reducer.for_each_member(&|member| {
        let (each, outcome @ Ok(())) = &mut *state.borrow_mut() else { return };
        let array = |identity| {
            job.captured[all
                .iter()
                .position(|&known| known == identity)
                .expect("a member has no slice of its own")]
        };
        let captured = Vec::from_iter(opaque(&member.reducer).into_iter().map(array));
        let job = Job { reducer: member.reducer, captured: &captured, ..*job };
        *outcome = match member.kind {
            MemberKind::Ranking(LongRanking { k, key_bits, .. }) => each(
                &member,
                &Job { stage: Stage::Select(&Selection { wanted: wanted(k), key_bits }), ..job },
            ),
            _ => each(&member, &job),
        };
    });
    state.into_inner().1
}
