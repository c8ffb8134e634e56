//! Values that travel with a batch without becoming tensors.

use std::path::PathBuf;

use super::{Assembler, ListItem, Sample};
use crate::layout::Description;
use crate::rows::RowWriter;
use crate::{Backend, BoxError, Scratch};

/// Any value, kept on the host. Its batch is a `Vec` with one for each sample.
///
/// `String` and `PathBuf` need no wrapping.
#[derive(Clone, Debug, PartialEq)]
pub struct OnHost<T>(pub T);

macro_rules! host_sample {
    ($(impl[$($generics:tt)*] $ty:ty => $value:ty, |$sample:ident| $get:expr;)*) => {$(
        impl<$($generics)*> Sample for $ty {
            type Batch<B: Backend> = Vec<$value>;

            fn describe_columns(&self, description: &mut Description, _: &mut Scratch) -> Result<(), BoxError> {
                description.structure.host_values += 1;
                Ok(())
            }

            fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
                let $sample = self;
                row.keep($get.clone());
                Ok(())
            }

            fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Vec<$value> {
                batch.host_values()
            }
        }

        impl<$($generics)*> ListItem for $ty {}
    )*};
}

host_sample! {
    impl[T: Clone + Send + 'static] OnHost<T> => T, |wrapper| wrapper.0;
    impl[] String => String, |text| text;
    impl[] PathBuf => PathBuf, |path| path;
}
