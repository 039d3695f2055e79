//! The flags that say at which moment the scene is posed.

use anyhow::Result;
use clap::Args;
use softbox_assets::entities::animator_fault;
use softbox_document::Document;
use softbox_formats::Diagnostic;
use softbox_scene::{self as scene, Animator, ClipSet, Model, Rank, SceneTime};

use super::numbers::number_in;

#[derive(Args)]
pub struct MomentFlags {
    /// The moment at which animators are posed, in seconds
    #[arg(long, value_name = "S", default_value = "0", allow_negative_numbers = true, value_parser = number_in(-1e9..=1e9))]
    pub time: f64,
    /// Play the clip with this name or index on every model that has it
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
}

impl MomentFlags {
    /// Poses the scene.
    pub fn apply(&self, document: &mut Document) -> Result<()> {
        if let Some(clip) = &self.clip {
            play_everywhere(document, clip)?;
        }
        if self.clip.is_some() || self.time != 0.0 {
            document.world.insert_resource(SceneTime(self.time));
            scene::run_without_drawing(&mut document.world);
        }
        Ok(())
    }
}

/// It fails if no model has the clip.
fn play_everywhere(document: &mut Document, clip: &str) -> Result<(), Diagnostic> {
    let world = &mut document.world;
    let mut models = world.query::<(&Rank, bevy_ecs::entity::Entity, &Model)>();
    let mut models: Vec<_> = models.iter(world).map(|(&rank, entity, _)| (rank, entity)).collect();
    models.sort_unstable();
    let (mut is_played, mut first_fault) = (false, None);
    for (_, entity) in models {
        if ClipSet::of(world, entity).is_none_or(|clips| clips.names().next().is_none()) {
            continue;
        }
        let animator = Animator { clip: clip.into(), ..world.get(entity).cloned().unwrap_or_default() };
        match animator_fault(world, entity, &animator) {
            Some(fault) => first_fault = first_fault.or(Some(fault.diagnostic)),
            None => {
                world.entity_mut(entity).insert(animator);
                is_played = true;
            }
        }
    }
    if is_played {
        return Ok(());
    }
    let file = &document.source.label;
    Err(match first_fault {
        Some(fault) => Diagnostic::in_file(file, fault.message).with_help(fault.help),
        None => Diagnostic::in_file(file, "no model in it has clips"),
    })
}

/// How long the slowest animator takes to play its clip once. None if nothing moves.
pub fn longest_cycle(document: &mut Document) -> Option<f64> {
    let mut animators = document.world.query::<(&Animator, &scene::Poser)>();
    let cycles = animators
        .iter(&document.world)
        .filter_map(|(animator, poser)| Some(poser.clips().find(&animator.clip)?.duration() / animator.speed.abs()));
    cycles.filter(|&seconds| seconds.is_finite() && seconds > 0.0).max_by(f64::total_cmp)
}
