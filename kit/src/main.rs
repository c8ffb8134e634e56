//! The Rust half of the GPU kit. `run.py` starts it in a scratch folder, and reads a line of JSON for
//! each result.

mod copy;
#[path = "../../examples/demo/draw.rs"]
mod draw;
mod indexing;
mod job;
mod networks;
mod photographs;
mod resident;
mod timing;
mod train;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};
use job::{Job, Work};
use serde::de::DeserializeOwned;

fn main() -> Result<()> {
    match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [verb] if verb == "cores" => {
            println!("{}", serde_json::json!({ "cores": timing::cores() }));
            Ok(())
        }
        [verb, limits] if verb == "draw" => photographs::draw(&parse(limits)?),
        [verb, limits, folder] if verb == "choose" => photographs::choose(Path::new(folder), &parse(limits)?),
        [verb, job] if verb == "time" => time(&parse(job)?),
        _ => bail!("this program is a part of the GPU kit; start run.py"),
    }
}

fn parse<T: DeserializeOwned>(json: &OsString) -> Result<T> {
    Ok(serde_json::from_slice(json.as_encoded_bytes())?)
}

fn time(job: &Job) -> Result<()> {
    if job.on_gpu && !tch::Cuda::is_available() {
        bail!("libtorch sees no GPU from Rust");
    }
    match job.work {
        Work::Bandwidth => copy::bandwidth(job),
        Work::Overlap => copy::overlap(job),
        Work::Resident => resident::compare(job),
        Work::Resnet50 => train::train(job, networks::resnet50),
        Work::Small => train::train(job, networks::small),
    }
}
