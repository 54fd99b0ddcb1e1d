//! AnnData's `.h5ad` files, as anndata has written them since 0.7: one matrix, with the names of
//! its rows and columns.

mod dataset;
mod frame;
mod write;

use std::path::Path;

use rust_hdf5::{H5File, H5Group, Hdf5Error};

use crate::error::{Cause, listing};
use crate::reading::Request;
use crate::table::Numbers;
use crate::{Table, select, sparse};
use dataset::Source;
use frame::Frame;
pub use write::{check_h5ad, write_h5ad};

/// The groups whose members have one row a cell.
const SHELVES: [&str; 3] = ["obsm", "obsp", "layers"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(
        "this has the layout of anndata before 0.7; open it with anndata.read_h5ad and write it \
         again"
    )]
    Old,
    #[error("this is HDF5 but not AnnData, as it has no obs; save it with anndata")]
    NotAnnData,
    #[error("{0} holds {1}; choose or save a matrix of real numbers")]
    Type(String, String),
    #[error("{0} has the shape {1:?}; choose or save a matrix of (points, features)")]
    Shape(String, Vec<u64>),
    #[error("{0} has {1} rows or columns, but there are {2} names for them; save the file again")]
    Names(String, usize, usize),
    #[error("{0} is stored elsewhere, through a link; write the file again with anndata")]
    Elsewhere(String),
    #[error("it has {0} rows, but the result has {1}; write the result in another format")]
    Rows(usize, usize),
}

impl From<Hdf5Error> for Cause {
    fn from(cause: Hdf5Error) -> Self {
        Self::Undecodable("HDF5", cause.to_string())
    }
}

pub(crate) fn read(path: &Path, request: Request) -> Result<Table, Cause> {
    let source = open(path, request.store)?;
    let entry = find(&source.file, request)?;
    let obs = Frame::open(&source, "obs")?;
    let mut labels = vec![obs.index()?];
    let others = obs.column_names();
    for name in request.options.keep.iter().filter(|name| others.contains(name)) {
        labels.push(obs.column(name)?);
    }
    let numbers = matrix(&source, &entry)?;
    let (rows, columns) = numbers.shape();
    if let Some(labels) = labels.iter().find(|labels| labels.n_rows() != rows) {
        return Err(Fault::Names(entry, rows, labels.n_rows()).into());
    }
    let var = match entry.split('/').next() {
        Some("X" | "layers") => Some(Frame::open(&source, "var")?.index()?),
        Some("raw") => Some(Frame::open(&source, "raw/var")?.index()?),
        _ => None,
    };
    if let Some(var) = var.as_ref().filter(|var| var.n_rows() != columns) {
        return Err(Fault::Names(entry, columns, var.n_rows()).into());
    }
    let names = var.map(|var| (0..columns).map(|j| var.get(j).to_owned()).collect());
    let table = Table { names, labels, note: Some(entry), ..Table::of(numbers) };
    select::apply(table, request, &others)
}

fn open<'a>(path: &Path, store: &'a heatwalk_store::Store) -> Result<Source<'a>, Cause> {
    let size = std::fs::File::open(path).and_then(|f| f.metadata()).map_err(Cause::Read)?.len();
    // Locks fail on many network file systems.
    let file = H5File::options().best_effort_locking().open(path)?;
    let root = file.root_group();
    if root.dataset_names()?.iter().any(|name| name == "obs") {
        return Err(Fault::Old.into());
    }
    if !has(&root, "obs")? {
        return Err(Fault::NotAnnData.into());
    }
    Ok(Source { file, size, store })
}

fn has(group: &H5Group, name: &str) -> Result<bool, Hdf5Error> {
    Ok(group.link_names()?.iter().any(|link| link == name))
}

/// The path of the matrix that was asked for.
fn find(file: &H5File, request: Request) -> Result<String, Cause> {
    let root = file.root_group();
    let mut entries = Vec::from_iter(has(&root, "X")?.then(|| "X".to_owned()));
    for shelf in SHELVES {
        if has(&root, shelf)? {
            entries.extend(root.group(shelf)?.link_names()?.iter().map(|n| format!("{shelf}/{n}")));
        }
    }
    if root.group("raw").is_ok_and(|raw| has(&raw, "X").unwrap_or(false)) {
        entries.push("raw/X".into());
    }
    let wanted = match &request.options.entry {
        Some(entry) => entry.trim_start_matches('/'),
        // Only the caller knows whether it wants the connectivities or the distances.
        None if request.options.graph => return Err(Cause::WhichEntry(listing(&entries))),
        None => "X",
    };
    if entries.iter().any(|entry| entry == wanted) {
        return Ok(wanted.into());
    }
    let is_key = |entry: &&String| entry.split_once('/').is_some_and(|(_, key)| key == wanted);
    match entries.iter().filter(is_key).collect::<Vec<_>>()[..] {
        [only] => Ok(only.clone()),
        [] => Err(Cause::UnknownEntry(wanted.into(), listing(&entries))),
        ref several => Err(Cause::WhichEntry(listing(several.iter().copied()))),
    }
}

fn matrix(source: &Source, entry: &str) -> Result<Numbers, Cause> {
    let Ok(group) = source.file.root_group().group(entry) else {
        return source.numbers(entry, 2);
    };
    let either = |new, old| group.attr(new).or_else(|_| group.attr(old));
    let by_column = match either("encoding-type", "h5sparse_format")?.read_string()?.as_str() {
        "csr_matrix" | "csr" => false,
        "csc_matrix" | "csc" => true,
        other => return Err(Fault::Type(entry.into(), format!("the encoding {other:?}")).into()),
    };
    let sides = either("shape", "h5sparse_shape")?.read_numeric_as::<i64>()?;
    let part = |name| source.numbers(&format!("{entry}/{name}"), 1);
    let data = part("data")?;
    let shape = sparse::shape(sides.iter().map(|&side| side as f64).collect(), &*data)?;
    let parts = [&*part("indptr")? as _, &*part("indices")? as _, &*data as _];
    Ok(Box::new(sparse::compressed(shape, by_column, parts, source.store)?))
}
