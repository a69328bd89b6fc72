//! Times a queued query on a GPU beside CUB and the limit of memory, and checks the results of both.

use rayon::prelude::*;
use reduce_core::data::bits;
use reduce_cuda::Cuda;
use reducible::__private::address_of;
use reducible::prelude::*;
use reducible::{Buffer, Error, Queue};

use crate::cub::Peers;
use crate::events::{Times, beside, engine, fastest, time};
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::{Fallible, median};

pub const ROUNDS: usize = 7;
pub const LAUNCHES: usize = 3;

/// The limit of memory, as an entry of `cub.cu`.
#[derive(Clone, Copy, PartialEq)]
pub enum Limit {
    Read,
    Copy,
}

pub struct Contest<'a> {
    pub cuda: &'a Cuda,
    pub peers: Peers,
    pub times: Times,
    limit: Limit,
    sheet: Sheet,
    /// Room for the results of the peers.
    spare: Buffer<u8>,
}

/// What a row is held against.
pub struct Rivals<'a, O> {
    /// The share of the limit that we want.
    pub of_limit: Option<f64>,
    pub cub: Option<Cub<'a, O>>,
    /// The place of any offsets or keys. An entry that takes a number gets it in place of their bytes, with no address.
    pub integers: (u64, u64),
}

pub struct Cub<'a, O> {
    pub entry: &'static str,
    /// The share of its speed that we want.
    pub target: f64,
    /// Whether the bytes that it has written, as many as our results have, agree with those.
    pub agrees: &'a dyn Fn(&[u8], &[O]) -> bool,
}

impl<O> Rivals<'_, O> {
    pub fn limit(of_limit: Option<f64>) -> Self {
        Self { of_limit, cub: None, integers: (0, 0) }
    }
}

/// Queues a row's query, into its outputs.
pub type Push<'a, O> = dyn Fn(&mut Queue, &mut Buffer<O>) -> Result<usize, Error> + 'a;

/// The address and the bytes of a buffer.
pub fn place<T>(buffer: &Buffer<T>) -> (u64, u64) {
    (address_of(buffer), (buffer.len() * size_of::<T>()) as u64)
}

/// Whether a peer's floats lie within a thousandth of the largest of ours.
pub fn are_close<F: bytemuck::Pod + Into<f64> + Send + Sync>(theirs: &[u8], ours: &[F]) -> bool {
    let largest = ours.par_iter().map(|&x| x.into().abs()).reduce(|| 0.0, f64::max);
    let theirs = theirs.par_chunks(size_of::<F>()).map(bytemuck::pod_read_unaligned::<F>);
    theirs.zip(ours).all(|(theirs, &ours)| (theirs.into() - ours.into()).abs() <= largest / 1e3)
}

impl<'a> Contest<'a> {
    pub fn new(cuda: &'a Cuda, subject: &str, limit: Limit) -> Fallible<Self> {
        let peers = Peers::load(cuda)?;
        let title = format!(
            "{}, {subject}, device time, CUB {}. A rate counts the bytes read and written.",
            cuda.name(),
            peers.version()?
        );
        let of_limit = if limit == Limit::Read { "Of a bare read" } else { "Of a copy" };
        let sheet =
            Sheet::new(title, &["Reduction", "Ours, µs", "GB/s", "CUB, µs", "Of CUB", of_limit]);
        Ok(Self { cuda, peers, times: vec![], limit, sheet, spare: engine(cuda).upload(&[])? })
    }

    /// Adds the row of a query on the `items` at some place, whose results on the CPU are `expected`.
    pub fn row<O: Reducible>(
        &mut self,
        name: &str,
        rivals: Rivals<O>,
        items: (u64, u64),
        expected: &[O],
        push: &Push<O>,
    ) -> Fallible<()> {
        let (cuda, gpu, written) = (self.cuda, engine(self.cuda), size_of_val(expected));
        // Each place starts with another's result, so one that is not written shows.
        let (mut outputs, mut queue) =
            (gpu.upload(&[&expected[1..], &expected[..1]].concat())?, gpu.queue()?);
        let room = written.max(if self.limit == Limit::Copy { items.1 as usize } else { 0 });
        if self.spare.len() < room {
            self.spare = gpu.upload(&vec![0; room])?;
        }
        let arrays = [items, rivals.integers, place(&self.spare)];
        let read =
            [items, if rivals.integers.0 == 0 { (0, 0) } else { rivals.integers }, arrays[2]];

        let (mut ours, mut limit, mut cub) = (vec![], vec![], vec![]);
        for _ in 0..ROUNDS {
            ours.push(time(cuda, LAUNCHES, |_| Ok(push(&mut queue, &mut outputs)?))?);
            // SAFETY: the arrays outlive the calls.
            unsafe {
                limit.push(self.peers.times(
                    if self.limit == Limit::Read { "bare_read" } else { "bare_copy" },
                    LAUNCHES,
                    |_| &read,
                )?);
                cub.push(rivals.cub.as_ref().map_or(Ok(vec![]), |cub| {
                    self.peers.times(cub.entry, LAUNCHES, |_| &arrays)
                })?);
            }
        }
        queue.wait()?;
        let found = outputs.to_vec()?;
        if found
            .par_chunks(1 << 12)
            .zip(expected.par_chunks(1 << 12))
            .any(|(found, expected)| bits(&found) != bits(&expected))
        {
            return Err(format!("{name}: the GPU and the CPU differ").into());
        }
        if let (Some(Cub { agrees, .. }), Some(_)) = (&rivals.cub, fastest(&cub))
            && !agrees(&self.spare.to_vec()?[..written], expected)
        {
            return Err(format!("{name}: CUB gives other results").into());
        }

        let (ours, limit) = (median(ours), fastest(&limit).ok_or("the limit has no variant")?);
        let input = (read[0].1 + read[1].1) as f64;
        let (rate, moved) = (
            (input + written as f64) / ours,
            if self.limit == Limit::Read { input } else { 2.0 * items.1 as f64 },
        );
        let [cub, of_cub] = beside(fastest(&cub), ours, rivals.cub.map(|cub| cub.target));
        self.sheet.row(
            name,
            [
                Number(ours, 1),
                Number(rate / 1e3, 0),
                cub,
                of_cub,
                Ratio(rate / (moved / limit), rivals.of_limit),
            ],
        );
        self.times.push((name.to_owned(), ours));
        Ok(())
    }
}
