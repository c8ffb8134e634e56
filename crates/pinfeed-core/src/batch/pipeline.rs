//! A source and the user's closures after it, joined into one function.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::report::Span;
use crate::{BoxError, Context};

/// A value whose type only the closures on either side of it know.
pub(crate) type Item = Box<dyn Any + Send>;

/// Holds a stream's item of type `T` until it is loaded: a `Mutex<Option<T>>`.
pub(crate) type Cell = dyn Any + Send + Sync;

/// Gives the sample at the context's index, or the one made from a stream's item.
pub(crate) type Load<T> = Arc<dyn Fn(Option<&Cell>, &mut Context) -> Result<T, BoxError> + Send + Sync>;

pub(crate) type Collate<T> =
    Arc<dyn Fn(Vec<Item>, &mut Context) -> Result<Vec<T>, CollateError> + Send + Sync>;

pub(crate) enum CollateError {
    /// From a `map_batch`.
    OfBatch(BoxError),
    /// From a `map` after one.
    OfSample(BoxError),
}

pub(crate) enum Pipeline<T> {
    /// Each sample is made by itself.
    Each(Load<T>),
    /// There is a `map_batch`: `collate` is it and all after it.
    Collated { load: Load<Item>, collate: Collate<T> },
}

impl<T: Send + 'static> Pipeline<T> {
    pub fn new(read: impl Fn(Option<&Cell>, usize) -> Result<T, BoxError> + Send + Sync + 'static) -> Self {
        Self::Each(Arc::new(move |item, context| {
            let _span = Span::Read(context.index).enter();
            let sample = read(item, context.index);
            context.end_read();
            sample
        }))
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
            Self::Collated { load, collate } => {
                let collate = move |items, context: &mut Context| {
                    collate(items, context)?
                        .into_iter()
                        .map(|sample| map(sample, context).map_err(CollateError::OfSample))
                        .collect()
                };
                Pipeline::Collated { load, collate: Arc::new(collate) }
            }
        }
    }

    pub fn map_batch<U: 'static>(
        self,
        map: impl Fn(Vec<T>, &mut Context) -> Result<Vec<U>, BoxError> + Send + Sync + 'static,
    ) -> Pipeline<U> {
        let map = in_span(map);
        match self {
            Self::Each(load) => Pipeline::Collated {
                load: Arc::new(move |item, context| Ok(Box::new(load(item, context)?))),
                collate: Arc::new(move |items, context| {
                    map(items.into_iter().map(unbox).collect(), context).map_err(CollateError::OfBatch)
                }),
            },
            Self::Collated { load, collate } => Pipeline::Collated {
                load,
                collate: Arc::new(move |items, context| {
                    map(collate(items, context)?, context).map_err(CollateError::OfBatch)
                }),
            },
        }
    }

    /// The pipeline of a stream whose items are `T`.
    pub fn of_items() -> Self {
        Self::new(|cell, _| {
            let item = cell.and_then(|cell| cell.downcast_ref::<Mutex<Option<T>>>()?.lock().take());
            Ok(item.ok_or("a stream's item can be loaded only once")?)
        })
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
