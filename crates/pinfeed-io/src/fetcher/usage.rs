//! The fetcher's part of the report.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use pinfeed_core::internal::{Extension, ExtensionUsage, SourceFacts};
use pinfeed_core::{BoxError, Verdict};

use super::Fetcher;
use super::job::BLOCK_BYTES;
use crate::options::has_disk_cache;

/// Requests for less than this on average are mostly waiting.
const SMALL_REQUEST: u64 = 16 << 10;

const BY_BLOCKS: &str = "`Order::by_blocks` (`--blocks-at-once`)";

impl Extension for Fetcher {
    fn open(&mut self, _: SourceFacts) -> Result<(), BoxError> {
        Ok(())
    }

    fn usage(&self) -> ExtensionUsage {
        let (cost, mut usage) = (self.cost(), ExtensionUsage::default());
        let of = |count: &AtomicU64| count.load(Relaxed);
        usage.memory.extend([("fetched", self.0.lock().plan.held()), ("blocks", of(&BLOCK_BYTES))]);
        usage.counts.extend([
            ("fetch_requests", of(&cost.requests)),
            ("fetch_bytes", of(&cost.bytes)),
            ("fetch_retries", of(&cost.retries)),
            ("disk_cache_hits", of(&cost.disk_hits)),
            ("blocks_decoded", of(&cost.blocks)),
        ]);
        if let Some(cause) = cost.disk_failure.get() {
            usage.warnings.push(("disk_cache", format!("the disk cache cannot be written to: {cause}")));
        }
        if 2 * of(&cost.blocks_again) > of(&cost.blocks) && !self.is_by_blocks() {
            let advice = format!(
                "blocks of the data are decoded again and again, as they do not all fit: use {BY_BLOCKS}, \
                 or raise `block_budget`"
            );
            usage.warnings.push(("blocks", advice.clone()));
            usage
                .advice
                .extend([Verdict::UserCode, Verdict::Storage].map(|verdict| (verdict, advice.clone())));
        }
        usage.advice.extend(self.advice().map(|advice| (Verdict::Storage, advice)));
        usage
    }
}

impl Fetcher {
    /// For a loop that waits on storage.
    fn advice(&self) -> Option<String> {
        let (cost, state) = (self.cost(), self.0.lock());
        let [requests, bytes, retries, not_kept] =
            [&cost.requests, &cost.bytes, &cost.retries, &cost.not_kept].map(|count| count.load(Relaxed));
        let [for_room, for_thread] = state.plan.found_waiting;
        Some(match () {
            () if requests == 0 => return None,
            () if self.0.outlook.announcing().is_none() => {
                "nothing is fetched ahead: that takes a `Loader` with workers, and a data set with `will_need`".into()
            }
            () if 20 * retries > requests => {
                format!("{retries} of {requests} requests were repeats: the server is busy, so lower `requests` or keep a `disk_cache`")
            }
            () if bytes / requests < SMALL_REQUEST && !self.is_by_blocks() => {
                format!("each small sample costs a request: use {BY_BLOCKS} or `Order::block_shuffled`, or `Storage::Preloaded`")
            }
            () if for_room > for_thread => {
                format!("fetching waits for memory: raise its `budget` to {} MiB", (state.plan.budget() >> 19).max(1))
            }
            () if not_kept > 0 => "the workers wait for the network, as the disk cache is full: enlarge it".into(),
            () => {
                let cache = if has_disk_cache() { "" } else { ", or keep a `disk_cache` for later epochs" };
                format!("the workers wait for the network: raise `requests` to {}{cache}", 2 * self.0.most_threads)
            }
        })
    }
}
