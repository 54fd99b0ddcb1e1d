//! [`Nodes`]: names to numbers, in order of first appearance.
//!
//! An open-addressed table, at most half full. A name of up to 7 bytes is its own key, so finding
//! it costs one cache miss; a longer one is hashed, and then compared.

use std::hint::black_box;

use heatwalk_store::{Array, Store};
use xxhash_rust::xxh3::xxh3_64;

use crate::Labels;
use crate::edges::Fault;
use crate::error::Cause;

/// Set in the key of a long name, and never in that of a short one.
const HASHED: u64 = 1 << 63;

pub(crate) struct Nodes {
    /// A key, or 0 if the slot is free, and its node.
    slots: Array<[u64; 2]>,
    pub names: Labels,
    store: Store,
}

#[inline]
fn key(name: &[u8]) -> u64 {
    if name.len() > 7 {
        return xxh3_64(name) | HASHED;
    }
    name.iter().fold(1, |key, &byte| key << 8 | u64::from(byte))
}

/// The first slot to try, among `count`, a power of two.
#[inline]
fn home(key: u64, count: usize) -> usize {
    xxh3_64(&key.to_le_bytes()) as usize & (count - 1)
}

/// The slot of `name`, or the free one where it belongs, searching from `at`.
#[inline]
fn probe(slots: &[[u64; 2]], names: &Labels, name: &[u8], key: u64, mut at: usize) -> usize {
    loop {
        let [found, node] = slots[at];
        if found == 0 || (found == key && (key < HASHED || names.bytes(node as usize) == name)) {
            return at;
        }
        at = (at + 1) & (slots.len() - 1);
    }
}

impl Nodes {
    pub fn new(store: &Store) -> Result<Self, Cause> {
        let names = Labels::new("node".into(), store)?;
        Ok(Self { slots: store.zeros(16)?, names, store: store.hot() })
    }

    /// The numbers of a few thousand `names`.
    pub fn number(&mut self, names: &[&[u8]]) -> Result<Vec<u32>, Cause> {
        self.reserve(names.len())?;
        let (count, slots) = (self.slots.len(), &mut *self.slots);
        let places: Vec<_> =
            names.iter().map(|name| key(name)).map(|k| (k, home(k, count))).collect();
        // Touched in a loop without branches, the slots come from memory many at a time.
        black_box(places.iter().fold(0, |sum, &(_, at)| sum ^ slots[at][0]));
        let mut numbers = Vec::with_capacity(names.len());
        for (&name, (key, home)) in names.iter().zip(places) {
            let at = probe(slots, &self.names, name, key, home);
            if slots[at][0] == 0 {
                slots[at] = [key, self.names.n_rows() as u64];
                let lossy = |_| Fault::Encoding(String::from_utf8_lossy(name).into_owned());
                self.names.push(str::from_utf8(name).map_err(lossy)?)?;
            }
            numbers.push(slots[at][1] as u32);
        }
        Ok(numbers)
    }

    pub fn contains(&self, name: &str) -> bool {
        let (slots, key) = (&*self.slots, key(name.as_bytes()));
        slots[probe(slots, &self.names, name.as_bytes(), key, home(key, slots.len()))][0] != 0
    }

    fn reserve(&mut self, extra: usize) -> Result<(), Cause> {
        let most = self.names.n_rows() + extra;
        if most >= u32::MAX as usize {
            return Err(Fault::ManyNodes.into());
        }
        let count = (2 * most).next_power_of_two();
        if count > self.slots.len() {
            let mut larger = self.store.zeros::<[u64; 2]>(count)?;
            let slots = &mut *larger;
            for slot in self.slots.iter().filter(|slot| slot[0] != 0) {
                let mut at = home(slot[0], count);
                while slots[at][0] != 0 {
                    at = (at + 1) & (count - 1);
                }
                slots[at] = *slot;
            }
            self.slots = larger;
        }
        Ok(())
    }
}
