//! The player's systems. They keep the entity and its character controller in the same place.

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use glam::{DAffine3, DVec2, DVec3};
use softbox_assets::entities::Written;
use softbox_geometry::{CameraFrame, RotationOrder};
use softbox_scene::{self as scene, Camera, ExtractedScene, Name, Parent, Player, Rank, Transform, WorldTransform};

use crate::{
    Blocked, CharacterController, Input, Physics, STEP, Startup, StartupSet, Step, StepSet, cast_ray,
    character_controller::upright,
    contacts,
    pushing::{Blocking, make_way},
};

/// In metres beyond what the player can reach in a step. An obstacle may push or carry the player that far.
const COLLIDER_MARGIN: f64 = 16.0;

/// Where play begins. Unless it is forced, a scene that has a player begins where that stands.
#[derive(Clone, Copy)]
pub enum Start {
    /// Under this view, and looking as it does.
    Eye(CameraFrame),
    /// Standing here, and looking along −Z.
    Feet(DVec3),
    /// As `Eye`, for the scene's own player too.
    ForcedEye(CameraFrame),
    /// As `Feet`, for the scene's own player too.
    ForcedFeet(DVec3),
}

impl Start {
    /// Whether it moves the scene's own player.
    pub fn is_forced(self) -> bool {
        matches!(self, Self::ForcedEye(_) | Self::ForcedFeet(_))
    }

    /// At the scene's first camera, or else dropped on its middle.
    pub fn in_scene(world: &World) -> Self {
        if let Some(mut cameras) = world.try_query_filtered::<(&Rank, &WorldTransform), (With<Camera>, With<Written>)>()
            && let Some((_, placed)) = cameras.iter(world).min_by_key(|&(rank, _)| rank)
        {
            return Self::Eye(CameraFrame::of_matrix(&placed.matrix));
        }
        let bounds = world.resource::<ExtractedScene>().0.bounds().non_empty();
        Self::Feet(bounds.map_or(DVec3::ZERO, |bounds| bounds.centre().with_y(bounds.max.y)))
    }
}

/// Where the player starts, and respawns.
#[derive(Resource, Clone, Copy)]
pub(crate) struct Home {
    player: Entity,
    pub feet: DVec3,
    look: DVec2,
    /// `feet` is an eye, until there are colliders to find the ground under it.
    is_eye: bool,
}

/// Gives the game a player, who walks with a [`CharacterController`]. Writes [`Blocked`].
pub struct CharacterPlugin {
    /// Where the player begins.
    pub start: Start,
}

impl Plugin for CharacterPlugin {
    fn build(&self, app: &mut App) {
        let start = self.start;
        app.init_resource::<Blocking>();
        app.add_message::<Blocked>();
        app.add_systems(Startup, (move |world: &mut World| find_player(world, start)).in_set(StartupSet::Player));
        app.add_systems(Startup, (add_controller, contacts::note_first_contacts).chain().in_set(StartupSet::Character));
        app.add_systems(Step, turn_head.in_set(StepSet::Look));
        app.add_systems(Step, (follow_entity, make_way).chain().in_set(StepSet::Pushing));
        app.add_systems(Step, (walk, contacts::report_contacts, settle).chain().in_set(StepSet::Character));
        app.add_systems(Step, recentre.in_set(StepSet::Recentring));
    }
}

fn find_player(world: &mut World, start: Start) {
    let mut players = world.query_filtered::<(Entity, &WorldTransform, &Rank), With<Player>>();
    let own = players.iter(world).filter(|(_, placed, _)| !placed.hidden).min_by_key(|&(.., rank)| rank);
    let own = own.map(|(player, placed, _)| (player, CameraFrame::of_matrix(&placed.matrix)));
    let player = own.map_or_else(|| world.spawn((Player::default(), Name::new("Player"))).id(), |(player, _)| player);
    let home = match (own, start) {
        (Some((_, frame)), Start::Eye(_) | Start::Feet(_)) => {
            Home { player, feet: frame.eye, look: look_of(&frame), is_eye: false }
        }
        (_, Start::Eye(frame) | Start::ForcedEye(frame)) => {
            Home { player, feet: frame.eye, look: look_of(&frame), is_eye: true }
        }
        (_, Start::Feet(feet) | Start::ForcedFeet(feet)) => Home { player, feet, look: DVec2::ZERO, is_eye: false },
    };
    world.insert_resource(home);
    scene::run_without_drawing(world);
}

fn add_controller(world: &mut World) {
    let mut home = *world.resource::<Home>();
    if std::mem::take(&mut home.is_eye) {
        let tall = CharacterController::eye_height(&world.get::<Player>(home.player).cloned().unwrap_or_default());
        home.feet.y -= cast_ray(world, home.feet, DVec3::NEG_Y, tall, |_, _| false).map_or(tall, |hit| hit.distance);
    }
    let controller = CharacterController::new(&mut world.resource_mut(), home.player);
    world.insert_resource(controller);
    world.insert_resource(home);
    Character::scope(world, |character, world| character.respawn(world));
}

fn turn_head(world: &mut World) {
    let controls = world.resource::<Input>().controls();
    Character::scope(world, |character, world| {
        // The editor may have moved the player since the last step.
        character.follow_entity(world);
        let look = &mut character.controller.look;
        *look = upright(DVec2::new(controls.yaw.unwrap_or(look.x), controls.pitch.unwrap_or(look.y)));
        // A script that turns the player starts from where the mouse has just turned it.
        character.place_entity(world);
    });
}

