//! Trains a small transformer to predict the next token, on windows drawn at random from a token file.
//!
//! The file is mapped and not read in, so it may be larger than memory. With `--ids u8`, any text is a token file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum, value_parser};
use pinfeed::Row;
use pinfeed::prelude::*;
use tch::nn::{self, Module, OptimizerConfig};
use tch::{Device, Kind, Tensor};

const CONTEXT: usize = 64;
const LAYERS: usize = 2;
const HEADS: i64 = 4;
const WIDTH: i64 = 64;

const BATCH_SIZE: usize = 16;
const LEARNING_RATE: f64 = 3e-3;
/// An epoch is this many steps on new random windows, and ends with a validation.
const STEPS_AN_EPOCH: usize = 50;
const VALIDATION_WINDOWS: usize = 128;

/// Trains a small language model.
#[derive(Parser)]
struct Arguments {
    /// Token ids to train on: little-endian with no header, or a .npy file
    train: PathBuf,
    /// Token ids to validate on
    valid: PathBuf,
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

fn main() -> Result<()> {
    let Arguments { train, valid, ids, vocabulary, epochs } = Arguments::parse();
    let device = Device::cuda_if_available();

    // Every window is a sample, and each epoch draws its own. Those for validation never change.
    let windows = open(&train, ids)?.windows(CONTEXT, 1)?.with_targets();
    let train = Loader::builder(windows)
        .try_map(move |pair, _| within(vocabulary, pair))
        .order(Order::random(STEPS_AN_EPOCH * BATCH_SIZE))
        .batch_size(BATCH_SIZE)
        .build(Tch::new(device))
        .with_context(|| format!("cannot train on {}", train.display()))?;
    let windows = open(&valid, ids)?.random_windows(CONTEXT, VALIDATION_WINDOWS, 0)?.with_targets();
    let valid = Loader::builder(windows)
        .try_map(move |pair, _| within(vocabulary, pair))
        .batch_size(BATCH_SIZE)
        .build(Tch::new(device))
        .with_context(|| format!("cannot validate on {}", valid.display()))?;

    tch::manual_seed(0);
    let weights = nn::VarStore::new(device);
    let model = transformer(&weights.root(), vocabulary);
    let mut optimizer = nn::AdamW::default().build(&weights, LEARNING_RATE)?;
    let loss = |(inputs, targets): (Tensor, Tensor)| {
        model.forward(&inputs).flatten(0, 1).cross_entropy_for_logits(&targets.flatten(0, 1))
    };

    println!("a blind guess has a loss of {:.4}", (vocabulary as f64).ln());
    for epoch in train.epochs(epochs) {
        let number = epoch.number() + 1;
        for batch in epoch {
            optimizer.backward_step(&loss(batch?));
        }
        let losses =
            tch::no_grad(|| valid.iter().map(|batch| batch.map(loss)).collect::<Result<Vec<_>, _>>())?;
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
