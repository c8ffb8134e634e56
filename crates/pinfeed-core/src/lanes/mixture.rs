//! Mixing streams inside each lane, by deficit.

use std::fmt;
use std::sync::Arc;

use super::lane::Lane;
use super::recipe::{Ingredient, Lanes, Outline};
use super::repeat::Laps;
use super::stage::{Item, Marks, Open, Place, Stage};
use super::weights::{Switch, in_force};
use crate::order::{check_mixture, hash_values};
use crate::{Error, ErrorKind, Result, WhenEmpty};

type Size<T> = Arc<dyn Fn(&T) -> usize + Send + Sync>;

/// Streams that take turns by weight. For data sets there is [`Order::mixture`](crate::Order::mixture).
///
/// Each lane draws from a source that is behind its weight, so the weights hold over short spans too.
/// They may differ at a resume, and then hold from there on.
///
/// ```
/// # use pinfeed_core::{Lanes, Mixture, WhenEmpty};
/// # let [web, code] = [0, 1].map(|id| Lanes::from_dataset(vec![vec![id; 9]; 100]));
/// let mixed = Mixture::new(WhenEmpty::Repeat).with("web", 0.8, web).with("code", 0.2, code).by_size(Vec::len).lanes();
/// ```
#[doc(alias = "interleave_datasets")]
#[must_use]
pub struct Mixture<T> {
    names: Vec<String>,
    weights: Vec<f64>,
    sources: Vec<Lanes<T>>,
    when_empty: WhenEmpty,
    size: Option<Size<T>>,
}

impl<T: Send + 'static> Mixture<T> {
    /// One with no sources yet. Each lane applies `when_empty` to its own share of a source.
    pub fn new(when_empty: WhenEmpty) -> Self {
        Self { names: Vec::new(), weights: Vec::new(), sources: Vec::new(), when_empty, size: None }
    }

    /// Adds a source. Weights need not add up to 1, and a source with a weight of 0 is not read.
    pub fn with(mut self, name: impl Into<String>, weight: f64, source: Lanes<T>) -> Self {
        self.names.push(name.into());
        self.weights.push(weight);
        self.sources.push(source);
        self
    }

    /// Has the weights count what `size` gives, such as tokens with [`Document::len`](crate::Document::len), and not
    /// items. An item counts as 1 at least.
    pub fn by_size(self, size: impl Fn(&T) -> usize + Send + Sync + 'static) -> Self {
        Self { size: Some(Arc::new(size)), ..self }
    }

    /// The mixed stream.
    pub fn lanes(self) -> Lanes<T> {
        let (outline, padding) =
            (self.outline(), self.sources.first().and_then(|first| first.padding.clone()));
        let mixture = Arc::new(self);
        let open: Open<T> = Arc::new(move |place, marks, lane| {
            Ok(Box::new(Mixing::open(mixture.clone(), place, marks, lane)?))
        });
        Lanes { open, outline, padding }
    }

    fn outline(&self) -> Outline {
        let total: f64 = self.weights.iter().sum();
        let own = self.names.iter().zip(&self.weights).enumerate();
        let own = own.map(|(place, (name, weight))| Ingredient {
            name: name.clone(),
            weight: weight / total,
            place,
        });
        let drawn = self.sources.iter().zip(&self.weights).filter(|(_, weight)| **weight > 0.0);
        let mut endless = drawn.map(|(source, _)| source.outline.is_endless);
        let kind = [self.sources.len() as u64, self.when_empty as u64, self.size.is_some().into()];
        let mut whole = Outline {
            hashes: vec![("mixture", hash_values(kind))],
            ingredients: own.collect(),
            is_endless: if self.when_empty == WhenEmpty::Stop {
                endless.all(|is| is)
            } else {
                endless.any(|is| is)
            },
            mistake: check_mixture(&self.names, &self.weights).err(),
            ..Outline::default()
        };
        for Lanes { outline, .. } in &self.sources {
            whole.hashes.extend(&outline.hashes);
            whole.namers.extend(outline.namers.iter().cloned());
            whole.ingredients.extend(outline.ingredients.iter().cloned());
            whole.warnings.extend(outline.warnings.iter().cloned());
            whole.most_in_sequence = whole.most_in_sequence.max(outline.most_in_sequence);
            whole.mistake = whole.mistake.or(outline.mistake.clone());
        }
        whole
    }
}

impl<T> fmt::Debug for Mixture<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.names.iter().zip(&self.weights)).finish()
    }
}

struct Mixing<T> {
    mixture: Arc<Mixture<T>>,
    first_ingredient: usize,
    /// As in a [`Switch`].
    time: Vec<u64>,
    /// The number of the weights that the sources' amounts were drawn under.
    weights: u64,
    is_over: bool,
    sources: Vec<Source<T>>,
}

struct Source<T> {
    laps: Laps<T>,
    amount: u64,
    has_run_out: bool,
    /// How much it waits before its first turn. That differs between lanes, so that they do not draw in unison.
    phase: f64,
}

