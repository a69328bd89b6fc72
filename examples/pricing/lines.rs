//! Generated order lines, as Arrow record batches with nulls.

use std::sync::Arc;

use arrow_array::{ArrayRef, Date32Array, Float64Array, RecordBatch, UInt8Array};

/// A batch with a line for each of the random `words`. One quantity in 16 is null, and so is one discount in 8.
pub fn batch(words: &[u64]) -> RecordBatch {
    let field = |shift: u32, count: u64| words.iter().map(move |word| (word >> shift) % count);
    let unless_null = |(value, valid): (f64, u64)| (valid > 0).then_some(value);
    let quantities = field(0, 50).map(|n| (n + 1) as f64).zip(field(8, 16)).map(unless_null);
    let discounts = field(12, 11).map(|n| n as f64 / 100.0).zip(field(20, 8)).map(unless_null);
    let columns: [(_, ArrayRef); 7] = [
        ("quantity", Arc::new(Float64Array::from_iter(quantities))),
        (
            "price",
            Arc::new(Float64Array::from_iter_values(
                field(23, 10_000_000).map(|cents| cents as f64 / 100.0),
            )),
        ),
        ("discount", Arc::new(Float64Array::from_iter(discounts))),
        ("tax", Arc::new(Float64Array::from_iter_values(field(30, 9).map(|n| n as f64 / 100.0)))),
        ("flag", Arc::new(UInt8Array::from_iter_values(field(36, 3).map(|n| b"ANR"[n as usize])))),
        ("status", Arc::new(UInt8Array::from_iter_values(field(44, 2).map(|n| b"FO"[n as usize])))),
        (
            "shipped",
            Arc::new(Date32Array::from_iter_values(field(46, 2500).map(|day| 8036 + day as i32))),
        ),
    ];
    RecordBatch::try_from_iter(columns).expect("the columns are equally long")
}
