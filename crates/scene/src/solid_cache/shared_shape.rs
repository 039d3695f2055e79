//! The shapes of solids before carving. All the boxes of a scene share one, as do all its spheres with as many sides.

use std::{
    ops::Deref,
    sync::{Arc, OnceLock},
};

use glam::{DAffine3, DVec3};
use softbox_geometry::{Aabb, Polyhedron};

use super::content_cache::{ContentCache, ContentKey};
use crate::{Solid, SolidShape};

/// A solid's polyhedron, which it dereferences to. That is made only when it is asked for.
#[derive(Clone)]
pub struct SharedShape {
    pub(crate) base: Arc<Polyhedron>,
    /// What stretches the base to the solid's size.
    pub(crate) scale: DVec3,
    sized: OnceLock<Arc<Polyhedron>>,
}

impl Deref for SharedShape {
    type Target = Polyhedron;

    fn deref(&self) -> &Polyhedron {
        self.sized.get_or_init(|| match self.scale {
            DVec3::ONE => self.base.clone(),
            scale => Arc::new(self.base.transformed(&DAffine3::from_scale(scale))),
        })
    }
}

impl SharedShape {
    /// The shape of each solid, or why it has none.
    pub(crate) fn of_all(solids: &[&Solid], cache: &mut ContentCache<Polyhedron>) -> Vec<Result<Self, String>> {
        let keys: Vec<_> = solids.iter().map(|solid| base_key(solid)).collect();
        let bases = cache.get_all(&keys, |index| base_of(solids[index]).map_err(|error| error.to_string()));
        let with_scale = |(base, solid): (Result<_, _>, &&Solid)| {
            Ok(Self { base: base?, scale: stretched_size(solid).unwrap_or(DVec3::ONE), sized: OnceLock::new() })
        };
        bases.into_iter().zip(solids).map(with_scale).collect()
    }

    /// Takes the base to where `matrix` takes the solid.
    pub(crate) fn base_matrix(&self, matrix: &DAffine3) -> DAffine3 {
        matrix * DAffine3::from_scale(self.scale)
    }

    pub(crate) fn bounds_at(&self, matrix: &DAffine3) -> Aabb {
        Aabb::around(self.base.points.iter().map(|&point| matrix.transform_point3(point * self.scale)))
    }
}

/// The size of a solid whose shape is a base of size 1 that has been stretched.
fn stretched_size(solid: &Solid) -> Option<DVec3> {
    let stretches = !matches!(solid.shape, SolidShape::Arch | SolidShape::Convex);
    (stretches && solid.has_valid_size()).then_some(solid.size)
}

fn base_of(solid: &Solid) -> anyhow::Result<Polyhedron> {
    if stretched_size(solid).is_none() {
        return solid.polyhedron();
    }
    let steps = Some(solid.step_count() as f64);
    Solid { shape: solid.shape, steps, sides: solid.sides, ..Solid::default() }.polyhedron()
}

/// Equal for solids whose bases are equal.
fn base_key(solid: &Solid) -> ContentKey {
    let mut key = ContentKey::default();
    add_base(&mut key, solid);
    key
}

pub(crate) fn add_base(key: &mut ContentKey, solid: &Solid) {
    key.add_count(solid.shape as usize);
    let stretches = stretched_size(solid).is_some();
    key.add_flag(stretches);
    if !stretches {
        key.add_numbers(&solid.size.to_array());
    }
    match solid.shape {
        SolidShape::Box | SolidShape::Ramp => {}
        SolidShape::Stairs => key.add_count(solid.step_count()),
        SolidShape::Cylinder | SolidShape::Cone | SolidShape::Sphere => key.add_numbers(&[solid.sides]),
        SolidShape::Arch => key.add_numbers(&[solid.sides, solid.thickness]),
        SolidShape::Convex => {
            key.add_count(solid.points.len());
            for point in &solid.points {
                key.add_numbers(&point.to_array());
            }
        }
    }
}
