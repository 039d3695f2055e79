//! Derives the entities inside prefabs, and binds each entity with a `part` key to what it stands for.
//!
//! A part is an ordinary entity whose values start from those of the prefab's entity, or of the model's node. A prefab
//! may hold such parts for the prefabs inside it, so one entity can be made of several layers of text.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use foldhash::HashMap;
use softbox_formats::{
    Diagnostic,
    scene::{EntityRecord, read_entity, read_entity_over},
    suggestion,
};
use softbox_render as render;
use softbox_scene::{
    AssetKind, AssetPath, AssetStore, Children, Isolation, Materials, Model, ModelNode, ModelPiece, NodePlace, Parent,
    Prefab, PrefabEntity, PrefabMaterials, Rank, Registry, SharedRegistry, Transform, twin_of,
};

use super::{NamedAssets, SceneFile, Written, places_prefab, set_or_remove, set_values};
use crate::holds_entities;

const MAX_DERIVED: u64 = softbox_scene::MAX_ENTITIES as u64;
const MAX_NESTING: usize = 32;

/// On an entity that stands for one in a prefab, or for a node of a model.
#[derive(Component, Clone, PartialEq)]
pub struct Inherited {
    /// What a `part` key calls it.
    pub reference: String,
    /// The blocks in prefabs that it is made of, from the innermost.
    pub layers: Vec<Arc<str>>,
    /// Where each of those is written.
    pub origins: Vec<Origin>,
    /// Whether it stands for a node of a model.
    pub is_node: bool,
    /// The ids that it has as a part in outer prefabs.
    outer_ids: Vec<String>,
}

impl Inherited {
    /// What references in its prefabs may call it, besides its name.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.reference).chain(&self.outer_ids).map(String::as_str)
    }
}

/// An entity's block in a prefab's file.
#[derive(Clone, PartialEq)]
pub struct Origin {
    /// The prefab's file.
    pub prefab: Arc<AssetPath>,
    /// Among the entities there.
    pub index: usize,
}

/// Something that is wrong with an instance.
#[derive(Clone)]
pub struct InstanceDiagnostic {
    /// The entity at found. It has a block.
    pub entity: Entity,
    /// The key in that block that is at found.
    pub path: &'static [&'static str],
    /// The block in a prefab that has this key, if the entity's own does not.
    pub origin: Option<Origin>,
    /// What is wrong.
    pub diagnostic: Diagnostic,
}

impl InstanceDiagnostic {
    fn new(entity: Entity, path: &'static [&'static str], message: String) -> Self {
        Self { entity, path, origin: None, diagnostic: Diagnostic::new(0..0, message) }
    }
}

/// An entity that places a prefab, or has parts.
#[derive(Clone, Default)]
pub struct Instance {
    /// The model or prefab that it was derived from.
    pub path: AssetPath,
    /// The entities in it that have no block of their own.
    pub derived: Vec<Entity>,
    /// Some of its files are loading or missing.
    pub is_incomplete: bool,
    /// What is wrong with it.
    pub diagnostics: Vec<InstanceDiagnostic>,
}

#[derive(Clone)]
struct Layer {
    prefab: Arc<Prefab>,
    path: Arc<AssetPath>,
    index: usize,
    materials: Arc<Materials>,
}

impl Layer {
    fn entity(&self) -> &PrefabEntity {
        &self.prefab.entities[self.index]
    }

    fn origin(&self) -> Origin {
        Origin { prefab: self.path.clone(), index: self.index }
    }
}

/// Some of a model: a node, or the whole, without what other entities have `taken`.
#[derive(Clone)]
struct Piece {
    model: Arc<render::Model>,
    node: Option<u32>,
    taken: Vec<u32>,
}

/// One entity in an instance.
#[derive(Default)]
struct Member {
    layers: Vec<Layer>,
    /// The entity with a block that stands for it.
    written: Option<Entity>,
    piece: Option<Piece>,
    /// A sibling has its name too, so a `part` key must use its place in the file.
    shares_name: bool,
}

impl Member {
    /// Its id, and then its name.
    fn references(&self) -> [Option<&str>; 2] {
        match (&self.piece, self.layers.first().map(Layer::entity)) {
            (Some(piece), _) => [piece.node.map(|node| piece.model.nodes()[node as usize].name.as_str()), None],
            (None, first) => {
                [first.and_then(|first| first.id.as_deref()), first.and_then(|first| first.name.as_deref())]
            }
        }
    }
}

