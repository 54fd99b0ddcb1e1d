//! Where a command's main table goes: a file that was checked beforehand, or standard output.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use heatwalk::Rows;
use heatwalk_formats::{Destination, Format, Labels, Staged};

use crate::Usage;

pub struct TableOutput(Option<(Destination, Format)>);

impl TableOutput {
    /// Fails now if `path` cannot be written later, or is one of `inputs`.
    pub fn create(path: Option<&Path>, inputs: &[&Path]) -> anyhow::Result<Self> {
        let Some(path) = path else { return Ok(Self(None)) };
        let format = Format::of(path).map_err(Usage::new)?;
        Ok(Self(Some((Destination::create(path, inputs)?, format))))
    }

    pub fn destination(&self) -> Option<&Destination> {
        self.0.as_ref().map(|file| &file.0)
    }

    /// Writes the table. A file appears only when the result is committed.
    pub fn write(
        &self,
        rows: &dyn Rows,
        names: &[String],
        labels: &[Labels],
    ) -> anyhow::Result<Option<Staged>> {
        if let Some((destination, format)) = &self.0 {
            return Ok(Some(destination.write(|out| format.write(out, rows, names, labels))?));
        }
        let mut out = io::stdout();
        match Format::Csv.write(&mut out, rows, names, labels).and_then(|()| out.flush()) {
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
