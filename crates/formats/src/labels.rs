//! [`Labels`]: a column of text, at eight bytes a row beside the text itself.

use heatwalk_store::{Array, Error, Store};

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

    /// The column with these [`parts`](Self::parts); none unless `ends` cuts the whole of `text`
    /// into pieces of UTF-8.
    pub fn from_parts(name: String, text: Array<u8>, ends: Array<u64>) -> Option<Self> {
        let whole = str::from_utf8(&text).ok()?;
        let valid = ends.is_sorted()
            && ends.last().copied().unwrap_or(0) == text.len() as u64
            && ends.iter().all(|&end| whole.is_char_boundary(end as usize));
        valid.then_some(Self { name, text, ends })
    }

    /// All labels end to end, and where each of them ends.
    pub fn parts(&self) -> (&[u8], &[u64]) {
        (&self.text, &self.ends)
    }

    /// Adds a row.
    pub fn push(&mut self, label: &str) -> Result<(), Error> {
        self.text.extend_from_slice(label.as_bytes())?;
        self.ends.push(self.text.len() as u64)
    }

    /// Adds a number; if it `was_narrow`, without the digits that come of widening an `f32`.
    pub(crate) fn push_number(&mut self, value: f64, was_narrow: bool) -> Result<(), Error> {
        let narrow = value as f32;
        if value.fract() == 0.0 && value.abs() < 1e19 {
            self.push(itoa::Buffer::new().format(value as i128))
        } else if was_narrow && f64::from(narrow) == value {
            self.push(ryu::Buffer::new().format(narrow))
        } else {
            self.push(ryu::Buffer::new().format(value))
        }
    }

    pub(crate) fn is_blank(&self) -> bool {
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

    pub(crate) fn bytes(&self, row: usize) -> &[u8] {
        let Some(&end) = self.ends.get(row) else { return &[] };
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..end as usize]
    }
}
