//! A COCO file's entries, sorted into samples.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::entries::{CategoryEntry, Id, ImageEntry};
use super::scan::Lists;
use crate::annotation::mirror_order;

/// One of the `categories` of a COCO file.
#[derive(Clone, Debug)]
pub struct CocoCategory {
    id: Id,
    label: i64,
    name: String,
    keypoints: Vec<String>,
    pub(super) mirror_order: Arc<[usize]>,
}

impl CocoCategory {
    /// The label that its objects get.
    pub fn label(&self) -> i64 {
        self.label
    }

    /// Its id in the file.
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of its keypoints.
    pub fn keypoints(&self) -> &[String] {
        &self.keypoints
    }
}

pub struct Picture {
    pub id: Id,
    /// Its place in `images`. `None` for an id that only annotations have.
    pub entry: Option<usize>,
    pub size: [f32; 2],
    /// Why it names no file.
    pub fault: Option<Box<str>>,
    annotations: Range<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Annotation {
    pub start: u64,
    pub len: u32,
    /// Its place in `annotations`.
    pub entry: usize,
    /// `None` if it has no category, or an unknown one.
    pub label: Option<i64>,
    pub is_crowd: bool,
}

pub struct Catalog {
    /// By id, and then those that are not listed.
    pub pictures: Vec<Picture>,
    /// By id, and so by label.
    pub categories: Vec<CocoCategory>,
    /// By picture, and then in the file's order.
    annotations: Vec<Annotation>,
    /// How many keypoints each object has in a batch.
    pub points: usize,
}

impl Catalog {
    /// Also gives each picture's file name, which is empty if it has none.
    pub fn new(
        lists: Lists,
        contiguous_labels: bool,
        keeps_strays: bool,
    ) -> Result<(Self, Vec<String>), String> {
        let categories = categories(lists.categories, contiguous_labels)?;
        let (mut pictures, mut names) = pictures(lists.images)?;
        let mut places: HashMap<_, _> = pictures.iter().map(|picture| picture.id.clone()).zip(0..).collect();
        let label_of = |id: &Id| match categories.binary_search_by(|category| category.id.cmp(id)) {
            Ok(place) => Some(categories[place].label),
            Err(_) => id.number().filter(|_| categories.is_empty()),
        };

        let (mut owned, mut most_points) =
            (Vec::with_capacity(lists.annotations.iter().map(Vec::len).sum()), 0);
        for (entry, found) in lists.annotations.into_iter().flatten().enumerate() {
            let place = match places.get(&found.image) {
                Some(&place) => place,
                None if !keeps_strays => continue,
                // A sample of its own, which fails, so that the fault policy decides.
                None => {
                    places.insert(found.image.clone(), pictures.len());
                    pictures.push(Picture {
                        id: found.image,
                        entry: None,
                        size: [0.0; 2],
                        fault: None,
                        annotations: 0..0,
                    });
                    names.push(String::new());
                    pictures.len() - 1
                }
            };
            most_points = most_points.max(found.points.into());
            pictures[place].annotations.end += 1;
            let (start, len, is_crowd) = (found.start, found.len, found.is_crowd);
            owned.push((place, Annotation { start, len, entry, label: label_of(&found.category), is_crowd }));
        }

        let mut start = 0;
        for Picture { annotations, .. } in &mut pictures {
            (*annotations, start) = (start..start, start + annotations.len());
        }
        let mut annotations = vec![Annotation::default(); owned.len()];
        for (place, annotation) in owned {
            annotations[pictures[place].annotations.end] = annotation;
            pictures[place].annotations.end += 1;
        }
        let named_points =
            categories.iter().map(|category| category.keypoints.len()).max().filter(|&most| most > 0);
        Ok((Self { pictures, categories, annotations, points: named_points.unwrap_or(most_points) }, names))
    }

    pub fn annotations_of(&self, index: usize) -> &[Annotation] {
        &self.annotations[self.pictures[index].annotations.clone()]
    }

    pub fn category(&self, label: i64) -> Option<&CocoCategory> {
        self.categories
            .binary_search_by_key(&label, CocoCategory::label)
            .ok()
            .map(|place| &self.categories[place])
    }
}

/// The entries of the list `name` by id, each with its place. An id that is missing or ambiguous is an error.
fn by_id<T>(
    name: &str,
    entries: Vec<T>,
    id: impl Fn(&T) -> &Id,
    is_same: impl Fn(&T, &T) -> bool,
) -> Result<Vec<(usize, T)>, String> {
    if let Some(place) = entries.iter().position(|entry| *id(entry) == Id::Missing) {
        return Err(format!("{name}[{place}] has no `id`"));
    }
    let mut entries = Vec::from_iter(entries.into_iter().enumerate());
    entries.sort_unstable_by(|(first, a), (second, b)| (id(a), first).cmp(&(id(b), second)));
    // Merging two files repeats entries.
    entries.dedup_by(|(_, a), (_, b)| id(a) == id(b) && is_same(a, b));
    match entries.windows(2).find(|pair| id(&pair[0].1) == id(&pair[1].1)) {
        Some([(first, entry), (second, _)]) => {
            Err(format!("{name}[{first}] and {name}[{second}] differ, and both have the id {}", id(entry)))
        }
        _ => Ok(entries),
    }
}

fn categories(entries: Vec<CategoryEntry>, contiguous_labels: bool) -> Result<Vec<CocoCategory>, String> {
    if contiguous_labels && entries.is_empty() {
        return Err("it lists no `categories`, so they cannot be numbered".into());
    }
    let keeps_ids = !contiguous_labels && entries.iter().all(|entry| entry.id.number().is_some());
    let category = |(rank, (_, CategoryEntry { id, name, keypoints }))| {
        let label = id.number().filter(|_| keeps_ids).unwrap_or(rank);
        CocoCategory { id, label, name, mirror_order: mirror_order(&keypoints).into(), keypoints }
    };
    Ok((0..)
        .zip(by_id("categories", entries, |entry| &entry.id, |a, b| a.name == b.name)?)
        .map(category)
        .collect())
}

fn pictures(entries: Vec<ImageEntry>) -> Result<(Vec<Picture>, Vec<String>), String> {
    let picture = |(entry, ImageEntry { id, name, size })| {
        let fault = name.as_ref().err().map(|fault| fault.as_str().into());
        (Picture { id, entry: Some(entry), size, fault, annotations: 0..0 }, name.unwrap_or_default())
    };
    Ok(by_id("images", entries, |entry| &entry.id, |a, b| a.name == b.name)?.into_iter().map(picture).unzip())
}
