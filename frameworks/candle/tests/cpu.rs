//! The backend on the CPU, and the example.

#[path = "../examples/candle_cifar10.rs"]
#[allow(dead_code, reason = "it has a `main`")]
mod cifar10;
#[path = "../../pictures.rs"]
mod pictures;
mod tensors;

use candle_core::Device;
use pinfeed::prelude::*;
use pinfeed::{PixelLayout, loader};
use pinfeed_candle::Candle;

#[test]
fn tensors_hold_what_the_hosts_do() {
    backend_suite::check(Candle::new(&Device::Cpu), tensors::contents);
}

#[test]
fn channels_last_changes_only_the_strides() {
    let image = Image::from_pixels(Vec::from_iter(0..60), 4, 5, PixelLayout::Rgb).unwrap();
    let pair = (image.clone().normalize::<f32>(UNIT), image.normalize::<f32>(UNIT).channels_last());
    let loader = loader(vec![pair; 2]).batch_size(2).build(Candle::new(&Device::Cpu)).unwrap();
    let (first, last) = loader.iter().next().unwrap().unwrap();
    assert_eq!((last.dims(), last.stride()), (&[2, 3, 4, 5][..], &[60, 1, 15, 3][..]));
    let [first, last] = [first, last].map(|tensor| tensor.flatten_all().unwrap().to_vec1::<f32>().unwrap());
    assert_eq!(first, last);
}

#[test]
fn a_value_that_candle_cannot_hold_is_an_error() {
    let loader = loader(vec![u64::MAX]).build(Candle::new(&Device::Cpu)).unwrap();
    let error = loader.iter().next().unwrap().unwrap_err().to_string();
    assert!(error.contains(&u64::MAX.to_string()) && error.contains("i64"), "{error}");
}

#[test]
fn the_example_learns() {
    let data = pictures::red_and_blue();
    let accuracy = cifar10::run(data.path(), 8, 2).unwrap();
    assert!(accuracy > 0.9, "{accuracy}");
}
