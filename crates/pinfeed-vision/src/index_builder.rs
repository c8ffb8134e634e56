//! Building an index file from a data set.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fmt, fs, io, thread};

use pinfeed_core::internal::sample_error;
use pinfeed_core::{BoxError, Dataset, Error, ErrorKind, Result, Rng};
use pinfeed_jpeg::Decoder;
use rayon::ThreadPoolBuilder;
use tempfile::NamedTempFile;

use crate::Image;
use crate::decode::PixelSource;
use crate::extension::{DEFAULT_INDEX_BUDGET, DEFAULT_MAX_PIXELS, LearnedIndex};
use crate::geometry::check_pixels;
use crate::memory::with_memory;

/// Samples are read in runs of neighbours, which suits a disk. The runs are shuffled, so that the
/// files met so far tell the size of those to come.
const RUN: usize = 8;

/// Builds the seek index of a data set's JPEGs into a file, for all ranks and later runs to map.
///
/// ```no_run
/// # use pinfeed_vision::{Image, IndexBuilder};
/// # let dataset = pinfeed_core::IntoDataset::into_dataset(Vec::<(Image, i64)>::new());
/// let summary = IndexBuilder::new().write(&dataset, |(image, _label)| [image], "train.index")?;
/// println!("{} files indexed, {} bad", summary.indexed, summary.bad.len());
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[must_use]
pub struct IndexBuilder<'a> {
    budget: u64,
    max_pixels: u64,
    workers: usize,
    progress: Box<dyn Fn(usize) + Sync + 'a>,
}

/// What [`IndexBuilder::write`] found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct IndexSummary {
    /// The images that have entries. Files with the same content share theirs.
    pub indexed: usize,
    /// The JPEGs for which the budget had no room.
    pub over_budget: usize,
    /// The images that cannot be sought in: other formats, and CMYK and other rare JPEGs.
    /// Only their headers were checked.
    pub not_seekable: usize,
    /// The samples that could not be read, or whose JPEG is damaged, in order.
    pub bad: Vec<Error>,
    /// The size of the index file.
    pub bytes: u64,
}

impl Default for IndexBuilder<'_> {
    fn default() -> Self {
        let workers = thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            budget: DEFAULT_INDEX_BUDGET,
            max_pixels: DEFAULT_MAX_PIXELS,
            workers,
            progress: Box::new(|_| ()),
        }
    }
}

impl fmt::Debug for IndexBuilder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IndexBuilder").field("budget", &self.budget).finish_non_exhaustive()
    }
}

impl<'a> IndexBuilder<'a> {
    /// A builder with a budget of 1 GiB, and a worker for each core.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most bytes that the file may have.
    pub fn budget(self, bytes: u64) -> Self {
        Self { budget: bytes, ..self }
    }

