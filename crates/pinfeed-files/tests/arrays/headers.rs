//! Headers as other writers spell them, and headers that lie.

use pinfeed_core::{Dataset, Rng};
use pinfeed_files::{ArrayFile, Records};

use crate::answers::{STORAGES, assert_fails, fixture};
use crate::writers::{array_of, deflated_zip, file_of, gzip, npy, npy_with_header, write};

#[test]
fn npy_headers_of_other_writers_are_read() {
    for header in [
        "{'descr':'|u1','fortran_order':False,'shape':(2,2)}",
        "{\"shape\": (2, 2,), \"fortran_order\": False, \"descr\": \"u1\"}  \n",
        "{u'descr': u'<u1', u'fortran_order': False, u'shape': (2L, 2L), }",
    ] {
        let array = array_of(npy_with_header(header, &[1, 2, 3, 4])).unwrap().typed::<u8>().unwrap();
        assert_eq!((array.shape(), array.to_vec().unwrap()), (&[2, 2][..], vec![1, 2, 3, 4]), "{header}");
    }
}

#[test]
fn any_shape_order_and_byte_order_gives_row_major_values() {
    let mut rng = Rng::new(4);
    for _ in 0..300 {
        let shape: Vec<usize> = (0..1 + rng.below(5)).map(|_| rng.below(5)).collect();
        let (count, is_fortran, is_big) = (shape.iter().product(), rng.chance(0.5), rng.chance(0.5));
        // Each value is its own row-major position.
        let mut stored = vec![[0; 2]; count];
        for value in 0..count {
            let step = |(rest, place): (usize, usize), &length: &usize| {
                (rest / length, place * length + rest % length)
            };
            let place = if is_fortran { shape.iter().rev().fold((value, 0), step).1 } else { value };
            stored[place] = if is_big { (value as u16).to_be_bytes() } else { (value as u16).to_le_bytes() };
        }
        let lengths: String = shape.iter().map(|length| format!("{length},")).collect();
        let (descr, order) = (if is_big { ">u2" } else { "<u2" }, if is_fortran { "True" } else { "False" });
        let padding = " ".repeat(rng.below(8));
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({lengths})}}{padding}");
        let array =
            array_of(npy_with_header(&header, stored.as_flattened())).unwrap().typed::<u16>().unwrap();
        assert_eq!(array.to_vec().unwrap(), Vec::from_iter(0..count as u16), "{header}");
    }
}

#[test]
fn scattered_rows_are_the_same_in_every_storage() {
    let (folder, rows) = (tempfile::tempdir().unwrap(), 600_000);
    let values: Vec<u8> = (0..rows * 3).map(|place| (place % 251) as u8).collect();
    let header = format!("{{'descr': '|u1', 'fortran_order': True, 'shape': ({rows}, 3)}}");
    let path = write(&folder, "tall.npy", &npy_with_header(&header, &values));
    for storage in STORAGES {
        let array = ArrayFile::open_with(&path, storage).unwrap().array::<u8>("data").unwrap();
        assert_eq!(*array.get(77).unwrap().values(), [0, 1, 2].map(|column| values[column * rows + 77]));
    }
}

#[test]
fn impossible_npy_headers_are_refused() {
    assert_fails(array_of(npy("<f8", &[1 << 62, 4], &[])), &["too large"]);
    assert_fails(array_of(npy("<f8", &[0, 1 << 62, 4], &[])), &["too large"]);
    assert_fails(array_of(npy("|u1", &[1; 65], &[0])), &["65 axes", "limit is 64"]);
    assert_fails(array_of(*b"\x93NUMPY\x02\x00\xff\xff\xff\xff"), &["limit is 1048576"]);
    assert_fails(array_of(*b"\x93NUMPY\x04\x00\x00\x00"), &["version 4.0"]);
    assert_fails(array_of(npy_with_header("{'shape': (-1,)}", &[])), &["expected an axis's length"]);
    assert_fails(array_of(npy_with_header("{'shape': (1,)}", &[])), &["lacks"]);
}

#[test]
fn rows_without_values_cost_nothing_however_many() {
    let array = array_of(npy("<f4", &[1 << 60, 0], &[])).unwrap().typed::<f32>().unwrap();
    assert_eq!((array.to_vec().unwrap(), array.get(1 << 59).unwrap().shape()), (vec![], &[0][..]));
}

#[test]
fn idx_is_big_endian_and_must_fill_its_file() {
    let idx = b"\0\0\x0b\x01\0\0\0\x02\x01\x00\xff\xfe";
    assert_eq!(array_of(*idx).unwrap().typed::<i16>().unwrap().to_vec().unwrap(), [256, -2]);
    assert_fails(array_of([&idx[..], b"\0"].concat()), &["accounts for 12 bytes", "13"]);
}

