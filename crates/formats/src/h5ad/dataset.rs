//! HDF5 datasets to arrays and labels, a few megabytes of whole chunks at a time.

use bytemuck::Pod;
use heatwalk_store::Store;
use rust_hdf5::{DatatypeMessage as Type, H5Dataset, H5File, ReadNumeric, StorageLayout};

use super::Fault;
use crate::Labels;
use crate::dense::{Dense, Rounded, exactly};
use crate::error::Cause;
use crate::npz::MAX_RATIO;
use crate::table::Numbers;

/// The values in one read, unless a chunk has more.
const PIECE: usize = 1 << 19;

/// The labels in one read.
const LABELS: usize = 1 << 15;

pub(super) struct Source<'a> {
    pub file: H5File,
    /// In bytes.
    pub size: u64,
    pub store: &'a Store,
}

/// A dataset that its file is large enough to hold. A vector is one column.
struct Checked {
    dataset: H5Dataset,
    rank: usize,
    shape: [usize; 2],
    chunk: [usize; 2],
}

impl Source<'_> {
    fn open(&self, path: &str, most_axes: usize) -> Result<Checked, Cause> {
        let dataset = self.file.dataset(path)?;
        if dataset.storage_layout()? == StorageLayout::Virtual
            || !dataset.external_files()?.is_empty()
        {
            return Err(Fault::Elsewhere(path.into()).into());
        }
        let sides = dataset.shape()?;
        if !(1..=most_axes).contains(&sides.len()) || sides.get(1) == Some(&0) {
            return Err(Fault::Shape(path.into(), sides).into());
        }
        let pair = |sides: &[u64]| [0, 1].map(|axis| sides.get(axis).map_or(1, |&n| n as usize));
        let shape = pair(&sides);
        let chunk = pair(&dataset.chunk_dims().unwrap_or_default()).map(|side| side.max(1));
        let ratio = if dataset.filters()?.is_empty() { 1 } else { MAX_RATIO };
        for [rows, columns] in [shape, if shape[0] == 0 { [1, shape[1]] } else { chunk }] {
            let width = dataset.element_size().max(1) as u128;
            let claimed = (rows as u128 * columns as u128).saturating_mul(width);
            if claimed > u128::from(self.size) * u128::from(ratio) {
                return Err(Cause::Overclaim { what: path.into(), claimed, held: self.size });
            }
        }
        Ok(Checked { dataset, rank: sides.len(), shape, chunk })
    }

    /// The real numbers at `path`, in four bytes each if they fit.
    pub fn numbers(&self, path: &str, most_axes: usize) -> Result<Numbers, Cause> {
        let (array, store) = (self.open(path, most_axes)?, self.store);
        let refuse = |what: &str| Err(Fault::Type(path.into(), what.into()).into());
        match array.dataset.datatype()? {
            Type::FloatingPoint { size: ..=4, .. } => array.load(store, |x: f32| Ok(x)),
            Type::FloatingPoint { size: 8, .. } => array.load(store, |x: f64| Ok(x)),
            Type::FloatingPoint { .. } => refuse("long doubles"),
            Type::FixedPoint { size: ..=2, .. }
            | Type::FixedPoint { size: 4, signed: true, .. }
            | Type::Enum { .. } => array.load(store, |x: i32| Ok(x)),
            Type::FixedPoint { signed: true, .. } => {
                array.load(store, |x: i64| exactly(x, x as f64))
            }
            Type::FixedPoint { .. } => array.load(store, |x: u64| exactly(x, x as f64)),
            Type::Compound { .. } => refuse("complex numbers or records"),
            Type::FixedString { .. } | Type::VarLenString { .. } => refuse("text"),
            _ => refuse("something other than numbers"),
        }
    }

    /// Appends the vector at `path`, of any plain type, to `labels`.
    pub fn labels(&self, path: &str, labels: &mut Labels) -> Result<(), Cause> {
        let Checked { dataset, shape: [rows, _], chunk, .. } = self.open(path, 1)?;
        let step = LABELS.next_multiple_of(chunk[0]);
        for first in (0..rows).step_by(step) {
            let (start, count) = (&[first as u64], &[step.min(rows - first) as u64]);
            match dataset.datatype()? {
                Type::FloatingPoint { size, .. } => dataset
                    .read_numeric_slice_as::<f64>(start, count)?
                    .into_iter()
                    .try_for_each(|x| {
                        if x.is_nan() {
                            labels.push("")
                        } else {
                            crate::labels::push_number(labels, x, size <= 4)
                        }
                    }),
                Type::FixedPoint { .. } => dataset
                    .read_numeric_slice_as::<i128>(start, count)?
                    .iter()
                    .try_for_each(|x| labels.push(&x.to_string())),
                // h5py's booleans.
                Type::Enum { .. } => dataset
                    .read_numeric_slice_as::<i32>(start, count)?
                    .iter()
                    .try_for_each(|&x| labels.push(if x == 0 { "False" } else { "True" })),
                _ => dataset
                    .read_strings_slice(start, count)?
                    .iter()
                    .try_for_each(|x| labels.push(x)),
            }?;
        }
        Ok(())
    }
}

impl Checked {
    fn load<S: ReadNumeric, T: Pod + Into<f64> + Send + Sync>(
        &self,
        store: &Store,
        convert: impl Fn(S) -> Result<T, i128>,
    ) -> Result<Numbers, Cause> {
        let ([rows, columns], chunk) = (self.shape, self.chunk);
        let width = columns.min(chunk[1] * (PIECE / (chunk[0] * chunk[1])).max(1));
        let height = chunk[0] * (PIECE / (chunk[0] * width)).max(1);
        // What is compressed may not all be there, so its room grows as it arrives.
        let is_plain = self.dataset.filters()?.is_empty();
        let mut values = store.with_capacity::<T>(if is_plain { rows * columns } else { 0 })?;
        for top in (0..rows).step_by(height) {
            let height = height.min(rows - top);
            let band = values.grow(height * columns)?;
            for left in (0..columns).step_by(width) {
                let width = width.min(columns - left);
                let [start, count] = [[top, left], [height, width]].map(|a| a.map(|n| n as u64));
                let (start, count) = (&start[..self.rank], &count[..self.rank]);
                let tile = self.dataset.read_numeric_slice_as::<S>(start, count)?;
                let lines = band.chunks_mut(columns).zip(tile.chunks(width));
                for (row, (to, from)) in (top..).zip(lines) {
                    for (column, (to, &from)) in (left..).zip(to[left..].iter_mut().zip(from)) {
                        *to = convert(from).map_err(|value| Rounded { row, column, value })?;
                    }
                }
            }
        }
        Ok(Box::new(Dense { values, columns }))
    }
}
