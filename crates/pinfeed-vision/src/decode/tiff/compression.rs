//! From the stored bytes of a strip or a tile to its rows.

use std::io::{self, Read};

use flate2::bufread::ZlibDecoder;
use hayro_ccitt::EncodingMode;
use pinfeed_core::BoxError;
use pinfeed_jpeg::Jpeg;
use ruzstd::decoding::StreamingDecoder;
use weezl::decode::Configuration;
use weezl::{BitOrder, LzwStatus};

use super::fax::Fax;
use super::tags::{self, Tags, damaged, unread};
use crate::decode::directory::Field;
use crate::decode::packing::Packing;
use crate::decode::rare_jpeg;

const SHORT: &str = "a strip or tile ends before its pixels do";

/// What zstd's highest level asks for, where it is not told how little is to come.
const MAX_ZSTD_WINDOW: u64 = 128 << 20;

pub enum Compression {
    None,
    Fax(Fax),
    Lzw,
    Jpeg(Jpegs),
    Deflate,
    PackBits,
    Zstd,
}

/// What a page's chunks share, each of which is a JPEG.
pub struct Jpegs {
    tables: Option<Field>,
    /// Whether they hold YCbCr, which is decoded to RGB. Any other bands stay as they are.
    pub are_ycbcr: bool,
}

/// What a chunk is known to be like.
#[derive(Clone, Copy)]
pub struct Shape {
    pub width: usize,
    pub depth: usize,
    pub most_pixels: usize,
}

impl Compression {
    pub fn of(tags: Tags<'_>, packing: Packing, depth: usize) -> Result<Self, BoxError> {
        let refuse =
            |name: &str| Err(unread(format!("is compressed with {name}"), "with deflate, LZW or zstd"));
        let fax = |encoding, are_rows_aligned| match packing.bits * depth {
            1 => Ok(Self::Fax(Fax { encoding, are_rows_aligned })),
            bits => Err(damaged(format!("it is a fax, and has {bits} bits a pixel"))),
        };
        let is_ycbcr = tags.number(tags::PHOTOMETRIC)? == Some(tags::YCBCR);
        let compression = match tags.number(tags::COMPRESSION)?.unwrap_or(1) {
            1 => Self::None,
            2 => fax(EncodingMode::Group3_1D, true)?,
            3 if tags.number(tags::GROUP_3_OPTIONS)?.unwrap_or(0) & 1 == 0 => {
                fax(EncodingMode::Group3_1D, false)?
            }
            // Each row says how it is coded, so `k` is not needed.
            3 => fax(EncodingMode::Group3_2D { k: 2 }, false)?,
            4 => fax(EncodingMode::Group4, false)?,
            5 => Self::Lzw,
            7 if !matches!(depth, 1 | 3 | 4) => return refuse(&format!("JPEG of {depth} bands")),
            7 if packing.bits != 8 => return refuse(&format!("JPEG of {} bits", packing.bits)),
            7 => Self::Jpeg(Jpegs {
                tables: tags.field(tags::JPEG_TABLES)?,
                are_ycbcr: is_ycbcr && depth == 3,
            }),
            8 | 32946 => Self::Deflate,
            32773 => Self::PackBits,
            34926 | 50000 => Self::Zstd,
            6 => return refuse("old-style JPEG"),
            33003..=33005 | 34712 => return refuse("JPEG 2000"),
            34887 => return refuse("LERC"),
            34925 => return refuse("LZMA"),
            34927 | 50001 => return refuse("WebP"),
            50002 | 52546 => return refuse("JPEG XL"),
            code => return refuse(&format!("method {code}")),
        };
        let is_full = || {
            Ok::<_, BoxError>(
                tags.number(tags::CHROMA_SAMPLING)? == Some(1)
                    && tags.is_uniform(tags::CHROMA_SAMPLING, 2)?,
            )
        };
        if is_ycbcr && !compression.gives_rgb() && !is_full()? {
            return Err(unread("is YCbCr with less chroma than luma", "as RGB"));
        }
        Ok(compression)
    }

    /// libtiff passes over the tag with PackBits too, where tifffile writes and honours it.
    pub fn takes_predictor(&self) -> bool {
        matches!(self, Self::Lzw | Self::Deflate | Self::Zstd | Self::PackBits)
    }

    /// Whether it turns the page's YCbCr into RGB.
    pub fn gives_rgb(&self) -> bool {
        matches!(self, Self::Jpeg(Jpegs { are_ycbcr: true, .. }))
    }

