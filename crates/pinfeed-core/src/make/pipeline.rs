//! A source and the user's closures after it, joined into one function.

use std::any::Any;
use std::sync::Arc;

use pinfeed_batch::internal::Span;

use super::source::{self, Given};
use crate::{BoxError, Context};

/// A value whose type only the closures on either side of it know.
pub(crate) type Item = Box<dyn Any + Send>;

/// Gives the sample at the context's index, or the one made from a given item.
pub(crate) type Load<T> = Arc<dyn Fn(Given<'_>, &mut Context) -> Result<T, BoxError> + Send + Sync>;

type Collate<T> = Arc<dyn Fn(Vec<Item>, &mut Context) -> Result<Vec<T>, CollateError> + Send + Sync>;

/// A pipeline with a `map_batch`: `collate` is that and all after it.
pub(crate) struct Collated<T> {
    pub load: Load<Item>,
    pub collate: Collate<T>,
}

impl<T> Clone for Collated<T> {
    fn clone(&self) -> Self {
        Self { load: self.load.clone(), collate: self.collate.clone() }
    }
}

pub(crate) enum CollateError {
    /// From a `map_batch`.
    OfBatch(BoxError),
    /// From a `map` after one.
    OfSample(BoxError),
}

pub(crate) enum Pipeline<T> {
    /// Each sample is made by itself.
    Each(Load<T>),
    Collated(Collated<T>),
}

impl<T: Send + 'static> Pipeline<T> {
    /// `read` gives the item at an index, where none is given.
    pub fn new(read: impl Fn(usize) -> Result<T, BoxError> + Send + Sync + 'static) -> Self {
        Self::Each(Arc::new(move |given, context| {
            let _span = Span::Read(context.index).enter();
            let sample = source::take(given).unwrap_or_else(|| read(context.index));
            context.end_read();
            sample
        }))
    }

    /// For a stream, all of whose items are given.
    pub fn of_given_items() -> Self {
        Self::new(|_| Err("a stream's item can be loaded only once".into()))
    }

    pub fn map<U: 'static>(
        self,
        map: impl Fn(T, &mut Context) -> Result<U, BoxError> + Send + Sync + 'static,
    ) -> Pipeline<U> {
        let map = in_span(map);
        match self {
            Self::Each(load) => {
                Pipeline::Each(Arc::new(move |item, context| map(load(item, context)?, context)))
            }
            Self::Collated(Collated { load, collate }) => {
                let collate = move |items, context: &mut Context| {
                    collate(items, context)?
                        .into_iter()
                        .map(|sample| map(sample, context).map_err(CollateError::OfSample))
                        .collect()
                };
                Pipeline::Collated(Collated { load, collate: Arc::new(collate) })
            }
        }
    }

    pub fn map_batch<U: 'static>(
        self,
        map: impl Fn(Vec<T>, &mut Context) -> Result<Vec<U>, BoxError> + Send + Sync + 'static,
    ) -> Pipeline<U> {
        let map = in_span(map);
        match self {
            Self::Each(load) => Pipeline::Collated(Collated {
                load: Arc::new(move |item, context| Ok(Box::new(load(item, context)?))),
                collate: Arc::new(move |items, context| {
                    map(items.into_iter().map(unbox).collect(), context).map_err(CollateError::OfBatch)
                }),
            }),
            Self::Collated(Collated { load, collate }) => Pipeline::Collated(Collated {
                load,
                collate: Arc::new(move |items, context| {
                    map(collate(items, context)?, context).map_err(CollateError::OfBatch)
                }),
            }),
        }
    }
}

fn in_span<T, U>(code: impl Fn(T, &mut Context) -> U) -> impl Fn(T, &mut Context) -> U {
    move |input, context| {
        let _span = Span::UserCode(context.index).enter();
        code(input, context)
    }
}

fn unbox<T: 'static>(item: Item) -> T {
    *item.downcast().expect("the item was boxed as this type")
}
