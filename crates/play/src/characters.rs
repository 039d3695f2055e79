//! The systems of all that walks. They keep each entity and its motor in the same place.

use bevy_app::{App, Plugin};
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use glam::{DAffine3, DVec3};
use softbox_geometry::CameraFrame;
use softbox_scene::{Character, Parent, Player, Rank, Transform, WorldTransform};

use crate::{
    Blocked, CharacterController, CharacterState, Physics, Start, Startup, StartupSet, Steering, Step, StepSet,
    contacts,
    motor::{self, Motor, Stance},
    player::{self, look_of},
    pushing::{Blocking, make_way},
    script::matrix_of,
};

const PLAYER: usize = CharacterController::PLAYER;

/// In metres beyond what the player, and a character, can reach in a step. An obstacle may push or carry it that far.
const PLAYER_MARGIN: f64 = 16.0;
const CHARACTER_MARGIN: f64 = 3.0;

/// In degrees. Angles that a script reads and writes back are rounded to f32, which does not count as setting them.
const ANGLE_TOLERANCE: f64 = 1e-3;

/// Gives the game a player, and has it and each [`Character`] walk as its [`Steering`] says. Writes [`Blocked`].
pub struct CharacterPlugin {
    /// Where the player begins.
    pub start: Start,
}

impl Plugin for CharacterPlugin {
    fn build(&self, app: &mut App) {
        let start = self.start;
        app.init_resource::<Blocking>();
        app.add_message::<Blocked>();
        app.add_systems(
            Startup,
            (equip_characters, move |world: &mut World| player::find_player(world, start))
                .chain()
                .in_set(StartupSet::Player),
        );
        app.add_systems(
            Startup,
            (player::add_controller, follow_entities, contacts::note_first_contacts)
                .chain()
                .in_set(StartupSet::Character),
        );
        app.add_systems(Step, (equip_characters, player::turn_head, player::steer).chain().in_set(StepSet::Look));
        app.add_systems(Step, (follow_entities, make_way, take_knocks).chain().in_set(StepSet::Pushing));
        app.add_systems(Step, (walk, contacts::report_contacts, settle).chain().in_set(StepSet::Character));
        app.add_systems(Step, recentre.in_set(StepSet::Recentring));
    }
}

fn equip_characters(mut commands: Commands, characters: Query<Entity, (With<Character>, Without<CharacterState>)>) {
    for entity in &characters {
        commands.entity(entity).insert_if_new((Steering::default(), CharacterState::default()));
    }
}

type Characters = QueryState<(Entity, &'static WorldTransform), (With<Character>, Without<Player>)>;

fn follow_entities(world: &mut World, characters: &mut Characters) {
    Walkers::scope(world, |walkers, world| {
        // The player goes first, since the origin may move and leave characters behind.
        walkers.follow_entity(world, PLAYER);
        let is_in_play = |(_, placed): &(Entity, &WorldTransform)| {
            !placed.hidden && placed.matrix.is_finite() && walkers.physics.is_in_range(placed.matrix.translation)
        };
        let present = characters.iter(world).filter(is_in_play).map(|(entity, _)| entity).collect();
        walkers.enrol(world, present);
        for index in 0..walkers.controller.motors.len() {
            walkers.follow_entity(world, index);
            walkers.build_colliders_near(world, index, walkers.feet(index));
        }
    });
}

fn take_knocks(mut controller: ResMut<CharacterController>, mut physics: ResMut<Physics>) {
    motor::take_knocks(&mut controller.motors, &mut physics);
}

fn walk(mut controller: ResMut<CharacterController>, mut physics: ResMut<Physics>, steerings: Query<&Steering>) {
    for motor in &mut controller.motors {
        motor.steering = steerings.get(motor.entity).copied().unwrap_or_default();
    }
    motor::step_all(&mut controller.motors, &mut physics);
    controller.align_head_and_body();
    controller.eyes = [controller.eyes[1], controller.player().eye(&physics)];
}

fn settle(world: &mut World) {
    Walkers::scope(world, |walkers, world| {
        // The player goes last, since the origin may move and leave characters behind.
        for index in (0..walkers.controller.motors.len()).rev() {
            if walkers.feet(index).y < walkers.physics.bottom {
                walkers.respawn(world, index);
            }
            walkers.place_entity(world, index);
        }
    });
}

fn recentre(world: &mut World) {
    Walkers::scope(world, |walkers, world| walkers.keep_origin_near(world, walkers.feet(PLAYER)));
}

/// At a world matrix's origin, facing its −Z.
pub fn stance_at(matrix: &DAffine3) -> Stance {
    Stance { feet: matrix.translation, yaw: look_of(&CameraFrame::of_matrix(matrix)).x }
}

fn parent_matrix(world: &World, entity: Entity) -> DAffine3 {
    let parent = world.get::<Parent>(entity).and_then(|parent| world.get::<WorldTransform>(parent.0));
    parent.map_or(DAffine3::IDENTITY, |placed| placed.matrix)
}

/// The controller and the physics that it moves in, taken out of the world so that all three can change.
/// An index is a motor's place in the controller.
pub(crate) struct Walkers<'a> {
    pub controller: &'a mut CharacterController,
    pub physics: &'a mut Physics,
}

