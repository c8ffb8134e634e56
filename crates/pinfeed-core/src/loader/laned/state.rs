//! A stream's saved state, and its text.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::lanes::{Outline, Switch};
use crate::loader::state_text::{Envelope, Fields, read_weights, write_weights};
use crate::order::hash_values;
use crate::{Error, ErrorKind, Result};

const ENVELOPE: Envelope = Envelope { prefix: "pinfeed-lanes/", version: "1", of: "a stream's" };

/// Where one rank's lanes are: what [`LaneLoader::state`](crate::LaneLoader::state) gives.
///
/// It holds positions and no data. It is stored as one line of text, through serde or through `to_string` and
/// `parse`. Every later version of pinfeed reads it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct LaneState {
    /// A hash for each kind of thing that the marks depend on.
    recipe: BTreeMap<String, u64>,
    pub(super) lanes: u64,
    pub(super) seed: u64,
    pub(super) epoch: u64,
    pub(super) row: u64,
    pub(super) step: u64,
    pub(super) faults: u64,
    pub(super) weights: Vec<Vec<f64>>,
    pub(super) at: BTreeMap<u64, Arc<Bookmark>>,
}

/// Where one lane is. The default is its start.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Bookmark {
    /// It has given its rows before this one. Only a lane whose rank was ahead of the others needs that.
    pub not_before: u64,
    pub marks: Vec<u64>,
    pub switches: Vec<Switch>,
}

impl Bookmark {
    /// As `not_before`: the lane has no more rows in this epoch.
    pub const NEVER: u64 = u64::MAX;
}

impl LaneState {
    /// The epoch of the next batch.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// How many rows of that epoch all ranks together have passed, with those that ended lanes did not give.
    pub fn position(&self) -> u64 {
        self.row
    }

    /// The batches that the rank has been given, over all epochs.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The start of a run, for the lanes in `own`.
    pub(super) fn fresh(outline: &Outline, lanes: u64, seed: u64, own: impl Iterator<Item = u64>) -> Self {
        let mut recipe = BTreeMap::new();
        for &(kind, hash) in &outline.hashes {
            let so_far = recipe.entry(kind.into()).or_default();
            *so_far = hash_values([*so_far, hash]);
        }
        let kinds = outline.hashes.iter().flat_map(|(kind, _)| kind.bytes().map(u64::from));
        recipe.insert(ORDER_OF_STEPS.into(), hash_values(kinds));
        let weights = vec![outline.ingredients.iter().map(|ingredient| ingredient.weight).collect()];
        let at = own.map(|lane| (lane, Arc::default())).collect();
        Self { recipe, lanes, seed, epoch: 0, row: 0, step: 0, faults: 0, weights, at }
    }

    pub(super) fn start_epoch(&mut self, epoch: u64) {
        (self.epoch, self.row) = (epoch, 0);
        self.at.values_mut().for_each(|bookmark| *bookmark = Arc::default());
    }

    /// Moves a fresh state to where `saved` are. Unless ranks `may_differ`, all must be of one step.
    pub(super) fn resume(mut self, saved: &[Self], may_differ: bool) -> Result<Self> {
        let Some(oldest) = saved.iter().min_by_key(|state| (state.epoch, state.row)) else { return Ok(self) };
        let mut found = BTreeMap::new();
        for state in saved {
            state.check_against(&self).map_err(refusal)?;
            state.check_beside(oldest, may_differ).map_err(refusal)?;
            for (&lane, bookmark) in &state.at {
                let passed = if state.epoch > oldest.epoch { Bookmark::NEVER } else { state.row };
                let not_before =
                    Some(bookmark.not_before.max(passed)).filter(|&row| row > oldest.row).unwrap_or(0);
                let bookmark = Bookmark { not_before, ..Bookmark::clone(bookmark) };
                if found.insert(lane, bookmark.clone()).is_some_and(|other| other != bookmark) {
                    return Err(refusal(format!("two of the states hold lane {lane}, in different places")));
                }
            }
        }
        for (lane, bookmark) in &mut self.at {
            let missing = || refusal(format!("none holds lane {lane}; give the states of all ranks"));
            *bookmark = found.remove(lane).ok_or_else(missing)?.into();
        }
        let today = std::mem::replace(&mut self.weights, oldest.weights.clone());
        self.weights.extend(today);
        self.weights.dedup();
        let most = |of: fn(&Self) -> u64| saved.iter().map(of).max().unwrap_or(0);
        let (step, faults) = (most(|state| state.step), most(|state| state.faults));
        Ok(Self { epoch: oldest.epoch, row: oldest.row, step, faults, ..self })
    }

