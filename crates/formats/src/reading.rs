//! [`ReadOptions`]: what to take from a file, and the choice of reader by extension.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use heatwalk_store::{Rows, Store};

use crate::error::{Cause, Error};
use crate::format::extension;
use crate::{Table, edges, h5ad, npy, npz, parquet, select, text};

/// What to take from a file. By default, every numeric column is a feature.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The features, in this order. Each is a name, or else a number or a range such as `2-5`,
    /// counted from 0 over all the file's columns. For an edge list: source, target and weight.
    pub columns: Option<Vec<String>>,
    /// Columns to carry as labels even if they are numeric, and `obs` columns of an `.h5ad` file.
    /// They are features only if `columns` has them too.
    pub keep: Vec<String>,
    /// The array of an `.npz` file, or the matrix of an `.h5ad` file, such as `obsm/X_pca`.
    pub entry: Option<String>,
    /// Asks for a square matrix, which text and Parquet may give as an edge list.
    pub graph: bool,
    /// Says that the numbers are row numbers, so that a first line `0,1` of text is data.
    pub row_numbers: bool,
}

/// What every reader is told.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub options: &'a ReadOptions,
    pub store: &'a Store,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    MatrixMarket,
    Npy,
    Npz,
    Parquet,
    H5ad,
}

/// Reads a file with the default [`ReadOptions`].
pub fn read(path: &Path, store: &Store) -> Result<Table, Error> {
    ReadOptions::default().read(path, store)
}

impl ReadOptions {
    /// Reads a file in the format that its extension names; `-` is text on standard input.
    ///
    /// Text holds only finite numbers. In binary formats, NaN and infinity pass through.
    pub fn read(&self, path: &Path, store: &Store) -> Result<Table, Error> {
        Request { options: self, store }.open(path).map_err(|cause| cause.at(path))
    }
}

impl Request<'_> {
    fn open(self, path: &Path) -> Result<Table, Cause> {
        if path != "-" {
            let metadata = path.metadata().map_err(Cause::Read)?;
            if metadata.is_dir() {
                return Err(Cause::Directory);
            }
            if metadata.is_file() && metadata.len() == 0 {
                return Err(Cause::Empty);
            }
        }
        let (kind, gzipped) = kind_of(path)?;
        if self.options.entry.is_some() && !matches!(kind, Kind::Npz | Kind::H5ad) {
            return Err(Cause::NoEntries);
        }
        let file = || File::open(path).map_err(Cause::Read);
        let stream = || -> Result<Box<dyn Read + Send>, Cause> {
            Ok(match gzipped {
                true => Box::new(MultiGzDecoder::new(file()?)),
                false if path == "-" => Box::new(io::stdin()),
                false => Box::new(file()?),
            })
        };
        let table = match kind {
            Kind::Text => text::read(stream()?, self)?,
            Kind::MatrixMarket => select::apply(text::read_mtx(stream()?, self.store)?, self, &[])?,
            Kind::Npy => npy::Matrix::mapped(self.store.map(&file()?)?)?.into_table(self)?,
            Kind::Npz => npz::read(self.store.map(&file()?)?, self)?,
            Kind::Parquet => guarded("Parquet", || parquet::read(path, self))?,
            Kind::H5ad => guarded("HDF5", || h5ad::read(path, self))?,
        };
        match table.shape() {
            _ if !self.options.graph => Ok(table),
            (rows, columns) if rows != columns => {
                Err(edges::Fault::NotSquare(rows, columns).into())
            }
            _ if matches!(kind, Kind::Text | Kind::Parquet) => edges::name_nodes(table, self.store),
            _ => Ok(table),
        }
    }
}

/// The format of `path`, and whether it is gzipped.
fn kind_of(path: &Path) -> Result<(Kind, bool), Cause> {
    let gzipped = extension(path) == "gz";
    let inner = if gzipped { extension(&path.with_extension("")) } else { extension(path) };
    let kind = match inner.as_str() {
        "csv" | "tsv" | "tab" | "txt" | "text" | "dat" | "data" | "asc" | "xyz" | "" => Kind::Text,
        "edges" | "edgelist" | "el" | "ncol" => Kind::Text,
        "mtx" | "mm" => Kind::MatrixMarket,
        "npy" => Kind::Npy,
        "npz" => Kind::Npz,
        "parquet" | "parq" | "pq" => Kind::Parquet,
        "h5ad" => Kind::H5ad,
        "bz2" | "xz" | "zst" | "lz4" | "zip" | "7z" | "tar" | "tgz" => {
            return Err(Cause::Packed(inner));
        }
        _ => return Err(Cause::InputFormat(inner)),
    };
    if gzipped && !matches!(kind, Kind::Text | Kind::MatrixMarket) {
        return Err(Cause::Packed(format!("{inner}.gz")));
    }
    Ok((kind, gzipped))
}

/// Turns a panic of the library that decodes `format` into an error.
pub(crate) fn guarded<T>(
    format: &'static str,
    work: impl FnOnce() -> Result<T, Cause>,
) -> Result<T, Cause> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Cause::Undecodable(format, "its decoder gave up".into())))
}
