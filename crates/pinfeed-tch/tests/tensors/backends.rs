//! The seam between the loader and a tensor library.

use backend_suite::Contents;
use pinfeed_batch::{ColumnLayout, DeviceStream, DeviceTensor, Gpu};
use pinfeed_core::{AnyElement, Backend, BoxError, DType, ErrorKind, Host, HostTensor, Loader};
use pinfeed_tch::Tch;
use tch::{Device, Kind, Tensor};

use crate::rig::Rig;
use crate::samples::bytes_of;

pub fn contents(tensor: &Tensor) -> Contents {
    let in_memory =
        if tensor.is_contiguous() { tensor.shallow_clone() } else { tensor.permute([0, 2, 3, 1]) };
    let dtype = match tensor.kind() {
        Kind::Bool => DType::Bool,
        Kind::Uint8 => DType::U8,
        Kind::Int8 => DType::I8,
        Kind::Int16 => DType::I16,
        Kind::Int => DType::I32,
        Kind::Int64 => DType::I64,
        Kind::Half => DType::F16,
        Kind::BFloat16 => DType::BF16,
        Kind::Float => DType::F32,
        Kind::Double => DType::F64,
        other => panic!("no batch is {other:?}"),
    };
    Contents {
        dtype,
        shape: in_memory.size().into_iter().map(|size| size as usize).collect(),
        bytes: bytes_of(&in_memory),
    }
}

runs_on!([cpu, simulator, hardware]: tch_passes_the_tests_of_all_backends);
fn tch_passes_the_tests_of_all_backends(rig: &Rig) {
    backend_suite::check(Tch::new(rig.device), contents);
}

#[test]
fn the_host_passes_them_too() {
    backend_suite::check(Host, Contents::of);
}

/// `Tch`, whose tensors are `missing` bytes short, and which calls `on_stream` as it is asked for its stream.
#[derive(Clone, Debug)]
struct Altered {
    tch: Tch,
    missing: usize,
    on_stream: fn(),
}

impl Backend for Altered {
    type Column = Tensor;
    type Tensor<E> = Tensor;

    fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Tensor, BoxError> {
        self.tch.adopt(column)
    }

    fn tensor<E>(column: Tensor) -> Tensor {
        column
    }

    fn gpu(&self) -> Result<Option<Gpu>, BoxError> {
        self.tch.gpu()
    }

    fn empty(&self, layout: &ColumnLayout) -> Result<DeviceTensor<Tensor>, BoxError> {
        if self.missing == 0 {
            return self.tch.empty(layout);
        }
        let bytes = layout.bytes() - self.missing;
        let tensor = Tensor::empty([bytes as i64], (Kind::Uint8, Device::Cuda(0)));
        let address = tensor.data_ptr() as u64;
        // SAFETY: as in `Tch`, for the bytes that the tensor has.
        Ok(unsafe { DeviceTensor::new(tensor, 0, address, bytes) })
    }

    fn current_stream(&self) -> Result<DeviceStream, BoxError> {
        (self.on_stream)();
        self.tch.current_stream()
    }
}

runs_on!([simulator, hardware]: too_small_a_tensor_is_an_error_and_is_not_written);
fn too_small_a_tensor_is_an_error_and_is_not_written(rig: &Rig) {
    let backend = Altered { tch: Tch::new(rig.device), missing: 1, on_stream: || {} };
    let error = Loader::builder(vec![[1_f32; 100]; 4])
        .batch_size(2)
        .build(backend)
        .unwrap()
        .iter()
        .next()
        .unwrap()
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Device);
    assert!(
        error.to_string().contains("gave 799 bytes for a tensor of f32 [2, 100], which needs 800"),
        "{error}"
    );
}

/// Feeds GPU 0, with the tensors of one device and the stream of another.
#[derive(Clone, Debug)]
struct Mixed(Tch, Tch);

impl Backend for Mixed {
    type Column = Tensor;
    type Tensor<E> = Tensor;

    fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Tensor, BoxError> {
        self.0.adopt(column)
    }

    fn tensor<E>(column: Tensor) -> Tensor {
        column
    }

    fn gpu(&self) -> Result<Option<Gpu>, BoxError> {
        Tch::new(Device::Cuda(0)).gpu()
    }

    fn empty(&self, layout: &ColumnLayout) -> Result<DeviceTensor<Tensor>, BoxError> {
        self.0.empty(layout)
    }

    fn current_stream(&self) -> Result<DeviceStream, BoxError> {
        self.1.current_stream()
    }
}

runs_on!([simulator]: a_tensor_or_a_stream_of_another_device_is_an_error);
fn a_tensor_or_a_stream_of_another_device_is_an_error(_: &Rig) {
    use Device::{Cpu, Cuda};
    for (tensors, stream, cause) in [
        (Cpu, Cuda(0), "only a CUDA"),
        (Cuda(1), Cuda(0), "tensor of GPU 1"),
        (Cuda(0), Cuda(1), "stream of GPU 1"),
    ] {
        let loader =
            Loader::builder(vec![1_u8; 4]).build(Mixed(Tch::new(tensors), Tch::new(stream))).unwrap();
        let error = loader.iter().next().unwrap().unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

runs_on!([simulator]: the_stream_is_asked_for_on_its_own_device);
fn the_stream_is_asked_for_on_its_own_device(rig: &Rig) {
    let on_stream = || assert_eq!(crate::simulator::Simulator::attached().findings().current_device, 1);
    let backend = Altered { tch: Tch::new(Device::Cuda(1)), missing: 0, on_stream };
    assert_eq!(Loader::builder(vec![1_u8; 4]).build(backend).unwrap().iter().map(Result::unwrap).count(), 4);
    assert_eq!(rig.simulator().findings().current_device, 0);
}
