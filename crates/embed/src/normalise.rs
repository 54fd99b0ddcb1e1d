//! Density normalisation: `K_ij = s_i W_ij s_j` with `s_i = w_i / q_i^α`, written over `W`.
//!
//! Two passes over the kernel. `K` is rounded to `f32` symmetrically, and the degrees are then
//! summed in `f64` from the rounded values. That changes each `1 − λ` by a relative 1e-7 at most,
//! however small it is.

use std::array::from_fn;

use heatwalk_linalg::{Components, Laplacian};
use heatwalk_store::{Array, PACK, Packed, Store, simd};
use rayon::prelude::*;

use crate::Error;
use crate::groups::ANY_EDGE;

/// The Laplacian of the kernel `matrix`, whose diagonal of ones is implied, the factors `s`,
/// and the number of entries.
pub(crate) fn normalise(
    store: &Store,
    mut matrix: Packed,
    components: Option<Components>,
    weights: &[f64],
    alpha: f64,
) -> Result<(Laplacian, Array<f64>, usize), Error> {
    let (n, view) = (weights.len(), matrix.view());
    let mut densities = store.zeros(n.next_multiple_of(PACK))?;
    let of_pack = |(pack, densities): (usize, &mut [f64; PACK])| {
        simd(
            #[inline(always)]
            || {
                let (mut sums, mut entries) = ([0.0; PACK], [0u32; PACK]);
                for (j, values) in view.entries(pack) {
                    sums = from_fn(|r| f64::from(values[r]).mul_add(weights[j], sums[r]));
                    entries = from_fn(|r| entries[r] + u32::from(values[r] > 0.0));
                }
                *densities = from_fn(|r| sums[r] + in_pack(weights, pack)[r]);
                entries.iter().map(|&count| count as usize).sum::<usize>()
            },
        )
    };
    let entries =
        n + densities.as_chunks_mut().0.par_iter_mut().enumerate().map(of_pack).sum::<usize>();
    let mut factors = store.tabulate(n, |i| weights[i] / densities[i].powf(alpha))?;
    // A common factor changes nothing, and this one brings the degrees near 1.
    let degree = |i: usize| factors[i] * factors[i] * densities[i] / weights[i];
    let unit = ((0..n).map(degree).sum::<f64>() / n as f64).sqrt().recip();
    factors.iter_mut().for_each(|factor| *factor *= unit);

    let (mut degrees, s) = (densities, &*factors);
    matrix.packs_mut().update(
        degrees.as_chunks_mut().0,
        |pack, columns, values, degrees: &mut [f64; PACK]| {
            simd(
                #[inline(always)]
                || {
                    let own = in_pack(s, pack);
                    let mut sums = own.map(|s| s * s);
                    for (values, &j) in values.iter_mut().zip(columns) {
                        *values =
                            from_fn(|r| (f64::from(values[r]) * (own[r] * s[j as usize])) as f32);
                        sums = from_fn(|r| sums[r] + f64::from(values[r]));
                    }
                    *degrees = sums;
                },
            );
        },
    );
    degrees.truncate(n);
    let components = components.map_or_else(|| Components::of(store, &matrix, ANY_EDGE), Ok)?;
    Ok((Laplacian::new(store, matrix, degrees, components)?, factors, entries))
}

/// The `values` of a pack's rows, and zeros for rows past the last.
#[inline(always)]
fn in_pack(values: &[f64], pack: usize) -> [f64; PACK] {
    from_fn(|r| values.get(pack * PACK + r).copied().unwrap_or(0.0))
}
