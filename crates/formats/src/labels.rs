//! Numbers that are carried as labels.

use heatwalk_store::{Error, Labels};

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
