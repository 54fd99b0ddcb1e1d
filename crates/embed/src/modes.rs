//! The eigenpairs in the model's conventions: `Σπψ² = 1`, exact indicators first, fixed signs.

use heatwalk_linalg::{Eigenpairs, Laplacian};
use heatwalk_store::{Array, Store};
use rayon::prelude::*;

use crate::Error;

/// Nodes in one parallel task.
const RUN: usize = 4096;

/// The `k` right eigenvectors, by rows, with room for as many `rows`. `ranking` lists the components, largest first, and
/// `solved` has the pairs that follow their indicators.
pub(crate) fn assemble(
    store: &Store,
    laplacian: &Laplacian,
    ranking: &[usize],
    solved: Option<&Eigenpairs>,
    k: usize,
    rows: usize,
) -> Result<Array<f64>, Error> {
    let masses: Vec<_> = ranking.iter().map(|&part| laplacian.component_mass()[part]).collect();
    let mut rank_of = vec![0; ranking.len()];
    ranking.iter().enumerate().for_each(|(rank, &part)| rank_of[part] = rank);
    let total: f64 = masses.iter().sum();
    // Gram–Schmidt leaves indicator j as a contrast of component j with all smaller ones.
    let contrast = |j: usize| {
        let (own, rest) = (masses[j], masses[j + 1..].iter().sum::<f64>());
        let unit = (total / (own + rest)).sqrt();
        [0.0, unit * (rest / own).sqrt(), -unit * (own / rest).sqrt()]
    };
    let contrasts: Vec<_> = (0..k.min(masses.len() - 1)).map(contrast).collect();

    let (mut psi, unit) = (store.with_capacity(rows * k)?, total.sqrt());
    psi.grow(laplacian.mass().len() * k)?;
    psi.par_chunks_mut(k).zip(laplacian.labels()).enumerate().with_min_len(RUN).for_each(
        |(i, (row, &part))| {
            let (indicators, rest) = row.split_at_mut(contrasts.len());
            for (j, (out, levels)) in indicators.iter_mut().zip(&contrasts).enumerate() {
                *out = levels[(rank_of[part as usize].cmp(&j) as i8 + 1) as usize];
            }
            if let Some(solved) = solved {
                rest.iter_mut()
                    .zip(&solved.vectors[i * solved.stride..])
                    .for_each(|(out, x)| *out = unit * x);
            }
        },
    );
    Ok(psi)
}

/// Makes each column's entry of largest magnitude positive. Magnitudes within a relative `slack`
/// tie, and then the node with the first row decides.
pub(crate) fn fix_signs(
    psi: &mut [f64],
    k: usize,
    first_row: impl Fn(usize) -> u32 + Sync,
    slack: f64,
) {
    let of_run = |run: &[f64]| {
        let mut most = vec![0.0; k];
        for row in run.chunks_exact(k) {
            most.iter_mut()
                .zip(row)
                .for_each(|(most, x)| *most = if x.abs() > *most { x.abs() } else { *most });
        }
        most
    };
    let runs: Vec<_> = psi.par_chunks(RUN * k).map(of_run).collect();
    let sign = |j: usize| {
        let bar = (1.0 - slack) * runs.iter().map(|most| most[j]).fold(0.0, f64::max);
        let reaching = (0..runs.len()).filter(|&run| runs[run][j] >= bar);
        let nodes = reaching.flat_map(|run| run * RUN..(psi.len() / k).min((run + 1) * RUN));
        let first = nodes.filter(|i| psi[i * k + j].abs() >= bar).min_by_key(|&i| first_row(i));
        first.map_or(1.0, |i| psi[i * k + j].signum())
    };
    let signs: Vec<_> = (0..k).into_par_iter().map(sign).collect();
    // Adding zero turns −0 into 0.
    psi.par_chunks_mut(k)
        .with_min_len(RUN)
        .for_each(|row| row.iter_mut().zip(&signs).for_each(|(x, sign)| *x = *x * sign + 0.0));
}
