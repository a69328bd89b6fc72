//! Host memory that runs out is an error wherever the user sets the size, and the next call works.

use reducible::prelude::*;
use reducible::{Error, check};

use crate::address_space::with_spare_bytes;
use crate::child;

const MIB: usize = 1 << 20;

/// Without the first, glibc serves a failed allocation from the reserve of another thread's arena.
const ENVIRONMENT: [(&str, &str); 2] = [("MALLOC_ARENA_MAX", "1"), ("RAYON_NUM_THREADS", "1")];

/// `call` fails with so many spare MiB.
#[track_caller]
fn runs_out<O>(spare_mib: usize, call: impl FnOnce() -> Result<O, Error>) {
    let outcome = with_spare_bytes(spare_mib * MIB, || call().map(drop));
    assert!(matches!(outcome, Err(Error::HostOutOfMemory { .. })), "{outcome:?}");
    assert_eq!(over(&[1_u8, 2]).by_key([1, 0], 2).sum(), Ok(vec![2, 1]));
}

#[test]
fn copies() {
    child::in_environment(&ENVIRONMENT, || {
        let items = vec![0_u8; 64 * MIB];
        let buffer = Engine::cpu().upload(&items).unwrap();
        runs_out(16, || Engine::cpu().upload(&items));
        runs_out(16, || buffer.to_vec());
        runs_out(16, || check::backends_agree(over(&items), Sum));
    });
}

#[test]
fn results() {
    child::in_environment(&ENVIRONMENT, || {
        let (items, offsets) = (vec![0_u8; 8 * MIB], vec![0_u8; 8 * MIB]);
        runs_out(16, || over(&items).axes(&[]).sum());
        runs_out(16, || over(&items).segments(&offsets).sum());
        runs_out(16, || over(&[1_u8]).by_key([0], 100_000_000).count());
    });
}

/// In each call the results fit, and the working memory does not.
#[test]
fn working_memory() {
    child::in_environment(&ENVIRONMENT, || {
        let (items, keys) = (vec![0.0_f64; 8 * MIB], vec![0_u8; 8 * MIB]);
        // A table of states, the counts of a partition, its rows, and the leaves that stand in for those.
        runs_out(48, || over(&items).by_key(&keys, 4 * MIB).count());
        runs_out(48, || over(&[1.0_f64]).by_key([0], 4 * MIB).sum());
        runs_out(16, || over(&items).by_key(&keys, 1).map(|x| [x; 64]).sum());
        runs_out(2, || over(&items).by_key(&keys, 1).sum());
        // The offsets of runs.
        let alternating = [0_u8, 1].repeat(2 * MIB);
        runs_out(16, || over(&alternating).runs(&alternating).count());
    });
}

#[test]
#[ignore = "needs a GPU"]
fn copies_from_and_to_the_gpu() {
    child::in_environment(&ENVIRONMENT, || {
        let (gpu, items) = (Engine::cuda(0).unwrap(), vec![0_u8; 256 * MIB]);
        let buffer = gpu.upload(&items).unwrap();
        runs_out(16, || buffer.to_vec());
        runs_out(16, || check::backends_agree(over(&buffer), Sum));
        let with_gaps = ndarray::ArrayView1::from(&items[..]).slice_move(ndarray::s![..;2]);
        runs_out(16, || over(&with_gaps).on(&gpu).sum());
        assert_eq!(over(&buffer).sum(), Ok(0));
    });
}
