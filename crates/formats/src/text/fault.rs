//! What can be wrong with a text file.

use std::fmt;

use super::cell::Cell;
use super::records::{MAX_COLUMNS, MAX_LINE, Row};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("this is binary data, or UTF-16 without a byte-order mark; save it as UTF-8 text")]
    Binary,
    #[error("line {0} is not valid UTF-8; save the file as UTF-8 (\"CSV UTF-8\" in Excel)")]
    Encoding(u64),
    #[error(
        "found no rows of numbers; expected one point a line, split by commas, tabs, semicolons \
         or spaces"
    )]
    NoNumbers,
    #[error(
        "line {0} is longer than the limit of {limit} MiB; check for an unclosed quote, or save \
         the data as .npy",
        limit = MAX_LINE >> 20
    )]
    LongLine(u64),
    #[error("line {0} has {1} columns, over the limit of {MAX_COLUMNS}; save the data as .npy")]
    ManyColumns(u64, usize),
    #[error("line {0} opens a quote that is never closed; close or remove it")]
    OpenQuote(u64),
    #[error(
        "line {line} has {found} field(s), but the table has {width}; correct the line, or start \
         it with \"# \" if it is a title or note"
    )]
    Ragged { line: u64, found: usize, width: usize },
    #[error("{0} is empty; fill it in or remove the row")]
    Empty(Place),
    #[error("{0} holds {text:?}, which is not a finite number; fill it in or remove the row", text = .0.text)]
    Missing(Place),
    #[error(
        "{0} holds {text:?}, but the column has numbers; correct the cell, or start the line with \
         \"# \" if it is a title or note",
        text = .0.text
    )]
    Word(Place),
    #[error(
        "{0} holds {text:?}; save plain numbers, without units or thousands separators",
        text = .0.text
    )]
    Decorated(Place),
    #[error(
        "{0} holds {text:?}, but line {1} has decimal points; use one decimal mark and no \
         thousands separators",
        text = .0.text
    )]
    MixedMarks(Place, u64),
    #[error(
        "{0} holds {text:?}, whose comma may mark decimals or thousands; use decimal points and no \
         thousands separators",
        text = .0.text
    )]
    Thousands(Place),
    #[error(
        "line {0} may be a point, or numbered column names such as pandas writes; if it is a \
         point, put a line of names such as x,y above it, and otherwise remove it"
    )]
    NumberedHeader(u64),
    #[error(
        "line {0} has one name fewer than the rows have fields, so the first column may be row \
         names or data; name every column, or start the line with \"# \" if it is a title"
    )]
    ShortHeader(u64),
    #[error(
        "line {0} has one name, but the rows may be two columns or one with decimal commas; name \
         both columns, or put \"sep=;\" on a first line for decimal commas"
    )]
    OneOrTwoColumns(u64),
    #[error("the last row is labelled {0:?}; remove it if it is a total, or else rename it")]
    Total(String),
    #[error(
        "{0} holds the integer {text}, which is beyond 2^53 and would be rounded; leave the column \
         out with --columns, or write it with a decimal point",
        text = .0.text
    )]
    Rounded(Place),
    #[error("{0} holds {text:?}, so the column is text; leave it out of --columns", text = .0.text)]
    TextChosen(Place),
    #[error(
        "{0} holds {text:?}, which is not a weight; correct the cell, or choose the source, target \
         and any weight with --columns",
        text = .0.text
    )]
    Weight(Place),
}

impl Fault {
    /// Why the `cell` at `place` is not a number.
    pub(super) fn of(cell: Cell, place: Place) -> Self {
        match cell {
            Cell::Empty => Self::Empty(place),
            Cell::Missing => Self::Missing(place),
            Cell::Decorated => Self::Decorated(place),
            _ => Self::Word(place),
        }
    }
}

/// A cell, as an editor shows it and as the engine counts it.
#[derive(Debug)]
pub(crate) struct Place {
    pub line: u64,
    /// From 0.
    pub column: usize,
    pub name: String,
    /// From 0.
    pub row: usize,
    pub text: String,
}

impl Place {
    pub(super) fn new(row: &Row, data_row: usize, column: usize, name: &str) -> Self {
        let (name, text) = (excerpt(name.as_bytes()), excerpt(row.cell(column)));
        Self { line: row.line(), column, name, row: data_row, text }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {} (", self.line, self.column + 1)?;
        if !self.name.is_empty() {
            write!(f, "{:?}, ", self.name)?;
        }
        write!(f, "data row {})", self.row)
    }
}

/// As much of `text` as belongs in a message.
pub(super) fn excerpt(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into_owned(),
    }
}
