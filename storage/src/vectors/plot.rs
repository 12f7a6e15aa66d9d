//! A scatter plot of clusters, as SVG.

use std::io::{self, Write};
use std::ops::Range;

use nimbl_engine::vector::Clustering;
use plotters::prelude::*;

use crate::{Error, Output};

/// More points than this are thinned evenly, as they would only hide each other.
const MOST_POINTS: usize = 10_000;
const SIZE: (u32, u32) = (800, 640);

/// Draws each vector in the colour of its cluster, with a ring around the representatives.
pub fn plot_clusters(clustering: &Clustering, output: &mut Output) -> Result<(), Error> {
    output.write_with(|output| {
        let (places, axis) = clustering.layout().map_err(io::Error::other)?;
        let mut svg = String::new();
        draw(clustering, &places, axis, &mut svg).map_err(io::Error::other)?;
        output.write_all(svg.as_bytes())
    })
}

fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| {
        (low.min(value), high.max(value))
    });
    let margin = if high > low {
        0.05 * (high - low)
    } else {
        low.abs().max(1.0)
    };
    low - margin..high + margin
}

fn draw(
    clustering: &Clustering,
    places: &[[f32; 2]],
    axis: &str,
    svg: &mut String,
) -> Result<(), DrawingAreaErrorKind<io::Error>> {
    let place = |row: usize| (f64::from(places[row][0]), f64::from(places[row][1]));
    let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    area.fill(&WHITE)?;
    let title = format!(
        "{} clusters of {} rows; {} representatives are ringed",
        clustering.clusters,
        places.len(),
        clustering.representatives.len()
    );
    let across = extent((0..places.len()).map(|row| place(row).0));
    let up = extent((0..places.len()).map(|row| place(row).1));
    let mut chart = ChartBuilder::on(&area)
        .caption(title, ("sans-serif", 22))
        .margin(16)
        .x_label_area_size(48)
        .y_label_area_size(72)
        .build_cartesian_2d(across, up)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .label_style(("sans-serif", 16))
        .x_desc(format!("{axis} 1"))
        .y_desc(format!("{axis} 2"))
        .draw()?;
    // Steps of the golden angle keep any number of hues apart.
    let colour = |row: usize| {
        HSLColor(
            (0.6 + 0.381_966 * f64::from(clustering.labels[row])).fract(),
            0.75,
            0.45,
        )
        .mix(0.8)
    };
    chart.draw_series(
        (0..places.len())
            .step_by(places.len().div_ceil(MOST_POINTS))
            .map(|row| Circle::new(place(row), 3, colour(row).filled())),
    )?;
    chart.draw_series(
        clustering
            .representatives
            .iter()
            .map(|&row| Circle::new(place(row as usize), 5, BLACK.mix(0.6))),
    )?;
    area.present()
}
