//! [`Report`]: what a fit found and did.

use std::time::Instant;

use heatwalk_store::{Checkpoint, Found};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Solver;

/// What a fit found and did. Rows are counted from 0.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Report {
    /// The rows of the input.
    pub n_points: usize,
    /// The columns of the input.
    pub n_features: usize,
    /// The distinct points of positive weight.
    pub n_distinct: usize,
    /// The fixed kernel's bandwidth.
    pub epsilon: Option<f64>,
    /// The local kernel's neighbours.
    pub neighbors: Option<usize>,
    /// The share of the true neighbours that the search found on a sample, if it was approximate.
    pub recall: Option<f64>,
    /// The share of the variance that PCA kept, if it was used.
    pub explained_variance: Option<f64>,
    /// The entries of a precomputed affinity that had to be changed to make it symmetric.
    pub symmetrised: usize,
    /// The entries of the kernel that was solved, its diagonal included.
    pub n_entries: usize,
    /// The components of the kernel, before anything was joined.
    pub connected_components: usize,
    /// Each `λ`, largest first, without the trivial one.
    pub eigenvalues: Vec<f64>,
    /// Each `1 − λ`, to full relative precision.
    pub gaps: Vec<f64>,
    /// Each `‖Su − λu‖`.
    pub residuals: Vec<f64>,
    /// The solver that gave the answer, unless the components' indicators were all it took.
    #[serde(serialize_with = "by_name", deserialize_with = "named")]
    pub solver: Option<Solver>,
    /// Its iterations.
    pub iterations: usize,
    /// The time that each stage took.
    #[serde(skip_deserializing)]
    pub seconds: Stages,
    /// What the user should know about the result, as sentences.
    pub warnings: Vec<String>,
    /// The rows that were left out of the solve and placed by extension, or given zeros if the
    /// graph was precomputed.
    pub strays: Vec<u32>,
    /// The rows of each island that was tied to its nearest outside point.
    pub islands: Vec<Vec<u32>>,
    /// The rows of each component, other than the largest, that remains separate.
    pub detached: Vec<Vec<u32>>,
    /// The rows left off those three lists, each of which stops at 100,000.
    pub unlisted_rows: usize,
    /// The checkpoint files that were used.
    pub reused: Vec<String>,
}

fn by_name<S: Serializer>(solver: &Option<Solver>, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(solver.map_or("none", Solver::name))
}

fn named<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Solver>, D::Error> {
    let name = String::deserialize(from)?;
    Ok(Solver::ALL.into_iter().find(|solver| solver.name() == name))
}

/// The most rows that a report lists of one kind.
const MOST_LISTED: usize = 100_000;

/// Some sets of rows: how many, and the first [`MOST_LISTED`] rows.
pub(crate) struct RowSets {
    sets: usize,
    rows: usize,
    listed: Vec<Vec<u32>>,
}

impl RowSets {
    pub fn new(sets: impl Iterator<Item = impl ExactSizeIterator<Item = u32>>) -> Self {
        let mut all = Self { sets: 0, rows: 0, listed: Vec::new() };
        for set in sets {
            let room = MOST_LISTED.saturating_sub(all.rows);
            (all.sets, all.rows) = (all.sets + 1, all.rows + set.len());
            all.listed.extend((room > 0).then(|| set.take(room).collect()));
        }
        all.listed.sort_unstable();
        all
    }
}

pub(crate) fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The first few of `total` rows, in words.
pub(crate) fn listed_rows(rows: impl Iterator<Item = u32>, total: usize) -> String {
    let first: Vec<_> = rows.take(5).map(|row| row.to_string()).collect();
    let more = match total - first.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("row{} {}{more}", if total == 1 { "" } else { "s" }, first.join(", "))
}

impl Report {
    pub(crate) fn note_strays(&mut self, strays: RowSets) {
        let what = format!(
            "left {} out of the solve, to be placed by extension",
            count(strays.rows, "stray row")
        );
        self.strays = self.note(strays, &what).concat();
    }

    pub(crate) fn note_left_out(&mut self, strays: RowSets) {
        let what = format!(
            "left {} in small components out of the solve, with coordinates of zero",
            count(strays.rows, "row")
        );
        self.strays = self.note(strays, &what).concat();
    }

    pub(crate) fn note_unlinked(&mut self, points: usize) {
        let what =
            format!("gave zeros to {} of weight 0 that no link leads from", count(points, "point"));
        self.warnings.extend((points > 0).then_some(what));
    }

    pub(crate) fn note_islands(&mut self, islands: RowSets) {
        let what = format!("tied {} to the nearest outside point", count(islands.sets, "island"));
        self.islands = self.note(islands, &what);
    }

    pub(crate) fn note_detached(&mut self, detached: RowSets, k: usize) {
        let columns = match detached.sets {
            parts if parts >= k => "every coordinate only tells them apart".to_owned(),
            1 => "coordinate 1 only tells them apart".to_owned(),
            parts => format!("coordinates 1 to {parts} only tell them apart"),
        };
        let parts = detached.sets + 1;
        let what = format!(
            "the data falls into {parts} separate components, so {columns}; a wider kernel may join them"
        );
        self.detached = self.note(detached, &what);
    }

    pub(crate) fn note_checkpoint(&mut self, checkpoint: &Checkpoint) {
        for Found { path, intact } in checkpoint.found() {
            if intact {
                self.reused.push(path.display().to_string());
            } else {
                self.warnings.push(format!(
                    "the checkpoint {} was damaged, so its work was done again",
                    path.display()
                ));
            }
        }
    }

    /// Warns of `sets` if there are any, and returns the rows that are listed.
    fn note(&mut self, sets: RowSets, what: &str) -> Vec<Vec<u32>> {
        let rows = listed_rows(sets.listed.iter().flatten().copied(), sets.rows);
        self.warnings.extend((sets.rows > 0).then(|| format!("{what} ({rows})")));
        self.unlisted_rows += sets.rows.saturating_sub(MOST_LISTED);
        sets.listed
    }
}

/// Stages and their wall times in seconds, in the order that they ran.
#[derive(Clone, Debug, Default)]
pub struct Stages(pub Vec<(&'static str, f64)>);

impl Stages {
    /// Runs `work` as the stage `name`, in a `tracing` span.
    pub fn time<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = tracing::info_span!("stage", name).in_scope(work);
        self.0.push((name, start.elapsed().as_secs_f64()));
        result
    }
}

impl Serialize for Stages {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().copied())
    }
}
