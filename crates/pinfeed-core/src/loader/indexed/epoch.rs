//! The iterators over epochs and over one epoch's batches, which borrow their loader.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::Loader;
use crate::{Feed, Result, Sample, Target};

impl<S: Sample, T: Target> Loader<S, T> {
    /// The epochs that remain before epoch `end`, each an iterator over its batches.
    ///
    /// A resumed loader goes on where it was. After a `break` or an error, the next epoch starts.
    pub fn epochs(&self, end: u64) -> Epochs<'_, S, T> {
        self.running.warn_of_peek(end);
        Epochs { loader: self, end }
    }

    /// One epoch, as in `for batch in &loader`. A second iterator beside a live one yields an error.
    pub fn iter(&self) -> Epoch<'_, S, T> {
        Epoch::begin(self, true)
    }
}

impl<'a, S: Sample, T: Target> IntoIterator for &'a Loader<S, T> {
    type Item = Result<T::Step<S>>;
    type IntoIter = Epoch<'a, S, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The batches of one epoch, from [`Loader::epochs`] or [`Loader::iter`].
///
/// Its `len` is the number of steps still to come. It ends after an error, and then gives fewer.
#[must_use = "an epoch that is dropped unused is skipped"]
pub struct Epoch<'a, S: Sample, T: Target> {
    feed: Feed<S, T>,
    number: u64,
    loader: PhantomData<&'a Loader<S, T>>,
}

impl<'a, S: Sample, T: Target> Epoch<'a, S, T> {
    fn begin(loader: &'a Loader<S, T>, is_alone: bool) -> Self {
        let (number, iteration) = loader.running.begin(is_alone);
        Self { feed: Feed::new(iteration, &loader.backends), number, loader: PhantomData }
    }

    /// Which epoch this is, from 0.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// How many steps are still to come. It is less than [`Loader::len`] in a resumed epoch.
    pub fn remaining(&self) -> usize {
        if self.feed.is_refused() { 0 } else { self.len() }
    }
}

impl<S: Sample, T: Target> Iterator for Epoch<'_, S, T> {
    type Item = Result<T::Step<S>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.feed.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.feed.size_hint()
    }
}

impl<S: Sample, T: Target> ExactSizeIterator for Epoch<'_, S, T> {}

impl<S: Sample, T: Target> FusedIterator for Epoch<'_, S, T> {}

impl<S: Sample, T: Target> fmt::Debug for Epoch<'_, S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epoch").field("number", &self.number).field("remaining", &self.remaining()).finish()
    }
}

/// The epochs that [`Loader::epochs`] runs.
#[must_use = "epochs run only when they are iterated"]
pub struct Epochs<'a, S: Sample, T: Target> {
    loader: &'a Loader<S, T>,
    end: u64,
}

impl<'a, S: Sample, T: Target> Iterator for Epochs<'a, S, T> {
    type Item = Epoch<'a, S, T>;

    fn next(&mut self) -> Option<Self::Item> {
        let upcoming = self.loader.running.progress.lock().upcoming();
        let epoch = (upcoming.epoch < self.end).then(|| Epoch::begin(self.loader, false))?;
        if epoch.feed.is_refused() {
            // A refused epoch moves nothing on, so the same one would come for ever.
            self.end = 0;
        }
        Some(epoch)
    }
}

impl<S: Sample, T: Target> fmt::Debug for Epochs<'_, S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epochs").field("end", &self.end).finish_non_exhaustive()
    }
}
