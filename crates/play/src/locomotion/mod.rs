//! Has the model of the player or a character idle, walk, run, jump and fall, with clips that are found by name.

mod names;
mod stride;

use std::{collections::BTreeMap, sync::Arc};

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use softbox_scene::{
    Animator, AssetPath, AssetStore, Character, Children, ClipSet, Model, Playback, Player, WorldTransform,
};

use crate::{CharacterState, Step, StepSet};

/// In metres a second. Below this it stands.
const MIN_SPEED: f64 = 0.15;

/// How far a clip is slowed down or sped up to keep its feet planted.
const MIN_RATE: f64 = 0.4;
const MAX_RATE: f64 = 2.5;

/// How much faster than the change from a walk to a run it must go to make that change, and slower to go back.
const HYSTERESIS: f64 = 1.1;

/// In the model's heights a second, for a clip whose feet cannot be measured.
const USUAL_WALK: f64 = 0.8;
const USUAL_RUN: f64 = 2.0;

/// The share of a change of speed that the clips take up in a step. In a crowd the speed is different in each.
const SPEED_RATE: f64 = 0.3;

/// A drop that is over within this many steps is no fall.
const MIN_FALL_STEPS: u32 = 6;

/// Plays the clips of the player and characters.
pub struct LocomotionPlugin;

impl Plugin for LocomotionPlugin {
    fn build(&self, app: &mut App) {
        app.add_systems(Step, (find_figures, animate).chain().after(StepSet::Scripts).before(StepSet::Animation));
    }
}

/// A clip that covers ground.
struct Cycle {
    clip: String,
    /// In the model's units a second.
    speed: f64,
}

/// The clips of a model for each way of moving.
struct Gaits {
    idle: Option<String>,
    walk: Option<Cycle>,
    run: Option<Cycle>,
    jump: Option<String>,
    fall: Option<String>,
}

/// What to play.
struct Cue<'a> {
    clip: &'a str,
    rate: f64,
    loops: bool,
}

impl Gaits {
    fn of(clips: &ClipSet) -> Option<Self> {
        let named = |phrases| names::best(clips.names(), phrases).map(String::from);
        let cycle = |clip: String, usual: f64| {
            let guess = clips.model().bounds().size().y * usual;
            Cycle { speed: stride::ground_speed(clips, &clip).unwrap_or(guess).max(1e-6), clip }
        };
        // A model's only clip often has no name, and is a walk if its feet say so.
        let only_walk =
            || (clips.names().count() == 1 && stride::ground_speed(clips, "0").is_some()).then(|| "0".into());
        let gaits = Self {
            idle: named(names::IDLE),
            run: named(names::RUN).map(|clip| cycle(clip, USUAL_RUN)),
            walk: named(names::WALK).or_else(only_walk).map(|clip| cycle(clip, USUAL_WALK)),
            jump: named(names::JUMP),
            fall: named(names::FALL),
        };
        (gaits.idle.is_some() || gaits.covers_ground()).then_some(gaits)
    }

    fn covers_ground(&self) -> bool {
        self.walk.is_some() || self.run.is_some()
    }

    fn has(&self, clip: &str) -> bool {
        let cycles = [&self.walk, &self.run].into_iter().flatten().map(|cycle| &cycle.clip);
        cycles.chain([&self.idle, &self.jump, &self.fall].into_iter().flatten()).any(|own| own == clip)
    }

    /// `speed` is in the model's units.
    fn cycle_for(&self, speed: f64, playing: &str) -> Option<&Cycle> {
        let (Some(walk), Some(run)) = (&self.walk, &self.run) else { return self.walk.as_ref().or(self.run.as_ref()) };
        let change = (walk.speed * run.speed).sqrt();
        let change = if playing == run.clip { change / HYSTERESIS } else { change * HYSTERESIS };
        Some(if speed > change { run } else { walk })
    }

    fn in_air(&self, rising: f64) -> Option<Cue<'_>> {
        let (jump, fall) = (self.jump.as_ref(), self.fall.as_ref());
        let clip = if rising > 0.0 { jump.or(fall) } else { fall.or(jump) }?;
        Some(Cue { clip, rate: 1.0, loops: Some(clip) == fall })
    }
}

/// On a model that is moved by the player or a character: its own, or that of a child.
#[derive(Component)]
pub(crate) struct Figure {
    walker: Entity,
    gaits: Arc<Gaits>,
    /// The clip that its animator had in the scene, which it stands in.
    stance: Option<String>,
    /// What was last played. If the animator has another clip, a script has taken over.
    played: String,
    /// In metres a second.
    speed: f64,
    steps_in_air: u32,
}

