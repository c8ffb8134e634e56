//! The shuffle that keeps reads close together.

use std::sync::Arc;

use super::permutation::Permutation;
use super::sampler::{Sampler, Sequence, Setting, hash_values};

pub(super) const NAME: &str = "block-shuffled.1";

pub(super) struct BlockShuffled {
    pub block_len: usize,
    pub blocks_at_once: usize,
}

impl Sampler for BlockShuffled {
    fn name(&self) -> &'static str {
        NAME
    }

    fn check(&self, _: &Setting) -> Result<u64, String> {
        if self.block_len == 0 || self.blocks_at_once == 0 {
            return Err("a block shuffle needs `block_len` and `blocks_at_once` of at least 1".into());
        }
        Ok(hash_values([self.block_len as u64, self.blocks_at_once as u64]))
    }

    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String> {
        let Setting { samples, mut rng, .. } = setting;
        let (len, block_len) = (samples as u64, self.block_len as u64);
        let window_len = block_len.saturating_mul(self.blocks_at_once as u64);
        let whole_blocks = len / block_len;
        // Rotating the data moves the blocks' bounds, and the short block at the end, each epoch.
        let rotation = rng.below(samples) as u64;
        let blocks = Permutation::new(whole_blocks, rng.clone());

        Ok(Sequence::new(samples, move |position| {
            let (window, offset) = (position / window_len, position % window_len);
            let start = position - offset;
            let mixed = start + Permutation::new(window_len.min(len - start), rng.branch(window)).at(offset);
            let block = mixed / block_len;
            let block = if block < whole_blocks { blocks.at(block) } else { block };
            let place = u128::from(block * block_len + mixed % block_len) + u128::from(rotation);
            (place % u128::from(len)) as usize
        }))
    }
}
