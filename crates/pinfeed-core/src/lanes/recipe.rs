//! A stream as users hold it, and what a loader needs to know of it.

use std::fmt;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::lane::{Lane, Namer};
use super::stage::{Marks, Open, Place, Stage};
use crate::Result;

/// A stream that can be shared between ranks and resumed. A [`LaneLoader`](crate::LaneLoader) runs it.
///
/// Its source is divided between a fixed number of lanes, and each lane takes its share through these steps by
/// itself. So the batches depend on neither the ranks nor the workers.
///
/// Closures run on the workers, and again for a few items at a resume. They must depend only on their arguments.
///
/// ```
/// # use pinfeed_core::{Host, LaneLoader, Lanes};
/// let sentences = Lanes::from_dataset(vec!["one lane each", "for these", "three"]);
/// let lengths = sentences
///     .flat_map(|sentence, _| sentence.split(' '))
///     .filter(|word, _| *word != "for")
///     .shuffle(1000)
///     .map(|word, _| word.len() as i64);
/// let loader = LaneLoader::builder(lengths).batch_size(64).build(Host)?;
/// # assert_eq!(loader.iter().map(|batch| batch.unwrap().shape()[0]).sum::<usize>(), 5);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[doc(alias = "IterableDataset")]
#[must_use = "a stream does nothing until a loader runs it"]
pub struct Lanes<T> {
    pub(crate) open: Open<T>,
    pub(crate) outline: Outline,
    pub(crate) padding: Option<Padding<T>>,
}

/// Makes the item that a rank gets when it has no rows.
pub(crate) type Padding<T> = Arc<dyn Fn() -> T + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Outline {
    /// All that gives marks their meaning: hashes, each under the word by which a message calls its kind.
    pub hashes: Vec<(&'static str, u64)>,
    /// One for each source.
    pub namers: Vec<Namer>,
    /// The sources of all its mixtures.
    pub ingredients: Vec<Ingredient>,
    pub is_endless: bool,
    /// The largest share of a source that is in one sequential part.
    pub most_in_sequence: f64,
    /// What its data sets say may be amiss with them.
    pub warnings: Vec<String>,
    /// The first mistake in an argument, for `build` to report.
    pub mistake: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Ingredient {
    pub name: String,
    /// Those of a mixture add up to 1.
    pub weight: f64,
    /// How many ingredients before it the first of its mixture is.
    pub place: usize,
}

impl<T> Lanes<T> {
    /// Adds a stage, which `open` makes from the stages before it.
    pub(super) fn then<U, S: Stage<U> + 'static>(
        self,
        open: impl Fn(&Open<T>, &Place, &mut Marks<'_>, &mut Lane<'_>) -> Result<S> + Send + Sync + 'static,
    ) -> Lanes<U>
    where
        T: 'static,
    {
        let Self { open: before, outline, .. } = self;
        let open: Open<U> =
            Arc::new(move |place, marks, lane| Ok(Box::new(open(&before, place, marks, lane)?)));
        Lanes { open, outline, padding: None }
    }

    pub(super) fn refusing(mut self, mistake: Option<String>) -> Self {
        self.outline.mistake = self.outline.mistake.or(mistake);
        self
    }

    /// Sets the item that a rank gets while it has no rows and others still do. [`pack`](Self::pack) sets one.
    ///
    /// A later `map` drops it, so map with the loader's builder instead. Give it a mask that your loss leaves out.
    pub fn padded_with(self, item: T) -> Self
    where
        T: Clone + Send + Sync + 'static,
    {
        Self { padding: Some(Arc::new(move || item.clone())), ..self }
    }
}

/// Has a state refused unless it was saved with the same `hash` of this `kind`, such as `tokenizer`.
pub fn marked<T>(mut lanes: Lanes<T>, kind: &'static str, hash: u64) -> Lanes<T> {
    lanes.outline.hashes.push((kind, hash));
    lanes
}

/// Has a state refused unless it was saved with the same columns, in any letter case.
pub fn marked_with_columns<T>(lanes: Lanes<T>, names: &[String]) -> Lanes<T> {
    marked(lanes, "column", xxh3_64(names.join("\0").to_ascii_lowercase().as_bytes()))
}

impl<T> Clone for Lanes<T> {
    fn clone(&self) -> Self {
        Self { open: self.open.clone(), outline: self.outline.clone(), padding: self.padding.clone() }
    }
}

impl<T> fmt::Debug for Lanes<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lanes")
            .field("item", &std::any::type_name::<T>())
            .field("sources", &self.outline.namers.len())
            .finish_non_exhaustive()
    }
}
