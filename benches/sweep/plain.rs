//! Each layout as a user would write it with rayon, in no fixed order. It runs the reducer's own methods.

use std::ops::Range;

use rayon::prelude::*;
use reducible::prelude::*;

use crate::layout::Layout;

/// The result of each group. The layout has its `integers`, and a bitmap has these `bits`.
pub fn reduce<T: Reducible, R: Reducer<T>>(
    items: &[T],
    layout: Layout,
    (integers, bits): (&[u32], &[u8]),
    reducer: R,
) -> Vec<R::Output> {
    let (len, reducer) = (items.len(), &reducer);
    let fold = |items: &[T]| {
        let mut state = reducer.identity();
        items.iter().enumerate().for_each(|(index, &item)| reducer.push(&mut state, item, index));
        reducer.finish(state)
    };
    match layout {
        Layout::Whole | Layout::Chain => tables(reducer, len, 1, |states, rows| {
            let mut state = states[0];
            rows.clone()
                .zip(&items[rows])
                .for_each(|(row, &item)| reducer.push(&mut state, item, row));
            states[0] = state;
        }),
        Layout::Bitmap => tables(reducer, len, 1, |states, rows| {
            let mut state = states[0];
            rows.filter(|row| bits[row / 8] >> (row % 8) & 1 == 1)
                .for_each(|row| reducer.push(&mut state, items[row], row));
            states[0] = state;
        }),
        Layout::Transposed(each) => tables(reducer, each, 1, |states, columns| {
            let mut state = states[0];
            for column in columns {
                let indices = column * (len / each)..;
                indices
                    .zip(items[column..].iter().step_by(each))
                    .for_each(|(index, &item)| reducer.push(&mut state, item, index));
            }
            states[0] = state;
        }),
        Layout::Rows(each) => items.par_chunks(each).map(fold).collect(),
        Layout::Columns(count) => tables(reducer, len / count, count, |states, rows| {
            for row in rows {
                states
                    .iter_mut()
                    .zip(&items[row * count..])
                    .for_each(|(state, &item)| reducer.push(state, item, row));
            }
        }),
        Layout::Channels => (items.par_chunks(4096))
            .flat_map_iter(|image| {
                let mut states = [reducer.identity(); 4];
                for (index, pixel) in image.as_chunks::<4>().0.iter().enumerate() {
                    states
                        .iter_mut()
                        .zip(pixel)
                        .for_each(|(state, &item)| reducer.push(state, item, index));
                }
                states.map(|state| reducer.finish(state))
            })
            .collect(),
        Layout::Segments(_) => integers
            .par_windows(2)
            .map(|ends| fold(&items[ends[0] as usize..ends[1] as usize]))
            .collect(),
        Layout::Runs(_) => {
            let start =
                |run: &[u32]| (run.as_ptr().addr() - integers.as_ptr().addr()) / size_of::<u32>();
            integers
                .par_chunk_by(|a, b| a == b)
                .map(|run| fold(&items[start(run)..][..run.len()]))
                .collect()
        }
        Layout::Keys(count) => tables(reducer, len, count, |states, rows| {
            for (row, (&key, &item)) in
                rows.clone().zip(integers[rows.clone()].iter().zip(&items[rows]))
            {
                reducer.push(&mut states[key as usize], item, row);
            }
        }),
    }
}

/// Has each of a few tasks for each thread `fill` a table of `count` states from its share of `len` rows, and merges those.
fn tables<T: Reducible, R: Reducer<T>>(
    reducer: &R,
    len: usize,
    count: usize,
    fill: impl Fn(&mut [R::State], Range<usize>) + Sync,
) -> Vec<R::Output> {
    let tasks = 4 * rayon::current_num_threads();
    let filled = (0..tasks).into_par_iter().map(|task| {
        let mut states = vec![reducer.identity(); count];
        fill(&mut states, len * task / tasks..len * (task + 1) / tasks);
        states
    });
    let merged = filled.reduce_with(|mut states, next| {
        states.iter_mut().zip(&next).for_each(|(state, next)| reducer.merge(state, next));
        states
    });
    merged.into_iter().flatten().map(|state| reducer.finish(state)).collect()
}
