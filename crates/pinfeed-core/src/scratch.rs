//! What a worker keeps from one sample to the next.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::BoxError;
use crate::extension::{Extension, Extensions};

/// A worker's own reusable values, such as buffers and decoders.
pub struct Scratch {
    values: Vec<Box<dyn Any + Send>>,
    extensions: Arc<Extensions>,
}

impl Scratch {
    pub(crate) fn new(extensions: Arc<Extensions>) -> Self {
        Self { values: Vec::new(), extensions }
    }

    /// The worker's one value of type `T`, made on first use. For a type with no `Default`, ask for
    /// an `Option<T>`, and call `get_or_insert_with` on it.
    ///
    /// It holds whatever an earlier sample left in it. Which sample that was depends on timing, so
    /// a batch is reproducible only if the old contents do not reach it.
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

/// The loader's one extension of type `E`. This takes a lock, so keep the result in [`Scratch::get`].
pub fn extension_of<E: Extension + Default>(scratch: &Scratch) -> Result<Arc<E>, BoxError> {
    scratch.extensions.get()
}
