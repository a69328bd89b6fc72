//! Device time, between two CUDA events.

use cudarc::driver::sys::CUevent_flags::CU_EVENT_DEFAULT;
use reduce_cuda::Cuda;
use reducible::Engine;

use crate::report::Cell::{self, Empty, Number, Ratio};
use crate::{Fallible, median};

/// The name of each row, and its microseconds.
pub type Times = Vec<(String, f64)>;

/// The microseconds for each of `launches` calls of `queue`. One more call goes first, which keeps the
/// GPU busy while the others are queued.
pub fn time<Queued>(
    cuda: &Cuda,
    launches: usize,
    mut queue: impl FnMut(usize) -> Fallible<Queued>,
) -> Fallible<f64> {
    let stream = cuda.stream();
    let _first = queue(launches)?;
    let start = stream.record_event(Some(CU_EVENT_DEFAULT))?;
    let _timed = (0..launches).map(queue).collect::<Fallible<Vec<_>>>()?;
    let end = stream.record_event(Some(CU_EVENT_DEFAULT))?;
    Ok(f64::from(start.elapsed_ms(&end)?) * 1e3 / launches as f64)
}

/// A peer's time and our ratio to it, if there is a peer.
pub fn beside(peer: Option<f64>, ours: f64, target: Option<f64>) -> [Cell; 2] {
    peer.map_or([Empty, Empty], |peer| [Number(peer, 1), Ratio(peer / ours, target)])
}

/// The least of the variants' medians over the rounds.
pub fn fastest(rounds: &[Vec<f64>]) -> Option<f64> {
    (0..rounds[0].len())
        .map(|variant| median(rounds.iter().map(|r| r[variant]).collect()))
        .reduce(f64::min)
}

/// An engine on the stream of `cuda`, with its tuning.
pub fn engine(cuda: &Cuda) -> Engine {
    reducible::__private::engine_of(cuda.clone())
}
