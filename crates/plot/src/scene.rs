//! A picture as plain data in pixels, so that PNG and SVG share one layout.

use std::collections::BTreeMap;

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

/// The pixels that a line of `width` through `points` touches, each with about the share covered.
pub fn stroke(points: &[(f32, f32)], width: f32) -> BTreeMap<Position, f32> {
    let mut pixels = BTreeMap::new();
    let reach = (width / 2.0 + 1.0).ceil() as i32;
    for ends in points.windows(2) {
        let ((x0, y0), dx, dy) = (ends[0], ends[1].0 - ends[0].0, ends[1].1 - ends[0].1);
        let length = dx.hypot(dy).max(1e-6);
        let steps = length.ceil();
        for along in (0..=steps as i32).map(|step| step as f32 / steps) {
            let near = |at: f32| at.round() as i32 - reach..=at.round() as i32 + reach;
            for (x, y) in
                near(x0 + along * dx).flat_map(|x| near(y0 + along * dy).map(move |y| (x, y)))
            {
                let (u, v) = (x as f32 - x0, y as f32 - y0);
                let foot = ((u * dx + v * dy) / (length * length)).clamp(0.0, 1.0);
                let cover = (width / 2.0 + 0.5 - (u - foot * dx).hypot(v - foot * dy)).min(1.0);
                if cover > 0.01 {
                    let old: &mut f32 = pixels.entry((x, y)).or_default();
                    *old = old.max(cover);
                }
            }
        }
    }
    pixels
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
