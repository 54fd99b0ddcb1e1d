//! [`Marks`]: cells to numbers, under the rule that a file has one decimal mark.

use super::cell::{Cell, is_rounded, may_group_thousands};
use super::fault::{Fault, Place};

/// The decimal marks seen so far.
#[derive(Default)]
pub(super) struct Marks {
    point_line: Option<u64>,
    comma: Option<Place>,
    /// Whether some comma cannot be a thousands separator.
    comma_is_decimal: bool,
}

impl Marks {
    /// The number in a `cell`. Its `text` and `place` are seldom needed.
    #[inline]
    pub fn read<'a>(
        &mut self,
        cell: Cell,
        text: impl Fn() -> &'a [u8],
        place: impl Fn() -> Place,
    ) -> Result<f64, Fault> {
        match cell {
            Cell::Number(value) if is_rounded(&text, value) => Err(Fault::Rounded(place())),
            Cell::Number(value) => {
                if self.point_line.is_none() && text().contains(&b'.') {
                    self.point_line = Some(place().line);
                }
                Ok(value)
            }
            Cell::Comma(value) => {
                self.comma.get_or_insert_with(place);
                self.comma_is_decimal = self.comma_is_decimal || !may_group_thousands(text());
                Ok(value)
            }
            other => Err(Fault::of(other, place())),
        }
    }

    #[inline]
    pub fn end_row(&mut self) -> Result<(), Fault> {
        if let Some(line) = self.point_line
            && let Some(comma) = self.comma.take()
        {
            return Err(Fault::MixedMarks(comma, line));
        }
        Ok(())
    }

    pub fn finish(self, delimiter: u8) -> Result<(), Fault> {
        // Semicolons are the sign of a locale whose comma is decimal.
        match self.comma {
            Some(comma) if !self.comma_is_decimal && delimiter != b';' => {
                Err(Fault::Thousands(comma))
            }
            _ => Ok(()),
        }
    }
}
