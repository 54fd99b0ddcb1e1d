//! The right panel: the eigenvalues, on whichever of three scales tells them apart.
//!
//! | The gaps 1 − λ | What is drawn |
//! |---|---|
//! | Span orders of magnitude | 1 − λ, logarithmic, with a row of its own for 0 |
//! | Are all small | 1 − λ, linear from 0, where patterns such as l(l+1) keep their shape |
//! | Otherwise | λ, linear from 0 |

use plotters::style::RGBColor;

use crate::axes::Panel;
use crate::scale::{Axis, Extent, MARGIN, Scale, power_of_ten, round_step};
use crate::scatter;
use crate::scene::{Align, BLUE, Dot, Scene, Text};

const PANEL: Panel = Panel { left: 1195, width: 370, ..scatter::PANEL };
const ORANGE: RGBColor = RGBColor(204, 85, 20);
const TICKS: usize = 10;

/// Draws two lists of the same length, leaving out what is not finite.
pub fn draw(scene: &mut Scene, eigenvalues: &[f64], gaps: &[f64]) {
    let positive = Extent::of(gaps.iter().copied().filter(|&gap| gap > 0.0));
    let (axis, heights) = if positive.low < 0.01 && positive.high > 200.0 * positive.low {
        logarithmic(gaps, positive)
    } else if 0.0 < positive.high && positive.high < 0.1 {
        linear("1 − λ", gaps)
    } else {
        linear("λ", eigenvalues)
    };

    let indices = Scale::counting(gaps.len().max(1));
    let radius = (PANEL.width as usize / (2 * gaps.len().max(1))).clamp(2, 6) as i32;
    for (index, (&gap, y)) in gaps.iter().zip(heights).enumerate() {
        if y.is_finite() {
            let centre = PANEL.pixel(indices.place(index as f64 + 1.0), y);
            scene.dots.push(Dot { centre, radius, colour: if gap <= 0.0 { ORANGE } else { BLUE } });
        }
    }
    if gaps.iter().any(|&gap| gap <= 0.0) {
        let at = (PANEL.left + PANEL.width, PANEL.top - 20);
        let key = Text::new("● λ = 1: disconnected".to_owned(), at, Align::End);
        scene.texts.push(Text { colour: ORANGE, ..key });
    }
    PANEL.grid(scene, &axis);
    PANEL.frame(scene);
    PANEL.heading(scene, "Spectrum".to_owned());
    PANEL.left_axis(scene, axis);
    PANEL.bottom_axis(scene, indices.axis("coordinate", if gaps.len() <= 12 { 14 } else { 7 }));
}

/// An axis that includes 0, and the place of each value on it.
fn linear(name: &str, values: &[f64]) -> (Axis, Vec<f64>) {
    let scale = Scale::new(Extent::of(values.iter().copied()).with(0.0), MARGIN);
    (scale.axis(name, TICKS), values.iter().map(|&value| scale.place(value)).collect())
}

/// An axis over the whole decades around `positive`, and the place of each gap on it.
fn logarithmic(gaps: &[f64], positive: Extent) -> (Axis, Vec<f64>) {
    let any_zero = gaps.iter().any(|&gap| gap <= 0.0);
    let bottom = if any_zero { 3.0 * MARGIN } else { MARGIN };
    let (low, high) = (positive.low.log10().floor(), positive.high.log10().ceil());
    let place = |power: f64| bottom + (1.0 - MARGIN - bottom) * (power - low) / (high - low);

    let step = round_step(((high - low) / TICKS as f64).max(1.0)) as i32;
    let decades = (low as i32..=high as i32).filter(|power| power % step == 0);
    let mut ticks: Vec<_> = decades.map(|p| (place(p.into()), power_of_ten(p))).collect();
    ticks.extend(any_zero.then(|| (MARGIN, "0".to_owned())));
    let heights = gaps.iter().map(|&gap| if gap <= 0.0 { MARGIN } else { place(gap.log10()) });
    (Axis { name: "1 − λ".to_owned(), ticks }, heights.collect())
}
