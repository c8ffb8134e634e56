//! Handing out a sequence so that every stretch of it is divided in the given fractions.
//!
//! Each function gives the part of each place in the sequence. Users rely on these results in every version.

use crate::Rng;

/// Takes each part from what remains at even steps, from a random start. So each place has exactly its
/// part's fraction as its chance.
pub(super) fn at_even_steps(len: usize, fractions: &[f64], rng: &mut Rng) -> Vec<usize> {
    // The largest comes last, where the others' rounding counts least.
    let mut rising = Vec::from_iter(0..fractions.len());
    rising.sort_by(|&a, &b| fractions[a].total_cmp(&fractions[b]));
    let largest = rising.pop().expect("the fractions add up to 1");
    let (mut parts, mut remaining) = (vec![largest; len], fractions.iter().sum::<f64>());
    for part in rising {
        let (share, start) = (fractions[part] / remaining, rng.uniform(0.0..1.0));
        let taken_by = |count: usize| (start + share * count as f64) as usize;
        for (place, owner) in parts.iter_mut().filter(|owner| **owner == largest).enumerate() {
            if taken_by(place + 1) > taken_by(place) {
                *owner = part;
            }
        }
        remaining -= fractions[part];
    }
    parts
}

/// Gives each group, of these `sizes`, to the part that is least full. So none is left empty, and none passes
/// its share by a whole group.
pub(super) fn to_least_full(sizes: impl Iterator<Item = usize>, fractions: &[f64]) -> Vec<usize> {
    // Fullness is never negative, so its bits are in its order.
    let open = (0..fractions.len()).filter(|&part| fractions[part] > 0.0);
    let mut by_fullness = std::collections::BTreeSet::from_iter(open.map(|part| (0_u64, part, 0)));
    let give = |size| {
        let (_, part, held) = by_fullness.pop_first().expect("the fractions add up to 1");
        by_fullness.insert((((held + size) as f64 / fractions[part]).to_bits(), part, held + size));
        part
    };
    sizes.map(give).collect()
}
