//! Delimited text as an edge list: how it is told from a square matrix, and its rows to edges.

use std::io::Read;

use super::Fault;
use super::cell::Cell;
use super::delimiter::{self, is_edge_remark};
use super::edge_header::{Heading, Top, is_numeric};
use super::fault::Place;
use super::marks::Marks;
use super::records::{Records, Row};
use crate::choice::Names;
use crate::edges::{self, Edges};
use crate::error::Cause;
use crate::reading::{ReadOptions, Request};
use crate::{Table, labels};

pub(super) struct EdgeList {
    delimiter: u8,
    declared: bool,
    width: usize,
    /// The source, the target and perhaps the weight.
    columns: Vec<usize>,
    heading: Heading,
    /// Whether sources are numbers, so that `#1` is not one.
    numbered: bool,
    /// Whether some nodes are words, so that `NA` may be one.
    has_words: bool,
}

impl EdgeList {
    /// The layout of the edge list that starts with `text`; none if that is to be read as a matrix.
    pub fn infer(
        text: &[u8],
        declared: Option<u8>,
        options: &ReadOptions,
    ) -> Result<Option<Self>, Cause> {
        let (delimiter, sample) = delimiter::choose_for_edges(text, declared);
        let typical = sample.commonest();
        let width = typical.iter().map(|row| row.filled()).max().unwrap_or(0);
        // The first of them may be a header.
        let plain = typical.iter().map(|row| row.cell(0)).filter(|text| !text.starts_with(b"#"));
        let numbered = plain.clone().any(is_numeric) && plain.skip(1).all(is_numeric);
        let rows = sample.rows.iter().filter(|row| !is_comment(row, numbered)).collect();
        let top = Top { rows, width, text };
        if width < 2 || (options.columns.is_none() && top.is_named_matrix()) {
            return Ok(None);
        }
        let heading = top.heading(options);
        let (names, data) = (&heading.names, &top.rows[heading.start..]);
        let is_index = |j: usize| names.get(j).is_some_and(|name| labels::is_index(j, name));
        let mut columns = match &options.columns {
            Some(wanted) => Names::new(names, width).all(wanted)?,
            None => (0..width).filter(|&j| !is_index(j)).collect(),
        };
        let is_settled = options.columns.is_some() || edges::arrange(&mut columns, names);
        let count = columns.len();
        if count > 3 && (data.len() > count + 1 || (is_settled && options.columns.is_none())) {
            return Err(edges::Fault::Wide(count).into());
        }
        if !(2..=3).contains(&count) {
            return Ok(None);
        }
        if !is_settled {
            let all_numeric = |j: usize| data.iter().all(|row| is_numeric(row.cell(j)));
            let is_real =
                |&&j: &&usize| all_numeric(j) && data.iter().any(|row| has_fraction(row, j));
            let is_square = data.len() == count && columns.iter().all(|&j| all_numeric(j));
            match columns[..2].iter().find(is_real) {
                // One row more may be the numbered header of pandas.
                Some(_) if data.len() <= count + 1 => return Ok(None),
                Some(&j) => return Err(edges::Fault::RealNodes(j).into()),
                None if is_square => return Err(edges::Fault::MatrixOrList(count).into()),
                None => {}
            }
        }
        let mut nodes = data.iter().flat_map(|row| columns[..2].iter().map(|&j| row.cell(j)));
        let has_words = nodes.any(|text| Cell::of(text) == Cell::Word);
        Ok(Some(Self {
            has_words,
            delimiter,
            declared: declared.is_some(),
            width,
            columns,
            heading,
            numbered,
        }))
    }

    pub fn read(self, text: impl Read + Send, request: Request) -> Result<Table, Cause> {
        let (mut edges, mut marks) = (Edges::new(request)?, Marks::default());
        let mut skipped = request.store.collect(self.declared.then_some(1))?;
        let (mut to_skip, mut count, mut first_line) = (self.heading.start, 0, None);
        Records::new(text, self.delimiter).for_each(|rows| {
            let (mut ends, mut weights) = (Vec::with_capacity(2 * rows.len()), Vec::new());
            for row in rows {
                let is_comment = is_comment(row, self.numbered);
                if is_comment || to_skip > 0 {
                    to_skip -= usize::from(!is_comment);
                    if self.heading.line != Some(row.line()) {
                        skipped.push(row.line())?;
                    }
                    continue;
                }
                first_line.get_or_insert_with(|| row.line());
                weights.push(self.edge(row, count, &mut marks)?);
                ends.extend([row.cell(self.columns[0]), row.cell(self.columns[1])]);
                count += 1;
            }
            edges.extend(&ends, &weights)
        })?;
        marks.finish(self.delimiter)?;
        if let Some(line) = first_line.filter(|_| self.heading.in_doubt && edges.first_is_alone()) {
            return Err(edges::Fault::HeaderOrEdge(line).into());
        }
        let weight = self.columns.get(2).map(|&j| match self.name(j) {
            "" => labels::default_name(j),
            name => name.into(),
        });
        Ok(Table { skipped_lines: Some(skipped), ..edges.finish(weight.as_deref(), request)? })
    }

    fn name(&self, column: usize) -> &str {
        self.heading.names.get(column).map_or("", String::as_str)
    }

    /// Checks the edge that has this `number`, and gives its weight.
    #[inline]
    fn edge(&self, row: &Row, number: usize, marks: &mut Marks) -> Result<f64, Fault> {
        if !row.fits(self.width) {
            return Err(Fault::Ragged { line: row.line(), found: row.len(), width: self.width });
        }
        let place = |column| Place::new(row, number, column, self.name(column));
        for &j in &self.columns[..2] {
            match row.cell(j) {
                [b'0'..=b'9', ..] => {}
                [] => return Err(Fault::Empty(place(j))),
                text if !self.has_words && Cell::of(text) == Cell::Missing => {
                    return Err(Fault::Missing(place(j)));
                }
                _ => {}
            }
        }
        let Some(&j) = self.columns.get(2) else { return Ok(1.0) };
        let text = row.cell(j);
        let weight =
            marks.read(Cell::of(text), || text, || place(j)).map_err(|fault| match fault {
                Fault::Word(place) => Fault::Weight(place),
                other => other,
            })?;
        marks.end_row().map(|()| weight)
    }
}

#[inline]
fn is_comment(row: &Row, numbered: bool) -> bool {
    matches!(row.cell(0), [b'#' | b'%', ..]) && (numbered || is_edge_remark(row))
}

fn has_fraction(row: &Row, column: usize) -> bool {
    matches!(Cell::of(row.cell(column)), Cell::Number(x) | Cell::Comma(x) if x.fract() != 0.0)
}
