//! Prefixes, windows and selections on the CPU: wall time, beside plain loops, NumPy and pandas.

use std::hint::black_box;

use reducible::prelude::*;

use crate::report::Cell::{Empty, Number, Ratio};
use crate::report::Sheet;
use crate::wall::race;
use crate::{Fallible, python, workloads};

const BYTES: usize = 128 << 20;
const WIDTH: usize = 200;
const K: usize = 2000;

pub fn table(noise: &[u64]) -> Fallible<()> {
    let (xs, cpu) = (workloads::items::<f32>(noise, BYTES), &Engine::cpu());
    let (versions, by_python) =
        python::times(include_str!("numpy_ordered.py"), &noise[..BYTES / 8], &[])?;
    let title = format!(
        "{cpu}, {} threads, {versions}, 128 MiB of f32, wall time, ms",
        rayon::current_num_threads()
    );
    let mut sheet =
        Sheet::new(title, &["Query", "Ours", "Plain Rust", "Of plain Rust", "NumPy or pandas"]);
    let mut by_python = by_python.into_iter().map(|(_, times)| Number(times[0] / 1e3, 1));
    let mut row = |name: &str, [ours, plain]: [f64; 2], target| {
        sheet.row(
            name,
            [
                Number(ours, 1),
                Number(plain, 1),
                Ratio(plain / ours, target),
                by_python.next().unwrap_or(Empty),
            ],
        );
    };
    let (query, mut ours, mut plain) = (|| over(xs).on(cpu), xs.to_vec(), xs.to_vec());
    let agree = |ours: &[f32], plain: &[f32]| {
        assert!(crate::contest::are_close(bytemuck::cast_slice(plain), ours))
    };

    let times =
        race([&mut || _ = query().prefixes().reduce_into(Sum, &mut ours).unwrap(), &mut || {
            let mut total = 0.0;
            for (output, x) in plain.iter_mut().zip(xs) {
                total += x;
                *output = total;
            }
        }]);
    agree(&ours, &plain);
    row("prefixes, sum", times, Some(1.2));

    let count = xs.len() - WIDTH + 1;
    let times = race([
        &mut || _ = query().windows(WIDTH).reduce_into(Sum, &mut ours).unwrap(),
        &mut || {
            let mut total: f32 = xs[..WIDTH - 1].iter().sum();
            for ((output, entering), leaving) in plain.iter_mut().zip(&xs[WIDTH - 1..]).zip(xs) {
                total += entering;
                *output = total;
                total -= leaving;
            }
        },
    ]);
    agree(&ours[..count], &plain[..count]);
    row("windows of 200, sum", times, Some(1.0));

    let times = race([
        &mut || _ = query().windows(WIDTH).reduce_into(StdDev::SAMPLE, &mut ours).unwrap(),
        &mut || {
            let powers = |x: f32| [f64::from(x), f64::from(x) * f64::from(x)];
            let [mut sum, mut squares] = xs[..WIDTH - 1]
                .iter()
                .map(|&x| powers(x))
                .fold([0.0; 2], |[a, b], [c, d]| [a + c, b + d]);
            for ((output, &entering), &leaving) in plain.iter_mut().zip(&xs[WIDTH - 1..]).zip(xs) {
                (sum, squares) = (sum + powers(entering)[0], squares + powers(entering)[1]);
                *output = ((squares - sum * sum / WIDTH as f64) / (WIDTH - 1) as f64).sqrt() as f32;
                (sum, squares) = (sum - powers(leaving)[0], squares - powers(leaving)[1]);
            }
        },
    ]);
    agree(&ours[..count], &plain[..count]);
    row("windows of 200, deviation", times, None);

    let nth = |place| *xs.to_vec().select_nth_unstable_by(place, f32::total_cmp).1;
    let (mut ours, mut plain) = (0.0, 0.0);
    let times = race([&mut || ours = query().median().unwrap(), &mut || plain = nth(xs.len() / 2)]);
    assert!((ours - plain).abs() < 1e-6);
    row("median", times, Some(4.0));
    let times = race([&mut || ours = query().top_k(K).unwrap()[K - 1].1, &mut || {
        plain = nth(xs.len() - K)
    }]);
    assert_eq!(ours, plain);
    row("top 2000", times, Some(4.0));

    let times = race([&mut || _ = black_box(query().reduce((LogSumExp, TopK::<40>))), &mut || {
        _ = black_box((query().reduce(LogSumExp), query().reduce(TopK::<40>)));
    }]);
    row("(LogSumExp, TopK<40>), beside the two calls", times, Some(1.0));
    Ok(())
}
