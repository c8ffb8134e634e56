use std::collections::HashSet;
use std::thread;

use super::*;

#[test]
fn all_workers_build_the_first_batch() {
    let (log, seen) = Log::pair();
    // No sample returns until four have started, so these are what the four workers took first.
    let builder = numbers(64).batch_size(8).num_workers(4).map(move |index, _| {
        log.push((index, thread::current().id()));
        log.when(|started| started.len() >= 4);
        index
    });
    assert_eq!(run(builder).len(), 8);
    let first = &seen.entries()[..4];
    assert_eq!(sorted(first.iter().map(|(index, _)| *index)), [0, 1, 2, 3]);
    assert_eq!(first.iter().map(|(_, thread)| thread).collect::<HashSet<_>>().len(), 4);
}

#[test]
fn a_slow_sample_does_not_hold_up_later_batches() {
    let (log, _) = Log::pair();
    let builder = numbers(6).batch_size(2).num_workers(2).prefetch(3).map(move |index, _| {
        log.push(index);
        log.when(|started| index > 0 || started.contains(&5));
        index
    });
    assert_eq!(run(builder), [[0, 1], [2, 3], [4, 5]]);
}

#[test]
fn prefetch_runs_into_the_next_epoch_and_stops_at_its_depth() {
    let (log, seen) = Log::pair();
    let builder = numbers(4).batch_size(2).prefetch(3).map(move |index, ctx| {
        log.push(10 * ctx.epoch() as i64 + index);
        index
    });
    let loader = builder.build(Host).unwrap();
    assert_eq!(loader.iter().count(), 2);
    seen.when(|loaded| loaded.len() >= 10);
    thread::sleep(Duration::from_millis(50));
    assert_eq!(sorted(seen.entries()), [0, 1, 2, 3, 10, 11, 12, 13, 20, 21]);
}

#[test]
fn the_default_depth_gives_each_worker_two_samples() {
    let (log, seen) = Log::pair();
    let loader =
        numbers(100).num_workers(12).map(move |index, _| (log.push(index), index).1).build(Host).unwrap();
    assert!(seen.when(|loaded| loaded.len() >= 24).len() < 30);
    drop(loader);
}

#[test]
fn no_workers_means_the_callers_thread_and_no_work_ahead() {
    let (log, seen) = Log::pair();
    let builder = numbers(6).batch_size(2).num_workers(0);
    let loader =
        builder.map(move |index, _| (log.push(thread::current().id()), index).1).build(Host).unwrap();
    loader.iter().next();
    assert_eq!(seen.entries(), [thread::current().id(); 2]);
}

#[test]
fn the_pool_is_the_loaders_own_and_closures_may_use_rayon_on_it() {
    use rayon::prelude::*;
    let builder = numbers(200).batch_size(4).num_workers(3).map(|index, _| {
        assert_eq!(rayon::current_num_threads(), 3);
        assert!(thread::current().name().unwrap().starts_with("pinfeed-"));
        (0..1000).into_par_iter().map(|_| index).sum::<i64>()
    });
    assert_eq!(run(builder).concat(), Vec::from_iter((0..200).map(|index| 1000 * index)));
}

pub struct Hinted(pub Log<usize>);

impl Dataset for Hinted {
    type Item = i64;

    fn len(&self) -> usize {
        12
    }

    fn get(&self, index: usize) -> Result<i64, BoxError> {
        Ok(index as i64)
    }

    fn will_need(&self, indices: &[usize]) {
        indices.iter().for_each(|&index| self.0.push(index));
    }
}

#[test]
fn the_data_set_hears_of_its_ranks_samples_in_order_before_the_loop_asks() {
    let (log, heard) = Log::pair();
    let loader =
        Loader::builder(Hinted(log)).shuffle(true).batch_size(2).shard(1, 2).prefetch(1).build(Host).unwrap();
    let hints = heard.when(|hints| hints.len() >= 6);
    assert_eq!(Vec::from_iter(hints[..6].iter().map(|&index| index as i64)), batches(&loader).concat());

    let (log, heard) = Log::pair();
    assert_eq!(run(Loader::builder(Hinted(log)).read_ahead(false)).len(), 12);
    assert_eq!(heard.entries(), [0_usize; 0]);
}

#[test]
fn a_closure_may_hold_a_lock_around_its_own_parallel_work() {
    use rayon::prelude::*;
    let lock = Mutex::new(());
    let builder = numbers(600).num_workers(4).prefetch(1).timeout(Duration::from_secs(60)).batch_size(2).map(
        move |index, _| {
            let _held = lock.lock().unwrap();
            (0..8).into_par_iter().map(|_| (thread::yield_now(), index).1).max().unwrap()
        },
    );
    assert_eq!(run(builder).concat(), Vec::from_iter(0..600));
}

#[test]
fn the_next_epochs_order_is_planned_early_and_off_the_loops_thread() {
    let (log, seen) = Log::pair();
    let order = Order::indices_from(move |epoch, _| {
        (log.push((epoch, thread::current().id())), (0..100).collect()).1
    });
    let loader = numbers(100).order(order).read_ahead(false).build(Host).unwrap();
    seen.when(|plans| plans.iter().any(|(epoch, _)| *epoch == 1));
    assert_eq!(loader.epochs(2).flatten().count(), 200);
    let planners: Vec<_> = seen.entries().into_iter().filter(|(epoch, _)| *epoch == 1).collect();
    assert!(planners.len() == 1 && planners[0].1 != thread::current().id());
}

#[test]
fn the_default_depth_goes_by_the_size_of_the_users_own_batches() {
    let (log, seen) = Log::pair();
    let builder = numbers(50).order(Order::batches_from(|_, _| vec![(0..50).collect(); 40])).num_workers(12);
    let _loader = builder.map(move |index, _| (log.push(index), index).1).build(Host).unwrap();
    seen.when(|loaded| loaded.len() >= 150);
    thread::sleep(Duration::from_millis(50));
    assert_eq!(seen.entries().len(), 150);
}
