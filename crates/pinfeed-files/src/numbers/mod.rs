//! Tables of numbers, which are read a column at a time into RAM and become arrays.

mod columns;
mod table;

pub use columns::NumberColumns;
pub use table::NumberTable;
