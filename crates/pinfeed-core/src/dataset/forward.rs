//! Data sets that stand in front of another.

use std::sync::Arc;

use super::Dataset;
use crate::BoxError;

/// Inside an `impl Dataset`, hands the listed methods on to a part of the data set that has the same
/// indices: `forward!(len, name => |this| this.files)`.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_dataset_methods {
    ($($method:ident),+ => |$this:ident| $part:expr) => {
        $($crate::forward_dataset_methods!(@$method $this $part);)+
    };
    (@len $this:ident $part:expr) => {
        #[inline]
        fn len(&self) -> usize {
            let $this = self;
            $part.len()
        }
    };
    (@name $this:ident $part:expr) => {
        fn name(&self, index: usize) -> Option<String> {
            let $this = self;
            $part.name(index)
        }
    };
    (@will_need $this:ident $part:expr) => {
        fn will_need(&self, indices: &[usize]) {
            let $this = self;
            $part.will_need(indices);
        }
    };
    (@blocks $this:ident $part:expr) => {
        fn blocks(&self) -> Vec<::std::ops::Range<usize>> {
            let $this = self;
            $part.blocks()
        }
    };
    (@stored_arrays $this:ident $part:expr) => {
        fn stored_arrays(&self) -> Vec<$crate::internal::StoredArray> {
            let $this = self;
            $part.stored_arrays()
        }
    };
    (@data_warnings $this:ident $part:expr) => {
        fn data_warnings(&self) -> Vec<String> {
            let $this = self;
            $part.data_warnings()
        }
    };
    (@fingerprint $this:ident $part:expr) => {
        fn fingerprint(&self) -> Option<u64> {
            let $this = self;
            $part.fingerprint().into()
        }
    };
}

macro_rules! pointer_datasets {
    ($($pointer:ident),*) => {$(
        impl<D: Dataset + ?Sized> Dataset for $pointer<D> {
            type Item = D::Item;

            fn get(&self, index: usize) -> Result<D::Item, BoxError> {
                D::get(self, index)
            }

            fn get_many(&self, indices: &[usize]) -> Option<Vec<Result<D::Item, BoxError>>> {
                D::get_many(self, indices)
            }

            forward_dataset_methods!(len, name, will_need, blocks, stored_arrays, fingerprint, data_warnings => |this| **this);
        }
    )*};
}

pointer_datasets!(Arc, Box);
