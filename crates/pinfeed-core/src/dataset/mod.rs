//! Data sets: samples that can be fetched by index, in any order, from any thread.

mod from_fn;

use std::sync::Arc;

pub use from_fn::{FromFn, from_fn, try_from_fn};

use crate::BoxError;

/// Samples with random access. All workers share one value, so there is one copy of the data.
///
/// ```
/// # use pinfeed_core::{BoxError, Dataset};
/// struct Squares;
///
/// impl Dataset for Squares {
///     type Item = (f32, f32);
///
///     fn len(&self) -> usize {
///         1000
///     }
///
///     fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
///         Ok((index as f32, (index * index) as f32))
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a data set",
    note = "use a built-in source, a `Vec` or `pinfeed::from_fn`, or implement `Dataset`",
    note = "a source's `open` returns a `Result`: is a `?` missing?"
)]
pub trait Dataset: Send + Sync + 'static {
    /// One sample, before any `map`.
    type Item: Send + 'static;

    /// The number of samples. It must not change.
    fn len(&self) -> usize;

    /// The sample at `index`, which is below [`len`](Self::len).
    fn get(&self, index: usize) -> Result<Self::Item, BoxError>;

    /// Whether there are no samples.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What messages call the sample at `index`: its path, say.
    fn name(&self, index: usize) -> Option<String> {
        let _ = index;
        None
    }

    /// A hint that these samples will be asked for soon, in this order.
    ///
    /// It is called on a thread of its own, so it may block. A source on slow storage starts reading.
    fn will_need(&self, indices: &[usize]) {
        let _ = indices;
    }

    /// A hash that tells this data from other data of the same length, checked on resuming.
    ///
    /// It must survive a move to another folder or machine, so never hash a root path or a file time.
    fn fingerprint(&self) -> Option<u64> {
        None
    }
}

impl<T: Clone + Send + Sync + 'static> Dataset for Vec<T> {
    type Item = T;

    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn get(&self, index: usize) -> Result<T, BoxError> {
        check_index(index, self.as_slice().len())?;
        Ok(self[index].clone())
    }
}

macro_rules! forward_dataset {
    ($($pointer:ident),*) => {$(
        impl<D: Dataset + ?Sized> Dataset for $pointer<D> {
            type Item = D::Item;

            fn len(&self) -> usize {
                D::len(self)
            }

            fn get(&self, index: usize) -> Result<D::Item, BoxError> {
                D::get(self, index)
            }

            fn name(&self, index: usize) -> Option<String> {
                D::name(self, index)
            }

            fn will_need(&self, indices: &[usize]) {
                D::will_need(self, indices);
            }

            fn fingerprint(&self) -> Option<u64> {
                D::fingerprint(self)
            }
        }
    )*};
}

forward_dataset!(Arc, Box);

/// The error that every source gives for an index past its end.
#[inline]
pub fn check_index(index: usize, len: usize) -> Result<(), BoxError> {
    if index < len { Ok(()) } else { Err(format!("index {index} is past the end of {len} samples").into()) }
}
