//! Orders that the user lists.

use std::sync::Arc;

use super::sampler::{Sampler, Sequence, Setting, hash_values};
use crate::Rng;

pub(super) struct Indices<F>(pub F);

impl<F: Fn(u64, &mut Rng) -> Vec<usize> + Send + Sync> Sampler for Indices<F> {
    fn name(&self) -> &'static str {
        "indices.1"
    }

    // A closure cannot be hashed, so its first epoch stands for it.
    fn check(&self, first: &Setting) -> Result<u64, String> {
        Ok(hash_values(self.0(first.epoch, &mut first.rng.clone()).into_iter().map(|index| index as u64)))
    }

    fn has_varying_epochs(&self) -> bool {
        true
    }

    fn plan(self: Arc<Self>, mut setting: Setting) -> Result<Sequence, String> {
        sequence_of(self.0(setting.epoch, &mut setting.rng), &setting)
    }
}

pub(super) struct Batches<F>(pub F);

impl<F: Fn(u64, &mut Rng) -> Vec<Vec<usize>> + Send + Sync> Sampler for Batches<F> {
    fn name(&self) -> &'static str {
        "batches.1"
    }

    fn check(&self, first: &Setting) -> Result<u64, String> {
        let batches = self.0(first.epoch, &mut first.rng.clone());
        Ok(hash_values(batches.iter().map(|batch| hash_values(batch.iter().map(|&index| index as u64)))))
    }

    fn has_varying_epochs(&self) -> bool {
        true
    }

    fn plan(self: Arc<Self>, mut setting: Setting) -> Result<Sequence, String> {
        let batches = self.0(setting.epoch, &mut setting.rng);
        if let Some(number) = batches.iter().position(Vec::is_empty) {
            return Err(format!("batch {number} of the order for epoch {} is empty", setting.epoch));
        }
        let mut bounds = vec![0];
        bounds.extend(batches.iter().scan(0, |end, batch| {
            *end += batch.len() as u64;
            Some(*end)
        }));
        Ok(Sequence { batch_bounds: Some(bounds), ..sequence_of(batches.concat(), &setting)? })
    }
}

fn sequence_of(indices: Vec<usize>, setting: &Setting) -> Result<Sequence, String> {
    let Setting { samples, epoch, .. } = setting;
    match indices.iter().find(|&index| index >= samples) {
        Some(index) => Err(format!(
            "the order for epoch {epoch} has the index {index}, past the end of {samples} samples"
        )),
        None => Ok(Sequence::new(indices.len(), move |position| indices[position as usize])),
    }
}
