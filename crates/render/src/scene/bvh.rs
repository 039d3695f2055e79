//! A hierarchy of boxes with sixteen to a node, so that one SIMD test covers a node.
//!
//! The tree is implicit. Items have height 0; entry `i` at height `h` holds entries `16i` to `16i + 15` below it.

use fearless_simd::{Level, dispatch, f64x8, mask64x8};
use glam::{DVec3, Vec3, Vec3A};
use softbox_geometry::Aabb;

use crate::simd::lanes::*;

/// Boxes grow by this share of their coordinates, which covers the rounding of whatever is tested against them.
pub const SLACK: f64 = 1e-6;

#[derive(Clone, Default)]
pub struct Node {
    pub centre: [Lanes<f32>; 3],
    pub half_size: [Lanes<f32>; 3],
    /// A bit for each lane that holds a box.
    pub occupied: u16,
    /// How many items are in and under this node.
    pub items: u32,
    /// The exact box around all the lanes, if there are any.
    pub bounds: Option<Aabb>,
}

/// Sixteen exact boxes, lane by lane.
#[derive(Clone, Default)]
pub struct Boxes {
    pub centre: [Lanes<f64>; 3],
    pub half_size: [Lanes<f64>; 3],
}

impl Boxes {
    pub fn set(&mut self, lane: usize, bounds: Aabb) {
        scatter(&mut self.centre, lane, bounds.centre().to_array());
        scatter(&mut self.half_size, lane, (bounds.size() * 0.5).to_array());
    }
}

impl Node {
    /// A node of items, from those of these `lanes` whose boxes are finite and not empty.
    #[inline(always)]
    pub fn of_boxes<S: Simd>(s: S, boxes: &Boxes, lanes: u16) -> Self {
        let [centre, half_size] = each!(i in 2 => each!(axis in 3 => each!(half in [0, 8] => {
            f64x8::from_slice(s, &[&boxes.centre, &boxes.half_size][i][axis][half..][..8])
        })));
        let slack = each!(half in 2 => {
            let [x, y, z] = each!(axis in 3 => centre[axis][half].abs() + half_size[axis][half]);
            (x + y + z) * SLACK
        });
        let [low, high] = each!(half in 2 => {
            let [x, y, z] = each!(axis in 3 => half_size[axis][half].simd_ge(0.0));
            (x & y & z & slack[half].simd_lt(f64::INFINITY)).to_bitmask() as u16
        });
        let occupied = lanes & (low | high << 8);
        let counted = each!(half in [0, 8] => mask64x8::from_bitmask(s, (occupied >> half & 0xff).into()));
        // The high end is the low end of the mirrored boxes.
        let [min, max] = each!(end in 2 => each!(axis in 3 => {
            let sign = [1.0, -1.0][end];
            let [a, b] = each!(half in 2 => {
                counted[half].select(centre[axis][half] * sign - half_size[axis][half], f64x8::splat(s, f64::INFINITY))
            });
            a.min(b).reduce_min() * sign
        }));
        Self {
            centre: each!(axis in 3 => centre[axis][0].narrow(centre[axis][1]).into()),
            half_size: each!(axis in 3 => (half_size[axis][0] + slack[0]).narrow(half_size[axis][1] + slack[1]).into()),
            occupied,
            items: occupied.count_ones(),
            bounds: Aabb { min: min.into(), max: max.into() }.non_empty(),
        }
    }

    fn of_items(items: impl ExactSizeIterator<Item = Aabb>) -> Self {
        let (mut boxes, lanes) = (Boxes::default(), first_lanes(items.len()));
        items.enumerate().for_each(|(lane, bounds)| boxes.set(lane, bounds));
        dispatch!(Level::new(), s => Self::of_boxes(s, &boxes, lanes))
    }

    /// The centres and half sizes, relative to `origin`.
    #[inline(always)]
    pub fn boxes<S: Simd>(&self, s: S, origin: Origin) -> [[Floats<S>; 3]; 2] {
        [
            each!(axis in 3 => self.centre[axis].load(s) - origin.point[axis]),
            each!(axis in 3 => self.half_size[axis].load(s) + origin.slack),
        ]
    }
}

/// A point that boxes are measured from, and how much they must grow because it was rounded.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    point: Vec3,
    slack: f32,
}

impl Origin {
    pub fn new(point: DVec3) -> Self {
        Self { point: point.as_vec3(), slack: (point.abs().max_element() * SLACK) as f32 }
    }
}

