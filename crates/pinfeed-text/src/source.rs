//! Files of lines as the source of a stream.
//!
//! A line's position is its offset in a plain file, and its number in one that has to be decoded.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use pinfeed_core::internal::hash_values;
use pinfeed_core::{BoxError, Part, PartReader, Positions, Result, StreamSource};
use pinfeed_files::{StreamFile, Tee, identify_impostor, identify_packing, url};

use crate::line_numbers::LineNumbers;
use crate::lines::{Lines, text_of};

/// Bytes that are worth a seek.
const GRAIN: u64 = 1 << 20;

/// Further into a file, and into an object, a message gives a line's offset and does not read all before it.
const MAX_READ_FOR_A_NAME: u64 = 16 << 30;
const MAX_DOWNLOAD_FOR_A_NAME: u64 = 256 << 20;

/// `None` stands for one past the limit.
type Line = Option<Arc<[u8]>>;

pub struct LineFile {
    pub file: StreamFile,
    /// Its lines, if it cannot be sought in.
    tee: Option<Arc<Tee<Line>>>,
    numbers: LineNumbers,
}

impl LineFile {
    /// `check` looks at the first bytes of a plain file.
    pub fn open(path: &Path, check: impl Fn(&[u8]) -> Option<&'static str>) -> Result<Self> {
        let (file, head) = StreamFile::open(path)?;
        let is_named_packed = crate::find::is_named_packed(path);
        if file.packing.is_none() {
            let other = identify_packing(&head)
                .map(|packing| format!("the file is {packing}, and cannot be read as text"));
            // An empty file has no documents, unless it should have held a compressed nothing.
            let impostor =
                identify_impostor(&head).filter(|cause| is_named_packed || cause.contains("Git LFS"));
            let cut = (is_named_packed && head.len() < 4).then_some("the compressed file is cut short");
            if let Some(cause) = other.or(impostor.or(cut).or(check(&head)).map(String::from)) {
                return Err(file.blob.error(cause));
            }
        }
        let is_utf16 = matches!(*head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        let own = file.clone();
        let tee = (file.packing.is_some() || is_utf16).then(|| {
            Tee::new(move || {
                let mut lines = Lines::new(decoded(&own)?, 0, u64::MAX, false);
                let kept =
                    |line: Option<&[u8]>| (line.map(Arc::from), line.map_or(GRAIN as usize, <[u8]>::len));
                Ok(Box::new(std::iter::from_fn(move || {
                    Some(lines.next(kept).transpose()?.map(|(_, line)| line))
                })))
            })
        });
        Ok(Self { file, tee, numbers: LineNumbers::default() })
    }
}

/// A file's text in UTF-8, if its byte-order mark says that it is in something else.
pub fn decoded(file: &StreamFile) -> io::Result<impl BufRead + Send + use<>> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file.contents()?);
    Ok(BufReader::with_capacity(64 << 10, text))
}

pub type Parse<T> = Arc<dyn Fn(&str) -> Result<T, BoxError> + Send + Sync>;

/// What `parse` makes of each line that is not blank.
pub struct LineSource<T> {
    pub files: Vec<LineFile>,
    pub parse: Parse<T>,
}

impl<T: Send + 'static> StreamSource for LineSource<T> {
    type Item = T;

    fn parts(&self) -> Vec<Part> {
        let part = |LineFile { file, tee, .. }: &LineFile| match tee {
            Some(_) => Part::sequential(file.blob.len()),
            None => Part::seekable(file.blob.len()),
        };
        self.files.iter().map(part).collect()
    }

    fn open(&self, part: usize, positions: Positions) -> Result<PartReader<T>, BoxError> {
        let (LineFile { file, tee, .. }, parse) = (&self.files[part], self.parse.clone());
        let record = move |line: Option<&[u8]>| text_of(line).transpose().map(|text| parse(text?));
        let lines: Box<dyn Iterator<Item = io::Result<_>> + Send> = match tee.clone() {
            Some(tee) => Box::new(
                tee.read(positions).map(move |line| line.map(|(at, line)| (at, record(line.as_deref())))),
            ),
            None => {
                // The byte before tells whether a line starts at the first position.
                let (range, start) = (positions.range(), positions.range().start.saturating_sub(1));
                let mut lines =
                    Lines::new(file.blob.onward(start..range.end), start, range.end, range.start > 0);
                Box::new(std::iter::from_fn(move || lines.next(&record).transpose()))
            }
        };
        let blob = file.blob.clone();
        Ok(Box::new(lines.filter_map(move |line| match line {
            Ok((position, record)) => Some(Ok((position, record?))),
            Err(cause) => Some(Err(blob.error(cause).into())),
        })))
    }

    fn name(&self, part: usize, position: u64) -> Option<String> {
        let LineFile { file: StreamFile { blob, .. }, tee, numbers } = &self.files[part];
        let number = match tee {
            Some(_) => Some(position + 1),
            None if position > MAX_READ_FOR_A_NAME => None,
            None if url::is_url(blob.path()) && position > MAX_DOWNLOAD_FOR_A_NAME => None,
            None => numbers.at(blob, position).ok(),
        };
        let place = number.map_or(format!("the line at byte {position}"), |number| format!("line {number}"));
        Some(format!("{}, {place}", blob.path().display()))
    }

    fn fingerprint(&self) -> Option<u64> {
        Some(hash_values(self.files.iter().map(|each| each.file.hash)))
    }

    fn grain(&self) -> u64 {
        GRAIN
    }
}
