//! The program of a new project that depends on pinfeed. It fits a line, and views a batch as an array.

use ndarray::{Array1, ArrayView1};
use pinfeed::prelude::*;
use tch::nn::{self, Module, OptimizerConfig};
use tch::{Device, Reduction, Tensor, kind};

#[derive(Sample)]
struct Point<Row> {
    x: Row,
    y: Row,
}

fn main() -> Result<(), BoxError> {
    trains_on_tensors()?;
    loads_an_array()
}

fn trains_on_tensors() -> Result<(), BoxError> {
    let mut x = Tensor::linspace(-1.0, 1.0, 64, kind::FLOAT_CPU).unsqueeze(1);
    let points = pinfeed::from_tensor(&x)?.zip(pinfeed::from_tensor(&(&x * 3.0))?)?;
    // Each libtorch must leave the data set as it was.
    let _ = x.zero_();

    let device = Device::cuda_if_available();
    let builder = Loader::builder(points).map(|(x, y), _| Point { x, y });
    let loader = builder.batch_size(16).shuffle(true).build(Tch::new(device))?;
    let weights = nn::VarStore::new(device);
    let model = nn::linear(weights.root(), 1, 1, Default::default());
    let mut optimizer = nn::Sgd::default().build(&weights, 0.3)?;
    for batch in loader.epochs(20).flatten() {
        let PointBatch { x, y } = batch?;
        optimizer.backward_step(&model.forward(&x).mse_loss(&y, Reduction::Mean));
    }
    let slope = model.ws.double_value(&[0, 0]);
    assert!((slope - 3.0).abs() < 0.01, "the slope is {slope}, not 3");
    println!("trained on {device:?}: the slope is {slope:.3}");
    Ok(())
}

fn loads_an_array() -> Result<(), BoxError> {
    let numbers = Array1::from_iter(0..8_i64);
    let loader = Loader::builder(numbers.clone()).batch_size(8).build(Host)?;
    let batch = loader.iter().next().ok_or("there is no batch")??;
    assert_eq!(ArrayView1::try_from(&batch)?, numbers);
    Ok(())
}