impl Figure {
    /// `scale` takes the model's units to metres.
    fn cue(&self, state: &CharacterState, scale: f64) -> Option<Cue<'_>> {
        let gaits = &*self.gaits;
        let is_in_air = self.steps_in_air > MIN_FALL_STEPS || (self.steps_in_air > 0 && state.velocity.y > 0.0);
        let has_jumped = self.steps_in_air > 0 && gaits.jump.as_ref() == Some(&self.played);
        if (is_in_air || has_jumped)
            && let Some(cue) = gaits.in_air(state.velocity.y)
        {
            return Some(cue);
        }
        let speed = self.speed / scale;
        let cycle = gaits.cycle_for(speed, &self.played);
        if let Some(cycle) = cycle.filter(|_| self.speed > MIN_SPEED) {
            return Some(Cue { clip: &cycle.clip, rate: (speed / cycle.speed).clamp(MIN_RATE, MAX_RATE), loops: true });
        }
        match self.stance.as_ref().or(gaits.idle.as_ref()) {
            Some(clip) => Some(Cue { clip, rate: 1.0, loops: true }),
            None => Some(Cue { clip: &cycle?.clip, rate: 0.0, loops: true }),
        }
    }
}

/// The gaits of each model with each list of further files, as the asset store was at `serial`.
#[derive(Default)]
struct KnownGaits {
    serial: u64,
    by_files: BTreeMap<Vec<AssetPath>, Option<Arc<Gaits>>>,
}

impl KnownGaits {
    fn of(&mut self, store: &AssetStore, model: &Model, animator: Option<&Animator>) -> Option<Arc<Gaits>> {
        let more = animator.map_or(&[][..], |animator| &animator.clips_from);
        let files = [std::slice::from_ref(&model.path), more].concat();
        let find = || Gaits::of(&ClipSet::new(store, &model.path, more)?).map(Arc::new);
        self.by_files.entry(files).or_insert_with(find).clone()
    }
}

type Walks = Or<(With<Player>, With<Character>)>;

/// Gives each walker's model a [`Figure`], and keeps that true to the model's files.
fn find_figures(
    walkers: Query<(Entity, Option<&Children>), Walks>,
    mut models: Query<(&Model, Option<&Animator>, Option<&mut Figure>)>,
    store: Res<AssetStore>,
    mut known: Local<KnownGaits>,
    mut commands: Commands,
) {
    if std::mem::replace(&mut known.serial, store.serial) != store.serial {
        known.by_files.clear();
    }
    for (walker, children) in &walkers {
        let children = children.filter(|_| !models.contains(walker)).map_or(&[][..], Children::entities);
        for entity in children.iter().copied().chain([walker]) {
            let Ok((model, animator, figure)) = models.get_mut(entity) else { continue };
            // A child that cannot walk is a prop.
            let gaits = known.of(&store, model, animator).filter(|gaits| entity == walker || gaits.covers_ground());
            match (gaits, figure) {
                (Some(gaits), Some(figure)) if Arc::ptr_eq(&gaits, &figure.gaits) => {}
                (Some(gaits), Some(mut figure)) => figure.gaits = gaits,
                (Some(gaits), None) => {
                    let given = animator.filter(|animator| animator.r#loop).map(|animator| animator.clip.clone());
                    let played = given.clone().unwrap_or_default();
                    let stance = given.filter(|clip| !clip.is_empty() && !gaits.has(clip));
                    let figure = Figure { walker, gaits, stance, played, speed: 0.0, steps_in_air: 0 };
                    commands.entity(entity).insert(figure).insert_if_new(Animator::default());
                }
                (None, Some(_)) => _ = commands.entity(entity).remove::<Figure>(),
                (None, None) => {}
            }
        }
    }
}

fn animate(
    mut figures: Query<(&mut Figure, &mut Animator, Option<&Playback>, &WorldTransform)>,
    states: Query<&CharacterState, Walks>,
) {
    for (mut figure, mut animator, playback, placed) in &mut figures {
        let Some(state) = states.get(figure.walker).ok().filter(|_| !placed.hidden) else { continue };
        figure.speed += (state.velocity.with_y(0.0).length() - figure.speed) * SPEED_RATE;
        figure.steps_in_air = if state.ground.is_some() { 0 } else { figure.steps_in_air.saturating_add(1) };

        let has_ended = playback.is_some_and(|playback| playback.clip() == animator.clip && playback.has_ended());
        let is_gait = figure.gaits.has(&animator.clip) || figure.stance.as_ref() == Some(&animator.clip);
        let is_own = animator.clip == figure.played || (is_gait && animator.r#loop);
        // A script holds a clip at its end by stopping it there.
        if !is_own && (!has_ended || animator.speed == 0.0) {
            continue;
        }
        let Some(cue) = figure.cue(state, placed.matrix.z_axis.length().max(1e-9)) else { continue };
        // Rounded, so that a steady pace does not count as a change.
        let speed = (cue.rate * 100.0).round() / 100.0;
        if animator.speed != speed || animator.r#loop != cue.loops {
            animator.speed = speed;
            animator.r#loop = cue.loops;
        }
        if animator.clip != cue.clip || figure.played != cue.clip {
            animator.clip = cue.clip.into();
            figure.played.clone_from(&animator.clip);
        }
    }
}
