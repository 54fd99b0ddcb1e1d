//! [`Cursor`]: one column of one row group, decoded a batch of rows at a time.

use std::fs::File;
use std::sync::Arc;

use half::f16;
use heatwalk_store::Error;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::record::Field;

use super::schema::Column;
use super::{Fault, Source};
use crate::Labels;
use crate::dense::{Rounded, exactly};
use crate::error::Cause;

pub(super) struct Cursor<'a> {
    column: &'a Column,
    reader: ColumnReader,
    levels: Levels,
    /// The next row, counted through the whole file.
    row: usize,
}

/// For each place in a batch: how much of it is not null, and 0 if it starts a row.
#[derive(Default)]
struct Levels {
    defined: Vec<i16>,
    repeated: Vec<i16>,
}

impl Levels {
    /// The values of the next `rows` that are not null.
    fn read<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
    ) -> Result<Vec<T::T>, ParquetError> {
        let mut values = Vec::new();
        self.defined.clear();
        self.repeated.clear();
        let (defined, repeated) = (Some(&mut self.defined), Some(&mut self.repeated));
        if reader.read_records(rows, defined, repeated, &mut values)?.0 != rows {
            return Err(ParquetError::General("a column has fewer rows than stated".into()));
        }
        Ok(values)
    }
}

impl<'a> Cursor<'a> {
    /// Starts on a `group` whose first row is `row`.
    pub fn new(
        source: &Source,
        (row, group): (usize, &RowGroupMetaData),
        column: &'a Column,
    ) -> Result<Self, Cause> {
        // Clones of one file share their position, and cursors run in parallel.
        let file = Arc::new(File::open(source.path).map_err(Cause::Read)?);
        let (chunk, rows) = (group.column(column.place), group.num_rows() as usize);
        let pages = Box::new(SerializedPageReader::new(file, chunk, rows, None)?);
        let reader = get_column_reader(column.descriptor.clone(), pages);
        Ok(Self { column, reader, levels: Levels::default(), row })
    }

    /// The numbers of the next `rows`, which must each have `width` of them if that is known.
    pub fn numbers(&mut self, rows: usize, width: Option<usize>) -> Result<Vec<f64>, Cause> {
        let values = self.convert(rows)?;
        let Levels { defined, repeated } = &self.levels;
        let name = || self.column.name.clone();
        let row_at = |at: usize| match self.column.is_list() {
            true => self.row + repeated.iter().skip(1).take(at).filter(|&&r| r == 0).count(),
            false => self.row + at,
        };
        let full = self.column.descriptor.max_def_level();
        if let Some(at) = defined.iter().position(|&level| level < full) {
            return Err(Fault::Null(row_at(at), name()).into());
        }
        let mut lists = repeated.chunk_by(|_, &next| next != 0).map(<[_]>::len).enumerate();
        if let Some(width) = width
            && let Some((i, found)) = lists.find(|list| list.1 != width)
        {
            return Err(Fault::Ragged { row: self.row + i, name: name(), found, width }.into());
        }
        let values = values.map_err(|(at, value)| Rounded {
            row: row_at(at),
            column: self.column.place,
            value,
        })?;
        self.row += rows;
        Ok(values)
    }

