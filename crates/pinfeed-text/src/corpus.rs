//! Files of text, and the ways to read them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfeed_core::internal::marked_with_columns;
use pinfeed_core::{BoxError, Concat, Error, Lanes, Result};
use pinfeed_files::{ManifestOptions, TextTable, open_each};
use serde::de::DeserializeOwned;

use crate::find::{Found, Kind, find, is_delimited};
use crate::json;
use crate::source::{LineFile, LineSource};
use crate::whole::WholeFiles;

/// JSON Lines, text files or Parquet, on a disk or behind a URL, to be read as a stream.
///
/// JSON Lines and text may be in gzip or zstd. Blank lines are passed over, and a document may take 64 MiB.
///
/// [`texts`](Self::texts) and [`pairs`](Self::pairs) also take `.csv` and `.tsv` files, which are read into RAM as a
/// `Manifest` is. [`csv_options`](Self::csv_options) says how an unusual one is written.
///
/// ```no_run
/// # use pinfeed_text::Corpus;
/// let web = Corpus::open("c4/en/c4-train.{00000..01023}-of-01024.json.gz")?.texts("text")?;
/// let long = web.filter(|text, _| text.len() > 200).shuffle(100_000);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Corpus {
    path: PathBuf,
    /// `None` for a table.
    files: Option<Arc<[PathBuf]>>,
    split: Option<String>,
    csv_options: ManifestOptions,
}

