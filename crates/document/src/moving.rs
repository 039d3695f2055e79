//! Moving, turning and scaling the selection.

mod pivot;

use anyhow::Result;
use glam::{DAffine3, DMat3, DQuat, DVec3};
use softbox_geometry::Aabb;
use softbox_scene::{self as scene, Registry, Solid, SolidShape, Transform, WorldTransform, tidy};

use crate::{Document, Key, Session};

/// What a drag has done so far, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Move(DVec3),
    /// `grabbed` is the direction from the pivot, across the unit `axis`, that should follow the pointer.
    Turn {
        pivot: DVec3,
        axis: DVec3,
        grabbed: DVec3,
        degrees: f64,
    },
    /// Multiplies along the columns of `axes`. With a `step`, scales change by whole steps.
    Scale {
        pivot: DVec3,
        axes: DMat3,
        factors: DVec3,
        step: Option<f64>,
    },
}

struct Held {
    key: Key,
    start: Transform,
    parent: DAffine3,
}

/// The entities that a drag holds. It shows its effect in the world alone, until [`Session::release`].
pub struct Grab {
    held: Vec<Held>,
}

/// The nearest multiple of `step`.
pub fn snap(value: f64, step: f64) -> f64 {
    if step > 0.0 { (value / step).round() * step } else { value }
}

/// The nearest point of a grid of this `cell`.
pub fn snap_point(point: DVec3, cell: f64) -> DVec3 {
    point.map(|along| snap(along, cell)) + 0.0
}

impl Held {
    fn after(&self, motion: Motion) -> Transform {
        let (start, to_parent) = (self.start, self.parent.matrix3.inverse());
        let place = self.parent.transform_point3(start.translate);
        let mut moved = start;
        let shift = match motion {
            Motion::Move(shift) => shift,
            Motion::Turn { pivot, axis, grabbed, degrees } => {
                let turn = DQuat::from_axis_angle(axis, degrees.to_radians());
                // An unevenly scaled parent bends angles, so this one is measured again in the parent's space.
                let (from, to) = (to_parent * grabbed, to_parent * (turn * grabbed));
                if let Some(axis) =
                    (self.parent.matrix3.transpose() * axis).try_normalize().filter(|_| from.is_finite())
                {
                    let rotation = DMat3::from_axis_angle(axis, libm::atan2(from.cross(to).dot(axis), from.dot(to)));
                    moved.rotate =
                        tidy(start.order.angles_near(rotation * start.rotation(), start.rotate), start.rotate);
                }
                pivot + turn * (place - pivot) - place
            }
            Motion::Scale { pivot, axes, factors, step } => {
                // Stretching across an entity's own axes would shear it, so each takes the nearest axis's factor.
                let own_axes = axes.transpose() * self.parent.matrix3 * start.rotation();
                for own in 0..3 {
                    let (scale, factor) = (start.scale[own], factors[own_axes.col(own).abs().max_position()]);
                    let growth = (factor - 1.0) * if scale == 0.0 { 1.0 } else { scale };
                    moved.scale[own] = scale + snap(growth, step.unwrap_or(0.0));
                }
                moved.scale = tidy(moved.scale, start.scale);
                let factors = factors.map(|factor| 1.0 + snap(factor - 1.0, step.unwrap_or(0.0)));
                pivot + axes * (axes.transpose() * (place - pivot) * factors) - place
            }
        };
        Transform { translate: tidy(start.translate + to_parent * shift, start.translate), ..moved }
    }
}

impl Document {
    /// The world matrix of an entity, or of the world itself.
    pub fn world_matrix(&self, key: Option<Key>) -> DAffine3 {
        key.and_then(|key| self.get::<WorldTransform>(key)).map_or(DAffine3::IDENTITY, |placed| placed.matrix)
    }
}

impl Session {
    pub fn world_matrix(&self, key: Option<Key>) -> DAffine3 {
        self.document.world_matrix(key)
    }

    /// The [`Document::bounds_of`] the selection.
    pub fn selection_bounds(&self) -> Aabb {
        self.document.bounds_of(&self.topmost())
    }

    /// Flips the selection along a world axis, in its own place.
    pub fn mirror(&mut self, axis: usize) -> Result<()> {
        let (flip, middle) = (1.0 - DVec3::AXES[axis] * 2.0, self.selection_bounds().centre());
        let (mirror, keys) =
            (DAffine3::from_scale_rotation_translation(flip, DQuat::IDENTITY, middle - middle * flip), self.movable());
        self.edit(format!("Mirror {}", self.subject()), |transaction| {
            for key in keys {
                let (document, space) =
                    (&*transaction.document, transaction.document.world_matrix(transaction.document.parent(key)));
                let Some(old) = document.get::<Transform>(key).filter(|_| space.inverse().is_finite()) else {
                    continue;
                };
                let (mut new, _) = old.carried_over(&(space.inverse() * mirror * space));
                // The plain shapes are their own mirror images in x, so they need no negative scale.
                let is_plain = |solid: &Solid| {
                    solid.shape != SolidShape::Convex && solid.faces.is_empty() && solid.sides % 2.0 == 0.0
                };
                if document.get(key).is_some_and(is_plain)
                    && document.get::<scene::Children>(key).is_none()
                    && document.get::<scene::Model>(key).is_none()
                {
                    new.scale.x = new.scale.x.abs();
                }
                transaction.set_transform(key, &new)?;
            }
            Ok(None)
        })
    }

    /// The selected entities that moving the selection moves: the topmost ones that are not locked.
    pub fn movable(&self) -> Vec<Key> {
        let mut keys = self.topmost();
        keys.retain(|&key| self.document.entity(key).is_some_and(|entity| !self.is_locked(entity)));
        keys
    }

    pub fn grab(&self) -> Grab {
        let held = self.movable().into_iter().filter_map(|key| {
            Some(Held { key, start: *self.document.get(key)?, parent: self.world_matrix(self.document.parent(key)) })
        });
        Grab { held: held.collect() }
    }

    /// Shows where the motion takes what is held, or with None puts it back.
    pub fn preview(&mut self, grab: &Grab, motion: Option<Motion>) {
        for held in &grab.held {
            let transform = motion.map_or(held.start, |motion| held.after(motion));
            let current =
                self.document.entity(held.key).and_then(|entity| self.document.world.get_mut::<Transform>(entity));
            current
                .into_iter()
                .for_each(|mut current| _ = bevy_ecs::prelude::DetectChangesMut::set_if_neq(&mut current, transform));
        }
        scene::run_without_drawing(&mut self.document.world);
    }

    pub fn release(&mut self, grab: &Grab, motion: Motion) -> Result<()> {
        let verb = match motion {
            Motion::Move(_) => "Move",
            Motion::Turn { .. } => "Rotate",
            Motion::Scale { .. } => "Scale",
        };
        self.release_each(verb, grab, |_| motion)
    }

    pub(crate) fn release_each(&mut self, verb: &str, grab: &Grab, motion_of: impl Fn(Key) -> Motion) -> Result<()> {
        self.preview(grab, None);
        self.edit(format!("{verb} {}", self.subject()), |transaction| {
            for held in &grab.held {
                transaction.change(held.key, Registry::TRANSFORM, &held.start, &held.after(motion_of(held.key)))?;
            }
            Ok(None)
        })
    }
}
