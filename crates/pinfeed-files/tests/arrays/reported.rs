//! Array files of the kinds that users of other loaders report, each with its outcome.

use pinfeed_core::Dataset;
use pinfeed_files::{AnyArray, ArrayFile, Tokens};

use crate::answers::{answers, assert_fails, assert_file_matches, fixture};
use crate::writers::{file_of, gzip, npy, write};

#[test]
fn files_that_load_list_their_answers_and_nothing_else() {
    for name in [
        "numpy-keys.pkl",
        "range.pkl",
        "nested-lists.pkl",
        "pairs.pkl",
        "mixed-labels.pkl",
        "transposed.pkl",
        "gzipped.pkl.gz",
        "scalar-tensors.pt",
    ] {
        let path = fixture(&format!("reported/a-{name}"));
        assert_file_matches(&path);
        let file = ArrayFile::open(&path).unwrap();
        let (mut names, mut expected) = (Vec::from_iter(file.names()), answers(&path));
        names.sort_unstable();
        expected.sort_by(|a, b| a.0.cmp(&b.0));
        assert_eq!(names, Vec::from_iter(expected.iter().map(|(name, _)| name)), "{name}");
        assert!(names.iter().all(|name| file.any(name).unwrap().data_warnings().is_empty()));
    }
}

#[test]
fn files_that_are_refused_get_their_true_cause() {
    for (name, cause) in [
        ("a-data-frame.pkl", "`pandas.core.frame.DataFrame`; save its `.to_numpy()`"),
        ("a-old-protocol.pkl", "a pickle of protocol 0 or 1"),
        ("a-joblib.pkl", "written by joblib"),
        ("a-dictionary.npy", "`np.savez`"),
    ] {
        assert_fails(AnyArray::open(fixture("reported").join(name)), &[name, cause]);
    }
}

#[test]
fn what_was_appended_to_a_file_is_warned_of() {
    let first = AnyArray::open(fixture("reported/a-appended.npy")).unwrap();
    let warning = first.clone().cast::<f64>().data_warnings().concat();
    assert_eq!(first.shape(), [5, 3]);
    assert!(warning.contains("a-appended.npy") && warning.contains("only the first is read"), "{warning}");

    let (folder, tokens) = (tempfile::tempdir().unwrap(), npy("|u1", &[3], &[1, 2, 3]));
    let warnings = |bytes: &[u8]| {
        let tokens = Tokens::open(&[write(&folder, "ids.npy", bytes)]).unwrap();
        tokens.windows(1, 1).unwrap().with_targets().data_warnings().len()
    };
    assert_eq!(warnings(&tokens.repeat(2)), 1);
    assert_eq!(warnings(&[&tokens[..], b"some padding"].concat()), 0);

    let dumped_twice = file_of(b"\x80\x02]K\x01a.".repeat(2)).unwrap();
    assert!(dumped_twice.any("data").unwrap().data_warnings()[0].contains("dumped to it in turn"));
}

#[test]
fn a_gzipped_pickle_that_is_cut_is_an_error() {
    let whole = gzip(&[&b"\x80\x02]("[..], &b"K\x01".repeat(2000), b"e."].concat());
    assert_eq!(file_of(&*whole).unwrap().any("data").unwrap().shape(), [2000]);
    (3..whole.len()).for_each(|len| assert_fails(file_of(&whole[..len]), &["cut short"]));
}
