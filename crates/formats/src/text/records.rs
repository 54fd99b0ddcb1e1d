//! Text to rows of cells, with true line numbers and a bound on a row's size.

use std::io::{self, Chain, Read, Take};

use csv::ByteRecord;

use super::Fault;
use super::cell::trim;
use crate::error::Cause;

pub(super) const MAX_LINE: usize = 16 << 20;
pub(super) const MAX_COLUMNS: usize = 1_000_000;

/// Appended to the text, because the csv crate closes an open quote silently at the end: a cell
/// that ends in this has swallowed the rest of the file. The byte is the DOS end-of-file mark.
const END: &[u8] = b"\n\x1a\n";

/// Turns CRLF and CR into LF, the only line end that the csv crate counts.
pub(super) struct Newlines<R> {
    inner: R,
    after_return: bool,
}

impl<R> Newlines<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, after_return: false }
    }
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.inner.read(buffer)?;
            if !self.after_return && !buffer[..read].contains(&b'\r') {
                return Ok(read);
            }
            let mut kept = 0;
            for i in 0..read {
                let byte = buffer[i];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

/// Where spaces part the columns, makes tabs do so too.
struct Tabs<R> {
    inner: R,
    as_spaces: bool,
}

impl<R: Read> Read for Tabs<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        if self.as_spaces {
            buffer[..read].iter_mut().for_each(|b| *b = if *b == b'\t' { b' ' } else { *b });
        }
        Ok(read)
    }
}

/// A record that is not blank.
#[derive(Clone, Default)]
pub(super) struct Row {
    record: ByteRecord,
    last_line: u64,
}

impl Row {
    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// The cell without the spaces around it; empty past the last.
    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        trim(self.record.get(column).unwrap_or_default())
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.record.iter().map(trim)
    }

    /// The number of cells up to the last that holds anything.
    pub fn filled(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether there is a cell for each of `width` columns, and beyond only trailing delimiters.
    pub fn fits(&self, width: usize) -> bool {
        self.len() == width || (self.len() > width && self.filled() <= width)
    }

    /// The line on which the row starts, from 1.
    pub fn line(&self) -> u64 {
        let breaks = self.record.as_slice().iter().filter(|&&byte| byte == b'\n').count();
        self.last_line.saturating_sub(breaks as u64)
    }

    /// Whether no line lies between this row and the `next`.
    pub fn touches(&self, next: &Self) -> bool {
        self.last_line + 1 == next.line()
    }

    /// Whether the row starts with a quote, given the `text` that it was read from.
    pub fn is_quoted_in(&self, text: &[u8]) -> bool {
        let line = text.split(|&byte| byte == b'\n').nth(self.line().saturating_sub(1) as usize);
        line.is_some_and(|line| line.starts_with(b"\""))
    }

    fn is_blank(&self) -> bool {
        match self.record.as_slice() {
            // A lone `""` is how pandas writes a missing value in a single column.
            b"" => self.len() != 1,
            b"\x1a" => true,
            _ => self.cells().all(<[u8]>::is_empty),
        }
    }
}

/// Rows whose buffers are used again.
#[derive(Default)]
struct Batch {
    rows: Vec<Row>,
    len: usize,
}

impl Batch {
    fn rows(&self) -> &[Row] {
        &self.rows[..self.len]
    }
}

/// Splits text at one delimiter. A space stands for any run of spaces and tabs.
pub(super) struct Records<R> {
    reader: csv::Reader<Take<Chain<Tabs<R>, &'static [u8]>>>,
    spaced: bool,
    spare: ByteRecord,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, delimiter: u8) -> Self {
        let spaced = delimiter == b' ';
        let reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(Tabs { inner: text, as_spaces: spaced }.chain(END).take(0));
        Self { reader, spaced, spare: ByteRecord::new() }
    }

    /// Hands all rows to `visit`, a few thousand at a time, while the next are being split.
    pub fn for_each(
        mut self,
        mut visit: impl FnMut(&[Row]) -> Result<(), Cause> + Send,
    ) -> Result<(), Cause>
    where
        R: Send,
    {
        let (mut ready, mut next) = (Batch::default(), Batch::default());
        loop {
            let (split, visited) = rayon::join(|| self.fill(&mut next), || visit(ready.rows()));
            visited?;
            if split.is_err() || next.rows().is_empty() {
                // A fault in the rows before the one that could not be split comes first.
                visit(next.rows())?;
                return split;
            }
            std::mem::swap(&mut ready, &mut next);
        }
    }

    /// Replaces the batch by the next rows; by none at the end.
    fn fill(&mut self, batch: &mut Batch) -> Result<(), Cause> {
        batch.len = 0;
        let end = self.reader.position().byte() + (1 << 19);
        while batch.len < 1 << 13 && self.reader.position().byte() < end {
            if batch.len == batch.rows.len() {
                batch.rows.push(Row::default());
            }
            if !self.next(&mut batch.rows[batch.len])? {
                break;
            }
            batch.len += 1;
        }
        Ok(())
    }

    /// Reads the next row that is not blank, if there is one.
    pub fn next(&mut self, row: &mut Row) -> Result<bool, Cause> {
        loop {
            let line = self.reader.position().line();
            self.reader.get_mut().set_limit(MAX_LINE as u64);
            let found = self.reader.read_byte_record(&mut row.record);
            let found = found.map_err(|cause| Cause::Read(cause.into()))?;
            row.last_line = self.reader.position().line() - 1;
            if self.reader.get_ref().limit() == 0 {
                return Err(Fault::LongLine(line).into());
            }
            if !found {
                return Ok(false);
            }
            if row.record.as_slice().ends_with(END) {
                return Err(Fault::OpenQuote(row.line() + 1).into());
            }
            if row.is_blank() {
                continue;
            }
            if self.spaced && row.record.iter().any(<[u8]>::is_empty) {
                self.spare.clear();
                self.spare.extend(row.record.iter().filter(|cell| !cell.is_empty()));
                std::mem::swap(&mut self.spare, &mut row.record);
            }
            if row.len() > MAX_COLUMNS {
                return Err(Fault::ManyColumns(row.line(), row.len()).into());
            }
            return Ok(true);
        }
    }
}
