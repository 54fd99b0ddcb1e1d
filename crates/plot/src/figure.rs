//! [`Figure`]: an embedding beside its spectrum.

use heatwalk_store::Rows;

use crate::{Colour, Error, ImageFormat, Scatter, Sheet, spectrum};

const SIDE: usize = 760;
const SPECTRUM_WIDTH: usize = 370;

/// An embedding and its spectrum, to be drawn side by side.
#[derive(Clone)]
pub struct Figure<'a> {
    /// Any text.
    pub title: &'a str,
    /// A row for each point. Points where a coordinate that is shown is not finite are left out.
    pub coordinates: &'a dyn Rows,
    /// The coordinates to show, counted from 1: one against its rank, two in the plane, or three
    /// in space. If empty, the first two, with the third as the colour unless there is another.
    pub axes: &'a [usize],
    /// The colour of each row.
    pub colour: Option<Colour<'a>>,
    /// The eigenvalues λ, largest first, without the trivial one.
    pub eigenvalues: &'a [f64],
    /// 1 − λ for each eigenvalue, which keeps the digits that λ loses near 1.
    pub gaps: &'a [f64],
}

impl Figure<'_> {
    /// Whether `axes` suits an embedding of so many `coordinates`, which is known before a fit.
    pub fn check_axes(axes: &[usize], coordinates: usize) -> Result<(), Error> {
        if axes.len() > 3 {
            return Err(Error::TooManyAxes { axes: axes.len() });
        }
        match axes.iter().find(|axis| !(1..=coordinates).contains(axis)) {
            Some(&axis) => Err(Error::NoSuchAxis { axis, coordinates }),
            None => Ok(()),
        }
    }

    /// The contents of the picture's file.
    pub fn render(&self, format: ImageFormat) -> Result<Vec<u8>, Error> {
        let (points, coordinates) = self.coordinates.shape();
        if points == 0 || coordinates == 0 {
            return Err(Error::Empty { points, coordinates });
        }
        let (eigenvalues, gaps) = (self.eigenvalues.len(), self.gaps.len());
        if eigenvalues != gaps {
            return Err(Error::SpectrumMismatch { eigenvalues, gaps });
        }
        Self::check_axes(self.axes, coordinates)?;

        let (read, shown) = match self.axes {
            [] if self.colour.is_some() => (&[1, 2][..coordinates.min(2)], coordinates.min(2)),
            [] => (&[1, 2, 3][..coordinates.min(3)], coordinates.min(2)),
            axes => (axes, axes.len()),
        };
        let names: Vec<String> = read.iter().map(|axis| format!("coordinate {axis}")).collect();
        let third = || names.get(2).map_or(Colour::plain(""), |name| Colour::third(name));
        let colour = self.colour.clone().unwrap_or_else(third);
        let columns = read.iter().map(|axis| axis - 1).collect();
        let scatter = Scatter::of(&names[..shown]).columns(self.coordinates, columns, colour);

        let mut sheet = Sheet::new(self.title, 2);
        let (scene, drawn) = scatter.draw(sheet.panel_size(SIDE, SIDE).panel())?;
        sheet.add(&heading(drawn, points), scene).panel_size(SPECTRUM_WIDTH, SIDE);
        sheet.add("Spectrum", spectrum::draw(sheet.panel(), self.eigenvalues, self.gaps));
        sheet.render(format)
    }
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
