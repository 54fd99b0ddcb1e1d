//! Matrix Market files, in one pass. Room grows with the entries that arrive, never with those
//! that the size line claims.

use std::io::{self, BufRead, BufReader, Read};

use heatwalk_store::{Array, Entry, SparseRows, Store};

use super::cell::{Cell, is_rounded, whole};
use super::fault::excerpt;
use super::records::{MAX_LINE, Records, Row};
use crate::dense::Dense;
use crate::error::Cause;
use crate::table::Numbers;
use crate::{Table, sparse};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(
        "the first line is not a banner such as \"%%MatrixMarket matrix coordinate real general\"; \
         add one, or correct the extension"
    )]
    Banner,
    #[error("the banner says {0:?}; expected {1}")]
    Kind(String, &'static str),
    #[error("line {0} should give the numbers of {1}; correct it")]
    Size(u64, &'static str),
    #[error("the matrix is {0} × {1}, so it cannot be symmetric; correct the banner or the size")]
    NotSquare(u64, u64),
    #[error("line {0} has {1} field(s), but the banner calls for {2}; correct one of them")]
    Fields(u64, usize, usize),
    #[error("line {0} has the index {1:?}, outside 1 to {2}; correct it, counting from 1")]
    Index(u64, String, u64),
    #[error(
        "line {0} holds {1:?}, which is not a finite number with a decimal point, or is an integer \
         that would be rounded; correct it"
    )]
    Value(u64, String),
    #[error("the size line claims {0} entries, but the file has {1}; copy or save it again")]
    Count(u128, u128),
}

struct Header {
    is_sparse: bool,
    has_values: bool,
    /// The factor that gives `a[j, i]` from `a[i, j]`, if only one of them is listed.
    mirror: Option<f64>,
    rows: u64,
    columns: u64,
    entries: u128,
    /// The number of the size line.
    line: u64,
}

pub(crate) fn read(source: impl Read + Send, store: &Store) -> Result<Table, Cause> {
    let mut text = BufReader::new(super::decode(source));
    let header = Header::read(&mut text)?;
    // Blank lines stand in for the header, so that lines keep their numbers.
    let records = Records::new(io::repeat(b'\n').take(header.line).chain(text), b' ');
    let numbers = if header.is_sparse { Header::sparse } else { Header::dense };
    Ok(Table::of(numbers(&header, records, store)?))
}

impl Header {
    fn read(text: &mut impl BufRead) -> Result<Self, Cause> {
        let (mut line, mut bytes) = (0, Vec::new());
        // The words of the next line that has any, or none at the end.
        let mut next = || loop {
            bytes.clear();
            line += 1;
            let read =
                text.take(MAX_LINE as u64).read_until(b'\n', &mut bytes).map_err(Cause::Read)?;
            if read == MAX_LINE {
                return Err(Cause::from(super::Fault::LongLine(line)));
            }
            let text = String::from_utf8_lossy(&bytes).to_lowercase();
            let words: Vec<_> = text.split_whitespace().take(6).map(String::from).collect();
            if read == 0 || !words.is_empty() {
                return Ok((line, words));
            }
        };
        let (_, banner) = next()?;
        let [mark, object, layout, field, symmetry, ..] = &banner[..] else {
            return Err(Fault::Banner.into());
        };
        if !["%%matrixmarket", "%matrixmarket"].contains(&mark.as_str()) {
            return Err(Fault::Banner.into());
        }
        let refuse =
            |word: &str, expected| Err(Fault::Kind(excerpt(word.as_bytes()), expected).into());
        if object != "matrix" {
            return refuse(object, "matrix, so save it as one of (points, features)");
        }
        let is_sparse = match layout.as_str() {
            "coordinate" => true,
            "array" => false,
            other => return refuse(other, "coordinate or array"),
        };
        let has_values = match field.as_str() {
            "real" | "double" | "integer" | "unsigned-integer" => true,
            "pattern" if is_sparse => false,
            other => return refuse(other, "real or integer, so save real numbers"),
        };
        let mirror = match symmetry.as_str() {
            "general" => None,
            "symmetric" | "hermitian" => Some(1.0),
            "skew-symmetric" => Some(-1.0),
            other => return refuse(other, "general, symmetric or skew-symmetric"),
        };
        let (line, size) = loop {
            let (line, words) = next()?;
            if !words.first().is_some_and(|word| word.starts_with('%')) {
                break (line, words.iter().map(|word| whole(word.as_bytes())).collect::<Vec<_>>());
            }
        };
        let (rows, columns, entries) = match (&size[..], is_sparse) {
            (&[Some(rows), Some(columns), Some(entries)], true) => (rows, columns, entries.into()),
            (&[Some(rows), Some(columns)], false) => {
                let (n, all) = (u128::from(rows), u128::from(rows) * u128::from(columns));
                let below = all.saturating_sub(n) / 2;
                (rows, columns, mirror.map_or(all, |m| if m > 0.0 { below + n } else { below }))
            }
            (_, true) => return Err(Fault::Size(line, "rows, columns and entries").into()),
            (_, false) => return Err(Fault::Size(line, "rows and columns").into()),
        };
        if mirror.is_some() && rows != columns {
            return Err(Fault::NotSquare(rows, columns).into());
        }
        sparse::limited(rows, columns, entries.try_into().unwrap_or(u64::MAX))?;
        Ok(Self { is_sparse, has_values, mirror, rows, columns, entries, line })
    }

