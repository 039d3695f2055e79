//! Which clips an entity is playing, and how far each has come. All of it is a function of the scene's time.

use bevy_ecs::prelude::*;

use super::{Animator, ClipSet};

/// How many clips can be blended at once.
pub const MAX_LAYERS: usize = 6;

/// How a clip's own time follows from the scene's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cursor {
    /// The clip's time when the scene's was `since`.
    start: f64,
    since: f64,
    speed: f64,
    loops: bool,
}

impl Cursor {
    /// For an animator whose clip starts at this time of the scene.
    pub fn of(animator: &Animator, since: f64) -> Self {
        Self { start: animator.offset, since, speed: animator.speed, loops: animator.r#loop }
    }

    /// The time within a clip of this duration.
    pub fn seconds(&self, now: f64, duration: f64) -> f64 {
        let elapsed = self.start + self.speed * (now - self.since);
        if self.loops && duration > 0.0 { elapsed.rem_euclid(duration) } else { elapsed.clamp(0.0, duration) }
    }

    fn is_at_end(&self, now: f64, duration: f64) -> bool {
        let end = if self.speed < 0.0 { 0.0 } else { duration };
        self.seconds(now, duration) == end
    }
}

/// A clip that is faded in over those under it.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub clip: String,
    pub cursor: Cursor,
    began: f64,
    fade: f64,
}

impl Layer {
    /// From 0 to 1.
    pub fn opacity(&self, now: f64) -> f64 {
        if self.fade > 0.0 { ((now - self.began) / self.fade).clamp(0.0, 1.0) } else { 1.0 }
    }
}

/// Poses the entity's model in place of its [`Animator`]. It is never saved.
///
/// Play gives one to each animator, and has it [follow](Self::follow) what is written there. The editor previews with one.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Playback {
    /// From the oldest. It is never empty.
    layers: Vec<Layer>,
    /// The animator's, as it last was.
    offset: f64,
    has_ended: bool,
}

impl Playback {
    /// Starts the animator's clip at this time of the scene.
    pub fn new(animator: &Animator, now: f64) -> Self {
        let layer = Layer { clip: animator.clip.clone(), cursor: Cursor::of(animator, now), began: now, fade: 0.0 };
        Self { layers: vec![layer], offset: animator.offset, has_ended: false }
    }

    /// Holds one moment of a clip.
    pub fn still(clip: &str, seconds: f64) -> Self {
        Self::new(
            &Animator { clip: clip.into(), offset: seconds, speed: 0.0, r#loop: false, ..Animator::default() },
            0.0,
        )
    }

    pub(super) fn layers(&self) -> &[Layer] {
        &self.layers
    }

    fn newest(&self) -> &Layer {
        &self.layers[self.layers.len() - 1]
    }

    /// The clip that was started last, as the animator spelled it.
    pub fn clip(&self) -> &str {
        &self.newest().clip
    }

    /// The time within that clip, which has this duration.
    pub fn seconds(&self, now: f64, duration: f64) -> f64 {
        self.newest().cursor.seconds(now, duration)
    }

    /// Whether that clip does not loop, and has come to its end.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Fades to the start of the animator's clip, from whatever blend shows now.
    pub fn restart(&mut self, animator: &Animator, now: f64) {
        if self.layers.len() == MAX_LAYERS {
            self.drop_faintest_layer(now);
        }
        let cursor = Cursor::of(animator, now);
        self.layers.push(Layer { clip: animator.clip.clone(), cursor, began: now, fade: animator.fade });
        self.offset = animator.offset;
        self.has_ended = false;
    }

    fn drop_faintest_layer(&mut self, now: f64) {
        let opacity = |index: usize| if index == 0 { 1.0 } else { self.layers[index].opacity(now) };
        let uncovered = |index: usize| (index + 1..MAX_LAYERS).map(|above| 1.0 - opacity(above)).product::<f64>();
        let share = |index: usize| opacity(index) * uncovered(index);
        let faintest = (0..MAX_LAYERS).min_by(|&one, &other| share(one).total_cmp(&share(other)));
        self.layers.remove(faintest.unwrap_or(0));
    }

    /// Takes in what has been written to the animator.
    /// Another clip or offset is faded to, and another speed goes on from where the clip is.
    pub fn follow(&mut self, animator: &Animator, now: f64, clips: &ClipSet) {
        if !clips.is_same(&animator.clip, self.clip()) || animator.offset != self.offset {
            return self.restart(animator, now);
        }
        let newest = self.layers.len() - 1;
        let Layer { clip, cursor, .. } = &mut self.layers[newest];
        clip.clone_from(&animator.clip);
        if cursor.speed != animator.speed || cursor.loops != animator.r#loop {
            let start = cursor.seconds(now, clips.find(clip).map_or(0.0, |clip| clip.duration()));
            *cursor = Cursor { start, ..Cursor::of(animator, now) };
        }
    }

    /// Forgets the clips that have faded out. Returns whether the clip has just ended.
    pub fn advance(&mut self, now: f64, clips: &ClipSet) -> bool {
        let covered = self.layers.iter().rposition(|layer| layer.opacity(now) == 1.0);
        self.layers.drain(..covered.unwrap_or(0));
        let (had_ended, Layer { clip, cursor, .. }) = (self.has_ended, self.newest());
        self.has_ended = !cursor.loops && clips.find(clip).is_some_and(|clip| cursor.is_at_end(now, clip.duration()));
        self.has_ended && !had_ended
    }
}
