//! Each function over 1 GiB on a GPU, beside CUDA's own in the same kernel, and beside a bare read.

use cudarc::driver::{LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use rayon::prelude::*;
use reduce_cuda::{Cuda, Nvrtc};
use reducible::__private::address_of;
use reducible::{Buffer, Engine, Error};

use crate::events::{engine, fastest, time};
use crate::functions::{Functions, Real, Reduction, Row, items};
use crate::report::Cell::{Empty, Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, check_near, median};

const BYTES: usize = 1 << 30;
const LAUNCHES: usize = 4;
const ROUNDS: usize = 7;

/// We want at most 1.5 times CUDA's time.
const OF_CUDA: f64 = 0.667;

/// A sum of `term`, to stand in for the generated operator.
fn operator(ty: &str, term: &str) -> &'static str {
    let shared = include_str!("../peers/by_hand.cuh");
    let source = format!(
        "{shared}
DEVICE f32 sin_plus_cos(f32 x) {{ f32 s, c; sincosf(x, &s, &c); return s + c; }}
DEVICE f64 sin_plus_cos(f64 x) {{ f64 s, c; sincos(x, &s, &c); return s + c; }}

struct Reducer {{}};

struct Op : Operator<Reducer, {ty}, {ty}> {{
    using Operator::Operator, Operator::identity, Operator::merge;
    DEVICE void identity({ty}& sum) {{ sum = -0.0; }}
    DEVICE void push({ty}& sum, u64, u64, {ty} x) {{ sum += {term}; }}
    DEVICE void merge({ty}& sum, {ty} next) {{ sum += next; }}
}};
"
    );
    source.leak()
}

/// Our reduction, and then CUDA's function in the kernel that has the shape of ours, and in that of a
/// plain sum. The faster of those two counts.
fn contestants<'a, T: Real>(
    cuda: &Cuda,
    row: &'a Row<T>,
    plain_sum: &'a dyn Reduction<T>,
) -> Vec<(Cuda, &'a dyn Reduction<T>)> {
    let mut all = vec![(cuda.clone(), &*row.ours)];
    if let Some(term) = row.by_cuda {
        // SAFETY: the operator touches only its items and states.
        let by_hand = unsafe { cuda.clone().with_operator(operator(T::NAME, term)) };
        all.extend([&*row.ours, plain_sum].map(|shape| (by_hand.clone(), shape)));
    }
    all
}

/// The microseconds of the fastest way to read `input`.
fn bare_read<T>(cuda: &Cuda, input: &Buffer<T>) -> Fallible<f64> {
    let (context, output) = (cuda.stream().context(), engine(cuda).upload(&[0_u32])?);
    let (major, minor) = context.compute_capability()?;
    let cubin = Nvrtc::load(None)?.compile(include_str!("read.cu"), 10 * major + minor)?;
    let module = context.load_module(Ptx::from_binary(cubin))?;
    let addresses = [address_of(input), address_of(&output)];
    let variant = |loads: usize| {
        let kernel = module.load_function(&format!("read_{loads}"))?;
        let grid_dim = ((BYTES / (16 * 256 * loads)) as u32, 1, 1);
        let shape = LaunchConfig { grid_dim, block_dim: (256, 1, 1), shared_mem_bytes: 0 };
        time(cuda, LAUNCHES, |_| {
            let mut launch = cuda.stream().launch_builder(&kernel);
            // SAFETY: the kernel reads the `BYTES` of the input, and may write the one word of output.
            Ok(unsafe { launch.arg(&addresses[0]).arg(&addresses[1]).launch(shape) }?)
        })
    };
    let round = |_| [2, 4, 8, 16].map(variant).into_iter().collect();
    let rounds = (0..ROUNDS).map(round).collect::<Fallible<Vec<_>>>()?;
    Ok(fastest(&rounds).ok_or("the bare read has no variant")?)
}

pub fn table<T: Real>(cuda: &Cuda, functions: &Functions<T>) -> Fallible<()> {
    let mut inputs = Vec::new();
    for row in &functions.rows {
        if inputs.iter().all(|(domain, _, _)| *domain != row.domain) {
            let items = items::<T>(row.domain, BYTES / size_of::<T>());
            inputs.push((row.domain, engine(cuda).upload(&items)?, items));
        }
    }
    let input = |row: &Row<T>| {
        let found = inputs.iter().find(|(domain, _, _)| *domain == row.domain);
        found.map(|(_, resident, items)| (resident, items)).expect("each domain has an input")
    };

    // The first calls compile the kernels, so they run side by side.
    let first_calls = functions.rows.par_iter().map(|row| {
        let all = contestants(cuda, row, &*functions.plain_sum);
        let outputs = all.par_iter().map(|(cuda, it)| {
            let (mut queue, mut output) =
                (engine(cuda).queue()?, engine(cuda).upload(&[T::nan()])?);
            it.push(&mut queue, input(row).0, &mut output).and_then(|_| queue.wait())?;
            Ok::<_, Error>(output.to_vec()?[0])
        });
        outputs.collect::<Result<Vec<_>, _>>().map(|outputs| (all, outputs))
    });
    let first_calls = first_calls.collect::<Result<Vec<_>, _>>()?;

    let read = bare_read(cuda, &inputs[0].1)?;
    let title =
        format!("{}, 1 GiB of {}, whose bare read takes {read:.1} µs", cuda.name(), T::NAME);
    let columns = ["Function", "Ours, µs", "Of a bare read", "CUDA's, µs", "Of CUDA's speed"];
    let (mut sheet, mut output) = (Sheet::new(title, &columns), engine(cuda).upload(&[T::zero()])?);
    for (row, (all, outputs)) in functions.rows.iter().zip(first_calls) {
        let (resident, items) = input(row);
        let expected: f64 = row.ours.reduce(&Engine::cpu(), items)?.into();
        if expected.to_bits() != outputs[0].into().to_bits() {
            return Err(format!("{}: the GPU and the CPU differ", row.name).into());
        }
        for &peers in &outputs[1..] {
            check_near(row.name, expected, peers.into(), T::TOLERANCE)?;
        }

        // The contestants take turns, so that a drift of the clocks touches all alike.
        let mut times = vec![vec![]; all.len()];
        let queues = all.iter().map(|(cuda, _)| engine(cuda).queue());
        let mut queues = queues.collect::<Result<Vec<_>, _>>()?;
        for _ in 0..ROUNDS {
            for ((times, queue), (cuda, it)) in times.iter_mut().zip(&mut queues).zip(&all) {
                times.push(time(cuda, LAUNCHES, |_| Ok(it.push(queue, resident, &mut output)?))?);
                queue.wait()?;
            }
        }
        let mut times = times.into_iter().map(median);
        let (ours, peer) = (times.next().expect("ours comes first"), times.reduce(f64::min));
        let of_read = (T::NAME == "f32" && ["exp", "ln"].contains(&row.name)).then_some(0.75);
        let beside = peer
            .map_or([Empty, Empty], |peer| [Number(peer, 0), Ratio(peer / ours, Some(OF_CUDA))]);
        sheet.row(
            row.name,
            [Number(ours, 0), Ratio(read / ours, of_read)].into_iter().chain(beside),
        );
    }
    Ok(())
}
