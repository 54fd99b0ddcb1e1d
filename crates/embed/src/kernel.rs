//! Choosing a kernel and building its matrix, unless that is hopeless.

use heatwalk_kdtree::{FixedKernel, LocalKernel, Tree};
use heatwalk_store::{Bytes, Packed, Sparse, Store};

use crate::bandwidth::{Spacing, default_neighbors, round_up, sample};
use crate::cloud::Cloud;
use crate::{DiffusionMap, Epsilon, Error, Report};

/// The size up to which a group is a stray under the fixed kernel.
const FIXED_STRAY: usize = 15;

/// An automatic `ε` draws a warning when spacings differ by this factor.
const UNEVEN: f64 = 10.0;

pub(crate) enum Kernel {
    Fixed(FixedKernel),
    Local(LocalKernel),
}

impl Kernel {
    /// The kernel that `options` ask for, and its matrix without the diagonal.
    pub fn build(
        store: &Store,
        cloud: &Cloud,
        options: &DiffusionMap,
        report: &mut Report,
    ) -> Result<(Self, Packed), Error> {
        let n = cloud.tree.n_points();
        if let Some(epsilon) = options.epsilon {
            return fixed(store, cloud, epsilon, options.cutoff, report);
        }
        let m = options.neighbors.unwrap_or(default_neighbors(n));
        if m >= n {
            return Err(Error::TooManyNeighbors { wanted: m, distinct: n });
        }
        report.neighbors = Some(m);
        let (kernel, matrix) = LocalKernel::new(store, &cloud.tree, m)?;
        match kernel.underflow() {
            Some(point) => Err(Error::RangeTooWide { row: cloud.first_row[point] as usize }),
            None => Ok((Self::Local(kernel), matrix)),
        }
    }

    /// The most points that a stray can have.
    pub fn stray_size(&self) -> usize {
        match self {
            Self::Fixed(_) => FIXED_STRAY,
            Self::Local(kernel) => kernel.neighbors(),
        }
    }

    /// The kernel from `queries` to `tree`, each row up to a factor.
    pub fn extend(&self, store: &Store, tree: &Tree, queries: &Tree) -> Result<Sparse, Error> {
        Ok(match self {
            Self::Fixed(kernel) => kernel.extend(store, tree, queries)?,
            Self::Local(kernel) => kernel.extend(store, tree, queries)?,
        })
    }
}

fn fixed(
    store: &Store,
    cloud: &Cloud,
    choice: Epsilon,
    cutoff: f64,
    report: &mut Report,
) -> Result<(Kernel, Packed), Error> {
    let (tree, n) = (&cloud.tree, cloud.tree.n_points());
    let (epsilon, in_tree_units, unevenness) = match choice {
        Epsilon::Value(epsilon) => (epsilon, cloud.to_tree_units(epsilon), 1.0),
        Epsilon::Auto => {
            let spacing = Spacing::of(store, tree)?;
            (
                cloud.to_user_units(spacing.epsilon(cutoff)),
                spacing.epsilon(cutoff),
                spacing.unevenness(),
            )
        }
    };
    report.epsilon = Some(epsilon);
    let kernel = FixedKernel::new(in_tree_units, cutoff);
    let entries = kernel.mean_entries(tree, &sample(store, tree)?);

    // The margin covers the sampling error. The solver may add a copy of the heavy entries.
    let room = (1.15 * entries * n as f64) as usize;
    let (needed, available) = (Bytes((room as u64).saturating_mul(12)), store.available());
    let dense = entries > 100.0 * default_neighbors(n) as f64;
    if choice == Epsilon::Auto && dense && (needed > available || unevenness > UNEVEN) {
        return Err(Error::NoSingleEpsilon { entries });
    }
    if needed > available && entries > 200.0 {
        let suggested = suggest(store, cloud, cutoff)?;
        return Err(Error::KernelTooLarge { epsilon, entries, needed, available, suggested });
    }
    if unevenness > UNEVEN || (choice == Epsilon::Auto && dense) {
        report.warnings.push(format!(
            "no single epsilon suits this data: one that reaches its sparse parts gives {entries:.0} entries a row \
             and blurs the dense parts; leave epsilon out to use the local kernel"
        ));
    }
    Ok((Kernel::Fixed(kernel), kernel.matrix(store, tree, room)?))
}

/// The automatic `ε`, for a message.
pub(crate) fn suggest(store: &Store, cloud: &Cloud, cutoff: f64) -> Result<f64, Error> {
    Ok(round_up(cloud.to_user_units(Spacing::of(store, &cloud.tree)?.epsilon(cutoff))))
}

/// Whether every pair of points has a weight so near 1 that rounding blurs the differences.
pub(crate) fn is_flat(matrix: &Packed) -> bool {
    let (n, view) = (matrix.n_rows(), matrix.view());
    (0..n).all(|i| view.lane(i).filter(|entry| entry.1 > 0.999).count() == n - 1)
}
