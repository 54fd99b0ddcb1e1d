//! What a job will take: a model of its peak size, and an estimate made without doing the job.

use heatwalk_kdtree::{FixedKernel, Index, LocalKernel};
use heatwalk_linalg::{Solver, block_width, dense_bytes};
use heatwalk_store::{Bytes, Demand, Rows, Store};

use crate::cloud::Cloud;
use crate::kernel::FixedBandwidth;
use crate::spacing::{SAMPLE, Spacing, default_neighbors};
use crate::{DiffusionMap, Epsilon, Error, Lazy, Precomputed};

/// What a fit is expected to take, if the rows are all distinct.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// The entries of the kernel.
    pub entries: u64,
    /// The peak memory.
    pub memory: Bytes,
    /// The peak scratch space: none if the job fits in memory.
    pub disk: Bytes,
    /// The smallest memory budget that the job works in, on the current thread pool.
    pub smallest_budget: Bytes,
    /// The solver that is likely to be used.
    pub solver: Solver,
}

/// The points of a job.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub n: usize,
    /// Zero for a precomputed graph.
    pub dim: usize,
}

impl Size {
    pub fn of(index: &Index) -> Self {
        Self { n: index.n_points(), dim: index.dim() }
    }
}

/// The entries in a kernel's rows.
#[derive(Clone, Copy)]
pub(crate) struct Entries {
    pub mean: f64,
    most: f64,
}

impl Entries {
    pub fn sampled(store: &Store, index: &Index, kernel: &FixedKernel) -> Result<Self, Error> {
        let lengths = kernel.row_lengths(store, index, &index.sample(store, SAMPLE)?)?;
        let all = || lengths.iter().copied().map(f64::from);
        Ok(Self {
            mean: all().sum::<f64>() / lengths.len() as f64,
            most: all().fold(0.0, f64::max),
        })
    }
}

impl DiffusionMap {
    /// Estimates a fit to `points` within `store`, from a sample of the rows.
    pub fn estimate(&self, store: &Store, points: &dyn Rows) -> Result<Estimate, Error> {
        let (rows, columns) = self.check_against(points)?;
        let size @ Size { n, dim } = self.size(points);
        let estimate = |solver: Solver, entries: Entries| {
            let placement = store.place(Self { solver, ..self.clone() }.demand(size, entries));
            let (memory, disk, smallest_budget) =
                (placement.memory, placement.disk, placement.smallest_budget);
            Estimate {
                entries: (entries.mean * n as f64) as u64,
                memory,
                disk,
                smallest_budget,
                solver,
            }
        };
        if self.precomputed.is_some() {
            let solver = if self.solver.is_dense(n - 1, self.n_components(n)) {
                Solver::Dense
            } else {
                self.solver
            };
            return Ok(estimate(solver, self.expected_entries(points)));
        }
        let cloud = |most: usize| {
            // One row at random from each of `count` stretches, so that sorted rows mislead nothing.
            let count = most.max(dim.min(self.recipe.pca.unwrap_or(0)) + 1).min(n);
            let row = move |s: usize| {
                fastrand::Rng::with_seed(s as u64).usize(s * rows / count..(s + 1) * rows / count)
            };
            let rows = Lazy::new((count, columns), move |s, out| points.read(row(s), out));
            let cloud =
                Cloud::new(store, &rows, store.tabulate(count, |_| 1.0)?, self).map_err(|error| {
                    match error {
                        Error::NotFinite { row: s, column, value } => {
                            Error::NotFinite { row: row(s), column, value }
                        }
                        Error::ZeroRow { row: s } => Error::ZeroRow { row: row(s) },
                        Error::ConstantRow { row: s } => Error::ConstantRow { row: row(s) },
                        Error::Overflow { row: s } => Error::Overflow { row: row(s) },
                        other => other,
                    }
                });
            cloud.map(|cloud| (cloud, n as f64 / count as f64))
        };
        let entries = match self.epsilon {
            None => self.usual_entries(size),
            Some(choice) => {
                let (cloud, thinning) = cloud((6_000_000 / dim).max(2000))?;
                let spacing = || Spacing::of(store, &cloud.index);
                let kernel =
                    FixedBandwidth::new(choice, self.cutoff, cloud.space.scale, spacing)?.kernel;
                let Entries { mean, most } = Entries::sampled(store, &cloud.index, &kernel)?;
                // An automatic ε shrinks as the points get denser.
                let factor = if choice == Epsilon::Auto { 1.0 } else { thinning };
                Entries { mean: 1.0 + (mean - 1.0) * factor, most: most * factor }
            }
        };
        let index = cloud((2_000_000 / dim).clamp(1000, 20_000))?.0.index;
        let graph = LocalKernel::new(store, &index, default_neighbors(index.n_points()))?.1;
        Ok(estimate(self.solver.first_choice(store, &graph, n - 1, self.n_components(n))?, entries))
    }

