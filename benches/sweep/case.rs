//! One reducer of one type in one layout, with those types hidden.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use bytemuck::Pod;
use rayon::prelude::*;
use reduce_core::data::bits;
use reducible::__private::view_of;
use reducible::prelude::*;
use reducible::{Bitmap, Buffer, Error, Queue, RawView, chain};

use crate::layout::{LAYOUTS, Layout, UNIT};
use crate::{BYTES, median, plain, workloads};

/// The calls that are timed together on a GPU, which hides the wait for each.
const CALLS: usize = 3;

/// The items of every case, where an engine has them.
pub struct Data<'a> {
    pub engine: Engine,
    pub noise: Buffer<u64>,
    on_host: &'a [u64],
    /// A bit for each byte of the noise.
    bits: (Buffer<u8>, Vec<u8>),
}

pub struct Outcome {
    pub microseconds: f64,
    /// The bytes that have to be read and written.
    pub bytes: usize,
    /// A hash of the results' bits.
    pub hash: u64,
}

/// Each function that measures gets the number of rounds.
#[expect(clippy::type_complexity, reason = "each is used once")]
pub struct Case {
    pub name: String,
    /// Whether any order gives the same bits.
    pub is_exact: bool,
    pub warm_up: Box<dyn Fn(&Data) -> Result<(), Error> + Sync>,
    pub run: Box<dyn Fn(&Data, usize) -> Result<Outcome, Error> + Sync>,
    pub plain: Box<dyn Fn(&Data, usize) -> Outcome + Sync>,
}

impl<'a> Data<'a> {
    pub fn new(engine: Engine, on_host: &'a [u64]) -> Result<Self, Error> {
        let mut bits = vec![0; BYTES / 8];
        fastrand::Rng::with_seed(3).fill(&mut bits);
        Ok(Self {
            noise: engine.upload(on_host)?,
            bits: (engine.upload(&bits)?, bits),
            engine,
            on_host,
        })
    }

    /// Some of the noise as items.
    fn items<T: Reducible + Pod>(&self, start: usize, end: usize) -> RawView<T> {
        // SAFETY: any bytes are valid items, and the noise outlives each call.
        unsafe { view_of(&self.noise, start * size_of::<T>(), end - start) }
    }
}

/// The cases of a reducer, in each layout that has no more bytes of results than of items.
pub fn cases<T: Reducible + Pod, R: Reducer<T> + 'static>(
    name: &str,
    ty: &str,
    reducer: R,
) -> Vec<Case> {
    let len = BYTES / size_of::<T>() / UNIT * UNIT;
    let layouts =
        LAYOUTS.into_iter().filter(|layout| layout.groups(len) * size_of::<R::Output>() <= BYTES);
    Vec::from_iter(layouts.map(|layout| Case {
        name: format!("{name} of {ty}, {}", layout.name()),
        is_exact: R::ANY_ORDER,
        warm_up: Box::new(move |data| {
            Query::<T, R>::new(data, layout, len, reducer)?.push(&mut data.engine.queue()?)
        }),
        run: Box::new(move |data, rounds| {
            Query::<T, R>::new(data, layout, len, reducer)?.measure(rounds)
        }),
        plain: Box::new(move |data, rounds| {
            let (items, integers, mut results) = (
                &workloads::items::<T>(data.on_host, BYTES)[..len],
                layout.integers(len),
                Vec::new(),
            );
            let microseconds = time(rounds, || {
                results = plain::reduce(items, layout, (&integers, &data.bits.1), reducer)
            });
            Outcome { microseconds, bytes: 0, hash: hash(&results) }
        }),
    }))
}

/// The median microseconds of a call, or 0 for no rounds.
pub fn time(rounds: usize, mut call: impl FnMut()) -> f64 {
    let times = Vec::from_iter((0..rounds).map(|_| {
        let start = Instant::now();
        call();
        start.elapsed().as_secs_f64() * 1e6
    }));
    if times.is_empty() { 0.0 } else { median(times) }
}