    /// Visits the entries, and checks that they have so many `fields` and are as many as claimed.
    fn visit(
        &self,
        records: Records<impl Read + Send>,
        fields: usize,
        mut visit: impl FnMut(&Row) -> Result<(), Cause> + Send,
    ) -> Result<(), Cause> {
        let mut found = 0;
        records.for_each(|rows| {
            for row in rows.iter().filter(|row| !row.cell(0).starts_with(b"%")) {
                if row.len() != fields {
                    return Err(Fault::Fields(row.line(), row.len(), fields).into());
                }
                visit(row)?;
                found += 1;
            }
            Ok(())
        })?;
        if found == self.entries { Ok(()) } else { Err(Fault::Count(self.entries, found).into()) }
    }

    fn sparse(&self, records: Records<impl Read + Send>, store: &Store) -> Result<Numbers, Cause> {
        let mut entries = store.with_capacity(0)?;
        self.visit(records, 2 + usize::from(self.has_values), |line| {
            let index = |field, side| match whole(line.cell(field)) {
                Some(index) if (1..=side).contains(&index) => Ok(index as u32 - 1),
                _ => Err(Fault::Index(line.line(), excerpt(line.cell(field)), side)),
            };
            let (row, column) = (index(0, self.rows)?, index(1, self.columns)?);
            let value = if self.has_values { value(line, 2)? } else { 1.0 };
            entries.push(Entry { row, column, value })?;
            if let Some(mirror) = self.mirror.filter(|_| row != column) {
                entries.push(Entry { row: column, column: row, value: mirror * value })?;
            }
            Ok(())
        })?;
        let shape = (self.rows as usize, self.columns as usize);
        Ok(Box::new(SparseRows::from_entries(store, shape, entries)?))
    }

    /// The values are listed by columns; if they are mirrored, from the diagonal down.
    fn dense(&self, records: Records<impl Read + Send>, store: &Store) -> Result<Numbers, Cause> {
        let mut listed: Array<f64> = store.with_capacity(0)?;
        self.visit(records, 1, |line| Ok(listed.push(value(line, 0)?)?))?;
        let (n, columns, listed) = (self.rows as usize, self.columns as usize, &*listed);
        // In the lower triangle of a side `n`, column j starts at j·n − j(j − 1)/2.
        let lower = |n: usize, i: usize, j: usize| listed[j * n + i - j * (j + 1) / 2];
        let values =
            store.tabulate(n * columns, |k| match (k / columns, k % columns, self.mirror) {
                (i, j, None) => listed[j * n + i],
                (i, j, Some(1.0)) => lower(n, i.max(j), i.min(j)),
                (i, j, _) if i > j => lower(n - 1, i - 1, j),
                (i, j, _) if i < j => -lower(n - 1, j - 1, i),
                _ => 0.0,
            })?;
        Ok(Box::new(Dense { values, columns }))
    }
}

fn value(line: &Row, field: usize) -> Result<f64, Fault> {
    let text = line.cell(field);
    match Cell::of(text) {
        Cell::Number(value) if !is_rounded(|| text, value) => Ok(value),
        _ => Err(Fault::Value(line.line(), excerpt(text))),
    }
}
