//! Which tokens each sample takes.

use std::fmt;
use std::sync::Arc;

use pinfeed_core::internal::{StoredArray, check_index, forward};
use pinfeed_core::{BoxError, DType, Dataset, Error, Result, Rng};
use xxhash_rust::xxh3::Xxh3;

use super::Tokens;
use crate::array::{AnyRow, Row, RowReader, prefetch};
use crate::storage::explain;
use crate::{AnyArray, Bytes, ReadAhead};

/// Windows of [`Tokens`], as rows of `i64`.
#[derive(Clone)]
pub struct TokenWindows {
    files: Vec<File>,
    /// The tokens that are delivered in a row.
    length: usize,
    stride: usize,
    /// The windows that the files hold at this stride.
    available: usize,
    /// Absent if every available window is a sample.
    draws: Option<Draws>,
    read_ahead: Arc<ReadAhead>,
}

#[derive(Clone)]
struct File {
    tokens: AnyArray,
    /// A row for each token that has enough after it to make a sample.
    spans: RowReader,
    /// The available windows in this file and those before it.
    end: usize,
}

#[derive(Clone)]
struct Draws {
    count: usize,
    seed: u64,
}

impl Tokens {
    /// Windows of `length` tokens that start every `stride` tokens of each file.
    ///
    /// What is left at a file's end is dropped, so a file shorter than a window gives none.
    pub fn windows(&self, length: usize, stride: usize) -> Result<TokenWindows> {
        TokenWindows::strided(self, length, stride)
    }

    /// `count` windows of `length` tokens, each drawn evenly from all possible ones.
    ///
    /// They depend on `seed` alone, and so are the same in every epoch, which suits validation.
    pub fn random_windows(&self, length: usize, count: usize, seed: u64) -> Result<TokenWindows> {
        Ok(self.windows(length, 1)?.drawn(count, seed))
    }
}

impl TokenWindows {
    fn strided(tokens: &Tokens, length: usize, stride: usize) -> Result<Self> {
        if length == 0 || stride == 0 {
            let cause =
                format!("a window's length and stride must be above 0, and are {length} and {stride}");
            return Err(Error::argument(cause));
        }
        let (files, available) = cut(tokens.files.iter().cloned(), length, stride);
        Ok(Self { files, length, stride, available, draws: None, read_ahead: Arc::default() })
    }

    fn drawn(self, count: usize, seed: u64) -> Self {
        Self { draws: Some(Draws { count, seed }), ..self }
    }

    /// Pairs each window with its targets: the window that starts one token later.
    ///
    /// A sample then needs one more token, so a file may give one window fewer.
    pub fn with_targets(self) -> TokenPairs {
        let tokens = self.files.into_iter().map(|file| file.tokens);
        let (files, available) = cut(tokens, self.length.saturating_add(1), self.stride);
        TokenPairs(Self { files, available, ..self })
    }

    /// The number of a sample's file, and the place of its first token there.
    #[inline]
    fn locate(&self, index: usize) -> (usize, usize) {
        let window = match &self.draws {
            Some(draws) => Rng::new(draws.seed).branch(index as u64).below(self.available),
            None => index,
        };
        let file = self.files.partition_point(|file| file.end <= window);
        let first = file.checked_sub(1).map_or(0, |before| self.files[before].end);
        (file, (window - first) * self.stride)
    }

    /// Has `make` turn the stored tokens of a sample, and their type, into rows.
    #[inline]
    fn read<T>(
        &self,
        index: usize,
        make: impl FnOnce(Bytes, DType) -> Result<T, BoxError>,
    ) -> Result<T, BoxError> {
        check_index(index, self.len())?;
        let (file, start) = self.locate(index);
        let File { tokens, spans, .. } = &self.files[file];
        let blame =
            |cause: &dyn fmt::Display| tokens.error(format_args!("the window at token {start}: {cause}"));
        let bytes = spans.read(start).map_err(|error| explain(error, |error| blame(&error.reason())))?;
        prefetch::start_of(&bytes);
        Ok(make(bytes, tokens.dtype()).map_err(|cause| blame(&cause))?)
    }

    #[inline]
    fn row(&self, bytes: Bytes, stored: DType) -> Result<Row<i64>, BoxError> {
        Ok(AnyRow::new(bytes, &[self.length], stored, DType::I64)?.typed().expect("the row was made as i64"))
    }
}

/// Counts the windows of `span` tokens in each file, and in all.
fn cut(tokens: impl Iterator<Item = AnyArray>, span: usize, stride: usize) -> (Vec<File>, usize) {
    let mut end = 0;
    let file = |tokens: AnyArray| {
        let spans = tokens.rows().sliding(span);
        end += spans.len().div_ceil(stride);
        File { tokens, spans, end }
    };
    (tokens.map(file).collect(), end)
}

impl Dataset for TokenWindows {
    type Item = Row<i64>;

    #[inline]
    fn len(&self) -> usize {
        match &self.draws {
            Some(draws) if self.available > 0 => draws.count,
            _ => self.available,
        }
    }

    #[inline]
    fn get(&self, index: usize) -> Result<Row<i64>, BoxError> {
        self.read(index, |bytes, stored| self.row(bytes, stored))
    }

    fn name(&self, index: usize) -> Option<String> {
        let (file, start) = (index < self.len()).then(|| self.locate(index))?;
        self.files[file].tokens.name(start)
    }

    fn will_need(&self, indices: &[usize]) {
        self.read_ahead.run(indices.iter().filter(|&&index| index < self.len()), |&index| {
            let (file, start) = self.locate(index);
            let spans = &self.files[file].spans;
            !spans.gains_from_hints() || spans.blob.fetch(spans.range(start))
        });
    }

    fn data_warnings(&self) -> Vec<String> {
        self.files.iter().flat_map(|file| file.tokens.data_warnings()).collect()
    }

    fn stored_arrays(&self) -> Vec<StoredArray> {
        self.files.iter().flat_map(|file| file.tokens.stored_arrays()).collect()
    }

    fn fingerprint(&self) -> Option<u64> {
        let mut hasher = Xxh3::new();
        self.files.iter().try_for_each(|file| file.spans.hash(&mut hasher))?;
        let seed = self.draws.as_ref().map(|draws| draws.seed);
        for number in [self.length as u64, self.stride as u64].into_iter().chain(seed) {
            hasher.update(&number.to_le_bytes());
        }
        Some(hasher.digest())
    }
}

impl fmt::Debug for TokenWindows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TokenWindows({} of {} tokens)", self.len(), self.length)
    }
}

/// Windows of [`Tokens`] as `(inputs, targets)`, where each target is the token after its input.
#[derive(Clone, Debug)]
pub struct TokenPairs(TokenWindows);

impl Dataset for TokenPairs {
    type Item = (Row<i64>, Row<i64>);

    #[inline]
    fn get(&self, index: usize) -> Result<Self::Item, BoxError> {
        self.0.read(index, |bytes, stored| {
            let (inputs, targets) =
                (bytes.slice(..bytes.len() - stored.size()), bytes.slice(stored.size()..));
            Ok((self.0.row(inputs, stored)?, self.0.row(targets, stored)?))
        })
    }

    forward!(len, name, will_need, stored_arrays, fingerprint, data_warnings => |this| this.0);
}
