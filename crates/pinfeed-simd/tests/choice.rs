//! Which sets are found, and which is chosen.

use std::env;
use std::process::Command;

use pinfeed_simd::InstructionSet;

/// Without this, every test that compares the sets could pass by comparing the portable one with itself.
#[test]
#[cfg(any(target_arch = "aarch64", all(target_arch = "x86_64", target_os = "linux")))]
fn the_sets_are_those_that_the_system_lists() {
    let mut expected = vec!["portable"];
    if cfg!(target_arch = "aarch64") {
        expected.push("neon");
    } else {
        let listed = std::fs::read_to_string("/proc/cpuinfo").unwrap();
        let has = |flag| listed.split_whitespace().any(|word| word == flag);
        expected.extend(has("avx2").then_some("avx2"));
        expected.extend(has("avx512_vbmi2").then_some("avx512"));
    }
    assert_eq!(InstructionSet::available().iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
}

#[test]
fn the_environment_names_a_set_and_a_wrong_name_is_reported() {
    const IS_CHILD: &str = "PINFEED_TEST_PRINTS_ITS_SET";
    if env::var_os(IS_CHILD).is_some() {
        return eprintln!("chose {}", InstructionSet::best());
    }
    let printed = |name: &str| {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["the_environment_names_a_set", "--nocapture"]);
        let output = child.env(IS_CHILD, "1").env("PINFEED_INSTRUCTION_SET", name).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let sets = InstructionSet::available();
    for set in &sets {
        assert_eq!(printed(&set.to_string().to_uppercase()), format!("chose {set}\n"));
    }
    let widest = sets.last().unwrap();
    assert_eq!(printed(""), format!("chose {widest}\n"));
    let problem = format!("PINFEED_INSTRUCTION_SET is \"mmx\", but this processor's sets are {sets:?}");
    assert_eq!(printed("mmx"), format!("pinfeed: {problem}; using {widest}\nchose {widest}\n"));
}
