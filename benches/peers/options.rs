//! What a member costs that is `None`: wall time on 1 GiB, beside the same reduction without it.

use reducible::Buffer;
use reducible::prelude::*;

use crate::report::Cell::{Number, Ratio};
use crate::report::Sheet;
use crate::wall::race;
use crate::{Fallible, GIB, workloads};

pub fn table(engine: &Engine, noise: &[u64]) -> Fallible<()> {
    let items = &engine.upload(workloads::items::<f32>(noise, GIB))?;
    let title = format!("{engine}, the mean of 1 GiB of f32, wall time, ms");
    let sheet = &mut Sheet::new(title, &["Beside a None of", "With it", "Alone", "Of alone"]);
    row::<Max>(sheet, "Max", items)?;
    row::<ArgMax>(sheet, "ArgMax", items)?;
    row::<Variance>(sheet, "Variance", items)?;
    row::<Histogram<256>>(sheet, "Histogram<256>", items)
}

fn row<R: Reducer<f32>>(sheet: &mut Sheet, name: &str, items: &Buffer<f32>) -> Fallible<()> {
    let (absent, expected) = (std::hint::black_box(None::<R>), over(items).mean()?);
    let [with, alone] = race([
        &mut || {
            assert!(
                matches!(over(items).reduce((Mean, absent)), Ok((mean, None)) if mean == expected)
            )
        },
        &mut || assert_eq!(over(items).mean(), Ok(expected)),
    ]);
    sheet.row(name, [Number(with, 3), Number(alone, 3), Ratio(alone / with, Some(0.91))]);
    Ok(())
}
