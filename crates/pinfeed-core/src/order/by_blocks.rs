//! The shuffle that follows a data set's own blocks.

use std::ops::Range;
use std::sync::Arc;

use super::permutation::Permutation;
use super::sampler::{Sampler, Sequence, Setting, hash_values};

pub(super) const NAME: &str = "by-blocks.1";

pub(super) struct ByBlocks {
    pub blocks: Vec<Range<usize>>,
    pub blocks_at_once: usize,
}

impl Sampler for ByBlocks {
    fn name(&self) -> &'static str {
        NAME
    }

    fn check(&self, first: &Setting) -> Result<u64, String> {
        if self.blocks_at_once == 0 {
            return Err("an order by blocks needs `blocks_at_once` of at least 1".into());
        }
        let next =
            |end: usize, block: &Range<usize>| (block.start == end && !block.is_empty()).then_some(block.end);
        if self.blocks.iter().try_fold(0, next) != Some(first.samples) {
            return Err(
                "an order by blocks needs blocks that cover the data set, as shards and tables have; \
                        for other data use `block_shuffled`"
                    .into(),
            );
        }
        let ends = self.blocks.iter().map(|block| block.end);
        Ok(hash_values(ends.chain([self.blocks_at_once]).map(|value| value as u64)))
    }

    fn plan(self: Arc<Self>, setting: Setting) -> Result<Sequence, String> {
        let Setting { samples, mut rng, .. } = setting;
        let mut blocks = self.blocks.clone();
        rng.shuffle(&mut blocks);
        // Where each of the shuffled blocks starts, and where the last ends.
        let mut bounds = vec![0];
        blocks.iter().for_each(|block| bounds.push(bounds[bounds.len() - 1] + block.len() as u64));

        Ok(Sequence::new(samples, move |position| {
            let block_at = |position| bounds.partition_point(|&bound| bound <= position) - 1;
            let first = block_at(position) / self.blocks_at_once * self.blocks_at_once;
            let (start, end) =
                (bounds[first], bounds[blocks.len().min(first.saturating_add(self.blocks_at_once))]);
            let mixed = start + Permutation::new(end - start, rng.branch(first as u64)).at(position - start);
            let block = block_at(mixed);
            blocks[block].start + (mixed - bounds[block]) as usize
        }))
    }
}
