//! What else Python's programs put in a pickle. `make_fixtures.py` writes the files.

use pinfeed_core::Dataset;
use pinfeed_files::ArrayFile;

use crate::answers::{answers, assert_fails, assert_file_matches, fixture};
use crate::writers::{array_of, file_of};

/// A fixture in each protocol that spells it differently.
fn files(name: &str) -> [ArrayFile; 2] {
    [2, 5].map(|protocol| ArrayFile::open(fixture(&format!("pickles/{name}_{protocol}.pkl"))).unwrap())
}

#[test]
fn keys_ranges_rows_and_containers_have_pythons_values() {
    for path in ["pickles/known_2.pkl", "pickles/known_5.pkl"].map(fixture) {
        assert_file_matches(&path);
        let mut names = Vec::from_iter(ArrayFile::open(&path).unwrap().names().map(String::from));
        let mut expected = Vec::from_iter(answers(&path).into_iter().map(|(name, _)| name));
        names.sort();
        expected.sort();
        assert_eq!(names, expected);
    }
}

#[test]
fn the_items_of_a_list_of_rows_keep_their_own_names() {
    for file in files("known") {
        assert_eq!(file.array::<f64>("rows.1").unwrap().to_vec().unwrap(), [0.5, 3.0]);
        assert_eq!(file.array::<u8>("records.2.x").unwrap().to_vec().unwrap(), [4, 5]);
    }
}

#[test]
fn arrays_that_may_be_fields_or_rows_are_fields_with_a_warning() {
    for file in files("doubtful") {
        let warning = |name| file.any(name).unwrap().data_warnings().concat();
        assert!(
            warning("alike.2").contains(r#"3 items of "alike""#)
                && warning("alike.0").ends_with(r#"array "alike""#)
        );
        assert!(warning("ragged.0").contains("give them one shape"));
        assert_eq!([warning("alike"), warning("pair.0"), warning("triple.0")], ["", "", ""]);
        assert_eq!(file.array::<u8>("alike").unwrap().to_vec().unwrap(), [0, 1, 2, 3, 4, 5]);
        assert!(file.names().any(|name| name == "alike.0") && file.names().all(|name| name != "alike"));
    }
}

#[test]
fn what_is_not_known_is_refused_by_name_and_listed_if_it_holds_data() {
    for file in files("unknown") {
        assert_eq!(Vec::from_iter(file.names()), ["custom", "huge", "uneven.0", "uneven.1", "keyed.<key 0>"]);
        for (name, cause) in [
            ("slice", ".slice`"),
            ("duration", "`datetime.timedelta`"),
            ("custom", ".reversed`"),
            ("gaps", "item 1 is None"),
            ("huge", "no one type holds"),
            ("uneven.0", "item 1 differs in shape"),
            ("keyed.<key 0>", "its key is a `fractions.Fraction`"),
        ] {
            assert_fails(file.any(name), &["unknown_", cause]);
        }
        assert_eq!(file.array::<i64>("uneven.1").unwrap().to_vec().unwrap(), [0, 1]);
    }
    assert_fails(
        file_of(*b"\x80\x02cbuiltins\nslice\nK\x00K\x03K\x01\x87R."),
        &["no arrays", "`builtins.slice`"],
    );
}

/// The instructions for a list of these items.
fn list(items: &[&[u8]]) -> Vec<u8> {
    [b"](", &*items.concat(), b"e"].concat()
}

#[test]
fn a_few_long_lists_are_fields_with_a_warning_unless_they_are_one_sample() {
    let (xs, ys) = (list(&[&b"G?\xe0\0\0\0\0\0\0"[..]; 9]), list(&[&b"K\x01"[..]; 9]));
    let pair = list(&[&xs, &ys]);
    let file = file_of([b"\x80\x02", &*pair, b"."].concat()).unwrap();
    assert_eq!(Vec::from_iter(file.names()), ["0", "1"]);
    let labels = file.array::<i64>("1").unwrap();
    assert!(labels.len() == 9 && labels.data_warnings().concat().ends_with(r#"array "data""#));
    assert_eq!(file.any("data").unwrap().shape(), [2, 9]);
    let samples = array_of([b"\x80\x02", &*list(&[&pair, &pair, &pair]), b"."].concat()).unwrap();
    assert_eq!(samples.shape(), [3, 2, 9]);
}

#[test]
fn a_list_with_a_gap_is_listed_if_it_may_be_a_column() {
    let names_beside = |rows: usize| {
        let (x, gaps) = (list(&vec![&b"K\x01"[..]; rows]), list(&[b"N", b"K\x1c", b"K\x1c"]));
        let file = file_of([b"\x80\x02}(U\x01x", &*x, b"U\x01y", &gaps, b"u."].concat()).unwrap();
        String::from_iter(file.names())
    };
    assert_eq!([names_beside(3), names_beside(4)], ["xy", "x"]);
}

#[test]
fn a_range_has_a_limit_and_a_step() {
    let range = |bounds: &[u8]| array_of([b"\x80\x02cbuiltins\nrange\n", bounds, b"\x87R."].concat());
    assert_fails(range(b"K\x00J\xff\xff\xff\x7fK\x01"), &["2147483647 numbers", "limit"]);
    assert_fails(range(b"K\x00K\x05K\x00"), &["range"]);
    assert_eq!(range(b"K\x05K\x00K\x01").unwrap().shape(), [0]);
}

#[test]
fn torchs_own_tuples_are_searched() {
    for class in ["torch\nSize", "torch.return_types\nmax"] {
        let file = file_of([b"\x80\x02c", class.as_bytes(), b"\nK\x02K\x03\x86\x85R."].concat()).unwrap();
        assert_eq!(file.array::<i64>("0").unwrap().to_vec().unwrap(), [2, 3]);
    }
}
