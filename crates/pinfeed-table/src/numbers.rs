//! A table's numbers, in RAM.

use pinfeed_core::{Dataset, Result};
use pinfeed_files::{NumberColumns, NumberTable};

use crate::part::rows_of;
use crate::{Cell, Table};

impl Table {
    /// Reads the chosen columns into RAM as numbers. A null is missing, and a truth value is 0 or 1.
    ///
    /// A column of anything else is an error only once its values are asked for.
    pub fn to_numbers(&self) -> Result<NumberTable> {
        let first = self.parts.first().map_or("".as_ref(), |part| part.file().path());
        let mut columns = NumberColumns::new(first, &self.names);
        columns.check_room(self.len())?;
        for (number, part) in self.parts.iter().enumerate() {
            let blame = |cause| part.file().error(cause);
            let rows = rows_of(self.parts.clone(), number, 0..part.rows(), self.places[number].clone());
            for (row, cells) in rows.map_err(blame)?.enumerate() {
                let cells = cells.and_then(|cells| cells).map_err(blame)?;
                let pushed = columns.push_row(|column| match &cells[column] {
                    Cell::Null => Ok(f64::NAN),
                    cell => cell.float().ok_or_else(|| {
                        format!("row {row} of {} holds {}", part.file().path().display(), cell.kind())
                    }),
                });
                pushed.map_err(|cause| blame(cause.into()))?;
            }
        }
        Ok(columns.finish(Vec::new()))
    }
}
