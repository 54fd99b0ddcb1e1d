//! What a job will take: a model of its peak size, and an estimate made without doing the job.

use heatwalk_kdtree::LocalKernel;
use heatwalk_linalg::{Solver, block_width};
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

impl DiffusionMap {
    /// Estimates a fit to `points` within `store`, from a sample of the rows.
    pub fn estimate(&self, store: &Store, points: &dyn Rows) -> Result<Estimate, Error> {
        self.check()?;
        let (n, dim) = check_shape(points)?;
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
                let others = kernel.mean_entries(&cloud.tree, &sample(store, &cloud.tree)?) - 1.0;
                // An automatic ε shrinks as the points get denser.
                1.0 + others * if choice == Epsilon::Auto { 1.0 } else { thinning }
            }
        };
        let tree = cloud(20_000)?.0.tree;
        let graph = LocalKernel::new(store, &tree, default_neighbors(tree.n_points()))?.1;
        let solver = self.solver.first_choice(store, &graph, n - 1, self.wanted(n))?;
        let placement = store.place(Self { solver, ..self.clone() }.demand((n, dim), entries));
        let (memory, disk, smallest_budget) =
            (placement.memory, placement.disk, placement.smallest_budget);
        Ok(Estimate { entries: (entries * n as f64) as u64, memory, disk, smallest_budget, solver })
    }

    /// The entries a row of the local kernel, or of a well-chosen fixed one.
    pub(crate) fn usual_entries(&self, n: usize) -> f64 {
        let m = self.neighbors.unwrap_or(default_neighbors(n)).min(n);
        if self.epsilon.is_some() { 55.0 } else { 1.25 * m as f64 }
    }

    /// The peak size of a fit whose kernel has `entries` a row. The figures are bytes a point.
    pub(crate) fn demand(&self, (n, dim): (usize, usize), entries: f64) -> Demand {
        let (k, width) = (self.wanted(n) as f64, block_width(self.wanted(n)) as f64);
        // Packed rows share fewer columns in more dimensions.
        let kernel = entries * if dim <= 3 { 7.5 } else { 15.0 };
        let (building, smoothing) = if self.epsilon.is_some() {
            (kernel, 0.65 * kernel)
        } else {
            (kernel.max(14.0 * entries), 0.2 * kernel)
        };
        let solving = match self.solver {
            Solver::Auto | Solver::Multilevel if dim <= 3 => smoothing + 90.0 + 29.0 * width,
            Solver::Dense => 8.0 * width,
            _ => 48.0 * width.max(10.0),
        };
        let point = 9.0 * dim as f64 + 88.0 + kernel + building.max(solving).max(16.0 * k);

        // The leaf index, long rows in each thread's buffers, and the solver's small matrices.
        let threads = rayon::current_num_threads() as f64;
        let buffers =
            15e3 * (entries - 300.0).max(0.0) + 512.0 * dim as f64 + 700.0 * width * width;
        let dense = if self.solver == Solver::Dense { 0.0 } else { 3000.0 * width * width };
        Demand {
            arrays: (point * n as f64) as u64,
            heap: (4.0 * n as f64 + threads * buffers + dense) as u64,
        }
    }
}
