//! Reading the pictures of a list of files, other than those that the loader's cache holds.

use pinfeed_core::Result;
use pinfeed_files::{FileList, ListedFiles};

use crate::Image;
use crate::extension::{Key, ThreadCache};

pub(super) fn picture(files: &FileList, index: usize) -> Result<Image> {
    Image::from_file(&files.path(index), || files.stamp(index), || files.read(index))
}

/// As [`picture`], with errors that name the manifest's line.
pub(super) fn listed_picture(listed: &ListedFiles, index: usize) -> Result<Image> {
    Image::from_file(&listed.files().path(index), || listed.files().stamp(index), || listed.read(index))
}

pub(super) fn will_need(files: &FileList, indices: &[usize]) {
    let cache = ThreadCache::current();
    files.will_need_unless(indices, |stamp| {
        cache.as_ref().is_some_and(|cache| cache.holds(Key::of_stamp(stamp, 0)))
    });
}
