//! The choice of columns from a matrix that is already read. A dense one is not copied.

use heatwalk_store::{Rows, SparseRows, Store};

use crate::choice::{Choice, Names};
use crate::error::Cause;
use crate::labels::{default_name, push_number};
use crate::reading::{ReadOptions, Request};
use crate::table::Numbers;
use crate::{Labels, Table};

/// Some columns of a dense matrix.
struct Picked {
    all: Numbers,
    columns: Vec<usize>,
}

impl Rows for Picked {
    fn shape(&self) -> (usize, usize) {
        (self.all.shape().0, self.columns.len())
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        let (wide, narrow) = (self.all.shape().1, self.columns.len());
        let (height, mut buffer) = (4096usize.div_ceil(wide), Vec::new());
        for (i, out) in out.chunks_mut(height * narrow).enumerate() {
            buffer.resize(out.len() / narrow * wide, 0.0);
            self.all.read(first + i * height, &mut buffer);
            for (out, row) in out.chunks_mut(narrow).zip(buffer.chunks(wide)) {
                out.iter_mut().zip(&self.columns).for_each(|(out, &j)| *out = row[j]);
            }
        }
    }

    fn release(&self) {
        self.all.release();
    }
}

/// Applies `columns` and `keep`. An error offers the `others` as names too.
pub(crate) fn apply(table: Table, request: Request, others: &[String]) -> Result<Table, Cause> {
    match choose(&table, request.options, others)? {
        Some(choice) => narrow(table, choice, request),
        None => Ok(with_kept(table, request.options)),
    }
}

/// What the `options` ask of the matrix, if anything. Labels that it has need not be made.
fn choose(
    table: &Table,
    options: &ReadOptions,
    others: &[String],
) -> Result<Option<Choice>, Cause> {
    let mut options = options.clone();
    options.keep.retain(|name| label_named(table, name).is_none());
    if options.columns.is_none() && options.keep.is_empty() {
        return Ok(None);
    }
    let names = Names::new(table.column_names().unwrap_or_default(), table.shape().1);
    Ok(Some(names.offering(others).choose(&options, |_| true)?))
}

fn label_named(table: &Table, name: &str) -> Option<usize> {
    table.labels.iter().position(|labels| labels.name() == name)
}

fn with_kept(mut table: Table, options: &ReadOptions) -> Table {
    let mut made = table.labels.len()..;
    let place = |name: &String| label_named(&table, name).or_else(|| made.next());
    table.kept = options.keep.iter().filter_map(place).collect();
    table
}

fn narrow(table: Table, choice: Choice, request: Request) -> Result<Table, Cause> {
    let mut table = with_kept(table, request.options);
    for &j in &choice.kept {
        let name = table.names.as_ref().map_or(default_name(j), |all| all[j].clone());
        table.labels.push(labels_of(&table, j, name, request.store)?);
    }
    let columns = choice.features;
    table.names = table.names.map(|all| columns.iter().map(|&j| all[j].clone()).collect());
    let (rows, width) = table.numbers.shape();
    table.numbers = match table.numbers.sparse() {
        None => Box::new(Picked { all: table.numbers, columns }),
        Some(matrix) => {
            // Counted from 1, so that 0 is a column left out.
            let mut places = request.store.zeros::<u32>(width)?;
            columns.iter().zip(1..).for_each(|(&j, place)| places[j] = place);
            let (places, shape) = (&*places, (rows, columns.len()));
            Box::new(SparseRows::from_rows(request.store, shape, 0, |i, out| {
                let moved = |(j, value): (usize, f64)| Some((places[j].checked_sub(1)?, value));
                out.extend(matrix.entries(i).filter_map(moved));
            })?)
        }
    };
    Ok(table)
}

fn labels_of(table: &Table, column: usize, name: String, store: &Store) -> Result<Labels, Cause> {
    let mut labels = Labels::new(name, store)?;
    let mut row = Vec::new();
    for i in 0..table.shape().0 {
        let value = match table.sparse() {
            Some(matrix) => matrix.entries(i).find(|entry| entry.0 == column).map_or(0.0, |e| e.1),
            None => {
                row.resize(table.shape().1, 0.0);
                table.read(i, &mut row);
                row[column]
            }
        };
        // The type is not known here, but an `f64` is seldom an `f32` by chance.
        push_number(&mut labels, value, true)?;
    }
    Ok(labels)
}
