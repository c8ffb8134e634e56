//! Mixtures of streams and of data sets.

use pinfeed::{Concat, Mixture, Order, State, WhenEmpty};

use super::*;

const NAMES: [&str; 3] = ["web", "code", "books"];
const APART: i64 = 1_000_000;

fn mixed(lens: [usize; 3], weights: [f64; 3], when_empty: WhenEmpty) -> Mixture<i64> {
    (0..3).fold(Mixture::new(when_empty), |mixture, at| {
        mixture.with(NAMES[at], weights[at], numbers(lens[at]).map(move |n, _| at as i64 * APART + n))
    })
}

fn ordered(lens: [usize; 3], weights: [f64; 3], when_empty: WhenEmpty) -> LoaderBuilder<i64> {
    let all = Concat::from_iter((0..3).map(|at| from_fn(lens[at], move |n| at as i64 * APART + n as i64)));
    let order = Order::mixture((0..3).map(|at| (NAMES[at], lens[at], weights[at])), when_empty);
    pinfeed::loader(all).order(order).batch_size(10).num_workers(2)
}

fn drawn(loader: &pinfeed::Loader<i64, Host>, steps: usize) -> Vec<i64> {
    loader.iter().take(steps).flat_map(|batch| batch.unwrap().as_slice().to_vec()).collect()
}

fn counts(values: &[i64]) -> [usize; 3] {
    [0, 1, 2].map(|source| values.iter().filter(|&&value| value / APART == source).count())
}

fn has_no_repeats(values: &[i64]) -> bool {
    sorted(values.into()).windows(2).all(|pair| pair[0] < pair[1])
}

/// The most by which a source's count in any 1,000 differs from its weight's.
fn worst_window(values: &[i64], expected: [usize; 3]) -> usize {
    let (mut counts, mut worst) = (counts(&values[..1000]), 0);
    for (old, new) in values.iter().zip(&values[1000..]) {
        counts[(old / APART) as usize] -= 1;
        counts[(new / APART) as usize] += 1;
        worst = (0..3).map(|at| counts[at].abs_diff(expected[at])).fold(worst, usize::max);
    }
    worst
}

#[test]
fn weights_hold_to_a_point_in_any_thousand_samples() {
    for expected in [[700, 200, 100], [100, 200, 700], [905, 13, 82]] {
        let weights = expected.map(|count| count as f64);
        for lanes in [1, 8, 64, 256] {
            let stream = mixed([90_000; 3], weights, WhenEmpty::Stop).lanes();
            let rows = values(take(&[on(&stream, 0, 1, 500).lanes(lanes).build(Host).unwrap()], 40));
            let worst = worst_window(&rows, expected);
            assert!(worst <= 10, "{worst} off on {lanes} lanes");
        }
        let rows = drawn(&ordered([900, 5000, 70], weights, WhenEmpty::Repeat).build(Host).unwrap(), 1000);
        assert!(worst_window(&rows, expected) <= 2);
    }
}

#[test]
fn a_source_that_runs_out_stops_the_epoch_or_is_dropped_or_repeated() {
    let (lens, weights) = ([800, 160, 400], [0.5, 0.25, 0.25]);
    let of_streams = |when_empty| epoch(&mixed(lens, weights, when_empty).lanes());
    let of_data_sets =
        |when_empty| drawn(&ordered(lens, weights, when_empty).build(Host).unwrap(), usize::MAX);
    for run in [&of_streams as &dyn Fn(WhenEmpty) -> Vec<i64>, &of_data_sets] {
        let (stopped, dropped, repeated) =
            (run(WhenEmpty::Stop), run(WhenEmpty::Drop), run(WhenEmpty::Repeat));
        assert!(
            has_no_repeats(&stopped) && counts(&stopped)[1] == 160 && counts(&stopped)[0].abs_diff(320) <= 16
        );
        assert!(has_no_repeats(&dropped) && counts(&dropped) == lens);
        assert!(counts(&repeated)[1].abs_diff(400) <= 16);
        let mut distinct = sorted(repeated);
        distinct.dedup();
        assert_eq!(distinct, sorted(dropped));
    }
}

