use std::sync::mpsc;

use super::*;
use crate::Stamp;

/// Its byte at each place is that place. It tells of each read, and one from 0 lasts until it is cancelled.
struct Counting(Mutex<mpsc::Sender<Range<u64>>>);

impl Origin for Counting {
    fn id(&self) -> u128 {
        0
    }

    fn read(&self, range: Range<u64>, job: &Job<'_>) -> io::Result<Fetched> {
        self.0.lock().send(range.clone()).unwrap();
        if range.start == 0 {
            while !(job.is_cancelled)() {
                thread::yield_now();
            }
            self.0.lock().send(0..0).unwrap();
            return Err(io::Error::other("cancelled"));
        }
        Ok((Vec::from_iter(range.map(|at| at as u8)).into(), Stamp::of_object("".as_ref(), 0, None)))
    }
}

fn fetcher(budget: u64) -> (Fetcher, Arc<dyn Origin>, mpsc::Receiver<Range<u64>>) {
    let (fetcher, (sender, reads)) = (Fetcher::new(Arc::default(), budget, 4), mpsc::channel());
    fetcher.0.outlook.announce(1);
    (fetcher, Arc::new(Counting(sender.into())), reads)
}

#[test]
fn neighbours_and_repeats_are_one_read() {
    let (fetcher, origin, reads) = fetcher(1000);
    let ranges = [10..20, 30..33, 10..20];
    fetcher.plan(&origin, ranges.clone());
    for range in ranges {
        let (bytes, _) = fetcher.take(&*origin, range.clone()).unwrap();
        assert!(bytes.iter().map(|&byte| u64::from(byte)).eq(range));
    }
    assert_eq!(
        (Vec::from_iter(reads.try_iter().map(|read| read.end)), fetcher.0.lock().plan.held()),
        (vec![33], 0)
    );
}

#[test]
fn no_more_is_held_than_the_budget_and_each_range_is_read_once() {
    let (fetcher, origin, reads) = fetcher(250);
    let ranges = || (1..200).map(|number| number * 10_000..number * 10_000 + 100);
    fetcher.plan(&origin, ranges());
    for range in ranges() {
        assert!(fetcher.0.lock().plan.held() <= 250);
        assert_eq!(fetcher.take(&*origin, range).unwrap().0.len(), 100);
    }
    assert_eq!(reads.try_iter().count(), 199);
}

#[test]
fn a_step_that_is_given_up_cancels_its_reads_and_starts_no_more() {
    let (fetcher, origin, reads) = fetcher(100);
    fetcher.plan(&origin, [0..100, 50_000..50_100]);
    assert_eq!(reads.recv().unwrap(), 0..100);
    fetcher.0.outlook.pass(2);
    assert_eq!(reads.recv().unwrap(), 0..0);
    let mut state = fetcher.0.lock();
    assert!(state.plan.held() == 0 && !state.plan.can_start());
}
