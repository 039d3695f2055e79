//! Turns one solid, and the cutters that reach it, into a model.

use std::sync::Arc;

use bevy_ecs::entity::Entity;
use glam::{DAffine3, DVec2, DVec3, Vec4};
use softbox_geometry::{Polyhedron, carve};
use softbox_render::{self as render, Alpha, Mesh, Model, Part, Surface};

use crate::{AssetStore, Material, Materials, PrefabMaterials, Solid};

/// A solid at its place in the world.
#[derive(Clone, Copy)]
pub struct PlacedSolid<'a> {
    pub entity: Entity,
    pub solid: &'a Solid,
    pub shape: &'a Polyhedron,
    pub world: &'a DAffine3,
    pub materials: Option<&'a PrefabMaterials>,
}

/// The face that a triangle lies in. The entity is the solid itself, or one of its cutters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FaceRef {
    pub entity: Entity,
    pub face: usize,
}

/// Corners are rounded to f32 in the world rather than in the solid. So faces of different solids that are in one
/// plane stay in it, and do not flicker. They are measured from a multiple of this, in metres.
const REGION: f64 = 512.0;

const GHOST: Vec4 = Vec4::new(1.0, 0.25, 0.08, 0.14);

/// What the cutters leave of a solid.
pub struct SolidMesh {
    /// The faces that are drawn. A cutter's model is its ghost.
    pub model: Model,
    /// One for each of the model's triangles.
    pub faces: Vec<FaceRef>,
    /// The rest of its surface, in the entity's space.
    pub clear_triangles: Vec<[DVec3; 3]>,
    pub is_carved: bool,
}

pub fn solid_mesh(own: PlacedSolid, cutters: &[PlacedSolid], named: &Materials, store: &AssetStore) -> SolidMesh {
    // Carving is done at true size but along the solid's own axes, where its faces are square to them.
    let stretch = DAffine3::from_scale(DVec3::from([0, 1, 2].map(|axis| own.world.matrix3.col(axis).length())));
    let (to_world, to_own) = (own.world * stretch.inverse(), stretch * own.world.inverse());
    let holes = cutters.iter().map(|cutter| cutter.shape.transformed(&(to_own * cutter.world)));
    let triangles = carve(&own.shape.transformed(&stretch), holes.collect());
    let is_carved = triangles.is_empty() || triangles.iter().any(|triangle| triangle.cutter.is_some());

    let (origin, is_mirrored) =
        ((own.world.translation / REGION).round() * REGION, to_world.matrix3.determinant() < 0.0);
    let (mut surfaces, mut materials, mut known, mut faces) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut clear_triangles = Vec::new();
    for run in triangles.chunk_by(|a, b| (a.cutter, a.face) == (b.cutter, b.face)) {
        let source = run[0].cutter.map_or(own, |cutter| cutters[cutter]);
        let face = &source.shape.faces[run[0].face];
        let (name, scope) = match source.solid.material_of(face) {
            "" => (own.solid.material.as_str(), own.materials),
            name => (name, source.materials),
        };
        let material = named.find(scope, name);
        if !own.solid.cut && material.as_ref().is_some_and(Material::is_invisible) {
            let unstretch = stretch.inverse();
            for triangle in run {
                clear_triangles.push(triangle.corners.map(|corner| unstretch.transform_point3(corner)));
            }
            continue;
        }
        let size = material.as_ref().map_or(DVec2::ONE, |material| material.size);
        let index = known.iter().position(|other| *other == material).unwrap_or_else(|| {
            let ghost = render::Material { color: GHOST, alpha: Alpha::Blend, unlit: true, ..Default::default() };
            let name = Some(Material::name_or_default(name).into());
            materials.push(if own.solid.cut {
                ghost
            } else {
                render::Material { name, ..Material::paint(material.as_ref(), store) }
            });
            known.push(material);
            known.len() - 1
        });

        let alignment = source.solid.alignment_of(face, source.world, size, run[0].cutter.is_some());
        let order = if is_mirrored { [0, 2, 1] } else { [0, 1, 2] };
        let corners: Vec<_> =
            run.iter().flat_map(|triangle| order.map(|k| to_world.transform_point3(triangle.corners[k]))).collect();
        let repeats = alignment.coordinates(corners[0]).floor();
        surfaces.push(Surface {
            positions: corners.iter().map(|&corner| (corner - origin).as_vec3()).collect(),
            uvs: corners.iter().map(|&corner| (alignment.coordinates(corner) - repeats).as_vec2()).collect(),
            triangles: (0..run.len() as u32).map(|triangle| [0, 1, 2].map(|k| triangle * 3 + k)).collect(),
            material: index as u32,
            ..Surface::default()
        });
        faces.extend(run.iter().map(|triangle| FaceRef { entity: source.entity, face: triangle.face }));
    }
    let (mesh, matrix) =
        (Arc::new(Mesh::new(surfaces, &materials)), own.world.inverse() * DAffine3::from_translation(origin));
    let parts = (!faces.is_empty()).then(|| Part { name: "solid".into(), mesh, matrix, node: None });
    SolidMesh { model: Model::new(materials, parts.into_iter().collect()), faces, clear_triangles, is_carved }
}
