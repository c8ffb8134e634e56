//! The tests for one version of ndarray.

#[allow(unused_imports, reason = "it must not change what an array's methods call")]
use pinfeed::Field;
use pinfeed::prelude::*;
use pinfeed::{Element, Padded};

use super::ndarray::{
    Array, Array1, Array3, ArrayD, ArrayView1, ArrayView2, ArrayView3, ArrayViewD, ArrayViewMut2, Axis,
    ShapeBuilder, arr0, array, concatenate, s,
};
use crate::{assert_says, first_error};

fn counting(shape: [usize; 3]) -> Array3<f32> {
    Array::from_iter((0..shape.iter().product()).map(|value: usize| value as f32))
        .into_shape_with_order(shape)
        .unwrap()
}

/// The rows as they arrive in batches, joined again.
fn loaded<E: Element>(array: ArrayD<E>) -> ArrayD<E> {
    let loader = Loader::builder(array).batch_size(2).build(Host).unwrap();
    let batches: Vec<_> = loader.iter().map(Result::unwrap).collect();
    let views: Vec<_> = batches.iter().map(|batch| ArrayViewD::try_from(batch).unwrap()).collect();
    concatenate(Axis(0), &views).unwrap()
}

#[test]
fn any_order_in_memory_gives_the_arrays_rows() {
    let whole = || counting([7, 5, 4]);
    let arrays = [
        whole().into_dyn(),
        Array::from_shape_fn((7, 5, 4).f(), |index| whole()[index]).into_dyn(),
        whole().permuted_axes([1, 2, 0]).into_dyn(),
        whole().slice_move(s![..;-2, 1.., ..;-1]).into_dyn(),
        whole().slice_move(s![.., 2, 3]).into_dyn(),
        whole().slice_move(s![.., ..0, ..]).into_dyn(),
    ];
    for array in arrays {
        assert_eq!(loaded(array.clone()), array);
    }
    let flags = whole().mapv(|value| value % 3.0 == 0.0).reversed_axes().into_dyn();
    assert_eq!(loaded(flags.clone()), flags);
}

#[test]
fn rows_share_the_arrays_memory_until_they_are_changed() {
    let shared = counting([4, 2, 3]).into_shared();
    let rows = shared.clone().into_dataset();
    let mut row = rows.get(2).unwrap();
    assert_eq!(row.as_ptr(), &raw const shared[[2, 0, 0]]);
    row.fill(-1.0);
    assert_eq!(rows.get(2).unwrap(), counting([4, 2, 3]).index_axis(Axis(0), 2));

    let owned = counting([4, 2, 3]);
    let start = owned.as_ptr();
    assert_eq!(owned.into_dataset().get(0).unwrap().as_ptr(), start);
}

#[test]
fn shuffled_inputs_keep_their_labels() {
    let samples = counting([20, 2, 3]).into_dataset().zip(Array1::from_iter(0..20_i64)).unwrap();
    let loader = Loader::builder(samples).batch_size(20).shuffle(true).build(Host).unwrap();
    let (inputs, labels) = loader.iter().next().unwrap().unwrap();
    let order = ArrayView1::try_from(&labels).unwrap().mapv(|label| label as usize).to_vec();
    assert!(!order.is_sorted());
    assert_eq!(ArrayView3::try_from(&inputs).unwrap(), counting([20, 2, 3]).select(Axis(0), &order));
}

#[test]
fn an_array_that_map_makes_can_be_padded() {
    let builder = Loader::builder(vec![1, 3]).map(|length, _| Padded::new(Array1::<i64>::ones(length), 0));
    let batch = builder.batch_size(2).build(Host).unwrap().iter().next().unwrap().unwrap();
    assert_eq!(ArrayView2::try_from(&batch.values).unwrap(), array![[1, 0, 0], [1, 1, 1]]);
}

#[test]
fn a_view_is_the_batch_itself_and_must_have_its_axes() {
    let loader = Loader::builder(array![[1_u8, 2], [3, 4]]).batch_size(2).build(Host).unwrap();
    let mut batch = loader.iter().next().unwrap().unwrap();
    ArrayViewMut2::try_from(&mut batch).unwrap().column_mut(1).fill(9);
    assert_eq!(batch.as_slice(), [1, 9, 3, 9]);
    assert_eq!(ArrayView2::try_from(&batch).unwrap().as_ptr(), batch.as_slice().as_ptr());
    assert_says(&ArrayView3::try_from(&batch).unwrap_err(), &["[2, 2] has 2 axes", "the view has 3"]);
}

#[test]
fn an_array_without_axes_is_an_error() {
    assert_says(&first_error(Loader::builder(arr0(1.0_f32).into_dyn())), &["no axis of samples"]);
}

#[test]
fn our_traits_leave_an_arrays_methods_alone() {
    let array = counting([4, 2, 3]);
    assert_eq!((array.len(), array.get([1, 0, 0]), array.shape()[0]), (24, Some(&6.0), 4));
}

#[cfg(feature = "vision")]
#[test]
fn rows_of_u8_are_images_without_a_copy() {
    let pixels = Array::from_shape_fn((2, 4, 5, 3), |(n, y, x, c)| (n * 60 + y * 15 + x * 3 + c) as u8);
    let pixels = pixels.into_shared();
    let row = pinfeed::Row::from(pixels.clone().into_dataset().get(1).unwrap());
    assert_eq!(row.values().as_ptr(), &raw const pixels[[1, 0, 0, 0]]);

    // The second has the same pictures, with rows that are not contiguous.
    let planar = pixels.clone().permuted_axes([0, 3, 1, 2]);
    for pictures in [pixels, planar.clone()] {
        let builder = Loader::builder(pictures).try_map(|row, _| Ok(Image::from_row(row.into())?));
        let batch = builder.batch_size(2).build(Host).unwrap().iter().next().unwrap().unwrap();
        assert_eq!(ArrayViewD::try_from(&batch).unwrap(), planar.view().into_dyn());
    }
}
