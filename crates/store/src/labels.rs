//! [`Labels`]: a column of text, at eight bytes a row beside the text itself.

use std::io;

use crate::{Array, Error, Loader, Saver, Store};

/// A column that names or describes the rows and is never a feature.
#[derive(Debug)]
pub struct Labels {
    name: String,
    text: Array<u8>,
    /// Where each row's label ends in `text`.
    ends: Array<u64>,
}

impl Labels {
    /// A column with no rows yet.
    pub fn new(name: String, store: &Store) -> Result<Self, Error> {
        Ok(Self { name, text: store.with_capacity(0)?, ends: store.with_capacity(0)? })
    }

    /// Adds a row.
    pub fn push(&mut self, label: &str) -> Result<(), Error> {
        self.text.extend_from_slice(label.as_bytes())?;
        self.ends.push(self.text.len() as u64)
    }

    /// Whether every label is empty.
    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    /// The name in the header: empty for an unnamed index, and `column_3` for a third column
    /// that has no name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.ends.len()
    }

    /// The label of `row`; empty past the last row.
    pub fn get(&self, row: usize) -> &str {
        str::from_utf8(self.bytes(row)).unwrap_or_default()
    }

    /// The label of `row`, as its UTF-8.
    pub fn bytes(&self, row: usize) -> &[u8] {
        let Some(&end) = self.ends.get(row) else { return &[] };
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..end as usize]
    }

    /// Appends the column to a file.
    pub fn save(&self, out: &mut Saver) -> io::Result<()> {
        out.put(self.name.as_bytes())?;
        out.put(&self.text)?;
        out.put(&self.ends)
    }

    /// The column that comes next in a file.
    pub fn load(store: &Store, from: &mut Loader) -> Result<Self, Error> {
        let name = String::from_utf8_lossy(&from.get(store)?).into_owned();
        Ok(Self { name, text: from.get(store)?, ends: from.get(store)? })
    }
}
