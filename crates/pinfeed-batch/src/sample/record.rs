//! Samples whose fields are known only at run time.

use std::borrow::Cow;
use std::fmt;

use super::{
    Assembler, ListItem, Masked, MaskedBatch, OptionalBatch, Padded, PaddedBatch, Ragged, RaggedBatch,
    Sample, SingleColumn,
};
use crate::error::Mistake;
use crate::layout::{Description, FieldKind};
use crate::rows::RowWriter;
use crate::{AnyElement, Backend, BoxError, Scratch};

/// A sample with named fields that are chosen at run time: the columns of a table, say.
///
/// All records of a batch must have the same fields, in the same order. The batch is a [`RecordBatch`].
///
/// ```
/// # use pinfeed_core::{FieldBatch, Host, Loader, Record, from_fn};
/// let columns = vec!["age".to_string(), "height".to_string()];
/// let rows = from_fn(8, move |row| columns.iter().fold(Record::new(), |record, name| record.with(name.clone(), row as f32)));
/// for batch in &Loader::builder(rows).batch_size(4).build(Host)? {
///     let Some(FieldBatch::Tensor(ages)) = batch?.remove("age") else { panic!("there are no ages") };
///     assert_eq!(ages.shape(), [4]);
/// }
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
///
/// Padded, ragged and optional fields need the whole batch loaded before any of it is written. So only a
/// record that starts as [`Record::varying`] may have them.
#[derive(Default)]
pub struct Record<const VARYING: bool = false> {
    fields: Vec<(Cow<'static, str>, Box<dyn AnyField>)>,
}

impl Record {
    /// A record with no fields yet, each of which will have one shape throughout a batch.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Record<true> {
    /// A record with no fields yet, which may be padded, ragged or optional too.
    pub fn varying() -> Self {
        Self::default()
    }
}

impl<const VARYING: bool> Record<VARYING> {
    /// Adds a field. If two have one name, their sample is an error.
    #[must_use]
    pub fn with(mut self, name: impl Into<Cow<'static, str>>, value: impl RecordField) -> Self {
        self.fields.push((name.into(), Box::new(value)));
        self
    }
}

impl<const VARYING: bool> fmt::Debug for Record<VARYING> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.fields.iter().map(|(name, value)| (name, value.kind()))).finish()
    }
}

/// What a [`Record`] can hold: one tensor's row, alone or in a `Padded`, `Masked`, `Ragged` or `Option`; a
/// `String`; or another record. It is sealed.
pub trait RecordField: Sample {
    #[doc(hidden)]
    const KIND: FieldKind;
}

macro_rules! record_fields {
    ($([$($generics:tt)*] $ty:ty => $kind:ident,)*) => {$(
        impl<$($generics)*> RecordField for $ty {
            const KIND: FieldKind = FieldKind::$kind;
        }
    )*};
}

record_fields! {
    [S: SingleColumn] S => Tensor,
    [S: SingleColumn] Padded<S> => Padded,
    [S: SingleColumn] Masked<S> => Masked,
    [S: SingleColumn] Ragged<S> => Ragged,
    [S: SingleColumn] Option<S> => Optional,
    [] String => Text,
    [const VARYING: bool] Record<VARYING> => Record,
}

/// A [`RecordField`] of any type.
trait AnyField: Send {
    fn kind(&self) -> FieldKind;
    fn is_varying(&self) -> bool;
    fn describe(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError>;
    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError>;
}

impl<F: RecordField> AnyField for F {
    fn kind(&self) -> FieldKind {
        F::KIND
    }

    fn is_varying(&self) -> bool {
        F::NEEDS_WHOLE_BATCH
    }

    fn describe(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        self.describe_columns(description, scratch)
    }

    fn write(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        self.write_columns(row)
    }
}

impl<const VARYING: bool> Sample for Record<VARYING> {
    type Batch<B: Backend> = RecordBatch<B>;
    const NEEDS_WHOLE_BATCH: bool = VARYING;

