//! Files from `torch.save` and `pickle`. `make_fixtures.py` writes the real ones.

use pinfeed_core::Dataset;
use pinfeed_files::{Array, ArrayFile, Cifar};

use crate::answers::{answers, assert_fails, assert_file_matches, fixture};
use crate::writers::{array_of, file_of, write};

#[test]
fn tensors_have_the_values_that_python_reads() {
    assert_file_matches(&fixture("pickles/views_deflated.pt"));
    for name in ["tensor", "dtypes", "views", "nested", "nested_protocol_5", "unusable"] {
        assert_file_matches(&fixture(&format!("pickles/{name}.pt")));
        assert_file_matches(&fixture(&format!("pickles/{name}_legacy.pt")));
    }
    assert_eq!(Array::<f32>::open(fixture("pickles/tensor.pt")).unwrap().shape(), [5, 2, 3, 4]);
}

#[test]
fn only_arrays_are_listed() {
    let path = fixture("pickles/nested.pt");
    let mut names: Vec<_> = ArrayFile::open(&path).unwrap().names().map(String::from).collect();
    let mut expected: Vec<_> = answers(&path).into_iter().map(|(name, _)| name).collect();
    names.sort();
    expected.sort();
    assert_eq!(names, expected);
}

#[test]
fn a_tensor_that_cannot_be_used_says_why() {
    for name in ["pickles/unusable.pt", "pickles/unusable_legacy.pt"] {
        let file = ArrayFile::open(fixture(name)).unwrap();
        assert_fails(file.any("complex"), &[name, "array \"complex\"", "ComplexFloat"]);
        assert_fails(file.any("sparse"), &["sparse_tensor"]);
        assert_fails(file.any("negated"), &["resolve_neg"]);
    }
}

#[test]
fn pickled_cifar_batches_give_pictures_in_planes() {
    let ten = Cifar::open(&[fixture("pickles/cifar10_batch"), fixture("records/cifar10.bin")]).unwrap();
    assert_eq!(ten.labels(), [6, 9, 7, 0, 9]);
    let hundred = Cifar::open(&[fixture("pickles/cifar100_train")]).unwrap();
    assert_eq!(hundred.labels(), [19, 99]);
    assert_eq!(hundred.coarse_labels().unwrap(), [11, 15]);
    for (image, _) in [ten.get(1).unwrap(), hundred.get(1).unwrap()] {
        assert_eq!(image.shape(), [3, 32, 32]);
        assert_eq!(image.values(), Vec::from_iter((3072..6144).map(|place| (place % 251) as u8)));
    }
}

#[test]
fn each_download_of_cifar_opens_by_its_folder() {
    let downloads = [
        (
            "pickles/cifar10_batch",
            "data_batch_1 data_batch_2 data_batch_3 data_batch_4 data_batch_5",
            "test_batch",
        ),
        (
            "records/cifar10.bin",
            "data_batch_1.bin data_batch_2.bin data_batch_3.bin data_batch_4.bin data_batch_5.bin",
            "test_batch.bin",
        ),
        ("pickles/cifar100_train", "train", "test"),
        ("records/cifar100.bin", "train.bin", "test.bin"),
    ];
    for (batch, train, test) in downloads {
        let (folder, batch) = (tempfile::tempdir().unwrap(), fixture(batch));
        assert_fails(Cifar::test(&folder), &["no file `test_batch` or `test`"]);
        for name in train.split(' ').chain([test]) {
            std::fs::copy(&batch, folder.path().join(name)).unwrap();
        }
        let labels = Cifar::open(&[batch]).unwrap().labels();
        assert_eq!(Cifar::train(&folder).unwrap().labels(), labels.repeat(train.split(' ').count()));
        assert!(Cifar::test(&folder).unwrap().name(0).unwrap().contains(test));
    }
    let folder = tempfile::tempdir().unwrap();
    write(&folder, "data_batch_1", &python_2_batch(b"K\x06"));
    assert_fails(Cifar::train(&folder), &["data_batch_2", "No such file"]);
}

/// A batch of one picture, with the instructions that Python 2 used for the real download.
fn python_2_batch(labels: &[u8]) -> Vec<u8> {
    let array: &[u8] =
        b"\x80\x02}q\x01(U\x04dataq\x02cnumpy.core.multiarray\n_reconstruct\nq\x03cnumpy\nndarray\nq\x04\
        K\x00\x85U\x01b\x87Rq\x05(K\x01K\x01M\x00\x0c\x86cnumpy\ndtype\nq\x06U\x02u1K\x00K\x01\x87Rq\x07\
        (K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89T\x00\x0c\x00\x00";
    [array, &[200; 3072], b"tbU\x06labelsq\x08]q\x09(", labels, b"eu."].concat()
}

