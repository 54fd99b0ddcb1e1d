//! The kernel of a matrix of affinities or distances, dense or sparse.
//!
//! A dense matrix is read a row at a time, and only the entries that the kernel needs are kept.
//! Nodes are renumbered breadth first, so that linked ones are near in memory.

mod distances;
mod entries;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use heatwalk_kdtree::{Kernel, LocalKernel};
use heatwalk_linalg::Components;
use heatwalk_store::{Array, Packed, Rows, Sparse, Store};

use distances::reached;
pub(crate) use entries::{Reader, check};
use entries::{copies, select, symmetrise};

use crate::groups::{ANY_EDGE, Census, Core, Layout, split, stray_size};
use crate::kernel::{FixedBandwidth, checked};
use crate::members::{Members, Merged};
use crate::{DiffusionMap, Disconnected, Error, Precomputed, Report};

/// Affinities under this share of the largest are dropped, so that `f32` holds what follows.
const NEGLIGIBLE: f64 = 1e-20;

/// A user's graph.
pub(crate) struct Network {
    pub members: Members,
    /// What turns distances into weights. An affinity needs none.
    pub kernel: Option<Kernel>,
    /// Entries are multiplied by this power of two.
    pub scale: f64,
    /// The diagonal of an affinity, by point.
    pub diagonal: Option<Array<f64>>,
    /// The scaled entries of the weightless points, by the others' numbers. Distances are squared.
    pub weightless: Sparse<f64>,
    /// The affinities that were dropped as negligible.
    dropped: usize,
}

impl DiffusionMap {
    /// The graph that `matrix` gives, and its kernel without the diagonal.
    pub(crate) fn network(
        &self,
        store: &Store,
        (matrix, kind): (&dyn Rows, Precomputed),
        weights: Array<f64>,
        report: &mut Report,
    ) -> Result<(Network, Packed), Error> {
        let (n, largest) = (weights.len(), check(matrix, kind)?);
        let scale = 2f64.powi((-largest.log2()).clamp(-1000.0, 1000.0) as i32);
        let firsts = match kind {
            Precomputed::Affinity => store.tabulate(n, |row| row as u32)?,
            Precomputed::Distance => copies(store, matrix, largest)?,
        };
        let mut merged = Merged::new(store, store.copy(&firsts)?, weights, self.epsilon.is_some())?;
        let dropped = AtomicUsize::new(0);
        let (links, fixed) = match kind {
            Precomputed::Affinity => (affinities(store, (matrix, scale), &dropped, report)?, None),
            Precomputed::Distance => {
                self.distances(store, (matrix, scale), &firsts, &merged, report)?
            }
        };
        matrix.release();
        breadth_first(store, &links, &mut merged.weighted)?;
        let members = merged.number(store)?;

        let (count, view) = (members.weights.len(), links.view());
        let of_point = |point: usize| {
            let entries = view.entries(members.first_row[point] as usize);
            let entries = entries.map(|(j, value)| (members.point_of_row[j], value));
            entries.filter(move |entry| (entry.0 as usize) < count && entry.0 as usize != point)
        };
        let renumbered = |points: std::ops::Range<usize>, expected| {
            Sparse::build(
                store,
                points.len(),
                expected,
                || (),
                |(), rows, out| {
                    for row in rows {
                        of_point(points.start + row).for_each(|(j, value)| out.push(j, value));
                        out.end_row();
                    }
                },
            )
        };
        let weighed = |weight: &(dyn Fn(f64) -> f32 + Sync)| {
            Packed::build(
                store,
                count,
                links.n_entries(),
                || (),
                |(), rows, out| {
                    for point in rows {
                        of_point(point).for_each(|(j, value)| out.push(j, weight(value)));
                        out.end_row();
                    }
                },
            )
        };
        let mut diagonal = None;
        let (kernel, packed) = match (kind, fixed) {
            (Precomputed::Affinity, _) => {
                let own = |row: usize| view.entries(row).find(|e| e.0 == row).map_or(0.0, |e| e.1);
                diagonal = Some(store.tabulate(count, |i| own(members.first_row[i] as usize))?);
                (None, weighed(&|affinity| affinity as f32)?)
            }
            (_, Some(FixedBandwidth { kernel, .. })) => {
                (Some(Kernel::Fixed(kernel)), weighed(&|distance| kernel.weight(distance))?)
            }
            (_, None) => {
                let (m, distances) =
                    (self.neighbor_count(count)?, renumbered(0..count, links.n_entries())?);
                let (kernel, packed) =
                    checked(LocalKernel::of_distances(store, &distances, m)?, &members)?;
                report.neighbors = Some(m);
                (Some(kernel), packed)
            }
        };
        let weightless = match &kernel {
            Some(kernel) if matrix.sparse().is_none() => {
                reached(store, (matrix, scale), kernel, &members)?
            }
            _ => renumbered(count..members.first_row.len(), 0)?,
        };
        let dropped = dropped.into_inner();
        Ok((Network { members, kernel, scale, diagonal, weightless, dropped }, packed))
    }

