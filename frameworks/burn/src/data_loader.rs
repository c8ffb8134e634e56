//! burn's `DataLoader`, on a pinfeed loader.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use burn_core::data::dataloader::{DataLoader, DataLoaderIterator, Progress};
use burn_core::data::dataset::DatasetError;
use burn_core::tensor::Device;
use parking_lot::{Mutex, MutexGuard};
use pinfeed::{Error, ErrorKind, Loader, LoaderBuilder, Result, Sample};

use crate::Burn;
use crate::dealer::{Dealer, Dealt};

/// A pinfeed loader of samples `S` that gives a `Learner` its inputs `O`.
///
/// ```
/// use burn::data::dataloader::DataLoader;
/// use burn::prelude::*;
/// use pinfeed_burn::BurnLoader;
///
/// let samples = pinfeed::loader(vec![([0.5_f32, 1.5], 0_i64); 10]).batch_size(5).shuffle(true);
/// let train = BurnLoader::new(samples, &[Device::default()], |(features, labels)| {
///     Ok::<(Tensor<2>, Tensor<1, Int>), _>((features.into_tensor()?, labels.into_tensor()?))
/// })?;
/// assert_eq!(train.iter().count(), 2);
/// println!("{}", train.loader().report());
/// # Ok::<(), pinfeed::Error>(())
/// ```
///
/// Each `iter` runs the next epoch. burn gives each of several devices a `slice`: here that is the device's batches
/// of one loader, so the devices share one pool of workers and one shuffle, and take the same number of steps.
/// Iterating any other slice is an error; [`Dataset::subset`](pinfeed::Dataset::subset) takes part of a data set.
pub struct BurnLoader<S: Sample, O> {
    shared: Arc<Shared<S, O>>,
    items: Range<usize>,
    /// From `to_device`.
    device: Option<Device>,
}

type Batcher<S, O> = dyn Fn(<S as Sample>::Batch<Burn>) -> Result<O> + Send + Sync;

/// What all slices have in common.
struct Shared<S: Sample, O> {
    dealer: Mutex<Dealer<S>>,
    loader: Loader<S, Vec<Burn>>,
    shares: Vec<Share>,
    batcher: Box<Batcher<S, O>>,
}

/// One device's part of every epoch.
struct Share {
    /// The slice that burn names it by.
    items: Range<usize>,
    device: Device,
    /// Locked while the share is iterated.
    backend: Mutex<Burn>,
}

impl<S: Sample, O> BurnLoader<S, O> {
    /// Builds the loader, for the `devices` that the `Learner` trains on; a validation loader has one.
    /// `batcher` makes the model's input of a batch's [`Column`](crate::Column)s.
    ///
    /// burn does not tell a loader its epoch, so for a run that goes on from its checkpoint after
    /// epoch `n`, see [`after_epochs`](Self::after_epochs).
    pub fn new(
        builder: LoaderBuilder<S>,
        devices: &[Device],
        batcher: impl Fn(S::Batch<Burn>) -> Result<O> + Send + Sync + 'static,
    ) -> Result<Arc<Self>> {
        Self::start(builder, devices, None, Box::new(batcher))
    }

    /// As [`new`](Self::new), with `epochs` already done: the number that the `Learner` gets as its `checkpoint`.
    pub fn after_epochs(
        epochs: u64,
        builder: LoaderBuilder<S>,
        devices: &[Device],
        batcher: impl Fn(S::Batch<Burn>) -> Result<O> + Send + Sync + 'static,
    ) -> Result<Arc<Self>> {
        Self::start(builder, devices, Some(epochs), Box::new(batcher))
    }

    fn start(
        builder: LoaderBuilder<S>,
        devices: &[Device],
        epoch: Option<u64>,
        batcher: Box<Batcher<S, O>>,
    ) -> Result<Arc<Self>> {
        let backends: Vec<_> = devices.iter().map(Burn::new).collect();
        let mut loader = builder.build(backends.clone())?;
        if let Some(epoch) = epoch {
            loader.set_epoch(epoch);
        }
        // As burn's `split_dataloader` cuts them.
        let (items, count) = (loader.samples(), devices.len());
        let start = |number: usize| if number == count { items } else { items / count * number };
        let share = |(number, backend): (usize, Burn)| Share {
            items: start(number)..start(number + 1),
            device: backend.device(),
            backend: Mutex::new(backend),
        };
        let shares = backends.into_iter().enumerate().map(share).collect();
        let shared = Shared { dealer: Mutex::new(Dealer::new(count)), loader, shares, batcher };
        Ok(Arc::new(Self { shared: Arc::new(shared), items: 0..items, device: None }))
    }

