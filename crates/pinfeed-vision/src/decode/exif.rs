//! The first directory of a TIFF file or of an EXIF block, which is laid out as one. Reading it allocates nothing.

const ORIENTATION: usize = 274;

/// One tag and its values.
pub struct Field {
    pub tag: usize,
    pub count: usize,
    /// The first value, if they are unsigned integers and it lies within the bytes.
    first: Option<usize>,
}

/// The fields before any cut.
pub fn fields(bytes: &[u8]) -> Option<impl Iterator<Item = Field>> {
    let is_little_endian = [b"MM", b"II"].iter().position(|mark| bytes.starts_with(*mark))? == 1;
    let number = move |at: usize, len: usize| {
        let digits = bytes.get(at..)?.get(..len)?.iter();
        let push = |number: usize, &digit: &u8| number << 8 | usize::from(digit);
        Some(if is_little_endian { digits.rev().fold(0, push) } else { digits.fold(0, push) })
    };
    // The bytes of an offset, and of the number of fields. Both are 8 in a BigTIFF.
    let (word, counter) = *[(4, 2), (8, 8)].get(number(2, 2)?.checked_sub(42)?)?;
    let start = number(word, word)?;
    Some((0..number(start, counter)?).map_while(move |place| {
        let at = start + counter + place * (4 + 2 * word);
        let (count, offset) = (number(at + 4, word)?, number(at + 4 + word, word)?);
        let size = match number(at + 2, 2)? {
            1 => 1,
            3 => 2,
            4 => 4,
            16 => 8,
            _ => 0,
        };
        let values = if count.saturating_mul(size) <= word { at + 4 + word } else { offset };
        Some(Field {
            tag: number(at, 2)?,
            count,
            first: number(values, size).filter(|_| count > 0 && size > 0),
        })
    }))
}

/// From 1 to 8, if the block has one in a part that is sound.
pub fn orientation(block: &[u8]) -> Option<u8> {
    // Some writers of WebP and PNG keep the prefix that the block has in a JPEG.
    let block = block.strip_prefix(b"Exif\0\0").unwrap_or(block);
    let orientation = fields(block)?.filter(|field| field.tag == ORIENTATION).last()?.first?;
    (1..=8).contains(&orientation).then_some(orientation as u8)
}
