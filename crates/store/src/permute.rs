//! Reordering arrays. Random access to a spilled array would cost a fault a value, so it is
//! taken in blocks that fit the window, with one sequential pass over the indices for each.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use rayon::prelude::*;

use crate::sparse::take_front;
use crate::{Array, Error, Store};

/// The indices in one parallel task.
const RUN: usize = 4096;

impl<T: Pod> Array<T> {
    /// Ranges of rows of `width` values that cover the array, each small enough to be used at
    /// random. An array in memory is one block.
    pub fn blocks(&self, width: usize) -> impl Iterator<Item = Range<usize>> + use<T> {
        let rows = self.len() / width;
        let window = self.is_spilled().then(|| self.store().window_size() / 2);
        let step = window.map_or(rows, |bytes| bytes as usize / (width * size_of::<T>())).max(1);
        (0..rows).step_by(step).map(move |first| first..rows.min(first + step))
    }
}

impl Store {
    /// The rows of `source`, of `width` values each, that `indices` name. An index past its end
    /// gives zeros.
    pub fn gather<T: Pod + Send + Sync>(
        &self,
        source: &Array<T>,
        width: usize,
        indices: &[u32],
    ) -> Result<Array<T>, Error> {
        self.gather_as(source, width, indices, |value| value)
    }

    /// As [`Self::gather`], with each value converted.
    pub fn gather_as<T: Pod + Sync, U: Pod + Send>(
        &self,
        source: &Array<T>,
        width: usize,
        indices: &[u32],
        convert: impl Fn(T) -> U + Sync,
    ) -> Result<Array<U>, Error> {
        let (mut gathered, values) = (self.zeros(indices.len() * width)?, &**source);
        for block in source.blocks(width) {
            gathered.par_chunks_mut(RUN * width).zip(indices.par_chunks(RUN)).for_each(
                |(rows, indices)| {
                    for (row, i) in
                        rows.chunks_exact_mut(width).zip(indices.iter().map(|&i| i as usize))
                    {
                        match row {
                            _ if !block.contains(&i) => {}
                            [value] => *value = convert(values[i]),
                            _ => row
                                .iter_mut()
                                .zip(&values[i * width..])
                                .for_each(|(to, &from)| *to = convert(from)),
                        }
                    }
                },
            );
        }
        Ok(gathered)
    }

    /// For each number below `len`, its place among the distinct `indices`, or 0 if it has none.
    pub fn invert(&self, indices: &[u32], len: usize) -> Result<Array<u32>, Error> {
        let mut inverse = self.zeros(len)?;
        for block in inverse.blocks(1) {
            let places = crate::shared(&mut inverse);
            indices.par_iter().enumerate().with_min_len(RUN).for_each(|(place, &index)| {
                if block.contains(&(index as usize)) {
                    places[index as usize].store(place as u32, Relaxed);
                }
            });
        }
        Ok(inverse)
    }

    /// The numbers below `len` that are `wanted`, in order.
    pub fn indices(
        &self,
        len: usize,
        wanted: impl Fn(usize) -> bool + Sync,
    ) -> Result<Array<u32>, Error> {
        let of_run = |run: usize| (run * RUN..len.min((run + 1) * RUN)).filter(|&i| wanted(i));
        let counts = self.tabulate(len.div_ceil(RUN), |run| of_run(run).count())?;
        let mut indices = self.zeros(counts.iter().sum())?;
        let mut rest = &mut *indices;
        let parts: Vec<_> = counts.iter().map(|&count| take_front(&mut rest, count)).collect();
        parts.into_par_iter().enumerate().for_each(|(run, part)| {
            part.iter_mut().zip(of_run(run)).for_each(|(index, i)| *index = i as u32);
        });
        Ok(indices)
    }
}
