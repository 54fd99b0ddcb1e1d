//! The model file, as `docs/formats.md` lays it out.
//!
//! Opening maps it and checks the tables that every use needs. The index, the edges and the labels
//! are checked when they are first used. Stored files must open in every later release: to change
//! what a section holds, raise [`VERSION`] and go on reading the old one.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use heatwalk_kdtree::{Index, Kernel};
use heatwalk_store::{
    Archive, ArchiveWriter, Damage, Labels, Loader, Mapped, Saver, Sparse, Store, temporary_beside,
};
use serde::{Deserialize, Serialize};

use crate::cloud::Space;
use crate::groups::Layout;
use crate::model::once;
use crate::options::Settings;
use crate::prepare::Preparation;
use crate::source::{Geometry, Outside, Source};
use crate::{Error, Model, Precomputed, Report, Time};

const SIGNATURE: &[u8; 16] = b"\x89heatwalk model\n";

/// The version that is written.
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    settings: Settings,
    time: Time,
    report: Report,
}

/// The file that a model came from.
pub(crate) struct Origin {
    archive: Archive,
    path: PathBuf,
}

impl Origin {
    fn section(&self, name: &'static str) -> Result<Loader, Error> {
        self.archive.section(name).map_err(|damage| refusal(&self.path, damage))
    }
}

fn refusal(path: &Path, damage: Damage) -> Error {
    let path = path.to_owned();
    match damage {
        Damage::Signature => Error::NotAModel { path },
        Damage::Newer(version) => Error::NewerModel { path, version, newest: VERSION },
        Damage::Table => Error::DamagedModel { path, part: "contents" },
        Damage::Section(part) => Error::DamagedModel { path, part },
    }
}

