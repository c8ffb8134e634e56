//! Orders that favour no sample.

use std::sync::Arc;

use super::permutation::Permutation;
use super::sampler::{Sampler, Sequence, Setting};

pub(super) struct Sequential;

impl Sampler for Sequential {
    fn name(&self) -> &'static str {
        "sequential.1"
    }

    fn check(&self, _: &Setting) -> Result<u64, String> {
        Ok(0)
    }

    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String> {
        Ok(Sequence::new(setting.samples, |position| position as usize))
    }
}

pub(super) struct Shuffled;

impl Sampler for Shuffled {
    fn name(&self) -> &'static str {
        "shuffled.1"
    }

    fn check(&self, _: &Setting) -> Result<u64, String> {
        Ok(0)
    }

    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String> {
        let permutation = Permutation::new(setting.samples as u64, setting.rng);
        Ok(Sequence::new(setting.samples, move |position| permutation.at(position) as usize))
    }
}

pub(super) struct Random {
    pub count: usize,
}

impl Sampler for Random {
    fn name(&self) -> &'static str {
        "random.1"
    }

    fn check(&self, _: &Setting) -> Result<u64, String> {
        Ok(self.count as u64)
    }

    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String> {
        Ok(Sequence::new(self.count, move |position| setting.rng.branch(position).below(setting.samples)))
    }
}
