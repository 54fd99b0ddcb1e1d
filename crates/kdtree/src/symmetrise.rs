//! The local kernel from lists of neighbours. Only the links that are not mutual are transposed.

use heatwalk_store::{Error, Packed, Sparse, Store, simd};
use rayon::prelude::*;

use crate::gaussian::stored_decay;
use crate::hits::Hits;
use crate::local::{exponent, scale_and_reach};
use crate::{Index, LocalKernel};

impl LocalKernel {
    /// As [`Self::new`], from the `lists` that `index` found for its own points.
    pub fn of_index(
        store: &Store,
        index: &Index,
        lists: Sparse<f64>,
        m: usize,
    ) -> Result<(Self, Packed), Error> {
        Self::of_lists(store, &lists, m, index.is_exact(), !index.is_high_dimensional())
    }

    /// The kernel of points whose squared `distances` to some others are known, and symmetric.
    pub fn of_distances(
        store: &Store,
        distances: &Sparse<f64>,
        m: usize,
    ) -> Result<(Self, Packed), Error> {
        let n = distances.n_rows();
        let lists = Sparse::build(store, n, n * m, Default::default, |scratch, rows, out| {
            let (hits, ranks): &mut (Hits, _) = scratch;
            for i in rows {
                hits.clear();
                distances.view().entries(i).for_each(|(j, r)| hits.push(j as u32, r));
                hits.keep_nearest(m, ranks);
                out.add(hits.ids()).copy_from_slice(hits.distances());
                out.end_row();
            }
        })?;
        Self::of_lists(store, &lists, m, false, false)
    }

    /// `lists` are `complete` if each holds all within its longest distance, ties aside, and
    /// `overlap` if those of consecutive points are much the same.
    fn of_lists(
        store: &Store,
        lists: &Sparse<f64>,
        m: usize,
        complete: bool,
        overlap: bool,
    ) -> Result<(Self, Packed), Error> {
        let n = lists.n_rows();
        let _span = tracing::debug_span!("symmetrise").entered();
        let (entries, lists) = (lists.n_entries(), lists.view());
        let (mut scales, mut reaches) = (store.zeros(n)?, store.zeros(n)?);
        let both = scales.par_iter_mut().zip(&mut *reaches).enumerate();
        both.for_each_init(Vec::new, |ranks, (i, (scale, reach))| {
            [*scale, *reach] = scale_and_reach(lists.row(i).1, m, ranks);
        });

        // Distances are symmetric to the bit, so j's reach mostly tells whether j lists i.
        let reach: &[f64] = &reaches;
        let one_sided = Sparse::<f64>::build(
            store,
            n,
            entries / if overlap { 4 } else { 1 },
            || (),
            |(), rows, out| {
                for i in rows {
                    for (j, r) in lists.entries(i) {
                        let unsure = r == reach[j] || !complete;
                        if r > reach[j] || (unsure && !lists.row(j).0.contains(&(i as u32))) {
                            out.push(j as u32, r);
                        }
                    }
                    out.end_row();
                }
            },
        )?
        .transpose(store, n)?;

        let expected = (entries + one_sided.n_entries()) / if overlap { 2 } else { 1 };
        let one_sided = one_sided.view();
        let scale: &[f64] = &scales;
        let matrix = Packed::build(
            store,
            n,
            expected,
            Default::default,
            |(widths, weights): &mut (Vec<_>, Vec<_>), rows, out| {
                simd(
                    #[inline(always)]
                    || {
                        for i in rows {
                            for (columns, distances) in [lists.row(i), one_sided.row(i)] {
                                widths.clear();
                                widths.extend(columns.iter().map(|&j| scale[j as usize]));
                                weights.resize(columns.len(), 0.0);
                                for ((w, r), other) in
                                    weights.iter_mut().zip(distances).zip(&*widths)
                                {
                                    *w = stored_decay(exponent(*r, scale[i], *other));
                                }
                                out.add_some(columns, weights, |_, weight| weight > 0.0);
                            }
                            out.end_row();
                        }
                    },
                );
            },
        )?;
        Ok((Self::with(m, scales, reaches), matrix))
    }
}
