//! Gives faces, solids and quads their materials.

use anyhow::{Result, ensure};
use softbox_geometry::{Alignment, Plane};
use softbox_scene::{Material, Solid, TexturedQuad};

use super::{FaceKey, Restyling, StyledSolid, Surface};
use crate::{Key, Session};

/// What painting applies.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Brush {
    /// Empty for the default.
    pub material: String,
    /// One that was picked up, with the plane that it lies in.
    pub alignment: Option<(Alignment, Plane)>,
}

/// Something that a stroke of the brush passes over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PaintTarget {
    /// One face. A facet of a curve takes the whole curve along, unless the brush holds an alignment.
    Face(FaceKey),
    /// A quad, or every face of a solid.
    Whole(Key),
}

impl PaintTarget {
    fn key(&self) -> Key {
        match *self {
            Self::Face(FaceKey { key, .. }) | Self::Whole(key) => key,
        }
    }
}

impl StyledSolid<'_> {
    /// Runs `paint`. Each aligned face then keeps its offset, scale and angle, so a texture of another size is not
    /// squeezed into the repeat of the last.
    fn repaint(&mut self, paint: impl FnOnce(&mut Self)) -> Result<()> {
        let mut aligned = Vec::new();
        for (index, face) in self.shape.faces.iter().enumerate() {
            if self.solid.is_aligned(face) {
                aligned.push((index, self.surface(index, None)?));
            }
        }
        paint(self);
        for (index, before) in aligned {
            let size = self.surface(index, None)?.size;
            if size != before.size {
                self.align(index, Some(before.alignment_for(before.placement().mapping(size))))?;
            }
        }
        Ok(())
    }

    /// Paints the face or the curve of this name.
    fn set_material(&mut self, name: &str, material: &str) {
        let faces = &self.shape.faces;
        let mut painted = faces.iter().filter(|face| face.name == name || face.curve == Some(name)).peekable();
        let Some(&first) = painted.peek() else { return };
        for other in painted.map(|face| face.name.as_str()).chain([name]) {
            if let Some(style) = self.solid.faces.get_mut(other) {
                style.material.clear();
            }
        }
        let inherited = self.solid.material_of(first);
        if (self.solid.cut && inherited.is_empty()) || !Material::is_same_name(inherited, material) {
            self.solid.faces.entry(name.into()).or_default().material = Material::name_or_default(material).into();
        }
    }

    fn wrap_curve(&mut self) {
        self.solid.wrap |= self.solid.shape.can_wrap();
    }

    /// A curve is painted as one if all its facets are among the faces.
    fn paint_faces(&mut self, indices: &[usize], material: &str) -> Result<()> {
        let faces = &self.shape.faces;
        let is_curve_whole = (0..faces.len()).all(|index| faces[index].curve.is_none() || indices.contains(&index));
        let mut names = Vec::new();
        let mut has_curve = false;
        for &index in indices {
            let face = self.face(index)?;
            match face.curve {
                Some(curve) if is_curve_whole => {
                    has_curve = true;
                    names.push(curve.to_owned());
                }
                _ => names.push(face.name.clone()),
            }
        }
        names.dedup();
        self.repaint(|styled| {
            for name in &names {
                styled.set_material(name, material);
            }
        })?;
        if has_curve {
            self.wrap_curve();
        }
        Ok(())
    }

    /// The brush's alignment is folded onto the face, and the brush keeps the result, so that a texture can be carried
    /// round corner after corner.
    fn paint_face(&mut self, index: usize, brush: &mut Brush) -> Result<()> {
        let Some((alignment, from)) = brush.alignment else {
            return self.paint_faces(&self.faces_joined_to(index)?, &brush.material);
        };
        let Surface { plane, corners, .. } = self.surface(index, None)?;
        let alignment = alignment.folded(from, plane).laid_on(plane, corners[0]);
        brush.alignment = Some((alignment, plane));
        let name = self.face(index)?.name.clone();
        self.set_material(&name, &brush.material);
        self.align(index, Some(alignment))
    }

    fn paint_whole(&mut self, material: &str) -> Result<()> {
        self.repaint(|styled| {
            styled.solid.material =
                if styled.solid.cut { Material::name_or_default(material) } else { material }.into();
            for style in styled.solid.faces.values_mut() {
                style.material.clear();
            }
        })?;
        self.wrap_curve();
        Ok(())
    }

    fn replace_material(&mut self, old: &str, new: &str) -> Result<()> {
        self.repaint(|styled| {
            let solid = &mut styled.solid;
            if solid.has_own_material() && Material::is_same_name(&solid.material, old) {
                solid.material = if solid.cut { Material::name_or_default(new) } else { new }.into();
            }
            for style in solid.faces.values_mut() {
                if !style.material.is_empty() && Material::is_same_name(&style.material, old) {
                    style.material = Material::name_or_default(new).into();
                }
            }
        })
    }
}

