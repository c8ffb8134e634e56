//! The actors' end of a replay buffer.

use std::fmt;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use crate::buffer::Buffer;
use crate::priority;

/// Inserts items into a [`Replay`](crate::Replay). Clone it for each actor, or share it.
///
/// Once all its clones are dropped, a loader that would wait for more inserts ends instead.
pub struct ReplayWriter<T>(Arc<Writers<T>>);

struct Writers<T>(Arc<Buffer<T>>);

impl<T> Drop for Writers<T> {
    fn drop(&mut self) {
        self.0.announce(|state| state.has_writers = false);
    }
}

/// Why an item was not inserted.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InsertError {
    /// The buffer is closed, and the actor should stop.
    #[error("the replay is closed")]
    Closed,
    /// The priority is NaN, negative or infinite.
    #[error("the new item's priority is {0}; {rule}", rule = priority::RULE)]
    Priority(f32),
}

impl<T> ReplayWriter<T> {
    pub(crate) fn new(buffer: Arc<Buffer<T>>) -> Self {
        Self(Arc::new(Writers(buffer)))
    }

    /// Adds `item`, in place of the oldest if the buffer is full, and returns its key.
    ///
    /// It gets the highest priority that any item has been given so far, or 1 before any is above 0.
    /// The call waits while the writers are too far ahead of the limit on samples per insert.
    pub fn insert(&self, item: T) -> Result<i64, InsertError> {
        self.insert_waiting(item, None)
    }

    /// Like [`insert`](Self::insert), with a priority that the actor has worked out.
    pub fn insert_with_priority(&self, item: T, priority: f32) -> Result<i64, InsertError> {
        self.insert_waiting(item, Some(priority))
    }

    fn insert_waiting(&self, item: T, priority: Option<f32>) -> Result<i64, InsertError> {
        let Poll::Ready(key) = self.insert_within(item, priority, Duration::MAX)? else {
            unreachable!("there was no limit")
        };
        Ok(key)
    }

    /// For a caller that must hear of signals. If it is pending after `limit`, the item has been dropped.
    #[doc(hidden)]
    pub fn insert_within(
        &self,
        item: T,
        priority: Option<f32>,
        limit: Duration,
    ) -> Result<Poll<i64>, InsertError> {
        let mass =
            |priority| priority::mass(priority, self.buffer().alpha).ok_or(InsertError::Priority(priority));
        match self.buffer().insert(item, priority.map(mass).transpose()?, limit) {
            Poll::Ready(key) => key.map(Poll::Ready).ok_or(InsertError::Closed),
            Poll::Pending => Ok(Poll::Pending),
        }
    }

    fn buffer(&self) -> &Buffer<T> {
        &self.0.0
    }
}

impl<T> Clone for ReplayWriter<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for ReplayWriter<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplayWriter").finish_non_exhaustive()
    }
}
