//! [`Accumulator`]: one sparse row under construction, in a hash table only as large as it needs.

use std::hint::select_unpredictable;

const FREE: u32 = u32::MAX;

/// Slots for each key that there is room for. Collisions then stay rare.
const SPARSITY: usize = 4;

/// Values by key, in the order of the keys' first use. A new key's value starts at zero.
#[derive(Default)]
pub struct Accumulator<T> {
    /// A key or `FREE`, and its value.
    slots: Vec<(u32, T)>,
    /// The slots in use. [`Self::take`] turns them into their keys.
    used: Vec<u32>,
    len: usize,
    values: Vec<T>,
}

impl<T: Copy + Default> Accumulator<T> {
    /// For each entry of a row, applies the change that `term` gives to the value of its key.
    #[inline(always)]
    pub fn add<V: Copy, F: FnOnce(&mut T)>(
        &mut self,
        columns: &[u32],
        values: &[V],
        mut term: impl FnMut(u32, V) -> (u32, F),
    ) {
        if self.len + columns.len() >= self.used.len() {
            self.enlarge(columns.len());
        }
        let (mask, mut len) = (self.slots.len() - 1, self.len);
        let (slots, used) = (&mut self.slots[..=mask], &mut self.used[..]);
        for (&column, &value) in columns.iter().zip(values) {
            let (key, change) = term(column, value);
            // Keys come in runs, which their low bits keep apart. A long odd stride leaves a run.
            let mut at = key as usize & mask;
            // One branch for a free slot and for a match, and that well predicted.
            while select_unpredictable(slots[at].0 == FREE, key, slots[at].0) != key {
                at = at.wrapping_add(0x9E37_79B9) & mask;
            }
            let old = std::mem::replace(&mut slots[at].0, key);
            change(&mut slots[at].1);
            used[len] = at as u32;
            len += usize::from(old == FREE);
        }
        self.len = len;
    }

    /// The keys and their values. The next `add` starts a new row.
    #[inline(always)]
    pub fn take(&mut self) -> (&[u32], &[T]) {
        let (len, slots) = (std::mem::take(&mut self.len), &mut self.slots[..]);
        for (at, value) in self.used[..len].iter_mut().zip(&mut self.values) {
            (*at, *value) = std::mem::replace(&mut slots[*at as usize], (FREE, T::default()));
        }
        (&self.used[..len], &self.values[..len])
    }

    #[cold]
    fn enlarge(&mut self, extra: usize) {
        let room = (2 * (self.len + extra)).next_power_of_two().max(256);
        let slots = vec![(FREE, T::default()); SPARSITY * room];
        let mut larger =
            Self { slots, used: vec![0; room], len: 0, values: vec![T::default(); room] };
        let (keys, values) = self.take();
        larger.add(keys, values, |key, value| (key, move |new: &mut T| *new = value));
        *self = larger;
    }
}
