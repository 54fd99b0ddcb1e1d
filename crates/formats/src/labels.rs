//! The names of label columns, and numbers that are carried as labels.

use heatwalk_store::{Error, Labels};

/// The name of a column that has none.
pub(crate) fn default_name(column: usize) -> String {
    format!("column_{}", column + 1)
}

/// Whether the `name` of this `column` of a header makes it the index of pandas or R.
pub(crate) fn is_index(column: usize, name: &str) -> bool {
    // pandas gives an index the second name when it reads a file and writes it again.
    (column == 0 && name.is_empty()) || name.starts_with("Unnamed: 0")
}

/// Adds a number; if it `was_narrow`, without the digits that come of widening an `f32`.
pub(crate) fn push_number(labels: &mut Labels, value: f64, was_narrow: bool) -> Result<(), Error> {
    let narrow = value as f32;
    if value.fract() == 0.0 && value.abs() < 1e19 {
        labels.push(itoa::Buffer::new().format(value as i128))
    } else if was_narrow && f64::from(narrow) == value {
        labels.push(ryu::Buffer::new().format(narrow))
    } else {
        labels.push(ryu::Buffer::new().format(value))
    }
}
