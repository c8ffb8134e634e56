//! What the engine loads: the samples of a source, or those that a Python function gives.

use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use pinfeed::{BoxError, Context, Dataset, LoaderBuilder, OnHost};
use pinfeed_core::internal::{StoredArray, check_index, decoding};
use pyo3::prelude::*;

use crate::interpreter::attach;
use crate::leaf::{Computed, Leaf};
use crate::picture::lending_rng;
use crate::source::{Leaves, Source};

/// The leaves that are stacked, and one `Kept` at most.
pub type Sample = (Vec<Leaf>, Vec<OnHost<Arc<Mutex<Kept>>>>);

/// What reaches the loop of each sample by itself.
#[derive(Default)]
pub struct Kept {
    pub object: Option<Py<PyAny>>,
    /// Its leaves, if they are not stacked.
    pub computed: Vec<Computed>,
}

pub enum Origin {
    Native(Leaves),
    /// A length, and a function from an index to a sample and a list of its leaves.
    Python(usize, Py<PyAny>),
}

impl Origin {
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        match object.cast::<Source>() {
            Ok(source) => Ok(Self::Native(source.get().leaves.clone())),
            Err(_) => object.extract().map(|(len, fetch)| Self::Python(len, fetch)),
        }
    }
}

/// The origin can be replaced between epochs, and the workers, the ring, the index and the cache stay.
#[derive(Clone)]
pub struct Samples(Arc<ArcSwap<Origin>>);

impl Samples {
    pub fn new(origin: Origin) -> Self {
        Self(Arc::new(ArcSwap::from_pointee(origin)))
    }

    pub fn replace(&self, origin: Origin) {
        self.0.store(Arc::new(origin));
    }

    /// Unless it `stacks`, each sample's tensors are its own, for a `collate_fn`.
    pub fn builder(&self, stacks: bool) -> LoaderBuilder<Sample> {
        let samples = self.clone();
        pinfeed::loader(self.clone()).try_map(move |leaves, ctx| {
            let (object, leaves) = match leaves {
                Some(leaves) => (
                    None,
                    leaves.into_iter().map(|leaf: Leaf| leaf.transformed(ctx)).collect::<Result<_, _>>()?,
                ),
                None => samples.fetch(ctx)?,
            };
            if stacks && object.is_none() {
                return Ok((leaves, Vec::new()));
            }
            let (stacked, alone) = if stacks { (leaves, Vec::new()) } else { (Vec::new(), leaves) };
            let computed = decoding(ctx, |ctx| {
                alone.iter().map(|leaf| leaf.compute(ctx.scratch())).collect::<Result<_, _>>()
            })?;
            Ok((stacked, vec![OnHost(Arc::new(Mutex::new(Kept { object, computed })))]))
        })
    }

    /// This is not done in `get`, which has no generator.
    fn fetch(&self, ctx: &mut Context) -> Result<(Option<Py<PyAny>>, Vec<Leaf>), BoxError> {
        let (origin, index) = (self.0.load(), ctx.index());
        let Origin::Python(_, fetch) = &**origin else { return Err("the data set has changed".into()) };
        lending_rng(ctx.rng(), || {
            attach(|py| {
                let (object, leaves): (_, Vec<Bound<'_, PyAny>>) =
                    fetch.bind(py).call1((index,))?.extract()?;
                Ok((Some(object), leaves.iter().map(Leaf::of).collect::<PyResult<_>>()?))
            })
        })
    }

    fn native<T>(&self, call: impl FnOnce(&Leaves) -> T) -> Option<T> {
        if let Origin::Native(leaves) = &**self.0.load() { Some(call(leaves)) } else { None }
    }
}

impl Dataset for Samples {
    /// `None` where Python is to be asked.
    type Item = Option<Vec<Leaf>>;

    fn len(&self) -> usize {
        match &**self.0.load() {
            Origin::Native(leaves) => leaves.len(),
            Origin::Python(len, _) => *len,
        }
    }

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        self.native(|leaves| (check_index(index, leaves.len())?, leaves.get(index)).1).transpose()
    }

    fn name(&self, index: usize) -> Option<String> {
        self.native(|leaves| (index < leaves.len()).then(|| leaves.name(index))?)?
    }

    fn will_need(&self, indices: &[usize]) {
        self.native(|leaves| {
            if indices.iter().all(|&index| index < leaves.len()) {
                leaves.will_need(indices);
            }
        });
    }

    fn fingerprint(&self) -> Option<u64> {
        self.native(|leaves| leaves.fingerprint())?
    }

    fn stored_arrays(&self) -> Vec<StoredArray> {
        self.native(|leaves| leaves.stored_arrays()).unwrap_or_default()
    }
}
