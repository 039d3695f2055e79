//! Chooses what play is seen through: the player's own camera, or one of the scene's.

mod boom;
mod view;

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use glam::{DVec2, DVec3};
use softbox_assets::entities::Inherited;
use softbox_geometry::CameraFrame;
use softbox_scene::{
    self as scene, Camera, Children, Model, Player, PlayerView, Rank, Removed, Unseen, WorldTransform,
};

pub(crate) use self::view::View;
use self::{
    boom::{Boom, Reach},
    view::{Fov, Mount, Transition},
};
use crate::{
    CharacterController, Physics, STEP, Startup, StartupSet, Step, StepSet, locomotion::Figure, physics::MAX_GLIDE,
    triggers::CameraZones,
};

/// In multiples of the player's height.
const THIRD_PERSON_DISTANCE: f64 = 3.0;
const TOP_DISTANCE: f64 = 7.0;

/// The share of a jump or a step that the pivot of a boom catches up on in a step.
const PIVOT_RATE: f64 = 0.15;

/// In seconds, from one of the player's own views to another.
const VIEW_BLEND: f64 = 0.3;

/// In multiples of the player's radius. A camera that is nearer than this would see the inside of the model.
const MIN_DISTANCE_TO_MODEL: f64 = 2.5;

/// Gives the game its view.
pub struct CameraPlugin;

impl Plugin for CameraPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<PlayCamera>();
        app.add_systems(Startup, (follow, hide_own_model).chain().in_set(StartupSet::Game));
        app.add_systems(Step, (follow, hide_own_model).chain().in_set(StepSet::Last));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Player(PlayerView),
    Scene(Entity),
}

#[derive(Resource, Default)]
pub(crate) struct PlayCamera {
    /// The scene's cameras that are active or whose triggers hold the player. The last to become so has the view.
    claims: Vec<Entity>,
    /// None until play has started.
    source: Option<Source>,
    view: Option<View>,
    /// In seconds, for a change in this step, in place of the cameras' own.
    blend: Option<f64>,
    /// The scene's camera is under the player, and so turns with the mouse.
    is_carried: bool,
    boom: Boom,
    unseen: Vec<Entity>,
}

/// Has play seen through a camera, or with none as it would be if no camera were active. The change takes `blend`
/// seconds, or else as long as the camera says.
pub fn set_camera(world: &mut World, chosen: Option<Entity>, blend: Option<f64>) {
    for (entity, mut camera) in world.query::<(Entity, &mut Camera)>().iter_mut(world) {
        if camera.active != (chosen == Some(entity)) {
            camera.active = !camera.active;
        }
    }
    let mut camera = world.resource_mut::<PlayCamera>();
    camera.claims.retain(|&claim| Some(claim) != chosen);
    camera.blend = blend;
}

impl PlayCamera {
    pub fn view(&self) -> &View {
        self.view.as_ref().expect("play has started")
    }

    pub fn is_first_person(&self) -> bool {
        self.source == Some(Source::Player(PlayerView::First))
    }

    /// The scene's camera that has the view, unless it turns with the player.
    pub fn independent_camera(&self) -> Option<(Entity, CameraFrame)> {
        match (self.source?, &self.view().mount) {
            (Source::Scene(entity), Mount::Scene { frames, .. }) if !self.is_carried => Some((entity, frames[1])),
            _ => None,
        }
    }

    fn choose(&mut self, world: &World, mut active: Vec<Entity>, player: &Player) -> Source {
        // Of several that begin at once, the first in the file wins.
        active.sort_by_cached_key(|&entity| std::cmp::Reverse(world.get::<Rank>(entity).copied()));
        active.extend(world.resource::<CameraZones>().cameras());
        active.retain(|&entity| world.get::<Camera>(entity).is_some() && world.get::<Removed>(entity).is_none());
        active.retain(|&entity| {
            world.get::<WorldTransform>(entity).is_some_and(|at| !at.hidden && at.matrix.is_finite())
        });
        self.claims.retain(|claim| active.contains(claim));
        for entity in active {
            if !self.claims.contains(&entity) {
                self.claims.push(entity);
            }
        }
        self.claims.last().map_or(Source::Player(player.view), |&entity| Source::Scene(entity))
    }