    /// The most that [`expand`](Self::expand) allocates, if that can be much.
    pub fn working_bytes(&self, file: &[u8], stored: &[u8], shape: Shape) -> Result<usize, BoxError> {
        Ok(match self {
            Self::Jpeg(jpegs) => {
                let bytes = jpegs.joined(file, stored);
                rare_jpeg::working_bytes(&header(&bytes, shape)?, bytes.len())
            }
            // The places where the colour changes, in two rows, in vectors that double.
            Self::Fax(_) => 32 * shape.width,
            Self::Zstd => MAX_ZSTD_WINDOW as usize,
            _ => 0,
        })
    }

    /// Sets `rows` to the first of the chunk's.
    pub fn expand(&self, file: &[u8], stored: &[u8], shape: Shape, rows: &mut [u8]) -> Result<(), BoxError> {
        match self {
            Self::None => copy_start(stored, rows),
            Self::Fax(fax) => fax.expand(stored, shape.width, rows),
            Self::Lzw => lzw(stored, rows),
            Self::Jpeg(jpegs) => {
                let levels = rare_jpeg::decode(&jpegs.joined(file, stored), jpegs.are_ycbcr);
                copy_start(&levels.map_err(damaged)?, rows)
            }
            Self::Deflate => inflate(stored, shape, rows).map_err(damaged),
            Self::PackBits => pack_bits(stored, rows).ok_or_else(|| damaged(SHORT)),
            Self::Zstd => {
                let decoder = StreamingDecoder::new_with_max_window_size(stored, MAX_ZSTD_WINDOW);
                decoder.map_err(damaged)?.read_exact(rows).map_err(damaged)
            }
        }
    }
}

impl Jpegs {
    /// A chunk as a whole JPEG. The tables lose their end marker, and the chunk its start marker.
    fn joined(&self, file: &[u8], stored: &[u8]) -> Vec<u8> {
        let (tables, rest) = match self.tables.and_then(|tables| tables.bytes(file)?.split_last_chunk::<2>())
        {
            Some((tables, _)) => (tables, stored.get(2..).unwrap_or_default()),
            None => (&[][..], stored),
        };
        // For a chunk with no end marker. If it is cut, the decoder trips over the ones, which are no code.
        [tables, rest, [[0xFF, 0]; 16].as_flattened(), b"\xFF\xD9"].concat()
    }
}

fn header(bytes: &[u8], shape: Shape) -> Result<Jpeg<'_>, BoxError> {
    let jpeg = Jpeg::parse(bytes).map_err(damaged)?;
    rare_jpeg::check_kind(&jpeg)?;
    let (width, height, depth) =
        (jpeg.width() as usize, jpeg.height() as usize, jpeg.sampling_factors().count());
    if (width, depth) != (shape.width, shape.depth) || width * height > shape.most_pixels {
        return Err(damaged(format!(
            "it holds a JPEG {width} wide and {height} high with {depth} bands, in a strip or tile {} wide with {}",
            shape.width, shape.depth
        )));
    }
    Ok(jpeg)
}

fn copy_start(all: &[u8], rows: &mut [u8]) -> Result<(), BoxError> {
    rows.copy_from_slice(all.get(..rows.len()).ok_or_else(|| damaged(SHORT))?);
    Ok(())
}

/// Goes on to the end of the stream, where its checksum is.
fn inflate(stored: &[u8], shape: Shape, rows: &mut [u8]) -> io::Result<()> {
    let mut decoder = ZlibDecoder::new(stored);
    decoder.read_exact(rows)?;
    let most = (shape.most_pixels as u64).saturating_mul(shape.depth as u64 * size_of::<u64>() as u64);
    io::copy(&mut decoder.take(most), &mut io::sink()).map(drop)
}

fn lzw(mut stored: &[u8], mut rows: &mut [u8]) -> Result<(), BoxError> {
    // Some writers leave out the end code, so nothing past the last pixel is looked at.
    let mut decoder =
        Configuration::with_tiff_size_switch(BitOrder::Msb, 8).with_yield_on_full_buffer(true).build();
    while !rows.is_empty() {
        let step = decoder.decode_bytes(stored, rows);
        (stored, rows) = (&stored[step.consumed_in..], &mut rows[step.consumed_out..]);
        if !rows.is_empty() && !matches!(step.status.map_err(damaged)?, LzwStatus::Ok) {
            return Err(damaged(SHORT));
        }
    }
    Ok(())
}

fn pack_bits(mut stored: &[u8], mut rows: &mut [u8]) -> Option<()> {
    while !rows.is_empty() {
        let code = *stored.split_off_first()? as i8;
        if code == i8::MIN {
            continue;
        }
        let run = rows.split_off_mut(..rows.len().min(usize::from(code.unsigned_abs()) + 1))?;
        if code < 0 {
            run.fill(*stored.split_off_first()?);
        } else {
            run.copy_from_slice(stored.split_off(..run.len())?);
        }
    }
    Some(())
}
