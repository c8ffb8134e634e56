//! One device, or several.

use crate::{Backend, Sample};

/// What a loader is built for: a [`Backend`], or a `Vec` of them to feed several devices.
///
/// Do not implement this trait: its methods are not part of the public API.
#[diagnostic::on_unimplemented(
    message = "a loader cannot be built for `{Self}`",
    note = "pass `Host`, `Tch::new(device)`, or a `Vec` of them"
)]
pub trait Target: Sized + 'static {
    /// The backend of each device.
    type Backend: Backend;

    /// What one step yields: a batch, or a `Vec` with a batch for each device.
    type Step<S: Sample>;

    #[doc(hidden)]
    fn backends(&self) -> &[Self::Backend];

    #[doc(hidden)]
    fn step<S: Sample>(batches: Vec<S::Batch<Self::Backend>>) -> Self::Step<S>;
}

#[diagnostic::do_not_recommend]
impl<B: Backend> Target for B {
    type Backend = B;
    type Step<S: Sample> = S::Batch<B>;

    fn backends(&self) -> &[B] {
        std::slice::from_ref(self)
    }

    fn step<S: Sample>(mut batches: Vec<S::Batch<B>>) -> S::Batch<B> {
        batches.pop().expect("a step has a batch")
    }
}

impl<B: Backend> Target for Vec<B> {
    type Backend = B;
    type Step<S: Sample> = Vec<S::Batch<B>>;

    fn backends(&self) -> &[B] {
        self
    }

    fn step<S: Sample>(batches: Vec<S::Batch<B>>) -> Vec<S::Batch<B>> {
        batches
    }
}
