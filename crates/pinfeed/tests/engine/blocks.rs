use std::ops::Range;
use std::sync::Arc;

use pinfeed::prelude::*;

/// Ten samples, of which the listed ranges are blocks.
struct Sharded(Vec<Range<usize>>);

impl Dataset for Sharded {
    type Item = i64;

    fn len(&self) -> usize {
        10
    }

    fn get(&self, index: usize) -> Result<i64, BoxError> {
        Ok(index as i64)
    }

    fn blocks(&self) -> Vec<Range<usize>> {
        self.0.clone()
    }
}

fn halves() -> Sharded {
    Sharded(vec![0..5, 5..10])
}

fn plain() -> impl Dataset<Item = i64> {
    vec![0; 10].into_dataset()
}

#[test]
fn pointers_and_adapters_keep_blocks() {
    assert_eq!(Box::new(Arc::new(halves())).with_index().blocks(), [0..5, 5..10]);
    assert!(plain().with_index().blocks().is_empty());
}

#[test]
fn concat_shifts_each_parts_blocks() {
    assert_eq!(halves().concat(plain()).concat(halves()).blocks(), [0..5, 5..10, 20..25, 25..30]);
}

#[test]
fn a_subset_has_a_block_wherever_its_neighbours_share_one() {
    let subset = Sharded(vec![0..3, 5..10]).subset([2, 0, 3, 4, 9, 5, 6, 1]).unwrap();
    assert_eq!(subset.blocks(), [0..2, 4..7, 7..8]);
}

#[test]
fn zip_cuts_at_the_bounds_of_both_sides() {
    assert_eq!(plain().zip(halves()).unwrap().blocks(), [0..5, 5..10]);
    let pairs = Sharded(vec![0..4, 8..10]).zip(Sharded(vec![2..4, 4..6])).unwrap();
    assert_eq!(pairs.blocks(), [0..2, 2..4, 4..6, 8..10]);
}
