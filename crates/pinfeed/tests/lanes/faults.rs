//! Bad records, and sources that fail.

use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use pinfeed::{ErrorKind, OnFault};

use super::*;

fn with_bad_tenths() -> Lanes<i64> {
    numbers(400).try_map(|n, _| if n % 10 == 3 { Err("it is bad".into()) } else { Ok(n) }).shuffle(64)
}

#[test]
fn a_skipped_record_is_counted_once_whatever_the_resumes() {
    let (mut rows, mut saved) = (Vec::new(), Vec::new());
    loop {
        let loader =
            [on(&with_bad_tenths(), 0, 1, 8).on_fault(OnFault::Skip).resume_from(saved).build(Host).unwrap()];
        rows.extend(values(take(&loader, 2)));
        saved = states(&loader);
        if loader[0].epoch() == 1 {
            assert_eq!(loader[0].report().fault_count, 40);
            break;
        }
    }
    assert_eq!(sorted(rows), Vec::from_iter((0..400).filter(|n| n % 10 != 3)));
}

#[test]
fn an_error_stays_and_leaves_the_state_before_it() {
    let panics = numbers(400).map(|n, _| if n == 20 { panic!("at twenty") } else { n });
    for (builder, kind, cause) in [
        (on(&with_bad_tenths(), 0, 1, 8), ErrorKind::Sample, "3: it is bad"),
        (
            on(&with_bad_tenths(), 0, 1, 8).on_fault(OnFault::Skip).max_faults(30),
            ErrorKind::Sample,
            "`max_faults`",
        ),
        (on(&panics, 0, 1, 8).on_fault(OnFault::Skip), ErrorKind::Panic, "sample 20: panicked: at twenty"),
    ] {
        let loader = builder.build(Host).unwrap();
        let good = loader.iter().take_while(Result::is_ok).count();
        let again = loader.iter().next().unwrap().unwrap_err();
        assert!(again.kind() == kind && again.to_string().contains(cause), "{again}");
        assert_eq!((loader.step(), loader.state().position()), (good as u64, 8 * good as u64));
    }
}

/// Its first readers fail after 5 records.
struct Flaky(AtomicUsize, io::ErrorKind);

impl StreamSource for Flaky {
    type Item = i64;

    fn parts(&self) -> Vec<Part> {
        vec![Part::seekable(100)]
    }

    fn open(&self, _: usize, positions: Positions) -> Result<PartReader<i64>, BoxError> {
        let (fails, kind) = (self.0.fetch_add(1, Relaxed) < 3, self.1);
        let record = move |(count, n)| {
            if fails && count == 5 { Err(io::Error::from(kind).into()) } else { Ok((n, Ok(n as i64))) }
        };
        Ok(Box::new(positions.range().enumerate().map(record)))
    }

    fn name(&self, _: usize, position: u64) -> Option<String> {
        Some(format!("record {position}"))
    }
}

#[test]
fn a_read_that_may_pass_is_tried_again_and_another_is_never_a_short_epoch() {
    let flaky = |kind| Lanes::new(Flaky(AtomicUsize::new(0), kind));
    assert_eq!(sorted(epoch(&flaky(io::ErrorKind::TimedOut))), Vec::from_iter(0..100));
    let loader = on(&flaky(io::ErrorKind::InvalidData), 0, 1, 8).on_fault(OnFault::Skip).build(Host).unwrap();
    assert_eq!(loader.iter().find_map(Result::err).unwrap().kind(), ErrorKind::File);
}

#[test]
fn a_row_that_fails_in_the_loaders_map_is_named_for_its_record() {
    let builder = LaneLoader::builder(Lanes::new(Flaky(AtomicUsize::new(3), io::ErrorKind::Other)));
    let loader = builder.try_map(|n, _| if n == 77 { Err("no".into()) } else { Ok(n) }).build(Host).unwrap();
    assert_eq!(loader.iter().find_map(Result::err).unwrap().sample_name(), Some("record 77"));
}
