//! libtorch compiles some operations as they are first used, with NVRTC.

use tch::{Kind, Tensor};

use crate::rig::Rig;

runs_on!([simulator, hardware]: libtorch_compiles_a_kernel_at_run_time);
fn libtorch_compiles_a_kernel_at_run_time(rig: &Rig) {
    let values = Tensor::from_slice(&[1_f32, 2.0, 3.0]).to_device(rig.device);
    let Some(simulator) = &rig.simulator else {
        assert_eq!(values.prod(Kind::Float).double_value(&[]), 6.0);
        return assert!((values.digamma().double_value(&[0]) + 0.577_215_7).abs() < 1e-5);
    };
    // The real compiler runs. The simulator is then handed its work, and knows no such kernel.
    let error = values.f_digamma().unwrap_err().to_string();
    assert_eq!(simulator.findings().live_objects, 1, "no module was loaded: {error}");
}
