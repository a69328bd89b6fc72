//! Tuples whose members take the items in turn on the CPU, each in its own way.

use std::sync::atomic::{AtomicUsize, Ordering};

use reduce_core::data::bits;
use reducible::__private::fuse;
use reducible::prelude::*;

use crate::engines::oracle;
use crate::harness::agree;
use crate::inputs::of;
use crate::ordered::Trace;
use crate::samples::any;
use crate::selections::LastPeak;

cases! {
    fn ordered_members_keep_their_tree_beside_others(target) {
        let own_bins = mapped(device_fn!(|x: u64| x % 70), BinCount::<64>);
        let own_peak = mapped(device_fn!(|x: u64| x as i32 >> 20), LastPeak::<false>);
        agree(target, any, (own_bins, Trace, own_peak, (Max, TopK::<20>), Trace));
    }

    fn adaptors_stand_before_each_member(target) {
        let query = over(of()).enumerate().filter(device_fn!(|(at, x): (usize, u8)| at % 3 == 1 || x > 250));
        let query = query.map(device_fn!(|(at, x): (usize, u8)| (at % 7) as u64 * u64::from(x)));
        agree(target, any, fuse(&query, (Trace, Optional((BinCount::<900>, ArgMax)))));
    }
}

#[test]
fn a_plain_closure_before_a_tuple_sees_each_item_once() {
    let (len, calls) = (100_003, AtomicUsize::new(0));
    let scatter = |n: usize| {
        calls.fetch_add(1, Ordering::Relaxed);
        (n * n % 1009) as u64
    };
    let members = (BinCount::<1000>, Trace, ArgMax, TopK::<9>);
    let [found, expected] = [Engine::cpu(), oracle()]
        .map(|engine| over(0..len).on(&engine).map(scatter).reduce(members));
    assert_eq!((bits(&found.unwrap()), calls.into_inner()), (bits(&expected.unwrap()), 2 * len));
}
