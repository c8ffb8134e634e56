//! Tuples and lists of samples.

use super::{Assembler, Description, ListItem, Sample};
use crate::BoxError;
use crate::ring::{Backend, RowWriter};

macro_rules! tuple_sample {
    ($($part:ident $number:tt),+) => {
        impl<$($part: Sample),+> Sample for ($($part,)+) {
            type Batch<B: Backend> = ($($part::Batch<B>,)+);
            const NEEDS_WHOLE_BATCH: bool = $($part::NEEDS_WHOLE_BATCH)||+;

            fn describe(&self, description: &mut Description) -> Result<(), BoxError> {
                $(self.$number.describe(description)?;)+
                Ok(())
            }

            fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
                $(self.$number.write(row)?;)+
                Ok(())
            }

            fn assemble<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
                ($($part::assemble(batch),)+)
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

    fn describe(&self, description: &mut Description) -> Result<(), BoxError> {
        description.lists.push(self.len());
        self.iter().try_for_each(|view| view.describe(description))
    }

    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        self.iter().try_for_each(|view| view.write(row))
    }

    fn assemble<B: Backend>(batch: &mut Assembler<B>) -> Self::Batch<B> {
        (0..batch.list_len()).map(|_| S::assemble(batch)).collect()
    }
}

impl<S: ListItem> ListItem for Vec<S> {}
