//! Turns one solid, and the cutters that reach it, into a mesh that equal solids share.

use std::{
    ops::Deref,
    sync::{Arc, OnceLock},
};

use bevy_ecs::entity::Entity;
use glam::{DAffine3, DVec2, DVec3, Vec3, Vec4};
use softbox_geometry::{CarvedTriangle, Face, carve};
use softbox_render::{self as render, Alpha, Facet, Mesh, Model, Part, TextureMapping, Wrap};

use crate::{
    AssetStore, Material, Materials, PrefabMaterials,
    solid::SmoothCurve,
    solid_cache::{ContentKey, PlacedSolid, Recipe},
};

const GHOST: Vec4 = Vec4::new(1.0, 0.25, 0.08, 0.14);

/// The face that a triangle lies in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FaceRef {
    /// The solid itself, or one of its cutters.
    pub entity: Entity,
    /// An index into the faces of that entity's shape.
    pub face: usize,
}

/// The face of each triangle of a solid's model, as a slice that is made when it is first read.
#[derive(Default)]
pub struct FaceRefs {
    pub(crate) mesh: Option<Arc<SolidMesh>>,
    /// The solid, and then its cutters.
    pub(crate) entities: Box<[Entity]>,
    listed: OnceLock<Box<[FaceRef]>>,
}

impl FaceRefs {
    pub(crate) fn new(mesh: Option<Arc<SolidMesh>>, entities: Box<[Entity]>) -> Self {
        Self { mesh, entities, listed: OnceLock::new() }
    }
}

impl Deref for FaceRefs {
    type Target = [FaceRef];

    fn deref(&self) -> &[FaceRef] {
        self.listed.get_or_init(|| {
            let mut listed = Vec::new();
            for run in self.mesh.iter().flat_map(|mesh| &mesh.runs) {
                let entity = self.entities[run.cutter.map_or(0, |cutter| cutter + 1)];
                listed.extend(std::iter::repeat_n(FaceRef { entity, face: run.face }, run.triangle_count));
            }
            listed.into()
        })
    }
}

/// Triangles of the mesh that follow each other and lie in one face.
struct FaceRun {
    cutter: Option<usize>,
    face: usize,
    triangle_count: usize,
}

/// What the cutters leave of a solid.
pub(crate) struct SolidMesh {
    pub key: ContentKey,
    pub is_plain: bool,
    pub is_carved: bool,
    /// The faces that are drawn. A cutter's are its ghost.
    pub model: Arc<Model>,
    /// The rest of its surface, in the space of the model.
    pub clear_triangles: Vec<[DVec3; 3]>,
    runs: Vec<FaceRun>,
    /// Keeps their addresses, which are in the key, from being used again.
    _prefab_materials: Vec<PrefabMaterials>,
}

