//! Where the player starts, and how the keys and the mouse steer them.

use bevy_ecs::prelude::*;
use glam::{DVec2, DVec3};
use softbox_assets::entities::Written;
use softbox_geometry::{CameraFrame, RotationOrder};
use softbox_scene::{self as scene, Camera, Character, ExtractedScene, Name, Player, PlayerView, Rank, WorldTransform};

use crate::{
    CharacterController, CharacterState, Control, Input, Steering,
    camera::PlayCamera,
    cast_ray,
    character_controller::{basis_of, upright},
    characters::Walkers,
    motor::{EYES, Motor, Stance, yaw_of},
};

/// A multiple of the player's speed.
pub(crate) const SPRINT: f64 = 1.7;

/// In degrees. A camera that starts level behind the player would show little of the ground ahead.
const THIRD_PERSON_PITCH: f64 = -18.0;

/// Keys that were pressed more lately than this were meant for the camera that has just taken over.
const MIN_HELD_STEPS: u32 = 6;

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
    yaw: f64,
    pub pitch: f64,
    /// `feet` is an eye, until there are colliders to find the ground under it.
    is_eye: bool,
}

pub(crate) fn find_player(world: &mut World, start: Start) {
    let mut players = world.query_filtered::<(Entity, &WorldTransform, &Rank), With<Player>>();
    let own = players.iter(world).filter(|(_, placed, _)| !placed.hidden).min_by_key(|&(.., rank)| rank);
    let own = own.map(|(player, placed, _)| (player, CameraFrame::of_matrix(&placed.matrix)));
    let player = own.map_or_else(|| world.spawn((Player::default(), Name::new("Player"))).id(), |(player, _)| player);
    world.entity_mut(player).insert((Steering::default(), CharacterState::default()));
    let at = |feet: DVec3, look: DVec2| Home { player, feet, yaw: look.x, pitch: look.y, is_eye: false };
    let mut home = match (own, start) {
        (Some((_, frame)), Start::Eye(_) | Start::Feet(_)) => at(frame.eye, look_of(&frame)),
        (_, Start::Eye(frame) | Start::ForcedEye(frame)) => Home { is_eye: true, ..at(frame.eye, look_of(&frame)) },
        (_, Start::Feet(feet) | Start::ForcedFeet(feet)) => at(feet, DVec2::ZERO),
    };
    if home.pitch == 0.0 && world.get::<Player>(player).is_some_and(|rules| rules.view == PlayerView::Third) {
        home.pitch = THIRD_PERSON_PITCH;
    }
    world.insert_resource(home);
    scene::run_without_drawing(world);
}

pub(crate) fn add_controller(world: &mut World) {
    let mut home = *world.resource::<Home>();
    let rules = Character::of(world, home.player).unwrap_or_default();
    if std::mem::take(&mut home.is_eye) {
        let tall = rules.height * f64::from(EYES);
        home.feet.y -= cast_ray(world, home.feet, DVec3::NEG_Y, tall, |_, _| false).map_or(tall, |hit| hit.distance);
    }
    let motor = Motor::new(&mut world.resource_mut(), home.player, rules, Stance { feet: home.feet, yaw: home.yaw });
    world.insert_resource(CharacterController::new(motor));
    world.insert_resource(home);
    Walkers::scope(world, |walkers, world| walkers.respawn(world, CharacterController::PLAYER));
}

pub(crate) fn turn_head(world: &mut World) {
    let controls = world.resource::<Input>().controls();
    Walkers::scope(world, |walkers, world| {
        // The editor may have moved the player since the last step.
        walkers.follow_entity(world, CharacterController::PLAYER);
        let look = &mut walkers.controller.look;
        *look = upright(DVec2::new(controls.yaw.unwrap_or(look.x), controls.pitch.unwrap_or(look.y)));
        // A script that turns the player starts from where the mouse has just turned it.
        walkers.controller.align_head_and_body();
        walkers.place_entity(world, CharacterController::PLAYER);
    });
}

/// What the movement keys have meant lately.
#[derive(Default)]
pub(crate) struct Bearing {
    /// X is right, and Z is back.
    keys: DVec3,
    held_steps: u32,
    look: DVec2,
    /// The scene's camera that they are relative to, and the yaw of "forward".
    camera: Option<Entity>,
    yaw: f64,
}

/// Turns the keys into the player's [`Steering`].
pub(crate) fn steer(
    input: Res<Input>,
    controller: Res<CharacterController>,
    camera: Res<PlayCamera>,
    mut steerings: Query<&mut Steering>,
    mut bearing: Local<Bearing>,
) {
    let along = |more: Control, less: Control| f64::from(i8::from(input.pressed(more)) - i8::from(input.pressed(less)));
    let keys = DVec3::new(along(Control::Right, Control::Left), 0.0, along(Control::Back, Control::Forward));
    let fixed = camera.independent_camera();
    let has_turned = std::mem::replace(&mut bearing.look, controller.look) != controller.look && fixed.is_none();
    let is_steady = std::mem::replace(&mut bearing.keys, keys) == keys && keys != DVec3::ZERO && !has_turned;
    bearing.held_steps = if is_steady { bearing.held_steps.saturating_add(1) } else { 0 };
    // Keys that are held through a change of camera keep their meaning, or a doorway would turn the player back.
    let through = fixed.map(|(entity, _)| entity);
    if bearing.camera == through || bearing.held_steps < MIN_HELD_STEPS {
        bearing.camera = through;
        bearing.yaw = fixed.map_or(controller.look.x, |(_, frame)| yaw_ahead(&frame));
    }

    let crouch = input.pressed(Control::Crouch);
    let pace = if input.pressed(Control::Sprint) && !crouch { SPRINT } else { 1.0 };
    let way = basis_of(DVec2::X * bearing.yaw) * keys.normalize_or_zero();
    if let Ok(mut steering) = steerings.get_mut(controller.entity()) {
        let velocity = way * controller.player().rules().speed * pace;
        *steering = Steering { velocity, jump: input.pressed(Control::Jump), crouch, facing: None };
    }
}

/// The level way that leads up a camera's picture, even if it looks straight down.
fn yaw_ahead(frame: &CameraFrame) -> f64 {
    yaw_of(DVec3::Y.cross(frame.u))
}

/// The yaw and pitch of a world matrix's −Z.
pub fn look_of(frame: &CameraFrame) -> DVec2 {
    let angles = RotationOrder::Yxz.angles_near(CameraFrame::looking_along(frame.eye, -frame.n).basis(), DVec3::ZERO);
    let level = frame.n.with_y(0.0).try_normalize().map_or(angles.y, |back| libm::atan2(back.x, back.z).to_degrees());
    (DVec2::new(level, libm::asin(-frame.n.y.clamp(-1.0, 1.0)).to_degrees()) * 1e6).round() / 1e6
}
