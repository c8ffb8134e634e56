use super::*;

fn visit(len: usize, order: Order) -> Vec<i64> {
    run(numbers(len).order(order).batch_size(256).num_workers(0)).concat()
}

/// Pearson's statistic for how often each value was drawn.
fn chi_squared(draws: impl IntoIterator<Item = i64>, weights: &[f64]) -> f64 {
    let mut counts = vec![0.0; weights.len()];
    draws.into_iter().for_each(|value| counts[value as usize] += 1.0);
    let scale = counts.iter().sum::<f64>() / weights.iter().sum::<f64>();
    counts
        .iter()
        .zip(weights)
        .map(|(count, weight)| (count - weight * scale).powi(2) / (weight * scale).max(1e-9))
        .sum()
}

/// The epochs of a loader whose one batch is the whole order.
fn many_epochs(len: usize, order: Order, epochs: u64) -> Vec<Vec<i64>> {
    batches(
        numbers(len)
            .order(order)
            .batch_size(len)
            .num_workers(0)
            .build(Host)
            .unwrap()
            .epochs(epochs)
            .flatten(),
    )
}

#[test]
fn shuffles_visit_each_sample_once_at_any_length() {
    for len in (1..40).chain([255, 256, 257, 511, 513, 5000]) {
        for order in [
            Order::shuffled(),
            Order::block_shuffled(7, 3),
            Order::block_shuffled(usize::MAX, usize::MAX),
            Order::length_buckets((0..len).rev(), 2),
        ] {
            assert_eq!(sorted(visit(len, order)), Vec::from_iter(0..len as i64));
        }
    }
}

#[test]
fn all_orders_of_a_small_set_are_equally_likely() {
    let mut orders = many_epochs(4, Order::shuffled(), 4800);
    orders.sort();
    let ranks = orders.chunk_by(|a, b| a == b).zip(0..).flat_map(|(same, rank)| vec![rank; same.len()]);
    assert!(chi_squared(ranks, &[1.0; 24]) < 50.0);
}

#[test]
fn neighbours_in_a_large_shuffle_are_unrelated() {
    let order = visit(100_000, Order::shuffled());
    let coarse = order.windows(2).map(|pair| pair[0] / 10_000 * 10 + pair[1] / 10_000);
    let fine = order.windows(2).map(|pair| pair[0] % 8 * 8 + pair[1] % 8);
    assert!(chi_squared(coarse, &[1.0; 100]) < 140.0 && chi_squared(fine, &[1.0; 64]) < 95.0);
}

#[test]
fn a_shuffle_of_trillions_takes_no_memory() {
    let loader = numbers(1 << 42).shuffle(true).batch_size(64).build(Host).unwrap();
    assert_eq!(loader.len(), 1 << 36);
    assert!(batches(loader.iter().take(1))[0].iter().any(|&index| index > 1 << 41));
}

#[test]
fn draws_follow_their_weights() {
    let weights = [0.0, 1.0, 2.0, 0.0, 7.0, 0.0];
    assert!(chi_squared(visit(6, Order::weighted(weights, 20_000)), &weights) < 14.0);
    assert!(chi_squared(visit(6, Order::random(20_000)), &[1.0; 6]) < 21.0);

    let epochs = many_epochs(6, Order::weighted_without_replacement(weights, 2), 4000);
    assert!(epochs.iter().all(|pair| pair.len() == 2 && pair[0] != pair[1]));
    assert!(chi_squared(epochs.iter().map(|pair| pair[0]), &weights) < 14.0);
    let after_the_heaviest = epochs.iter().filter(|pair| pair[0] == 4).map(|pair| pair[1]);
    assert!(chi_squared(after_the_heaviest, &weights[..3]) < 11.0);
}

