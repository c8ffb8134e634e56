//! Dividing indices into parts, class by class, with a rounding that is the same for every seed.

use std::collections::BTreeMap;

use crate::rng::Purpose;
use crate::{Error, Result, Rng};

/// The indices of each part, in rising order, and a warning if the rounding matters.
pub(super) fn split<L: Ord, const N: usize>(
    len: usize,
    labels: impl IntoIterator<Item = L>,
    fractions: [f64; N],
    seed: u64,
) -> Result<([Vec<usize>; N], Option<String>)> {
    check_fractions(&fractions)?;
    check_memory(len, 2)?;
    let mut classes: BTreeMap<L, Vec<usize>> = BTreeMap::new();
    labels.into_iter().enumerate().for_each(|(index, label)| classes.entry(label).or_default().push(index));
    let labelled: usize = classes.values().map(Vec::len).sum();
    if labelled != len {
        return Err(Error::argument(format!("the split has {labelled} labels for {len} samples")));
    }
    let warning = of_small_classes(classes.values(), &fractions);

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
    Ok((parts, warning))
}

/// A class whose share of a part is under one sample is in that part for every seed, or for none.
fn of_small_classes<'a>(
    classes: impl ExactSizeIterator<Item = &'a Vec<usize>>,
    fractions: &[f64],
) -> Option<String> {
    let least = fractions.iter().copied().filter(|&fraction| fraction > 0.0).fold(1.0, f64::min);
    let all = classes.len();
    let mut small = classes.filter(|members| members.len() as f64 * least < 1.0 - 1e-6);
    let example = small.next().filter(|_| all > 1)?;
    Some(format!(
        "`stratified_split` has {} of {all} classes too small for a part of {least}, such as that of sample {}, which \
         has {}; each goes to the same parts whatever the seed, so use `Split::stratified`",
        1 + small.count(),
        example[0],
        example.len()
    ))
}

pub(super) fn check_fractions(fractions: &[f64]) -> Result<()> {
    let total: f64 = fractions.iter().sum();
    if fractions.iter().all(|&fraction| fraction >= 0.0) && (total - 1.0).abs() <= 1e-6 {
        return Ok(());
    }
    Err(Error::argument(format!(
        "the fractions of a split must be at least 0 and add up to 1, and {fractions:?} do not"
    )))
}

/// A file may claim any number of empty rows. A split holds each index `copies` times.
pub(super) fn check_memory(len: usize, copies: usize) -> Result<()> {
    let reserved = Vec::<usize>::new().try_reserve_exact(len.saturating_mul(copies));
    reserved.map_err(|_| Error::argument(format!("there is no memory to split {len} samples")))
}
