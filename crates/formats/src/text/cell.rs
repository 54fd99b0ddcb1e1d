//! What one cell holds, and what its cells make of a column.

/// What programs write for a missing value, besides the spellings of NaN and infinity.
const MISSING: [&str; 17] = [
    "NA", "N/A", "n/a", "<NA>", "NULL", "null", "None", "?", "-", ".", "#N/A", "#NUM!", "#REF!",
    "#NAME?", "#NULL!", "#VALUE!", "#DIV/0!",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    /// A finite number, with a decimal point or no mark.
    Number(f64),
    /// A finite number, if its comma is a decimal mark.
    Comma(f64),
    /// A quantity such as `12%` or `1,234.5`. It is refused, so that its column cannot pass for
    /// text and drop out of the features.
    Decorated,
    /// NA, NaN, infinity and the like.
    Missing,
    Empty,
    Word,
}

impl Cell {
    #[inline]
    pub fn of(text: &[u8]) -> Self {
        match fast_float2::parse::<f64, _>(text) {
            Ok(value) if value.is_finite() => Self::Number(value),
            Ok(_) => Self::Missing,
            Err(_) => Self::unusual(text),
        }
    }

    fn unusual(text: &[u8]) -> Self {
        if text.is_empty() {
            return Self::Empty;
        }
        if MISSING.iter().any(|mark| mark.as_bytes() == text) {
            return Self::Missing;
        }
        if text[0].is_ascii_alphabetic() {
            return Self::Word;
        }
        match respelled(text) {
            Some(value) if !value.is_finite() => Self::Missing,
            Some(value) if text.contains(&b',') => Self::Comma(value),
            Some(value) => Self::Number(value),
            None if is_decorated(&String::from_utf8_lossy(text)) => Self::Decorated,
            None => Self::Word,
        }
    }

    /// Whether the writer meant a number.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number(_) | Self::Comma(_) | Self::Decorated)
    }
}

/// Reads a decimal comma, a typographic minus, and Fortran's `1.0D+00`.
fn respelled(text: &[u8]) -> Option<f64> {
    let (sign, text) = text.strip_prefix("−".as_bytes()).map_or((1.0, text), |rest| (-1.0, rest));
    let mut buffer = [0; 64];
    let plain = buffer.get_mut(..text.len())?;
    for (plain, &byte) in plain.iter_mut().zip(text) {
        *plain = match byte {
            b',' => b'.',
            // Without a point, `1D4` is more likely a name.
            b'D' | b'd' if text.contains(&b'.') => b'e',
            _ => byte,
        };
    }
    fast_float2::parse::<f64, _>(plain).ok().map(|value| sign * value)
}

fn is_decorated(text: &str) -> bool {
    let core = text.trim_matches(|c: char| c.is_whitespace() || "+-−–$€£¥%°()'\"".contains(c));
    let grouping = |c: char| c.is_whitespace() || ".,'’".contains(c);
    // Several points make a date or a version, unless they set off thousands.
    let dotted = core.matches('.').count() > 1
        && core.split('.').skip(1).any(|group| group.find(',').unwrap_or(group.len()) != 3);
    core.contains(|c: char| c.is_ascii_digit())
        && core.chars().all(|c| c.is_ascii_digit() || grouping(c))
        && !dotted
}

/// Whether the one comma in a number could set off thousands, as in `12,345`.
pub(super) fn may_group_thousands(text: &[u8]) -> bool {
    let start = text.iter().position(|&byte| byte.is_ascii_digit() || byte == b',').unwrap_or(0);
    match &text[start..] {
        [b'1'..=b'9', rest @ .., b',', a, b, c] => {
            rest.len() <= 2 && [a, b, c].into_iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// Whether `text` is an integer that its `value` does not equal.
#[inline]
pub(super) fn is_rounded<'a>(text: impl Fn() -> &'a [u8], value: f64) -> bool {
    let integer = || str::from_utf8(text()).ok()?.parse().ok();
    value.abs() >= (1u64 << 53) as f64 && integer().is_some_and(|n| !crate::dense::is_exact(n))
}

/// The value of a cell that holds only digits.
pub(super) fn whole(text: &[u8]) -> Option<u64> {
    str::from_utf8(text).ok()?.parse().ok()
}

#[inline]
pub(super) fn trim(text: &[u8]) -> &[u8] {
    let text = text.trim_ascii();
    if text.first().is_none_or(u8::is_ascii) && text.last().is_none_or(u8::is_ascii) {
        return text;
    }
    // Cells pasted from a web page end in no-break spaces.
    str::from_utf8(text).map_or(text, |text| text.trim().as_bytes())
}

/// The kinds of cell seen in a column.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    numbers: usize,
    words: usize,
    missing: usize,
}

impl Tally {
    pub fn add(&mut self, cell: Cell) {
        self.numbers += usize::from(cell.is_numeric());
        self.words += usize::from(cell == Cell::Word);
        self.missing += usize::from(cell == Cell::Missing);
    }

    /// One number to three words is enough: a numeric column wrongly refused costs a message, but
    /// one wrongly taken for text changes the result.
    pub fn is_numeric(self) -> bool {
        self.numbers > 0 && 3 * self.numbers >= self.words
    }

    pub fn is_all_missing(self) -> bool {
        self.words == 0 && self.missing > 0
    }
}
