//! Points, and the keypoints of objects.

use pinfeed_core::{BoxError, Field, Scratch};

use crate::Image;

/// The keypoints of one picture's objects, each `[x, y, visibility]`: a row of f32 with shape `[objects, points, 3]`.
///
/// A point that was not labelled, or that no longer shows, is `[0, 0, 0]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Keypoints {
    pub(super) points: Vec<[f32; 3]>,
    /// The objects, and the points of each.
    pub(super) counts: [usize; 2],
}

impl Image {
    /// Where a point `[x, y]` of the original picture is after the transforms so far, if it still shows.
    ///
    /// As for boxes, `[0, 0]` is the picture's corner and not its first pixel's centre: a flip takes `x` to `width - x`.
    ///
    /// ```
    /// # use pinfeed_vision::{Image, PixelLayout};
    /// # let image = Image::from_pixels(vec![0; 100 * 100], 100, 100, PixelLayout::Gray)?;
    /// let image = image.crop(0, 0, 50, 50).flip();
    /// assert_eq!([[10.0, 20.0], [70.0, 20.0]].map(|point| image.locate_point(point)), [Some([40.0, 20.0]), None]);
    /// # Ok::<(), pinfeed_core::Error>(())
    /// ```
    pub fn locate_point(&self, point: [f32; 2]) -> Option<[f32; 2]> {
        Some(self.moves().locate_point(point.map(f64::from))?.map(|place| place as f32))
    }
}

impl Keypoints {
    /// The points, object by object.
    pub fn as_slice(&self) -> &[[f32; 3]] {
        &self.points
    }
}

impl Field for Keypoints {
    type Element = f32;

    fn shape(&self) -> impl AsRef<[usize]> {
        [self.counts[0], self.counts[1], 3]
    }

    fn write(&self, row: &mut [f32], _: &mut Scratch) -> Result<(), BoxError> {
        row.copy_from_slice(self.points.as_flattened());
        Ok(())
    }
}

/// For each point, the one that takes its place in a mirror image: that whose name has `left` for `right` or the
/// other way round, or `l` for `r` as a word or as its first letter.
pub fn mirror_order(names: &[impl AsRef<str>]) -> Vec<usize> {
    let words = |name: &str| -> Vec<String> {
        let spaced = name.to_lowercase().replace("left", " l ").replace("right", " r ");
        spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
    };
    let names: Vec<_> = names.iter().map(|name| words(name.as_ref())).collect();
    let places: std::collections::HashMap<_, _> = names.iter().zip(0..).collect();
    let partner = |place: usize| {
        let mirrored = |is_side: fn(usize, &str) -> bool| {
            let word = |(at, word): (usize, &String)| match word.split_at_checked(1) {
                Some(("l", rest)) if is_side(at, rest) => format!("r{rest}"),
                Some(("r", rest)) if is_side(at, rest) => format!("l{rest}"),
                _ => word.clone(),
            };
            let name = Vec::from_iter(names[place].iter().enumerate().map(word));
            places.get(&name).copied().filter(|_| name != names[place])
        };
        mirrored(|_, rest| rest.is_empty()).or_else(|| mirrored(|at, _| at == 0)).unwrap_or(place)
    };
    // Where names repeat, two points may claim one partner.
    (0..names.len())
        .map(|place| if partner(partner(place)) == place { partner(place) } else { place })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn partners_are_found_however_their_names_are_written() {
        let names =
            ["nose", "left_eye", "right_eye", "RightHip", "LeftHip", "paw.L", "paw.R", "left_tail", "", ""];
        assert_eq!(super::mirror_order(&names), [0, 2, 1, 4, 3, 6, 5, 7, 8, 9]);
        assert_eq!(
            super::mirror_order(&["LShoulder", "lwrist", "rwrist", "RShoulder", "lip"]),
            [3, 2, 1, 0, 4]
        );
    }
}