    /// Leaves the small components of a `network` out, as `disconnected` says.
    pub(crate) fn trim(
        &self,
        store: &Store,
        network: &Network,
        matrix: Packed,
        report: &mut Report,
    ) -> Result<Core, Error> {
        let (members, groups) = (&network.members, Components::of(store, &matrix, ANY_EDGE)?);
        report.connected_components = groups.count;
        match (groups.count, self.disconnected) {
            (1, _) => return Core::whole(store, matrix, Some(groups)),
            (count, _) if count == matrix.n_rows() => return Err(Error::NoEdges),
            (_, Disconnected::Error) => return Err(split(members, &groups)),
            _ => {}
        }
        if network.dropped > 0 {
            report.warnings.push(format!(
                "{} affinities under {NEGLIGIBLE:e} of the largest count as no link, which may be what splits the graph",
                network.dropped
));
        }
        let census = Census::of(store, members, &groups)?;
        // If most of the graph is in small components, it is simply many of them.
        let many = census.share(|group| census.is_small(group)) > 0.5;
        let most = if many { stray_size(network.kernel.as_ref()) as f64 } else { f64::INFINITY };
        let is_stray = |point: usize| {
            let group = groups.labels[point] as usize;
            // A walk cannot even stay at a node that has no entry.
            let is_empty = census.sizes[group] == 1.0
                && network.diagonal.as_ref().is_some_and(|d| d[point] == 0.0);
            let is_small = census.is_small(group) && census.sizes[group] <= most;
            is_empty || (is_small && self.disconnected == Disconnected::Join)
        };
        report.note_left_out(members.rows_by_set(store, |point| is_stray(point).then_some(0))?);
        let layout = Layout::without(store, matrix.n_rows(), is_stray)?;
        Ok(Core { matrix: layout.apply(store, matrix)?, components: None, layout })
    }
}

/// The affinities, scaled and made symmetric. Adds the negligible ones to `dropped`.
fn affinities(
    store: &Store,
    (matrix, scale): (&dyn Rows, f64),
    dropped: &AtomicUsize,
    report: &mut Report,
) -> Result<Sparse<f64>, Error> {
    let given = select(store, (matrix, Precomputed::Affinity), |_, entries| {
        entries.iter_mut().for_each(|entry| entry.1 *= scale);
        let before = entries.len();
        entries.retain(|entry| entry.1 >= NEGLIGIBLE);
        if entries.len() < before {
            dropped.fetch_add(before - entries.len(), Relaxed);
        }
    })?;
    let (both, [alone, unequal]) = symmetrise(store, given, f64::max)?;
    report.symmetrised = alone + unequal;
    if report.symmetrised > 0 {
        report.warnings.push(format!(
            "the affinity was symmetrised: {alone} links were given one way only, and {unequal} had two weights, of which the larger counts"
        ));
    }
    Ok(both)
}

/// Puts `rows` in the order of a breadth-first search of `links` among them.
fn breadth_first(store: &Store, links: &Sparse<f64>, rows: &mut [u32]) -> Result<(), Error> {
    let (roots, mut waiting) = (store.copy(rows)?, store.zeros::<u8>(links.n_rows())?);
    let (waiting, links, mut queued, mut done) = (&mut *waiting, links.view(), 0, 0);
    roots.iter().for_each(|&row| waiting[row as usize] = 1);
    for root in roots.chunks(1) {
        let mut next = root;
        loop {
            for &row in next {
                if std::mem::take(&mut waiting[row as usize]) == 1 {
                    rows[queued] = row;
                    queued += 1;
                }
            }
            if done == queued {
                break;
            }
            next = links.row(rows[done] as usize).0;
            done += 1;
        }
    }
    Ok(())
}
