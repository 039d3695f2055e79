//! Finds the faces and entities to select: by plane, by solid and by material. What is locked or hidden is left out.

use std::collections::BTreeSet;

use anyhow::Result;
use bevy_ecs::entity::Entity;
use softbox_geometry::Plane;
use softbox_scene::{self as scene, Hidden, Locked, Material, NearestAbove, Solid, Solids, TexturedQuad};

use super::{FaceKey, StyledSolid};
use crate::{Document, Key, Session};

/// In metres. A face is in a plane if all its corners are this close to it.
const COPLANAR_TOLERANCE: f64 = 1e-3;

impl StyledSolid<'_> {
    /// A face, and the rest of its curve or the other treads of its staircase.
    pub(super) fn faces_joined_to(&self, index: usize) -> Result<Vec<usize>> {
        let face = self.face(index)?;
        let is_joined = |&other: &usize| {
            let other = &self.shape.faces[other];
            other.name == face.name || (face.curve.is_some() && other.curve == face.curve)
        };
        Ok((0..self.shape.faces.len()).filter(is_joined).collect())
    }

    /// The sides of a hole whose cutter has no material show that of the carved solid.
    fn faces_with(&self, material: &str) -> impl Iterator<Item = FaceKey> {
        let has_it = move |&index: &usize| {
            let own = self.solid.material_of(&self.shape.faces[index]);
            !(self.solid.cut && own.is_empty()) && Material::is_same_name(own, material)
        };
        (0..self.shape.faces.len()).filter(has_it).map(|face| FaceKey { key: self.key, face })
    }

    fn faces_in(&self, plane: Plane) -> impl Iterator<Item = FaceKey> {
        let outward = if self.solid.cut { -1.0 } else { 1.0 };
        let is_in_plane = move |&index: &usize| {
            let face = &self.shape.faces[index];
            let height = |&corner: &usize| plane.height_of(self.world.transform_point3(self.shape.points[corner]));
            let looks_same_way = face.plane.transformed(&self.world).normal.dot(plane.normal) * outward > 0.0;
            looks_same_way && face.corners.iter().all(|corner| height(corner).abs() < COPLANAR_TOLERANCE)
        };
        (0..self.shape.faces.len()).filter(is_in_plane).map(|face| FaceKey { key: self.key, face })
    }
}

impl Document {
    /// What a click on a face means: it, and the rest of its curve or the other treads of its staircase.
    pub fn faces_joined_to(&self, FaceKey { key, face }: FaceKey) -> Result<Vec<FaceKey>> {
        let indices = StyledSolid::new(self, key)?.faces_joined_to(face)?;
        Ok(indices.into_iter().map(|face| FaceKey { key, face }).collect())
    }

    pub(super) fn has_quad_with(&self, key: Key, material: &str) -> bool {
        let own = self.get::<TexturedQuad>(key).map_or("", |quad| &quad.material);
        !own.is_empty() && Material::is_same_name(own, material)
    }

    /// Some may be on no face, if each face has its own.
    fn materials_named_by(&self, key: Key) -> impl Iterator<Item = &str> {
        self.entity(key).into_iter().flat_map(|entity| self.materials_named_on(entity))
    }

    fn materials_named_on(&self, entity: Entity) -> impl Iterator<Item = &str> {
        let solid = self.world.get::<Solid>(entity);
        let whole = solid.filter(|solid| solid.has_own_material()).map(|solid| solid.material.as_str());
        let of_faces = solid.into_iter().flat_map(|solid| solid.faces.values()).map(|style| style.material.as_str());
        let of_quad = self.world.get::<TexturedQuad>(entity).map(|quad| quad.material.as_str());
        whole.into_iter().chain(of_faces.chain(of_quad).filter(|name| !name.is_empty()))
    }

    fn faces_with(&self, key: Key, material: &str) -> Vec<FaceKey> {
        if !self.materials_named_by(key).any(|name| Material::is_same_name(name, material)) {
            return Vec::new();
        }
        StyledSolid::new(self, key).map_or(Vec::new(), |styled| styled.faces_with(material).collect())
    }
}

impl Session {
    /// Those of the keys that are neither locked nor hidden.
    pub fn within_reach(&self, mut keys: Vec<Key>) -> Vec<Key> {
        let world = &self.document.world;
        let mut barred = NearestAbove::new(world, |above| above.contains::<Locked>() || above.contains::<Hidden>());
        keys.retain(|&key| {
            let entity = self.document.entity(key);
            entity.is_some_and(|entity| barred.of(entity).is_none() && !scene::is_out_of_view(world, entity))
        });
        keys
    }

