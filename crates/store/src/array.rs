//! [`Array`]: a slice of plain values on the heap, in anonymous pages, or mapped from a file.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use bytemuck::Pod;
use memmap2::{MmapMut, MmapOptions};
use rayon::prelude::*;

use crate::pager::{CHUNK, Guard};
use crate::{Bytes, Error, Lease, Mapped, Store, scratch};

/// Arrays under this size are part of the overhead: they never spill.
const TINY: usize = 1 << 12;

/// From this size on an array gets pages of its own: they are zero without being written, can be
/// huge pages, and go back to the system the moment the array is dropped.
const OWN_PAGES: usize = 1 << 20;

enum Backing<T> {
    Heap(Vec<T>),
    Pages(MmapMut),
    /// The guard comes first, so that it is dropped first.
    Scratch {
        _guard: Option<Guard>,
        pages: MmapMut,
    },
    /// Part of a saved file, from this byte on. It cannot be changed.
    File(Arc<Mapped>, usize),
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
        crate::Interrupt::check()?;
        let bytes = capacity.saturating_mul(size_of::<T>());
        let lease = if bytes < TINY { Some(self.free_lease()) } else { self.admit(bytes as u64) };
        let backing = match lease {
            Some(_) if bytes < OWN_PAGES => Backing::Heap(vec![T::zeroed(); capacity]),
            Some(_) => Backing::Pages(anonymous(bytes)?),
            None => self.spill(bytes)?,
        };
        Ok(Array { backing, len: 0, capacity, lease: lease.unwrap_or_else(|| self.free_lease()) })
    }

    #[allow(unsafe_code)]
    fn spill<T>(&self, bytes: usize) -> Result<Backing<T>, Error> {
        let file = scratch::create(self.scratch_folder(), bytes)?;
        // SAFETY: the file has no name, so nothing else can change it.
        let pages = huge(unsafe { MmapMut::map_mut(&file) }, bytes)?;
        // SAFETY: the mapping is new and shared, and `Backing` drops it after the guard.
        let _guard = self.window().map(|window| unsafe { window.guard(&pages, true) });
        Ok(Backing::Scratch { _guard, pages })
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

    /// A copy of `values`.
    pub fn copy<T: Pod + Send + Sync>(&self, values: &[T]) -> Result<Array<T>, Error> {
        let mut array = self.zeros(values.len())?;
        copy_in_parallel(values, &mut array);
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
}

fn copy_in_parallel<T: Pod>(from: &[T], to: &mut [T]) {
    const RUN: usize = 1 << 18;
    let (from, to): (&[u8], &mut [u8]) = (bytemuck::cast_slice(from), bytemuck::cast_slice_mut(to));
    let runs = to.par_chunks_mut(RUN).zip(from.par_chunks(RUN));
    runs.for_each(|(to, from)| to.copy_from_slice(from));
}

pub(crate) fn anonymous(bytes: usize) -> Result<MmapMut, Error> {
    huge(MmapOptions::new().len(bytes).no_reserve_swap().map_anon(), bytes)
}

/// Asks for huge pages. It is only advice: without them the array works the same, more slowly.
fn huge(pages: std::io::Result<MmapMut>, bytes: usize) -> Result<MmapMut, Error> {
    let pages = pages.map_err(|cause| Error::Map { size: Bytes(bytes as u64), cause })?;
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
}

impl<T: Pod> Array<T> {
    /// The `len` values from byte `start` of `file`, where they lie.
    pub(crate) fn in_file(store: &Store, file: Arc<Mapped>, start: usize, len: usize) -> Self {
        Self { backing: Backing::File(file, start), len, capacity: len, lease: store.free_lease() }
    }

    /// Whether the values are in a file.
    pub fn is_spilled(&self) -> bool {
        matches!(self.backing, Backing::Scratch { .. } | Backing::File(..))
    }

    pub(crate) fn store(&self) -> &Store {
        &self.lease.store
    }

    /// Gives back the budget for room that was never used.
    pub(crate) fn settle(&mut self) {
        if let Backing::Pages(_) = self.backing {
            self.capacity = self.len;
            self.lease.shrink((size_of_val(&**self) + CHUNK) as u64);
        }
    }

    /// An array of zeros that takes only address space until it is written, and no budget.
    #[cfg(test)]
    pub(crate) fn untouched(len: usize, capacity: usize) -> Self {
        let backing = Backing::Pages(anonymous(capacity * size_of::<T>()).unwrap());
        Self { backing, len, capacity, lease: Store::new().free_lease() }
    }

    /// Lengthens the array by `extra` values, which it returns for the caller to overwrite.
    pub fn grow(&mut self, extra: usize) -> Result<&mut [T], Error> {
        let (old, new) = (self.len, self.len.saturating_add(extra));
        if new > self.capacity {
            let mut larger = self.lease.store.with_capacity(new.max(old + old / 2))?;
            larger.len = old;
            copy_in_parallel(self, &mut larger);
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
            Backing::Pages(pages) | Backing::Scratch { pages, .. } => {
                bytemuck::cast_slice(&pages[..self.len * size_of::<T>()])
            }
            Backing::File(file, start) => {
                bytemuck::cast_slice(&file[*start..][..self.len * size_of::<T>()])
            }
        }
    }
}

impl<T: Pod> DerefMut for Array<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.backing {
            Backing::Heap(values) => &mut values[..self.len],
            Backing::Pages(pages) | Backing::Scratch { pages, .. } => {
                bytemuck::cast_slice_mut(&mut pages[..self.len * size_of::<T>()])
            }
            Backing::File(..) => panic!("an array of a saved file is copied before it is changed"),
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
