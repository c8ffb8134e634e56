//! What flows through a stream. It becomes a Python object only for Python's own steps.

use pinfeed::{BoxError, Context, Document, TableRow, TarRecord};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::interpreter::{self, attach};
use crate::picture::lending_rng;
use crate::table::value_of;

pub enum Item {
    Text(String),
    Pair(String, String),
    Document(Document),
    /// With the names of its columns.
    Row(TableRow, std::sync::Arc<[String]>),
    Record(TarRecord),
    Object(Py<PyAny>),
}

impl Item {
    pub fn into_object(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let dict = PyDict::new(py);
        match self {
            Self::Text(text) => return text.into_bound_py_any(py),
            Self::Pair(first, second) => return (first, second).into_bound_py_any(py),
            Self::Object(object) => return Ok(object.into_bound(py)),
            Self::Document(document) => {
                let tokens =
                    numpy::PyArray1::from_iter(py, document.tokens().iter().map(|&token| i64::from(token)));
                return interpreter::call(py, "pinfeed._text", "Document", (tokens, document.prompt_len()));
            }
            Self::Row(row, names) => {
                names
                    .iter()
                    .zip(row.cells())
                    .try_for_each(|(name, cell)| dict.set_item(name, value_of(py, cell)?))?;
            }
            Self::Record(record) => {
                dict.set_item("__key__", record.key())?;
                for extension in record.extensions() {
                    let bytes = record.read(extension).map_err(crate::error::Failure::from)?;
                    dict.set_item(extension, PyBytes::new(py, &bytes))?;
                }
            }
        }
        Ok(dict.into_any())
    }

    /// Gives `read` what `function` makes of it. That draws from the item's generator through `pinfeed.rng`.
    pub fn call<T>(
        self,
        function: &Py<PyAny>,
        ctx: &mut Context,
        read: impl FnOnce(Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T, BoxError> {
        let rng = pinfeed::Rng::new(ctx.rng().next_u64());
        lending_rng(&rng, || attach(|py| read(function.bind(py).call1((self.into_object(py)?,))?)))
    }

    /// A text, and its answer if it has one.
    pub fn into_texts(self) -> Result<(String, Option<String>), BoxError> {
        match self {
            Self::Text(text) => Ok((text, None)),
            Self::Pair(prompt, answer) => Ok((prompt, Some(answer))),
            other => attach(|py| other.through("texts_of", py)?.extract()),
        }
    }

    pub fn into_document(self) -> Result<Document, BoxError> {
        let Self::Document(document) = self else {
            return attach(|py| {
                let (tokens, prompt): (numpy::PyReadonlyArray1<'_, u32>, _) =
                    self.through("tokens_of", py)?.extract()?;
                Ok(Document::new(tokens.as_array().to_vec()).with_prompt(prompt))
            });
        };
        Ok(document)
    }

    fn through<'py>(self, function: &str, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        interpreter::call(py, "pinfeed._text", function, (self.into_object(py)?,))
    }
}
