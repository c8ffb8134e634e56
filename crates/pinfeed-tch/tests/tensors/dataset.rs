//! CPU tensors as data sets.

use pinfeed_core::{Dataset, ErrorKind, Loader};
use pinfeed_files::Array;
use pinfeed_tch::{Tch, from_tensor};
use tch::{Device, Kind, Tensor};

const FLOAT: (Kind, Device) = (Kind::Float, Device::Cpu);

fn counting(shape: &[i64]) -> Tensor {
    Tensor::arange(shape.iter().product::<i64>(), FLOAT).reshape(shape)
}

fn floats(tensor: &Tensor) -> Array<f32> {
    from_tensor(tensor).unwrap().typed().unwrap()
}

/// The rows as they arrive in batches, joined again.
fn loaded(tensor: &Tensor) -> Tensor {
    let loader = Loader::builder(from_tensor(tensor).unwrap()).batch_size(4).build(Tch::new(Device::Cpu));
    Tensor::cat(&loader.unwrap().iter().map(Result::unwrap).collect::<Vec<_>>(), 0)
}

#[test]
fn every_kind_arrives_as_it_is() {
    use Kind::*;
    for kind in [Bool, Uint8, Int8, Int16, Int, Int64, Half, BFloat16, Float, Double] {
        let tensor = counting(&[10, 3]).to_kind(kind);
        let batches = loaded(&tensor);
        assert!(batches.kind() == kind && batches.equal(&tensor), "{kind:?}");
    }
}

#[test]
fn views_arrive_with_their_own_values() {
    let whole = counting(&[6, 5, 4]);
    let views = [
        whole.permute([2, 0, 1]),
        whole.slice(0, 1, 6, 2).slice(2, 1, 3, 1),
        whole.select(1, 2).select(1, 3),
        whole.narrow(0, 5, 1).expand([7, 5, 4], false),
        whole.narrow(1, 0, 0),
        Tensor::complex(&whole, &whole).conj().imag(),
        whole.copy().set_requires_grad(true) * 2,
    ];
    for view in views {
        assert!(loaded(&view).equal(&view), "{:?}", view.size());
    }
}

#[test]
fn shuffled_inputs_keep_their_labels() {
    let (inputs, labels) = (counting(&[50, 2]), Tensor::arange(50, (Kind::Int, Device::Cpu)));
    let samples = floats(&inputs).zip(from_tensor(&labels).unwrap().cast::<i64>()).unwrap();
    let loader = Loader::builder(samples).batch_size(50).shuffle(true).build(Tch::new(Device::Cpu)).unwrap();
    let (shuffled, order) = loader.iter().next().unwrap().unwrap();
    assert!(shuffled.equal(&inputs.index_select(0, &order)) && !shuffled.equal(&inputs));
}

#[test]
fn the_fingerprint_follows_the_values_and_not_their_memory() {
    let fingerprint = |tensor: &Tensor| floats(tensor).fingerprint().unwrap();
    let whole = counting(&[4, 5, 5]);
    let columns = whole.narrow(2, 0, 2);
    assert_eq!(fingerprint(&columns), fingerprint(&columns.contiguous()));
    assert_ne!(fingerprint(&whole), fingerprint(&whole.transpose(1, 2)));
}

#[test]
fn no_other_handle_can_change_or_free_the_rows() {
    let changes: [fn(&mut Tensor); 4] = [
        |tensor| drop(tensor.fill_(-1.0)),
        |tensor| drop(tensor.resize_([1 << 20]).zero_()),
        |tensor| tensor.copy_(&tensor.ones_like()),
        |tensor| drop(Tensor::ones([100, 100], FLOAT).neg_out(tensor)),
    ];
    let expected: Vec<_> = (0..10_000).map(|value| value as f32).collect();
    for change in changes {
        let tensor = counting(&[100, 100]);
        let mut earlier_view = tensor.view([100, 100]);
        let rows = floats(&tensor);
        change(&mut earlier_view);
        assert!(!tensor.equal(&counting(&[100, 100])));
        drop((tensor, earlier_view));
        assert!(rows.to_vec().unwrap() == expected);
    }
}

#[test]
fn a_tensor_without_rows_of_elements_is_refused_with_its_cause() {
    let square = counting(&[2, 2]);
    let cases = [
        (Tensor::new(), "undefined"),
        (Tensor::from(1.0), "no axis of samples"),
        (square.to_sparse_sparse_dim(2), "sparse"),
        (square.to_sparse_csr(None), "sparse"),
        (Tensor::complex(&square, &square), "ComplexFloat"),
        (square.expand([1 << 56, 2, 2], false), "no memory for a copy"),
    ];
    for (tensor, cause) in cases {
        let error = from_tensor(&tensor).unwrap_err();
        let message = error.to_string();
        assert!(message.starts_with("tensor: ") && message.contains(cause), "{message}");
        assert_eq!(error.kind(), ErrorKind::Argument);
    }
}

runs_on!([simulator, hardware]: a_tensor_on_a_gpu_is_refused);
fn a_tensor_on_a_gpu_is_refused(rig: &crate::rig::Rig) {
    let message = from_tensor(&Tensor::empty([2, 2], (Kind::Float, rig.device))).unwrap_err().to_string();
    assert!(message.contains("Device::Cuda(0); move it with `to_device(Device::Cpu)`"), "{message}");
}

#[test]
fn a_value_that_does_not_fit_a_cast_names_its_row() {
    let labels = from_tensor(&Tensor::from_slice(&[1.0, 2.5])).unwrap().cast::<i64>();
    let message = labels.get(1).unwrap_err().to_string();
    assert_eq!(message, "tensor: row 1: the f64 value 2.5 does not fit in i64 exactly");
    assert_eq!(labels.name(1).unwrap(), "tensor[1]");
}
