//! The options that all loaders have, from a dict with the builder's names.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pinfeed::{Error, ImageOptions, LoaderBuilder, OnFault};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::backend::PyBackend;
use crate::error::Result;

/// Applies those of `options` that are not `None`.
pub fn apply<T, K>(builder: LoaderBuilder<T, K>, options: &Bound<'_, PyDict>) -> Result<LoaderBuilder<T, K>> {
    options.iter().filter(|(_, value)| !value.is_none()).try_fold(builder, |builder, (name, value)| {
        let name = name.to_string();
        set(builder, &name, &value)
            .map_err(|cause| Error::argument(format!("`{name}` cannot be {value:?}: {cause}")).into())
    })
}

fn set<T, K>(
    builder: LoaderBuilder<T, K>,
    name: &str,
    value: &Bound<'_, PyAny>,
) -> std::result::Result<LoaderBuilder<T, K>, pinfeed::BoxError> {
    Ok(match name {
        "batch_size" => builder.batch_size(value.extract()?),
        "drop_last" => builder.drop_last(value.is_truthy()?),
        "seed" => builder.seed(value.extract()?),
        "num_workers" => builder.num_workers(value.extract()?),
        "prefetch" => builder.prefetch(value.extract()?),
        "on_fault" => builder.on_fault(match &*value.to_string() {
            "fail" => OnFault::Fail,
            "skip" => OnFault::Skip,
            "replace" => OnFault::Replace,
            _ => return Err("it is \"fail\", \"skip\" or \"replace\"".into()),
        }),
        "max_faults" => builder.max_faults(value.extract()?),
        "retries" => builder.retries(value.extract()?),
        "timeout" => builder.timeout(Duration::try_from_secs_f64(value.extract()?)?),
        "device_timeout" => builder.device_timeout(Duration::try_from_secs_f64(value.extract()?)?),
        "quiet" => builder.quiet(value.is_truthy()?),
        "trace" => builder.trace(value.extract::<PathBuf>()?),
        "cache" => builder.cache(value.extract()?),
        "index_budget" => builder.index_budget(value.extract()?),
        "index_file" => builder.index_file(value.extract::<PathBuf>()?),
        "reduced_decode" => builder.reduced_decode(value.is_truthy()?),
        "max_pixels" => builder.max_pixels(value.extract()?),
        _ => return Err("there is no such option".into()),
    })
}

/// The backend for a `pinfeed._outputs.Output`.
pub fn backend(output: &Bound<'_, PyAny>) -> PyResult<PyBackend> {
    let cuda = output.getattr("cuda")?;
    let ordinal = (!cuda.is_none()).then(|| cuda.getattr("ordinal")?.extract()).transpose()?;
    Ok(PyBackend {
        narrows: output.getattr("narrows")?.is_truthy()?,
        cuda: ordinal.zip(Some(Arc::new(cuda.unbind()))),
    })
}
