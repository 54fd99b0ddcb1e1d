//! What stands above the edges. Nodes may be words, so a header cannot be told by words alone.
//!
//! A header has the usual names or the chosen ones, or a word over a column of numbers. Any other
//! first line is an edge; it is in doubt until one of its nodes appears again.

use super::cell::{Cell, Tally};
use super::records::Row;
use crate::{ReadOptions, choice, edges};

/// The rows that titles and a header may take.
const MAX_ABOVE: usize = 50;

/// The first rows of a file, without its comments.
pub(super) struct Top<'a> {
    pub rows: Vec<&'a Row>,
    pub width: usize,
    pub text: &'a [u8],
}

#[derive(Default)]
pub(super) struct Heading {
    /// A name for each column, or none at all.
    pub names: Vec<String>,
    pub line: Option<u64>,
    /// The place in the top rows where the edges start.
    pub start: usize,
    /// Whether the first edge may be a header after all.
    pub in_doubt: bool,
}

pub(super) fn is_numeric(text: &[u8]) -> bool {
    Cell::of(text).is_numeric()
}

impl Top<'_> {
    pub fn heading(&self, options: &ReadOptions) -> Heading {
        let rows = &self.rows;
        let limit = rows.len().min(MAX_ABOVE);
        let sure = (0..limit).find(|&at| self.is_edge(at)).unwrap_or(limit);
        let spans = |row: &Row| row.fits(self.width) || self.is_short(row);
        if let Some(at) = (0..sure).find(|&at| spans(rows[at]) && has_names(rows[at], options)) {
            return self.header_at(at);
        }
        let first = (0..sure).find(|&at| self.is_full(rows[at])).unwrap_or(sure);
        let quoted = |at: usize| rows.get(at).is_some_and(|row| row.is_quoted_in(self.text));
        if first > 0 && self.is_short(rows[first - 1]) && quoted(first - 1) && quoted(first) {
            return self.header_at(first - 1);
        }
        if (first < sure && self.names_numbers(first)) || self.is_numbered(first) {
            return self.header_at(first);
        }
        Heading { start: first, in_doubt: first < sure, ..Heading::default() }
    }

    /// Whether the rows are a square matrix under the same names as its first column has.
    pub fn is_named_matrix(&self) -> bool {
        let Some(at) = self.rows.len().checked_sub(self.width) else { return false };
        let (header, body) = (self.rows[at], &self.rows[at + 1..]);
        let corner = usize::from(header.len() >= self.width);
        body.len() > 1
            && body.iter().all(|row| is_numeric(row.cell(1)))
            && (corner == 0 || !is_numeric(header.cell(0)))
            && !self.rows[..at].iter().any(|row| self.is_full(row))
            && body.iter().zip(corner..).all(|(row, j)| row.cell(0) == header.cell(j))
    }

    fn header_at(&self, at: usize) -> Heading {
        let row = self.rows[at];
        let corner = self.is_short(row).then_some(&b""[..]);
        let cells = corner.into_iter().chain(row.cells()).take(self.width);
        let names = cells.map(|text| String::from_utf8_lossy(text).into_owned()).collect();
        Heading { names, line: Some(row.line()), start: at + 1, in_doubt: false }
    }

    fn is_full(&self, row: &Row) -> bool {
        row.fits(self.width) && row.filled() > 1
    }

    /// Whether `row` could be R's header, which has no field over the row names.
    fn is_short(&self, row: &Row) -> bool {
        row.len() > 1 && row.len() + 1 == self.width
    }

    /// Whether the row is an edge, if perhaps a damaged one: it has a number or a known node.
    fn is_edge(&self, at: usize) -> bool {
        let row = self.rows[at];
        let recurs = |text: &[u8]| {
            let later = self.rows[at + 1..].iter().filter(|row| self.is_full(row));
            !text.is_empty() && later.flat_map(|row| row.cells().take(4)).any(|other| other == text)
        };
        is_numeric(row.cell(0))
            || (self.is_full(row) && row.cells().any(is_numeric))
            || row.cells().take(2).any(recurs)
    }

    /// Whether the row has a word over a column of numbers. Nodes may be a mixture of both.
    fn names_numbers(&self, at: usize) -> bool {
        let (row, below) = (self.rows[at], &self.rows[at + 1..]);
        (0..self.width).filter(|&j| Cell::of(row.cell(j)) == Cell::Word).any(|j| {
            let mut tally = Tally::default();
            below.iter().for_each(|row| tally.add(Cell::of(row.cell(j))));
            tally.is_numeric() && (j > 1 || below.iter().all(|row| is_numeric(row.cell(j))))
        })
    }

    /// Whether the row is `0,1` as pandas writes it, over an index or over nodes that are words.
    fn is_numbered(&self, at: usize) -> bool {
        let Some((row, below)) = self.rows[at..].split_first() else { return false };
        let index = usize::from(row.cell(0).is_empty());
        let counts = (index..self.width).all(|j| row.cell(j) == (j - index).to_string().as_bytes());
        let has_words = |row: &&Row| !row.cells().take(2).any(is_numeric);
        counts && (index == 1 || (!below.is_empty() && below.iter().all(has_words)))
    }
}

/// Whether `row` has the usual names of an edge's ends, or a name that the `options` choose.
fn has_names(row: &Row, options: &ReadOptions) -> bool {
    let mut chosen = options.columns.iter().flatten().filter(|name| choice::range(name).is_none());
    edges::named_ends(row.cells()).is_some()
        || chosen.any(|name| row.cells().any(|text| text == name.as_bytes()))
}