#[test]
fn weights_can_count_tokens_and_the_report_gives_shares_and_passes() {
    let size = |value: &i64| [30, 3, 10][(value / APART) as usize];
    let stream = mixed([800, 800, 8000], [3.0, 3.0, 4.0], WhenEmpty::Repeat).by_size(size).lanes();
    let loader = [on(&stream, 0, 1, 100).build(Host).unwrap()];
    let (counts, report) = (counts(&values(take(&loader, 60))), loader[0].report());
    for (at, (samples, passes)) in [(400, 0.5), (4000, 5.0), (1600, 0.2)].into_iter().enumerate() {
        let source = &report.sources[at];
        assert!(counts[at].abs_diff(samples) <= 16);
        assert_eq!((&*source.name, source.samples), (NAMES[at], counts[at] as u64));
        assert!(
            (source.share - source.weight).abs() < 0.01 && (source.passes - passes).abs() < 0.03,
            "{source:?}"
        );
    }
    assert!(report.to_string().contains("for a weight of 40.0%, 0.20 passes"), "{report}");

    let loader = ordered([100, 50, 10], [7.0, 2.0, 1.0], WhenEmpty::Repeat).build(Host).unwrap();
    drawn(&loader, 20);
    let sources =
        loader.report().sources.into_iter().map(|source| (source.samples, source.share, source.passes));
    assert_eq!(Vec::from_iter(sources), [(140, 0.7, 1.4), (40, 0.2, 0.8), (20, 0.1, 2.0)]);
}

#[test]
fn a_stream_takes_new_weights_at_a_resume_and_loses_nothing() {
    let build = |weights, states| {
        let stream = mixed([800; 3], weights, WhenEmpty::Drop).lanes().shuffle(40);
        [on(&stream, 0, 1, 8).resume_from(states).build(Host).unwrap()]
    };
    let first = build([1.0, 1.0, 0.0], Vec::new());
    let before = values(take(&first, 33));
    let after = values(take(&build([1.0, 3.0, 4.0], states(&first)), usize::MAX));
    assert_eq!(counts(&before)[2], 0);
    assert!(
        counts(&after[16..816]).iter().zip([100, 300, 400]).all(|(count, due)| count.abs_diff(due) <= 10)
    );
    let all = [before, after].concat();
    assert!(has_no_repeats(&all) && all.len() == 2400);
}

#[test]
fn an_order_takes_new_weights_at_a_resume_and_loses_nothing() {
    let build = |weights, when_empty, state: Option<&pinfeed::Loader<i64, Host>>| {
        let state = state.map(|loader| loader.state().to_string().parse::<State>().unwrap());
        ordered([300; 3], weights, when_empty).resume(state).build(Host).unwrap()
    };
    let first = build([1.0, 1.0, 0.0], WhenEmpty::Drop, None);
    let before = drawn(&first, 20);
    let [second, unbroken] = [0, 1].map(|_| build([1.0, 3.0, 4.0], WhenEmpty::Drop, Some(&first)));
    let middle = drawn(&second, 16);
    assert_eq!((counts(&before), counts(&middle)), ([100, 100, 0], [20, 60, 80]));
    let after = [middle, drawn(&build([1.0, 3.0, 4.0], WhenEmpty::Drop, Some(&second)), usize::MAX)].concat();
    assert_eq!(after, drawn(&unbroken, usize::MAX));
    let all = [before, after].concat();
    assert!(has_no_repeats(&all) && all.len() == 900);

    // The source that is left has run out already, so the epoch is over.
    let first = build([9.0, 1.0, 1.0], WhenEmpty::Repeat, None);
    drawn(&first, 50);
    assert_eq!(build([1.0, 0.0, 0.0], WhenEmpty::Repeat, Some(&first)).state().epoch(), 1);
}

#[test]
fn a_mixture_that_cannot_work_is_refused() {
    for (weights, cause) in
        [([1.0, -1.0, 1.0], "\"code\" is -1"), ([0.0; 3], "add up to 0"), ([1.0, 1.0, f64::NAN], "NaN")]
    {
        assert!(refusal(on(&mixed([9; 3], weights, WhenEmpty::Drop).lanes(), 0, 1, 8)).contains(cause));
        assert!(
            ordered([9; 3], weights, WhenEmpty::Drop).build(Host).unwrap_err().to_string().contains(cause)
        );
    }
    let error =
        |lens, weights| ordered(lens, weights, WhenEmpty::Repeat).build(Host).unwrap_err().to_string();
    assert!(error([9, 0, 9], [1.0; 3]).contains("\"code\" is empty"));
    assert!(error([9; 3], [1.0, 1.0, 1e-30]).contains("never end"));
}
