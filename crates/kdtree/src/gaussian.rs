//! `exp(−x)` in a form that vectorises, and gives the same bits on every processor.

use std::f64::consts::{LN_2, LOG2_E};

/// Kernel weights below this are never stored: beside a diagonal of 1, `f64` cannot see them.
pub(crate) const NEGLIGIBLE: f64 = 1e-20;

/// `exp(−x)` for `x ≥ 0`, to a relative 3e-10 before it is rounded.
#[inline(always)]
pub(crate) fn decay(x: f64) -> f32 {
    // exp(−x) = 2ᵏ·exp(r) with |r| ≤ ln 2 / 2. Adding 1.5·2⁵² rounds k into the lowest bits.
    const ROUND: f64 = (3u64 << 51) as f64;
    let x = if x < 200.0 { x } else { 200.0 };
    let rounded = x.mul_add(-LOG2_E, ROUND);
    let r = (rounded - ROUND).mul_add(-LN_2, -x);
    let mut series = 1.0 / 40320.0f64;
    for factorial in [5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series.mul_add(r, 1.0 / factorial);
    }
    f64::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 52)) as f32
}

/// [`decay`], or zero where that is negligible.
#[inline(always)]
pub(crate) fn stored_decay(x: f64) -> f32 {
    let weight = decay(x);
    if weight >= NEGLIGIBLE as f32 { weight } else { 0.0 }
}

#[test]
fn decay_is_the_exponential_to_single_precision() {
    for x in (0..8000).map(|i| f64::from(i) / 100.0) {
        assert!((f64::from(decay(x)) / (-x).exp() - 1.0).abs() < 6.1e-8, "x = {x}");
    }
    assert_eq!((decay(0.0), decay(f64::INFINITY)), (1.0, 0.0));
}
