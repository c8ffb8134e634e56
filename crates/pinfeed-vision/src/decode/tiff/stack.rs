//! The pages of a TIFF that together are one raster.

use pinfeed_core::BoxError;

use super::page::{MAX_BANDS, Page};
use super::tags::{self, BY_PAGES, Tags, damaged, unread};

/// The bits of [`tags::SUBFILE_TYPE`] for a smaller copy of another page, and for its transparency.
const OVERVIEW_OR_MASK: usize = 0b101;

impl Page {
    /// The first page, and the later ones of its size, type and bands. A microscope has one for each channel.
    ///
    /// It is an error if the file ends before any of their chunks.
    pub fn stack(file: &[u8]) -> Result<Vec<Self>, BoxError> {
        let mut tags = Tags::first(file)?;
        tags.check_is_flat()?;
        let promised = imagej_pages(tags);
        let (mut pages, mut unspent) = (vec![Self::of(tags)?], file.len());
        // A sound file has room for all that it lists, and any other is not followed for long.
        let mut spend = |bytes: usize| {
            unspent = unspent.checked_sub(bytes).ok_or_else(|| damaged("its pages overlap"))?;
            Ok::<_, BoxError>(())
        };
        while let Some(next) = tags.next()? {
            tags = next;
            spend(tags.0.field_bytes() + 1)?;
            let first = &pages[0];
            if tags.number(tags::SUBFILE_TYPE)?.unwrap_or(0) & OVERVIEW_OR_MASK > 0
                || (tags.number(tags::HEIGHT)?, tags.number(tags::WIDTH)?)
                    != (Some(first.height), Some(first.width))
            {
                continue;
            }
            let page = Self::of(tags)?;
            spend(page.chunk_count() + page.bands)?;
            if (page.packing.dtype, page.bands) == (first.packing.dtype, first.bands) {
                pages.push(page);
            }
            if pages.len() * pages[0].bands > MAX_BANDS {
                return Err(format!("the TIFF's pages have more than {MAX_BANDS} bands between them").into());
            }
        }
        if let Some(promised) = promised.filter(|&promised| pages.len() == 1 && promised > pages[0].bands) {
            return Err(unread(
                format!("is a stack of {promised} pictures that lists only the first"),
                BY_PAGES,
            ));
        }
        pages.iter().try_for_each(|page| page.check_is_whole(file))?;
        Ok(pages)
    }

    /// So that a cut file is an error whichever chunks are read.
    fn check_is_whole(&self, file: &[u8]) -> Result<(), BoxError> {
        for chunk in 0..self.chunk_count() {
            if self.extent(file, chunk)?.is_some_and(|(offset, len)| offset.saturating_add(len) > file.len())
            {
                return Err(damaged("it ends among its pixels"));
            }
        }
        Ok(())
    }
}

/// How many pictures ImageJ says that its stack has. It gives a very large one a single page.
fn imagej_pages(tags: Tags<'_>) -> Option<usize> {
    let description = tags.bytes(tags::DESCRIPTION).ok()??.strip_prefix(b"ImageJ=")?;
    let count = description.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"images="))?;
    str::from_utf8(count).ok()?.parse().ok()
}