    /// The most pixels that an image may have; by default 2^28. A larger one is a bad sample.
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { max_pixels, ..self }
    }

    /// The number of threads, of which there is always at least one.
    pub fn num_workers(self, workers: usize) -> Self {
        Self { workers: workers.max(1), ..self }
    }

    /// Has the workers call `progress` with the number of samples done, every few samples.
    pub fn on_progress(self, progress: impl Fn(usize) + Sync + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Indexes the images that `images_of` finds in each sample, and replaces `path` in one step.
    ///
    /// Bad samples do not stop it: they are left out, and listed in the summary. It replaces whatever is at `path`.
    pub fn write<D: Dataset + ?Sized, I: IntoIterator<Item = Image>>(
        self,
        dataset: &D,
        images_of: impl Fn(D::Item) -> I + Sync,
        path: impl AsRef<Path>,
    ) -> Result<IndexSummary> {
        let path = path.as_ref();
        let Some(index) = LearnedIndex::new(self.budget, dataset.len()).map_err(Error::argument)? else {
            return Err(Error::argument(format!("an index budget of {} bytes holds nothing", self.budget)));
        };
        // Made first, so that a path that cannot be written fails before the long part.
        let draft = draft_beside(path).map_err(|cause| Error::file(path, cause))?;
        let mut summary = self.survey(dataset, &images_of, &index)?;
        let save = || {
            index.write(io::BufWriter::new(draft.as_file()))?;
            draft.as_file().sync_all()?;
            Ok::<_, io::Error>(draft.persist(path)?.metadata()?.len())
        };
        summary.bytes = save().map_err(|cause| Error::file(path, cause))?;
        Ok(summary)
    }

    fn survey<D: Dataset + ?Sized, I: IntoIterator<Item = Image>>(
        &self,
        dataset: &D,
        images_of: &(impl Fn(D::Item) -> I + Sync),
        index: &LearnedIndex,
    ) -> Result<IndexSummary> {
        let (mut runs, run_count) = (Vec::new(), dataset.len().div_ceil(RUN));
        runs.try_reserve_exact(run_count)
            .map_err(|_| Error::argument(format!("no memory to index {} samples", dataset.len())))?;
        runs.extend((0..dataset.len()).step_by(RUN));
        Rng::new(0).shuffle(&mut runs);
        let pool = ThreadPoolBuilder::new().num_threads(self.workers.min(run_count).max(1)).build();
        let (next_run, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        // Not `par_iter`: a `get` that holds a lock and waits in rayon could be handed a run that needs it.
        let parts = pool.map_err(|cause| Error::new(ErrorKind::Device, cause))?.broadcast(|_| {
            let (mut decoder, mut summary) = (Decoder::new(), IndexSummary::default());
            while let Some(&first) = runs.as_slice().get(next_run.fetch_add(1, Relaxed)) {
                let run = first..dataset.len().min(first + RUN);
                for sample in run.clone() {
                    let add = |image: Image| {
                        self.add(image.source(), index, &mut decoder, &mut summary)
                            .map_err(|cause| image.blame(cause))
                    };
                    let add_all = || images_of(dataset.get(sample)?).into_iter().try_for_each(add);
                    let (kind, cause) = match catch_unwind(AssertUnwindSafe(add_all)) {
                        Ok(Ok(())) => continue,
                        Ok(Err(cause)) => (ErrorKind::Sample, cause),
                        Err(_) => (ErrorKind::Panic, "the data set panicked".into()),
                    };
                    summary.bad.push(sample_error(dataset, sample, kind, cause));
                }
                (self.progress)(done.fetch_add(run.len(), Relaxed) + run.len());
            }
            summary
        });
        let mut total = IndexSummary::default();
        for part in parts {
            total.indexed += part.indexed;
            total.over_budget += part.over_budget;
            total.not_seekable += part.not_seekable;
            total.bad.extend(part.bad);
        }
        total.bad.sort_by_key(Error::sample_index);
        Ok(total)
    }

    fn add(
        &self,
        source: &PixelSource,
        index: &LearnedIndex,
        decoder: &mut Decoder,
        summary: &mut IndexSummary,
    ) -> Result<(), BoxError> {
        check_pixels(source.height(), source.width(), self.max_pixels)?;
        let Some((file, jpeg)) = source.file().and_then(|file| Some((file, file.seekable()?))) else {
            summary.not_seekable += 1;
            return Ok(());
        };
        if let Some(entries) =
            with_memory(file.seeking_bytes(), || decoder.learn(jpeg, index.allowance(jpeg)))??
        {
            index.insert(file.key(), jpeg, entries);
        }
        match index.get(file.key()) {
            Some(_) => summary.indexed += 1,
            None => summary.over_budget += 1,
        }
        Ok(())
    }
}

/// A temporary file that can be renamed to `path`, with the permissions of any new file.
fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    if path.is_dir() {
        return Err(io::Error::other("this is a folder; give the name of a file to write"));
    }
    let path = std::path::absolute(path)?;
    tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |draft| fs::File::create_new(draft))
}