    /// `last` is the mount in the last step, if it had the same source.
    fn player_mount(&mut self, world: &World, physics: &mut Physics, player: &Player, last: Option<&Mount>) -> Mount {
        let controller = world.resource::<CharacterController>();
        let (view, look, fov) = (player.view, controller.look, Fov::new(player.fov));
        if view == PlayerView::First {
            return Mount::Player { view, look, pivots: controller.eyes, distances: [0.0; 2], fov };
        }
        let eye = controller.eye();
        let before = match last {
            Some(Mount::Player { pivots, distances, .. }) if pivots[1].distance(eye) < MAX_GLIDE + player.height => {
                Some((pivots[1], distances[1]))
            }
            _ => None,
        };
        let radius = player.radius.min(player.height * 0.4) * 0.7;
        let height = before.map_or(eye.y, |(pivot, _)| pivot.y + (eye.y - pivot.y) * PIVOT_RATE);
        // The pivot starts from within the body, so it stays this side of a ceiling.
        let chest = eye - DVec3::Y * player.radius;
        let lift = eye.with_y(height.clamp(eye.y - player.height / 3.0, eye.y + player.height / 3.0)) - chest;
        let pivot = chest + lift * physics.free_share(chest, lift, radius * 1.1);
        let distance = if view == PlayerView::Top {
            player.distance.unwrap_or(player.height * TOP_DISTANCE)
        } else {
            let length = player.distance.unwrap_or(player.height * THIRD_PERSON_DISTANCE);
            self.boom.follow(world, physics, &Reach { pivot, velocity: controller.velocity(), look, length, radius })
        };
        let (last_pivot, last_distance) = before.unwrap_or((pivot, distance));
        Mount::Player { view, look, pivots: [last_pivot, pivot], distances: [last_distance, distance], fov }
    }
}

fn scene_mount(world: &World, entity: Entity, last: Option<&Mount>) -> Mount {
    let frame = CameraFrame::of_matrix(&world.get::<WorldTransform>(entity).copied().unwrap_or_default().matrix);
    let before = match last {
        Some(Mount::Scene { frames, .. }) if frames[1].eye.distance(frame.eye) < MAX_GLIDE => frames[1],
        _ => frame,
    };
    Mount::Scene { camera: world.get(entity).cloned().unwrap_or_default(), frames: [before, frame] }
}

/// None for a cut.
fn transition(from: &View, to: &Mount, blend: Option<f64>) -> Option<Transition> {
    let seconds = blend.unwrap_or(match (to, &from.mount) {
        (Mount::Scene { camera, .. }, _) | (_, Mount::Scene { camera, .. }) => camera.blend,
        _ => VIEW_BLEND,
    });
    (seconds > STEP).then(|| Transition {
        from: from.shot(1.0, DVec2::ZERO),
        progress: [0.0; 2],
        progress_in_a_step: STEP / seconds,
    })
}

fn follow(world: &mut World, cameras: &mut QueryState<(Entity, &Camera)>) {
    let mut own = std::mem::take(&mut *world.resource_mut::<PlayCamera>());
    let player_entity = world.resource::<CharacterController>().entity();
    let player = world.resource::<CharacterController>().rules(world);
    let active = cameras.iter(world).filter(|(_, camera)| camera.active).map(|(entity, _)| entity).collect();
    let source = own.choose(world, active, &player);
    let is_same = own.source.replace(source) == Some(source);
    if !is_same {
        own.boom = Boom::default();
    }

    let last = own.view.take();
    let last_mount = last.as_ref().filter(|_| is_same).map(|view| &view.mount);
    let mount = match source {
        Source::Scene(entity) => scene_mount(world, entity, last_mount),
        Source::Player(_) => world.resource_scope(|world, mut physics: Mut<Physics>| {
            own.player_mount(world, &mut physics, &player, last_mount)
        }),
    };
    let blend = own.blend.take();
    let mut transition = last.and_then(|last| if is_same { last.transition } else { transition(&last, &mount, blend) });
    transition = transition.filter(|transition| transition.progress[1] < 1.0);
    if let Some(Transition { progress, progress_in_a_step, .. }) = &mut transition {
        *progress = [progress[1], (progress[1] + *progress_in_a_step).min(1.0)];
    }
    own.view = Some(View { mount, transition });

    own.is_carried =
        matches!(source, Source::Scene(entity) if scene::ancestors(world, entity).any(|above| above == player_entity));
    let mut controller = world.resource_mut::<CharacterController>();
    controller.faces_look = own.is_carried || own.is_first_person();
    *world.resource_mut() = own;
}

/// The player's own model, its parts, and a child that walks for it. Other children, such as a weapon, are meant to be seen.
fn figure_of(world: &World, player: Entity) -> Vec<Entity> {
    let children = world.get::<Children>(player).map_or(&[][..], Children::entities).iter().copied();
    let mut figure = scene::descendants(world, children.filter(|&child| is_of_figure(world, child)));
    figure.extend(world.get::<Model>(player).map(|_| player));
    figure
}

fn is_of_figure(world: &World, child: Entity) -> bool {
    world.get::<Inherited>(child).is_some() || world.get::<Figure>(child).is_some()
}

fn hide_own_model(world: &mut World) {
    let controller = world.resource::<CharacterController>();
    let camera = world.resource::<PlayCamera>();
    let eye = camera.view().shot(1.0, DVec2::ZERO).frame.eye;
    let is_inside = eye.distance(controller.eye()) < controller.player().rules().radius * MIN_DISTANCE_TO_MODEL;
    let unseen = if is_inside { figure_of(world, controller.entity()) } else { Vec::new() };
    if unseen == camera.unseen {
        return;
    }
    for entity in std::mem::replace(&mut world.resource_mut::<PlayCamera>().unseen, unseen.clone()) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove::<Unseen>();
        }
    }
    for entity in unseen {
        world.entity_mut(entity).insert(Unseen);
    }
}
