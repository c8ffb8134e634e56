//! What a pass over a manifest learns of its columns.

/// The columns of a file that has been read.
#[derive(Default)]
pub struct Columns {
    /// Those of the header, or the keys of the first row.
    pub names: Vec<String>,
    /// For each wanted name, whether the file has it.
    pub is_found: Vec<bool>,
    /// What may have been misread.
    pub warnings: Vec<String>,
}
