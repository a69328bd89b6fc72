//! Keys on the CPU: wall time, beside rayon with a table for each thread, which keeps no order, and beside DuckDB and Polars.

#[path = "../../examples/pricing/lines.rs"]
mod lines;
#[path = "../../examples/pricing/summary.rs"]
#[allow(dead_code)]
mod summary;

use std::ops::{AddAssign, Range};

use arrow_array::types::{Date32Type, Float64Type, UInt8Type};
use arrow_array::{Array, RecordBatch};
use foldhash::HashMap;
use rayon::prelude::*;
use reducible::prelude::*;

use self::summary::{Class, LAST_DAY, Totals, summarise, values};
use crate::contest::are_close;
use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::wall::race;
use crate::{Fallible, python, workloads};

const LEN: usize = 1 << 25;

/// The lines of the pricing summary, and those of each of its short batches.
const LINES: usize = 1 << 23;
const BATCH: usize = 1 << 16;

/// The number of keys in each row with dense keys or with sparse ids.
const DENSE: [usize; 3] = [9, 1024, 40_000];
const SPARSE: [usize; 4] = [9, 1024, 40_000, 1 << 20];

/// Has each thread `fill` a table from its share of `len` rows, and merges the tables.
fn in_threads<T: Send>(
    len: usize,
    fill: impl Fn(Range<usize>) -> T + Sync,
    merge: impl Fn(&mut T, T) + Sync,
) -> T {
    let each = len.div_ceil(rayon::current_num_threads());
    let tables =
        (0..len).into_par_iter().step_by(each).map(|start| fill(start..len.min(start + each)));
    let merged = tables.reduce_with(|mut table, other| {
        merge(&mut table, other);
        table
    });
    merged.expect("there are rows")
}

/// The sum for each of `count` keys.
fn by_tables<T: Copy + Sync, S: From<T> + Copy + Default + Send + AddAssign>(
    items: &[T],
    keys: &[u32],
    count: usize,
) -> Vec<S> {
    let fill = |rows: Range<usize>| {
        let mut table = vec![S::default(); count];
        items[rows.clone()]
            .iter()
            .zip(&keys[rows])
            .for_each(|(&item, &key)| table[key as usize] += item.into());
        table
    };
    in_threads(LEN, fill, |table, other| {
        table.iter_mut().zip(other).for_each(|(sum, other)| *sum += other)
    })
}

/// The sum for each id, in their order. The maps are the standard ones, with hashbrown's fast hash.
fn by_maps(items: &[f64], ids: &[u64]) -> Vec<(u64, f64)> {
    // A lookup that finds its key is faster than an entry.
    let add = |map: &mut HashMap<u64, f64>, (id, item): (u64, f64)| match map.get_mut(&id) {
        Some(sum) => *sum += item,
        None => _ = map.insert(id, item),
    };
    let fill = |rows: Range<usize>| {
        let mut map = HashMap::default();
        ids[rows.clone()]
            .iter()
            .zip(&items[rows])
            .for_each(|(&id, &item)| add(&mut map, (id, item)));
        map
    };
    let mut sums = Vec::from_iter(in_threads(LEN, fill, |map, other| {
        other.into_iter().for_each(|entry| add(map, entry))
    }));
    sums.par_sort_unstable_by_key(|&(id, _)| id);
    sums
}

/// The pricing summary, with a table in which each pair of letters has a place.
fn pricing_by_tables(table: &RecordBatch) -> Vec<(Class, Totals)> {
    let [quantity, price, discount, tax] =
        ["quantity", "price", "discount", "tax"].map(|name| values::<Float64Type>(table, name));
    let [quantities, discounts] =
        ["quantity", "discount"].map(|name| table[name].nulls().expect("it has nulls"));
    let ([flags, statuses], days) = (
        ["flag", "status"].map(|name| values::<UInt8Type>(table, name)),
        values::<Date32Type>(table, "shipped"),
    );
    let fill = |rows: Range<usize>| {
        let mut all = vec![Totals::default(); 32 * 32];
        for n in rows.filter(|&n| days[n] <= LAST_DAY) {
            let totals = &mut all[usize::from(flags[n] % 32) * 32 + usize::from(statuses[n] % 32)];
            let line = (
                (quantity[n], quantities.is_valid(n)),
                price[n],
                (discount[n], discounts.is_valid(n)),
                tax[n],
                days[n],
            );
            *totals = totals.combine(Totals::of(line));
        }
        all
    };
    let all = in_threads(LINES, fill, |all, other| {
        all.iter_mut().zip(other).for_each(|(totals, other)| *totals = totals.combine(other))
    });
    let class = |place: usize| (b'@' + (place / 32) as u8, b'@' + (place % 32) as u8);
    all.into_iter()
        .enumerate()
        .filter(|(_, totals)| totals.lines > 0)
        .map(|(place, totals)| (class(place), totals))
        .collect()
}

