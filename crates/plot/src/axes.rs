//! Panels: a frame with ticks, labels and a heading around it.

use plotters::style::RGBColor;

use crate::scale::Axis;
use crate::scene::{Align, Line, Position, Scene, Text};

const FRAME: RGBColor = RGBColor(140, 146, 156);
const GRID: RGBColor = RGBColor(228, 231, 236);
const TICK_LENGTH: i32 = 6;
const NAME_SIZE: f32 = 19.0;
/// The width of a digit in a tick's label.
pub const DIGIT_WIDTH: i32 = 11;

impl Axis {
    /// The pixels from an upright axis to the middle of its name, past its labels.
    pub fn depth(&self) -> i32 {
        let longest = self.ticks.iter().map(|(_, label)| label.chars().count()).max();
        28 + DIGIT_WIDTH * longest.unwrap_or(0) as i32
    }
}

/// The pixels inside a frame.
#[derive(Clone, Copy)]
pub struct Panel {
    pub left: i32,
    pub top: i32,
    pub width: i32,
    pub height: i32,
}

impl Panel {
    /// The pixel at `x` from the left and `y` from the bottom, both from 0 to 1.
    pub fn pixel(&self, x: f64, y: f64) -> Position {
        let steps = |place: f64, count: i32| ((place * count as f64) as i32).clamp(0, count - 1);
        (self.left + steps(x, self.width), self.top + steps(1.0 - y, self.height))
    }

    /// As [`Self::pixel`], but not rounded.
    pub fn point(&self, x: f64, y: f64) -> (f32, f32) {
        let at =
            |first: i32, place: f64, count: i32| first as f32 + place as f32 * count as f32 - 0.5;
        (at(self.left, x, self.width), at(self.top, 1.0 - y, self.height))
    }

    /// The most steps between ticks that there is room for, across and up.
    pub fn ticks(&self) -> [usize; 2] {
        [self.width / 70, self.height / 45].map(|most| most.clamp(4, 8) as usize)
    }

    /// Where a note ends: level with the heading, on the right.
    pub fn note(&self) -> Position {
        (self.left + self.width, self.top - 20)
    }

    pub fn frame(&self, scene: &mut Scene) {
        let (left, top) = (self.left - 1, self.top - 1);
        let (right, bottom) = (self.left + self.width, self.top + self.height);
        let corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)];
        let sides = corners.windows(2).map(|c| Line { from: c[0], to: c[1], colour: FRAME });
        scene.lines.extend(sides);
    }

    pub fn heading(&self, scene: &mut Scene, heading: &str) {
        let text = Text::new(heading.to_owned(), (self.left, self.top - 20), Align::Start);
        scene.texts.push(Text { size: NAME_SIZE, room: self.width.max(300) + 140, ..text });
    }

    /// A faint level line at each tick.
    pub fn grid(&self, scene: &mut Scene, axis: &Axis) {
        for &(y, _) in &axis.ticks {
            let (from, to) = (self.pixel(0.0, y), self.pixel(1.0, y));
            scene.lines.push(Line { from, to, colour: GRID });
        }
    }

    pub fn bottom_axis(&self, scene: &mut Scene, axis: Axis) {
        let y = self.top + self.height;
        for (place, label) in axis.ticks {
            let (x, _) = self.pixel(place, 0.0);
            scene.lines.push(Line { from: (x, y), to: (x, y + TICK_LENGTH), colour: FRAME });
            scene.texts.push(Text::new(label, (x, y + 21), Align::Middle));
        }
        let name = Text::new(axis.name, (self.left + self.width / 2, y + 52), Align::Middle);
        scene.texts.push(Text { size: NAME_SIZE, room: self.width + 80, ..name });
    }

    pub fn left_axis(&self, scene: &mut Scene, axis: Axis) {
        self.side_axis(scene, axis, self.left - 1, -1, Align::End);
    }

    /// Returns where the middle of its name lies.
    pub fn right_axis(&self, scene: &mut Scene, axis: Axis) -> i32 {
        self.side_axis(scene, axis, self.left + self.width, 1, Align::Start)
    }

    fn side_axis(&self, scene: &mut Scene, axis: Axis, x: i32, outward: i32, align: Align) -> i32 {
        let at = (x + outward * axis.depth(), self.top + self.height / 2);
        for (place, label) in axis.ticks {
            let (_, y) = self.pixel(0.0, place);
            let to = (x + outward * TICK_LENGTH, y);
            scene.lines.push(Line { from: (x, y), to, colour: FRAME });
            scene.texts.push(Text::new(label, (x + outward * 11, y), align));
        }
        let name = Text::new(axis.name, at, Align::Middle);
        scene.texts.push(Text { size: NAME_SIZE, room: self.height + 80, upward: true, ..name });
        at.0
    }
}
