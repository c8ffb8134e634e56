//! Streams that resume, over sources in memory.

mod ends;
mod faults;
mod mixtures;
mod packing;
mod ranks;
mod resume;

use pinfeed::{
    BoxError, Document, Host, HostTensor, LaneLoader, LaneState, Laned, Lanes, LoaderBuilder, OnHost,
    PackedRow, Part, PartReader, Positions, StreamSource, from_fn,
};

/// The numbers from 0 on, in parts of these sizes.
struct Numbers {
    sizes: Vec<u64>,
    is_seekable: bool,
}

impl StreamSource for Numbers {
    type Item = i64;

    fn parts(&self) -> Vec<Part> {
        self.sizes
            .iter()
            .copied()
            .map(if self.is_seekable { Part::seekable } else { Part::sequential })
            .collect()
    }

    fn open(&self, part: usize, _: Positions) -> Result<PartReader<i64>, BoxError> {
        let first: u64 = self.sizes[..part].iter().sum();
        Ok(Box::new((0..self.sizes[part]).map(move |at| Ok((at, Ok((first + at) as i64))))))
    }
}

fn numbers(count: usize) -> Lanes<i64> {
    Lanes::from_dataset(from_fn(count, |index| index as i64))
}

/// Document `n` is from 1 to `longest` copies of `n`.
fn documents(numbers: Lanes<i64>, longest: usize) -> Lanes<Document> {
    numbers.map(move |n, _| Document::new(vec![n as u32; 1 + pinfeed::Rng::new(n as u64).below(longest)]))
}

/// Stands for a row's tokens and their order.
fn digest(row: PackedRow) -> i64 {
    row.tokens()
        .iter()
        .fold(0, |hash: i64, &token| hash.wrapping_mul(1_000_003) + i64::from(token) % 1000 + 1)
}

type Placed = (OnHost<usize>, i64);
type Loader = LaneLoader<Placed, Host>;

/// Each row comes with its position.
fn on(lanes: &Lanes<i64>, rank: usize, world: usize, global_batch: usize) -> LoaderBuilder<Placed, Laned> {
    let builder = LaneLoader::builder(lanes.clone()).map(|value, ctx| (OnHost(ctx.index()), value));
    builder.lanes(8).shard(rank, world).batch_size(global_batch / world).num_workers(2).quiet(true)
}

type Rows = Vec<(usize, i64)>;

fn rows_of(batch: pinfeed::Result<(Vec<usize>, HostTensor<i64>)>) -> Rows {
    let (positions, values) = batch.unwrap();
    positions.into_iter().zip(values.as_slice().iter().copied()).collect()
}

/// The rows of up to `steps` steps of all `ranks`, by position.
fn take(ranks: &[Loader], steps: usize) -> Rows {
    let mut rows = Vec::from_iter(ranks.iter().flat_map(|rank| rank.iter().take(steps).flat_map(rows_of)));
    rows.sort_unstable();
    rows
}

fn epoch(lanes: &Lanes<i64>) -> Vec<i64> {
    values(take(&[on(lanes, 0, 1, 8).build(Host).unwrap()], usize::MAX))
}

fn values(rows: Rows) -> Vec<i64> {
    rows.into_iter().map(|(_, value)| value).collect()
}

fn sorted(mut values: Vec<i64>) -> Vec<i64> {
    values.sort_unstable();
    values
}

/// Through their text.
fn states(ranks: &[Loader]) -> Vec<LaneState> {
    ranks.iter().map(|rank| rank.state().to_string().parse().unwrap()).collect()
}

fn refusal<T: pinfeed::Sample>(builder: LoaderBuilder<T, Laned>) -> String {
    builder.build(Host).unwrap_err().to_string()
}
