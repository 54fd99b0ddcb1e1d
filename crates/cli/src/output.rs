//! Where a command's main table goes: a file that was checked beforehand, or standard output.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use heatwalk::Rows;
use heatwalk_formats::{Destination, Dtype, Format, Labels, Staged, check_h5ad, write_h5ad};

use crate::Usage;
use crate::arguments::one_of;

#[derive(Args)]
pub struct TableOptions {
    /// Where the table goes: .npy, .csv, .tsv, .parquet, or .h5ad as a copy of the input
    /// [default: CSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// The type of its numbers
    #[arg(long, default_value = "float64", value_parser = one_of(&Dtype::ALL, Dtype::name))]
    dtype: Dtype,
}

impl TableOptions {
    /// Fails now if the output cannot be written later, or is one of `inputs`. An `.h5ad` output
    /// will be a copy of `source`.
    pub fn create(&self, inputs: &[&Path], source: Option<&Path>) -> anyhow::Result<TableOutput> {
        let format =
            self.output.as_deref().map_or(Ok(Format::Csv), Format::of).map_err(Usage::new)?;
        let source = match (format, source) {
            (Format::H5ad, Some(source)) => check_h5ad(source).map(|()| Some(source.to_owned()))?,
            (Format::H5ad, None) => anyhow::bail!(Usage::new(
                "an .h5ad output is a copy of an input, and this command has none; choose another format"
            )),
            _ => None,
        };
        let file =
            self.output.as_deref().map(|path| Destination::create(path, inputs)).transpose()?;
        Ok(TableOutput { file, format, dtype: self.dtype, source })
    }
}

pub struct TableOutput {
    pub file: Option<Destination>,
    format: Format,
    dtype: Dtype,
    source: Option<PathBuf>,
}

/// A table, and all that a format may write beside it.
pub struct Written<'a> {
    pub rows: &'a dyn Rows,
    pub names: Vec<String>,
    pub labels: &'a [Labels],
    /// How many of the first columns are whole numbers.
    pub integers: usize,
    /// Its name in the `obsm` of an `.h5ad` file, and what goes to `uns` with it.
    pub key: &'a str,
    pub uns: &'a [(&'a str, &'a [f64])],
}

impl<'a> Written<'a> {
    pub fn of(rows: &'a dyn Rows, names: Vec<String>) -> Self {
        Self { rows, names, labels: &[], integers: 0, key: "X_heatwalk", uns: &[] }
    }

    pub fn coordinates(rows: &'a dyn Rows) -> Self {
        Self::of(rows, numbered("dc", rows.shape().1))
    }
}

impl TableOutput {
    /// Whether the output is a copy of an input, with the table added.
    pub fn is_copy(&self) -> bool {
        self.source.is_some()
    }

    /// Writes the table. A file appears only when the result is committed.
    pub fn write(&self, table: &Written) -> anyhow::Result<Option<Staged>> {
        let Written { rows, names, labels, integers, key, uns } = table;
        let dtype = if *integers == names.len() { Dtype::Int64 } else { self.dtype };
        let write = |out: &mut (dyn Write + Send)| {
            self.format.write(out, *rows, *integers, dtype, names, labels)
        };
        match (&self.file, &self.source) {
            (Some(file), Some(source)) => {
                Ok(Some(write_h5ad(file, source, key, *rows, dtype, uns)?))
            }
            (Some(file), None) => Ok(Some(file.write(write)?)),
            (None, _) => to_standard_output(write(&mut io::stdout())).map(|()| None),
        }
    }

    /// Writes the table, when it is a command's only output.
    pub fn finish(&self, table: &Written) -> anyhow::Result<()> {
        Ok(self.write(table)?.map_or(Ok(()), Staged::commit)?)
    }
}

fn to_standard_output(result: io::Result<()>) -> anyhow::Result<()> {
    match result {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            anyhow::bail!("cannot write to standard output: {error}")
        }
        _ => Ok(()),
    }
}

/// Prints `text` and a line's end to standard output.
pub fn print(text: &str) -> anyhow::Result<()> {
    to_standard_output(writeln!(io::stdout(), "{text}"))
}

/// Refuses two of the named outputs with one path.
pub fn all_distinct(outputs: &[(&str, Option<&Destination>)]) -> Result<(), Usage> {
    for (at, (first, a)) in outputs.iter().enumerate() {
        if let Some((second, _)) =
            outputs[at + 1..].iter().find(|(_, b)| a.zip(*b).is_some_and(|(a, b)| a.same_target(b)))
        {
            return Err(Usage(format!(
                "{first} and {second} name the same file; give each its own"
            )));
        }
    }
    Ok(())
}

/// Column names: `prefix1`, `prefix2`, and so on.
pub fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (1..=count).map(|column| format!("{prefix}{column}")).collect()
}
