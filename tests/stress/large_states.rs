//! The largest items and states, on the stacks that rayon gives its workers.

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use reducible::prelude::*;
use reducible::{Error, Partial};

use crate::tree::{expected, items};

const WORDS: usize = 1024;

/// Long enough for tasks.
const LEN: usize = (1 << 17) + 33;

/// An ordered state of 8 KiB, which is passed by value.
#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Wide([u64; WORDS]);

#[device]
impl Monoid for Wide {
    fn identity() -> Self {
        Wide([0; WORDS])
    }

    fn combine(mut self, next: Self) -> Self {
        self.0[0] = self.0[0].wrapping_mul(3).wrapping_add(next.0[0]);
        self.0[WORDS - 1] ^= next.0[0];
        self
    }
}

#[device]
fn wide(x: u32) -> Wide {
    let mut wide = Wide::identity();
    wide.0[0] = x.into();
    wide
}

fn every_kind<R: Reducer<u32, Output: PartialEq>>(reducer: R) -> Result<(), Error> {
    assert_eq!(size_of::<R::State>(), 8192);
    let (xs, cpu) = (items(1, LEN), &Engine::cpu());
    let (all, whole) = (|| over(&xs).on(cpu), expected(&xs, reducer));
    assert!(all().reduce(reducer)? == whole);
    assert!(all().segments([0, LEN]).reduce(reducer)? == [whole]);
    assert!(all().by_key(vec![0_u8; LEN], 1).reduce(reducer)? == [whole]);
    assert!(all().runs(vec![5_u8; LEN]).reduce(reducer)? == [(5, whole)]);
    assert!(all().strided(0, &[LEN, 2], &[1, 0]).axes(&[0]).reduce(reducer)? == [whole; 2]);
    let bytes = all().partial(reducer, 0)?.to_bytes();
    assert!(Partial::from_bytes(reducer, &bytes)?.finish()? == whole);
    Ok(())
}

/// Several calls in a small pool, whose workers take up each other's tasks on top of their own.
fn on_workers(call: impl Fn() -> Result<(), Error> + Sync) -> Result<(), Error> {
    let pool = ThreadPoolBuilder::new().num_threads(3).stack_size(2 << 20).build().unwrap();
    pool.install(|| (0..2).into_par_iter().try_for_each(|_| call()))
}

#[test]
fn an_ordered_state_fits_the_stack() -> Result<(), Error> {
    on_workers(|| every_kind(mapped(device_fn!(|x: u32| wide(x)), Combine)))
}

#[test]
fn a_table_beside_an_ordered_member_fits_the_stack() -> Result<(), Error> {
    let table = Histogram::<{ WORDS - 4 }>::new(0.0..=5e9)?;
    on_workers(|| every_kind(mapped(device_fn!(|x: u32| f64::from(x)), (table, Sum))))
}

#[test]
fn the_largest_items_fit_the_stack() -> Result<(), Error> {
    on_workers(|| {
        let xs = vec![wide(1); 600];
        let piece = over(&xs).on(&Engine::cpu()).partial(Combine, 5)?;
        assert_eq!(Partial::<Wide, _>::from_bytes(Combine, &piece.to_bytes())?.range().len(), 600);
        let columns = over(&xs).on(&Engine::cpu()).shape(&[300, 2]).axes(&[0]).combine()?;
        assert!(columns == [over(&xs[..300]).on(&Engine::cpu()).combine()?; 2]);
        Ok(())
    })
}

/// Counts its items in the first word of a state that fills the limit.
#[derive(Clone, Copy, Reducible)]
struct Counting<S>(S);

impl<S: Reducible + AsMut<[u64]>> Reducer<u32> for Counting<S> {
    type State = S;
    type Output = u64;
    const NEEDS_ITEMS: bool = true;

    fn identity(&self) -> S {
        self.0
    }

    fn push(&self, state: &mut S, _: u32, _: usize) {
        state.as_mut()[0] += 1;
    }

    fn merge(&self, state: &mut S, &(mut next): &S) {
        state.as_mut()[0] += next.as_mut()[0];
    }

    fn finish(&self, mut state: S) -> u64 {
        state.as_mut()[0]
    }
}

#[derive(Clone, Copy, Reducible)]
#[repr(align(16384))]
struct Aligned([u64; 1]);

impl AsMut<[u64]> for Aligned {
    fn as_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }
}

#[test]
fn a_state_at_the_limit_has_room_for_a_flag_and_a_key() -> Result<(), Error> {
    fn check(reducer: impl Reducer<u32, Output = u64>) -> Result<(), Error> {
        let (xs, cpu) = ([1_u32; 100], &Engine::cpu());
        let kept = || over(&xs).on(cpu).filter(|x: u32| x > 0);
        assert_eq!(kept().reduce(reducer)?, 100);
        assert_eq!(kept().runs(&xs).reduce(reducer)?, [(1, 100)]);
        assert_eq!(kept().partial(reducer, 0)?.finish()?, 100);
        Ok(())
    }

    check(Counting([0_u64; 2 * WORDS + 32]))?;
    check(Counting(Aligned([0])))
}

/// The recursion is as deep as the tree, and one thread descends all of it to reach the first item.
#[test]
fn the_deepest_tree_fits_the_stack() {
    let pool = ThreadPoolBuilder::new().num_threads(1).stack_size(2 << 20).build().unwrap();
    let stop = |_: u64| -> Wide { std::panic::resume_unwind(Box::new("reached")) };
    let longest = || over(0..1_u64 << 44).on(&Engine::cpu()).map(stop).combine().is_ok();
    let panic = pool.install(|| std::panic::catch_unwind(longest)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"reached"));
}
