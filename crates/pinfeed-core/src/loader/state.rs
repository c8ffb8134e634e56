//! The saved state, and its text.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::state_text::{Envelope, Fields, read_weights, write_weights};
use crate::order::{Cursor, Regime};
use crate::{Error, ErrorKind, Result};

const ENVELOPE: Envelope = Envelope { prefix: "pinfeed-state/", version: "1", of: "a loader's" };

/// Where a run is: what [`Loader::state`](crate::Loader::state) gives and
/// [`resume`](crate::LoaderBuilder::resume) takes.
///
/// It is stored as one line of text, through serde or through `to_string` and `parse`. Every later
/// version of pinfeed reads it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct State {
    pub(super) identity: Identity,
    pub(super) cursor: Cursor,
    pub(super) faults: u64,
    /// Of a mixture: the weights that this epoch has had.
    pub(super) regimes: Vec<Regime>,
}

/// All that gives a cursor its meaning.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Identity {
    order: String,
    order_arguments: u64,
    pub seed: u64,
    samples: u64,
    fingerprint: Option<u64>,
}

impl Identity {
    pub fn new(
        (order, order_arguments): (&str, u64),
        seed: u64,
        samples: usize,
        fingerprint: Option<u64>,
    ) -> Self {
        Self { order: order.into(), order_arguments, seed, samples: samples as u64, fingerprint }
    }
}

impl State {
    /// The epoch of the next batch.
    pub fn epoch(&self) -> u64 {
        self.cursor.epoch
    }

    /// How much of that epoch all ranks together have been given: samples, or batches with
    /// [`Order::batches_from`](crate::Order::batches_from).
    pub fn position(&self) -> u64 {
        self.cursor.position
    }

    pub(super) fn check_against(&self, ours: &Identity) -> Result<()> {
        let saved = &self.identity;
        let difference = if saved.samples != ours.samples {
            format!(
                "it was saved on a data set of {} samples, and this one has {}",
                saved.samples, ours.samples
            )
        } else if saved.fingerprint.zip(ours.fingerprint).is_some_and(|(saved, ours)| saved != ours) {
            "it was saved on other data of the same length: the fingerprints differ".into()
        } else if saved.order != ours.order {
            format!("it was saved with the order `{}`, and this loader's is `{}`", saved.order, ours.order)
        } else if saved.seed != ours.seed {
            format!("it was saved with the seed {}, and this loader's is {}", saved.seed, ours.seed)
        } else if saved.order_arguments != ours.order_arguments {
            let bucket_note =
                if ours.order.starts_with("length-buckets") { ", or another batch size" } else { "" };
            format!("it was saved with other arguments to the order `{}`{bucket_note}", ours.order)
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::State, format!("cannot resume from this state: {difference}")))
    }

    fn parse_fields(mut fields: Fields<'_>) -> Option<Self> {
        let mut field = |name| fields.next(name);
        let hex = |text| u64::from_str_radix(text, 16).ok();
        let identity = Identity {
            order: field("order")?.into(),
            order_arguments: hex(field("arguments")?)?,
            seed: field("seed")?.parse().ok()?,
            samples: field("samples")?.parse().ok()?,
            fingerprint: match field("fingerprint")? {
                "none" => None,
                digits => Some(hex(digits)?),
            },
        };
        let cursor =
            Cursor { epoch: field("epoch")?.parse().ok()?, position: field("position")?.parse().ok()? };
        let faults = field("faults")?.parse().ok()?;
        let regime = |text: &str| {
            let (from, weights) = text.split_once(':')?;
            Some(Regime::new(from.parse().ok()?, &read_weights(weights)?))
        };
        let regimes = field("weights").into_iter().flat_map(|text| text.split(';')).map(regime);
        Some(Self { identity, cursor, faults, regimes: regimes.collect::<Option<_>>()? })
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { identity, cursor: Cursor { epoch, position }, faults, regimes } = self;
        let Identity { order, order_arguments, seed, samples, fingerprint } = identity;
        let fingerprint = fingerprint.map_or("none".into(), |hash| format!("{hash:x}"));
        let mut fields = format!(
            "order={order} arguments={order_arguments:x} seed={seed} samples={samples} \
             fingerprint={fingerprint} epoch={epoch} position={position} faults={faults}"
        );
        for (number, regime) in regimes.iter().enumerate() {
            let lead = if number == 0 { " weights=" } else { ";" };
            fields += &format!("{lead}{}:{}", regime.from, write_weights(&regime.weights()));
        }
        f.write_str(&ENVELOPE.seal(&fields))
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for State {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        ENVELOPE.open(text, Self::parse_fields)
    }
}

impl From<State> for String {
    fn from(state: State) -> Self {
        state.to_string()
    }
}

impl TryFrom<String> for State {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
