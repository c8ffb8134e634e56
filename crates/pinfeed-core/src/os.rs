//! What only Linux offers. Elsewhere these do the nearest portable thing.

/// Asks for huge pages, which spare a large batch most of its page faults and TLB misses.
pub fn prefer_huge_pages(map: &memmap2::MmapMut) {
    // A kernel without them refuses, and the memory works all the same.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    #[cfg(not(target_os = "linux"))]
    let _ = map;
}

/// A reading of [`coarse_tick`].
#[cfg(target_os = "linux")]
pub type Tick = Option<nix::sys::time::TimeSpec>;
#[cfg(not(target_os = "linux"))]
pub type Tick = std::time::Instant;

/// A clock that moves every few milliseconds, and is several times cheaper to read than `Instant`.
#[inline]
pub fn coarse_tick() -> Tick {
    #[cfg(target_os = "linux")]
    return nix::time::ClockId::CLOCK_MONOTONIC_COARSE.now().ok();
    #[cfg(not(target_os = "linux"))]
    return std::time::Instant::now();
}

/// The machine's cores, whatever this process is confined to.
pub fn online_cores() -> Option<usize> {
    #[cfg(target_os = "linux")]
    return nix::unistd::sysconf(nix::unistd::SysconfVar::_NPROCESSORS_ONLN).ok()??.try_into().ok();
    #[cfg(not(target_os = "linux"))]
    return None;
}
