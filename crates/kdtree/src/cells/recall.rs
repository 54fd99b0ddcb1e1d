//! How cautious a search has to be: set on one sample of exact neighbours, checked on another.

use heatwalk_store::{Error, Store, simd};
use rayon::prelude::*;

use super::{Cells, Scanner, distance};
use crate::hits::Hits;

/// The least share of the true neighbours that an approximate search finds.
const RECALL: f64 = 0.97;

/// What is aimed at, which leaves room for the error of the samples.
const AIM: f64 = 0.975;

/// The points in each of the two samples.
const SAMPLE: usize = 256;

/// An exact search is cheap up to this many multiply-adds: a fraction of a second.
const CHEAP: f64 = 1.5e10;

impl Cells {
    /// Lowers the caution as far as a search for `m` neighbours allows, and returns the recall that
    /// was then measured. Leaves the search exact if that costs little more.
    pub fn relax(&mut self, store: &Store, m: usize, seed: u64) -> Result<Option<f64>, Error> {
        let _span = tracing::debug_span!("recall").entered();
        let (n, dim) = (self.n_points(), self.dim);
        if (n * dim) as f64 * n as f64 <= CHEAP || n < 2 * SAMPLE {
            return Ok(None);
        }
        self.prepare(store)?;
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut draw = || {
            let mut rows: Vec<_> = (0..SAMPLE)
                .map(|s| rng.usize(s * n / SAMPLE..(s + 1) * n / SAMPLE) as u32)
                .collect();
            let mut points = store.zeros(SAMPLE * dim)?;
            points.chunks_mut(dim).zip(&rows).for_each(|(point, &i)| self.read(i as usize, point));
            Ok::<_, Error>((self.arrange(store, points, &mut rows)?, rows))
        };
        let (setting, checking) = (draw()?, draw()?);

        let (mut needs, mut costs) = (Vec::new(), Vec::new());
        let exact = self.neighbours_of(&setting, m, 1.0);
        let planes =
            setting.1.par_iter().zip(&exact).map(|(&i, hits)| self.planes(i as usize, hits));
        for (planes, hits) in planes.collect::<Vec<_>>().into_iter().zip(&exact) {
            needs.extend(hits.ids().iter().map(|&j| planes[self.home(j as usize)]));
            costs.extend((0..).zip(planes).filter(|cell| cell.1 <= 1.0));
        }
        let rank = (AIM * needs.len() as f32 as f64) as usize;
        let mut caution =
            f64::from(*needs.select_nth_unstable_by(rank, f32::total_cmp).1).max(0.02);
        // The pairs that a query looks at, centres included.
        let pairs = |caution: f64| {
            let entered = costs.iter().filter(|cell| f64::from(cell.1) <= caution);
            (entered.map(|cell| self.members(cell.0).len()).sum::<usize>() / SAMPLE
                + self.n_cells()) as f64
        };
        let mut truth = None;
        while pairs(1.0) > (1.5 * pairs(caution)).max(CHEAP / (n * dim) as f64) {
            let truth = truth.get_or_insert_with(|| self.neighbours_of(&checking, m, 1.0));
            let found = self.neighbours_of(&checking, m, caution);
            // A point that ties with a true neighbour is as good as it.
            let right = |(found, truth): (&Hits, &Hits)| {
                found.distances().iter().filter(|&&r| r <= truth.farthest()).count().min(m)
            };
            let recall =
                found.iter().zip(&*truth).map(right).sum::<usize>() as f64 / (SAMPLE * m) as f64;
            tracing::debug!(caution, recall, pairs = pairs(caution), exact = pairs(1.0));
            if recall >= RECALL {
                self.caution = caution;
                return Ok(Some(recall));
            }
            caution *= 1.1;
        }
        Ok(None)
    }

    /// What a search at this `caution` finds for a `sample` of the points, given with their places.
    fn neighbours_of(&self, sample: &(Cells, Vec<u32>), m: usize, caution: f64) -> Vec<Hits> {
        let (queries, places) = sample;
        let mut hits: Vec<Hits> = places.iter().map(|_| Hits::default()).collect();
        let run = places.len().div_ceil(rayon::current_num_threads()).max(24);
        hits.par_chunks_mut(run).enumerate().for_each(|(r, hits)| {
            let rows = (queries, r * run..r * run + hits.len());
            let others = (|_| true, |row: usize, point| point != places[row] as usize);
            Scanner::default().nearest((self, caution), rows, m, others, hits);
        });
        hits
    }

    /// The caution at which point `i`, with these neighbours, enters each cell.
    fn planes(&self, i: usize, neighbours: &Hits) -> Vec<f32> {
        let (mut point, home) = (vec![0.0; self.dim], self.centre(self.home(i)));
        self.read(i, &mut point);
        let (radius, mut planes) = (neighbours.farthest().sqrt(), vec![0.0; self.n_cells()]);
        simd(
            #[inline(always)]
            || {
                let own = distance(&point, home);
                for (plane, centre) in planes.iter_mut().zip(self.centres.chunks_exact(self.dim)) {
                    let gap =
                        (distance(&point, centre) - own) / (2.0 * distance(centre, home).sqrt());
                    *plane = (gap / radius).max(0.0) as f32;
                }
            },
        );
        planes
    }
}
