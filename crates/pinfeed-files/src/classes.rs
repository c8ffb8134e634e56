//! The names of classes, their numbers, and the signs that they are not the ones that the user means.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use pinfeed_core::{Error, Result};
use unicode_normalization::UnicodeNormalization;

use crate::quoting::{excerpt, name_list};

/// The names of classes, each numbered by its place. It turns text labels into integers, and clones share it.
///
/// ```
/// # use pinfeed_files::Classes;
/// let species = Classes::sorted(["wren", "owl", "wren"]);
/// assert_eq!(species.names(), ["owl", "wren"]);
/// assert_eq!(species.label("wren")?, 1);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Classes {
    names: Arc<[String]>,
    labels: Arc<HashMap<String, i64>>,
}

impl Classes {
    /// These names, in this order. It is an error if one comes twice.
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let classes = Self::numbered(names.into_iter().map(|name| name.as_ref().into()).collect());
        // A name that comes twice has the later number.
        match (0..).zip(classes.names()).find(|&(label, name)| classes.labels[name] != label) {
            Some((_, name)) => {
                Err(Error::argument(format!("the classes that were given have {} twice", excerpt(name))))
            }
            None => Ok(classes),
        }
    }

    /// The distinct texts among `labels`, in sorted order.
    pub fn sorted(labels: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut names = BTreeSet::new();
        for label in labels {
            if !names.contains(label.as_ref()) {
                names.insert(label.as_ref().to_owned());
            }
        }
        Self::numbered(names.into_iter().collect())
    }

    fn numbered(names: Arc<[String]>) -> Self {
        Self { labels: Arc::new(names.iter().cloned().zip(0..).collect()), names }
    }

    /// The names. A label is an index into them.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of the class that is spelled exactly as `name`. It is an error if none is.
    pub fn label(&self, name: &str) -> Result<i64> {
        self.labels.get(name).copied().ok_or_else(|| {
            Error::argument(format!(
                "{} is none of the given classes, {}",
                excerpt(name),
                name_list(&self.names)
            ))
        })
    }
}

impl fmt::Debug for Classes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Classes({})", name_list(&self.names))
    }
}

/// Two of `names` that a person would read as the same.
pub fn spelled_twice(names: &[String]) -> Option<String> {
    let mut seen = HashMap::with_capacity(names.len());
    names.iter().find_map(|name| {
        let other = seen.insert(plain_spelling(name), name)?;
        Some(format!("{} and {} differ only in spelling, and are two classes", excerpt(other), excerpt(name)))
    })
}

/// In one Unicode form and one letter case, with no full stop after it and nothing between its words.
fn plain_spelling(name: &str) -> String {
    let name = name.trim_matches(|c: char| c.is_whitespace() || c.is_control()).trim_end_matches('.');
    let letters = Vec::from_iter(name.nfkc().flat_map(char::to_lowercase));
    // At either end a hyphen is a sign, as in `-1` and `A-`. Between digits it keeps `1-12` from `11-2`.
    let is_between_words = |at: usize| match letters.get(at.wrapping_sub(1)..at + 2) {
        Some(&[before, gap, after]) => {
            (gap.is_whitespace() || matches!(gap, '-' | '_')) && !(before.is_numeric() && after.is_numeric())
        }
        _ => false,
    };
    (0..letters.len()).filter(|&at| !is_between_words(at)).map(|at| letters[at]).collect()
}

/// One of `names` that looks like a list of labels: Python's, one with bars, or other classes side by side.
pub fn lists_several(names: &[String]) -> Option<&str> {
    let known: HashSet<_> = names.iter().map(String::as_str).collect();
    names.iter().map(String::as_str).find(|name| {
        let mut words = name.split([';', ',', ' ']).filter(|word| !word.is_empty());
        let is_made_of_others = words.clone().nth(1).is_some() && words.all(|word| known.contains(word));
        let is_tuple = name.starts_with('(') && name.ends_with(')') && name.contains(',');
        is_made_of_others || is_tuple || name.contains('|') || name.starts_with('[') && name.ends_with(']')
    })
}
