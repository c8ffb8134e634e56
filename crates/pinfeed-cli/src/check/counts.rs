//! The good pictures, counted by class, format and size.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use pinfeed::{BoxError, Context, Image};

use crate::terminal::{count, printable};

/// Photographs may have thousands of sizes. The commonest are listed.
pub const LISTED_SIZES: usize = 10;

#[derive(Clone)]
pub struct Picture {
    /// Its own, or those of its objects.
    pub labels: Vec<i64>,
    pub format: &'static str,
    pub width: usize,
    pub height: usize,
    /// Whether it is a JPEG with bytes that no pixel needs before its end marker.
    pub has_spare_bytes: bool,
}

impl Picture {
    /// Decodes all of `image`, to find any damage.
    pub fn decode(image: &Image, labels: Vec<i64>, ctx: &mut Context) -> Result<Self, BoxError> {
        image.to_pixels(ctx)?;
        let has_spare_bytes = image.spare_bytes(ctx) > 0;
        Ok(Self {
            labels,
            format: image.format(),
            width: image.width(),
            height: image.height(),
            has_spare_bytes,
        })
    }
}

pub struct PictureCounts {
    /// By label. Empty where the labels are plain numbers.
    class_names: BTreeMap<i64, String>,
    /// What has a label: "pictures" or "objects".
    labelled: &'static str,
    classes: BTreeMap<i64, usize>,
    formats: BTreeMap<&'static str, usize>,
    sizes: BTreeMap<(usize, usize), usize>,
}

impl PictureCounts {
    pub fn new(class_names: BTreeMap<i64, String>, labelled: &'static str) -> Self {
        // A class with no good picture is worth seeing.
        let classes = class_names.keys().map(|&label| (label, 0)).collect();
        Self { class_names, labelled, classes, formats: BTreeMap::new(), sizes: BTreeMap::new() }
    }

    pub fn add(&mut self, picture: Picture) {
        picture.labels.iter().for_each(|&label| *self.classes.entry(label).or_default() += 1);
        let format =
            if picture.has_spare_bytes { "JPEG, with spare bytes before its end" } else { picture.format };
        *self.formats.entry(format).or_default() += 1;
        *self.sizes.entry((picture.width, picture.height)).or_default() += 1;
    }

    fn class_name(&self, label: i64) -> String {
        self.class_names.get(&label).map_or_else(|| label.to_string(), printable)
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
            (self.labelled, "class", classes.collect()),
            ("pictures", "format", formats.collect()),
            ("pictures", "size, width x height", self.size_rows()),
        ];
        for (what, heading, rows) in tables.iter().filter(|(.., rows)| !rows.is_empty()) {
            writeln!(f, "Good {what} by {heading}")?;
            rows.iter().try_for_each(|(name, pictures)| writeln!(f, "{pictures:9}  {name}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
