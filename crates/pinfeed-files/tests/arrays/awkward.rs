//! Ordinary but awkward files, each with its right answer.

use pinfeed_core::Dataset;
use pinfeed_files::{AnyArray, Array, ArrayFile, Cifar, Tokens};

use crate::answers::{answers, assert_fails, assert_file_matches, assert_matches, fixture, values};

#[test]
fn every_file_with_an_answer_gives_it() {
    let files = ["arrays", "records"].into_iter().flat_map(|folder| fixture(folder).read_dir().unwrap());
    let paths: Vec<_> = files.map(|entry| entry.unwrap().path().display().to_string()).collect();
    let answered = paths.iter().filter_map(|path| path.strip_suffix(".expected.json"));
    let arrays: Vec<_> =
        answered.filter(|path| !path.contains("/tokens_") && !path.ends_with("scalar.npy")).collect();
    assert_eq!(arrays.len(), 34);
    arrays.iter().for_each(|path| assert_file_matches(path.as_ref()));
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    for (name, cause) in [
        ("arrays/scalar.npy", "no axis of samples"),
        ("arrays/object.npy", "\"|O\" (Python objects"),
        ("arrays/text.npy", "\"<U3\" (text)"),
        ("arrays/record.npy", "('x', '<f4')"),
        ("arrays/complex.npy", "\"<c8\" (complex"),
        ("arrays/cut.npy", "cut short"),
        ("arrays/lfs_pointer.npy", "Git LFS pointer"),
        ("arrays/cut.npz", "zip directory is cut short"),
        ("arrays/cut.safetensors", "cut short"),
        ("arrays/missing.npy", "No such file"),
        ("records/cut-idx3-ubyte", "cut short"),
        ("records/cifar10_cut.bin", "2073 bytes are left after 2 records"),
        ("records/tokens_uint16.bin", "`Tokens`"),
    ] {
        assert_fails(AnyArray::open(fixture(name)), &[name, cause]);
    }
}

#[test]
fn one_bad_member_does_not_spoil_the_others() {
    let file = ArrayFile::open(fixture("arrays/with_object.npz")).unwrap();
    assert_eq!(file.names().collect::<Vec<_>>(), ["x", "y", "meta"]);
    assert_fails(file.any("meta"), &["with_object.npz", "array \"meta\"", "Python objects"]);
    assert_eq!(file.array::<i64>("y").unwrap().len(), 5);
}

#[test]
fn a_wrong_or_missing_name_lists_those_found() {
    let path = fixture("arrays/stored.npz");
    assert_fails(ArrayFile::open(&path).unwrap().any("z"), &["stored.npz", "no array \"z\"", "\"x\", \"y\""]);
    assert_fails(AnyArray::open(&path), &["stored.npz", "choose one", "\"x\", \"y\""]);
}

#[test]
fn a_wrong_type_names_the_cure() {
    let result = Array::<i64>::open(fixture("records/labels.idx1-ubyte"));
    assert_fails(result, &["labels.idx1-ubyte", "holds u8", ".cast::<i64>()"]);
}

#[test]
fn cifar_batches_are_joined_in_order() {
    let path = fixture("records/cifar10.bin");
    let cifar = Cifar::open(&[&path, &path]).unwrap();
    assert_eq!((cifar.class_count(), cifar.images().shape()), (10, &[6, 3, 32, 32][..]));
    assert_eq!(cifar.labels(), [7, 0, 9, 7, 0, 9]);
    let (image, label) = cifar.get(5).unwrap();
    assert_eq!((image.values(), label), (cifar.get(2).unwrap().0.values(), 9));
    assert!(cifar.name(5).unwrap().ends_with("cifar10.bin:images[2]"));
}

#[test]
fn cifar_100_has_two_labels_and_does_not_mix_with_cifar_10() {
    let (ten, hundred) = (fixture("records/cifar10.bin"), fixture("records/cifar100.bin"));
    let cifar = Cifar::open(&[&hundred]).unwrap();
    assert_eq!(cifar.labels(), [99, 4, 51]);
    assert_eq!(cifar.coarse_labels().unwrap(), [7, 0, 9]);
    let (_, images) = answers(&hundred).into_iter().find(|(name, _)| name == "images").unwrap();
    assert_matches(cifar.images().into(), &images);
    assert_fails(Cifar::open(&[ten, hundred]), &["cifar100.bin", "it is CIFAR-100"]);
}

#[test]
fn raw_tokens_keep_ids_beyond_i16() {
    let (short, long) = (fixture("records/tokens_uint16.bin"), fixture("records/tokens_uint32.bin"));
    for (tokens, path) in [(Tokens::raw::<u16>(&[&short]), &short), (Tokens::raw::<u32>(&[&long]), &long)] {
        let windows = tokens.unwrap().windows(8, 8).unwrap();
        let ids = (0..windows.len()).flat_map(|index| windows.get(index).unwrap().values().into_owned());
        assert_eq!(ids.map(|id| id as f64).collect::<Vec<_>>(), values(&answers(path)[0].1)[..96]);
    }
}

#[test]
fn half_a_token_is_an_error_and_a_short_file_has_no_windows() {
    let odd = Tokens::raw::<u16>(&[fixture("records/tokens_uint16_odd.bin")]);
    assert_fails(odd, &["tokens_uint16_odd.bin", "201 bytes"]);
    let short = Tokens::raw::<u16>(&[fixture("records/tokens_uint16_short.bin")]).unwrap();
    assert_eq!(short.windows(8, 1).unwrap().len(), 0);
    assert_eq!(short.random_windows(8, 100, 0).unwrap().len(), 0);
    assert_eq!(short.windows(usize::MAX, usize::MAX).unwrap().with_targets().len(), 0);
}
