//! Implements `Dataset` for a format that pinfeed does not know, fastText's, and trains a classifier on it:
//!
//! ```text
//! __label__spam You have won a cruise
//! __label__ham See you at six
//! ```

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, value_parser};
use pinfeed::prelude::*;
use pinfeed::{Ragged, RaggedBatch};
use tch::nn::{self, OptimizerConfig};
use tch::{Device, Kind, Tensor};
use xxhash_rust::xxh3::xxh3_64;

/// Words are hashed into this many ids, so there is no vocabulary to build.
const IDS: u64 = 1 << 16;
const BATCH_SIZE: usize = 64;
const WORD_DROPOUT: f64 = 0.1;

/// Trains a classifier of texts.
#[derive(Parser)]
struct Arguments {
    /// UTF-8 text in which each line has one word like __label__spam
    texts: PathBuf,
    /// Passes over the training lines
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u64).range(1..))]
    epochs: u64,
}

/// Keeps where each line is, and leaves the text on the disk. All workers share this one value.
struct LabelledLines {
    path: PathBuf,
    file: File,
    lines: Vec<Line>,
    classes: usize,
}

struct Line {
    number: usize,
    start: u64,
    length: usize,
    label: i64,
}

impl LabelledLines {
    fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let (mut lines, mut labels, mut start) = (Vec::new(), HashMap::new(), 0);
        for (number, bytes) in (1..).zip(BufReader::new(&file).split(b'\n')) {
            let bytes = bytes?;
            let text = str::from_utf8(&bytes).with_context(|| format!("line {number} is not UTF-8"))?;
            match words(text).filter(is_label).collect::<Vec<_>>()[..] {
                [name] => {
                    let next = labels.len() as i64;
                    let label = *labels.entry(name.to_owned()).or_insert(next);
                    lines.push(Line { number, start, length: bytes.len(), label });
                }
                [] if words(text).next().is_none() => {}
                ref names => {
                    bail!("line {number} has {} words like __label__spam, and needs one", names.len())
                }
            }
            start += bytes.len() as u64 + 1;
        }
        Ok(Self { path: path.into(), file, lines, classes: labels.len() })
    }
}

impl Dataset for LabelledLines {
    /// The ids of a line's words, and its label.
    type Item = (Vec<i64>, i64);

    fn len(&self) -> usize {
        self.lines.len()
    }

    /// Many workers call this at once, so it reads at an offset and does not seek.
    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        let line = &self.lines[index];
        let mut bytes = vec![0; line.length];
        self.file.read_exact_at(&mut bytes, line.start)?;
        let id = |word: &str| (xxh3_64(word.to_lowercase().as_bytes()) % IDS) as i64;
        Ok((words(str::from_utf8(&bytes)?).filter(|word| !is_label(word)).map(id).collect(), line.label))
    }

    /// Optional: what errors and the report call a sample.
    fn name(&self, index: usize) -> Option<String> {
        Some(format!("{}:{}", self.path.display(), self.lines[index].number))
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.trim_start_matches('\u{feff}').split_whitespace()
}

fn is_label(word: &&str) -> bool {
    word.starts_with("__label__")
}

fn main() -> Result<()> {
    let Arguments { texts, epochs } = Arguments::parse();
    let device = Device::cuda_if_available();
    let lines = LabelledLines::open(&texts).with_context(|| format!("cannot read {}", texts.display()))?;
    let classes = lines.classes as i64;
    let [train, held_out] = lines.random_split([0.8, 0.2], 0)?;
    ensure!(!held_out.is_empty(), "{} has too few lines to hold a fifth out", texts.display());
    println!("training on {} lines of {classes} classes, on {device:?}", train.len());

    // `Ragged` lays a batch's lines end to end, with offsets, which is what `embedding_bag` takes.
    let train = Loader::builder(train)
        .map(|(mut ids, label), ctx| {
            ids.retain(|_| !ctx.rng().chance(WORD_DROPOUT));
            (Ragged(ids), label)
        })
        .batch_size(BATCH_SIZE)
        .shuffle(true)
        .build(Tch::new(device))?;
    let held_out = Loader::builder(held_out)
        .map(|(ids, label), _| (Ragged(ids), label))
        .batch_size(BATCH_SIZE)
        .build(Tch::new(device))?;

    // Each word has a vote for each class, and a line's scores are the sums of its words' votes.
    let weights = nn::VarStore::new(device);
    let votes = weights.root().zeros("votes", &[IDS as i64, classes]);
    let scores = |ids: RaggedBatch<Tch, i64>| {
        let (sum, last_offset_is_end) = (0, true);
        Tensor::embedding_bag::<Tensor>(
            &votes,
            &ids.values,
            &ids.offsets,
            false,
            sum,
            false,
            None,
            last_offset_is_end,
        )
        .0
    };
    let mut optimizer = nn::Adam::default().build(&weights, 0.02)?;

    for epoch in train.epochs(epochs) {
        let number = epoch.number() + 1;
        for batch in epoch {
            let (ids, labels) = batch?;
            optimizer.backward_step(&scores(ids).cross_entropy_for_logits(&labels));
        }
        let mut right = Vec::new();
        for batch in &held_out {
            let (ids, labels) = batch?;
            right.push(tch::no_grad(|| scores(ids)).argmax(1, false).eq_tensor(&labels));
        }
        let accuracy = f64::try_from(Tensor::cat(&right, 0).mean(Kind::Double))?;
        println!("epoch {number}: held-out accuracy {:.1}%", 100.0 * accuracy);
    }
    Ok(())
}
