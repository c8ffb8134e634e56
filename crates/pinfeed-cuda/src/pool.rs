//! Where slots wait between batches.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::driver::Result;

/// A slot. Dropping one waits for the device, and frees its memory.
pub trait Reusable {
    /// The bytes that it holds.
    fn capacity(&self) -> usize;

    /// False if a failed call has left it unknown what the device is doing with the slot.
    fn is_sound(&self) -> bool;
}

/// The idle slots of one kind. It makes a slot rather than wait for one, so it holds as many as
/// were ever in use at once, and `resting` more.
pub struct SlotPool<T> {
    state: Mutex<State<T>>,
    /// How many of the latest slots to come back are passed over.
    resting: usize,
}

struct State<T> {
    /// Oldest first.
    idle: VecDeque<T>,
    /// The size of a new slot.
    capacity: usize,
}

impl<T: Reusable> SlotPool<T> {
    pub fn new(resting: usize) -> Arc<Self> {
        Arc::new(Self { state: Mutex::new(State { idle: VecDeque::new(), capacity: 0 }), resting })
    }

    /// A slot of at least `bytes`: an idle one, or one from `make`. One that proves too small goes to `retire`.
    pub fn lend(
        self: &Arc<Self>,
        bytes: usize,
        retire: impl FnOnce(T),
        make: impl FnOnce(usize) -> Result<T>,
    ) -> Result<Lease<T>> {
        let mut state = self.state.lock();
        let oldest = if state.idle.len() > self.resting { state.idle.pop_front() } else { None };
        // Growing by half at least keeps reallocation, which stalls the device, rare where shapes vary.
        let capacity =
            if bytes > state.capacity { bytes.max(state.capacity / 2 * 3) } else { state.capacity };
        drop(state);

        let slot = match oldest {
            Some(slot) if slot.capacity() >= bytes => slot,
            too_small => {
                too_small.map(retire);
                // Only a size that could be had is kept, or one huge batch would fail all later ones.
                let slot = make(capacity)?;
                let mut state = self.state.lock();
                state.capacity = state.capacity.max(capacity);
                slot
            }
        };
        Ok(Lease { slot: Some(slot), pool: self.clone() })
    }

    /// Makes `count` slots of `bytes`, unless a slot has been made before.
    pub fn stock(
        self: &Arc<Self>,
        count: usize,
        bytes: usize,
        make: impl Fn(usize) -> Result<T>,
    ) -> Result<()> {
        if self.state.lock().capacity > 0 {
            return Ok(());
        }
        // Dropping the leases puts them in the pool.
        (0..count).map(|_| self.lend(bytes, drop, &make)).collect::<Result<Vec<_>>>().map(drop)
    }
}

/// A slot on loan, which goes back to its pool wherever it is dropped.
pub struct Lease<T: Reusable> {
    /// `None` only in `drop`.
    slot: Option<T>,
    pool: Arc<SlotPool<T>>,
}

impl<T: Reusable> Deref for Lease<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.slot.as_ref().expect("a lease holds its slot")
    }
}

impl<T: Reusable> DerefMut for Lease<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.slot.as_mut().expect("a lease holds its slot")
    }
}

impl<T: Reusable> Drop for Lease<T> {
    fn drop(&mut self) {
        // Any other is freed with `self`.
        if self.is_sound() {
            self.pool.state.lock().idle.extend(self.slot.take());
        }
    }
}
