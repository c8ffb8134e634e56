use std::sync::Arc;
use std::thread;

use pinfeed_core::{Host, Padded, Rng, StreamLoader};
use pinfeed_replay::Replay;

use crate::{draw, loader};

/// How many standard deviations the counts of `draws` are from `masses`, by Pearson's statistic.
fn deviation(draws: &[i64], masses: &[f64]) -> f64 {
    let mut counts = vec![0.0; masses.len()];
    draws.iter().for_each(|&item| counts[item as usize] += 1.0);
    let scale = draws.len() as f64 / masses.iter().sum::<f64>();
    let term = |(count, mass): (&f64, &f64)| (count - mass * scale).powi(2) / (mass * scale);
    let freedom = (masses.len() - 1) as f64;
    (counts.iter().zip(masses).map(term).sum::<f64>() - freedom) / (2.0 * freedom).sqrt()
}

#[test]
fn uniform_draws_are_even_over_the_newest_items() {
    let (writer, replay) = Replay::builder(300).build().unwrap();
    for item in -777..300_i64 {
        writer.insert_with_priority(item, item.abs() as f32).unwrap();
    }
    let batch = draw(&replay, 100_000);
    assert!(deviation(batch.items.as_slice(), &[1.0; 300]).abs() < 4.0);
    assert!(batch.weights.as_slice().iter().all(|&weight| weight == 1.0));
    assert_eq!((replay.len(), replay.inserted(), replay.sampled()), (300, 1077, 100_000));
}

#[test]
fn frequencies_match_the_priorities_to_the_power_alpha() {
    for alpha in [0.0, 0.6, 1.0, 2.0] {
        let (writer, replay) = Replay::builder(600).prioritized(alpha).seed(3).build().unwrap();
        let mut rng = Rng::new(5);
        let mut priorities: Vec<f32> = (0..600).map(|_| rng.uniform(1.0..9.0) as f32).collect();
        (0..250).for_each(|_| _ = writer.insert_with_priority(-1_i64, 100.0).unwrap());
        let keys: Vec<i64> = (0..600)
            .map(|item| writer.insert_with_priority(item, priorities[item as usize]).unwrap())
            .collect();
        priorities[..200].reverse();
        replay.update_priorities(&keys[..200], &priorities[..200]).unwrap();

        let draws = draw(&replay, 200_000).items.to_vec();
        let masses = |alpha| priorities.iter().map(|&p| f64::from(p).powf(alpha)).collect::<Vec<_>>();
        assert!(deviation(&draws, &masses(alpha)).abs() < 4.0, "alpha {alpha}");
        assert!(deviation(&draws, &masses(alpha + 0.15)) > 4.0, "the test cannot tell alpha {alpha} apart");
    }
}

#[test]
fn weights_undo_the_priorities_as_far_as_beta_says() {
    let (writer, replay) = Replay::builder(4).prioritized(0.5).beta(0.5).build().unwrap();
    for (item, priority) in [(0_i64, 4.0), (1, 64.0), (2, 1024.0), (3, 0.0)] {
        writer.insert_with_priority(item, priority).unwrap();
    }
    let check = |expected: [f32; 3]| {
        let batch = draw(&replay, 500);
        let weights: Vec<f32> = batch.items.as_slice().iter().map(|&item| expected[item as usize]).collect();
        assert_eq!(batch.weights.as_slice(), weights);
    };
    check([1.0, 0.5, 0.25]);
    replay.set_beta(1.0).unwrap();
    check([1.0, 0.25, 0.0625]);
    replay.update_priorities(&[0], &[1024.0]).unwrap();
    check([0.25, 1.0, 0.25]);
    replay.set_beta(0.0).unwrap();
    check([1.0; 3]);
}

#[test]
fn the_seed_fixes_the_draws_and_each_stream_has_its_own() {
    let two_streams = |seed| {
        let (writer, replay) = Replay::builder(100).seed(seed).build().unwrap();
        (0..100_i64).for_each(|item| _ = writer.insert(item).unwrap());
        [(); 2].map(|()| draw(&replay, 20).keys.to_vec())
    };
    let [first, second] = two_streams(1);
    assert_ne!(first, second);
    assert_ne!(first, two_streams(2)[0]);
    assert_eq!([first, second], two_streams(1));
}

#[test]
fn keys_stay_with_their_items_while_many_actors_write() {
    let (writer, replay) = Replay::builder(37).prioritized(0.6).samples_per_insert(2.0).build().unwrap();
    let act = |actor: i64| {
        let writer = writer.clone();
        thread::spawn(move || {
            let items = (0..).map(|step| step * 8 + actor);
            items.map_while(|item| Some((writer.insert(item).ok()?, item))).collect::<Vec<_>>()
        })
    };
    let actors: Vec<_> = (0..8).map(act).collect();
    let mut seen = Vec::new();
    for batch in loader(&replay, 100).iter().take(100) {
        let batch = batch.unwrap();
        replay.update_priorities(batch.keys.as_slice(), batch.weights.as_slice()).unwrap();
        seen.extend(batch.keys.to_vec().into_iter().zip(batch.items.to_vec()));
    }
    replay.close();

    let mut inserted: Vec<_> = actors.into_iter().flat_map(|actor| actor.join().unwrap()).collect();
    inserted.sort_unstable();
    assert_eq!((seen.len(), inserted.len() as u64), (10_000, replay.inserted()));
    seen.iter().for_each(|&(key, item)| assert_eq!(inserted[key as usize], (key, item)));
}

#[test]
fn items_are_shared_with_the_loader_and_freed_when_pushed_out() {
    struct Episode(Arc<Vec<i64>>);

    let (writer, replay) = Replay::builder(1).build().unwrap();
    let steps = Arc::new(vec![4, 5, 6]);
    writer.insert(Episode(steps.clone())).unwrap();
    let loader = StreamLoader::builder(replay.stream())
        .map(|sampled, _| sampled.map(|episode| Padded::new(episode.0.to_vec(), 0).to_multiple_of(4)))
        .batch_size(2)
        .num_workers(0)
        .build(Host)
        .unwrap();
    assert_eq!(loader.iter().next().unwrap().unwrap().items.values.as_slice(), [4, 5, 6, 0, 4, 5, 6, 0]);

    assert_eq!(Arc::strong_count(&steps), 2);
    writer.insert(Episode(Arc::default())).unwrap();
    assert_eq!(Arc::strong_count(&steps), 1);
}
