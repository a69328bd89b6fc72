//! `kernel::source`, within hand-written kernels.
//!
//! Tests that need a GPU, NVRTC or nvcc have `gpu`, `nvrtc` or `nvcc` in their name, and are ignored
//! unless asked for: `cargo test --test own_kernels -- --ignored gpu`.

mod gpu;
mod monoids;

use std::fmt::Debug;

use bytemuck::{Pod, bytes_of};
use fastrand::Rng;
use reduce_cuda::Nvrtc;
use reducible::num_complex::Complex32;
use reducible::prelude::*;
use reducible::{Error, kernel};

use crate::gpu::{Kernels, Shape, nvcc};
use crate::monoids::{Best, Large, Total, Trace, source};

/// Combining it is a fault.
const POISON: Trace = Trace { wide: 0.0, narrow: 0.0, hash: 0, factor: 3 };

fn trace(rng: &mut Rng) -> Trace {
    Trace { wide: rng.f64(), narrow: rng.f32(), hash: rng.u16(..), factor: rng.u16(..3) }
}

/// The documented order.
fn tree<M: Monoid>(values: &[M]) -> M {
    match values {
        [] => M::identity(),
        [only] => *only,
        _ => {
            let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
            tree(left).combine(tree(right))
        }
    }
}

/// Compares each thread's results with `expected` of the values of its block and of its warp.
fn sweep<M: Pod + Debug>(
    (kernels, name): (&Kernels, &str),
    items: &[M],
    counts: &[u32],
    shape: Shape,
    expected: impl Fn(&[M]) -> (M, bool),
) {
    let threads = items.len() - 1;
    for is_dynamic in [false, true] {
        let found = kernels.sweep(name, items, counts, shape, is_dynamic);
        for (&count, found) in counts.iter().zip(found.chunks(2 * threads)) {
            let valid = &items[..threads.min(count as usize)];
            let (block, mut warps) = (expected(valid), valid.chunks(32));
            for (number, found) in found.chunks(2 * 32).enumerate() {
                let warp = expected(warps.next().unwrap_or_default());
                for (found, expected) in found.iter().zip([&block, &warp].into_iter().cycle()) {
                    assert!(
                        (bytes_of(&found.0), found.1) == (bytes_of(&expected.0), expected.1),
                        "{found:?} is not {expected:?} in warp {number} of {shape:?}, with a count \
                         of {count}; dynamic: {is_dynamic}"
                    );
                }
            }
        }
    }
}

fn follows_the_tree(kernels: &Kernels) {
    let mut rng = Rng::with_seed(1);
    let lines = [1, 31, 32, 33, 100, 1000, 1024].map(|threads| (threads, 1, 1));
    for shape in lines.into_iter().chain([(1, 33, 1), (5, 3, 7), (3, 7, 47), (16, 8, 8)]) {
        let threads = shape.0 * shape.1 * shape.2;
        let items: Vec<_> = (0..threads).map(|_| trace(&mut rng)).chain([POISON]).collect();
        // A large block takes the counts at its two ends, and some between.
        let is_taken = |&count: &u32| threads < 128 || count < 3 || count % 73 == 0;
        let ends = [threads - 1, threads, threads + 1, 32, 33, 512, 513, u32::MAX];
        let counts: Vec<_> = (0..threads).filter(is_taken).chain(ends).collect();
        sweep((kernels, "trace"), &items, &counts, shape, |values| (tree(values), false));
    }
    let items: Vec<_> = (0..=70).map(|_| Large([(); _].map(|()| rng.u64(..)))).collect();
    sweep((kernels, "large"), &items, &[0, 1, 33, 70], (7, 5, 2), |values| (tree(values), false));
}

fn reports_faults(kernels: &Kernels) {
    let mut rng = Rng::with_seed(2);
    // The last is alone in its warp, so only the merge of the warps meets it.
    for place in [0, 45, 96] {
        let mut items: Vec<_> = (0..=97).map(|_| trace(&mut rng)).collect();
        items[place] = POISON;
        sweep((kernels, "trace"), &items, &[97, 45, 1, 46, 96], (97, 1, 1), |values| {
            match values.len() > 1 && values.iter().any(|value| value.factor == POISON.factor) {
                true => (Trace::identity(), true),
                false => (tree(values), false),
            }
        });
    }
}

