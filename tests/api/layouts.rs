//! Sources with a layout of their own, against the same queries on copies in row-major order.

use fastrand::Rng;
use ndarray::{Array1, Array2, Axis, Slice};
use reducible::prelude::*;
use reducible::{Bitmap, Error, broadcast, chain, check, pairs, strided};

use crate::keyed::{TRACE, items};
use crate::ranks::across;

/// The offset and the strides of a view, and the items that it has in row-major order.
struct Laid<T> {
    source: Vec<T>,
    offset: usize,
    strides: Vec<isize>,
    dense: Vec<T>,
}

/// The position of each item of a view.
fn positions(offset: usize, shape: &[usize], strides: &[isize]) -> Vec<usize> {
    shape.iter().zip(strides).fold(vec![offset], |outer, (&len, &stride)| {
        outer
            .iter()
            .flat_map(|&start| {
                (0..len as isize).map(move |n| start.wrapping_add_signed(n * stride))
            })
            .collect()
    })
}

impl<T: Copy> Laid<T> {
    fn new(shape: &[usize], strides: &[isize], rng: &mut Rng, item: fn(u32) -> T) -> Self {
        let reach = |sign: isize| -> usize {
            shape
                .iter()
                .zip(strides)
                .map(|(&len, &stride)| len.saturating_sub(1) * (sign * stride).max(0) as usize)
                .sum()
        };
        let offset = reach(-1) + rng.usize(..2);
        let source = Vec::from_iter((0..=offset + reach(1)).map(|_| item(rng.u32(..))));
        let dense =
            positions(offset, shape, strides).iter().map(|&position| source[position]).collect();
        Self { source, offset, strides: strides.to_vec(), dense }
    }
}

/// A shape, the axes that are reduced, and the strides of two arrays.
type Case = (&'static [usize], &'static [usize], [&'static [isize]; 2]);

const CASES: [Case; 17] = [
    (&[37, 300], &[1], [&[300, 1], &[0, 1]]),
    (&[3, 9000], &[1], [&[9001, 1], &[0, 1]]),
    (&[2, 8192], &[1], [&[8192, 1], &[1, 1]]),
    (&[8192, 3], &[0], [&[1, 8192], &[1, 0]]),
    (&[300, 70], &[0], [&[70, 1], &[1, 0]]),
    (&[300, 70], &[0], [&[70, 1], &[0, 1]]),
    (&[150, 130], &[1], [&[1, 0], &[0, 1]]),
    (&[150, 130], &[0], [&[1, 0], &[0, -1]]),
    (&[5, 6000], &[1], [&[6000, 1], &[1, 0]]),
    (&[1000, 3], &[1], [&[3, 1], &[0, 1]]),
    (&[90, 110], &[0, 1], [&[110, 1], &[1, 90]]),
    (&[3, 4096], &[0, 1], [&[4096, 1], &[0, 1]]),
    (&[7, 35, 21], &[0, 2], [&[-800, 21, 1], &[0, 2, 0]]),
    (&[20, 3, 40], &[1], [&[120, 40, 1], &[1, 20, -60]]),
    (&[6, 7], &[], [&[1, 0], &[0, 1]]),
    (&[1, 1], &[1], [&[5, 1], &[0, 0]]),
    (&[4, 0], &[1], [&[0, 1], &[1, 0]]),
];

/// The parts of `items` between some seeded cuts, of which some are empty or short.
fn parts<'a, T>(items: &'a [T], count: usize, rng: &mut Rng) -> Vec<&'a [T]> {
    let mut ends = Vec::from_iter((1..count).map(|_| rng.usize(..=items.len())));
    ends.extend(ends.clone().iter().take(9).zip(0..).map(|(end, n)| items.len().min(end + n)));
    ends.extend([0, items.len() / 8192 * 8192, items.len()]);
    ends.sort_unstable();
    ends.windows(2).map(|ends| &items[ends[0]..ends[1]]).collect()
}

