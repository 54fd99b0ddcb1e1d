//! The part of a matrix of distances that a kernel needs, between points and not their copies.

use heatwalk_kdtree::{Kernel, Row, ranked};
use heatwalk_store::{Rows, Sparse, Store};
use rayon::prelude::*;

use super::entries::{Reader, keep_least, select, symmetrise};
use crate::kernel::FixedBandwidth;
use crate::members::{Members, Merged};
use crate::spacing::{SAMPLE, Spacing};
use crate::{DiffusionMap, Error, Precomputed, Report};

impl DiffusionMap {
    /// The squared distances between first rows that the kernel may need, and the fixed kernel.
    pub(super) fn distances(
        &self,
        store: &Store,
        (matrix, scale): (&dyn Rows, f64),
        firsts: &[u32],
        merged: &Merged,
        report: &mut Report,
    ) -> Result<(Sparse<f64>, Option<FixedBandwidth>), Error> {
        let (m, kind) = (self.neighbor_count(merged.weighted.len())?, Precomputed::Distance);
        let mut counts = store.zeros::<u8>(firsts.len())?;
        merged.weighted.iter().for_each(|&row| counts[row as usize] = 1);
        // A sparse matrix may list any copy of a point, and may list a pair from either end.
        let square = |i: usize, entries: &mut Vec<(u32, f64)>| {
            entries.iter_mut().for_each(|e| *e = (firsts[e.0 as usize], (e.1 * scale).powi(2)));
            entries.retain(|e| {
                e.0 != firsts[i] && (matrix.sparse().is_some() || counts[e.0 as usize] == 1)
            });
            entries.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            entries.dedup_by_key(|entry| entry.0);
        };
        let spacing = || {
            let (mut reader, mut ranks) = (Reader::default(), Vec::new());
            let step = merged.weighted.len().div_ceil(SAMPLE);
            let sample = merged.weighted.iter().step_by(step).filter_map(|&row| {
                let entries = reader.row(matrix, kind, row as usize);
                square(row as usize, entries);
                let distances: Vec<_> = entries.iter().map(|entry| entry.1).collect();
                (!distances.is_empty()).then(|| ranked(&distances, m, &mut ranks))
            });
            Spacing::new(sample.collect()).ok_or(Error::NoEdges)
        };
        let fixed =
            self.epsilon.map(|choice| FixedBandwidth::new(choice, self.cutoff, scale, spacing));
        let fixed = fixed.transpose()?;
        report.epsilon = fixed.as_ref().map(|fixed| fixed.epsilon);
        let mut near = select(store, (matrix, kind), |i, entries| {
            square(i, entries);
            let (is_weighted, is_dense) =
                (counts[firsts[i] as usize] == 1, matrix.sparse().is_none());
            match &fixed {
                _ if is_dense && !is_weighted => entries.clear(),
                Some(fixed) if is_weighted => entries.retain(|e| e.1 <= fixed.kernel.limit()),
                None if is_dense => keep_least(entries, 4 * (m + 1)),
                _ => {}
            }
        })?;
        if merged.weighted.len() + merged.weightless.len() < firsts.len() {
            near = pool(store, &near, firsts)?;
        }
        let (near, [_, unequal]) = symmetrise(store, near, f64::min)?;
        if unequal > 0 {
            report.warnings.push(format!(
                "{unequal} distances differ from their mirror images, so each pair has the smaller"
            ));
        }
        Ok((near, fixed))
    }
}

/// The squared distances that `kernel` uses from each weightless point of a dense `matrix`.
pub(super) fn reached(
    store: &Store,
    (matrix, scale): (&dyn Rows, f64),
    kernel: &Kernel,
    members: &Members,
) -> Result<Sparse<f64>, Error> {
    let (weighted, weightless) = members.first_row.split_at(members.weights.len());
    let scratch = || (vec![0.0; matrix.shape().1], Row::default());
    Ok(Sparse::build(store, weightless.len(), 0, scratch, |(distances, row), points, out| {
        for &first in &weightless[points] {
            matrix.read(first as usize, distances);
            let to = |point: u32| (distances[weighted[point as usize] as usize] * scale).powi(2);
            let all = (0..weighted.len() as u32).map(|point| (point, to(point)));
            if kernel.extend_from(all.filter(|entry| entry.1.is_finite()), row) {
                row.points.iter().for_each(|&point| out.push(point, to(point)));
            }
            out.end_row();
        }
    })?)
}

/// `links` with each copy's entries moved to its first row, where the least of a column counts.
fn pool(store: &Store, links: &Sparse<f64>, firsts: &[u32]) -> Result<Sparse<f64>, Error> {
    let mut rows = store.tabulate(firsts.len(), |row| [firsts[row], row as u32])?;
    rows.par_sort_unstable();
    Ok(Sparse::build(store, firsts.len(), links.n_entries(), Vec::new, |entries, range, out| {
        for first in range.map(|first| first as u32) {
            let copies = rows[rows.partition_point(|row| row[0] < first)..].iter();
            entries.clear();
            for copy in copies.take_while(|row| row[0] == first) {
                entries.extend(
                    links.view().entries(copy[1] as usize).map(|(j, r)| (j as u32, r.to_bits())),
                );
            }
            entries.sort_unstable();
            entries.dedup_by_key(|entry| entry.0);
            entries.iter().for_each(|&(j, bits)| out.push(j, f64::from_bits(bits)));
            out.end_row();
        }
    })?)
}
