//! What an array gives as a data set.

use std::borrow::Cow;

use pinfeed_core::{Dataset, Element, Result, bf16, f16};
use pinfeed_files::{AnyArray, Array};

use crate::answers::{STORAGES, assert_fails, fixture};
use crate::writers::{array_of, npy, write};

fn cast<From: Element, To: Element>(descr: &str, values: &[From]) -> Result<Vec<To>> {
    array_of(npy(descr, &[values.len()], bytemuck::cast_slice(values)))?.cast().to_vec()
}

#[test]
fn a_cast_keeps_every_value() {
    assert_eq!(cast::<u8, i64>("|u1", &[0, 255]).unwrap(), [0, 255]);
    assert_eq!(cast::<i8, i64>("|i1", &[-128]).unwrap(), [-128]);
    assert_eq!(cast::<u64, i64>("<u8", &[i64::MAX as u64]).unwrap(), [i64::MAX]);
    assert_eq!(cast::<f32, i64>("<f4", &[-3.0, 7.0]).unwrap(), [-3, 7]);
    assert_eq!(cast::<i64, f32>("<i8", &[1 << 40]).unwrap(), [2f32.powi(40)]);
    assert_eq!(cast::<f64, f16>("<f8", &[f64::INFINITY]).unwrap(), [f16::INFINITY]);
    assert!(cast::<f64, f32>("<f8", &[f64::NAN]).unwrap()[0].is_nan());
    assert_eq!(cast::<u8, bool>("|b1", &[0, 1, 255]).unwrap(), [false, true, true]);
}

#[test]
fn a_value_that_does_not_fit_is_an_error_that_names_its_row() {
    assert_fails(cast::<u64, i64>("<u8", &[1, u64::MAX]), &["made", "row 1", "18446744073709551615", "i64"]);
    assert_fails(cast::<i64, u8>("<i8", &[-1]), &["-1"]);
    assert_fails(cast::<f32, i64>("<f4", &[0.5]), &["0.5"]);
    assert_fails(cast::<f64, i64>("<f8", &[2f64.powi(63)]), &["does not fit"]);
    assert_fails(cast::<f32, i64>("<f4", &[f32::NAN]), &["NaN"]);
    assert_fails(cast::<i64, f64>("<i8", &[i64::MAX]), &["does not fit"]);
    assert_fails(cast::<u16, bf16>("<u2", &[257]), &["257"]);
    assert_fails(cast::<f64, f32>("<f8", &[0.1]), &["0.1"]);
    assert_fails(cast::<u8, bool>("|u1", &[2]), &["bool"]);
}

#[test]
fn a_row_is_a_view_of_the_file_where_it_can_be() {
    let array = Array::<f32>::open(fixture("arrays/float32.npy")).unwrap();
    let (first, second) = (array.get(0).unwrap(), array.get(1).unwrap());
    assert!(matches!(first.values(), Cow::Borrowed(_)));
    assert_eq!(first.values().as_ptr_range().end, second.values().as_ptr());
    drop(array);
    assert_eq!(*second.values(), [-1.5, -1.125, -0.75]);
}

#[test]
fn only_a_row_of_one_value_has_an_item() {
    assert_eq!(Array::<i64>::open(fixture("arrays/vector.npy")).unwrap().get(0).unwrap().item(), Some(1));
    assert_eq!(Array::<i64>::open(fixture("arrays/int64.npy")).unwrap().get(0).unwrap().item(), None);
}

#[test]
fn an_index_past_the_end_is_an_error() {
    let array = AnyArray::open(fixture("arrays/uint8.npy")).unwrap();
    array.will_need(&[0, 4, 5, usize::MAX]);
    assert_fails(array.get(5), &["past the end"]);
    assert!(array.name(4).unwrap().ends_with("uint8.npy[4]"));
    assert_eq!(array.name(5), None);
}

#[test]
fn the_fingerprint_follows_the_data_and_not_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let fingerprint = |name, descr, shape: &[usize], values: &[u8], storage| {
        let path = write(&folder, name, &npy(descr, shape, values));
        AnyArray::open_with(path, storage).unwrap().fingerprint().unwrap()
    };
    let mut values = vec![1; 100_000];
    let original = fingerprint("a.npy", "|u1", &[1000, 100], &values, STORAGES[0]);
    for storage in STORAGES {
        assert_eq!(fingerprint("moved/b.npy", "|u1", &[1000, 100], &values, storage), original);
    }
    assert_ne!(fingerprint("a.npy", "|i1", &[1000, 100], &values, STORAGES[0]), original);
    assert_ne!(fingerprint("a.npy", "|u1", &[1000, 10, 10], &values, STORAGES[0]), original);
    values[99_999] = 2;
    assert_ne!(fingerprint("a.npy", "|u1", &[1000, 100], &values, STORAGES[0]), original);
}
