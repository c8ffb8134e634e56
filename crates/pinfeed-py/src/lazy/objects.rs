//! A picture's objects, and what is left of them after its transforms.

use std::collections::HashMap;

use numpy::{
    AllowTypeChange, PyArray1, PyArray2, PyArray3, PyArrayLikeDyn, PyArrayMethods, PyUntypedArrayMethods,
};
use pinfeed::{BoxFormat, Error, IouCrop};
use pyo3::prelude::*;

use super::masks::MaskStack;
use super::raster::Followed;
use crate::error::Result;
use crate::picture::{PyPicture, drawing};

type Numbers<'py> = PyArrayLikeDyn<'py, f32, AllowTypeChange>;

/// The objects in `image`, as they were labelled.
///
/// `boxes` is `[K, 4]`, in the `format` "xyxy", "xywh", "cxcywh" or "normalized_cxcywh". `keypoints` is `[K, P, 3]`, of
/// x, y and visibility. Those whose `keypoint_names` differ only in left and right change places in a mirror image.
#[pyclass(frozen, module = "pinfeed")]
pub struct Objects(pub pinfeed::Objects);

#[pymethods]
impl Objects {
    #[new]
    #[pyo3(signature = (image, boxes, labels, *, format, masks = None, keypoints = None, keypoint_names = None))]
    fn new(
        image: Followed,
        boxes: Numbers<'_>,
        labels: Vec<i64>,
        format: &str,
        masks: Option<PyRef<'_, MaskStack>>,
        keypoints: Option<Numbers<'_>>,
        keypoint_names: Option<Vec<String>>,
    ) -> Result<Self> {
        let boxes = rows_of(&boxes, "`boxes`", &[labels.len(), 4])?;
        let count = labels.len();
        let mut objects =
            pinfeed::Objects::new(image.image(), format_named(format)?, boxes.into_iter().zip(labels))?;
        if let Some(masks) = masks {
            objects = objects.with_masks((*masks.0).clone())?;
        }
        if let Some(points) = keypoints {
            let unnamed = || vec![String::new(); points.shape().get(1).copied().unwrap_or(0)];
            let names = keypoint_names.unwrap_or_else(unnamed);
            objects = objects
                .with_keypoints(&rows_of(&points, "`keypoints`", &[count, names.len(), 3])?, &names)?;
        }
        Ok(Self(objects))
    }

    /// Without those that are marked as crowds.
    fn without_crowds(&self) -> Self {
        Self(self.0.clone().without_crowds())
    }

    /// Those that have a mask.
    fn only_masked(&self) -> Self {
        Self(self.0.clone().only_masked())
    }

    /// Those whose labels are keys of the dict, with its values as their labels.
    fn relabel(&self, labels: HashMap<i64, i64>) -> Self {
        Self(self.0.clone().relabel(|label| labels.get(&label).copied()))
    }

    /// Those that still show after the transforms that `image` has been given, where they now are.
    fn follow(&self, image: Followed) -> Result<Targets> {
        Ok(Targets(self.0.follow(image.image())?))
    }

    /// The picture's id in its COCO file.
    #[getter]
    fn image_id(&self) -> i64 {
        self.0.image_id()
    }

    /// The picture's captions in its COCO file.
    #[getter]
    fn captions(&self) -> Vec<String> {
        self.0.captions().into()
    }

    fn _iou_crop(
        &self,
        py: Python<'_>,
        picture: &PyPicture,
        scale: [f64; 2],
        ratio: [f64; 2],
        overlaps: Vec<f64>,
        trials: usize,
    ) -> Result<(PyPicture, Self)> {
        let (mut picture, mut objects) = (picture.0.clone(), self.0.clone());
        let settings = IouCrop::default().scale(scale[0]..=scale[1]).ratio(ratio[0]..=ratio[1]);
        let settings = settings.overlaps(overlaps).trials(trials);
        picture.image =
            drawing(py, |ctx| picture.image.clone().random_iou_crop_with(&mut objects, &settings, ctx))?;
        Ok((PyPicture(picture), Self(objects)))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("Objects({:?})", self.0)
    }
}

/// The objects that are left after a picture's transforms. Each method gives one field, with a row for each object.
#[pyclass(frozen, module = "pinfeed")]
pub struct Targets(pinfeed::Targets);

#[pymethods]
impl Targets {
    /// float32 `[K, 4]`, in a format that `Objects` takes.
    #[pyo3(signature = (format = "xyxy"))]
    fn boxes<'py>(&self, py: Python<'py>, format: &str) -> Result<Bound<'py, PyArray2<f32>>> {
        let boxes = self.0.boxes_as(format_named(format)?);
        Ok(PyArray1::from_slice(py, boxes.as_slice().as_flattened()).reshape([self.0.len(), 4])?)
    }

    /// int64 `[K]`.
    fn labels<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_vec(py, self.0.labels())
    }

    /// int64 `[K]`: the annotations' ids, or else the objects' places as they were given.
    fn ids<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_vec(py, self.0.ids())
    }

    /// float32 `[K]`, in the original picture.
    fn areas<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        PyArray1::from_vec(py, self.0.areas())
    }

    /// bool `[K]`.
    fn crowds<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        PyArray1::from_vec(py, self.0.crowds())
    }

    /// uint8 `[K, H, W]`, which the workers draw.
    fn masks(&self, py: Python<'_>) -> Result<Py<MaskStack>> {
        MaskStack::of(py, py.detach(|| self.0.masks())?)
    }

    /// float32 `[K, P, 3]`: x, y and visibility, or zeros for a point that is unlabelled or lost.
    fn keypoints<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray3<f32>>> {
        let points = self.0.keypoints();
        let shape: [usize; 3] =
            pinfeed::Field::shape(&points).as_ref().try_into().expect("they have three axes");
        Ok(PyArray1::from_slice(py, points.as_slice().as_flattened()).reshape(shape)?)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

/// `[]` is taken for no rows, whatever the other axes.
fn rows_of<const N: usize>(array: &Numbers<'_>, name: &str, shape: &[usize]) -> Result<Vec<[f32; N]>> {
    if array.shape() != shape && !(array.is_empty() && shape[0] == 0) {
        return Err(Error::argument(format!(
            "{name} must have the shape {shape:?}, and has {:?}",
            array.shape()
        ))
        .into());
    }
    Ok(Vec::from_iter(array.as_array().iter().copied()).as_chunks().0.into())
}

fn format_named(name: &str) -> Result<BoxFormat> {
    match &*name.to_ascii_lowercase() {
        "xyxy" => Ok(BoxFormat::Xyxy),
        "xywh" => Ok(BoxFormat::Xywh),
        "cxcywh" => Ok(BoxFormat::Cxcywh),
        "normalized_cxcywh" => Ok(BoxFormat::NormalizedCxcywh),
        _ => {
            let known = r#""xyxy", "xywh", "cxcywh" or "normalized_cxcywh""#;
            Err(Error::argument(format!("a box's format is {known}, not {name:?}")).into())
        }
    }
}
