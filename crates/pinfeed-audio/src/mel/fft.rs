//! The power spectra of eight frames at once, one in each lane.
//!
//! Libraries choose their algorithm by the processor, and so their roundings. With a frame to a lane, plain code
//! fills the vectors without a shuffle, and a frame's bits depend on nothing else.

use std::f64::consts::TAU;
use std::mem;
use std::ops::{Add, Mul, Sub};

use crate::lanes::Lanes;

#[derive(Clone, Copy, Default)]
pub struct Complex {
    pub re: Lanes,
    pub im: Lanes,
}

/// A point on the unit circle, the same for all lanes.
#[derive(Clone, Copy)]
struct Root(f32, f32);

impl Root {
    /// `part / whole` of a turn, clockwise.
    fn new(part: usize, whole: usize) -> Self {
        let (sin, cos) = libm::sincos(-TAU * part as f64 / whole as f64);
        Self(cos as f32, sin as f32)
    }
}

/// A real transform of even size, by way of a complex one of half that size, in Stockham's order.
pub struct Fft {
    radices: Vec<usize>,
    /// A whole turn, in as many steps as the complex transform has points.
    roots: Vec<Root>,
    /// Half a turn in as many, and its end.
    half_roots: Vec<Root>,
}

impl Fft {
    pub fn new(size: usize) -> Self {
        let (points, mut radices) = (size / 2, Vec::new());
        let mut rest = points;
        for radix in [4].into_iter().chain(2..=points) {
            while rest % radix == 0 {
                radices.push(radix);
                rest /= radix;
            }
        }
        let roots = (0..points).map(|step| Root::new(step, points)).collect();
        Self { radices, roots, half_roots: (0..=points).map(|step| Root::new(step, size)).collect() }
    }

    /// `pairs` holds each even sample with the odd one after it. It and `spare` are overwritten.
    #[inline(always)]
    pub fn power<'a>(&self, mut pairs: &'a mut [Complex], mut spare: &'a mut [Complex], power: &mut [Lanes]) {
        let mut stride = 1;
        for &radix in &self.radices {
            match radix {
                2 => self.pass(pairs, spare, stride, butterfly_2),
                3 => self.pass(pairs, spare, stride, butterfly_3),
                4 => self.pass(pairs, spare, stride, butterfly_4),
                5 => self.pass(pairs, spare, stride, butterfly_5),
                _ => self.slow_pass(pairs, spare, stride, radix),
            }
            mem::swap(&mut pairs, &mut spare);
            stride *= radix;
        }
        let points = pairs.len();
        for line in 0..=points / 2 {
            let (a, b) = (pairs[line], pairs[if line == 0 { 0 } else { points - line }]);
            // Twice the spectra of the even and of the odd samples.
            let even = Complex { re: a.re + b.re, im: a.im - b.im };
            let odd = Complex { re: a.im + b.im, im: b.re - a.re } * self.half_roots[line];
            power[line] = (even + odd).square() * 0.25;
            power[points - line] = (even - odd).square() * 0.25;
        }
    }

    #[inline(always)]
    fn pass<const RADIX: usize>(
        &self,
        input: &[Complex],
        output: &mut [Complex],
        stride: usize,
        butterfly: impl Fn([Complex; RADIX]) -> [Complex; RADIX],
    ) {
        let part = input.len() / RADIX;
        for (group, output) in output.chunks_exact_mut(RADIX * stride).enumerate() {
            let first = group * stride;
            for at in 0..stride {
                let mut points = [Complex::default(); RADIX];
                for (leg, point) in points.iter_mut().enumerate() {
                    *point = input[first + at + leg * part];
                }
                for (leg, &point) in butterfly(points).iter().enumerate() {
                    let is_turned = leg > 0 && part > stride;
                    output[leg * stride + at] =
                        if is_turned { point * self.roots[leg * first] } else { point };
                }
            }
        }
    }

    /// As [`pass`](Self::pass), for any other prime, from the definition.
    #[inline(always)]
    fn slow_pass(&self, input: &[Complex], output: &mut [Complex], stride: usize, radix: usize) {
        let part = input.len() / radix;
        for (place, point) in output.iter_mut().enumerate() {
            let (first, leg, at) =
                (place / (radix * stride) * stride, place / stride % radix, place % stride);
            let mut sum = Complex::default();
            for term in 0..radix {
                sum = sum + input[first + at + term * part] * self.roots[term * leg % radix * part];
            }
            *point = sum * self.roots[leg * first];
        }
    }
}