    /// The values that are not null, or the place and value of an integer that would be rounded.
    fn convert(&mut self, rows: usize) -> Result<Result<Vec<f64>, (usize, i128)>, Cause> {
        use ColumnReader::*;
        let (levels, unsigned, scale) =
            (&mut self.levels, self.column.is_unsigned(), self.column.scale());
        let from_bytes = |bytes: &[u8]| match (bytes, scale) {
            (&[low, high], None) => f16::from_le_bytes([low, high]).to_f64(),
            // A decimal: two's complement, with the highest byte first.
            _ => {
                let sign = -f64::from(bytes.first().is_some_and(|&byte| byte >= 128));
                bytes.iter().fold(sign, |sum, &byte| sum * 256.0 + f64::from(byte))
            }
        };
        let mut values = match &mut self.reader {
            DoubleColumnReader(r) => levels.read(r, rows)?,
            FloatColumnReader(r) => map(levels.read(r, rows)?, f64::from),
            BoolColumnReader(r) => map(levels.read(r, rows)?, f64::from),
            Int32ColumnReader(r) if unsigned => map(levels.read(r, rows)?, |x| f64::from(x as u32)),
            Int32ColumnReader(r) => map(levels.read(r, rows)?, f64::from),
            Int64ColumnReader(r) if scale.is_some() => map(levels.read(r, rows)?, |x| x as f64),
            Int64ColumnReader(r) => {
                let convert = |(at, x): (usize, i64)| {
                    let wide = x as u64;
                    if unsigned { exactly(wide, wide as f64) } else { exactly(x, x as f64) }
                        .map_err(|value| (at, value))
                };
                return Ok(levels.read(r, rows)?.into_iter().enumerate().map(convert).collect());
            }
            ByteArrayColumnReader(r) => map(levels.read(r, rows)?, |x| from_bytes(x.data())),
            FixedLenByteArrayColumnReader(r) => {
                map(levels.read(r, rows)?, |x| from_bytes(x.data()))
            }
            Int96ColumnReader(_) => return Err(Fault::NotNumbers(self.column.name.clone()).into()),
        };
        if let Some(scale) = scale {
            values.iter_mut().for_each(|value| *value /= scale);
        }
        Ok(Ok(values))
    }

    /// Appends the next `rows` to `labels`, nulls as empty labels.
    pub fn labels(&mut self, rows: usize, labels: &mut Labels) -> Result<(), Cause> {
        use ColumnReader::*;
        let column = self.column;
        if column.is_real() || column.scale().is_some() {
            let values = self.convert(rows)?.unwrap_or_default();
            return Ok(self.push(values, labels, |to, x| {
                crate::labels::push_number(to, x, column.is_narrow())
            })?);
        }
        let (descriptor, levels) = (&column.descriptor, &mut self.levels);
        let nanoseconds = matches!(
            descriptor.logical_type_ref(),
            Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS
        );
        let fields = match &mut self.reader {
            ByteArrayColumnReader(r) => {
                let values = levels.read(r, rows)?;
                let push = |to: &mut Labels, x: parquet::data_type::ByteArray| {
                    to.push(&String::from_utf8_lossy(x.data()))
                };
                return Ok(self.push(values, labels, push)?);
            }
            FixedLenByteArrayColumnReader(r) => map(levels.read(r, rows)?, |x| {
                Field::Str(x.data().iter().map(|byte| format!("{byte:02x}")).collect())
            }),
            BoolColumnReader(r) => {
                map(levels.read(r, rows)?, |x| Field::Str(if x { "True" } else { "False" }.into()))
            }
            Int32ColumnReader(r) => {
                map(levels.read(r, rows)?, |x| Field::convert_int32(descriptor, x))
            }
            Int64ColumnReader(r) if nanoseconds => {
                map(levels.read(r, rows)?, |x| Field::TimestampMicros(x.div_euclid(1000)))
            }
            Int64ColumnReader(r) => {
                map(levels.read(r, rows)?, |x| Field::convert_int64(descriptor, x))
            }
            Int96ColumnReader(r) => {
                map(levels.read(r, rows)?, |x| Field::convert_int96(descriptor, x))
            }
            FloatColumnReader(r) => map(levels.read(r, rows)?, Field::Float),
            DoubleColumnReader(r) => map(levels.read(r, rows)?, Field::Double),
        };
        Ok(self.push(fields, labels, |to, field| match field {
            Field::Str(text) => to.push(&text),
            Field::Int(x) => to.push(itoa::Buffer::new().format(x)),
            Field::Long(x) => to.push(itoa::Buffer::new().format(x)),
            other => to.push(&other.to_string()),
        })?)
    }

    fn push<T>(
        &self,
        values: Vec<T>,
        labels: &mut Labels,
        push: impl Fn(&mut Labels, T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (full, mut values) = (self.column.descriptor.max_def_level(), values.into_iter());
        if full == 0 {
            return values.try_for_each(|value| push(labels, value));
        }
        self.levels.defined.iter().try_for_each(|&level| {
            match (level == full).then(|| values.next()).flatten() {
                Some(value) => push(labels, value),
                None => labels.push(""),
            }
        })
    }
}

fn map<S, T>(values: Vec<S>, convert: impl Fn(S) -> T) -> Vec<T> {
    values.into_iter().map(convert).collect()
}
