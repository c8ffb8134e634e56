//! Saved states.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use pinfeed::{Mixture, Packing, WhenEmpty};

use super::*;

/// It has every kind of stage.
fn everything(packing: Packing, weight: f64) -> Lanes<i64> {
    let sequential = Lanes::new(Numbers { sizes: vec![30, 0, 70], is_seekable: false }).shuffle(20);
    let split = numbers(90).flat_map(|n, ctx| vec![200 + n; ctx.rng().below(4)]).filter(|n, _| n % 5 > 0);
    let mixed = Mixture::new(WhenEmpty::Repeat).with("a", weight, sequential).with("b", 1.0, split).lanes();
    documents(mixed.shuffle(30), 12)
        .pack(packing)
        .shuffle(24)
        .map(|row, ctx| digest(row) + ctx.rng().below(9) as i64)
}

#[test]
fn a_resume_after_any_step_gives_the_unbroken_run() {
    for packing in [Packing::concatenated(5), Packing::best_fit(12)] {
        let build = |states| {
            [on(&everything(packing, 2.0), 0, 1, 24).seed(3).resume_from(states).build(Host).unwrap()]
        };
        let whole = build(Vec::new());
        let expected = [take(&whole, usize::MAX), take(&whole, usize::MAX)].concat();
        let (run, mut done) = (build(Vec::new()), 0);
        while run[0].epoch() < 2 {
            let resumed = build(states(&run));
            let rest = (resumed[0].epoch()..2).flat_map(|_| take(&resumed, usize::MAX));
            assert_eq!(Vec::from_iter(rest), expected[done..]);
            done += take(&run, 1).len();
        }
        assert!(run[0].step() > 10);
    }
}

#[test]
fn eight_ranks_go_on_as_two_and_then_as_four_with_another_batch_size() {
    let stream = everything(Packing::concatenated(5), 2.0).repeat();
    let expected = take(&[on(&stream, 0, 1, 8).build(Host).unwrap()], 200);
    let (mut rows, mut saved) = (Vec::new(), Vec::new());
    for (world, batch, steps) in [(8, 16, 30), (2, 6, 31), (4, 12, 50)] {
        let rank = |rank| on(&stream, rank, world, batch).resume_from(saved.clone()).build(Host).unwrap();
        let ranks = Vec::from_iter((0..world).map(rank));
        rows.extend(take(&ranks, steps));
        saved = states(&ranks);
    }
    assert_eq!(rows, expected[..480 + 186 + 600]);
}

#[test]
fn uneven_ranks_that_stopped_at_different_steps_lose_and_repeat_nothing() {
    let stream = everything(Packing::concatenated(5), 2.0);
    let build = |rank, world, states| {
        on(&stream, rank, world, 8).allow_uneven(true).resume_from(states).build(Host).unwrap()
    };
    let ranks = [0, 1, 2, 3].map(|rank| build(rank, 4, Vec::new()));
    let mut rows = Vec::from_iter(
        ranks.chunks(1).zip([9, 0, usize::MAX, 4]).flat_map(|(rank, steps)| take(rank, steps)),
    );
    let alone = [build(0, 1, states(&ranks))];
    rows.extend(take(&alone, 2));
    rows.extend(take(&[build(0, 1, states(&alone))], usize::MAX));
    rows.sort_unstable();
    assert_eq!(values(rows), epoch(&stream));
}

#[test]
fn new_weights_survive_later_resumes() {
    let packing = Packing::best_fit(12);
    let build = |weight, states| {
        [on(&everything(packing, weight).repeat(), 0, 1, 8).resume_from(states).build(Host).unwrap()]
    };
    let first = build(2.0, Vec::new());
    take(&first, 5);
    let saved = states(&first);
    let (run, expected) = (build(0.25, saved.clone()), take(&build(0.25, saved), 60));
    assert_ne!(expected, take(&first, 60));
    for step in 0..60 {
        assert_eq!(take(&build(0.25, states(&run)), 60 - step), expected[8 * step..]);
        take(&run, 1);
    }
}

#[test]
fn a_resume_reads_only_what_its_buffers_held() {
    let reads = Arc::new(AtomicUsize::new(0));
    let counted = reads.clone();
    let stream = numbers(20_000).filter(move |_, _| counted.fetch_add(1, Relaxed) < usize::MAX).shuffle(80);
    let run = [on(&stream, 0, 1, 8).num_workers(0).build(Host).unwrap()];
    take(&run, 2400);
    reads.store(0, Relaxed);
    take(&[on(&stream, 0, 1, 8).num_workers(0).resume_from(states(&run)).build(Host).unwrap()], 1);
    assert!((1..400).contains(&reads.load(Relaxed)));
}

#[test]
fn a_state_of_another_run_is_refused_with_what_differs() {
    let stream = |count, buffer, len| {
        documents(numbers(count).shuffle(buffer), 5)
            .pack(Packing::concatenated(len))
            .repeat()
            .map(|row, _| digest(row))
    };
    let ranks = [0, 1].map(|rank| on(&stream(50, 8, 4), rank, 2, 8).seed(1).build(Host).unwrap());
    let early = states(&ranks);
    take(&ranks, 2);
    let (saved, same) = (states(&ranks), || on(&stream(50, 8, 4), 0, 1, 8));
    for (builder, cause) in [
        (on(&stream(51, 8, 4), 0, 1, 8).resume_from(saved.clone()), "other files"),
        (on(&stream(50, 9, 4), 0, 1, 8).resume_from(saved.clone()), "another shuffle"),
        (on(&stream(50, 8, 5), 0, 1, 8).resume_from(saved.clone()), "another packing"),
        (on(&stream(50, 8, 4).flat_map(|n, _| [n]), 0, 1, 8).resume_from(saved.clone()), "other steps"),
        (same().lanes(16).resume_from(saved.clone()), "with 8 lanes, and this loader has 16"),
        (same().seed(2).resume_from(saved.clone()), "the seed 1"),
        (same().resume_from(saved[..1].to_vec()), "none holds lane 1"),
        (same().resume_from([saved[0].clone(), early[1].clone()]), "different times"),
    ] {
        let text = refusal(builder);
        assert!(text.contains(cause), "{text}");
    }
    let text = saved[0].to_string();
    for (text, cause) in [
        (text[..text.len() - 1].into(), "cut short"),
        (text.replace("row=16", "row=8"), "altered"),
        (text.replace("lanes/1", "lanes/2"), "newer pinfeed"),
        ("pinfeed-state/1 order=shuffled.1".into(), "not a stream's state"),
    ] {
        assert!(text.parse::<LaneState>().unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_state_of_version_1_goes_on_as_it_did() {
    let stream = everything(Packing::best_fit(12), 0.25).repeat();
    let text = include_str!("../fixtures/lanes-state-1");
    let resumed = [on(&stream, 0, 1, 8).resume_from([text.parse().unwrap()]).build(Host).unwrap()];
    assert_eq!(format!("{}\n", resumed[0].state()), text);
    let hash = values(take(&resumed, 100))
        .into_iter()
        .fold(0, |hash: i64, row| hash.wrapping_mul(31).wrapping_add(row));
    assert_eq!(hash, -3_238_390_342_735_600_765);
}
