//! Rows of cells to numbers and labels. Every cell is held to its column's kind.

use heatwalk_store::{Array, Store};

use super::cell::{Cell, Tally, may_group_thousands};
use super::fault::{Fault, Place, excerpt};
use super::layout::Layout;
use super::records::{Batch, Row};
use crate::error::Cause;
use crate::table::Numbers;
use crate::{Labels, Table};

/// A column taken for labels, with the evidence that could still overturn that.
struct TextColumn {
    column: usize,
    labels: Labels,
    tally: Tally,
    /// The error to give if the column turns out to be numbers.
    first_fault: Option<Fault>,
}

/// The decimal marks seen so far. A file may use only one.
#[derive(Default)]
struct Marks {
    point_line: Option<u64>,
    comma: Option<Place>,
    /// Whether some comma cannot be a thousands separator.
    comma_is_decimal: bool,
}

pub(super) struct Body {
    layout: Layout,
    /// The rows above the data that are still to come.
    to_skip: usize,
    rows: usize,
    features: Vec<usize>,
    values: Array<f64>,
    text: Vec<TextColumn>,
    marks: Marks,
    skipped_lines: Array<u64>,
}

impl Body {
    pub fn new(layout: Layout, store: &Store) -> Result<Self, Cause> {
        let (features, others): (Vec<_>, Vec<_>) =
            (0..layout.columns.width()).partition(|&column| layout.columns.numeric[column]);
        let text = others.into_iter().map(|column| {
            let labels = Labels::new(shown_name(&layout, column), store)?;
            Ok(TextColumn { column, labels, tally: Tally::default(), first_fault: None })
        });
        Ok(Self {
            text: text.collect::<Result<_, Cause>>()?,
            to_skip: layout.heading.rows_above_data,
            rows: 0,
            features,
            values: store.with_capacity(0)?,
            marks: Marks::default(),
            skipped_lines: store.collect(layout.skipped_lines.iter().copied())?,
            layout,
        })
    }

    pub fn extend(&mut self, batch: &Batch) -> Result<(), Cause> {
        for row in batch.rows() {
            let columns = &self.layout.columns;
            if self.to_skip > 0 {
                self.to_skip -= 1;
            } else if columns.is_comment(row) {
                self.skipped_lines.push(row.line())?;
            } else if columns.fit(row) {
                self.push_numbers(row)?;
                self.push_labels(row)?;
                self.rows += 1;
            } else {
                let (found, width) = (row.len(), columns.width());
                return Err(Fault::Ragged { line: row.line(), found, width }.into());
            }
        }
        Ok(())
    }

    fn push_numbers(&mut self, row: &Row) -> Result<(), Cause> {
        let marks = &mut self.marks;
        for (value, &column) in
            self.values.grow(self.features.len())?.iter_mut().zip(&self.features)
        {
            let place = || place(&self.layout, row, self.rows, column);
            let text = row.cell(column);
            *value = match Cell::of(text) {
                Cell::Number(value) => {
                    if marks.point_line.is_none() && text.contains(&b'.') {
                        marks.point_line = Some(row.line());
                    }
                    value
                }
                Cell::Comma(value) => {
                    marks.comma.get_or_insert_with(place);
                    marks.comma_is_decimal = marks.comma_is_decimal || !may_group_thousands(text);
                    value
                }
                other => return Err(refusal(other, place()).into()),
            };
        }
        if let Some(line) = marks.point_line
            && let Some(comma) = marks.comma.take()
        {
            return Err(Fault::MixedMarks(comma, line).into());
        }
        Ok(())
    }

    fn push_labels(&mut self, row: &Row) -> Result<(), Cause> {
        for text in &mut self.text {
            let label = row.cell(text.column);
            text.labels.push(str::from_utf8(label).map_err(|_| Fault::Encoding(row.line()))?)?;
            if self.layout.heading.is_index(text.column) {
                continue;
            }
            let cell = Cell::of(label);
            text.tally.add(cell);
            if text.first_fault.is_none() && !cell.is_numeric() {
                let place = place(&self.layout, row, self.rows, text.column);
                text.first_fault = Some(refusal(cell, place));
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Table, Cause> {
        let Self { layout, marks, features, .. } = self;
        // Semicolons are the sign of a locale whose comma is decimal.
        if let Some(comma) = marks.comma
            && !marks.comma_is_decimal
            && layout.columns.delimiter != b';'
        {
            return Err(Fault::Thousands(comma).into());
        }
        if let Some(total) = self.text.iter().find_map(|text| total(&text.labels, self.rows)) {
            return Err(Fault::Total(total.into()).into());
        }
        let mut labels = Vec::new();
        for text in self.text {
            if let Some(fault) = text.first_fault
                && (text.tally.is_numeric() || text.tally.is_all_missing())
            {
                return Err(fault.into());
            }
            // A column with neither name nor contents is only a margin.
            if !(text.labels.is_blank() && layout.heading.name(text.column).is_empty()) {
                labels.push(text.labels);
            }
        }
        let names = || features.iter().map(|&column| shown_name(&layout, column)).collect();
        Ok(Table {
            numbers: Numbers::Parsed { values: self.values, columns: features.len() },
            names: layout.heading.names.is_some().then(names),
            labels,
            skipped_lines: self.skipped_lines,
        })
    }
}

/// The label of the last row, if it marks that row alone as a spreadsheet's total.
fn total(labels: &Labels, rows: usize) -> Option<&str> {
    let last = rows.checked_sub(1)?;
    let label = labels.get(last);
    let word = label.trim_end_matches(':').to_lowercase();
    let is_total = ["total", "totals", "grand total", "sum"].contains(&word.as_str());
    (is_total && (0..last).all(|row| labels.get(row) != label)).then_some(label)
}

/// Only the index stays unnamed, so that it is still an index when written and read again.
fn shown_name(layout: &Layout, column: usize) -> String {
    match layout.heading.name(column) {
        "" if !layout.heading.is_index(column) => format!("column_{}", column + 1),
        name => name.into(),
    }
}

fn place(layout: &Layout, row: &Row, data_row: usize, column: usize) -> Place {
    let (name, text) = (excerpt(layout.heading.name(column).as_bytes()), excerpt(row.cell(column)));
    Place { line: row.line(), column, name, row: data_row, text }
}

fn refusal(cell: Cell, place: Place) -> Fault {
    match cell {
        Cell::Empty => Fault::Empty(place),
        Cell::Missing => Fault::Missing(place),
        Cell::Decorated => Fault::Decorated(place),
        _ => Fault::Word(place),
    }
}