impl Model {
    /// Opens a saved model.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_in(&Store::new(), path)
    }

    /// Opens a saved model, which will take all its large arrays from `store`.
    pub fn load_in(store: &Store, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let failed = |cause| Error::ModelFile { action: "read", path: path.to_owned(), cause };
        if !path.metadata().map_err(failed)?.is_file() {
            return Err(Error::NotAModel { path: path.to_owned() });
        }
        Self::open(store, store.map(&File::open(path).map_err(failed)?)?, path)
    }

    /// The model that [`Self::write`] gave these `bytes` for.
    pub fn from_bytes(store: &Store, bytes: &[u8]) -> Result<Self, Error> {
        Self::open(store, store.map_copy(bytes)?, Path::new("the model's bytes"))
    }

    fn open(store: &Store, file: Mapped, path: &Path) -> Result<Self, Error> {
        let archive =
            Archive::open(file, SIGNATURE, VERSION).map_err(|damage| refusal(path, damage))?;
        let origin = Origin { archive, path: path.to_owned() };
        let Header { settings, time, report } =
            serde_json::from_slice(&origin.section("header")?.get(store)?)
                .map_err(|_| refusal(path, Damage::Section("header")))?;
        let (values, rows) =
            rayon::join(|| origin.section("eigenvectors"), || origin.section("rows"));
        let mut rows = rows?;
        Ok(Self {
            store: store.clone(),
            settings,
            time,
            report,
            values: values?.get(store)?,
            place_of_row: rows.get(store)?,
            shares: rows.get(store)?,
            first_row: rows.get(store)?,
            mass: rows.get(store)?,
            labels: rows.get(store)?,
            row_labels: OnceLock::new(),
            source: OnceLock::new(),
            by_node: OnceLock::new(),
            laplacian: None,
            chain: OnceLock::new(),
            file: Some(origin),
        })
    }

    /// Checks one section of the file that this model came from.
    pub(crate) fn section(&self, name: &'static str) -> Result<Loader, Error> {
        self.file.as_ref().expect("a fitted model holds all its parts").section(name)
    }

    /// The names and descriptions of the training rows.
    pub fn row_labels(&self) -> Result<&[Labels], Error> {
        let load = || {
            let (mut from, mut all) = (self.section("labels")?, Vec::new());
            while !from.is_done() {
                all.push(Labels::load(&self.store, &mut from)?);
            }
            Ok(all)
        };
        once(&self.row_labels, load).map(Vec::as_slice)
    }

    /// This model, with `labels` for its training rows. They are saved with it.
    pub fn with_row_labels(self, labels: Vec<Labels>) -> Self {
        Self { row_labels: OnceLock::from(labels), ..self }
    }

    pub(crate) fn source(&self) -> Result<&Source, Error> {
        once(&self.source, || {
            let (store, from) = (&self.store, &mut self.section("index")?);
            let (points, places, ties) = (from.get(store)?, from.get(store)?, from.get(store)?);
            let layout = Layout { points, places, ties, nodes: self.mass.len() };
            let (factors, scale) = (from.get(store)?, from.get::<f64>(store)?[0]);
            let (geometry, outside) = if let Some(kind) = self.settings.precomputed {
                let (point_of_column, entries) = (from.get(store)?, Sparse::load(store, from)?);
                let kernel = (kind == Precomputed::Distance)
                    .then(|| Kernel::load(store, from))
                    .transpose()?;
                (Geometry::Matrix { kernel, scale, point_of_column }, Outside::Entries(entries))
            } else {
                let numbers = from.get::<f64>(store)?;
                let preparation = Preparation::from_numbers(
                    &self.settings.recipe,
                    self.report.n_features,
                    &numbers,
                )?;
                let (index, kernel) = (Index::load(store, from)?, Kernel::load(store, from)?);
                (
                    Geometry::Points { index, space: Space { preparation, scale }, kernel },
                    Outside::Points(from.get(store)?),
                )
            };
            Ok(Source { geometry, layout, factors, outside })
        })
    }

    /// Saves the model in one file, which appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let save = || {
            // Through a link, it is the file that is replaced.
            let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            if target.exists() && !target.is_file() {
                return Err(io::Error::other("this is not a regular file"));
            }
            let file = temporary_beside(&target)?;
            self.write(&mut BufWriter::new(file.as_file()))?;
            Ok(file.persist(target).map(drop)?)
        };
        save().map_err(|cause| Error::ModelFile { action: "write", path: path.to_owned(), cause })
    }

    /// Writes the bytes of the model file. They depend on the data and the options alone.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (source, labels) = (
            self.source().map_err(io::Error::other)?,
            self.row_labels().map_err(io::Error::other)?,
        );
        let report =
            Report { seconds: Default::default(), reused: Vec::new(), ..self.report.clone() };
        let header = serde_json::to_vec(&Header {
            settings: self.settings.clone(),
            time: self.time,
            report,
        })?;
        let mut archive = ArchiveWriter::new(out, SIGNATURE, VERSION)?;
        archive.section("header", |out| out.put(&header))?;
        archive.section("eigenvectors", |out| out.put(&self.values))?;
        archive.section("rows", |out| {
            out.put(&self.place_of_row)?;
            out.put(&self.shares)?;
            out.put(&self.first_row)?;
            out.put(&self.mass)?;
            out.put(&self.labels)
        })?;
        archive.section("labels", |out| labels.iter().try_for_each(|labels| labels.save(out)))?;
        archive.section("index", |out| save_source(source, out))?;
        if self.settings.precomputed.is_some() {
            let edges = self.plain_edges().map_err(io::Error::other)?;
            archive.section("edges", |out| edges.save(out))?;
        }
        archive.finish()
    }

    /// The off-diagonal of `K`, without the zeros of its packs.
    fn plain_edges(&self) -> Result<Sparse, Error> {
        let (edges, entries) = (self.chain()?.laplacian.edges(), self.report.n_entries);
        Ok(Sparse::build(
            &self.store,
            edges.n_rows(),
            entries,
            || (),
            |(), rows, out| {
                for i in rows {
                    edges
                        .view()
                        .lane(i)
                        .filter(|e| e.1 > 0.0)
                        .for_each(|(j, weight)| out.push(j as u32, weight));
                    out.end_row();
                }
            },
        )?)
    }
}

fn save_source(source: &Source, out: &mut Saver) -> io::Result<()> {
    out.put(&source.layout.points)?;
    out.put(&source.layout.places)?;
    out.put(&source.layout.ties)?;
    out.put(&source.factors)?;
    match (&source.geometry, &source.outside) {
        (Geometry::Points { index, space, kernel }, Outside::Points(points)) => {
            out.put(&[space.scale])?;
            out.put(&space.preparation.to_numbers())?;
            index.save(out)?;
            kernel.save(out)?;
            out.put(points)
        }
        (Geometry::Matrix { kernel, scale, point_of_column }, Outside::Entries(entries)) => {
            out.put(&[*scale])?;
            out.put(point_of_column)?;
            entries.save(out)?;
            kernel.iter().try_for_each(|kernel| kernel.save(out))
        }
        _ => unreachable!(),
    }
}
