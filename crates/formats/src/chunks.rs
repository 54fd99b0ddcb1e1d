//! Rows on their way out: computed and encoded in parallel, and written in order, a few megabytes
//! at a time.

use std::io::{self, Write};

use heatwalk_store::Rows;
use rayon::prelude::*;

/// The numbers that one task encodes.
const CHUNK: usize = 1 << 14;

/// The tasks in flight, which bound the memory used.
const BATCH: usize = 32;

/// Writes the bytes that `encode` appends for each row, given its number and its values.
pub(crate) fn write_rows(
    out: &mut dyn Write,
    rows: &dyn Rows,
    encode: impl Fn(usize, &[f64], &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let (count, columns) = rows.shape();
    let height = CHUNK.div_ceil(columns.max(1));
    let mut buffers = vec![(Vec::new(), Vec::new()); BATCH];
    for start in (0..count).step_by(height * BATCH) {
        let buffers = &mut buffers[..BATCH.min((count - start).div_ceil(height))];
        buffers.par_iter_mut().enumerate().for_each(|(i, (values, bytes))| {
            let first = start + i * height;
            let height = height.min(count - first);
            values.resize(height * columns, 0.0);
            rows.read(first, values);
            bytes.clear();
            for row in 0..height {
                encode(first + row, &values[row * columns..][..columns], bytes);
            }
        });
        buffers.iter().try_for_each(|(_, bytes)| out.write_all(bytes))?;
    }
    out.flush()
}

/// As [`Rows::read`], but in parallel, since a result's rows are computed as they are read.
pub(crate) fn read_rows(rows: &dyn Rows, first: usize, out: &mut [f64]) {
    let columns = rows.shape().1.max(1);
    let height = CHUNK.div_ceil(columns);
    let chunks = out.par_chunks_mut(height * columns).enumerate();
    chunks.for_each(|(i, out)| rows.read(first + i * height, out));
}
