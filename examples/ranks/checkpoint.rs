//! The weights and the loader's state in one file, so that a kill cannot leave one newer than the other.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pinfeed::State;
use tch::{Tensor, nn};

/// The name of the tensor that holds the state's text.
const STATE: &str = "loader";

pub struct Checkpoint(PathBuf);

impl Checkpoint {
    pub fn in_folder(folder: &Path) -> Self {
        Self(folder.join("checkpoint.safetensors"))
    }

    /// Where the loader was, or `None` in a new run.
    pub fn state(&self) -> Result<Option<State>> {
        let read = || -> Result<State> {
            let tensors = Tensor::read_safetensors(&self.0)?;
            let (_, text) =
                tensors.iter().find(|(name, _)| name == STATE).context("it has no loader's state")?;
            Ok(String::from_utf8(text.try_into()?)?.parse()?)
        };
        self.0
            .exists()
            .then(read)
            .transpose()
            .with_context(|| format!("cannot resume from {}", self.0.display()))
    }

    pub fn restore(&self, weights: &mut nn::VarStore) -> Result<()> {
        Ok(weights.load(&self.0)?)
    }

    /// The old checkpoint stays until the new one is whole and on the disk.
    pub fn save(&self, weights: &nn::VarStore, state: &State) -> Result<()> {
        let mut tensors = Vec::from_iter(weights.variables());
        tensors.push((STATE.into(), Tensor::from_slice(state.to_string().as_bytes())));
        let partial = self.0.with_extension("partial");
        Tensor::write_safetensors(&tensors, &partial)?;
        File::open(&partial)?.sync_all()?;
        Ok(fs::rename(partial, &self.0)?)
    }
}
