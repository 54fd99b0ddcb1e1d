//! Delimited text, in one pass: tables, edge lists and Matrix Market files.
//!
//! The start of the file settles the delimiter, the header and what each column is. Every row is
//! then held to that layout: one thread splits records while the others turn them into numbers.

mod body;
mod cell;
mod delimiter;
mod edge_header;
mod edge_list;
mod fault;
mod header;
mod layout;
mod marks;
mod mtx;
mod records;
mod write;

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Table;
use crate::error::Cause;
use crate::reading::Request;
use body::Body;
use edge_list::EdgeList;
pub(crate) use fault::Fault;
use layout::Layout;
pub(crate) use mtx::{Fault as MtxFault, read as read_mtx};
use records::{MAX_LINE, Newlines, Records};
pub(crate) use write::write;

pub(crate) fn read(source: impl Read + Send, request: Request) -> Result<Table, Cause> {
    let mut text = decode(source);
    let (mut start, whole_lines) = read_start(&mut text)?;
    if start.is_empty() {
        return Err(Cause::Empty);
    }
    let declared = delimiter::take_declaration(&mut start[..whole_lines]);
    let (top, text) = (&start[..whole_lines], start.as_slice().chain(text));
    if request.options.graph
        && let Some(list) = EdgeList::infer(top, declared, request.options)?
    {
        return list.read(text, request);
    }
    let (delimiter, sample) = delimiter::choose(top, declared)?;
    let mut body =
        Body::new(Layout::infer(delimiter, &sample, request.options.row_numbers)?, request)?;
    Records::new(text, delimiter).for_each(|rows| body.extend(rows))?;
    body.finish()
}

/// UTF-8 with LF for line ends.
fn decode(source: impl Read + Send) -> impl Read + Send {
    Newlines::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source))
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
