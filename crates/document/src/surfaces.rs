//! The materials of faces, and how textures lie on them.

use anyhow::{Context, Result, ensure};
use glam::{DVec2, DVec3};
use softbox_geometry::{Alignment, Plane};
use softbox_scene::{AssetPath, FaceStyle, Material, Materials, Solid, TextureLock, TexturedQuad, tidy};

use crate::{Document, Key, Session};

/// What painting applies.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Brush {
    /// Empty for the default.
    pub material: String,
    /// One that was picked up, with the plane that it lies in.
    pub alignment: Option<(Alignment, Plane)>,
}

/// A face of a solid, in the world.
pub struct Surface {
    pub material: String,
    pub alignment: Alignment,
    /// Its normal is on the side that is seen, which for a cutter is the inside.
    pub plane: Plane,
    pub corners: Vec<DVec3>,
}

impl Document {
    /// The alignment is laid on the face, with P at the repeat that holds `near`, or else its middle.
    pub fn surface(&self, key: Key, face: usize, near: Option<DVec3>) -> Result<Surface> {
        self.surface_of(key, &self.solid(key)?.0, face, near)
    }

    fn surface_of(&self, key: Key, solid: &Solid, face: usize, near: Option<DVec3>) -> Result<Surface> {
        let (shape, world) = (solid.polyhedron()?, self.world_matrix(Some(key)));
        let face = shape.faces.get(face).context("the face is gone")?;
        let (material, plane) = (solid.material_of(face).to_owned(), face.plane.transformed(&world));
        let size = self
            .world
            .resource::<Materials>()
            .find(self.get(key), &material)
            .map_or(DVec2::ONE, |material| material.size);
        let corners: Vec<_> = shape.corners_of(face).into_iter().map(|corner| world.transform_point3(corner)).collect();
        let near = near.unwrap_or(corners.iter().sum::<DVec3>() / corners.len() as f64);
        let alignment = solid.alignment_of(face, &world, size, solid.cut).laid_on(plane, near);
        Ok(Surface { material, alignment, plane: if solid.cut { plane.flipped() } else { plane }, corners })
    }

    /// Gives a face of `solid` plane vectors of its own, unless it would lie that way without them.
    fn align(&self, key: Key, solid: &mut Solid, face: usize, alignment: Option<Alignment>) -> Result<()> {
        let name = solid.polyhedron()?.faces.get(face).context("the face is gone")?.name.clone();
        let style = solid.faces.entry(name.clone()).or_default();
        (style.corner, style.across, style.down) = (None, None, None);
        let Surface { alignment: usual, corners, .. } = self.surface_of(key, solid, face, None)?;
        let is_usual = |new: &Alignment| {
            let apart = |corner: DVec3| new.coordinates(corner) - usual.coordinates(corner);
            corners.iter().all(|&corner| apart(corner).abs_diff_eq(apart(corners[0]).round(), 1e-5))
        };
        if let Some(new) = alignment.filter(|new| !is_usual(new)) {
            let Alignment { corner, across, down } = new.transformed(&self.world_matrix(Some(key)).inverse());
            ensure!(
                across.cross(down).length() > 1e-8 && corner.is_finite(),
                "that would flatten the texture to a line"
            );
            let style = solid.faces.entry(name).or_default();
            [style.corner, style.across, style.down] =
                [corner, across, down].map(|vector| Some(tidy(vector, DVec3::ZERO)));
        }
        Ok(())
    }
}

impl Session {
    fn restyle(
        &mut self,
        verb: &str,
        keys: &[Key],
        change: impl Fn(&Document, Key, &mut Solid) -> Result<()>,
    ) -> Result<()> {
        let subject = self.subject_of(keys);
        self.edit(format!("{verb} {subject}"), |transaction| {
            for &key in keys {
                let Some(old) = transaction.document.get::<Solid>(key).cloned() else { continue };
                let mut new = old.clone();
                change(transaction.document, key, &mut new)?;
                new.faces.retain(|_, style| *style != FaceStyle::default());
                transaction.change(key, "solid", &old, &new)?;
            }
            Ok(None)
        })
    }

