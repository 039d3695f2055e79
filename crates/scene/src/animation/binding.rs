//! Finds the entities whose models need a pose, and what goes into each.

use bevy_ecs::{prelude::*, query::QueryData, system::SystemParam};

use super::{Animator, ClipSet, ModelNode, NodePlace, Playback, parts::BoundPart};
use crate::{AssetPath, AssetStore, Character, Children, Model, ModelPiece, Parent, Player, Posed, Transform};

/// On an entity whose model is posed. It is derived.
#[derive(Component)]
pub struct Poser {
    pub(super) clips: ClipSet,
    clips_from: Vec<AssetPath>,
    store_serial: u64,
    /// In the order of their nodes.
    pub(super) parts: Vec<BoundPart>,
    pub(super) has_clip: bool,
    is_played: bool,
    pub(super) is_turned: bool,
    /// The scene's time when it was last posed, unless something else has changed since.
    pub(super) posed_at: Option<f64>,
}

impl Poser {
    /// What the model can play.
    pub fn clips(&self) -> &ClipSet {
        &self.clips
    }
}

/// What a pose depends on, besides the parts.
#[derive(QueryData)]
pub struct Subject {
    model: Ref<'static, Model>,
    animator: Option<Ref<'static, Animator>>,
    playback: Option<Ref<'static, Playback>>,
    is_player: Has<Player>,
    is_character: Has<Character>,
}

type WantsPose = Or<(With<Animator>, With<Playback>, With<Player>, With<Character>)>;

impl SubjectItem<'_, '_> {
    fn is_walker(&self) -> bool {
        self.is_player || self.is_character
    }

    fn has_clip(&self) -> bool {
        self.animator.is_some() || self.playback.is_some()
    }

    fn clips_from(&self) -> &[AssetPath] {
        self.animator.as_ref().map_or(&[], |animator| &animator.clips_from)
    }

    fn has_new_moments(&self) -> bool {
        match &self.playback {
            Some(playback) => playback.is_changed(),
            None => self.animator.as_ref().is_some_and(DetectChanges::is_changed),
        }
    }

    fn is_bound_to(&self, poser: &Poser) -> bool {
        !self.model.is_changed()
            && self.clips_from() == poser.clips_from
            && self.has_clip() == poser.has_clip
            && self.playback.is_some() == poser.is_played
            && self.is_walker() == poser.is_turned
    }
}

type ChangedPart = Or<(Changed<ModelNode>, Changed<Transform>, Changed<Parent>, Changed<Model>, Changed<ModelPiece>)>;

/// The entities that stand for nodes of models.
#[derive(SystemParam)]
pub struct Parts<'w, 's> {
    all: Query<'w, 's, (&'static ModelNode, &'static Transform, &'static Parent)>,
    changed: Query<'w, 's, Entity, (With<ModelNode>, ChangedPart)>,
    children: Query<'w, 's, &'static Children>,
    models: Query<'w, 's, &'static Model>,
}

impl Parts<'_, '_> {
    fn has_own_model(&self, entity: Entity) -> bool {
        self.models.get(entity).is_ok_and(|model| !model.path.is_empty())
    }

    /// The entity that has the model which the part is a node of.
    fn owner_of(&self, part: Entity) -> Option<Entity> {
        let parent_of = |entity: &Entity| Some(self.all.get(*entity).ok()?.2.0);
        std::iter::successors(parent_of(&part), parent_of).find(|&above| self.has_own_model(above))
    }

    fn is_stale(&self, part: &BoundPart) -> bool {
        !self.all.contains(part.entity) || self.changed.contains(part.entity)
    }

    fn of(&self, owner: Entity, node_count: usize) -> Vec<BoundPart> {
        let mut parts = Vec::new();
        let mut pending = vec![(owner, None)];
        while let Some((parent, parent_node)) = pending.pop() {
            for &child in self.children.get(parent).map_or(&[][..], Children::entities) {
                if let Ok((node, transform, _)) = self.all.get(child)
                    && (node.index as usize) < node_count
                {
                    parts.push(BoundPart::new(child, node, transform, parent_node));
                    if !self.has_own_model(child) {
                        pending.push((child, Some(node.index)));
                    }
                }
            }
        }
        parts.sort_by_key(|part| part.node);
        parts
    }
}

/// None if the model is still, or cannot be posed.
fn bind(entity: Entity, subject: &SubjectItem, parts: &Parts, store: &AssetStore) -> Option<Poser> {
    let clips = ClipSet::new(store, &subject.model.path, subject.clips_from())?;
    let parts = parts.of(entity, clips.model().nodes().len());
    let bends_skin = |part: &BoundPart| part.change.is_some() && clips.model().moves_skin(part.node);
    (subject.has_clip() || subject.is_walker() || parts.iter().any(bends_skin)).then(|| Poser {
        clips,
        clips_from: subject.clips_from().to_vec(),
        store_serial: store.serial,
        parts,
        has_clip: subject.has_clip(),
        is_played: subject.playback.is_some(),
        is_turned: subject.is_walker(),
        posed_at: None,
    })
}

/// Gives each entity that needs one a [`Poser`], and keeps it up to date.
pub fn bind_models(
    mut posers: Query<(Entity, &mut Poser)>,
    subjects: Query<Subject>,
    unbound: Query<Entity, (WantsPose, With<Model>, Without<Poser>)>,
    parts: Parts,
    store: Res<AssetStore>,
    mut commands: Commands,
    mut stale: Local<Vec<Entity>>,
) {
    stale.extend(unbound.iter().chain(parts.changed.iter().filter_map(|part| parts.owner_of(part))));
    for (entity, mut poser) in &mut posers {
        let is_current = poser.store_serial == store.serial && !poser.parts.iter().any(|part| parts.is_stale(part));
        match subjects.get(entity) {
            Ok(subject) if is_current && subject.is_bound_to(&poser) => {
                if subject.has_new_moments() {
                    poser.posed_at = None;
                }
            }
            _ => stale.push(entity),
        }
    }
    stale.sort_unstable();
    stale.dedup();

    // A part may go from one model to another, so all are let go before any is bound.
    for (entity, old) in stale.iter().filter_map(|&entity| posers.get(entity).ok()) {
        commands.entity(entity).remove::<(Poser, Posed)>();
        for part in &old.parts {
            commands.entity(part.entity).queue_silenced(release);
        }
    }
    for entity in stale.drain(..) {
        let Some(poser) = subjects.get(entity).ok().and_then(|subject| bind(entity, &subject, &parts, &store)) else {
            continue;
        };
        for part in poser.parts.iter().filter(|part| !parts.has_own_model(part.entity)) {
            commands.entity(part.entity).insert(Posed::default());
        }
        commands.entity(entity).insert((poser, Posed::default()));
    }
}

/// Puts an entity back at rest, but for the pose of a model of its own.
pub fn release(mut entity: EntityWorldMut) {
    if let Some(mut place) = entity.get_mut::<NodePlace>() {
        place.set_if_neq(NodePlace(None));
    }
    if !entity.contains::<Poser>() {
        entity.remove::<Posed>();
    }
}
