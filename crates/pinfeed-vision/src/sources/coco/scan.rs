//! One pass over a COCO file, on many threads.
//!
//! Nearly all of it is the list of annotations. Each thread guesses where one starts in its piece of the file, and reads
//! on from there. Then the file is read from its start, and a piece's entries are taken only if that reading arrives
//! exactly at the first of them. So a wrong guess costs time, and never changes the result.

use std::collections::BTreeMap;
use std::ops::Range;

use pinfeed_core::Result;
use pinfeed_files::{Blob, identify_impostor, identify_packing, open_each};

use super::entries::{AnnotationEntry, CategoryEntry, Id, ImageEntry};
use super::json::{Cursor, Stop};
use super::reader::{Failure, Reader};

const PIECE_BYTES: u64 = 4 << 20;

/// How far into a piece an annotation is looked for, and at how many of its brackets.
const SEARCHED_BYTES: u64 = 64 << 10;
const GUESSES: usize = 16;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Default)]
pub struct Lists {
    pub images: Vec<ImageEntry>,
    pub categories: Vec<CategoryEntry>,
    /// In the file's order, as several vectors so that none is copied.
    pub annotations: Vec<Vec<AnnotationEntry>>,
}

/// Runs of neighbouring annotations, by the place of the first.
type Guesses = BTreeMap<u64, Vec<AnnotationEntry>>;

pub fn scan(file: &Blob) -> Result<Lists> {
    scan_in_pieces(file, PIECE_BYTES)
}

fn scan_in_pieces(file: &Blob, piece_bytes: u64) -> Result<Lists> {
    let head = file.read(0..file.len().min(512))?;
    check_head(&head).map_err(|cause| file.error(cause))?;
    let pieces =
        (1..file.len().div_ceil(piece_bytes)).map(|number| number * piece_bytes..(number + 1) * piece_bytes);
    let guessed = match &Vec::from_iter(pieces)[..] {
        [] => Vec::new(),
        pieces => open_each("".as_ref(), pieces, |piece| guess(file, piece))?,
    };
    let guesses = guessed.into_iter().filter_map(|entries| Some((entries.first()?.start, entries))).collect();
    let start = if head.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut reader = Reader::new(file, start as u64);
    let lists = read_lists(&mut reader, guesses).map_err(|failure| failure.into_error(file))?;
    if reader.read(|cursor| cursor.peek()).is_ok() {
        return Err(
            Failure::Syntax(reader.position, "more follows the end of the JSON".into()).into_error(file)
        );
    }
    lists.ok_or_else(|| file.error("it has no list called `images`, so it is not a COCO annotation file"))
}

fn check_head(head: &[u8]) -> Result<(), String> {
    if let Some(cause) = identify_impostor(head) {
        return Err(cause.into());
    }
    if let Some(packing) = identify_packing(head) {
        return Err(format!("the file is {packing}, and COCO's annotations are JSON"));
    }
    match head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head).trim_ascii_start() {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..] => {
            Err("the file is in UTF-16 or UTF-32; save it as UTF-8".into())
        }
        [b'[', ..] => Err("the file is a bare list, as a model's results are, and names no pictures; \
                           put it under `annotations` in a file that has `images` and `categories`"
            .into()),
        _ => Ok(()),
    }
}

/// What look like the annotations that start in `piece`, up to the first thing that does not.
fn guess(file: &Blob, piece: &Range<u64>) -> Result<Vec<AnnotationEntry>> {
    let is_likely = |entry: &AnnotationEntry| entry.image != Id::Missing;
    let head = file.read(piece.start..file.len().min(piece.start + SEARCHED_BYTES))?;
    let brackets = (0..head.len()).filter(|&at| head[at] == b'{').take(GUESSES);
    let read = |at: usize| AnnotationEntry::read(&mut Cursor::new(&head[at..]), piece.start + at as u64).ok();
    let Some(first) = brackets.filter_map(read).find(is_likely) else { return Ok(Vec::new()) };

    let (mut reader, mut entries) = (Reader::new(file, first.start + u64::from(first.len)), vec![first]);
    while let Ok(true) = reader.read(|cursor| cursor.has_next(b']', false))
        && let start = reader.position
        && start < piece.end
        && let Ok(entry) = reader.read(|cursor| AnnotationEntry::read(cursor, start))
    {
        entries.push(entry);
    }
    entries.shrink_to_fit();
    Ok(entries)
}

