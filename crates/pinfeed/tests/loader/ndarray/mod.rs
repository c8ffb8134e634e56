//! Arrays of each version of ndarray, as data sets, samples and views.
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
