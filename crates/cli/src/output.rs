//! Where a command's main table goes: a file that was checked beforehand, or standard output.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use heatwalk::Rows;
use heatwalk_formats::{Destination, Dtype, Format, Labels, Staged};

use crate::Usage;
use crate::arguments::one_of;

#[derive(Args)]
pub struct TableOptions {
    /// Where the table goes: .npy, .csv or .tsv [default: CSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// The type of its numbers
    #[arg(long, default_value = "float64", value_parser = one_of(&Dtype::ALL, Dtype::name))]
    dtype: Dtype,
}

impl TableOptions {
    /// Fails now if the output cannot be written later, or is one of `inputs`.
    pub fn create(&self, inputs: &[&Path]) -> anyhow::Result<TableOutput> {
        let format =
            self.output.as_deref().map_or(Ok(Format::Csv), Format::of).map_err(Usage::new)?;
        let file =
            self.output.as_deref().map(|path| Destination::create(path, inputs)).transpose()?;
        Ok(TableOutput { file, format, dtype: self.dtype })
    }
}

pub struct TableOutput {
    pub file: Option<Destination>,
    format: Format,
    dtype: Dtype,
}

impl TableOutput {
    /// Writes the table. A file appears only when the result is committed.
    pub fn write(
        &self,
        rows: &dyn Rows,
        names: &[String],
        labels: &[Labels],
    ) -> anyhow::Result<Option<Staged>> {
        let write =
            |out: &mut (dyn Write + Send)| self.format.write(out, rows, self.dtype, names, labels);
        if let Some(file) = &self.file {
            return Ok(Some(file.write(write)?));
        }
        match write(&mut io::stdout()) {
            // A reader such as `head` has all that it wants.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                anyhow::bail!("cannot write to standard output: {error}")
            }
            _ => Ok(None),
        }
    }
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