pub fn table(noise: &[u64]) -> Fallible<()> {
    let (floats, integers, cpu) = (
        workloads::items::<f64>(noise, 8 * LEN),
        workloads::items::<i32>(noise, 4 * LEN),
        &Engine::cpu(),
    );
    let mut rng = fastrand::Rng::with_seed(2);
    let words = Vec::from_iter((0..LEN).map(|_| rng.u64(..)));
    let title = format!(
        "{cpu}, {} threads, 2^25 items with random keys or 2^23 lines, wall time, ms",
        rayon::current_num_threads()
    );
    let mut sheet = Sheet::new(title, &["Reduction", "Ours", "rayon", "Of rayon"]);
    let mut row = |name: &str, [ours, theirs]: [f64; 2], target| {
        sheet.row(name, [Number(ours, 1), Number(theirs, 1), Ratio(theirs / ours, target)])
    };
    // The script's rows: each one's name, our milliseconds, and our result for the first group.
    let mut shared = Vec::new();

    for count in DENSE {
        let keys = Vec::from_iter(words.iter().map(|&word| (word % count as u64) as u32));
        let (mut ours, mut theirs, name) = (vec![], vec![], format!("f64 sum by {count} keys"));
        let times = race([
            &mut || ours = over(floats).on(cpu).by_key(&keys, count).sum().unwrap(),
            &mut || theirs = by_tables::<_, f64>(floats, &keys, count),
        ]);
        assert!(are_close(bytemuck::cast_slice(&theirs), &ours));
        row(&name, times, Some(if count <= 1024 { 0.4 } else { 0.3 }));
        shared.push((name, times[0], ours[0]));

        let (mut ours, mut theirs) = (vec![], vec![]);
        let times = race([
            &mut || ours = over(integers).on(cpu).by_key(&keys, count).sum().unwrap(),
            &mut || theirs = by_tables::<_, i64>(integers, &keys, count),
        ]);
        assert_eq!(ours, theirs);
        row(&format!("i32 sum by {count} keys"), times, Some(1.0));
    }

    for count in SPARSE {
        let ids = Vec::from_iter(
            words.iter().map(|&word| (word % count as u64).wrapping_mul(0x5851_f42d_4c95_7f2d)),
        );
        let (mut ours, mut theirs, name) =
            (vec![], vec![], format!("f64 sum by {count} sparse ids"));
        let times =
            race([&mut || ours = over(floats).on(cpu).group_by(&ids).sum().unwrap(), &mut || {
                theirs = by_maps(floats, &ids)
            }]);
        let [(our_ids, our_sums), (their_ids, their_sums)]: [(Vec<_>, Vec<_>); 2] =
            [ours, theirs].map(|sums| sums.into_iter().unzip());
        assert!(our_ids == their_ids && are_close(bytemuck::cast_slice(&their_sums), &our_sums));
        row(&name, times, Some(0.7));
        shared.push((name, times[0], our_sums[0]));
    }

    let table = lines::batch(&words[..LINES]);
    for (name, batch_len, target) in [
        ("pricing summary", LINES, Some(0.7)),
        ("pricing summary, in batches of 2^16", BATCH, None),
    ] {
        let (mut ours, mut theirs) = (vec![], vec![]);
        let batches = || (0..LINES).step_by(batch_len).map(|start| table.slice(start, batch_len));
        let times = race([&mut || ours = summarise(batches(), cpu).unwrap(), &mut || {
            theirs = pricing_by_tables(&table)
        }]);
        let [our_rows, their_rows] = [&ours, &theirs]
            .map(|summary| Vec::from_iter(summary.iter().flat_map(|(_, totals)| totals.row())));
        assert!(
            our_rows.len() == their_rows.len()
                && our_rows
                    .iter()
                    .zip(their_rows)
                    .all(|(ours, theirs)| (ours / theirs - 1.0).abs() < 1e-9)
        );
        row(name, times, target);
        shared.extend(target.map(|_| (name.to_owned(), times[0], ours[0].1.charge)));
    }
    drop(sheet);
    beside_databases(&[&words, bytemuck::cast_slice(floats)].concat(), &shared)
}

/// Adds the table of DuckDB and Polars, whose script gets the words and then the items.
fn beside_databases(input: &[u64], rows: &[(String, f64, f64)]) -> Fallible<()> {
    let names = Vec::from_iter(rows.iter().map(|(name, ..)| name.clone()));
    let (versions, theirs) = python::times(include_str!("databases.py"), input, &names)?;
    let mut sheet = Sheet::new(
        format!("The same beside {versions}, wall time, ms"),
        &["Reduction", "Ours", "DuckDB", "Polars"],
    );
    for ((name, ours, first), (_, figures)) in rows.iter().zip(theirs) {
        let [duckdb, polars, ref firsts @ ..] = figures[..] else {
            return Err("a row lacks its times".into());
        };
        assert!(
            firsts.len() == 2 && firsts.iter().all(|theirs| (theirs / first - 1.0).abs() < 1e-6),
            "{name}"
        );
        sheet.row(name, [Number(*ours, 1), Number(duckdb / 1e3, 1), Number(polars / 1e3, 1)]);
    }
    Ok(())
}
