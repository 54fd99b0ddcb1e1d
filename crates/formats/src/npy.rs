//! NumPy's `.npy` arrays, read in place: the header picks one typed loop, which converts rows to
//! `f64` as they are asked for.

use half::f16;
use heatwalk_store::{Mapped, Rows};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// The header of a plain array takes 128 bytes; NumPy itself stops at 10,000.
const MAX_HEADER: usize = 1 << 16;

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
    Dimensions(Vec<u64>),
    #[error("the array has {0} rows but no columns; a point needs at least one")]
    NoColumns(u64),
}

const STRUCTURED: Fault = Fault::Type("structured records");

/// Fills `out` with the rows from the given one on.
type Convert = fn(&Matrix, usize, &mut [f64]);

/// A mapped file whose data is known to be all there.
#[derive(Debug)]
pub(crate) struct Matrix {
    file: Mapped,
    start: usize,
    rows: usize,
    columns: usize,
    by_column: bool,
    convert: Convert,
}

impl Matrix {
    pub fn new(file: Mapped) -> Result<Self, Fault> {
        let start = header_length(&file)?;
        // The parser's own messages run over several lines and quote the damaged bytes.
        let header = NpyHeader::from_reader(&file[..start])
            .map_err(|_| Fault::Header("it gives no valid type, order and shape".into()))?;
        let (size, convert) = conversion(&header.dtype())?;
        let (rows, columns) = match *header.shape() {
            [rows] => (rows, 1),
            [rows, 0] => return Err(Fault::NoColumns(rows)),
            [rows, columns] => (rows, columns),
            _ => return Err(Fault::Dimensions(header.shape().to_vec())),
        };
        let data = (u128::from(rows) * u128::from(columns)).saturating_mul(size.into());
        let needed = data.saturating_add(start as u128);
        match (usize::try_from(rows), usize::try_from(columns)) {
            (Ok(rows), Ok(columns)) if needed <= file.len() as u128 => {
                let by_column = header.order() == Order::Fortran;
                Ok(Self { file, start, rows, columns, by_column, convert })
            }
            _ => Err(Fault::Truncated { needed, size: file.len() }),
        }
    }

    #[inline]
    fn gather<const N: usize>(&self, first: usize, out: &mut [f64], f: impl Fn([u8; N]) -> f64) {
        let (items, _) = self.file[self.start..].as_chunks::<N>();
        if !self.by_column {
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
}

/// Where the data starts. Also stops what npyz takes on trust: it allocates the stated length,
/// takes exponential time on nested brackets, and multiplies the shape unchecked.
fn header_length(file: &[u8]) -> Result<usize, Fault> {
    let truncated = |needed| Fault::Truncated { needed, size: file.len() };
    let (prefix, length) = match *file.strip_prefix(MAGIC).ok_or(Fault::Magic)? {
        [1, 0, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [2 | 3, 0, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d])),
        [major, minor, _, _, _, _, ..] => {
            return Err(Fault::Header(format!("version {major}.{minor} is not 1.0, 2.0 or 3.0")));
        }
        _ => return Err(truncated(12)),
    };
    let text = file[prefix..].get(..length as usize);
    let text = text.ok_or(truncated(prefix as u128 + u128::from(length)))?;
    if text.len() > MAX_HEADER {
        return Err(Fault::Header(format!("{length} bytes, over the limit of {MAX_HEADER}")));
    }
    if text.windows(2).any(|pair| pair == b"[(") {
        return Err(STRUCTURED);
    }
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 4 {
        return Err(Fault::Header("too many brackets".into()));
    }
    String::from_utf8_lossy(text)
        .split(|c: char| !c.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .try_fold(1u64, |product, digits| product.checked_mul(digits.parse::<u64>().ok()?.max(1)))
        .ok_or_else(|| Fault::Header("it claims more data than any file holds".into()))?;
    Ok(prefix + text.len())
}

/// The size of an element, and the loop that reads its type.
fn conversion(dtype: &DType) -> Result<(u64, Convert), Fault> {
    let DType::Plain(dtype) = dtype else { return Err(STRUCTURED) };
    macro_rules! from {
        ($type:ty) => {
            from!($type, |x| x as f64)
        };
        ($type:ty, $widen:expr) => {
            if dtype.endianness() == Endianness::Big {
                |m, first, out| m.gather(first, out, |b| $widen(<$type>::from_be_bytes(b)))
            } else {
                |m, first, out| m.gather(first, out, |b| $widen(<$type>::from_le_bytes(b)))
            }
        };
    }
    let refuse = |what| Err(Fault::Type(what));
    let convert: Convert = match (dtype.type_char(), dtype.size_field()) {
        (TypeChar::Bool, 1) => from!(u8, |x| f64::from(x != 0)),
        (TypeChar::Int, 1) => from!(i8),
        (TypeChar::Int, 2) => from!(i16),
        (TypeChar::Int, 4) => from!(i32),
        (TypeChar::Int, 8) => from!(i64),
        (TypeChar::Uint, 1) => from!(u8),
        (TypeChar::Uint, 2) => from!(u16),
        (TypeChar::Uint, 4) => from!(u32),
        (TypeChar::Uint, 8) => from!(u64),
        (TypeChar::Float, 2) => from!(f16, f16::to_f64),
        (TypeChar::Float, 4) => from!(f32),
        (TypeChar::Float, 8) => from!(f64),
        (TypeChar::Float, _) => return refuse("long doubles, whose layout varies by machine"),
        (TypeChar::Complex, _) => return refuse("complex numbers"),
        (TypeChar::DateTime | TypeChar::TimeDelta, _) => return refuse("datetimes or durations"),
        (TypeChar::ByteStr | TypeChar::UnicodeStr, _) => return refuse("text"),
        (TypeChar::Object, _) => return refuse("pickled Python objects"),
        _ => return refuse("raw bytes"),
    };
    Ok((dtype.size_field(), convert))
}

/// The version 1.0 header of a C-ordered array of little-endian floats of `size` bytes.
pub(crate) fn header((rows, columns): (usize, usize), size: usize) -> Vec<u8> {
    let text =
        format!("{{'descr': '<f{size}', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    // Any shape fits in 128 bytes, which also aligns the data as NumPy does.
    [MAGIC, &[1, 0, 118, 0], format!("{text:117}\n").as_bytes()].concat()
}
