use pinfeed::Rng;

use super::*;

/// An order of each kind that gives `len` positions.
pub fn any_order(len: usize, kind: usize) -> Order {
    let weights = (1..=len).map(|weight| weight as f64);
    match kind % 8 {
        0 => Order::sequential(),
        1 => Order::shuffled(),
        2 => Order::random(len),
        3 => Order::weighted(weights, len),
        4 => Order::weighted_without_replacement(weights, len),
        5 => Order::length_buckets((0..len).map(|index| index * 7 % 5), 2),
        6 => Order::block_shuffled(3, 2),
        _ => Order::indices_from(move |_, rng| (0..len).map(|_| rng.below(len)).collect()),
    }
}

/// Samples that carry a draw, so that no two positions give the same value.
pub fn stamped(len: usize) -> LoaderBuilder<i64> {
    numbers(len).num_workers(0).map(|index, ctx| index << 40 | (ctx.rng().next_u64() >> 24) as i64)
}

/// The ranks' batches, step by step and rank by rank.
pub fn interleave(ranks: &[Vec<Vec<i64>>]) -> Vec<i64> {
    (0..ranks[0].len())
        .flat_map(|step| ranks.iter().filter_map(move |rank| rank.get(step)))
        .flatten()
        .copied()
        .collect()
}

#[test]
fn ranks_split_one_order_into_equal_steps_or_all_refuse() {
    let mut rng = Rng::new(5);
    let mut refusals = 0;
    for case in 0..600 {
        let (len, batch, world) = (1 + rng.below(60), 1 + rng.below(6), 1 + rng.below(7));
        let builder = || stamped(len).order(any_order(len, case)).batch_size(batch).seed(case as u64);
        let whole = run(builder()).concat();
        let ranks = |builder: &dyn Fn() -> LoaderBuilder<i64>| {
            let run_rank = |rank| {
                let loader = builder().shard(rank, world).build(Host)?;
                let steps = batches(&loader);
                assert_eq!((steps.len(), loader.state().epoch()), (loader.len(), 1));
                assert!(steps.iter().all(|rows| (1..=batch).contains(&rows.len())));
                Ok(steps)
            };
            (0..world).map(run_rank).collect::<Vec<Result<_, Error>>>()
        };
        let all = |ranks: Vec<Result<_, Error>>| {
            ranks.into_iter().map(Result::unwrap).collect::<Vec<Vec<Vec<i64>>>>()
        };

        if len < world || (batch == 1 && len % world != 0) {
            refusals += 1;
            ranks(&builder)
                .into_iter()
                .for_each(|rank| assert_says(&rank.unwrap_err(), &["drop_last", "allow_uneven"]));
        } else {
            let even = all(ranks(&builder));
            assert!(even.iter().all(|rank| rank.len() == len.div_ceil(batch * world)));
            assert_eq!(interleave(&even), whole);
        }
        assert_eq!(interleave(&all(ranks(&|| builder().allow_uneven(true)))), whole);
        if len >= batch * world {
            assert_eq!(
                interleave(&all(ranks(&|| builder().drop_last(true)))),
                whole[..len - len % (batch * world)]
            );
        }
    }
    assert!((50..300).contains(&refusals));
}

#[test]
fn the_last_two_steps_are_shared_only_when_a_rank_would_go_empty() {
    let sizes =
        |len, rank| Vec::from_iter(run(numbers(len).batch_size(4).shard(rank, 3)).iter().map(Vec::len));
    assert_eq!([sizes(25, 0), sizes(25, 2)], [[4, 3, 2], [4, 2, 2]]);
    assert_eq!([sizes(27, 0), sizes(27, 2)], [[4, 4, 1], [4, 4, 1]]);
}

#[test]
fn each_device_gets_what_a_rank_of_its_own_would() {
    let builder = || stamped(103).shuffle(true).batch_size(4).num_workers(3);
    let loader = builder().shard(1, 2).build(vec![Host; 3]).unwrap();
    let steps: Vec<_> = loader.iter().map(Result::unwrap).collect();
    for device in 0..3 {
        assert_eq!(
            Vec::from_iter(steps.iter().map(|step| step[device].to_vec())),
            run(builder().shard(3 + device, 6))
        );
    }
}
