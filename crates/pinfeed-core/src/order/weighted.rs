//! Orders that draw samples in proportion to their weights.

use std::sync::{Arc, LazyLock};

use super::sampler::{Sampler, Sequence, Setting, check_one_each, hash_values};

pub(super) struct WithReplacement {
    /// The sum of the weights up to and including each sample's.
    running_totals: Vec<f64>,
    /// The result of `check_weights`, from before the weights were summed in place.
    checked: Result<u64, String>,
    count: usize,
}

impl WithReplacement {
    pub fn new(mut weights: Vec<f64>, count: usize) -> Self {
        let checked = check_weights(&weights, count);
        let mut total = 0.0;
        for weight in &mut weights {
            total += *weight;
            *weight = total;
        }
        Self { running_totals: weights, checked, count }
    }
}

impl Sampler for WithReplacement {
    fn name(&self) -> &'static str {
        "weighted.1"
    }

    fn check(&self, first: &Setting) -> Result<u64, String> {
        check_one_each("weights or labels", self.running_totals.len(), first.samples)?;
        self.checked.clone()
    }

    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String> {
        let total = self.running_totals[setting.samples - 1];
        Ok(Sequence::new(self.count, move |position| {
            // The product can round up to the total, which belongs to no sample.
            let point = setting.rng.branch(position).uniform(0.0..total).min(total.next_down());
            self.running_totals.partition_point(|&sum| sum <= point)
        }))
    }
}

pub(super) struct WithoutReplacement {
    pub weights: Vec<f64>,
    pub count: usize,
}

impl Sampler for WithoutReplacement {
    fn name(&self) -> &'static str {
        "weighted-without-replacement.1"
    }

    fn check(&self, first: &Setting) -> Result<u64, String> {
        check_one_each("weights", self.weights.len(), first.samples)?;
        let hash = check_weights(&self.weights, self.count)?;
        let drawable = self.weights.iter().filter(|&&weight| weight > 0.0).count();
        if self.count > drawable {
            return Err(format!(
                "{} samples cannot be drawn without replacement from the {drawable} whose weight is above 0",
                self.count
            ));
        }
        Ok(hash)
    }

    fn plan(self: Arc<Self>, mut setting: Setting) -> Result<Sequence, String> {
        let count = self.count;
        // Each sample waits an exponential time at the rate of its weight, and the earliest go first.
        // That is the same as drawing one after another. Logarithms keep tiny weights in range.
        let arrivals = LazyLock::new(move || {
            let arrival = |(index, &weight): (usize, &f64)| {
                let wait = -libm::log(1.0 - setting.rng.uniform(0.0..1.0));
                (weight > 0.0).then(|| (libm::log(wait) - libm::log(weight), index))
            };
            let mut arrivals: Vec<(f64, usize)> =
                self.weights.iter().enumerate().filter_map(arrival).collect();
            arrivals.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            arrivals[..count].iter().map(|&(_, index)| index).collect::<Vec<_>>()
        });
        Ok(Sequence::new(count, move |position| arrivals[position as usize]))
    }
}

/// Checks that the weights can be drawn from, and hashes them with `count`.
fn check_weights(weights: &[f64], count: usize) -> Result<u64, String> {
    if let Some((index, weight)) = weights.iter().enumerate().find(|(_, w)| !w.is_finite() || **w < 0.0) {
        return Err(format!(
            "the weight of sample {index} is {weight}; weights must be finite and at least 0"
        ));
    }
    let total: f64 = weights.iter().sum();
    if total == 0.0 || total.is_infinite() {
        return Err(format!("the weights add up to {}; their sum must be finite and above 0", total.abs()));
    }
    Ok(hash_values(weights.iter().map(|weight| weight.to_bits()).chain([count as u64])))
}
