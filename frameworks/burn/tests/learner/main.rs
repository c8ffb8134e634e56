//! The backend and the data loader, as a burn program meets them.

#[path = "../../examples/burn_cifar10.rs"]
#[allow(dead_code, reason = "it has a `main`")]
mod cifar10;
mod columns;
mod data_loader;
#[path = "../../../pictures.rs"]
mod pictures;

use burn::prelude::*;

#[test]
fn the_example_learns_on_one_device_and_on_two() {
    let data = pictures::red_and_blue();
    for count in [1, 2] {
        let accuracy = cifar10::run(data.path(), 8, 2, &vec![Device::default().autodiff(); count]).unwrap();
        assert!(accuracy > 0.9, "{accuracy} on {count}");
    }
}
