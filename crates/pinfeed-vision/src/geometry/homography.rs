//! Perspective maps of the plane, in the coordinates of [`Matrix`](super::Matrix).

use std::array;

type Vector = [f64; 3];

/// Takes `[x, y]` to the first two rows' products with `[x, y, 1]`, each divided by the third's.
#[derive(Clone, Copy, Debug)]
pub struct Homography([Vector; 3]);

impl Homography {
    /// The map that takes each point of `from` to that of `to`. There is none if three of either are in line.
    pub fn between(from: [[f64; 2]; 4], to: [[f64; 2]; 4]) -> Option<Self> {
        let (back, forth) = (Self::from_basis(from)?.inverse(), Self::from_basis(to)?);
        let rows = forth.0.map(|row| back.columns().map(|column| dot(row, column)));
        // Any multiple is the same map, and this one keeps the inverse in range.
        let largest = rows.as_flattened().iter().fold(0.0, |largest, entry| entry.abs().max(largest));
        let rows = rows.map(|row| row.map(|entry| entry / largest));
        rows.as_flattened().iter().all(|entry| entry.is_finite()).then_some(Self(rows))
    }

    /// The map that takes the three unit vectors and their sum to `points`.
    fn from_basis(points: [[f64; 2]; 4]) -> Option<Self> {
        let [a, b, c, d] = points.map(|[x, y]| [x, y, 1.0]);
        let areas = [[d, b, c], [a, d, c], [a, b, d], [a, b, c]].map(|[p, q, r]| dot(p, cross(q, r)));
        let rows = array::from_fn(|row| [a[row] * areas[0], b[row] * areas[1], c[row] * areas[2]]);
        areas.iter().all(|area| area.is_normal()).then_some(Self(rows))
    }

    pub fn inverse(self) -> Self {
        let [a, b, c] = self.columns();
        Self([cross(b, c), cross(c, a), cross(a, b)])
    }

    /// A point on the horizon goes to no finite place.
    #[inline(always)]
    pub fn apply(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let product = |row: usize| dot(self.0[row], [x, y, 1.0]);
        [product(0) / product(2), product(1) / product(2)]
    }

    /// Where the corners of a rectangle go, given its two ends along x and along y.
    pub fn corners(&self, [[left, right], [top, bottom]]: [[f64; 2]; 2]) -> [[f64; 2]; 4] {
        [[left, top], [right, top], [left, bottom], [right, bottom]].map(|corner| self.apply(corner))
    }

    fn columns(&self) -> [Vector; 3] {
        array::from_fn(|column| self.0.map(|row| row[column]))
    }
}

#[inline(always)]
fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
