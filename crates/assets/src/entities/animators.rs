//! Finds why an animator would move nothing, for both the document and scripts.

use bevy_ecs::prelude::*;
use softbox_formats::{Diagnostic, suggestion};
use softbox_scene::{Animator, AssetPath, AssetStore, ClipFault, ClipSet, Model};

const MAX_LISTED_CLIPS: usize = 100;

/// What is wrong with an animator.
pub struct AnimatorFault {
    /// The key at fault.
    pub path: &'static [&'static str],
    /// It has no place yet.
    pub diagnostic: Diagnostic,
}

fn fault(path: &'static [&'static str], message: String, help: Option<String>) -> Option<AnimatorFault> {
    Some(AnimatorFault { path, diagnostic: Diagnostic::new(0..0, message).with_help(help) })
}

/// Judges the animator as if it were the entity's. A file that is loading or missing is no fault of the animator's.
pub fn animator_fault(world: &World, entity: Entity, animator: &Animator) -> Option<AnimatorFault> {
    let store = world.resource::<AssetStore>();
    let Some(Model { path: model }) = world.get::<Model>(entity).filter(|model| !model.path.is_empty()) else {
        return fault(&["animator"], "an animator needs a `model` on the same entity".into(), None);
    };
    let is_read = |path: &AssetPath| store.import(path).is_some() || store.prefab(path).is_some();
    let others = || animator.clips_from.iter().filter(|path| !path.is_empty());
    if !is_read(model) || !others().all(is_read) {
        return None;
    }
    let Some(clips) = ClipSet::new(store, model, &animator.clips_from) else {
        let help = store.prefab(model).map(|_| "put the animator on the part that has the model".into());
        return fault(&["animator"], format!("`{}` cannot be animated, since it is not glTF", model.as_str()), help);
    };
    let has_clips = |path: &AssetPath| ClipSet::new(store, path, &[]).is_some_and(|own| own.names().next().is_some());
    if let Some(path) = others().find(|path| !has_clips(path)) {
        return fault(&["animator", "clips_from"], format!("`{}` has no clips", path.as_str()), None);
    }
    match clips.fault(&animator.clip)? {
        ClipFault::Unusable(why) => fault(&["animator", "clip"], why, None),
        ClipFault::Unknown => unknown_clip(model, &clips.labels(), &animator.clip),
    }
}

fn unknown_clip(model: &AssetPath, labels: &[String], clip: &str) -> Option<AnimatorFault> {
    let model = model.as_str();
    if labels.is_empty() {
        return fault(
            &["animator"],
            format!("`{model}` has no clips"),
            Some("`clips_from` can name a file that has".into()),
        );
    }
    let mut help = format!("its clips are {}", labels[..labels.len().min(MAX_LISTED_CLIPS)].join(", "));
    if labels.len() > MAX_LISTED_CLIPS {
        help += &format!(" and {} more", labels.len() - MAX_LISTED_CLIPS);
    }
    if let Some(guess) = suggestion(clip, labels.iter().map(String::as_str)) {
        help = format!("{guess} All {help}");
    }
    fault(&["animator", "clip"], format!("`{model}` has no clip `{clip}`"), Some(help))
}
