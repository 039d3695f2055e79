//! The shapes that physics gives to an entity's geometry.

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use glam::{DAffine3, DVec3, Vec3};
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

/// A model's address, its matrix in millionths, and whether it is dynamic.
type ShapeKey = (usize, [i64; 12], bool);

/// Instances of a model at one scale share their shape. Each entry keeps its model, and so its address, alive.
#[derive(Default)]
pub struct Shapes(HashMap<ShapeKey, (std::sync::Arc<Model>, Option<Placed>)>);

impl Shapes {
    /// `matrix` takes the entity's space to a rigid frame. A body that `is_dynamic` must be convex.
    pub fn of(&mut self, world: &World, entity: Entity, matrix: &DAffine3, is_dynamic: bool) -> Vec<Placed> {
        let built = world.resource::<Solids>().get(entity);
        let is_solid = |model: &std::sync::Arc<Model>| {
            built.and_then(|built| built.model.as_ref()).is_some_and(|own| std::sync::Arc::ptr_eq(own, model))
        };
        // A solid that is not carved stops things with its invisible faces too.
        let whole = built
            .filter(|built| !built.is_cutter && !built.is_carved)
            .zip(world.get::<Solid>(entity))
            .and_then(|(built, solid)| {
                let (shape, is_convex) =
                    (built.shape.as_ref().ok()?, !matches!(solid.shape, SolidShape::Stairs | SolidShape::Arch));
                let triangles = || {
                    shape
                        .triangles()
                        .into_iter()
                        .map(|(_, corners)| corners.map(|corner| matrix.transform_point3(shape.points[corner])))
                };
                exact(solid, matrix).or_else(|| of_faces(triangles(), is_convex || is_dynamic))
            });
        let placed = scene::shapes_of(world, entity).filter_map(|shape| match &shape {
            Shape::Model(model) if is_solid(model) => built
                .filter(|built| built.is_carved && !built.is_cutter)
                .and_then(|_| of_faces(shape.triangles(*matrix), is_dynamic)),
            // Its instances would each take memory here.
            Shape::Model(model) if model.triangle_count() > scene::MOST_TRIANGLES => None,
            Shape::Model(model) => {
                let key = (
                    std::sync::Arc::as_ptr(model) as usize,
                    matrix.to_cols_array().map(|value| (value * 1e6).round() as i64),
                    is_dynamic,
                );
                self.0
                    .entry(key)
                    .or_insert_with(|| (model.clone(), of_faces(shape.triangles(*matrix), is_dynamic)))
                    .1
                    .clone()
            }
            Shape::Quad(quad) if quad.billboard != Billboard::Off => {
                let bounds = Aabb::around(shape.vertices(*matrix)).non_empty()?;
                let half = (bounds.size() / 2.0).as_vec3().max(Vec3::splat(THINNEST));
                Some((
                    SharedShape::cylinder(half.y, half.x.max(half.z) * 0.75),
                    Pose::from_translation(bounds.centre().as_vec3()),
                ))
            }
            Shape::Quad(_) => of_faces(shape.triangles(*matrix), is_dynamic),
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
