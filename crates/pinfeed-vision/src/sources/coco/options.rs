//! The settings of a COCO data set.

use pinfeed_files::Storage;

/// How to open a COCO file. It comes from [`Coco::options`](crate::Coco::options).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CocoOptions {
    pub(super) contiguous_labels: bool,
    pub(super) drop_bad_objects: bool,
    pub(super) upright: bool,
    pub(super) storage: Storage,
}

impl CocoOptions {
    /// Whether labels count the categories from 0, in the order of their ids: `false` by default, when a label is the
    /// category's id. Ids that are text are always counted.
    pub fn contiguous_labels(self, contiguous_labels: bool) -> Self {
        Self { contiguous_labels, ..self }
    }

    /// Whether to leave out an annotation with a malformed box, an unknown category or an unlisted picture: `false` by
    /// default, when it makes its sample a fault.
    pub fn drop_bad_objects(self, drop_bad_objects: bool) -> Self {
        Self { drop_bad_objects, ..self }
    }

    /// Whether every picture was labelled as its EXIF orientation turns it, and is to arrive so: `false` by default, when
    /// only those are turned whose stated size is the turned one.
    pub fn upright(self, upright: bool) -> Self {
        Self { upright, ..self }
    }

    /// Where the pictures are kept. If they are preloaded, so is the annotation file.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }
}
