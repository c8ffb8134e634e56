//! What opening a file takes from each entry of its three lists.

use std::fmt;

use super::json::{Cursor, Stop, Value};

/// The most keypoints that an object may have.
const MAX_KEYPOINTS: usize = u16::MAX as usize;

/// `7`, `7.0` and `"7"` are one id, as files mix them. `"007"` is another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Id {
    Number(i64),
    Text(Box<str>),
    Missing,
}

impl Id {
    pub fn of(value: Option<Value<'_>>) -> Self {
        let Some(value) = value else { return Self::Missing };
        let text = value.text_or_source();
        match text.strip_suffix(".0").filter(|_| !value.is_text()).unwrap_or(&text).parse::<i64>() {
            Ok(number) if !value.is_text() || number.to_string() == text => Self::Number(number),
            _ => Self::Text(text.into()),
        }
    }

    pub fn number(&self) -> Option<i64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Missing => f.write_str("null"),
        }
    }
}

pub struct ImageEntry {
    pub id: Id,
    /// The error is why it has none.
    pub name: Result<String, String>,
    /// The height and the width, each 0 if it is not stated.
    pub size: [f32; 2],
}

impl ImageEntry {
    pub fn read(cursor: &mut Cursor<'_>) -> Result<Self, Stop> {
        let [id, name, url, height, width] =
            cursor.members(["id", "file_name", "coco_url", "height", "width"])?;
        let name = match (name, url) {
            (Some(name), _) => {
                name.text().map(Into::into).map_err(|cause| format!("its `file_name` {cause}"))
            }
            // LVIS has only this, which ends in the folder and the name.
            (None, Some(url)) => url
                .text()
                .map(|url| url[url.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1)..].into()),
            (None, None) => Err("it has no `file_name`".into()),
        };
        let side =
            |side: Option<Value<'_>>| side.and_then(Value::number).map_or(0.0, |side| side.max(0.0) as f32);
        Ok(Self { id: Id::of(id), name, size: [height, width].map(side) })
    }
}

pub struct CategoryEntry {
    pub id: Id,
    pub name: String,
    pub keypoints: Vec<String>,
}

impl CategoryEntry {
    pub fn read(cursor: &mut Cursor<'_>) -> Result<Self, Stop> {
        let [id, name, keypoints] = cursor.members(["id", "name", "keypoints"])?;
        let text = |value: Value<'_>| {
            if value.is_text() { value.text().map(Into::into) } else { Ok(value.to_string()) }
        };
        let id = Id::of(id);
        let name = name.map_or_else(|| Ok(id.to_string()), text).map_err(Stop::Bad)?;
        let keypoints = keypoints.map_or(Ok(Vec::new()), |names| names.list(text)).map_err(Stop::Bad)?;
        if keypoints.len() > MAX_KEYPOINTS {
            return Err(Stop::Bad(format!("it names more than {MAX_KEYPOINTS} keypoints")));
        }
        Ok(Self { id, name, keypoints })
    }
}

/// Where an annotation is, and whose it is. The rest is read when its sample is loaded.
#[derive(Debug, PartialEq)]
pub struct AnnotationEntry {
    pub image: Id,
    pub category: Id,
    pub start: u64,
    pub len: u32,
    pub points: u16,
    pub is_crowd: bool,
}

impl AnnotationEntry {
    /// `cursor` begins with the entry, which is at `start` in the file.
    pub fn read(cursor: &mut Cursor<'_>, start: u64) -> Result<Self, Stop> {
        let [image, category, crowd, keypoints, segments] =
            cursor.members(["image_id", "category_id", "iscrowd", "keypoints", "segments_info"])?;
        if segments.is_some() {
            let cause = "these are panoptic annotations, whose masks are PNG files; \
                         open those with `MaskFolder`, and call `Mask::panoptic`";
            return Err(Stop::Bad(cause.into()));
        }
        let commas = keypoints.map_or(0, |points| points.0.iter().filter(|&&byte| byte == b',').count());
        let is_set = |flag: Value<'_>| match flag.number() {
            Some(number) => number > 0.0,
            None => flag.text_or_source().eq_ignore_ascii_case("true"),
        };
        Ok(Self {
            image: Id::of(image),
            category: Id::of(category),
            start,
            len: cursor.at as u32,
            points: ((commas + 1) / 3).min(MAX_KEYPOINTS) as u16,
            is_crowd: crowd.is_some_and(is_set),
        })
    }
}
