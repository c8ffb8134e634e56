//! A weighted mixture of data sets, as an order over their concatenation.

use std::sync::Arc;

use super::permutation::Permutation;
use super::sampler::{Regime, Sampler, Sequence, Setting, hash_values};
use crate::SourceShare;

const MAX_SOURCES: usize = 4096;

/// Counts below this are exact as floats.
const MAX_EPOCH: u64 = 1 << 52;

/// What a mixture does when one of its sources runs out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WhenEmpty {
    /// The epoch ends. The weights hold throughout, and no sample comes twice.
    Stop,
    /// The others go on without it. Every sample comes exactly once.
    Drop,
    /// It starts again, and the epoch ends once all have run out. The weights hold throughout.
    Repeat,
}

/// Refuses names and weights that make no mixture.
pub(crate) fn check_mixture(names: &[String], weights: &[f64]) -> Result<(), String> {
    if names.len() > MAX_SOURCES {
        return Err(format!("a mixture has {} sources, and the limit is {MAX_SOURCES}", names.len()));
    }
    for (number, (name, weight)) in names.iter().zip(weights).enumerate() {
        if !weight.is_finite() || *weight < 0.0 {
            return Err(format!("the weight of {name:?} is {weight}; weights must be finite and at least 0"));
        }
        if names[..number].contains(name) {
            return Err(format!("a mixture has two sources called {name:?}"));
        }
    }
    let total: f64 = weights.iter().sum();
    if total > 0.0 && total.is_finite() {
        Ok(())
    } else {
        Err(format!("a mixture's weights add up to {}; their sum must be finite and above 0", total.abs()))
    }
}

#[derive(Clone)]
pub(super) struct Mixed {
    names: Vec<String>,
    lens: Vec<u64>,
    weights: Vec<f64>,
    when_empty: WhenEmpty,
    /// The epoch in which it was resumed, and the weights of that.
    resumed: Option<(u64, Vec<Regime>)>,
}

/// Positions over which the weights stay the same.
struct Stretch {
    from: u64,
    drawn_before: Vec<u64>,
    /// Of the positions that the sources before it leave, the share that each takes.
    takes: Vec<f64>,
}

impl Stretch {
    fn new(from: u64, drawn_before: Vec<u64>, weights: &[f64]) -> Self {
        let mut rest = 0.0;
        let take = |&weight: &f64| {
            rest += weight;
            if weight > 0.0 { weight / rest } else { 0.0 }
        };
        let mut takes = Vec::from_iter(weights.iter().rev().map(take));
        takes.reverse();
        Self { from, drawn_before, takes }
    }

    /// How much of each source comes before `position`.
    fn drawn(&self, position: u64) -> Vec<u64> {
        let mut left = position - self.from;
        let drawn = |(&share, before): (&f64, &u64)| {
            let own = taken(left, share);
            left -= own;
            before + own
        };
        self.takes.iter().zip(&self.drawn_before).map(drawn).collect()
    }

    /// The source at `position`, and how much of it comes before.
    fn at(&self, position: u64) -> (usize, u64) {
        let mut left = position - self.from;
        for (source, &share) in self.takes.iter().enumerate() {
            let own = taken(left, share);
            if taken(left + 1, share) > own {
                return (source, self.drawn_before[source] + own);
            }
            left -= own;
        }
        unreachable!("the last source with a weight takes all that is left")
    }

    /// The first position before which what is drawn `is_enough`.
    fn first(&self, is_enough: impl Fn(&[u64]) -> bool) -> u64 {
        let (mut low, mut high) = (self.from, MAX_EPOCH);
        while low < high {
            let middle = low.midpoint(high);
            if is_enough(&self.drawn(middle)) { high = middle } else { low = middle + 1 }
        }
        low
    }
}

/// It is in whole numbers, so that one more position never gives a source two more samples.
fn taken(positions: u64, share: f64) -> u64 {
    ((u128::from(positions) * (share * (1_u128 << 64) as f64) as u128 + (1 << 63)) >> 64) as u64
}

impl Mixed {
    pub fn new(sources: impl Iterator<Item = (String, u64, f64)>, when_empty: WhenEmpty) -> Self {
        let (names, lens, weights) = sources.collect();
        Self { names, lens, weights, when_empty, resumed: None }
    }

