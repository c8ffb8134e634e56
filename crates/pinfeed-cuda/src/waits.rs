//! The three waits that keep a batch whole on its way, and the tests' switch that leaves one out.

/// What waits for what.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    /// The compute stream reads a device slot only after the copy into it.
    ComputeForCopy,
    /// The side stream overwrites a device slot only after the compute stream has read it.
    CopyForCompute,
    /// The workers overwrite a pinned slot only after the copy out of it.
    WorkersForCopy,
}

#[cfg(feature = "omit-waits")]
static OMITTED: parking_lot::Mutex<Option<Wait>> = parking_lot::Mutex::new(None);

/// Has every loader of this process leave out `wait`, which makes its batches wrong.
#[cfg(feature = "omit-waits")]
pub fn omit(wait: Option<Wait>) {
    *OMITTED.lock() = wait;
}

impl Wait {
    /// Makes the wait.
    pub(crate) fn by<E>(self, wait: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        #[cfg(feature = "omit-waits")]
        if *OMITTED.lock() == Some(self) {
            return Ok(());
        }
        wait()
    }
}
