//! Handing a delivered batch's parts to the fields that they belong to.

use std::any::Any;
use std::borrow::Cow;
use std::vec;

use crate::Backend;
use crate::layout::{FieldKind, Structure};
use crate::rows::HostValues;

/// The parts of one batch, taken in the order in which its samples described them.
pub struct Assembler<B: Backend> {
    /// `None` for an optional column that no sample has.
    columns: vec::IntoIter<Option<B::Column>>,
    lists: vec::IntoIter<usize>,
    fields: vec::IntoIter<(Cow<'static, str>, FieldKind)>,
    host_rows: Vec<vec::IntoIter<Box<dyn Any + Send>>>,
}

const IN_STEP: &str = "a sample assembles what it described";

impl<B: Backend> Assembler<B> {
    pub(crate) fn new(
        columns: Vec<Option<B::Column>>,
        structure: Structure,
        host_rows: Vec<HostValues>,
    ) -> Self {
        Self {
            columns: columns.into_iter(),
            lists: structure.lists.into_iter(),
            fields: structure.fields.into_iter(),
            host_rows: host_rows.into_iter().map(Vec::into_iter).collect(),
        }
    }

    /// The next column.
    pub fn tensor<E>(&mut self) -> B::Tensor<E> {
        self.optional_tensor().expect(IN_STEP)
    }

    /// All the columns that are left.
    pub fn remaining_tensors<E>(&mut self) -> Vec<B::Tensor<E>> {
        self.columns.by_ref().flatten().map(B::tensor).collect()
    }

    pub(crate) fn optional_tensor<E>(&mut self) -> Option<B::Tensor<E>> {
        self.columns.next().expect(IN_STEP).map(B::tensor)
    }

    pub(crate) fn list_len(&mut self) -> usize {
        self.lists.next().expect(IN_STEP)
    }

    pub(crate) fn field(&mut self) -> (Cow<'static, str>, FieldKind) {
        self.fields.next().expect(IN_STEP)
    }

    pub(crate) fn host_values<T: 'static>(&mut self) -> Vec<T> {
        self.host_rows.iter_mut().map(|row| *row.next().expect(IN_STEP).downcast().expect(IN_STEP)).collect()
    }
}
