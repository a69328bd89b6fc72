//! The axis rows on the CPU: wall time, beside ndarray and NumPy. Each allocates its result.

use std::hint::black_box;
use std::time::Instant;

use reducible::ndarray_0_17::ndarray::{ArrayView, ArrayView2, ArrayView3, Axis};
use reducible::prelude::*;

use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::shapes::{AXIS_ROWS, AxisRow, Reduction, with_reducer};
use crate::{Fallible, GIB, median, python, workloads};

const ROUNDS: usize = 5;

pub fn table(noise: &[u64]) -> Fallible<()> {
    let (items, cpu) = (workloads::items::<f32>(noise, GIB), &Engine::cpu());
    let names = AXIS_ROWS.map(|row| row.to_string());
    let (version, by_numpy) = python::times(include_str!("numpy_axes.py"), noise, &names)?;
    let title =
        format!("{cpu}, {} threads, {version}, wall time, ms", rayon::current_num_threads());
    let mut sheet = Sheet::new(title, &["Reduction", "Ours", "ndarray", "NumPy", "Of the better"]);
    for (row, (name, by_numpy)) in AXIS_ROWS.into_iter().zip(by_numpy) {
        let items = &items[..row.count()];
        let query = || over(items).on(cpu).shape(row.shape).axes(row.axes);
        let (mut ours, mut by_ndarray) = (vec![], vec![]);
        for _ in 0..ROUNDS {
            ours.push(with_reducer!(row, |reducer| milliseconds(|| Ok(query().reduce(reducer)?)))?);
            by_ndarray.push(ndarray(row, items)?);
        }
        let (ours, by_ndarray, by_numpy) = (median(ours), median(by_ndarray), by_numpy[0] / 1e3);
        let ratio = Ratio(by_ndarray.min(by_numpy) / ours, Some(1.0));
        sheet.row(name, [Number(ours, 1), Number(by_ndarray, 1), Number(by_numpy, 1), ratio]);
    }
    Ok(())
}

fn milliseconds<O>(run: impl FnOnce() -> Fallible<O>) -> Fallible<f64> {
    let start = Instant::now();
    black_box(run()?);
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

/// It has fixed numbers of dimensions, which are faster than dynamic ones.
fn ndarray(row: AxisRow, items: &[f32]) -> Fallible<f64> {
    let view = ArrayView::from_shape(row.shape, items)?;
    if let [outer, inner] = *row.axes {
        let cube: ArrayView3<_> = view.into_dimensionality()?;
        return milliseconds(|| Ok(cube.sum_axis(Axis(inner)).sum_axis(Axis(outer))));
    }
    let (matrix, axis): (ArrayView2<_>, _) = (view.into_dimensionality()?, Axis(row.axes[0]));
    match row.reduction {
        Reduction::Sum => milliseconds(|| Ok(matrix.sum_axis(axis))),
        Reduction::Variance => milliseconds(|| Ok(matrix.var_axis(axis, 0.0))),
        // It has no argmax, so this folds the best value, its index, and the count so far.
        Reduction::ArgMax => milliseconds(|| {
            Ok(matrix.fold_axis(axis, (f32::NEG_INFINITY, 0_u32, 0), |&(best, at, seen), &x| {
                if x > best { (x, seen, seen + 1) } else { (best, at, seen + 1) }
            }))
        }),
    }
}
