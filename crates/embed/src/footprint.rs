//! What a job will take: a model of its peak size, and an estimate made without doing the job.

use heatwalk_kdtree::{FixedKernel, LocalKernel, Tree};
use heatwalk_linalg::{Solver, block_width, dense_bytes};
use heatwalk_store::{Bytes, Demand, Rows, Store};

use crate::bandwidth::{default_neighbors, sample};
use crate::cloud::{Cloud, check_shape};
use crate::kernel::fixed_bandwidth;
use crate::{DiffusionMap, Epsilon, Error, Lazy};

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

/// The entries in a kernel's rows.
#[derive(Clone, Copy)]
pub(crate) struct Entries {
    pub mean: f64,
    most: f64,
}

impl Entries {
    pub fn sampled(store: &Store, tree: &Tree, kernel: &FixedKernel) -> Result<Self, Error> {
        let lengths = kernel.row_lengths(tree, &sample(store, tree)?);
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
        let (n, dim) = self.check_against(points)?;
        let cloud = |most: usize| {
            // One row at random from each of `count` stretches, so that sorted rows mislead nothing.
            let count = most.min(n);
            let row = move |s: usize| {
                fastrand::Rng::with_seed(s as u64).usize(s * n / count..(s + 1) * n / count)
            };
            let rows = Lazy::new((count, dim), move |s, out| points.read(row(s), out));
            let cloud = Cloud::new(store, &rows, None, true).map_err(|error| match error {
                Error::NotFinite { row: s, column, value } => {
                    Error::NotFinite { row: row(s), column, value }
                }
                other => other,
            });
            cloud.map(|cloud| (cloud, n as f64 / count as f64))
        };
        let entries = match self.epsilon {
            None => self.usual_entries(n),
            Some(choice) => {
                let (cloud, thinning) = cloud((6_000_000 / dim).max(2000))?;
                let kernel = fixed_bandwidth(store, &cloud, choice, self.cutoff)?.kernel;
                let Entries { mean, most } = Entries::sampled(store, &cloud.tree, &kernel)?;
                // An automatic ε shrinks as the points get denser.
                let factor = if choice == Epsilon::Auto { 1.0 } else { thinning };
                Entries { mean: 1.0 + (mean - 1.0) * factor, most: most * factor }
            }
        };
        let tree = cloud(20_000)?.0.tree;
        let graph = LocalKernel::new(store, &tree, default_neighbors(tree.n_points()))?.1;
        let solver = self.solver.first_choice(store, &graph, n - 1, self.wanted(n))?;
        let placement = store.place(Self { solver, ..self.clone() }.demand((n, dim), entries));
        let (memory, disk, smallest_budget) =
            (placement.memory, placement.disk, placement.smallest_budget);
        Ok(Estimate {
            entries: (entries.mean * n as f64) as u64,
            memory,
            disk,
            smallest_budget,
            solver,
        })
    }

    /// The shape of `points`, if nothing in it or in the options rules a fit out.
    pub(crate) fn check_against(&self, points: &dyn Rows) -> Result<(usize, usize), Error> {
        self.check()?;
        let shape = check_shape(points)?;
        self.columns(shape.0)?;
        self.neighbor_count(shape.0)?;
        Ok(shape)
    }

    /// Prepares `store` for the points stage, and for a usual kernel after it.
    pub(crate) fn plan_first(&self, store: &Store, points: &dyn Rows) -> Result<(), Error> {
        // Whether the dense solver fits depends on how many of the rows are distinct.
        let sparse = Self { solver: Solver::Auto, ..self.clone() };
        match store.plan(sparse.demand(points.shape(), self.usual_entries(points.shape().0))) {
            Err(heatwalk_store::Error::BudgetTooSmall { budget, smallest, threads }) => {
                // Name a budget that is enough for the later stages too.
                let smallest = smallest.max(self.estimate(store, points)?.smallest_budget);
                Err(heatwalk_store::Error::BudgetTooSmall { budget, smallest, threads }.into())
            }
            result => Ok(result?),
        }
    }

    /// The entries of the local kernel, or of a well-chosen fixed one.
    pub(crate) fn usual_entries(&self, n: usize) -> Entries {
        let m = self.neighbors.unwrap_or(default_neighbors(n)) as f64;
        let mean = if self.epsilon.is_some() { 55.0 } else { 1.25 * m };
        Entries { mean, most: 4.0 * mean }
    }

    /// The peak size of a fit. The figures are bytes a point.
    pub(crate) fn demand(&self, (n, dim): (usize, usize), entries: Entries) -> Demand {
        let (k, dense) = (self.wanted(n), self.solver.is_dense(n - 1, self.wanted(n)));
        let width = block_width(k) as f64;
        // In more dimensions, packed rows share fewer columns and products read all over a block.
        let (kernel, resident) =
            if dim <= 3 { (7.5 * entries.mean, 0.0) } else { (15.0 * entries.mean, 8.0 * width) };
        let (building, smoothing) = match self.epsilon {
            Some(_) => (kernel, 0.65 * kernel),
            None => (kernel.max(14.0 * entries.mean), 0.2 * kernel),
        };
        let solving = match self.solver {
            _ if dense => 8.0 * width,
            Solver::Auto | Solver::Multilevel if dim <= 3 => smoothing + 90.0 + 29.0 * width,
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
