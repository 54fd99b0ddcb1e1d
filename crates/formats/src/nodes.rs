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
        let number = |(&name, (key, mut at)): (&&[u8], (u64, usize))| loop {
            let [found, node] = slots[at];
            if found == key && (key < HASHED || self.names.bytes(node as usize) == name) {
                return Ok(node as u32);
            }
            if found == 0 {
                let node = self.names.n_rows();
                let lossy = |_| Fault::Encoding(String::from_utf8_lossy(name).into_owned());
                self.names.push(str::from_utf8(name).map_err(lossy)?)?;
                slots[at] = [key, node as u64];
                return Ok(node as u32);
            }
            at = (at + 1) & (count - 1);
        };
        names.iter().zip(places).map(number).collect()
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
