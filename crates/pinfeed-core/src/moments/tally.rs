//! The count, mean and spread of some values, which can be joined to those of others.

use pinfeed_batch::internal::Cast;

use crate::{BoxError, DType};

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub count: u64,
    pub mean: f64,
    /// The sum of squared distances from the mean. One of plain squares would lose a small spread about a large mean.
    pub squares: f64,
}

impl Tally {
    pub fn join(&mut self, other: &Self) {
        if other.count > 0 {
            let (count, gap) = (self.count + other.count, other.mean - self.mean);
            let share = other.count as f64 / count as f64;
            self.mean += gap * share;
            self.squares += other.squares + gap * (gap * self.count as f64 * share);
            self.count = count;
        }
    }
}

/// How a sample's values belong to tallies: `run` neighbours to each of `count`, in turn.
#[derive(Clone, Copy)]
pub(super) struct Turns {
    pub count: usize,
    pub run: usize,
}

impl Turns {
    /// `bytes` are aligned for `dtype`.
    pub fn tally(self, bytes: &[u8], dtype: DType) -> Result<Vec<Tally>, BoxError> {
        if bytes.is_empty() {
            return Ok(vec![Tally::default(); self.count]);
        }
        if dtype == DType::U8 {
            return Ok((0..self.count).map(|turn| self.of_levels(bytes, turn)).collect());
        }
        let (len, mut values) = (bytes.len() / dtype.size(), Vec::<f64>::new());
        values.try_reserve_exact(len).map_err(|_| format!("no memory for {len} values"))?;
        values.resize(len, 0.0);
        Cast { from: dtype, to: DType::F64 }.round(bytes, bytemuck::cast_slice_mut(&mut values))?;
        if let Some(place) = values.iter().position(|value| value.is_infinite()) {
            return Err(
                format!("its value {place} is infinite, so there is no mean; make it NaN in `map`").into()
            );
        }
        Ok((0..self.count).map(|turn| self.of_numbers(&values, turn)).collect())
    }

    /// Calls `take` with each of a turn's values.
    #[inline(always)]
    fn each<T: Copy>(self, values: &[T], turn: usize, mut take: impl FnMut(T)) {
        let rounds = values.chunks_exact(self.count * self.run);
        if self.run == 1 {
            rounds.for_each(|round| take(round[turn]));
        } else {
            rounds.flat_map(|round| &round[turn * self.run..][..self.run]).for_each(|&value| take(value));
        }
    }

    /// Pictures are most of the work, and whole sums are quick and exact.
    fn of_levels(self, levels: &[u8], turn: usize) -> Tally {
        let (count, mut sum, mut squares) = ((levels.len() / self.count) as u64, 0, 0);
        self.each(levels, turn, |level| {
            sum += u64::from(level);
            squares += u64::from(level).pow(2);
        });
        let spread = u128::from(count) * u128::from(squares) - u128::from(sum).pow(2);
        Tally { count, mean: sum as f64 / count as f64, squares: spread as f64 / count as f64 }
    }

    fn of_numbers(self, values: &[f64], turn: usize) -> Tally {
        let (mut count, mut sum, mut squares) = (0, 0.0, 0.0);
        self.each(values, turn, |value| {
            if !value.is_nan() {
                (count, sum) = (count + 1, sum + value);
            }
        });
        let mean = sum / count.max(1) as f64;
        self.each(values, turn, |value| {
            if !value.is_nan() {
                squares += (value - mean) * (value - mean);
            }
        });
        Tally { count, mean, squares }
    }
}
