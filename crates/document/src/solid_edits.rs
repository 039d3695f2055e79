//! Making solids, and changing their shapes. An edit that would leave one invalid is refused.

mod bevelling;
mod deforming;
mod doorways;
mod merging;
mod openings;
mod placed;
mod slicing;
mod stretching;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DVec3};
use softbox_geometry::{Face, Plane, Polyhedron};
use softbox_scene::{FaceStyle, Solid, SolidShape, Transform, tidy};

pub(crate) use self::doorways::Crossing;
pub use self::{
    bevelling::{Bevel, SolidEdge},
    deforming::Deformation,
    merging::Merged,
    placed::{PlacedSolid, SAME_PLACE},
};
use crate::{Document, Key, Session, transaction::Transaction};

/// A solid with another shape, and where its origin is in the space of the old one.
type Reshaped = (Solid, DVec3);

impl Document {
    /// With its shape before carving.
    pub fn solid(&self, key: Key) -> Result<(Solid, Polyhedron)> {
        let solid: &Solid = self.get(key).context("it is not a solid")?;
        Ok((solid.clone(), solid.polyhedron()?))
    }
}

/// Finishes an edit of a solid's fields: one that turns convex takes its corners along, and face entries that no longer
/// name a face go.
pub(crate) fn settle(old: &Solid, new: &mut Solid) -> Result<()> {
    if new.shape == SolidShape::Convex && old.shape != SolidShape::Convex {
        *new = Solid { shape: SolidShape::Convex, ..with_corners(old, &old.polyhedron()?.points, false)?.0 };
    } else if old.shape == SolidShape::Convex && new.shape != SolidShape::Convex {
        (new.size, new.points) =
            (old.polyhedron().map_or(new.size, |shape| tidy(shape.bounds().size(), new.size)), Vec::new());
    }
    let shape = new.polyhedron()?;
    let had =
        |name: &str, shape: &Polyhedron| shape.faces.iter().any(|face| face.name == name || face.curve == Some(name));
    let before = old.polyhedron().unwrap_or_default();
    new.faces.retain(|name, _| had(name, &shape) || !had(name, &before));
    Ok(())
}

/// A solid like `old` round these corners, and where its origin is. Faces that look the same way keep their style.
pub(crate) fn with_corners(old: &Solid, corners: &[DVec3], may_be_box: bool) -> Result<(Solid, DVec3)> {
    let corners: Vec<_> = corners.iter().map(|&corner| (corner * 1e6).round() / 1e6 + 0.0).collect();
    let hull = Polyhedron::hull(&corners).context("that would leave the solid flat")?;
    let mut new = Solid { faces: Default::default(), ..old.clone() };
    let origin = new.take_shape(hull, may_be_box);
    let before = if old.faces.is_empty() { Polyhedron::default() } else { old.polyhedron()? };
    for face in new.polyhedron()?.faces {
        let likeness = |other: &&Face| other.plane.normal.dot(face.plane.normal);
        let like = before
            .faces
            .iter()
            .filter(|other| likeness(other) > 0.7)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let style = like.and_then(|like| old.faces.get(&like.name).or_else(|| old.faces.get(like.curve?)));
        new.faces.extend(style.map(|style| (face.name, style.clone())));
    }
    Ok((new, origin))
}

/// The same solid and transform with the origin at `origin`, in the solid's space. Its textures stay where they are.
pub(crate) fn with_origin(
    mut solid: Solid,
    transform: &Transform,
    world: &DAffine3,
    origin: DVec3,
) -> (Solid, Transform) {
    solid
        .faces
        .values_mut()
        .filter_map(|style: &mut FaceStyle| style.corner.as_mut())
        .for_each(|corner| *corner = tidy(*corner - origin, *corner));
    solid
        .texture_lock
        .iter_mut()
        .for_each(|lock| lock.translate = tidy(lock.matrix(world).transform_point3(origin), lock.translate));
    (
        solid,
        Transform { translate: tidy(transform.matrix().transform_point3(origin), transform.translate), ..*transform },
    )
}