impl Walkers<'_> {
    pub(crate) fn scope<R>(world: &mut World, work: impl FnOnce(&mut Walkers, &mut World) -> R) -> R {
        world.resource_scope(|world, mut physics: Mut<Physics>| {
            world.resource_scope(|world, mut controller: Mut<CharacterController>| {
                work(&mut Walkers { controller: &mut controller, physics: &mut physics }, world)
            })
        })
    }

    fn feet(&self, index: usize) -> DVec3 {
        self.controller.motors[index].feet(self.physics)
    }

    /// Leaves a motor to the player, and to just these characters.
    fn enrol(&mut self, world: &mut World, mut present: EntityHashSet) {
        for gone in self.controller.motors.extract_if(PLAYER + 1.., |motor| !present.remove(&motor.entity)) {
            gone.remove_from(self.physics);
        }
        let mut new: Vec<_> = present.into_iter().collect();
        new.sort_by_cached_key(|&entity| world.get::<Rank>(entity).copied());
        for entity in new {
            self.add_motor(world, entity);
        }
    }

    fn add_motor(&mut self, world: &mut World, entity: Entity) -> Option<usize> {
        let rules = *world.get::<Character>(entity)?;
        let home = stance_at(&matrix_of(world, entity));
        if !self.physics.is_in_range(home.feet) {
            return None;
        }
        let index = self.controller.motors.len();
        self.controller.motors.push(Motor::new(self.physics, entity, rules, home));
        self.put(world, index, home);
        Some(index)
    }

    /// The motor of the player or a character. One that has only just been spawned gets it now.
    pub(crate) fn motor_mut(&mut self, world: &mut World, entity: Entity) -> Option<&mut Motor> {
        let index = self.controller.index_of(entity).or_else(|| self.add_motor(world, entity))?;
        Some(&mut self.controller.motors[index])
    }

    fn build_colliders_near(&mut self, world: &World, index: usize, feet: DVec3) {
        let motor = &self.controller.motors[index];
        let Character { height, radius, step, .. } = *motor.rules();
        let margin = if index == PLAYER { PLAYER_MARGIN } else { CHARACTER_MARGIN };
        self.physics.build_around(world, feet, (height + radius + step + f64::from(motor.travel())) * 2.0 + margin);
    }

    pub(crate) fn respawn(&mut self, world: &mut World, index: usize) {
        if index == PLAYER {
            self.controller.look.y = world.resource::<player::Home>().pitch;
        }
        self.put(world, index, self.controller.motors[index].home);
    }

    /// It arrives at rest.
    pub(crate) fn put(&mut self, world: &mut World, index: usize, Stance { feet, yaw }: Stance) {
        let motor = &mut self.controller.motors[index];
        motor.stop();
        motor.yaw = yaw;
        if index == PLAYER {
            self.controller.look.x = yaw;
        }
        self.move_feet(world, index, feet);
        self.place_entity(world, index);
    }

    fn move_feet(&mut self, world: &World, index: usize, feet: DVec3) {
        if index == PLAYER {
            self.keep_origin_near(world, feet);
        }
        self.build_colliders_near(world, index, feet);
        self.controller.motors[index].put_at(self.physics, feet);
        if index == PLAYER {
            self.controller.eyes = [self.controller.player().eye(self.physics); 2];
        }
    }

    /// Physics is f32, so its origin goes along with the player. If it has to move, the player is then at `feet`.
    fn keep_origin_near(&mut self, world: &World, feet: DVec3) {
        if !self.physics.is_far_from_origin(feet) {
            return;
        }
        let mut places: Vec<_> = self.controller.motors.iter().map(|motor| motor.feet(self.physics)).collect();
        places[PLAYER] = feet;
        self.physics.move_origin(world, feet);
        let mut places = places.into_iter();
        self.controller.motors.retain_mut(|motor| {
            let place = places.next().unwrap_or(feet);
            let stays = self.physics.is_in_range(place);
            if stays {
                motor.push_to(self.physics, (place - self.physics.origin).as_vec3());
            } else {
                motor.remove_from(self.physics);
            }
            stays
        });
        self.physics.refresh(world);
    }

    /// Moves the entity to its motor. It stands upright, wherever the player looks.
    pub(crate) fn place_entity(&mut self, world: &mut World, index: usize) {
        let motor = &mut self.controller.motors[index];
        let space = parent_matrix(world, motor.entity);
        let state = motor.state(self.physics);
        let Ok(mut entity) = world.get_entity_mut(motor.entity) else { return };
        if let Some(mut reported) = entity.get_mut::<CharacterState>() {
            reported.set_if_neq(state);
        }
        let Some(mut transform) = entity.get_mut::<Transform>() else { return };
        let mut placed = Transform { translate: state.feet, rotate: DVec3::Y * motor.yaw, ..*transform };
        if space != DAffine3::IDENTITY {
            if !space.inverse().is_finite() {
                return;
            }
            placed = Transform { scale: transform.scale, ..placed.carried_over(&space.inverse()).0 };
        }
        motor.placed = placed;
        transform.set_if_neq(placed);
    }

    /// Gives a motor its entity's rules, and whichever of the position, the yaw and the pitch have been set on the entity.
    pub(crate) fn follow_entity(&mut self, world: &mut World, index: usize) {
        let motor = &mut self.controller.motors[index];
        if let Some(rules) = Character::of(world, motor.entity) {
            motor.set_rules(rules);
        }
        let placed = motor.placed;
        let Some(&set) = world.get::<Transform>(motor.entity).filter(|&now| *now != placed) else { return };
        let space = parent_matrix(world, motor.entity);
        let look_with = |transform: Transform| {
            look_of(&CameraFrame::of_matrix(&(space * DAffine3::from_mat3(transform.rotation()))))
        };
        if set.rotate != placed.rotate {
            let look = look_with(set);
            motor.yaw = look.x;
            if index == PLAYER && self.controller.faces_look {
                self.controller.look.x = look.x;
            }
            if index == PLAYER && (look.y - look_with(placed).y).abs() > ANGLE_TOLERANCE {
                self.controller.look.y = look.y;
            }
        }
        if set.translate != placed.translate {
            self.move_feet(world, index, space.transform_point3(set.translate));
        }
        self.place_entity(world, index);
    }
}
