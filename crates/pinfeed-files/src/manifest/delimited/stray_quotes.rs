//! Quotes that may be mere characters, as in `"tall tree` and `pipe of 3"`, in a file that does not say.

use std::io::BufRead;

use super::heading::Header;
use super::records::RecordReader;

const CURE: &str = "set `quotes` to false if they are ordinary characters here, or else to true";

#[derive(Default)]
pub struct StrayQuotes {
    /// Of the first quote that joins whole rows.
    joined: Option<String>,
    /// Of the first that has text after it.
    dropped: Option<String>,
    /// Whether any other cell is quoted by the rules.
    has_sound: bool,
}

impl StrayQuotes {
    /// Looks at a record in which a cell starts with a quote.
    pub fn note(
        &mut self,
        records: &RecordReader<impl BufRead>,
        header: &Header,
        line: u64,
    ) -> Result<(), String> {
        if let Some(rows) = records.rows_without_quotes(header.names.len()) {
            let doubt = || {
                format!(
                    "line {line} opens a quote that joins {rows} lines, each of which is a whole row; {CURE}"
                )
            };
            // A caption may well have a comma on each of its lines, but hardly a tab.
            if header.delimiter == b'\t' {
                return Err(doubt());
            }
            self.joined.get_or_insert_with(doubt);
        } else if records.has_text_after_quote() {
            let doubt =
                || format!("line {line} has text after a closing quote, and the quotes are dropped; {CURE}");
            self.dropped.get_or_insert_with(doubt);
        } else {
            self.has_sound = true;
        }
        Ok(())
    }

    /// A writer that quotes other cells has meant to join those lines too.
    pub fn warning(self) -> Option<String> {
        if self.has_sound { self.dropped } else { self.joined.or(self.dropped) }
    }
}
