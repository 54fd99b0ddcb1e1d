//! From the user's rows to distinct, weighted points in tree order.
//!
//! One `f64` copy of the data, which becomes the tree, and one sort of the rows' hashes.

use heatwalk_kdtree::Tree;
use heatwalk_store::{Array, Rows, Store};
use rayon::prelude::*;

use crate::Error;
use crate::table::read_all;

/// Indices are 32 bits wide, with a few values to spare.
const MOST_ROWS: usize = 4_000_000_000;

/// The least positive weight, relative to the largest. Its square must fit an `f32`.
const LEAST_WEIGHT: f64 = 1e-15;

/// The points. Indices from the tree's size on stand for the weightless ones.
pub(crate) struct Cloud {
    pub tree: Tree,
    /// The coordinates are the user's times this power of two.
    pub scale: f64,
    /// The weight of each point of the tree.
    pub weights: Array<f64>,
    /// The coordinates of the points whose rows all have weight 0.
    pub weightless: Array<f64>,
    pub point_of_row: Array<u32>,
    /// The first row of each point of the tree.
    pub first_row: Array<u32>,
    /// Each row's share of its point's weight.
    pub shares: Array<f64>,
}

impl Cloud {
    /// Equal rows become one point. Their weights add up if `copies_count`; otherwise the point
    /// has the mean of those that are positive.
    pub fn new(
        store: &Store,
        rows: &dyn Rows,
        weights: Option<&dyn Rows>,
        copies_count: bool,
    ) -> Result<Self, Error> {
        let (n, dim) = rows.shape();
        match n {
            _ if n == 0 || dim == 0 => return Err(Error::Empty { rows: n, columns: dim }),
            1 => return Err(Error::OnePoint),
            _ if n > MOST_ROWS => return Err(Error::TooManyRows { rows: n, limit: MOST_ROWS }),
            _ => {}
        }
        let mut shares = read_weights(store, weights, n)?;
        let (mut points, scale) = read_points(store, rows)?;
        let firsts = first_occurrences(store, &points, dim)?;

        // The sum and the number of the positive weights of each first row's copies.
        let mut totals = store.zeros::<[f64; 2]>(n)?;
        for (&first, &weight) in firsts.iter().zip(&*shares) {
            let [sum, count] = &mut totals[first as usize];
            (*sum, *count) = (*sum + weight, *count + f64::from(weight > 0.0));
        }
        let shares_of = shares.par_iter_mut().zip(&*firsts).filter(|(share, _)| **share > 0.0);
        shares_of.for_each(|(share, &first)| *share /= totals[first as usize][0]);

        let (mut first_row, mut weightless_rows) =
            (store.with_capacity(n)?, store.with_capacity(0)?);
        let mut weightless = store.with_capacity(0)?;
        for row in (0..n).filter(|&row| firsts[row] as usize == row) {
            let span = row * dim..(row + 1) * dim;
            if totals[row][0] == 0.0 {
                weightless.extend_from_slice(&points[span])?;
                weightless_rows.push(row as u32)?;
                continue;
            }
            if first_row.len() < row {
                points.copy_within(span, first_row.len() * dim);
            }
            first_row.push(row as u32)?;
        }
        match (first_row.len(), weightless_rows.len()) {
            (1, 0) => return Err(Error::IdenticalPoints { rows: n }),
            (0 | 1, _) => return Err(Error::TooFewWeighted),
            _ => points.truncate(first_row.len() * dim),
        }

        let tree =
            tracing::debug_span!("order").in_scope(|| Tree::new(store, points, &mut first_row))?;
        let weights = store.tabulate(first_row.len(), |i| {
            let [sum, count] = totals[first_row[i] as usize];
            if copies_count { sum } else { sum / count }
        })?;
        let mut point_of_first = store.zeros::<u32>(n)?;
        for (point, &row) in (0..).zip(first_row.iter().chain(&*weightless_rows)) {
            point_of_first[row as usize] = point;
        }
        let point_of_row = store.tabulate(n, |row| point_of_first[firsts[row] as usize])?;
        Ok(Self { tree, scale, weights, weightless, point_of_row, first_row, shares })
    }

    /// A squared length of the user's, in the tree's units.
    pub fn to_tree_units(&self, squared: f64) -> f64 {
        squared * self.scale * self.scale
    }

