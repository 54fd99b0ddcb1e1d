//! A picture as plain data in pixels, so that PNG and SVG share one layout.

use plotters::style::RGBColor;

use crate::Error;

pub const WIDTH: i32 = 1600;
pub const HEIGHT: i32 = 960;

pub const INK: RGBColor = RGBColor(38, 42, 51);
pub const BLUE: RGBColor = RGBColor(44, 98, 150);

/// Pixels from the left and from the top.
pub type Position = (i32, i32);

/// Everything on a white page. Dots cover lines; images overlap nothing.
#[derive(Default)]
pub struct Scene {
    pub lines: Vec<Line>,
    pub dots: Vec<Dot>,
    pub texts: Vec<Text>,
    pub images: Vec<(Position, Image)>,
}

/// A line one pixel wide.
pub struct Line {
    pub from: Position,
    pub to: Position,
    pub colour: RGBColor,
}

/// A filled circle.
pub struct Dot {
    pub centre: Position,
    pub radius: i32,
    pub colour: RGBColor,
}

/// Which part of a text lies at its position.
#[derive(Clone, Copy)]
pub enum Align {
    Start,
    Middle,
    End,
}

/// One line of text, centred on its position across the direction of reading.
pub struct Text {
    pub content: String,
    pub at: Position,
    pub align: Align,
    /// Pixels to the em.
    pub size: f32,
    /// Whether it reads from bottom to top.
    pub upward: bool,
    pub colour: RGBColor,
}

impl Text {
    /// Level text in the size and colour of a tick's label.
    pub fn new(content: String, at: Position, align: Align) -> Self {
        Self { content, at, align, size: 17.0, upward: false, colour: INK }
    }
}

/// Opaque pixels: red, green and blue bytes, by rows from the top.
pub struct Image {
    pub width: u32,
    pub height: u32,
    pub rgb: Vec<u8>,
}

impl Image {
    /// The image as a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>, Error> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        // Dense scatters are noise to a compressor: higher levels cost much and gain little.
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header().map_err(Error::backend)?;
        writer.write_image_data(&self.rgb).map_err(Error::backend)?;
        writer.finish().map_err(Error::backend)?;
        Ok(file)
    }
}

/// The offsets of the pixels that a disc touches, each with about the share of it that is covered.
pub fn disc(radius: f32) -> Vec<(Position, f32)> {
    let reach = radius.ceil() as i32;
    (-reach..=reach)
        .flat_map(|y| (-reach..=reach).map(move |x| (x, y)))
        .map(|(x, y)| ((x, y), (radius + 0.5 - ((x * x + y * y) as f32).sqrt()).min(1.0)))
        .filter(|&(_, cover)| cover > 0.0)
        .collect()
}
