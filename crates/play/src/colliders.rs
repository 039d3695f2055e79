//! The shapes that physics gives to an entity's geometry.

use std::sync::{Arc, OnceLock};

use bevy_ecs::prelude::*;
use by_address::ByAddress;
use foldhash::HashMap;
use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};
use parking_lot::Mutex;
use rapier3d::{parry::shape::TriMeshFlags, prelude::SharedShape};
use softbox_geometry::{Aabb, CameraFrame};
use softbox_render::{Billboard, Model, Quad, Shape};
use softbox_scene::{self as scene, BuiltSolid, Collider, ColliderShape, Solid, SolidShape, Solids};

/// The least half size of a moving body, which a flat one needs in order to have any mass.
const THINNEST: f32 = 0.01;

/// A shape, and its place in the frame that it was made for.
#[derive(Clone)]
pub struct Placed {
    pub shape: SharedShape,
    pub centre: DVec3,
    pub rotation: DQuat,
}

impl Placed {
    fn upright(shape: SharedShape, centre: DVec3) -> Self {
        Self { shape, centre, rotation: DQuat::IDENTITY }
    }
}

/// What stands for a mesh in physics.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fit {
    Triangles,
    /// A dynamic body needs this, since triangles have no inside.
    ConvexHull,
    /// One hull round all of a model's meshes.
    WholeHull,
    Box,
    Capsule,
}

/// What a shape is made of, besides a matrix. Numbers are bits.
#[derive(PartialEq, Eq, Hash)]
enum Source {
    Model(ByAddress<Arc<Model>>),
    /// The matrix's columns are its corners.
    Quad,
    Solid(SolidShape, [u64; 6]),
}

/// With the matrix.
type ShapeKey = (Source, [u64; 12], Fit);

/// Equal things at one scale share their shape.
#[derive(Default)]
pub struct Shapes(Mutex<HashMap<ShapeKey, Arc<OnceLock<Vec<Placed>>>>>);

impl Shapes {
    /// `make` is given the matrix rounded, so the shape is the same whichever thread asks first.
    fn shared(
        &self,
        source: Source,
        matrix: &DAffine3,
        fit: Fit,
        make: impl FnOnce(DAffine3) -> Vec<Placed>,
    ) -> Vec<Placed> {
        let numbers = matrix.to_cols_array().map(|value| (value * 1e9).round() / 1e9 + 0.0);
        let mut known = self.0.lock();
        // Something that a script keeps resizing would otherwise leave a shape behind in every step.
        if known.len() == known.capacity() && known.len() > 1000 {
            known.retain(|_, placed| {
                placed.get().and_then(|all| all.first()).is_some_and(|first| Arc::strong_count(&first.shape.0) > 1)
            });
            let kept = known.len();
            known.reserve(kept);
        }
        let placed = known.entry((source, numbers.map(f64::to_bits), fit)).or_default().clone();
        drop(known);
        placed.get_or_init(|| make(DAffine3::from_cols_array(&numbers))).clone()
    }

    /// As the [`Collider`] of `shaper` says, or else with the `usual` fit. `matrix` takes the entity's space to a rigid frame.
    pub fn chosen(
        &self,
        world: &World,
        entity: Entity,
        shaper: Option<Entity>,
        matrix: &DAffine3,
        usual: Fit,
    ) -> Vec<Placed> {
        let Some(&Collider { shape, size }) = shaper.and_then(|shaper| world.get(shaper)) else {
            return self.of(world, entity, matrix, usual);
        };
        let fit = match shape {
            ColliderShape::Mesh => return self.of(world, entity, matrix, usual),
            ColliderShape::Hull => return self.of(world, entity, matrix, Fit::WholeHull),
            ColliderShape::Box => Fit::Box,
            ColliderShape::Capsule => Fit::Capsule,
        };
        // The part of a dynamic body may be turned within it, and its box must turn too.
        let basis = CameraFrame::of_matrix(matrix).basis();
        let upright = DAffine3::from_mat3(basis.transpose() * matrix.matrix3);
        let mut placed = match size {
            None => self.of(world, entity, &upright, fit),
            Some(size) if shaper == Some(entity) => {
                let half = (upright.matrix3.abs() * size / 2.0).as_vec3();
                vec![Placed::upright(primitive(half, fit), upright.transform_point3(DVec3::Y * size.y / 2.0))]
            }
            Some(_) => Vec::new(),
        };
        for placed in &mut placed {
            placed.centre = basis * placed.centre + matrix.translation;
            placed.rotation = DQuat::from_mat3(&basis) * placed.rotation;
        }
        placed
    }

    fn of(&self, world: &World, entity: Entity, matrix: &DAffine3, fit: Fit) -> Vec<Placed> {
        let built = world.resource::<Solids>().get(entity);
        let mut placed = Vec::new();
        for shape in scene::shapes_of(world, entity) {
            match &shape {
                // That is only the part of the solid that is drawn.
                Shape::Model(model) if built.is_some_and(|built| built.has_model(model)) => {}
                // Its instances would each take memory here.
                Shape::Model(model) if model.triangle_count() > scene::MAX_TRIANGLES => {}
                Shape::Model(model) => placed.extend(self.of_model(model, matrix, fit)),
                Shape::Quad(quad) => placed.extend(self.of_quad(quad, matrix, fit)),
            }
        }
        if let (Some(solid), Some(built)) = (world.get::<Solid>(entity), built) {
            placed.extend(self.of_solid(solid, built, matrix, fit));
        }
        placed
    }

