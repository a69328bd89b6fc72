//! Brings a grouped query's rows, integers and results together on one backend.

use reduce_core::Backend;
use reduce_core::shape::table::{Rows, Table};
use reduce_core::shape::{Axes, Groups, HostIntegers, MAX_ITEMS, View, labelled};
use reduce_cpu::{Cpu, Level, kinds, offsets_of_runs};
use reduce_cuda::{Cuda, DeviceArray, DeviceRows, Results};

use crate::destination::Room;
use crate::inputs::{Inputs, Located, apart, check_lengths};
use crate::source::{Row, at_most};
use crate::{Engine, Error, Integers, Query, Reducer, Reducible, Source};

/// Rows, the room for their results, and the GPU that reduces them, if any does.
pub(crate) struct Call<'a, L, O> {
    pub(crate) located: Located<'a, L>,
    pub(crate) room: Room<'a, O>,
    pub(crate) gpu: Option<Cuda>,
}

impl<'a, L: Table, O: Reducible> Call<'a, L, O> {
    /// Whatever lies on a GPU decides, and all else is copied there. A queue decides the stream.
    pub(crate) fn new(
        located: Located<'a, L>,
        engine: Option<&Engine>,
        integers: Option<&Inputs>,
        room: Room<'a, O>,
    ) -> Result<Self, Error> {
        let queued = room.gpu().filter(|_| matches!(room, Room::Queued(..)));
        let gpus = [queued, located.inputs.gpu(), integers.and_then(Inputs::gpu), room.gpu()];
        let first = gpus.into_iter().flatten().next();
        let is_apart = |other: &&Cuda| !first.is_some_and(|first| first.shares_context(other));
        if let Some(other) = gpus.into_iter().flatten().find(is_apart) {
            return Err(apart(first, Some(other)));
        }
        let gpu = Engine::gpu_for(engine, first, located.inputs.owner)?.cloned();
        Ok(Self { located, room, gpu })
    }

    pub(crate) fn len(&self) -> usize {
        self.located.len()
    }

    /// The source's own shape, as the backend will find it.
    pub(crate) fn view(&self) -> Result<View, Error> {
        self.located.view(self.gpu.is_some())
    }

    pub(crate) fn axes<R: Reducer<L::Row, Output = O>>(
        self,
        axes: &Axes,
        reducer: &R,
    ) -> Result<(), Error> {
        let Self { located, room, gpu } = self;
        match gpu {
            None => on_cpu::<{ kinds::AXES }, _, _>(
                &located.host_rows(),
                Groups::Axes(axes),
                reducer,
                room,
            ),
            Some(gpu) => {
                located.on_gpu(&gpu, |rows| on_gpu(&gpu, rows, Groups::Axes(axes), reducer, room))
            }
        }
        .map(drop)
    }
}

/// Reduces segments or keys, as `KIND` says.
pub(crate) fn listed<const KIND: u8, S: Source, P, G, R: Reducer<Row<S>>>(
    query: &Query<S, P, G>,
    groups: Groups<&impl Integers>,
    reducer: &R,
    room: Room<R::Output>,
) -> Result<Vec<usize>, Error> {
    let source = *groups.integers().expect("axes are not listed");
    let engine = query.engine.as_ref();
    let located = Located::new(&query.source, reducer, engine)?;
    let integers = Located::new(source, &(), engine)?;
    match groups {
        Groups::Keys(..) => {
            check_lengths(at_most(MAX_ITEMS, located.len() as u128)?, integers.len())?;
        }
        _ if integers.len() == 0 => return Err(Error::NoOffsets),
        _ => {}
    }
    let Call { located, room, gpu } = Call::new(located, engine, Some(&integers.inputs), room)?;
    match gpu {
        None => {
            let integers = integers.host_items();
            on_cpu::<KIND, _, _>(&located.host_rows(), groups.with(&integers), reducer, room)
        }
        Some(gpu) => integers.on_gpu(&gpu, |integers| {
            let groups = groups.with(&integers.arrays()[0]);
            located.on_gpu(&gpu, |rows| on_gpu(&gpu, rows, groups, reducer, room))
        }),
    }
}

/// Reduces runs, as segments of the rows beside their keys.
pub(crate) fn runs<S: Source, P, G, K: Integers, R: Reducer<Row<S>>>(
    query: &Query<S, P, G>,
    source: &K,
    reducer: &R,
    room: Room<(K::Item, R::Output)>,
) -> Result<Vec<usize>, Error> {
    reduce_core::shape::table::assert_few::<(S::Table, K::Table)>();
    let engine = query.engine.as_ref();
    let (located, keys) =
        (Located::new(&query.source, reducer, engine)?, Located::new(source, &(), engine)?);
    check_lengths(located.len(), keys.len())?;
    let Call { located, room, gpu } = Call::new(located, engine, Some(&keys.inputs), room)?;
    let reducer = &labelled(*reducer);
    match gpu {
        None => {
            let keys = keys.host_items();
            let (rows, offsets) =
                (located.host_rows().zip(Rows::of(keys)), offsets_of_runs(&keys)?);
            on_cpu::<{ kinds::SEGMENTS }, _, _>(
                &rows,
                Groups::Segments(&&offsets[..]),
                reducer,
                room,
            )
        }
        Some(gpu) => keys.on_gpu(&gpu, |keys| {
            let offsets = gpu.offsets_of_runs(&keys.arrays()[0])?;
            located.on_gpu(&gpu, |rows| {
                let rows = rows.part(0..rows.count()).zip(keys.part(0..keys.count()));
                on_gpu(&gpu, &rows, Groups::Segments(&offsets.array()), reducer, room)
            })
        }),
    }
}

fn on_cpu<const KIND: u8, L: Table, R: Reducer<L::Row>>(
    rows: &Rows<L>,
    groups: Groups<&dyn HostIntegers>,
    reducer: &R,
    room: Room<R::Output>,
) -> Result<Vec<usize>, Error> {
    let (count, cpu) = (groups.count(|integers| integers.count()), Cpu(Level::best()));
    // SAFETY: a backend writes only valid outputs, and all of them unless it fails.
    unsafe {
        room.fill(count, |results| match results {
            Results::OnHost(results) => {
                cpu.reduce_only::<KIND, L, R>(rows, groups, reducer, results)
            }
            _ => unreachable!("that GPU would reduce them"),
        })
    }
    .map(|()| vec![count])
}

fn on_gpu<L: Table, R: Reducer<L::Row>>(
    gpu: &Cuda,
    rows: &DeviceRows<L>,
    groups: Groups<&DeviceArray>,
    reducer: &R,
    room: Room<R::Output>,
) -> Result<Vec<usize>, Error> {
    let count = groups.count(|integers| integers.count());
    // SAFETY: as on the CPU.
    unsafe { room.fill(count, |results| gpu.reduce_groups(rows, groups, reducer, results)) }?;
    Ok(vec![count])
}