    fn check_against(&self, ours: &Self) -> Result<(), String> {
        let differs = |kind: &&String| self.recipe.get(*kind) != ours.recipe.get(*kind);
        let kinds = self.recipe.keys().chain(ours.recipe.keys()).filter(differs);
        Err(match kinds.min_by_key(|kind| *kind == ORDER_OF_STEPS).map(String::as_str) {
            Some("files") => "it was saved on other files".into(),
            Some("steps" | ORDER_OF_STEPS) => "it was saved with other steps in the stream".into(),
            Some(kind) => format!("it was saved with another {kind}"),
            None if self.lanes != ours.lanes => {
                format!("it was saved with {} lanes, and this loader has {}", self.lanes, ours.lanes)
            }
            None if self.seed != ours.seed => {
                format!("it was saved with the seed {}, and this loader's is {}", self.seed, ours.seed)
            }
            None => return Ok(()),
        })
    }

    fn check_beside(&self, oldest: &Self, may_differ: bool) -> Result<(), String> {
        let has_just_ended = self.epoch.checked_sub(1) == Some(oldest.epoch) && self.row == 0;
        let fits = self.epoch == oldest.epoch && (may_differ || self.row == oldest.row)
            || may_differ && has_just_ended;
        if !fits {
            let [one, other] =
                [oldest, self].map(|state| format!("step {} in epoch {}", state.step, state.epoch));
            return Err(format!("the ranks' states are of different times: {one}, and {other}"));
        }
        if self.weights == oldest.weights {
            Ok(())
        } else {
            Err("the ranks' states have different weights".into())
        }
    }

    fn parse_fields(mut fields: Fields<'_>) -> Option<Self> {
        let hash = |text: &str| text.split_once(':').and_then(|(kind, hash)| Some((kind.into(), hex(hash)?)));
        let recipe = fields.next("recipe")?.split(',').map(hash).collect::<Option<_>>()?;
        let [lanes, seed, epoch, row, step, faults] = NUMBERS.map(|name| fields.next(name)?.parse().ok());
        let weights = fields.next("weights")?.split(';').map(read_weights).collect::<Option<_>>()?;
        let at = fields.next("at")?.split(';').map(parse_bookmark).collect::<Option<_>>()?;
        let (lanes, seed, epoch, row, step, faults) = (lanes?, seed?, epoch?, row?, step?, faults?);
        Some(Self { recipe, lanes, seed, epoch, row, step, faults, weights, at })
    }
}

const ORDER_OF_STEPS: &str = "order";
const NUMBERS: [&str; 6] = ["lanes", "seed", "epoch", "row", "step", "faults"];

fn refusal(cause: String) -> Error {
    Error::new(ErrorKind::State, format!("cannot resume from this state: {cause}"))
}

fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

/// Lists of numbers between colons: the lane, `not_before` and the marks, and then each switch.
fn parse_bookmark(text: &str) -> Option<(u64, Arc<Bookmark>)> {
    let mut lists = text.split(':').map(|list| list.split(',').map(hex).collect::<Option<Vec<_>>>());
    let own = lists.next()??;
    let (&[lane, not_before], marks) = own.split_first_chunk()?;
    let switch = |list: Option<Vec<u64>>| {
        let (&[mixture, weights], time) = list.as_ref()?.split_first_chunk()?;
        Some(Switch { mixture, weights, time: time.into() })
    };
    let switches = lists.map(switch).collect::<Option<_>>()?;
    Some((lane, Arc::new(Bookmark { not_before, marks: marks.into(), switches })))
}

fn write_list(text: &mut String, lead: &str, [first, second]: [u64; 2], rest: &[u64]) -> fmt::Result {
    write!(text, "{lead}{first:x},{second:x}")?;
    rest.iter().try_for_each(|number| write!(text, ",{number:x}"))
}

impl fmt::Display for LaneState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { recipe, lanes, seed, epoch, row, step, faults, weights, at } = self;
        let recipe = Vec::from_iter(recipe.iter().map(|(kind, hash)| format!("{kind}:{hash:x}")));
        let mut text = format!("recipe={}", recipe.join(","));
        for (name, number) in NUMBERS.iter().zip([lanes, seed, epoch, row, step, faults]) {
            write!(text, " {name}={number}")?;
        }
        write!(
            text,
            " weights={}",
            Vec::from_iter(weights.iter().map(|each| write_weights(each))).join(";")
        )?;
        for (place, (&lane, bookmark)) in at.iter().enumerate() {
            let lead = if place == 0 { " at=" } else { ";" };
            write_list(&mut text, lead, [lane, bookmark.not_before], &bookmark.marks)?;
            for Switch { mixture, weights, time } in &bookmark.switches {
                write_list(&mut text, ":", [*mixture, *weights], time)?;
            }
        }
        f.write_str(&ENVELOPE.seal(&text))
    }
}

impl fmt::Debug for LaneState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for LaneState {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        ENVELOPE.open(text, Self::parse_fields)
    }
}

impl From<LaneState> for String {
    fn from(state: LaneState) -> Self {
        state.to_string()
    }
}

impl TryFrom<String> for LaneState {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
