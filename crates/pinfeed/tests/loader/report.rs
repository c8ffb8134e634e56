//! Each pipeline here is limited by one cause by a wide margin, so no verdict depends on the machine's speed.

use std::hint::black_box;
use std::thread::sleep;
use std::time::Instant;

use pinfeed::{Field, Report, Scratch, Stream, StreamLoader, Verdict};

use super::*;

const PAUSE: Duration = Duration::from_millis(3);

/// A few milliseconds of computing.
fn compute(seed: i64) -> i64 {
    (0..3_000_000).fold(seed, |sum, step| black_box(sum ^ step))
}

fn report_of<S: Sample>(builder: LoaderBuilder<S>) -> Report {
    let loader = builder.batch_size(4).num_workers(2).build(Host).unwrap();
    for batch in &loader {
        batch.unwrap();
    }
    loader.report()
}

fn source(get: fn(i64) -> i64) -> LoaderBuilder<i64> {
    Loader::builder(pinfeed::from_fn(120, move |index| get(index as i64)))
}

struct Costly;

impl Field for Costly {
    type Element = i64;

    fn shape(&self) -> impl AsRef<[usize]> {
        []
    }

    fn write(&self, row: &mut [i64], _: &mut Scratch) -> Result<(), BoxError> {
        row[0] = compute(1);
        Ok(())
    }
}

#[test]
fn a_slow_model_is_the_limit() {
    let loader = numbers(40).batch_size(4).num_workers(2).build(Host).unwrap();
    let mut asked = Instant::now();
    for batch in &loader {
        batch.unwrap();
        // On a busy machine even a batch that is ready takes time to get.
        sleep(Duration::from_millis(100) + 40 * asked.elapsed());
        asked = Instant::now();
    }
    let report = loader.report();
    assert_eq!((report.verdict, report.batches, report.samples), (Verdict::Model, 10, 40), "{report}");
    assert!(
        report.elapsed_s >= 1.0
            && report.waits.p50_s <= report.waits.p99_s
            && report.waits.p99_s <= report.waits.worst_s
    );
}

#[test]
fn a_get_that_waits_is_storage() {
    let report = report_of(source(|index| (sleep(3 * PAUSE), index).1));
    assert_eq!(report.verdict, Verdict::Storage, "{report}");
    assert!(report.stages.read_s >= 1.0 && report.wait_fraction > 0.5, "{report}");
}

#[test]
fn a_get_that_computes_is_the_users_code() {
    let report = report_of(source(compute));
    assert_eq!(report.verdict, Verdict::UserCode, "{report}");
    assert!(report.worker_cpu_s > 0.0 && report.process_cpu_s > 0.0);
}

#[test]
fn with_no_workers_computing_is_still_told_from_waiting() {
    let report_for = |get| {
        let loader = source(get).batch_size(4).num_workers(0).build(Host).unwrap();
        loader.iter().take(3).for_each(drop);
        loader.report()
    };
    let (computing, waiting) = (report_for(compute), report_for(|index| (sleep(3 * PAUSE), index).1));
    assert!(computing.worker_cpu_s > 2.0 * waiting.worker_cpu_s, "{computing}\n{waiting}");
    assert_eq!(waiting.verdict, Verdict::Storage, "{waiting}");
}

#[test]
fn a_slow_map_or_map_batch_is_the_users_code() {
    for builder in [
        numbers(80).map(|n, _| (sleep(PAUSE), n).1),
        numbers(80).map_batch(|all, _| (sleep(4 * PAUSE), all).1),
    ] {
        let report = report_of(builder);
        assert_eq!(report.verdict, Verdict::UserCode, "{report}");
        assert!(report.stages.user_code_s > 0.1, "{report}");
    }
}

#[test]
fn a_slow_field_is_decoding() {
    let report = report_of(numbers(80).map(|_, _| Costly));
    assert_eq!(report.verdict, Verdict::Decode, "{report}");
}

#[test]
fn a_slow_producer_is_the_users_code() {
    let loader =
        StreamLoader::builder(Stream::new((0..30_i64).inspect(|_| sleep(5 * PAUSE)))).build(Host).unwrap();
    assert_eq!(loader.iter().count(), 30);
    assert_eq!(loader.report().verdict, Verdict::UserCode);
    assert_says(&loader.report().advice, &["producers"]);
}

#[test]
fn one_slow_sample_among_tiny_ones_is_named() {
    let builder = files(20_000, |_| false).batch_size(500).map(|n, _| {
        (
            if n == 12_345 {
                sleep(200 * PAUSE)
            },
            n,
        )
            .1
    });
    let loader = builder.build(Host).unwrap();
    assert_eq!(loader.iter().count(), 40);
    let slowest = &loader.report().slowest[0];
    assert_eq!((slowest.name.as_deref(), slowest.seconds >= 0.6), (Some("file-12345"), true));
}

#[test]
fn a_report_prints_and_serialises_before_and_after_a_run() {
    let builder = numbers(4).batch_size(4).on_fault(pinfeed::OnFault::Skip);
    let loader =
        builder.try_map(|n, _| if n == 2 { Err("two\nlines".into()) } else { Ok(n) }).build(Host).unwrap();
    for batches in 0..2 {
        let json = serde_json::to_value(loader.report()).unwrap();
        assert_eq!(serde_json::from_value::<Report>(json).unwrap().batches, batches);
        loader.iter().count();
    }
    assert_says(
        &loader.report(),
        &["samples/s", "Limited by", "p99", "rest of the process", r"sample 2: two\nlines"],
    );
    assert_eq!(
        (Verdict::UserCode.to_string(), serde_json::to_string(&Verdict::UserCode).unwrap()),
        ("user_code".into(), "\"user_code\"".into())
    );
}
