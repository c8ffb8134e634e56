//! The directories of a TIFF file or of an EXIF block, which is laid out as one. Reading them allocates nothing.

const ORIENTATION: usize = 274;

/// One tag, and the place of its values.
#[derive(Clone, Copy)]
pub struct Field {
    pub tag: usize,
    pub count: usize,
    /// The bytes of a value, or 0 if they are neither unsigned integers nor bytes.
    size: usize,
    start: usize,
    is_big_endian: bool,
}

impl Field {
    /// One of its values, if they are unsigned integers and it lies within `file`.
    #[inline]
    pub fn value(&self, file: &[u8], place: usize) -> Option<usize> {
        if place >= self.count || self.size == 0 {
            return None;
        }
        number(file, self.start.checked_add(place.checked_mul(self.size)?)?, self.size, self.is_big_endian)
    }

    /// All its values as they are stored, if they lie within `file`.
    pub fn bytes<'a>(&self, file: &'a [u8]) -> Option<&'a [u8]> {
        file.get(self.start..)?.get(..self.count.checked_mul(self.size)?)
    }
}

/// A list of fields, which describes one picture.
#[derive(Clone, Copy)]
pub struct Directory<'a> {
    pub file: &'a [u8],
    pub is_big_endian: bool,
    /// The bytes of an offset: 4, or 8 in a BigTIFF.
    word: usize,
    /// Where its first field is.
    start: usize,
    count: usize,
}

impl<'a> Directory<'a> {
    pub fn first(file: &'a [u8]) -> Option<Self> {
        let is_big_endian = [b"II", b"MM"].iter().position(|mark| file.starts_with(*mark))? == 1;
        let word = *[4, 8].get(number(file, 2, 2, is_big_endian)?.checked_sub(42)?)?;
        let header = Self { file, is_big_endian, word, start: 0, count: 0 };
        header.at(header.number(word, word)?)
    }

    /// The directory of the same file at `offset`.
    pub fn at(self, offset: usize) -> Option<Self> {
        let counter = if self.word == 8 { 8 } else { 2 };
        Some(Self { count: self.number(offset, counter)?, start: offset + counter, ..self })
    }

    /// The offset of the next directory, which is 0 after the last. `None` if this one is cut short.
    pub fn link(&self) -> Option<usize> {
        self.number(self.start.checked_add(self.field_bytes())?, self.word)
    }

    /// What its fields take of the file.
    pub fn field_bytes(&self) -> usize {
        self.count.saturating_mul(4 + 2 * self.word)
    }

    /// The fields before any cut.
    pub fn fields(self) -> impl Iterator<Item = Field> {
        let word = self.word;
        (0..self.count).map_while(move |place| {
            let at = self.start + place * (4 + 2 * word);
            let (count, offset) = (self.number(at + 4, word)?, self.number(at + 4 + word, word)?);
            let size = match self.number(at + 2, 2)? {
                1 | 2 | 7 => 1,
                3 => 2,
                4 | 13 => 4,
                16 | 18 => 8,
                _ => 0,
            };
            let start = if count.saturating_mul(size) <= word { at + 4 + word } else { offset };
            Some(Field { tag: self.number(at, 2)?, count, size, start, is_big_endian: self.is_big_endian })
        })
    }

    pub fn field(self, tag: usize) -> Option<Field> {
        self.fields().filter(|field| field.tag == tag).last()
    }

    fn number(&self, at: usize, len: usize) -> Option<usize> {
        number(self.file, at, len, self.is_big_endian)
    }
}

#[inline]
fn number(file: &[u8], at: usize, len: usize, is_big_endian: bool) -> Option<usize> {
    let digits = file.get(at..)?.get(..len)?.iter();
    let push = |number: usize, &digit: &u8| number << 8 | usize::from(digit);
    Some(if is_big_endian { digits.fold(0, push) } else { digits.rev().fold(0, push) })
}

/// From 1 to 8, if the block has one in a part that is sound.
pub fn orientation(block: &[u8]) -> Option<u8> {
    // Some writers of WebP and PNG keep the prefix that the block has in a JPEG.
    let block = block.strip_prefix(b"Exif\0\0").unwrap_or(block);
    let orientation = Directory::first(block)?.field(ORIENTATION)?.value(block, 0)?;
    (1..=8).contains(&orientation).then_some(orientation as u8)
}