    /// The stretches of an epoch, and its length.
    fn stretches(&self, epoch: u64) -> (Vec<Stretch>, u64) {
        let (regimes, mut stretches) = (self.regimes(epoch), Vec::new());
        let (mut end, mut drawn) = (0, vec![0; self.lens.len()]);
        for (number, regime) in regimes.iter().enumerate() {
            let (mut weights, until) =
                (regime.weights(), regimes.get(number + 1).map_or(MAX_EPOCH, |next| next.from));
            loop {
                if self.when_empty == WhenEmpty::Drop {
                    (0..drawn.len())
                        .filter(|&at| drawn[at] >= self.lens[at])
                        .for_each(|at| weights[at] = 0.0);
                }
                if end >= until || weights.iter().all(|&weight| weight == 0.0) {
                    break;
                }
                let stretch = Stretch::new(end, drawn, &weights);
                let live = || (0..weights.len()).filter(|&at| weights[at] > 0.0);
                end = until.min(match self.when_empty {
                    WhenEmpty::Repeat => stretch.first(|drawn| live().all(|at| drawn[at] >= self.lens[at])),
                    WhenEmpty::Drop => stretch.first(|drawn| live().any(|at| drawn[at] >= self.lens[at])),
                    WhenEmpty::Stop => {
                        stretch.first(|drawn| live().any(|at| drawn[at] > self.lens[at])).max(end + 1) - 1
                    }
                });
                drawn = stretch.drawn(end);
                stretches.push(stretch);
                if self.when_empty != WhenEmpty::Drop {
                    break;
                }
            }
        }
        (stretches, end)
    }

    fn shares(&self, drawn: &[u64]) -> Vec<SourceShare> {
        let (weights, total) = (self.weights.iter().sum::<f64>(), drawn.iter().sum::<u64>().max(1));
        let share = |(at, &samples): (usize, &u64)| SourceShare {
            name: self.names[at].clone(),
            weight: self.weights[at] / weights,
            share: samples as f64 / total as f64,
            samples,
            passes: samples as f64 / self.lens[at].max(1) as f64,
        };
        drawn.iter().enumerate().map(share).collect()
    }
}

impl Sampler for Mixed {
    fn name(&self) -> &'static str {
        "mixture.1"
    }

    fn check(&self, first: &Setting) -> Result<u64, String> {
        check_mixture(&self.names, &self.weights)?;
        let total = self.lens.iter().fold(0, |total, len| len.saturating_add(total));
        if total != first.samples as u64 {
            return Err(format!(
                "the mixture's sources have {total} samples, and the data set {}",
                first.samples
            ));
        }
        match (0..self.lens.len()).find(|&at| self.lens[at] == 0 && self.weights[at] > 0.0) {
            Some(at) => Err(format!("the mixture's source {:?} is empty", self.names[at])),
            None => Ok(hash_values(self.lens.iter().copied().chain([self.when_empty as u64]))),
        }
    }

    fn has_varying_epochs(&self) -> bool {
        self.resumed.as_ref().is_some_and(|(_, regimes)| regimes.len() > 1)
    }

    fn regimes(&self, epoch: u64) -> Vec<Regime> {
        match &self.resumed {
            Some((resumed, regimes)) if *resumed == epoch => regimes.clone(),
            _ => vec![Regime::new(0, &self.weights)],
        }
    }

    fn resumed(&self, epoch: u64, position: u64, regimes: &[Regime]) -> Option<Arc<dyn Sampler>> {
        let is_ours = |regime: &&Regime| {
            regime.weights().len() == self.lens.len() && check_mixture(&self.names, &regime.weights()).is_ok()
        };
        let mut regimes =
            Vec::from_iter(regimes.iter().filter(is_ours).filter(|regime| regime.from < position).cloned());
        if regimes.last().is_none_or(|last| last.weights() != self.weights) {
            regimes.push(Regime::new(position, &self.weights));
        }
        Some(Arc::new(Self { resumed: Some((epoch, regimes)), ..self.clone() }))
    }

    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String> {
        let (stretches, len) = self.stretches(setting.epoch);
        if len >= MAX_EPOCH - 1 {
            return Err("a weight of the mixture is so small that its epoch would never end".into());
        }
        let holding = |stretches: &[Stretch], position| {
            stretches.partition_point(|stretch| stretch.from <= position).saturating_sub(1)
        };
        let starts =
            Vec::from_iter(self.lens.iter().scan(0, |end, len| Some(std::mem::replace(end, *end + len))));
        let stretches = Arc::new(stretches);
        let (mixed, ours) = (self.clone(), stretches.clone());
        let index = move |position| {
            let (source, drawn) = ours[holding(&ours, position)].at(position);
            let (len, rng) = (mixed.lens[source], setting.rng.branch(source as u64));
            (starts[source] + Permutation::new(len, rng.branch(drawn / len)).at(drawn % len)) as usize
        };
        let shares = move |position| self.shares(&stretches[holding(&stretches, position)].drawn(position));
        Ok(Sequence { shares: Some(Box::new(shares)), ..Sequence::new(len as usize, index) })
    }
}
