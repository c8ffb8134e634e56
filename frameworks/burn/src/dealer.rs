//! One feed, for several iterators. A step has a batch for each device, and burn asks for each device's apart.

use std::collections::VecDeque;
use std::sync::Arc;

use pinfeed::{Error, ErrorKind, Feed, Loader, Sample};

use crate::Burn;

/// How many batches may wait for one device. A `Learner` keeps its devices within a step or two.
const MAX_WAITING: usize = 64;

/// A batch, and how far through its epoch that is.
pub struct Dealt<S: Sample> {
    pub batch: S::Batch<Burn>,
    pub step: usize,
    pub steps: usize,
}

/// `None` ends an epoch.
type Turn<S> = Option<Result<Dealt<S>, Arc<Error>>>;

pub struct Dealer<S: Sample> {
    /// Of the latest epoch, until its end is in every queue.
    feed: Option<Feed<S, Vec<Burn>>>,
    /// For each device.
    queues: Vec<VecDeque<Turn<S>>>,
}

impl<S: Sample> Dealer<S> {
    pub fn new(devices: usize) -> Self {
        Self { feed: None, queues: (0..devices).map(|_| VecDeque::new()).collect() }
    }

    /// What comes next for `device`. After the end of an epoch, that is the next epoch.
    pub fn next(&mut self, loader: &Loader<S, Vec<Burn>>, device: usize) -> Turn<S> {
        loop {
            if let Some(turn) = self.queues[device].pop_front() {
                return turn;
            }
            if let Some(behind) = self.queues.iter().position(|queue| queue.len() >= MAX_WAITING) {
                let cause = format!(
                    "device {device} is {MAX_WAITING} batches ahead of device {behind}; take a batch from each slice in turn"
                );
                self.end_epoch(Some(Error::new(ErrorKind::Argument, cause)));
            } else {
                self.deal(loader);
            }
        }
    }

    /// Passes over what remains of the epoch that `device` is in.
    pub fn leave(&mut self, device: usize) {
        if self.feed.is_some() && self.queues[device].iter().all(Option::is_some) {
            let cause = format!("device {device} has left this epoch, which all devices run together");
            self.end_epoch(Some(Error::new(ErrorKind::Argument, cause)));
        }
        while let Some(Some(_)) = self.queues[device].pop_front() {}
    }

    fn deal(&mut self, loader: &Loader<S, Vec<Burn>>) {
        let feed = self.feed.get_or_insert_with(|| loader.feed());
        let batches = match feed.next() {
            Some(Ok(batches)) => batches,
            end => return self.end_epoch(end.and_then(Result::err)),
        };
        let (left, steps) = (feed.size_hint().0, loader.len());
        for (queue, batch) in self.queues.iter_mut().zip(batches) {
            queue.push_back(Some(Ok(Dealt { batch, step: steps.saturating_sub(left), steps })));
        }
        if left == 0 {
            self.end_epoch(None);
        }
    }

    fn end_epoch(&mut self, error: Option<Error>) {
        let error = error.map(Arc::new);
        self.feed = None;
        for queue in &mut self.queues {
            queue.extend(error.clone().map(|error| Some(Err(error))));
            queue.push_back(None);
        }
    }
}
