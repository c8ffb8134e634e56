use pinfeed::{ErrorKind, Field, Scratch};

use super::*;

#[test]
fn bad_arguments_are_named() {
    for (builder, expected) in [
        (numbers(0), "the data set is empty"),
        (numbers(9).batch_size(0), "`batch_size` is 0"),
        (numbers(9).prefetch(0), "`prefetch` is 0"),
        (numbers(9).num_workers(usize::MAX), "the limit is 4096"),
        (numbers(9).timeout(Duration::ZERO), "`timeout` is 0"),
        (numbers(9).batch_size(10).drop_last(true), "a step takes 10 samples, and an epoch has 9"),
        (numbers(9).shard(2, 2), "rank 2 is not in a world of 2"),
        (numbers(9).shard(0, 0), "a world of 0"),
        (numbers(9).shuffle(true).order(Order::random(3)), "use one of them"),
    ] {
        let error = builder.build(Host).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Argument);
        assert_says(&error, &[expected]);
    }
    assert_says(&numbers(9).build(Vec::<Host>::new()).unwrap_err(), &["list of backends is empty"]);
}

#[test]
fn an_error_arrives_in_its_turn_keeps_the_state_and_ends_the_epoch() {
    for workers in [0, 1, 7] {
        let loader = files(20, |index| index >= 9).batch_size(4).num_workers(workers).build(Host).unwrap();
        let mut items: Vec<_> = loader.iter().collect();
        let error = items.pop().unwrap().unwrap_err();
        assert_eq!(batches(items).concat(), Vec::from_iter(0..8));
        assert_eq!(error.to_string(), "sample 9 (file-9): it is damaged");
        assert_eq!(
            (error.kind(), error.sample_index(), error.sample_name()),
            (ErrorKind::Sample, Some(9), Some("file-9"))
        );
        assert_eq!(loader.state().position(), 8);
    }
}

#[test]
fn the_cause_can_be_downcast_and_anyhow_takes_the_error() {
    let error = first_error(numbers(3).try_map(|_, _| Ok("x".parse::<i64>()?)));
    assert!(error.reason().is::<std::num::ParseIntError>());
    assert_eq!(format!("{:#}", anyhow::Error::from(error)), "sample 0: invalid digit found in string");
}

struct Explosive {
    on_write: bool,
    on_drop: bool,
}

impl Field for Explosive {
    type Element = u8;

    fn shape(&self) -> impl AsRef<[usize]> {
        [1]
    }

    fn write(&self, _: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
        assert!(!self.on_write, "bang");
        Ok(())
    }
}

impl Drop for Explosive {
    fn drop(&mut self) {
        assert!(!self.on_drop, "bang");
    }
}

#[test]
fn a_panic_anywhere_in_the_users_code_is_an_error() {
    let boom = |index: i64| if index == 5 { panic!("bang") } else { index };
    for workers in [0, 3] {
        let good = || files(8, |_| false).batch_size(2).num_workers(workers).on_fault(pinfeed::OnFault::Skip);
        for (error, place) in [
            (
                first_error(files(8, |index| index == 5 && panic!("bang")).num_workers(workers)),
                "sample 5 (file-5)",
            ),
            (first_error(good().map(move |index, _| boom(index))), "sample 5 (file-5)"),
            (
                first_error(good().map(|index, _| Explosive { on_write: index == 5, on_drop: false })),
                "sample 5 (file-5)",
            ),
            (
                first_error(good().map_batch(move |all, _| all.into_iter().map(boom).collect())),
                "starts with sample 4 (file-4)",
            ),
            (first_error(good().order(Order::indices_from(|_, _| panic!("bang")))), "the order"),
        ] {
            assert_eq!(error.kind(), ErrorKind::Panic);
            assert_says(&error, &[place, "panicked: bang"]);
        }
        let on_drop = good().map(|index, _| Explosive { on_write: false, on_drop: index == 5 });
        assert_eq!(first_error(on_drop).kind(), ErrorKind::Panic);
    }
}