    fn of_model(&self, model: &Arc<Model>, matrix: &DAffine3, fit: Fit) -> Vec<Placed> {
        self.shared(Source::Model(ByAddress(model.clone())), matrix, fit, |matrix| {
            if fit != Fit::ConvexHull {
                return Vec::from_iter(of_faces(model.triangles(matrix), fit));
            }
            let mut hulls = Vec::new();
            for part in model.parts() {
                hulls.extend(of_faces(transformed(part.mesh.triangles(), matrix * part.matrix), fit));
            }
            hulls
        })
    }

    fn of_quad(&self, quad: &Quad, matrix: &DAffine3, fit: Fit) -> Vec<Placed> {
        let [a, b, c, d] = quad.vertices(matrix);
        if quad.billboard != Billboard::Off {
            let Some(bounds) = Aabb::around([a, b, c, d]).non_empty() else { return Vec::new() };
            let half = (bounds.size() / 2.0).as_vec3().max(Vec3::splat(THINNEST));
            return vec![Placed::upright(SharedShape::cylinder(half.y, half.x.max(half.z) * 0.75), bounds.centre())];
        }
        self.shared(Source::Quad, &DAffine3::from_cols(a, b, c, d), fit, |corners| {
            let DMat3 { x_axis: a, y_axis: b, z_axis: c } = corners.matrix3;
            let d = corners.translation;
            Vec::from_iter(of_faces([[a, b, d], [b, c, d]].into_iter(), fit))
        })
    }

    /// All of its surface counts, whether it is drawn or clear.
    fn of_solid(&self, solid: &Solid, built: &BuiltSolid, matrix: &DAffine3, fit: Fit) -> Vec<Placed> {
        let Ok(shape) = &built.shape else { return Vec::new() };
        if built.is_cutter {
            return Vec::new();
        }
        if built.is_carved {
            let drawn = built.model.iter().flat_map(|model| model.triangles(*matrix));
            let clear = transformed(built.clear_triangles.iter().copied(), *matrix);
            return Vec::from_iter(of_faces(drawn.chain(clear), fit));
        }
        let is_primitive = matches!(fit, Fit::Box | Fit::Capsule);
        if !is_primitive && let Some(exact) = exact(solid, matrix) {
            return vec![exact];
        }
        let is_concave = matches!(solid.shape, SolidShape::Stairs | SolidShape::Arch);
        let fit = if is_concave || is_primitive { fit } else { Fit::ConvexHull };
        let make = |matrix: DAffine3| {
            let triangles = shape.triangles().into_iter().map(|(_, corners)| corners.map(|index| shape.points[index]));
            Vec::from_iter(of_faces(transformed(triangles, matrix), fit))
        };
        if solid.shape == SolidShape::Convex {
            return make(*matrix);
        }
        let Solid { size, sides, steps, thickness, .. } = *solid;
        let numbers = [size.x, size.y, size.z, sides, steps.unwrap_or(0.0), thickness];
        self.shared(Source::Solid(solid.shape, numbers.map(f64::to_bits)), matrix, fit, make)
    }
}

fn transformed(triangles: impl Iterator<Item = [DVec3; 3]>, matrix: DAffine3) -> impl Iterator<Item = [DVec3; 3]> {
    triangles.map(move |corners| corners.map(|corner| matrix.transform_point3(corner)))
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
    Some(Placed { shape, centre, rotation })
}

fn of_faces(triangles: impl Iterator<Item = [DVec3; 3]>, fit: Fit) -> Option<Placed> {
    let has_area = |[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).length_squared() > 1e-18;
    let corners: Vec<_> = triangles.filter(has_area).flatten().collect();
    // Measured from its own middle, a mesh that is far from its origin keeps its precision.
    let bounds = Aabb::around(corners.iter().copied()).non_empty().filter(|bounds| bounds.radius() < 1e9)?;
    let corners: Vec<_> = corners.into_iter().map(|corner| (corner - bounds.centre()).as_vec3()).collect();
    let shape = match fit {
        Fit::ConvexHull | Fit::WholeHull => hull_of(&corners, (bounds.size() / 2.0).as_vec3()),
        Fit::Box | Fit::Capsule => primitive((bounds.size() / 2.0).as_vec3(), fit),
        Fit::Triangles => {
            let count = corners.len() as u32 / 3;
            let triangles = (0..count).map(|index| [0, 1, 2].map(|corner| index * 3 + corner)).collect();
            SharedShape::trimesh_with_flags(corners, triangles, TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED).ok()?
        }
    };
    Some(Placed::upright(shape, bounds.centre()))
}

/// A box of this half size, or a capsule along its longest side that is as thick as the next longest.
fn primitive(half: Vec3, fit: Fit) -> SharedShape {
    let half = half.max(Vec3::splat(THINNEST));
    if fit == Fit::Box {
        return SharedShape::cuboid(half.x, half.y, half.z);
    }
    let axis = Vec3::AXES[half.max_position()];
    let radius = (half * (1.0 - axis)).max_element();
    let end = axis * (half.max_element() - radius);
    SharedShape::capsule(-end, end, radius)
}

/// `corners` are those of at least one triangle, and `half` is the half size of their box.
fn hull_of(corners: &[Vec3], half: Vec3) -> SharedShape {
    let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or(Vec3::Y);
    let is_flat = corners.iter().all(|&corner| (corner - corners[0]).dot(normal).abs() < THINNEST / 10.0);
    let hull = if is_flat {
        let sides = |&corner: &Vec3| [corner + normal * THINNEST, corner - normal * THINNEST];
        SharedShape::convex_hull(&corners.iter().flat_map(sides).collect::<Vec<_>>())
    } else if half.min_element() > THINNEST {
        SharedShape::convex_hull(corners)
    } else {
        None
    };
    let half = half.max(Vec3::splat(THINNEST));
    hull.filter(|hull| hull.mass_properties(1.0).mass() > 1e-9)
        .unwrap_or_else(|| SharedShape::cuboid(half.x, half.y, half.z))
}
