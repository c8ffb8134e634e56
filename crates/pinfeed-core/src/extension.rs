//! State that another crate keeps in a loader and shares between its workers, such as a cache.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use parking_lot::Mutex;
use pinfeed_batch::internal::shared_by;

use crate::outlook::Outlook;
use crate::{BoxError, Scratch, Verdict};

/// One value a loader, set up through the builder or else made by `Default` on first use.
pub trait Extension: Any + Send + Sync {
    /// Called once, before any worker sees it.
    fn open(&mut self, source: SourceFacts) -> Result<(), BoxError>;

    /// Called on a thread before it loads samples, for code that has no `Scratch`, such as a data set's `get`.
    /// The result is dropped when the thread stops loading. Only what the builder set up is called.
    fn enter(self: Arc<Self>) -> Option<Box<dyn Any>> {
        None
    }

    /// What it has to tell the report.
    fn usage(&self) -> ExtensionUsage;
}

/// What is known of a loader's data. Of a stream, nothing.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct SourceFacts {
    /// The data set's length.
    pub samples: Option<usize>,
    /// Its fingerprint.
    pub fingerprint: Option<u64>,
}

/// An extension's part of the report. Names are snake-case keys, and kept for good.
#[derive(Debug, Default)]
pub struct ExtensionUsage {
    /// Bytes held, by what holds them.
    pub memory: Vec<(&'static str, u64)>,
    /// Events so far, by kind.
    pub counts: Vec<(&'static str, u64)>,
    /// What the user should know and mend, by topic. They count once a batch has been delivered.
    pub warnings: Vec<(&'static str, String)>,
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

    pub fn open(self, source: SourceFacts) -> Result<Extensions, BoxError> {
        let open = |mut extension: Box<dyn Extension>| extension.open(source).map(|()| extension.into());
        let open = Mutex::new(self.0.into_iter().map(open).collect::<Result<_, _>>()?);
        Ok(Extensions { source, open, outlook: Arc::default() })
    }
}

/// The open extensions of one loader.
#[derive(Default)]
pub(crate) struct Extensions {
    source: SourceFacts,
    open: Mutex<Vec<Arc<dyn Extension>>>,
    pub outlook: Arc<Outlook>,
}

thread_local! {
    /// Those of the loader that this thread works for.
    static ENTERED: RefCell<Option<Arc<Extensions>>> = const { RefCell::new(None) };
}

/// A loader with no workers may run inside another's, whose extensions this puts back.
struct Outer(Option<Arc<Extensions>>);

impl Drop for Outer {
    fn drop(&mut self) {
        let _ = ENTERED.try_with(|entered| entered.replace(self.0.take()));
    }
}

impl Extensions {
    /// Readies the calling thread to load samples, until the result is dropped.
    pub fn enter(self: &Arc<Self>) -> Vec<Box<dyn Any>> {
        let outer: Box<dyn Any> = Box::new(Outer(ENTERED.replace(Some(self.clone()))));
        self.open.lock().iter().filter_map(|extension| extension.clone().enter()).chain([outer]).collect()
    }

    fn get_or_open<E: Extension>(&self, make: impl FnOnce() -> E) -> Result<Arc<E>, BoxError> {
        let mut open = self.open.lock();
        let as_wanted =
            |any: &Arc<dyn Extension>| (any.clone() as Arc<dyn Any + Send + Sync>).downcast().ok();
        if let Some(extension) = open.iter().find_map(as_wanted) {
            return Ok(extension);
        }
        let mut extension = make();
        extension.open(self.source)?;
        let extension = Arc::new(extension);
        open.push(extension.clone());
        Ok(extension)
    }

    pub fn usage(&self) -> Vec<ExtensionUsage> {
        self.open.lock().iter().map(|extension| extension.usage()).collect()
    }
}

/// The loader's one extension of type `E`. This takes a lock, so keep the result in [`Scratch::get`].
pub fn extension_of<E: Extension + Default>(scratch: &Scratch) -> Result<Arc<E>, BoxError> {
    let extensions: &Extensions =
        shared_by(scratch).downcast_ref().ok_or("this is not a loader's scratch space")?;
    extensions.get_or_open(E::default)
}

/// The same for the loader that this thread works for, if there is one: for code that has no `Scratch`.
pub fn extension_here<E: Extension>(make: impl FnOnce(Arc<Outlook>) -> E) -> Option<Arc<E>> {
    let of = |extensions: &Extensions| extensions.get_or_open(|| make(extensions.outlook.clone())).ok();
    ENTERED.try_with(|entered| of(entered.borrow().as_ref()?)).ok()?
}
