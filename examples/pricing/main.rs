//! A pricing summary in the manner of TPC-H's first query, on generated Arrow record batches with nulls.
//!
//! It shows `group_by` with two key columns, a filter before it, bitmaps, a derived monoid and `RunningGroups`. The
//! bits are the same for any size of the batches, and on every backend.

mod lines;
mod summary;
#[cfg(test)]
mod tests;

use reducible::Error;
use reducible::prelude::*;

use self::summary::{Class, Totals};

/// The summary of so many generated lines, which come in batches of `batch_len`.
fn summary_of(
    len: usize,
    batch_len: usize,
    engine: &Engine,
) -> Result<Vec<(Class, Totals)>, Error> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut words = std::iter::repeat_with(|| rng.u64(..)).take(len).peekable();
    let batches = std::iter::from_fn(|| {
        words
            .peek()
            .is_some()
            .then(|| lines::batch(&Vec::from_iter(words.by_ref().take(batch_len))))
    });
    summary::summarise(batches, engine)
}

fn main() -> Result<(), Error> {
    let summary = summary_of(3_000_000, 65_536, &Engine::from_env()?)?;
    let titles = [
        "quantity",
        "price",
        "discounted",
        "charge",
        "avg quantity",
        "avg price",
        "avg discount",
        "lines",
    ];
    println!("class{}", titles.map(|title| format!("{title:>16}")).concat());
    for &((flag, status), totals) in &summary {
        println!(
            "  {} {}{}",
            char::from(flag),
            char::from(status),
            totals.row().map(|value| format!("{value:16.2}")).concat()
        );
    }
    assert_eq!(summary, summary_of(3_000_000, 9_999, &Engine::cpu())?);
    println!("Batches of another size give the same bits on the CPU.");
    Ok(())
}
