//! Triangles as they were given. What drawing needs is derived from them when it is first wanted.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use softbox_geometry::Aabb;

use super::{facet::Facet, packet::Packets};
use crate::{
    Deformation, Joint, Material, Node, Pose,
    lazy::get_or_build,
    skinning::rig::{Rig, joint_matrices},
};

/// Triangles that share a material. Each vertex attribute is empty or as long as `positions`.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    /// Of each vertex.
    pub positions: Vec<Vec3>,
    /// Without normals, faces are shaded flat.
    pub normals: Vec<Vec3>,
    /// Texture coordinates, from the top left.
    pub uvs: Vec<Vec2>,
    /// Further sets of texture coordinates, for maps that do not lie where the base colour's texture does.
    pub more_uvs: Vec<Vec<Vec2>>,
    /// For a normal map, as glTF has them: the way that u grows, and then 1 or −1 for the bitangent's side.
    /// Without them, each face's follow from its texture coordinates.
    pub tangents: Vec<Vec4>,
    /// Linear red, green and blue, then alpha.
    pub colors: Vec<Vec4>,
    /// Counter-clockwise from the front. Every index is in range.
    pub triangles: Vec<[u32; 3]>,
    /// An index into the model's materials.
    pub material: u32,
    /// Only [`Mesh::rigged`] reads it.
    pub deformation: Deformation,
}

impl Surface {
    /// The texture coordinates that a [`Map`](crate::Map) with this `uv_set` uses.
    pub fn uv_set(&self, set: u8) -> &[Vec2] {
        usize::from(set).checked_sub(1).and_then(|index| self.more_uvs.get(index)).unwrap_or(&self.uvs)
    }

    pub(crate) fn is_finite(&self, triangle: &[u32; 3]) -> bool {
        triangle.iter().all(|&vertex| self.positions[vertex as usize].is_finite())
    }

    fn finite_triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        let all = self.triangles.iter().map(|corners| corners.map(|index| self.positions[index as usize].as_dvec3()));
        all.filter(|corners| corners.iter().all(|corner| corner.is_finite()))
    }
}

/// Triangles that any number of models can share.
///
/// ```
/// use glam::{DVec3, Vec3};
/// use softbox_render::{Material, Mesh, Surface};
///
/// let positions = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
/// let surface = Surface { positions, triangles: vec![[0, 1, 2]], ..Surface::default() };
/// let mesh = Mesh::new(vec![surface], &[Material::default()]);
/// assert_eq!(mesh.bounds().max, DVec3::new(1.0, 1.0, 0.0));
/// ```
pub struct Mesh {
    source: Source,
    bounds: Aabb,
    triangle_count: usize,
    /// The packets are relative to this, so that a mesh far from its origin does not shake.
    pub(crate) origin: DVec3,
    packets: OnceLock<Packets>,
    rig: Option<Box<Rig>>,
}

enum Source {
    Surfaces {
        surfaces: Vec<Surface>,
        /// One for each surface.
        materials: Vec<Material>,
    },
    Facets {
        facets: Arc<[Facet]>,
        materials: Arc<[Material]>,
        /// Where the mesh stands, for the texture coordinates of `surfaces`.
        to_world: DAffine3,
        surfaces: OnceLock<Vec<Surface>>,
    },
}

impl Mesh {
    /// `materials` are those of the model that will hold this mesh.
    pub fn new(surfaces: Vec<Surface>, materials: &[Material]) -> Self {
        let boxes = surfaces.par_iter().map(|surface| Aabb::around(surface.finite_triangles().flatten()));
        let bounds = boxes.reduce(|| Aabb::EMPTY, Aabb::union);
        let triangle_count = surfaces.iter().map(|surface| surface.triangles.len()).sum();
        let materials = materials_of(&surfaces, materials);
        Self::of_source(Source::Surfaces { surfaces, materials }, bounds, triangle_count)
    }

    /// A mesh that a [`Pose`] can skin and morph, from surfaces in the bind pose. `joints` is empty if it only morphs.
    ///
    /// Without a pose it is an ordinary mesh, as the model's `nodes` and these weights leave it at rest.
    pub fn rigged(
        surfaces: Vec<Surface>,
        materials: &[Material],
        joints: Arc<[Joint]>,
        nodes: &[Node],
        morph_weights: &[f32],
    ) -> Self {
        let at_rest = Vec::from_iter(joint_matrices(&joints, nodes, &Pose::default()));
        let own_materials = materials_of(&surfaces, materials);
        let rig = Rig::new(surfaces, own_materials, joints);
        let mesh = Self::new(rig.deformed(&at_rest, morph_weights), materials);
        Self { rig: Some(Box::new(rig)), ..mesh }
    }

