//! What every format finds in its files.

use crate::array::stored::Stored;

/// One array of a file.
pub(in crate::array) struct Member {
    pub name: Option<String>,
    /// False for a Python number: it can be a sample's label, but is no array of samples.
    pub is_listed: bool,
    pub(super) load: Load,
}

/// Finds an array's values, inflating them if need be.
pub(super) type Load = Box<dyn Fn() -> Result<Stored, String> + Send + Sync>;

pub(super) fn ready(stored: Result<Stored, String>) -> Load {
    Box::new(move || stored.clone())
}

impl Member {
    pub fn ready(name: String, stored: Result<Stored, String>) -> Self {
        Self { name: Some(name), is_listed: true, load: ready(stored) }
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
