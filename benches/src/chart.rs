//! Charts of ratios.

use std::{ops::Range, path::Path};

use anyhow::Result;
use plotters::prelude::*;

use crate::setup::Cpu;

const BLUE: RGBColor = RGBColor(0, 114, 178);
const ORANGE: RGBColor = RGBColor(213, 94, 0);

pub struct Panel {
    pub title: String,
    /// The bits and the ratio of each point.
    pub curves: Vec<(Cpu, Vec<(usize, f64)>)>,
}

/// Draws the panels one above another. The ends of `bits` are powers of two.
pub fn draw(file: &Path, bits: Range<usize>, ratio: &str, panels: &[Panel]) -> Result<()> {
    let log = |bits: usize| (bits as f64).log2();
    let (left, right) = (log(bits.start) - 0.1, log(bits.end) + 0.1);
    let canvas = SVGBackend::new(file, (900, 640)).into_drawing_area();
    canvas.fill(&WHITE)?;
    for (area, panel) in canvas.split_evenly((panels.len(), 1)).iter().zip(panels) {
        let top = panel.curves.iter().flat_map(|curve| &curve.1).fold(1.0, |top, point| point.1.max(top));
        let mut chart = ChartBuilder::on(area)
            .caption(&panel.title, ("sans-serif", 20))
            .margin(12)
            .x_label_area_size(40)
            .y_label_area_size(56)
            .build_cartesian_2d(left..right, 0.0..top * 1.1)?;
        (chart.configure_mesh().max_light_lines(0).label_style(("sans-serif", 15)))
            .x_labels((right - left) as usize + 1)
            .x_label_formatter(&|log: &f64| format!("{:.0}", log.exp2()))
            .x_desc("bits")
            .y_labels(8)
            .y_label_formatter(&|ratio| format!("{ratio:.1}x"))
            .y_desc(ratio)
            .draw()?;
        chart.draw_series(LineSeries::new([(left, 1.0), (right, 1.0)], BLACK))?;
        for (cpu, points) in &panel.curves {
            let colour = if *cpu == Cpu::Ifma { BLUE } else { ORANGE };
            let (points, style) = (points.iter().map(|&(x, y)| (log(x), y)), colour.filled().stroke_width(2));
            (chart.draw_series(LineSeries::new(points, style).point_size(3))?.label(cpu.label()))
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        (chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft))
            .label_font(("sans-serif", 15))
            .draw()?;
    }
    Ok(canvas.present()?)
}

pub struct Grid {
    pub title: String,
    /// The name of each row, and its ratio at each size.
    pub rows: Vec<(String, Vec<f64>)>,
}

/// Draws the grids one above another. A cell is the bluer the further it is above 1, and orange below.
pub fn draw_grids(file: &Path, sizes: &[usize], grids: &[Grid]) -> Result<()> {
    const NAMES: i32 = 210;
    const CELL: (i32, i32) = (40, 18);
    let (width, height) =
        (NAMES + CELL.0 * sizes.len() as i32 + 10, CELL.1 * (grids[0].rows.len() as i32 + 4));
    let canvas =
        SVGBackend::new(file, (width as u32, height as u32 * grids.len() as u32)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let font = TextStyle::from(("sans-serif", 14));
    for (area, grid) in canvas.split_evenly((grids.len(), 1)).iter().zip(grids) {
        let write = |text: &str, x: i32, row: i32| area.draw_text(text, &font, (x + 4, CELL.1 * row + 3));
        area.draw_text(&grid.title, &("sans-serif", 20).into(), (4, 8))?;
        write("bits of the modulus", 0, 2)?;
        let columns = || (NAMES..).step_by(CELL.0 as usize);
        columns().zip(sizes).try_for_each(|(x, bits)| write(&bits.to_string(), x, 2))?;
        for (row, (name, ratios)) in (3..).zip(&grid.rows) {
            write(name, 0, row)?;
            for (x, &ratio) in columns().zip(ratios) {
                let colour = if ratio < 1.0 {
                    ORANGE.mix(0.2 - 2.0 * ratio.log2().max(-0.4))
                } else {
                    BLUE.mix(ratio.log2().min(3.0) / 5.0)
                };
                area.draw(&Rectangle::new(
                    [(x, CELL.1 * row), (x + CELL.0, CELL.1 * (row + 1))],
                    colour.filled(),
                ))?;
                write(&format!("{ratio:.*}", if ratio < 10.0 { 2 } else { 0 }), x, row)?;
            }
        }
    }
    Ok(canvas.present()?)
}
