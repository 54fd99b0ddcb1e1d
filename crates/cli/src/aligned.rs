//! [`Aligned`]: a table about a model's rows, matched to them by their labels.

use std::path::Path;

use heatwalk::{Labels, Rows, Store};
use heatwalk_formats::{ReadOptions, Table};
use heatwalk_store::Array;
use rayon::prelude::*;

/// A table in the order of some other rows.
pub struct Aligned {
    pub table: Table,
    /// The table's row for each of those, unless they are in order.
    order: Option<Array<u32>>,
}

impl Aligned {
    /// Reads a table with a row for each of the rows that have the `reference` labels. Its columns
    /// of their names are labels too, and where it lists the same labels in another order, they
    /// decide which row is which.
    pub fn read(
        path: &Path,
        options: ReadOptions,
        reference: &[Labels],
        store: &Store,
    ) -> anyhow::Result<Self> {
        let mut table = options.read(path, store)?;
        let names = table.column_names().unwrap_or_default();
        let is_label = |name: &&String| reference.iter().any(|labels| labels.name() == *name);
        let keep: Vec<_> = names.iter().filter(is_label).cloned().collect();
        if (1..names.len()).contains(&keep.len()) && options.columns.is_none() && path.is_file() {
            table = ReadOptions { keep, ..options }.read(path, store)?;
        }
        let order = order(reference, table.labels(), path, store)?;
        Ok(Self { table, order })
    }

    /// Whether the rows are in the file's order.
    pub fn is_in_order(&self) -> bool {
        self.order.is_none()
    }
}

/// The row of the file at `path` for each row of the `reference`, if a column of its `labels` has
/// the same distinct values in another order. Repeated values cannot say which row is which.
fn order(
    reference: &[Labels],
    labels: &[Labels],
    path: &Path,
    store: &Store,
) -> anyhow::Result<Option<Array<u32>>> {
    let pairs = reference.iter().flat_map(|ours| labels.iter().map(move |theirs| (ours, theirs)));
    let mut clash = None;
    for (ours, theirs) in pairs.filter(|(ours, theirs)| ours.n_rows() == theirs.n_rows()) {
        let same = |a: u32, b: u32| ours.bytes(a as usize) == theirs.bytes(b as usize);
        if (0..ours.n_rows() as u32).into_par_iter().all(|row| same(row, row)) {
            continue;
        }
        let (from, to) = (sorted(ours, store)?, sorted(theirs, store)?);
        if !from.par_iter().zip(&*to).all(|(&a, &b)| same(a, b)) {
            continue;
        }
        if !from.par_iter().zip(&to[1..]).any(|(&a, &next)| same(a, next)) {
            let mut order = store.zeros(from.len())?;
            from.iter().zip(&*to).for_each(|(&a, &b)| order[a as usize] = b);
            return Ok(Some(order));
        }
        clash = clash.or((ours.name() == theirs.name()).then(|| ours.name()));
    }
    let Some(name) = clash else { return Ok(None) };
    anyhow::bail!(
        "{}: its labels {name:?} are the input's in another order; put its rows in the input's order",
        path.display()
    )
}

/// The rows in the order of their labels.
fn sorted(labels: &Labels, store: &Store) -> anyhow::Result<Array<u32>> {
    let mut rows = store.tabulate(labels.n_rows(), |row| row as u32)?;
    rows.par_sort_unstable_by_key(|&row| labels.bytes(row as usize));
    Ok(rows)
}

impl Rows for Aligned {
    fn shape(&self) -> (usize, usize) {
        self.table.shape()
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        let Some(order) = &self.order else { return self.table.read(first, out) };
        for (&row, out) in order[first..].iter().zip(out.chunks_exact_mut(self.shape().1)) {
            self.table.read(row as usize, out);
        }
    }

    fn column_names(&self) -> Option<&[String]> {
        self.table.column_names()
    }
}