#[derive(Clone, Default)]
pub struct Bvh {
    /// `levels[0]` has height 1. The last level has one node, or none in an empty tree.
    pub levels: Vec<Vec<Node>>,
}

impl Bvh {
    /// A tree over items in the order that [`cluster`] gave them.
    pub fn new(boxes: &[Aabb]) -> Self {
        let leaves: Vec<_> = boxes.chunks(LANES).map(|boxes| Node::of_items(boxes.iter().copied())).collect();
        let changed = (0..leaves.len()).collect();
        let mut tree = Self { levels: vec![leaves] };
        tree.refit(changed);
        tree
    }

    pub fn height(&self) -> usize {
        self.levels.len()
    }

    pub fn node(&self, height: usize, index: usize) -> &Node {
        &self.levels[height - 1][index]
    }

    pub fn root(&self) -> Option<&Node> {
        self.levels.last()?.first()
    }

    pub fn bounds(&self) -> Aabb {
        self.root().and_then(|root| root.bounds).unwrap_or(Aabb::EMPTY)
    }

    /// Rebuilds what is above the leaves in `changed`, which is sorted and includes any new ones.
    pub fn refit(&mut self, mut changed: Vec<usize>) {
        let mut level = 0;
        while self.levels[level].len() > 1 {
            changed.iter_mut().for_each(|index| *index /= LANES);
            if level + 1 == self.levels.len() {
                self.levels.push(Vec::new());
                changed.insert(0, 0);
            }
            changed.dedup();
            let [below, above] = self.levels.get_disjoint_mut([level, level + 1]).expect("both levels exist");
            above.resize_with(below.len().div_ceil(LANES), Node::default);
            for &index in &changed {
                let children = below[index * LANES..].iter().take(LANES);
                let node = Node::of_items(children.clone().map(|child| child.bounds.unwrap_or(Aabb::EMPTY)));
                above[index] = Node { items: children.map(|child| child.items).sum(), ..node };
            }
            level += 1;
        }
    }
}

#[derive(Clone, Copy)]
struct Item {
    min: Vec3A,
    max: Vec3A,
    index: u32,
}

/// An order for the boxes in which each aligned run of 16, 256, … is compact.
pub fn cluster(boxes: impl Iterator<Item = Aabb>) -> Vec<u32> {
    let item = |(bounds, index): (Aabb, u32)| Item { min: bounds.min.as_vec3a(), max: bounds.max.as_vec3a(), index };
    let mut items: Vec<_> = boxes.zip(0..).map(item).collect();
    split(&mut items);
    items.iter().map(|item| item.index).collect()
}

/// Halves the items at a node boundary: by position on one axis, or by size, whichever gives the least area.
fn split(items: &mut [Item]) {
    if items.len() <= LANES {
        return;
    }
    let run = LANES.pow((items.len() - 1).ilog(LANES));
    let middle = items.len().div_ceil(run) / 2 * run;
    let area = |items: &[Item]| {
        let (min, max) = items.iter().fold((Vec3A::MAX, Vec3A::MIN), |(a, b), item| (a.min(item.min), b.max(item.max)));
        let size = max - min;
        // The second term keeps a cost for boxes with no area, as in a row of things.
        (size.dot(Vec3A::new(size.y, size.z, size.x)) + size.length_squared() * 0.05) * items.len() as f32
    };
    let partition = |items: &mut [Item], middle: usize, axis: usize| {
        let key = |item: &Item| match axis {
            3 => (item.max - item.min).length_squared(),
            _ => item.min[axis] + item.max[axis],
        };
        items.select_nth_unstable_by(middle, |a, b| key(a).total_cmp(&key(b)));
        area(&items[..middle]) + area(&items[middle..])
    };

    // A sample judges the axes as well as all the items would.
    let mut sample: Vec<_> = items.iter().step_by(items.len().div_ceil(256)).copied().collect();
    let sample_middle = (middle * sample.len() / items.len()).clamp(1, sample.len() - 1);
    let costs = [0, 1, 2, 3].map(|axis| partition(&mut sample, sample_middle, axis));
    let axis = (0..4).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0);
    partition(items, middle, axis);

    let (low, high) = items.split_at_mut(middle);
    if middle > 2048 {
        rayon::join(|| split(low), || split(high));
    } else {
        split(low);
        split(high);
    }
}
