//! Runs each example as a program, on data that is made here.

mod cifar10;
mod custom_dataset;
mod dqn;
mod language_model;
mod pictures;
mod program;
mod ranks;
mod resnet;
