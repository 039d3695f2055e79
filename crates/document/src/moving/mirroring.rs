//! Mirroring that leaves no negative scale.
//!
//! A reflection turns an entity inside out. So each entity is also flipped in its own space, which makes its matrix a
//! proper one again, and that flip is baked into what it holds: its solid, its quad and its children.

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DMat3, DVec3};
use softbox_geometry::{Face, Polyhedron};
use softbox_scene::{
    self as scene, Body, Door, Hinge, Light, LightKind, Measurement, Model, ModelPiece, Solid, SolidShape, Spin,
    TextureLock, TexturedQuad, Transform, tidy,
};

use super::{MapKeys, snap_point};
use crate::{Document, Key, Session, transaction::Transaction};

/// A plane across one of the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MirrorPlane {
    /// 0, 1 or 2 for X, Y or Z.
    pub axis: usize,
    /// Where the plane meets that axis.
    pub at: f64,
}

impl MirrorPlane {
    /// Takes each point to its mirror image.
    pub fn matrix(self) -> DAffine3 {
        let normal = DVec3::AXES[self.axis];
        DAffine3::from_mat3_translation(DMat3::from_diagonal(1.0 - normal * 2.0), normal * self.at * 2.0)
    }
}

/// What mirroring does to one entity.
struct Mirrored {
    key: Key,
    old: Transform,
    new: Transform,
    /// The reflection, in the parent's space.
    change: DAffine3,
    /// What is baked into the entity, in its own space.
    flip: DAffine3,
}

impl Document {
    /// What comes from another file cannot be changed here, so only a negative scale can mirror it.
    fn is_from_a_file(&self, key: Key) -> bool {
        self.get::<Model>(key).is_some() || self.get::<ModelPiece>(key).is_some() || self.parts.contains_key(&key)
    }

    /// The plane in an entity's own space that it is flipped in. Of those that it allows, it is the one that is most
    /// like the mirror, whose `normal` is in that space too, so that the entity is turned the least.
    fn flip_of(&self, key: Key, normal: DVec3, mirror: MirrorPlane) -> MirrorPlane {
        const SIDEWAYS: MirrorPlane = MirrorPlane { axis: 0, at: 0.0 };
        let nearest = MirrorPlane { axis: normal.abs().max_position(), at: 0.0 };
        let stands_on_its_origin = self.get::<scene::Trigger>(key).is_some() || self.get::<TexturedQuad>(key).is_some();
        if stands_on_its_origin {
            return SIDEWAYS;
        }
        if self.is_from_a_file(key) {
            return nearest;
        }
        if let Some(solid) = self.get::<Solid>(key) {
            let has_even_sides = solid.sides % 2.0 == 0.0;
            return match (solid.shape, nearest.axis) {
                (SolidShape::Convex, _) | (SolidShape::Box | SolidShape::Arch, 2) => nearest,
                (SolidShape::Cylinder | SolidShape::Cone | SolidShape::Sphere, 2) if has_even_sides => nearest,
                (SolidShape::Box | SolidShape::Cylinder | SolidShape::Sphere, 1) => {
                    MirrorPlane { axis: 1, at: solid.size.y / 2.0 }
                }
                _ => SIDEWAYS,
            };
        }
        let looks_along_z = match self.get::<Light>(key) {
            Some(light) => light.kind != LightKind::Point,
            None => {
                self.get::<scene::Children>(key).is_none()
                    || self.get::<scene::Camera>(key).is_some()
                    || self.get::<scene::Player>(key).is_some()
                    || self.get::<scene::Character>(key).is_some()
                    || self.get::<scene::Script>(key).is_some()
            }
        };
        match looks_along_z {
            false => nearest,
            true if mirror.axis == 1 => MirrorPlane { axis: 1, at: 0.0 },
            true => SIDEWAYS,
        }
    }

    /// A loose model is only turned round, since a body cannot be inside out. It stays within the mirrored box.
    fn flip_of_loose_model(&self, key: Key) -> Option<MirrorPlane> {
        self.get::<Body>(key).filter(|body| body.kind == scene::BodyKind::Dynamic)?;
        let model = scene::model_of(&self.world, self.entity(key)?)?;
        Some(MirrorPlane { axis: 0, at: model.bounds().non_empty()?.centre().x })
    }

    /// The edge that the door's hinge is on once its leaf has been flipped.
    fn flipped_hinge(&self, key: Key, door: &Door, flip: &DAffine3) -> Hinge {
        let other = match door.hinge {
            Hinge::Origin => return Hinge::Origin,
            Hinge::Left => Hinge::Right,
            Hinge::Right => Hinge::Left,
        };
        let Some(entity) = self.entity(key) else { return door.hinge };
        let far_edge = Door { hinge: other, ..door.clone() }.hinge_point(&self.world, entity);
        let width = far_edge - door.hinge_point(&self.world, entity);
        if flip.transform_vector3(width).dot(width) < 0.0 { other } else { door.hinge }
    }