/// What instances of one file have in common. The keys are addresses, of things that the asset store keeps alive.
#[derive(Default)]
struct Shared {
    /// Where the scene's own file really is, once that has been asked.
    own_file: Option<Vec<PathBuf>>,
    /// How many entities a prefab expands to, or None while some of it is loading.
    sizes: HashMap<AssetPath, Result<Option<u64>, String>>,
    records: HashMap<(usize, usize), EntityRecord>,
    pieces: HashMap<(usize, Option<u32>, Vec<u32>), Arc<render::Model>>,
}

/// Every [`Instance`] in a world, by the entity that places it.
#[derive(Resource, Default)]
pub struct Instances {
    by_root: EntityHashMap<Instance>,
    derived_count: u64,
    revision: u64,
}

impl Instances {
    /// None if the entity places no prefab and has no parts.
    pub fn get(&self, root: Entity) -> Option<&Instance> {
        self.by_root.get(&root)
    }

    /// In no particular order.
    pub fn values(&self) -> impl Iterator<Item = &Instance> {
        self.by_root.values()
    }

    /// Grows whenever any are derived again.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub(super) fn roots(&self) -> impl Iterator<Item = Entity> {
        self.by_root.keys().copied()
    }

    /// The same instances in a copy of the world.
    pub(super) fn twins(&self) -> Self {
        let mut by_root = EntityHashMap::default();
        for (&root, instance) in &self.by_root {
            let mut twin = instance.clone();
            for entity in twin.derived.iter_mut().chain(twin.diagnostics.iter_mut().map(|found| &mut found.entity)) {
                *entity = twin_of(*entity);
            }
            by_root.insert(twin_of(root), twin);
        }
        Self { by_root, ..*self }
    }
}

fn part_of(world: &World, entity: Entity) -> Option<&String> {
    world.get::<Written>(entity)?.part.as_ref()
}

/// The entity that has the model or prefab that a part belongs to. Any other entity is its own.
pub fn instance_of(world: &World, mut entity: Entity) -> Entity {
    while part_of(world, entity).is_some()
        && let Some(parent) = world.get::<Parent>(entity)
    {
        entity = parent.0;
    }
    entity
}

/// An entity, and those under it that come from its prefab and have no blocks of their own.
pub fn with_derived(world: &World, entity: Entity) -> Vec<Entity> {
    let mut found = vec![entity];
    if world.resource::<Instances>().derived_count == 0 {
        return found;
    }
    let mut next = 0;
    while let Some(&entity) = found.get(next) {
        let children = world.get::<Children>(entity).map_or(&[][..], Children::entities);
        found.extend(children.iter().filter(|&&child| world.get::<Written>(child).is_none()));
        next += 1;
    }
    found
}

/// Whether an entity's own change, or its removal, calls for deriving its instance again.
pub fn has_new_model(world: &World, entity: Entity) -> bool {
    let model = world.get::<Model>(entity);
    match world.resource::<Instances>().get(entity) {
        Some(instance) => model.is_none_or(|model| model.path != instance.path),
        None => model.is_some_and(places_prefab),
    }
}

/// Makes the entities inside these instances anew. Some of the `roots` may be gone.
pub fn derive_instances(world: &mut World, mut roots: Vec<Entity>) {
    if roots.is_empty() {
        return;
    }
    roots.sort_by_cached_key(|&root| (world.get::<Rank>(root).copied(), root));
    roots.dedup();
    let mut instances = std::mem::take(&mut *world.resource_mut::<Instances>());
    instances.revision += 1;
    for old in roots.iter().filter_map(|root| instances.by_root.remove(root)) {
        instances.derived_count -= old.derived.len() as u64;
        for entity in old.derived.into_iter().rev() {
            world.despawn(entity);
        }
    }
    let registry = world.resource::<SharedRegistry>().0.clone();
    let mut deriver = Deriver { world, registry, derived_count: instances.derived_count };
    let mut shared = Shared::default();
    for root in roots {
        if deriver.world.get_entity(root).is_ok() && instance_of(deriver.world, root) == root {
            instances.by_root.insert(root, deriver.derive_instance(root, &mut shared));
        }
    }
    instances.derived_count = deriver.derived_count;
    *world.resource_mut() = instances;
}

struct Deriver<'w> {
    world: &'w mut World,
    registry: Arc<Registry>,
    /// In all of the world's instances.
    derived_count: u64,
}

