//! Finding the pictures to train on, and those to hold out.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use pinfeed::prelude::*;
use pinfeed::{Image, Rng, Subset};

const TRAINING_NAMES: [&str; 2] = ["train", "training"];
const HELD_OUT_NAMES: [&str; 5] = ["val", "valid", "validation", "test", "testing"];

/// More would make the accuracy little surer, and the demo longer.
const MAX_HELD_OUT: usize = 10_000;

pub struct Pictures {
    pub classes: usize,
    pub train: Subset<(Image, i64)>,
    pub held_out: Subset<(Image, i64)>,
}

impl Pictures {
    /// Takes the folder's own division into parts if it has one, and otherwise holds out a fifth of each class.
    pub fn open(root: &Path) -> Result<Self> {
        let train_folder = find_part(root, &TRAINING_NAMES);
        let held_out_folder = train_folder.as_ref().and_then(|_| find_part(root, &HELD_OUT_NAMES));
        let all = ImageFolder::open(train_folder.as_deref().unwrap_or(root))?;
        let classes = all.classes().to_vec();
        let (train, held_out) = match held_out_folder {
            Some(folder) => {
                (at_most(usize::MAX, all)?, at_most(MAX_HELD_OUT, numbered_as(&classes, &folder)?)?)
            }
            None => {
                let labels = all.labels();
                let [train, held_out] = all.stratified_split(labels, [0.8, 0.2], 0)?;
                ensure!(!held_out.is_empty(), "{} has too few pictures to hold some out", root.display());
                (train, at_most(MAX_HELD_OUT, held_out)?)
            }
        };
        Ok(Self { classes: classes.len(), train, held_out })
    }
}

/// The subfolder with the first of `names`, in any letter case. It must hold folders itself: a `train`
/// full of pictures is a class of vehicle, and such a `test` has no labels.
fn find_part(root: &Path, names: &[&str]) -> Option<PathBuf> {
    let parts: Vec<_> = subfolders(root).filter(|part| subfolders(part).next().is_some()).collect();
    let named =
        |name| parts.iter().find(|part| part.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name)));
    names.iter().find_map(named).cloned()
}

/// None if `folder` cannot be read, which `ImageFolder` will then report.
fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    visible.map(|entry| entry.path()).filter(|path| path.is_dir())
}

/// The pictures in `folder` with the numbers of `classes`, of which it may lack some.
fn numbered_as(classes: &[String], folder: &Path) -> Result<impl Dataset<Item = (Image, i64)> + use<>> {
    let pictures = ImageFolder::open(folder)?;
    let number = |name: &String| {
        let unknown =
            || anyhow!("{} has the class {name:?}, which the training folder lacks", folder.display());
        classes.iter().position(|class| class == name).ok_or_else(unknown)
    };
    let numbers = pictures.classes().iter().map(number).collect::<Result<Vec<_>>>()?;
    Ok(pictures.map_items(move |(image, label)| (image, numbers[label as usize] as i64)))
}

/// `count` of the pictures, drawn at random, or all if there are no more.
fn at_most(count: usize, pictures: impl Dataset<Item = (Image, i64)>) -> Result<Subset<(Image, i64)>> {
    let mut indices: Vec<_> = (0..pictures.len()).collect();
    Rng::new(0).shuffle(&mut indices);
    indices.truncate(count);
    indices.sort_unstable();
    Ok(pictures.subset(indices)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::draw;

    /// A folder with 5 pictures of each of the 6 shapes in each of `parts`.
    fn drawn(parts: &[&str]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        parts.iter().for_each(|part| draw::class_folders(&root.path().join(part), 5, [64, 64]).unwrap());
        root
    }

    fn sizes(root: &Path) -> [usize; 3] {
        let pictures = Pictures::open(root).unwrap();
        [pictures.classes, pictures.train.len(), pictures.held_out.len()]
    }

    #[test]
    fn a_folders_own_parts_are_used_and_otherwise_a_fifth_is_held_out() {
        assert_eq!(sizes(drawn(&[""]).path()), [6, 24, 6]);
        assert_eq!(sizes(drawn(&["train"]).path()), [6, 24, 6]);
        assert_eq!(sizes(drawn(&["train", "test"]).path()), [6, 30, 30]);
        assert_eq!(sizes(drawn(&["Train", "VAL"]).path()), [6, 30, 30]);
    }

    #[test]
    fn a_class_may_be_called_train() {
        let root = drawn(&[""]);
        fs::rename(root.path().join("disc"), root.path().join("train")).unwrap();
        assert_eq!(sizes(root.path()), [6, 24, 6]);
    }

    #[test]
    fn held_out_classes_are_matched_by_name() {
        let root = drawn(&["train", "val"]);
        fs::remove_dir_all(root.path().join("val/cross")).unwrap();
        assert_eq!(Pictures::open(root.path()).unwrap().held_out.get(0).unwrap().1, 1);

        fs::rename(root.path().join("val/disc"), root.path().join("val/oval")).unwrap();
        assert!(Pictures::open(root.path()).err().unwrap().to_string().contains("\"oval\""));
    }
}
