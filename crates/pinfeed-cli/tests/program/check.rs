//! `check`.

use std::io;

use crate::fixtures::{JPEG, png, safetensors, with_tree};
use crate::sandbox::Sandbox;

fn listed(stdout: &str) -> Vec<&str> {
    stdout.lines().filter(|line| line.starts_with("sample ")).collect()
}

#[test]
fn a_good_tree_is_counted_by_class_format_and_size() {
    let sandbox = with_tree(3);
    sandbox.write("tree/dog/notes.txt", "");
    let stdout = sandbox.run("check tree").stdout;
    let lines: Vec<_> = stdout.lines().map(str::trim).collect();
    for line in
        ["3  bee", "0  dog", "3  JPEG", "6  PNG", "6  24 x 16", "3  96 x 64", "9 samples: 9 good, 0 bad"]
    {
        assert!(lines.contains(&line), "no {line:?} in {stdout}");
    }
}

#[test]
fn every_planted_file_is_listed_with_its_cause_and_no_good_one() {
    let sandbox = with_tree(4);
    let whole = png(0, 40, 40);
    let planted: [(&str, &[u8], &str); 5] = [
        ("tree/ant/cut.jpg", &JPEG[..JPEG.len() * 3 / 4], "JPEG"),
        ("tree/ant/nothing.jpg", b"", "empty"),
        ("tree/bee/cut.png", &whole[..whole.len() - 30], "PNG"),
        (
            "tree/bee/pointer.png",
            b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
            "LFS",
        ),
        ("tree/cat/two\nlines.jpg", b"not a picture", "not a JPEG"),
    ];
    planted.iter().for_each(|(name, content, _)| sandbox.write(name, content));
    let stdout = sandbox.exits(1, "check tree").stdout;
    assert_eq!(listed(&stdout).len(), planted.len(), "{stdout}");
    for (line, (name, _, cause)) in listed(&stdout).iter().zip(planted) {
        let (_, said) = line.split_once(&format!("({}): ", name.escape_debug())).expect(line);
        assert!(said.contains(cause), "{line}");
    }
    assert!(stdout.ends_with("17 samples: 12 good, 5 bad\n"), "{stdout}");
}

#[test]
fn there_is_no_limit_to_the_bad_samples_that_are_listed() {
    let sandbox = Sandbox::new();
    let rows: String = (0..2500).map(|row| format!("gone/{row}.png,0\n")).collect();
    sandbox.write("list.csv", format!("path,label\n{rows}"));
    assert_eq!(listed(&sandbox.exits(1, "check list.csv").stdout).len(), 2500);
}

#[test]
fn arrays_are_checked_one_by_one() {
    let sandbox = Sandbox::new();
    let arrays = safetensors(&[
        ("x", "U8", &[1, 2], &[1, 2]),
        ("y", "F8_E4M3", &[1], &[0]),
        ("z", "I8", &[2], &[0, 0]),
    ]);
    sandbox.write("a.safetensors", arrays);
    let stdout = sandbox.exits(1, "check a.safetensors").stdout;
    assert!(stdout.contains("array \"y\"") && stdout.contains("x: u8 [1, 2]"), "{stdout}");
    assert!(stdout.ends_with("3 good, 1 bad\n"), "{stdout}");
}

#[test]
fn a_closed_pipe_leaves_the_exit_status_as_it_is() {
    let sandbox = with_tree(1);
    let status = || {
        let (_, writer) = io::pipe().unwrap();
        sandbox
            .command("check tree")
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status()
            .unwrap()
            .code()
    };
    assert_eq!(status(), Some(0));
    sandbox.write("tree/ant/empty.png", "");
    assert_eq!(status(), Some(1));
}
