//! [`Labels`]: a column of text, at eight bytes a row beside the text itself.

use heatwalk_store::{Array, Error, Store};

/// A column that names or describes the rows and is never a feature.
#[derive(Debug)]
pub struct Labels {
    name: String,
    text: Array<u8>,
    /// Where each row's label ends in `text`.
    ends: Array<usize>,
}

impl Labels {
    pub(crate) fn new(name: String, store: &Store) -> Result<Self, Error> {
        Ok(Self { name, text: store.with_capacity(0)?, ends: store.with_capacity(0)? })
    }

    pub(crate) fn push(&mut self, label: &str) -> Result<(), Error> {
        self.text.extend_from_slice(label.as_bytes())?;
        self.ends.push(self.text.len())
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    /// The name in the header: empty for an unnamed index, and `column_3` for a third column
    /// that has no name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The label of `row`; empty past the last row.
    pub fn get(&self, row: usize) -> &str {
        let Some(&end) = self.ends.get(row) else { return "" };
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        str::from_utf8(&self.text[start..end]).unwrap_or_default()
    }
}
