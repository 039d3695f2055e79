//! Derives the entities inside prefabs, and binds each entity with a `part` key to what it stands for.
//!
//! A part is an ordinary entity whose values start from those of the prefab's entity, or of the model's node. A prefab
//! may hold such parts for the prefabs inside it, so one entity can be made of several layers of text.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use softbox_assets::holds_entities;
use softbox_formats::{
    Flaw,
    scene::{EntityRecord, read_entity, read_entity_over},
    suggestion,
};
use softbox_render as render;
use softbox_scene::{
    AssetKind, AssetPath, AssetStore, Children, Isolation, Materials, Model, ModelPiece, Parent, Prefab, PrefabEntity,
    PrefabMaterials, Rank, Transform,
};

use crate::{Document, Key, document::set_or_remove};

const MAX_DERIVED: u64 = softbox_scene::MAX_ENTITIES as u64;
const DEEPEST_NESTING: usize = 32;

/// On an entity that stands for one in a prefab, or for a node of a model.
#[derive(Component, Clone, PartialEq)]
pub struct Inherited {
    /// What a `part` key calls it.
    pub reference: String,
    /// The blocks in prefabs that it is made of, from the innermost.
    pub(crate) layers: Vec<Arc<str>>,
    /// Where each of those is written.
    pub(crate) origins: Vec<Origin>,
    pub(crate) is_node: bool,
    /// The ids that it has as a part in outer prefabs.
    outer_ids: Vec<String>,
}

impl Inherited {
    /// What references in its prefabs may call it, besides its name.
    pub(crate) fn aliases(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.reference).chain(&self.outer_ids).map(String::as_str)
    }
}

/// An entity's block in a prefab's file.
#[derive(Clone, PartialEq)]
pub(crate) struct Origin {
    pub prefab: Arc<AssetPath>,
    /// Among the entities there.
    pub index: usize,
}

/// Something that is wrong with an instance.
pub(crate) struct Fault {
    /// The entity at fault, and its key that is.
    pub key: Key,
    pub path: &'static [&'static str],
    /// The block in a prefab that has this key, if the entity's own does not.
    pub origin: Option<Origin>,
    pub flaw: Flaw,
}

impl Fault {
    fn new(key: Key, path: &'static [&'static str], message: String) -> Self {
        Self { key, path, origin: None, flaw: Flaw::new(0..0, message) }
    }
}

/// An entity that places a prefab, or has parts.
#[derive(Default)]
pub(crate) struct Instance {
    pub path: AssetPath,
    /// The entities in it that have no block of their own.
    pub derived: Vec<Entity>,
    /// Some of its files are loading or missing.
    pub is_incomplete: bool,
    pub faults: Vec<Fault>,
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
    key: Option<Key>,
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

/// What instances of one file have in common. The keys are addresses, of things that the library keeps alive.
#[derive(Default)]
struct Shared {
    /// Where the scene's own file really is, once that has been asked.
    own_file: Option<Vec<PathBuf>>,
    /// How many entities a prefab expands to, or None while some of it is loading.
    sizes: HashMap<AssetPath, Result<Option<u64>, String>>,
    records: HashMap<(usize, usize), EntityRecord>,
    pieces: HashMap<(usize, Option<u32>, Vec<u32>), Arc<render::Model>>,
}

impl Document {
    /// The entity that has the model or prefab that a part belongs to. Any other entity is its own.
    pub(crate) fn instance_of(&self, key: Key) -> Key {
        let above = |&key: &Key| self.parent(key).filter(|_| self.parts.contains_key(&key));
        std::iter::successors(Some(key), above).last().unwrap_or(key)
    }

    /// An entity, and those under it that come from its prefab and have no blocks of their own.
    pub fn with_derived(&self, entity: Entity) -> Vec<Entity> {
        let (mut found, mut next) = (vec![entity], 0);
        while let Some(&entity) = found.get(next).filter(|_| self.derived_count > 0) {
            let children = self.world.get::<Children>(entity).map_or(&[][..], Children::entities);
            found.extend(children.iter().filter(|&&child| self.key(child).is_none()));
            next += 1;
        }
        found
    }

    /// In file order, each followed by those of its prefab.
    pub(crate) fn entities_with_derived(&self) -> impl Iterator<Item = Entity> {
        let derived =
            |key: Key| self.instances.get(&key).into_iter().flat_map(|instance| instance.derived.iter().copied());
        self.entities().flat_map(move |(key, entity)| std::iter::once(entity).chain(derived(key)))
    }

    pub fn is_prefab_instance(&self, key: Key) -> bool {
        self.get::<Model>(key).is_some_and(|model| holds_entities(Path::new(model.path.as_str())))
    }

    /// Whether an entity's own change calls for deriving its instance again.
    pub(crate) fn has_new_model(&self, key: Key) -> bool {
        match self.instances.get(&key) {
            Some(instance) => self.get::<Model>(key).is_none_or(|model| model.path != instance.path),
            None => self.is_prefab_instance(key),
        }
    }

