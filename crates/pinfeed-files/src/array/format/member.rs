//! What every format finds in its files.

use std::sync::Arc;

use pinfeed_core::DType;

use crate::array::layout::Layout;
use crate::array::stored::Stored;

/// One array of a file.
pub(in crate::array) struct Member {
    pub name: Option<String>,
    /// False for what is given only to one who asks for it by name. A Python number, say, can be a sample's
    /// label, but is no array of samples.
    pub is_listed: bool,
    /// Why it may not be what its user takes it for.
    pub warning: Option<Arc<str>>,
    pub(super) load: Load,
}

/// Finds an array's values, inflating them if need be.
pub(super) type Load = Arc<dyn Fn() -> Result<Stored, String> + Send + Sync>;

pub(super) fn ready(stored: Result<Stored, String>) -> Load {
    Arc::new(move || stored.clone())
}

/// What is known of an array before it is loaded.
#[derive(Clone, PartialEq)]
pub(super) struct Form {
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// Whether it is made of Python's own numbers, whose type may differ from one row to the next.
    pub is_python: bool,
}

impl From<&Layout> for Form {
    fn from(layout: &Layout) -> Self {
        Self { dtype: layout.dtype, shape: layout.shape.clone(), is_python: false }
    }
}

impl Member {
    pub(super) fn new(name: Option<String>, load: Load) -> Self {
        Self { name, is_listed: true, warning: None, load }
    }

    pub fn ready(name: String, stored: Result<Stored, String>) -> Self {
        Self::new(Some(name), ready(stored))
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("data")
    }

    pub fn load(&self) -> Result<Stored, String> {
        (self.load)()
    }
}

/// The start of some text from a file, for a message.
pub(super) fn excerpt(text: impl AsRef<[u8]>) -> String {
    let text = text.as_ref();
    String::from_utf8_lossy(&text[..text.len().min(80)]).into_owned()
}