fn hash<O: Reducible>(results: &[O]) -> u64 {
    let of_chunk = |(number, chunk): (usize, &[O])| {
        let mut hasher = DefaultHasher::new();
        (number, bits(&chunk)).hash(&mut hasher);
        hasher.finish()
    };
    results.par_chunks(256).enumerate().map(of_chunk).reduce(|| 0, u64::wrapping_add)
}

/// A case with its inputs and room for its results.
struct Query<'a, T: Reducible, R: Reducer<T>> {
    data: &'a Data<'a>,
    layout: Layout,
    len: usize,
    reducer: R,
    integers: Buffer<u32>,
    parts: Vec<RawView<T>>,
    results: Buffer<R::Output>,
    /// The results of runs.
    entries: Buffer<(u32, R::Output)>,
}

impl<'a, T: Reducible + Pod, R: Reducer<T>> Query<'a, T, R> {
    fn new(data: &'a Data<'a>, layout: Layout, len: usize, reducer: R) -> Result<Self, Error> {
        let (integers, groups, mut state) =
            (layout.integers(len), layout.groups(len), reducer.identity());
        let ends = if layout == Layout::Chain { &integers[..] } else { &[] };
        reducer.push(&mut state, T::zeroed(), 0);
        let (blank, runs) =
            (reducer.finish(state), if let Layout::Runs(_) = layout { groups } else { 0 });
        Ok(Self {
            data,
            layout,
            len,
            reducer,
            parts: ends
                .windows(2)
                .map(|ends| data.items(ends[0] as usize, ends[1] as usize))
                .collect(),
            integers: data.engine.upload(&integers)?,
            results: data.engine.upload(&vec![blank; groups - runs])?,
            entries: data.engine.upload(&vec![(0, blank); runs])?,
        })
    }

    fn push(&mut self, queue: &mut Queue) -> Result<(), Error> {
        let Self {
            data,
            layout,
            len,
            reducer,
            ref integers,
            ref parts,
            ref mut results,
            ref mut entries,
        } = *self;
        let all = over(data.items::<T>(0, len));
        match (layout, layout.view(len)) {
            (_, Some((shape, strides, axes))) => {
                queue.push(all.strided(0, &shape, &strides).axes(axes), reducer, results)
            }
            (Layout::Bitmap, _) => {
                queue.push(all.mask(Bitmap::new(&data.bits.0, 0, len)), reducer, results)
            }
            (Layout::Chain, _) => queue.push(over(chain(parts)), reducer, results),
            (Layout::Segments(_), _) => queue.push(all.segments(integers), reducer, results),
            (Layout::Runs(_), _) => queue.push(all.runs(integers), reducer, entries),
            (Layout::Keys(count), _) => queue.push(all.by_key(integers, count), reducer, results),
            _ => queue.push(all, reducer, results),
        }
        .map(drop)
    }

    fn measure(mut self, rounds: usize) -> Result<Outcome, Error> {
        let (mut queue, mut outcome) = (self.data.engine.queue()?, Ok(()));
        let mut run = |calls: usize| {
            (0..calls).try_for_each(|_| self.push(&mut queue)).and_then(|()| queue.wait())
        };
        run(1)?;
        // A slow case needs neither several calls nor several rounds.
        let once = time(rounds.min(1), || outcome = run(1));
        let microseconds = match once {
            ..2e3 => time(rounds, || outcome = run(CALLS)) / CALLS as f64,
            ..5e4 => time(rounds, || outcome = run(1)),
            _ => once,
        };
        outcome?;
        let results =
            [self.results.to_vec()?, self.entries.to_vec()?.iter().map(|entry| entry.1).collect()]
                .concat();
        let beside = if self.layout == Layout::Bitmap {
            self.len / 8
        } else {
            self.integers.len() * size_of::<u32>()
        };
        Ok(Outcome {
            microseconds,
            bytes: self.len * size_of::<T>() + beside + size_of_val(&results[..]),
            hash: hash(&results),
        })
    }
}
