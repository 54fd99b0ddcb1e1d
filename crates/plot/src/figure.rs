//! The figure as callers describe it, and the formats it comes in.

use std::path::Path;

use heatwalk_store::Rows;

use crate::font::Font;
use crate::scene::{Align, Scene, Text, WIDTH};
use crate::{Error, bitmap, scatter, spectrum, svg};

const TITLE_SIZE: f32 = 26.0;

/// The file format of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// 1600 × 960 pixels.
    Png,
    /// Axes and text as vectors, around the scatter as an embedded PNG.
    Svg,
}

impl ImageFormat {
    /// The format that the extension of `path` names, in upper or lower case.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("png") => Ok(Self::Png),
            Some(extension) if extension.eq_ignore_ascii_case("svg") => Ok(Self::Svg),
            _ => Err(Error::UnknownFormat { path: path.to_owned() }),
        }
    }
}

/// An embedding and its spectrum, to be drawn side by side.
#[derive(Clone, Copy)]
pub struct Figure<'a> {
    /// Any text. Control characters are replaced, and what does not fit on a line is cut.
    pub title: &'a str,
    /// A row for each point. The first column is drawn against the second and coloured by the
    /// third; a single column is drawn against its rank. Points where one of these is not finite
    /// are left out.
    pub coordinates: &'a dyn Rows,
    /// The eigenvalues λ, largest first, without the trivial one.
    pub eigenvalues: &'a [f64],
    /// 1 − λ for each eigenvalue, which keeps the digits that λ loses near 1.
    pub gaps: &'a [f64],
}

impl Figure<'_> {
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

        let font = Font::load()?;
        let mut scene = Scene::default();
        let left = scatter::PANEL.left;
        let title = font.one_line(self.title, TITLE_SIZE, (WIDTH - left - 40) as f32);
        scene.texts.push(Text { size: TITLE_SIZE, ..Text::new(title, (left, 38), Align::Start) });
        scatter::draw(&mut scene, self.coordinates);
        spectrum::draw(&mut scene, self.eigenvalues, self.gaps);
        match format {
            ImageFormat::Png => bitmap::render(&scene, &font),
            ImageFormat::Svg => svg::render(&scene),
        }
    }
}
