//! The first stage of a lane, which reads its share of a source.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use pinfeed_batch::internal::{is_passing, keep_or};

use super::lane::{Lane, Origin};
use super::recipe::{Lanes, Outline};
use super::shares::{Line, Piece};
use super::source::{PartReader, Positions, StreamSource};
use super::stage::{Item, Open, Stage};
use crate::fault::pause_before_retry;
use crate::order::hash_values;
use crate::{BoxError, Error, ErrorKind, Result, Rng};

impl<T: Send + 'static> Lanes<T> {
    /// The records of `source`, each once an epoch.
    pub fn new(source: impl StreamSource<Item = T>) -> Self {
        let (parts, grain) = (source.parts(), source.grain());
        let sizes = parts.iter().flat_map(|part| [part.size, part.is_seekable.into()]);
        let hash = hash_values(sizes.chain([grain]).chain(source.fingerprint()));
        let (line, source) = (Arc::new(Line::new(parts, grain)), Arc::new(source));
        let named = source.clone();
        let outline = Outline {
            hashes: vec![("files", hash)],
            namers: vec![Arc::new(move |part, position| named.name(part, position))],
            most_in_sequence: line.most_in_sequence(),
            ..Outline::default()
        };
        let open: Open<T> = Arc::new(move |place, marks, lane| {
            Ok(Box::new(Read {
                source: source.clone(),
                number: place.first_source,
                line: line.clone(),
                pieces: line.share(place, lane.setting.lanes),
                rng: place.rng_of_records(),
                piece: marks.take() as usize,
                part: marks.take() as usize,
                position: marks.take(),
                reader: None,
            }))
        });
        Self { open, outline, padding: None }
    }
}

struct Read<T> {
    source: Arc<dyn StreamSource<Item = T>>,
    number: usize,
    line: Arc<Line>,
    pieces: Vec<Piece>,
    rng: Rng,
    /// The next record is at or after these.
    piece: usize,
    part: usize,
    position: u64,
    reader: Option<(PartReader<T>, Positions)>,
}

type Record<T> = (u64, Result<T, BoxError>);

impl<T: Send + 'static> Read<T> {
    /// Moves on to the next part that has anything for this lane.
    fn next_positions(&mut self) -> Option<Positions> {
        loop {
            let piece = *self.pieces.get(self.piece)?;
            let parts = self.line.parts_in(piece);
            self.part = self.part.max(parts.start);
            if self.part >= parts.end {
                (self.piece, self.part, self.position) = (self.piece + 1, 0, 0);
                continue;
            }
            if let Some(mut positions) = self.line.positions(piece, self.part) {
                positions.range.start = positions.range.start.max(self.position);
                if !positions.range.is_empty() {
                    return Some(positions);
                }
            }
            (self.part, self.position) = (self.part + 1, 0);
        }
    }

    fn read(&mut self) -> Result<Option<Record<T>>, BoxError> {
        loop {
            let Some((reader, positions)) = &mut self.reader else {
                let Some(positions) = self.next_positions() else { return Ok(None) };
                self.reader = Some((self.source.open(self.part, positions.clone())?, positions));
                continue;
            };
            match reader.next().transpose()? {
                Some((position, _)) if position < positions.range.end && !positions.contains(position) => {}
                Some((position, _)) if position < self.position => {
                    let part = self.part;
                    return Err(
                        format!("the source's positions do not grow at {position} in part {part}").into()
                    );
                }
                Some(record) if record.0 < positions.range.end => return Ok(Some(record)),
                _ => (self.reader, self.part, self.position) = (None, self.part + 1, 0),
            }
        }
    }

    /// After an I/O error that may pass, opens the part again where it was. Such a record is never skipped, as a
    /// resume might be able to read it.
    fn read_patiently(&mut self, retries: u32) -> Result<Option<Record<T>>> {
        let mut tried = 0;
        loop {
            match self.read() {
                Err(cause) | Ok(Some((_, Err(cause)))) if is_passing(&*cause) => {
                    if tried == retries {
                        return Err(keep_or(ErrorKind::File, cause));
                    }
                    thread::sleep(pause_before_retry(tried));
                    (self.reader, tried) = (None, tried + 1);
                }
                outcome => return outcome.map_err(|cause| keep_or(ErrorKind::File, cause)),
            }
        }
    }
}

impl<T: Send + 'static> Stage<T> for Read<T> {
    fn next(&mut self, lane: &mut Lane<'_>) -> Result<Option<Item<T>>> {
        // A filter may keep a lane here for long.
        while !(lane.setting.is_closed)() {
            let (began, record) = (Instant::now(), self.read_patiently(lane.setting.retries));
            lane.books.read_time += began.elapsed();
            let Some((position, value)) = record? else { return Ok(None) };
            self.position = position + 1;
            let ([start, place], part) = (self.line.key(self.part, position), self.part);
            let pieces =
                self.piece as f64 + self.line.fraction_before(self.pieces[self.piece], part, position);
            let (rng, passes) = (self.rng.branch(start).branch(place), pieces / self.pieces.len() as f64);
            let origin = Origin { source: self.number, part, position, rng, passes };
            match value {
                Ok(value) => return Ok(Some(Item { value, origin })),
                Err(cause) => lane.forgive(&origin, cause)?,
            }
        }
        Err(Error::argument("the loader has been dropped"))
    }

    fn mark(&self, marks: &mut Vec<u64>) {
        marks.extend([self.piece as u64, self.part as u64, self.position]);
    }
}
