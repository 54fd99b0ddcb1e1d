//! The left panel: the first coordinates, from two passes over the rows.

use heatwalk_store::Rows;
use plotters::style::RGBColor;
use plotters::style::colors::colormaps::ViridisRGB;

use crate::axes::Panel;
use crate::density::{Density, SIDE, pixel};
use crate::scale::{Extent, MARGIN, Scale};
use crate::scene::{BLUE, Image, Scene};

pub const PANEL: Panel = Panel { left: 140, top: 110, width: SIDE as i32, height: SIDE as i32 };
const COLOUR_BAR: Panel = Panel { left: PANEL.left + PANEL.width + 20, width: 18, ..PANEL };

const TICKS: usize = 8;
/// Numbers read at a time; they fit in a core's cache.
const CHUNK: usize = 1 << 15;
/// About how many points set the range of the colours.
const SAMPLE: usize = 1 << 14;

/// Draws a table with at least one row and one column.
pub fn draw(scene: &mut Scene, rows: &dyn Rows) {
    let columns = rows.shape().1;
    let survey = Survey::of(rows);
    let [first, second, _] = survey.extents.map(|extent| Scale::new(extent, MARGIN));
    let shades = Scale::new(survey.colour_extent(), 0.0);

    let mut density = Density::new();
    if columns == 1 {
        let ranks = Scale::counting(survey.count);
        add_by_rank(&mut density, rows, ranks, first);
        PANEL.bottom_axis(scene, ranks.axis("rank", TICKS));
        PANEL.left_axis(scene, first.axis("coordinate 1", TICKS));
    } else {
        for_each_point(rows, |[x, y, z]| {
            density.add(first.place(x), second.place(y), shades.place(z).clamp(0.0, 1.0));
        });
        PANEL.bottom_axis(scene, first.axis("coordinate 1", TICKS));
        PANEL.left_axis(scene, second.axis("coordinate 2", TICKS));
    }
    let image = if columns < 3 { density.paint(|_| BLUE) } else { density.paint(palette) };
    scene.images.push(((PANEL.left, PANEL.top), image));
    PANEL.frame(scene);
    PANEL.heading(scene, heading(survey.count, rows.shape().0));
    if columns >= 3 {
        colour_bar(scene, shades);
    }
}

/// What the first pass learns.
struct Survey {
    count: usize,
    extents: [Extent; 3],
    /// A sorted sample of the third coordinate.
    sample: Vec<f64>,
}

impl Survey {
    fn of(rows: &dyn Rows) -> Self {
        let stride = rows.shape().0.div_ceil(SAMPLE);
        let (mut count, mut extents, mut sample) = (0, [Extent::EMPTY; 3], Vec::new());
        for_each_point(rows, |point| {
            extents = std::array::from_fn(|axis| extents[axis].with(point[axis]));
            if count == stride * sample.len() {
                sample.push(point[2]);
            }
            count += 1;
        });
        sample.sort_unstable_by(f64::total_cmp);
        Self { count, extents, sample }
    }

    /// The third coordinate less 1% at each end, so that a few outliers do not take all colours.
    fn colour_extent(&self) -> Extent {
        let tail = self.sample.len() / 100;
        let bulk = Extent::of(self.sample[tail..self.sample.len() - tail].iter().copied());
        let whole = self.extents[2];
        // A bulk that is next to constant differs by noise: the outliers are the signal.
        if bulk.half_length() > 1e-3 * whole.half_length() { bulk } else { whole }
    }
}

/// Visits the first three columns of each row where they are finite; a missing column is 0.
fn for_each_point(rows: &dyn Rows, mut visit: impl FnMut([f64; 3])) {
    let (count, columns) = rows.shape();
    let step = CHUNK.div_ceil(columns);
    let mut buffer = vec![0.0; step * columns];
    for first in (0..count).step_by(step) {
        let chunk = &mut buffer[..step.min(count - first) * columns];
        rows.read(first, chunk);
        for row in chunk.chunks_exact(columns) {
            let point = std::array::from_fn(|axis| row.get(axis).copied().unwrap_or(0.0));
            if point.iter().all(|value: &f64| value.is_finite()) {
                visit(point);
            }
        }
    }
}

/// A counting sort by pixel finds the ranks as closely as they can be seen, in bounded memory.
fn add_by_rank(density: &mut Density, rows: &dyn Rows, ranks: Scale, values: Scale) {
    let mut counts = [0usize; SIDE];
    for_each_point(rows, |[value, ..]| counts[pixel(values.place(value))] += 1);
    let levels = counts.into_iter().enumerate().flat_map(|(y, n)| std::iter::repeat_n(y, n));
    for (below, y) in levels.enumerate() {
        density.add(ranks.place(below as f64 + 1.0), (y as f64 + 0.5) / SIDE as f64, 0.0);
    }
}

/// Viridis without its palest yellow, which fades into the page.
fn palette(shade: f32) -> RGBColor {
    ViridisRGB::get_color(0.95 * shade)
}

fn colour_bar(scene: &mut Scene, shades: Scale) {
    let Panel { left, top, width, height } = COLOUR_BAR;
    let colours = (0..height).rev().map(|y| palette(y as f32 / (height - 1) as f32));
    let rgb = colours.flat_map(|RGBColor(r, g, b)| [r, g, b].repeat(width as usize)).collect();
    scene.images.push(((left, top), Image { width: width as u32, height: height as u32, rgb }));
    COLOUR_BAR.frame(scene);
    COLOUR_BAR.right_axis(scene, shades.axis("coordinate 3", TICKS));
}

fn heading(drawn: usize, rows: usize) -> String {
    let noun = if rows == 1 { "point" } else { "points" };
    if drawn == rows {
        format!("{} {noun}", grouped(rows))
    } else {
        format!("{} of {} {noun}; the rest are not finite", grouped(drawn), grouped(rows))
    }
}

fn grouped(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
