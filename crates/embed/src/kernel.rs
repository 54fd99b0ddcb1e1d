//! Choosing the kernel of a cloud and building its matrix, unless that is hopeless.

use heatwalk_kdtree::{FixedKernel, Kernel, LocalKernel};
use heatwalk_store::{Bytes, Checkpoint, Packed, Sparse, Store};

use crate::cloud::Cloud;
use crate::footprint::{Entries, Size};
use crate::members::Members;
use crate::spacing::{Spacing, default_neighbors, round_up};
use crate::{DiffusionMap, Epsilon, Error, Report};

/// A kernel that does not fit in memory is refused beyond this many entries a row.
const MOST_SPILLED_ENTRIES: f64 = 2000.0;

impl DiffusionMap {
    /// The kernel and its matrix without the diagonal, from the `checkpoint` if they are there.
    pub(crate) fn kernel(
        &self,
        store: &Store,
        cloud: &mut Cloud,
        checkpoint: Option<&Checkpoint>,
        report: &mut Report,
    ) -> Result<(Kernel, Packed), Error> {
        let (n, size) = (cloud.index.n_points(), Size::of(&cloud.index));
        let m = self.neighbor_count(n)?;
        let fixed = match self.epsilon {
            Some(choice) => Some(self.plan_fixed(store, cloud, choice, report)?),
            None => {
                store.plan(self.demand(size, self.usual_entries(size)))?;
                if !self.exact_neighbors {
                    report.recall = cloud.index.relax(store, m, self.seed)?;
                }
                report.neighbors = Some(m);
                None
            }
        };
        if let Some(mut saved) = checkpoint.and_then(|checkpoint| checkpoint.load("kernel")) {
            let matrix = Packed::from_packs(Sparse::load(store, &mut saved)?, n);
            return Ok((Kernel::load(store, &mut saved)?, matrix));
        }
        let (kernel, matrix) = match fixed {
            Some((kernel, room)) => {
                (Kernel::Fixed(kernel), kernel.matrix(store, &cloud.index, room)?)
            }
            None => {
                let built = LocalKernel::new(store, &cloud.index, m)?;
                cloud.index.rest();
                checked(built, &cloud.members)?
            }
        };
        if let Some(checkpoint) = checkpoint {
            checkpoint
                .save("kernel", |out| matrix.packs().save(out).and_then(|()| kernel.save(out)))?;
        }
        Ok((kernel, matrix))
    }

    /// The fixed kernel and the entries a row to make room for, unless a sample shows that it is
    /// hopeless.
    fn plan_fixed(
        &self,
        store: &Store,
        cloud: &Cloud,
        choice: Epsilon,
        report: &mut Report,
    ) -> Result<(FixedKernel, usize), Error> {
        let spacing = || Spacing::of(store, &cloud.index);
        let FixedBandwidth { kernel, epsilon, is_uneven } =
            FixedBandwidth::new(choice, self.cutoff, cloud.space.scale, spacing)?;
        report.epsilon = Some(epsilon);
        let sampled = Entries::sampled(store, &cloud.index, &kernel)?;
        let (entries, demand) = (sampled.mean, self.demand(Size::of(&cloud.index), sampled));
        let placement = store.place(demand);
        let hopeless = entries > MOST_SPILLED_ENTRIES && placement.disk > Bytes(0);

        let usual = default_neighbors(cloud.index.n_points()) as f64;
        let dense = choice == Epsilon::Auto && entries > 100.0 * usual;
        if dense && (hopeless || is_uneven) {
            return Err(Error::NoSingleEpsilon { entries });
        }
        if hopeless {
            let (needed, available) =
                (placement.disk.max(placement.smallest_budget), placement.memory);
            let suggested = suggest(store, cloud, self.cutoff)?;
            return Err(Error::KernelTooLarge { epsilon, entries, needed, available, suggested });
        }
        if dense || is_uneven {
            report.warnings.push(format!(
                "no single epsilon suits this data: one that reaches its sparse parts gives {entries:.0} entries a row \
                 and blurs the dense parts; leave epsilon out to use the local kernel"
            ));
        }
        store.plan(demand)?;
        // The margin covers the sampling error.
        Ok((kernel, (1.1 * entries).ceil() as usize))
    }
}

/// A local kernel and its matrix, unless the width of one of the `members` underflowed.
pub(crate) fn checked(
    (kernel, matrix): (LocalKernel, Packed),
    members: &Members,
) -> Result<(Kernel, Packed), Error> {
    match kernel.underflow() {
        Some(point) => Err(Error::RangeTooWide { row: members.first_row[point] as usize }),
        None => Ok((Kernel::Local(kernel), matrix)),
    }
}

pub(crate) struct FixedBandwidth {
    pub kernel: FixedKernel,
    /// In the user's units.
    pub epsilon: f64,
    /// Whether `ε` was chosen from an uneven spacing.
    is_uneven: bool,
}

impl FixedBandwidth {
    /// The kernel for lengths that are the user's times `scale`.
    pub fn new(
        choice: Epsilon,
        cutoff: f64,
        scale: f64,
        spacing: impl FnOnce() -> Result<Spacing, Error>,
    ) -> Result<Self, Error> {
        let (epsilon, scaled, is_uneven) = match choice {
            Epsilon::Value(epsilon) => (epsilon, epsilon * scale * scale, false),
            Epsilon::Auto => {
                let spacing = spacing()?;
                let scaled = spacing.epsilon(cutoff);
                (scaled / scale / scale, scaled, spacing.is_uneven())
            }
        };
        Ok(Self { kernel: FixedKernel::new(scaled, cutoff), epsilon, is_uneven })
    }
}

/// The automatic `ε`, for a message.
pub(crate) fn suggest(store: &Store, cloud: &Cloud, cutoff: f64) -> Result<f64, Error> {
    let spacing = || Spacing::of(store, &cloud.index);
    Ok(round_up(FixedBandwidth::new(Epsilon::Auto, cutoff, cloud.space.scale, spacing)?.epsilon))
}

/// Whether every pair of points has a weight so near 1 that rounding blurs the differences.
pub(crate) fn is_flat(matrix: &Packed) -> bool {
    let (n, view) = (matrix.n_rows(), matrix.view());
    (0..n).all(|i| view.lane(i).filter(|entry| entry.1 > 0.999).count() == n - 1)
}
