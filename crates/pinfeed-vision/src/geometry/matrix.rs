//! Affine maps of the plane. Coordinates start at a picture's top left corner, with y pointing down.

/// Takes `[x, y]` to each row's product with `[x, y, 1]`.
#[derive(Clone, Copy, Debug)]
pub struct Matrix(pub [[f64; 3]; 2]);

impl Matrix {
    pub fn translation([x, y]: [f64; 2]) -> Self {
        Self([[1.0, 0.0, x], [0.0, 1.0, y]])
    }

    pub fn scaling(x: f64, y: f64) -> Self {
        Self([[x, 0.0, 0.0], [0.0, y, 0.0]])
    }

    pub fn clockwise(degrees: f64) -> Self {
        let (sin, cos) = libm::sincos(degrees.to_radians());
        Self([[cos, -sin, 0.0], [sin, cos, 0.0]])
    }

    /// Slides rows to the left by `x` times their height, and then columns up by `y` times their place.
    pub fn shear(x: f64, y: f64) -> Self {
        Self([[1.0, -x, 0.0], [0.0, 1.0, 0.0]]).then(Self([[1.0, 0.0, 0.0], [-y, 1.0, 0.0]]))
    }

    pub fn then(self, next: Self) -> Self {
        let [upper, lower] = self.0;
        Self(next.0.map(|[a, b, c]| {
            [a * upper[0] + b * lower[0], a * upper[1] + b * lower[1], a * upper[2] + b * lower[2] + c]
        }))
    }

    /// The same map, with `centre` in the place of the origin.
    pub fn about(self, centre: [f64; 2]) -> Self {
        Self::translation(centre.map(|at| -at)).then(self).then(Self::translation(centre))
    }

    pub fn inverse(self) -> Self {
        let [[a, b, x], [c, d, y]] = self.0;
        let linear = [[d, -b, 0.0], [-c, a, 0.0]].map(|row| row.map(|entry| entry / (a * d - b * c)));
        Self::translation([-x, -y]).then(Self(linear))
    }

    pub fn apply(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        self.0.map(|[a, b, c]| a * x + b * y + c)
    }

    /// Where the corners of a rectangle go, given its two ends along x and along y.
    pub fn corners(&self, [[left, right], [top, bottom]]: [[f64; 2]; 2]) -> [[f64; 2]; 4] {
        [[left, top], [right, top], [left, bottom], [right, bottom]].map(|corner| self.apply(corner))
    }
}
