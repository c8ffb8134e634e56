//! Dividing indices into parts, class by class.

use std::collections::BTreeMap;

use crate::rng::Purpose;
use crate::{Error, Result, Rng};

/// The indices of each part, in rising order.
pub(super) fn split<L: Ord, const N: usize>(
    len: usize,
    labels: impl IntoIterator<Item = L>,
    fractions: [f64; N],
    seed: u64,
) -> Result<[Vec<usize>; N]> {
    let total: f64 = fractions.iter().sum();
    if !(fractions.iter().all(|&fraction| fraction >= 0.0) && (total - 1.0).abs() <= 1e-6) {
        return Err(Error::argument(format!(
            "the fractions of a split must be at least 0 and add up to 1, and {fractions:?} do not"
        )));
    }
    // A file may claim any number of empty rows. Each index is held twice below.
    if Vec::<[usize; 2]>::new().try_reserve_exact(len).is_err() {
        return Err(Error::argument(format!("there is no memory to split {len} samples")));
    }
    let mut classes: BTreeMap<L, Vec<usize>> = BTreeMap::new();
    labels.into_iter().enumerate().for_each(|(index, label)| classes.entry(label).or_default().push(index));
    let labelled: usize = classes.values().map(Vec::len).sum();
    if labelled != len {
        return Err(Error::argument(format!("the split has {labelled} labels for {len} samples")));
    }

    // Each sample goes to the part that is furthest behind its fraction. Rounding then never builds
    // up, however many small classes there are.
    let mut rng = Rng::for_epoch(seed, 0, Purpose::Split);
    let mut parts = [const { Vec::new() }; N];
    let shuffled = classes.into_values().flat_map(|mut members| {
        rng.shuffle(&mut members);
        members
    });
    for (dealt, index) in shuffled.enumerate() {
        let behind = |&part: &usize| fractions[part] * (dealt + 1) as f64 - parts[part].len() as f64;
        let part =
            (0..N).rev().max_by(|a, b| behind(a).total_cmp(&behind(b))).expect("the fractions add up to 1");
        parts[part].push(index);
    }
    parts.iter_mut().for_each(|part| part.sort_unstable());
    Ok(parts)
}
