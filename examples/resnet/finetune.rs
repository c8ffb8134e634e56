//! Fine-tunes a pretrained ResNet-18 to tell three things of a pet at once, from a manifest like this:
//!
//! ```text
//! path,breed,age,outdoors
//! photos/0001.jpg,beagle,2.5,yes
//! photos/0002.jpg,siamese,11,no
//! ```
//!
//! For labels of your own, change `Labels`, `Pet` and `Network`.

mod pretrained;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use pinfeed::prelude::*;
use pinfeed::{ImageRows, Subset};
use tch::nn::{self, ModuleT, OptimizerConfig};
use tch::{Device, Kind, Reduction, Tensor};

const BATCH_SIZE: usize = 16;
const FEATURES: i64 = 512;

// The body has learned much already, so it moves more slowly than the new heads.
const BODY_LEARNING_RATE: f64 = 1e-4;
const HEAD_LEARNING_RATE: f64 = 1e-3;
const HEAD_GROUP: usize = 1;

/// Fine-tunes a pretrained ResNet-18 with three heads.
#[derive(Parser)]
struct Arguments {
    /// model.safetensors, from timm/resnet18.a1_in1k on Hugging Face
    weights: PathBuf,
    /// CSV, TSV or JSON Lines, with the columns path, breed, age and outdoors
    manifest: PathBuf,
    /// Passes over the training pictures
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u64).range(1..))]
    epochs: u64,
    /// The side of the crops, in pixels
    #[arg(long, default_value_t = 224, value_parser = value_parser!(u16).range(1..=1024))]
    size: u16,
    /// Save the tuned weights as safetensors
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

/// A row of the manifest. Each field finds its column by name.
#[derive(serde::Deserialize)]
struct Labels {
    breed: String,
    age: f32,
    outdoors: bool,
}

/// The derive makes `PetBatch`, which has the same fields and a tensor in each.
#[derive(Sample)]
struct Pet {
    image: ImageTensor<f32>,
    breed: i64,
    age: f32,
    outdoors: bool,
}

