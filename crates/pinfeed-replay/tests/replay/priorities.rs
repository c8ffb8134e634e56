use std::collections::BTreeSet;

use pinfeed_core::ErrorKind;
use pinfeed_replay::{InsertError, Replay, ReplayBuilder, ReplayWriter};

use crate::draw;

/// Each item is its own key, and the last `capacity` of `inserts` are left.
fn filled(capacity: usize, inserts: i64) -> (ReplayWriter<i64>, Replay<i64>) {
    let (writer, replay) = Replay::builder(capacity).prioritized(1.0).beta(1.0).build().unwrap();
    (0..inserts).for_each(|item| assert_eq!(writer.insert(item), Ok(item)));
    (writer, replay)
}

fn drawn_items(replay: &Replay<i64>) -> Vec<i64> {
    BTreeSet::from_iter(draw(replay, 1000).items.to_vec()).into_iter().collect()
}

#[test]
fn an_update_for_an_item_that_is_gone_does_not_touch_its_successor() {
    let (_writer, replay) = filled(3, 5);
    assert_eq!(replay.update_priorities(&[0, 1, 2], &[1e30, 0.0, 0.0]).unwrap(), 1);
    assert_eq!(drawn_items(&replay), [3, 4]);
}

#[test]
fn the_last_update_of_a_key_counts() {
    let (_writer, replay) = filled(2, 2);
    replay.update_priorities(&[0, 1, 0, 1], &[0.0, 1.0, 1.0, 0.0]).unwrap();
    assert_eq!(drawn_items(&replay), [0]);
}

#[test]
fn a_new_item_gets_the_highest_priority_so_far() {
    for highest in [0.5, 8.0] {
        let (writer, replay) = filled(2, 1);
        replay.update_priorities(&[0, 0], &[highest, highest / 4.0]).unwrap();
        writer.insert(1).unwrap();
        let batch = draw(&replay, 100);
        let new = batch.items.as_slice().iter().position(|&item| item == 1).unwrap();
        assert_eq!(batch.weights.as_slice()[new], 0.25);
    }
}

#[test]
fn items_are_drawn_evenly_when_all_priorities_are_zero() {
    let (_writer, replay) = filled(10, 3);
    replay.update_priorities(&[0, 1, 2], &[0.0, -0.0, 0.0]).unwrap();
    assert_eq!(drawn_items(&replay), [0, 1, 2]);
    assert_eq!(draw(&replay, 2).weights.as_slice(), [1.0, 1.0]);
}

#[test]
fn the_most_extreme_priorities_still_work() {
    let (writer, replay) = Replay::builder(3).prioritized(4.0).build().unwrap();
    for (item, priority) in [(0, f32::MAX), (1, f32::from_bits(1)), (2, f32::MAX)] {
        writer.insert_with_priority(item, priority).unwrap();
    }
    assert_eq!(drawn_items(&replay), [0, 2]);
    replay.update_priorities(&[0, 2], &[0.0, 0.0]).unwrap();
    assert_eq!(drawn_items(&replay), [1]);
}

#[test]
fn a_bad_priority_is_an_error_and_changes_nothing() {
    let (writer, replay) = filled(4, 2);
    for bad in [f32::NAN, -1.5, f32::INFINITY, f32::NEG_INFINITY] {
        let error = replay.update_priorities(&[0, 1], &[0.0, bad]).unwrap_err();
        let rule = "a priority must be finite and not negative";
        assert_eq!(error.to_string(), format!("the priority for key 1 is {bad}; {rule}"));
        let error = writer.insert_with_priority(9, bad).unwrap_err();
        assert!(matches!(error, InsertError::Priority(_)));
        assert_eq!(error.to_string(), format!("the new item's priority is {bad}; {rule}"));
    }
    assert_eq!(drawn_items(&replay), [0, 1]);
}

#[test]
fn foreign_keys_and_uneven_lists_are_errors_and_change_nothing() {
    let (_writer, replay) = filled(4, 2);
    let message = |keys: &[i64]| replay.update_priorities(keys, &[0.0, 0.0]).unwrap_err().to_string();
    assert_eq!(message(&[0, 2]), "key 2 is not from this replay, which has had 2 inserts");
    assert_eq!(message(&[0, -1]), "key -1 is not from this replay, which has had 2 inserts");
    assert_eq!(message(&[0]), "there are 1 keys and 2 priorities");
    assert_eq!(drawn_items(&replay), [0, 1]);
}

#[test]
fn options_that_cannot_work_are_refused_by_name() {
    let builder = || -> ReplayBuilder<i64> { Replay::builder(10) };
    let cases = [
        (Replay::builder(0), "capacity is 0"),
        (Replay::builder(usize::MAX), "must be from 1 to 1073741824"),
        (builder().min_fill(11), "`min_fill` is 11"),
        (builder().prioritized(-0.1), "alpha of -0.1"),
        (builder().prioritized(f64::NAN), "alpha of NaN"),
        (builder().beta(1.5), "`beta` is 1.5"),
        (builder().samples_per_insert(0.0), "`samples_per_insert` is 0"),
        (builder().samples_per_insert(f64::INFINITY), "`samples_per_insert` is inf"),
        (builder().max_lead(0), "`max_lead` is 0"),
    ];
    for (builder, expected) in cases {
        let error = builder.build().expect_err(expected);
        assert_eq!(error.kind(), ErrorKind::Argument);
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert!(filled(1, 0).1.set_beta(f64::NAN).unwrap_err().to_string().contains("`beta` is NaN"));
}
