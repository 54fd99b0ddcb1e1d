//! A row as features: its columns, with each periodic one laid on a circle, shifted and scaled.
//!
//! A periodic column holds `R sin θ`, and `R cos θ` follows the last column, with `R` the period
//! over `2π`. Short chords are then as long as their arcs. A sparse row costs only its entries.

use std::f64::consts::TAU;

use heatwalk_store::Rows;

use crate::Error;
use crate::table::read_finite;

/// The map from a row `x` to the features `(circles(x) − shift) · scale`.
#[derive(Clone, Debug)]
pub(super) struct Features {
    pub n_columns: usize,
    pub periodic: Vec<(usize, f64)>,
    pub shifts: Vec<f64>,
    pub scales: Vec<f64>,
    /// The features with a shift, which no sparse row can leave out.
    shifted: Vec<usize>,
}

/// A row's features by number, in increasing order. Those left out are zero.
pub(super) type Terms = [(usize, f64)];

impl Features {
    /// With no shift and no scaling.
    pub fn new(n_columns: usize, periodic: &[(usize, f64)]) -> Self {
        let width = n_columns + periodic.len();
        let (shifts, scales) = (vec![0.0; width], vec![1.0; width]);
        Self { n_columns, periodic: periodic.to_vec(), shifts, scales, shifted: Vec::new() }
    }

    pub fn with(&self, shifts: Vec<f64>, scales: Vec<f64>) -> Self {
        let shifted = (0..shifts.len()).filter(|&j| shifts[j] != 0.0).collect();
        Self { n_columns: self.n_columns, periodic: self.periodic.clone(), shifts, scales, shifted }
    }

    pub fn width(&self) -> usize {
        self.scales.len()
    }

    /// For each periodic column, the numbers of its two features and the circle's radius.
    pub fn circles(&self) -> impl Iterator<Item = ([usize; 2], f64)> {
        (self.n_columns..)
            .zip(&self.periodic)
            .map(|(cos, &(sin, period))| ([sin, cos], period / TAU))
    }

    /// Writes all features of one row.
    pub fn read(&self, rows: &dyn Rows, row: usize, out: &mut [f64]) -> Result<(), Error> {
        read_finite(rows, row, &mut out[..self.n_columns])?;
        for (cos, &(sin, period)) in (self.n_columns..).zip(&self.periodic) {
            [out[sin], out[cos]] = on_circle(out[sin], period);
        }
        for (x, (shift, scale)) in out.iter_mut().zip(self.shifts.iter().zip(&self.scales)) {
            *x = (*x - shift) * scale;
        }
        Ok(())
    }

    /// Calls `visit` with the terms of each row of `run`. A sparse row and its dense copy differ
    /// only in terms that are zero.
    pub fn for_each(
        &self,
        rows: &dyn Rows,
        run: impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, &Terms),
    ) -> Result<(), Error> {
        let (sparse, mut terms) = (rows.sparse(), Vec::new());
        let mut dense = vec![0.0; if sparse.is_some() { 0 } else { self.width() }];
        for row in run {
            terms.clear();
            if let Some(sparse) = sparse {
                terms.extend(sparse.entries(row));
                self.complete(row, &mut terms)?;
            } else {
                self.read(rows, row, &mut dense)?;
                terms.extend(dense.iter().copied().enumerate());
            }
            visit(row, &terms);
        }
        Ok(())
    }

    /// Turns a row's stored entries into its terms.
    fn complete(&self, row: usize, terms: &mut Vec<(usize, f64)>) -> Result<(), Error> {
        if let Some(&(column, value)) = terms.iter().find(|term| !term.1.is_finite()) {
            return Err(Error::NotFinite { row, column, value });
        }
        for (cos, &(sin, period)) in (self.n_columns..).zip(&self.periodic) {
            let stored = terms.binary_search_by_key(&sin, |term| term.0);
            let point = on_circle(stored.map_or(0.0, |at| terms[at].1), period);
            stored.into_iter().for_each(|at| terms[at].1 = point[0]);
            terms.push((cos, point[1]));
        }
        if self.shifted.is_empty() {
            terms.iter_mut().for_each(|(j, x)| *x *= self.scales[*j]);
            return Ok(());
        }
        let (stored, mut at) = (terms.len(), 0);
        for &j in &self.shifted {
            at += terms[at..stored].iter().take_while(|term| term.0 < j).count();
            if at == stored || terms[at].0 != j {
                terms.push((j, 0.0));
            }
        }
        if terms.len() > stored {
            terms.sort_by_key(|term| term.0);
        }
        terms.iter_mut().for_each(|(j, x)| *x = (*x - self.shifts[*j]) * self.scales[*j]);
        Ok(())
    }

    /// The row that has these `features`, with each angle within half a period of its middle.
    pub fn undo(&self, features: &[f64], middles: &[f64], out: &mut [f64]) {
        let plain = |j: usize| match self.scales[j] {
            0.0 => self.shifts[j],
            scale => features[j] / scale + self.shifts[j],
        };
        out.iter_mut().enumerate().for_each(|(j, x)| *x = plain(j));
        for ((cos, &(sin, period)), middle) in (self.n_columns..).zip(&self.periodic).zip(middles) {
            let turns = plain(sin).atan2(plain(cos)) / TAU;
            out[sin] = period * (turns + (middle / period - turns).round());
        }
    }
}

fn on_circle(value: f64, period: f64) -> [f64; 2] {
    // The remainder is exact, so values a whole number of periods apart are the same point.
    let (sin, cos) = (value.rem_euclid(period) / period * TAU).sin_cos();
    [sin, cos].map(|x| x * (period / TAU))
}

/// `sum + Σ x·matrix[j]` over the `terms`, strictly in order, so that zero terms change no bit.
#[inline(always)]
pub(super) fn combine<const N: usize>(sum: &mut [f64; N], terms: &Terms, matrix: &[[f64; N]]) {
    let mut running = *sum;
    for &(j, x) in terms {
        running = multiply_add(x, matrix[j], running);
    }
    *sum = running;
}

#[inline(always)]
pub(super) fn multiply_add<const N: usize>(x: f64, of: [f64; N], mut sum: [f64; N]) -> [f64; N] {
    for lane in 0..N {
        sum[lane] = x.mul_add(of[lane], sum[lane]);
    }
    sum
}
