//! Finding the one description that a batch's samples share, or the sample that does not fit.

use pinfeed_batch::internal::Description;

/// A sample that does not fit the others, by its place in the list, and how it differs.
#[derive(Debug)]
pub(super) struct Misfit {
    pub place: usize,
    pub cause: String,
}

/// The description that all `samples` fit. There must be at least one.
pub(super) fn agree<'a>(
    samples: impl Iterator<Item = &'a Description> + Clone,
) -> Result<Description, Misfit> {
    let merge_into = |first: &Description| {
        let mut shared = first.clone();
        for (place, sample) in samples.clone().enumerate() {
            shared.merge(sample).map_err(|cause| Misfit { place, cause })?;
        }
        Ok(shared)
    };
    let first = samples.clone().next().expect("a batch has a sample");
    // The first sample may itself be the odd one, so blame is measured from the majority.
    merge_into(first).or_else(|_| merge_into(majority(first, samples.clone())))
}

/// Boyer and Moore's vote: the description that most samples fit, if there is one.
fn majority<'a>(first: &'a Description, samples: impl Iterator<Item = &'a Description>) -> &'a Description {
    let vote = |(leader, lead): (&'a Description, usize), sample| match lead {
        0 => (sample, 1),
        _ if leader.clone().merge(sample).is_ok() => (leader, lead + 1),
        _ => (leader, lead - 1),
    };
    samples.fold((first, 0), vote).0
}