#[test]
fn the_sample_of_another_shape_is_named_wherever_it_stands() {
    for (odd, workers) in [(0, 0), (0, 5), (3, 0), (3, 5), (7, 5)] {
        let rows = || {
            files(8, |_| false)
                .batch_size(8)
                .num_workers(workers)
                .map(move |index, _| vec![0_f32; if index == odd { 3 } else { 4 }])
        };
        for error in [first_error(rows()), first_error(rows().map(|row, _| (row, Some(1))))] {
            assert_eq!(error.kind(), ErrorKind::Mismatch);
            assert_says(
                &error,
                &[&format!("sample {odd} (file-{odd}): field 0 is f32 [3], where others are f32 [4]")],
            );
        }
    }
}

struct Huge(usize);

impl Field for Huge {
    type Element = f64;

    fn shape(&self) -> impl AsRef<[usize]> {
        [self.0, self.0]
    }

    fn write(&self, _: &mut [f64], _: &mut Scratch) -> Result<(), BoxError> {
        unreachable!("it is refused first")
    }
}

#[test]
fn a_batch_past_the_limit_is_refused_before_it_is_allocated() {
    for side in [1 << 20, usize::MAX] {
        assert_says(
            &first_error(numbers(1).map(move |_, _| Huge(side))),
            &["sample 0", "over the limit of 64 GiB"],
        );
    }
}

#[test]
fn a_timeout_names_the_stuck_sample_and_drop_leaves_it_behind() {
    let (gate, opener) = Log::<&str>::pair();
    let builder = files(8, |_| false).batch_size(4).prefetch(2).timeout(Duration::from_millis(300)).map(
        move |index, ctx| {
            if (index, ctx.epoch()) == (2, 0) {
                gate.push("stuck");
                gate.when(|entries| entries.contains(&"go"));
                gate.push("done");
            }
            vec![index; 100_000]
        },
    );
    let loader = builder.build(Host).unwrap();
    opener.when(|entries| !entries.is_empty());
    let error = loader.iter().next().unwrap().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_says(&error, &["sample 2 (file-2)", "300ms"]);
    drop(loader);
    assert_eq!(opener.entries(), ["stuck"]);
    opener.push("go");
    opener.when(|entries| entries.contains(&"done"));
}

#[test]
fn dropping_mid_epoch_cancels_the_queue_and_frees_the_data_set() {
    let (log, seen) = Log::pair();
    let data = Arc::new(());
    let held = data.clone();
    let builder = numbers(100_000).batch_size(10_000).num_workers(2).map(move |index, _| {
        log.push(Arc::strong_count(&held));
        std::thread::sleep(Duration::from_millis(2));
        index
    });
    let loader = builder.build(Host).unwrap();
    seen.when(|loaded| !loaded.is_empty());
    drop(loader);
    assert_eq!(Arc::strong_count(&data), 1);
    assert!(seen.entries().len() < 5000);
}

/// A data set on a dead mount, where asking for a name hangs too.
struct Dead(Log<()>);

impl Dataset for Dead {
    type Item = i64;

    fn len(&self) -> usize {
        1
    }

    fn get(&self, _: usize) -> Result<i64, BoxError> {
        Ok(self.0.when(|revivals| !revivals.is_empty()).len() as i64)
    }

    fn name(&self, index: usize) -> Option<String> {
        self.get(index).ok().map(|_| "revived".into())
    }
}

#[test]
fn a_timeout_does_not_wait_for_a_name_that_hangs_too() {
    let (mount, reviver) = Log::pair();
    let error = first_error(Loader::builder(Dead(mount)).timeout(Duration::from_millis(500)));
    reviver.push(());
    assert_eq!((error.kind(), error.sample_name()), (ErrorKind::Timeout, None));
}
