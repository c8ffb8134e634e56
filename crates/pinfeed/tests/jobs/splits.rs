use std::collections::BTreeSet;

use pinfeed::from_fn;
use pinfeed_core::Split;

use super::*;

fn numbers(len: usize) -> impl Dataset<Item = usize> + Clone {
    from_fn(len, |index| index)
}

/// Classes of 1, 2, 7 and 90 samples.
fn labels() -> Vec<usize> {
    [1, 2, 7, 90].into_iter().enumerate().flat_map(|(class, size)| vec![class; size]).collect()
}

fn count(labels: &[usize], class: usize) -> usize {
    labels.iter().filter(|&&label| label == class).count()
}

#[test]
fn the_fixed_rounding_is_warned_of_where_it_decides_a_class() {
    let [train, _] = numbers(100).stratified_split(labels(), [0.9, 0.1], 0).unwrap();
    let loader = Loader::builder(train).map(|index, _| index as i64).quiet(true).build(Host).unwrap();
    assert_says(loader.report().warnings.concat(), &["3 of 4 classes", "sample 0", "`Split::stratified`"]);
    let [even, _] = numbers(100).stratified_split((0..100).map(|index| index % 10), [0.9, 0.1], 0).unwrap();
    let [plain, _] = numbers(3).random_split([0.9, 0.1], 0).unwrap();
    assert_eq!([even.data_warnings(), plain.data_warnings()].concat(), [""; 0]);
}

#[test]
fn every_class_is_within_a_sample_of_its_share_and_is_rounded_fairly() {
    let (labels, mut lone) = (labels(), 0);
    for seed in 0..1000 {
        let [train, valid] = Split::stratified(&labels).parts(numbers(100), [0.8, 0.2], seed).unwrap();
        assert_eq!((train.len(), valid.len()), (80, 20));
        let picked = valid.pick(&labels).unwrap();
        assert!(
            (0..4)
                .all(|class| (count(&picked, class) as f64 - 0.2 * count(&labels, class) as f64).abs() < 1.0)
        );
        lone += count(&picked, 0);
    }
    assert!((160..240).contains(&lone), "{lone}");
}

#[test]
fn each_sample_has_each_parts_fraction_as_its_chance() {
    let fractions = [0.25, 0.6, 0.0, 0.15];
    for split in [Split::stratified(labels()), Split::stratified_groups(labels(), 0..100)] {
        let mut times = [[0.0_f64; 4]; 100];
        for seed in 0..1000 {
            for (part, indices) in split.indices(&fractions, seed).unwrap().into_iter().enumerate() {
                indices.into_iter().for_each(|index| times[index][part] += 0.001);
            }
        }
        assert!(times.iter().all(|shares| (0..4).all(|part| (shares[part] - fractions[part]).abs() < 0.07)));
        assert!(
            times.iter().all(|shares| shares[2] == 0.0 && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9)
        );
    }
}

#[test]
fn folds_validate_each_sample_once_and_share_each_class_evenly() {
    let (labels, mut seen) = (labels(), Vec::new());
    for [train, valid] in Split::stratified(&labels).folds(numbers(100), 7, 3).unwrap() {
        assert!(
            train.indices().iter().copied().eq((0..100).filter(|index| !valid.indices().contains(index)))
        );
        assert!((14..=15).contains(&valid.len()));
        let picked = valid.pick(&labels).unwrap();
        assert!((0..4).all(|class| count(&picked, class).abs_diff(count(&labels, class) / 7) <= 1));
        seen.extend(valid.iter().map(Result::unwrap));
    }
    seen.sort_unstable();
    assert!(seen.into_iter().eq(0..100));
}

#[test]
fn a_group_is_never_divided_and_a_rare_class_reaches_every_fold() {
    let rng = &mut Rng::new(1);
    let groups = Vec::from_iter((0..400).map(|index| if index < 40 { index } else { rng.below(40) }));
    let largest = (0..40).map(|group| count(&groups, group)).max().unwrap();
    let are_apart = |[a, b]: [&pinfeed::Subset<usize>; 2]| {
        BTreeSet::from_iter(a.pick(&groups).unwrap())
            .is_disjoint(&BTreeSet::from_iter(b.pick(&groups).unwrap()))
    };
    let is_rare = Vec::from_iter((0..400).map(|index| index < 12));
    for seed in 0..50 {
        let [train, valid] = Split::grouped(&groups).parts(numbers(400), [0.75, 0.25], seed).unwrap();
        assert!(are_apart([&train, &valid]) && train.len() + valid.len() == 400);
        assert!(valid.len().abs_diff(100) < largest);
        for [train, valid] in
            Split::stratified_groups(&is_rare, &groups).folds(numbers(400), 4, seed).unwrap()
        {
            assert!(are_apart([&train, &valid]) && valid.pick(&is_rare).unwrap().contains(&true));
        }
    }
}

#[test]
fn a_seed_gives_the_same_split_in_every_version_whatever_the_names() {
    let numbered = [2, 0, 2, 1, 0, 2, 1, 2, 2, 0];
    let named = numbered.map(|label| ["c", "b", "a"][label]);
    let [by_number, by_name] = [Split::stratified(numbered), Split::stratified(named)]
        .map(|split| split.indices(&[0.7, 0.3], 42).unwrap());
    assert_eq!(by_number, by_name);
    let grouped = Split::grouped(numbered).indices(&[0.7, 0.3], 42).unwrap();
    let [_, fold] = Split::random(10).folds(numbers(10), 3, 42).unwrap().next().unwrap();
    assert_eq!(
        format!("{:?} {:?} {:?}", by_name[1], grouped[1], fold.indices()),
        "[1, 3, 5] [1, 3, 4, 6, 9] [2, 3, 6]"
    );
}

#[test]
fn mistakes_are_named() {
    assert_fails(Split::random(5).parts(numbers(6), [1.0], 0), &["for 5 samples", "has 6"]);
    assert_fails(Split::random(5).indices(&[0.5, 0.6], 0), &["add up to 1"]);
    assert_fails(Split::random(5).folds(numbers(5), 1, 0), &["2 folds or more"]);
    assert_fails(Split::random(5).folds(numbers(5), usize::MAX, 0), &["as many samples", "are 5"]);
    assert_fails(Split::random(usize::MAX).indices(&[1.0], 0), &["no memory"]);
    assert_fails(Split::grouped([7, 7]).indices(&[0.5, 0.5], 0), &["2 parts need as many groups"]);
    assert_fails(Split::stratified_groups([0, 1], [0]).indices(&[1.0], 0), &["labels for 2", "groups for 1"]);
    assert_fails(numbers(5).subset([1]).unwrap().pick(&[0]), &["1 values", "5 samples"]);
}
