use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use pinfeed::Rng;
use tch::Tensor;
use tempfile::TempDir;

use crate::program::{command, figures, last_figure, printed, refuses};

const PROGRAM: &str = env!("CARGO_BIN_EXE_ranks");

/// Eleven steps' worth of noisy pictures, in which a bright band's height on the page is the label.
fn digits() -> TempDir {
    let (folder, mut rng) = (TempDir::new().unwrap(), Rng::new(0));
    let labels: Vec<u8> = (0..1100).map(|_| rng.below(4) as u8).collect();
    let mut pixels = Vec::new();
    for &label in &labels {
        pixels.extend(
            (0..28 * 28).map(|place| rng.below(80) as u8 + 40 * u8::from(place / 196 == usize::from(label))),
        );
    }
    Tensor::from_slice(&pixels).view([-1, 28, 28]).write_npy(folder.path().join("images.npy")).unwrap();
    Tensor::from_slice(&labels).write_npy(folder.path().join("labels.npy")).unwrap();
    folder
}

/// Starts the ranks as torchrun would. Checkpoints fall inside epochs.
fn start(folder: &Path, run: &str, world: usize, epochs: u64) -> Vec<Child> {
    let arguments = format!("images.npy labels.npy {run} --epochs {epochs} --save-every 7");
    let start_rank = |rank: usize| {
        let mut command = command(PROGRAM, folder, &arguments);
        command.env("RANK", rank.to_string()).env("WORLD_SIZE", world.to_string());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    (0..world).map(start_rank).collect()
}

fn finish(ranks: Vec<Child>) -> String {
    ranks.into_iter().map(|rank| printed(rank.wait_with_output().unwrap())).collect()
}

fn checkpoint(folder: &Path, run: &str) -> BTreeMap<String, Tensor> {
    BTreeMap::from_iter(Tensor::read_safetensors(folder.join(run).join("checkpoint.safetensors")).unwrap())
}

#[test]
fn a_killed_and_resumed_run_ends_as_an_unbroken_one_does() {
    let folder = digits();
    let folder = folder.path();

    // It has no end, so the kill always comes first. Rank 0 then stops by itself.
    let [mut leader, mut follower] = start(folder, "broken", 2, u64::MAX).try_into().unwrap();
    let mut lines = BufReader::new(leader.stdout.take().unwrap()).lines();
    let first_line = lines.next();
    follower.kill().unwrap();
    follower.wait().unwrap();
    let epochs = lines.count() as u64 + 4;
    let last_words = String::from_utf8(leader.wait_with_output().unwrap().stderr).unwrap();
    assert!(first_line.is_some() && last_words.contains("another rank has stopped"), "{last_words}");

    let resumed = finish(start(folder, "broken", 2, epochs));
    assert!(resumed.contains("rank 0 resumes") && resumed.contains("rank 1 resumes"), "{resumed}");
    let unbroken = finish(start(folder, "unbroken", 2, epochs));
    assert!(last_figure(&unbroken, "loss ") < figures(&unbroken, "loss ")[0] / 2.0, "{unbroken}");
    assert!(checkpoint(folder, "broken") == checkpoint(folder, "unbroken"), "{resumed}\n{unbroken}");
}

#[test]
fn the_number_of_ranks_changes_only_the_rounding() {
    let folder = digits();
    let folder = folder.path();
    finish(start(folder, "alone", 1, 2));
    finish(start(folder, "mixed", 3, 1));
    finish(start(folder, "mixed", 2, 2));

    let (alone, mixed) = (checkpoint(folder, "alone"), checkpoint(folder, "mixed"));
    assert_eq!(alone.len(), 5);
    for (name, values) in alone {
        assert!(values.allclose(&mixed[&name], 0.0, 1e-4, false), "{name} differs");
    }
}

#[test]
fn wrong_files_and_a_foreign_checkpoint_are_refused() {
    let folder = digits();
    let folder = folder.path();
    refuses(PROGRAM, folder, "labels.npy images.npy run", &["labels.npy", "shape"]);
    Tensor::from_slice(&[10_u8; 1100]).write_npy(folder.join("tens.npy")).unwrap();
    refuses(PROGRAM, folder, "images.npy tens.npy run", &["tens.npy", "from 0 to 9"]);

    finish(start(folder, "run", 1, 1));
    Tensor::read_npy(folder.join("images.npy")).unwrap().flip(0).write_npy(folder.join("other.npy")).unwrap();
    refuses(PROGRAM, folder, "other.npy labels.npy run", &["fingerprint"]);
    fs::write(folder.join("run/checkpoint.safetensors"), "cut").unwrap();
    refuses(PROGRAM, folder, "images.npy labels.npy run", &["cannot resume from run/checkpoint.safetensors"]);
}
