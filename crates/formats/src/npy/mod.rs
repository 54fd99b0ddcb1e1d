//! NumPy's `.npy` arrays, read in place: the header picks one typed loop, which converts rows to
//! `f64` as they are asked for.

mod header;
mod write;

use std::ops::{Deref, Range};
use std::sync::Arc;

use heatwalk_store::{Array, Mapped, Rows};
use npyz::{NpyHeader, Order};
use rayon::prelude::*;

use crate::choice::range;
use crate::dense::{Rounded, is_exact};
use crate::error::Cause;
use crate::reading::Request;
use crate::{Table, select, sparse};
use header::{Convert, Wide, conversion, header_length, wide_integer};
pub(crate) use write::write;

const MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("this is not a .npy file; save it with numpy.save, or correct its extension")]
    Magic,
    #[error("the .npy header is damaged ({0}); save the array again")]
    Header(String),
    #[error(
        "the file is truncated: its header needs {needed} bytes, but it has {size}; \
         copy or save it again"
    )]
    Truncated { needed: u128, size: usize },
    #[error("the array holds {0}; save real numbers, such as float64")]
    Type(&'static str),
    #[error("the array is {}-D, with shape {:?}; reshape it to (points, features)", .0.len(), .0)]
    Dimensions(Vec<usize>),
    #[error("the array has {0} rows but no columns; a point needs at least one")]
    NoColumns(usize),
}

/// The bytes of a `.npy` file, which may be a member of an archive.
pub(crate) enum Contents {
    Mapped(Arc<Mapped>, Range<usize>),
    Inflated(Array<u8>),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(file, span) => &file[span.clone()],
            Self::Inflated(bytes) => bytes,
        }
    }
}

impl Contents {
    /// The start of an array of ASCII text, be it bytes or Unicode.
    pub fn word(&self) -> Result<String, Fault> {
        let letters = self[header_length(self)?..].iter().filter(|&&byte| byte != 0);
        Ok(letters.take(16).map(|&byte| char::from(byte)).collect())
    }
}

/// An array whose data is known to be all there. It starts as one column, in the stored order.
pub(crate) struct Matrix {
    file: Contents,
    start: usize,
    sides: Vec<usize>,
    rows: usize,
    columns: usize,
    by_column: bool,
    convert: Convert,
    wide: Option<Wide>,
}

impl Matrix {
    pub fn mapped(file: Mapped) -> Result<Self, Fault> {
        let all = 0..file.len();
        Self::new(Contents::Mapped(Arc::new(file), all))
    }

    pub fn new(file: Contents) -> Result<Self, Fault> {
        let start = header_length(&file)?;
        // The parser's own messages run over several lines and quote the damaged bytes.
        let header = NpyHeader::from_reader(&file[..start])
            .map_err(|_| Fault::Header("it gives no valid type, order and shape".into()))?;
        let (size, convert) = conversion(&header.dtype())?;
        let count = header.shape().iter().product::<u64>();
        let needed = u128::from(count) * u128::from(size) + start as u128;
        if needed > file.len() as u128 {
            return Err(Fault::Truncated { needed, size: file.len() });
        }
        let sides = header.shape().iter().map(|&side| side as usize).collect();
        let (by_column, wide) = (header.order() == Order::Fortran, wide_integer(&header.dtype()));
        Ok(Self { file, start, sides, rows: count as usize, columns: 1, by_column, convert, wide })
    }

    /// The array as points, with the columns that were asked for.
    pub fn into_table(mut self, request: Request) -> Result<Table, Cause> {
        (self.rows, self.columns) = match self.sides[..] {
            [rows] => (rows, 1),
            [rows, 0] => return Err(Fault::NoColumns(rows).into()),
            [0, columns] => sparse::limited(0, columns as u64, 0)?,
            [rows, columns] => (rows, columns),
            _ => return Err(Fault::Dimensions(self.sides).into()),
        };
        let chosen = request.options.columns.as_ref().filter(|_| self.wide.is_some());
        let wanted = chosen.map(|chosen| [&chosen[..], &request.options.keep].concat());
        let used: Option<Vec<_>> =
            wanted.and_then(|all| all.iter().map(|one| range(one)).collect());
        let is_used =
            |j| used.as_ref().is_none_or(|used| used.iter().any(|range| range.contains(&j)));
        if let Some(rounded) = self.first_rounded(is_used) {
            return Err(rounded.into());
        }
        select::apply(Table::of(Box::new(self)), request, &[])
    }

    /// The shape in the header.
    pub fn sides(&self) -> &[usize] {
        &self.sides
    }

    /// The element at `index`, while the array is one column.
    pub fn at(&self, index: &[usize]) -> f64 {
        let (axes, step) = (index.iter().zip(&self.sides), |at, (i, side)| at * side + i);
        sparse::item(self, if self.by_column { axes.rfold(0, step) } else { axes.fold(0, step) })
    }

    /// The first integer that an `f64` would round, in a column that `is_used`.
    pub fn first_rounded(&self, is_used: impl Fn(usize) -> bool + Sync) -> Option<Rounded> {
        let (wide, (rows, columns)) = (self.wide?, self.shape());
        let items = &self.file[self.start..].as_chunks::<8>().0[..rows * columns];
        items.par_iter().enumerate().find_map_first(|(k, &item)| {
            let value = Some(wide(item)).filter(|&value| !is_exact(value))?;
            let (row, column) =
                if self.by_column { (k % rows, k / rows) } else { (k / columns, k % columns) };
            is_used(column).then_some(Rounded { row, column, value })
        })
    }

    #[inline]
    fn gather<const N: usize>(&self, first: usize, out: &mut [f64], f: impl Fn([u8; N]) -> f64) {
        let (items, _) = self.file[self.start..].as_chunks::<N>();
        if !self.by_column || self.columns == 1 {
            let items = &items[first * self.columns..][..out.len()];
            out.iter_mut().zip(items).for_each(|(x, &item)| *x = f(item));
            return;
        }
        // A few rows at a time, so that they stay in cache while the columns are crossed.
        const TILE: usize = 32;
        for (i, tile) in out.chunks_mut(self.columns.saturating_mul(TILE)).enumerate() {
            let height = tile.len() / self.columns;
            for j in 0..self.columns {
                let column = &items[j * self.rows + first + i * TILE..][..height];
                for (row, &item) in column.iter().enumerate() {
                    tile[row * self.columns + j] = f(item);
                }
            }
        }
    }
}

impl Rows for Matrix {
    fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        (self.convert)(self, first, out);
    }

    fn release(&self) {
        if let Contents::Mapped(file, _) = &self.file {
            file.release();
        }
    }
}
