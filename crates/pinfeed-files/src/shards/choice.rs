//! Which of a sample's members is its picture or its sound, and which is its label.

use std::fmt;

use pinfeed_core::{Error, Result};

use super::index::Shard;
use super::sample::{TarSample, missing_member};
use crate::notation::{parse_label, unwrapped};
use crate::quoting::name_list;
use crate::url;

/// The member that a source decodes: the one that the user named, or else the first of its kind.
#[derive(Clone, Debug)]
pub struct MemberChoice {
    /// What messages call it. The option that names it is this and `_member`.
    pub what: &'static str,
    /// The last part of its extension is one of these.
    pub endings: &'static [&'static str],
    /// The extension that the user gave, in lower case.
    pub given: Option<String>,
}

impl MemberChoice {
    fn is_of_kind(&self, extension: &str) -> bool {
        extension.rsplit('.').next().is_some_and(|last| self.endings.contains(&last))
    }

    /// The member's extension, and a number that tells it from the sample's other members: 0 for the first of its kind.
    pub fn find<'a>(&self, sample: &'a TarSample) -> Result<(&'a str, usize)> {
        let first = sample.extensions().find(|extension| self.is_of_kind(extension));
        match &self.given {
            Some(given) if first != Some(given) => {
                let found = sample.extensions().zip(1..).find(|(extension, _)| extension == given);
                found.ok_or_else(|| missing_member(sample, &format!("{given:?} member")))
            }
            _ => Ok((first.ok_or_else(|| missing_member(sample, &format!("{} member", self.what)))?, 0)),
        }
    }

    /// For the first sample that has several of the kind, unless the user has chosen.
    pub(super) fn warning(&self, shards: &[Shard]) -> Option<String> {
        if self.given.is_some() {
            return None;
        }
        let may_have_two =
            |shard: &&Shard| shard.extensions().iter().filter(|found| self.is_of_kind(found)).count() > 1;
        shards.iter().filter(may_have_two).find_map(|shard| {
            let of_kind = |sample| {
                let extensions = shard.members(sample).iter().map(|member| shard.extension(member));
                extensions.filter(|extension| self.is_of_kind(extension))
            };
            let sample = (0..shard.len()).find(|&sample| of_kind(sample).nth(1).is_some())?;
            let (path, key, what) = (url::shown(shard.file().path()), shard.key(sample), self.what);
            Some(format!(
                "{}: the sample {key:?} has several {what}s, {}, and the first is taken; choose with `{what}_member`",
                path.display(),
                name_list(&Vec::from_iter(of_kind(sample)))
            ))
        })
    }
}

pub(super) fn is_label(extension: &str) -> bool {
    extension == "cls" || extension.ends_with(".cls")
}

/// The integer in the member `given`, or else in `cls`, or in the only one such as `output.cls`.
pub fn label_of(sample: &TarSample, given: Option<&str>) -> Result<i64> {
    let mut labels = sample.extensions().filter(|extension| is_label(extension));
    let extension = match (given, labels.next(), labels.next()) {
        (Some(only), ..) | (None, Some(only), None) => only,
        _ if sample.extensions().any(|extension| extension == "cls") => "cls",
        (None, first, _) => {
            let advice = match first {
                Some(_) => "choose one with `label_member`",
                None => "name another with `label_member`, or take the samples `without_labels`",
            };
            let missing = missing_member(sample, "\"cls\" member");
            return Err(Error::file(sample.shard(), format!("{}; {advice}", missing.reason())));
        }
    };
    let text = sample.read(extension)?;
    // No spreadsheet writes a shard, so `2,0` is a list there and has no decimal comma.
    let number = str::from_utf8(&text).ok().filter(|text| !unwrapped(text).contains(','));
    number.and_then(|text| parse_label(text).ok()).ok_or_else(|| {
        let start = text[..text.len().min(40)].escape_ascii();
        member_error(sample, extension, format!("a label must be an integer, but this holds \"{start}\""))
    })
}

/// The error that blames one of a sample's members.
pub fn member_error(sample: &TarSample, extension: &str, cause: impl fmt::Display) -> Error {
    Error::file(sample.shard(), format!("the member {:?}: {cause}", format!("{}.{extension}", sample.key())))
}
