//! The replay buffer, and the loader that draws from it.

use std::task::Poll;

use pinfeed::{Compressed, Error, InsertError, ReplayWriter, Sampled, SampledBatch, StreamLoader};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::Values;
use crate::backend::PyBackend;
use crate::error::Result;
use crate::feed::{Feed, report_texts};
use crate::interpreter::wait;
use crate::leaf::Leaf;
use crate::options;
use crate::threaded::Threaded;

/// Smaller arrays, such as actions, are not worth compressing.
const LEAST_COMPRESSED: usize = 256;

type Item = Vec<Leaf>;

#[pyclass(frozen, weakref)]
pub struct Replay {
    ends: Threaded<(ReplayWriter<Item>, pinfeed::Replay<Item>)>,
    compresses: bool,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    capacity: usize,
    alpha: Option<f64>,
    beta: f64,
    min_fill: usize,
    samples_per_insert: Option<f64>,
    max_lead: usize,
    seed: u64,
    compress: bool,
}

#[pymethods]
impl Replay {
    #[new]
    fn new(settings: Settings) -> Result<Self> {
        let Settings { capacity, alpha, beta, min_fill, samples_per_insert, max_lead, seed, compress } =
            settings;
        let builder =
            pinfeed::Replay::builder(capacity).beta(beta).min_fill(min_fill).max_lead(max_lead).seed(seed);
        let builder = alpha.into_iter().fold(builder, |builder, alpha| builder.prioritized(alpha));
        let builder =
            samples_per_insert.into_iter().fold(builder, |builder, ratio| builder.samples_per_insert(ratio));
        Ok(Self { ends: Threaded::new(builder.build()?), compresses: compress })
    }

    /// The item's key, or `None` if the buffer is closed.
    fn insert(
        &self,
        py: Python<'_>,
        leaves: Vec<Bound<'_, PyAny>>,
        priority: Option<f32>,
    ) -> Result<Option<i64>> {
        let item = leaves.iter().map(|leaf| self.owned(Leaf::of(leaf)?)).collect::<Result<Vec<_>>>()?;
        let ends = self.ends.get()?;
        let insert = |limit| {
            ends.0
                .insert_within(item.clone(), priority, limit)
                .map_or_else(|error| Poll::Ready(Err(error)), |key| key.map(Ok))
        };
        match wait(py, insert)? {
            Ok(key) => Ok(Some(key)),
            Err(InsertError::Closed) => Ok(None),
            Err(other) => Err(Error::argument(other).into()),
        }
    }

    fn update_priorities(&self, py: Python<'_>, keys: Vec<i64>, priorities: Vec<f32>) -> Result<usize> {
        Ok(self.ends.with(py, |(_, replay)| replay.update_priorities(&keys, &priorities))??)
    }

    fn set_beta(&self, beta: f64) -> Result<()> {
        Ok(self.ends.get()?.1.set_beta(beta)?)
    }

    /// The items that it holds, that have been inserted, and that have been drawn.
    fn counts(&self) -> Result<(usize, u64, u64)> {
        let (_, replay) = &*self.ends.get()?;
        Ok((replay.len(), replay.inserted(), replay.sampled()))
    }

    fn close(&self) {
        self.ends.get().iter().for_each(|ends| ends.1.close());
    }
}

impl Replay {
    /// An environment may write its next observation into the same array.
    fn owned(&self, leaf: Leaf) -> Result<Leaf> {
        let Leaf::Values(Values { dtype, shape, bytes }) = leaf else { return Ok(leaf) };
        Ok(if self.compresses && bytes.len() >= LEAST_COMPRESSED {
            Leaf::Compressed(Values { dtype, shape, bytes: Compressed::lz4(&bytes, [bytes.len()])? })
        } else {
            Leaf::Values(Values { dtype, shape, bytes: bytes.to_vec().into() })
        })
    }
}

#[pyclass(frozen, weakref)]
pub struct ReplayLoader(Threaded<StreamLoader<Sampled<Vec<Leaf>>, PyBackend>>);

#[pymethods]
impl ReplayLoader {
    #[new]
    fn new(replay: &Replay, options: &Bound<'_, PyDict>, output: &Bound<'_, PyAny>) -> Result<Self> {
        let builder = options::apply(StreamLoader::builder(replay.ends.get()?.1.stream()), options)?;
        let backend = options::backend(output)?;
        Ok(Self(Threaded::new(output.py().detach(|| builder.build(backend))?)))
    }

    /// A batch's last two tensors are its keys and its weights.
    fn feed(&self) -> Result<Feed> {
        let parts = |SampledBatch { items, keys, weights, .. }: SampledBatch<_, Vec<Leaf>>| {
            (Vec::into_iter(items).chain([keys, weights]).collect(), Vec::new())
        };
        Ok(Feed::new(self.0.get()?.feed(), parts))
    }

    fn report(&self, py: Python<'_>) -> Result<(String, String)> {
        report_texts(&self.0.with(py, StreamLoader::report)?)
    }

    fn close(&self) {
        self.0.close();
    }
}
