//! The files that a path stands for, in Hugging Face's layouts and in plain folders.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use pinfeed_core::BoxError;
use pinfeed_files::{TableFormat, expand_pattern, read_file};
use pinfeed_io::{Storage, list, stamp_of, url};
use serde_json::Value;

use crate::mds;

const MAX_DEPTH: usize = 8;

/// What `save_to_disk` leaves in the folder of one split, and in the folder of several.
const SAVED: &str = "state.json";
const SAVED_SPLITS: &str = "dataset_dict.json";

/// The words by which a file's or a folder's name gives its split.
const SPLITS: [&str; 7] = ["train", "training", "validation", "valid", "val", "dev", "test"];

pub enum Layout {
    Files(Vec<PathBuf>),
    /// The folder that has the index.
    Mds(PathBuf),
}

pub fn find(path: &Path, split: Option<&str>) -> Result<Layout, BoxError> {
    let no_splits = |layout| match split {
        Some(split) => Err(format!("this is no folder of splits, so it has none called {split:?}").into()),
        None => Ok(layout),
    };
    if url::shown(path).ends_with(mds::INDEX) {
        return no_splits(Layout::Mds(url::parent(path)));
    }
    let files = expand_pattern(path)?;
    if files.len() > 1 || path.is_file() || TableFormat::of_name(path).is_some() && !is_folder(path) {
        return no_splits(Layout::Files(files));
    }
    let mut splits = BTreeMap::new();
    for (name, layout) in tables_below(path)? {
        splits.entry(split_of(&name)).or_insert_with(Vec::new).push((name, layout));
    }
    let names = Vec::from_iter(splits.keys().map(|name| name.as_deref().unwrap_or("(none)").to_owned()));
    let chosen = match split {
        _ if splits.is_empty() => return Err("there are no Parquet, Arrow or MDS files here".into()),
        Some(split) => splits
            .remove(&Some(split.to_lowercase()))
            .ok_or_else(|| format!("it has no split {split:?}, only {names:?}"))?,
        None if splits.len() > 1 => {
            return Err(format!("it holds the splits {names:?}; choose one with `split`").into());
        }
        None => splits.into_values().flatten().collect(),
    };
    join(chosen)
}

