//! Advances the scene's time, and turns what is written to animators into cross-fades.

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use softbox_scene::{Animator, Playback, Poser, Rank, Removed, SceneTime};

use crate::{STEP, Step, StepSet, Time};

/// A clip that does not loop has come to its end.
#[derive(Message, Clone, Debug, PartialEq)]
pub struct ClipEnded {
    /// It has the animator.
    pub entity: Entity,
    /// Its name, or its index if it has none.
    pub clip: String,
}

/// Plays the clips of animators. To play another, write to the [`Animator`] before [`StepSet::Animation`].
pub struct AnimationPlugin;

impl Plugin for AnimationPlugin {
    fn build(&self, app: &mut App) {
        app.add_message::<ClipEnded>();
        app.add_systems(Step, (start_and_stop, advance_clips).chain().in_set(StepSet::Animation));
    }
}

fn start_and_stop(
    new: Query<(Entity, &Animator), Without<Playback>>,
    stopped: Query<Entity, (With<Playback>, Without<Animator>)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (entity, animator) in &new {
        commands.entity(entity).insert(Playback::new(animator, time.seconds()));
    }
    for entity in &stopped {
        commands.entity(entity).remove::<Playback>();
    }
}

type Playing = (Entity, Option<&'static Rank>, &'static Animator, &'static mut Playback, &'static Poser);

fn advance_clips(
    mut playing: Query<Playing, Without<Removed>>,
    time: Res<Time>,
    mut scene_time: ResMut<SceneTime>,
    mut messages: MessageWriter<ClipEnded>,
) {
    // The pose is the one at the end of this step.
    scene_time.0 = (time.steps() + 1) as f64 * STEP;
    let mut ended = Vec::new();
    for (entity, rank, animator, mut playback, poser) in &mut playing {
        playback.follow(animator, time.seconds(), poser.clips());
        if playback.advance(scene_time.0, poser.clips()) {
            let clip = poser.clips().label_of(&animator.clip).unwrap_or_default();
            ended.push((rank.copied(), ClipEnded { entity, clip }));
        }
    }
    ended.sort_by_key(|(rank, _)| *rank);
    messages.write_batch(ended.into_iter().map(|(_, message)| message));
}
