//! The producers that make up a stream.

use std::fmt;

use crate::BoxError;

/// Gives up to the asked number of items, and none only at its end. It may block.
pub(super) type Produce<T> = Box<dyn FnMut(usize) -> Result<Vec<T>, BoxError> + Send>;

/// One or more producers of samples, for [`StreamLoader::builder`](crate::StreamLoader::builder).
///
/// Each runs on a thread of its own, and is held back when the loop falls behind. Heavy work belongs
/// in the loader's `map`, which runs on all workers.
#[doc(alias = "IterableDataset")]
pub struct Stream<T> {
    pub(super) producers: Vec<Produce<T>>,
    /// Called when the loader is dropped, to wake producers that are waiting.
    pub(super) on_drop: Vec<Box<dyn FnOnce() + Send>>,
}

impl<T: Send + 'static> Stream<T> {
    /// The items of an iterator, or of a channel's receiver.
    pub fn new(items: impl IntoIterator<Item = T, IntoIter: Send + 'static>) -> Self {
        Self::try_new(items.into_iter().map(Ok::<T, BoxError>))
    }

    /// The items of an iterator that can fail. Its first error ends the stream, and reaches the loop
    /// after the items before it.
    pub fn try_new<E: Into<BoxError>>(
        items: impl IntoIterator<Item = Result<T, E>, IntoIter: Send + 'static>,
    ) -> Self {
        let mut items = items.into_iter();
        let produce = move |_| items.next().into_iter().map(|item| item.map_err(Into::into)).collect();
        Self { producers: vec![Box::new(produce)], on_drop: Vec::new() }
    }

    /// Both streams at once, their items in the order in which they come. It ends when both have.
    pub fn merge(self, other: Self) -> Self {
        [self, other].into_iter().collect()
    }
}

/// All the streams at once, as by [`Stream::merge`].
impl<T> FromIterator<Stream<T>> for Stream<T> {
    fn from_iter<I: IntoIterator<Item = Self>>(streams: I) -> Self {
        let mut all = Self { producers: Vec::new(), on_drop: Vec::new() };
        for stream in streams {
            all.producers.extend(stream.producers);
            all.on_drop.extend(stream.on_drop);
        }
        all
    }
}

impl<T> fmt::Debug for Stream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({} producers)", self.producers.len())
    }
}

/// A stream that makes many items at a time. `wake` must end any wait in `produce`, for good.
pub fn chunked_stream<T>(
    produce: impl FnMut(usize) -> Result<Vec<T>, BoxError> + Send + 'static,
    wake: impl FnOnce() + Send + 'static,
) -> Stream<T> {
    Stream { producers: vec![Box::new(produce)], on_drop: vec![Box::new(wake)] }
}
