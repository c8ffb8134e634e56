//! Reading one annotation, when its sample is loaded.

use std::sync::Arc;

use pinfeed_core::Error;
use pinfeed_files::{Blob, Bytes};

use super::catalog::{Annotation, Catalog};
use super::entries::Id;
use super::json::{Cursor, Value};
use crate::BoxFormat;
use crate::annotation::{Object, Runs, check_in_picture};

pub enum Content {
    Object(Object),
    Caption(String),
}

/// An annotation, and the picture that it belongs to.
#[derive(Clone)]
pub struct Entry {
    pub file: Blob,
    pub annotation: Annotation,
    pub text: Bytes,
    pub size: (usize, usize),
}

impl Entry {
    pub fn read(&self, catalog: &Catalog) -> Result<Content, String> {
        let Annotation { entry, label, is_crowd, .. } = self.annotation;
        let [id, category, caption, bbox, area, keypoints, segmentation] = Cursor::new(&self.text)
            .members(["id", "category_id", "caption", "bbox", "area", "keypoints", "segmentation"])?;
        let label = match (label, category, caption) {
            (Some(label), ..) => label,
            (None, Some(category), _) => {
                return Err(format!("its category {category} is not among the `categories`"));
            }
            (None, None, Some(caption)) => return Ok(Content::Caption(caption.text()?.into())),
            (None, None, None) => return Err("it has no `category_id`, and no `caption`".into()),
        };
        let mirror_order =
            catalog.category(label).map(|category| category.mirror_order.clone()).unwrap_or_default();
        let keypoints = read_keypoints(keypoints, mirror_order.len(), catalog.points)?;
        let values = match numbers("bbox", bbox)?[..] {
            [x, y, width, height] => [x, y, width, height],
            [] => self.bounds(&keypoints)?,
            ref values => return Err(format!("its `bbox` has {} numbers, and not 4", values.len())),
        };
        let corners = check_in_picture(BoxFormat::Xywh.corners(values, self.size)?, self.size)?;
        let area =
            area.and_then(Value::number).filter(|area| area.is_finite()).unwrap_or(values[2] * values[3]);
        let this = self.clone();
        Ok(Content::Object(Object {
            corners,
            label,
            id: Id::of(id).number().unwrap_or(entry as i64),
            area: area as f32,
            is_crowd,
            is_masked: segmentation.is_some_and(|value| value.0.iter().any(u8::is_ascii_alphanumeric)),
            mask: Some(Arc::new(move || {
                let runs = this.segmentation().and_then(|runs| runs.ok_or("it has no `segmentation`".into()));
                runs.map_err(|cause| this.blame(&cause))
            })),
            keypoints,
            mirror_order,
        }))
    }

    /// An error that names the file and this entry.
    pub fn blame(&self, cause: &str) -> Error {
        let id = Cursor::new(&self.text).members(["id"]).ok().and_then(|[id]| id);
        let id = id.map(|id| format!(" (id {id})")).unwrap_or_default();
        self.file.error(format!("annotations[{}]{id}: {cause}", self.annotation.entry))
    }

    /// The box of an object that states none: that of its mask, or else of its keypoints.
    fn bounds(&self, keypoints: &[[f32; 3]]) -> Result<[f64; 4], String> {
        if let Some([x, y]) = self.segmentation()?.and_then(|runs| runs.bounds(self.size.0)) {
            return Ok([x.start, y.start, x.end - x.start, y.end - y.start].map(f64::from));
        }
        let ends = |axis: usize| {
            let places = keypoints.iter().filter(|point| point[2] > 0.0).map(|point| f64::from(point[axis]));
            places.clone().reduce(f64::min).zip(places.reduce(f64::max))
        };
        let ((left, right), (top, bottom)) =
            ends(0).zip(ends(1)).ok_or("it has no `bbox`, and no mask or keypoints to take one from")?;
        Ok([left, top, (right - left).max(1.0), (bottom - top).max(1.0)])
    }

    fn segmentation(&self) -> Result<Option<Runs>, String> {
        let [Some(segmentation)] = Cursor::new(&self.text).members(["segmentation"])? else {
            return Ok(None);
        };
        let read = if segmentation.is_list() { read_polygons } else { read_run_lengths };
        read(segmentation, self.size).map_err(|cause| format!("its `segmentation`: {cause}"))
    }
}

fn numbers(name: &str, list: Option<Value<'_>>) -> Result<Vec<f64>, String> {
    list.map_or(Ok(Vec::new()), Value::numbers).map_err(|cause| format!("its `{name}`: {cause}"))
}

/// The object's category has `named` points, and a batch has room for `most`.
fn read_keypoints(list: Option<Value<'_>>, named: usize, most: usize) -> Result<Vec<[f32; 3]>, String> {
    let numbers = numbers("keypoints", list)?;
    match numbers.as_chunks::<3>() {
        (points, [])
            if points.is_empty() || points.len() == named || (named == 0 && points.len() <= most) =>
        {
            Ok(points.iter().map(|point| point.map(|number| number as f32)).collect())
        }
        _ => Err(format!(
            "its `keypoints` have {} numbers, and not x, y and a visibility for each of {} points",
            numbers.len(),
            if named > 0 { named } else { most }
        )),
    }
}

fn read_polygons(list: Value<'_>, size: (usize, usize)) -> Result<Option<Runs>, String> {
    // Some tools leave out the outer list of a single polygon.
    let is_nested = list.0[1..].trim_ascii_start().starts_with(b"[");
    let polygons = if is_nested { list.list(Value::numbers)? } else { vec![list.numbers()?] };
    if polygons.iter().all(Vec::is_empty) { Ok(None) } else { Runs::of_polygons(&polygons, size).map(Some) }
}

fn read_run_lengths(object: Value<'_>, (height, width): (usize, usize)) -> Result<Option<Runs>, String> {
    let [Some(counts), stated] = Cursor::new(object.0).members(["counts", "size"])? else {
        return Err("it is neither a list of polygons nor an object with `counts`".into());
    };
    if let Some(stated) = stated
        && stated.numbers()? != [height as f64, width as f64]
    {
        return Err(format!(
            "its `size` is {stated}, and the picture's height and width are [{height}, {width}]"
        ));
    }
    if counts.is_text() {
        return Runs::of_compressed(counts.text()?.as_bytes(), (height, width)).map(Some);
    }
    let length = |count: Value<'_>| {
        let whole = count.number().filter(|&number| number == f64::from(number as u32));
        whole.map(|number| number as u32).ok_or_else(|| format!("{count} is not the length of a run"))
    };
    Runs::of_counts(&counts.list(length)?, (height, width)).map(Some)
}
