//! Moves the torso along what is in its way, and out of what has got into it.

use glam::Vec3;
use rapier3d::{
    parry::query::contact,
    prelude::{ColliderHandle, Pose},
};

use super::{
    Motor, SKIN,
    bodies::Push,
    spacing::Spacing,
    surroundings::{Hit, HitKind, Surroundings},
};

/// How a move meets what is in its way.
#[derive(Clone, Copy)]
pub enum Slide<'a> {
    /// It follows slopes and ceilings, and passes characters.
    Free,
    /// It stays level, takes every obstacle as a wall, and pushes what is loose.
    Walk(&'a Spacing),
}

fn nearer(one: Option<Hit>, other: Option<Hit>) -> Option<Hit> {
    one.into_iter().chain(other).min_by(|a, b| a.share.total_cmp(&b.share))
}

impl Motor {
    pub(super) fn cast(&self, around: &mut Surroundings, by: Vec3) -> Option<Hit> {
        let wall = around.cast(&self.torso(), self.feet, by, |other| !other.is_dynamic);
        // A low crate is pushed by the legs, rather than stepped on.
        nearer(wall, around.cast(&self.shape().0, self.feet, by, |other| other.is_dynamic))
    }

    /// Moves as far as it can, and then along what is in the way.
    pub(super) fn slide(&mut self, around: &mut Surroundings, mut by: Vec3, slide: Slide) {
        let mut last_normal: Option<Vec3> = None;
        for _ in 0..5 {
            if by.length_squared() < 1e-10 {
                return;
            }
            let neighbour = match slide {
                Slide::Walk(spacing) => spacing.cast(self.feet, by),
                Slide::Free => None,
            };
            let is_free_to_move = neighbour.as_ref().is_none_or(|hit| hit.share > 0.0);
            let obstacle = if is_free_to_move { self.cast(around, by) } else { None };
            let Some(Hit { entity, share, mut normal, kind }) = nearer(obstacle, neighbour) else {
                return self.feet += by;
            };
            self.feet += by * share;
            if let Slide::Walk(_) = slide {
                normal = normal.with_y(0.0).normalize_or(normal);
                self.obstacle.get_or_insert(entity);
            }
            by = (by * (1.0 - share)).reject_from_normalized(normal);
            // In a corner, it can only go along the crease.
            if let Some(other) = last_normal.replace(normal).filter(|other| by.dot(*other) < -1e-6) {
                by = by.project_onto_normalized(other.cross(normal).normalize_or_zero().normalize_or(Vec3::Y));
            }
            match (kind, slide) {
                (HitKind::Ahead, _) => continue,
                (HitKind::Loose(collider), Slide::Walk(_)) => {
                    self.pushes.push(Push { collider, way: -normal, speed: -self.velocity.dot(normal) });
                }
                _ => {
                    self.velocity -= normal * self.velocity.dot(normal).min(0.0);
                    self.drift -= (normal * self.drift.dot(normal).min(0.0)).with_y(0.0);
                }
            }
            self.touched.push(entity);
            // Aimed a hair away, it does not meet the same face again at once.
            by += normal * 1e-4;
        }
    }

    /// Steps out of whatever has got into it, as far as there is room.
    pub(super) fn get_clear(&mut self, around: &mut Surroundings) {
        let torso = self.torso();
        for _ in 0..3 {
            let pose = Pose::from_translation(self.feet);
            let mut deepest = None;
            let mut most_depth = 0.0;
            for other in around.within(torso.aabb(&pose)) {
                let found = contact(&pose, &torso, other.collider.position(), other.collider.shape(), 0.0);
                let Ok(Some(contact)) = found else { continue };
                if self.is_grounded() && contact.normal1.y > 0.5 {
                    // What is on its head must not press it into the floor.
                    self.is_pinned = true;
                } else if -contact.dist > most_depth {
                    most_depth = -contact.dist;
                    deepest = Some((other.handle, contact.normal1));
                }
            }
            let Some((handle, normal)) = deepest else { return };
            self.back_away(around, handle, -normal * (SKIN / 2.0 + most_depth).min(torso.radius));
        }
    }

    /// Moves away `from` a collider, along whatever is behind, and never through it.
    fn back_away(&mut self, around: &mut Surroundings, from: ColliderHandle, mut by: Vec3) {
        let torso = self.torso();
        let height = self.feet.y;
        for _ in 0..2 {
            let Some(hit) = around.cast(&torso, self.feet, by, |other| !other.is_dynamic && other.handle != from)
            else {
                self.feet += by;
                break;
            };
            self.is_pinned = true;
            self.feet += by * hit.share;
            by = (by * (1.0 - hit.share)).reject_from_normalized(hit.normal) + hit.normal * 1e-4;
        }
        // The torso knows nothing of the floor.
        if self.feet.y < height
            && let Some(footing) = self.footing(around, self.feet, 0.0)
        {
            self.feet.y = (self.feet.y + footing.rise).min(height);
        }
    }
}
