//! The panel of the eigenvalues, on whichever of three scales tells them apart.
//!
//! | The gaps 1 − λ | What is drawn |
//! |---|---|
//! | Span orders of magnitude | 1 − λ, logarithmic, with a row of its own for 0 |
//! | Are all small | 1 − λ, linear from 0, where patterns such as l(l+1) keep their shape |
//! | Otherwise | λ, linear from 0 |

use crate::axes::Panel;
use crate::scale::{Axis, Decades, Extent, MARGIN, Scale};
use crate::scene::{Align, BLUE, Dot, ORANGE, Scene, Text};

const TICKS: usize = 10;

/// Draws two lists of the same length, leaving out what is not finite.
pub fn draw(panel: Panel, eigenvalues: &[f64], gaps: &[f64]) -> Scene {
    let mut scene = Scene::default();
    let positive = Extent::of(gaps.iter().copied().filter(|&gap| gap > 0.0));
    let (axis, heights) = if positive.low < 0.01 && positive.high > 200.0 * positive.low {
        logarithmic(gaps, positive)
    } else if 0.0 < positive.high && positive.high < 0.1 {
        linear("1 − λ", gaps)
    } else {
        linear("λ", eigenvalues)
    };

    let indices = Scale::counting(gaps.len().max(1));
    let radius = (panel.width as usize / (2 * gaps.len().max(1))).clamp(2, 6) as i32;
    for (index, (&gap, y)) in gaps.iter().zip(heights).enumerate() {
        if y.is_finite() {
            let centre = panel.pixel(indices.place(index as f64 + 1.0), y);
            scene.dots.push(Dot { centre, radius, colour: if gap <= 0.0 { ORANGE } else { BLUE } });
        }
    }
    if gaps.iter().any(|&gap| gap <= 0.0) {
        let key = Text::new("● λ = 1: disconnected".to_owned(), panel.note(), Align::End);
        scene.texts.push(Text { colour: ORANGE, ..key });
    }
    panel.grid(&mut scene, &axis);
    panel.frame(&mut scene);
    panel.left_axis(&mut scene, axis);
    panel
        .bottom_axis(&mut scene, indices.axis("coordinate", if gaps.len() <= 12 { 14 } else { 7 }));
    scene
}

/// An axis that includes 0, and the place of each value on it.
fn linear(name: &str, values: &[f64]) -> (Axis, Vec<f64>) {
    let scale = Scale::new(Extent::of(values.iter().copied()).with(0.0), MARGIN);
    (scale.axis(name, TICKS), values.iter().map(|&value| scale.place(value)).collect())
}

/// An axis over the whole decades around `positive`, and the place of each gap on it.
fn logarithmic(gaps: &[f64], positive: Extent) -> (Axis, Vec<f64>) {
    let any_zero = gaps.iter().any(|&gap| gap <= 0.0);
    let scale = Decades::around(positive, if any_zero { 3.0 * MARGIN } else { MARGIN });
    let mut axis = scale.axis("1 − λ", TICKS);
    axis.ticks.extend(any_zero.then(|| (MARGIN, "0".to_owned())));
    (axis, gaps.iter().map(|&gap| if gap <= 0.0 { MARGIN } else { scale.place(gap) }).collect())
}
