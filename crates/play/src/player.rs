//! Keeps the player's entity and its character controller in the same place.

use bevy_ecs::prelude::*;
use glam::{DAffine3, DVec2, DVec3};
use softbox_geometry::{CameraFrame, RotationOrder};
use softbox_scene::{Parent, Transform, WorldTransform};

use crate::Game;

/// In degrees. Angles that a script reads and writes back are rounded to f32, which does not count as setting them.
const ANGLE_TOLERANCE: f64 = 1e-3;

/// The yaw and pitch of a world matrix's −Z.
pub fn look_of(frame: &CameraFrame) -> DVec2 {
    let angles = RotationOrder::Yxz.angles_near(CameraFrame::looking_along(frame.eye, -frame.n).basis(), DVec3::ZERO);
    let level = frame.n.with_y(0.0).try_normalize().map_or(angles.y, |back| libm::atan2(back.x, back.z).to_degrees());
    (DVec2::new(level, libm::asin(-frame.n.y.clamp(-1.0, 1.0)).to_degrees()) * 1e6).round() / 1e6
}

impl Game {
    pub(crate) fn respawn(&mut self, world: &mut World) {
        self.put_player(world, self.home.0, self.home.1);
    }

    /// At an entity's origin, facing its −Z.
    pub(crate) fn send_player_to(&mut self, world: &mut World, place: Entity) {
        let frame = CameraFrame::of_matrix(&world.get::<WorldTransform>(place).copied().unwrap_or_default().matrix);
        self.put_player(world, frame.eye, look_of(&frame).with_y(self.controller.look.y));
    }

    /// It arrives at rest.
    fn put_player(&mut self, world: &mut World, feet: DVec3, look: DVec2) {
        self.controller.stop();
        self.controller.look = look;
        self.move_feet(world, feet);
        self.place_entity(world);
    }

    fn move_feet(&mut self, world: &World, feet: DVec3) {
        self.keep_origin_near(world, feet);
        let rules = self.rules(world);
        self.controller.put_at(&mut self.physics, &rules, feet);
    }

    /// Physics is f32, so its origin goes along with the player. If it has to move, the character controller is then at `feet`.
    pub(crate) fn keep_origin_near(&mut self, world: &World, feet: DVec3) {
        if self.physics.is_far_from_origin(feet) {
            self.physics.move_origin(world, feet);
            let rules = self.rules(world);
            let local = (feet - self.physics.origin).as_vec3();
            self.controller.push_to(&mut self.physics, &rules, local);
            self.physics.refresh();
        }
    }

    fn parent_matrix(&self, world: &World) -> DAffine3 {
        let parent = world.get::<Parent>(self.player).and_then(|parent| world.get::<WorldTransform>(parent.0));
        parent.map_or(DAffine3::IDENTITY, |placed| placed.matrix)
    }

    /// Moves the entity to the character controller. It stands upright, wherever the player looks.
    pub(crate) fn place_entity(&mut self, world: &mut World) {
        let space = self.parent_matrix(world);
        let Some(mut transform) = world.get_mut::<Transform>(self.player) else { return };
        if !space.inverse().is_finite() {
            return;
        }
        let own = Transform { translate: self.feet(), rotate: DVec3::Y * self.controller.look.x, ..*transform };
        let local = if space == DAffine3::IDENTITY { own } else { own.carried_over(&space.inverse()).0 };
        self.placed = Transform { scale: transform.scale, ..local };
        transform.set_if_neq(self.placed);
    }

    /// Gives the character controller whichever of the position, the yaw and the pitch have been set on the entity, and only those.
    pub(crate) fn follow_entity(&mut self, world: &mut World) {
        let Some(&set) = world.get::<Transform>(self.player).filter(|&now| *now != self.placed) else { return };
        let space = self.parent_matrix(world);
        let look_with = |transform: Transform| {
            look_of(&CameraFrame::of_matrix(&(space * DAffine3::from_mat3(transform.rotation()))))
        };
        if set.rotate != self.placed.rotate {
            let look = look_with(set);
            self.controller.look.x = look.x;
            if (look.y - look_with(self.placed).y).abs() > ANGLE_TOLERANCE {
                self.controller.look.y = look.y;
            }
        }
        if set.translate != self.placed.translate {
            self.move_feet(world, space.transform_point3(set.translate));
        }
        self.place_entity(world);
    }
}
