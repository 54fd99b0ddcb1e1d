//! Rows to Parquet, one row group of a few megabytes at a time, with its columns in parallel.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use heatwalk_store::Rows;
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::column::writer::{ColumnCloseResult, ColumnWriterImpl};
use parquet::data_type::{ByteArrayType, DataType, DoubleType, FloatType, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, Type};
use rayon::prelude::*;

use super::schema::UNNAMED;
use crate::chunks::read_rows;
use crate::{Dtype, Labels};

/// The values in a row group.
const GROUP: usize = 1 << 19;

/// Writes the `labels`, then `rows` under `names` and as `dtypes`, one of each a column.
pub(crate) fn write(
    out: &mut (dyn Write + Send),
    rows: &dyn Rows,
    dtypes: &[Dtype],
    names: &[String],
    labels: &[Labels],
) -> Result<()> {
    let has_index = labels.iter().any(|labels| labels.name().is_empty());
    // Coordinates neither repeat nor compress.
    let properties = WriterProperties::builder()
        .set_dictionary_enabled(false)
        .set_key_value_metadata(has_index.then(|| vec![index_note()]));
    let schema = Arc::new(schema(dtypes, names, labels)?);
    let mut file = SerializedFileWriter::new(out, schema, Arc::new(properties.build()))?;
    let (count, columns) = rows.shape();
    let (height, mut values) = (GROUP.div_ceil((columns + 4 * labels.len()).max(1)), Vec::new());
    for first in (0..count).step_by(height) {
        let span = first..count.min(first + height);
        values.resize(span.len() * columns, 0.0);
        read_rows(rows, first, &mut values);
        let (schema, properties) = (file.schema_descr(), file.properties());
        let chunks = (0..schema.num_columns()).into_par_iter().map(|place| {
            let column = (schema.column(place), properties.clone());
            let Some(j) = place.checked_sub(labels.len()) else {
                return encode::<ByteArrayType>(
                    column,
                    span.clone().map(|i| labels[place].get(i).into()),
                );
            };
            let numbers = values[j..].iter().copied().step_by(columns);
            match dtypes[j] {
                Dtype::Float64 => encode::<DoubleType>(column, numbers),
                Dtype::Float32 => encode::<FloatType>(column, numbers.map(|x| x as f32)),
                Dtype::Int64 => encode::<Int64Type>(column, numbers.map(|x| x as i64)),
            }
        });
        let chunks = chunks.collect::<Result<Vec<_>>>()?;
        let mut group = file.next_row_group()?;
        chunks.into_iter().try_for_each(|(pages, index)| group.append_column(&pages, index))?;
        group.close()?;
    }
    Ok(file.into_inner()?.flush()?)
}

/// The pages of one column of a row group, and what the file's footer says about them.
fn encode<T: DataType>(
    (descriptor, properties): (ColumnDescPtr, WriterPropertiesPtr),
    values: impl Iterator<Item = T::T>,
) -> Result<(Bytes, ColumnCloseResult)> {
    let mut pages = TrackedWrite::new(Vec::new());
    let sink = Box::new(SerializedPageWriter::new(&mut pages));
    let mut column = ColumnWriterImpl::<T>::new(descriptor, properties, sink);
    column.write_batch(&values.collect::<Vec<_>>(), None, None)?;
    let index = column.close()?;
    Ok((pages.into_inner()?.into(), index))
}

fn schema(dtypes: &[Dtype], names: &[String], labels: &[Labels]) -> Result<Type> {
    let field = |name: &str, physical, logical| {
        let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
        field.with_repetition(Repetition::REQUIRED).build().map(Arc::new)
    };
    let mut taken: HashSet<_> = names.iter().cloned().collect();
    let text = labels.iter().map(|labels| {
        let mut name = if labels.name().is_empty() { UNNAMED } else { labels.name() }.to_owned();
        // pyarrow cannot read two columns of one name.
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        field(&name, Physical::BYTE_ARRAY, Some(LogicalType::String))
    });
    let numbers = names.iter().zip(dtypes).map(|(name, dtype)| match dtype {
        Dtype::Float64 => field(name, Physical::DOUBLE, None),
        Dtype::Float32 => field(name, Physical::FLOAT, None),
        Dtype::Int64 => field(name, Physical::INT64, None),
    });
    Type::group_type_builder("schema")
        .with_fields(text.chain(numbers).collect::<Result<_>>()?)
        .build()
}

/// Tells pandas that the unnamed column is the index.
fn index_note() -> KeyValue {
    let note = serde_json::json!({
        "index_columns": [UNNAMED],
        "columns": [{
            "name": null, "field_name": UNNAMED, "pandas_type": "unicode", "numpy_type": "object",
            "metadata": null,
        }],
    });
    KeyValue::new("pandas".into(), note.to_string())
}