/// `None` if there is no list of images.
fn read_lists(reader: &mut Reader<'_>, mut guesses: Guesses) -> Result<Option<Lists>, Failure> {
    let (mut images, mut categories, mut annotations) = (None, None, None);
    reader.read(|cursor| cursor.expect(b'{', "the `{` that starts a COCO file"))?;
    let mut is_first = true;
    while reader.read(|cursor| cursor.has_next(b'}', is_first))? {
        is_first = false;
        let (key, is_null) = reader.read(|cursor| Ok((cursor.key()?.to_vec(), cursor.peek()? == b'n')))?;
        let is_repeated = match &key[..] {
            b"images" if !is_null => images.replace(read_list(reader, "images", ImageEntry::read)?).is_some(),
            b"categories" if !is_null => {
                categories.replace(read_list(reader, "categories", CategoryEntry::read)?).is_some()
            }
            b"annotations" if !is_null => {
                annotations.replace(read_annotations(reader, &mut guesses)?).is_some()
            }
            _ => reader.read(|cursor| cursor.value().map(|_| false))?,
        };
        if is_repeated {
            return Err(Failure::Syntax(
                reader.position,
                format!("there are two lists called `{}`", key.escape_ascii()),
            ));
        }
    }
    let (categories, annotations) = (categories.unwrap_or_default(), annotations.unwrap_or_default());
    Ok(images.map(|images| Lists { images, categories, annotations }))
}

/// Calls `take` at each entry of a list. It says how many entries it took.
fn walk_list(
    reader: &mut Reader<'_>,
    name: &str,
    mut take: impl FnMut(&mut Reader<'_>) -> Result<usize, Failure>,
) -> Result<(), Failure> {
    reader.read(|cursor| cursor.expect(b'[', &format!("the list of {name}")))?;
    let mut count = 0;
    while reader
        .read(|cursor| cursor.has_next(b']', count == 0))
        .map_err(|failure| failure.in_entry(name, count))?
    {
        count += take(reader).map_err(|failure| failure.in_entry(name, count))?;
    }
    Ok(())
}

fn read_list<T>(
    reader: &mut Reader<'_>,
    name: &str,
    read: fn(&mut Cursor<'_>) -> Result<T, Stop>,
) -> Result<Vec<T>, Failure> {
    let mut entries = Vec::new();
    walk_list(reader, name, |reader| {
        entries.push(reader.read(read)?);
        Ok(1)
    })?;
    Ok(entries)
}

fn read_annotations(
    reader: &mut Reader<'_>,
    guesses: &mut Guesses,
) -> Result<Vec<Vec<AnnotationEntry>>, Failure> {
    let (mut runs, mut unguessed) = (Vec::new(), Vec::new());
    walk_list(reader, "annotations", |reader| {
        let start = reader.position;
        let Some(guessed) = guesses.remove(&start) else {
            unguessed.push(reader.read(|cursor| AnnotationEntry::read(cursor, start))?);
            return Ok(1);
        };
        let count = guessed.len();
        reader.position = guessed[count - 1].start + u64::from(guessed[count - 1].len);
        runs.extend([std::mem::take(&mut unguessed), guessed]);
        Ok(count)
    })?;
    runs.push(unguessed);
    Ok(runs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_any_size_give_the_same_entries_despite_decoys() {
        let entry = |id: usize| {
            let decoys = r#""parts": [{"image_id": 0}, {"image_id": 0}], "note": "}, {\"image_id\": 0}, \\""#;
            format!(r#"{{"image_id": {id}, {}}}"#, [decoys, r#""bbox": [1, 2, 3, 4]"#][id % 3 % 2])
        };
        let entries = Vec::from_iter((1..=40).map(entry)).join(" ,\n");
        let text =
            format!(r#"{{"extra": [{entries}], "annotations": [{entries}], "images": [{{"image_id": 0}}]}}"#);
        let file = Blob::from(text.into_bytes());
        let scanned = |piece_bytes| scan_in_pieces(&file, piece_bytes).unwrap().annotations;
        let whole = Vec::from_iter(scanned(PIECE_BYTES).into_iter().flatten());
        assert!(whole.iter().map(|entry| entry.image.number()).eq((1..=40).map(Some)));
        for piece_bytes in [1, 7, 64, 100, 333, 1000] {
            let runs = scanned(piece_bytes);
            assert!(runs.len() > 1, "no guess was taken");
            assert_eq!(Vec::from_iter(runs.into_iter().flatten()), whole);
        }
    }
}
