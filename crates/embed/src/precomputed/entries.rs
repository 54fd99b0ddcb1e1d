//! Reading a user's square matrix: its entries checked, made symmetric, and its copies found.

use heatwalk_kdtree::ranked;
use heatwalk_linalg::Components;
use heatwalk_store::{Array, Rows, Sparse, Store};
use rayon::prelude::*;

use crate::{Error, Precomputed};

/// Two entries that differ by less than this share differ only by rounding.
const ROUNDING: f64 = 1e-5;

/// Reads rows of affinities or distances. Keeps its buffers between rows.
#[derive(Default)]
pub(crate) struct Reader {
    dense: Vec<f64>,
    entries: Vec<(u32, f64)>,
}

impl Reader {
    /// The entries of row `i` that link it to something, by column: all but affinities of zero,
    /// infinite distances, and what a sparse matrix leaves out.
    pub fn row(&mut self, matrix: &dyn Rows, kind: Precomputed, i: usize) -> &mut Vec<(u32, f64)> {
        let none = if kind == Precomputed::Affinity { 0.0 } else { f64::INFINITY };
        self.entries.clear();
        if let Some(sparse) = matrix.sparse() {
            let links = sparse.entries(i).filter(|entry| entry.1 != none);
            self.entries.extend(links.map(|(j, value)| (j as u32, value)));
        } else {
            self.dense.resize(matrix.shape().1, 0.0);
            matrix.read(i, &mut self.dense);
            self.entries
                .extend((0..).zip(self.dense.iter().copied()).filter(|entry| entry.1 != none));
        }
        &mut self.entries
    }
}

/// The largest entry, unless one is negative or not a number.
pub(crate) fn check(matrix: &dyn Rows, kind: Precomputed) -> Result<f64, Error> {
    let rows = || (0..matrix.shape().0).into_par_iter();
    let of_row = |reader: &mut Reader, row: usize| {
        reader
            .row(matrix, kind, row)
            .iter()
            .map(|entry| entry.1)
            .filter(|value| value.is_finite())
            .fold(0.0, f64::max)
    };
    let largest = rows().map_init(Reader::default, of_row).reduce(|| 0.0, f64::max);
    // A distance such as `1 − cos` can round to just under zero.
    let least = if kind == Precomputed::Distance { -ROUNDING * largest } else { 0.0 };
    let fault = |reader: &mut Reader, row: usize| {
        let &(column, value) =
            reader.row(matrix, kind, row).iter().find(|e| !(least..=largest).contains(&e.1))?;
        Some(Error::InvalidEntry { kind: kind.name(), row, column: column as usize, value })
    };
    rows().map_init(Reader::default, fault).find_map_first(|fault| fault).map_or(Ok(largest), Err)
}

/// The entries of `matrix` that `keep` leaves in each row, once it has been given them by column.
pub(super) fn select(
    store: &Store,
    (matrix, kind): (&dyn Rows, Precomputed),
    keep: impl Fn(usize, &mut Vec<(u32, f64)>) + Sync,
) -> Result<Sparse<f64>, Error> {
    let expected = matrix.sparse().map_or(0, |sparse| sparse.n_entries());
    Ok(Sparse::build(store, matrix.shape().0, expected, Reader::default, |reader, rows, out| {
        for i in rows {
            let entries = reader.row(matrix, kind, i);
            keep(i, entries);
            entries.iter().for_each(|&(j, value)| out.push(j, value));
            out.end_row();
        }
    })?)
}

/// Keeps the `count` least of `entries`, and those that equal the last of them, in their order.
pub(super) fn keep_least(entries: &mut Vec<(u32, f64)>, count: usize) {
    if entries.len() > count {
        let values: Vec<_> = entries.iter().map(|entry| entry.1).collect();
        let (limit, mut ties) = (ranked(&values, count, &mut Vec::new()), 0..count);
        entries.retain(|entry| entry.1 < limit || (entry.1 == limit && ties.next().is_some()));
    }
}

/// `matrix`, whose columns are in order, merged with its transpose. Where both have an entry,
/// `pick` decides. Also counts the entries that had no mirror image, and those that differed.
pub(super) fn symmetrise(
    store: &Store,
    matrix: Sparse<f64>,
    pick: fn(f64, f64) -> f64,
) -> Result<(Sparse<f64>, [usize; 2]), Error> {
    let n = matrix.n_rows();
    let transpose = matrix.transpose(store, n)?;
    let merged = |i: usize| {
        let mut sides = [matrix.view(), transpose.view()].map(|side| side.entries(i).peekable());
        std::iter::from_fn(move || {
            let j = sides.iter_mut().filter_map(|side| side.peek().map(|entry| entry.0)).min()?;
            Some((j, sides.each_mut().map(|side| side.next_if(|e| e.0 == j).map(|e| e.1))))
        })
    };
    let faults = |i: usize| {
        merged(i).fold([0; 2], |[alone, unequal], (_, sides)| match sides {
            [Some(a), Some(b)] => [alone, unequal + usize::from(a > b * (1.0 + ROUNDING))],
            [own, _] => [alone + usize::from(own.is_some()), unequal],
        })
    };
    let faults =
        (0..n).into_par_iter().map(faults).reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    let both = Sparse::build(
        store,
        n,
        matrix.n_entries() + faults[0],
        || (),
        |(), rows, out| {
            for i in rows {
                for (j, sides) in merged(i) {
                    out.push(j as u32, sides.into_iter().flatten().reduce(pick).unwrap_or(0.0));
                }
                out.end_row();
            }
        },
    )?;
    Ok((both, faults))
}

/// For each row of a matrix of distances, the first row that is at distance zero from it.
pub(super) fn copies(store: &Store, matrix: &dyn Rows, largest: f64) -> Result<Array<u32>, Error> {
    let n = matrix.shape().0;
    let zeros = select(store, (matrix, Precomputed::Distance), |i, entries| {
        // A dense row has a zero for each of its copies, and the first is enough.
        let mut wanted = 0..if matrix.sparse().is_some() { n } else { 1 };
        entries.retain(|&(j, r)| match j as usize == i {
            true => r > ROUNDING * largest,
            false => r <= 0.0 && wanted.next().is_some(),
        });
    })?;
    let fault = |reader: &mut Reader, row: usize| {
        zeros.view().entries(row).find_map(|(column, value)| {
            if row == column {
                return Some(Error::DiagonalDistance { row, value });
            }
            let mirror = reader.row(matrix, Precomputed::Distance, column);
            let &(_, value) =
                mirror.iter().find(|e| e.0 as usize == row && e.1 > ROUNDING * largest)?;
            Some(Error::OneSidedZero { row, column, value })
        })
    };
    let faults = (0..n).into_par_iter().map_init(Reader::default, fault);
    faults.find_map_first(|fault| fault).map_or(Ok(()), Err)?;
    let pairs = |i: usize| zeros.view().row(i).0.iter().map(move |&j| (i as u32, j));
    let sets =
        Components::apart(store, n)?.joined(store, (0..n).into_par_iter().flat_map_iter(pairs))?;
    if sets.count == 1 && largest > 0.0 {
        return Err(Error::ZerosForGaps);
    }
    // Sets are numbered in the order of their first rows.
    let mut firsts = store.with_capacity(sets.count)?;
    for (row, &set) in (0..).zip(&*sets.labels) {
        if set as usize == firsts.len() {
            firsts.push(row)?;
        }
    }
    Ok(store.gather(&firsts, 1, &sets.labels)?)
}