    fn all_within_reach(&self) -> Vec<Key> {
        self.within_reach(self.document.entities().map(|(key, _)| key).collect())
    }

    pub(super) fn selection_or_scene(&self) -> Vec<Key> {
        if self.selection().is_empty() {
            self.all_within_reach()
        } else {
            self.within_reach(self.keys_with_descendants())
        }
    }

    pub(super) fn using_material(&self, mut keys: Vec<Key>, material: &str) -> Vec<Key> {
        let document = &self.document;
        keys.retain(|&key| document.has_quad_with(key, material) || !document.faces_with(key, material).is_empty());
        keys
    }

    /// The names of the materials in the selection, or in the scene if nothing is selected.
    pub fn materials_in_use(&self) -> BTreeSet<&str> {
        let keys = self.selection_or_scene().into_iter();
        keys.flat_map(|key| self.document.materials_named_by(key)).map(Material::name_or_default).collect()
    }

    /// How many instances of prefabs have a material in their files, where [`Self::replace_material`] does not reach.
    /// They are counted in the selection, or in the scene if nothing is selected.
    pub fn count_instances_with_material(&self, material: &str) -> usize {
        let document = &self.document;
        let has_it = |&entity: &Entity| {
            document.key(entity).is_none()
                && document.materials_named_on(entity).any(|name| Material::is_same_name(name, material))
        };
        let mut instances = BTreeSet::new();
        for key in self.selection_or_scene() {
            if document.entity(key).is_some_and(|entity| document.with_derived(entity).iter().any(has_it)) {
                instances.insert(document.instance_of(key));
            }
        }
        instances.len()
    }

    /// The solids that have a material on any face, and the quads that have it.
    pub fn entities_with_material(&self, material: &str) -> Vec<Key> {
        self.using_material(self.all_within_reach(), material)
    }

    /// Every face that has a material.
    pub fn faces_with_material(&self, material: &str) -> Vec<FaceKey> {
        self.all_within_reach().into_iter().flat_map(|key| self.document.faces_with(key, material)).collect()
    }

    /// The selected solids and quads, and those under them. A cutter counts only if it is selected itself.
    /// Wholly clear solids, such as a map's sky and triggers, count only if there is nothing else.
    pub fn paintable_selection(&self) -> Vec<Key> {
        let mut keys = self.within_reach(self.keys_with_descendants());
        keys.retain(|&key| match self.document.get::<Solid>(key) {
            Some(solid) => !solid.cut || self.selection().contains(key),
            None => self.document.get::<TexturedQuad>(key).is_some(),
        });
        if !keys.iter().all(|&key| self.is_wholly_clear(key)) {
            keys.retain(|&key| !self.is_wholly_clear(key));
        }
        keys
    }

    fn is_wholly_clear(&self, key: Key) -> bool {
        let solids = self.document.world.resource::<Solids>();
        let Some(built) = self.document.entity(key).and_then(|entity| solids.get(entity)) else { return false };
        !built.clear_triangles.is_empty() && built.model.as_ref().is_none_or(|model| model.triangle_count() == 0)
    }

    /// Every face of those of these entities that are solids.
    pub fn faces_of_solids(&self, keys: &[Key]) -> Vec<FaceKey> {
        let mut faces = Vec::new();
        for &key in keys {
            if let Ok((_, shape)) = self.document.solid(key) {
                faces.extend((0..shape.faces.len()).map(|face| FaceKey { key, face }));
            }
        }
        faces
    }

    /// Every face that lies in the plane of this one and looks the same way.
    pub fn faces_coplanar_with(&self, face: FaceKey) -> Result<Vec<FaceKey>> {
        let document = &self.document;
        let plane = document.surface(face.key, face.face, None)?.plane;
        let mut touching = Vec::new();
        for (entity, built) in document.world.resource::<Solids>().all() {
            let reach = plane.normal.abs().dot(built.bounds.size() / 2.0) + COPLANAR_TOLERANCE;
            if plane.height_of(built.bounds.centre()).abs() <= reach
                && let Some(key) = document.key(entity)
            {
                touching.push(key);
            }
        }
        let mut faces = Vec::new();
        for key in self.in_file_order(self.within_reach(touching)) {
            if let Ok(styled) = StyledSolid::new(document, key) {
                faces.extend(styled.faces_in(plane));
            }
        }
        Ok(faces)
    }
}
