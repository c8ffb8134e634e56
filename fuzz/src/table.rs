//! What must hold of any bytes that open as a table.

use std::path::Path;

use pinfeed::{Dataset, Table};

/// Reads the rows at both ends. Each is an error or has a cell for every column.
pub fn read_ends(path: &Path) {
    let Ok(table) = Table::open(path) else { return };
    for index in (0..table.len()).take(4).chain(table.len().checked_sub(1)) {
        if let Ok(row) = table.get(index) {
            assert_eq!(row.cells().len(), table.columns().len());
        }
    }
}
