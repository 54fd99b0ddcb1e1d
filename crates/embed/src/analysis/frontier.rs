//! Many rows of `Pᵗ`, or differences of two, as densities `h(y) = Pᵗ(x, y)/d_y`.
//!
//! While a walk reaches few nodes it is kept as a sparse frontier, at a cost that does not depend
//! on `n`. Otherwise eight walks share each full product. A sample decides, and prices the job.

use heatwalk_store::{Accumulator, Sparse, progress};
use rayon::prelude::*;

use super::power::{LANES, Strip, Walker};
use crate::Error;

/// The walks whose frontiers are measured.
const PROBES: usize = 16;

/// The most nodes in a frontier of the sample. That bounds each thread's heap.
const WIDEST: usize = 1 << 14;

/// The work of adding an entry to a frontier.
const SCATTER: f64 = 3.0;

/// The most work that is spent on measuring one frontier.
const LONGEST_PROBE: f64 = 5e7;

/// The walks between two reports of progress.
const WAVE: usize = 1 << 14;

/// A walk from one place, less one from another if there is one.
pub(super) type Start = (usize, Option<usize>);

/// Where a walk has got to. At a placed point, `h` is extended as any function is.
#[derive(Clone, Copy)]
pub(super) enum Density<'a> {
    Frontier(&'a [u32], &'a [f64]),
    Lane(&'a [Strip], usize),
}

impl Density<'_> {
    /// Calls `visit(place, h)` for each place that may have been reached.
    pub fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Frontier(at, h) => at.iter().zip(h).for_each(|(&y, &h)| visit(y as usize, h)),
            Self::Lane(x, lane) => x.iter().enumerate().for_each(|(y, h)| visit(y, h[lane])),
        }
    }
}

#[derive(Default)]
struct Frontier {
    places: Vec<u32>,
    values: Vec<f64>,
    next: Accumulator<f64>,
}

/// Some walks of equal length, and how they will be taken.
pub(super) struct Walks<'a, F> {
    walker: &'a Walker<'a>,
    /// For each node, the placed points that enter it, with `p(x, node)`.
    exits: Sparse<f64>,
    count: usize,
    start: F,
    steps: f64,
    sparse: bool,
    /// The estimated work of all.
    pub work: f64,
}

impl<'a, F: Fn(usize) -> Start + Sync> Walks<'a, F> {
    /// Plans `count` walks. If they take no steps, they must start at nodes.
    pub fn plan(walker: &'a Walker<'a>, count: usize, start: F, steps: f64) -> Result<Self, Error> {
        let (store, nodes, entrances) = (walker.store, walker.mass.len(), &walker.chain.entrances);
        let exits = Sparse::build(
            store,
            entrances.n_rows(),
            entrances.n_entries(),
            || (),
            |(), rows, out| {
                for placed in rows {
                    walker.first_step(nodes + placed).for_each(|(j, p)| out.push(j as u32, p));
                    out.end_row();
                }
            },
        )?
        .transpose(store, nodes)?;
        // Each lane is then read by itself.
        let strip = walker.work(steps) + (2 * LANES * nodes) as f64;
        let work = count.div_ceil(LANES) as f64 * strip;
        let mut walks = Self { walker, exits, count, start, steps, sparse: false, work };

        let probes = PROBES.min(count);
        let limit = (work / count as f64).min(LONGEST_PROBE);
        let probe = |p| walks.spread(p * count / probes, &mut Frontier::default(), Some(limit));
        if let Some(each) = (0..probes).into_par_iter().map(probe).collect::<Option<Vec<_>>>() {
            walks.sparse = true;
            walks.work = each.iter().sum::<f64>() * count as f64 / probes.max(1) as f64;
        }
        Ok(walks)
    }

    /// Takes the walks, and lets `finish(walk, density, results)` write `width` results for each.
    pub fn run<T: Send>(
        &self,
        out: &mut [T],
        width: usize,
        finish: impl Fn(usize, Density, &mut [T]) + Sync,
    ) -> Result<(), Error> {
        let wave = if self.sparse { WAVE } else { LANES };
        for (first, out) in (0..).step_by(wave).zip(out.chunks_mut(wave * width)) {
            let results = out.par_chunks_mut(width).enumerate();
            if self.sparse {
                results.for_each_init(Frontier::default, |at, (w, out)| {
                    self.spread(first + w, at, None);
                    finish(first + w, Density::Frontier(&at.places, &at.values), out);
                });
            } else {
                let mut x = self.walker.strip()?;
                for lane in 0..results.len() {
                    self.begin(first + lane, |y, h| x[y][lane] += h);
                }
                self.walker.advance(&mut x, (self.steps - 1.0).max(0.0))?;
                results.for_each(|(lane, out)| finish(first + lane, Density::Lane(&x, lane), out));
            }
            progress(((first + wave) as f64 / self.count as f64).min(1.0));
        }
        Ok(())
    }

    /// Calls `add(node, h)` for the terms of the density after the first step, if one is taken.
    fn begin(&self, walk: usize, mut add: impl FnMut(usize, f64)) {
        let ((from, less), mass) = ((self.start)(walk), self.walker.mass);
        for (place, sign) in [(from, 1.0)].into_iter().chain(less.map(|less| (less, -1.0))) {
            if self.steps == 0.0 {
                add(place, sign / mass[place]);
            } else {
                self.walker.first_step(place).for_each(|(y, p)| add(y, sign * p / mass[y]));
            }
        }
    }

    /// Takes one walk as a frontier and returns the work, unless it outgrows a `limit` on that.
    fn spread(&self, walk: usize, frontier: &mut Frontier, limit: Option<f64>) -> Option<f64> {
        let (Frontier { places, values, next }, mass) = (frontier, self.walker.mass);
        let (edges, exits) = (self.walker.chain.laplacian.edges().view(), self.exits.view());
        let (mut to, mut terms) = (Vec::new(), Vec::new());
        let mut add = |next: &mut Accumulator<f64>, entries: &[(usize, f64)]| {
            to.clear();
            to.extend(entries.iter().map(|entry| entry.0 as u32));
            next.add(&to, entries, |y, (_, h)| (y, move |sum: &mut f64| *sum += h));
            SCATTER * entries.len() as f64
        };
        self.begin(walk, |y, h| terms.push((y, h)));
        let mut work = add(next, &terms);
        for step in 1u64.. {
            let reached = next.take();
            reached.0.clone_into(places);
            reached.1.clone_into(values);
            if step as f64 >= self.steps || places.is_empty() {
                break;
            }
            let reached = places.iter().map(|&i| i as usize).zip(&*values);
            for (i, h) in reached.filter(|entry| entry.0 < mass.len()) {
                terms.clear();
                let moves = edges.lane(i).filter(|edge| edge.1 > 0.0);
                terms.extend(moves.map(|(y, weight)| (y, h * f64::from(weight) / mass[y])));
                terms.extend(exits.entries(i).map(|(placed, p)| (mass.len() + placed, h * p)));
                terms.push((i, h * self.walker.stay[i]));
                work += add(next, &terms);
                if limit.is_some_and(|limit| work > limit || places.len() > WIDEST) {
                    return None;
                }
            }
        }
        Some(work)
    }
}
