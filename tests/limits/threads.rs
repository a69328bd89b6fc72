//! The library leaves rayon's global pool to the program, and needs no thread but the caller's.

use reducible::prelude::*;

use crate::address_space::with_spare_bytes;
use crate::child;
use crate::fork::in_forked_child;

/// Long enough for threads to take part.
const LEN: usize = 1 << 17;

fn reduces_long_inputs() {
    let (items, cpu) = (vec![1_u64; LEN], Engine::cpu());
    assert_eq!(over(&items).on(&cpu).sum(), Ok(LEN as u128));
    assert_eq!(over(&items).on(&cpu).by_key(&items, 2).count(), Ok(vec![0, LEN]));
}

fn thread_count() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

#[test]
fn the_global_pool_can_be_built_after_a_reduction() {
    child::in_environment(&[("RAYON_NUM_THREADS", "3")], || {
        let before = thread_count();
        reduces_long_inputs();
        assert_eq!(thread_count(), before + 3);
        rayon::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
        assert_eq!(rayon::current_num_threads(), 2);
    });
}

#[test]
fn a_call_within_a_pool_or_without_helpers_starts_no_thread() {
    child::in_environment(&[], || {
        rayon::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
        let before = thread_count();
        rayon::scope(|_| reduces_long_inputs());
        reducible::__private::without_helpers(reduces_long_inputs);
        assert_eq!(thread_count(), before);
    });
}

#[test]
fn a_process_that_cannot_make_threads_gets_its_results() {
    child::in_environment(&[("RUST_MIN_STACK", "268435456")], || {
        with_spare_bytes(64 << 20, || {
            assert!(std::thread::Builder::new().spawn(|| ()).is_err());
            reduces_long_inputs();
        });
    });
}

#[test]
fn a_forked_child_does_without_its_parents_threads() {
    child::in_environment(&[], || {
        reduces_long_inputs();
        in_forked_child((), |()| reduces_long_inputs());
    });
}
