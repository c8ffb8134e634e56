//! Drawing items from producers, through the shuffle buffer, into steps.

use std::sync::Arc;

use pinfeed_batch::internal::MAX_ROWS;

use super::producers::Produce;
use crate::make::BatchItems;
use crate::panic::catch;
use crate::pool::{Pool, Threads};
use crate::{BoxError, Error, ErrorKind, Result, Rng};

/// The most items that several producers together run ahead of the steps in flight.
const MAX_BACKLOG: usize = 1024;

/// A stream's steps, each with the items of one batch a device. It blocks as its producers do.
pub(super) type Steps = Box<dyn Iterator<Item = Result<Vec<BatchItems>>> + Send>;

/// Like [`Produce`], with the loader's own error.
type Pull<T> = Box<dyn FnMut(usize) -> Result<Vec<T>> + Send>;

pub(super) struct Settings {
    pub batch_size: usize,
    pub devices: usize,
    pub drop_last: bool,
    pub shuffle_buffer: usize,
    pub seed: u64,
    /// The steps end when this closes.
    pub pool: Arc<Pool>,
}

pub(super) fn start<T: Send + 'static>(
    producers: Vec<Produce<T>>,
    settings: Settings,
    threads: &mut Threads,
) -> Result<Steps> {
    let pull = Some(join(producers, settings.batch_size.min(MAX_BACKLOG), threads)?);
    let rng = Rng::new(settings.seed);
    Ok(Box::new(Feeder { settings, pull, failure: None, buffer: Vec::new(), rng, pulled: 0, dealt: 0 }))
}

/// Joins `producers` into one. Several each get a thread, and together run `backlog` items ahead at most.
fn join<T: Send + 'static>(
    producers: Vec<Produce<T>>,
    backlog: usize,
    threads: &mut Threads,
) -> Result<Pull<T>> {
    let several = producers.len() > 1;
    let mut pulls: Vec<_> = producers
        .into_iter()
        .enumerate()
        .map(|(number, produce)| guard(produce, several.then_some(number)))
        .collect();
    if pulls.len() == 1 {
        return Ok(pulls.remove(0));
    }
    let (sender, chunks) = crossbeam_channel::bounded(backlog);
    for (number, mut pull) in pulls.into_iter().enumerate() {
        let sender = sender.clone();
        threads.start(&format!("in-{number}"), move || {
            loop {
                let chunk = pull(1);
                let failed = chunk.is_err();
                if chunk.as_ref().is_ok_and(Vec::is_empty) || sender.send(chunk).is_err() || failed {
                    return;
                }
            }
        })?;
    }
    Ok(Box::new(move |_| chunks.recv().unwrap_or_else(|_| Ok(Vec::new()))))
}

/// Turns a producer's failures and panics into errors that say where they came from.
fn guard<T: 'static>(produce: Produce<T>, number: Option<usize>) -> Pull<T> {
    let name = number.map_or("the stream".into(), |number| format!("producer {number} of the stream"));
    let (mut live, mut produced) = (Some(produce), 0);
    // A producer that ends is dropped in here, as its drop may panic: one that joins a thread, say.
    let mut produce = move |wanted| {
        let Some(mut produce) = live.take() else { return Ok(Vec::new()) };
        let items = produce(wanted)?;
        live = (!items.is_empty()).then_some(produce);
        Ok::<_, BoxError>(items)
    };
    Box::new(move |wanted| match catch(|| produce(wanted)) {
        Ok(Ok(items)) => {
            produced += items.len();
            Ok(items)
        }
        Ok(Err(cause)) => {
            Err(Error::new(ErrorKind::Sample, format!("{name}, after {produced} items: {cause}")))
        }
        Err(panic) => Err(Error::new(ErrorKind::Panic, format!("{name}, after {produced} items, {panic}"))),
    })
}

struct Feeder<T> {
    settings: Settings,
    /// `None` once it has ended or failed.
    pull: Option<Pull<T>>,
    /// Reported after the items that came before it.
    failure: Option<Error>,
    /// Items not yet in a step, each with its number in the stream.
    buffer: Vec<(usize, T)>,
    rng: Rng,
    pulled: usize,
    dealt: u64,
}

impl<T> Feeder<T> {
    /// Up to `count` items, and fewer only at the end of the stream.
    fn take(&mut self, count: usize) -> Vec<(usize, T)> {
        let wanted = count.saturating_add(self.settings.shuffle_buffer);
        while let Some(pull) = self.pull.as_mut().filter(|_| self.buffer.len() < wanted) {
            match pull(wanted - self.buffer.len()) {
                Ok(items)
                    if self.buffer.len() + items.len() > MAX_ROWS
                        || self.buffer.try_reserve(items.len()).is_err() =>
                {
                    let held = std::mem::take(&mut self.buffer).len();
                    let cause = format!(
                        "there is no room for over {held} items of the stream; lower `batch_size` or `shuffle_buffer`"
                    );
                    (self.pull, self.failure) = (None, Some(Error::argument(cause)));
                }
                Ok(items) if !items.is_empty() && !self.settings.pool.is_closed() => {
                    let first = self.pulled;
                    self.pulled += items.len();
                    self.buffer.extend((first..).zip(items));
                }
                end => (self.pull, self.failure) = (None, end.err()),
            }
        }
        let count = count.min(self.buffer.len());
        if self.settings.shuffle_buffer == 0 {
            return self.buffer.drain(..count).collect();
        }
        (0..count).map(|_| self.buffer.swap_remove(self.rng.below(self.buffer.len()))).collect()
    }
}

impl<T: Send + 'static> Iterator for Feeder<T> {
    type Item = Result<Vec<BatchItems>>;

    fn next(&mut self) -> Option<Self::Item> {
        let Settings { batch_size, devices, drop_last, .. } = self.settings;
        let full = batch_size.saturating_mul(devices);
        let mut items = self.take(full).into_iter();
        if items.len() < if drop_last { full } else { 1 } {
            return self.failure.take().map(Err);
        }
        let deal = |device| {
            let (first, share) = (self.dealt, items.len().div_ceil(devices - device));
            self.dealt += share as u64;
            (share > 0).then(|| BatchItems::streamed(first, items.by_ref().take(share)))
        };
        Some((0..devices).filter_map(deal).collect())
    }
}
