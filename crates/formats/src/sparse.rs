//! SciPy's sparse layouts to [`SparseRows`], with every size and index checked first.
//!
//! The arrays come as one-column [`Rows`] of any element type: a valid index is exact as an `f64`.

use std::ops::Range;

use heatwalk_store::{Array, Entry, Rows, SparseRows, Store};
use rayon::prelude::*;

use crate::error::Cause;

/// How far a side may exceed twice the entries. Even an empty row costs memory and time.
const SPARE: u64 = 1 << 24;

/// The values converted at a time.
const RUN: usize = 128;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(
        "the matrix claims to be {rows} × {columns} with {entries} entries, but a side may then be \
         at most {limit}; drop the empty rows and columns"
    )]
    Huge { rows: u64, columns: u64, entries: u64, limit: u64 },
    #[error("the matrix has no columns; a point needs at least one")]
    NoColumns,
    #[error("the sparse matrix has the shape {0:?}; save one of (points, features)")]
    Shape(Vec<f64>),
    #[error("the sparse matrix is damaged: {0}; save it again")]
    Damaged(String),
}

pub(crate) type Shape = (usize, usize);

#[inline]
pub(crate) fn is_index(value: f64, bound: usize) -> bool {
    value >= 0.0 && value < bound as f64 && value as u64 as f64 == value
}

/// Holds a claimed shape to the limit that this many `entries` allow.
pub(crate) fn limited(rows: u64, columns: u64, entries: u64) -> Result<Shape, Fault> {
    let limit = entries.saturating_mul(2).saturating_add(SPARE).min(u64::from(u32::MAX) - 1);
    match rows.max(columns) <= limit {
        true if columns == 0 => Err(Fault::NoColumns),
        true => Ok((rows as usize, columns as usize)),
        false => Err(Fault::Huge { rows, columns, entries, limit }),
    }
}

/// The shape that a stored array of `sides` gives to a matrix of these values.
pub(crate) fn shape(sides: Vec<f64>, data: &dyn Rows) -> Result<Shape, Fault> {
    match sides[..] {
        [rows, columns] if sides.iter().all(|&side| is_index(side, usize::MAX)) => {
            limited(rows as u64, columns as u64, data.shape().0 as u64)
        }
        _ => Err(Fault::Shape(sides)),
    }
}

pub(crate) fn item(vector: &dyn Rows, at: usize) -> f64 {
    let mut value = [0.0];
    vector.read(at, &mut value);
    value[0]
}

/// Visits the pairs of items at the places in `span`.
fn zip(vectors: [&dyn Rows; 2], span: Range<usize>, mut visit: impl FnMut(f64, f64)) {
    let mut runs = [[0.0; RUN]; 2];
    for first in span.clone().step_by(RUN) {
        let len = RUN.min(span.end - first);
        vectors.iter().zip(&mut runs).for_each(|(from, run)| from.read(first, &mut run[..len]));
        (0..len).for_each(|k| visit(runs[0][k], runs[1][k]));
    }
}

/// Checks that there are `count` of these `indices`, all below `bound`.
pub(crate) fn check_indices(indices: &dyn Rows, count: usize, bound: usize) -> Result<(), Fault> {
    if indices.shape() != (count, 1) {
        return Err(Fault::Damaged(format!("{} indices for {count} values", indices.shape().0)));
    }
    let outside = (0..count).into_par_iter().step_by(RUN).find_map_first(|first| {
        let run = &mut [0.0; RUN][..RUN.min(count - first)];
        indices.read(first, run);
        run.iter().copied().find(|&index| !is_index(index, bound))
    });
    match outside {
        Some(index) => Err(Fault::Damaged(format!("index {index} on a side of {bound}"))),
        None => Ok(()),
    }
}

/// Where each of `lines` rows starts among `count` entries, and where the last ends.
pub(crate) fn starts(
    indptr: &dyn Rows,
    lines: usize,
    count: usize,
    store: &Store,
) -> Result<Array<usize>, Cause> {
    check_indices(indptr, lines + 1, count + 1).map_err(|_| {
        Fault::Damaged(format!("indptr does not fit {lines} lines of {count} values"))
    })?;
    let starts = store.tabulate(lines + 1, |i| item(indptr, i) as usize)?;
    if starts[0] != 0 || !starts.is_sorted() {
        return Err(Fault::Damaged("indptr does not rise from 0".into()).into());
    }
    Ok(starts)
}

/// Reads CSR, or CSC if it is `by_column`.
pub(crate) fn compressed(
    shape: Shape,
    by_column: bool,
    [indptr, indices, data]: [&dyn Rows; 3],
    store: &Store,
) -> Result<SparseRows, Cause> {
    let (lines, across) = if by_column { (shape.1, shape.0) } else { shape };
    let count = data.shape().0;
    check_indices(indices, count, across)?;
    let starts = starts(indptr, lines, count, store)?;
    let matrix = SparseRows::from_rows(store, (lines, across), count, |i, out| {
        zip([indices, data], starts[i]..starts[i + 1], |j, value| out.push((j as u32, value)));
    })?;
    Ok(if by_column { matrix.transpose(store)? } else { matrix })
}

/// Reads COO.
pub(crate) fn coordinates(
    shape: Shape,
    [rows, columns, data]: [&dyn Rows; 3],
    store: &Store,
) -> Result<SparseRows, Cause> {
    let count = data.shape().0;
    check_indices(rows, count, shape.0)?;
    check_indices(columns, count, shape.1)?;
    let entries = store.tabulate(count, |k| Entry {
        row: item(rows, k) as u32,
        column: item(columns, k) as u32,
        value: item(data, k),
    })?;
    Ok(SparseRows::from_entries(store, shape, entries)?)
}
