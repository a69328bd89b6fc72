//! Device code that `macro_rules!` writes.

use reducible::prelude::*;

use crate::gives;

macro_rules! doubled {
    ($x:ident, $value:expr) => {
        device_fn!(|$x: i32| $value * 2)
    };
}

macro_rules! functions {
    ($x:ident, $sum:expr, $length:expr) => {
        #[device]
        const fn in_a_const_fn($x: i32) -> i32 {
            $sum * 2
        }

        #[device]
        fn in_constants($x: i32) -> [usize; 3] {
            const TWICE: usize = $length * 2;
            assert!($sum.abs() * 2 == $sum * 2 && matches!($sum.abs() - $sum * 2, -5));
            [TWICE, const { $length * 2 }, [0_u8; $length * 2].len()]
        }
    };
}

functions!(x, x + 1, 4 + 1);

on_each_engine! {
    fn an_expression_keeps_its_parentheses(engine) {
        gives(engine, 4, doubled!(x, x + 1), 10);
        gives(engine, 4, device_fn!(|x: i32| (in_a_const_fn(x), in_constants(x))), (10, [10; 3]));
    }
}