impl Corpus {
    /// Finds the files of a path: one file, a pattern with braces, or a folder with its subfolders.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let files = match find(path).map_err(|cause| Error::file(path, cause))? {
            Found::Table => None,
            Found::Files(files) => Some(files.into()),
        };
        Ok(Self { path: path.into(), files, split: None, csv_options: ManifestOptions::new() })
    }

    /// These files of JSON Lines or text, in this order.
    pub fn from_paths(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self> {
        let files: Arc<[PathBuf]> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        let path = files.first().ok_or_else(|| Error::argument("the list of files is empty"))?.clone();
        Ok(Self { path, files: Some(files), split: None, csv_options: ManifestOptions::new() })
    }

    /// Takes this split, such as `train`, of a folder of tables that has several.
    pub fn split(self, name: impl Into<String>) -> Self {
        Self { split: Some(name.into()), ..self }
    }

    /// Gives the delimiter, the header and the quoting of CSV and TSV files, which may then have any name.
    ///
    /// With options, JSON Lines and tables are errors, and so is reading lines or whole files.
    pub fn csv_options(self, csv_options: ManifestOptions) -> Self {
        Self { csv_options, ..self }
    }

    /// Whether it is Parquet or Arrow, whose rows `Table` reads.
    pub fn is_table(&self) -> bool {
        self.files.is_none()
    }

    /// The text in one column. Files named `.txt`, `.md` or `.rst` have their lines as the column `text`.
    pub fn texts(&self, column: &str) -> Result<Lanes<String>> {
        let is_text = |path: &PathBuf| Kind::of(path) == Kind::Text;
        if !self.has_csv_options() && self.files.as_ref().is_some_and(|files| files.iter().all(is_text)) {
            if !column.eq_ignore_ascii_case("text") {
                let cause =
                    format!("lines of text have no column {column:?}; for a table, give its `delimiter`");
                return Err(Error::file(&self.path, cause));
            }
            return self.lines();
        }
        self.columns([column], |[text]| text)
    }

    /// The texts in two columns, such as a prompt and its answer.
    pub fn pairs(&self, first: &str, second: &str) -> Result<Lanes<(String, String)>> {
        if first == second {
            return Err(Error::argument(format!("both columns of a pair are {first:?}")));
        }
        self.columns([first, second], Into::into)
    }

    /// Each line of JSON Lines as a `T`, such as a struct of your own or `serde_json::Value`.
    pub fn rows<T: DeserializeOwned + Send + 'static>(&self) -> Result<Lanes<T>> {
        self.read_lines(json::check_start, json::parse)
    }

    /// Each line, whatever the files' names.
    pub fn lines(&self) -> Result<Lanes<String>> {
        self.read_lines(|_| None, |line| Ok(line.into()))
    }

    /// Each file's whole text.
    pub fn files(&self) -> Result<Lanes<String>> {
        self.check_has_no_csv_options()?;
        Ok(Lanes::new(WholeFiles(self.paths()?.clone())))
    }

    fn paths(&self) -> Result<&Arc<[PathBuf]>> {
        let cause = match (&self.files, &self.split) {
            (Some(files), None) => return Ok(files),
            (None, _) => "this is a table, which has columns and no lines; use `texts`, or `Table::lanes`",
            (_, Some(_)) => {
                "this is no folder of tables, so it has no splits; give a pattern of the split's files"
            }
        };
        Err(Error::file(&self.path, cause))
    }

    fn has_csv_options(&self) -> bool {
        self.csv_options != ManifestOptions::new()
    }

    fn check_has_no_csv_options(&self) -> Result<()> {
        let cause = "options such as `delimiter` and `quotes` are only for the columns of CSV and TSV; leave them out";
        if self.has_csv_options() { Err(Error::file(&self.path, cause)) } else { Ok(()) }
    }

    fn read_lines<T: Send + 'static>(
        &self,
        check: fn(&[u8]) -> Option<&'static str>,
        parse: impl Fn(&str) -> Result<T, BoxError> + Send + Sync + 'static,
    ) -> Result<Lanes<T>> {
        self.check_has_no_csv_options()?;
        let files = open_each(&self.path, self.paths()?, |path| LineFile::open(path, check))?;
        Ok(Lanes::new(LineSource { files, parse: Arc::new(parse) }))
    }

    fn columns<T: Send + 'static, const N: usize>(
        &self,
        names: [&str; N],
        make: fn([String; N]) -> T,
    ) -> Result<Lanes<T>> {
        let is_csv = |path: &PathBuf| {
            is_delimited(path) || self.has_csv_options() && matches!(Kind::of(path), Kind::Text | Kind::Other)
        };
        if !self.is_table() && self.paths()?.iter().any(is_csv) {
            if let Some(other) = self.paths()?.iter().find(|path| !is_csv(path)) {
                let cause =
                    "it is listed with CSV or TSV, and is of another kind; make a stream of each kind";
                return Err(Error::file(other, cause));
            }
            let tables =
                open_each(&self.path, self.paths()?, |path| TextTable::open(path, &names, self.csv_options))?;
            let make =
                move |texts: Vec<String>| make(texts.try_into().expect("there is a text for each name"));
            return Ok(Lanes::from_dataset(Concat::from_iter(tables)).map(move |texts, _| make(texts)));
        }
        let names = names.map(String::from);
        if self.is_table() {
            self.check_has_no_csv_options()?;
            return Ok(self.table_columns(names)?.map(move |texts, _| make(texts)));
        }
        let wanted = names.clone();
        let lanes = self.read_lines(json::check_start, move |line| json::texts(line, &wanted).map(make))?;
        Ok(marked_with_columns(lanes, &names))
    }

    #[cfg(feature = "table")]
    fn table_columns<const N: usize>(&self, names: [String; N]) -> Result<Lanes<[String; N]>> {
        use crate::lines::{MAX_DOCUMENT_BYTES, too_large};

        let options =
            self.split.iter().fold(pinfeed_table::Table::options(), |options, split| options.split(split));
        Ok(options.columns(&names).open(&self.path)?.lanes()?.try_map(move |row, _| {
            for name in &names {
                if row.text(name)?.len() > MAX_DOCUMENT_BYTES {
                    return Err(too_large());
                }
            }
            let mut cells = row.into_cells().into_iter();
            Ok(std::array::from_fn(|_| match cells.next() {
                Some(pinfeed_table::Cell::Text(text)) => text,
                _ => unreachable!("each column holds text"),
            }))
        }))
    }

    #[cfg(not(feature = "table"))]
    fn table_columns<const N: usize>(&self, _: [String; N]) -> Result<Lanes<[String; N]>> {
        Err(Error::file(&self.path, "tables need pinfeed's feature `parquet`"))
    }
}
