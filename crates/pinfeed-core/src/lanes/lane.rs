//! What the stages of one lane share: the loader's settings, the worker's context, and the lane's books.

use std::sync::Arc;
use std::time::Duration;

use pinfeed_batch::internal::{error_of_sample, kind_of};

use super::weights::Switch;
use crate::panic::catch;
use crate::{BoxError, Context, Error, ErrorKind, Fault, OnFault, Result, Rng};

/// Names the record at a part and a position.
pub(crate) type Namer = Arc<dyn Fn(usize, u64) -> Option<String> + Send + Sync>;

/// The record that an item was made from.
#[derive(Clone)]
pub(crate) struct Origin {
    pub source: usize,
    pub part: usize,
    pub position: u64,
    pub rng: Rng,
    /// How many passes over its source the lane had made.
    pub passes: f64,
}

pub(crate) struct Setting {
    pub lanes: u64,
    pub on_fault: OnFault,
    pub max_faults: u64,
    pub retries: u32,
    pub namers: Vec<Namer>,
    /// The weights of all ingredients, for each time that they were set. The last are today's.
    pub weights: Vec<Vec<f64>>,
    pub is_closed: Box<dyn Fn() -> bool + Send + Sync>,
}

impl Setting {
    pub fn name(&self, origin: &Origin) -> Option<String> {
        // A name is wanted for a message about another failure, which a second one should not hide.
        catch(|| self.namers[origin.source](origin.part, origin.position)).ok()?
    }
}

/// What a mixture has drawn of one ingredient.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub samples: u64,
    /// In the unit of the weights.
    pub amount: u64,
    pub passes: f64,
}

impl Tally {
    pub fn reach(&mut self, passes: f64) {
        self.passes = self.passes.max(passes);
    }
}

#[derive(Default)]
pub(crate) struct Books {
    /// Those since the last row.
    pub faults: Vec<Fault>,
    pub switches: Vec<Switch>,
    pub tallies: Vec<Tally>,
    pub read_time: Duration,
}

pub(crate) struct Lane<'a> {
    pub setting: &'a Setting,
    pub epoch: u64,
    pub context: &'a mut Context,
    pub books: &'a mut Books,
    /// Whether stages are taking again what they held when they were marked. All that has been counted.
    pub is_replaying: bool,
}

impl Lane<'_> {
    /// Runs the user's code for an item. `None` if that failed, and the item is skipped.
    pub fn call<T>(
        &mut self,
        origin: &mut Origin,
        code: impl FnOnce(&mut Context) -> Result<T, BoxError>,
    ) -> Result<Option<T>> {
        let context = &mut *self.context;
        (context.epoch, context.index, context.rng) =
            (self.epoch, origin.position as usize, origin.rng.clone());
        let outcome = catch(|| code(context));
        origin.rng = context.rng.clone();
        match outcome {
            Ok(Ok(value)) => Ok(Some(value)),
            Ok(Err(cause)) => self.forgive(origin, cause).map(|()| None),
            Err(panic) => Err(self.blame(ErrorKind::Panic, origin, panic.into())),
        }
    }

    /// Applies the fault policy to a bad item.
    #[cold]
    pub fn forgive(&mut self, origin: &Origin, cause: BoxError) -> Result<()> {
        let (kind, Setting { on_fault, max_faults, .. }) = (kind_of(&*cause), self.setting);
        let may_skip = kind == ErrorKind::Sample && *on_fault != OnFault::Fail;
        if may_skip && self.is_replaying {
            return Ok(());
        }
        let error = self.blame(kind, origin, cause);
        if !may_skip {
            return Err(error);
        }
        let fault = Fault::new(self.epoch, origin.position as usize, &error);
        if self.books.faults.len() as u64 >= *max_faults {
            return Err(fault.past(*max_faults));
        }
        self.books.faults.push(fault);
        Ok(())
    }

    fn blame(&self, kind: ErrorKind, origin: &Origin, cause: BoxError) -> Error {
        error_of_sample(kind, origin.position as usize, self.setting.name(origin), cause)
    }
}
