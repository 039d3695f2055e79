//! Moving, turning and scaling the selection.

mod map_keys;
mod mirroring;
mod pivot;
mod snapping;

use anyhow::Result;
use bevy_ecs::change_detection::DetectChangesMut;
use glam::{DAffine3, DMat3, DQuat, DVec3};
use softbox_geometry::Aabb;
use softbox_scene::{self as scene, Mover, Registry, Transform, WorldTransform, tidy};

use self::map_keys::MapKeys;
pub use self::{mirroring::MirrorPlane, pivot::Pivot};
use crate::{Document, Key, Session, transaction::Transaction};

/// What a drag has done so far, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// Adds this to every position.
    Move(DVec3),
    /// Turns about a line.
    Turn {
        /// A point of the line.
        pivot: DVec3,
        /// A unit vector along the line.
        axis: DVec3,
        /// The direction from the pivot, across the axis, that should follow the pointer.
        grabbed: DVec3,
        /// Counter-clockwise, as seen from where the axis points.
        degrees: f64,
    },
    /// Stretches away from a point.
    Scale {
        /// The point that stays.
        pivot: DVec3,
        /// Its columns are the directions that are stretched.
        axes: DMat3,
        /// One for each of the axes.
        factors: DVec3,
        /// With this, scales change by whole steps.
        step: Option<f64>,
    },
}

struct Held {
    key: Key,
    start: Transform,
    parent: DAffine3,
    /// Takes directions from the world to the parent's space.
    to_parent: DMat3,
}

/// The entities that a drag holds. It shows its effect in the world alone, until [`Session::release`].
pub struct Grab {
    held: Vec<Held>,
    /// If it holds copies, the label of the step that makes them.
    copy_label: Option<String>,
}

/// The nearest multiple of `step`.
pub fn snap(value: f64, step: f64) -> f64 {
    if step > 0.0 { (value / step).round() * step } else { value }
}

/// The nearest point of a grid of this `cell`.
pub fn snap_point(point: DVec3, cell: f64) -> DVec3 {
    point.map(|along| snap(along, cell)) + 0.0
}

/// In metres: more than the rounding of what is written in a scene adds up to.
const GRID_TOLERANCE: f64 = 1e-5;

fn is_multiple(value: f64, step: f64) -> bool {
    (snap(value, step) - value).abs() < GRID_TOLERANCE
}

impl Held {
    fn after(&self, motion: Motion) -> Transform {
        let Self { start, to_parent, .. } = *self;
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

impl Transaction<'_> {
    /// Writes a held entity's new transform, with what has to follow it.
    fn put_down(&mut self, held: &Held, new: &Transform) -> Result<()> {
        if *new == held.start {
            return Ok(());
        }
        self.change(held.key, Registry::TRANSFORM, &held.start, new)?;
        if new.rotate != held.start.rotate {
            self.redirect_mover(held.key, new.rotation() * held.start.rotation().transpose())?;
        }
        self.forget_map_keys_for(held.key, &held.start, new)
    }

    /// A mover's points are in its parent's space, so they do not turn with it by themselves.
    fn redirect_mover(&mut self, key: Key, change: DMat3) -> Result<()> {
        let Some(old) = self.document.get::<Mover>(key).cloned() else { return Ok(()) };
        let points = old.points.iter().map(|&point| tidy(change * point, point)).collect();
        self.change(key, "mover", &old, &Mover { points, ..old.clone() })
    }
}

impl Session {
    /// The world matrix of an entity, or of the world itself.
    pub fn world_matrix(&self, key: Option<Key>) -> DAffine3 {
        self.document.world_matrix(key)
    }

    /// The [`Document::bounds_of`] the selection.
    pub fn selection_bounds(&self) -> Aabb {
        self.document.bounds_of(&self.topmost())
    }

    /// The selected entities that moving the selection moves: the topmost ones that are not locked.
    pub fn movable(&self) -> Vec<Key> {
        self.without_locked(self.topmost())
    }

    fn without_locked(&self, mut keys: Vec<Key>) -> Vec<Key> {
        keys.retain(|&key| self.document.entity(key).is_some_and(|entity| !self.is_locked(entity)));
        keys
    }

