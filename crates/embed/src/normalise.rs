//! Density normalisation: `K_ij = s_i W_ij s_j` with `s_i = w_i / q_i^α`, written over `W`.
//!
//! Two passes over the kernel. `K` is rounded to `f32` symmetrically, and the degrees are then
//! summed in `f64` from the rounded values. That changes each `1 − λ` by a relative 1e-7 at most,
//! however small it is.

use heatwalk_linalg::{Components, Laplacian};
use heatwalk_store::{Array, Sparse, Store};

use crate::Error;
use crate::groups::ANY_EDGE;

/// The Laplacian of the kernel `matrix`, whose diagonal of ones is implied, and the factors `s`.
pub(crate) fn normalise(
    store: &Store,
    mut matrix: Sparse,
    components: Option<Components>,
    weights: &[f64],
    alpha: f64,
) -> Result<(Laplacian, Array<f64>), Error> {
    let (n, view) = (weights.len(), matrix.view());
    let densities = store.tabulate(n, |i| {
        let (columns, values) = view.row(i);
        weights[i] + sum(columns, values, |j, value| value * weights[j])
    })?;
    let mut factors = store.tabulate(n, |i| weights[i] / densities[i].powf(alpha))?;
    // A common factor changes nothing, and this one brings the degrees near 1.
    let degree = |i: usize| factors[i] * factors[i] * densities[i] / weights[i];
    let unit = ((0..n).map(degree).sum::<f64>() / n as f64).sqrt().recip();
    factors.iter_mut().for_each(|factor| *factor *= unit);

    let (mut degrees, s) = (densities, &*factors);
    matrix.update(&mut degrees, |i, columns, values, degree| {
        for (value, &j) in values.iter_mut().zip(columns) {
            *value = (f64::from(*value) * (s[i] * s[j as usize])) as f32;
        }
        *degree = s[i] * s[i] + sum(columns, values, |_, value| value);
    });
    let components = components.map_or_else(|| Components::of(store, &matrix, ANY_EDGE), Ok)?;
    Ok((Laplacian::new(store, matrix, degrees, components)?, factors))
}

/// `Σ term(column, value)`, in four parts so that the additions overlap.
#[inline(always)]
fn sum(columns: &[u32], values: &[f32], term: impl Fn(usize, f64) -> f64) -> f64 {
    let ((columns, last_columns), (values, last_values)) =
        (columns.as_chunks::<4>(), values.as_chunks::<4>());
    let mut parts = [0.0; 4];
    for (j, value) in columns.iter().zip(values) {
        parts = std::array::from_fn(|l| parts[l] + term(j[l] as usize, value[l].into()));
    }
    let rest =
        last_columns.iter().zip(last_values).map(|(&j, &value)| term(j as usize, value.into()));
    rest.chain(parts).sum()
}
