//! Diffusion distances from rows of `Pᵗ`: `Dₜ²(i, j) = Σ_y (Pᵗ_iy − Pᵗ_jy)²/π_y`.
//!
//! A pair costs one walk, of the difference of its rows, so that nothing cancels in the squares.
//! A place with no way into the graph has zero coordinates, which is to say that its row is `π`.

use heatwalk_store::Array;

use super::frontier::{Start, Walks};
use super::nearest::{Neighbour, keep_nearest};
use super::power::{Walker, afford};
use crate::Error;

const ADVICE: &str = "use truncated for the distance between the coordinates, or time auto, at which that is accurate";

/// A squared distance under this share of the squared norms that it came from is taken again.
const CANCELLED: f64 = 1e-6;

/// `Σ_y (Pᵗ_iy − Pᵗ_jy)²/π_y` for each start, where a row that is absent or cut off counts as 0.
fn squares(
    walker: &Walker,
    count: usize,
    start: impl Fn(usize) -> Start + Sync,
    steps: f64,
) -> Result<Array<f64>, Error> {
    let walks = Walks::plan(walker, count, start, steps)?;
    afford(walks.work, steps, ADVICE)?;
    let (mut squares, total) = (walker.store.zeros(count)?, walker.chain.laplacian.total_mass());
    walks.run(&mut squares, 1, |_, density, out| {
        let mut sum = 0.0;
        density.for_each(|y, h| sum += walker.mass.get(y).map_or(0.0, |mass| mass * h * h));
        out[0] = total * sum;
    })?;
    Ok(squares)
}

/// The distance, from a `square` in which a place that is cut off had the row 0 and not `π`.
fn distance(walker: &Walker, [i, j]: [usize; 2], square: f64) -> f64 {
    let excess = f64::from(walker.is_cut_off(i) != walker.is_cut_off(j));
    if i == j { 0.0 } else { (square - excess).max(0.0).sqrt() }
}

/// The distance between the places of each of `count` pairs.
pub(super) fn between(
    walker: &Walker,
    count: usize,
    pair: impl Fn(usize) -> [usize; 2] + Sync,
    steps: f64,
) -> Result<Array<f64>, Error> {
    let squares = squares(walker, count, |p| (pair(p)[0], Some(pair(p)[1])), steps)?;
    Ok(walker.store.tabulate(count, |p| distance(walker, pair(p), squares[p]))?)
}

/// The `m` nearest other places of each place, where there are that many.
///
/// `Dₜ²(i, j) = N_i + N_j − 2·P²ᵗ_ij/π_j`, with `N_i` the squared norm of row `i` of `Pᵗ`. Of the
/// places that `2t` steps do not reach, only those of least norm can be among the nearest.
pub(super) fn nearest(walker: &Walker, m: usize, steps: f64) -> Result<Array<Neighbour>, Error> {
    let (store, places, total) =
        (walker.store, walker.n_places(), walker.chain.laplacian.total_mass());
    let walks = Walks::plan(walker, places, |i| (i, None), 2.0 * steps)?;
    afford(1.5 * walks.work, steps, ADVICE)?;
    let norms = squares(walker, places, |i| (i, None), steps)?;
    let mut least = store.collect(0..places as u32)?;
    least.select_nth_unstable_by_key(m, |&j| (norms[j as usize].to_bits(), j));
    least.truncate(m + 1);
    least.sort_unstable();

    let mut lists = store.zeros::<Neighbour>(places * m)?;
    walks.run(&mut lists, m, |i, density, out| {
        let (mut found, mut reached, mut bar) = (Vec::new(), vec![false; m + 1], f64::INFINITY);
        let mut offer = |j: usize, h: f64| {
            let distance = distance(walker, [i, j], norms[i] + norms[j] - 2.0 * total * h);
            if j != i && distance <= bar {
                found.push(Neighbour { distance, index: j as u64 });
            }
            if found.len() > 2 * m + 32 {
                keep_nearest(&mut found, m);
                bar = found[m - 1].distance;
            }
        };
        density.for_each(|j, h| {
            least.binary_search(&(j as u32)).into_iter().for_each(|at| reached[at] = true);
            offer(j, h);
        });
        least.iter().zip(reached).filter(|j| !j.1).for_each(|(&j, _)| offer(j as usize, 0.0));
        keep_nearest(&mut found, m);
        out.copy_from_slice(&found);
    })?;

    let is_blurred = |&at: &usize| lists[at].distance.powi(2) < CANCELLED * norms[at / m];
    let blurred = store.collect((0..places * m).filter(is_blurred))?;
    let pair = |b: usize| [blurred[b] / m, lists[blurred[b]].index as usize];
    let again = between(walker, blurred.len(), pair, steps)?;
    blurred.iter().zip(&*again).for_each(|(&at, &distance)| lists[at].distance = distance);
    Ok(lists)
}
