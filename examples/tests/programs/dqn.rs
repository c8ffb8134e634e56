use std::path::Path;

use crate::program::{last_figure, run};

#[test]
fn it_learns_to_catch() {
    let text = run(env!("CARGO_BIN_EXE_dqn"), Path::new("."), "");
    // Its threads make each run differ, so the bar is well below a perfect player's 1.
    assert!(last_figure(&text, "before: ") < 0.0 && last_figure(&text, ": ") > 0.5, "{text}");
}
