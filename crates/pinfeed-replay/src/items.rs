//! The newest items, each under its key, and drawing from them.

use std::collections::TryReserveError;
use std::hint::black_box;
use std::mem;
use std::sync::Arc;

use pinfeed_core::Rng;

use crate::tree::SumTree;

/// The most draws or updates under one hold of the lock, so that no writer waits for a whole batch.
pub(crate) const RUN: usize = 64;

/// An item as it is drawn.
pub(crate) struct Drawn<T> {
    pub item: Arc<T>,
    pub key: u64,
    /// Its chance of being drawn, over that of the rarest item.
    pub odds: f64,
}

/// An item's key is the number of inserts before it, and its slot is its key modulo the capacity.
pub(crate) struct Items<T> {
    slots: Vec<Arc<T>>,
    capacity: usize,
    inserted: u64,
    /// `None` where sampling is uniform.
    tree: Option<SumTree>,
    /// The greatest mass that has been given so far.
    greatest_mass: Option<f64>,
}

impl<T> Items<T> {
    /// Reserves all its memory, so that no insert has to move it while others wait.
    pub fn new(capacity: usize, prioritized: bool) -> Result<Self, TryReserveError> {
        let mut slots = Vec::new();
        slots.try_reserve_exact(capacity)?;
        let tree = prioritized.then(|| SumTree::new(capacity)).transpose()?;
        Ok(Self { slots, capacity, inserted: 0, tree, greatest_mass: None })
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn inserted(&self) -> u64 {
        self.inserted
    }

    /// Returns the item's key, and the item that it pushed out.
    pub fn insert(&mut self, item: Arc<T>, mass: Option<f64>) -> (u64, Option<Arc<T>>) {
        let (key, slot) = (self.inserted, self.slot(self.inserted));
        self.inserted += 1;
        let evicted = match self.slots.get_mut(slot) {
            Some(oldest) => Some(mem::replace(oldest, item)),
            None => {
                self.slots.push(item);
                None
            }
        };
        match (mass, &mut self.tree) {
            (Some(mass), _) => _ = self.update(key, mass),
            (None, Some(tree)) => tree.set(slot, self.greatest_mass.unwrap_or(1.0)),
            (None, None) => {}
        }
        (key, evicted)
    }

    /// Sets the mass of the item `key`, which has been inserted. Returns whether it is still here.
    pub fn update(&mut self, key: u64, mass: f64) -> bool {
        let (is_here, slot) = (key >= self.oldest_key(), self.slot(key));
        if let Some(tree) = self.tree.as_mut().filter(|_| is_here) {
            tree.set(slot, mass);
            if mass > self.greatest_mass.unwrap_or(0.0) {
                self.greatest_mass = Some(mass);
            }
        }
        is_here
    }

    /// Adds `count` draws, a [`RUN`] at most, to `drawn`. There must be an item. Where no item
    /// has any mass, all are equally likely.
    pub fn draw(&self, count: usize, rng: &mut Rng, drawn: &mut Vec<Drawn<T>>) {
        let found = &mut [(0, 0.0); RUN][..count];
        let least = match &self.tree {
            Some(tree) if tree.total() > 0.0 => {
                let points = &mut [0.0; RUN][..count];
                points.fill_with(|| rng.uniform(0.0..tree.total()));
                tree.find(points, found);
                tree.least()
            }
            _ => {
                found.fill_with(|| (rng.below(self.len()), 1.0));
                1.0
            }
        };
        // Plain reads miss the cache side by side, where the clones' atomic adds would take turns.
        black_box(found.iter().map(|&(slot, _)| Arc::strong_count(&self.slots[slot])).sum::<usize>());

        let (oldest_key, oldest_slot) = (self.oldest_key(), self.slot(self.oldest_key()));
        drawn.extend(found.iter().map(|&(slot, mass)| {
            let key = oldest_key + ((slot + self.capacity - oldest_slot) % self.capacity) as u64;
            Drawn { item: self.slots[slot].clone(), key, odds: mass / least }
        }));
    }

    fn slot(&self, key: u64) -> usize {
        (key % self.capacity as u64) as usize
    }

    fn oldest_key(&self) -> u64 {
        self.inserted - self.len() as u64
    }
}