    /// A squared length of the tree's, in the user's units.
    pub fn to_user_units(&self, squared: f64) -> f64 {
        squared / self.scale / self.scale
    }

    /// The rows of each set of points that `set_of` names, in order of the sets' first rows.
    pub fn rows_by_set(&self, set_of: impl Fn(usize) -> Option<u32> + Sync) -> Vec<Vec<u32>> {
        let n = self.tree.n_points();
        let set_of_row = |(row, &point): (usize, &u32)| {
            ((point as usize) < n).then(|| set_of(point as usize))?.map(|set| (set, row as u32))
        };
        let mut members: Vec<_> =
            self.point_of_row.par_iter().enumerate().filter_map(set_of_row).collect();
        members.par_sort_unstable();
        let sets = members.chunk_by(|a, b| a.0 == b.0);
        let mut sets: Vec<Vec<_>> =
            sets.map(|set| set.iter().map(|member| member.1).collect()).collect();
        sets.sort_unstable();
        sets
    }
}

/// The weights, checked and divided by the largest.
fn read_weights(store: &Store, given: Option<&dyn Rows>, n: usize) -> Result<Array<f64>, Error> {
    let Some(given) = given else { return Ok(store.tabulate(n, |_| 1.0)?) };
    let (rows, columns) = given.shape();
    if (rows, columns) != (n, 1) {
        return Err(Error::WeightsShape { rows, columns, points: n });
    }
    let mut weights = store.zeros(n)?;
    read_all(given, &mut weights);
    if let Some(row) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
        return Err(Error::InvalidWeight { row, value: weights[row] });
    }
    let largest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    if let Some(row) = weights.iter().position(|&w| w > 0.0 && w / largest < LEAST_WEIGHT) {
        return Err(Error::TinyWeight { row, value: weights[row], least: LEAST_WEIGHT });
    }
    weights.iter_mut().for_each(|w| *w /= largest);
    Ok(weights)
}

/// The points, checked, and the power of two by which they were multiplied. That is exact, and
/// keeps squared distances from overflowing or vanishing in any units.
fn read_points(store: &Store, rows: &dyn Rows) -> Result<(Array<f64>, f64), Error> {
    let (n, dim) = rows.shape();
    let mut points = store.with_capacity(Tree::room_for(n).saturating_mul(dim))?;
    read_all(rows, points.grow(n * dim)?);
    // As bits, magnitudes sort in order, with infinity and NaN last.
    let largest = |run: &[f64]| run.iter().map(|x| x.abs().to_bits()).max().unwrap_or(0);
    let largest = f64::from_bits(points.par_chunks(1 << 14).map(largest).max().unwrap_or(0));
    if !largest.is_finite() {
        let at = points.iter().position(|x| !x.is_finite()).unwrap_or(0);
        return Err(Error::NotFinite { row: at / dim, column: at % dim, value: points[at] });
    }
    let scale = 2f64.powi((400.0 - largest.log2()).min(1000.0) as i32);
    // Adding zero turns −0 into 0, so that equal rows have equal bits.
    points
        .par_chunks_mut(1 << 14)
        .for_each(|run| run.iter_mut().for_each(|x| *x = *x * scale + 0.0));
    Ok((points, scale))
}

/// For each row, the first row that equals it.
fn first_occurrences(store: &Store, points: &[f64], dim: usize) -> Result<Array<u32>, Error> {
    let n = points.len() / dim;
    let bits = |row: u32| bytemuck::cast_slice::<f64, u64>(&points[row as usize * dim..][..dim]);
    let mix = |hash: u64, x: &u64| {
        (hash.rotate_left(29) ^ x ^ (x >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    let mut keys = store
        .tabulate(n, |row| bits(row as u32).iter().fold(0, mix) & !0xFFFF_FFFF | row as u64)?;
    keys.par_sort_unstable();

    let mut firsts = store.tabulate(n, |row| row as u32)?;
    let mut seen = Vec::new();
    for same_hash in keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|run| run.len() > 1) {
        seen.clear();
        for row in same_hash.iter().map(|&key| key as u32) {
            match seen.iter().find(|&&first| bits(first) == bits(row)) {
                Some(&first) => firsts[row as usize] = first,
                None => seen.push(row),
            }
        }
    }
    Ok(firsts)
}
