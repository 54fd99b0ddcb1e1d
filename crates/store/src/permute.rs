//! Reordering arrays. Random access to a spilled array would cost a fault a value, so it is
//! taken in blocks that fit the window, with one sequential pass over the indices for each.

use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

use crate::{Array, Error, Store};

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
        const RUN: usize = 4096;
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
            let places = &mut *inverse;
            let within = (0..).zip(indices).filter(|entry| block.contains(&(*entry.1 as usize)));
            within.for_each(|(place, &index)| places[index as usize] = place);
        }
        Ok(inverse)
    }
}
