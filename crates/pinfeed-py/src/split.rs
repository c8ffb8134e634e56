//! Splits and folds, as lists of indices.

use pinfeed::{Dataset, Error, from_fn};
use pyo3::prelude::*;

use crate::error::Result;

#[pyclass(frozen)]
pub struct Split {
    split: pinfeed::Split,
    len: usize,
}

#[pymethods]
impl Split {
    #[new]
    fn new(len: usize, labels: Option<Vec<i64>>, groups: Option<Vec<i64>>) -> Self {
        let split = match (labels, groups) {
            (None, None) => pinfeed::Split::random(len),
            (Some(labels), None) => pinfeed::Split::stratified(labels),
            (None, Some(groups)) => pinfeed::Split::grouped(groups),
            (Some(labels), Some(groups)) => pinfeed::Split::stratified_groups(labels, groups),
        };
        Self { split, len }
    }

    fn indices(&self, fractions: Vec<f64>, seed: u64) -> Result<Vec<Vec<usize>>> {
        Ok(self.split.indices(&fractions, seed)?)
    }

    fn folds(&self, count: usize, seed: u64) -> Result<Vec<[Vec<usize>; 2]>> {
        let folds = self.split.folds(from_fn(self.len, |_| ()), count, seed)?;
        Ok(folds.map(|fold| fold.map(|part| part.indices().into())).collect())
    }
}

/// The indices of each part of a random split of `len` samples, which with `labels` is stratified; and its warnings.
#[pyfunction]
pub fn split(
    len: usize,
    fractions: Vec<f64>,
    seed: u64,
    labels: Option<Vec<i64>>,
) -> Result<(Vec<Vec<usize>>, Vec<String>)> {
    fn of<const N: usize>(
        len: usize,
        fractions: [f64; N],
        seed: u64,
        labels: Option<Vec<i64>>,
    ) -> Result<(Vec<Vec<usize>>, Vec<String>)> {
        let all = from_fn(len, |_| ());
        let parts = match labels {
            Some(labels) => all.stratified_split(&labels, fractions, seed),
            None => all.random_split(fractions, seed),
        }?;
        Ok((parts.iter().map(|part| part.indices().into()).collect(), parts[0].data_warnings()))
    }
    match *fractions {
        [a, b] => of(len, [a, b], seed, labels),
        [a, b, c] => of(len, [a, b, c], seed, labels),
        [a, b, c, d] => of(len, [a, b, c, d], seed, labels),
        _ => Err(Error::argument(format!("a split has 2 to 4 parts, not {}", fractions.len())).into()),
    }
}
