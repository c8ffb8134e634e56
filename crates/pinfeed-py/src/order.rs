//! Orders and ranks.

use pinfeed::{Error, Launch, WhenEmpty};
use pyo3::prelude::*;

use crate::error::Result;

#[pyclass(frozen)]
pub struct Order(pub pinfeed::Order);

#[pymethods]
impl Order {
    #[staticmethod]
    fn sequential() -> Self {
        Self(pinfeed::Order::sequential())
    }

    #[staticmethod]
    fn shuffled() -> Self {
        Self(pinfeed::Order::shuffled())
    }

    #[staticmethod]
    fn random(count: usize) -> Self {
        Self(pinfeed::Order::random(count))
    }

    #[staticmethod]
    fn weighted(weights: Vec<f64>, count: usize, replacement: bool) -> Self {
        Self(if replacement {
            pinfeed::Order::weighted(weights, count)
        } else {
            pinfeed::Order::weighted_without_replacement(weights, count)
        })
    }

    #[staticmethod]
    fn class_balanced(labels: Vec<i64>) -> Self {
        Self(pinfeed::Order::class_balanced(labels))
    }

    #[staticmethod]
    fn length_buckets(lengths: Vec<usize>, window_batches: usize) -> Self {
        Self(pinfeed::Order::length_buckets(lengths, window_batches))
    }

    #[staticmethod]
    fn aspect_ratio_buckets(sizes: Vec<[usize; 2]>, window_batches: usize) -> Self {
        Self(pinfeed::Order::aspect_ratio_buckets(sizes.into_iter().map(Into::into), window_batches))
    }

    #[staticmethod]
    fn block_shuffled(block_len: usize, blocks_at_once: usize) -> Self {
        Self(pinfeed::Order::block_shuffled(block_len, blocks_at_once))
    }

    #[staticmethod]
    fn by_blocks(blocks: Vec<(usize, usize)>, blocks_at_once: usize) -> Self {
        Self(pinfeed::Order::by_blocks(blocks.into_iter().map(|(start, end)| start..end), blocks_at_once))
    }

    #[staticmethod]
    fn mixture(sources: Vec<(String, usize, f64)>, when_empty: &str) -> Result<Self> {
        Ok(Self(pinfeed::Order::mixture(sources, when_empty_named(when_empty)?)))
    }

    #[staticmethod]
    fn indices(indices: Vec<usize>) -> Self {
        Self(pinfeed::Order::indices(indices))
    }

    #[staticmethod]
    fn batches(batches: Vec<Vec<usize>>) -> Self {
        Self(pinfeed::Order::batches_from(move |_, _| batches.clone()))
    }
}

pub fn when_empty_named(name: &str) -> Result<WhenEmpty> {
    match name {
        "stop" => Ok(WhenEmpty::Stop),
        "drop" => Ok(WhenEmpty::Drop),
        "repeat" => Ok(WhenEmpty::Repeat),
        _ => {
            Err(Error::argument(format!("`when_empty` is \"stop\", \"drop\" or \"repeat\", not {name:?}"))
                .into())
        }
    }
}

/// The rank, the world, the local rank and the local world.
#[pyfunction]
pub fn launch() -> Result<(usize, usize, usize, usize)> {
    let launch = Launch::from_env()?;
    Ok((launch.rank(), launch.world(), launch.local_rank(), launch.local_world()))
}
