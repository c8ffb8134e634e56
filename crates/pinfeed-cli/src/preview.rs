//! `pinfeed preview`: a batch as a contact sheet.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use image::{Rgb, RgbImage, imageops};

use crate::Usage;
use crate::batches::{BatchOptions, Transform};
use crate::device::Values;
use crate::run::Sink;
use crate::source::{self, SourceOptions};
use crate::terminal::{self, count};

const GAP: u32 = 4;
const PAPER: Rgb<u8> = Rgb([255; 3]);

/// 16,384 pixels square, which holds some 5,000 crops of 224.
const MAX_SHEET_PIXELS: u64 = 1 << 28;

#[derive(Args)]
pub struct Preview {
    /// Class folders, a flat folder, one image, a manifest, tar shards or an array of u8 pictures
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
        source::refuse_overwriting(&self.path, &self.out)?;
        self.batches.transform.get_or_insert(Transform::Train);
        self.batches.batch_size = self.batches.batch_size.or(NonZero::new(32));
        self.batches.batches.get_or_insert(1);

        let mut sheet = Sheet::default();
        self.batches.load_pictures(self.source.open(&self.path)?.into_pictures()?, &mut sheet)?;
        ensure!(!sheet.tiles.is_empty(), "{}: these options leave no batch to draw", self.path.display());
        sheet.draw().save(&self.out).with_context(|| self.out.display().to_string())?;
        let pictures = count(sheet.tiles.len(), "picture", "pictures");
        terminal::print(terminal::printable(format_args!("drew {pictures} in {}", self.out.display())))
    }
}

/// Pictures in a grid, from left to right and then down.
#[derive(Default)]
struct Sheet {
    tiles: Vec<RgbImage>,
    /// The width and height that hold any tile and its gap.
    cell: (u32, u32),
}

impl Sink for Sheet {
    fn take(&mut self, _: &[usize], fields: Vec<Values>) -> Result<()> {
        let Values { shape, bytes, .. } = &fields[0];
        let &[rows, channels, height, width] = shape.as_slice() else { bail!("{shape:?} is not NCHW") };
        self.cell = (self.cell.0.max(width as u32 + GAP), self.cell.1.max(height as u32 + GAP));
        let pixels = (self.tiles.len() + rows) as u64 * u64::from(self.cell.0) * u64::from(self.cell.1);
        ensure!(
            pixels <= MAX_SHEET_PIXELS,
            "the sheet would pass {MAX_SHEET_PIXELS} pixels; draw fewer pictures"
        );

        let plane = height * width;
        self.tiles.extend(bytes.chunks(channels * plane).map(|planes| {
            RgbImage::from_fn(width as u32, height as u32, |x, y| {
                // A grey picture's one plane serves for all three.
                Rgb([0, 1, 2]
                    .map(|channel| planes[channel % channels * plane + y as usize * width + x as usize]))
            })
        }));
        Ok(())
    }
}

impl Sheet {
    fn draw(&self) -> RgbImage {
        // About twice as wide as high, in whole rows for the usual batch sizes.
        let tiles = self.tiles.len() as u32;
        let columns = (2 * tiles).isqrt().next_power_of_two().min(tiles);
        let (width, height) = self.cell;
        let mut sheet =
            RgbImage::from_pixel(columns * width + GAP, tiles.div_ceil(columns) * height + GAP, PAPER);
        for (place, tile) in (0..).zip(&self.tiles) {
            let (left, top) = (place % columns * width + GAP, place / columns * height + GAP);
            imageops::replace(&mut sheet, tile, left.into(), top.into());
        }
        sheet
    }
}
