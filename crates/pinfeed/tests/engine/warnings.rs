use super::*;

fn failing() -> LoaderBuilder<i64> {
    numbers(10).try_map(|index, _| if index == 3 { Err("it is\ndamaged".into()) } else { Ok(index) })
}

#[test]
fn going_on_after_an_error_is_warned_of_once_on_stderr_and_in_the_report() {
    let test =
        concat!(module_path!(), "::going_on_after_an_error_is_warned_of_once_on_stderr_and_in_the_report");
    if let Some(stderr) = in_own_process(test) {
        assert_eq!(stderr.lines().count(), 1, "{stderr}");
        return assert_says(
            &stderr,
            &["pinfeed: warning: an error ended epoch 0 with 7 of its steps left", "is\\ndamaged"],
        );
    }
    for quiet in [false, true] {
        let loader = failing().quiet(quiet).build(Host).unwrap();
        assert_eq!(loader.epochs(3).flatten().filter(Result::is_ok).count(), 9);
        assert_says(&loader.report().warnings.concat(), &["an error ended epoch 1"]);
    }
}

#[test]
fn a_loop_that_stops_at_its_error_is_not_warned() {
    let loader = failing().build(Host).unwrap();
    assert!(loader.epochs(3).flatten().any(|batch| batch.is_err()));
    assert_eq!(loader.report().warnings, [""; 0]);
}

#[test]
fn a_peek_that_costs_an_epoch_is_warned_of_and_its_cure_works() {
    let peeked = || {
        let loader = numbers(10).quiet(true).build(Host).unwrap();
        loader.iter().next();
        loader
    };
    let loader = peeked();
    assert_eq!(loader.epochs(3).count(), 2);
    assert_says(&loader.report().warnings.concat(), &["`epochs(3)` runs one epoch fewer", "`set_epoch(0)`"]);

    let mut loader = peeked();
    loader.set_epoch(0);
    assert_eq!((loader.epochs(3).flatten().count(), loader.report().warnings.len()), (30, 0));
}

#[test]
fn a_whole_epoch_before_epochs_is_no_peek() {
    for batch_size in [1, 10] {
        let loader = numbers(10).batch_size(batch_size).build(Host).unwrap();
        loader.iter().for_each(drop);
        assert_eq!((loader.epochs(3).count(), loader.report().warnings.len()), (2, 0));
    }
}
