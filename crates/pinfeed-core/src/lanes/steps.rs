//! The steps that run the user's closures.

use std::collections::VecDeque;
use std::sync::Arc;

use super::lane::{Lane, Origin};
use super::recipe::{Lanes, marked};
use super::stage::{Item, Stage, Upstream};
use crate::{BoxError, Context, Result};

type Code<T, U> = Arc<dyn Fn(T, &mut Context) -> Result<U, BoxError> + Send + Sync>;

impl<T: Send + 'static> Lanes<T> {
    /// Transforms each item. The context's generator is the record's own, and its index the record's position.
    pub fn map<U: 'static>(self, map: impl Fn(T, &mut Context) -> U + Send + Sync + 'static) -> Lanes<U> {
        self.try_map(move |item, context| Ok(map(item, context)))
    }

    /// Like [`map`](Self::map), for a closure that can fail. Its error follows the fault policy.
    pub fn try_map<U: 'static>(
        self,
        map: impl Fn(T, &mut Context) -> Result<U, BoxError> + Send + Sync + 'static,
    ) -> Lanes<U> {
        self.try_filter_map(move |item, context| map(item, context).map(Some))
    }

    /// Keeps the items for which `keep` is true.
    pub fn filter(self, keep: impl Fn(&T, &mut Context) -> bool + Send + Sync + 'static) -> Self {
        let padding = self.padding.clone();
        Self { padding, ..self.try_filter_map(move |item, context| Ok(keep(&item, context).then_some(item))) }
    }

    /// Transforms each item, and drops those that give `None`. An error follows the fault policy.
    pub fn try_filter_map<U: 'static>(
        self,
        map: impl Fn(T, &mut Context) -> Result<Option<U>, BoxError> + Send + Sync + 'static,
    ) -> Lanes<U> {
        let map: Code<T, Option<U>> = Arc::new(map);
        self.then(move |open, place, marks, lane| {
            Ok(Map { before: open(place, marks, lane)?, map: map.clone() })
        })
    }

    /// Makes any number of items of each. Those of one item are held together.
    pub fn flat_map<I: IntoIterator<Item: Send + 'static>>(
        self,
        split: impl Fn(T, &mut Context) -> I + Send + Sync + 'static,
    ) -> Lanes<I::Item> {
        self.try_flat_map(move |item, context| Ok(split(item, context)))
    }

    /// Like [`flat_map`](Self::flat_map), for a closure that can fail.
    pub fn try_flat_map<I: IntoIterator<Item: Send + 'static>>(
        self,
        split: impl Fn(T, &mut Context) -> Result<I, BoxError> + Send + Sync + 'static,
    ) -> Lanes<I::Item> {
        let lists = self.try_map(move |item, context| Ok(VecDeque::from_iter(split(item, context)?)));
        marked(lists, "steps", 1).then(|open, place, marks, lane| {
            let mut flat = Flatten { before: Upstream::open(open, place, marks, lane)?, held: None };
            if flat.before.given > 0 {
                flat.held = flat.before.begin().next(lane)?;
                let given = flat.before.given as usize;
                flat.held.iter_mut().for_each(|held| drop(held.value.drain(..given.min(held.value.len()))));
            }
            Ok(flat)
        })
    }
}

struct Map<T, U> {
    before: Box<dyn Stage<T>>,
    map: Code<T, Option<U>>,
}

impl<T, U> Stage<U> for Map<T, U> {
    fn next(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<U>>> {
        while let Some(Item { value, mut origin }) = self.before.next(lane)? {
            if let Some(value) = lane.call(&mut origin, |context| (self.map)(value, context))?.flatten() {
                return Ok(Some(Item { value, origin }));
            }
        }
        Ok(None)
    }

    fn mark(&self, marks: &mut Vec<u64>) {
        self.before.mark(marks);
    }
}

struct Flatten<T> {
    before: Upstream<VecDeque<T>>,
    held: Option<Item<VecDeque<T>>>,
}

impl<T: Send> Stage<T> for Flatten<T> {
    fn next(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<T>>> {
        loop {
            if let Some(Item { value: rest, origin }) = &mut self.held
                && let Some(value) = rest.pop_front()
            {
                let origin = Origin { rng: origin.rng.branch(self.before.given), ..*origin };
                self.before.give(1, rest.is_empty());
                return Ok(Some(Item { value, origin }));
            }
            self.before.given = 0;
            self.held = self.before.begin().next(lane)?;
            if self.held.is_none() {
                return Ok(None);
            }
        }
    }

    fn mark(&self, marks: &mut Vec<u64>) {
        self.before.mark(marks);
    }
}
