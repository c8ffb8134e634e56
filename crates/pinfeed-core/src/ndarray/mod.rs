//! Arrays of the `ndarray` crate as data sets.
//!
//! Each version of ndarray has types of its own, so one file is compiled once for each. It holds
//! only trait impls, which a further version can join without a clash of names.
#![allow(clippy::duplicate_mod)]

#[cfg(feature = "ndarray-0_16")]
#[path = "."]
mod v0_16 {
    use ndarray_0_16 as ndarray;
    mod arrays;
}

#[cfg(feature = "ndarray-0_17")]
#[path = "."]
mod v0_17 {
    use ndarray_0_17 as ndarray;
    mod arrays;
}
