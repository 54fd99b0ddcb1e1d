//! The choice of delimiter: the one that puts the most digits into cells that are numbers.

use std::collections::BTreeMap;

use super::cell::Cell;
use super::records::{Records, Row};
use crate::error::Cause;

/// Rows enough to outnumber any titles.
const SAMPLE_ROWS: usize = 2000;

/// The first rows of a file.
pub(super) struct Sample<'a> {
    pub text: &'a [u8],
    pub rows: Vec<Row>,
    /// Whether a `sep=` line gave the delimiter.
    pub declared: bool,
    /// What ended the rows early, if anything.
    fault: Option<Cause>,
}

/// The delimiter of `text`, unless one was `declared`, and its first rows.
pub(super) fn choose(text: &[u8], declared: Option<u8>) -> Result<(u8, Sample<'_>), Cause> {
    let (delimiter, mut sample) = match declared {
        Some(delimiter) => (delimiter, Sample { declared: true, ..Sample::new(text, delimiter) }),
        None => guess(text),
    };
    // Otherwise the full pass meets the fault again, unless it came of cutting the text short.
    match sample.fault.take() {
        Some(fault) if sample.typical().is_empty() => Err(fault),
        _ => Ok((delimiter, sample)),
    }
}

/// The same for an edge list, which may have no numbers: the delimiter must split most rows alike.
pub(super) fn choose_for_edges(text: &[u8], declared: Option<u8>) -> (u8, Sample<'_>) {
    let score = |(delimiter, sample): &(u8, Sample)| {
        let rows = sample.commonest();
        let all = sample.rows.iter().filter(|row| !is_edge_remark(row)).count();
        let splits = rows.first().is_some_and(|row| row.len() > 1);
        let digits: usize = rows.iter().map(|row| digits_in_numbers(row, *delimiter)).sum();
        (splits && 2 * rows.len() > all, splits, digits)
    };
    let sample = |delimiter| (delimiter, Sample::new(text, delimiter));
    let guess = || present(text).map(sample).max_by_key(score);
    declared.map(sample).or_else(guess).unwrap_or_else(|| sample(b','))
}

/// The last wins a tie: `1,5;2,5` has decimal commas, and a tab between spaces is a tab.
fn present(text: &[u8]) -> impl Iterator<Item = u8> {
    b" |,;\t".iter().copied().filter(|delimiter| text.contains(delimiter))
}

/// The delimiter that a first line `sep=` gives. That line is blanked out.
pub(super) fn take_declaration(text: &mut [u8]) -> Option<u8> {
    let line = text.split_mut(|&byte| byte == b'\n').next()?;
    let &delimiter = line.strip_prefix(b"\"").unwrap_or(line).strip_prefix(b"sep=")?.first()?;
    line.fill(b' ');
    Some(delimiter)
}

fn guess(text: &[u8]) -> (u8, Sample<'_>) {
    let scored = |delimiter| {
        let sample = Sample::new(text, delimiter);
        let rows = sample.typical();
        rows.first().filter(|row| row.len() > 1)?;
        let digits: usize = rows.iter().map(|row| digits_in_numbers(row, delimiter)).sum();
        Some((digits, delimiter, sample))
    };
    match present(text).filter_map(scored).max_by_key(|&(digits, ..)| digits) {
        Some((_, delimiter, sample)) => (delimiter, sample),
        // In a single column, a stray comma is then a ragged row and not a decimal mark.
        None => (b',', Sample::new(text, b',')),
    }
}

fn digits_in_numbers(row: &Row, delimiter: u8) -> usize {
    let mut digits = 0;
    for text in row.cells() {
        match Cell::of(text) {
            Cell::Number(_) | Cell::Comma(_) => {
                digits += text.iter().filter(|byte| byte.is_ascii_digit()).count();
            }
            // Labels hold spaces and numbers, so spaces beat a delimiter only on pure numbers.
            Cell::Word if delimiter == b' ' => return 0,
            // The split has cut through a quoted cell of a comma-separated row.
            _ if delimiter != b',' && text.windows(2).any(|w| w == b",\"") => return 0,
            _ => {}
        }
    }
    digits
}

impl<'a> Sample<'a> {
    fn new(text: &'a [u8], delimiter: u8) -> Self {
        let mut sample = Self { text, rows: Vec::new(), declared: false, fault: None };
        let (mut records, mut row) = (Records::new(text, delimiter), Row::default());
        let mut counted = 0;
        while counted < SAMPLE_ROWS {
            match records.next(&mut row) {
                Ok(true) => sample.rows.push(row.clone()),
                ended => return Self { fault: ended.err(), ..sample },
            }
            counted += usize::from(!is_remark(&row));
        }
        sample
    }

    /// The rows of the commonest length, remarks aside.
    pub fn commonest(&self) -> Vec<&Row> {
        let mut by_length = BTreeMap::<_, Vec<&Row>>::new();
        for row in self.rows.iter().filter(|row| !is_edge_remark(row)) {
            by_length.entry(row.len()).or_default().push(row);
        }
        // On a tie the later rows win, since titles come first.
        let weight = |rows: &Vec<&Row>| (rows.len(), rows.last().map(|row| row.line()));
        by_length.into_values().max_by_key(weight).unwrap_or_default()
    }

    /// The rows that hold a number and have the commonest length among such rows.
    pub fn typical(&self) -> Vec<&Row> {
        let mut by_length = BTreeMap::<_, Vec<&Row>>::new();
        for row in &self.rows {
            if row.cells().any(|text| Cell::of(text).is_numeric()) {
                by_length.entry((!is_remark(row), row.len())).or_default().push(row);
            }
        }
        // Remarks count only if there is nothing else: the labels may all start with "# ".
        let commonest = by_length.into_iter().max_by_key(|((plain, _), rows)| (*plain, rows.len()));
        commonest.map(|(_, rows)| rows).unwrap_or_default()
    }
}

/// Edge lists also have remarks that start with `%`.
pub(super) fn is_edge_remark(row: &Row) -> bool {
    is_remark(row) || matches!(row.cell(0), [b'%'] | [b'%', b' ' | b'\t' | b'%', ..])
}

/// Whether the row starts with `#` as comments do, and not as `#3` or `#ff0000` does.
pub(super) fn is_remark(row: &Row) -> bool {
    matches!(row.cell(0), [b'#'] | [b'#', b' ' | b'\t' | b'#' | b'!', ..])
}
