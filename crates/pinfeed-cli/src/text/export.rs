//! The loop of `export` over a stream.

use std::path::Path;

use anyhow::Result;
use pinfeed::{LaneLoader, OnHost, PackedRow};

use crate::device::{Destination, LaneConsumer, Values};
use crate::output::Output;
use crate::run::Sink;
use crate::{state_file, terminal};

pub struct TextExport<'a> {
    pub epoch: u64,
    pub batches: Option<usize>,
    /// The rows in a step of all ranks.
    pub full_step: u64,
    pub save_state: Option<&'a Path>,
    pub sink: &'a mut dyn Sink,
}

impl LaneConsumer<(OnHost<usize>, PackedRow)> for TextExport<'_> {
    type Output = ();

    fn consume<B: Destination>(self, mut loader: LaneLoader<(OnHost<usize>, PackedRow), B>) -> Result<()> {
        let Self { epoch, batches, full_step, save_state, sink } = self;
        save_state.into_iter().try_for_each(|path| Output::STATE.check_replaceable(path))?;
        loader.set_epoch(epoch.max(loader.epoch()));
        let save = || save_state.into_iter().try_for_each(|path| state_file::write(&loader.state(), path));
        sink.begin()?;
        if loader.epoch() > epoch {
            state_file::note_finished(epoch, loader.epoch());
            return save();
        }
        save()?;
        let (start, limit, mut written) =
            (loader.state().position(), batches.map_or(u64::MAX, |k| k as u64), 0);
        let mut feed = loader.iter();
        while written < limit {
            let Some((rows, batch)) = feed.next().transpose()? else {
                save()?;
                break;
            };
            let (tokens, steps) =
                (B::read::<i64>(&batch.tokens)?, (loader.state().position() - start) / full_step);
            if steps > limit {
                break;
            }
            // Steps in which this rank's lanes gave nothing keep their numbers, as other ranks may have rows in them.
            for _ in written + 1..steps {
                let shape = vec![0, tokens.shape[1]];
                sink.take(&[], vec![Values { dtype: tokens.dtype, shape, bytes: Vec::new() }])?;
            }
            sink.take(&rows, vec![tokens])?;
            // Only now, so that a killed run never has a state that is ahead of its files.
            save()?;
            written = steps;
        }
        loader.report().warnings.iter().for_each(|warning| terminal::remark("warning", warning));
        Ok(())
    }
}
