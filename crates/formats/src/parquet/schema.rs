//! What each column of a Parquet file is, by its type and by what pandas noted about it.

use parquet::basic::{ConvertedType as Converted, LogicalType, Type};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};
use serde_json::Value;

/// The name under which pandas stores an index that has none.
pub(super) const UNNAMED: &str = "__index_level_0__";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Feature,
    Label,
    /// The index of pandas.
    Index,
    /// A map, or a list of anything but numbers.
    Nested,
}

pub(super) struct Column {
    /// Its place among the file's columns.
    pub place: usize,
    pub name: String,
    pub role: Role,
    pub descriptor: ColumnDescPtr,
}

pub(super) fn columns(file: &FileMetaData) -> Vec<Column> {
    let noted = file.key_value_metadata().into_iter().flatten().find(|pair| pair.key == "pandas");
    let noted = noted.and_then(|pair| serde_json::from_str(pair.value.as_ref()?).ok());
    let pandas: Value = noted.unwrap_or_default();
    let list = |key| pandas[key].as_array().into_iter().flatten();
    let index: Vec<_> = list("index_columns").filter_map(Value::as_str).collect();
    let categorical = list("columns").filter(|column| column["pandas_type"] == "categorical");
    let categorical: Vec<_> = categorical.filter_map(|c| c["field_name"].as_str()).collect();

    let schema = file.schema_descr();
    let column = |(place, descriptor): (usize, &ColumnDescPtr)| {
        let (root, depth) = (schema.get_column_root(place), descriptor.max_rep_level());
        let name = if depth == 0 { descriptor.path().string() } else { root.name().into() };
        let shares_root = |other: usize| {
            other < schema.num_columns()
                && schema.get_column_root_idx(other) == schema.get_column_root_idx(place)
        };
        let is_plain_list =
            depth == 1 && ![place.wrapping_sub(1), place + 1].map(shares_root).contains(&true);
        let role = match (depth, is_number(descriptor)) {
            (1.., true) if is_plain_list => Role::Feature,
            (1.., _) => Role::Nested,
            _ if name.starts_with("__index_level_") || index.contains(&&*name) => Role::Index,
            _ if name.starts_with("Unnamed: 0") => Role::Index,
            (_, true) if !categorical.contains(&&*name) => Role::Feature,
            _ => Role::Label,
        };
        let name = if name == UNNAMED { String::new() } else { name };
        Column { place, name, role, descriptor: descriptor.clone() }
    };
    schema.columns().iter().enumerate().map(column).collect()
}

/// Booleans, dates and times are not, as they are not in text.
fn is_number(column: &ColumnDescriptor) -> bool {
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Float16 | LogicalType::Integer(_)), _) | (_, Converted::DECIMAL) => true,
        (Some(_), _) | (_, Converted::DATE | Converted::TIME_MILLIS | Converted::TIME_MICROS) => {
            false
        }
        (_, Converted::TIMESTAMP_MILLIS | Converted::TIMESTAMP_MICROS) => false,
        _ => {
            matches!(column.physical_type(), Type::INT32 | Type::INT64 | Type::FLOAT | Type::DOUBLE)
        }
    }
}

impl Column {
    pub fn is_list(&self) -> bool {
        self.descriptor.max_rep_level() > 0
    }

    pub fn is_number(&self) -> bool {
        is_number(&self.descriptor)
    }

    pub fn is_real(&self) -> bool {
        self.is_number() && !matches!(self.descriptor.physical_type(), Type::INT32 | Type::INT64)
    }

    pub fn is_boolean(&self) -> bool {
        self.descriptor.physical_type() == Type::BOOLEAN
    }

    pub fn is_unsigned(&self) -> bool {
        matches!(self.descriptor.converted_type(), Converted::UINT_32 | Converted::UINT_64)
    }

    /// The power of ten that a decimal's stored integer is divided by.
    pub fn scale(&self) -> Option<f64> {
        (self.descriptor.converted_type() == Converted::DECIMAL)
            .then(|| 10f64.powi(self.descriptor.type_scale()))
    }

    /// Whether every value is exact as an `f32`.
    pub fn is_narrow(&self) -> bool {
        use Converted::{INT_8, INT_16, UINT_8, UINT_16};
        matches!(self.descriptor.physical_type(), Type::FLOAT | Type::BOOLEAN)
            || matches!(self.descriptor.converted_type(), INT_8 | INT_16 | UINT_8 | UINT_16)
            || self.descriptor.logical_type_ref() == Some(&LogicalType::Float16)
    }
}
