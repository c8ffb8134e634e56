//! Where a batch's samples come from, whatever their type.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use pinfeed_batch::internal::{RowCells, Run, StoredArray};

use crate::order::EpochPlan;
use crate::panic::catch;
use crate::{BoxError, Dataset, Error, ErrorKind, Result};

/// An item that a pipeline is given, and need not read: an `Option<Result<T, BoxError>>`.
pub(crate) type Given<'a> = Option<&'a mut dyn Any>;

/// Takes the item out of `given`, if it is still there.
#[inline]
pub(super) fn take<T: 'static>(given: Given<'_>) -> Option<Result<T, BoxError>> {
    given?.downcast_mut::<Option<_>>()?.take()
}

/// The items of one run, in order.
pub(crate) trait RunItems {
    fn len(&self) -> usize;
    fn given(&mut self, place: usize) -> Given<'_>;
}

impl<T: 'static> RunItems for Vec<Option<Result<T, BoxError>>> {
    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn given(&mut self, place: usize) -> Given<'_> {
        Some(self.get_mut(place)?)
    }
}

/// What a loader needs of its data set beside `get`.
pub(crate) trait Catalogue: Send + Sync {
    fn get_many(&self, indices: &[usize]) -> Option<Box<dyn RunItems>>;
    fn name(&self, index: usize) -> Option<String>;
    fn will_need(&self, indices: &[usize]);
    fn fingerprint(&self) -> Option<u64>;
    fn stored_arrays(&self) -> Vec<StoredArray>;
}

impl<D: Dataset> Catalogue for D {
    fn get_many(&self, indices: &[usize]) -> Option<Box<dyn RunItems>> {
        Some(Box::new(Dataset::get_many(self, indices)?.into_iter().map(Some).collect::<Vec<_>>()))
    }

    // A name is wanted for a message about another failure, which a second one should not hide.
    fn name(&self, index: usize) -> Option<String> {
        catch(|| Dataset::name(self, index)).ok()?
    }

    fn will_need(&self, indices: &[usize]) {
        Dataset::will_need(self, indices);
    }

    fn fingerprint(&self) -> Option<u64> {
        Dataset::fingerprint(self)
    }

    fn stored_arrays(&self) -> Vec<StoredArray> {
        Dataset::stored_arrays(self)
    }
}

/// The samples of one batch.
pub(crate) enum BatchItems {
    /// These positions of an epoch.
    Planned { plan: Arc<EpochPlan>, positions: Range<u64> },
    /// Items of a stream from position `first` on, and each one's number in the stream.
    Streamed { first: u64, numbers: Vec<usize>, items: Box<dyn StreamItems>, lanes: Option<OfLanes> },
}

/// What is known of items that lanes made. Their numbers are their positions, which other ranks' lie between.
pub(crate) struct OfLanes {
    pub epoch: u64,
    /// Names the item in a row.
    pub name: Box<dyn Fn(usize) -> Option<String> + Send + Sync>,
}

impl BatchItems {
    pub fn streamed<T: Send + 'static>(
        first: u64,
        items: impl ExactSizeIterator<Item = (usize, T)>,
    ) -> Result<Self> {
        Self::given(first, items, None)
    }

    pub fn given<T: Send + 'static>(
        first: u64,
        items: impl ExactSizeIterator<Item = (usize, T)>,
        lanes: Option<OfLanes>,
    ) -> Result<Self> {
        let mut numbers = Vec::new();
        let items = numbers.try_reserve_exact(items.len()).and_then(|()| {
            RowCells::new(items.map(|(number, item)| {
                numbers.push(number);
                Some(item)
            }))
        });
        let items = items
            .map_err(|cause| Error::new(ErrorKind::Device, format!("no memory for a batch: {cause}")))?;
        Ok(Self::Streamed { first, numbers, items: Box::new(items), lanes })
    }
}

/// A batch's items. They share one allocation: a box for each would be made on one thread and freed on
/// another, which slows down as the heap ages.
pub(crate) trait StreamItems: Send + Sync {
    fn take(&self, run: &mut Run) -> Box<dyn RunItems>;
}

impl<T: Send + 'static> StreamItems for RowCells<Option<T>> {
    fn take(&self, run: &mut Run) -> Box<dyn RunItems> {
        Box::new(run.rows().map(|row| self.get(run, row).take().map(Ok::<T, BoxError>)).collect::<Vec<_>>())
    }
}
