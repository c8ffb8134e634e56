//! Loading ResNet-18's weights, under the names that torchvision, timm and tch all give them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use tch::{Tensor, nn};

/// Fills every variable of `weights` from a safetensors file.
///
/// `VarStore::load` would also take ResNet-34's file, leave half of it out, and say nothing.
pub fn load(weights: &nn::VarStore, path: &Path) -> Result<()> {
    let mut saved = BTreeMap::from_iter(Tensor::read_safetensors(path)?);
    let refusal = format!("{} is not a ResNet-18", path.display());
    for (name, mut variable) in BTreeMap::from_iter(weights.variables()) {
        let shape = variable.size();
        let values = saved.remove(&name).filter(|values| values.size() == shape);
        let values = values.with_context(|| format!("{refusal}: it has no {name:?} of shape {shape:?}"))?;
        tch::no_grad(|| variable.copy_(&values));
    }
    // A network with new heads has no use for the classifier, and tch's batch norm counts no batches.
    match saved.keys().find(|name| !name.starts_with("fc.") && !name.ends_with(".num_batches_tracked")) {
        Some(name) => bail!("{refusal}: it also has {name:?}"),
        None => Ok(()),
    }
}
