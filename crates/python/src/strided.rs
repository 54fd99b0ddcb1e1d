//! [`Strided`]: a NumPy array of any layout, byte order and real type, read where it lies.

#![allow(unsafe_code)]

use half::f16;
use heatwalk::Rows;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

/// Rows that are read together from an array that is laid out by columns.
const TILE: usize = 64;

/// Sets every `step`-th of `out` to the values that lie `stride` bytes apart from `from` on.
type Decode = unsafe fn(from: *const u8, stride: isize, out: &mut [f64], step: usize);

pub struct Strided {
    /// Keeps the memory alive, and NumPy from resizing it.
    _array: Py<PyAny>,
    address: usize,
    shape: (usize, usize),
    strides: (isize, isize),
    decode: Decode,
}

/// The [`Decode`] for `$bytes` bytes that `$number` turns into a value.
macro_rules! decoder {
    ($bytes:literal, $number:expr) => {{
        unsafe fn decode(from: *const u8, stride: isize, out: &mut [f64], step: usize) {
            // SAFETY: the caller gives addresses within the array, and bytes need no alignment.
            let at = |offset: isize| {
                $number(unsafe { from.offset(offset).cast::<[u8; $bytes]>().read() })
            };
            if (stride, step) == ($bytes, 1) {
                // With constant steps, this loop is a SIMD conversion or a plain copy.
                out.iter_mut().enumerate().for_each(|(i, out)| *out = at(i as isize * $bytes));
            } else {
                let places = out.iter_mut().step_by(step).enumerate();
                places.for_each(|(i, out)| *out = at(i as isize * stride));
            }
        }
        ($bytes, decode as Decode)
    }};
}

/// The size and the decoder of a type that the array interface names, as in `<f8`.
fn decoder(name: &str) -> Option<(isize, Decode)> {
    let (order, kind) = name.split_at_checked(1)?;
    macro_rules! of {
        ($type:ty, $bytes:literal) => {
            of!($type, $bytes, |x| x as f64)
        };
        ($type:ty, $bytes:literal, $widen:expr) => {
            match order {
                ">" => decoder!($bytes, |bytes| $widen(<$type>::from_be_bytes(bytes))),
                _ => decoder!($bytes, |bytes| $widen(<$type>::from_le_bytes(bytes))),
            }
        };
    }
    Some(match kind {
        "f8" => of!(f64, 8, |x| x),
        "f4" => of!(f32, 4),
        "f2" => of!(f16, 2, f16::to_f64),
        "i8" => of!(i64, 8),
        "i4" => of!(i32, 4),
        "i2" => of!(i16, 2),
        "i1" => of!(i8, 1),
        "u8" => of!(u64, 8),
        "u4" => of!(u32, 4),
        "u2" => of!(u16, 2),
        "u1" => of!(u8, 1),
        "b1" => of!(u8, 1, |x| f64::from(x != 0)),
        _ => return None,
    })
}

impl Strided {
    /// A view of `array`, which is one column if it has one dimension.
    pub fn new(array: &Bound<'_, PyAny>) -> PyResult<Self> {
        // Only NumPy's own account of an array is trusted.
        let array = array.py().import("numpy")?.call_method1("asarray", (array,))?;
        let interface = array.getattr("__array_interface__")?;
        let name: String = interface.get_item("typestr")?.extract()?;
        let shape: Vec<usize> = interface.get_item("shape")?.extract()?;
        let strides: Vec<isize> = array.getattr("strides")?.extract()?;
        let (address, _): (usize, bool) = interface.get_item("data")?.extract()?;
        let (decode, shape, strides) = match (decoder(&name), &*shape, &*strides) {
            (Some((size, decode)), &[rows], &[stride]) => (decode, (rows, 1), (stride, size)),
            (Some((_, decode)), &[rows, columns], &[down, across]) => {
                (decode, (rows, columns), (down, across))
            }
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "expected real numbers in one or two dimensions, not {} in {}",
                    array.getattr("dtype")?,
                    shape.len()
                )));
            }
        };
        Ok(Self { _array: array.unbind(), address, shape, strides, decode })
    }

    fn at(&self, row: usize, column: usize) -> *const u8 {
        let offset = row as isize * self.strides.0 + column as isize * self.strides.1;
        std::ptr::with_exposed_provenance(self.address.wrapping_add_signed(offset))
    }
}

impl Rows for Strided {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        let (columns, (down, across)) = (self.shape.1, self.strides);
        if out.is_empty() {
            return;
        }
        assert!(out.len().is_multiple_of(columns) && first + out.len() / columns <= self.shape.0);
        // SAFETY: each call reads a part of the rows that were just checked to be in the array.
        unsafe {
            if columns == 1 {
                (self.decode)(self.at(first, 0), down, out, 1);
            } else if down == across * columns as isize {
                (self.decode)(self.at(first, 0), across, out, 1);
            } else if across.abs() <= down.abs() || out.len() == columns {
                for (row, out) in (first..).zip(out.chunks_mut(columns)) {
                    (self.decode)(self.at(row, 0), across, out, 1);
                }
            } else {
                for (row, out) in (first..).step_by(TILE).zip(out.chunks_mut(TILE * columns)) {
                    for column in 0..columns {
                        (self.decode)(self.at(row, column), down, &mut out[column..], columns);
                    }
                }
            }
        }
    }
}