    fn mirrored(&self, key: Key, change: DAffine3, mirror: MirrorPlane) -> Result<Mirrored> {
        let old: Transform = self.get(key).copied().unwrap_or_default();
        let rotation = old.rotation();
        let mut signs = old.scale.signum();
        let mut flip = DAffine3::IDENTITY;
        let mut scale = old.scale.abs();
        if change.matrix3.determinant() * signs.element_product() < 0.0 {
            let normal = self.world_matrix(Some(key)).matrix3.transpose() * DVec3::AXES[mirror.axis];
            let loose = self.flip_of_loose_model(key);
            let plane = loose.unwrap_or_else(|| self.flip_of(key, normal, mirror));
            signs[plane.axis] *= -1.0;
            if self.is_from_a_file(key) && loose.is_none() {
                scale[plane.axis] *= -1.0;
            } else {
                flip = plane.matrix();
            }
        }
        let turn = change.matrix3 * rotation.mul_diagonal_scale(signs) * rotation.transpose();
        let (turned, is_exact) = Transform { scale, ..old }.carried_over(&DAffine3::from_mat3(turn));
        ensure!(is_exact, "{} would be sheared, because its parent is turned and scaled unevenly", self.label(key));
        let translate = tidy((change * old.matrix()).transform_point3(flip.translation), old.translate);
        // The mirror image of −90° is 90°, though −270° is as near to it.
        let within_half_turn = turned.rotate - (turned.rotate / 360.0).map(f64::round_ties_even) * 360.0;
        let rotate = DVec3::select(turned.rotate.cmpeq(old.rotate), old.rotate, tidy(within_half_turn, old.rotate));
        Ok(Mirrored { key, old, new: Transform { translate, rotate, ..turned }, change, flip })
    }

    /// For the entities, and all under them that has to change.
    fn plan_mirror(&self, keys: &[Key], mirror: MirrorPlane) -> Result<Vec<Mirrored>> {
        let mut pending = Vec::new();
        for &key in keys {
            let space = self.world_matrix(self.parent(key));
            let change = space.inverse() * mirror.matrix() * space;
            ensure!(change.is_finite(), "the parent of {} is scaled to nothing", self.label(key));
            pending.push((key, change));
        }
        let mut plan = Vec::new();
        while let Some((key, change)) = pending.pop() {
            let mirrored = self.mirrored(key, change, mirror)?;
            for child in self.children(key) {
                if !self.parts.contains_key(&child) {
                    pending.push((child, mirrored.flip));
                }
            }
            plan.push(mirrored);
        }
        Ok(plan)
    }
}

impl Mirrored {
    /// Takes directions from the entity's old axes to its new ones.
    fn own_change(&self) -> DMat3 {
        self.new.rotation().transpose() * self.change.matrix3 * self.old.rotation()
    }

    /// The mirror image of angles that play adds to the entity's own.
    fn angles(&self, added: DVec3) -> DVec3 {
        // A small part of the turn has no other angles that mean the same.
        let share = 1.0 / added.abs().max_element().max(1.0);
        let Transform { rotate, order, .. } = self.old;
        let turned = self.change.matrix3 * order.matrix(rotate + added * share) * self.own_change().transpose();
        let gained = order.angles_near(turned, self.new.rotate) - self.new.rotate;
        tidy(snap_point(gained / share, 1e-3), added)
    }
}

/// The solid after a `flip` that its shape allows. Each face takes the style of its mirror image.
fn flipped_solid(old: &Solid, flip: &DAffine3) -> Solid {
    let mut new = old.clone();
    if old.shape == SolidShape::Convex {
        new.points = old.points.iter().map(|&point| tidy(flip.transform_point3(point), point)).collect();
    }
    for style in new.faces.values_mut() {
        style.corner = style.corner.map(|corner| tidy(flip.transform_point3(corner), corner));
        style.across = style.across.map(|edge| tidy(flip.matrix3 * edge, edge));
        style.down = style.down.map(|edge| tidy(flip.matrix3 * edge, edge));
    }
    if !old.faces.is_empty()
        && let (Ok(before), Ok(after)) = (old.polyhedron(), new.polyhedron())
    {
        let before = before.transformed(flip);
        let styles = new.faces.clone();
        for face in before.faces.iter().chain(&after.faces) {
            new.faces.remove(&face.name);
        }
        for face in &after.faces {
            if let Some(style) = face_in_plane_of(&before, face).and_then(|image| styles.get(&image.name)) {
                new.faces.insert(face.name.clone(), style.clone());
            }
        }
    }
    new
}

