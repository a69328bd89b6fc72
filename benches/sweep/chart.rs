//! Draws the share of a bare read that each reduction reaches in each layout.

use std::path::Path;

use plotters::prelude::*;

use crate::{Fallible, OF_READ};

/// Okabe and Ito's, which stay apart for colour-blind readers.
const BLUE: RGBColor = RGBColor(0, 114, 178);
const ORANGE: RGBColor = RGBColor(230, 159, 0);

/// Gives each reduction a row. A case has a name such as `sum of f32, whole`, and its share.
pub fn draw(file: &Path, title: &str, cases: &[(&str, f64)]) -> Fallible<()> {
    let named = |&(name, share)| {
        let (reduction, layout) = str::rsplit_once(name, ", ").expect("a case names its layout");
        (reduction, layout == "whole", share)
    };
    let cases: Vec<(&str, bool, f64)> = cases.iter().map(named).collect();
    let rows = Vec::from_iter(cases.chunk_by(|a, b| a.0 == b.0).rev());

    let page = SVGBackend::new(file, (900, 110 + 24 * rows.len() as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .caption(title, ("sans-serif", 20))
        .margin(15)
        .x_label_area_size(45)
        .y_label_area_size(220)
        .build_cartesian_2d(0.0..1.0, -1..rows.len() as i32)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .y_labels(rows.len() + 2)
        .y_label_formatter(&|&row| rows.get(row as usize).map_or("", |own| own[0].0).into())
        .label_style(("sans-serif", 15))
        .x_desc("Share of a bare read. A large dot is a whole input, and each small one another layout.")
        .draw()?;
    chart.draw_series(LineSeries::new([(OF_READ, -1), (OF_READ, rows.len() as i32)], BLACK))?;
    for (row, own) in (0..).zip(&rows) {
        chart.draw_series(own.iter().map(|&(_, is_whole, share)| match is_whole {
            true => Circle::new((share, row), 6, ORANGE.filled()),
            false => Circle::new((share, row), 3, BLUE.filled()),
        }))?;
    }
    Ok(page.present()?)
}