impl SolidMesh {
    pub fn new(recipe: &Recipe, key: ContentKey, named: &Materials, store: &AssetStore) -> Self {
        let Recipe { own, cutters, .. } = recipe;
        let in_mesh = |placed: &PlacedSolid| placed.shape.base.transformed(&recipe.base_matrix(placed));
        let triangles = carve(&in_mesh(own), cutters.iter().map(in_mesh).collect());

        let to_model = own.matrix.inverse();
        let in_model = |triangle: &CarvedTriangle| triangle.corners.map(|corner| to_model.transform_point3(corner));
        let mut curves = foldhash::HashMap::default();
        let mut known = Vec::new();
        let mut materials = Vec::new();
        let mut drawn = Vec::new();
        let mut clear_triangles = Vec::new();
        for run in triangles.chunk_by(|a, b| (a.cutter, a.face) == (b.cutter, b.face)) {
            let CarvedTriangle { cutter, face, .. } = run[0];
            let source = cutter.map_or(own, |cutter| &cutters[cutter]);
            let (name, scope) = match source.solid.material_of(&source.shape.base.faces[face]) {
                "" => (own.solid.material.as_str(), own.materials),
                name => (name, source.materials),
            };
            let material = named.find(scope, name);
            if !own.solid.cut && material.as_ref().is_some_and(Material::is_invisible) {
                clear_triangles.extend(run.iter().map(in_model));
                continue;
            }
            let size = material.as_ref().map_or(DVec2::ONE, |material| material.size);
            let index = known.iter().position(|other| *other == material).unwrap_or(known.len());
            if index == known.len() {
                materials.push(if own.solid.cut {
                    render::Material { color: GHOST, alpha: Alpha::Blend, unlit: true, ..Default::default() }
                } else {
                    let name = Some(Material::name_or_default(name).into());
                    render::Material { name, ..Material::paint(material.as_ref(), store, Wrap::Repeat) }
                });
                known.push(material);
            }
            let mut facet = facet_of(recipe, source, run, index as u32, size);
            if let Some(curve) =
                curves.entry(cutter).or_insert_with(|| SmoothCurve::of(source.solid, &source.shape.base))
            {
                facet.corner_normals = corner_normals(recipe, source, curve, run);
            }
            drawn.push((facet, FaceRun { cutter, face, triangle_count: run.len() }));
        }
        drawn.sort_by_key(|(facet, _)| facet.material);
        let (facets, runs): (Vec<_>, Vec<_>) = drawn.into_iter().unzip();
        let parts = if facets.is_empty() {
            Vec::new()
        } else {
            let mesh = Arc::new(Mesh::of_facets(facets, &materials));
            vec![Part { name: "solid".into(), mesh, matrix: to_model, node: None }]
        };
        let role = if own.solid.cut { render::SolidRole::Cutter } else { render::SolidRole::Solid };
        let model = Model::new(materials, parts).into_solid(role, clear_triangles.clone());
        Self {
            key,
            is_plain: recipe.is_plain,
            is_carved: triangles.is_empty() || triangles.iter().any(|triangle| triangle.cutter.is_some()),
            model: Arc::new(model),
            clear_triangles,
            runs,
            _prefab_materials: cutters.iter().chain([own]).filter_map(|placed| placed.materials.cloned()).collect(),
        }
    }
}

/// `run` is what is left of one face of `source`. `size` is that of one repeat of its texture.
fn facet_of(recipe: &Recipe, source: &PlacedSolid, run: &[CarvedTriangle], material: u32, size: DVec2) -> Facet {
    let face = &source.shape.base.faces[run[0].face];
    let is_reversed = run[0].cutter.is_some();
    let triangles: Vec<_> = run.iter().map(|triangle| triangle.corners).collect();
    let mapping = if source.solid.is_texture_attached(face) {
        let to_world = recipe.to_world.unwrap_or(DAffine3::IDENTITY);
        let plane = face.plane.transformed(&DAffine3::from_scale(source.shape.scale));
        let sized_face = Face { plane, ..face.clone() };
        let alignment = source.solid.alignment_of(&sized_face, &(to_world * source.matrix), size, is_reversed);
        let corners: Vec<_> = triangles.iter().flatten().map(|&corner| to_world.transform_point3(corner)).collect();
        TextureMapping::Attached(alignment.coordinates_near_zero(&corners).as_chunks().0.to_vec())
    } else if face.curve.is_some() {
        TextureMapping::WorldOnCurve { size }
    } else {
        TextureMapping::World { size }
    };
    let outward = face.plane.transformed(&recipe.base_matrix(source)).normal;
    Facet {
        triangles,
        normal: if is_reversed { -outward } else { outward },
        corner_normals: Vec::new(),
        material,
        mapping,
    }
}

/// For what is left of one face of `source`. It is empty unless that is a facet of the curve.
fn corner_normals(
    recipe: &Recipe,
    source: &PlacedSolid,
    curve: &SmoothCurve,
    run: &[CarvedTriangle],
) -> Vec<[Vec3; 3]> {
    let face = &source.shape.base.faces[run[0].face];
    if face.curve.is_none() {
        return Vec::new();
    }
    let to_base = recipe.base_matrix(source).inverse();
    let for_normals = to_base.matrix3.transpose() * if run[0].cutter.is_some() { -1.0 } else { 1.0 };
    let normal_at =
        |corner| (for_normals * curve.normal_at(face, to_base.transform_point3(corner))).normalize_or_zero();
    run.iter().map(|triangle| triangle.corners.map(|corner| normal_at(corner).as_vec3())).collect()
}
