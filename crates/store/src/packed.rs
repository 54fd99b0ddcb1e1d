//! [`Packed`]: a square sparse matrix whose rows share their columns four at a time.
//!
//! Neighbouring points have nearly the same neighbours, so this takes about as much memory as
//! plain rows do, and every pass over it reads a third as many indices and works in SIMD.

use std::ops::Range;

use crate::{Error, RowWriter, Sparse, SparseView, Store};

/// The rows in a pack.
pub const PACK: usize = 4;

/// The entries of one column in one pack. Zero stands for no entry.
pub type Pack = [f32; PACK];

/// A square sparse matrix. Row `i` is lane `i % PACK` of row `i / PACK` of the packs.
#[derive(Debug)]
pub struct Packed {
    packs: Sparse<Pack>,
    n: usize,
}

impl Packed {
    /// Builds `n` rows, with about `expected` columns of packs in all, as [`Sparse::build`] does.
    pub fn build<S: Send>(
        store: &Store,
        n: usize,
        expected: usize,
        scratch: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, Range<usize>, &mut RowWriter) + Sync,
    ) -> Result<Self, Error> {
        Self::build_in_runs(store, (n, crate::ROW_ALIGNMENT), expected, scratch, fill)
    }

    /// As [`Self::build`], asking for `run` rows at a time: a whole number of packs.
    pub fn build_in_runs<S: Send>(
        store: &Store,
        (n, run): (usize, usize),
        expected: usize,
        scratch: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, Range<usize>, &mut RowWriter) + Sync,
    ) -> Result<Self, Error> {
        let scratch = || (scratch(), RowWriter::default(), Packer::default());
        let packs = Sparse::build_in_runs(
            store,
            (n.div_ceil(PACK), run / PACK),
            expected,
            scratch,
            |(scratch, rows, packer), packs, out| {
                let (first, count) = (packs.start * PACK, run.min(n - packs.start * PACK));
                rows.clear();
                fill(scratch, first..first + count, rows);
                (0..count)
                    .step_by(PACK)
                    .for_each(|row| packer.pack(rows, row..count.min(row + PACK), out));
            },
        )?;
        Ok(Self { packs, n })
    }

    /// The matrix of `n` rows that has these `packs`.
    pub fn from_packs(packs: Sparse<Pack>, n: usize) -> Self {
        assert_eq!(packs.n_rows(), n.div_ceil(PACK));
        Self { packs, n }
    }

    /// The number of rows, and of columns.
    pub fn n_rows(&self) -> usize {
        self.n
    }

    /// The packs.
    pub fn packs(&self) -> &Sparse<Pack> {
        &self.packs
    }

    /// The packs, to change their values.
    pub fn packs_mut(&mut self) -> &mut Sparse<Pack> {
        &mut self.packs
    }

    /// Read access to the packs, and through [`SparseView::lane`] to single rows.
    #[inline(always)]
    pub fn view(&self) -> SparseView<'_, Pack> {
        self.packs.view()
    }
}

impl<'a> SparseView<'a, Pack> {
    /// The `(column, value)` pairs of row `i` of a [`Packed`], zeros included.
    #[inline(always)]
    pub fn lane(self, i: usize) -> impl Iterator<Item = (usize, f32)> + Clone + 'a {
        let (columns, values) = self.row(i / PACK);
        columns.iter().zip(values).map(move |(&column, pack)| (column as usize, pack[i % PACK]))
    }
}

#[derive(Default)]
struct Packer(crate::Accumulator<Pack>);

impl Packer {
    fn pack(&mut self, from: &RowWriter, rows: Range<usize>, out: &mut RowWriter<Pack>) {
        for row in rows {
            let (columns, values) = from.row(row);
            self.0.add(columns, values, |column, value| {
                (column, move |pack: &mut Pack| pack[row % PACK] = value)
            });
        }
        let (columns, packs) = self.0.take();
        out.add(columns).copy_from_slice(packs);
        out.end_row();
    }
}