#[test]
fn a_batch_from_python_2_is_read_and_its_labels_are_checked() {
    let folder = tempfile::tempdir().unwrap();
    let open = |labels| Cifar::open(&[write(&folder, "batch", &python_2_batch(labels))]);
    let (image, label) = open(b"K\x06").unwrap().get(0).unwrap();
    assert_eq!((&*image.values(), label), (&[200; 3072][..], 6));
    drop(image);
    assert_fails(open(b"K\x06K\x06"), &["batch", "\"labels\"", "1 pictures"]);
    assert_fails(open(b"K\x0a"), &["row 0: 10 is none of 10 classes"]);
}

#[test]
fn a_call_in_a_pickle_is_never_made() {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("made");
    let name = target.to_str().unwrap().as_bytes();
    let pickle = [b"\x80\x02cos\nmkdir\nX", &(name.len() as u32).to_le_bytes()[..], name, b"\x85R."].concat();
    assert_fails(file_of(pickle), &["no arrays"]);
    assert!(!target.exists());
}

#[test]
fn deep_and_endlessly_unfolding_pickles_are_refused() {
    let nested = |depth| [&b"\x80\x02K\x01"[..], &vec![0x85; depth], b"."].concat();
    assert_eq!(file_of(nested(60)).unwrap().names().count(), 1);
    assert_fails(file_of(nested(1_000_000)), &["deeper than the limit of 64"]);

    // Each level is a pair of the level before, so there are 2^60 ways to the bottom.
    let doubling = [&b"\x80\x02N"[..], &b"2\x86".repeat(60), b"."].concat();
    assert_fails(file_of(doubling), &["repeats its own values"]);
}

#[test]
fn a_container_may_hold_itself() {
    let file = file_of(*b"\x80\x02]q\x00(h\x00K\x05\x85e.").unwrap();
    assert_eq!(file.names().collect::<Vec<_>>(), ["1"]);
}

#[test]
fn integers_keep_their_sign_and_size() {
    let list = b"\x80\x02](J\xff\xff\xff\xff\x8a\x00\x8a\x05\0\0\0\0\xffI5000000000\nM\xff\xffe.";
    let values = array_of(*list).unwrap().typed::<i64>().unwrap().to_vec().unwrap();
    assert_eq!(values, [-1, 0, -1 << 32, 5_000_000_000, 65_535]);
}

/// One of NumPy's numbers, given its type and the instructions for its bytes.
fn numpy_scalar(code: &str, bytes: &[u8]) -> Vec<u8> {
    let start: &[u8] = b"cnumpy._core.multiarray\nscalar\ncnumpy\ndtype\nU\x02";
    [start, code.as_bytes(), b"\x89\x88\x87R(K\x03U\x01<tb", bytes, b"\x86R"].concat()
}

#[test]
fn a_list_of_numpy_numbers_is_an_array() {
    let list = |items: [&[u8]; 2]| array_of([b"\x80\x03](", items[0], items[1], b"e."].concat());
    let seven = numpy_scalar("i2", b"C\x02\x07\0");
    let as_text = numpy_scalar("i2", b"c_codecs\nencode\nX\x03\0\0\0\xc3\xbf\x01U\x06latin1\x86R");
    assert_eq!(list([&seven, &as_text]).unwrap().typed::<i16>().unwrap().to_vec().unwrap(), [7, 511]);
    assert_fails(list([&seven, &numpy_scalar("u2", b"C\x02\x07\0")]), &["several types"]);
    assert_fails(list([b"K\x01", &seven]), &["several types"]);
    assert_fails(list([&seven, &numpy_scalar("i2", b"C\x01\x07")]), &["as NumPy does"]);
}

#[test]
fn the_state_of_a_masked_array_is_not_data() {
    let masked = b"\x80\x03cnumpy.ma.core\n_mareconstruct\n)R(K\x01K\x03\x85tb.";
    assert_eq!(file_of(*masked).unwrap().names().collect::<Vec<_>>(), ["data"]);
    assert_fails(array_of(*masked), &["masked array"]);
}

#[test]
fn a_data_frame_is_named_also_where_its_module_is_pandas_itself() {
    assert_fails(
        array_of(*b"\x80\x02cpandas\nDataFrame\n)\x81}U\x04_mgr]K\x01asb."),
        &["`pandas.DataFrame`"],
    );
}
