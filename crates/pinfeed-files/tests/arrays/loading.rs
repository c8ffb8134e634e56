//! Rows on their way through a loader.

use pinfeed_core::{DType, Dataset, Host, Loader, Order};
use pinfeed_files::{AnyArray, Array, ArrayFile, Tokens};

use crate::answers::{assert_fails, fixture};
use crate::writers::write;

#[test]
fn typed_and_untyped_rows_are_stacked() {
    let file = ArrayFile::open(fixture("arrays/unaligned.safetensors")).unwrap();
    let x = file.array::<f32>("x").unwrap();
    let pairs = x.clone().zip(file.any("mask").unwrap()).unwrap();
    let loader = Loader::builder(pairs).batch_size(5).build(Host).unwrap();
    let (values, mask) = (&loader).into_iter().next().unwrap().unwrap();
    assert_eq!((values.shape(), values.to_vec()), (&[5, 3][..], x.to_vec().unwrap()));
    assert_eq!((mask.dtype(), mask.as_bytes()), (DType::Bool, &[1, 0, 0, 1, 0][..]));
}

#[test]
fn too_few_labels_cannot_be_paired_with_pictures() {
    let images = Array::<u8>::open(fixture("records/images-idx3-ubyte")).unwrap();
    let labels = AnyArray::open(fixture("records/short-labels-idx1-ubyte")).unwrap();
    assert_fails(images.zip(labels).map(drop), &["short-labels-idx1-ubyte", "3", "2"]);
}

#[test]
fn an_array_without_rows_opens_but_builds_no_loader() {
    let empty = AnyArray::open(fixture("arrays/no_rows.npy")).unwrap();
    assert!(Loader::builder(empty).build(Host).is_err());
}

#[test]
fn a_random_order_draws_new_token_offsets_each_epoch() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(&folder, "ids", &Vec::from_iter((0..60_000u16).flat_map(u16::to_le_bytes)));
    let pairs = Tokens::raw::<u16>(&[path]).unwrap().windows(100, 1).unwrap().with_targets();
    let loader = Loader::builder(pairs).order(Order::random(8)).batch_size(8).build(Host).unwrap();
    let batches: Vec<_> = loader.epochs(2).flatten().map(Result::unwrap).collect();
    assert_ne!(batches[0].0.as_slice(), batches[1].0.as_slice());
    for (inputs, targets) in batches {
        for (inputs, targets) in inputs.as_slice().chunks(100).zip(targets.as_slice().chunks(100)) {
            assert_eq!(inputs, Vec::from_iter(inputs[0]..inputs[0] + 100));
            assert_eq!(targets, Vec::from_iter(inputs[0] + 1..=inputs[0] + 100));
        }
    }
}
