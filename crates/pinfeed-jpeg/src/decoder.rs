//! The ways to decode a file, and the scratch space that they share.

use crate::{
    Error, InstructionSet, Jpeg, Region,
    crop::Crop,
    entropy::{BitStream, Codes, RowReader, RowStart, Scan, Survey, Tables},
    header::Frame,
    index::{Index, IndexWriter, row_starts_bound},
    pixels::{Painter, Planes},
    scans::{self, ScanReader},
};

impl Jpeg<'_> {
    /// An allowance in bytes that holds an index of row starts, or 0 if the file is not supported.
    ///
    /// For a progressive file it is an estimate. A smaller allowance there buys fewer rows.
    pub fn row_index_len(&self) -> usize {
        self.frame().map_or(0, |frame| {
            if frame.is_plain() { row_starts_bound(frame) } else { scans::typical_len(frame) }
        })
    }
}

/// Decodes regions of JPEGs into interleaved RGB, a byte a sample, with no padding between rows.
///
/// Keep one for each thread: it holds tables and scratch space, and stops allocating once it has met
/// the largest file. After an error the output holds anything, and the decoder is as good as new.
pub struct Decoder {
    set: InstructionSet,
    stream: BitStream,
    codes: Codes,
    tables: Box<Tables>,
    survey: Survey,
    index: IndexWriter,
    starts: Vec<RowStart>,
    rows: Box<RowReader>,
    scans: ScanReader,
    planes: Planes,
    painter: Painter,
}

impl Decoder {
    /// A decoder that uses the fastest instructions this processor has.
    pub fn new() -> Self {
        Self::with_instruction_set(InstructionSet::best())
    }

    /// A decoder that uses `set`. Every set gives the same bytes.
    pub fn with_instruction_set(set: InstructionSet) -> Self {
        Self {
            set,
            stream: BitStream::default(),
            codes: Codes::default(),
            tables: Tables::new(),
            survey: Survey::default(),
            index: IndexWriter::default(),
            starts: Vec::new(),
            rows: RowReader::new(),
            scans: ScanReader::default(),
            planes: Planes::default(),
            painter: Painter::default(),
        }
    }

    /// Decodes `region` into `rgb`, which must be [`Region::rgb_len`] bytes long.
    ///
    /// It checks all scans to their end, so a cut or damaged file is an error whatever the region.
    pub fn decode(&mut self, jpeg: &Jpeg, region: Region, rgb: &mut [u8]) -> Result<(), Error> {
        let frame = jpeg.frame()?;
        let crop = Crop::new(frame, region, rgb)?;
        if !frame.is_plain() {
            return self.decode_scans(frame, &crop, None, rgb);
        }
        self.survey(frame)?;
        self.starts.clear();
        self.starts.extend(self.survey.row_starts(frame.columns, &crop));
        self.decode_rows(frame, &crop, rgb)
    }

    /// Does what [`decode`](Self::decode) does, and returns what [`learn`](Self::learn) returns.
    pub fn decode_and_learn(
        &mut self,
        jpeg: &Jpeg,
        region: Region,
        allowance: usize,
        rgb: &mut [u8],
    ) -> Result<Option<&[u8]>, Error> {
        self.decode(jpeg, region, rgb)?;
        Ok(self.write_index(jpeg.frame()?, allowance))
    }

    /// Checks all scans, and returns the densest index that takes at most `allowance` bytes.
    ///
    /// It returns `None` if not even row starts fit: see [`Jpeg::row_index_len`]. The index depends
    /// only on the file's bytes and the allowance.
    pub fn learn(&mut self, jpeg: &Jpeg, allowance: usize) -> Result<Option<&[u8]>, Error> {
        let frame = jpeg.frame()?;
        self.check(frame)?;
        Ok(self.write_index(frame, allowance))
    }