    fn describe_columns(&self, description: &mut Description, scratch: &mut Scratch) -> Result<(), BoxError> {
        let mut names: Vec<&str> = self.fields.iter().map(|(name, _)| &**name).collect();
        names.sort_unstable();
        if let Some([name, _]) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Mistake(format!("the record has two fields called {name:?}")).into());
        }
        description.structure.lists.push(self.fields.len());
        for (name, value) in &self.fields {
            if value.is_varying() && !VARYING {
                let cure = "start its record with `Record::varying()`";
                return Err(Mistake(format!("the field {name:?} varies within a batch; {cure}")).into());
            }
            description.structure.fields.push((name.clone(), value.kind()));
            value.describe(description, scratch)?;
        }
        Ok(())
    }

    fn write_columns(&self, row: &mut RowWriter<'_>) -> Result<(), BoxError> {
        self.fields.iter().try_for_each(|(_, value)| value.write(row))
    }

    fn assemble_batch<B: Backend>(batch: &mut Assembler<B>) -> RecordBatch<B> {
        let field = |batch: &mut Assembler<B>, kind| match kind {
            FieldKind::Tensor => FieldBatch::Tensor(batch.tensor()),
            FieldKind::Padded => {
                FieldBatch::Padded(PaddedBatch { values: batch.tensor(), lengths: batch.tensor() })
            }
            FieldKind::Masked => FieldBatch::Masked(MaskedBatch {
                values: batch.tensor(),
                lengths: batch.tensor(),
                mask: batch.tensor(),
            }),
            FieldKind::Ragged => {
                FieldBatch::Ragged(RaggedBatch { values: batch.tensor(), offsets: batch.tensor() })
            }
            FieldKind::Optional => FieldBatch::Optional(OptionalBatch {
                values: batch.optional_tensor(),
                present: batch.tensor(),
            }),
            FieldKind::Text => FieldBatch::Text(batch.host_values()),
            FieldKind::Record => FieldBatch::Record(Self::assemble_batch(batch)),
        };
        let count = batch.list_len();
        let named = |_| {
            let (name, kind) = batch.field();
            (name.into_owned(), field(batch, kind))
        };
        RecordBatch((0..count).map(named).collect())
    }
}

impl<const VARYING: bool> ListItem for Record<VARYING> {}

/// A batch of [`Record`]s. It iterates over its fields' names and batches, in their order.
#[derive(Debug)]
pub struct RecordBatch<B: Backend>(Vec<(String, FieldBatch<B>)>);

impl<B: Backend> RecordBatch<B> {
    /// The batch of the field called `name`.
    pub fn get(&self, name: &str) -> Option<&FieldBatch<B>> {
        self.0.iter().find(|field| field.0 == name).map(|field| &field.1)
    }

    /// Takes out the batch of the field called `name`.
    pub fn remove(&mut self, name: &str) -> Option<FieldBatch<B>> {
        Some(self.0.remove(self.0.iter().position(|field| field.0 == name)?).1)
    }
}

impl<B: Backend> IntoIterator for RecordBatch<B> {
    type Item = (String, FieldBatch<B>);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// One field of a [`RecordBatch`].
#[derive(Debug)]
#[non_exhaustive]
pub enum FieldBatch<B: Backend> {
    /// Of numbers, rows or images.
    Tensor(B::Tensor<AnyElement>),
    /// Of [`Padded`] sequences.
    Padded(PaddedBatch<B, AnyElement>),
    /// Of [`Masked`] sequences.
    Masked(MaskedBatch<B, AnyElement>),
    /// Of [`Ragged`] sequences.
    Ragged(RaggedBatch<B, AnyElement>),
    /// Of `Option`s.
    Optional(OptionalBatch<B, AnyElement>),
    /// Of `String`s.
    Text(Vec<String>),
    /// Of records.
    Record(RecordBatch<B>),
}