#[test]
fn class_balance_makes_rare_classes_as_likely_as_common_ones() {
    let class = |index: i64| i64::from(index >= 10) + i64::from(index >= 500);
    let drawn = visit(9000, Order::class_balanced((0..9000).map(class)));
    assert_eq!(drawn.len(), 9000);
    assert!(chi_squared(drawn.into_iter().map(class), &[1.0; 3]) < 14.0);
}

#[test]
fn length_buckets_put_similar_lengths_together_in_no_fixed_order() {
    let all = run(numbers(1005).batch_size(10).order(Order::length_buckets(0..1005, 50)));
    let spreads = all[..100].iter().map(|batch| batch.iter().max().unwrap() - batch.iter().min().unwrap());
    assert!(spreads.max().unwrap() < 50);
    assert!(!all[..50].is_sorted());
    assert!(
        all[100].iter().any(|&length| length < 900),
        "the batch that `drop_last` drops is not the longest"
    );
}

#[test]
fn a_block_shuffle_reads_few_places_at_a_time() {
    let order = visit(1000, Order::block_shuffled(20, 5));
    for window in order.chunks(100) {
        assert!(!window.is_sorted());
        // Five blocks, one of which may wrap round the end.
        assert!(sorted(window.to_vec()).chunk_by(|a, b| a + 1 == *b).count() <= 6);
    }
}

#[test]
fn the_users_own_indices_and_batches_are_followed() {
    assert_eq!(visit(9, Order::indices([8, 0, 8])), [8, 0, 8]);
    let growing =
        numbers(9).order(Order::indices_from(|epoch, _| (0..=epoch as usize).collect())).build(Host).unwrap();
    assert_eq!(
        Vec::from_iter(growing.epochs(3).map(|epoch| (growing.len(), epoch.count()))),
        [(1, 1), (2, 2), (3, 3)]
    );

    let own = || {
        numbers(9).batch_size(100).order(Order::batches_from(|_, _| vec![vec![3], vec![1, 2, 4], vec![0, 8]]))
    };
    assert_eq!(run(own()), [vec![3], vec![1, 2, 4], vec![0, 8]]);
    assert_eq!(run(own().shard(1, 2).drop_last(true)), [[1, 2, 4]]);
    assert_says(&first_error(own().shard(1, 2)), &["3 batches cannot give 2 ranks"]);
}

#[test]
fn a_later_epochs_bad_order_is_an_error_in_its_turn() {
    let loader = numbers(3)
        .order(Order::indices_from(|epoch, _| vec![if epoch == 1 { 3 } else { 0 }]))
        .build(Host)
        .unwrap();
    let outcomes: Vec<_> =
        loader.epochs(3).flatten().map(|batch| batch.map(drop).map_err(|error| error.to_string())).collect();
    assert_eq!(
        outcomes,
        [Ok(()), Err("the order for epoch 1 has the index 3, past the end of 3 samples".into()), Ok(())]
    );
}

#[test]
fn bad_orders_are_refused() {
    for (order, expected) in [
        (Order::weighted([1.0; 2], 5), "2 weights or labels for 3 samples"),
        (Order::weighted([1.0, -1.0, 1.0], 5), "the weight of sample 1 is -1"),
        (Order::weighted([1.0, 1.0, f64::NAN], 5), "the weight of sample 2 is NaN"),
        (Order::weighted([0.0; 3], 5), "add up to 0"),
        (Order::weighted([f64::MAX; 3], 5), "add up to inf"),
        (Order::weighted_without_replacement([1.0, 0.0, 1.0], 3), "from the 2 whose weight is above 0"),
        (Order::length_buckets([1; 4], 9), "4 lengths for 3 samples"),
        (Order::length_buckets([1; 3], 0), "at least 1 batch"),
        (Order::block_shuffled(0, 1), "`block_len`"),
        (Order::random(0), "no samples"),
        (Order::batches_from(|_, _| vec![vec![0], vec![]]), "batch 1 of the order for epoch 0 is empty"),
    ] {
        assert_says(&numbers(3).order(order).build(Host).unwrap_err(), &[expected]);
    }
}
