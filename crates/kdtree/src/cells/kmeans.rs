//! The centres of the cells: a few rounds of k-means on a sample, in `O(n d)` a round.

use fastrand::Rng;
use heatwalk_store::{Array, Error, Store};
use rayon::prelude::*;

use super::{Cells, Scanner};
use crate::tree::arrange;

/// Smaller cells than this waste the panels' lanes.
const LEAST_CELL: usize = 128;

/// The sampled points for each centre.
const SAMPLE: usize = 32;

const ROUNDS: usize = 4;

/// The coordinates of the points that one task assigns.
const RUN_VALUES: usize = 1 << 15;

/// About `2√n` centres for the row-major `points`, near ones next to each other.
pub(super) fn centres(
    store: &Store,
    points: &Array<f64>,
    dim: usize,
    seed: u64,
) -> Result<Array<f64>, Error> {
    let (n, mut rng) = (points.len() / dim, Rng::with_seed(seed));
    let count = (2 * n.isqrt()).min(n / LEAST_CELL);
    if count < 8 {
        return median(store, points, dim);
    }
    let _span = tracing::trace_span!("k-means").entered();
    // One row from each of `size` stretches, so that sorted rows mislead nothing.
    let mut draw = |from: &Array<f64>, size: usize| {
        let n = from.len() / dim;
        let rows = (0..size).map(|s| rng.usize(s * n / size..(s + 1) * n / size) as u32);
        store.gather(from, dim, &store.collect(rows)?)
    };
    let sample = draw(points, count * SAMPLE)?;
    let mut centres = draw(&sample, count)?;
    for _ in 0..ROUNDS {
        let (order, starts) = sort(store, &assign(store, &centres, &sample, dim)?, count)?;
        centres.par_chunks_mut(dim).zip(starts.par_windows(2)).for_each(|(centre, ends)| {
            let members = &order[ends[0] as usize..ends[1] as usize];
            let share = 1.0 / members.len() as f64;
            for (k, &i) in members.iter().enumerate() {
                let kept = f64::from(k > 0);
                let point = &sample[i as usize * dim..];
                centre.iter_mut().zip(point).for_each(|(c, x)| *c = kept * *c + share * x);
            }
        });
    }
    arrange(&mut centres, &mut vec![0; count], &mut vec![0; count]);
    Ok(centres)
}

/// The median on each axis of up to 64 of `points`. Unlike a mean, no outlier can move it.
fn median(store: &Store, points: &[f64], dim: usize) -> Result<Array<f64>, Error> {
    let step = (points.len() / dim).div_ceil(64) * dim;
    store.tabulate(dim, |axis| {
        let mut values: Vec<_> = points[axis..].iter().step_by(step).copied().collect();
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f64::total_cmp).1
    })
}

/// The nearest of `centres` to each of `points`, exactly. For many points it pays to put the
/// centres in cells of their own.
pub(super) fn assign(
    store: &Store,
    centres: &[f64],
    points: &[f64],
    dim: usize,
) -> Result<Array<u32>, Error> {
    let (count, centres) = (centres.len() / dim, store.copy(centres)?);
    if count == 1 {
        return store.zeros(points.len() / dim);
    }
    let mut ids: Vec<_> = (0..count as u32).collect();
    let index = if points.len() >= SAMPLE * centres.len() {
        Cells::new(store, centres, &mut ids, 0)?
    } else {
        Cells::around(store, median(store, &centres, dim)?, centres, &mut ids)?
    };
    index.prepare(store)?;
    let (mut homes, run) =
        (assign(store, &index.centres, points, dim)?, (RUN_VALUES / dim).max(96));
    let runs = homes.par_chunks_mut(run).zip(points.par_chunks(run * dim));
    runs.for_each_init(Scanner::default, |scanner, (homes, points)| {
        scanner.closest((&index, &ids), points, homes);
    });
    Ok(homes)
}

/// The points by cell, and where each of the `count` cells starts among them.
pub(super) fn sort(
    store: &Store,
    homes: &[u32],
    count: usize,
) -> Result<(Array<u32>, Array<u32>), Error> {
    let mut starts = store.zeros::<u32>(count + 1)?;
    homes.iter().for_each(|&home| starts[home as usize + 1] += 1);
    (0..count).for_each(|cell| starts[cell + 1] += starts[cell]);
    let mut keys = store.tabulate(homes.len(), |i| u64::from(homes[i]) << 32 | i as u64)?;
    keys.par_sort_unstable();
    Ok((store.tabulate(keys.len(), |at| keys[at] as u32)?, starts))
}

#[test]
fn points_get_the_first_of_their_nearest_centres_in_any_batch() {
    // On a lattice, many points are equally far from two centres.
    let (store, mut rng, count, dim) = (Store::new(), Rng::with_seed(0), 1100, 8);
    let mut draw = |n: usize| (0..n * dim).map(|_| f64::from(rng.u8(..6))).collect::<Vec<_>>();
    let (centres, points) = (draw(count), draw(SAMPLE * count));
    let [many, few] =
        [points.len(), 500 * dim].map(|len| assign(&store, &centres, &points[..len], dim).unwrap());
    for (i, point) in points.chunks(dim).take(500).enumerate() {
        let away = |c: &u32| super::distance(point, &centres[*c as usize * dim..][..dim]) as u32;
        let nearest = (0..count as u32).min_by_key(away).unwrap();
        assert_eq!([many[i], few[i]], [nearest; 2]);
    }
}
