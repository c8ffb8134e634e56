use pinfeed::Concat;

use super::*;

fn good(len: usize) -> Files {
    Files { len, is_bad: |_| false }
}

fn items<D: Dataset>(dataset: &D) -> Vec<D::Item> {
    dataset.iter().map(Result::unwrap).collect()
}

#[test]
fn a_vec_is_a_data_set_and_keeps_its_own_get() {
    let values = Vec::from([5_i64, 6]);
    assert_eq!(values.get(1), Some(&6));
    assert_eq!(run(Loader::builder(values)), [[5], [6]]);
}

#[test]
fn a_sample_that_is_loaded_by_hand_is_checked_and_named() {
    let load =
        |index| -> anyhow::Result<i64> { Ok(Files { len: 3, is_bad: |index| index == 1 }.load(index)?) };
    assert_eq!(load(2).unwrap(), 2);
    assert_says(&load(1).unwrap_err(), &["sample 1 (file-1): it is damaged"]);
    assert_says(&load(3).unwrap_err(), &["index 3 is past the end of 3"]);
}

#[test]
fn zip_pairs_data_sets_of_one_length() {
    let pairs = vec!['a', 'b'].into_dataset().zip(good(2)).unwrap();
    assert_eq!((items(&pairs), pairs.name(1)), (vec![('a', 0), ('b', 1)], Some("file-1".into())));
    assert_says(
        &good(3).zip(vec![0; 2]).err().unwrap(),
        &["cannot pair 3 samples (from file-0 on) with 2 samples"],
    );
}

#[test]
fn concat_passes_over_empty_parts() {
    let joined: Concat<i64> = [0, 2, 0, 0, 3, 0].map(good).into_iter().collect();
    assert_eq!((items(&joined), joined.name(2)), (vec![0, 1, 0, 1, 2], Some("file-0".into())));
    assert_says(&joined.get(5).unwrap_err(), &["index 5 is past the end of 5"]);
    assert_eq!(items(&good(2).map_items(|n| -n).concat(vec![7])), [0, -1, 7]);
    assert_ne!(good(1).concat(good(2)).fingerprint(), good(2).concat(good(1)).fingerprint());
}

#[test]
fn a_samples_index_and_name_travel_in_the_batch() {
    let dataset = good(9).with_name().with_index().subset([7, 2]).unwrap();
    let (indices, (names, _)) =
        Loader::builder(dataset).batch_size(2).build(Host).unwrap().iter().next().unwrap().unwrap();
    assert_eq!((indices.to_vec(), names.join(" ")), (vec![7, 2], "file-7 file-2".into()));
    assert_says(&good(9).subset([9]).err().unwrap(), &["index 9 is past the end of 9"]);
}

#[test]
fn hints_reach_each_part_in_its_own_indices() {
    let ((first, heard_first), (second, heard_second)) = (Log::pair(), Log::pair());
    let joined = scheduling::Hinted(first).concat(scheduling::Hinted(second)).with_index();
    good(3).zip(joined.subset([13, 4, 12]).unwrap()).unwrap().will_need(&[0, 1, 2]);
    assert_eq!((heard_first.entries(), heard_second.entries()), (vec![4], vec![1, 0]));
}

#[test]
fn a_split_uses_each_sample_once_and_depends_on_its_seed() {
    let split = |seed| good(101).random_split([0.7, 0.0, 0.2, 0.1], seed).unwrap().map(|part| items(&part));
    assert_eq!(split(1).each_ref().map(Vec::len), [71, 0, 20, 10]);
    assert_eq!(sorted(split(1).concat()), Vec::from_iter(0..101));
    assert_eq!(split(1), split(1));
    assert_ne!(split(1), split(2));
    for fractions in [[80.0, 20.0], [1.5, -0.5], [f64::NAN, 1.0]] {
        assert_says(&good(5).random_split(fractions, 0).err().unwrap(), &["add up to 1"]);
    }
}

#[test]
fn a_stratified_split_keeps_each_classs_share_and_the_total() {
    // Two large classes, and a hundred of two samples each.
    let class = |index: i64| if index < 800 { index % 2 } else { index / 2 };
    let [_, test] = good(1000).stratified_split((0..1000).map(class), [0.9, 0.1], 3).unwrap();
    let count = |wanted| items(&test).into_iter().filter(|&index| class(index) == wanted).count();
    assert_eq!((test.len(), count(0), count(1)), (100, 40, 40));
    assert_says(&good(5).stratified_split([0; 4], [1.0], 0).err().unwrap(), &["4 labels for 5 samples"]);
}
