//! Against references: big integers, and NIST's certified values.

use fastrand::Rng;
use num_bigint::BigInt;
use num_traits::{Float, Signed, Zero};
use reducible::Error;
use reducible::prelude::*;

/// `x` as a multiple of 2^-1200.
fn exactly(x: impl Float) -> BigInt {
    let (mantissa, exponent, sign) = x.integer_decode();
    (BigInt::from(mantissa) * sign) << (1200 + exponent)
}

/// Asserts that no neighbour of `found` is nearer to the sum of `items`, and that a tie went to even.
fn assert_rounded<F: Float + std::fmt::Debug>(
    items: &[F],
    found: F,
    neighbours: [F; 2],
    is_even: bool,
) {
    // `integer_decode` takes an infinity for the power of two at which rounding reaches it.
    let sum: BigInt = items.iter().map(|&item| exactly(item)).sum();
    let distance = |x: F| (exactly(x) - &sum).abs();
    for other in neighbours.into_iter().filter(|&other| other != found) {
        let is_nearest =
            distance(found) < distance(other) || distance(found) == distance(other) && is_even;
        assert!(is_nearest, "{found:?} for {:?}, of {}", &items[..items.len().min(8)], items.len());
    }
    assert_eq!(found.is_zero() && found.is_sign_positive(), sum.is_zero());
}

/// Sums in which all but the last few items cancel, with exponents in a band of any width and place.
macro_rules! badly_conditioned {
    ($engine:expr, $ty:ident, $bits:ident) => {
        let mut rng = Rng::with_seed(9);
        let (fraction, exponents) = ($ty::MANTISSA_DIGITS - 1, 2 * $ty::MAX_EXP as $bits - 1);
        for turn in 0..300 {
            let width = rng.$bits(1..=exponents >> (turn % 6));
            let lowest = [0, exponents - width, rng.$bits(..=exponents - width)][turn % 5 % 3];
            // Short mantissas make ties.
            let mask = !0 << rng.u32(..=fraction) & ((1 << fraction) - 1 | 1 << ($bits::BITS - 1));
            let mut draw = || {
                $ty::from_bits(rng.$bits(..) & mask | rng.$bits(lowest..lowest + width) << fraction)
            };
            let pairs = if turn % 100 == 0 { 80_000 } else { turn % 7 * 9 };
            let mut xs: Vec<_> = (0..pairs).map(|_| draw()).flat_map(|x| [x, -x]).collect();
            xs.extend((0..turn % 4 + turn % 9).map(|_| draw()));
            rng.shuffle(&mut xs);
            let sum = over(&xs).on($engine).reduce(ExactSum)?;
            assert_rounded(&xs, sum, [sum.next_down(), sum.next_up()], sum.to_bits() % 2 == 0);
        }
    };
}

on_each_engine! {
    fn an_exact_sum_is_the_nearest_float(engine) {
        badly_conditioned!(engine, f32, u32);
        badly_conditioned!(engine, f64, u64);
    }

    fn an_exact_sum_takes_the_edges(engine) {
        let (max, infinity, half) = (f64::MAX, f64::INFINITY, f64::EPSILON / 2.0);
        for (xs, expected) in [
            (&[][..], 0.0),
            (&[-0.0], 0.0),
            (&[max, max, -max], max),
            (&[-max, -max], -infinity),
            (&[max, 2_f64.powi(970)], infinity),
            (&[max, 2_f64.powi(970), -5e-324], max),
            (&[1.0, half], 1.0),
            (&[1.0, half, 5e-324], 1.0 + f64::EPSILON),
            (&[-infinity, max, max], -infinity),
            (&[infinity, -infinity], f64::NAN),
            (&[1.0, f64::NAN], f64::NAN),
        ] {
            let found = over(xs).on(engine).reduce(ExactSum)?;
            assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{xs:?}");
        }
    }
}

/// NIST's Statistical Reference Datasets for univariate summary statistics, each with the digits
/// that its standard deviation must have. Rounding its decimals to `f64` allows few more.
const NIST_SETS: [(&str, f64); 9] = [
    ("PiDigits", 14.0),
    ("Lottery", 14.0),
    ("Lew", 14.0),
    ("NumAcc1", 14.0),
    ("Mavro", 11.0),
    ("Michelso", 11.0),
    ("NumAcc2", 11.0),
    ("NumAcc3", 8.5),
    ("NumAcc4", 7.5),
];

/// The sum of the products of neighbours, which needs the order.
#[derive(Clone, Copy, Reducible)]
struct Lagged {
    ends: Option<(f64, f64)>,
    products: f64,
}

#[device]
impl Monoid for Lagged {
    fn identity() -> Self {
        Lagged { ends: None, products: 0.0 }
    }

    fn combine(self, next: Self) -> Self {
        let Some((first, before)) = self.ends else { return next };
        let Some((after, last)) = next.ends else { return self };
        Lagged {
            ends: Some((first, last)),
            products: self.products + before * after + next.products,
        }
    }
}

/// It runs on the engine that `REDUCIBLE_BACKEND` names.
#[test]
#[ignore = "needs NIST_STRD, the folder with NIST's nine .dat files"]
fn nist_sets_reach_their_digits() -> Result<(), Error> {
    let folder = std::path::PathBuf::from(std::env::var_os("NIST_STRD").expect("NIST_STRD is set"));
    for (name, digits) in NIST_SETS {
        let text = std::fs::read_to_string(folder.join(name).with_extension("dat")).unwrap();
        let certified = |start: &str| -> f64 {
            let line = text.lines().rfind(|line| line.trim_start().starts_with(start)).unwrap();
            line.rsplit(':').next().unwrap().split_whitespace().next().unwrap().parse().unwrap()
        };
        let data = text.rsplit("---").next().unwrap().split_whitespace();
        let xs: Vec<f64> = data.map(|number| number.parse().unwrap()).collect();
        assert_eq!(xs.len() as f64, certified("Number of Obs"));

        let (mean, deviation) = over(&xs).reduce((Mean, StdDev::SAMPLE))?;
        let alone = device_fn!(|x: f64| Lagged { ends: Some((x, x)), products: 0.0 });
        let centred = over(&xs).map(device_fn!([mean] |x: f64| x - mean));
        let (lagged, squares) = centred.reduce((mapped(alone, Combine), SumOfSquares))?;
        for (line, found, wanted) in [
            ("Sample Mean", mean, 14.0),
            ("Sample Standard", deviation, digits),
            ("Sample Auto", lagged.products / squares, digits - 1.0),
        ] {
            let reached = -(found / certified(line) - 1.0).abs().log10();
            println!("{name}, {line}: {:.1} digits", reached.min(15.0));
            assert!(reached >= wanted, "{name}, {line}: {found} has {reached:.1} digits");
        }
    }
    Ok(())
}
