//! Waiting for batches, and handing them to Python.

use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use parking_lot::Mutex;
use pinfeed::{Report, Sample};
use pyo3::prelude::*;

use crate::arrays::Column;
use crate::backend::{PyBackend, Tensor};
use crate::error::Result;
use crate::interpreter::wait;
use crate::samples::Kept;
use crate::threaded::Threaded;

/// The stacked tensors, and what was kept of each sample.
pub type Batch = (Vec<Tensor>, Vec<Vec<Arc<Mutex<Kept>>>>);

/// As `Batch`. A sample's part is its object and its own tensors.
type PyBatch = (Vec<Column>, Vec<(Option<Py<PyAny>>, Vec<Column>)>);

type Poller = dyn FnMut(Duration) -> Poll<Option<pinfeed::Result<Batch>>> + Send;

#[pyclass(frozen, weakref)]
pub struct Feed(Threaded<Mutex<Box<Poller>>>);

impl Feed {
    pub fn new<S: Sample>(
        mut feed: pinfeed::Feed<S, PyBackend>,
        parts: fn(S::Batch<PyBackend>) -> Batch,
    ) -> Self {
        Self(Threaded::new(Mutex::new(Box::new(move |limit| feed.poll(limit).map_ok(parts)))))
    }
}

#[pymethods]
impl Feed {
    /// `None` at the end. An interrupted wait loses nothing.
    fn next(&self, py: Python<'_>) -> Result<Option<PyBatch>> {
        let poll = |limit| match self.0.get() {
            Ok(feed) => feed.try_lock_for(limit).map_or(Poll::Pending, |mut poll| poll(limit).map(Ok)),
            Err(closed) => Poll::Ready(Err(closed)),
        };
        let Some((tensors, kept)) = wait(py, poll)??.transpose()? else { return Ok(None) };
        let part = |kept: Arc<Mutex<Kept>>| {
            let Kept { object, computed } = std::mem::take(&mut *kept.lock());
            (object, computed.into_iter().map(|computed| computed.into_column(py)).collect())
        };
        let columns = tensors.into_iter().map(|tensor| tensor.into_column(py)).collect::<PyResult<_>>()?;
        Ok(Some((columns, kept.into_iter().flatten().map(part).collect())))
    }

    fn close(&self) {
        self.0.close();
    }
}

/// The report as JSON and as text.
pub fn report_texts(report: &Report) -> Result<(String, String)> {
    Ok((serde_json::to_string(report)?, report.to_string()))
}
