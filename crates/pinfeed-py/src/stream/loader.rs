//! The loader over a stream.

use std::convert::identity;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use pinfeed::{LaneLoader, LaneState, Laned, LoaderBuilder, PackedBatch, PackedRow};
use pinfeed_core::internal::with_whole_batches;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::item::Item;
use super::steps::{Flow, Stream};
use crate::backend::{PyBackend, Tensor};
use crate::error::Result;
use crate::feed::{Batch, Feed, report_texts};
use crate::interpreter::attach;
use crate::options;
use crate::samples::{Kept, Sample, object_and_parts};
use crate::threaded::Threaded;

enum Either {
    Items(LaneLoader<Sample, PyBackend>),
    Rows(LaneLoader<PackedRow, PyBackend>),
}

macro_rules! on_either {
    ($either:expr, $loader:ident => $call:expr) => {
        match $either {
            Either::Items($loader) => $call,
            Either::Rows($loader) => $call,
        }
    };
}

#[pyclass(frozen, weakref)]
pub struct StreamLoader(Threaded<RwLock<Either>>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Dealing {
    lanes: Option<usize>,
    rank: usize,
    world: usize,
    allow_uneven: bool,
    steps: Option<u64>,
    agree_on_end: Option<Py<PyAny>>,
    states: Vec<String>,
}

impl Dealing {
    fn build<S: pinfeed::Sample>(
        self,
        builder: LoaderBuilder<S, Laned>,
        options: &Bound<'_, PyDict>,
        backend: PyBackend,
    ) -> Result<LaneLoader<S, PyBackend>> {
        let states =
            self.states.iter().map(|state| state.parse()).collect::<pinfeed::Result<Vec<LaneState>>>()?;
        let mut builder = options::apply(builder, options)?;
        builder = builder.shard(self.rank, self.world).allow_uneven(self.allow_uneven).resume_from(states);
        builder = self.lanes.into_iter().fold(builder, LoaderBuilder::lanes);
        builder = self.steps.into_iter().fold(builder, LoaderBuilder::steps);
        if let Some(least) = self.agree_on_end {
            builder = builder.agree_on_end(move |own| attach(|py| least.call1(py, (own,))?.extract(py)));
        }
        Ok(options.py().detach(|| builder.build(backend))?)
    }
}

#[pymethods]
impl StreamLoader {
    /// `items` are a function that gives an item with a list of its leaves, and the padding.
    #[new]
    fn new(
        stream: &Stream,
        items: (Py<PyAny>, Option<Py<PyAny>>),
        options: &Bound<'_, PyDict>,
        dealing: Dealing,
        output: &Bound<'_, PyAny>,
    ) -> Result<Self> {
        let ((split, padding), backend) = (items, options::backend(output)?);
        let loader = match stream.0.clone() {
            Flow::Rows(rows) => Either::Rows(dealing.build(LaneLoader::builder(rows), options, backend)?),
            Flow::Items(items) => {
                // The padding is shared, and an item is not.
                let items = items.map(|item, _| Arc::new(Mutex::new(Some(item))));
                let items = if padding.is_some() { items.padded_with(Arc::default()) } else { items };
                let builder = LaneLoader::builder(items).try_map(move |item, ctx| {
                    let padding =
                        || attach(|py| Ok(padding.as_ref().map_or(py.None(), |item| item.clone_ref(py))));
                    let item = item.lock().take().map_or_else(|| padding().map(Item::Object), Ok)?;
                    item.call(&split, ctx, sample_of)
                });
                Either::Items(dealing.build(with_whole_batches(builder), options, backend)?)
            }
        };
        Ok(Self(Threaded::new(RwLock::new(loader))))
    }

    fn is_packed(&self) -> Result<bool> {
        Ok(matches!(*self.0.get()?.read(), Either::Rows(_)))
    }

    fn feed(&self, py: Python<'_>) -> Result<Feed> {
        self.0.with(py, |loader| match &*loader.read() {
            Either::Items(loader) => Feed::new(loader.iter(), identity),
            Either::Rows(loader) => Feed::new(loader.iter(), parts_of),
        })
    }

    fn set_epoch(&self, py: Python<'_>, epoch: u64) -> Result<()> {
        self.0.with(py, |loader| on_either!(&mut *loader.write(), loader => loader.set_epoch(epoch)))
    }

    /// Its epoch and its step.
    fn position(&self, py: Python<'_>) -> Result<(u64, u64)> {
        self.0.with(py, |loader| on_either!(&*loader.read(), loader => (loader.epoch(), loader.step())))
    }

    fn state(&self, py: Python<'_>) -> Result<String> {
        self.0.with(py, |loader| on_either!(&*loader.read(), loader => loader.state().to_string()))
    }

    fn report(&self, py: Python<'_>) -> Result<(String, String)> {
        report_texts(&self.0.with(py, |loader| on_either!(&*loader.read(), loader => loader.report()))?)
    }

    fn close(&self) {
        self.0.close();
    }
}

fn sample_of(split: Bound<'_, PyAny>) -> PyResult<Sample> {
    let (object, parts) = object_and_parts(split)?;
    Ok(Sample::new(parts, Some(Kept { object: Some(object), computed: Vec::new() })))
}

fn parts_of(batch: PackedBatch<PyBackend>) -> Batch {
    let longest = Tensor::Number(batch.max_seqlen);
    (vec![batch.tokens, batch.positions, batch.loss_mask, batch.cu_seqlens, longest], Vec::new())
}
