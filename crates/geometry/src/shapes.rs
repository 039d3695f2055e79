//! The shapes that are given by their sizes. Each is centred in x and z, and runs from 0 up.

use glam::{DAffine3, DVec2, DVec3};

use crate::{Polyhedron, RotationOrder};

/// The point of a unit circle at this share of a turn, from +x toward +y. It is exact at quarters.
fn on_circle(step: usize, steps: usize) -> DVec2 {
    RotationOrder::Zyx.matrix(DVec3::Z * (360.0 * step as f64 / steps as f64)).x_axis.truncate()
}

impl Polyhedron {
    /// `profile` runs counter-clockwise as seen from `+axis`, in the next two axes. Its sides are the first faces.
    fn prism(profile: &[DVec2], axis: usize, ends: [f64; 2]) -> Self {
        let place = |end: f64, at: DVec2| {
            DVec3::AXES[axis] * end + DVec3::AXES[(axis + 1) % 3] * at.x + DVec3::AXES[(axis + 2) % 3] * at.y
        };
        let points = ends.into_iter().flat_map(|end| profile.iter().map(move |&at| place(end, at))).collect();
        let (mut prism, count) = (Self { points, faces: Vec::new() }, profile.len());
        for (from, to) in (0..count).map(|from| (from, (from + 1) % count)) {
            prism.add_face(vec![from, to, to + count, from + count]);
        }
        prism.add_face((0..count).rev().collect());
        prism.add_face((count..2 * count).collect());
        prism
    }

    fn with_curve(mut self, name: &'static str, faces: std::ops::Range<usize>) -> Self {
        for (face, number) in self.faces[faces].iter_mut().zip(1..) {
            (face.name, face.curve) = (format!("{name}{number}"), Some(name));
        }
        self
    }

    fn filling(&self, size: DVec3) -> Self {
        let bounds = self.bounds();
        let base = DAffine3::from_translation(-bounds.centre().with_y(bounds.min.y));
        self.transformed(&(DAffine3::from_scale(size / bounds.size()) * base))
    }

    /// A box.
    pub fn cuboid(size: DVec3) -> Self {
        let profile = [[-0.5, 0.0], [0.5, 0.0], [0.5, 1.0], [-0.5, 1.0]].map(|at| DVec2::from(at) * size.truncate());
        Self::prism(&profile, 2, [-size.z / 2.0, size.z / 2.0])
    }

    /// It rises toward −Z, as stairs do.
    pub fn ramp(size: DVec3) -> Self {
        let profile = [[0.0, -0.5], [1.0, -0.5], [0.0, 0.5]].map(|[y, z]| DVec2::new(y * size.y, z * size.z));
        let mut ramp = Self::prism(&profile, 0, [-size.x / 2.0, size.x / 2.0]);
        ramp.faces[1].name = "top".into();
        ramp
    }

    /// Equal steps that rise toward −Z.
    pub fn stairs(size: DVec3, steps: usize) -> Self {
        let at = |up: usize, along: usize| {
            DVec2::new(up as f64 / steps as f64 * size.y, (0.5 - along as f64 / steps as f64) * size.z)
        };
        let treads = (0..steps).rev().flat_map(|step| [at(step + 1, step + 1), at(step + 1, step)]);
        let profile: Vec<_> = [at(0, 0), at(0, steps)].into_iter().chain(treads).collect();
        Self::prism(&profile, 0, [-size.x / 2.0, size.x / 2.0])
    }

    /// An upright prism with this many sides.
    pub fn cylinder(size: DVec3, sides: usize) -> Self {
        let profile: Vec<_> = (0..sides).map(|side| on_circle(side, sides)).collect();
        Self::prism(&profile, 1, [0.0, 1.0]).filling(size).with_curve("side", 0..sides)
    }

    /// A pyramid with this many sides.
    pub fn cone(size: DVec3, sides: usize) -> Self {
        let mut cone = Self::turned(&[DVec2::X], [None, Some(1.0)], sides);
        cone.add_face((0..sides).rev().collect());
        cone.filling(size).with_curve("side", 0..sides)
    }

    /// It has `sides` facets round its equator.
    pub fn sphere(size: DVec3, sides: usize) -> Self {
        let bands = sides.div_ceil(4) * 2;
        let rings: Vec<_> = (1..bands).map(|ring| on_circle(ring, bands * 2).rotate(DVec2::NEG_Y)).collect();
        let sphere = Self::turned(&rings, [Some(-1.0), Some(1.0)], sides).filling(size);
        let count = sphere.faces.len();
        sphere.with_curve("side", 0..count)
    }

    /// `rings` are each a radius and a height, from the bottom. `tips` are the heights of the points that close it.
    fn turned(rings: &[DVec2], tips: [Option<f64>; 2], sides: usize) -> Self {
        let round = |ring: DVec2| {
            (0..sides).map(move |side| on_circle(side, sides) * ring.x).map(move |at| DVec3::new(at.y, ring.y, at.x))
        };
        let points =
            rings.iter().copied().flat_map(round).chain(tips.into_iter().flatten().map(|height| DVec3::Y * height));
        let mut shape = Self { points: points.collect(), faces: Vec::new() };
        let (top_ring, top) = ((rings.len() - 1) * sides, shape.points.len() - 1);
        for (from, to) in (0..sides).map(|side| (side, (side + 1) % sides)) {
            if tips[0].is_some() {
                shape.add_face(vec![to, from, rings.len() * sides]);
            }
            for ring in (0..top_ring).step_by(sides) {
                shape.add_face(vec![ring + from, ring + to, ring + sides + to, ring + sides + from]);
            }
            shape.add_face(vec![top_ring + from, top_ring + to, top]);
        }
        shape
    }

    /// A block with a round-topped way through it along Z. `thickness` is that of its piers and its crown.
    pub fn arch(size: DVec3, thickness: f64, sides: usize) -> Self {
        let (half, segments) = (size.x / 2.0, sides.div_ceil(4) * 2);
        let thickness = thickness.min(half * 0.9).min(size.y * 0.9);
        let radii = DVec2::new(half - thickness, (half - thickness).min(size.y - thickness));
        let spring = size.y - thickness - radii.y;
        let curve = (0..=segments).rev().map(|step| on_circle(step, segments * 2) * radii + DVec2::Y * spring);
        let outside = [[half, 0.0], [half, size.y], [-half, size.y], [-half, 0.0]].map(DVec2::from);
        let feet = [-radii.x, radii.x].map(|x| (spring > crate::TOLERANCE).then_some(DVec2::X * x));
        let inside: Vec<_> = feet[0].into_iter().chain(curve).chain(feet[1]).collect();
        Self::prism(&[&inside[..], &outside].concat(), 2, [-size.z / 2.0, size.z / 2.0])
            .with_curve("inside", 0..inside.len() - 1)
    }
}
