//! Rows of cells to numbers and labels. Every cell is held to its column's kind.

use heatwalk_store::Array;
use rayon::prelude::*;

use super::cell::{Cell, Tally};
use super::fault::{Fault, Place};
use super::layout::Layout;
use super::marks::Marks;
use super::records::Row;
use crate::choice::{Choice, Names};
use crate::dense::Dense;
use crate::error::Cause;
use crate::labels::default_name;
use crate::reading::Request;
use crate::{Labels, Table};

/// The cells that are parsed before any is checked.
const BATCH: usize = 1 << 16;

/// The cells that one task parses.
const TASK: usize = 1 << 11;

/// A column taken for labels, with the evidence that could still overturn that.
struct TextColumn {
    column: usize,
    labels: Labels,
    /// Whether only its cells say that it is text, and not the header or the user.
    inferred: bool,
    tally: Tally,
    /// The error to give if the column turns out to be numbers.
    first_fault: Option<Fault>,
}

pub(super) struct Body {
    layout: Layout,
    /// The rows above the data that are still to come.
    to_skip: usize,
    rows: usize,
    choice: Choice,
    values: Array<f64>,
    text: Vec<TextColumn>,
    marks: Marks,
    skipped_lines: Array<u64>,
}

impl Body {
    pub fn new(layout: Layout, Request { options, store, .. }: Request) -> Result<Self, Cause> {
        let (width, numeric) = (layout.columns.width(), &layout.columns.numeric);
        let names = layout.heading.names.as_deref().unwrap_or_default();
        let choice = Names::new(names, width).choose(options, |column| numeric[column])?;
        let text = choice.labels(width, |column| !numeric[column]).into_iter().map(|column| {
            let labels = Labels::new(shown_name(&layout, column), store)?;
            let inferred = options.columns.is_none()
                && !choice.kept.contains(&column)
                && !layout.heading.is_index(column);
            Ok(TextColumn { column, labels, inferred, tally: Tally::default(), first_fault: None })
        });
        Ok(Self {
            text: text.collect::<Result<_, Cause>>()?,
            to_skip: layout.heading.rows_above_data,
            rows: 0,
            choice,
            values: store.with_capacity(0)?,
            marks: Marks::default(),
            skipped_lines: store.collect(layout.skipped_lines.iter().copied())?,
            layout,
        })
    }

    pub fn extend(&mut self, rows: &[Row]) -> Result<(), Cause> {
        // Titles and comments are short, but take as many parsed cells as a point does.
        rows.chunks(BATCH.div_ceil(self.choice.features.len())).try_for_each(|rows| self.push(rows))
    }

    fn push(&mut self, rows: &[Row]) -> Result<(), Cause> {
        let cells = parse(rows, &self.choice.features);
        for (row, cells) in rows.iter().zip(cells.chunks(self.choice.features.len())) {
            let columns = &self.layout.columns;
            if self.to_skip > 0 {
                self.to_skip -= 1;
            } else if columns.is_comment(row) {
                self.skipped_lines.push(row.line())?;
            } else if columns.fit(row) {
                self.push_numbers(row, cells)?;
                self.push_labels(row)?;
                self.rows += 1;
            } else {
                let (found, width) = (row.len(), columns.width());
                return Err(Fault::Ragged { line: row.line(), found, width }.into());
            }
        }
        Ok(())
    }

    fn push_numbers(&mut self, row: &Row, cells: &[Cell]) -> Result<(), Cause> {
        let (layout, features) = (&self.layout, &self.choice.features);
        let values = self.values.grow(features.len())?;
        for ((value, &cell), &column) in values.iter_mut().zip(cells).zip(features) {
            let place = || Place::new(row, self.rows, column, layout.heading.name(column));
            *value =
                self.marks.read(cell, || row.cell(column), place).map_err(|fault| match fault {
                    Fault::Word(place) if !layout.columns.numeric[column] => {
                        Fault::TextChosen(place)
                    }
                    other => other,
                })?;
        }
        Ok(self.marks.end_row()?)
    }

    fn push_labels(&mut self, row: &Row) -> Result<(), Cause> {
        for text in &mut self.text {
            let label = row.cell(text.column);
            text.labels.push(str::from_utf8(label).map_err(|_| Fault::Encoding(row.line()))?)?;
            if !text.inferred {
                continue;
            }
            let cell = Cell::of(label);
            text.tally.add(cell);
            if text.first_fault.is_none() && !cell.is_numeric() {
                let name = self.layout.heading.name(text.column);
                text.first_fault =
                    Some(Fault::of(cell, Place::new(row, self.rows, text.column, name)));
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Table, Cause> {
        let Self { layout, marks, choice, .. } = self;
        marks.finish(layout.columns.delimiter)?;
        if let Some(total) = self.text.iter().find_map(|text| total(&text.labels, self.rows)) {
            return Err(Fault::Total(total.into()).into());
        }
        let (mut labels, mut columns) = (Vec::new(), Vec::new());
        for text in self.text {
            if let Some(fault) = text.first_fault
                && (text.tally.is_numeric() || text.tally.is_all_missing())
            {
                return Err(fault.into());
            }
            // A column with neither name nor contents is only a margin.
            let is_margin = text.labels.is_blank() && layout.heading.name(text.column).is_empty();
            if !is_margin || choice.kept.contains(&text.column) {
                labels.push(text.labels);
                columns.push(text.column);
            }
        }
        let names = || choice.features.iter().map(|&column| shown_name(&layout, column)).collect();
        Ok(Table {
            numbers: Box::new(Dense { values: self.values, columns: choice.features.len() }),
            names: layout.heading.names.is_some().then(names),
            labels,
            kept: choice.kept_among(&columns),
            skipped_lines: Some(self.skipped_lines),
            note: None,
        })
    }
}

/// What each of the `rows` holds in these `columns`.
fn parse(rows: &[Row], columns: &[usize]) -> Vec<Cell> {
    let mut cells = vec![Cell::Empty; rows.len() * columns.len()];
    let lines = cells.par_chunks_mut(columns.len()).zip(rows);
    lines.with_min_len(TASK.div_ceil(columns.len())).for_each(|(cells, row)| {
        cells.iter_mut().zip(columns).for_each(|(cell, &j)| *cell = Cell::of(row.cell(j)));
    });
    cells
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
        "" if !layout.heading.is_index(column) => default_name(column),
        name => name.into(),
    }
}
