//! Parquet tables. A few columns at a time are decoded in parallel and laid out by rows, as `f32`
//! if every feature fits in one.

mod cursor;
mod graph;
mod schema;
mod write;

use std::fs::File;
use std::path::Path;

use bytemuck::Pod;
use heatwalk_store::Store;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use rayon::prelude::*;

use crate::choice::Names;
use crate::dense::Dense;
use crate::error::Cause;
use crate::reading::Request;
use crate::table::Numbers;
use crate::{Labels, Table};
use cursor::Cursor;
use schema::{Column, Role};
pub(crate) use write::write;

/// The columns that are open at once. Each holds a page and a dictionary.
const OPEN: usize = 8;

/// The values that they decode in one step, together.
const BATCH: usize = 1 << 16;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(
        "row {0}, column {1:?} is missing a value; fill it in, remove the row, or leave the column \
         out with --columns"
    )]
    Null(usize, String),
    #[error(
        "row {row}, column {name:?} is a list of {found} numbers, but the first row's has {width}; \
         make them equal, or leave the column out with --columns"
    )]
    Ragged { row: usize, name: String, found: usize, width: usize },
    #[error("column {0:?} does not hold numbers; leave it out of --columns")]
    NotNumbers(String),
    #[error("column {0:?} holds lists or maps; choose a column with one value a row")]
    Nested(String),
}

impl From<ParquetError> for Cause {
    fn from(cause: ParquetError) -> Self {
        Self::Undecodable("Parquet", cause.to_string())
    }
}

struct Source<'a> {
    path: &'a Path,
    /// In bytes.
    size: u64,
    metadata: ParquetMetaData,
    store: &'a Store,
}

pub(crate) fn read(path: &Path, request: Request) -> Result<Table, Cause> {
    let source = Source::open(path, request.store)?;
    let columns = schema::columns(source.metadata.file_metadata());
    let names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
    if request.options.graph
        && let Some(list) = graph::edge_columns(&source, &columns, &names, request.options)?
    {
        return graph::read(&source, &list, request);
    }
    let choice = Names::new(&names, names.len())
        .choose(request.options, |j| columns[j].role == Role::Feature)?;
    let features: Vec<_> = choice.features.iter().map(|&j| source.feature(&columns[j])).collect();
    let features = features.into_iter().collect::<Result<Vec<_>, _>>()?;
    let numbers = match features.iter().all(|(column, _)| column.is_narrow()) {
        true => source.numbers(&features, |x| x as f32)?,
        false => source.numbers(&features, |x| x)?,
    };
    let names = features.iter().flat_map(|&(column, width)| {
        let name = &column.name;
        (0..width)
            .map(move |k| if column.is_list() { format!("{name}[{k}]") } else { name.clone() })
    });
    let text =
        choice.labels(columns.len(), |j| matches!(columns[j].role, Role::Label | Role::Index));
    let labels = text.iter().map(|&j| source.labels(&columns[j])).collect::<Result<_, _>>()?;
    let kept = choice.kept_among(&text);
    Ok(Table { names: Some(names.collect()), labels, kept, ..Table::of(numbers) })
}

impl<'a> Source<'a> {
    fn open(path: &'a Path, store: &'a Store) -> Result<Self, Cause> {
        let file = File::open(path).map_err(Cause::Read)?;
        let size = file.metadata().map_err(Cause::Read)?.len();
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&file)?;
        let mut groups = metadata.row_groups().iter();
        if groups.try_fold(0u32, |sum, g| sum.checked_add(g.num_rows().try_into().ok()?)).is_none()
        {
            return Err(ParquetError::General("it claims 2^32 rows or more".into()).into());
        }
        Ok(Self { path, size, metadata, store })
    }

    fn n_rows(&self) -> usize {
        self.groups().map(|(_, group)| group.num_rows() as usize).sum()
    }

    /// The row groups that have rows, each with the number of its first.
    fn groups(&self) -> impl Iterator<Item = (usize, &RowGroupMetaData)> {
        let filled = self.metadata.row_groups().iter().filter(|group| group.num_rows() > 0);
        filled.scan(0, |next, group| {
            Some((std::mem::replace(next, *next + group.num_rows() as usize), group))
        })
    }

    /// A column of numbers, and how many it has in a row.
    fn feature<'c>(&self, column: &'c Column) -> Result<(&'c Column, usize), Cause> {
        if column.role == Role::Nested || !(column.is_number() || column.is_boolean()) {
            return Err(Fault::NotNumbers(column.name.clone()).into());
        }
        match self.groups().next().filter(|_| column.is_list()) {
            Some(group) => Ok((column, Cursor::new(self, group, column)?.numbers(1, None)?.len())),
            None => Ok((column, 1)),
        }
    }

    fn numbers<T: Pod + Into<f64> + Send + Sync>(
        &self,
        features: &[(&Column, usize)],
        narrow: impl Fn(f64) -> T + Sync,
    ) -> Result<Numbers, Cause> {
        let width = |some: &[(&Column, usize)]| some.iter().map(|each| each.1).sum::<usize>();
        let columns = width(features);
        // The stated rows are believed up to a value for each byte; beyond, as they arrive.
        let expected = self.n_rows().saturating_mul(columns).min(self.size as usize);
        let mut values = self.store.with_capacity::<T>(expected)?;
        for (first, group) in self.groups() {
            let (end, mut left) = (first + group.num_rows() as usize, 0);
            for some in features.chunks(OPEN) {
                let open = |each: &(_, _)| Ok((Cursor::new(self, (first, group), each.0)?, each.1));
                let mut cursors = some.iter().map(open).collect::<Result<Vec<_>, Cause>>()?;
                let height = BATCH.div_ceil(width(some));
                for top in (first..end).step_by(height) {
                    let height = height.min(end - top);
                    let decode =
                        |(cursor, width): &mut (Cursor, _)| cursor.numbers(height, Some(*width));
                    let batches: Vec<_> = cursors.par_iter_mut().map(decode).collect();
                    let batches = batches.into_iter().collect::<Result<Vec<_>, _>>()?;
                    values.grow(((top + height) * columns).saturating_sub(values.len()))?;
                    let band = &mut values[top * columns..][..height * columns];
                    let rows = band.par_chunks_mut(columns).with_min_len(height.div_ceil(OPEN));
                    rows.enumerate().for_each(|(i, row)| {
                        let mut at = left;
                        for (batch, &(_, width)) in batches.iter().zip(some) {
                            let from = &batch[i * width..][..width];
                            row[at..].iter_mut().zip(from).for_each(|(to, &x)| *to = narrow(x));
                            at += width;
                        }
                    });
                }
                left += width(some);
            }
        }
        Ok(Box::new(Dense { values, columns }))
    }

    fn labels(&self, column: &Column) -> Result<Labels, Cause> {
        if column.is_list() {
            return Err(Fault::Nested(column.name.clone()).into());
        }
        let mut labels = Labels::new(column.name.clone(), self.store)?;
        for group in self.groups() {
            let (mut cursor, rows) =
                (Cursor::new(self, group, column)?, group.1.num_rows() as usize);
            for top in (0..rows).step_by(BATCH / OPEN) {
                cursor.labels((BATCH / OPEN).min(rows - top), &mut labels)?;
            }
        }
        Ok(labels)
    }
}
