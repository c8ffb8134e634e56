//! The loop of `export` and `preview`.

use std::path::Path;

use anyhow::Result;
use pinfeed::{AnyRow, Boxes, Image, Loader, OnHost, Padded, Sample};

use crate::device::{Consumer, Destination, Values};
use crate::output::Output;
use crate::{state_file, terminal};

/// What becomes of the last epoch's batches.
pub trait Sink {
    /// Called once the loader is built, so that a run that cannot start changes nothing.
    fn begin(&mut self) -> Result<()> {
        Ok(())
    }

    /// Takes one batch: its samples' indices in the data set, and each field's tensor.
    fn take(&mut self, indices: &[usize], fields: Vec<Values>) -> Result<()>;
}

/// A sample whose batch can be read as a list of tensors.
pub trait Fields: Sample {
    fn read<B: Destination>(batch: &Self::Batch<B>) -> Result<Vec<Values>>;
}

impl Fields for (Image, i64) {
    fn read<B: Destination>((images, labels): &Self::Batch<B>) -> Result<Vec<Values>> {
        Ok(vec![B::read::<u8>(images)?, B::read::<i64>(labels)?])
    }
}

impl Fields for (Padded<Image>, Padded<Boxes>, Padded<Vec<i64>>) {
    fn read<B: Destination>((images, boxes, labels): &Self::Batch<B>) -> Result<Vec<Values>> {
        Ok(vec![
            B::read::<u8>(&images.values)?,
            B::read::<f32>(&boxes.values)?,
            B::read::<i64>(&labels.values)?,
        ])
    }
}

impl Fields for Vec<AnyRow> {
    fn read<B: Destination>(batch: &Self::Batch<B>) -> Result<Vec<Values>> {
        batch.iter().map(B::read::<pinfeed::AnyElement>).collect()
    }
}

pub struct Run<'a> {
    pub last_epoch: u64,
    /// The most to take of the last epoch.
    pub batches: Option<usize>,
    pub save_state: Option<&'a Path>,
    pub sink: &'a mut dyn Sink,
}

impl<S: Fields> Consumer<(OnHost<usize>, S)> for Run<'_> {
    type Output = ();

    fn consume<B: Destination>(self, loader: Loader<(OnHost<usize>, S), B>) -> Result<()> {
        let Self { last_epoch: last, batches, save_state, sink } = self;
        save_state.into_iter().try_for_each(|path| Output::STATE.check_replaceable(path))?;
        let save = || save_state.into_iter().try_for_each(|path| state_file::write(&loader.state(), path));
        let first = loader.state().epoch();
        if first > last {
            state_file::note_finished(last, first);
        }
        sink.begin()?;
        for epoch in loader.epochs(last + 1) {
            let is_last = epoch.number() == last;
            let limit = batches.filter(|_| is_last).unwrap_or(usize::MAX);
            let bar = terminal::progress(format!("epoch {}", epoch.number()), epoch.remaining().min(limit));
            for batch in epoch.take(limit) {
                let (indices, fields) = batch?;
                if is_last {
                    sink.take(&indices, S::read::<B>(&fields)?)?;
                    // Only now, so that a killed run never has a state that is ahead of its files.
                    save()?;
                }
                bar.inc(1);
            }
        }
        loader.report().warnings.iter().for_each(|warning| terminal::remark("warning", warning));
        save()
    }
}
