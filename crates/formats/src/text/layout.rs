//! The layout of a table: its width, which columns are numbers, and where its data starts.

use super::Fault;
use super::cell::{Cell, Tally};
use super::delimiter::{Sample, is_remark};
use super::header::{self, Heading};
use super::records::Row;

/// The columns of a table.
pub(super) struct Columns {
    pub delimiter: u8,
    /// For each column, whether it holds numbers.
    pub numeric: Vec<bool>,
}

impl Columns {
    fn of<'a>(rows: impl IntoIterator<Item = &'a Row>, width: usize, delimiter: u8) -> Self {
        let mut tallies = vec![Tally::default(); width];
        for row in rows {
            tallies.iter_mut().zip(row.cells()).for_each(|(tally, text)| tally.add(Cell::of(text)));
        }
        Self { delimiter, numeric: tallies.into_iter().map(Tally::is_numeric).collect() }
    }

    pub fn width(&self) -> usize {
        self.numeric.len()
    }

    pub fn fit(&self, row: &Row) -> bool {
        row.fits(self.width())
    }

    /// How many of the cells that `row` has in numeric columns pass the `test`.
    pub fn count(&self, row: &Row, test: impl Fn(Cell) -> bool) -> usize {
        let cells = row.cells().zip(&self.numeric);
        cells.filter(|&(text, &numeric)| numeric && test(Cell::of(text))).count()
    }

    /// Whether `row` is a comment. A label such as `#3` or the value `#N/A` does not make one.
    pub fn is_comment(&self, row: &Row) -> bool {
        if !row.cell(0).starts_with(b"#") {
            return false;
        }
        if is_remark(row) && (self.numeric[0] || self.delimiter == b' ') {
            return true;
        }
        self.count(row, |cell| cell.is_numeric() || cell == Cell::Missing) == 0
            || (self.delimiter == b' ' && !self.fit(row))
    }
}

pub(super) struct Layout {
    pub columns: Columns,
    pub heading: Heading,
    /// The title and comment lines above the data.
    pub skipped_lines: Vec<u64>,
}

impl Layout {
    /// If the numbers are `indices`, a first line `0,1` is data.
    pub fn infer(delimiter: u8, sample: &Sample, indices: bool) -> Result<Self, Fault> {
        let typical = sample.typical();
        let length = typical.first().ok_or(Fault::NoNumbers)?.len();
        let width = typical.iter().map(|row| row.filled()).max().unwrap_or(length);
        // The first row with a number may be a header, so it has no say until that is known.
        let later = &typical[usize::from(typical.len() > 1)..];
        let columns = Columns::of(later.iter().copied(), width, delimiter);
        let heading = header::find(sample, &columns, indices)?;

        // A last column that is named is there even if it starts out empty.
        let width = width.max(heading.names.as_ref().map_or(0, Vec::len));
        let (above, data) = sample.rows.split_at(heading.rows_above_data);
        let mut columns = Columns::of(data.iter().filter(|row| !is_remark(row)), width, delimiter);
        if !columns.numeric.contains(&true) {
            columns = Columns::of(data, width, delimiter);
        }
        for (column, numeric) in columns.numeric.iter_mut().enumerate() {
            *numeric &= !heading.is_index(column);
        }
        if !columns.numeric.contains(&true) {
            return Err(Fault::NoNumbers);
        }
        let titles = above.iter().map(Row::line).filter(|&line| Some(line) != heading.line);
        let skipped_lines = sample.declared.then_some(1).into_iter().chain(titles).collect();
        Ok(Self { columns, heading, skipped_lines })
    }
}
