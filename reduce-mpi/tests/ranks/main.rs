//! The tests, as a program for any number of ranks: `scripts/mpi-run PROGRAM 1 2 3 5`.
//!
//! With `MPI_TEST_GPU=1`, odd ranks reduce their shards on CUDA device 0. With `MPI_TEST_SINGLE=1`, MPI
//! allows no second thread.

mod environment;
mod failures;
mod groups;
mod results;

use std::{env, panic, process};

use reduce_mpi::mpi::{self, Threading, traits::Communicator};
use reducible::Engine;

fn main() {
    // A failed assertion ends the job at once, since the other ranks would wait for this one.
    panic::set_hook(Box::new(|panic| {
        if panic.payload_as_str() != Some(failures::PLANNED) {
            eprintln!("{panic}");
            process::exit(1);
        }
    }));
    let is_set = |name| env::var(name).is_ok_and(|value| value == "1");
    let level = if is_set("MPI_TEST_SINGLE") { Threading::Single } else { Threading::Funneled };
    let (universe, level) = mpi::initialize_with_threading(level).expect("MPI starts once");
    let world = universe.world();
    let on_gpu = is_set("MPI_TEST_GPU") && world.rank() % 2 == 1;
    let engine = if on_gpu { Engine::cuda(0).expect("MPI_TEST_GPU is set") } else { Engine::cpu() };

    results::run(&world, &engine);
    groups::run(&world, &engine);
    failures::run(&world);
    environment::run(&world, level);
    if on_gpu {
        println!("rank {} ran on {engine}", world.rank());
    }
    if world.rank() == 0 {
        println!("ok with {} ranks", world.size());
    }
}