impl Pet {
    fn new(image: Image, Labels { breed, age, outdoors }: Labels, breeds: &[String]) -> Self {
        let breed = breeds.binary_search(&breed).expect("every row's breed was listed") as i64;
        Self { image: image.normalize(IMAGENET), breed, age, outdoors }
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let (device, size) = (Device::cuda_if_available(), usize::from(arguments.size));
    let (breeds, [train, held_out]) = open(&arguments.manifest)?;
    println!("training on {} pictures, on {device:?}; the breeds are {breeds:?}", train.len());

    let names = breeds.clone();
    let train = Loader::builder(train)
        .map(move |(image, labels), ctx| {
            let image = image.random_resized_crop_with(size, 0.35..=1.0, 0.75..=1.33, ctx).random_flip(ctx);
            Pet::new(image, labels, &names)
        })
        .batch_size(BATCH_SIZE)
        .shuffle(true)
        .drop_last(true)
        .build(Tch::new(device))?;
    let names = breeds.clone();
    let held_out = Loader::builder(held_out)
        .map(move |(image, labels), _| Pet::new(image.resize(size * 8 / 7).center_crop(size), labels, &names))
        .batch_size(BATCH_SIZE)
        .build(Tch::new(device))?;

    tch::manual_seed(0);
    let weights = nn::VarStore::new(device);
    let network = Network::new(&weights, &arguments.weights, breeds.len())?;
    let mut optimizer = nn::AdamW::default().build(&weights, BODY_LEARNING_RATE)?;
    optimizer.set_lr_group(HEAD_GROUP, HEAD_LEARNING_RATE);

    for epoch in train.epochs(arguments.epochs) {
        let (number, mut total) = (epoch.number() + 1, Tensor::from(0.0));
        for pets in epoch {
            let loss = network.loss(&pets?);
            optimizer.backward_step(&loss);
            total = loss.detach() + total;
        }
        let loss = f64::try_from(total)? / train.len() as f64;
        println!("epoch {number}: loss {loss:.4}; held out: {}", evaluate(&network, &held_out)?);
    }
    if let Some(path) = &arguments.save {
        Tensor::write_safetensors(&Vec::from_iter(weights.variables()), path)?;
    }
    Ok(())
}

type Part = Subset<(Image, Labels)>;

/// The breeds in sorted order, and the rows with a fifth of each breed held out.
fn open(manifest: &Path) -> Result<(Vec<String>, [Part; 2])> {
    let pets = ImageRows::<Labels>::open(manifest)?;
    let mut breeds = Vec::new();
    for (number, row) in (1..).zip(pets.rows().iter()) {
        let Labels { breed, age, .. } = row?;
        // One such age would turn every weight into NaN.
        ensure!(age.is_finite(), "{}: the age of picture {number} is {age}", manifest.display());
        breeds.push(breed);
    }
    let [train, held_out] = pets.stratified_split(&breeds, [0.8, 0.2], 0)?;
    ensure!(
        train.len() >= BATCH_SIZE && !held_out.is_empty(),
        "{} has too few pictures to train on {BATCH_SIZE} and hold out a fifth of each breed",
        manifest.display()
    );
    Ok((Vec::from_iter(BTreeSet::from_iter(breeds)), [train, held_out]))
}

struct Network {
    body: nn::FuncT<'static>,
    breed: nn::Linear,
    age: nn::Linear,
    outdoors: nn::Linear,
}

impl Network {
    fn new(weights: &nn::VarStore, pretrained: &Path, breeds: usize) -> Result<Self> {
        let body = tch::vision::resnet::resnet18_no_final_layer(&weights.root());
        pretrained::load(weights, pretrained)?;
        // Heads that start at 0 send no noise into the body.
        let from_zero = nn::LinearConfig { ws_init: nn::Init::Const(0.0), ..Default::default() };
        let heads = weights.root().set_group(HEAD_GROUP);
        let head = |name, outputs| nn::linear(&heads / name, FEATURES, outputs, from_zero);
        Ok(Self {
            body,
            breed: head("breed", breeds as i64),
            age: head("age", 1),
            outdoors: head("outdoors", 1),
        })
    }

    /// The scores of the breeds, the age, and the logit of being outdoors.
    fn forward(&self, images: &Tensor, train: bool) -> [Tensor; 3] {
        let features = self.body.forward_t(images, train);
        let [age, outdoors] = [&self.age, &self.outdoors].map(|head| features.apply(head).squeeze_dim(1));
        [features.apply(&self.breed), age, outdoors]
    }

    fn loss(&self, pets: &PetBatch<Tch>) -> Tensor {
        let [breed, age, outdoors] = self.forward(&pets.image, true);
        let is_outdoors = pets.outdoors.to_kind(Kind::Float);
        breed.cross_entropy_for_logits(&pets.breed)
            + age.huber_loss(&pets.age, Reduction::Mean, 1.0)
            + outdoors.binary_cross_entropy_with_logits::<Tensor>(&is_outdoors, None, None, Reduction::Mean)
    }
}

fn evaluate(network: &Network, held_out: &Loader<Pet, Tch>) -> Result<String> {
    let (mut breeds_right, mut age_errors, mut outdoors_right) = (Vec::new(), Vec::new(), Vec::new());
    for pets in held_out {
        let pets = pets?;
        let [breed, age, outdoors] = tch::no_grad(|| network.forward(&pets.image, false));
        breeds_right.push(breed.argmax(1, false).eq_tensor(&pets.breed));
        age_errors.push((age - pets.age).abs());
        outdoors_right.push(outdoors.gt(0).eq_tensor(&pets.outdoors));
    }
    let mean = |batches: &[Tensor]| f64::try_from(Tensor::cat(batches, 0).mean(Kind::Double));
    let (breed, outdoors) = (100.0 * mean(&breeds_right)?, 100.0 * mean(&outdoors_right)?);
    Ok(format!("breed {breed:.1}%, outdoors {outdoors:.1}%, age off by {:.2}", mean(&age_errors)?))
}
