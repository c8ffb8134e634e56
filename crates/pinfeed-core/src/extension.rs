//! State that another crate keeps in a loader and shares between its workers, such as a cache.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::{BoxError, Verdict};

/// One value a loader, set up through the builder or else made by `Default` on first use.
pub trait Extension: Any + Send + Sync {
    /// Called once before any worker sees it, with the data set's length if there is one.
    fn open(&mut self, samples: Option<usize>) -> Result<(), BoxError>;

    /// What it has to tell the report.
    fn usage(&self) -> ExtensionUsage;

    /// The most pixels that a picture may have, if it sets that. Samples are told as they describe
    /// themselves, so that they can refuse before their batch is allocated.
    fn max_pixels(&self) -> Option<u64> {
        None
    }
}

/// An extension's part of the report. Names are snake-case keys, and kept for good.
#[derive(Debug, Default)]
pub struct ExtensionUsage {
    /// Bytes held, by what holds them: `index` or `cache`.
    pub memory: Vec<(&'static str, u64)>,
    /// Events so far, by kind.
    pub counts: Vec<(&'static str, u64)>,
    /// What the user should know and mend.
    pub warnings: Vec<String>,
    /// The change most likely to help where every core is busy, by what limits the loop.
    pub advice: Vec<(Verdict, String)>,
}

/// The extensions that a builder has been given, not yet open.
#[derive(Default)]
pub(crate) struct ExtensionSettings(Vec<Box<dyn Extension>>);

impl ExtensionSettings {
    pub fn get_mut<E: Extension + Default>(&mut self) -> &mut E {
        let place = self.0.iter().position(|value| (&**value as &dyn Any).is::<E>()).unwrap_or_else(|| {
            self.0.push(Box::new(E::default()));
            self.0.len() - 1
        });
        (&mut *self.0[place] as &mut dyn Any).downcast_mut().expect("the value was found by its type")
    }

    pub fn open(self, samples: Option<usize>) -> Result<Extensions, BoxError> {
        let open = |mut extension: Box<dyn Extension>| extension.open(samples).map(|()| extension.into());
        Ok(Extensions { samples, open: Mutex::new(self.0.into_iter().map(open).collect::<Result<_, _>>()?) })
    }
}

/// The open extensions of one loader.
#[derive(Default)]
pub(crate) struct Extensions {
    samples: Option<usize>,
    open: Mutex<Vec<Arc<dyn Extension>>>,
}

impl Extensions {
    pub fn get<E: Extension + Default>(&self) -> Result<Arc<E>, BoxError> {
        let mut open = self.open.lock();
        let as_wanted =
            |any: &Arc<dyn Extension>| (any.clone() as Arc<dyn Any + Send + Sync>).downcast().ok();
        if let Some(extension) = open.iter().find_map(as_wanted) {
            return Ok(extension);
        }
        let mut extension = E::default();
        extension.open(self.samples)?;
        let extension = Arc::new(extension);
        open.push(extension.clone());
        Ok(extension)
    }

    pub fn max_pixels(&self) -> Option<u64> {
        self.open.lock().iter().find_map(|extension| extension.max_pixels())
    }

    pub fn usage(&self) -> Vec<ExtensionUsage> {
        self.open.lock().iter().map(|extension| extension.usage()).collect()
    }
}