#[test]
fn inflating_stops_at_what_the_header_declares() {
    let idx = |count: u32, width: u32, found| {
        gzip(&[b"\0\0\x08\x02", &count.to_be_bytes()[..], &width.to_be_bytes(), &vec![0; found]].concat())
    };
    assert_eq!(array_of(idx(10, 10, 100)).unwrap().len(), 10);
    assert_fails(array_of(idx(10, 10, 1 << 20)), &["more than the 112 bytes"]);
    assert_fails(array_of(idx(10, 10, 99)), &["cut short"]);
    assert_fails(array_of(idx(1 << 15, 1 << 15, 100)), &["cannot hold"]);
    assert_fails(array_of(idx(1 << 20, 1 << 20, 100)), &["limit is 16 GiB"]);
    assert_eq!(array_of(gzip(&npy("|u1", &[3], &[1, 2, 3]))).unwrap().len(), 3);
    assert_fails(array_of(gzip(b"a tar archive, say")), &["unpack it"]);
}

#[test]
fn a_deflated_member_is_inflated_once_and_checked() {
    let mut npz = deflated_zip(&[("x.npy", &npy("|u1", &[1, 3], &[1, 2, 3])), ("notes.txt", b"no array")]);
    let file = file_of(npz.clone()).unwrap();
    assert_eq!(file.names().collect::<Vec<_>>(), ["x"]);
    let [first, second] = [(); 2].map(|()| file.array::<u8>("x").unwrap().get(0).unwrap());
    assert_eq!(first.values().as_ptr(), second.values().as_ptr());

    let directory = npz.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    npz[directory + 16] ^= 1;
    assert_fails(file_of(npz).unwrap().any("x"), &["array \"x\"", "checksum"]);
}

#[test]
fn an_archive_needs_arrays_with_names_of_their_own() {
    assert_fails(file_of(deflated_zip(&[("a.jpg", b"")])), &["no arrays"]);
    let array = npy("|u1", &[1], &[1]);
    let twice = file_of(deflated_zip(&[("x.npy", &array), ("x.npy", &array)])).unwrap();
    assert_fails(twice.any("x"), &["several", "\"x\""]);
}

#[test]
fn safetensors_headers_are_checked_against_the_file() {
    let file = |header: &str, values: &[u8]| {
        file_of([&(header.len() as u64).to_le_bytes()[..], header.as_bytes(), values].concat())
    };
    let header = r#"{"a":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[0,1]},
                     "b":{"dtype":"U8","shape":[2],"data_offsets":[1,3]}}"#;
    let good = file(header, &[0, 8, 9]).unwrap();
    assert_eq!(good.array::<u8>("b").unwrap().to_vec().unwrap(), [8, 9]);
    assert_fails(good.any("a"), &["array \"a\"", "F8_E4M3"]);
    assert_fails(file(header, &[0; 4]), &["too long"]);
    assert_fails(file(&header.replace("[1,3]", "[0,2]"), &[0; 2]), &["header is damaged", "`b`"]);
    assert_fails(file_of(*b"\xff\xff\xff\x7f\0\0\0\0{\"a\""), &["limit is 100000000"]);
}

#[test]
fn a_cifar_batch_may_begin_like_another_format() {
    let mut batch = std::fs::read(fixture("records/cifar10.bin")).unwrap();
    batch[..4].copy_from_slice(b"\0\0\x08\x03");
    let folder = tempfile::tempdir().unwrap();
    let file = ArrayFile::open(write(&folder, "data_batch_1.bin", &batch)).unwrap();
    assert_eq!(file.array::<u8>("labels").unwrap().to_vec().unwrap(), [0, 0, 9]);

    batch[..4].fill(1);
    batch[3073] = 10;
    assert_fails(ArrayFile::open(write(&folder, "bad.bin", &batch)), &["record 1 has the label 10"]);
}

#[test]
fn each_field_of_raw_records_is_an_array() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(&folder, "raw", b"HDR\x07-\0\x01\0\x02\x08-\0\x03\x01\0");
    let records = Records::new().field::<u8>("label", &[]).padding(1).field::<u16>("pair", &[2]).big_endian();
    let file = records.clone().header(3).open(&path).unwrap();
    assert_eq!(file.array::<u8>("label").unwrap().to_vec().unwrap(), [7, 8]);
    assert_eq!(file.array::<u16>("pair").unwrap().to_vec().unwrap(), [1, 2, 3, 256]);
    assert_eq!(records.clone().header(15).open(&path).unwrap().any("pair").unwrap().shape(), [0, 2]);

    assert_fails(records.open(&path), &["raw", "3 bytes are left after 2 records"]);
    assert_fails(records.header(16).open(&path), &["fewer than its header"]);
    assert_fails(Records::new().open(&path), &["add a field"]);
    let bytes = Records::new().field::<u8>("byte", &[]);
    assert_fails(bytes.open(fixture("arrays/uint8.npy")), &["has a header"]);
    assert_fails(bytes.open(fixture("arrays/lfs_pointer.npy")), &["Git LFS"]);
}
