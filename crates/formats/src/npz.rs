//! NumPy's `.npz` archives: one of their arrays, or the sparse matrix that SciPy saves in them.
//!
//! A stored array is read in place. A compressed one is inflated, at its own width, as it arrives.

use std::io::{self, Read};
use std::sync::Arc;

use flate2::bufread::DeflateDecoder;
use heatwalk_store::{Array, Entry, Mapped, Rows, SparseRows, Store};
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};

use crate::error::{Cause, listing};
use crate::npy::{Contents, Matrix};
use crate::reading::Request;
use crate::sparse::{self, Fault, Shape, item};
use crate::{Table, select};

/// Deflate cannot do better than 1032 to 1.
pub(crate) const MAX_RATIO: u64 = 1100;

struct Member {
    name: String,
    method: CompressionMethod,
    place: ZipArchiveEntryWayfinder,
}

struct Archive<'a> {
    file: &'a Arc<Mapped>,
    zip: ZipSliceArchive<&'a [u8]>,
    members: Vec<Member>,
    store: &'a Store,
}

fn damaged(cause: impl ToString) -> Cause {
    Cause::Undecodable("zip", cause.to_string())
}

pub(crate) fn read(file: Mapped, request: Request) -> Result<Table, Cause> {
    let file = Arc::new(file);
    let archive = Archive::open(&file, request.store)?;
    let is_sparse = ["format", "shape", "data"].iter().all(|name| archive.member(name).is_ok());
    let name = match (&request.options.entry, &archive.members[..]) {
        (Some(name), _) => name,
        (None, [only]) => &only.name,
        (None, _) if is_sparse => {
            return select::apply(Table::of(Box::new(archive.sparse()?)), request, &[]);
        }
        (None, _) => return Err(Cause::WhichEntry(archive.listing())),
    };
    let table = archive.array(name)?.into_table(request)?;
    Ok(Table { note: Some(name.clone()), ..table })
}

impl<'a> Archive<'a> {
    fn open(file: &'a Arc<Mapped>, store: &'a Store) -> Result<Self, Cause> {
        let zip = ZipArchive::from_slice(&file[..]).map_err(damaged)?;
        let mut members = Vec::new();
        for record in zip.entries() {
            let record = record.map_err(damaged)?;
            if let Some(name) = record.file_path().as_ref().strip_suffix(b".npy") {
                let name = String::from_utf8_lossy(name).into_owned();
                let (method, place) = (record.compression_method(), record.wayfinder());
                members.push(Member { name, method, place });
            }
        }
        Ok(Self { file, zip, members, store })
    }

    fn listing(&self) -> String {
        listing(self.members.iter().map(|member| &member.name))
    }

    fn member(&self, name: &str) -> Result<&Member, Cause> {
        let found = self.members.iter().find(|member| member.name == name);
        found.ok_or_else(|| Cause::UnknownEntry(name.into(), self.listing()))
    }

    fn contents(&self, name: &str) -> Result<Contents, Cause> {
        let member = self.member(name)?;
        let entry = self.zip.get_entry(member.place).map_err(damaged)?;
        let (claimed, held) = (member.place.uncompressed_size_hint(), entry.data().len() as u64);
        if claimed > held.saturating_mul(MAX_RATIO) {
            return Err(Cause::Overclaim { what: name.into(), claimed: claimed.into(), held });
        }
        if member.method == CompressionMethod::STORE {
            io::copy(&mut entry.verifying_reader(entry.data()), &mut io::sink())
                .map_err(damaged)?;
            let (start, end) = entry.compressed_data_range();
            return Ok(Contents::Mapped(self.file.clone(), start as usize..end as usize));
        }
        if member.method != CompressionMethod::DEFLATE {
            return Err(damaged(format!("{name} is compressed by {}", member.method)));
        }
        let mut reader = entry.verifying_reader(DeflateDecoder::new(entry.data()));
        let mut bytes: Array<u8> = self.store.with_capacity(claimed.min(4 * held) as usize)?;
        let mut buffer = vec![0; claimed.clamp(1, 1 << 18) as usize];
        loop {
            match reader.read(&mut buffer).map_err(damaged)? {
                0 => break,
                read => bytes.extend_from_slice(&buffer[..read])?,
            }
        }
        self.file.release();
        Ok(Contents::Inflated(bytes))
    }

