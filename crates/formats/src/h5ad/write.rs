//! A copy of an `.h5ad` file with a result added. Neither is held in memory.

use std::fs::File;
use std::io;
use std::path::Path;

use heatwalk_store::{Rows, Store};
use rust_hdf5::{H5File, H5Group, H5Type, Hdf5Error, LinkClass, VarLenUnicode};

use super::frame::Frame;
use super::{Fault, has};
use crate::chunks::read_rows;
use crate::error::{Cause, Error};
use crate::format::extension;
use crate::reading::guarded;
use crate::{Destination, Dtype, Staged};

/// The values in one write.
const PIECE: usize = 1 << 18;

/// Checks that [`write_h5ad`] can copy `source`.
pub fn check_h5ad(source: &Path) -> Result<(), Error> {
    count_rows(source).map(drop)
}

/// The number of rows of `path`, if a result can be added to a copy of it.
fn count_rows(path: &Path) -> Result<usize, Error> {
    let inspect = || {
        if extension(path) != "h5ad" {
            return Err(Cause::NotH5ad);
        }
        let store = Store::new();
        let source = super::open(path, &store)?;
        // Writing through a link could change another file.
        for name in ["obsm", "uns"] {
            let class = source.file.root_group().link_class(name);
            if class.is_ok_and(|class| !matches!(class, LinkClass::Hard)) {
                return Err(Fault::Elsewhere(name.into()).into());
            }
        }
        Frame::open(&source, "obs")?.n_rows()
    };
    guarded("HDF5", inspect).map_err(|cause| cause.at(path))
}

/// Writes a copy of the `.h5ad` file `source` with `rows` under `key` in its `obsm`, and each vector
/// of `uns` under its name there. What has one of those names is replaced.
pub fn write_h5ad(
    destination: &Destination,
    source: &Path,
    key: &str,
    rows: &dyn Rows,
    dtype: Dtype,
    uns: &[(&str, &[f64])],
) -> Result<Staged, Error> {
    let (cells, (count, columns)) = (count_rows(source)?, rows.shape());
    if cells != count {
        return Err(Cause::from(Fault::Rows(cells, count)).at(source));
    }
    let add = |path: &Path| -> Result<(), Hdf5Error> {
        let file = H5File::options().no_locking().open_rw(path)?;
        let (group, shape) = (mapping(&file, "obsm")?, [count as u64, columns as u64]);
        let read = |first, out: &mut [f64]| read_rows(rows, first, out);
        match dtype {
            Dtype::Float64 => put(&group, key, &shape, read, |x| x),
            Dtype::Float32 => put(&group, key, &shape, read, |x| x as f32),
            Dtype::Int64 => put(&group, key, &shape, read, |x| x as i64),
        }?;
        for (name, values) in uns {
            let read = |i, out: &mut [f64]| out.copy_from_slice(&values[i..][..out.len()]);
            put(&mapping(&file, "uns")?, name, &[values.len() as u64], read, |x| x)?;
        }
        file.close_no_sync()
    };
    destination.edit(|mut copy, path| {
        File::open(source)
            .and_then(|mut from| io::copy(&mut from, &mut copy))
            .map_err(Cause::Write)?;
        guarded("HDF5", || add(path).map_err(|cause| Cause::Write(io::Error::other(cause))))
    })
}

/// The group `name`, which is made if it is missing.
fn mapping(file: &H5File, name: &str) -> Result<H5Group, Hdf5Error> {
    if has(&file.root_group(), name)? {
        return file.root_group().group(name);
    }
    let group = file.create_group(name)?;
    group.set_attr_string("encoding-type", "dict")?;
    group.set_attr_string("encoding-version", "0.1.0")?;
    Ok(group)
}

/// Writes an array whose rows from a given one on come from `read`.
fn put<T: H5Type>(
    group: &H5Group,
    name: &str,
    shape: &[u64],
    read: impl Fn(usize, &mut [f64]),
    convert: fn(f64) -> T,
) -> Result<(), Hdf5Error> {
    if has(group, name)? {
        group.delete_link(name)?;
    }
    let dataset = group.new_dataset::<T>().shape(shape).create(name)?;
    for (attribute, value) in [("encoding-type", "array"), ("encoding-version", "0.2.0")] {
        dataset.new_attr::<VarLenUnicode>().shape(()).create(attribute)?.write_string(value)?;
    }
    let (rows, columns) = (shape[0] as usize, shape.get(1).map_or(1, |&n| n as usize));
    let (height, mut values) = (PIECE.div_ceil(columns.max(1)), Vec::new());
    for first in (0..rows).step_by(height) {
        let height = height.min(rows - first);
        values.resize(height * columns, 0.0);
        read(first, &mut values);
        let piece: Vec<T> = values.iter().map(|&value| convert(value)).collect();
        let (start, count) = ([first as u64, 0], [height as u64, columns as u64]);
        dataset.write_slice(&start[..shape.len()], &count[..shape.len()], &piece)?;
    }
    Ok(())
}
