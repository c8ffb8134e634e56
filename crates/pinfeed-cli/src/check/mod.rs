//! `pinfeed check`: every bad sample, with its cause.

mod array_files;
mod counts;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::Args;
use pinfeed::{BoxError, Coco, Context, Dataset, Host, Image, ImageOptions, Loader, Objects, OnHost};
use pinfeed_core::internal::forward;

use self::array_files::ArrayFiles;
use self::counts::{LISTED_SIZES, Picture, PictureCounts};
use crate::source::{Arrays, NoPictures, Pictures, Source, SourceOptions};
use crate::terminal::{self, count, printable};

/// It only sets how often results are handed over.
const BATCH_SIZE: usize = 64;

#[derive(Args)]
pub struct Check {
    /// Class folders, a flat folder, one image, a manifest, tar shards, an array file, a folder of those, or a COCO file
    path: PathBuf,
    /// Worker threads [default: one a core]
    #[arg(long, value_name = "N")]
    workers: Option<usize>,
    #[command(flatten)]
    source: SourceOptions,
}

#[derive(Default)]
struct Tally {
    good: usize,
    bad: usize,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let mut tally = Tally::default();
        let summary = match self.source.open(&self.path) {
            Ok(Source::Pictures { pictures, classes, .. }) => {
                self.check_pictures(pictures, classes, &mut tally)?
            }
            Ok(Source::Coco(coco)) => self.check_coco(coco, &mut tally)?,
            Ok(Source::Arrays(arrays)) => self.check_arrays(&arrays, &mut tally)?,
            Err(error) if error.is::<NoPictures>() => {
                self.check_array_files(ArrayFiles::below(&self.path).ok_or(error)?, &mut tally)?
            }
            Err(error) => return Err(error),
        };
        let Tally { good, bad } = tally;
        ensure!(good + bad > 0, "{}: the data set is empty", self.path.display());
        let (gap, samples) = (if bad > 0 { "\n" } else { "" }, count(good + bad, "sample", "samples"));
        terminal::print(format_args!("{gap}{summary}{samples}: {good} good, {bad} bad"))?;
        ensure!(bad == 0, "{}: {}", self.path.display(), count(bad, "sample is bad", "samples are bad"));
        Ok(())
    }

    fn check_pictures(&self, pictures: Pictures, classes: Vec<String>, tally: &mut Tally) -> Result<String> {
        let mut counts = PictureCounts::new((0..).zip(classes).collect(), "pictures");
        let decode =
            |(image, label): (Image, i64), ctx: &mut Context| Picture::decode(&image, vec![label], ctx);
        self.load_all(pictures, decode, tally, |picture| counts.add(picture))?;
        Ok(counts.to_string())
    }

    fn check_coco(&self, coco: Coco, tally: &mut Tally) -> Result<String> {
        let names = coco.categories().iter().map(|category| (category.label(), category.name().into()));
        let mut counts = PictureCounts::new(names.collect(), "objects");
        let decode = |(image, objects): (Image, Objects), ctx: &mut Context| {
            let labels = objects.follow(&image)?.labels();
            objects.only_masked().follow(&image)?.masks()?;
            Picture::decode(&image, labels, ctx)
        };
        self.load_all(coco, decode, tally, |picture| counts.add(picture))?;
        Ok(counts.to_string())
    }

    /// Checks each array by itself, as they need not be equally long.
    fn check_arrays(&self, arrays: &Arrays, tally: &mut Tally) -> Result<String> {
        let mut summary = String::from("Arrays\n");
        for (name, array) in arrays.each() {
            match array {
                Ok(array) => {
                    summary += &format!("  {}: {} {:?}\n", printable(name), array.dtype(), array.shape());
                    // Rows without values have nothing to go wrong, and there may be any number of them.
                    if array.shape().contains(&0) {
                        tally.good += array.len();
                    } else {
                        self.load_all(array, |_, _| Ok(()), tally, drop)?;
                    }
                }
                Err(error) => {
                    tally.bad += 1;
                    terminal::print(printable(error))?;
                }
            }
        }
        Ok(summary + "\n")
    }

    fn check_array_files(&self, files: ArrayFiles, tally: &mut Tally) -> Result<String> {
        let mut counts = BTreeMap::<String, usize>::new();
        let add =
            |arrays: Vec<String>| arrays.into_iter().for_each(|array| *counts.entry(array).or_default() += 1);
        self.load_all(files, |arrays, _| Ok(arrays), tally, add)?;
        let mut rows = Vec::from_iter(counts);
        rows.sort_by_key(|&(_, arrays)| Reverse(arrays));
        let rare = rows.split_off(rows.len().min(LISTED_SIZES));
        if !rare.is_empty() {
            rows.push((
                count(rare.len(), "other kind", "other kinds"),
                rare.iter().map(|(_, arrays)| arrays).sum(),
            ));
        }
        let lines: String =
            rows.iter().map(|(kind, arrays)| format!("{arrays:9}  {}\n", printable(kind))).collect();
        Ok(format!("Good arrays by name, type and shape\n{lines}\n"))
    }

    /// Runs `inspect` on every sample, in parallel. Bad ones are printed in order, as they are found.
    fn load_all<D: Dataset, T: Clone + Send + 'static>(
        &self,
        dataset: D,
        inspect: impl Fn(D::Item, &mut Context) -> Result<T, BoxError> + Send + Sync + 'static,
        tally: &mut Tally,
        mut take: impl FnMut(T),
    ) -> Result<()> {
        let dataset = Arc::new(WithFailures(dataset));
        let names = dataset.clone();
        let mut builder =
            Loader::builder(dataset.clone()).batch_size(BATCH_SIZE).index_budget(0).map(move |item, ctx| {
                let outcome = item.and_then(|item| inspect(item, ctx));
                OnHost(outcome.map_err(|cause| describe(ctx.index(), names.name(ctx.index()), &cause)))
            });
        if let Some(workers) = self.workers {
            builder = builder.num_workers(workers);
        }
        let bar = terminal::progress("checking", dataset.len());
        for batch in &builder.build(Host)? {
            let outcomes = batch?;
            bar.inc(outcomes.len() as u64);
            for outcome in outcomes {
                match outcome {
                    Ok(found) => {
                        tally.good += 1;
                        take(found);
                    }
                    Err(line) => {
                        tally.bad += 1;
                        bar.suspend(|| terminal::print(line))?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// A bad sample's line, in the form of the loader's own errors.
fn describe(index: usize, name: Option<String>, cause: &BoxError) -> String {
    let (name, cause) = (name.unwrap_or_default(), cause.to_string());
    let cause = cause.strip_prefix(&format!("{name}: ")).unwrap_or(&cause);
    printable(format_args!("sample {index} ({name}): {cause}"))
}

/// A data set whose failures are samples too, so that the loader never stops at one or caps their number.
struct WithFailures<D>(D);

impl<D: Dataset> Dataset for WithFailures<D> {
    type Item = Result<D::Item, BoxError>;

    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        Ok(self.0.get(index))
    }

    forward!(len, name, will_need, data_warnings => |this| this.0);
}
