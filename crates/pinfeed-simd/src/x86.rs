//! The features that make up each set on x86-64.

/// One list gives both the check and the function that relies on it, so the two cannot differ.
macro_rules! features {
    ($($feature:tt),+) => {
        pub fn is_available() -> bool {
            $(is_x86_feature_detected!($feature))&&+
        }

        #[inline(never)]
        $(#[target_feature(enable = $feature)])+
        pub fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
    };
}

pub mod avx2 {
    features! { "avx2", "bmi1", "bmi2", "f16c", "movbe", "popcnt" }
}

/// VBMI leaves out the processors before Ice Lake, which lower their clock for wide vectors.
pub mod avx512 {
    features! {
        "avx2", "bmi1", "bmi2", "f16c", "movbe", "popcnt", "fma",
        "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "avx512vbmi", "avx512vbmi2"
    }
}
