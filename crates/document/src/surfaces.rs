//! The materials of faces, and how textures lie on them.

mod aligning;
mod choosing;
mod materials;
mod painting;
mod placement;
mod texture_sets;

use std::collections::{BTreeMap, btree_map::Entry};

use anyhow::{Context, Result, ensure};
use glam::{DAffine2, DAffine3, DVec2, DVec3};
use softbox_geometry::{Alignment, Face, Plane, Polyhedron};
use softbox_scene::{FaceStyle, Materials, Solid, TextureLock, tidy};

pub use self::{
    aligning::{FaceGrouping, TextureAxes, TextureEdit, TextureSide},
    painting::{Brush, PaintTarget},
    placement::TexturePlacement,
};
use crate::{Document, Key, Session};

/// Names a face of a solid, for as long as the solid keeps its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FaceKey {
    /// The solid.
    pub key: Key,
    /// An index into the faces of its shape.
    pub face: usize,
}

/// A face of a solid, in the world.
pub struct Surface {
    /// Empty for the default.
    pub material: String,
    /// Where its texture lies.
    pub alignment: Alignment,
    /// Its normal is on the side that is seen, which for a cutter is the inside.
    pub plane: Plane,
    /// Before carving.
    pub corners: Vec<DVec3>,
    /// What offset, scale and angle are measured from: how a texture of 1 m lies on the face if it is not aligned.
    /// Faces in one plane share it, and on a wrapped curve it runs on from facet to facet.
    pub basis: Alignment,
    /// Of one repeat of its material.
    size: DVec2,
}

impl Surface {
    /// The mean of its corners.
    pub fn middle(&self) -> DVec3 {
        middle_of(&self.corners)
    }

    /// The ends of each side of its outline.
    pub fn edges(&self) -> impl Iterator<Item = [DVec3; 2]> {
        let next = self.corners.iter().cycle().skip(1);
        self.corners.iter().zip(next).map(|(&from, &to)| [from, to])
    }

    /// The offset, scale and angle of its texture.
    pub fn placement(&self) -> TexturePlacement {
        TexturePlacement::of(self.mapping_of(&self.alignment), self.size)
    }

    /// From the coordinates of a texture that lies on the face to those of the basis.
    pub fn mapping_of(&self, alignment: &Alignment) -> DAffine2 {
        let corner = self.basis.coordinates(alignment.corner);
        let [across, down] =
            [alignment.across, alignment.down].map(|edge| self.basis.coordinates(alignment.corner + edge));
        DAffine2::from_cols(across - corner, down - corner, corner)
    }

    /// The inverse of [`Self::mapping_of`], with P at the repeat in the middle of the face.
    fn alignment_for(&self, mapping: DAffine2) -> Alignment {
        let in_world = |vector: DVec2| self.basis.across * vector.x + self.basis.down * vector.y;
        let alignment = Alignment {
            corner: self.basis.corner + in_world(mapping.translation),
            across: in_world(mapping.matrix2.x_axis),
            down: in_world(mapping.matrix2.y_axis),
        };
        alignment.laid_on(self.plane, self.middle())
    }
}

fn middle_of(corners: &[DVec3]) -> DVec3 {
    corners.iter().sum::<DVec3>() / corners.len() as f64
}

/// A copy of a solid, with what it takes to read and change the styles of its faces.
#[derive(Clone)]
struct StyledSolid<'a> {
    document: &'a Document,
    key: Key,
    solid: Solid,
    shape: Polyhedron,
    world: DAffine3,
}

impl<'a> StyledSolid<'a> {
    fn new(document: &'a Document, key: Key) -> Result<Self> {
        let (solid, shape) = document.solid(key)?;
        Ok(Self { document, key, solid, shape, world: document.world_matrix(Some(key)) })
    }

    fn face(&self, index: usize) -> Result<&Face> {
        self.shape.faces.get(index).context("the face is gone")
    }

    fn surface(&self, index: usize, near: Option<DVec3>) -> Result<Surface> {
        let Self { document, solid, world, .. } = self;
        let face = self.face(index)?;
        let material = solid.material_of(face).to_owned();
        let carved = document.parent(self.key).and_then(|parent| document.get::<Solid>(parent));
        let shown = match carved {
            Some(carved) if solid.cut && material.is_empty() => &carved.material,
            _ => &material,
        };
        let found = document.world.resource::<Materials>().find(document.get(self.key), shown);
        let size = found.map_or(DVec2::ONE, |material| material.size);
        let plane = face.plane.transformed(world);
        let corners: Vec<_> = face.corners.iter().map(|&at| world.transform_point3(self.shape.points[at])).collect();
        let near = near.unwrap_or(middle_of(&corners));
        let alignment = solid.alignment_of(face, world, size, solid.cut).laid_on(plane, near);
        let usual = solid.usual_alignment_of(face, world, size, solid.cut);
        let basis = Alignment { across: usual.across / size.x, down: usual.down / size.y, ..usual };
        Ok(Surface {
            material,
            alignment,
            plane: if solid.cut { plane.flipped() } else { plane },
            corners,
            basis: basis.laid_on(plane, basis.corner),
            size,
        })
    }

