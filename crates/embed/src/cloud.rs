//! From the user's rows to distinct, weighted points in tree order.
//!
//! One `f64` copy of the data, which becomes the tree, and a sort of the rows' hashes.

use heatwalk_kdtree::Tree;
use heatwalk_store::{Array, Rows, Store};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use crate::Error;
use crate::report::RowSets;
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
        let (n, dim) = check_shape(rows)?;
        let mut shares = read_weights(store, weights, n)?;
        let (mut points, scale) = read_points(store, rows)?;
        let firsts = first_occurrences(store, &points, dim)?;

        // The sum and the number of the positive weights of each first row's copies.
        let mut totals = store.zeros::<[f64; 2]>(n)?;
        for block in totals.blocks(1) {
            let (totals, within) = (&mut *totals, |first: u32| block.contains(&(first as usize)));
            for (&first, &weight) in firsts.iter().zip(&*shares).filter(|row| within(*row.0)) {
                let [sum, count] = &mut totals[first as usize];
                (*sum, *count) = (*sum + weight, *count + f64::from(weight > 0.0));
            }
            let rows =
                shares.par_iter_mut().zip(&*firsts).filter(|row| within(*row.1) && *row.0 > 0.0);
            rows.for_each(|(share, &first)| *share /= totals[first as usize][0]);
        }
        let weight = |[sum, count]: [f64; 2]| if copies_count { sum } else { sum / count.max(1.0) };
        let of_first = store.tabulate(n, |row| weight(totals[row]))?;
        drop(totals);

        let (mut first_row, mut weightless_rows) =
            (store.with_capacity(n)?, store.with_capacity(0)?);
        let mut weightless = store.with_capacity(0)?;
        for row in (0..n).filter(|&row| firsts[row] as usize == row) {
            let span = row * dim..(row + 1) * dim;
            if of_first[row] == 0.0 {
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
        let weights = store.gather(&of_first, 1, &first_row)?;
        first_row.extend_from_slice(&weightless_rows)?;
        let point_of_row = store.gather(&store.invert(&first_row, n)?, 1, &firsts)?;
        first_row.truncate(tree.n_points());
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

    /// The rows of the sets of points that `set_of` names.
    pub fn rows_by_set(
        &self,
        store: &Store,
        set_of: impl Fn(usize) -> Option<u32> + Sync,
    ) -> Result<RowSets, Error> {
        let of_point =
            store.tabulate(self.tree.n_points(), |i| set_of(i).map_or(0, |set| set + 1))?;
        let of_row = store.gather(&of_point, 1, &self.point_of_row)?;
        let members =
            (0..).zip(&*of_row).filter(|member| *member.1 > 0).map(|(row, &set)| [set, row]);
        let mut members = store.collect(members)?;
        members.par_sort_unstable();
        Ok(RowSets::new(
            members.chunk_by(|a, b| a[0] == b[0]).map(|set| set.iter().map(|member| member[1])),
        ))
    }
}

/// The numbers of rows and columns, if a fit can take them.
pub(crate) fn check_shape(rows: &dyn Rows) -> Result<(usize, usize), Error> {
    match rows.shape() {
        (rows, columns) if rows == 0 || columns == 0 => Err(Error::Empty { rows, columns }),
        (1, _) => Err(Error::OnePoint),
        (rows, _) if rows > MOST_ROWS => Err(Error::TooManyRows { rows, limit: MOST_ROWS }),
        shape => Ok(shape),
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

/// For each row, the first row that equals it. Rows are told apart by a 96-bit hash, so that none
/// is read out of order. Among a billion rows, two different ones share it once in 10¹¹ runs.
pub(crate) fn first_occurrences(
    store: &Store,
    points: &[f64],
    dim: usize,
) -> Result<Array<u32>, Error> {
    let n = points.len() / dim;
    let hash = |row: usize| xxh3_128(bytemuck::cast_slice(&points[row * dim..][..dim]));
    let mut keys = store.tabulate(n, |row| hash(row) << 32 | row as u128)?;
    keys.par_sort_unstable();

    let mut firsts = store.tabulate(n, |row| row as u32)?;
    for block in firsts.blocks(1) {
        for equal in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let copies = equal[1..].iter().map(|&key| key as u32 as usize);
            copies.filter(|row| block.contains(row)).for_each(|row| firsts[row] = equal[0] as u32);
        }
    }
    Ok(firsts)
}