impl<T> Mixing<T> {
    fn open(
        mixture: Arc<Mixture<T>>,
        place: &Place,
        marks: &mut Marks<'_>,
        lane: &mut Lane<'_>,
    ) -> Result<Self> {
        let (time, weights, is_over) =
            ([&place.laps[..], &[marks.take()]].concat(), marks.take(), marks.take() > 0);
        let mut inner =
            Place { first_ingredient: place.first_ingredient + mixture.sources.len(), ..place.clone() };
        let mut sources = Vec::new();
        for (number, source) in mixture.sources.iter().enumerate() {
            inner.rng = place.rng_of_ingredient(number);
            let (amount, has_run_out) = (marks.take(), marks.take() > 0);
            let phase = phase(place.lane, number);
            sources.push(Source {
                laps: Laps::open(&source.open, &inner, marks, lane)?,
                amount,
                has_run_out,
                phase,
            });
            inner.first_source += source.outline.namers.len();
            inner.first_ingredient += source.outline.ingredients.len();
        }
        Ok(Self { mixture, first_ingredient: place.first_ingredient, time, weights, is_over, sources })
    }

    /// The first source that is behind its share of what it and those after it have given. `None` at the end.
    fn due(&self, weights: &[f64]) -> Option<usize> {
        let repeats = self.mixture.when_empty == WhenEmpty::Repeat;
        let (mut due, mut weight_from_here, mut amount_from_here, mut is_unfinished) =
            (None, 0.0, 0.0, false);
        for (number, (source, &weight)) in self.sources.iter().zip(weights).enumerate().rev() {
            if weight > 0.0 && (repeats || !source.has_run_out) {
                is_unfinished |= !source.has_run_out;
                weight_from_here += weight;
                amount_from_here += source.amount as f64;
                let owed = weight / weight_from_here * (amount_from_here + 1.0);
                if due.is_none() || source.amount as f64 + source.phase < owed {
                    due = Some(number);
                }
            }
        }
        due.filter(|_| is_unfinished)
    }

    fn forget_deficits(&mut self) {
        self.sources.iter_mut().for_each(|source| source.amount = 0);
    }

    /// Those of the next draw. New ones start with no deficits.
    fn weights<'a>(&mut self, lane: &mut Lane<'a>) -> Result<&'a [f64]> {
        let (switches, mixture) = (&mut lane.books.switches, self.first_ingredient as u64);
        let mut number = in_force(switches, mixture, &self.time).map_or(0, |place| switches[place].weights);
        let latest = lane.setting.weights.len() as u64 - 1;
        if !lane.is_replaying && number != latest {
            switches.push(Switch { mixture, weights: latest, time: self.time.clone() });
            number = latest;
        }
        if std::mem::replace(&mut self.weights, number) != number {
            self.forget_deficits();
        }
        let all = lane.setting.weights.get(number as usize);
        all.and_then(|all| all.get(self.first_ingredient..self.first_ingredient + self.sources.len()))
            .ok_or_else(|| Error::new(ErrorKind::State, "the state lacks weights that its lanes have used"))
    }
}

/// Multiples of these irrational numbers spread any run of lanes evenly, for each source and for several together.
fn phase(lane: u64, source: usize) -> f64 {
    const STEPS: [f64; 5] = [1.25, 2.0, 3.0, 7.0, 11.0];
    let step = STEPS[source % STEPS.len()].sqrt() + if source == 0 { 0.5 } else { 0.0 };
    (lane as f64 * step * (1 + source / STEPS.len()) as f64 + 0.5).fract()
}

impl<T> Stage<T> for Mixing<T> {
    fn next(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<T>>> {
        let when_empty = self.mixture.when_empty;
        // Where the whole mixture is repeated, the laps around it count too.
        let outer: f64 = self.time[..self.time.len() - 1].iter().map(|&lap| lap as f64).sum();
        while !self.is_over {
            let weights = self.weights(lane)?;
            let Some(number) = self.due(weights) else {
                self.is_over = true;
                break;
            };
            let (source, ingredient) = (&mut self.sources[number], self.first_ingredient + number);
            let Some(item) = source.laps.next_in_lap(lane)? else {
                source.has_run_out = true;
                lane.books.tallies[ingredient].reach(outer + source.laps.lap as f64 + 1.0);
                match when_empty {
                    WhenEmpty::Stop => self.is_over = true,
                    WhenEmpty::Drop => self.forget_deficits(),
                    WhenEmpty::Repeat => source.laps.start_again(lane)?,
                }
                continue;
            };
            let amount = self.mixture.size.as_ref().map_or(1, |size| size(&item.value).max(1) as u64);
            source.amount = source.amount.saturating_add(amount);
            self.time.last_mut().into_iter().for_each(|draws| *draws = draws.wrapping_add(1));
            let tally = &mut lane.books.tallies[ingredient];
            tally.reach(outer + item.origin.passes);
            if !lane.is_replaying {
                (tally.samples, tally.amount) = (tally.samples + 1, tally.amount.saturating_add(amount));
            }
            return Ok(Some(item));
        }
        Ok(None)
    }

    fn mark(&self, marks: &mut Vec<u64>) {
        marks.extend([self.time[self.time.len() - 1], self.weights, self.is_over.into()]);
        for source in &self.sources {
            marks.extend([source.amount, source.has_run_out.into()]);
            source.laps.mark(marks);
        }
    }
}
