//! The duration of every sound of a source, for length buckets.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use pinfeed_core::internal::{is_passing, keep_or};
use pinfeed_core::{BoxError, ErrorKind, Result};
use pinfeed_files::open_each;

/// Asks for the `duration` of each index, a block to a thread. `first_name` tells whether they wait for a server.
///
/// A bad file gets 0, so that its error comes with its sample and under the fault policy. A failure that may
/// pass is an error here, since the order must be the same in every run.
pub fn milliseconds(
    first_name: Option<String>,
    blocks: &[Range<usize>],
    duration: impl Fn(usize) -> Result<Duration, BoxError> + Sync,
) -> Result<Vec<usize>> {
    let of_index = |index| match duration(index) {
        Ok(duration) => Ok(duration.as_millis() as usize),
        Err(error) if is_passing(&*error) => Err(keep_or(ErrorKind::File, error)),
        Err(_) => Ok(0),
    };
    let of_block = |block: &Range<usize>| block.clone().map(of_index).collect::<Result<Vec<_>>>();
    Ok(open_each(Path::new(&first_name.unwrap_or_default()), blocks, of_block)?.concat())
}

/// For samples that gain nothing from being read together.
pub fn small_blocks(len: usize) -> Vec<Range<usize>> {
    let size = (len / 4096).max(1);
    (0..len).step_by(size).map(|start| start..len.min(start + size)).collect()
}
