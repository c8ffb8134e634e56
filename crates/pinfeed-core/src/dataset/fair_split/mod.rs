//! Splits in which the seed decides the rounding too, and that can keep groups together.

mod dealing;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use self::dealing::{at_even_steps, to_least_full};
use super::split::{check_fractions, check_memory};
use crate::dataset::{Dataset, IntoDataset, Subset};
use crate::rng::Purpose;
use crate::{Error, Result, Rng};

/// A way to divide a data set into [`parts`](Self::parts) or [`folds`](Self::folds).
///
/// The results share the data and keep its order. One seed gives the same ones in every version, however the
/// classes and groups are named.
///
/// ```
/// # use pinfeed_core::{Dataset, Split, from_fn};
/// let (scans, patients) = (from_fn(6, |index| index as f32), ["ann", "bo", "ann", "cy", "bo", "cy"]);
/// for [train, valid] in Split::grouped(patients).folds(scans, 3, 42)? {
///     assert_eq!((train.len(), valid.len()), (4, 2));
/// }
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Split {
    len: usize,
    /// Each sample's class and group, numbered as they first appear.
    classes: Option<Vec<usize>>,
    groups: Option<Vec<usize>>,
}

impl Split {
    /// Divides `len` samples at random.
    #[doc(alias = "KFold")]
    pub fn random(len: usize) -> Self {
        Self { len, classes: None, groups: None }
    }

    /// Divides each class of `labels` in the fractions, however small it is: a class of one goes to a part of 0.1
    /// for one seed in ten.
    #[doc(alias = "StratifiedKFold")]
    pub fn stratified(labels: impl IntoIterator<Item: Ord>) -> Self {
        let classes = numbered(labels);
        Self { len: classes.len(), classes: Some(classes), groups: None }
    }

    /// Keeps the samples of each of `groups`, such as a patient or a speaker, in one part.
    ///
    /// The fractions count samples, and no part passes its share by a whole group.
    #[doc(alias("GroupKFold", "GroupShuffleSplit"))]
    pub fn grouped(groups: impl IntoIterator<Item: Ord>) -> Self {
        let groups = numbered(groups);
        Self { len: groups.len(), classes: None, groups: Some(groups) }
    }

    /// [`grouped`](Self::grouped) and [`stratified`](Self::stratified). A group counts as the rarest class that it has.
    #[doc(alias = "StratifiedGroupKFold")]
    pub fn stratified_groups(
        labels: impl IntoIterator<Item: Ord>,
        groups: impl IntoIterator<Item: Ord>,
    ) -> Self {
        Self { groups: Some(numbered(groups)), ..Self::stratified(labels) }
    }

    /// Parts of the given `fractions`, which add up to 1.
    pub fn parts<D: IntoDataset, const N: usize>(
        &self,
        dataset: D,
        fractions: [f64; N],
        seed: u64,
    ) -> Result<[Subset<D::Item>; N]> {
        let (whole, mut parts) = (self.shared(dataset)?, self.indices(&fractions, seed)?);
        Ok(std::array::from_fn(|part| Subset::of_valid(whole.clone(), std::mem::take(&mut parts[part]))))
    }

    /// The rising indices of each of the [`parts`](Self::parts), of which there may be any number.
    pub fn indices(&self, fractions: &[f64], seed: u64) -> Result<Vec<Vec<usize>>> {
        check_fractions(fractions)?;
        let rng = &mut Rng::for_epoch(seed, 1, Purpose::Split);
        let mut units = self.shuffled_units(rng)?;
        let parts = if self.groups.is_some() {
            self.check_enough(&units, fractions.iter().filter(|&&fraction| fraction > 0.0).count(), "parts")?;
            // The dealing is fixed, so each group must be as likely at one place in it as at another.
            let start = rng.below(units.len());
            units.rotate_left(start);
            to_least_full(units.iter().map(|unit| unit.size), fractions)
        } else {
            at_even_steps(units.len(), fractions, rng)
        };
        let mut indices = vec![Vec::new(); fractions.len()];
        self.part_of_each(&units, parts).enumerate().for_each(|(index, part)| indices[part].push(index));
        Ok(indices)
    }

