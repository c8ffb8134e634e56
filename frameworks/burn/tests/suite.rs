//! The tests of every backend. They have a process to themselves, as a device's settings last as long as that.

use backend_suite::Contents;
use burn::prelude::*;
use burn::tensor::{DeviceConfig, IntDType, TensorData};
use pinfeed::{AnyElement, DType};
use pinfeed_burn::{Burn, Column};

fn contents(column: Column<AnyElement>) -> Contents {
    let layout = column.layout().clone();
    let read = match layout.shape().len() {
        1 => read::<1>,
        2 => read::<2>,
        4 => read::<4>,
        rank => panic!("the suite has no tensor of rank {rank}"),
    };
    let data = read(column);
    assert_eq!(data.dtype().size(), layout.dtype().size());
    Contents { dtype: layout.dtype(), shape: data.shape().to_vec(), bytes: data.as_bytes().into() }
}

fn read<const D: usize>(column: Column<AnyElement>) -> TensorData {
    match column.layout().dtype() {
        DType::Bool => column.into_tensor::<D, Bool>().unwrap().into_data(),
        DType::U8 | DType::I64 => column.into_tensor::<D, Int>().unwrap().into_data(),
        _ if column.layout().is_channels_last() => {
            column.into_tensor::<D, Float>().unwrap().movedim(1, 3).into_data()
        }
        _ => column.into_tensor::<D, Float>().unwrap().into_data(),
    }
}

#[test]
fn tensors_hold_what_the_hosts_do() {
    let mut device = Device::default();
    device.configure(DeviceConfig::default().int_dtype(IntDType::I64)).unwrap();
    backend_suite::check_by_value(Burn::new(&device), contents);
}
