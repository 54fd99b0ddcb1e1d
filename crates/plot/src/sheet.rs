//! [`Sheet`]: titled panels in a grid, on a page just large enough for them.

use std::path::Path;

use crate::axes::Panel;
use crate::font::Font;
use crate::image::Image;
use crate::scene::{Align, Scene, Text};
use crate::{Error, Lines, Scatter, bitmap, svg};

const TITLE_SIZE: f32 = 26.0;
const TITLE_HEIGHT: i32 = 44;
/// Around the page, and between what neighbouring panels draw.
const GAP: i32 = 26;
const MOST_PIXELS: i64 = 1 << 26;

/// The file format of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// Pixels.
    Png,
    /// Axes, lines and text as vectors, around scatters and images as embedded PNGs.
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

/// A grid of panels, filled by rows. Each is drawn as it is added, so its data need not be kept.
///
/// ```
/// use heatwalk_plot::{ImageFormat, Lines, Sheet};
///
/// let mut sheet = Sheet::new("Two panels", 2);
/// sheet.lines("Squares", Lines::new("x", "y").line("", [(1.0, 1.0), (2.0, 4.0), (3.0, 9.0)]));
/// sheet.grey("A chequer", 2, &[0.0, 1.0, 1.0, 0.0])?;
/// assert!(sheet.render(ImageFormat::Png)?.starts_with(b"\x89PNG"));
/// # Ok::<(), heatwalk_plot::Error>(())
/// ```
pub struct Sheet {
    title: String,
    columns: usize,
    panel: Panel,
    /// Each with the corner of its frame at the origin.
    cells: Vec<Scene>,
}

impl Sheet {
    /// An empty sheet, with `columns` panels to a row.
    pub fn new(title: &str, columns: usize) -> Self {
        let panel = Panel { left: 0, top: 0, width: 360, height: 360 };
        Self { title: title.to_owned(), columns: columns.max(1), panel, cells: Vec::new() }
    }

    /// Sets the pixels inside the frame of the panels that follow, from 16 to 2,000 each way. The
    /// default is 360 × 360.
    pub fn panel_size(&mut self, width: usize, height: usize) -> &mut Self {
        [self.panel.width, self.panel.height] = [width, height].map(|x| x.clamp(16, 2000) as i32);
        self
    }

    /// Adds a panel of points.
    pub fn scatter(&mut self, title: &str, scatter: Scatter<'_>) -> Result<&mut Self, Error> {
        let (scene, _) = scatter.draw(self.panel)?;
        Ok(self.add(title, scene))
    }

    /// Adds a panel of curves.
    pub fn lines(&mut self, title: &str, lines: Lines) -> &mut Self {
        self.add(title, lines.draw(self.panel))
    }

    /// Adds an image, by rows of `width` values from the top, with 0 for black and 1 for white.
    pub fn grey(&mut self, title: &str, width: usize, values: &[f64]) -> Result<&mut Self, Error> {
        self.image::<1>(title, width, values)
    }

    /// Adds an image, by rows of `width` pixels from the top. Each is red, green and blue, from 0 to 1.
    pub fn rgb(&mut self, title: &str, width: usize, values: &[f64]) -> Result<&mut Self, Error> {
        self.image::<3>(title, width, values)
    }

    fn image<const CHANNELS: usize>(
        &mut self,
        title: &str,
        width: usize,
        values: &[f64],
    ) -> Result<&mut Self, Error> {
        let image = Image::fitted::<CHANNELS>(width, values, self.panel.width, self.panel.height)?;
        let mut scene = Scene::default();
        Panel { width: image.width, height: image.height, ..self.panel }.frame(&mut scene);
        scene.images.push(((0, 0), image));
        Ok(self.add(title, scene))
    }

    pub(crate) fn panel(&self) -> Panel {
        self.panel
    }

    pub(crate) fn add(&mut self, title: &str, mut scene: Scene) -> &mut Self {
        self.panel.heading(&mut scene, title);
        self.cells.push(scene);
        self
    }

    /// The contents of the picture's file.
    pub fn render(mut self, format: ImageFormat) -> Result<Vec<u8>, Error> {
        let font = Font::load()?;
        let columns = self.columns.min(self.cells.len()).max(1);
        // How far the cells of each column, and of each row, reach before and after their origin.
        let mut reaches = [columns, self.cells.len().div_ceil(columns)].map(|n| vec![[0, 0]; n]);
        for (i, cell) in self.cells.iter_mut().enumerate() {
            cell.texts.retain(|text| !text.content.is_empty());
            cell.texts.iter_mut().for_each(|text| font.fit(text));
            for (x, y) in cell.extremes(&font) {
                for (axis, track, at) in [(0, i % columns, x), (1, i / columns, y)] {
                    let [before, after] = &mut reaches[axis][track];
                    (*before, *after) = (at.min(*before), at.max(*after));
                }
            }
        }
        let (lefts, width) = origins(GAP, &reaches[0]);
        let (tops, height) =
            origins(GAP + if self.title.is_empty() { 0 } else { TITLE_HEIGHT }, &reaches[1]);
        if width.saturating_mul(height) > MOST_PIXELS {
            return Err(Error::TooLarge { width, height, limit: MOST_PIXELS });
        }

        let mut page = Scene::default();
        if !self.title.is_empty() {
            let text = Text::new(self.title, (lefts[0] as i32, GAP + 12), Align::Start);
            let room = (width - lefts[0]) as i32;
            let mut title = Text { size: TITLE_SIZE, room, ..text };
            font.fit(&mut title);
            page.texts.push(title);
        }
        for (i, cell) in self.cells.into_iter().enumerate() {
            page.place(cell, (lefts[i % columns] as i32, tops[i / columns] as i32));
        }
        let size = (width as i32, height as i32);
        match format {
            ImageFormat::Png => bitmap::render(&page, size, &font),
            ImageFormat::Svg => svg::render(&page, size),
        }
    }
}

/// The origins of tracks with these `reaches`, laid one after another from `start`, and their end.
fn origins(start: i32, reaches: &[[i32; 2]]) -> (Vec<i64>, i64) {
    let mut end = i64::from(start);
    let origins = reaches.iter().map(|&[before, after]| {
        let origin = end - i64::from(before);
        end = origin + i64::from(after + GAP);
        origin
    });
    (origins.collect(), end)
}
