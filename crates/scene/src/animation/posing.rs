//! Samples the pose of each model whose time, clips or parts have changed.

use bevy_ecs::prelude::*;
use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use softbox_render::Pose;

use super::{
    Animator, Playback, Poser, PosingTime,
    playback::{Cursor, MAX_LAYERS},
    sampling::{Moment, sample_pose},
};
use crate::Posed;

/// A glTF model faces +Z, and what walks faces −Z.
const HALF_TURN: DAffine3 =
    DAffine3 { matrix3: DMat3::from_diagonal(DVec3::new(-1.0, 1.0, -1.0)), translation: DVec3::ZERO };

/// Fewer models than this are not worth another thread.
const BATCH: usize = 8;

type Posable = (&'static mut Poser, Option<&'static Animator>, Option<&'static Playback>, &'static mut Posed);

pub(super) fn pose_models(time: PosingTime, mut models: Query<Posable>) {
    let now = time.now();
    for (mut posers, animators, playbacks, poses) in
        models.contiguous_iter_mut().expect("components are stored in tables")
    {
        let posers = posers.bypass_change_detection();
        if !posers.iter().any(|poser| poser.is_due(now)) {
            continue;
        }
        let (poses, mut ticks) = ContiguousMut::bypass_change_detection_split(poses);
        for (row, _) in (0..).zip(&*posers).filter(|(_, poser)| poser.is_due(now)) {
            ticks.reborrow().slice(row..row + 1).mark_all_as_changed();
        }
        posers.par_iter_mut().zip(poses).enumerate().with_min_len(BATCH).for_each(|(row, (poser, posed))| {
            if poser.is_due(now) {
                let (animator, playback) = (animators.map(|all| &all[row]), playbacks.map(|all| &all[row]));
                poser.sample(animator, playback, now, &mut posed.0);
                poser.posed_at = Some(now);
            }
        });
    }
}

impl Poser {
    fn is_due(&self, now: f64) -> bool {
        self.posed_at.is_none_or(|then| self.has_clip && then != now)
    }

    fn sample(&self, animator: Option<&Animator>, playback: Option<&Playback>, now: f64, pose: &mut Pose) {
        let moment = |clip: &str, cursor: Cursor, opacity: f64| {
            let clip = self.clips.find(clip)?;
            Some(Moment { clip, seconds: cursor.seconds(now, clip.duration()), opacity })
        };
        let mut moments = [None; MAX_LAYERS];
        if let Some(playback) = playback {
            for (index, layer) in playback.layers().iter().enumerate() {
                moments[index] = moment(&layer.clip, layer.cursor, if index == 0 { 1.0 } else { layer.opacity(now) });
            }
        } else if let Some(animator) = animator {
            moments[0] = moment(&animator.clip, Cursor::of(animator, 0.0), 1.0);
        }
        let count = playback.map_or(1, |playback| playback.layers().len());
        sample_pose(self.clips.rig(), &moments[..count], self.is_turned.then_some(HALF_TURN), &self.parts, pose);
    }
}
