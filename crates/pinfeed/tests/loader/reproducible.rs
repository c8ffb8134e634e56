use pinfeed::{Context, Padded, Rng};

use super::*;

fn drawing(len: usize) -> LoaderBuilder<i64> {
    numbers(len)
        .map(|index, ctx| index << 40 | (ctx.rng().next_u64() >> 32) as i64)
        .shuffle(true)
        .batch_size(7)
}

fn three_epochs(builder: LoaderBuilder<i64>) -> Vec<Vec<Vec<i64>>> {
    builder.build(Host).unwrap().epochs(3).map(batches).collect()
}

#[test]
fn workers_and_depth_never_change_a_batch() {
    let expected = three_epochs(drawing(500).num_workers(0));
    for (workers, depth) in [(1, 1), (1, 9), (7, 1), (7, 2), (7, 200)] {
        assert_eq!(three_epochs(drawing(500).num_workers(workers).prefetch(depth)), expected);
    }
}

#[test]
fn workers_never_change_a_gathered_batch() {
    let epoch = |workers| {
        let loader = drawing(200)
            .map_batch(|mut samples, ctx| {
                ctx.rng().shuffle(&mut samples);
                samples
            })
            .map(|value, ctx| Padded::new(vec![value; ctx.rng().below(5)], -1))
            .num_workers(workers);
        loader.build(Host).unwrap().iter().map(|batch| batch.unwrap().values.to_vec()).collect::<Vec<_>>()
    };
    assert_eq!([epoch(1), epoch(7)], [epoch(0), epoch(0)]);
}

#[test]
fn each_epoch_and_seed_has_its_own_order_and_draws() {
    let epochs = [three_epochs(drawing(50).seed(0)), three_epochs(drawing(50).seed(1))].concat();
    let mut orders: Vec<Vec<i64>> =
        epochs.iter().map(|epoch| epoch.concat().iter().map(|value| value >> 40).collect()).collect();
    orders.sort();
    orders.dedup();
    assert_eq!(orders.len(), 6);
    let mut draws = sorted(epochs.concat().concat().iter().map(|value| value & 0xffff_ffff));
    draws.dedup();
    assert_eq!(draws.len(), 300);
}

#[test]
fn the_batch_size_changes_neither_order_nor_draws() {
    assert_eq!(run(drawing(100).batch_size(3)).concat(), run(drawing(100).batch_size(64)).concat());
}

/// Saved states rely on these values. If this fails, the change is wrong, and not the test.
#[test]
fn orders_and_generators_are_pinned() {
    let second_epoch = |order| {
        batches(
            numbers(12).order(order).seed(42).batch_size(3).build(Host).unwrap().epochs(2).nth(1).unwrap(),
        )
        .concat()
    };
    let weights = || (1..=12).map(f64::from);
    let orders = [
        Order::shuffled(),
        Order::random(8),
        Order::weighted(weights(), 8),
        Order::weighted_without_replacement(weights(), 8),
        Order::class_balanced((0..12).map(|index| index / 10)),
        Order::length_buckets(0..12, 2),
        Order::block_shuffled(3, 2),
    ];
    let mut text: String =
        orders.map(|order| format!("{order:?} {:?}\n", second_epoch(order.clone()))).concat();
    text += &format!(
        "sample draws {:?}\n",
        run(numbers(3).seed(42).map(|_, ctx| ctx.rng().next_u64() as i64)).concat()
    );
    let batch_draw = |_, ctx: &mut Context| vec![ctx.rng().next_u64() as i64];
    text += &format!("batch draws {:?}\n", run(numbers(2).seed(42).map_batch(batch_draw)).concat());
    let replacing = files(6, |index| index % 2 == 0).seed(42).on_fault(pinfeed::OnFault::Replace);
    text += &format!("replacements {:?}\n", run(replacing).concat());
    let [part, _] = vec![0; 12].into_dataset().random_split([0.5, 0.5], 42).unwrap();
    text += &format!("split {:?}\n", part.indices());
    let mut rng = Rng::new(42);
    text += &format!("rng {:?}\n", (rng.next_u64(), rng.uniform(2.0..3.0), rng.below(1000), rng.normal()));
    assert_eq!(text, include_str!("fixtures/pinned.txt"));
}

#[test]
fn the_generator_has_the_distributions_that_it_names() {
    let mut rng = Rng::new(1);
    let mut moments = |draw: fn(&mut Rng) -> f64| {
        let values: Vec<f64> = (0..100_000).map(|_| draw(&mut rng)).collect();
        let mean = values.iter().sum::<f64>() / 1e5;
        (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 1e5)
    };
    for ((mean, variance), expected) in [
        (moments(|rng| rng.uniform(2.0..4.0)), (3.0, 1.0 / 3.0)),
        (moments(|rng| rng.below(3) as f64), (1.0, 2.0 / 3.0)),
        (moments(|rng| rng.chance(0.2).into()), (0.2, 0.16)),
        (moments(Rng::normal), (0.0, 1.0)),
    ] {
        assert!(
            (mean - expected.0).abs() < 0.015 && (variance - expected.1).abs() < 0.02,
            "{mean} {variance}"
        );
    }
}
