//! The loader over an order of ours, and the one that a Python sampler drives.

use std::convert::identity;

use numpy::PyReadonlyArray1;
use parking_lot::RwLock;
use pinfeed::{Dataset, State};
use pinfeed_core::internal::{BatchQueue, DrivenLoader};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::backend::PyBackend;
use crate::error::Result;
use crate::feed::{Feed, report_texts};
use crate::leaf::Leaf;
use crate::options;
use crate::order::Order;
use crate::samples::{Origin, Sample, Samples};
use crate::threaded::Threaded;

#[pyclass(frozen, weakref)]
pub struct Loader(Threaded<RwLock<pinfeed::Loader<Sample, PyBackend>>>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Dealing<'py> {
    order: Option<PyRef<'py, Order>>,
    shuffle: bool,
    rank: usize,
    world: usize,
    allow_uneven: bool,
    resident: bool,
    state: Option<String>,
}

#[pymethods]
impl Loader {
    #[new]
    fn new(
        origin: &Bound<'_, PyAny>,
        options: &Bound<'_, PyDict>,
        dealing: Dealing<'_>,
        output: &Bound<'_, PyAny>,
    ) -> Result<Self> {
        let Dealing { order, shuffle, rank, world, allow_uneven, resident, state } = dealing;
        let builder = options::apply(Samples::new(Origin::of(origin)?).builder(true), options)?;
        let builder =
            builder.shuffle(shuffle).shard(rank, world).allow_uneven(allow_uneven).resident(resident);
        let builder = builder.resume(state.map(|state| state.parse::<State>()).transpose()?);
        let builder = order.iter().fold(builder, |builder, order| builder.order(order.0.clone()));
        let backend = options::backend(output)?;
        Ok(Self(Threaded::new(RwLock::new(origin.py().detach(|| builder.build(backend))?))))
    }

    fn feed(&self, py: Python<'_>) -> Result<Feed> {
        Ok(Feed::new(self.0.with(py, |loader| loader.read().feed())?, identity))
    }

    fn set_epoch(&self, py: Python<'_>, epoch: u64) -> Result<()> {
        self.0.with(py, |loader| loader.write().set_epoch(epoch))
    }

    fn len(&self, py: Python<'_>) -> Result<usize> {
        self.0.with(py, |loader| loader.read().len())
    }

    fn step(&self, py: Python<'_>) -> Result<u64> {
        self.0.with(py, |loader| loader.read().step())
    }

    /// Its text, and its epoch.
    fn state(&self, py: Python<'_>) -> Result<(String, u64)> {
        self.0.with(py, |loader| loader.read().state()).map(|state| (state.to_string(), state.epoch()))
    }

    fn report(&self, py: Python<'_>) -> Result<(String, String)> {
        report_texts(&self.0.with(py, |loader| loader.read().report())?)
    }

    fn close(&self) {
        self.0.close();
    }
}

#[pyclass(frozen, weakref)]
pub struct Driven {
    loader: Threaded<DrivenLoader<Sample, PyBackend>>,
    samples: Samples,
}

#[pymethods]
impl Driven {
    #[new]
    fn new(
        origin: &Bound<'_, PyAny>,
        options: &Bound<'_, PyDict>,
        stacks: bool,
        reads_files: bool,
        output: &Bound<'_, PyAny>,
    ) -> Result<Self> {
        let samples = Samples::new(Origin::of(origin)?);
        let (builder, backend) = (
            options::apply(samples.builder(stacks), options)?.read_ahead(reads_files),
            options::backend(output)?,
        );
        Ok(Self {
            loader: Threaded::new(origin.py().detach(|| DrivenLoader::build(builder, backend))?),
            samples,
        })
    }

    fn replace(&self, origin: &Bound<'_, PyAny>) -> Result<()> {
        self.loader.get()?;
        self.samples.replace(Origin::of(origin)?);
        Ok(())
    }

    fn queue(&self) -> Result<Queue> {
        Ok(Queue(Threaded::new(self.loader.get()?.queue())))
    }

    /// Where each of its samples is a whole batch, `counted` gives the true batches and samples, and any advice.
    fn report(
        &self,
        py: Python<'_>,
        counted: Option<(u64, u64, Option<String>)>,
    ) -> Result<(String, String)> {
        let mut report = self.loader.with(py, DrivenLoader::report)?;
        if let Some((batches, samples, advice)) = counted {
            report.samples_per_s *= samples as f64 / report.samples.max(1) as f64;
            (report.batches, report.samples, report.slowest) = (batches, samples, Vec::new());
            if let Some(advice) = advice.filter(|_| report.verdict != pinfeed::Verdict::Model) {
                (report.verdict, report.advice) = (pinfeed::Verdict::UserCode, advice);
            }
        }
        report_texts(&report)
    }

    fn close(&self) {
        self.loader.close();
    }
}

#[pyclass(frozen, weakref)]
pub struct Queue(Threaded<BatchQueue<Sample, PyBackend>>);

#[pymethods]
impl Queue {
    /// Takes indices, or a list of the leaves of one sample. Gives the number of batches that should be in the queue.
    fn push(&self, epoch: u64, first: u64, batch: &Bound<'_, PyAny>) -> Result<usize> {
        let queue = self.0.get()?;
        if let Ok(leaves) = batch.cast::<PyList>() {
            let leaves = leaves.iter().map(|leaf| Leaf::of(&leaf)).collect::<PyResult<Vec<_>>>()?;
            queue.push_item::<<Samples as Dataset>::Item>(Some(leaves))?;
        } else {
            let indices: PyReadonlyArray1<'_, usize> = batch.extract()?;
            queue.push(epoch, first, indices.as_array().to_vec())?;
        }
        Ok(queue.depth())
    }

    fn feed(&self) -> Result<Feed> {
        Ok(Feed::new(self.0.get()?.feed(), identity))
    }

    fn close(&self) {
        self.0.close();
    }
}