    pub(crate) fn derive_instances(&mut self, mut roots: Vec<Key>) {
        roots.sort_unstable();
        roots.dedup();
        for old in roots.iter().filter_map(|root| self.instances.remove(root)) {
            self.derived_count -= old.derived.len() as u64;
            old.derived.into_iter().rev().for_each(|entity| _ = self.world.despawn(entity));
            self.outline_revision += 1;
        }
        let mut shared = Shared::default();
        for root in roots {
            if self.entity(root).is_some() && self.instance_of(root) == root {
                let instance = self.derive_instance(root, &mut shared);
                self.instances.insert(root, instance);
            }
        }
    }

    fn derive_instance(&mut self, root: Key, shared: &mut Shared) -> Instance {
        let path = self.get::<Model>(root).map(|model| model.path.clone()).unwrap_or_default();
        let (mut instance, Some(entity)) = (Instance { path, ..Instance::default() }, self.entity(root)) else {
            return Instance::default();
        };
        if self.parts.contains_key(&root) {
            let message = "a part needs a `parent`: the entity with the model or prefab";
            instance.faults.push(Fault::new(root, &["part"], message.into()));
        }
        let rank = self.get::<Rank>(root).map_or(0, |rank| rank.0);
        let mut pending = vec![(entity, Member { key: Some(root), ..Member::default() })];
        while let Some((parent, member)) = pending.pop() {
            for child in self.members_under(root, (parent, &member), &mut instance, shared) {
                let entity = child.key.and_then(|key| self.entity(key)).unwrap_or_else(|| {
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
            .filter(|only| only.contains(&entity))
        {
            only.extend(&instance.derived);
        }
        self.derived_count += instance.derived.len() as u64;
        instance
    }

    /// Also leaves the parent with what its members do not take of its model.
    fn members_under(
        &mut self,
        root: Key,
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
            let own_file = || Vec::from_iter(self.source.file.as_deref().and_then(|file| file.canonicalize().ok()));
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
                Err(why) => instance.faults.push(Fault::new(parent.key.unwrap_or(root), &["model", "path"], why)),
            }
        }

        instance.is_incomplete |= !is_complete && holds_entities(Path::new(path.as_str()));
        let in_layers = parent
            .layers
            .iter()
            .flat_map(|layer| layer.entity().children.iter().map(|&index| Layer { index, ..layer.clone() }));
        let children = self.world.get::<Children>(entity).map_or(&[][..], Children::entities).iter();
        let mut keys: Vec<_> =
            children.filter_map(|&child| self.key(child)).filter(|key| self.parts.contains_key(key)).collect();
        keys.sort_by_key(|&key| self.get::<Rank>(key).copied());
        let in_layers = in_layers.map(|layer| (layer.entity().part.clone(), Some(layer), None));
        // Parts that stand for nothing are kept aside, so that the search for each next one does not grow.
        let mut strays = Vec::new();
        for (reference, layer, key) in
            in_layers.chain(keys.into_iter().map(|key| (self.parts.get(&key).cloned(), None, Some(key))))
        {
            let found = reference.map(|reference| find_part(&reference, &mut members, own_piece.as_ref()));
            let member = match found.map(|found| {
                found.and_then(|index| {
                    members[index]
                        .key
                        .map_or(Ok(index), |_| Err(("another entity already stands for this part".into(), None)))
                })
            }) {
                Some(Ok(index)) => &mut members[index],
                Some(Err((message, help))) => {
                    let fault = Fault {
                        key: key.unwrap_or(root),
                        path: &["part"],
                        origin: layer.as_ref().map(Layer::origin),
                        flaw: Flaw::new(0..0, message).with_help(help),
                    };
                    instance.faults.extend(is_complete.then_some(fault));
                    strays.push_mut(Member::default())
                }
                None => members.push_mut(Member::default()),
            };
            member.layers.extend(layer);
            member.key = key;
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
            record = known.or_insert_with(|| read_entity(text, &registry)).inherited();
        }
        let texts = texts.chain(member.key.and_then(|key| self.block_text(key)));
        let record = texts.fold(record, |record, text| read_entity_over(text, &registry, record));
        self.set_values(entity, record);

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
            [&material.texture]
                .into_iter()
                .filter(|path| !path.is_empty())
                .for_each(|path| self.name_asset(AssetKind::Texture, path));
        }
        let materials = member.layers.first().map(|first| &first.materials).filter(|all| !all.materials.is_empty());
        let mut entity = self.world.entity_mut(entity);
        set_or_remove(&mut entity, inherited);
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
        self.name_asset(AssetKind::Model, path);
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
        if files.len() > DEEPEST_NESTING {
            return Err(format!("prefabs are nested more than {DEEPEST_NESTING} deep"));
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
