//! Runs a reducer on a backend, in every way that must not change its result.

use std::any::type_name;
use std::fmt::Debug;
use std::sync::LazyLock;

use fastrand::Rng;
use reduce_core::data::bits;
use reduce_core::ir::Program;
use reduce_core::order::Oracle;
use reduce_core::{Backend, Error};
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{Cuda, Nvrtc, Tuning};
use reducible::__private::fuse;
use reducible::Function;
use reducible::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Every level that this chip has.
    Cpu,
    Gpu,
    /// Only compiles the kernels, for the oldest architecture and for Hopper.
    Nvrtc,
}

pub static GPU: LazyLock<Cuda> = LazyLock::new(|| Cuda::new(0).unwrap());
pub static NVRTC: LazyLock<Nvrtc> = LazyLock::new(|| Nvrtc::load(None).unwrap());

/// Fewer and shorter lengths, for a debug build or a sanitizer.
static QUICK: LazyLock<bool> =
    LazyLock::new(|| cfg!(debug_assertions) || std::env::var_os("SUITE_QUICK").is_some());

/// Launch shapes that reach, with short inputs, what the default reaches only with long ones.
const TUNINGS: [Tuning; 3] = [
    Tuning::DEFAULT,
    // Tiny blocks, and so several levels of tickets. They also run the code for old GPUs.
    Tuning { warps: 1, span_bytes: 0, block_bytes: 0, fan: 1, only_sm_75: true, ..Tuning::DEFAULT },
    // Long runs of tiles, in small steps.
    Tuning {
        warps: 2,
        step_bytes: 32,
        block_bytes: 1 << 30,
        blocks_per_multiprocessor: 0,
        ..Tuning::DEFAULT
    },
];

/// Every leaf, batch, tile, run, block and task holds a power of two of items. These lengths lie
/// on both sides of each, and of each with a ragged neighbour.
fn lengths(bytes_per_item: usize) -> Vec<usize> {
    // Just past where the CPU starts threads.
    let threaded = (512 << 10) / bytes_per_item + 21;
    if *QUICK {
        let few = [0, 1, 16, 17, 100, 511, 512, 1025, 2047, 4096, 8193, 19_000];
        return few.into_iter().filter(|&len| len < threaded).chain([threaded]).collect();
    }
    let powers =
        (5..=20).map(|exponent| 1 << exponent).filter(|len| len * bytes_per_item <= 4 << 20);
    let around =
        powers.flat_map(|len| [len - 1, len, len + 1, len + 16, len / 2 * 3 + 5, len / 8 * 7]);
    (0..=18).chain(around).chain([threaded]).collect()
}

/// Checks `reducer` against the oracle, on seeded items from `sample`, at all [`lengths`] and at
/// aligned and unaligned starts.
pub fn agree<T: Reducible, R: Reducer<T>>(
    target: Target,
    mut sample: impl FnMut(&mut Rng) -> T,
    reducer: R,
) {
    if target == Target::Nvrtc {
        return compile(Program::of::<T, R>(), &[false, true]);
    }
    // A large state makes each item cost as a large one does.
    let lengths = lengths(size_of::<T>().max(size_of::<R::State>() / 16));
    let mut rng = Rng::with_seed(7);
    let all: Vec<T> = (0..lengths.iter().max().unwrap() + 16).map(|_| sample(&mut rng)).collect();
    for (turn, len) in lengths.into_iter().enumerate() {
        for start in [0, turn % 15 + 1] {
            // The upload ends with the last item, so that a sanitizer sees any read past it.
            let expected = Oracle.reduce(&all[start..start + len], &reducer);
            let found = outputs(target, &TUNINGS, &all[..start + len], start, &reducer);
            compare(
                &expected,
                found,
                &format_args!("{}, {len} items from {start}", type_name::<(T, R)>()),
            );
        }
    }
}

/// Checks that `function` gives on each input what it gives when Rust calls it.
pub fn same_function<T: Reducible + Debug, F: Function<T>>(
    target: Target,
    inputs: &[T],
    function: F,
) {
    let query = over(inputs).map(function);
    let reducer = fuse(&query, Last);
    if target == Target::Nvrtc {
        return compile(program_of(&reducer), &[false]);
    }
    for input in inputs.iter().step_by(if *QUICK { inputs.len() / 24 * 2 + 1 } else { 1 }) {
        let found = outputs(target, &TUNINGS[..1], &[*input], 0, &reducer);
        compare(&Oracle.reduce(&[*input], &reducer), found, &format_args!("{input:?}"));
    }
}

fn program_of<T: Reducible, R: Reducer<T>>(_: &R) -> Result<Program, Error> {
    Program::of::<T, R>()
}

fn compile(program: Result<Program, Error>, skews: &[bool]) {
    let program = program.unwrap();
    for &skewed in skews {
        let source = reduce_cuda::source(&program, Tuning::DEFAULT, skewed);
        for architecture in [75, 90] {
            let cubin =
                NVRTC.compile(&source, architecture).unwrap_or_else(|error| panic!("{error}"));
            assert!(cubin.starts_with(b"\x7fELF"), "sm_{architecture} gave no machine code");
        }
    }
}

type Labelled<O> = (String, Result<O, Error>);

fn outputs<T: Reducible, R: Reducer<T>>(
    target: Target,
    tunings: &[Tuning],
    items: &[T],
    start: usize,
    reducer: &R,
) -> Vec<Labelled<R::Output>> {
    let mut outputs = Vec::new();
    if target == Target::Cpu {
        for level in Level::available() {
            outputs.push((level.name().into(), Cpu(level).reduce(&items[start..], reducer)));
        }
    } else {
        let buffer = GPU.upload(items).unwrap();
        let items = buffer.items().slice(start..items.len());
        for &tuning in tunings {
            outputs.push((
                format!("{tuning:?}"),
                GPU.clone().with_tuning(tuning).reduce(&items, reducer),
            ));
        }
    }
    outputs
}

fn compare<O: Reducible>(
    expected: &Result<O, Error>,
    found: Vec<Labelled<O>>,
    case: &dyn std::fmt::Display,
) {
    let expected = bits(expected.as_ref().unwrap());
    for (backend, output) in found {
        let found = bits(&output.unwrap_or_else(|error| panic!("{case} on {backend}: {error}")));
        let differs = found.iter().zip(&expected).position(|(found, expected)| found != expected);
        if let Some(at) = differs {
            panic!("{case} on {backend}: scalar {at} is {:#x}, not {:#x}", found[at], expected[at]);
        }
    }
}

/// Hands back the last item.
#[derive(Clone, Copy, Reducible)]
struct Last;

#[device]
impl<T: Reducible> Reducer<T> for Last {
    type State = Option<T>;
    type Output = Option<T>;

    fn identity(&self) -> Option<T> {
        None
    }

    fn push(&self, state: &mut Option<T>, item: T, _index: usize) {
        *state = Some(item);
    }

    fn merge(&self, state: &mut Option<T>, next: &Option<T>) {
        *state = next.or(*state);
    }

    fn finish(&self, state: Option<T>) -> Option<T> {
        state
    }
}
