//! Code that panics for some inputs. Generated code reports a fault for exactly those.

use reducible::prelude::*;

use crate::harness::{pairs, same_function};

const SQUARES: [u32; 4] = [0, 1, 4, 9];

#[device]
fn middle(items: &[u32]) -> &u32 {
    &items[items.len() / 2]
}

cases! {
    fn indices(target) {
        let borrowed = vec![3_u32, 1, 4];
        let inputs = pairs(&[0, 1, 2, 3, 4, 5, usize::MAX]);
        same_function(target, &inputs, device_fn!([borrowed] |(a, b): (usize, usize)| SQUARES[a] + borrowed[b]));
        same_function(target, &inputs, device_fn!([borrowed] |(a, b): (usize, usize)| {
            *middle(&borrowed[a..b]) + SQUARES[..=a].iter().sum::<u32>()
        }));
        same_function(target, &inputs, device_fn!(|(a, b): (usize, usize)| {
            let mut items = [1, 2, 3, 4];
            items.swap(a, 0);
            items[b..].fill(9);
            items
        }));
    }

    fn an_empty_capture(target) {
        let none: &[[f64; 3]] = &[];
        same_function(target, &[0, 1], device_fn!([none] |at: usize| if at == 0 { none[at][2] } else { 1.0 }));
    }

    fn divisions(target) {
        same_function(target, &pairs(&[0, 1, -1, 7, i32::MIN]), device_fn!(|(a, b): (i32, i32)| {
            (a / b, b.rem_euclid(a), i128::from(a) % i128::from(b))
        }));
    }

    fn panics(target) {
        same_function(target, &Vec::from_iter(0..32), device_fn!(|x: u32| {
            assert!(x != 1, "it is {x}");
            assert_ne!(x, 2);
            debug_assert_eq!(x.min(3), if x == 3 { 0 } else { x.min(3) });
            let even = (x != 4).then_some(x).expect("it is not four");
            match x {
                5 => unreachable!(),
                6 => panic!("six"),
                7 => todo!(),
                _ => even.clamp(x % 9, 7) + (x % 10).ilog2() + x.checked_sub(x % 11 * 2).unwrap(),
            }
        }));
    }
}
