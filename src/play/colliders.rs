//! The shapes that physics gives to an entity's geometry.

use std::sync::{Arc, OnceLock};

use bevy_ecs::prelude::*;
use by_address::ByAddress;
use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use parking_lot::Mutex;
use rapier3d::{
    parry::shape::TriMeshFlags,
    prelude::{Pose, SharedShape},
};

use crate::{
    geometry::Aabb,
    raster::{Billboard, Model, Shape},
    scene::{self, Solid, SolidShape, Solids},
};

/// The least half size of a moving body, which a flat one needs in order to have any mass.
const THINNEST: f32 = 0.01;

/// A shape, and its place in the frame that it was made for.
pub type Placed = (SharedShape, Pose);

/// What a shape is made of, besides a matrix. Numbers are bits.
#[derive(PartialEq, Eq, Hash)]
enum Source {
    Model(ByAddress<Arc<Model>>),
    /// The matrix's columns are its corners.
    Quad,
    Solid(SolidShape, [u64; 6]),
}

/// With the matrix, and whether the body is dynamic.
type ShapeKey = (Source, [u64; 12], bool);

/// Equal things at one scale share their shape.
#[derive(Default)]
pub struct Shapes(Mutex<HashMap<ShapeKey, Arc<OnceLock<Option<Placed>>>>>);

impl Shapes {
    /// `make` is given the matrix rounded, so the shape is the same whichever thread asks first.
    fn shared(
        &self,
        (source, matrix, is_dynamic): (Source, &DAffine3, bool),
        make: impl FnOnce(DAffine3) -> Option<Placed>,
    ) -> Option<Placed> {
        let numbers = matrix.to_cols_array().map(|value| (value * 1e9).round() / 1e9 + 0.0);
        let mut known = self.0.lock();
        // Something that a script keeps resizing would otherwise leave a shape behind in every step.
        if known.len() == known.capacity() && known.len() > 1000 {
            known.retain(|_, placed| {
                placed.get().and_then(Option::as_ref).is_some_and(|(shape, _)| Arc::strong_count(&shape.0) > 1)
            });
            let kept = known.len();
            known.reserve(kept);
        }
        let placed = known.entry((source, numbers.map(f64::to_bits), is_dynamic)).or_default().clone();
        drop(known);
        placed.get_or_init(|| make(DAffine3::from_cols_array(&numbers))).clone()
    }

