//! Rows to a `.npy` array.

use std::io::{self, Write};

use heatwalk_store::Rows;

use super::MAGIC;
use crate::Dtype;
use crate::chunks::write_rows;

pub(crate) fn write(out: &mut dyn Write, rows: &dyn Rows, dtype: Dtype) -> io::Result<()> {
    out.write_all(&header(rows.shape(), dtype))?;
    write_rows(out, rows, |_, values, bytes| match dtype {
        Dtype::Float64 => bytes.extend(values.iter().flat_map(|x| x.to_le_bytes())),
        Dtype::Float32 => bytes.extend(values.iter().flat_map(|&x| (x as f32).to_le_bytes())),
        Dtype::Int64 => bytes.extend(values.iter().flat_map(|&x| (x as i64).to_le_bytes())),
    })
}

/// The version 1.0 header of a little-endian array in C order.
fn header((rows, columns): (usize, usize), dtype: Dtype) -> Vec<u8> {
    let code = match dtype {
        Dtype::Float64 => "<f8",
        Dtype::Float32 => "<f4",
        Dtype::Int64 => "<i8",
    };
    let text =
        format!("{{'descr': '{code}', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    // Any shape fits in 128 bytes, which also aligns the data as NumPy does.
    [MAGIC, &[1, 0, 118, 0], format!("{text:117}\n").as_bytes()].concat()
}
