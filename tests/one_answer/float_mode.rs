//! A caller or a pool that flushes subnormal numbers to zero, or rounds in another direction.

#![cfg(target_arch = "x86_64")]

use std::arch::asm;

use reducible::prelude::*;

const DEFAULT: u32 = 0x1f80;
const FLUSHING: u32 = DEFAULT | 0x8040;
const TOWARD_ZERO: u32 = DEFAULT | 0x6000;

/// Sets the thread's mode, and returns the one before.
fn set_mode(mode: u32) -> u32 {
    let mut before = 0_u32;
    // SAFETY: the tests compute nothing of their own in a mode other than the default.
    unsafe {
        asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut before, in(reg) &raw const mode)
    };
    before & !0x3f
}

fn in_mode<O>(mode: u32, work: impl FnOnce() -> O) -> O {
    set_mode(mode);
    let output = work();
    assert_eq!(set_mode(DEFAULT), mode, "the thread has lost its mode");
    output
}

on_each_engine! {
    fn the_mode_of_the_caller_or_the_pool_reaches_no_result(engine) {
        let xs = vec![1e-20_f32; 1 << if cfg!(debug_assertions) { 18 } else { 23 }];
        let all = || {
            let squares = || over((&xs, &xs)).on(engine);
            let mut running = Running::new(Dot);
            for piece in xs.chunks(100_003) {
                running.push(over((piece, piece)).on(engine))?;
            }
            let bins = over(&[1.5e-40_f32]).on(engine).reduce(Histogram::<2>::new(0.0..=2e-40_f32)?)?.counts;
            let short = over((&xs[..3], &xs[..3])).on(engine).reduce(Dot)?;
            let halves = squares().shape(&[2, xs.len() / 2]).axes(&[1]).reduce(Dot)?;
            let sums = [squares().reduce(Dot)?, running.finish()?, short, halves[1]];
            Ok::<_, reducible::Error>((sums.map(f32::to_bits), bins))
        };
        let expected = all()?;
        let whole = f64::from(f32::from_bits(expected.0[0]));
        assert!((whole / (xs.len() as f64 * 1e-40) - 1.0).abs() < 1e-4 && expected.1 == [0, 1]);

        for mode in [FLUSHING, TOWARD_ZERO] {
            assert_eq!(in_mode(mode, all)?, expected);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(3).start_handler(move |_| _ = set_mode(mode));
            let pool = pool.build().unwrap();
            assert_eq!(pool.install(all)?, expected);
            assert_eq!(pool.broadcast(|_| set_mode(DEFAULT)), [mode; 3]);
        }
    }
}

#[test]
fn the_caller_has_its_mode_back_after_a_panic() {
    let fails = || over(&[1]).map(|_: u8| -> u8 { std::panic::resume_unwind(Box::new(())) }).sum();
    assert!(in_mode(FLUSHING, || std::panic::catch_unwind(fails)).is_err());
}
