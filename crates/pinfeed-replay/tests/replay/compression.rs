use pinfeed_core::{ErrorKind, Result, Rng};
use pinfeed_replay::{Compressed, Replay};

use crate::loader;

type Compress = fn(&[f32], [usize; 2]) -> Result<Compressed<f32>>;

const CODECS: &[Compress] = &[
    Compressed::lz4,
    #[cfg(feature = "zstd")]
    Compressed::zstd,
];

/// Runs of equal values, which get longer with `run`. With 1, it is noise.
fn array(len: usize, run: usize) -> Vec<f32> {
    let mut rng = Rng::new(run as u64);
    std::iter::repeat_with(|| vec![rng.normal() as f32; 1 + rng.below(run)]).flatten().take(len).collect()
}

#[test]
fn arrays_arrive_in_the_batch_as_they_were() {
    let (writer, replay) = Replay::builder(100).build().unwrap();
    let arrays: Vec<_> = (1..40).map(|run| array(3 * 701, run)).collect();
    for (array, compress) in arrays.iter().zip(CODECS.iter().cycle()) {
        writer.insert(compress(array, [3, 701]).unwrap()).unwrap();
    }
    for batch in loader(&replay, 16).iter().take(20) {
        let batch = batch.unwrap();
        assert_eq!(batch.items.shape(), [16, 3, 701]);
        for (row, &key) in batch.items.as_slice().chunks(3 * 701).zip(batch.keys.as_slice()) {
            assert_eq!(row, arrays[key as usize]);
        }
    }
}

#[test]
fn any_size_comes_back_and_runs_shrink() {
    for compress in CODECS {
        for (len, run) in [(0, 1), (1, 1), (5, 9), (100_000, 1), (17, 1), (100_000, 300)] {
            let array = array(len, run);
            let compressed = compress(&array, [1, len]).unwrap();
            assert_eq!(compressed.to_vec(), array);
            assert!(run < 300 || compressed.stored_bytes() < len / 5, "{compressed:?}");
        }
    }
}

#[test]
fn masks_can_be_compressed() {
    let (writer, replay) = Replay::builder(1).build().unwrap();
    let mask = Compressed::lz4(&[true, false, true], [3]).unwrap();
    assert_eq!(mask.to_vec(), [true, false, true]);
    writer.insert(mask).unwrap();
    assert_eq!(loader(&replay, 1).iter().next().unwrap().unwrap().items.as_slice(), [true, false, true]);
}

#[test]
fn a_shape_that_does_not_fit_is_an_error() {
    let message = |shape| Compressed::lz4(&[0_u8; 6], shape).unwrap_err().to_string();
    assert_eq!(message([2, 4]), "6 elements do not have the shape [2, 4]");
    assert!(message([usize::MAX, 2]).starts_with("6 elements do not have the shape"));
}

#[test]
fn items_of_different_shapes_are_an_error_in_the_loop() {
    let (writer, replay) = Replay::builder(2).build().unwrap();
    for shape in [[2, 3], [3, 2]] {
        writer.insert(Compressed::lz4(&[0_u8; 6], shape).unwrap()).unwrap();
    }
    assert_eq!(loader(&replay, 64).iter().next().unwrap().err().unwrap().kind(), ErrorKind::Mismatch);
}
