//! Marking the stages for `tracing` subscribers and for NVIDIA's profilers.

use tracing::level_filters::LevelFilter;

/// A stage that shows in profilers.
#[derive(Clone, Copy, Debug)]
pub enum Span {
    /// The data set's `get`, for the sample with this index.
    Read(usize),
    /// One `map` or `map_batch` closure.
    UserCode(usize),
    /// Writing a sample into its batch.
    Decode(usize),
    /// Queueing a batch's copy to a GPU.
    Copy,
    /// The loop's call of `next()`.
    Next,
}

/// Ends a span when it is dropped.
pub struct Spanned {
    _tracing: tracing::span::EnteredSpan,
    #[cfg(feature = "nvtx")]
    _nvtx: nvtx::RangeGuard,
}

impl Span {
    /// Begins the span. With no subscriber this costs one load and one branch.
    #[inline(always)]
    pub fn enter(self) -> Option<Spanned> {
        if cfg!(feature = "nvtx") || LevelFilter::current() >= LevelFilter::DEBUG {
            Some(self.enter_watched())
        } else {
            None
        }
    }

    #[cold]
    fn enter_watched(self) -> Spanned {
        macro_rules! enter {
            ($level:ident, $name:literal $(, $field:ident)?) => {
                Spanned {
                    _tracing: tracing::$level!(target: "pinfeed", $name $(, $field)?).entered(),
                    #[cfg(feature = "nvtx")]
                    _nvtx: nvtx::range!(concat!("pinfeed ", $name)),
                }
            };
        }
        match self {
            Self::Read(index) => enter!(trace_span, "read", index),
            Self::UserCode(index) => enter!(trace_span, "user_code", index),
            Self::Decode(index) => enter!(trace_span, "decode", index),
            Self::Copy => enter!(debug_span, "copy"),
            Self::Next => enter!(debug_span, "next"),
        }
    }
}