    /// Those of its skin, if it has one. They alone place it in a pose, whatever the matrix of its own node is.
    pub fn joints(&self) -> &[Joint] {
        self.rig.as_ref().map_or(&[], |rig| &rig.joints)
    }

    #[inline(always)]
    pub(crate) fn rig(&self) -> Option<&Rig> {
        self.rig.as_deref()
    }

    /// The mesh of a solid. Facets that follow each other and have one material make one surface.
    pub fn of_facets(facets: Vec<Facet>, materials: &[Material]) -> Self {
        let bounds = Aabb::around(facets.iter().flat_map(|facet| &facet.triangles).flatten().copied());
        let triangle_count = facets.iter().map(|facet| facet.triangles.len()).sum();
        let source = Source::Facets {
            facets: facets.into(),
            materials: materials.into(),
            to_world: DAffine3::IDENTITY,
            surfaces: OnceLock::new(),
        };
        Self::of_source(source, bounds, triangle_count)
    }

    fn of_source(source: Source, bounds: Aabb, triangle_count: usize) -> Self {
        // Only where the subtraction is exact: on an axis along which the mesh is far from 0.
        let is_far = bounds.centre().abs().cmpgt(bounds.size() * 4.0);
        let origin = DVec3::select(is_far, bounds.centre(), DVec3::ZERO).as_vec3().as_dvec3();
        Self { source, bounds, triangle_count, origin, packets: OnceLock::new(), rig: None }
    }

    /// The same mesh, whose [`Self::surfaces`] have the texture coordinates that it is drawn with at `to_world`.
    /// That differs only for facets, and copies none of them.
    pub fn textured_at(self: &Arc<Self>, to_world: DAffine3) -> Arc<Self> {
        let Source::Facets { facets, materials, .. } = &self.source else { return self.clone() };
        let source = Source::Facets {
            facets: facets.clone(),
            materials: materials.clone(),
            to_world,
            surfaces: OnceLock::new(),
        };
        Arc::new(Self::of_source(source, self.bounds, self.triangle_count))
    }

    /// Whether both come from one call of [`Self::of_facets`].
    pub fn shares_facets_with(&self, other: &Self) -> bool {
        match (&self.source, &other.source) {
            (Source::Facets { facets: own, .. }, Source::Facets { facets: others, .. }) => Arc::ptr_eq(own, others),
            _ => false,
        }
    }

    /// Its triangles with all their attributes.
    pub fn surfaces(&self) -> &[Surface] {
        match &self.source {
            Source::Surfaces { surfaces, .. } => surfaces,
            Source::Facets { facets, to_world, surfaces, .. } => surfaces.get_or_init(|| surfaces_of(facets, to_world)),
        }
    }

    /// The box around [`Self::triangles`].
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// Those that are finite.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        let (surfaces, facets): (&[Surface], &[Facet]) = match &self.source {
            Source::Surfaces { surfaces, .. } => (surfaces, &[]),
            Source::Facets { facets, .. } => (&[], facets),
        };
        let of_facets = facets.iter().flat_map(|facet| facet.triangles.iter().copied());
        surfaces.iter().flat_map(Surface::finite_triangles).chain(of_facets)
    }

    /// With those that are not finite.
    pub fn triangle_count(&self) -> usize {
        self.triangle_count
    }

    /// None unless it is a solid's.
    pub(crate) fn facets(&self) -> &[Facet] {
        match &self.source {
            Source::Facets { facets, .. } => facets,
            Source::Surfaces { .. } => &[],
        }
    }

    pub(crate) fn has_packets(&self) -> bool {
        self.packets.get().is_some()
    }

    #[inline(always)]
    pub(crate) fn packets(&self) -> &Packets {
        get_or_build(&self.packets, || match &self.source {
            Source::Surfaces { surfaces, materials } => Packets::of_surfaces(surfaces, materials, self.origin),
            Source::Facets { facets, materials, .. } => Packets::of_facets(facets, materials, self.origin),
        })
    }
}

/// One for each surface, from those of the model.
fn materials_of(surfaces: &[Surface], materials: &[Material]) -> Vec<Material> {
    surfaces.iter().map(|surface| materials.get(surface.material as usize).cloned().unwrap_or_default()).collect()
}

fn surfaces_of(facets: &[Facet], to_world: &DAffine3) -> Vec<Surface> {
    let mut surfaces = Vec::new();
    for run in facets.chunk_by(|a, b| a.material == b.material) {
        let mut surface = Surface { material: run[0].material, ..Surface::default() };
        for facet in run {
            facet.add_to(&mut surface, DVec3::ZERO, facet.uvs_at(to_world));
        }
        surfaces.push(surface);
    }
    surfaces
}
