//! What a solid's mesh depends on. Where the solid stands is almost never part of that, so moving it keeps its mesh.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};

use super::{
    content_cache::ContentKey,
    shared_shape::{SharedShape, add_base},
};
use crate::{PrefabMaterials, Solid};

/// A solid or a cutter, and the matrix that places it.
#[derive(Clone, Copy)]
pub(crate) struct PlacedSolid<'a> {
    pub solid: &'a Solid,
    pub shape: &'a SharedShape,
    pub matrix: DAffine3,
    pub materials: Option<&'a PrefabMaterials>,
}

/// A solid and its cutters, placed in the space of its mesh.
pub(crate) struct Recipe<'a> {
    pub own: PlacedSolid<'a>,
    pub cutters: Vec<PlacedSolid<'a>>,
    /// From the mesh to the world, in the rare case that textures which are attached to it depend on that.
    pub to_world: Option<DAffine3>,
    /// Whether the mesh is the shape's base as it is, which serves for any size and place.
    pub is_plain: bool,
}

impl<'a> Recipe<'a> {
    /// Both are placed in the world.
    pub fn new(own: PlacedSolid<'a>, mut cutters: Vec<PlacedSolid<'a>>) -> Self {
        let solids = || cutters.iter().chain([&own]).map(|placed| placed.solid);
        let has_attached_textures = solids().any(Solid::has_attached_textures);
        if cutters.is_empty() && !has_attached_textures {
            return Self {
                own: PlacedSolid { matrix: DAffine3::IDENTITY, ..own },
                cutters,
                to_world: None,
                is_plain: true,
            };
        }

        // Carving is done at true size but along the solid's own axes, where its faces are square to them.
        let lengths = [0, 1, 2].map(|axis| own.matrix.matrix3.col(axis).length());
        let stretch = DAffine3::from_scale(lengths.map(|length| without_noise(DVec3::splat(length)).x).into());
        let to_world = own.matrix * stretch.inverse();
        let depends_on_world =
            solids().any(Solid::has_half_attached_textures) || has_attached_textures && !is_rotation(to_world.matrix3);
        let from_world = to_world.inverse();
        for cutter in &mut cutters {
            let DAffine3 { matrix3, translation } = from_world * cutter.matrix;
            let [x, y, z] = [0, 1, 2].map(|axis| without_noise(matrix3.col(axis)));
            cutter.matrix = DAffine3::from_cols(x, y, z, (translation * 1e9).round() / 1e9);
        }
        let own = PlacedSolid { matrix: stretch, ..own };
        Self { own, cutters, to_world: depends_on_world.then_some(to_world), is_plain: false }
    }

    /// What stretches the model to the solid's size.
    pub fn model_scale(&self) -> DVec3 {
        if self.is_plain { self.own.shape.scale } else { DVec3::ONE }
    }

    /// From the base of the solid's shape, or of a cutter's, to the mesh.
    pub fn base_matrix(&self, placed: &PlacedSolid) -> DAffine3 {
        if self.is_plain { DAffine3::IDENTITY } else { placed.shape.base_matrix(&placed.matrix) }
    }

    /// Equal for recipes that give equal meshes. `style_serial` stands for the scene's materials.
    pub fn key(&self, style_serial: usize) -> ContentKey {
        let mut key = ContentKey::default();
        key.add_count(style_serial);
        key.add_flag(self.is_plain);
        key.add_flag(self.to_world.is_some());
        if let Some(to_world) = self.to_world {
            key.add_numbers(&to_world.to_cols_array());
        }
        for placed in [&self.own].into_iter().chain(&self.cutters) {
            add_base(&mut key, placed.solid);
            add_style(&mut key, placed);
            if !self.is_plain {
                key.add_numbers(&placed.shape.scale.to_array());
                key.add_numbers(&placed.matrix.to_cols_array());
            }
        }
        key
    }
}

fn add_style(key: &mut ContentKey, placed: &PlacedSolid) {
    // With no `..`, a new field must be given its place in the key.
    let Solid {
        cut,
        material,
        faces,
        texture_lock,
        wrap,
        shape: _,
        size: _,
        steps: _,
        sides: _,
        smooth: _,
        thickness: _,
        points: _,
        cut_sets: _,
    } = placed.solid;
    key.add_flag(*cut);
    key.add_flag(*wrap);
    key.add_flag(placed.solid.is_smooth());
    key.add_text(material);
    key.add_count(placed.materials.map_or(0, |materials| Arc::as_ptr(&materials.0) as usize));
    let add_vector = |key: &mut ContentKey, vector: Option<DVec3>| {
        key.add_flag(vector.is_some());
        if let Some(vector) = vector {
            key.add_numbers(&vector.to_array());
        }
    };
    add_vector(key, texture_lock.map(|lock| lock.translate));
    add_vector(key, texture_lock.map(|lock| lock.rotate));
    key.add_count(faces.len());
    for (name, style) in faces {
        key.add_text(name);
        key.add_text(&style.material);
        for vector in style.vectors() {
            add_vector(key, vector);
        }
    }
}

fn is_rotation(matrix: DMat3) -> bool {
    matrix.determinant() > 0.0 && (matrix.transpose() * matrix).abs_diff_eq(DMat3::IDENTITY, 1e-9)
}

/// To twelve digits of its largest part. Going to the world and back leaves noise that differs from place to place.
fn without_noise(vector: DVec3) -> DVec3 {
    let scale = libm::exp10(12.0 - libm::round(libm::log10(vector.abs().max_element())));
    let rounded = (vector * scale).round() / scale;
    if rounded.is_finite() { rounded } else { vector }
}
