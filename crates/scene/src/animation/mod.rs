//! Poses models by their glTF clips.
//!
//! A pose is a function of the [`SceneTime`] and of an [`Animator`] or a [`Playback`]. `binding` finds the entities that
//! need one, and `posing` writes it to their [`Posed`](crate::Posed), which extraction hands to the renderer.

mod binding;
mod clip_set;
mod curve;
mod joints;
mod parts;
mod playback;
mod posing;
mod rig;
mod sampling;
mod skeleton;

use bevy_ecs::{
    prelude::*,
    schedule::ScheduleConfigs,
    system::{ScheduleSystem, SystemParam},
};
use bevy_reflect::Reflect;

pub(crate) use self::rig::Rig;
pub use self::{
    binding::Poser,
    clip_set::{BoundClip, ClipFault, ClipSet},
    joints::{Joint, joints_of},
    parts::{ModelNode, NodePlace},
    playback::Playback,
};
use crate::{AssetKind, AssetPath, Limits, NameOrIndex, Transform, schedule::Clock};

/// Plays a clip of the entity's model.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Animator {
    /// A name, or an index from 0. Left out, it is the first clip.
    #[reflect(@NameOrIndex)]
    pub clip: String,
    /// 2 is twice as fast, and −1 is backwards.
    #[reflect(@Limits(-1e4, 1e4))]
    pub speed: f64,
    /// Seconds into the clip at which it starts.
    #[reflect(@Limits(-1e9, 1e9))]
    pub offset: f64,
    /// Whether it starts over at its end, or stays there.
    pub r#loop: bool,
    /// Seconds that a change of clip takes in play.
    #[reflect(@Limits(0.0, 1e4))]
    pub fade: f64,
    /// More glTF files to take clips from. They move the joints that have the same names.
    #[reflect(@AssetKind::Model)]
    pub clips_from: Vec<AssetPath>,
}

impl Default for Animator {
    fn default() -> Self {
        Self { clip: String::new(), speed: 1.0, offset: 0.0, r#loop: true, fade: 0.2, clips_from: Vec::new() }
    }
}

/// The moment at which animators are posed, in seconds. Play advances it.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
pub struct SceneTime(pub f64);

/// How many seconds before the [`SceneTime`] pictures show, since play draws between its steps.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
pub struct DrawingLag(pub f64);

/// The time that this run of the frame poses models at.
#[derive(SystemParam)]
struct PosingTime<'w> {
    time: Res<'w, SceneTime>,
    lag: Res<'w, DrawingLag>,
    clock: Res<'w, Clock>,
}

impl PosingTime<'_> {
    fn is_between_steps(&self) -> bool {
        self.clock.is_drawing() && self.lag.0 > 0.0
    }

    fn now(&self) -> f64 {
        if self.is_between_steps() { self.time.0 - self.lag.0 } else { self.time.0 }
    }
}

/// For a copy of a world, which is posed afresh, and so loses what the editor was previewing.
pub(crate) fn forget_poses(copy: &mut World) {
    let posed: Vec<Entity> = copy.query_filtered::<Entity, With<crate::Posed>>().iter(copy).collect();
    for entity in posed {
        binding::release(copy.entity_mut(entity));
    }
}

/// They come before world transforms, since parts follow their joints.
pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (binding::bind_models, posing::pose_models, parts::carry_parts).chain()
}
