//! Building an index file from a data set.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fmt, fs, io, thread};

use pinfeed_core::internal::sample_error;
use pinfeed_core::{BoxError, Dataset, Error, ErrorKind, Result, Rng};
use pinfeed_jpeg::{Decoder, Jpeg};
use tempfile::NamedTempFile;

use super::{DEFAULT_INDEX_BUDGET, DEFAULT_MAX_PIXELS, Key, LearnedIndex, index_format};
use crate::Image;
use crate::decode::{Encoding, Source};
use crate::geometry::check_pixels;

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
    /// The images that cannot be sought in: other formats, and progressive and other rare JPEGs.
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
    /// Bad samples do not stop it: they are left out, and listed in the summary.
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
            let files = index.iter().map(|(key, entries)| (key.0, entries)).collect();
            index_format::write(io::BufWriter::new(draft.as_file()), files)?;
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
        let mut runs: Vec<usize> = (0..dataset.len()).step_by(RUN).collect();
        Rng::new(0).shuffle(&mut runs);
        let (next_run, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            let mut surveyor = Surveyor {
                index,
                max_pixels: self.max_pixels,
                decoder: Decoder::new(),
                summary: IndexSummary::default(),
            };
            while let Some(&first) = runs.as_slice().get(next_run.fetch_add(1, Relaxed)) {
                let run = first..dataset.len().min(first + RUN);
                run.clone().for_each(|sample| surveyor.add_sample(dataset, sample, images_of));
                (self.progress)(done.fetch_add(run.len(), Relaxed) + run.len());
            }
            surveyor.summary
        };
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work);
            let workers: io::Result<Vec<_>> = (0..self.workers.min(runs.len())).map(spawn).collect();
            let mut total = IndexSummary::default();
            for worker in workers.map_err(|cause| Error::new(ErrorKind::Device, cause))? {
                let part = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                total.indexed += part.indexed;
                total.over_budget += part.over_budget;
                total.not_seekable += part.not_seekable;
                total.bad.extend(part.bad);
            }
            total.bad.sort_by_key(Error::sample_index);
            Ok(total)
        })
    }
}

/// One worker's part in building the index.
struct Surveyor<'a> {
    index: &'a LearnedIndex,
    max_pixels: u64,
    decoder: Decoder,
    summary: IndexSummary,
}

impl Surveyor<'_> {
    fn add_sample<D: Dataset + ?Sized, I: IntoIterator<Item = Image>>(
        &mut self,
        dataset: &D,
        sample: usize,
        images_of: impl Fn(D::Item) -> I,
    ) {
        let add = |image: Image| self.add_file(image.source()).map_err(|cause| image.blame(cause));
        let (kind, cause) = match catch_unwind(AssertUnwindSafe(|| {
            images_of(dataset.get(sample)?).into_iter().try_for_each(add)
        })) {
            Ok(Ok(())) => return,
            Ok(Err(cause)) => (ErrorKind::Sample, cause),
            Err(_) => (ErrorKind::Panic, "the data set panicked".into()),
        };
        self.summary.bad.push(sample_error(dataset, sample, kind, cause));
    }

    fn add_file(&mut self, source: &Source) -> Result<(), BoxError> {
        check_pixels(source.height(), source.width(), self.max_pixels)?;
        let jpeg = (source.encoding == Encoding::Jpeg).then(|| Jpeg::parse(&source.bytes)).transpose()?;
        let Some(jpeg) = jpeg.filter(Jpeg::is_supported) else {
            self.summary.not_seekable += 1;
            return Ok(());
        };
        let key = Key::of(&source.bytes);
        if let Some(entries) = self.decoder.learn(&jpeg, self.index.allowance(&jpeg))? {
            self.index.insert(key, &jpeg, entries);
        }
        match self.index.get(key) {
            Some(_) => self.summary.indexed += 1,
            None => self.summary.over_budget += 1,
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
