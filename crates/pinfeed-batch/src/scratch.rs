//! What a worker keeps from one sample to the next.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::residence::Residence;

/// A worker's own reusable values, such as buffers and decoders.
pub struct Scratch {
    values: Vec<Box<dyn Any + Send>>,
    /// What all workers of the loader share.
    shared: Arc<dyn Any + Send + Sync>,
    /// The arrays that a resident loader keeps on its devices.
    pub(crate) residence: Option<Arc<Residence>>,
    /// A row on its way to being converted or cast, aligned for any element.
    pub(crate) unconverted: Vec<u64>,
}

impl Scratch {
    /// The worker's one value of type `T`, made on first use. For a type with no `Default`, ask for
    /// an `Option<T>`, and call `get_or_insert_with` on it.
    ///
    /// It holds whatever an earlier sample left in it. Which sample that was depends on timing, so
    /// a batch is reproducible only if the old contents do not reach it.
    #[inline]
    pub fn get<T: Default + Send + 'static>(&mut self) -> &mut T {
        let place = self.values.iter().position(|value| value.is::<T>()).unwrap_or_else(|| {
            self.values.push(Box::new(T::default()));
            self.values.len() - 1
        });
        self.values[place].downcast_mut().expect("the value was found by its type")
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scratch").finish_non_exhaustive()
    }
}

/// The scratch space of one worker.
pub fn new_scratch(shared: Arc<dyn Any + Send + Sync>, residence: Option<Arc<Residence>>) -> Scratch {
    Scratch { values: Vec::new(), shared, residence, unconverted: Vec::new() }
}

/// What was given to [`new_scratch`].
pub fn shared_by(scratch: &Scratch) -> &(dyn Any + Send + Sync) {
    &*scratch.shared
}
