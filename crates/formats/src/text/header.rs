//! What stands above the data: titles, comments and the header.
//!
//! A row that could be a damaged point is handed on as data, where it becomes an error. Only rows
//! that cannot be one are passed over.

use std::collections::HashSet;

use super::Fault;
use super::cell::{Cell, whole};
use super::delimiter::Sample;
use super::layout::Columns;
use super::records::Row;
use crate::labels;

#[derive(Default)]
pub(super) struct Heading {
    pub rows_above_data: usize,
    /// The header's line.
    pub line: Option<u64>,
    /// A name for each column.
    pub names: Option<Vec<String>>,
}

pub(super) fn find(sample: &Sample, columns: &Columns, indices: bool) -> Result<Heading, Fault> {
    let rows = &sample.rows;
    let first = rows.iter().position(|row| is_point(row, columns)).unwrap_or(rows.len());
    let data: Vec<&Row> = rows[first..].iter().filter(|row| !columns.is_comment(row)).collect();
    let heading = |at: usize, cells: Vec<&[u8]>| Heading::new(at, &rows[at], cells, columns);

    let names_at = |at: usize| !columns.is_comment(&rows[at]) && is_header(&rows[at], columns);
    if let Some(last) = (0..first).rfind(|&at| names_at(at)) {
        // Of two in one block of lines, the second may be a point that is all stray words.
        let block = (0..last).rev().take_while(|&at| rows[at].touches(&rows[at + 1]));
        let at = block.filter(|&at| names_at(at)).last().unwrap_or(last);
        return heading(at, rows[at].cells().collect());
    }

    let start = (0..first).find(|&at| !is_title(&rows[at], columns)).unwrap_or(first);
    if let Some(at) = start.checked_sub(1) {
        let row = &rows[at];
        if columns.is_comment(row) {
            if let Some(cells) = names_in_comment(row, columns) {
                return heading(at, cells);
            }
        } else if is_short_header(row, &data, sample, columns)? {
            return heading(at, [&b""[..]].into_iter().chain(row.cells()).collect());
        } else if row.filled() > 1 && columns.delimiter != b' ' {
            let (found, width) = (row.filled(), columns.width());
            return Err(Fault::Ragged { line: row.line(), found, width });
        }
    }
    // A header such as `0,name,x` has too few numbers to be a point, so look from `start`.
    if let Some(row) = rows.get(start)
        && (!indices || row.cell(0).is_empty())
        && is_numbered_header(row, &data[usize::from(start == first)..], columns)?
    {
        return heading(start, row.cells().collect());
    }
    Ok(Heading { rows_above_data: start, ..Heading::default() })
}

impl Heading {
    fn new(at: usize, row: &Row, mut cells: Vec<&[u8]>, columns: &Columns) -> Result<Self, Fault> {
        while cells.len() > columns.width() && cells.last().is_some_and(|text| text.is_empty()) {
            cells.pop();
        }
        let names = cells.into_iter().map(|text| str::from_utf8(text).map(String::from));
        let names: Vec<_> =
            names.collect::<Result<_, _>>().map_err(|_| Fault::Encoding(row.line()))?;
        Ok(Self { rows_above_data: at + 1, line: Some(row.line()), names: Some(names) })
    }

    /// The name of `column`; empty if it has none.
    pub fn name(&self, column: usize) -> &str {
        self.names.as_ref().and_then(|names| names.get(column)).map_or("", String::as_str)
    }

    /// Whether `column` is the index of pandas or R.
    pub fn is_index(&self, column: usize) -> bool {
        self.names.is_some() && labels::is_index(column, self.name(column))
    }
}

fn is_value(cell: Cell) -> bool {
    cell.is_numeric() || cell == Cell::Missing
}

fn numeric_width(columns: &Columns) -> usize {
    columns.numeric.iter().filter(|&&numeric| numeric).count()
}

/// Whether `row` starts with a number, or has values in most numeric columns.
fn is_point(row: &Row, columns: &Columns) -> bool {
    let mostly_values = 2 * columns.count(row, is_value) > numeric_width(columns);
    Cell::of(row.cell(0)).is_numeric()
        || (mostly_values && columns.fit(row) && !columns.is_comment(row))
}

/// Whether `row` has words over most numeric columns and numbers over none.
fn is_header(row: &Row, columns: &Columns) -> bool {
    let index = usize::from(columns.numeric[0] && row.cell(0).is_empty());
    // Extra names are let through only where a trailing delimiter can account for them.
    let spans = columns.fit(row) || (columns.delimiter != b' ' && row.len() > columns.width());
    spans
        && columns.count(row, Cell::is_numeric) == 0
        && 2 * columns.count(row, |cell| cell == Cell::Word) > numeric_width(columns) - index
}