    /// `matrix` takes the entity's space to a rigid frame. A body that `is_dynamic` must be convex.
    pub fn of(&self, world: &World, entity: Entity, matrix: &DAffine3, is_dynamic: bool) -> Vec<Placed> {
        let built = world.resource::<Solids>().get(entity);
        let is_solid = |model: &Arc<Model>| built.is_some_and(|built| built.has_model(model));
        // A solid that is not carved stops things with its invisible faces too.
        let whole = built
            .filter(|built| !built.is_cutter && !built.is_carved)
            .zip(world.get::<Solid>(entity))
            .and_then(|(built, solid)| {
                let (shape, is_convex) =
                    (built.shape.as_ref().ok()?, !matches!(solid.shape, SolidShape::Stairs | SolidShape::Arch));
                let make = |matrix: DAffine3| {
                    let place = |(_, corners): (_, [usize; 3])| {
                        corners.map(|corner| matrix.transform_point3(shape.points[corner]))
                    };
                    of_faces(shape.triangles().into_iter().map(place), is_convex || is_dynamic)
                };
                let Solid { size, sides, steps, thickness, .. } = *solid;
                let source = Source::Solid(
                    solid.shape,
                    [size.x, size.y, size.z, sides, steps.unwrap_or(0.0), thickness].map(f64::to_bits),
                );
                exact(solid, matrix).or_else(|| match solid.shape {
                    SolidShape::Convex => make(*matrix),
                    _ => self.shared((source, matrix, is_dynamic), make),
                })
            });
        let placed = scene::shapes_of(world, entity).filter_map(|shape| match &shape {
            Shape::Model(model) if is_solid(model) => built
                .filter(|built| built.is_carved && !built.is_cutter)
                .and_then(|_| of_faces(shape.triangles(*matrix), is_dynamic)),
            // Its instances would each take memory here.
            Shape::Model(model) if model.triangle_count() > scene::MOST_TRIANGLES => None,
            Shape::Model(model) => self
                .shared((Source::Model(ByAddress(model.clone())), matrix, is_dynamic), |matrix| {
                    of_faces(model.triangles(matrix), is_dynamic)
                }),
            Shape::Quad(quad) if quad.billboard != Billboard::Off => {
                let bounds = Aabb::around(shape.vertices(*matrix)).non_empty()?;
                let half = (bounds.size() / 2.0).as_vec3().max(Vec3::splat(THINNEST));
                Some((
                    SharedShape::cylinder(half.y, half.x.max(half.z) * 0.75),
                    Pose::from_translation(bounds.centre().as_vec3()),
                ))
            }
            Shape::Quad(quad) => {
                let [a, b, c, d] = quad.vertices(matrix);
                self.shared((Source::Quad, &DAffine3::from_cols(a, b, c, d), is_dynamic), |corners| {
                    let (DMat3 { x_axis: a, y_axis: b, z_axis: c }, d) = (corners.matrix3, corners.translation);
                    of_faces([[a, b, d], [b, c, d]].into_iter(), is_dynamic)
                })
            }
        });
        placed.chain(whole).collect()
    }
}

/// A box or a ball, which are quicker and smoother than their faces, unless it is sheared.
fn exact(solid: &Solid, matrix: &DAffine3) -> Option<Placed> {
    let (scale, rotation, _) = matrix.to_scale_rotation_translation();
    DAffine3::from_scale_rotation_translation(scale, rotation, matrix.translation)
        .abs_diff_eq(*matrix, 1e-6)
        .then_some(())?;
    let (half, centre) =
        ((solid.size * scale.abs() / 2.0).as_vec3(), matrix.transform_point3(DVec3::Y * solid.size.y / 2.0));
    let shape = match solid.shape {
        SolidShape::Box => SharedShape::cuboid(half.x, half.y, half.z),
        SolidShape::Sphere if half.max_element() - half.min_element() < 1e-5 => SharedShape::ball(half.x),
        _ => return None,
    };
    Some((shape, Pose::from_parts(centre.as_vec3(), rotation.as_quat())))
}

fn of_faces(triangles: impl Iterator<Item = [DVec3; 3]>, as_hull: bool) -> Option<Placed> {
    let has_area = |[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).length_squared() > 1e-18;
    let corners: Vec<_> = triangles.filter(has_area).flatten().collect();
    // Measured from its own middle, a mesh that is far from its origin keeps its precision.
    let bounds = Aabb::around(corners.iter().copied()).non_empty().filter(|bounds| bounds.radius() < 1e9)?;
    let corners: Vec<_> = corners.into_iter().map(|corner| (corner - bounds.centre()).as_vec3()).collect();
    let half = (bounds.size() / 2.0).as_vec3();
    let shape = if as_hull {
        let hull = (half.min_element() > THINNEST).then(|| SharedShape::convex_hull(&corners)).flatten();
        let half = half.max(Vec3::splat(THINNEST));
        hull.filter(|hull| hull.mass_properties(1.0).mass() > 1e-9)
            .unwrap_or_else(|| SharedShape::cuboid(half.x, half.y, half.z))
    } else {
        let triangles = (0..corners.len() as u32 / 3).map(|index| [0, 1, 2].map(|corner| index * 3 + corner)).collect();
        SharedShape::trimesh_with_flags(corners, triangles, TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED).ok()?
    };
    Some((shape, Pose::from_translation(bounds.centre().as_vec3())))
}