/// Spark names a folder of files as one file.
fn is_folder(path: &Path) -> bool {
    let is_missing = || stamp_of(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
    path.is_dir() || url::is_url(path) && !url::is_web(path) && is_missing() && list(path).is_ok()
}

/// Each with its path below `root`. A saved split or a folder of MDS shards is one.
fn tables_below(root: &Path) -> Result<Vec<(PathBuf, Layout)>, BoxError> {
    let (mut tables, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(below) = folders.pop() {
        let folder = if below.as_os_str().is_empty() { root.into() } else { url::join(root, &below) };
        let (files, subfolders) = names_in(&folder)?;
        let has = |name: &str| files.iter().any(|file| file == Path::new(name));
        let is_table = |file: &&PathBuf| TableFormat::of_name(file).is_some();
        if has(SAVED) && has("dataset_info.json") {
            tables.push((below, Layout::Files(saved_files(&folder)?)));
        } else if has(mds::INDEX) && !files.iter().any(|file| is_table(&file)) {
            tables.push((below, Layout::Mds(folder)));
        } else if below.components().count() > MAX_DEPTH {
            return Err(format!("folders are nested more than {MAX_DEPTH} deep").into());
        } else {
            tables.extend(
                files
                    .iter()
                    .filter(is_table)
                    .map(|file| (below.join(file), Layout::Files(vec![url::join(&folder, file)]))),
            );
            folders.extend(subfolders.iter().map(|name| below.join(name)));
        }
    }
    tables.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(tables)
}

/// The files and the subfolders. A web server is asked for the files that list others.
fn names_in(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), BoxError> {
    if url::is_web(folder) {
        let exists = |name: &&str| stamp_of(&url::join(folder, name.as_ref())).is_ok();
        if exists(&SAVED_SPLITS) {
            let splits = json(folder, SAVED_SPLITS)?;
            return Ok((
                Vec::new(),
                splits["splits"].as_array().into_iter().flatten().filter_map(plain_name).collect(),
            ));
        }
        let files = Vec::from_iter(
            [SAVED, "dataset_info.json", mds::INDEX].into_iter().filter(exists).map(PathBuf::from),
        );
        if !files.is_empty() {
            return Ok((files, Vec::new()));
        }
    }
    let mut entries = list(folder)?;
    // Spark's and Delta's own files start with an underscore.
    entries.retain(|entry| !matches!(entry.name.as_encoded_bytes(), [b'.' | b'_', ..]));
    let names = |is_folder| {
        entries
            .iter()
            .filter(|entry| entry.is_folder == is_folder)
            .map(|entry| (&entry.name).into())
            .collect()
    };
    Ok((names(false), names(true)))
}

fn json(folder: &Path, name: &str) -> Result<Value, BoxError> {
    let bytes = read_file(url::join(folder, name.as_ref()), Storage::default())?;
    Ok(serde_json::from_slice(&bytes).map_err(|cause| format!("its {name} is damaged: {cause}"))?)
}

/// A name that leads nowhere else.
fn plain_name(name: &Value) -> Option<PathBuf> {
    name.as_str().filter(|name| Path::new(name).file_name() == Some(name.as_ref())).map(PathBuf::from)
}

/// Other Arrow files in such a folder are what `map` has cached.
fn saved_files(folder: &Path) -> Result<Vec<PathBuf>, BoxError> {
    let path_of = |file: &Value| Some(url::join(folder, &plain_name(&file["filename"])?));
    let files =
        json(folder, SAVED)?["_data_files"].as_array().and_then(|files| files.iter().map(path_of).collect());
    Ok(files.ok_or(format!("its {SAVED} lists no files"))?)
}

/// The `train` and the 8 of `train-00003-of-00008-0a1b.parquet`.
fn shard_name(path: &Path) -> Option<(&str, usize)> {
    let (before, after) = path.file_stem()?.to_str()?.split_once("-of-")?;
    let (split, number) = before.rsplit_once('-')?;
    number.parse::<usize>().ok().and(after.split('-').next()?.parse().ok()).map(|count| (split, count))
}

fn split_of(path: &Path) -> Option<String> {
    let text = path.to_string_lossy().to_lowercase();
    let known = text.split(|c: char| !c.is_ascii_alphabetic()).find(|word| SPLITS.contains(word));
    match shard_name(path).map(|(split, _)| split.to_lowercase()) {
        // The Hub's splits may be called `test_ood` or `unsupervised`.
        Some(split)
            if known.map_or(!["data", "part", "shard"].contains(&&*split), |word| split.contains(word)) =>
        {
            Some(split)
        }
        // A saved split, or a folder of MDS shards.
        _ if TableFormat::of_name(path).is_none() && !text.is_empty() => Some(text),
        _ => known.map(String::from),
    }
}

fn join(tables: Vec<(PathBuf, Layout)>) -> Result<Layout, BoxError> {
    let (names, mut layouts): (Vec<_>, Vec<_>) = tables.into_iter().unzip();
    // Hive's partitions, such as `year=2024`, are all one table.
    let is_partition = |folder: &&Path| folder.to_string_lossy().contains('=');
    let folders = BTreeSet::from_iter(
        names.iter().filter_map(|name| name.parent()).filter(|folder| !is_partition(folder)),
    );
    if folders.len() > 1 && split_of(&names[0]).is_some() {
        return Err(format!("it holds several data sets, in {folders:?}; give the folder of one").into());
    }
    if let Some((_, count)) =
        shard_name(&names[0]).filter(|&(_, count)| folders.len() == 1 && count != names.len())
    {
        return Err(format!(
            "it has {} files of a table in {count}; give a pattern to read only some",
            names.len()
        )
        .into());
    }
    if let [Layout::Mds(_)] = layouts[..] {
        return Ok(layouts.remove(0));
    }
    let files = |layout| {
        if let Layout::Files(files) = layout {
            Ok(files)
        } else {
            Err("it holds MDS shards beside other tables")
        }
    };
    Ok(Layout::Files(layouts.into_iter().map(files).collect::<Result<Vec<_>, _>>()?.concat()))
}