    /// The loader itself, for its report and its state.
    pub fn loader(&self) -> &Loader<S, Vec<Burn>> {
        &self.shared.loader
    }

    fn begin(&self) -> Result<Batches<'_, S, O>, String> {
        let Self { shared, items, device } = self;
        let Some(number) = shared.shares.iter().position(|share| share.items == *items) else {
            let shares: Vec<_> = shared.shares.iter().map(|share| &share.items).collect();
            return Err(format!(
                "burn asks for the items {items:?}, and this loader's devices have {shares:?}; give `BurnLoader::new` the \
                 devices that the `Learner` trains on, or take part of a data set with `Dataset::subset`"
            ));
        };
        let share = &shared.shares[number];
        let backend = share
            .backend
            .try_lock()
            .ok_or("this loader is already being iterated; drop that iterator first")?;
        backend.move_to(device.as_ref().unwrap_or(&share.device));
        let progress = Progress::new(0, items.len(), Some("items".into()));
        Ok(Batches { shared, number, _backend: backend, progress, has_ended: false })
    }
}

impl<S: Sample, O: 'static> DataLoader<O> for BurnLoader<S, O>
where
    S::Batch<Burn>: Send,
{
    fn iter<'a>(&'a self) -> Box<dyn DataLoaderIterator<O> + 'a> {
        match self.begin() {
            Ok(batches) => Box::new(batches),
            Err(cause) => Box::new(Refusal(Some(Error::new(ErrorKind::Argument, cause)), PhantomData)),
        }
    }

    fn num_items(&self) -> usize {
        self.items.len()
    }

    fn to_device(&self, device: &Device) -> Arc<dyn DataLoader<O>> {
        Arc::new(Self {
            shared: self.shared.clone(),
            items: self.items.clone(),
            device: Some(device.clone()),
        })
    }

    fn slice(&self, start: usize, end: usize) -> Arc<dyn DataLoader<O>> {
        let [start, end] = [start, end].map(|at| self.items.start.saturating_add(at));
        Arc::new(Self { shared: self.shared.clone(), items: start..end, device: self.device.clone() })
    }
}

impl<S: Sample, O> fmt::Debug for BurnLoader<S, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BurnLoader")
            .field("loader", self.loader())
            .field("items", &self.items)
            .finish_non_exhaustive()
    }
}

/// One device's batches of one epoch.
struct Batches<'a, S: Sample, O> {
    shared: &'a Shared<S, O>,
    number: usize,
    _backend: MutexGuard<'a, Burn>,
    progress: Progress,
    has_ended: bool,
}

impl<S: Sample, O> Iterator for Batches<'_, S, O> {
    type Item = Result<O, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }
        let turn = self.shared.dealer.lock().next(&self.shared.loader, self.number);
        self.has_ended = turn.is_none();
        Some(turn?.map_err(DatasetError::new).and_then(|Dealt { batch, step, steps }| {
            // The `Learner` applies its accumulated gradients when this reaches the total, so it does at the last step alone.
            self.progress.items_processed =
                (self.progress.items_total as u128 * step as u128 / steps as u128) as usize;
            (self.shared.batcher)(batch).map_err(DatasetError::new)
        }))
    }
}

impl<S: Sample, O> DataLoaderIterator<O> for Batches<'_, S, O> {
    fn progress(&self) -> Progress {
        self.progress.clone()
    }
}

impl<S: Sample, O> Drop for Batches<'_, S, O> {
    fn drop(&mut self) {
        if !self.has_ended {
            self.shared.dealer.lock().leave(self.number);
        }
    }
}

/// Gives its error, and nothing else.
struct Refusal<O>(Option<Error>, PhantomData<O>);

impl<O> Iterator for Refusal<O> {
    type Item = Result<O, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(|error| Err(DatasetError::new(error)))
    }
}

impl<O> DataLoaderIterator<O> for Refusal<O> {
    fn progress(&self) -> Progress {
        Progress::new(0, 0, None)
    }
}
