//! The order that puts sequences of similar length in one batch.

use std::sync::{Arc, OnceLock};

use super::permutation::Permutation;
use super::sampler::{Sampler, Sequence, Setting, check_one_each, hash_values};

pub(super) struct LengthBuckets {
    pub lengths: Vec<usize>,
    pub window_batches: usize,
}

impl Sampler for LengthBuckets {
    fn name(&self) -> &'static str {
        "length-buckets.1"
    }

    fn check(&self, first: &Setting) -> Result<u64, String> {
        check_one_each("lengths", self.lengths.len(), first.samples)?;
        if self.window_batches == 0 {
            return Err("a window of length buckets needs at least 1 batch".into());
        }
        let values = self.lengths.iter().chain([&self.window_batches, &first.batch_size]);
        Ok(hash_values(values.map(|&value| value as u64)))
    }

    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String> {
        let Setting { samples, batch_size, rng, .. } = setting;
        let window_len = self.window_batches.saturating_mul(batch_size);
        let shuffle = Permutation::new(samples as u64, rng.clone());
        // Planned on first use, so that a resumed run never plans the windows that it skips.
        let windows = vec![OnceLock::new(); samples.div_ceil(window_len)];

        let plan_window = move |number: usize| {
            let positions = (number * window_len..samples).take(window_len);
            let mut members: Vec<usize> =
                positions.map(|position| shuffle.at(position as u64) as usize).collect();
            // The short batch is not sorted in, or `drop_last` would always drop the longest samples.
            let short_batch = members.split_off(members.len() / batch_size * batch_size);
            members.sort_by_key(|&index| self.lengths[index]);
            let mut batches: Vec<&[usize]> = members.chunks(batch_size).collect();
            rng.branch(number as u64).shuffle(&mut batches);
            batches.push(&short_batch);
            batches.concat()
        };
        Ok(Sequence::new(samples, move |position| {
            let (number, offset) = (position as usize / window_len, position as usize % window_len);
            windows[number].get_or_init(|| plan_window(number))[offset]
        }))
    }
}
