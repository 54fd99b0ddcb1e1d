//! Points as a square raster: colour is their mean shade, opacity the logarithm of their number.
//!
//! A point costs one addition. Dots are drawn once for each occupied pixel, and shrink as those
//! grow in number, so the rest of the work is bounded. Sizing them by pixels, not by points, also
//! keeps a million points visible when they lie on a curve or in three tight clusters.

use plotters::style::RGBColor;

use crate::scene::{Image, disc};

/// The side of the raster in pixels.
pub const SIDE: usize = 760;

/// The points in each pixel.
pub struct Density(Vec<Bin>);

/// In `f64`, since an `f32` stops counting at 2²⁴.
#[derive(Clone, Copy, Default)]
struct Bin {
    count: f64,
    shade: f64,
}

/// The dots over a pixel, each counted by how much of the pixel it covers.
#[derive(Clone, Copy, Default)]
struct Ink {
    cover: f32,
    count: f32,
    shade: f32,
}

impl Density {
    pub fn new() -> Self {
        Self(vec![Bin::default(); SIDE * SIDE])
    }

    /// Adds a point at `x` from the left and `y` from the bottom. All three run from 0 to 1.
    pub fn add(&mut self, x: f64, y: f64, shade: f64) {
        let bin = &mut self.0[pixel(1.0 - y) * SIDE + pixel(x)];
        bin.count += 1.0;
        bin.shade += shade;
    }

    /// The points on white, with `palette` giving the colour of a shade.
    pub fn paint(&self, palette: impl Fn(f32) -> RGBColor) -> Image {
        let occupied = self.0.iter().filter(|bin| bin.count > 0.0).count();
        let radius = (26.0 * (occupied as f32).powf(-0.27)).clamp(0.9, 9.0);
        let inks = self.spread(radius);

        // A lone dot must show, but the smaller it is, the more of the range goes to density.
        let faintest = (0.15 + 0.17 * radius).min(0.9);
        let log_full = crowded(&inks).max(2.0).ln();
        let colours: [RGBColor; 256] = std::array::from_fn(|level| palette(level as f32 / 255.0));
        let mut rgb = vec![u8::MAX; 3 * SIDE * SIDE];
        for (out, ink) in rgb.chunks_exact_mut(3).zip(&inks).filter(|(_, ink)| ink.cover > 0.0) {
            let depth = ((ink.count / ink.cover.min(1.0)).ln() / log_full).clamp(0.0, 1.0);
            let opacity = ink.cover.min(1.0) * (faintest + (1.0 - faintest) * depth);
            let RGBColor(r, g, b) = colours[usize::from((255.0 * ink.shade / ink.count) as u8)];
            out.copy_from_slice(&[r, g, b].map(|c| 255 - (opacity * f32::from(255 - c)) as u8));
        }
        Image { width: SIDE as u32, height: SIDE as u32, rgb }
    }

    fn spread(&self, radius: f32) -> Vec<Ink> {
        let dot = disc(radius);
        let mut inks = vec![Ink::default(); SIDE * SIDE];
        for (index, bin) in self.0.iter().enumerate().filter(|(_, bin)| bin.count > 0.0) {
            for &((dx, dy), cover) in &dot {
                let x = (index % SIDE).wrapping_add_signed(dx as isize);
                let y = (index / SIDE).wrapping_add_signed(dy as isize);
                if x < SIDE && y < SIDE {
                    let ink = &mut inks[y * SIDE + x];
                    ink.cover += cover;
                    ink.count += cover * bin.count as f32;
                    ink.shade += cover * bin.shade as f32;
                }
            }
        }
        inks
    }
}

/// The pixel that holds `place`, which runs from 0 to 1.
pub fn pixel(place: f64) -> usize {
    ((place * SIDE as f64) as usize).min(SIDE - 1)
}

/// The count that is drawn opaque: not the largest, or one pile would bleach all else.
fn crowded(inks: &[Ink]) -> f32 {
    let mut counts: Vec<f32> = inks.iter().map(|ink| ink.count).filter(|&c| c > 0.0).collect();
    if counts.is_empty() {
        return 1.0;
    }
    let rank = counts.len() * 95 / 100;
    *counts.select_nth_unstable_by(rank, f32::total_cmp).1
}
