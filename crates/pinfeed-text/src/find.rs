//! The files that a path stands for, and their format.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use pinfeed_core::BoxError;
use pinfeed_files::{TableFormat, expand_pattern, is_hidden, list_folder, stamp_of, url};

const MAX_DEPTH: usize = 32;
const PACKED: [&str; 5] = [".gz", ".zst", ".zstd", ".xz", ".bz2"];

/// The names, up to the first dot, of files that describe the data beside them.
const DESCRIPTIONS: [&str; 8] =
    ["readme", "license", "licence", "dataset_info", "dataset_infos", "state", "metadata", "_success"];

/// A folder is read for the first of these that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Table,
    JsonLines,
    /// It may be JSON Lines, or any other JSON.
    PlainJson,
    Text,
    Other,
}

/// A file's name in lower case, less the ending of a compression, and whether it had one.
fn plain_name(path: &Path) -> (String, bool) {
    let name = url::shown(path).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    match PACKED.iter().find_map(|ending| name.strip_suffix(ending)) {
        Some(plain) => (plain.into(), true),
        None => (name, false),
    }
}

pub fn is_named_packed(path: &Path) -> bool {
    plain_name(path).1
}

pub fn is_delimited(path: &Path) -> bool {
    matches!(plain_name(path).0.rsplit_once('.'), Some((_, "csv" | "tsv")))
}

impl Kind {
    pub fn of(path: &Path) -> Self {
        let (name, is_packed) = plain_name(path);
        match name.rsplit_once('.').unwrap_or_default().1 {
            _ if TableFormat::of_name(name.as_ref()).is_some() => Self::Table,
            "jsonl" | "ndjson" | "jsonlines" => Self::JsonLines,
            "json" if is_packed => Self::JsonLines,
            "json" => Self::PlainJson,
            "txt" | "text" | "md" | "rst" => Self::Text,
            _ => Self::Other,
        }
    }
}

pub enum Found {
    /// What the path stands for is for `Table` to find.
    Table,
    Files(Vec<PathBuf>),
}

pub fn find(path: &Path) -> Result<Found, BoxError> {
    let paths = expand_pattern(path)?;
    let is_folder = match url::is_url(path) {
        true => paths.len() == 1 && Kind::of(path) == Kind::Other && stamp_of(path).is_err(),
        false => path.is_dir(),
    };
    if !is_folder {
        return Ok(if Kind::of(&paths[0]) == Kind::Table { Found::Table } else { Found::Files(paths) });
    }
    let mut kinds = files_below(path)?;
    let Some((kind, mut names)) = kinds.pop_first().filter(|(kind, _)| *kind != Kind::Other) else {
        return Err(
            "there are no JSON Lines, Parquet or text files here; give a list or a pattern of any others"
                .into(),
        );
    };
    let is_in_doubt = |(other, left_out): &(&Kind, &Vec<_>)| match (kind, other) {
        (Kind::Table, other) => **other == Kind::JsonLines,
        (_, Kind::PlainJson) | (Kind::PlainJson, Kind::Text) => true,
        _ => left_out.len() > names.len(),
    };
    if let Some((_, left_out)) = kinds.iter().find(is_in_doubt) {
        let (one, other) = (&names[0], &left_out[0]);
        return Err(format!(
            "it holds files of several kinds, such as {one:?} and {other:?}; give a list or a pattern of one"
        )
        .into());
    }
    if kind == Kind::Table {
        return Ok(Found::Table);
    }
    names.sort_unstable();
    check_one_set(&names)?;
    Ok(Found::Files(names.iter().map(|name| url::join(path, name)).collect()))
}

/// Only at the top of the folder. Further down, such a file is one of the documents.
fn is_description(name: &Path) -> bool {
    let is_named_so = DESCRIPTIONS.contains(&plain_name(name).0.split('.').next().unwrap_or_default());
    is_named_so && Kind::of(name) > Kind::JsonLines && name.components().count() == 1
}

/// Each with its path below `root`.
fn files_below(root: &Path) -> Result<BTreeMap<Kind, Vec<PathBuf>>, BoxError> {
    let (mut kinds, mut folders) = (BTreeMap::<_, Vec<_>>::new(), vec![PathBuf::new()]);
    while let Some(below) = folders.pop() {
        if below.components().count() > MAX_DEPTH {
            return Err(format!(
                "folders are nested more than {MAX_DEPTH} deep, or a link leads in a circle"
            )
            .into());
        }
        let folder = if below.as_os_str().is_empty() { root.into() } else { url::join(root, &below) };
        for entry in list_folder(&folder)? {
            let name = below.join(&entry.name);
            match (entry.name.as_encoded_bytes(), entry.is_folder) {
                (hidden, _) if is_hidden(hidden) || hidden == b"_delta_log" => {}
                (_, true) => folders.push(name),
                _ if is_description(&name) => {}
                _ => kinds.entry(Kind::of(&name)).or_default().push(name),
            }
        }
    }
    Ok(kinds)
}

/// Refuses what would be trained on twice, or was held out.
fn check_one_set(names: &[PathBuf]) -> Result<(), String> {
    let mut plain = HashMap::new();
    for name in names {
        let (stem, is_packed) = plain_name(name);
        if let Some((other, _)) =
            plain.insert((name.parent(), stem), (name, is_packed)).filter(|other| is_packed || other.1)
        {
            return Err(format!(
                "{other:?} and {name:?} seem to hold the same text; remove one, or give a pattern"
            ));
        }
    }
    let with_word = |words: &[&str]| {
        let has_it =
            |text: String| text.split(|c: char| !c.is_ascii_alphabetic()).any(|word| words.contains(&word));
        names.iter().find(|name| has_it(name.to_string_lossy().to_lowercase()))
    };
    match with_word(&["train"]).zip(with_word(&["test", "valid", "validation", "val", "dev"])) {
        Some((one, other)) if one != other => Err(format!(
            "it holds several splits, as in {one:?} and {other:?}; give the files of one, or a pattern"
        )),
        _ => Ok(()),
    }
}
