//! Keeps characters out of each other, though they all move at once.
//!
//! Each may use only its own half of the gap to a neighbour, so neither needs to know what the other does.

use bevy_ecs::entity::Entity;
use glam::Vec3;

use super::{
    Motor, SKIN,
    surroundings::{Hit, HitKind},
};

/// In metres: the gap within which two begin to touch, and the one beyond which they cease to.
const TOUCH_GAP: f32 = 0.02;
const RELEASE_GAP: f32 = 0.15;

/// In radians. Multiples of it point every way, and never the same way twice.
const GOLDEN_ANGLE: f32 = 2.399_963;

/// A character as an upright cylinder.
struct Member {
    index: usize,
    entity: Entity,
    feet: Vec3,
    radius: f32,
    height: f32,
}

/// Where all the characters are before a step.
pub struct Crowd {
    /// Sorted along X.
    members: Vec<Member>,
    widest: f32,
}

struct Neighbour {
    entity: Entity,
    /// A level unit vector.
    toward: Vec3,
    /// It is negative if they overlap.
    gap: f32,
}

/// The room that one character has among the others.
#[derive(Default)]
pub struct Spacing {
    start: Vec3,
    neighbours: Vec<Neighbour>,
}

impl Crowd {
    pub fn of(motors: &[Motor]) -> Self {
        let member = |(index, motor): (usize, &Motor)| Member {
            index,
            entity: motor.entity,
            feet: motor.feet,
            radius: motor.radius(),
            height: motor.height(),
        };
        let mut members: Vec<_> = motors.iter().enumerate().map(member).collect();
        members.sort_by(|a, b| a.feet.x.total_cmp(&b.feet.x));
        Self { widest: members.iter().map(|member| member.radius).fold(0.0, f32::max), members }
    }

    /// For the motor at `index`, which will go no further than `travel`.
    pub fn spacing(&self, index: usize, motor: &Motor, travel: f32) -> Spacing {
        let feet = motor.feet;
        let max_gap = (travel * 2.0).max(RELEASE_GAP);
        let reach = motor.radius() + self.widest + SKIN + max_gap;
        let first = self.members.partition_point(|other| other.feet.x < feet.x - reach);
        let mut neighbours = Vec::new();
        for other in self.members[first..].iter().take_while(|other| other.feet.x <= feet.x + reach) {
            let offset = other.feet - feet;
            if offset.z.abs() > reach || offset.y >= motor.height() || -offset.y >= other.height {
                continue;
            }
            let gap = offset.with_y(0.0).length() - motor.radius() - other.radius - SKIN;
            if gap < max_gap && other.index != index {
                let toward = offset.with_y(0.0).try_normalize().unwrap_or_else(|| way_apart(index, other.index));
                neighbours.push(Neighbour { entity: other.entity, toward, gap });
            }
        }
        Spacing { start: feet, neighbours }
    }
}

/// For two that stand on one spot.
fn way_apart(own: usize, other: usize) -> Vec3 {
    let (sin, cos) = libm::sincosf(own.max(other) as f32 * GOLDEN_ANGLE);
    Vec3::new(cos, 0.0, sin) * if own < other { 1.0 } else { -1.0 }
}

impl Spacing {
    /// The ground has carried it, and so presumably its neighbours.
    pub fn shift(&mut self, by: Vec3) {
        self.start += by;
    }

    /// Its own share of the move that ends all overlaps.
    pub fn separation(&self) -> Vec3 {
        let overlapping = self.neighbours.iter().filter(|other| other.gap < -SKIN);
        overlapping.map(|other| other.toward * other.gap / 2.0).sum()
    }

    /// `before` is what it touched in the last step.
    pub fn touching<'a>(&'a self, before: &'a [Entity]) -> impl Iterator<Item = Entity> + 'a {
        let touches =
            |other: &&Neighbour| other.gap < if before.contains(&other.entity) { RELEASE_GAP } else { TOUCH_GAP };
        self.neighbours.iter().filter(touches).map(|other| other.entity)
    }

    /// The first neighbour whose half of the gap a move would enter.
    pub fn cast(&self, feet: Vec3, by: Vec3) -> Option<Hit> {
        let hits = self.neighbours.iter().filter_map(|other| {
            let free = (other.gap.max(0.0) / 2.0 - (feet - self.start).dot(other.toward)).max(0.0);
            let approach = by.dot(other.toward);
            (approach > free + 1e-6).then(|| Hit {
                entity: other.entity,
                share: free / approach,
                normal: -other.toward,
                kind: if other.gap < TOUCH_GAP { HitKind::Wall } else { HitKind::Ahead },
            })
        });
        hits.min_by(|a, b| a.share.total_cmp(&b.share))
    }
}
