//! Rows to Parquet, one row group of a few megabytes at a time.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use heatwalk_store::Rows;
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::Type;

use super::schema::UNNAMED;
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
        rows.read(first, &mut values);
        let mut group = file.next_row_group()?;
        for labels in labels {
            put::<ByteArrayType>(&mut group, span.clone().map(|i| ByteArray::from(labels.get(i))))?;
        }
        for (j, dtype) in dtypes.iter().enumerate() {
            let column = values[j..].iter().copied().step_by(columns);
            match dtype {
                Dtype::Float64 => put::<DoubleType>(&mut group, column),
                Dtype::Float32 => put::<FloatType>(&mut group, column.map(|x| x as f32)),
                Dtype::Int64 => put::<Int64Type>(&mut group, column.map(|x| x as i64)),
            }?;
        }
        group.close()?;
    }
    Ok(file.into_inner()?.flush()?)
}

fn put<T: DataType>(
    group: &mut SerializedRowGroupWriter<&mut (dyn Write + Send)>,
    values: impl Iterator<Item = T::T>,
) -> Result<()> {
    let mut column = group.next_column()?.ok_or(ParquetError::General("no such column".into()))?;
    column.typed::<T>().write_batch(&values.collect::<Vec<_>>(), None, None)?;
    column.close()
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
