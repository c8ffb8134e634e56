//! A sum tree: drawing a slot in proportion to its mass, and changing a mass, in logarithmic time.

use std::collections::TryReserveError;

/// The sums of this many children fill one cache line.
const FAN_OUT: usize = 8;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Node {
    /// The mass under each child.
    sums: [f64; FAN_OUT],
    /// The least mass above zero under each child, or infinity.
    least: [f64; FAN_OUT],
}

impl Node {
    const EMPTY: Self = Self { sums: [0.0; FAN_OUT], least: [f64::INFINITY; FAN_OUT] };

    /// The child whose share of the mass holds `point`, and the mass before that child.
    #[inline]
    fn child_at(&self, point: f64) -> (usize, f64) {
        // Counted without a branch, which a random point would defeat.
        let (mut starts, mut end, mut passed) = ([0.0; FAN_OUT], 0.0, 0);
        for (start, sum) in starts.iter_mut().zip(self.sums) {
            *start = end;
            end += sum;
            passed += usize::from(end <= point);
        }
        // Rounding can put the point past the end, where the last children may have no mass.
        if passed == FAN_OUT {
            passed = self.sums.iter().rposition(|&sum| sum > 0.0).expect("the node has mass");
        }
        (passed, starts[passed])
    }
}

pub(crate) struct SumTree {
    /// From the leaves up to a single node. A level grows as slots are first set.
    levels: Vec<Vec<Node>>,
    total: f64,
    least: f64,
}

impl SumTree {
    pub fn new(slots: usize) -> Result<Self, TryReserveError> {
        let (mut levels, mut nodes) = (Vec::new(), slots);
        while levels.is_empty() || nodes > 1 {
            nodes = nodes.div_ceil(FAN_OUT);
            let mut level = Vec::new();
            level.try_reserve_exact(nodes)?;
            levels.push(level);
        }
        Ok(Self { levels, total: 0.0, least: f64::INFINITY })
    }

    pub fn total(&self) -> f64 {
        self.total
    }

    /// The least mass above zero.
    pub fn least(&self) -> f64 {
        self.least
    }

    /// Every sum above the slot is added up afresh, never adjusted by a difference. So the tree
    /// depends on the present masses alone, and rounding errors cannot build up.
    pub fn set(&mut self, slot: usize, mass: f64) {
        let (mut place, mut sum, mut least) = (slot, mass, if mass > 0.0 { mass } else { f64::INFINITY });
        for level in &mut self.levels {
            let (parent, child) = (place / FAN_OUT, place % FAN_OUT);
            if parent >= level.len() {
                level.resize(parent + 1, Node::EMPTY);
            }
            let node = &mut level[parent];
            (node.sums[child], node.least[child]) = (sum, least);
            sum = pairwise(node.sums, |a, b| a + b);
            least = pairwise(node.least, |a, b| if a < b { a } else { b });
            place = parent;
        }
        (self.total, self.least) = (sum, least);
    }

    /// For each point, the slot that holds it when all masses are laid end to end, and that slot's
    /// mass, which is above zero. The total must be above zero.
    pub fn find(&self, points: &mut [f64], found: &mut [(usize, f64)]) {
        found.fill((0, 0.0));
        // All points go down a level together, so that their cache misses overlap.
        for level in self.levels.iter().rev() {
            for (point, (place, mass)) in points.iter_mut().zip(&mut *found) {
                let node = &level[*place];
                let (child, before) = node.child_at(*point);
                (*place, *mass) = (*place * FAN_OUT + child, node.sums[child]);
                *point -= before;
            }
        }
    }
}

/// Joins the values in three rounds, where a fold would take seven that each wait for the last.
#[inline]
fn pairwise([a, b, c, d, e, f, g, h]: [f64; FAN_OUT], join: impl Fn(f64, f64) -> f64) -> f64 {
    join(join(join(a, b), join(c, d)), join(join(e, f), join(g, h)))
}

#[cfg(test)]
mod tests {
    use pinfeed_core::Rng;

    use super::SumTree;

    fn tree_of(masses: &[f64]) -> SumTree {
        let mut tree = SumTree::new(masses.len()).unwrap();
        masses.iter().enumerate().for_each(|(slot, &mass)| tree.set(slot, mass));
        tree
    }

    fn find(tree: &SumTree, point: f64) -> (usize, f64) {
        let mut found = [(0, 0.0)];
        tree.find(&mut [point], &mut found);
        found[0]
    }

    #[test]
    fn each_slot_owns_a_stretch_as_long_as_its_mass() {
        for slots in [1, 2, 8, 9, 64, 65, 600] {
            let masses: Vec<f64> = (0..slots).map(|slot| f64::from((slot + 1) % 4)).collect();
            let tree = tree_of(&masses);
            let owners =
                masses.iter().enumerate().flat_map(|(slot, &mass)| vec![(slot, mass); mass as usize]);
            for (point, owner) in owners.enumerate() {
                assert_eq!(find(&tree, point as f64), owner);
                assert_eq!(find(&tree, point as f64 + 0.999), owner);
            }
            assert_eq!((tree.total(), tree.least()), (masses.iter().sum(), 1.0));
        }
    }

    #[test]
    fn a_point_past_the_end_finds_the_last_slot_with_mass() {
        let mut masses = [0.0; 100];
        (masses[3], masses[41]) = (0.1, 0.2);
        let tree = tree_of(&masses);
        assert_eq!(find(&tree, tree.total()), (41, 0.2));
    }

    #[test]
    fn millions_of_updates_leave_no_trace() {
        let (mut tree, mut rng) = (SumTree::new(1000).unwrap(), Rng::new(1));
        for _ in 0..3_000_000 {
            tree.set(rng.below(1000), rng.uniform(-60.0..60.0).exp());
        }
        let masses: Vec<f64> = (0..1000).map(|_| rng.uniform(0.0..1e-20)).collect();
        masses.iter().enumerate().for_each(|(slot, &mass)| tree.set(slot, mass));

        let fresh = tree_of(&masses);
        assert_eq!((tree.total(), tree.least()), (fresh.total(), fresh.least()));
        for point in (0..1000).map(|_| rng.uniform(0.0..fresh.total())) {
            assert_eq!(find(&tree, point), find(&fresh, point));
        }
    }
}
