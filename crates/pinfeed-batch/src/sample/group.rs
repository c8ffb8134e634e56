//! Tuples and lists of samples.

use super::{Assembler, ListItem, Sample};
use crate::layout::Description;
use crate::rows::RowWriter;
use crate::{Backend, BoxError, Scratch};

macro_rules! tuple_sample {
    ($($part:ident $number:tt),+) => {
        impl<$($part: Sample),+> Sample for ($($part,)+) {
            type Batch<B: Backend> = ($($part::Batch<B>,)+);
            const NEEDS_WHOLE_BATCH: bool = $($part::NEEDS_WHOLE_BATCH)||+;

            fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
                $(self.$number.describe_columns(description, scratch)?;)+
                Ok(())
            }

            fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
                $(self.$number.write_columns(row)?;)+
                Ok(())
            }

            fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
                ($($part::assemble_batch(batch),)+)
            }
        }

        impl<$($part: Sample),+> ListItem for ($($part,)+) {}
    };
}

tuple_sample!(S0 0);
tuple_sample!(S0 0, S1 1);
tuple_sample!(S0 0, S1 1, S2 2);
tuple_sample!(S0 0, S1 1, S2 2, S3 3);
tuple_sample!(S0 0, S1 1, S2 2, S3 3, S4 4);
tuple_sample!(S0 0, S1 1, S2 2, S3 3, S4 4, S5 5);
tuple_sample!(S0 0, S1 1, S2 2, S3 3, S4 4, S5 5, S6 6);
tuple_sample!(S0 0, S1 1, S2 2, S3 3, S4 4, S5 5, S6 6, S7 7);

/// Several views of one sample. The batch has one entry for each view.
impl<S: ListItem> Sample for Vec<S> {
    type Batch<B: Backend> = Vec<S::Batch<B>>;
    const NEEDS_WHOLE_BATCH: bool = S::NEEDS_WHOLE_BATCH;

    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        description.structure.lists.push(self.len());
        self.iter().try_for_each(|view| view.describe_columns(description, scratch))
    }

    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        self.iter().try_for_each(|view| view.write_columns(row))
    }

    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        (0..batch.list_len()).map(|_| S::assemble_batch(batch)).collect()
    }
}

impl<S: ListItem> ListItem for Vec<S> {}
