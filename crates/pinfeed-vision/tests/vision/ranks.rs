//! Ranks on one machine, which share one cache.

use std::io::{self, BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout};

use pinfeed_core::{Host, Loader, try_from_fn};
use pinfeed_vision::{Image, ImageOptions};

use crate::child;

const FILES: usize = 60;

/// In the child: runs an epoch for each line of input, checks every pixel, and answers with the cache's counts.
fn serve() {
    let Some(budget) = child::task() else { return };
    let picture = |index: usize| [&b"P6 512 512 255\n"[..], &vec![index as u8 + 1; 512 * 512 * 3]].concat();
    let dataset = try_from_fn(FILES, move |index| Ok(Image::from_bytes(picture(index))?));
    let loader = Loader::builder(dataset).num_workers(0).cache(budget.parse().unwrap()).build(Host).unwrap();
    child::answer("built");
    for _ in io::stdin().lines() {
        for (level, batch) in (1..).zip(loader.iter()) {
            assert!(batch.unwrap().as_slice() == vec![level; 512 * 512 * 3]);
            if level == 3 {
                child::answer("running");
            }
        }
        let report = loader.report();
        let counts = ["files", "hits", "misses"].map(|count| report.counts[&format!("cache_{count}")]);
        child::answer(format!("{counts:?} {:?}", report.warnings));
    }
    std::process::exit(0);
}

/// It is killed when it is dropped.
struct Rank(Child, Lines<BufReader<ChildStdout>>);

impl Rank {
    /// The budget is part of a cache's name, so `test` keeps apart the tests that run at once.
    fn start(before: &str, local_world: usize, test: u64) -> Self {
        let budget = (1 << 40) + (u64::from(std::process::id()) << 8) + test;
        let mut command = child::command(before, &budget.to_string());
        command.envs([("RANK", "0"), ("WORLD_SIZE", "8")]).env("LOCAL_WORLD_SIZE", local_world.to_string());
        let mut process = command.spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap()).lines();
        Self(process, output)
    }

    fn built(mut self) -> Self {
        assert_eq!(self.answer(), "built");
        self
    }

    fn answer(&mut self) -> String {
        self.1.find_map(|line| child::answer_in(&line.unwrap())).expect("the rank has ended")
    }

    fn begin_epoch(&mut self) {
        writeln!(self.0.stdin.as_ref().unwrap()).unwrap();
        assert_eq!(self.answer(), "running");
    }

    fn epoch(&mut self) -> String {
        self.begin_epoch();
        self.answer()
    }
}

impl Drop for Rank {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

const FILLED: &str = "[60, 0, 60] []";
const FOUND: &str = "[60, 60, 0] []";

#[test]
fn ranks_that_start_at_once_share_one_cache_and_leave_nothing_behind() {
    serve();
    let mut ranks = [(); 4].map(|()| Rank::start("true", 4, 0)).map(Rank::built);
    assert_eq!(ranks.each_mut().map(Rank::epoch), [FILLED, FOUND, FOUND, FOUND]);
    drop(ranks);
    assert_eq!(Rank::start("true", 4, 0).built().epoch(), FILLED);
}

#[test]
fn a_process_that_is_alone_on_its_machine_shares_nothing() {
    serve();
    let mut ranks = [(); 2].map(|()| Rank::start("true", 1, 1).built());
    assert_eq!(ranks.each_mut().map(Rank::epoch), [FILLED; 2]);
}

#[test]
fn ranks_that_are_killed_as_they_fill_the_cache_leave_it_sound() {
    serve();
    let mut killed = [(); 4].map(|()| Rank::start("true", 5, 2).built());
    let mut survivor = Rank::start("true", 5, 2).built();
    killed.iter_mut().for_each(Rank::begin_epoch);
    drop(killed);
    let counts = |answer: String| serde_json::from_str::<[usize; 3]>(answer.trim_end_matches(" []")).unwrap();
    let [_, hits, misses] = counts(survivor.epoch());
    assert!(hits >= 3 && hits + misses == FILES);
    assert_eq!(counts(survivor.epoch())[1..], [hits + FILES, misses]);
}

#[test]
fn a_rank_that_cannot_share_has_its_own_cache_and_says_so() {
    serve();
    let answer = Rank::start("ulimit -f 1000", 2, 3).built().epoch();
    assert!(answer.starts_with("[60, 0, 60]") && answer.contains("cannot share"), "{answer}");
}
