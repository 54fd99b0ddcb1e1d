//! Density normalisation: `K_ij = s_i W_ij s_j` with `s_i = w_i / q_i^α`, written over `W`.
//!
//! Two passes over the kernel. `K` is rounded to `f32` symmetrically, and the degrees are then
//! summed in `f64` from the rounded values. That changes each `1 − λ` by a relative 1e-7 at most,
//! however small it is.

use std::array::from_fn;

use heatwalk_linalg::{Components, Laplacian};
use heatwalk_store::{Array, PACK, Packed, Store, simd};
use rayon::prelude::*;

use crate::groups::ANY_EDGE;
use crate::{Error, Report};

/// Nodes in one parallel task.
const RUN: usize = 4096;

/// The factors `s` of a kernel `matrix` and its `diagonal`, which is all ones unless it is given.
pub(crate) fn factors(
    store: &Store,
    (matrix, diagonal): (&Packed, Option<&[f64]>),
    weights: &[f64],
    alpha: f64,
    report: &mut Report,
) -> Result<Array<f64>, Error> {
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
                let own = diagonal.map_or([1.0; PACK], |diagonal| in_pack(diagonal, pack));
                *densities = from_fn(|r| sums[r] + own[r] * in_pack(weights, pack)[r]);
                entries.iter().map(|&count| count as usize).sum::<usize>()
            },
        )
    };
    let loops = diagonal.map_or(n, |diagonal| diagonal.iter().filter(|&&own| own > 0.0).count());
    report.n_entries =
        loops + densities.as_chunks_mut().0.par_iter_mut().enumerate().map(of_pack).sum::<usize>();
    let mut factors = store.tabulate(n, |i| weights[i] / densities[i].powf(alpha))?;
    // A common factor changes nothing, and this one brings the degrees near 1.
    let degree = |i: usize| factors[i] * factors[i] * densities[i] / weights[i];
    let of_run = |run: usize| (run * RUN..n.min((run + 1) * RUN)).map(degree).sum::<f64>();
    let total: f64 = store.tabulate(n.div_ceil(RUN), of_run)?.iter().sum();
    let unit = (total / n as f64).sqrt().recip();
    factors.par_iter_mut().with_min_len(RUN).for_each(|factor| *factor *= unit);
    Ok(factors)
}

/// The Laplacian of a kernel `matrix` and its `diagonal`, under the factors `s`.
pub(crate) fn normalise(
    store: &Store,
    (mut matrix, diagonal): (Packed, Option<&[f64]>),
    components: Option<Components>,
    s: &[f64],
) -> Result<Laplacian, Error> {
    let n = s.len();
    let mut degrees = store.zeros(n.next_multiple_of(PACK))?;
    matrix.packs_mut().update(
        degrees.as_chunks_mut().0,
        |pack, columns, values, degrees: &mut [f64; PACK]| {
            simd(
                #[inline(always)]
                || {
                    let own = in_pack(s, pack);
                    let loops = diagonal.map_or([1.0; PACK], |diagonal| in_pack(diagonal, pack));
                    let mut sums: [f64; PACK] = from_fn(|r| own[r] * own[r] * loops[r]);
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
    Ok(Laplacian::new(store, matrix, degrees, components)?)
}

/// The `values` of a pack's rows, and zeros for rows past the last.
#[inline(always)]
fn in_pack(values: &[f64], pack: usize) -> [f64; PACK] {
    from_fn(|r| values.get(pack * PACK + r).copied().unwrap_or(0.0))
}
