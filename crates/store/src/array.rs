//! [`Array`]: a slice of plain values on the heap, in anonymous pages, or mapped from a file.

use std::fmt;
use std::fs::File;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU32;

use bytemuck::Pod;
use memmap2::{MmapMut, MmapOptions};
use rayon::prelude::*;

use crate::budget::{Bytes, Error, Lease, Store};

/// From this size on an array gets pages of its own: they are zero without being written, can be
/// huge pages, and go back to the system the moment the array is dropped.
const OWN_PAGES: usize = 1 << 20;

/// Mappings are a multiple of the huge page size, which makes Linux align them to it.
const HUGE_PAGE: usize = 2 << 20;

enum Backing<T> {
    Heap(Vec<T>),
    Pages(MmapMut),
}

/// A growable slice of plain values, wherever they live.
pub struct Array<T: Pod> {
    backing: Backing<T>,
    len: usize,
    capacity: usize,
    lease: Lease,
}

impl Store {
    /// An empty array with room for `capacity` values.
    pub fn with_capacity<T: Pod>(&self, capacity: usize) -> Result<Array<T>, Error> {
        let bytes = capacity.saturating_mul(size_of::<T>());
        let lease = self.lease(bytes as u64)?;
        let backing = if bytes < OWN_PAGES {
            Backing::Heap(vec![T::zeroed(); capacity])
        } else {
            let pages =
                MmapMut::map_anon(bytes.checked_next_multiple_of(HUGE_PAGE).unwrap_or(bytes))
                    .map_err(|cause| Error::Map { size: Bytes(bytes as u64), cause })?;
            // Only advice: without huge pages the array works the same, more slowly.
            #[cfg(target_os = "linux")]
            let _ = pages.advise(memmap2::Advice::HugePage);
            Backing::Pages(pages)
        };
        Ok(Array { backing, len: 0, capacity, lease })
    }

    /// An array of `len` zeros.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Array<T>, Error> {
        let mut array = self.with_capacity(len)?;
        array.len = len;
        Ok(array)
    }

    /// The array of `value(0)`, …, `value(len − 1)`, computed in parallel.
    pub fn tabulate<T: Pod + Send>(
        &self,
        len: usize,
        value: impl Fn(usize) -> T + Sync,
    ) -> Result<Array<T>, Error> {
        let mut array = self.zeros(len)?;
        array.par_iter_mut().with_min_len(1024).enumerate().for_each(|(i, x)| *x = value(i));
        Ok(array)
    }

    /// The array of all `values`.
    pub fn collect<T: Pod>(&self, values: impl IntoIterator<Item = T>) -> Result<Array<T>, Error> {
        let mut values = values.into_iter();
        let (least, most) = values.size_hint();
        let mut array = self.with_capacity(most.unwrap_or(least))?;
        values.try_for_each(|value| array.push(value))?;
        Ok(array)
    }

    /// The bytes of `file`, read on demand. Writing to the array leaves the file as it is.
    #[allow(unsafe_code)]
    pub fn map(&self, file: &File) -> Result<Array<u8>, Error> {
        let size = Bytes(file.metadata().map_or(0, |m| m.len()));
        // SAFETY: the mapping is private and any bytes are valid `u8`s. As with every mapped
        // file, nothing can stop another process from shortening it while it is read.
        let pages = unsafe { MmapOptions::new().no_reserve_swap().map_copy(file) }
            .map_err(|cause| Error::Map { size, cause })?;
        let len = pages.len();
        // The system can drop a file's pages at will, so they cost none of the budget.
        Ok(Array { backing: Backing::Pages(pages), len, capacity: len, lease: self.lease(0)? })
    }
}

impl<T: Pod> Array<T> {
    /// Lengthens the array by `extra` values, which it returns for the caller to overwrite.
    pub fn grow(&mut self, extra: usize) -> Result<&mut [T], Error> {
        let (old, new) = (self.len, self.len.saturating_add(extra));
        if new > self.capacity {
            let mut larger = self.lease.store.with_capacity(new.max(old + old / 2))?;
            larger.len = old;
            larger.copy_from_slice(self);
            *self = larger;
        }
        self.len = new;
        Ok(&mut self[old..])
    }

    /// Appends one value.
    pub fn push(&mut self, value: T) -> Result<(), Error> {
        self.extend_from_slice(&[value])
    }

    /// Appends `values`.
    pub fn extend_from_slice(&mut self, values: &[T]) -> Result<(), Error> {
        self.grow(values.len())?.copy_from_slice(values);
        Ok(())
    }

    /// Keeps at most the first `len` values.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.backing {
            Backing::Heap(values) => &values[..self.len],
            Backing::Pages(pages) => bytemuck::cast_slice(&pages[..self.len * size_of::<T>()]),
        }
    }
}

impl<T: Pod> DerefMut for Array<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.backing {
            Backing::Heap(values) => &mut values[..self.len],
            Backing::Pages(pages) => {
                bytemuck::cast_slice_mut(&mut pages[..self.len * size_of::<T>()])
            }
        }
    }
}

impl<T: Pod> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array<{}; {}>", std::any::type_name::<T>(), self.len)
    }
}

/// Lets several threads update `values` at once.
#[allow(unsafe_code)]
pub fn shared(values: &mut [u32]) -> &[AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the two types have the same size, alignment and valid bits, and the exclusive
    // borrow rules out any other access for as long as the result lives.
    unsafe { &*(std::ptr::from_mut(values) as *const [AtomicU32]) }
}