impl Side {
    /// The side that a drag of a face pushes. `shape` is the solid's own.
    pub fn of_face(solid: &Solid, shape: &Polyhedron, face: usize) -> Self {
        let Face { name, plane: Plane { normal, .. }, .. } = &shape.faces[face];
        let axis = normal.abs().max_position();
        let way = match (solid.shape, name.as_str()) {
            (SolidShape::Convex, _) => *normal,
            (_, "top") => DVec3::Y,
            _ => DVec3::AXES[axis] * normal[axis].signum(),
        };
        Self { face: Some(face), way }
    }
}

/// What a drag pushes: a face, or a side of the box that a shape fills, such as the low end of a ramp.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    /// Its index among the faces of the solid's shape.
    pub face: Option<usize>,
    /// The way that it moves out, in the solid's space.
    pub way: DVec3,
}

/// The solid with a side pushed out by `distance`, and where its origin then is.
fn pushed(old: &Solid, shape: &Polyhedron, Side { face, way }: Side, distance: f64) -> Result<(Solid, DVec3)> {
    let mut new = old.clone();
    if old.shape == SolidShape::Convex {
        return with_corners(
            old,
            &shape.points_with_faces_moved(|index| if Some(index) == face { distance } else { 0.0 }),
            false,
        );
    }
    if face.and_then(|face| shape.faces.get(face)?.curve) == Some("inside") {
        new.thickness = crate::snap(old.thickness + distance, 1e-6);
        ensure!(
            new.thickness >= Solid::SIZE_LIMITS.0 && new.thickness * 2.0 < old.size.x,
            "the arch must keep its piers, and a way through"
        );
        return Ok((new, DVec3::ZERO));
    }

    new.size = tidy(old.size + way.abs() * distance, old.size);
    ensure!(new.size.min_element() >= Solid::SIZE_LIMITS.0, "that would leave the solid flat");
    Ok((new, (way * distance / 2.0).with_y(way.y.min(0.0) * distance)))
}

impl Transaction<'_> {
    /// Gives an entity a new solid, whose origin is at `origin` in the old one's space. Its children stay in place.
    pub(crate) fn reshape(&mut self, key: Key, (new, origin): (Solid, DVec3)) -> Result<()> {
        self.reshape_all(BTreeMap::from([(key, (new, origin))]))
    }

    /// As [`Self::reshape`], for solids of which some may be the children of others.
    fn reshape_all(&mut self, solids: BTreeMap<Key, Reshaped>) -> Result<()> {
        let mut transforms = BTreeMap::new();
        for (&key, (new, origin)) in &solids {
            let world = self.document.world_matrix(Some(key));
            let (new, transform) = with_origin(new.clone(), &self.transform_of(key), &world, *origin);
            new.polyhedron()?;
            self.set_solid(key, &new)?;
            transforms.insert(key, transform);
        }
        for (&key, (_, origin)) in &solids {
            for child in self.document.children(key) {
                let transform = transforms.entry(child).or_insert_with(|| self.transform_of(child));
                transform.translate = tidy(transform.translate - origin, transform.translate);
            }
        }
        for (key, transform) in transforms {
            self.set_transform(key, &transform)?;
        }
        Ok(())
    }

    fn transform_of(&self, key: Key) -> Transform {
        self.document.get(key).copied().unwrap_or_default()
    }

    fn set_solid(&mut self, key: Key, new: &Solid) -> Result<()> {
        let old = self.document.get::<Solid>(key).context("it is not a solid")?.clone();
        self.change(key, "solid", &old, new)?;
        // What only restates a default would clutter a solid that has changed its kind.
        for (field, is_idle) in [("size", new.shape == SolidShape::Convex), ("shape", new.shape == SolidShape::Box)] {
            if is_idle && new.shape != old.shape && !self.document.parts.contains_key(&key) {
                self.block(key)?.remove(&["solid", field]);
            }
        }
        Ok(())
    }

    /// Adds a solid beside an entity, with its origin at `origin` in that entity's space. Returns its key and id.
    /// `reshaped` is what the same edit does to other solids, of which the entity's parent may be one.
    fn add_beside(
        &mut self,
        key: Key,
        (new, origin): Reshaped,
        reshaped: &BTreeMap<Key, Reshaped>,
    ) -> Result<(Key, String)> {
        let world = self.document.world_matrix(Some(key));
        let (new, mut transform) = with_origin(new, &self.transform_of(key), &world, origin);
        new.polyhedron()?;
        let parent = self.document.parent(key);
        if let Some((_, parents_origin)) = parent.and_then(|parent| reshaped.get(&parent)) {
            transform.translate = tidy(transform.translate - parents_origin, transform.translate);
        }
        let parent = parent.map(|parent| self.id_of(parent)).transpose()?;
        let name = self.document.label(key);
        let (id, entity) = self.new_entity(name.trim_matches(['(', ')']), parent.as_deref(), &transform, Some(&new));
        Ok((self.add(entity, Some(key)), id))
    }

    /// `world` is its world matrix.
    fn add_solid(&mut self, solid: &Solid, world: &DAffine3, parent: Option<Key>) -> Result<Key> {
        let parent = match parent {
            Some(parent) => Some(parent),
            None => self.document.home_for_new_things()?,
        };
        let local = self.document.world_matrix(parent).inverse() * world;
        ensure!(local.is_finite(), "its parent is scaled to nothing");
        solid.polyhedron()?;
        let parent = parent.map(|parent| self.id_of(parent)).transpose()?;
        let (transform, _) = Transform::default().carried_over(&local);
        let (_, entity) = self.new_entity(&name_for(solid), parent.as_deref(), &transform, Some(solid));
        Ok(self.add(entity, None))
    }
}