on_each_engine! {
    fn each_array_has_its_own_layout(engine) {
        let (rng, cpu) = (&mut Rng::with_seed(1), &Engine::cpu());
        for (shape, axes, [first, second]) in CASES {
            let (a, b) = (Laid::new(shape, first, rng, |x| x as usize), Laid::new(shape, second, rng, |x| x));
            let resident = (engine.upload(&a.source)?, engine.upload(&b.source)?);
            let laid = || over((strided(&resident.0, a.offset, shape, &a.strides), strided(&resident.1, b.offset, shape, &b.strides)));
            let dense = || over((&a.dense, &b.dense)).on(cpu).shape(shape);
            let case = (shape, axes, first, second);
            assert_eq!(laid().axes(axes).reduce(TRACE)?, dense().axes(axes).reduce(TRACE)?, "{case:?}");
            let on_host = (strided(&a.source, a.offset, shape, &a.strides), strided(&b.source, b.offset, shape, &b.strides));
            assert_eq!(over(on_host).on(engine).axes(axes).reduce(TRACE)?, dense().axes(axes).reduce(TRACE)?, "{case:?}");
        }
    }

    fn prefixes_windows_and_selections_take_such_layouts(engine) {
        let (rng, cpu) = (&mut Rng::with_seed(2), &Engine::cpu());
        for (shape, axes, [first, second]) in [CASES[0], CASES[3], CASES[7], CASES[12], CASES[16]] {
            let (a, b) = (Laid::new(shape, first, rng, |x| x as usize), Laid::new(shape, second, rng, |x| x));
            let laid = || over((strided(&a.source, a.offset, shape, &a.strides), strided(&b.source, b.offset, shape, &b.strides))).on(engine);
            let (dense, case) = (|| over((&a.dense, &b.dense)).on(cpu).shape(shape), (shape, axes));
            assert_eq!(laid().axes(axes).prefixes().reversed().reduce(TRACE)?, dense().axes(axes).prefixes().reversed().reduce(TRACE)?, "{case:?}");
            assert_eq!(laid().axes(&axes[..1]).windows(5).reduce(TRACE)?, dense().axes(&axes[..1]).windows(5).reduce(TRACE)?, "{case:?}");
            let key = device_fn!(|(a, b): (usize, u32)| (a as u32 ^ b) >> 20);
            assert_eq!(laid().axes(axes).map(key).top_k(7)?, dense().axes(axes).map(key).top_k(7)?, "{case:?}");
            assert_eq!(laid().map(key).bottom_k(40)?, dense().map(key).bottom_k(40)?, "{case:?}");
        }
    }

    fn ranges_and_bits_keep_their_places(engine) {
        let (cpu, bytes) = (&Engine::cpu(), Vec::from_iter(items(2001).iter().map(|&x| x as u8)));
        for shape @ [rows, columns] in [[40, 300], [300, 5], [2, 8000]] {
            let (xs, bits) = (items(columns), Bitmap::new(&bytes, 3, rows * columns));
            let (numbers, repeated) = (Vec::from_iter((0..rows * columns).map(|n| 7 + n / columns)), xs.repeat(rows));
            let laid = || over(pairs(7..7 + rows, &xs)).on(engine).mask(bits);
            let dense = || over((&numbers, &repeated)).on(cpu).mask(bits).shape(&shape);
            for axes in [&[0][..], &[1], &[0, 1]] {
                assert_eq!(laid().axes(axes).reduce(TRACE)?, dense().axes(axes).reduce(TRACE)?, "{shape:?} {axes:?}");
                let key = device_fn!(|(i, x): (usize, u32)| x.rotate_left(i as u32));
                assert_eq!(laid().axes(axes).map(key).top_k(3)?, dense().axes(axes).map(key).top_k(3)?, "{shape:?} {axes:?}");
            }
        }
        let grid = over(pairs(1..=3, 10..12)).on(engine).map(device_fn!(|(i, j): (i32, i32)| i * j));
        assert_eq!(grid.axes(&[0]).max()?, [30, 33]);
        let causal = over(strided(0..9, 8, &[3, 3], &[-1, -3])).on(engine).mask(broadcast(&[true, false, true], &[3, 3], &[1]));
        assert_eq!(causal.axes(&[1]).reduce(MinMax)?, [(2, 8), (1, 7), (0, 6)]);
    }

    fn ndarray_broadcasts_with_items_of_any_size(engine) {
        let matrix = Array2::from_shape_vec([50, 70], items(3500).iter().map(|&x| x as f32).collect()).unwrap();
        let (row, column) = (Array1::from_iter((0..140).map(|n| n as u8)), Array1::from_iter((0..50).map(|n| [f64::from(n); 3])));
        let (row, column) = (row.slice_axis(Axis(0), Slice::new(0, None, 2)), column.insert_axis(Axis(1)));
        let views = (matrix.view(), row.broadcast(matrix.dim()).unwrap(), column.broadcast(matrix.dim()).unwrap());
        let copies = (&matrix, views.1.as_standard_layout(), views.2.as_standard_layout());
        let product = device_fn!(|(x, small, large): (f32, u8, [f64; 3])| f64::from(x) * f64::from(small) + large[2]);
        for axes in [&[0][..], &[1], &[0, 1]] {
            assert_eq!(over(views).on(engine).axes(axes).map(product).sum()?, over(&copies).on(&Engine::cpu()).axes(axes).map(product).sum()?);
        }
    }

    fn batches_and_ranks_take_pairs(engine) {
        let (a, b) = (Vec::from_iter(0..200_usize), items(33));
        let (cuts, query) = ([0..70, 70..71, 71..200], |rows| over(pairs(&a[rows], &b)).on(engine).axes(&[0]));
        let (mut running, expected) = (RunningGroups::new(TRACE).__with_batch_bytes(5000), query(0..200).reduce(TRACE)?);
        cuts.clone().into_iter().try_for_each(|rows| running.push(query(rows)))?;
        assert_eq!(running.finish()?, expected);
        assert_eq!(across(cuts.into_iter().map(query), TRACE, &mut |_| {})?, expected);
    }

    /// A copy of either view would take 160 GB.
    fn views_that_overlap_take_no_room(engine) {
        const LEN: usize = 200_000;
        let xs = vec![1.0_f32; 4 * LEN];
        let views = (strided(&xs, 0, &[LEN, LEN], &[2, 2]), strided(&xs, 0, &[LEN, LEN], &[0, 3]));
        over(views.clone()).on(engine).axes(&[1]).warm_up(Dot)?;
        assert_eq!(over(views).on(engine).axes(&[1]).windows(LEN + 1).reduce(Dot)?, []);
    }

    fn a_full_sized_item_takes_a_mask(engine) {
        assert_eq!(over(&[[1_u64; 1024]; 2]).on(engine).mask(&[true, false]).count()?, 1);
    }

    fn a_chain_is_one_array(engine) {
        let (rng, cpu) = (&mut Rng::with_seed(3), &Engine::cpu());
        for (len, count) in [(0, 3), (5, 2), (20_011, 3), (20_011, 1500), (300_007, 40)] {
            let (xs, others) = (items(len), Vec::from_iter((0..len).map(|n| n * 3)));
            let (of_xs, of_others) = (parts(&xs, count, rng), parts(&others, 5, rng));
            let resident = of_xs.iter().map(|part| engine.upload(part)).collect::<Result<Vec<_>, _>>()?;
            let resident_others = of_others.iter().map(|part| engine.upload(part)).collect::<Result<Vec<_>, _>>()?;
            let expected = over((&others, &xs)).on(cpu).reduce(TRACE)?;
            assert_eq!(over((chain(&resident_others), chain(&resident))).reduce(TRACE)?, expected, "{len}");
            assert_eq!(over((&engine.upload(&others)?, chain(&resident))).reduce(TRACE)?, expected, "{len}");
            assert_eq!(over((chain(&of_others), chain(&of_xs))).on(engine).reduce(TRACE)?, expected, "{len}");

            let (bytes, reducer) = (Vec::from_iter(xs.iter().map(|&x| x as u8)), (Sum, Histogram::<256>::new(0..=255)?));
            let resident = parts(&bytes, count.min(50), rng).iter().map(|part| engine.upload(part)).collect::<Result<Vec<_>, _>>()?;
            assert_eq!(over(chain(&resident)).reduce(reducer)?, over(&bytes).on(cpu).reduce(reducer)?, "{len}");
        }
    }

    fn every_query_takes_a_chain(engine) {
        const LEN: usize = 6000;
        let (rng, cpu, xs) = (&mut Rng::with_seed(4), &Engine::cpu(), items(LEN));
        let resident = parts(&xs, 7, rng).iter().map(|part| engine.upload(part)).collect::<Result<Vec<_>, _>>()?;
        let (all, keys) = (chain(&resident), Vec::from_iter(xs.iter().map(|x| x % 11)));
        let (chained, flat, of_keys) = (|| over((0..LEN, all)), || over((0..LEN, &xs)).on(cpu), parts(&keys, 4, rng));
        assert_eq!(chained().segments(&[0, 9, 4000]).reduce(TRACE)?, flat().segments(&[0, 9, 4000]).reduce(TRACE)?);
        assert_eq!(chained().shape(&[60, 100]).axes(&[0]).reduce(TRACE)?, flat().shape(&[60, 100]).axes(&[0]).reduce(TRACE)?);
        assert_eq!(chained().prefixes().reduce(TRACE)?, flat().prefixes().reduce(TRACE)?);
        assert_eq!(over(all).reduce(TopK::<200>)?, over(&xs).on(cpu).reduce(TopK::<200>)?);
        assert_eq!(over(pairs(0..2_usize, all)).axes(&[1]).reduce(TRACE)?, over(pairs(0..2_usize, &xs)).on(cpu).axes(&[1]).reduce(TRACE)?);

        let (mut running, mut groups) = (Running::new(TRACE), RunningGroups::new(TRACE).__with_batch_bytes(9000));
        running.push(over((0..5, &xs[..5])))?;
        running.push(chained())?;
        let numbers = Vec::from_iter((0..5).chain(0..LEN));
        assert_eq!(running.finish()?, over((&numbers, chain(&[&xs[..5], &xs]))).on(cpu).reduce(TRACE)?);
        let expected = flat().group_by(&keys).reduce(TRACE)?;
        assert_eq!(chained().group_by(chain(&of_keys)).reduce(TRACE)?, expected);
        groups.push(over((0..LEN, chain(&parts(&xs, 9, rng)))).on(engine).group_by(chain(&of_keys)))?;
        assert_eq!(groups.finish()?, expected);

        let (mut queue, mut results) = (engine.queue()?, [engine.upload(&[0])?, engine.upload(&[0, 0])?]);
        queue.push(chained(), TRACE, &mut results[0])?;
        queue.push(chained().segments(&[0, 0, LEN]), TRACE, &mut results[1])?;
        queue.wait()?;
        assert_eq!([results[0].to_vec()?[0], results[1].to_vec()?[1]], [flat().reduce(TRACE)?; 2]);
        check::laws(over(pairs(0..3_u32, all)).map(device_fn!(|(a, b): (u32, u32)| a ^ b)), ArgMax, 0.0)?;
        check::backends_agree(chained().on(engine), TRACE)?;
        check::backends_agree(over(pairs(0..3_usize, all)).on(engine), TRACE)?;
    }
}

