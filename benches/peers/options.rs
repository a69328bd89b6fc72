//! What a member costs that is `None`: wall time on 1 GiB, beside the same reduction without it.

use reducible::Buffer;
use reducible::prelude::*;

use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::wall::race;
use crate::{Fallible, GIB, workloads};

pub fn table(engine: &Engine, noise: &[u64]) -> Fallible<()> {
    let items = &engine.upload(workloads::items::<f32>(noise, GIB))?;
    let title = format!("{engine}, 1 GiB of f32, wall time, ms");
    let sheet = &mut Sheet::new(title, &["Members", "With it", "Alone", "Of alone"]);
    row::<_, Max>(sheet, "Mean, no Max", items, Mean)?;
    row::<_, ArgMax>(sheet, "Mean, no ArgMax", items, Mean)?;
    row::<_, Variance>(sheet, "Mean, no Variance", items, Mean)?;
    row::<_, Histogram<256>>(sheet, "Mean, no Histogram<256>", items, Mean)?;
    row::<_, Variance>(sheet, "(Sum, SumOfSquares), no Variance", items, (Sum, SumOfSquares))?;
    row::<_, Max>(sheet, "(Sum, SumOfSquares), no Max", items, (Sum, SumOfSquares))
}

fn row<R: Reducer<f32, Output: PartialEq>, Absent: Reducer<f32>>(
    sheet: &mut Sheet,
    name: &str,
    items: &Buffer<f32>,
    reducer: R,
) -> Fallible<()> {
    let (absent, expected) = (std::hint::black_box(None::<Absent>), over(items).reduce(reducer)?);
    let [with, alone] = race([
        &mut || {
            assert!(
                matches!(over(items).reduce((reducer, absent)), Ok((found, None)) if found == expected)
            )
        },
        &mut || assert!(over(items).reduce(reducer).is_ok_and(|found| found == expected)),
    ]);
    sheet.row(name, [Number(with, 3), Number(alone, 3), Ratio(alone / with, Some(0.91))]);
    Ok(())
}
