//! `pinfeed preview`: a batch as a contact sheet.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use pinfeed::Bytes;

use crate::Usage;
use crate::batches::{BatchOptions, Transform};
use crate::device::Values;
use crate::output::{Output, refuse_overwriting};
use crate::run::Sink;
use crate::source::{Source, SourceOptions};
use crate::terminal::{self, count};

const GAP: usize = 4;
const PAPER: [u8; 3] = [255; 3];

/// 16,384 pixels square, which holds some 5,000 crops of 224.
const MAX_SHEET_PIXELS: usize = 1 << 28;

#[derive(Args)]
pub struct Preview {
    /// Class folders, a flat folder, one image, a manifest, tar shards, a COCO file or an array of u8 pictures
    path: PathBuf,
    /// The PNG file to write
    #[arg(long, value_name = "sheet.png")]
    out: PathBuf,
    #[command(flatten)]
    batches: BatchOptions,
    #[command(flatten)]
    source: SourceOptions,
}

impl Preview {
    pub fn run(mut self) -> Result<()> {
        if !self.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
            bail!(Usage(format!("{}: the sheet is a PNG, so --out must end in .png", self.out.display())));
        }
        refuse_overwriting(&self.path, &self.out)?;
        Output::SHEET.check_replaceable(&self.out)?;
        self.batches.transform.get_or_insert(Transform::Train);
        self.batches.batch_size = self.batches.batch_size.or(NonZero::new(32));
        self.batches.batches.get_or_insert(1);

        let mut sheet = Sheet::default();
        match self.source.open(&self.path)? {
            Source::Coco(coco) => self.batches.load_outlined(coco, &mut sheet)?,
            source => self.batches.load_pictures(source.into_pictures()?, &mut sheet)?,
        }
        ensure!(!sheet.tiles.is_empty(), "{}: these options leave no batch to draw", self.path.display());
        // Again, as the state may have been given the same name.
        Output::SHEET.check_replaceable(&self.out)?;
        sheet.draw(&self.out).with_context(|| self.out.display().to_string())?;
        let pictures = count(sheet.tiles.len(), "picture", "pictures");
        terminal::print(terminal::printable(format_args!("drew {pictures} in {}", self.out.display())))
    }
}

/// Pictures in a grid, from left to right and then down.
#[derive(Default)]
struct Sheet {
    tiles: Vec<Tile>,
    /// The width and height that hold any tile and its gap.
    cell: (usize, usize),
}

struct Tile {
    planes: Bytes,
    height: usize,
    width: usize,
}

impl Sink for Sheet {
    fn take(&mut self, _: &[usize], mut fields: Vec<Values>) -> Result<()> {
        let Values { shape, bytes, .. } = fields.swap_remove(0);
        let &[rows, channels, height, width] = shape.as_slice() else { bail!("{shape:?} is not NCHW") };
        self.cell = (self.cell.0.max(width + GAP), self.cell.1.max(height + GAP));
        let pixels = (self.tiles.len() + rows).saturating_mul(self.cell.0 * self.cell.1);
        ensure!(
            pixels <= MAX_SHEET_PIXELS,
            "the sheet would pass {MAX_SHEET_PIXELS} pixels; draw fewer pictures"
        );
        let (bytes, len) = (Bytes::from(bytes), channels * height * width);
        let tile = |row| Tile { planes: bytes.slice(row * len..(row + 1) * len), height, width };
        self.tiles.extend((0..rows).map(tile));
        Ok(())
    }
}

impl Sheet {
    /// Writes a line at a time, so that the pictures are never held twice.
    fn draw(&self, path: &Path) -> Result<()> {
        // About twice as wide as high, in whole rows for the usual batch sizes.
        let columns = (2 * self.tiles.len()).isqrt().next_power_of_two().min(self.tiles.len());
        let (width, height) =
            (columns * self.cell.0 + GAP, self.tiles.len().div_ceil(columns) * self.cell.1 + GAP);
        let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.add_text_chunk("Software".into(), Output::SHEET.mark.into())?;
        let mut file = encoder.write_header()?;
        let (mut lines, mut line) = (file.stream_writer()?, vec![PAPER; width]);
        (0..GAP).try_for_each(|_| lines.write_all(line.as_flattened()))?;
        for tiles in self.tiles.chunks(columns) {
            for y in 0..self.cell.1 {
                line.fill(PAPER);
                tiles
                    .iter()
                    .zip(line[GAP..].chunks_mut(self.cell.0))
                    .for_each(|(tile, cell)| tile.draw(y, cell));
                lines.write_all(line.as_flattened())?;
            }
        }
        lines.finish()?;
        Ok(file.finish()?)
    }
}

impl Tile {
    /// Draws its line `y`, if it has one.
    fn draw(&self, y: usize, line: &mut [[u8; 3]]) {
        let Self { planes, height, width } = self;
        for (x, pixel) in line.iter_mut().enumerate().take(if y < *height { *width } else { 0 }) {
            // A grey picture's one plane serves for all three.
            *pixel = [0, 1, 2].map(|channel| planes[((channel * height + y) * width + x) % planes.len()]);
        }
    }
}
