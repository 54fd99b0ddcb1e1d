//! The eigenpairs in the model's conventions: `Σπψ² = 1`, exact indicators first, fixed signs.

use heatwalk_linalg::{Eigenpairs, Laplacian, Request, solve};
use heatwalk_store::{Array, Checkpoint, Store};
use rayon::prelude::*;

use crate::{DiffusionMap, Epsilon, Error, Report};

/// Nodes in one parallel task.
const RUN: usize = 4096;

impl DiffusionMap {
    /// Solves for the `k` right eigenvectors, and puts their values in `report`.
    pub(crate) fn eigenvectors(
        &self,
        store: &Store,
        laplacian: &Laplacian,
        ranking: &[usize],
        k: usize,
        checkpoint: Option<Checkpoint>,
        report: &mut Report,
    ) -> Result<Array<f64>, Error> {
        let indicators = k.min(ranking.len() - 1);
        let Self { tolerance, solver, max_iterations, seed, .. } = *self;
        let request =
            Request { count: k - indicators, tolerance, solver, max_iterations, seed, checkpoint };
        let solved = (request.count > 0).then(|| solve(store, laplacian, &request)).transpose()?;
        (report.gaps, report.residuals) = (vec![0.0; indicators], vec![0.0; indicators]);
        if let Some(solved) = &solved {
            report.gaps.extend(&solved.values);
            report.residuals.extend(&solved.residuals);
            (report.solver, report.iterations) = (Some(solved.solver), solved.iterations);
        }
        report.eigenvalues = report.gaps.iter().map(|gap| 1.0 - gap).collect();
        assemble(store, laplacian, ranking, solved.as_ref(), k, report.n_points)
    }
}

/// The components by falling weight, and then by first row.
pub(crate) fn rank_components(
    laplacian: &Laplacian,
    weights: &[f64],
    first_row: &[u32],
) -> Vec<usize> {
    if laplacian.component_mass().len() == 1 {
        return vec![0];
    }
    let mut parts = vec![(0.0, u32::MAX); laplacian.component_mass().len()];
    for ((&part, weight), &row) in laplacian.labels().iter().zip(weights).zip(first_row) {
        let part = &mut parts[part as usize];
        *part = (part.0 - weight, part.1.min(row));
    }
    let mut ranking: Vec<_> = (0..parts.len()).collect();
    ranking.sort_by(|&a, &b| parts[a].0.total_cmp(&parts[b].0).then(parts[a].1.cmp(&parts[b].1)));
    ranking
}

/// The `k` right eigenvectors, by rows, in an array that can grow to `rows` rows. `ranking` lists
/// the components, largest first, and `solved` has the pairs that follow their indicators.
fn assemble(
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

/// Warns of a bandwidth that the eigenpairs show to be poor.
pub(crate) fn judge_epsilon(epsilon: Epsilon, psi: &[f64], report: &mut Report) {
    let k = report.gaps.len();
    if report.eigenvalues[0] < 1e-3 {
        let warning = "every eigenvalue is under 0.001: epsilon is so large that the walk forgets its start in one step";
        report.warnings.push(warning.to_owned());
    }
    // (Σψ²)²/Σψ⁴ is the number of points that a vector rests on.
    let moment = |j: usize, power| psi[j..].iter().step_by(k).map(|x| x.powi(power)).sum::<f64>();
    let is_spike = |&j: &usize| {
        moment(j, 2).powi(2) / moment(j, 4) < (0.02 * (psi.len() / k) as f64).min(10.0)
    };
    if let Some(j) =
        (epsilon == Epsilon::Auto).then(|| (0..k).into_par_iter().find_first(is_spike)).flatten()
    {
        report.warnings.push(format!(
            "no single epsilon suits this data: coordinate {} is a spike on a few outlying points; \
             leave epsilon out to use the local kernel",
            j + 1
        ));
    }
}