    /// Checks all scans, and counts the bytes between the last pixel's and the end marker. A few, or a run of one
    /// byte, count as none. Spare bytes change no pixel, but rarely they are all that shows of damage.
    pub fn spare_bytes(&mut self, jpeg: &Jpeg) -> Result<usize, Error> {
        let frame = jpeg.frame()?;
        self.check(frame)?;
        Ok(if frame.is_plain() { self.survey.spare_bytes } else { self.scans.spare_bytes() })
    }

    /// Decodes `region` into `rgb`, reading only the part of the scan that `index` leads to.
    ///
    /// The caller must make sure that the index was learned from these very bytes. Any other index is
    /// safe, but gives either [`Error::BadIndex`] or wrong pixels.
    pub fn decode_indexed(
        &mut self,
        jpeg: &Jpeg,
        region: Region,
        index: &[u8],
        rgb: &mut [u8],
    ) -> Result<(), Error> {
        let frame = jpeg.frame()?;
        let crop = Crop::new(frame, region, rgb)?;
        if !frame.is_plain() {
            return self.decode_scans(frame, &crop, Some(index), rgb).or(Err(Error::BadIndex));
        }
        self.starts.clear();
        let bits = Index::parse(frame, index)?.seek(frame, &crop, &mut self.starts);
        self.load(frame, bits);
        self.decode_rows(frame, &crop, rgb)
    }

    fn check(&mut self, frame: &Frame) -> Result<(), Error> {
        if frame.is_plain() {
            return self.survey(frame);
        }
        self.scans.load(frame, &mut self.stream)?;
        self.scans.read((self.set, frame, &self.stream), 0..frame.rows, None, |_, _| {})
    }

    fn write_index(&mut self, frame: &Frame, allowance: usize) -> Option<&[u8]> {
        if frame.is_plain() {
            self.index.write(frame, self.survey.entries(), allowance)
        } else {
            self.scans.index(allowance)
        }
    }

    /// Without an index, it reads every row.
    fn decode_scans(
        &mut self,
        frame: &Frame,
        crop: &Crop,
        index: Option<&[u8]>,
        rgb: &mut [u8],
    ) -> Result<(), Error> {
        let Self { set, stream, scans, planes, painter, .. } = self;
        let frame = &scans.load(frame, stream)?;
        let rows = index.map_or(Ok(0..frame.rows), |index| scans.seek(frame, crop, index))?;
        planes.prepare(frame, crop);
        scans.read((*set, frame, stream), rows, Some(crop), |row, blocks| {
            set.run(
                #[inline(always)]
                || planes.take_blocks(*set, row, 0, blocks),
            );
            painter.paint(*set, frame, crop, planes, row..row + 1, rgb);
        })
    }

    fn load(&mut self, frame: &Frame, bits: usize) {
        self.stream.load(frame, bits);
        self.codes.load(frame);
        self.set.run(
            #[inline(always)]
            || self.tables.load_values(&self.codes),
        );
    }

    fn survey(&mut self, frame: &Frame) -> Result<(), Error> {
        self.load(frame, usize::MAX);
        self.set.run(
            #[inline(always)]
            || self.tables.load_skips(&self.codes),
        );
        let Self { set, stream, codes, tables, .. } = self;
        self.survey.run(Scan { frame, stream, codes, tables, set: *set })
    }

    /// Decodes from `self.starts`, a band of rows at a time, so that the planes stay in cache.
    fn decode_rows(&mut self, frame: &Frame, crop: &Crop, rgb: &mut [u8]) -> Result<(), Error> {
        let scan =
            Scan { frame, stream: &self.stream, codes: &self.codes, tables: &self.tables, set: self.set };
        let band_rows = self.planes.prepare(frame, crop);
        for band in self.starts.chunks(band_rows) {
            self.rows.read(scan, band, &crop.columns, &mut self.planes)?;
            self.painter.paint(
                self.set,
                frame,
                crop,
                &self.planes,
                band[0].row..band[0].row + band.len(),
                rgb,
            );
        }
        Ok(())
    }
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Decoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Decoder").field("set", &self.set).finish_non_exhaustive()
    }
}
