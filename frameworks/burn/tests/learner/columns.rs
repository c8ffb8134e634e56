use burn::prelude::*;
use burn::tensor::DType;
use pinfeed::{FieldBatch, Record, Sample, bf16, from_fn, loader};
use pinfeed_burn::Burn;

fn batch_of<S: Sample>(sample: fn() -> S) -> pinfeed::Result<S::Batch<Burn>> {
    loader(from_fn(2, move |_| sample()))
        .batch_size(2)
        .build(Burn::new(&Device::default()))?
        .iter()
        .next()
        .unwrap()
}

#[test]
fn integers_take_the_devices_type_and_bytes_and_floats_keep_theirs() {
    let (label, byte, real) = batch_of(|| (7_i64, 9_u8, bf16::ONE)).unwrap();
    let label: Tensor<1, Int> = label.into_tensor().unwrap();
    assert!(label.equal(Tensor::from_data([7, 7], &Device::default())).all().into_scalar::<bool>());
    assert_eq!(byte.into_tensor::<1, Int>().unwrap().dtype(), DType::U8);
    assert_eq!(real.into_tensor::<1, Float>().unwrap().dtype(), DType::BF16);
}

#[test]
fn an_integer_too_large_for_the_device_is_an_error() {
    let error = batch_of(|| 1_i64 << 40).unwrap_err().to_string();
    assert!(error.contains("1099511627776") && error.contains("i32"), "{error}");
}

#[test]
fn another_rank_or_kind_is_an_error_that_gives_the_right_one() {
    let error = batch_of(|| [0.5_f32; 3]).unwrap().into_tensor::<3, Float>().unwrap_err();
    assert_eq!(error.to_string(), "Column(f32 [2, 3]) is a `Tensor<2, Float>`, not a `Tensor<3, Float>`");

    let (_, field) = batch_of(|| Record::new().with("label", 1_i64)).unwrap().into_iter().next().unwrap();
    let FieldBatch::Tensor(label) = field else { panic!("a number is a tensor") };
    let error = label.into_tensor::<1, Float>().unwrap_err();
    assert_eq!(error.to_string(), "Column(i32 [2]) is a `Tensor<1, Int>`, not a `Tensor<1, Float>`");
}

#[test]
fn a_tensor_can_be_changed_in_place_and_apart_from_its_clone() {
    let tensor: Tensor<2> = batch_of(|| [1.0_f32; 20_000]).unwrap().into_tensor().unwrap();
    let changed = tensor.clone().slice_fill(0..1, 2.0);
    let sums = [changed, tensor * 3.0].map(|tensor| tensor.sum().into_scalar::<f32>());
    assert_eq!(sums, [60_000.0, 120_000.0]);
}
