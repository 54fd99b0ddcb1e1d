//! The pixels under a line or a disc, with smooth edges.

use std::collections::BTreeMap;

use crate::scene::Position;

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