fn name_for(solid: &Solid) -> String {
    if solid.cut { "Cutter".into() } else { format!("{:?}", solid.shape) }
}

impl Session {
    /// `world` is its world matrix. With no `parent`, it goes into the entered group or the current layer.
    pub fn add_solid(&mut self, solid: &Solid, world: &DAffine3, parent: Option<Key>) -> Result<()> {
        self.edit(format!("Create {}", name_for(solid)), |transaction| {
            Ok(Some(vec![transaction.add_solid(solid, world, parent)?]))
        })
    }

    /// Resizes one solid alone. `distance` is in its own space.
    pub fn push_side(&mut self, key: Key, side: Side, distance: f64) -> Result<()> {
        self.edit(format!("Resize {}", self.document.label(key)), |transaction| {
            let (solid, shape) = transaction.document.solid(key)?;
            if distance != 0.0 {
                transaction.reshape(key, pushed(&solid, &shape, side, distance)?)?;
            }
            Ok(Some(vec![key]))
        })
    }

    /// Adds a solid on a face, which reaches `distance` out along its normal.
    pub fn extrude_face(&mut self, key: Key, face: usize, distance: f64) -> Result<()> {
        self.edit(format!("Extrude {}", self.document.label(key)), |transaction| {
            ensure!(distance > 0.0, "drag outward to extrude");
            let (old, shape) = transaction.document.solid(key)?;
            let outline = shape.faces.get(face).context("the face is gone")?;
            let (corners, normal) = (shape.corners_of(outline), outline.plane.normal);
            // An end of a ramp, stairs, cylinder or arch goes on as the same shape.
            let is_end =
                old.shape != SolidShape::Convex && corners.len() * 2 == shape.points.len() && outline.curve.is_none();
            let new = if is_end {
                let (along, depth) = (normal.abs(), normal.abs().dot(old.size));
                let origin = (normal * (depth + distance) / 2.0)
                    .with_y(normal.y.max(0.0) * depth + normal.y.min(0.0) * distance);
                (Solid { size: tidy(old.size + along * (distance - depth), old.size), ..old }, origin)
            } else {
                with_corners(
                    &old,
                    &corners.iter().flat_map(|&corner| [corner, corner + normal * distance]).collect::<Vec<_>>(),
                    true,
                )?
            };
            Ok(Some(vec![transaction.add_beside(key, new, &BTreeMap::new())?.0]))
        })
    }
}
