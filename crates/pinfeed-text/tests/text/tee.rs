//! How often a sequential file is read when lanes share it.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use pinfeed_core::{BoxError, Part, PartReader, Positions, StreamSource};
use pinfeed_files::Tee;

use super::*;

const RECORDS: usize = 8000;

struct Shared(Arc<Tee<usize>>);

impl StreamSource for Shared {
    type Item = usize;

    fn parts(&self) -> Vec<Part> {
        vec![Part::sequential(1)]
    }

    fn open(&self, _: usize, positions: Positions) -> Result<PartReader<usize>, BoxError> {
        Ok(Box::new(
            self.0.clone().read(positions).map(|record| Ok(record.map(|(at, value)| (at, Ok(value)))?)),
        ))
    }
}

#[test]
fn a_shuffle_that_outruns_the_window_costs_a_few_readings_and_never_more_with_each_buffer() {
    // The records claim these sizes, so the last buffer is past every window.
    for (record_bytes, most_readings) in [(1 << 10, 1), (200 << 10, 3), (10 << 20, 16)] {
        let read = Arc::new(AtomicUsize::new(0));
        let counted = read.clone();
        let tee = Tee::new(move || {
            let counted = counted.clone();
            Ok(Box::new((0..RECORDS).map(move |n| (counted.fetch_add(1, Relaxed), Ok((n, record_bytes))).1)))
        });
        let builder = LaneLoader::builder(Lanes::new(Shared(tee)).shuffle(400)).map(|n, _| OnHost(n));
        let loader = builder.lanes(16).batch_size(16).num_workers(0).build(Host).unwrap();
        assert_eq!(sorted(loader.iter().flat_map(Result::unwrap).collect()), Vec::from_iter(0..RECORDS));
        assert!(read.load(Relaxed) <= most_readings * RECORDS * 5 / 4, "{read:?} of {record_bytes} bytes");
    }
}
