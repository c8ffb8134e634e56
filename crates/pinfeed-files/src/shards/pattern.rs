//! The shards that one path stands for: a file, a folder, or a pattern with braces.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use pinfeed_core::BoxError;

use crate::list::shard_ending;
use crate::{Entry, url, visible_in};

const MAX_SHARDS: usize = 1_000_000;

/// What the paths of one pattern may take together.
const MAX_TOTAL_BYTES: usize = 256 << 20;

/// Linux opens no longer path.
const MAX_PATTERN_BYTES: usize = 4096;

/// How many folders are looked into for shards that would be left out. A tree of loose files may lie beside them.
const MAX_SUBFOLDERS: usize = 32;

/// The shards, and of a folder also one that lies further down and is not among them.
pub fn shard_paths(path: &Path) -> Result<(Vec<PathBuf>, Option<PathBuf>), BoxError> {
    let paths = expand_pattern(path)?;
    let is_folder = match url::split(path) {
        Some(_) => {
            paths.len() == 1
                && ending_of(url::shown(path).as_os_str()).is_none()
                && crate::stamp_of(path).is_err()
        }
        None => path.is_dir(),
    };
    if !is_folder {
        return Ok((paths, None));
    }
    let entries = visible_in(path)?;
    Ok((shards_among(path, &entries)?, shard_below(path, &entries)))
}

/// The files of a pattern with braces. Any other path stands for itself.
pub fn expand_pattern(path: &Path) -> Result<Vec<PathBuf>, BoxError> {
    match path.to_str() {
        Some(pattern) if pattern.contains('{') && !path.exists() => {
            Ok(expand(pattern)?.into_iter().map(PathBuf::from).collect())
        }
        _ => Ok(vec![path.into()]),
    }
}

fn ending_of(name: &OsStr) -> Option<&'static str> {
    shard_ending(name.as_encoded_bytes())
}

/// The path below `root` of a shard in one of the subfolders among its `entries`.
fn shard_below(root: &Path, entries: &[Entry]) -> Option<PathBuf> {
    let subfolders = |below: &Path, entries: &[Entry]| {
        Vec::from_iter(entries.iter().filter(|entry| entry.is_folder).map(|entry| below.join(&entry.name)))
    };
    let mut waiting = VecDeque::from(subfolders(Path::new(""), entries));
    for _ in 0..MAX_SUBFOLDERS {
        let below = waiting.pop_front()?;
        // A folder that was not asked for is no reason to fail.
        let entries = visible_in(&url::join(root, &below)).unwrap_or_default();
        if let Some(shard) = entries.iter().find(|entry| ending_of(&entry.name).is_some()) {
            return Some(below.join(&shard.name));
        }
        waiting.extend(subfolders(&below, &entries));
    }
    None
}

fn shards_among(folder: &Path, entries: &[Entry]) -> Result<Vec<PathBuf>, BoxError> {
    let names =
        Vec::from_iter(entries.iter().map(|entry| &entry.name).filter(|name| ending_of(name).is_some()));
    let mut stems = HashMap::new();
    for name in &names {
        let stem = &name.as_encoded_bytes()[..name.len() - ending_of(name).map_or(0, str::len)];
        if let Some(other) = stems.insert(stem, name).filter(|other| ending_of(other) != ending_of(name)) {
            return Err(format!(
                "{other:?} and {name:?} seem to be one shard; remove one, or give a pattern"
            )
            .into());
        }
    }
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

/// Expands each `{first..last}` and `{a,b}` as a shell does. Braces do not nest.
fn expand(pattern: &str) -> Result<Vec<String>, String> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(format!("a pattern may have {MAX_PATTERN_BYTES} bytes at most"));
    }
    // Every group is counted before any path is made, so that a huge pattern is refused at once.
    // No path is longer than its pattern.
    let most = MAX_SHARDS.min(MAX_TOTAL_BYTES / pattern.len().max(1));
    let too_many =
        || format!("the pattern stands for more than {most} shards, the limit for one of its length");
    let (mut groups, mut count, mut rest) = (Vec::new(), 1, pattern);
    while let Some((before, after)) = rest.split_once('{') {
        let (inside, after) = after.split_once('}').ok_or("the pattern has a `{` that is never closed")?;
        let choices = choices(inside, most / count, too_many)?;
        count *= choices.len();
        groups.push((before, choices));
        rest = after;
    }
    let path = |number: usize| {
        let (mut path, mut stride) = (String::new(), count);
        for (before, choices) in &groups {
            stride /= choices.len();
            path.extend([before, choices[number / stride % choices.len()].as_str()]);
        }
        path + rest
    };
    Ok((0..count).map(path).collect())
}

/// What the text between two braces stands for: one choice or more, and `most` at most.
fn choices(inside: &str, most: usize, too_many: impl Fn() -> String) -> Result<Vec<String>, String> {
    if inside.contains('{') {
        return Err("braces in a pattern cannot be nested".into());
    }
    if inside.contains(',') {
        let choices: Vec<_> = inside.split(',').map(String::from).collect();
        return if choices.len() <= most { Ok(choices) } else { Err(too_many()) };
    }
    let Some((first, last)) = inside.split_once("..") else { return Ok(vec![format!("{{{inside}}}")]) };
    let (Ok(start), Ok(end)) = (first.parse::<u64>(), last.parse::<u64>()) else {
        return Err(format!("{{{inside}}} is not a range of whole numbers, such as {{000..146}}"));
    };
    if start.abs_diff(end) >= most as u64 {
        return Err(too_many());
    }
    let is_padded = [first, last].iter().any(|bound| bound.len() > 1 && bound.starts_with('0'));
    let width = if is_padded { first.len().max(last.len()) } else { 0 };
    let number = |step| if start <= end { start + step } else { start - step };
    Ok((0..=start.abs_diff(end)).map(|step| format!("{:0width$}", number(step))).collect())
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn braces_expand_as_in_a_shell() {
        assert_eq!(expand("s-{008..010}.tar").unwrap(), ["s-008.tar", "s-009.tar", "s-010.tar"]);
        assert_eq!(expand("{a,b}/{10..9}").unwrap(), ["a/10", "a/9", "b/10", "b/9"]);
        assert_eq!(expand("{0..10}").unwrap()[..2], ["0", "1"]);
        assert_eq!(expand("{plain}.tar").unwrap(), ["{plain}.tar"]);
    }

    #[test]
    fn broken_and_huge_patterns_are_refused() {
        for (pattern, cause) in [
            ("s-{0..3.tar", "never closed"),
            ("{a,{b,c}}", "nested"),
            ("{a..z}", "whole numbers"),
            ("{0..18446744073709551615}", "more than"),
            ("{0..999}{0..999}{a,b}", "more than"),
            (&format!("{}{{0..999999}}", "a/".repeat(2000)), "more than"),
            (&format!("{{{}..999999}}", "0".repeat(4000)), "more than"),
        ] {
            assert!(expand(pattern).unwrap_err().contains(cause), "{pattern}");
        }
    }
}
