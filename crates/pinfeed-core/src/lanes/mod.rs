//! Streams that resume: sources cut into lanes, and the steps that each lane takes its items through.
//!
//! A [`Lanes`] is a recipe. For each lane it opens a chain of stages, whose marks say where the lane is. Saved states
//! rely on every choice made here, so one that must change needs a new version of the state.

mod dataset;
mod lane;
mod mixture;
mod pack;
mod read;
mod recipe;
mod repeat;
mod shares;
mod shuffle;
mod source;
mod stage;
mod steps;
mod weights;

pub(crate) use lane::{Books, Lane, Origin, Setting, Tally};
pub use mixture::Mixture;
pub use pack::{Document, Packing};
pub use recipe::{Lanes, marked, marked_with_columns};
pub(crate) use recipe::{Outline, Padding};
pub use source::{Part, PartReader, Positions, StreamSource};
pub(crate) use stage::{Marks, Open, Place, Stage};
pub(crate) use weights::Switch;
