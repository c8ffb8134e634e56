//! Tokenising on the workers, with the `tokenizers` crate.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use pinfeed_core::internal::{decoding, hash_values, marked};
use pinfeed_core::{BoxError, Document, Error, ErrorKind, Lanes, Result};
use pinfeed_files::{Blob, Storage, identify_impostor};
use serde::Deserialize;
use tokenizers::{EncodeOptions, Token};
use xxhash_rust::xxh3::xxh3_64;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// A Hugging Face tokenizer. It never truncates or pads, whatever its file says.
///
/// ```no_run
/// # use pinfeed_core::Packing;
/// # use pinfeed_text::{Corpus, Tokenize, Tokenizer};
/// let gpt2 = Tokenizer::open("gpt2/tokenizer.json")?.eos(50256);
/// let rows = Corpus::open("web.jsonl")?.texts("text")?.tokenize(&gpt2).pack(Packing::concatenated(1024));
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Tokenizer {
    inner: Arc<tokenizers::Tokenizer>,
    hash: u64,
    eos: Option<u32>,
    adds_special_tokens: bool,
}

impl Tokenizer {
    /// Reads a `tokenizer.json`, from a disk or a URL.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = Blob::open(path, Storage::default())?;
        if file.len() > MAX_FILE_BYTES {
            return Err(
                file.error(format!("a tokenizer's file may have {} MiB at most", MAX_FILE_BYTES >> 20))
            );
        }
        let json = file.unmapped().read(0..file.len())?;
        Self::parse(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&json)).map_err(|cause| file.error(cause))
    }

    fn parse(json: &[u8]) -> Result<Self, BoxError> {
        #[derive(Deserialize)]
        struct File {
            model: Model,
        }
        #[derive(Deserialize)]
        struct Model {
            dropout: Option<f64>,
        }
        let refusal = |cause: String| {
            identify_impostor(json).map_or(format!("this is not a tokenizer.json: {cause}"), Into::into)
        };
        let File { model } = serde_json::from_slice(json).map_err(|cause| refusal(cause.to_string()))?;
        if model.dropout.is_some_and(|dropout| dropout > 0.0) {
            return Err(
                "its `dropout` draws lots of its own, so batches could not be repeated; set it to null"
                    .into(),
            );
        }
        let inner = tokenizers::from_bytes(json).map_err(|cause| refusal(cause.to_string()))?;
        Ok(Self { inner: inner.into(), hash: xxh3_64(json), eos: None, adds_special_tokens: true })
    }

    /// Ends each document with this token.
    pub fn eos(self, id: u32) -> Self {
        Self { eos: Some(id), ..self }
    }

    /// Whether to add the tokens that the file's template puts around a text, as Python does by default.
    pub fn add_special_tokens(self, add: bool) -> Self {
        Self { adds_special_tokens: add, ..self }
    }

    /// The id of a token, such as `<|endoftext|>`.
    pub fn id_of(&self, token: &str) -> Option<u32> {
        self.inner.token_to_id(token)
    }

    /// The number of its tokens, with the added ones.
    pub fn vocabulary_size(&self) -> usize {
        self.inner.get_vocab_size(true)
    }

    /// One text, which is learned whole.
    pub fn encode(&self, text: &str) -> Result<Document> {
        let mut tokens = Vec::with_capacity(text.len() / 3 + 1);
        self.append(text, self.adds_special_tokens, &mut tokens)?;
        Ok(self.finish(tokens))
    }

    /// A prompt, which the loss leaves out, and then its answer, which gets no special tokens of its own.
    pub fn encode_pair(&self, prompt: &str, answer: &str) -> Result<Document> {
        let mut tokens = Vec::with_capacity((prompt.len() + answer.len()) / 3 + 1);
        self.append(prompt, self.adds_special_tokens, &mut tokens)?;
        let prompt = tokens.len();
        self.append(answer, false, &mut tokens)?;
        Ok(self.finish(tokens).with_prompt(prompt))
    }

    fn append(&self, text: &str, adds_special_tokens: bool, tokens: &mut Vec<Token>) -> Result<()> {
        let options = EncodeOptions::default().with_add_special_tokens(adds_special_tokens);
        let encoded = self.inner.encode_into(text, &options.without_truncation().without_padding(), tokens);
        encoded.map_err(|cause| Error::new(ErrorKind::Sample, format!("it cannot be tokenised: {cause}")))
    }

    fn finish(&self, tokens: Vec<Token>) -> Document {
        let mut ids: Vec<u32> = tokens.into_iter().map(Token::id).collect();
        ids.extend(self.eos);
        Document::new(ids)
    }

    /// Adds the step in which `encode` makes each item a document. A state then belongs to this tokenizer.
    pub fn encode_each<T: Send + 'static>(
        &self,
        items: Lanes<T>,
        encode: impl Fn(&Self, T) -> Result<Document, BoxError> + Send + Sync + 'static,
    ) -> Lanes<Document> {
        let hash =
            hash_values([self.hash, self.eos.map_or(u64::MAX, Into::into), self.adds_special_tokens.into()]);
        let tokenizer = self.clone();
        marked(items, "tokenizer", hash)
            .try_map(move |item, context| decoding(context, |_| encode(&tokenizer, item)))
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokenizer").field("tokens", &self.vocabulary_size()).field("eos", &self.eos).finish()
    }
}

/// Gives streams of texts, and of prompts with their answers, the method `tokenize`.
pub trait Tokenize {
    /// Makes a document of each item, on the workers.
    fn tokenize(self, tokenizer: &Tokenizer) -> Lanes<Document>;
}

impl Tokenize for Lanes<String> {
    fn tokenize(self, tokenizer: &Tokenizer) -> Lanes<Document> {
        tokenizer.encode_each(self, |tokenizer, text| Ok(tokenizer.encode(&text)?))
    }
}

impl Tokenize for Lanes<(String, String)> {
    fn tokenize(self, tokenizer: &Tokenizer) -> Lanes<Document> {
        tokenizer
            .encode_each(self, |tokenizer, (prompt, answer)| Ok(tokenizer.encode_pair(&prompt, &answer)?))
    }
}
