//! Mistakes that are often made in a hand-written kernel. The backend suite has one more, which
//! dirties shared memory.

use reducible::num_complex::Complex32;
use reducible::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Reducible)]
struct Det {
    corners: [f32; 4],
    score: f32,
    class: u16,
}

on_each_engine! {
    /// The count is known only at run time and fills no block. The best stands at each kind of edge.
    fn the_best_of_25200_structs(engine) {
        let len = std::hint::black_box(25_200);
        let det = |i: usize| Det { corners: [i as f32; 4], score: (i * 7919 % 1000) as f32 / 1000.0, class: i as u16 };
        for best in [0, 511, 512, 12_345, 25_087, 25_088, len - 1] {
            let mut dets: Vec<Det> = (0..len).map(det).collect();
            dets[best].score = 1.5;
            let limit = 0.25;
            let found: Det = over(&dets)
                .on(engine)
                .filter(device_fn!([limit] |d: Det| d.score >= limit))
                .max_by_key(device_fn!(|d: Det| d.score))?;
            assert_eq!(found, dets[best]);
        }
    }

    /// It needs no `volatile`, and so no cast to `float2`.
    fn a_complex_sum(engine) {
        let z: Complex32 = over(&[Complex32::new(1.0, 1.0); 2048]).on(engine).sum()?;
        assert_eq!(z, Complex32::new(2048.0, 2048.0));
    }

    /// Each of 64 parts adds a bit of its own, so a part that the last warp lost is named. Under
    /// racecheck and synccheck, this also shows that no step relies on lanes moving together.
    fn the_last_warp_loses_nothing(engine) {
        for part_len in [1, 16, 32, 1024, 4096] {
            for parts in [31, 32, 33, 63, 64] {
                let mut xs = vec![[0.0_f64; 2]; parts * part_len];
                for part in 0..parts {
                    xs[part * part_len][part / 32] = f64::from(1_u32 << (part % 32));
                }
                let halves = device_fn!(|[low, high]: [f64; 2]| reducible::num_complex::Complex64::new(low, high));
                let sum = over(&xs).on(engine).map(halves).sum()?;
                let found = (sum.im as u64) << 32 | sum.re as u64;
                assert_eq!(found, u64::MAX >> (64 - parts), "{parts} parts of {part_len}");
            }
        }
    }
}