fn finds_the_best_of_25200(kernels: &Kernels) {
    let mut rng = Rng::with_seed(3);
    // Every score is below zero, and the best is tied.
    let candidate = |id| Best { score: -1.0 - rng.f32(), id, corners: [id as f32; 4] };
    let mut items: Vec<_> = (0..25_200).map(candidate).collect();
    (items[25_101].score, items[25_199].score) = (-0.5, -0.5);
    let blocks = kernels.blocks("best", &items, 1000);
    assert_eq!(blocks, items.chunks(1000).map(tree).collect::<Vec<_>>());
    assert_eq!(kernels.blocks("best", &blocks, 1000), [items[25_101]]);
}

fn sums_2048_complex_numbers(kernels: &Kernels) {
    let blocks = kernels.blocks("total", &[Total(Complex32::new(1.0, 1.0)); 2048], 1024);
    assert_eq!(kernels.blocks("total", &blocks, 1024), [Total(Complex32::new(2048.0, 2048.0))]);
}

fn names_fields(kernels: &Kernels) {
    let half = reducible::half::f16::from_f32(33.0).to_bits().into();
    assert_eq!(kernels.fields(), [33, 66, 31, 99, 132, 5, half, 16.5_f32.to_bits()]);
}

fn run_all(kernels: &Kernels) {
    names_fields(kernels);
    sums_2048_complex_numbers(kernels);
    finds_the_best_of_25200(kernels);
    follows_the_tree(kernels);
    reports_faults(kernels);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_runs_the_kernels() {
    run_all(&Kernels::from_nvrtc());
}

#[test]
#[ignore = "needs a GPU and nvcc"]
fn gpu_runs_the_kernels_from_the_toolkit_with_default_options() {
    run_all(&Kernels::from_nvcc());
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_compiles_the_kernels() -> Result<(), Error> {
    let (nvrtc, source) = (Nvrtc::load(None)?, source());
    for architecture in [75, nvrtc.architectures().into_iter().max().unwrap()] {
        assert!(nvrtc.compile(&source, architecture)?.starts_with(b"\x7fELF"));
    }
    // As for a compiler without `__int128`.
    assert!(nvrtc.compile(&format!("#define RS_NO_INT128\n{source}"), 75)?.starts_with(b"\x7fELF"));
    Ok(())
}

#[test]
#[ignore = "needs nvcc"]
fn nvcc_fuses_nothing_and_warns_of_nothing() {
    let ptx = nvcc(&["-ptx", "-arch=sm_90", "--fmad=true", "-Werror=all-warnings"]);
    let ptx = String::from_utf8(ptx).unwrap();
    assert!(ptx.contains("mul.rn.f32") && ptx.contains("mul.rn.f64"));
    // The assembler may fuse a multiplication that names no rounding.
    assert!(!ptx.contains("fma.") && !ptx.contains("mul.f"));
}

#[test]
fn the_order_is_that_of_the_library_with_a_thread_for_each_leaf() -> Result<(), Error> {
    let mut rng = Rng::with_seed(4);
    let items: Vec<_> = (0..1500).map(|_| trace(&mut rng)).collect();
    let leaf = |items: &[Trace]| items.iter().copied().fold(Trace::identity(), Trace::combine);
    let leaves: Vec<_> = items.chunks(16).map(leaf).collect();
    assert_eq!(bytes_of(&tree(&leaves)), bytes_of(&over(&items).on(&Engine::cpu()).combine()?));
    Ok(())
}

#[test]
fn a_name_is_an_identifier_and_no_keyword() {
    for name in ["", "2d", "a b", "a::b", "größe", "a\0", "class", "xor_eq", "__device__"] {
        assert_eq!(kernel::source::<Total>(name), Err(Error::BadName(name.into())));
    }
    for name in ["a", "_a", "Sum2", "classes"] {
        assert!(kernel::source::<Total>(name).unwrap().contains(&format!("namespace {name} {{")));
    }
}

#[test]
fn a_monoid_without_device_code_is_refused() {
    #[derive(Clone, Copy, Reducible)]
    struct Plain(u32);

    impl Monoid for Plain {
        fn identity() -> Self {
            Plain(0)
        }

        fn combine(self, next: Self) -> Self {
            Plain(self.0 | next.0)
        }
    }

    assert!(matches!(kernel::source::<Plain>("plain"), Err(Error::HostOnly { .. })));
}
