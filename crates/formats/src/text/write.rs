//! Rows to delimited text, with labels that a spreadsheet does not evaluate.

use std::io::{self, Write};

use heatwalk_store::Rows;

use crate::chunks::write_rows;
use crate::{Dtype, Labels};

/// Writes a header, and then each row's `labels` and numbers.
pub(crate) fn write(
    out: &mut dyn Write,
    delimiter: u8,
    rows: &dyn Rows,
    dtypes: &[Dtype],
    names: &[String],
    labels: &[Labels],
) -> io::Result<()> {
    let mut header = Vec::new();
    for name in labels.iter().map(Labels::name).chain(names.iter().map(String::as_str)) {
        push_text(&mut header, name);
        header.push(delimiter);
    }
    end_line(&mut header);
    out.write_all(&header)?;
    write_rows(out, rows, |row, values, bytes| {
        for column in labels {
            push_text(bytes, column.get(row));
            bytes.push(delimiter);
        }
        let (mut real, mut whole) = (ryu::Buffer::new(), itoa::Buffer::new());
        for (&value, dtype) in values.iter().zip(dtypes) {
            let text = match dtype {
                Dtype::Float64 => real.format(value),
                Dtype::Float32 => real.format(value as f32),
                Dtype::Int64 => whole.format(value as i64),
            };
            bytes.extend_from_slice(text.as_bytes());
            bytes.push(delimiter);
        }
        end_line(bytes);
    })
}

/// Turns the delimiter after a line's last cell into its end.
fn end_line(bytes: &mut [u8]) {
    if let Some(last) = bytes.last_mut() {
        *last = b'\n';
    }
}

/// Appends a cell that a spreadsheet shows as it is and does not evaluate.
fn push_text(bytes: &mut Vec<u8>, text: &str) {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.parse().is_ok_and(f64::is_finite);
    // Any delimiter counts, since the spreadsheet's locale decides which one it splits at.
    let quoted = text.contains([',', ';', '\t', '"', '\n', '\r']);
    bytes.extend(quoted.then_some(b'"'));
    bytes.extend(formula.then_some(b'\''));
    if quoted {
        bytes.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        bytes.push(b'"');
    } else {
        bytes.extend_from_slice(text.as_bytes());
    }
}