    fn array(&self, name: &str) -> Result<Matrix, Cause> {
        Ok(Matrix::new(self.contents(name)?)?)
    }

    fn sparse(&self) -> Result<SparseRows, Cause> {
        let format = self.contents("format")?.word()?;
        // The long members are inflated side by side. Each layout has only some of them.
        let both = |a, b| rayon::join(|| self.array(a), || self.array(b));
        let ((data, indices), (rows, columns)) =
            rayon::join(|| both("data", "indices"), || both("row", "col"));
        let (sides, data) = (self.array("shape")?, data?);
        let sides = (0..sides.shape().0.min(8)).map(|k| item(&sides, k)).collect();
        let shape = sparse::shape(sides, &data)?;
        if let Some(rounded) = data.first_rounded(|_| true) {
            return Err(rounded.into());
        }
        let matrix = match (format.as_str(), data.sides().len()) {
            ("csr" | "csc", 1) => {
                let (indptr, indices) = (self.array("indptr")?, indices?);
                sparse::compressed(shape, format == "csc", [&indptr, &indices, &data], self.store)
            }
            ("coo", 1) => sparse::coordinates(shape, [&rows?, &columns?, &data], self.store),
            ("bsr", 3) => self.blocks(shape, &indices?, &data),
            ("dia", 2) => self.diagonals(shape, &data),
            (_, rank) => Err(Fault::Damaged(format!("format {format:?}, {rank}-D data")).into()),
        };
        self.file.release();
        matrix
    }

    /// Reads BSR. The zeros that fill up a block are not entries.
    fn blocks(&self, shape: Shape, indices: &Matrix, data: &Matrix) -> Result<SparseRows, Cause> {
        let [count, height, width] = [0, 1, 2].map(|axis| data.sides()[axis]);
        if shape.0.checked_rem(height) != Some(0) || shape.1.checked_rem(width) != Some(0) {
            return Err(Fault::Damaged(format!("{height} × {width} blocks do not tile it")).into());
        }
        sparse::check_indices(indices, count, shape.1 / width)?;
        let starts = sparse::starts(&self.array("indptr")?, shape.0 / height, count, self.store)?;
        Ok(SparseRows::from_rows(self.store, shape, data.shape().0, |i, out| {
            for block in starts[i / height]..starts[i / height + 1] {
                let left = item(indices, block) as usize * width;
                let row = (0..width).map(|j| ((left + j) as u32, data.at(&[block, i % height, j])));
                out.extend(row.filter(|entry| entry.1 != 0.0));
            }
        })?)
    }

    /// Reads DIA, where `data[k, j]` is at row `j − offsets[k]`, column `j`. Zeros are not entries.
    fn diagonals(&self, shape: Shape, data: &Matrix) -> Result<SparseRows, Cause> {
        let (offsets, count) = (self.array("offsets")?, data.sides()[0]);
        if offsets.shape().0 != count {
            let found = offsets.shape().0;
            return Err(Fault::Damaged(format!("{found} offsets for {count} diagonals")).into());
        }
        let mut entries = self.store.with_capacity(0)?;
        for k in 0..count {
            let offset = item(&offsets, k);
            for j in 0..data.sides()[1].min(shape.1) {
                let (row, value) = (j as f64 - offset, data.at(&[k, j]));
                if value != 0.0 && sparse::is_index(row, shape.0) {
                    entries.push(Entry { row: row as u32, column: j as u32, value })?;
                }
            }
        }
        Ok(SparseRows::from_entries(self.store, shape, entries)?)
    }
}
