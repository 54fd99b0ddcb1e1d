//! [`Report`]: what a fit found and did.

use std::time::Instant;

use serde::{Serialize, Serializer};

use crate::Solver;

/// What a fit found and did. Rows are counted from 0.
#[derive(Clone, Debug, Default, Serialize)]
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
    #[serde(serialize_with = "by_name")]
    pub solver: Option<Solver>,
    /// Its iterations.
    pub iterations: usize,
    /// The time that each stage took.
    pub seconds: Stages,
    /// What the user should know about the result, as sentences.
    pub warnings: Vec<String>,
    /// The rows that were left out of the solve and placed by extension.
    pub strays: Vec<u32>,
    /// The rows of each island that was tied to its nearest outside point.
    pub islands: Vec<Vec<u32>>,
    /// The rows of each component, other than the largest, that remains separate.
    pub detached: Vec<Vec<u32>>,
}

fn by_name<S: Serializer>(solver: &Option<Solver>, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(solver.map_or("none", Solver::name))
}

impl Report {
    /// Adds a warning for each kind of group that there is.
    pub(crate) fn warn_of_groups(&mut self) {
        let count = |n: usize, noun: &str| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
        let mut warn = |sets: &[Vec<u32>], what: String| {
            let total: usize = sets.iter().map(Vec::len).sum();
            let first: Vec<_> = sets.iter().flatten().take(5).map(u32::to_string).collect();
            let more = if total > first.len() {
                format!(" and {} more", total - first.len())
            } else {
                String::new()
            };
            if total > 0 {
                self.warnings.push(format!(
                    "{what} (row{} {}{more})",
                    if total == 1 { "" } else { "s" },
                    first.join(", ")
                ));
            }
        };
        let strays = count(self.strays.len(), "stray row");
        warn(
            std::slice::from_ref(&self.strays),
            format!("left {strays} out of the solve, to be placed by extension"),
        );
        warn(
            &self.islands,
            format!("tied {} to the nearest outside point", count(self.islands.len(), "island")),
        );
        let (parts, k) = (self.detached.len(), self.gaps.len());
        let columns = match parts {
            _ if parts >= k => "every coordinate only tells them apart".to_owned(),
            1 => "coordinate 1 only tells them apart".to_owned(),
            _ => format!("coordinates 1 to {parts} only tell them apart"),
        };
        warn(
            &self.detached,
            format!(
                "the data falls into {} separate components, so {columns}; a wider kernel may join them",
                parts + 1
            ),
        );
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
