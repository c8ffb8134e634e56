//! The good pictures, counted by class, format and size.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use crate::terminal::{count, printable};

/// Photographs may have thousands of sizes. The commonest are listed.
const LISTED_SIZES: usize = 10;

#[derive(Clone)]
pub struct Picture {
    pub label: i64,
    pub format: &'static str,
    pub width: usize,
    pub height: usize,
}

pub struct PictureCounts {
    /// By label. Empty where the labels are plain numbers.
    class_names: Vec<String>,
    classes: BTreeMap<i64, usize>,
    formats: BTreeMap<&'static str, usize>,
    sizes: BTreeMap<(usize, usize), usize>,
}

impl PictureCounts {
    pub fn new(class_names: Vec<String>) -> Self {
        // A class with no good picture is worth seeing.
        let classes = (0..class_names.len() as i64).map(|label| (label, 0)).collect();
        Self { class_names, classes, formats: BTreeMap::new(), sizes: BTreeMap::new() }
    }

    pub fn add(&mut self, picture: Picture) {
        *self.classes.entry(picture.label).or_default() += 1;
        *self.formats.entry(picture.format).or_default() += 1;
        *self.sizes.entry((picture.width, picture.height)).or_default() += 1;
    }

    fn class_name(&self, label: i64) -> String {
        let name = usize::try_from(label).ok().and_then(|place| self.class_names.get(place));
        name.map_or_else(|| label.to_string(), printable)
    }

    fn size_rows(&self) -> Vec<(String, usize)> {
        let text = |&(width, height): &(usize, usize)| format!("{width} x {height}");
        let mut sizes: Vec<_> = self.sizes.iter().collect();
        sizes.sort_by_key(|&(_, pictures)| Reverse(pictures));
        let (common, rare) = sizes.split_at(sizes.len().min(LISTED_SIZES));
        let mut rows: Vec<_> = common.iter().map(|&(size, &pictures)| (text(size), pictures)).collect();

        let by_area = rare.iter().map(|&(size, _)| (size.0 * size.1, size));
        if let Some(((_, least), (_, most))) = by_area.clone().min().zip(by_area.max()) {
            let others = count(rare.len(), "other size", "other sizes");
            let pictures = rare.iter().map(|&(_, pictures)| pictures).sum();
            rows.push((format!("{others}, from {} to {}", text(least), text(most)), pictures));
        }
        rows
    }
}

impl fmt::Display for PictureCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let classes = self.classes.iter().map(|(&label, &pictures)| (self.class_name(label), pictures));
        let formats = self.formats.iter().map(|(format, &pictures)| (format.to_string(), pictures));
        let tables = [
            ("class", classes.collect()),
            ("format", formats.collect()),
            ("size, width x height", self.size_rows()),
        ];
        for (heading, rows) in tables.iter().filter(|(_, rows)| !rows.is_empty()) {
            writeln!(f, "Good pictures by {heading}")?;
            rows.iter().try_for_each(|(name, pictures)| writeln!(f, "{pictures:9}  {name}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
