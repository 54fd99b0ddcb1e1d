//! [`Aligned`]: a table about a model's rows, matched to them by their labels.

use std::path::Path;

use heatwalk::{Labels, Rows, Store};
use heatwalk_formats::{ReadOptions, Table};
use rayon::prelude::*;

/// A table in the order of some other rows.
pub struct Aligned {
    pub table: Table,
    /// The table's row for each of those, unless they are in order.
    order: Option<Vec<u32>>,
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
        let pairs = reference
            .iter()
            .flat_map(|ours| table.labels().iter().map(move |theirs| [ours, theirs]));
        let (mut order, mut clash) = (None, None);
        for both @ [ours, theirs] in pairs.filter(|both| both[0].n_rows() == both[1].n_rows()) {
            if (0..ours.n_rows()).all(|row| ours.bytes(row) == theirs.bytes(row)) {
                continue;
            }
            let [from, to] = both.map(sorted);
            let rows = || from.iter().zip(&to).map(|(&a, &b)| (a as usize, b as usize));
            if rows().any(|(a, b)| ours.bytes(a) != theirs.bytes(b)) {
                continue;
            }
            if from.is_sorted_by(|&a, &b| ours.bytes(a as usize) < ours.bytes(b as usize)) {
                let order = order.insert(vec![0; from.len()]);
                rows().for_each(|(a, b)| order[a] = b as u32);
                break;
            }
            clash = clash.or((ours.name() == theirs.name()).then(|| ours.name()));
        }
        if let (None, Some(name)) = (&order, clash) {
            anyhow::bail!(
                "{}: its labels {name:?} are the input's in another order; put its rows in the input's order",
                path.display()
            );
        }
        Ok(Self { table, order })
    }

    /// Whether the rows are in the file's order.
    pub fn is_in_order(&self) -> bool {
        self.order.is_none()
    }
}

fn sorted(labels: &Labels) -> Vec<u32> {
    let mut rows: Vec<_> = (0..labels.n_rows() as u32).collect();
    rows.par_sort_unstable_by_key(|&row| labels.bytes(row as usize));
    rows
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