    /// `[train, valid]` for each of `count` folds. Each sample is in one fold's `valid`, and in every other's `train`.
    pub fn folds<D: IntoDataset>(
        &self,
        dataset: D,
        count: usize,
        seed: u64,
    ) -> Result<impl ExactSizeIterator<Item = [Subset<D::Item>; 2]> + use<D>> {
        if count < 2 {
            return Err(Error::argument(format!("a split needs 2 folds or more, not {count}")));
        }
        let (whole, rng) = (self.shared(dataset)?, &mut Rng::for_epoch(seed, 2, Purpose::Split));
        let units = self.shuffled_units(rng)?;
        self.check_enough(&units, count, "folds")?;
        let parts = to_least_full(units.iter().map(|unit| unit.size), &vec![1.0; count]);
        let (fold_of, mut folds) =
            (Vec::from_iter(self.part_of_each(&units, parts)), Vec::from_iter(0..count));
        rng.shuffle(&mut folds);
        Ok(folds.into_iter().map(move |fold| {
            let (train, valid) = (0..fold_of.len()).partition(|&index| fold_of[index] != fold);
            [train, valid].map(|indices| Subset::of_valid(whole.clone(), indices))
        }))
    }

    fn shared<D: IntoDataset>(&self, dataset: D) -> Result<Arc<dyn Dataset<Item = D::Item>>> {
        let dataset = dataset.into_dataset();
        if dataset.len() != self.len {
            let (ours, theirs) = (self.len, dataset.len());
            return Err(Error::argument(format!(
                "the split is for {ours} samples, and the data set has {theirs}"
            )));
        }
        Ok(Arc::new(dataset))
    }

    fn check_enough(&self, units: &[Unit], needed: usize, of: &str) -> Result<()> {
        if units.len() >= needed {
            return Ok(());
        }
        let kind = if self.groups.is_some() { "groups" } else { "samples" };
        Err(Error::argument(format!("{needed} {of} need as many {kind}, and there are {}", units.len())))
    }

    fn unit_of(&self, index: usize) -> usize {
        self.groups.as_ref().map_or(index, |groups| groups[index])
    }

    /// The units class by class, with the classes and the units of each in a random order.
    fn shuffled_units(&self, rng: &mut Rng) -> Result<Vec<Unit>> {
        if let Some(groups) = self.groups.as_ref().filter(|groups| groups.len() != self.len) {
            let (labels, groups) = (self.len, groups.len());
            return Err(Error::argument(format!(
                "the split has labels for {labels} samples, and groups for {groups}"
            )));
        }
        check_memory(self.len, 6)?;
        let class_of = |index: usize| self.classes.as_ref().map_or(0, |classes| classes[index]);
        let mut class_sizes = vec![0_usize; (0..self.len).map(class_of).max().map_or(0, |last| last + 1)];
        (0..self.len).for_each(|index| class_sizes[class_of(index)] += 1);
        let mut units = Vec::new();
        for index in 0..self.len {
            let (number, class) = (self.unit_of(index), class_of(index));
            if number == units.len() {
                units.push(Unit { number, size: 0, class });
            }
            let unit = &mut units[number];
            unit.size += 1;
            if class_sizes[class] < class_sizes[unit.class] {
                unit.class = class;
            }
        }
        let mut turns = Vec::from_iter(0..class_sizes.len());
        rng.shuffle(&mut turns);
        rng.shuffle(&mut units);
        units.sort_by_key(|unit| turns[unit.class]);
        Ok(units)
    }

    /// Each sample's part, given that of each of `units`.
    fn part_of_each(&self, units: &[Unit], parts: Vec<usize>) -> impl Iterator<Item = usize> + use<'_> {
        let mut by_number = vec![0; units.len()];
        units.iter().zip(parts).for_each(|(unit, part)| by_number[unit.number] = part);
        (0..self.len).map(move |index| by_number[self.unit_of(index)])
    }
}

/// What is never divided: a group, or else one sample.
struct Unit {
    number: usize,
    size: usize,
    class: usize,
}

fn numbered(keys: impl IntoIterator<Item: Ord>) -> Vec<usize> {
    let mut numbers = BTreeMap::new();
    let number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    keys.into_iter().map(number).collect()
}

impl fmt::Debug for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Split({} samples)", self.len)
    }
}
