//! `group_by`, `runs` and `RunningGroups` on a GPU, beside `by_key` and beside CUB's sort and reduce by key.
//!
//! The time between the events has that of the host too, because these calls wait for the number of their groups.

use reduce_core::data::bits;
use reduce_core::shape::Integral;
use reduce_cuda::Cuda;
use reducible::prelude::*;
use reducible::{Buffer, Error};

use crate::contest::{LAUNCHES, are_close, place};
use crate::cub::Peers;
use crate::events::{beside, engine, fastest, time};
use crate::report::Cell::{Empty, Number};
use crate::report::Sheet;
use crate::{Fallible, median, workloads};

const LEN: usize = 1 << 26;
const ROUNDS: usize = 3;

struct Table<'a> {
    cuda: &'a Cuda,
    peers: Peers,
    sheet: Sheet,
    /// Room for CUB.
    spare: Buffer<u8>,
    floats: (&'a [f32], Buffer<f32>),
    integers: Buffer<i32>,
}

pub fn table(cuda: &Cuda, noise: &[u64]) -> Fallible<()> {
    let (gpu, peers, floats) =
        (engine(cuda), Peers::load(cuda)?, workloads::items::<f32>(noise, 4 * LEN));
    let title = format!(
        "{}, 2^26 items with random ids, results on the GPU, CUB {}, µs",
        cuda.name(),
        peers.version()?
    );
    let table = &mut Table {
        cuda,
        peers,
        sheet: Sheet::new(title, &["Reduction", "Ours", "by_key", "Of by_key", "CUB", "Of CUB"]),
        spare: gpu.upload(&vec![0; 4 * 12 * LEN])?,
        floats: (floats, gpu.upload(floats)?),
        integers: gpu.upload(workloads::items::<i32>(noise, 4 * LEN))?,
    };
    for count in [16, 1024, 1 << 20, LEN as u32] {
        let mut rng = fastrand::Rng::with_seed(2);
        let numbers = Vec::from_iter((0..LEN).map(|_| rng.u32(..count)));
        table.ids(
            &numbers,
            count as usize,
            "u32",
            |number| number,
            |number| number.wrapping_mul(0x9e37_79b9),
        )?;
        table.ids(&numbers, count as usize, "u64", u64::from, |number| {
            u64::from(number).wrapping_mul(0x5851_f42d_4c95_7f2d)
        })?;
    }
    [16, 1024].into_iter().try_for_each(|len| table.runs(len))
}

