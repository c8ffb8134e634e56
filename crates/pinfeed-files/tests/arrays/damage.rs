//! Seeded damage to a real file of every format.

use pinfeed_core::{Dataset, Result, Rng};

use crate::answers::{assert_fails, fixture};
use crate::writers::file_of;

const FILES: [&str; 12] = [
    "arrays/fortran_3d_big_endian.npy",
    "arrays/version_3.npy",
    "arrays/stored.npz",
    "arrays/deflated.npz",
    "arrays/plain.safetensors",
    "records/labels.idx1-ubyte",
    "records/images-idx3-ubyte.gz",
    "pickles/views.pt",
    "pickles/views_legacy.pt",
    "pickles/nested.pt",
    "pickles/nested_protocol_5_legacy.pt",
    "pickles/cifar100_train",
];

/// Reads the ends of every array, and checks that each row has as many values as its shape says.
fn read_ends(bytes: &[u8]) -> Result<()> {
    let file = file_of(bytes)?;
    let arrays: Vec<_> = file.names().map(|name| file.any(name)).collect();
    for array in arrays.iter().flatten().map(|array| array.clone().cast::<f64>()) {
        assert!(array.fingerprint().is_some());
        let count: usize = array.shape()[1..].iter().product();
        // A damaged view can repeat a value millions of times, which is only slow.
        let ends = [0, array.len().saturating_sub(1)].into_iter().filter(|_| count < 100_000);
        for row in ends.filter_map(|index| array.get(index).ok()) {
            assert_eq!(row.values().len(), count);
        }
    }
    arrays.into_iter().try_for_each(|array| array.map(drop))
}

#[test]
fn a_file_cut_anywhere_is_refused_on_opening() {
    for name in FILES {
        let bytes = std::fs::read(fixture(name)).unwrap();
        read_ends(&bytes).unwrap();
        for length in 0..bytes.len() {
            let error = file_of(&bytes[..length]).expect_err(&format!("{name} cut to {length}"));
            assert!(error.to_string().starts_with("made: "));
        }
    }
}

#[test]
fn changed_bytes_give_an_error_or_rows_of_the_declared_shape() {
    let mut rng = Rng::new(9);
    for name in FILES {
        let original = std::fs::read(fixture(name)).unwrap();
        let mut damaged = || {
            let mut bytes = original.clone();
            for _ in 0..1 + rng.below(4) {
                bytes[rng.below(original.len())] = [0, 1, 0xFF, b'9', rng.next_u64() as u8][rng.below(5)];
            }
            bytes
        };
        let errors: Vec<_> = (0..500).filter_map(|_| read_ends(&damaged()).err()).collect();
        assert!(!errors.is_empty() && errors.iter().all(|error| error.path().is_some()), "{name}");
    }
}

#[test]
fn a_changed_value_in_a_stored_member_fails_its_checksum() {
    let mut bytes = std::fs::read(fixture("arrays/stored.npz")).unwrap();
    let header = bytes.windows(6).position(|start| start == b"\x93NUMPY").unwrap();
    let first_value = header + 10 + usize::from(bytes[header + 8]);
    bytes[first_value] ^= 1;
    assert_fails(read_ends(&bytes), &["checksum is wrong"]);
}
