use std::sync::{Arc, Barrier};
use std::thread;

use burn::data::dataloader::split::split_dataloader;
use burn::data::dataloader::{DataLoader, DataLoaderIterator};
use burn::prelude::*;
use pinfeed::{Host, LoaderBuilder, loader};
use pinfeed_burn::{BurnLoader, Column};

type Numbers = Arc<dyn DataLoader<Vec<i32>>>;

fn numbers(count: i32) -> LoaderBuilder<i32> {
    loader(Vec::from_iter(0..count)).batch_size(3).shuffle(true).quiet(true)
}

fn values(column: Column<i32>) -> pinfeed::Result<Vec<i32>> {
    Ok(column.into_tensor::<1, Int>()?.into_data().iter().collect())
}

fn slices(builder: LoaderBuilder<i32>, count: usize) -> Vec<Numbers> {
    let devices = vec![Device::default(); count];
    split_dataloader(BurnLoader::new(builder, &devices, values).unwrap(), &devices)
}

/// The batches of `device` among `count`, in each of three epochs.
fn on_the_host(builder: LoaderBuilder<i32>, device: usize, count: usize) -> Vec<Vec<Vec<i32>>> {
    let loader = builder.build(vec![Host; count]).unwrap();
    let own =
        |step: pinfeed::Result<Vec<pinfeed::HostTensor<i32>>>| Some(step.unwrap().get(device)?.to_vec());
    loader.epochs(3).map(|epoch| epoch.filter_map(own).collect()).collect()
}

fn epoch(numbers: &Numbers) -> Vec<Vec<i32>> {
    numbers.iter().map(Result::unwrap).collect()
}

fn error(mut batches: Box<dyn DataLoaderIterator<Vec<i32>> + '_>) -> String {
    let error = batches.find_map(Result::err).expect("there is an error").to_string();
    assert!(batches.next().is_none());
    error
}

#[test]
fn each_device_gets_its_batches_of_one_loader_on_a_thread_of_its_own() {
    for (samples, count) in [(20, 1), (20, 3), (4, 2), (3, 2)] {
        let builder = || numbers(samples).batch_size(if samples == 3 { 1 } else { 3 }).allow_uneven(true);
        let (slices, start) = (slices(builder(), count), Barrier::new(count));
        assert_eq!(slices.iter().map(|slice| slice.num_items()).sum::<usize>(), samples as usize);
        thread::scope(|scope| {
            for (device, slice) in slices.iter().enumerate() {
                let (start, expected) = (&start, on_the_host(builder(), device, count));
                scope.spawn(move || {
                    start.wait();
                    assert_eq!([(); 3].map(|()| epoch(slice)), *expected);
                });
            }
        });
    }
}

#[test]
fn progress_is_complete_at_the_last_step_and_no_sooner() {
    let numbers = &slices(numbers(10).drop_last(true), 1)[0];
    let mut batches = numbers.iter();
    let progress = std::iter::from_fn(|| batches.next().map(|_| batches.progress()));
    assert_eq!(
        Vec::from_iter(progress.map(|done| (done.items_processed, done.items_total))),
        [(3, 9), (6, 9), (9, 9)]
    );
}

#[test]
fn an_epoch_that_is_left_early_is_followed_by_the_next() {
    let slices = slices(numbers(30), 2);
    let mut iterators: Vec<_> = slices.iter().map(|slice| slice.iter()).collect();
    iterators.iter_mut().for_each(|batches| assert!(batches.next().unwrap().is_ok()));
    drop(iterators);
    for (device, slice) in slices.iter().enumerate() {
        assert_eq!(epoch(slice), on_the_host(numbers(30), device, 2)[1]);
    }
}

#[test]
fn a_run_goes_on_after_a_checkpoint() {
    let resumed: Numbers = BurnLoader::after_epochs(2, numbers(10), &[Device::default()], values).unwrap();
    assert_eq!(epoch(&resumed), on_the_host(numbers(10), 0, 1)[2]);
}

#[test]
fn to_device_moves_only_the_loader_that_it_returns() {
    let is_autodiff = |column: Column<f32>| Ok(column.into_tensor::<1, Float>()?.device().is_autodiff());
    let plain =
        BurnLoader::new(loader(vec![0.5_f32]).quiet(true), &[Device::default()], is_autodiff).unwrap();
    let moved = plain.to_device(&Device::default().autodiff());
    assert!(moved.iter().next().unwrap().unwrap());
    assert!(!plain.iter().next().unwrap().unwrap());
}

#[test]
fn a_bad_sample_ends_the_epoch_of_every_device() {
    let builder =
        numbers(30).try_map(|number, _| if number == 17 { Err("it is bad".into()) } else { Ok(number) });
    for slice in slices(builder, 2) {
        let error = error(slice.iter());
        assert!(error.contains("sample 17") && error.contains("it is bad"), "{error}");
    }
}

#[test]
fn misuse_is_an_error_and_never_part_of_an_epoch() {
    let one = &slices(numbers(30), 1)[0];
    assert!(
        error(one.slice(0, 15).iter())
            .contains("burn asks for the items 0..15, and this loader's devices have [0..30]")
    );
    let live = one.iter();
    assert!(error(one.iter()).contains("already being iterated"));
    drop(live);

    let two = slices(numbers(30), 2);
    two[0].iter().next();
    assert!(error(two[1].iter()).contains("device 0 has left this epoch"));

    let two = slices(numbers(600), 2);
    assert!(error(two[0].iter()).contains("device 0 is 64 batches ahead of device 1"));
}
