//! What the engine loads: the samples of a source, or those that a Python function gives.

use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use pinfeed::{AnyElement, Backend, BoxError, Context, Dataset, LoaderBuilder, OnHost, Scratch};
use pinfeed_core::internal::{
    Assembler, Description, Mistake, RowWriter, StoredArray, check_index, decoding, with_whole_batches,
};
use pyo3::prelude::*;

use crate::interpreter::attach;
use crate::leaf::{Computed, Leaf};
use crate::part::Part;
use crate::picture::lending_rng;
use crate::source::{Leaves, Source};

/// The parts that go into the batch's tensors, and one `Kept` at most.
pub struct Sample(Fields);

type Fields = (Vec<Part>, Vec<OnHost<Arc<Mutex<Kept>>>>);

impl Sample {
    pub fn new(parts: Vec<Part>, kept: Option<Kept>) -> Self {
        Self((parts, kept.map(|kept| OnHost(Arc::new(Mutex::new(kept)))).into_iter().collect()))
    }

    pub fn into_first_leaf(self) -> Option<Leaf> {
        if let Part::Stacked(leaf) = self.0.0.into_iter().next()? { Some(leaf) } else { None }
    }
}

impl pinfeed::Sample for Sample {
    type Batch<B: Backend> = (Vec<B::Tensor<AnyElement>>, Vec<Vec<Arc<Mutex<Kept>>>>);

    #[inline]
    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        self.0.describe_columns(description, scratch)
    }

    #[inline]
    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        self.0.write_columns(row)
    }

    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        let (_, kept) = Fields::assemble_batch(batch);
        (batch.remaining_tensors(), kept)
    }
}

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
    /// A source, and such a function from a list of its leaves.
    Mapped(Leaves, Py<PyAny>),
}

impl Origin {
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Ok(source) = object.cast::<Source>() {
            return Ok(Self::Native(source.get().leaves.clone()));
        }
        let (given, fetch): (Bound<'_, PyAny>, _) = object.extract()?;
        match given.cast::<Source>() {
            Ok(source) => Ok(Self::Mapped(source.get().leaves.clone(), fetch)),
            Err(_) => Ok(Self::Python(given.extract()?, fetch)),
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

    /// Unless it `stacks`, each sample's tensors are its own, for a `collate_fn`. Only a loader whose first origin
    /// runs Python can be given another that does.
    pub fn builder(&self, stacks: bool) -> LoaderBuilder<Sample> {
        let (samples, runs_python) = (self.clone(), !matches!(**self.0.load(), Origin::Native(_)));
        let builder = pinfeed::loader(self.clone()).try_map(move |leaves, ctx| {
            let (object, parts) = match leaves {
                Some(leaves) if !runs_python => {
                    let part = |leaf: Leaf| leaf.transformed(ctx).map(Part::Stacked);
                    (None, leaves.into_iter().map(part).collect::<Result<_, _>>()?)
                }
                leaves => samples.fetch(leaves, ctx).map(|(object, parts)| (Some(object), parts))?,
            };
            if stacks {
                return Ok(Sample::new(
                    parts,
                    object.map(|object| Kept { object: Some(object), computed: Vec::new() }),
                ));
            }
            let compute = |part: &Part, ctx: &mut Context| match part {
                Part::Stacked(leaf) => leaf.compute(ctx.scratch()),
                _ => {
                    Err(Mistake("`Padded` and `Ragged` do the work of a `collate_fn`; leave that out".into())
                        .into())
                }
            };
            let computed =
                decoding(ctx, |ctx| parts.iter().map(|part| compute(part, ctx)).collect::<Result<_, _>>())?;
            Ok(Sample::new(Vec::new(), Some(Kept { object, computed })))
        });
        if stacks && runs_python { with_whole_batches(builder) } else { builder }
    }

    /// This is not done in `get`, which has no generator.
    fn fetch(
        &self,
        leaves: Option<Vec<Leaf>>,
        ctx: &mut Context,
    ) -> Result<(Py<PyAny>, Vec<Part>), BoxError> {
        let (origin, index) = (self.0.load(), ctx.index());
        let (Origin::Python(_, fetch) | Origin::Mapped(_, fetch)) = &**origin else {
            return Err("the data set has changed".into());
        };
        lending_rng(ctx.rng(), || {
            attach(|py| {
                let Some(leaves) = leaves else { return object_and_parts(fetch.bind(py).call1((index,))?) };
                let objects =
                    leaves.into_iter().map(|leaf| leaf.into_object(py)).collect::<Result<Vec<_>, _>>()?;
                object_and_parts(fetch.bind(py).call1((objects,))?)
            })
        })
    }

    fn native<T>(&self, call: impl FnOnce(&Leaves) -> T) -> Option<T> {
        match &**self.0.load() {
            Origin::Native(leaves) | Origin::Mapped(leaves, _) => Some(call(leaves)),
            Origin::Python(..) => None,
        }
    }
}

/// Of a sample and a list of its leaves.
pub fn object_and_parts(split: Bound<'_, PyAny>) -> PyResult<(Py<PyAny>, Vec<Part>)> {
    let (object, leaves): (_, Vec<Bound<'_, PyAny>>) = split.extract()?;
    Ok((object, leaves.iter().map(Part::of).collect::<PyResult<_>>()?))
}

impl Dataset for Samples {
    /// `None` where Python is to be asked.
    type Item = Option<Vec<Leaf>>;

    fn len(&self) -> usize {
        match &**self.0.load() {
            Origin::Native(leaves) | Origin::Mapped(leaves, _) => leaves.len(),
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

    fn data_warnings(&self) -> Vec<String> {
        self.native(|leaves| leaves.data_warnings()).unwrap_or_default()
    }

    fn stored_arrays(&self) -> Vec<StoredArray> {
        self.native(|leaves| leaves.stored_arrays()).unwrap_or_default()
    }
}
