//! The shapes of input that a fit refuses before it reads a value.

use heatwalk_store::Rows;

use crate::{DiffusionMap, Error};

/// Indices are 32 bits wide, with a few values to spare.
const MOST_ROWS: usize = 4_000_000_000;

/// The most coordinates that a point has once it is prepared.
const MOST_COLUMNS: usize = 1 << 22;

impl DiffusionMap {
    /// The shape of `points`, if nothing in it or in the options rules a fit out.
    pub(crate) fn check_against(&self, points: &dyn Rows) -> Result<(usize, usize), Error> {
        self.check()?;
        let shape @ (rows, columns) = check_shape(points)?;
        if self.precomputed.is_some() && rows != columns {
            return Err(Error::NotSquare { rows, columns });
        }
        if self.precomputed.is_some() && points.sparse().is_some() && self.size(points).n < rows {
            return Err(Error::SampledGraph);
        }
        self.recipe.check(rows, columns)?;
        if self.size(points).dim > MOST_COLUMNS {
            return Err(Error::TooManyColumns { columns, limit: MOST_COLUMNS });
        }
        self.columns(self.size(points).n)?;
        self.neighbor_count(self.size(points).n)?;
        Ok(shape)
    }
}

/// The numbers of rows and columns, if a fit can take them.
pub(crate) fn check_shape(rows: &dyn Rows) -> Result<(usize, usize), Error> {
    match rows.shape() {
        (rows, columns) if rows == 0 || columns == 0 => Err(Error::Empty { rows, columns }),
        (1, _) => Err(Error::OnePoint),
        (rows, _) if rows > MOST_ROWS => Err(Error::TooManyRows { rows, limit: MOST_ROWS }),
        shape => Ok(shape),
    }
}