    /// What is solved, if the rows of `input` are all distinct.
    pub(crate) fn size(&self, input: &dyn Rows) -> Size {
        let (rows, columns) = input.shape();
        let dim = if self.precomputed.is_some() { 0 } else { self.recipe.dim(columns) };
        Size { n: rows.min(self.sample.unwrap_or(rows)), dim }
    }

    /// The entries of the kernel, as far as they can be told without computing any.
    fn expected_entries(&self, input: &dyn Rows) -> Entries {
        let (n, mut row) = (input.shape().0, Vec::new());
        let mean = match (self.precomputed, input.sparse()) {
            (Some(Precomputed::Affinity), Some(sparse)) => {
                1.5 * sparse.n_entries() as f64 / n as f64
            }
            (Some(Precomputed::Affinity), None) => {
                row.resize(n, 0.0);
                input.read(n / 2, &mut row);
                row.iter().filter(|&&affinity| affinity != 0.0).count() as f64
            }
            _ => return self.usual_entries(self.size(input)),
        };
        Entries { mean, most: mean }
    }

    /// Prepares `store` for the points stage, and for a usual kernel after it.
    pub(crate) fn plan_first(&self, store: &Store, points: &dyn Rows) -> Result<(), Error> {
        // Whether the dense solver fits depends on how many of the rows are distinct.
        let sparse = Self { solver: Solver::Auto, ..self.clone() };
        match store.plan(sparse.demand(self.size(points), self.expected_entries(points))) {
            Err(heatwalk_store::Error::BudgetTooSmall { budget, smallest, threads }) => {
                // Name a budget that is enough for the later stages too.
                let smallest = smallest.max(self.estimate(store, points)?.smallest_budget);
                Err(heatwalk_store::Error::BudgetTooSmall { budget, smallest, threads }.into())
            }
            result => Ok(result?),
        }
    }

    /// The entries of the local kernel, or of a well-chosen fixed one.
    pub(crate) fn usual_entries(&self, Size { n, dim }: Size) -> Entries {
        let m = self.neighbors.unwrap_or(default_neighbors(n)) as f64;
        let mean = if self.epsilon.is_some() {
            55.0
        } else if dim > 6 {
            1.6 * m
        } else {
            1.25 * m
        };
        Entries { mean, most: 4.0 * mean }
    }

    /// The peak size of a fit. The figures are bytes a point.
    pub(crate) fn demand(&self, Size { n, dim }: Size, entries: Entries) -> Demand {
        let (k, dense) = (self.n_components(n), self.solver.is_dense(n - 1, self.n_components(n)));
        let width = block_width(k) as f64;
        // In more dimensions, packed rows share fewer columns and products read all over a block.
        let (kernel, resident) = if (1..=3).contains(&dim) {
            (7.5 * entries.mean, 0.0)
        } else {
            (15.0 * entries.mean, 8.0 * width)
        };
        let (building, smoothing) = match self.epsilon {
            Some(_) => (kernel, 0.65 * kernel),
            None => (kernel.max(14.0 * entries.mean), 0.2 * kernel),
        };
        let solving = match self.solver {
            _ if dense => 8.0 * width,
            Solver::Auto | Solver::Multilevel if (1..=3).contains(&dim) => {
                smoothing + 90.0 + 29.0 * width
            }
            _ => 48.0 * width.max(10.0),
        };
        let point = 9.0 * dim as f64 + 88.0 + kernel + building.max(solving).max(16.0 * k as f64);

        // The leaf index, long rows in each thread's buffers, and the solver's small matrices.
        // Row lengths are rounded up, so that two samples of one data set agree.
        let long_rows = 3e3 * (entries.most.log2().ceil().exp2() - 2048.0).max(0.0);
        let square = if dense { 0.0 } else { width * width };
        let threads = rayon::current_num_threads() as f64;
        let heap = 4.0 * n as f64
            + threads * (long_rows + 512.0 * dim as f64 + 700.0 * square)
            + 1200.0 * square;
        Demand {
            arrays: (point * n as f64) as u64,
            heap: heap as u64,
            reserved: dense_bytes(if dense { n } else { 6 * block_width(k) }),
            resident: (resident * n as f64) as u64,
        }
    }
}
