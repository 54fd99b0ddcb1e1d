//! The unit eigenvectors `u = √π·ψ` of `S = D^-½ K D^-½`, and the pseudotime that single-cell tools
//! compute from them. Each is one pass over the rows.

use heatwalk_store::{Rows, Store};
use rayon::prelude::*;

use crate::choices::invalid;
use crate::model::NO_GAP;
use crate::table::{largest_finite, read_finite};
use crate::{Error, Lazy, Model};

/// How far from 1 arithmetic in `f32` can leave the eigenvalue of a component.
const F32_NOISE: f64 = 1e-6;

/// Rows in one parallel task.
const RUN: usize = 4096;

impl Model {
    /// The `k + 1` unit eigenvectors of `S`, the trivial `√π` first. Rows that were left out of
    /// the solve are zero.
    pub fn symmetric_eigenvectors(&self) -> Lazy<'_> {
        let (psi, probability) = (self.eigenvectors(), self.probability());
        let (n, k) = psi.shape();
        Lazy::new((n, k + 1), move |row, out| {
            let root = probability(row).sqrt();
            out[0] = 1.0;
            psi.read(row, &mut out[1..]);
            out.iter_mut().for_each(|x| *x *= root);
        })
    }
}

/// The distance from row `root` over the unit eigenvectors of `S` in the columns of `vectors`,
/// each weighted by `λ/(1 − λ)` or, if it is stationary, by 1.
///
/// It is divided by its largest value in the root's component, and infinite in the others.
/// `components` has one label a row, counted from 0.
pub fn spectral_pseudotime(
    store: &Store,
    (eigenvalues, vectors): (&[f64], &dyn Rows),
    components: &[u32],
    root: usize,
) -> Result<Lazy<'static>, Error> {
    let (n, k) = vectors.shape();
    if k != eigenvalues.len() || k < 2 {
        return Err(Error::UnpairedEigenvalues { values: eigenvalues.len(), vectors: k });
    }
    if let Some(value) = eigenvalues.iter().find(|value| !value.is_finite()) {
        return Err(invalid("an eigenvalue", &value.to_string(), "finite"));
    }
    if n != components.len() {
        return Err(Error::ValuesShape { rows: n, columns: k, points: components.len() });
    }
    let own = *components.get(root).ok_or(Error::NoSuchRow { row: root, rows: n.max(1) })?;
    let count = components.iter().max().map_or(1, |&last| last as usize + 1);
    let (weights, mut start) = (weights(eigenvalues, count), vec![0.0; k]);
    vectors.read(root, &mut start);

    let mut times = store.zeros::<f64>(n)?;
    let fault = times.par_chunks_mut(RUN).enumerate().find_map_first(|(run, times)| {
        let (first, mut rows) = (run * RUN, vec![0.0; times.len() * k]);
        let fault = read_finite(vectors, first, &mut rows).err();
        for ((time, row), &part) in times.iter_mut().zip(rows.chunks(k)).zip(&components[first..]) {
            let square = (0..k).map(|j| (weights[j] * (row[j] - start[j])).powi(2)).sum::<f64>();
            *time = if part == own { square.sqrt() } else { f64::INFINITY };
        }
        fault
    });
    fault.map_or(Ok(()), Err)?;
    let longest = largest_finite(&times, f64::MIN_POSITIVE);
    Ok(Lazy::new((n, 1), move |row, out| out[0] = times[row] / longest))
}

/// The weight of each column, for a graph of so many `components`.
fn weights(eigenvalues: &[f64], components: usize) -> Vec<f64> {
    // In `f32` a slow mode can round to 1, so only the count of components tells them apart.
    let rounded = eigenvalues.iter().all(|&value| f64::from(value as f32) == value);
    let weight = |(j, value): (usize, &f64)| match 1.0 - value {
        _ if j == 0 => 1.0,
        gap if rounded && j < components && gap < F32_NOISE => 1.0,
        gap if rounded => value / gap.max(f64::from(f32::EPSILON) / 4.0),
        gap if gap <= NO_GAP => 1.0,
        gap => value / gap,
    };
    eigenvalues.iter().enumerate().map(weight).collect()
}
