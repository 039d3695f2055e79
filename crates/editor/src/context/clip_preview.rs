//! Shows a clip on the selected model, without changing the scene.

use bevy_ecs::prelude::*;
use softbox_document::Key;
use softbox_scene::{ClipSet, Playback};

use super::Context;

/// It lasts while its entity is the selected one.
#[derive(Clone, PartialEq)]
pub(crate) struct ClipPreview {
    pub key: Key,
    pub clip: String,
    pub seconds: f64,
    pub is_running: bool,
}

impl Context<'_> {
    /// Moves the preview on by this many seconds, and has the world show it. Returns whether it is running.
    pub(crate) fn advance_clip_preview(&mut self, elapsed: f64) -> bool {
        // The playbacks of a game are its own.
        if self.status.is_playing {
            self.shared.clip_preview = None;
            return false;
        }
        let shown = self.clip_to_show(elapsed);
        let world = &mut self.session.document.world;
        let mut playbacks = world.query_filtered::<Entity, With<Playback>>();
        let previewed: Vec<_> = playbacks.iter(world).collect();
        if previewed.is_empty() && self.shared.clip_preview.is_none() {
            return false;
        }
        for entity in previewed.into_iter().filter(|&entity| shown.as_ref().is_none_or(|(own, _)| *own != entity)) {
            world.entity_mut(entity).remove::<Playback>();
        }
        match shown {
            Some((entity, playback)) => {
                softbox_assets::entities::set_or_remove(&mut world.entity_mut(entity), Some(playback))
            }
            None => self.shared.clip_preview = None,
        }
        softbox_scene::update_transforms(world);
        self.shared.clip_preview.as_ref().is_some_and(|preview| preview.is_running)
    }

    fn clip_to_show(&mut self, elapsed: f64) -> Option<(Entity, Playback)> {
        let selected = self.session.selection().active();
        let preview = self.shared.clip_preview.as_mut().filter(|preview| Some(preview.key) == selected)?;
        let entity = self.session.document.entity(preview.key)?;
        let duration = ClipSet::of(&self.session.document.world, entity)?.find(&preview.clip)?.duration();
        if preview.is_running && duration > 0.0 {
            preview.seconds = (preview.seconds + elapsed) % duration;
        }
        Some((entity, Playback::still(&preview.clip, preview.seconds)))
    }
}