fn face_in_plane_of<'a>(shape: &'a Polyhedron, face: &Face) -> Option<&'a Face> {
    let misfit =
        |other: &Face| other.plane.normal.distance(face.plane.normal) + (other.plane.offset - face.plane.offset).abs();
    shape.faces.iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b)))
}

/// It is laid out from its other side, so that its front stays its front and a sign can still be read.
fn flipped_quad(old: &TexturedQuad, flip: &DAffine3) -> TexturedQuad {
    TexturedQuad {
        corner: tidy(flip.transform_point3(old.corner + old.across), old.corner),
        across: tidy(-(flip.matrix3 * old.across), old.across),
        down: tidy(flip.matrix3 * old.down, old.down),
        ..old.clone()
    }
}

impl Transaction<'_> {
    fn mirror_shapes(&mut self, mirrored: &Mirrored) -> Result<()> {
        let Mirrored { key, flip, .. } = *mirrored;
        if let Some(old) = self.document.get::<Solid>(key).cloned()
            && !self.document.is_from_a_file(key)
        {
            let mut new = flipped_solid(&old, &flip);
            if let Some(lock) = old.texture_lock {
                // It stands in a mirrored world, so the seams of its textures stay on the same points.
                let stands = lock.matrix(&self.document.world_matrix(Some(key)));
                let axis = (0..3).find(|&axis| flip.matrix3.col(axis)[axis] < 0.0).unwrap_or(0);
                new.texture_lock = Some(TextureLock::at(&(MirrorPlane { axis, at: 0.0 }.matrix() * stands * flip)));
            }
            self.change(key, "solid", &old, &new)?;
        }
        if let Some(old) = self.document.get::<TexturedQuad>(key).cloned()
            && flip != DAffine3::IDENTITY
        {
            self.change(key, "textured_quad", &old, &flipped_quad(&old, &flip))?;
        }
        if let Some(old) = self.document.get::<Measurement>(key).cloned() {
            self.change(key, "measurement", &old, &Measurement { to: tidy(flip.transform_point3(old.to), old.to) })?;
        }
        Ok(())
    }

    fn mirror_behaviours(&mut self, mirrored: &Mirrored, mirror: MirrorPlane) -> Result<()> {
        let key = mirrored.key;
        self.redirect_mover(key, mirrored.change.matrix3)?;
        if let Some(old) = self.document.get::<Door>(key).cloned() {
            let mut new = Door { slide: tidy(mirrored.own_change() * old.slide, old.slide), ..old.clone() };
            let turn = mirrored.angles(old.full_turn());
            if turn != old.full_turn() {
                new.turn = Some(turn);
            }
            new.hinge = self.document.flipped_hinge(key, &old, &mirrored.flip);
            self.change(key, "door", &old, &new)?;
        }
        if let Some(old) = self.document.get::<Spin>(key).cloned() {
            self.change(key, "spin", &old, &Spin { speed: mirrored.angles(old.speed) })?;
        }
        if let Some(old) = self.document.get::<Body>(key).cloned() {
            let velocity = tidy(mirror.matrix().matrix3 * old.velocity, old.velocity);
            self.change(key, "body", &old, &Body { velocity, ..old.clone() })?;
        }
        Ok(())
    }
}

impl Session {
    /// Flips the selection along a world axis, in its own place.
    pub fn mirror(&mut self, axis: usize) -> Result<()> {
        let bounds = self.document.bounds_of(&self.movable()).non_empty();
        let middle = bounds.context("select something that is not locked")?.centre();
        self.mirror_in(MirrorPlane { axis, at: middle[axis] })
    }

    /// Puts the selection's mirror image in its place. Only models and instances of prefabs get a negative scale.
    pub fn mirror_in(&mut self, mirror: MirrorPlane) -> Result<()> {
        self.mirror_as(format!("Mirror {}", self.subject()), mirror)
    }

    /// Adds the selection's mirror image, and selects it.
    pub fn mirror_copy(&mut self, mirror: MirrorPlane) -> Result<()> {
        // A refusal comes before there is anything to take back.
        self.document.plan_mirror(&self.movable(), mirror)?;
        let label = format!("Duplicate and mirror {}", self.subject());
        self.try_copies(&label)?;
        self.keep_copies_with(|session| session.mirror_as(label, mirror))
    }

    fn mirror_as(&mut self, label: String, mirror: MirrorPlane) -> Result<()> {
        let keys = self.movable();
        self.edit_moving_selection(label, |transaction| {
            for mirrored in transaction.document.plan_mirror(&keys, mirror)? {
                transaction.set_transform(mirrored.key, &mirrored.new)?;
                transaction.mirror_shapes(&mirrored)?;
                transaction.mirror_behaviours(&mirrored, mirror)?;
                transaction.forget_map_keys(mirrored.key, MapKeys::PositionAndFacing)?;
            }
            Ok(None)
        })
    }
}
