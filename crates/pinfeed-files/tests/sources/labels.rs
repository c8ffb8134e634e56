use pinfeed_core::Result;
use pinfeed_files::{Labelling, ManifestOptions, PathColumn};

use crate::{assert_fails, file_with};

fn labels_of(cells: &[&str], text_labels: bool) -> Result<Vec<i64>> {
    let rows: String = cells.iter().map(|cell| format!("a.png;{cell}\n")).collect();
    let (_folder, path) = file_with("list.csv", format!("path;label\n{rows}"));
    Ok(PathColumn::named("path")
        .with_labels(
            &path,
            "label",
            &Labelling { is_text: text_labels, classes: Vec::new() },
            ManifestOptions::default(),
        )?
        .1)
}

#[test]
fn numbers_are_never_renumbered_as_text() {
    for (labels, cause) in [
        (["2", "10", "0.5"], "\"0.5\" is not a whole number"),
        (["2.0", "10.0", "NaN"], "\"NaN\""),
        (["02", "07", "NA"], "\"NA\""),
        (["2", "2", "#REF!"], "\"#REF!\""),
        (["2", "10", "1O"], "\"1O\""),
        (["2", "10\u{a0}", "\u{2212}1"], "\"\u{2212}1\""),
        (["5", "20", "1,000"], "\"1,000\" is ambiguous"),
        (["5", "1", "1.000"], "\"1.000\" is ambiguous"),
    ] {
        assert_fails(labels_of(&labels, false), &["list.csv", "line 4", cause, "text_labels"]);
    }
    assert_fails(labels_of(&["2.0", "NaN", "NaN"], false), &["line 3", "\"NaN\""]);
}

#[test]
fn a_column_is_text_if_it_is_mostly_words_or_declared_so() {
    assert_eq!(labels_of(&["NA", "null", "007"], false).unwrap(), [1, 2, 0]);
    assert_eq!(labels_of(&["2", "10", "b", "A", "b"], false).unwrap(), [1, 0, 3, 2, 3]);
    assert_eq!(labels_of(&["2", "10", "02"], false).unwrap(), [2, 10, 2]);
    assert_eq!(labels_of(&["2", "10", "02"], true).unwrap(), [2, 1, 0]);
}

#[test]
fn numbers_as_python_prints_them_are_numbers() {
    let cells = [
        "tensor(2)",
        "tensor(10, device='cuda:0')",
        "np.int64(7)",
        "[3]",
        "(4,)",
        "array([5])",
        "tensor(6.)",
    ];
    assert_eq!(labels_of(&cells, false).unwrap(), [2, 10, 7, 3, 4, 5, 6]);
    assert_eq!(labels_of(&["class(2)", "class(10)"], false).unwrap(), [1, 0]);
    assert_eq!(labels_of(&["[2]", "[10]"], true).unwrap(), [1, 0]);
    assert_fails(labels_of(&["tensor(2)", "tensor(0.5)"], false), &["line 3", "not a whole number"]);
}

#[test]
fn lists_of_numbers_are_no_classes() {
    for list in ["2 1", "2|1", "[2, 1]", "[2,0]", "tensor([2, 1])", "[tensor(2), tensor(1)]"] {
        assert_fails(labels_of(&["3", list], false), &["line 3", "is 2 labels", "open_rows"]);
    }
}

#[test]
fn ranges_in_round_brackets_are_text() {
    assert_eq!(labels_of(&["(4, 6)", "(0, 2)", "(25, 32)"], false).unwrap(), [2, 0, 1]);
}
