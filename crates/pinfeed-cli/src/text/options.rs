//! The flags for text, and the stream that they describe.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use pinfeed::{Document, LaneLoader, Laned, Lanes, LoaderBuilder, PackedRow, Packing};

use crate::Usage;
use crate::source::SourceOptions;

const SHUFFLE_BUFFER: usize = 16_384;
const PADDING: i64 = -1;

#[derive(Args)]
#[command(next_help_heading = "Text")]
pub struct TextOptions {
    /// Read JSON Lines, Parquet or lines of text, and tokenise them with this tokenizer.json
    #[arg(long, value_name = "FILE", requires = "pack")]
    tokenizer: Option<PathBuf>,
    /// Pack the tokens into rows of this length
    #[arg(long, value_name = "N", requires = "tokenizer")]
    pack: Option<NonZero<usize>>,
    /// End each document with this token
    #[arg(long, value_name = "ID", requires = "tokenizer")]
    eos: Option<u32>,
    /// Keep documents whole, and do not concatenate them; one that is longer than a row is an error
    #[arg(long, requires = "tokenizer")]
    best_fit: bool,
    /// The column of text [default: text]
    #[arg(long, value_name = "NAME", requires = "tokenizer")]
    text_column: Option<String>,
    /// The lanes of the stream, which the number of ranks must divide [default: 64]
    #[arg(long, value_name = "L", requires = "tokenizer")]
    lanes: Option<NonZero<usize>>,
    /// The documents that all lanes together hold to shuffle [default: 16384]
    #[arg(long, value_name = "N", requires = "tokenizer")]
    shuffle_buffer: Option<usize>,
}

impl TextOptions {
    pub fn is_given(&self) -> bool {
        self.tokenizer.is_some()
    }

    pub fn builder(
        &self,
        path: &Path,
        source: &SourceOptions,
        shuffles: bool,
    ) -> Result<LoaderBuilder<PackedRow, Laned>> {
        let (Some(tokenizer), Some(len)) = (&self.tokenizer, self.pack) else {
            bail!(Usage("text needs --tokenizer FILE and --pack N".into()));
        };
        if self.shuffle_buffer.is_some() && !shuffles {
            bail!(Usage("--shuffle-buffer needs --shuffle SEED".into()));
        }
        let texts = source.open_text(path)?.texts(self.text_column.as_deref().unwrap_or("text"))?;
        let texts =
            if shuffles { texts.shuffle(self.shuffle_buffer.unwrap_or(SHUFFLE_BUFFER)) } else { texts };
        let packing =
            if self.best_fit { Packing::best_fit(len.get()) } else { Packing::concatenated(len.get()) };
        let builder =
            LaneLoader::builder(tokenize(texts, tokenizer, self.eos)?.pack(packing.padding(PADDING)));
        Ok(self.lanes.into_iter().fold(builder, |builder, lanes| builder.lanes(lanes.get())))
    }
}

#[cfg(feature = "tokenizers")]
fn tokenize(texts: Lanes<String>, file: &Path, eos: Option<u32>) -> Result<Lanes<Document>> {
    use pinfeed::{Tokenize, Tokenizer};
    Ok(texts.tokenize(&eos.into_iter().fold(Tokenizer::open(file)?, Tokenizer::eos)))
}

#[cfg(not(feature = "tokenizers"))]
fn tokenize(_: Lanes<String>, _: &Path, _: Option<u32>) -> Result<Lanes<Document>> {
    bail!("--tokenizer needs a build with the feature `tokenizers`")
}
