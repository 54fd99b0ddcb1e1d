//! The built-in font: measuring text, and turning it into pixels.
//!
//! plotters' own text drops each glyph's side bearing and fractional position, which spaces digits
//! unevenly, and keeps its fonts in a registry that the whole process shares.

use ab_glyph::{Font as _, FontRef, point};

use crate::Error;
use crate::scene::{Position, Text};

/// DejaVu Sans, which has Greek, Cyrillic, superscripts and the minus sign.
pub struct Font(FontRef<'static>);

impl Font {
    const UNITS_PER_EM: f32 = 2048.0;
    /// Half the height of a digit, in ems.
    const MIDLINE: f32 = 0.36;

    pub fn load() -> Result<Self, Error> {
        FontRef::try_from_slice(dejavu::sans::regular()).map(Self).map_err(Error::backend)
    }

    /// Replaces the characters that break a line or an XML file, and cuts `text` to its room.
    pub fn fit(&self, text: &mut Text) {
        let (mut line, size) = (String::new(), text.size);
        let mut room = text.room as f32 - self.advance('…', size);
        for character in text.content.chars().map(printable) {
            room -= self.allowance(character, size);
            if room < 0.0 {
                line.push('…');
                break;
            }
            line.push(character);
        }
        text.content = line;
    }

    /// Two opposite corners of the box around `text`.
    pub fn corners(&self, text: &Text) -> [Position; 2] {
        let width: f32 = text.content.chars().map(|c| self.allowance(c, text.size)).sum();
        let start = text.align.start(width);
        [(start, -0.6 * text.size), (start + width, 0.6 * text.size)]
            .map(|(along, across)| text.pixel(along as i32, across as i32))
    }

    /// Calls `paint` with each pixel that `text` touches and the share of it that is covered.
    pub fn rasterise(&self, text: &Text, mut paint: impl FnMut(Position, f32)) {
        let width: f32 = text.content.chars().map(|c| self.advance(c, text.size)).sum();
        let mut pen = text.align.start(width);
        let baseline = (Self::MIDLINE * text.size).round();
        // ab_glyph's scale is the height of a line, not of an em.
        let scale = text.size * self.0.height_unscaled() / Self::UNITS_PER_EM;
        for character in text.content.chars() {
            let glyph =
                self.0.glyph_id(character).with_scale_and_position(scale, point(pen, baseline));
            pen += self.advance(character, text.size);
            let Some(outline) = self.0.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, cover| {
                let (along, across) = (corner.x as i32 + x as i32, corner.y as i32 + y as i32);
                paint(text.pixel(along, across), cover.min(1.0));
            });
        }
    }

    /// The most that a character takes. Combining marks have no width, but must not make a line
    /// endless. A viewer of the SVG draws what this font lacks, such as Chinese, about an em wide.
    fn allowance(&self, character: char, size: f32) -> f32 {
        let least = if self.0.glyph_id(character).0 == 0 { size } else { size / 4.0 };
        self.advance(character, size).max(least)
    }

    fn advance(&self, character: char, size: f32) -> f32 {
        self.0.h_advance_unscaled(self.0.glyph_id(character)) * size / Self::UNITS_PER_EM
    }
}

fn printable(character: char) -> char {
    // Line separators, overrides of the direction of reading, and what XML forbids.
    let layout = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let forbidden = character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    if layout || forbidden { char::REPLACEMENT_CHARACTER } else { character }
}