#[test]
fn layouts_that_do_not_fit_are_refused() {
    let (xs, text) = ([1, 2, 3], |outcome: Result<usize, Error>| outcome.unwrap_err().to_string());
    assert!(
        text(over(broadcast(&xs, &[2, 4], &[1])).count())
            .contains("[2, 4] has 4 places along the axes [1]")
    );
    assert!(text(over(strided(&xs, 1, &[3], &[1])).count()).contains("reaches position 3"));
    assert!(
        text(over((pairs(&xs, &xs), broadcast(&xs, &[3], &[0]))).count())
            .contains("[3, 3] and another [3]")
    );
    assert!(
        text(over(pairs(0..1_u64 << 30, 0..1_u64 << 30)).count()).contains("multiply to more than")
    );
    assert!(
        text(over(pairs(pairs(&xs, &xs), &xs)).count()).contains("is used as a plain sequence")
    );
    assert!(
        text(over(pairs(&xs, &xs)).segments(&[0, 9]).count().map(|_| 0))
            .contains("is used as a plain sequence")
    );
    assert_eq!(
        over(broadcast(&xs, &[3, 2], &[2])).count(),
        Err(Error::NoSuchAxis { axis: 2, dimensions: 2 })
    );
    assert_eq!(over(broadcast(&xs, &[3, 1], &[0, 0])).count(), Err(Error::RepeatedAxis(0)));
    assert_eq!(
        over((pairs(&xs, &xs), &xs)).count(),
        Err(Error::UnequalLengths { first: 9, other: 3 })
    );
    assert_eq!(over(chain::<i32, Vec<_>>(&[])).max(), Err(Error::Empty { group: None }));
}

#[test]
#[ignore = "needs a GPU"]
fn the_parts_of_a_chain_lie_together_on_the_gpu() -> Result<(), Error> {
    let parts = [Engine::cuda(0)?.upload(&[1])?, Engine::cpu().upload(&[2])?];
    assert!(matches!(over(chain(&parts)).count(), Err(Error::DifferentDevices { .. })));
    let parts = [
        Engine::cpu().upload(&[1_u8])?,
        Engine::auto().upload(&[2])?,
        Engine::auto().upload(&[4])?,
    ];
    assert_eq!(
        (over(chain(&parts)).sum()?, over(chain(&parts[1..])).map(|x| 2 * x).sum()?),
        (7, 12)
    );
    Ok(())
}