/// Whether `row`, with no header below it, can be told from a point.
fn is_title(row: &Row, columns: &Columns) -> bool {
    let label_without_values = !columns.numeric[0] && columns.fit(row);
    columns.is_comment(row)
        || !(label_without_values || row.cells().any(|text| is_value(Cell::of(text))))
}

/// The names in a header such as `# x y`, which `numpy.savetxt` writes.
fn names_in_comment<'a>(row: &'a Row, columns: &Columns) -> Option<Vec<&'a [u8]>> {
    let mut cells: Vec<_> = row.cells().take(row.filled()).collect();
    cells[0] = cells[0].strip_prefix(b"#")?.trim_ascii();
    if cells[0].is_empty() && cells.len() > columns.width() {
        cells.remove(0);
    }
    let named = |(j, text): (usize, &&[u8])| match Cell::of(text) {
        Cell::Empty => j == 0 && columns.width() > 1,
        cell => cell == Cell::Word,
    };
    (cells.len() == columns.width() && cells.iter().enumerate().all(named)).then_some(cells)
}

/// Whether the first column counts the rows, from 0 or 1.
fn counts_rows(data: &[&Row]) -> bool {
    (0..2).any(|from| data.iter().zip(from..).all(|(row, i)| whole(row.cell(0)) == Some(i)))
}

/// Whether `row` is R's header, which has no field over the row names.
fn is_short_header(
    row: &Row,
    data: &[&Row],
    sample: &Sample,
    columns: &Columns,
) -> Result<bool, Fault> {
    if row.len() + 1 != columns.width() || !data.first().is_some_and(|next| row.touches(next)) {
        return Ok(false);
    }
    if data.first().is_some_and(|first| first.is_quoted_in(sample.text))
        && row.is_quoted_in(sample.text)
        && data.iter().all(|row| !columns.numeric[0] || whole(row.cell(0)).is_some())
    {
        return Ok(true);
    }
    let one_number = |row: &&Row| {
        let joined = [row.cell(0), row.cell(1)].join(&b',');
        matches!(Cell::of(&joined), Cell::Comma(_))
    };
    let guessed_comma = columns.delimiter == b',' && !sample.declared;
    if row.len() == 1 && guessed_comma && data.iter().all(one_number) {
        return Err(Fault::OneOrTwoColumns(row.line()));
    }
    if row.len() == 1 && row.cell(0).contains(&b' ') {
        return Ok(false);
    }
    // A lone word over a column that counts is as likely a title over times or ranks.
    if !columns.numeric[0] || (row.len() > 1 && counts_rows(data)) {
        return Ok(true);
    }
    let mut seen = HashSet::new();
    if data.iter().all(|row| whole(row.cell(0)).is_some_and(|name| seen.insert(name))) {
        return Err(Fault::ShortHeader(row.line()));
    }
    Ok(false)
}

/// Whether `row` names the columns by rising whole numbers, as pandas does by default.
fn is_numbered_header(row: &Row, below: &[&Row], columns: &Columns) -> Result<bool, Fault> {
    // A square matrix has the same names down its side, whatever numbers they are.
    let same_names = below.iter().zip(1..).all(|(other, j)| other.cell(0) == row.cell(j));
    if row.cell(0).is_empty() && below.len() > 1 && same_names && columns.fit(row) {
        return Ok(true);
    }
    let numbers = row.cells().filter(|text| is_value(Cell::of(text))).map(whole);
    let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return Ok(false) };
    let rising = !numbers.is_empty() && numbers.is_sorted_by(|a, b| a < b);
    if !rising || !columns.fit(row) || (1..columns.width()).any(|j| row.cell(j).is_empty()) {
        return Ok(false);
    }
    let from_zero = numbers.iter().copied().eq(0..numbers.len() as u64);
    if row.cell(0).is_empty() {
        let whole_index = below.iter().all(|row| whole(row.cell(0)).is_some());
        return match (columns.numeric[0], from_zero) {
            (false, false) => Err(Fault::NumberedHeader(row.line())),
            (false, true) => Ok(true),
            (true, _) => Ok(whole_index && (from_zero || counts_rows(below))),
        };
    }
    // A program that writes 1.0 for one did not write a row of bare integers as a point.
    let has_fraction = |row: &&Row| row.cells().any(is_written_as_real);
    let stands_out = !below.is_empty() && below.iter().all(has_fraction);
    let doubtful = match (from_zero, numbers.len()) {
        // `0` and `0,1` are too often a first point: a time, or a cosine.
        (true, 3..) if stands_out => return Ok(true),
        (true, 1) => stands_out,
        (true, _) => true,
        // Years or wavelengths.
        (false, count) => stands_out && count >= 3 && below.len() >= 8,
    };
    if doubtful { Err(Fault::NumberedHeader(row.line())) } else { Ok(false) }
}

fn is_written_as_real(text: &[u8]) -> bool {
    Cell::of(text).is_numeric() && text.iter().any(|byte| b".,eE".contains(byte))
}