    /// A facet of a curve takes the whole curve along, unless the brush holds an alignment. That is folded onto the
    /// face, and the brush keeps the result, so that a texture can be carried round corner after corner.
    pub fn paint_face(&mut self, key: Key, face: usize, brush: &mut Brush) -> Result<()> {
        let Surface { plane, corners, .. } = self.document.surface(key, face, None)?;
        brush.alignment =
            brush.alignment.map(|(alignment, from)| (alignment.folded(from, plane).laid_on(plane, corners[0]), plane));
        self.restyle("Paint", &[key], |document, key, solid| {
            let painted = solid.polyhedron()?.faces.swap_remove(face);
            let name = painted.curve.filter(|_| brush.alignment.is_none()).map_or(painted.name.clone(), String::from);
            let is_within = |other: &str| other == name || (painted.curve == Some(&name) && other.starts_with(&name));
            solid.faces.iter_mut().filter(|(other, _)| is_within(other)).for_each(|(_, style)| style.material.clear());
            if solid.material_of(&painted) != brush.material {
                solid.faces.entry(name).or_default().material = Material::name_or_default(&brush.material).into();
            }
            brush.alignment.map_or(Ok(()), |(alignment, _)| document.align(key, solid, face, Some(alignment)))
        })
    }

    /// Gives every face of these solids and quads a material.
    pub fn paint_whole(&mut self, keys: &[Key], material: &str) -> Result<()> {
        let subject = self.subject_of(keys);
        self.edit(format!("Paint {subject}"), |transaction| {
            for &key in keys {
                if let Some(old) = transaction.document.get::<Solid>(key).cloned() {
                    let mut new = Solid { material: material.into(), ..old.clone() };
                    new.faces.values_mut().for_each(|style| style.material.clear());
                    new.faces.retain(|_, style| *style != FaceStyle::default());
                    transaction.change(key, "solid", &old, &new)?;
                }
                if transaction.document.get::<TexturedQuad>(key).is_some() {
                    let name = Material::name_or_default(material);
                    transaction.put(key, &["textured_quad", "material"], Some(name.into()))?;
                }
            }
            Ok(None)
        })
    }

    /// `alignment` is in the world. Without one, the face lines up with the grid again.
    pub fn align_face(&mut self, key: Key, face: usize, alignment: Option<Alignment>) -> Result<()> {
        self.restyle("Align a texture of", &[key], |document, key, solid| document.align(key, solid, face, alignment))
    }

    /// Turning it on leaves the textures of the selected solids, and of those under them, where they are.
    pub fn lock_textures(&mut self, is_on: bool) -> Result<()> {
        let keys = self.keys_with_descendants();
        self.restyle(
            if is_on { "Lock the textures of" } else { "Unlock the textures of" },
            &keys,
            |document, key, solid| {
                solid.texture_lock = is_on
                    .then(|| solid.texture_lock.unwrap_or_else(|| TextureLock::at(&document.world_matrix(Some(key)))));
                Ok(())
            },
        )
    }

    /// The name of a material with this texture. One is added if there is none.
    pub fn material_with(&mut self, texture: AssetPath) -> Result<String> {
        let mut all = self.document.world.resource::<Materials>().clone();
        if let Some((name, _)) = all.materials.iter().find(|(_, material)| material.texture == texture) {
            return Ok(name.clone());
        }
        let names =
            std::iter::once(texture.stem().to_owned()).chain((2..).map(|number| format!("{}{number}", texture.stem())));
        let name = names.into_iter().find(|name| all.find(None, name).is_none()).unwrap_or_default();
        all.materials.insert(name.clone(), Material { texture, ..Material::default() });
        self.set_materials(&all).map(|()| name)
    }
}