    /// Takes hold of what is [movable](Self::movable).
    pub fn grab(&self) -> Grab {
        let mut held = Vec::new();
        for key in self.movable() {
            if let Some(&start) = self.document.get::<Transform>(key) {
                let parent = self.world_matrix(self.document.parent(key));
                held.push(Held { key, start, parent, to_parent: parent.matrix3.inverse() });
            }
        }
        Grab { held, copy_label: None }
    }

    /// Copies what is movable, and takes hold of the copies. Releasing them makes one step of it all.
    pub fn grab_copy(&mut self) -> Result<Grab> {
        let label = format!("Duplicate {}", self.subject());
        self.try_copies(&label)?;
        Ok(Grab { copy_label: Some(label), ..self.grab() })
    }

    /// Shows and selects copies of what is movable, without making a step yet.
    fn try_copies(&mut self, label: &str) -> Result<()> {
        let movable = self.movable();
        anyhow::ensure!(!movable.is_empty(), "select something that is not locked");
        if movable.len() < self.topmost().len() {
            self.select(movable.into_iter().collect());
        }
        self.try_out(|session| session.repeat(label.into(), &[DAffine3::IDENTITY]))
    }

    /// Makes one step of the copies that [`Self::try_copies`] shows and of an edit of them, which has the same label.
    fn keep_copies_with(&mut self, edit: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.end_gesture();
        self.begin_gesture();
        self.keep_preview();
        let outcome = edit(self);
        self.end_gesture();
        if outcome.is_err() {
            self.undo();
        }
        outcome
    }

    /// Shows where the motion takes what is held, or with None puts it back.
    pub fn preview(&mut self, grab: &Grab, motion: Option<Motion>) {
        for held in &grab.held {
            if let Some(entity) = self.document.entity(held.key)
                && let Some(mut transform) = self.document.world.get_mut::<Transform>(entity)
            {
                transform.set_if_neq(motion.map_or(held.start, |motion| held.after(motion)));
            }
        }
        scene::run_without_drawing(&mut self.document.world);
    }

    /// Ends a drag as if it had never begun.
    pub fn cancel_grab(&mut self, grab: &Grab) {
        self.preview(grab, None);
        if grab.copy_label.is_some() {
            self.discard_preview();
        }
    }

    /// Ends a drag, and makes a step of its motion.
    pub fn release(&mut self, grab: &Grab, motion: Motion) -> Result<()> {
        let verb = match motion {
            Motion::Move(_) => "Move",
            Motion::Turn { .. } => "Rotate",
            Motion::Scale { .. } => "Scale",
        };
        self.release_each(verb, grab, |_| motion)
    }

    /// Turns the selection about the line through `pivot` along a unit `axis`. Its angles stay within half a turn of 0.
    pub fn turn(&mut self, pivot: DVec3, axis: DVec3, degrees: f64) -> Result<()> {
        let motion = Motion::Turn { pivot, axis, grabbed: axis.any_orthonormal_vector(), degrees };
        self.release_as("Rotate", &self.grab(), |held| {
            let turned = held.after(motion);
            let wrapped = turned.rotate.map(|angle| 180.0 - (180.0 - angle).rem_euclid(360.0));
            let rotate = DVec3::select(turned.rotate.cmpeq(held.start.rotate), turned.rotate, wrapped);
            Transform { rotate: tidy(rotate, held.start.rotate), ..turned }
        })
    }

    pub(crate) fn release_each(&mut self, verb: &str, grab: &Grab, motion_of: impl Fn(Key) -> Motion) -> Result<()> {
        self.release_as(verb, grab, |held| held.after(motion_of(held.key)))
    }

    fn release_as(&mut self, verb: &str, grab: &Grab, transform_of: impl Fn(&Held) -> Transform) -> Result<()> {
        self.preview(grab, None);
        let put_down = |transaction: &mut Transaction| {
            for held in &grab.held {
                transaction.put_down(held, &transform_of(held))?;
            }
            Ok(None)
        };
        match &grab.copy_label {
            None => self.edit_moving_selection(format!("{verb} {}", self.subject()), put_down),
            // A copy that has gone nowhere would be lost inside its original.
            Some(_) if grab.held.iter().all(|held| transform_of(held) == held.start) => {
                self.discard_preview();
                Ok(())
            }
            Some(label) => self.keep_copies_with(|session| session.edit_moving_selection(label.clone(), put_down)),
        }
    }
}
