//! One row of `Pᵗ`, and `Pᵗ` times columns of values: one power of `P` for every eight columns.
//!
//! The chain is reversible, so a row of `Pᵗ` is `D·Pᵗ·D⁻¹` times its start, and the same product
//! serves both.

use std::array::from_fn;

use heatwalk_store::{Array, Rows, progress};
use rayon::prelude::*;

use super::power::{LANES, Strip, Walker, afford, check_steps};
use super::{RUN, column};
use crate::table::read_finite;
use crate::{Error, Lazy, Model};

const ADVICE: &str = "use an earlier time, or inf for the limit";

/// The values that one task reads, and the tasks that are handed out at once.
const CHUNK: usize = 1 << 15;
const WAVE: usize = 64;

impl Model {
    /// The chance of being at each row after a whole number of `steps` from row `from`. After
    /// infinitely many, that is `π` within its component.
    ///
    /// Equal rows share their chance by weight. A row that was placed by extension is left at the
    /// first step and never entered, unless it has no way into the graph.
    pub fn walk(&self, from: usize, steps: f64) -> Result<Lazy<'_>, Error> {
        let place = self.place(from)?;
        check_steps(steps)?;
        let walker = (steps > 0.0).then(|| Walker::new(self)).transpose()?;
        let Some(walker) = walker.filter(|walker| !walker.is_cut_off(place)) else {
            return Ok(Lazy::new((self.n_rows(), 1), move |row, out| {
                out[0] = (row == from).into()
            }));
        };
        afford(walker.work(steps), steps, ADVICE)?;
        let (mass, mut x) = (walker.mass, walker.strip()?);
        walker.first_step(place).for_each(|(j, p)| x[j][0] += p / mass[j]);
        walker.advance(&mut x, steps - 1.0)?;
        // The series can round a zero to just under it.
        let of_node = self.store.tabulate(mass.len(), |i| (x[i][0] * mass[i]).max(0.0))?;
        let mut chances = self.store.gather(&of_node, 1, &self.place_of_row)?;
        chances
            .par_iter_mut()
            .zip(&*self.shares)
            .with_min_len(RUN)
            .for_each(|(chance, share)| *chance *= share);
        Ok(column(chances))
    }

    /// `Pᵗ` times `values`, which have a row for each of the model's: their mean over the ends of
    /// walks of a whole or infinite number of `steps`. A row with no way into the graph keeps its
    /// own values.
    pub fn smooth(&self, values: &dyn Rows, steps: f64) -> Result<Lazy<'_>, Error> {
        let (n, (rows, columns)) = (self.n_rows(), values.shape());
        if rows != n || columns == 0 {
            return Err(Error::ValuesShape { rows, columns, points: n });
        }
        check_steps(steps)?;
        let mut strips = self.read_strips(values)?;
        if steps > 0.0 {
            let walker = Walker::new(self)?;
            afford(walker.work(steps), steps, ADVICE)?;
            for (done, strip) in (1..).zip(strips.chunks_mut(n)) {
                self.smooth_strip(&walker, strip, steps)?;
                progress(f64::from(done) / columns.div_ceil(LANES) as f64);
            }
        }
        Ok(Lazy::new((n, columns), move |row, out| {
            for (s, out) in out.chunks_mut(LANES).enumerate() {
                out.copy_from_slice(&strips[s * n + row][..out.len()]);
            }
        }))
    }

    /// The `values`, checked, one whole strip of columns after another.
    fn read_strips(&self, values: &dyn Rows) -> Result<Array<Strip>, Error> {
        let (n, columns) = values.shape();
        let mut strips = self.store.zeros::<Strip>(n * columns.div_ceil(LANES))?;
        let run = CHUNK.div_ceil(columns);
        let mut runs: Vec<_> = strips.chunks_mut(n).map(|strip| strip.chunks_mut(run)).collect();
        for start in (0..n).step_by(run * WAVE) {
            // A task has the same rows of every strip.
            let task =
                |first| (first, runs.iter_mut().flat_map(Iterator::next).collect::<Vec<_>>());
            let tasks: Vec<_> = (start..n).step_by(run).take(WAVE).map(task).collect();
            let fault = tasks.into_par_iter().find_map_first(|(first, mut parts)| {
                let mut chunk = vec![0.0; parts[0].len() * columns];
                let fault = read_finite(values, first, &mut chunk).err();
                for (s, part) in parts.iter_mut().enumerate() {
                    for (out, row) in part.iter_mut().zip(chunk.chunks(columns)) {
                        out.iter_mut().zip(&row[s * LANES..]).for_each(|(out, x)| *out = *x);
                    }
                }
                fault
            });
            fault.map_or(Ok(()), Err)?;
        }
        Ok(strips)
    }

    fn smooth_strip(&self, walker: &Walker, rows: &mut [Strip], steps: f64) -> Result<(), Error> {
        let (places, mut x) = (&*self.place_of_row, walker.strip()?);
        for block in x.blocks(1) {
            // Each thread looks through all the rows for its own places, and so adds them in order.
            let step = block.len().div_ceil(rayon::current_num_threads()).max(RUN);
            x[block.clone()].par_chunks_mut(step).enumerate().for_each(|(part, sums)| {
                let first = block.start + part * step;
                for (&place, (row, share)) in places.iter().zip(rows.iter().zip(&*self.shares)) {
                    if let Some(sum) = sums.get_mut((place as usize).wrapping_sub(first)) {
                        *sum = from_fn(|l| sum[l] + share * row[l]);
                    }
                }
            });
        }
        walker.advance(&mut x, steps)?;
        for block in x.blocks(1) {
            let reached = |place| block.contains(&place) && !walker.is_cut_off(place);
            let all = rows.par_iter_mut().zip(places).with_min_len(RUN);
            all.filter(|row| reached(*row.1 as usize))
                .for_each(|(row, &place)| *row = x[place as usize]);
        }
        Ok(())
    }
}
