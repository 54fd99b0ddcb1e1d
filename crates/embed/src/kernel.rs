//! Choosing a kernel and building its matrix, unless that is hopeless.

use heatwalk_kdtree::{FixedKernel, LocalKernel, Tree};
use heatwalk_store::{Bytes, Checkpoint, Packed, Sparse, Store};

use crate::bandwidth::{Spacing, default_neighbors, round_up};
use crate::cloud::Cloud;
use crate::footprint::Entries;
use crate::{DiffusionMap, Epsilon, Error, Report};

/// The size up to which a group is a stray under the fixed kernel.
const FIXED_STRAY: usize = 15;

/// An automatic `ε` draws a warning when spacings differ by this factor.
const UNEVEN: f64 = 10.0;

/// A kernel that does not fit in memory is refused beyond this many entries a row.
const MOST_SPILLED_ENTRIES: f64 = 2000.0;

pub(crate) enum Kernel {
    Fixed(FixedKernel),
    Local(LocalKernel),
}

impl Kernel {
    /// The kernel that `options` ask for and its matrix without the diagonal, from the
    /// `checkpoint` of this cloud and kernel if they are there.
    pub fn build(
        store: &Store,
        cloud: &Cloud,
        options: &DiffusionMap,
        checkpoint: Option<&Checkpoint>,
        report: &mut Report,
    ) -> Result<(Self, Packed), Error> {
        let (tree, n) = (&cloud.tree, cloud.tree.n_points());
        let fixed = options
            .epsilon
            .map(|choice| plan_fixed(store, cloud, choice, options, report))
            .transpose()?;
        let m = options.neighbor_count(n)?;
        if fixed.is_none() {
            store.plan(options.demand((n, tree.dim()), options.usual_entries(n)))?;
        }
        report.neighbors = fixed.is_none().then_some(m);

        if let Some(mut saved) = checkpoint.and_then(|checkpoint| checkpoint.load("kernel")) {
            let matrix = Packed::from_packs(Sparse::load(store, &mut saved)?, n);
            return Ok(match fixed {
                Some((kernel, _)) => (Self::Fixed(kernel), matrix),
                None => (Self::Local(LocalKernel::load(store, m, &mut saved)?), matrix),
            });
        }
        let (kernel, matrix) = match fixed {
            Some((kernel, room)) => (Self::Fixed(kernel), kernel.matrix(store, tree, room)?),
            None => {
                let (kernel, matrix) = LocalKernel::new(store, tree, m)?;
                if let Some(point) = kernel.underflow() {
                    return Err(Error::RangeTooWide { row: cloud.first_row[point] as usize });
                }
                (Self::Local(kernel), matrix)
            }
        };
        if let Some(checkpoint) = checkpoint {
            checkpoint.save("kernel", |out| {
                matrix.packs().save(out)?;
                if let Self::Local(kernel) = &kernel { kernel.save(out) } else { Ok(()) }
            })?;
        }
        Ok((kernel, matrix))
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

pub(crate) struct FixedBandwidth {
    pub kernel: FixedKernel,
    /// In the user's units.
    epsilon: f64,
    /// That of the spacing, if `ε` was chosen from it.
    unevenness: f64,
}

pub(crate) fn fixed_bandwidth(
    store: &Store,
    cloud: &Cloud,
    choice: Epsilon,
    cutoff: f64,
) -> Result<FixedBandwidth, Error> {
    let (epsilon, in_tree_units, unevenness) = match choice {
        Epsilon::Value(epsilon) => (epsilon, cloud.to_tree_units(epsilon), 1.0),
        Epsilon::Auto => {
            let spacing = Spacing::of(store, &cloud.tree)?;
            (
                cloud.to_user_units(spacing.epsilon(cutoff)),
                spacing.epsilon(cutoff),
                spacing.unevenness(),
            )
        }
    };
    Ok(FixedBandwidth { kernel: FixedKernel::new(in_tree_units, cutoff), epsilon, unevenness })
}

/// The fixed kernel and the entries to make room for, unless a sample shows that it is hopeless.
fn plan_fixed(
    store: &Store,
    cloud: &Cloud,
    choice: Epsilon,
    options: &DiffusionMap,
    report: &mut Report,
) -> Result<(FixedKernel, usize), Error> {
    let (tree, n) = (&cloud.tree, cloud.tree.n_points());
    let FixedBandwidth { kernel, epsilon, unevenness } =
        fixed_bandwidth(store, cloud, choice, options.cutoff)?;
    report.epsilon = Some(epsilon);
    let sampled = Entries::sampled(store, tree, &kernel)?;
    let (entries, demand) = (sampled.mean, options.demand((n, tree.dim()), sampled));
    let placement = store.place(demand);
    let hopeless = entries > MOST_SPILLED_ENTRIES && placement.disk > Bytes(0);

    let dense = choice == Epsilon::Auto && entries > 100.0 * default_neighbors(n) as f64;
    if dense && (hopeless || unevenness > UNEVEN) {
        return Err(Error::NoSingleEpsilon { entries });
    }
    if hopeless {
        let (needed, available) = (placement.disk.max(placement.smallest_budget), placement.memory);
        let suggested = suggest(store, cloud, options.cutoff)?;
        return Err(Error::KernelTooLarge { epsilon, entries, needed, available, suggested });
    }
    if dense || unevenness > UNEVEN {
        report.warnings.push(format!(
            "no single epsilon suits this data: one that reaches its sparse parts gives {entries:.0} entries a row \
             and blurs the dense parts; leave epsilon out to use the local kernel"
        ));
    }
    store.plan(demand)?;
    // The margin covers the sampling error.
    Ok((kernel, (1.1 * entries * n as f64) as usize))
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
