//! What a `.npy` header says: where the data starts, and which loop reads its type.

use half::f16;
use npyz::{DType, Endianness, TypeChar};

use super::{Fault, MAGIC, Matrix};

/// The header of a plain array takes 128 bytes; NumPy itself stops at 10,000.
const MAX_HEADER: usize = 1 << 16;

const STRUCTURED: Fault = Fault::Type("structured records");

/// Fills `out` with the rows from the given one on.
pub(super) type Convert = fn(&Matrix, usize, &mut [f64]);

/// Reads a 64-bit integer.
pub(super) type Wide = fn([u8; 8]) -> i128;

/// Where the data starts. Also stops what npyz takes on trust: it allocates the stated length,
/// takes exponential time on nested brackets, and multiplies the shape unchecked.
pub(super) fn header_length(file: &[u8]) -> Result<usize, Fault> {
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
pub(super) fn conversion(dtype: &DType) -> Result<(u64, Convert), Fault> {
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

pub(super) fn wide_integer(dtype: &DType) -> Option<Wide> {
    let DType::Plain(dtype) = dtype else { return None };
    Some(match (dtype.type_char(), dtype.size_field(), dtype.endianness() == Endianness::Big) {
        (TypeChar::Int, 8, true) => |bytes| i64::from_be_bytes(bytes).into(),
        (TypeChar::Int, 8, false) => |bytes| i64::from_le_bytes(bytes).into(),
        (TypeChar::Uint, 8, true) => |bytes| u64::from_be_bytes(bytes).into(),
        (TypeChar::Uint, 8, false) => |bytes| u64::from_le_bytes(bytes).into(),
        _ => return None,
    })
}
