//! Has `cargo test` compile the programs in the README and the manual, and run those that need no data.
#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident: $path:literal),* $(,)?) => {$(
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../README.md",
    arrays: "../docs/arrays.md",
    backends: "../docs/backends.md",
    concepts: "../docs/concepts.md",
    cuda: "../docs/cuda.md",
    detection: "../docs/detection.md",
    from_pytorch: "../docs/from-pytorch.md",
    index_and_cache: "../docs/index-and-cache.md",
    installing: "../docs/installing.md",
    jobs: "../docs/jobs.md",
    long_runs: "../docs/long-runs.md",
    rasters: "../docs/rasters.md",
    replay: "../docs/replay.md",
    remote: "../docs/remote.md",
    sound: "../docs/sound.md",
    sources: "../docs/sources.md",
    streams: "../docs/streams.md",
    tables: "../docs/tables.md",
    transforms: "../docs/transforms.md",
}
