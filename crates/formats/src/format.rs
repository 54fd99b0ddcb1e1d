//! [`Format`]: rows to bytes, encoded in parallel and written in order, a few megabytes at a time.

use std::io::{self, Write};
use std::path::Path;

use heatwalk_store::Rows;
use rayon::prelude::*;

use crate::error::{Cause, Error};
use crate::{Labels, npy, parquet};

/// The numbers that one task encodes.
const CHUNK: usize = 1 << 14;

/// The tasks in flight, which bound the memory used.
const BATCH: usize = 32;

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
            Self::Npy => write_npy(out, rows, dtype),
            Self::H5ad => refuse(Cause::NotH5ad.to_string()),
            _ if names.len() != columns => {
                refuse(format!("{} names were given for {columns} columns", names.len()))
            }
            Self::Csv => write_text(out, b',', rows, &dtypes, names, labels),
            Self::Tsv => write_text(out, b'\t', rows, &dtypes, names, labels),
            Self::Parquet => Ok(parquet::write(out, rows, &dtypes, names, labels)?),
        }
    }
}

fn write_text(
    out: &mut dyn Write,
    delimiter: u8,
    rows: &dyn Rows,
    dtypes: &[Dtype],
    names: &[String],
    labels: &[Labels],
) -> io::Result<()> {
    let mut header = Vec::new();
    for name in labels.iter().map(Labels::name).chain(names.iter().map(String::as_str)) {
        push_text(&mut header, name);
        header.push(delimiter);
    }
    end_line(&mut header);
    out.write_all(&header)?;
    write_rows(out, rows, |row, values, bytes| {
        for column in labels {
            push_text(bytes, column.get(row));
            bytes.push(delimiter);
        }
        let (mut real, mut whole) = (ryu::Buffer::new(), itoa::Buffer::new());
        for (&value, dtype) in values.iter().zip(dtypes) {
            let text = match dtype {
                Dtype::Float64 => real.format(value),
                Dtype::Float32 => real.format(value as f32),
                Dtype::Int64 => whole.format(value as i64),
            };
            bytes.extend_from_slice(text.as_bytes());
            bytes.push(delimiter);
        }
        end_line(bytes);
    })
}

fn write_npy(out: &mut dyn Write, rows: &dyn Rows, dtype: Dtype) -> io::Result<()> {
    out.write_all(&npy::header(rows.shape(), dtype))?;
    write_rows(out, rows, |_, values, bytes| match dtype {
        Dtype::Float64 => bytes.extend(values.iter().flat_map(|x| x.to_le_bytes())),
        Dtype::Float32 => bytes.extend(values.iter().flat_map(|&x| (x as f32).to_le_bytes())),
        Dtype::Int64 => bytes.extend(values.iter().flat_map(|&x| (x as i64).to_le_bytes())),
    })
}

fn write_rows(
    out: &mut dyn Write,
    rows: &dyn Rows,
    encode: impl Fn(usize, &[f64], &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let (count, columns) = rows.shape();
    let height = CHUNK.div_ceil(columns.max(1));
    let mut buffers = vec![(Vec::new(), Vec::new()); BATCH];
    for start in (0..count).step_by(height * BATCH) {
        let buffers = &mut buffers[..BATCH.min((count - start).div_ceil(height))];
        buffers.par_iter_mut().enumerate().for_each(|(i, (values, bytes))| {
            let first = start + i * height;
            let height = height.min(count - first);
            values.resize(height * columns, 0.0);
            rows.read(first, values);
            bytes.clear();
            for row in 0..height {
                encode(first + row, &values[row * columns..][..columns], bytes);
            }
        });
        buffers.iter().try_for_each(|(_, bytes)| out.write_all(bytes))?;
    }
    out.flush()
}

/// Turns the delimiter after a line's last cell into its end.
fn end_line(bytes: &mut [u8]) {
    if let Some(last) = bytes.last_mut() {
        *last = b'\n';
    }
}

/// Appends a cell that a spreadsheet shows as it is and does not evaluate.
fn push_text(bytes: &mut Vec<u8>, text: &str) {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.parse().is_ok_and(f64::is_finite);
    // Any delimiter counts, since the spreadsheet's locale decides which one it splits at.
    let quoted = text.contains([',', ';', '\t', '"', '\n', '\r']);
    bytes.extend(quoted.then_some(b'"'));
    bytes.extend(formula.then_some(b'\''));
    if quoted {
        bytes.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        bytes.push(b'"');
    } else {
        bytes.extend_from_slice(text.as_bytes());
    }
}
