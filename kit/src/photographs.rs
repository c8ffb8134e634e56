//! Making the one folder of JPEGs that every loader reads, and pinfeed's seek index of it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{self, Path};
use std::time::Instant;

use anyhow::{Result, ensure};
use pinfeed::{Context, Dataset, Image, ImageFiles, IndexBuilder, Rng};
use serde::Deserialize;

pub const FOLDER: &str = "photographs";
pub const INDEX: &str = "photographs.index";

/// The commonest width and height in ImageNet.
const DRAWN_SIZE: [u16; 2] = [500, 375];

/// Choosing ends at whichever of these comes first.
#[derive(Deserialize)]
pub struct Limits {
    count: usize,
    seconds: f64,
}

/// Draws the pictures to choose from.
pub fn draw(limits: &Limits) -> Result<()> {
    let folder = Path::new("drawn");
    crate::draw::class_folders(folder, limits.count.div_ceil(crate::draw::SHAPES.len()), DRAWN_SIZE)?;
    choose(folder, limits)
}

/// Links to sound JPEGs from all over `source`. Checking them also brings them into the page cache.
pub fn choose(source: &Path, limits: &Limits) -> Result<()> {
    let files = ImageFiles::open(source)?;
    let mut order: Vec<_> = (0..files.len()).collect();
    Rng::new(0).shuffle(&mut order);
    fs::create_dir(FOLDER)?;

    let (start, mut context) = (Instant::now(), Context::new(0));
    let (mut count, mut bytes, mut left_out) = (0, 0, Vec::new());
    for path in order.into_iter().filter_map(|index| files.name(index)) {
        if count == limits.count || count > 0 && start.elapsed().as_secs_f64() > limits.seconds {
            break;
        }
        if let Err(cause) = check(&path, &mut context) {
            left_out.push(cause.to_string());
            continue;
        }
        symlink(path::absolute(&path)?, Path::new(FOLDER).join(format!("{count:06}.jpg")))?;
        (count, bytes) = (count + 1, bytes + fs::metadata(&path)?.len());
    }
    ensure!(
        count > 0,
        "{} holds no sound JPEG: {}",
        source.display(),
        left_out.first().map_or("", |first| first)
    );

    IndexBuilder::new().write(&ImageFiles::open(FOLDER)?, |image| [image], INDEX)?;
    let summary = serde_json::json!({
        "count": count,
        "mean_bytes": bytes / count as u64,
        "left_out": left_out.len(),
        "first_left_out": left_out.first(),
        "cores": crate::timing::cores(),
    });
    println!("{summary}");
    Ok(())
}

/// JPEG is the one format that all the loaders read.
fn check(path: &str, context: &mut Context) -> Result<()> {
    let image = Image::open(path)?;
    ensure!(image.format() == "JPEG", "{path} is a {}, not a JPEG", image.format());
    image.to_pixels(context)?;
    Ok(())
}
