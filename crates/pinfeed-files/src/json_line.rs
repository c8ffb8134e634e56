//! What the readers of JSON Lines share: that of manifests, and that of text.

use std::borrow::Cow;

use serde::Deserialize;

/// Why a file that starts with `[` is refused.
pub const ONE_LIST: &str =
    "this is one JSON list, and JSON Lines has one whole object on each line; convert it with `jq -c '.[]'`";

/// An object's key. On its own, `Cow` would always copy.
#[derive(Deserialize)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// serde_json counts lines and columns from the start of the fragment that it was given.
pub fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).into()
}

/// A line that has Python's `NaN` or `Infinity`, which JSON lacks, as JSON. `None` if it has neither.
///
/// `NaN` is how pandas marks a gap, so it becomes `null`. `Infinity` becomes a number that no float holds.
pub fn without_non_finite(line: &str) -> Option<String> {
    let (mut json, mut copied) = (String::new(), 0);
    let (mut is_in_string, mut is_escaped) = (false, false);
    for (at, byte) in line.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = is_in_string,
            b'"' => is_in_string = !is_in_string,
            b'N' | b'I' if !is_in_string && at >= copied => {
                let (word, standard) = if byte == b'N' { ("NaN", "null") } else { ("Infinity", "1e999999") };
                if line[at..].starts_with(word) {
                    json.extend([&line[copied..at], standard]);
                    copied = at + word.len();
                }
            }
            _ => {}
        }
    }
    (copied > 0).then(|| json + &line[copied..])
}