fn follow_entity(world: &mut World) {
    Character::scope(world, |character, world| {
        character.follow_entity(world);
        character.build_colliders_near(world, character.feet());
    });
}

fn walk(
    mut controller: ResMut<CharacterController>,
    mut physics: ResMut<Physics>,
    input: Res<Input>,
    players: Query<&Player>,
) {
    let rules = players.get(controller.entity()).cloned().unwrap_or_default();
    controller.step(&mut physics, &rules, &input.controls());
}

fn settle(world: &mut World) {
    Character::scope(world, |character, world| {
        if character.feet().y < character.physics.bottom {
            character.respawn(world);
        }
        character.place_entity(world);
    });
}

fn recentre(world: &mut World) {
    Character::scope(world, |character, world| character.keep_origin_near(world, character.feet()));
}

/// In degrees. Angles that a script reads and writes back are rounded to f32, which does not count as setting them.
const ANGLE_TOLERANCE: f64 = 1e-3;

/// The yaw and pitch of a world matrix's −Z.
pub fn look_of(frame: &CameraFrame) -> DVec2 {
    let angles = RotationOrder::Yxz.angles_near(CameraFrame::looking_along(frame.eye, -frame.n).basis(), DVec3::ZERO);
    let level = frame.n.with_y(0.0).try_normalize().map_or(angles.y, |back| libm::atan2(back.x, back.z).to_degrees());
    (DVec2::new(level, libm::asin(-frame.n.y.clamp(-1.0, 1.0)).to_degrees()) * 1e6).round() / 1e6
}

/// The player's controller and the physics that it moves in, taken out of the world so that all three can change.
pub(crate) struct Character<'a> {
    pub controller: &'a mut CharacterController,
    pub physics: &'a mut Physics,
}

impl Character<'_> {
    pub(crate) fn scope<R>(world: &mut World, work: impl FnOnce(&mut Character, &mut World) -> R) -> R {
        world.resource_scope(|world, mut physics: Mut<Physics>| {
            world.resource_scope(|world, mut controller: Mut<CharacterController>| {
                work(&mut Character { controller: &mut controller, physics: &mut physics }, world)
            })
        })
    }

    fn feet(&self) -> DVec3 {
        self.controller.feet(self.physics)
    }

    fn build_colliders_near(&mut self, world: &World, feet: DVec3) {
        let rules = self.controller.rules(world);
        let travel = f64::from(self.controller.velocity.length()) * STEP;
        let reach = (rules.height + rules.radius + rules.step + travel) * 2.0 + COLLIDER_MARGIN;
        self.physics.build_around(world, feet, reach);
    }

    pub(crate) fn respawn(&mut self, world: &mut World) {
        let home = *world.resource::<Home>();
        self.put_player(world, home.feet, home.look);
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
        self.build_colliders_near(world, feet);
        let rules = self.controller.rules(world);
        self.controller.put_at(self.physics, &rules, feet);
    }

    /// Physics is f32, so its origin goes along with the player. If it has to move, the character controller is then at `feet`.
    fn keep_origin_near(&mut self, world: &World, feet: DVec3) {
        if self.physics.is_far_from_origin(feet) {
            self.physics.move_origin(world, feet);
            let rules = self.controller.rules(world);
            let local = (feet - self.physics.origin).as_vec3();
            self.controller.push_to(self.physics, &rules, local);
            self.physics.refresh(world);
        }
    }

    fn parent_matrix(&self, world: &World) -> DAffine3 {
        let parent =
            world.get::<Parent>(self.controller.entity()).and_then(|parent| world.get::<WorldTransform>(parent.0));
        parent.map_or(DAffine3::IDENTITY, |placed| placed.matrix)
    }

    /// Moves the entity to the character controller. It stands upright, wherever the player looks.
    fn place_entity(&mut self, world: &mut World) {
        let space = self.parent_matrix(world);
        let Some(mut transform) = world.get_mut::<Transform>(self.controller.entity()) else { return };
        if !space.inverse().is_finite() {
            return;
        }
        let own = Transform { translate: self.feet(), rotate: DVec3::Y * self.controller.look.x, ..*transform };
        let local = if space == DAffine3::IDENTITY { own } else { own.carried_over(&space.inverse()).0 };
        self.controller.placed = Transform { scale: transform.scale, ..local };
        transform.set_if_neq(self.controller.placed);
    }

    /// Gives the character controller whichever of the position, the yaw and the pitch have been set on the entity, and only those.
    fn follow_entity(&mut self, world: &mut World) {
        let Some(&set) = world.get::<Transform>(self.controller.entity()).filter(|&now| *now != self.controller.placed)
        else {
            return;
        };
        let space = self.parent_matrix(world);
        let look_with = |transform: Transform| {
            look_of(&CameraFrame::of_matrix(&(space * DAffine3::from_mat3(transform.rotation()))))
        };
        if set.rotate != self.controller.placed.rotate {
            let look = look_with(set);
            self.controller.look.x = look.x;
            if (look.y - look_with(self.controller.placed).y).abs() > ANGLE_TOLERANCE {
                self.controller.look.y = look.y;
            }
        }
        if set.translate != self.controller.placed.translate {
            self.move_feet(world, space.transform_point3(set.translate));
        }
        self.place_entity(world);
    }
}
