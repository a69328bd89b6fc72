//! Draws throughput against size.

use std::path::Path;

use plotters::prelude::*;

use crate::Fallible;

/// Okabe and Ito's, which stay apart for colour-blind readers.
const COLOURS: [RGBColor; 9] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(204, 121, 167),
    RGBColor(170, 160, 40),
    RGBColor(150, 150, 150),
    RGBColor(0, 158, 115),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(0, 0, 0),
];

pub struct Line {
    pub name: &'static str,
    /// Bytes, and GB/s.
    pub points: Vec<(f64, f64)>,
}

pub fn draw(file: &Path, title: &str, lines: &[Line]) -> Fallible<()> {
    let points = || lines.iter().flat_map(|line| line.points.iter().copied());
    let (most_bytes, fastest) =
        points().fold((0.0, 0.0), |(x, y), point| (point.0.max(x), point.1.max(y)));

    let page = SVGBackend::new(file, (900, 520)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .caption(title, ("sans-serif", 20))
        .margin(15)
        .x_label_area_size(45)
        .y_label_area_size(60)
        .build_cartesian_2d(
            (32.0..most_bytes).log_scale().base(4.0),
            (0.1..1.5 * fastest).log_scale(),
        )?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_labels(16)
        .x_label_formatter(&|&bytes| size(bytes as usize))
        .y_label_formatter(&|rate| format!("{rate}"))
        .label_style(("sans-serif", 15))
        .x_desc("Input")
        .y_desc("GB/s")
        .draw()?;
    for (line, colour) in lines.iter().zip(COLOURS) {
        let style = colour.stroke_width(if line.name.starts_with("Ours") { 4 } else { 2 });
        let shown = line.points.iter().copied().filter(|&(_, rate)| rate >= 0.1);
        chart
            .draw_series(LineSeries::new(shown, style))?
            .label(line.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(("sans-serif", 15))
        .background_style(WHITE.mix(0.9))
        .draw()?;
    Ok(page.present()?)
}

/// So many bytes, in the largest unit that divides them.
pub fn size(bytes: usize) -> String {
    let unit = (bytes.trailing_zeros() as usize / 10).min(3);
    format!("{} {}", bytes >> (10 * unit), ["B", "KiB", "MiB", "GiB"][unit])
}
