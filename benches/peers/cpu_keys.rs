//! Keys on the CPU: wall time, beside rayon with a table for each thread, which keeps no order.

use rayon::prelude::*;
use reducible::prelude::*;

use crate::contest::are_close;
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::wall::race;
use crate::{Fallible, workloads};

const LEN: usize = 1 << 25;

/// The sum for each of `count` keys.
fn by_rayon<T: Copy + Sync, S>(items: &[T], keys: &[u32], count: usize) -> Vec<S>
where
    S: From<T> + Copy + Default + Send + std::ops::AddAssign,
{
    let each = LEN.div_ceil(rayon::current_num_threads());
    let tables = items.par_chunks(each).zip(keys.par_chunks(each)).map(|(items, keys)| {
        let mut table = vec![S::default(); count];
        items.iter().zip(keys).for_each(|(&item, &key)| table[key as usize] += item.into());
        table
    });
    let merged = tables.reduce_with(|mut table, other| {
        table.iter_mut().zip(other).for_each(|(sum, other)| *sum += other);
        table
    });
    merged.unwrap_or_default()
}

pub fn table(noise: &[u64]) -> Fallible<()> {
    let (floats, integers, cpu) = (
        workloads::items::<f64>(noise, 8 * LEN),
        workloads::items::<i32>(noise, 4 * LEN),
        &Engine::cpu(),
    );
    let title = format!(
        "{cpu}, {} threads, 2^25 items with random u32 keys, wall time, ms",
        rayon::current_num_threads()
    );
    let mut sheet = Sheet::new(title, &["Reduction", "Ours", "rayon", "Of rayon"]);
    let mut row = |name, [ours, theirs]: [f64; 2], target| {
        sheet.row(name, [Number(ours, 1), Number(theirs, 1), Ratio(theirs / ours, Some(target))])
    };
    for (count, target) in [(9, 0.4), (1024, 0.4), (40_000, 0.3)] {
        let mut rng = fastrand::Rng::with_seed(2);
        let keys = Vec::from_iter((0..LEN).map(|_| rng.u32(..count as u32)));

        let (mut ours, mut theirs) = (vec![], vec![]);
        let times = race([
            &mut || ours = over(floats).on(cpu).by_key(&keys, count).sum().unwrap(),
            &mut || theirs = by_rayon::<_, f64>(floats, &keys, count),
        ]);
        assert!(are_close(bytemuck::cast_slice(&theirs), &ours));
        row(format!("f64 sum by {count} keys"), times, target);

        let (mut ours, mut theirs) = (vec![], vec![]);
        let times = race([
            &mut || ours = over(integers).on(cpu).by_key(&keys, count).sum().unwrap(),
            &mut || theirs = by_rayon::<_, i64>(integers, &keys, count),
        ]);
        assert_eq!(ours, theirs);
        row(format!("i32 sum by {count} keys"), times, 1.0);
    }
    Ok(())
}
