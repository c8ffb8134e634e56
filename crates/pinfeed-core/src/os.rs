//! What only Linux offers. Elsewhere these do nothing.

/// Asks for huge pages, which spare a large batch most of its page faults and TLB misses.
pub fn prefer_huge_pages(map: &memmap2::MmapMut) {
    // A kernel without them refuses, and the memory works all the same.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    #[cfg(not(target_os = "linux"))]
    let _ = map;
}
