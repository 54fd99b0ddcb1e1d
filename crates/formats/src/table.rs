//! [`Table`]: what a file holds, and the choice of reader by extension.

use std::fs::File;
use std::path::Path;

use heatwalk_store::{Array, Rows, Store};

use crate::error::{Cause, Error};
use crate::format::extension;
use crate::{Labels, npy, text};

/// The numbers of a file, one row a point, with the names and labels that came with them.
#[derive(Debug)]
pub struct Table {
    pub(crate) numbers: Numbers,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) labels: Vec<Labels>,
    pub(crate) skipped_lines: Array<u64>,
}

#[derive(Debug)]
pub(crate) enum Numbers {
    Mapped(npy::Matrix),
    Parsed { values: Array<f64>, columns: usize },
}

/// Reads a `.npy` array or a delimited text file, as the extension says in either case.
///
/// An array is mapped and converted as its rows are asked for; NaN and infinity pass through.
/// Text is parsed at once, and holds only finite numbers.
pub fn read(path: &Path, store: &Store) -> Result<Table, Error> {
    open(path, store).map_err(|cause| cause.at(path))
}

fn open(path: &Path, store: &Store) -> Result<Table, Cause> {
    let metadata = path.metadata().map_err(Cause::Read)?;
    if metadata.is_dir() {
        return Err(Cause::Directory);
    }
    let reader = match extension(path).as_str() {
        "npy" => read_npy,
        "csv" | "tsv" | "tab" | "txt" | "text" | "dat" | "data" | "asc" | "xyz" | "" => text::read,
        other => return Err(Cause::InputFormat(other.into())),
    };
    if metadata.is_file() && metadata.len() == 0 {
        return Err(Cause::Empty);
    }
    reader(File::open(path).map_err(Cause::Read)?, store)
}

fn read_npy(file: File, store: &Store) -> Result<Table, Cause> {
    Ok(Table {
        numbers: Numbers::Mapped(npy::Matrix::new(store.map(&file)?)?),
        names: None,
        labels: Vec::new(),
        skipped_lines: store.with_capacity(0)?,
    })
}

impl Table {
    /// The names of the numeric columns, if the file has a header.
    pub fn column_names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The index column and the text columns, in the file's order.
    pub fn labels(&self) -> &[Labels] {
        &self.labels
    }

    /// The title and comment lines that were passed over, counted from 1.
    pub fn skipped_lines(&self) -> &[u64] {
        &self.skipped_lines
    }
}

impl Rows for Table {
    fn shape(&self) -> (usize, usize) {
        match &self.numbers {
            Numbers::Mapped(matrix) => matrix.shape(),
            Numbers::Parsed { values, columns } => (values.len() / columns, *columns),
        }
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        match &self.numbers {
            Numbers::Mapped(matrix) => matrix.read(first, out),
            Numbers::Parsed { values, columns } => {
                out.copy_from_slice(&values[first * columns..][..out.len()]);
            }
        }
    }
}