    /// Gives a face plane vectors of its own, unless it would lie that way without them. `alignment` is in the world.
    fn align(&mut self, index: usize, alignment: Option<Alignment>) -> Result<()> {
        let name = self.face(index)?.name.clone();
        self.set_vectors(&name, None);
        let Some(new) = alignment else { return Ok(()) };
        let local = new.transformed(&self.world.inverse());
        let is_flat = local.across.cross(local.down).length() <= 1e-8;
        let is_finite = [local.corner, local.across, local.down].iter().all(|vector| vector.is_finite());
        ensure!(is_finite && !is_flat, "that would flatten the texture to a line");

        let Surface { alignment: usual, corners, .. } = self.surface(index, None)?;
        let apart = |corner: DVec3| new.coordinates(corner) - usual.coordinates(corner);
        let is_usual = corners.iter().all(|&corner| apart(corner).abs_diff_eq(apart(corners[0]).round(), 1e-5));
        if !is_usual {
            self.set_vectors(&name, Some(local));
        }
        Ok(())
    }

    fn set_vectors(&mut self, name: &str, local: Option<Alignment>) {
        let style = self.solid.faces.entry(name.into()).or_default();
        style.corner = local.map(|local| tidy(local.corner, DVec3::ZERO));
        style.across = local.map(|local| tidy(local.across, DVec3::ZERO));
        style.down = local.map(|local| tidy(local.down, DVec3::ZERO));
    }
}

/// The solids that an edit has looked at, as it has left them so far.
struct Restyling<'a> {
    document: &'a Document,
    solids: BTreeMap<Key, StyledSolid<'a>>,
    /// The new materials of quads.
    quads: BTreeMap<Key, String>,
}

impl<'a> Restyling<'a> {
    fn new(document: &'a Document) -> Self {
        Self { document, solids: BTreeMap::new(), quads: BTreeMap::new() }
    }

    fn solid(&mut self, key: Key) -> Result<&mut StyledSolid<'a>> {
        Ok(match self.solids.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(StyledSolid::new(self.document, key)?),
        })
    }
}

impl Document {
    /// The alignment is laid on the face, with P at the repeat that holds `near`, or else its middle.
    pub fn surface(&self, key: Key, face: usize, near: Option<DVec3>) -> Result<Surface> {
        StyledSolid::new(self, key)?.surface(face, near)
    }

    /// Those of these faces that still exist, with the shape of each solid made only once.
    pub fn surfaces(&self, faces: &[FaceKey]) -> Vec<(FaceKey, Surface)> {
        let mut solids = Restyling::new(self);
        let mut surface = |face: FaceKey| solids.solid(face.key)?.surface(face.face, None);
        faces.iter().filter_map(|&face| Some((face, surface(face).ok()?))).collect()
    }
}

impl Session {
    /// Makes one step of what `change` does to solids and quads.
    fn restyle(&mut self, label: String, change: impl FnOnce(&mut Restyling) -> Result<()>) -> Result<()> {
        self.edit(label, |transaction| {
            let mut restyling = Restyling::new(transaction.document);
            change(&mut restyling)?;
            let Restyling { solids, quads, .. } = restyling;
            let solids: Vec<_> = solids.into_iter().map(|(key, styled)| (key, styled.solid)).collect();
            for (key, mut new) in solids {
                let old = transaction.document.get::<Solid>(key).context("the entity is gone")?.clone();
                new.faces.retain(|_, style| *style != FaceStyle::default());
                transaction.change(key, "solid", &old, &new)?;
            }
            for (key, material) in quads {
                transaction.put(key, &["textured_quad", "material"], Some(material.into()))?;
            }
            Ok(None)
        })
    }

    /// Names the solids of some faces in the label of a step.
    fn subject_of_all(&self, keys: impl Iterator<Item = Key>) -> String {
        let mut keys: Vec<_> = keys.collect();
        keys.sort_unstable();
        keys.dedup();
        self.subject_of(&keys)
    }

    /// Turning it on leaves the textures of the selected solids, and of those under them, where they are.
    pub fn lock_textures(&mut self, is_on: bool) -> Result<()> {
        let keys = self.keys_with_descendants();
        let verb = if is_on { "Lock" } else { "Unlock" };
        self.edit(format!("{verb} the textures of {}", self.subject_of(&keys)), |transaction| {
            for &key in &keys {
                let Some(old) = transaction.document.get::<Solid>(key).cloned() else { continue };
                let here = || TextureLock::at(&transaction.document.world_matrix(Some(key)));
                let texture_lock = is_on.then(|| old.texture_lock.unwrap_or_else(here));
                transaction.change(key, "solid", &old, &Solid { texture_lock, ..old.clone() })?;
            }
            Ok(None)
        })
    }
}
