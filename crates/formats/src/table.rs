//! [`Table`]: what a file holds.

use std::fmt;

use heatwalk_store::{Array, Rows, SparseView};

use crate::Labels;

/// Numbers in whichever form suits their file.
pub(crate) type Numbers = Box<dyn Rows + Send>;

/// The numbers of a file, one row a point, with the names and labels that came with them.
pub struct Table {
    pub(crate) numbers: Numbers,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) labels: Vec<Labels>,
    /// For each column asked to be kept, its place in `labels`.
    pub(crate) kept: Vec<usize>,
    pub(crate) skipped_lines: Option<Array<u64>>,
    pub(crate) note: Option<String>,
}

impl Table {
    pub(crate) fn of(numbers: Numbers) -> Self {
        let (labels, kept) = Default::default();
        Self { numbers, names: None, labels, kept, skipped_lines: None, note: None }
    }

    /// The index column, the text columns and the kept columns, in the file's order.
    pub fn labels(&self) -> &[Labels] {
        &self.labels
    }

    /// The labels, once the numbers are no longer needed.
    pub fn into_labels(self) -> Vec<Labels> {
        self.labels
    }

    /// Those of the labels that [`keep`](crate::ReadOptions::keep) asked for, in its order.
    pub fn kept(&self) -> impl Iterator<Item = &Labels> {
        self.kept.iter().map(|&at| &self.labels[at])
    }

    /// The title and comment lines that were passed over, counted from 1.
    pub fn skipped_lines(&self) -> &[u64] {
        self.skipped_lines.as_deref().unwrap_or_default()
    }

    /// What was read, where the path does not say: `obsm/X_pca`, or `an edge list of 12 edges`.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }
}

impl Rows for Table {
    fn shape(&self) -> (usize, usize) {
        self.numbers.shape()
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        self.numbers.read(first, out);
    }

    fn sparse(&self) -> Option<SparseView<'_, f64>> {
        self.numbers.sparse()
    }

    fn column_names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    fn release(&self) {
        self.numbers.release();
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = f.debug_struct("Table");
        table.field("shape", &self.shape()).field("labels", &self.labels).finish_non_exhaustive()
    }
}