impl Table<'_> {
    fn time<O>(&self, mut call: impl FnMut() -> Result<O, Error>) -> Fallible<f64> {
        Ok(median(
            (0..ROUNDS)
                .map(|_| time(self.cuda, LAUNCHES, |_| Ok(call()?)))
                .collect::<Fallible<_>>()?,
        ))
    }

    /// The time of CUB's `entry` on the floats and `keys`, whose sums have to be close to those `expected`.
    fn time_cub<K>(
        &self,
        entry: &str,
        keys: &Buffer<K>,
        expected: &[(K, f32)],
    ) -> Fallible<Option<f64>> {
        let arrays = [place(&self.floats.1), place(keys), place(&self.spare)];
        // SAFETY: the arrays outlive the calls, and the last has four times the bytes of the others.
        let rounds = (0..ROUNDS)
            .map(|_| unsafe { self.peers.times(entry, LAUNCHES, |_| &arrays) })
            .collect::<Fallible<Vec<_>>>()?;
        // SAFETY: the sums lie at the start of the room.
        let theirs = over(unsafe {
            reducible::__private::view_of::<f32, _>(&self.spare, 0, expected.len())
        })
        .axes(&[])
        .sum()?;
        assert!(
            are_close(
                bytemuck::cast_slice(&theirs),
                &Vec::from_iter(expected.iter().map(|&(_, sum)| sum))
            ),
            "{entry}"
        );
        Ok(fastest(&rounds))
    }

    /// Adds the rows for the ids that `sparse` makes of the `numbers`. `by_key` gets `dense` keys of the same type.
    fn ids<K: Integral + Default>(
        &mut self,
        numbers: &[u32],
        count: usize,
        ty: &str,
        dense: fn(u32) -> K,
        sparse: fn(u32) -> K,
    ) -> Fallible<()> {
        let (gpu, [keys, ids]) = (
            engine(self.cuda),
            [dense, sparse].map(|key| Vec::from_iter(numbers.iter().map(|&number| key(number)))),
        );
        let expected = over(self.floats.0).on(&Engine::cpu()).group_by(&ids).sum()?;
        let (keys, ids, floats, integers) =
            (gpu.upload(&keys)?, gpu.upload(&ids)?, &self.floats.1, &self.integers);
        let (of_dense, name) =
            ((count <= 1024).then_some(0.5), format!("{} {ty} ids", expected.len()));

        let (mut entries, mut sums) = (
            gpu.upload(&vec![(K::default(), 0.0); expected.len()])?,
            gpu.upload(&vec![0.0; count])?,
        );
        let ours = self.time(|| over(floats).group_by(&ids).reduce_into(Sum, &mut entries))?;
        assert!(bits(&&entries.to_vec()?[..]) == bits(&&expected[..]), "{name}");
        let by_key = self.time(|| over(floats).by_key(&keys, count).reduce_into(Sum, &mut sums))?;
        let ([by_key, of_by_key], [cub, of_cub]) = (
            beside(Some(by_key), ours, of_dense),
            beside(self.time_cub(&format!("sort_and_sum_{ty}"), &ids, &expected)?, ours, Some(1.0)),
        );
        self.sheet
            .row(format!("f32 sum by {name}"), [Number(ours, 0), by_key, of_by_key, cub, of_cub]);
        if of_dense.is_none() {
            return Ok(());
        }

        let (mut totals, mut dense_totals) = (vec![], vec![]);
        let ours = self.time(|| over(integers).group_by(&ids).sum().map(|sums| totals = sums))?;
        let by_key = self
            .time(|| over(integers).by_key(&keys, count).sum().map(|sums| dense_totals = sums))?;
        assert!(
            (0..)
                .zip(dense_totals)
                .all(|(number, total)| totals.contains(&(sparse(number), total))),
            "{name}"
        );
        let [by_key, of_by_key] = beside(Some(by_key), ours, of_dense);
        self.sheet
            .row(format!("i32 sum by {name}"), [Number(ours, 0), by_key, of_by_key, Empty, Empty]);

        let mut running = RunningGroups::new(Sum);
        running.push(over(floats).group_by(&ids))?;
        assert!(bits(&&running.finish()?[..]) == bits(&&expected[..]), "{name}");
        let ours = self.time(|| running.push(over(floats).group_by(&ids)))?;
        self.sheet.row(
            format!("a batch of the f32 sum by {name}"),
            [Number(ours, 0), Empty, Empty, Empty, Empty],
        );
        Ok(())
    }

    /// Adds the row for runs of so many items.
    fn runs(&mut self, len: u32) -> Fallible<()> {
        let (gpu, keys) = (engine(self.cuda), Vec::from_iter((0..LEN as u32).map(|row| row / len)));
        let expected = over(self.floats.0).on(&Engine::cpu()).runs(&keys).sum()?;
        let (keys, mut entries) =
            (gpu.upload(&keys)?, gpu.upload(&vec![(0, 0.0); expected.len()])?);
        let ours = self.time(|| over(&self.floats.1).runs(&keys).reduce_into(Sum, &mut entries))?;
        assert!(bits(&&entries.to_vec()?[..]) == bits(&&expected[..]));
        let [cub, of_cub] = beside(self.time_cub("sum_of_runs_u32", &keys, &expected)?, ours, None);
        self.sheet
            .row(format!("f32 sum of runs of {len}"), [Number(ours, 0), Empty, Empty, cub, of_cub]);
        Ok(())
    }
}
