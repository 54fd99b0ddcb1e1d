//! Colour bars and legends, side by side to the right of a panel.

use plotters::style::RGBColor;

use crate::axes::{DIGIT_WIDTH, Panel};
use crate::colour::ramp;
use crate::image::Image;
use crate::scale::Scale;
use crate::scene::{Align, Dot, Scene, Text};

const LINE_HEIGHT: i32 = 26;

/// What colours mean, under a name.
pub enum Key {
    Bar(String, Scale),
    Legend(String, Vec<(String, RGBColor)>),
}

/// Draws the bars, and then the legends as one list.
pub fn draw_keys(scene: &mut Scene, panel: Panel, keys: Vec<Key>) {
    let (mut left, mut lines) = (panel.left + panel.width + 20, Vec::new());
    for key in keys {
        match key {
            Key::Bar(name, scale) => {
                left = bar(scene, Panel { left, width: 18, ..panel }, &name, scale)
            }
            Key::Legend(name, entries) => {
                lines.extend((!name.is_empty()).then_some((name, None)));
                lines.extend(entries.into_iter().map(|(label, colour)| (label, Some(colour))));
            }
        }
    }
    for column in lines.chunks((panel.height / LINE_HEIGHT).max(4) as usize) {
        let mut widest = 0;
        for (i, (label, colour)) in (0..).zip(column) {
            let y = panel.top + 10 + i * LINE_HEIGHT;
            scene.dots.extend(colour.map(|colour| Dot {
                centre: (left + 6, y),
                radius: 6,
                colour,
            }));
            let indent = if colour.is_some() { 20 } else { 0 };
            let text = Text::new(label.clone(), (left + indent, y), Align::Start);
            widest = widest
                .max(text.room.min(label.chars().take(99).count() as i32 * (DIGIT_WIDTH + 2)));
            scene.texts.push(text);
        }
        left += widest + 36;
    }
}

/// Returns where the next key may start.
fn bar(scene: &mut Scene, panel: Panel, name: &str, scale: Scale) -> i32 {
    let Panel { left, top, width, height } = panel;
    let colours = (0..height).rev().map(|y| ramp(y as f32 / (height - 1) as f32));
    let rgb = colours.flat_map(|RGBColor(r, g, b)| [r, g, b].repeat(width as usize)).collect();
    scene.images.push(((left, top), Image { width, height, rgb }));
    panel.frame(scene);
    panel.right_axis(scene, scale.axis(name, panel.ticks()[1])) + 28
}