impl Deriver<'_> {
    fn derive_instance(&mut self, root: Entity, shared: &mut Shared) -> Instance {
        let path = self.world.get::<Model>(root).map(|model| model.path.clone()).unwrap_or_default();
        let mut instance = Instance { path, ..Instance::default() };
        if part_of(self.world, root).is_some() {
            let message = "a part needs a `parent`: the entity with the model or prefab";
            instance.diagnostics.push(InstanceDiagnostic::new(root, &["part"], message.into()));
        }
        let rank = self.world.get::<Rank>(root).map_or(0, |rank| rank.0);
        let mut pending = vec![(root, Member { written: Some(root), ..Member::default() })];
        while let Some((parent, member)) = pending.pop() {
            for child in self.members_under(root, (parent, &member), &mut instance, shared) {
                let entity = child.written.unwrap_or_else(|| {
                    let rank = Rank(rank + (instance.derived.len() as u64 + 1) * 4);
                    *instance.derived.push_mut(self.world.spawn((Parent(parent), rank, Transform::default())).id())
                });
                self.inherit(entity, &child, member.piece.as_ref(), shared);
                pending.push((entity, child));
            }
        }
        if let Some(only) = self
            .world
            .resource_mut::<Isolation>()
            .bypass_change_detection()
            .0
            .as_mut()
            .filter(|only| only.contains(&root))
        {
            only.extend(&instance.derived);
        }
        self.derived_count += instance.derived.len() as u64;
        instance
    }

    /// Also leaves the parent with what its members do not take of its model.
    fn members_under(
        &mut self,
        root: Entity,
        (entity, parent): (Entity, &Member),
        instance: &mut Instance,
        shared: &mut Shared,
    ) -> Vec<Member> {
        let path = self.world.get::<Model>(entity).map(|model| model.path.clone()).unwrap_or_default();
        let store = self.world.resource::<AssetStore>();
        let whole = store.model(&path).map(|model| Piece { model, node: None, taken: Vec::new() });
        let mut is_complete = path.is_empty() || (whole.is_some() && !store.is_missing(&path));
        let (mut own_piece, mut members) = (whole.or(parent.piece.clone().filter(|_| path.is_empty())), Vec::new());
        if let Some(prefab) = store.prefab(&path) {
            let own_file = || {
                Vec::from_iter(
                    self.world.resource::<SceneFile>().file.as_deref().and_then(|file| file.canonicalize().ok()),
                )
            };
            let mut files = shared.own_file.get_or_insert_with(own_file).clone();
            let room = MAX_DERIVED.saturating_sub(self.derived_count + instance.derived.len() as u64);
            let too_many = || Err(format!("the scene's prefabs would hold more than {MAX_DERIVED} entities"));
            match self
                .size_of(&path, &mut files, shared)
                .and_then(|size| if size > Some(room) { too_many() } else { Ok(size) })
            {
                Ok(None) => {}
                Ok(Some(_)) => {
                    let materials = with_outer(&prefab.materials, parent.layers.last());
                    let path = Arc::new(path.clone());
                    let layer = |index| Layer {
                        prefab: prefab.clone(),
                        path: path.clone(),
                        index,
                        materials: materials.clone(),
                    };
                    members.extend(
                        prefab.roots.iter().map(|&index| Member { layers: vec![layer(index)], ..Member::default() }),
                    );
                    is_complete = true;
                }
                Err(why) => instance.diagnostics.push(InstanceDiagnostic::new(
                    parent.written.unwrap_or(root),
                    &["model", "path"],
                    why,
                )),
            }
        }

        instance.is_incomplete |= !is_complete && holds_entities(Path::new(path.as_str()));
        let in_layers = parent
            .layers
            .iter()
            .flat_map(|layer| layer.entity().children.iter().map(|&index| Layer { index, ..layer.clone() }));
        let children = self.world.get::<Children>(entity).map_or(&[][..], Children::entities).iter();
        let mut parts: Vec<_> = children.copied().filter(|&child| part_of(self.world, child).is_some()).collect();
        parts.sort_by_key(|&part| self.world.get::<Rank>(part).copied());
        let in_layers = in_layers.map(|layer| (layer.entity().part.clone(), Some(layer), None));
        // Parts that stand for nothing are kept aside, so that the search for each next one does not grow.
        let mut strays = Vec::new();
        for (reference, layer, written) in
            in_layers.chain(parts.into_iter().map(|part| (part_of(self.world, part).cloned(), None, Some(part))))
        {
            let found = reference.map(|reference| find_part(&reference, &mut members, own_piece.as_ref()));
            let member = match found.map(|found| {
                found.and_then(|index| {
                    members[index]
                        .written
                        .map_or(Ok(index), |_| Err(("another entity already stands for this part".into(), None)))
                })
            }) {
                Some(Ok(index)) => &mut members[index],
                Some(Err((message, help))) => {
                    let found = InstanceDiagnostic {
                        entity: written.unwrap_or(root),
                        path: &["part"],
                        origin: layer.as_ref().map(Layer::origin),
                        diagnostic: Diagnostic::new(0..0, message).with_help(help),
                    };
                    instance.diagnostics.extend(is_complete.then_some(found));
                    strays.push_mut(Member::default())
                }
                None => members.push_mut(Member::default()),
            };
            member.layers.extend(layer);
            member.written = written;
        }

        members.append(&mut strays);
        mark_shared_names(&mut members);

        let taken: Vec<_> = members.iter().filter_map(|member| member.piece.as_ref()?.node).collect();
        members
            .iter_mut()
            .filter_map(|member| member.piece.as_mut())
            .chain(&mut own_piece)
            .for_each(|piece| piece.taken.extend(&taken));
        let rest = own_piece.filter(|piece| !piece.taken.is_empty()).map(|Piece { model, node, taken }| {
            let known = shared.pieces.entry((Arc::as_ptr(&model) as usize, node, taken));
            ModelPiece(known.or_insert_with_key(|(_, _, taken)| model.piece(node, taken).into()).clone())
        });
        set_or_remove(&mut self.world.entity_mut(entity), rest);
        members
    }

    /// Gives an entity the values of its layers, and then those of its own block.
    fn inherit(&mut self, entity: Entity, member: &Member, parent: Option<&Piece>, shared: &mut Shared) {
        let (registry, mut texts) = (self.registry.clone(), member.layers.iter().map(|layer| &layer.entity().text));
        let mut record = EntityRecord::new(&registry);
        if let Some(Piece { model, node: Some(node), .. }) = &member.piece {
            let above = parent.filter(|parent| Arc::ptr_eq(&parent.model, model)).and_then(|parent| parent.node);
            let (node, to_parent) =
                (&model.nodes()[*node as usize], above.map(|above| model.nodes()[above as usize].matrix.inverse()));
            record.name = Some(node.name.clone());
            record
                .get_mut::<Transform>()
                .into_iter()
                .for_each(|own| *own = own.carried_over(&(to_parent.unwrap_or_default() * node.matrix)).0);
        } else if let (Some(first), Some(text)) = (member.layers.first(), texts.next()) {
            let known = shared.records.entry((Arc::as_ptr(&first.prefab) as usize, first.index));
            record = known.or_insert_with(|| read_entity(text, &registry)).inherited(&registry);
        }
        let node = member.piece.as_ref().and_then(|piece| piece.node);
        let node = node.zip(record.get_mut::<Transform>()).map(|(index, rest)| ModelNode { index, rest: *rest });
        let mut record = texts.fold(record, |record, text| read_entity_over(text, &registry, record));
        if let Some(own) = self.world.get::<Written>(entity) {
            record = own.read_over(&registry, record);
        }
        set_values(self.world, &registry, entity, record);

        let numbered = member.layers.first().map(|first| format!("#{}", first.index));
        let written = member.references().into_iter().flatten().next().filter(|_| !member.shares_name);
        let is_node = member.piece.is_some();
        let inherited = written.map(String::from).or(numbered).map(|reference| {
            let outer_layers = member.layers.iter().skip(usize::from(!is_node));
            Inherited {
                reference,
                layers: member.layers.iter().map(|layer| layer.entity().text.clone()).collect(),
                origins: member.layers.iter().map(Layer::origin).collect(),
                is_node,
                outer_ids: outer_layers.filter_map(|layer| layer.entity().id.clone()).collect(),
            }
        });
        for material in member.layers.first().into_iter().flat_map(|first| first.materials.materials.values()) {
            for file in material.files() {
                self.world.resource_mut::<NamedAssets>().name(AssetKind::Texture, file);
            }
        }
        let materials = member.layers.first().map(|first| &first.materials).filter(|all| !all.materials.is_empty());
        let mut entity = self.world.entity_mut(entity);
        set_or_remove(&mut entity, inherited);
        if node.is_none() {
            entity.remove::<NodePlace>();
        }
        set_or_remove(&mut entity, node);
        set_or_remove(&mut entity, materials.cloned().map(PrefabMaterials));
    }

    /// Has the prefabs in a prefab loaded too. `files` are those that it is inside.
    fn size_of(
        &mut self,
        path: &AssetPath,
        files: &mut Vec<PathBuf>,
        shared: &mut Shared,
    ) -> Result<Option<u64>, String> {
        if let Some(known) = shared.sizes.get(path) {
            return known.clone();
        }
        self.world.resource_mut::<NamedAssets>().name(AssetKind::Model, path);
        let store = self.world.resource::<AssetStore>();
        let Some(prefab) = store.prefab(path) else { return Ok(store.is_missing(path).then_some(0)) };
        if let Some(first) = files.iter().position(|file| *file == prefab.file) {
            let names: Vec<_> = files[first..]
                .iter()
                .chain([&prefab.file])
                .map(|file| file.file_name().unwrap_or_default().to_string_lossy())
                .collect();
            return Err(format!("a prefab cannot hold itself: {}", names.join(" holds ")));
        }
        if files.len() > MAX_NESTING {
            return Err(format!("prefabs are nested more than {MAX_NESTING} deep"));
        }
        files.push(prefab.file.clone());
        let mut inner = prefab
            .entities
            .iter()
            .filter_map(|entity| entity.model.as_ref())
            .filter(|path| holds_entities(Path::new(path.as_str())));
        let size = inner.try_fold(Some(prefab.entities.len() as u64), |total, path| {
            Ok(self.size_of(path, files, shared)?.zip(total).map(|(size, total)| total.saturating_add(size)))
        });
        files.pop();
        shared.sizes.insert(path.clone(), size.clone());
        size
    }
}