#[inline(always)]
fn butterfly_2([a, b]: [Complex; 2]) -> [Complex; 2] {
    [a + b, a - b]
}

#[inline(always)]
fn butterfly_3([a, b, c]: [Complex; 3]) -> [Complex; 3] {
    const SIN_120: f32 = 0.866_025_4;
    let [left, right] = (a - (b + c) * 0.5).with_turned((b - c) * SIN_120);
    [a + (b + c), left, right]
}

#[inline(always)]
fn butterfly_4([a, b, c, d]: [Complex; 4]) -> [Complex; 4] {
    let [left, right] = (a - c).with_turned(b - d);
    [(a + c) + (b + d), left, (a + c) - (b + d), right]
}

#[inline(always)]
fn butterfly_5([a, b, c, d, e]: [Complex; 5]) -> [Complex; 5] {
    const COS_72: f32 = 0.309_017;
    const SIN_72: f32 = 0.951_056_54;
    const COS_144: f32 = -0.809_017;
    const SIN_144: f32 = 0.587_785_24;
    let (outer, inner, outer_gap, inner_gap) = (b + e, c + d, b - e, c - d);
    let [first, fourth] =
        (a + outer * COS_72 + inner * COS_144).with_turned(outer_gap * SIN_72 + inner_gap * SIN_144);
    let [second, third] =
        (a + outer * COS_144 + inner * COS_72).with_turned(outer_gap * SIN_144 - inner_gap * SIN_72);
    [a + outer + inner, first, second, third, fourth]
}

impl Complex {
    /// `self - i * other`, and `self + i * other`.
    #[inline(always)]
    fn with_turned(self, other: Self) -> [Self; 2] {
        [
            Self { re: self.re + other.im, im: self.im - other.re },
            Self { re: self.re - other.im, im: self.im + other.re },
        ]
    }

    #[inline(always)]
    fn square(self) -> Lanes {
        self.re * self.re + self.im * self.im
    }
}

impl Add for Complex {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul<f32> for Complex {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }
}

impl Mul<Root> for Complex {
    type Output = Self;

    #[inline(always)]
    fn mul(self, Root(cos, sin): Root) -> Self {
        Self { re: self.re * cos - self.im * sin, im: self.re * sin + self.im * cos }
    }
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Rng;

    use super::*;
    use crate::lanes::LANES;

    #[test]
    fn every_even_size_follows_the_definition() {
        let mut rng = Rng::new(0);
        for size in (2..130).step_by(2).chain([400, 512, 882]) {
            let samples: Vec<f32> = (0..size).map(|_| rng.normal() as f32).collect();
            let pair = |&[re, im]: &[f32; 2]| Complex { re: Lanes([re; LANES]), im: Lanes([im; LANES]) };
            let mut pairs: Vec<_> = samples.as_chunks().0.iter().map(pair).collect();
            let (mut spare, mut power) = (pairs.clone(), vec![Lanes::default(); size / 2 + 1]);
            Fft::new(size).power(&mut pairs, &mut spare, &mut power);
            for (line, power) in power.iter().enumerate() {
                let term = |at: usize, wave: fn(f64) -> f64| {
                    f64::from(samples[at]) * wave(TAU * (at * line) as f64 / size as f64)
                };
                let exact: f64 = [f64::cos, f64::sin]
                    .map(|wave| (0..size).map(|at| term(at, wave)).sum::<f64>().powi(2))
                    .iter()
                    .sum();
                assert!((f64::from(power.0[3]) - exact).abs() < 1e-5 * size as f64, "line {line} of {size}");
            }
        }
    }
}
