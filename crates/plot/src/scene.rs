//! A picture as plain data in pixels, so that PNG and SVG share one layout.

use plotters::style::RGBColor;

use crate::font::Font;
use crate::image::Image;

pub const CURVE_WIDTH: f32 = 2.0;

pub const INK: RGBColor = RGBColor(38, 42, 51);
pub const BLUE: RGBColor = RGBColor(44, 98, 150);
pub const ORANGE: RGBColor = RGBColor(204, 85, 20);
pub const GREY: RGBColor = RGBColor(190, 194, 200);

/// Pixels from the left and from the top.
pub type Position = (i32, i32);

/// Everything on a white page, from the back to the front.
#[derive(Default)]
pub struct Scene {
    pub images: Vec<(Position, Image)>,
    pub lines: Vec<Line>,
    pub curves: Vec<Curve>,
    pub dots: Vec<Dot>,
    pub texts: Vec<Text>,
}

impl Scene {
    /// Adds `part`, with its origin at `(left, top)`.
    pub fn place(&mut self, part: Self, (left, top): Position) {
        let shift = |(x, y): Position| (x + left, y + top);
        self.images.extend(part.images.into_iter().map(|(corner, image)| (shift(corner), image)));
        let line = |line: Line| Line { from: shift(line.from), to: shift(line.to), ..line };
        self.lines.extend(part.lines.into_iter().map(line));
        for mut curve in part.curves {
            curve.points.iter_mut().for_each(|p| *p = (p.0 + left as f32, p.1 + top as f32));
            self.curves.push(curve);
        }
        self.dots.extend(part.dots.into_iter().map(|dot| Dot { centre: shift(dot.centre), ..dot }));
        self.texts.extend(part.texts.into_iter().map(|text| Text { at: shift(text.at), ..text }));
    }

    /// Positions whose bounding box holds everything. Curves and dots lie within frames.
    pub fn extremes(&self, font: &Font) -> impl Iterator<Item = Position> {
        let images =
            self.images.iter().map(|&((x, y), ref i)| [(x, y), (x + i.width, y + i.height)]);
        let lines = self.lines.iter().map(|line| [line.from, line.to]);
        images.chain(lines).chain(self.texts.iter().map(|text| font.corners(text))).flatten()
    }
}

/// A line through several points, which need not be the centres of pixels.
pub struct Curve {
    pub points: Vec<(f32, f32)>,
    pub colour: RGBColor,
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

impl Align {
    /// Where a text of `width` starts, from its position.
    pub fn start(self, width: f32) -> f32 {
        match self {
            Self::Start => 0.0,
            Self::Middle => -width / 2.0,
            Self::End => -width,
        }
    }
}

/// One line of text, centred on its position across the direction of reading.
pub struct Text {
    pub content: String,
    pub at: Position,
    pub align: Align,
    /// Pixels to the em.
    pub size: f32,
    /// The pixels beyond which it is cut.
    pub room: i32,
    /// Whether it reads from bottom to top.
    pub upward: bool,
    pub colour: RGBColor,
}

impl Text {
    /// Level text in the size and colour of a tick's label.
    pub fn new(content: String, at: Position, align: Align) -> Self {
        Self { content, at, align, size: 17.0, room: 260, upward: false, colour: INK }
    }

    /// The pixel that lies so far from the position, along the text and across it.
    pub fn pixel(&self, along: i32, across: i32) -> Position {
        let (x, y) = if self.upward { (across, -along) } else { (along, across) };
        (self.at.0 + x, self.at.1 + y)
    }
}
