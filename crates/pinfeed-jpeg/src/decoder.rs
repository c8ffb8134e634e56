//! The ways to decode a file, and the scratch space that they share.

use crate::{
    Error, InstructionSet, Jpeg, Region,
    crop::Crop,
    entropy::{BitStream, Codes, RowReader, RowStart, Scan, Survey, Tables},
    header::Frame,
    index::{Index, IndexWriter},
    pixels::{Painter, Planes},
};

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
            planes: Planes::default(),
            painter: Painter::default(),
        }
    }

    /// Decodes `region` into `rgb`, which must be [`Region::rgb_len`] bytes long.
    ///
    /// It checks the whole scan, so a cut or damaged file is an error whatever the region.
    pub fn decode(&mut self, jpeg: &Jpeg, region: Region, rgb: &mut [u8]) -> Result<(), Error> {
        let frame = jpeg.frame()?;
        let crop = Crop::new(frame, region, rgb)?;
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
        Ok(self.index.write(jpeg.frame()?, self.survey.entries(), allowance))
    }

    /// Checks the whole scan, and returns the densest index that takes at most `allowance` bytes.
    ///
    /// It returns `None` if not even row starts fit: see [`Jpeg::row_index_len`]. The index depends
    /// only on the file's bytes and the allowance.
    pub fn learn(&mut self, jpeg: &Jpeg, allowance: usize) -> Result<Option<&[u8]>, Error> {
        let frame = jpeg.frame()?;
        self.survey(frame)?;
        Ok(self.index.write(frame, self.survey.entries(), allowance))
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
        self.starts.clear();
        let bits = Index::parse(frame, index)?.seek(frame, &crop, &mut self.starts);
        self.load(frame, bits);
        self.decode_rows(frame, &crop, rgb)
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
        let mut lines = crop.y.clone().zip(rgb.chunks_exact_mut(3 * crop.x.len())).peekable();
        for band in self.starts.chunks(band_rows) {
            self.rows.read(scan, band, &crop.columns, &mut self.planes)?;
            let end = band[band.len() - 1].row + 1;
            // A band's last line may need the chroma of the next band's first.
            let ready = if end == crop.rows.end { crop.y.end } else { 8 * frame.down * end - 1 };
            while let Some((y, line)) = lines.next_if(|&(y, _)| y < ready) {
                self.painter.paint(self.set, frame, crop, &self.planes, y, line);
            }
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
