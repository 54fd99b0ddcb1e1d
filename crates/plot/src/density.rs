//! Points as a raster: a pixel has the colour of its front point, or their mean, and its opacity
//! is the logarithm of their number.
//!
//! A point costs one addition. Dots are drawn once for each occupied pixel, and shrink as those
//! grow in number, so the rest of the work is bounded. Sizing them by pixels, not by points, also
//! keeps a million points visible when they lie on a curve or in three tight clusters.

use plotters::style::RGBColor;

use crate::axes::Panel;
use crate::cover::disc;
use crate::image::{Image, mix};
use crate::scene::GREY;

/// The points in each pixel.
pub struct Density {
    bins: Vec<Bin>,
    width: usize,
    height: usize,
    /// Whether a pixel takes the mean of its points' levels.
    averaged: bool,
}

#[derive(Clone, Copy, Default)]
struct Bin {
    count: u32,
    /// The points that have a level. The others are grey, and behind them.
    shaded: u32,
    level: f32,
    front: f32,
}

/// The dots over a pixel, each counted by how much of the pixel it covers.
#[derive(Clone, Copy, Default)]
struct Ink {
    cover: f32,
    count: f32,
    colour: RGBColor,
}

impl Density {
    pub fn new(panel: Panel, averaged: bool) -> Self {
        let (width, height) = (panel.width as usize, panel.height as usize);
        Self { bins: vec![Bin::default(); width * height], width, height, averaged }
    }

    /// Adds a point at its place from the left, the bottom and the back, each from 0 to 1.
    pub fn add(&mut self, [x, y, front]: [f64; 3], level: Option<f32>) {
        let bin = &mut self.bins[pixel(1.0 - y, self.height) * self.width + pixel(x, self.width)];
        bin.count = bin.count.saturating_add(1);
        let Some(level) = level else { return };
        bin.shaded = bin.shaded.saturating_add(1);
        if self.averaged {
            bin.level += (level - bin.level) / bin.shaded as f32;
        } else if front as f32 >= bin.front {
            bin.level = level;
        }
        bin.front = bin.front.max(front as f32);
    }

    /// Lays the points over `image`. Even lone `bold` dots are nearly opaque, and `hazy` ones pale
    /// towards the back.
    pub fn paint(&self, image: &mut Image, palette: &[RGBColor], bold: bool, hazy: bool) {
        let occupied = |&index: &u32| self.bins[index as usize].count > 0;
        let mut order: Vec<u32> = (0..self.bins.len() as u32).filter(occupied).collect();
        if !self.averaged {
            order.sort_by_cached_key(|&index| self.bins[index as usize].front.to_bits());
        }
        let side = (self.bins.len() as f32).sqrt() / 760.0;
        let radius = (side.sqrt() * 26.0 * (order.len() as f32).powf(-0.27))
            .min(9.0 * side.powf(0.8))
            .max(0.9);
        let inks = self.spread(&order, radius, |bin| {
            let colour = if bin.shaded > 0 { palette[bin.level as usize] } else { GREY };
            let haze = if hazy { (0.75 - bin.front).clamp(0.0, 0.5) } else { 0.0 };
            mix(colour, RGBColor(255, 255, 255), haze)
        });

        // A lone dot must show, but the smaller it is, the more of the range goes to density.
        let faintest = (0.15 + 0.17 * radius).clamp(if bold { 0.8 } else { 0.0 }, 0.9);
        let log_full = crowded(&inks).max(2.0).ln();
        for (index, ink) in (0..).zip(&inks).filter(|(_, ink)| ink.cover > 0.0) {
            let depth = ((ink.count / ink.cover.min(1.0)).ln() / log_full).clamp(0.0, 1.0);
            let opacity = ink.cover.min(1.0) * (faintest + (1.0 - faintest) * depth);
            image.blend((index % image.width, index / image.width), ink.colour, opacity);
        }
    }

    /// Draws a dot for each of the bins in `order`, each over the earlier ones.
    fn spread(&self, order: &[u32], radius: f32, colour: impl Fn(&Bin) -> RGBColor) -> Vec<Ink> {
        let dot = disc(radius);
        let mut inks = vec![Ink::default(); self.bins.len()];
        for index in order.iter().map(|&index| index as usize) {
            let (bin, colour) = (self.bins[index], colour(&self.bins[index]));
            for &((dx, dy), cover) in &dot {
                let x = (index % self.width).wrapping_add_signed(dx as isize);
                let y = (index / self.width).wrapping_add_signed(dy as isize);
                if x < self.width && y < self.height {
                    let ink = &mut inks[y * self.width + x];
                    ink.cover += cover;
                    ink.count += cover * bin.count as f32;
                    let hidden = if self.averaged { ink.cover } else { ink.cover.min(1.0) };
                    ink.colour = mix(ink.colour, colour, cover / hidden);
                }
            }
        }
        inks
    }
}

/// The one of `count` pixels that holds `place`, which runs from 0 to 1.
pub fn pixel(place: f64, count: usize) -> usize {
    ((place * count as f64) as usize).min(count - 1)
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
