//! The options of a loader over a data set, which is a builder's default kind of source.

use std::fmt;
use std::sync::Arc;

use super::state::State;
use crate::Order;
use crate::make::Catalogue;

/// The source of a [`LoaderBuilder`](crate::LoaderBuilder) over a [`Dataset`](crate::Dataset).
pub struct Indexed {
    pub(super) catalogue: Arc<dyn Catalogue>,
    pub(super) samples: usize,
    pub(super) warnings: Vec<String>,
    pub(super) shuffle: bool,
    pub(super) order: Option<Order>,
    pub(super) rank: usize,
    pub(super) world: usize,
    pub(super) allow_uneven: bool,
    pub(super) read_ahead: bool,
    pub(super) resume: Option<State>,
}

/// A kind of source that ranks can share. It cannot be named outside this crate.
pub trait Ranked {
    fn set_rank(&mut self, rank: usize, world: usize);
    fn set_uneven(&mut self, allow_uneven: bool);
}

impl Ranked for Indexed {
    fn set_rank(&mut self, rank: usize, world: usize) {
        (self.rank, self.world) = (rank, world);
    }

    fn set_uneven(&mut self, allow_uneven: bool) {
        self.allow_uneven = allow_uneven;
    }
}

impl fmt::Debug for Indexed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Indexed({} samples)", self.samples)
    }
}