impl Restyling<'_> {
    fn paint_whole(&mut self, key: Key, material: &str) -> Result<()> {
        if self.document.get::<Solid>(key).is_some() {
            self.solid(key)?.paint_whole(material)?;
        }
        if self.document.get::<TexturedQuad>(key).is_some() {
            self.quads.insert(key, Material::name_or_default(material).into());
        }
        Ok(())
    }
}

impl Session {
    /// Paints each target in turn, as one step. The brush is left as the last face leaves it.
    pub fn paint_stroke(&mut self, targets: &[PaintTarget], brush: &mut Brush) -> Result<()> {
        let label = format!("Paint {}", self.subject_of_all(targets.iter().map(PaintTarget::key)));
        self.restyle(label, |restyling| {
            for &target in targets {
                match target {
                    PaintTarget::Face(FaceKey { key, face }) => restyling.solid(key)?.paint_face(face, brush)?,
                    PaintTarget::Whole(key) => restyling.paint_whole(key, &brush.material)?,
                }
            }
            Ok(())
        })
    }

    /// A stroke over one face.
    pub fn paint_face(&mut self, key: Key, face: usize, brush: &mut Brush) -> Result<()> {
        self.paint_stroke(&[PaintTarget::Face(FaceKey { key, face })], brush)
    }

    /// Gives every face of these solids and quads a material.
    pub fn paint_whole(&mut self, keys: &[Key], material: &str) -> Result<()> {
        let targets: Vec<_> = keys.iter().copied().map(PaintTarget::Whole).collect();
        self.paint_stroke(&targets, &mut Brush { material: material.into(), alignment: None })
    }

    /// Gives just these faces a material.
    pub fn paint_faces(&mut self, faces: &[FaceKey], material: &str) -> Result<()> {
        let mut faces = faces.to_vec();
        faces.sort_unstable();
        let label = format!("Paint {}", self.subject_of_all(faces.iter().map(|face| face.key)));
        self.restyle(label, |restyling| {
            for of_solid in faces.chunk_by(|a, b| a.key == b.key) {
                let indices: Vec<_> = of_solid.iter().map(|face| face.face).collect();
                restyling.solid(of_solid[0].key)?.paint_faces(&indices, material)?;
            }
            Ok(())
        })
    }

    /// Gives `new` to whatever has the material `old`, within the selection, or in the scene if nothing is selected.
    /// Returns how many entities had it.
    pub fn replace_material(&mut self, old: &str, new: &str) -> Result<usize> {
        let keys = self.using_material(self.selection_or_scene(), old);
        let [old_name, new_name] = [old, new].map(Material::name_or_default);
        ensure!(!keys.is_empty(), "nothing there that can be painted has the material `{old_name}`");
        self.restyle(format!("Replace {old_name} with {new_name}"), |restyling| {
            for &key in &keys {
                if restyling.document.get::<Solid>(key).is_some() {
                    restyling.solid(key)?.replace_material(old, new)?;
                }
                if restyling.document.has_quad_with(key, old) {
                    restyling.quads.insert(key, new_name.into());
                }
            }
            Ok(())
        })?;
        Ok(keys.len())
    }
}
