//! [`Format`]: the choice of writer by extension.

use std::io::{self, Write};
use std::path::Path;

use heatwalk_store::Rows;

use crate::error::{Cause, Error};
use crate::{Labels, npy, parquet, text};

/// A way to write a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A two-dimensional NumPy array in C order, without names or labels.
    Npy,
    /// Comma-separated text with a header.
    Csv,
    /// Tab-separated text with a header.
    Tsv,
    /// Parquet, with labels as columns of strings.
    Parquet,
    /// A copy of an AnnData input, which only [`write_h5ad`](crate::write_h5ad) can make.
    H5ad,
}

/// The type of the numbers that are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dtype {
    /// Double precision.
    #[default]
    Float64,
    /// Single precision, at half the size.
    Float32,
    /// For results that are whole numbers, such as clusters.
    Int64,
}

impl Dtype {
    /// The types for real numbers.
    pub const ALL: [Self; 2] = [Self::Float64, Self::Float32];

    /// NumPy's name for the type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Float64 => "float64",
            Self::Float32 => "float32",
            Self::Int64 => "int64",
        }
    }
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Format {
    /// The format that the extension names. A path without one, such as `/dev/stdout`, gets CSV.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match extension(path).as_str() {
            "npy" => Ok(Self::Npy),
            "csv" | "" => Ok(Self::Csv),
            "tsv" | "tab" | "txt" => Ok(Self::Tsv),
            "parquet" | "parq" | "pq" => Ok(Self::Parquet),
            "h5ad" => Ok(Self::H5ad),
            other => Err(Cause::OutputFormat(other.into()).at(path)),
        }
    }

    /// Writes `rows`. Text and Parquet have the `labels` first, then the numbers under `names`,
    /// one name a column. In text a number has the fewest digits that read back exactly.
    ///
    /// The first `integers` columns are whole numbers, and the rest of `dtype`. A `.npy` array has
    /// one type, so there all are of `dtype`.
    pub fn write(
        self,
        out: &mut (dyn Write + Send),
        rows: &dyn Rows,
        integers: usize,
        dtype: Dtype,
        names: &[String],
        labels: &[Labels],
    ) -> io::Result<()> {
        let refuse = |message| Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        let columns = rows.shape().1;
        let dtypes: Vec<_> =
            (0..columns).map(|j| if j < integers { Dtype::Int64 } else { dtype }).collect();
        match self {
            Self::Npy => npy::write(out, rows, dtype),
            Self::H5ad => refuse(Cause::NotH5ad.to_string()),
            _ if names.len() != columns => {
                refuse(format!("{} names were given for {columns} columns", names.len()))
            }
            Self::Csv => text::write(out, b',', rows, &dtypes, names, labels),
            Self::Tsv => text::write(out, b'\t', rows, &dtypes, names, labels),
            Self::Parquet => Ok(parquet::write(out, rows, &dtypes, names, labels)?),
        }
    }
}
