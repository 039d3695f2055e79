//! The one schedule that the window, the command line and the tests all run.

use std::time::{Duration, Instant};

use bevy_ecs::{prelude::*, schedule::ScheduleLabel};
use softbox_render::{FrameStats, Renderer, SimdLevel};

use crate::{
    AssetStore, Blend, Environment, ExtractedScene, Isolation, Materials, Rendering, Solids,
    blending::blend_steps,
    extraction::extract_entities,
    solid_cache::build_solids,
    transform::{Flipped, world_transforms},
    view_hiding::{OutOfView, find_out_of_view, unstage_out_of_view},
    viewport::{cameras, frustum_culling, render},
    world_copy::SPARE_INDICES,
};

/// The schedule that turns components into pictures. Play also runs it within each step, without [`FrameSet::Render`].
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame;

/// The parts of a [`Frame`], in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameSet {
    /// Poses animated models, and updates each [`WorldTransform`](crate::WorldTransform).
    Transforms,
    /// Meshes the solids that have changed.
    Solids,
    /// Copies what has changed into the [`ExtractedScene`].
    Extraction,
    /// Places each viewport's camera, and culls by its frustum.
    Culling,
    /// Draws the viewports. Only [`run_frame`] reaches it.
    Render,
}

fn frame() -> Schedule {
    let mut schedule = Schedule::new(Frame);
    let derived = (FrameSet::Solids, FrameSet::Extraction, FrameSet::Culling).chain().run_if(reaches(Goal::Derived));
    schedule.configure_sets((FrameSet::Transforms, derived, FrameSet::Render.run_if(reaches(Goal::Pictures))).chain());

    schedule.add_systems(
        (crate::animation::systems(), world_transforms, lap(|timings| &mut timings.transforms))
            .chain()
            .in_set(FrameSet::Transforms),
    );
    schedule.add_systems(build_solids.in_set(FrameSet::Solids));
    schedule.add_systems(
        (
            find_out_of_view,
            crate::shadow::extract_shadowless,
            extract_entities,
            unstage_out_of_view,
            crate::light::extract_lights,
            blend_steps.run_if(reaches(Goal::Pictures)),
            lap(|timings| &mut timings.staging),
        )
            .chain()
            .in_set(FrameSet::Extraction),
    );
    schedule
        .add_systems((cameras, frustum_culling, lap(|timings| &mut timings.culling)).chain().in_set(FrameSet::Culling));
    schedule.add_systems(render.in_set(FrameSet::Render));
    schedule.add_systems(lap(|timings| &mut timings.render).after(FrameSet::Render).run_if(reaches(Goal::Derived)));
    schedule
}

/// Has a world that has run no frame yet take its world transforms and its render scene as up to date.
pub(crate) fn assume_extracted(world: &mut World) {
    let skipped = [
        IntoSystem::into_system(world_transforms).system_type(),
        IntoSystem::into_system(extract_entities).system_type(),
    ];
    world.schedule_scope(Frame, |world, schedule| {
        let systems = &mut schedule.graph_mut().systems;
        systems.initialize(world);
        let now = world.increment_change_tick();
        let keys: Vec<_> = systems.iter().map(|(key, ..)| key).collect();
        for key in keys {
            if let Some(system) = systems.get_mut(key)
                && skipped.contains(&system.system_type())
            {
                system.set_last_run(now);
            }
        }
    });
}

/// The wall time of each part of the last frame.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct Timings {
    /// Working out world transforms.
    pub transforms: Duration,
    /// Building solids, and extraction.
    pub staging: Duration,
    /// Cameras and frustum culling.
    pub culling: Duration,
    /// Drawing the viewports.
    pub render: Duration,
}

impl Timings {
    /// The names of the stages, in order.
    pub const STAGES: [&str; 7] = ["transforms", "staging", "culling", "preparing", "visibility", "shading", "effects"];

    /// The wall time of each of [`Self::STAGES`], given how the frame's picture went.
    pub fn stages(&self, stats: &FrameStats) -> [Duration; 7] {
        // The threads do visibility and shading at once, so the wall time is shared out as their own time was.
        let busy = (stats.visibility + stats.shading).as_secs_f64().max(1e-12);
        let visibility = stats.tiles.mul_f64(stats.visibility.as_secs_f64() / busy).min(stats.tiles);
        let preparing = self.render.saturating_sub(stats.tiles + stats.effects);
        [self.transforms, self.staging, self.culling, preparing, visibility, stats.tiles - visibility, stats.effects]
    }
}

/// How far a run of the schedule goes. Each system must be one instance, or it would see every change twice.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Goal {
    Transforms,
    Derived,
    Pictures,
}

#[derive(Resource)]
pub(crate) struct Clock {
    lap_started: Instant,
    goal: Goal,
}

impl Clock {
    pub(crate) fn is_drawing(&self) -> bool {
        self.goal == Goal::Pictures
    }
}

fn reaches(goal: Goal) -> impl Fn(Res<Clock>) -> bool {
    move |clock| clock.goal >= goal
}

fn lap(part: fn(&mut Timings) -> &mut Duration) -> impl FnMut(ResMut<Clock>, ResMut<Timings>) {
    move |mut clock, mut timings| {
        let now = Instant::now();
        *part(&mut timings) = now - std::mem::replace(&mut clock.lap_started, now);
    }
}

/// An empty scene that frames can run on.
pub fn new_world(simd: SimdLevel) -> World {
    let mut world = World::new();
    prepare_for_frames(&mut world, simd);
    world.entity_allocator().alloc_many(SPARE_INDICES).for_each(drop);
    world
}

pub(crate) fn prepare_for_frames(world: &mut World, simd: SimdLevel) {
    world.insert_resource(Rendering(Renderer::new(simd)));
    world.init_resource::<Environment>();
    world.init_resource::<AssetStore>();
    world.init_resource::<ExtractedScene>();
    world.init_resource::<Materials>();
    world.init_resource::<crate::ScriptFolder>();
    world.init_resource::<Solids>();
    world.init_resource::<crate::SceneTime>();
    world.init_resource::<crate::DrawingLag>();
    world.init_resource::<Blend>();
    world.init_resource::<Isolation>();
    world.init_resource::<OutOfView>();
    world.init_resource::<Flipped>();
    world.init_resource::<crate::OverBudget>();
    world.init_resource::<Timings>();
    world.add_schedule(frame());
}

/// Brings everything that is derived up to date, and draws the viewports whose pictures would change.
pub fn run_frame(world: &mut World) {
    run(world, Goal::Pictures);
}

/// A frame without its pictures.
pub fn run_without_drawing(world: &mut World) {
    run(world, Goal::Derived);
}

/// Only the first step of a frame.
pub fn update_transforms(world: &mut World) {
    run(world, Goal::Transforms);
}

fn run(world: &mut World, goal: Goal) {
    world.insert_resource(Clock { lap_started: Instant::now(), goal });
    world.run_schedule(Frame);
    if goal > Goal::Transforms {
        world.clear_trackers();
    }
}
