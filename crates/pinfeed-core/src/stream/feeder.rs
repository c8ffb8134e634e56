//! Drawing items from producers, through the shuffle buffer, into steps.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Produce;
use crate::batch::{Factory, Item, Pending, Rows};
use crate::loader::{Engine, Target};
use crate::panic::catch;
use crate::ring::Ring;
use crate::{Error, ErrorKind, Result, Rng, Sample};

/// Like [`Produce`], with the loader's own error.
pub(super) type Pull = Box<dyn FnMut(usize) -> Result<Vec<Item>> + Send>;

/// Joins `producers` into one. Several each get a thread, and together run `backlog` items ahead at most.
pub(super) fn join<S: Sample, T: Target>(
    producers: Vec<Produce<Item>>,
    backlog: usize,
    engine: &mut Engine<S, T>,
) -> Result<Pull> {
    let several = producers.len() > 1;
    let mut pulls: Vec<Pull> = producers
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
        engine.spawn(&format!("in-{number}"), move || {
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
fn guard(mut produce: Produce<Item>, number: Option<usize>) -> Pull {
    let name = number.map_or("the stream".into(), |number| format!("producer {number} of the stream"));
    let mut produced = 0;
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

pub(super) struct Settings {
    pub batch_size: usize,
    pub drop_last: bool,
    pub shuffle_buffer: usize,
}

/// An iterator that starts the stream's next step each time it is advanced.
pub(super) struct Feeder<S, R> {
    factory: Arc<Factory<S, R>>,
    settings: Settings,
    /// `None` once it has ended or failed.
    pull: Option<Pull>,
    /// Reported after the items that came before it.
    failure: Option<Error>,
    /// Items not yet in a step, each with its number in the stream.
    buffer: Vec<(usize, Item)>,
    rng: Rng,
    pulled: usize,
    dealt: u64,
}

impl<S: Sample, R: Ring> Feeder<S, R> {
    pub fn new(factory: Arc<Factory<S, R>>, settings: Settings, pull: Pull) -> Self {
        let rng = Rng::new(factory.seed);
        Self {
            factory,
            settings,
            pull: Some(pull),
            failure: None,
            buffer: Vec::new(),
            rng,
            pulled: 0,
            dealt: 0,
        }
    }

    /// Up to `count` items, and fewer only at the end of the stream.
    fn take(&mut self, count: usize) -> Vec<(usize, Item)> {
        let wanted = count.max(self.settings.shuffle_buffer);
        while let Some(pull) = self.pull.as_mut().filter(|_| self.buffer.len() < wanted) {
            match pull(wanted - self.buffer.len()) {
                Ok(items) if !items.is_empty() && !self.factory.pool.is_closed() => {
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

impl<S: Sample, R: Ring> Iterator for Feeder<S, R> {
    type Item = Result<Vec<Pending<R>>>;

    fn next(&mut self) -> Option<Self::Item> {
        let devices = self.factory.rings.len();
        let full = self.settings.batch_size.saturating_mul(devices);
        let mut items = self.take(full).into_iter();
        if items.len() < if self.settings.drop_last { full } else { 1 } {
            return self.failure.take().map(Err);
        }
        let start = |device| {
            let share = items.len().div_ceil(devices - device);
            let items =
                items.by_ref().take(share).map(|(number, item)| (number, Mutex::new(Some(item)))).collect();
            let first = self.dealt;
            self.dealt += share as u64;
            (share > 0).then(|| self.factory.start(Rows::Streamed { first, items }, device))
        };
        Some(Ok((0..devices).filter_map(start).collect()))
    }
}
