//! Trains a small transformer to predict the next token: on raw text that the workers tokenise and pack, or on
//! windows drawn at random from a token file.
//!
//! Neither is read in whole, so it may be larger than memory. With `--ids u8`, any text is a token file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum, value_parser};
use pinfeed::prelude::*;
use pinfeed::{Corpus, LaneLoader, PackedBatch, Packing, Row, Tokenizer};
use tch::nn::{self, Module, OptimizerConfig};
use tch::{Device, Kind, Reduction, Tensor};

const CONTEXT: usize = 64;
const LAYERS: usize = 2;
const HEADS: i64 = 4;
const WIDTH: i64 = 64;

const BATCH_SIZE: usize = 16;
const LEARNING_RATE: f64 = 3e-3;
/// An epoch is this many steps on new rows, and ends with a validation.
const STEPS_AN_EPOCH: usize = 50;
const VALIDATION_STEPS: usize = 8;
const SHUFFLE_BUFFER: usize = 10_000;
/// The target that the loss leaves out.
const IGNORED: i64 = -100;

/// Trains a small language model.
#[derive(Parser)]
struct Arguments {
    /// With --tokenizer, text to train on: JSON Lines, Parquet or lines. Without, token ids: little-endian with
    /// no header, or a .npy file
    train: PathBuf,
    /// The same, to validate on
    valid: PathBuf,
    /// A tokenizer.json
    #[arg(long, conflicts_with_all = ["ids", "vocabulary"])]
    tokenizer: Option<PathBuf>,
    /// The token that ends a document
    #[arg(long, default_value = "<|endoftext|>", requires = "tokenizer")]
    eos: String,
    /// The type of an id in the files
    #[arg(long, value_enum, default_value_t = Ids::U16)]
    ids: Ids,
    /// How many ids there are: GPT-2's number by default, or 256 with `--ids u8`
    #[arg(long, default_value_t = 50_257, default_value_if("ids", "u8", "256"))]
    #[arg(value_parser = value_parser!(i64).range(1..=1 << 20))]
    vocabulary: i64,
    /// Rounds of 50 steps
    #[arg(long, default_value_t = 20, value_parser = value_parser!(u64).range(1..))]
    epochs: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Ids {
    U8,
    U16,
    U32,
}

/// A window, and the window that starts one token later.
type Pair = (Row<i64>, Row<i64>);

/// Inputs, and their targets.
type Batch = pinfeed::Result<(Tensor, Tensor)>;

fn main() -> Result<()> {
    let (arguments, device) = (Arguments::parse(), Device::cuda_if_available());
    match &arguments.tokenizer {
        Some(tokenizer) => on_text(&arguments, Tokenizer::open(tokenizer)?, device),
        None => on_tokens(&arguments, device),
    }
}

fn on_text(
    Arguments { train, valid, eos, epochs, .. }: &Arguments,
    tokenizer: Tokenizer,
    device: Device,
) -> Result<()> {
    let eos =
        tokenizer.id_of(eos).with_context(|| format!("the tokenizer has no token {eos:?}; give --eos"))?;
    let (tokenizer, packing) = (tokenizer.eos(eos), Packing::concatenated(CONTEXT + 1));
    let loader = |texts: pinfeed::Lanes<String>| {
        let rows = texts.repeat().tokenize(&tokenizer).pack(packing);
        LaneLoader::builder(rows).batch_size(BATCH_SIZE).build(Tch::new(device))
    };
    let shifted = |batch: pinfeed::Result<PackedBatch<Tch>>| {
        let PackedBatch { tokens, loss_mask, .. } = batch?;
        let targets = tokens.masked_fill(&loss_mask.logical_not(), IGNORED);
        Ok((tokens.narrow(1, 0, CONTEXT as i64), targets.narrow(1, 1, CONTEXT as i64)))
    };
    let train = loader(Corpus::open(train)?.texts("text")?.shuffle(SHUFFLE_BUFFER))?;
    let valid = Corpus::open(valid)?.texts("text")?;
    fit(
        (tokenizer.vocabulary_size() as i64, *epochs, device),
        // Each iterator goes on where the last stopped.
        || train.iter().take(STEPS_AN_EPOCH).map(shifted),
        loader(valid)?.iter().take(VALIDATION_STEPS).map(shifted),
    )
}

fn on_tokens(arguments: &Arguments, device: Device) -> Result<()> {
    let Arguments { ref train, ref valid, ids, vocabulary, epochs, .. } = *arguments;
    // Every window is a sample, and each epoch draws its own.
    let windows = open(train, ids)?.windows(CONTEXT, 1)?.with_targets();
    let train = Loader::builder(windows)
        .try_map(move |pair, _| within(vocabulary, pair))
        .order(Order::random(STEPS_AN_EPOCH * BATCH_SIZE))
        .batch_size(BATCH_SIZE)
        .build(Tch::new(device))
        .with_context(|| format!("cannot train on {}", train.display()))?;
    let windows = open(valid, ids)?.random_windows(CONTEXT, VALIDATION_STEPS * BATCH_SIZE, 0)?.with_targets();
    let valid = Loader::builder(windows)
        .try_map(move |pair, _| within(vocabulary, pair))
        .batch_size(BATCH_SIZE)
        .build(Tch::new(device))
        .with_context(|| format!("cannot validate on {}", valid.display()))?;
    fit((vocabulary, epochs, device), || train.iter(), valid.iter())
}

fn fit<E: Iterator<Item = Batch>>(
    (vocabulary, epochs, device): (i64, u64, Device),
    epoch: impl Fn() -> E,
    validation: impl Iterator<Item = Batch>,
) -> Result<()> {
    tch::manual_seed(0);
    let weights = nn::VarStore::new(device);
    let model = transformer(&weights.root(), vocabulary);
    let mut optimizer = nn::AdamW::default().build(&weights, LEARNING_RATE)?;
    let loss = |(inputs, targets): &(Tensor, Tensor)| {
        let scores = model.forward(inputs).flatten(0, 1);
        scores.cross_entropy_loss::<Tensor>(&targets.flatten(0, 1), None, Reduction::Mean, IGNORED, 0.0)
    };

    println!("a blind guess has a loss of {:.4}", (vocabulary as f64).ln());
    let validation = validation.collect::<Result<Vec<_>, _>>()?;
    for number in 1..=epochs {
        for batch in epoch() {
            optimizer.backward_step(&loss(&batch?));
        }
        let losses = tch::no_grad(|| Vec::from_iter(validation.iter().map(loss)));
        let mean = f64::try_from(Tensor::stack(&losses, 0).mean(Kind::Float))?;
        println!("epoch {number}: validation loss {mean:.4}");
    }
    Ok(())
}

fn open(path: &Path, ids: Ids) -> pinfeed::Result<Tokens> {
    match ids {
        Ids::U8 => Tokens::raw::<u8>(&[path]),
        Ids::U16 => Tokens::raw::<u16>(&[path]),
        Ids::U32 => Tokens::raw::<u32>(&[path]),
    }
}

/// Here a stray id is an error that names its place in the file. On a GPU it would be a failed assertion.
fn within(vocabulary: i64, pair: Pair) -> Result<Pair, BoxError> {
    let largest = pair.0.values().iter().chain(&*pair.1.values()).copied().max().unwrap_or(0);
    if largest >= vocabulary {
        return Err(
            format!("the id {largest} is not below {vocabulary}; check --ids and --vocabulary").into()
        );
    }
    Ok(pair)
}

fn transformer(weights: &nn::Path, vocabulary: i64) -> impl Module + use<> {
    let tokens = nn::embedding(weights / "tokens", vocabulary, WIDTH, Default::default());
    let places = weights.zeros("places", &[CONTEXT as i64, WIDTH]);
    let mut model = nn::seq().add_fn(move |ids| ids.apply(&tokens) + &places);
    for layer in 0..LAYERS {
        let weights = weights / layer;
        model = model
            .add(residual(&weights / "attention", attention))
            .add(residual(&weights / "perceptron", perceptron));
    }
    model.add(norm(weights)).add(linear(weights / "scores", WIDTH, vocabulary))
}

fn residual(weights: nn::Path, branch: fn(&nn::Path) -> nn::Sequential) -> impl Module + use<> {
    let (norm, branch) = (norm(&weights), branch(&weights));
    nn::func(move |states| states + states.apply(&norm).apply(&branch))
}

fn attention(weights: &nn::Path) -> nn::Sequential {
    let attend = |projected: &Tensor| {
        // From [batch, place, 3 * width] to three of [batch, head, place, width / heads].
        let parts = projected.unflatten(2, [3, HEADS, -1]).permute([2, 0, 3, 1, 4]);
        let [query, key, value] = [0, 1, 2].map(|part| parts.get(part));
        let causal = true;
        let mixed = Tensor::scaled_dot_product_attention::<Tensor>(
            &query, &key, &value, None, 0.0, causal, None, false,
        );
        mixed.transpose(1, 2).flatten(2, 3)
    };
    nn::seq().add(linear(weights / "in", WIDTH, 3 * WIDTH)).add_fn(attend).add(linear(
        weights / "out",
        WIDTH,
        WIDTH,
    ))
}

fn perceptron(weights: &nn::Path) -> nn::Sequential {
    nn::seq().add(linear(weights / "in", WIDTH, 4 * WIDTH)).add_fn(|hidden| hidden.gelu("none")).add(linear(
        weights / "out",
        4 * WIDTH,
        WIDTH,
    ))
}

fn norm(weights: &nn::Path) -> nn::LayerNorm {
    nn::layer_norm(weights / "norm", vec![WIDTH], Default::default())
}

fn linear(weights: nn::Path, inputs: i64, outputs: i64) -> nn::Linear {
    let ws_init = nn::Init::Randn { mean: 0.0, stdev: 0.02 };
    nn::linear(weights, inputs, outputs, nn::LinearConfig { ws_init, ..Default::default() })
}
