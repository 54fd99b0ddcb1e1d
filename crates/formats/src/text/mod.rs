//! Delimited text, in one pass.
//!
//! The start of the file settles the delimiter, the header and what each column is. Every row is
//! then held to that layout: one thread splits records while another turns them into numbers.

mod body;
mod cell;
mod delimiter;
mod fault;
mod header;
mod layout;
mod records;

use std::fs::File;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use heatwalk_store::Store;

use crate::Table;
use crate::error::Cause;
use body::Body;
pub(crate) use fault::Fault;
use layout::Layout;
use records::{Batch, MAX_LINE, Newlines, Records};

pub(crate) fn read(file: File, store: &Store) -> Result<Table, Cause> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut text = Newlines::new(decoded);
    let (mut start, whole_lines) = read_start(&mut text)?;
    let (delimiter, sample) = delimiter::choose(&mut start[..whole_lines])?;
    let mut body = Body::new(Layout::infer(delimiter, &sample)?, store)?;

    let mut records = Records::new(start.as_slice().chain(text), delimiter);
    let (mut ready, mut next) = (Batch::default(), Batch::default());
    loop {
        let (split, parsed) = rayon::join(|| records.fill(&mut next), || body.extend(&ready));
        parsed?;
        if split.is_err() || next.rows().is_empty() {
            // A fault in the rows before the one that could not be split comes first.
            body.extend(&next)?;
            split?;
            return body.finish();
        }
        std::mem::swap(&mut ready, &mut next);
    }
}

/// Enough of the file to infer its layout from, and how much of that is whole lines.
fn read_start(text: &mut impl Read) -> Result<(Vec<u8>, usize), Cause> {
    const STEP: usize = 1 << 17;
    let (mut start, mut lines) = (Vec::new(), 0);
    loop {
        let read = text.take(STEP as u64).read_to_end(&mut start).map_err(Cause::Read)?;
        let fresh = &start[start.len() - read..];
        if fresh.contains(&0) {
            return Err(Fault::Binary.into());
        }
        lines += fresh.iter().filter(|&&byte| byte == b'\n').count();
        if read < STEP {
            let length = start.len();
            return Ok((start, length));
        }
        // Wide tables make do with fewer lines.
        if lines >= 200 || (lines >= 8 && start.len() >= MAX_LINE / 8) || start.len() > 3 * MAX_LINE
        {
            let last = start.iter().rposition(|&byte| byte == b'\n');
            return Ok((start, last.ok_or(Fault::LongLine(1))?));
        }
    }
}