/// Marks the members that have no id, and whose name does not tell them from their siblings.
fn mark_shared_names(members: &mut [Member]) {
    if members.len() < 2 {
        return;
    }
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for name in members.iter().filter_map(|member| member.references()[1]) {
        *counts.entry(name).or_default() += 1;
    }
    let is_shared = |member: &Member| matches!(member.references(), [None, Some(name)] if counts[name] > 1);
    let shared: Vec<_> = members.iter().map(is_shared).collect();
    for (member, is_shared) in members.iter_mut().zip(shared) {
        member.shares_name = is_shared;
    }
}

/// A prefab's materials, under those of the prefab that places it.
fn with_outer(own: &Arc<Materials>, outer: Option<&Layer>) -> Arc<Materials> {
    match outer.filter(|outer| !outer.materials.materials.is_empty()) {
        Some(outer) => Materials {
            materials: own.materials.clone().into_iter().chain(outer.materials.materials.clone()).collect(),
        }
        .into(),
        None => own.clone(),
    }
}

/// The index of the member that a `part` key means. A node of the parent's model becomes one. It fails with a message
/// and some help.
fn find_part(
    reference: &str,
    members: &mut Vec<Member>,
    piece: Option<&Piece>,
) -> Result<usize, (String, Option<String>)> {
    let prefab_of = |index: usize| members[index].layers.first().map(|first| Arc::as_ptr(&first.prefab));
    for kind in 0..2 {
        let mut found = (0..members.len()).filter(|&index| members[index].references()[kind] == Some(reference));
        match (found.next(), found.next()) {
            (Some(only), None) => return Ok(only),
            // What an outer prefab adds beside it does not hide the inner prefab's own.
            (Some(inner), Some(outer)) if prefab_of(inner) != prefab_of(outer) => return Ok(inner),
            (Some(_), Some(_)) => {
                return Err((
                    format!("more than one part is called `{reference}`"),
                    Some("give it an `id` in the prefab, and use that here".into()),
                ));
            }
            _ => {}
        }
    }
    let place = reference.strip_prefix('#').and_then(|number| number.parse().ok());
    if let Some(index) =
        members.iter().position(|member| member.layers.first().is_some_and(|first| Some(first.index) == place))
    {
        return Ok(index);
    }
    let nodes = || {
        piece.into_iter().flat_map(|piece| {
            let is_inside = |&(_, node): &(u32, &render::Node)| {
                piece.node.is_none_or(|own| piece.model.nodes_above(node.parent).any(|above| above == own))
            };
            (0..).zip(piece.model.nodes().iter()).filter(is_inside)
        })
    };
    let Some((node, _)) = nodes().find(|(_, node)| node.name == reference) else {
        let known =
            members.iter().flat_map(Member::references).flatten().chain(nodes().map(|(_, node)| node.name.as_str()));
        let known: Vec<_> = known.collect();
        let all =
            || (!known.is_empty()).then(|| format!("its parts include {}", known[..known.len().min(8)].join(", ")));
        return Err((
            format!("the parent has no part `{reference}`"),
            suggestion(reference, known.iter().copied()).or_else(all),
        ));
    };
    members.push(Member { piece: piece.map(|piece| Piece { node: Some(node), ..piece.clone() }), ..Member::default() });
    Ok(members.len() - 1)
}
