//! The system that keeps [`Solids`] up to date. It builds only the meshes that a change makes different.

use std::{convert::Infallible, sync::Arc};

use bevy_ecs::{prelude::*, system::SystemParam};
use foldhash::HashSet;
use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use softbox_geometry::Aabb;

use super::{
    BuiltSolid, PlacedSolid, Recipe, SharedShape, Solids,
    reach::{Cutter, CutterIndex, Kinship, Tree},
};
use crate::{
    AssetStore, Group, InPlay, Layer, MAX_TRIANGLES, Material, Materials, OverBudget, PrefabMaterials, Rank, Solid,
    Transform, WorldTransform,
    changes::Changes,
    solid_mesh::{FaceRefs, SolidMesh},
};

/// How many solids are worked on at once, which bounds the memory for their keys and recipes.
const BATCH: usize = 4096;
/// Less than this is not worth sharing among threads.
const LEAST_PARALLEL_RUN: usize = 64;

type SolidEntity = (&'static Solid, &'static WorldTransform, Option<&'static Rank>, Option<&'static PrefabMaterials>);

/// What solids are built from.
#[derive(SystemParam)]
pub struct Sources<'w, 's> {
    entities: Query<'w, 's, SolidEntity>,
    tree: Tree<'w, 's>,
    materials: Res<'w, Materials>,
    store: Res<'w, AssetStore>,
}

/// What has happened to solids since the last frame.
#[derive(SystemParam)]
pub struct SolidChanges<'w, 's> {
    edited: Query<'w, 's, Entity, Changed<Solid>>,
    moved: Query<'w, 's, (Entity, Ref<'static, Transform>, &'static WorldTransform), MovedSolid>,
    removed: RemovedComponents<'w, 's, Solid>,
    groups: Changes<'w, 's, Group>,
    layers: Changes<'w, 's, Layer>,
    last_materials: Local<'s, Materials>,
}

type MovedSolid = (With<Solid>, Changed<WorldTransform>);

/// Brings the shapes and meshes of solids up to date.
pub fn build_solids(
    sources: Sources,
    mut changes: SolidChanges,
    play: Option<Res<InPlay>>,
    mut solids: ResMut<Solids>,
    mut over_budget: ResMut<OverBudget>,
) {
    // These are built from nothing, and the moved ones keep what they can.
    let mut edited: Vec<_> = changes.edited.iter().chain(changes.removed.read()).collect();
    let mut moved = Vec::new();
    for (entity, own, placed) in &changes.moved {
        let Some(built) = solids.built.get_mut(&entity) else {
            edited.push(entity);
            continue;
        };
        if play.is_none() || built.is_cutter && (own.is_changed() || built.is_hidden != placed.hidden) {
            moved.push(entity);
        } else if !built.has_strayed && built.world != placed.matrix {
            built.has_strayed = true;
            solids.rebuilt.push(entity);
        }
    }
    let mut regrouped = Vec::new();
    changes.groups.add_to(&mut regrouped);
    changes.layers.add_to(&mut regrouped);
    if play.is_none() && !solids.built.is_empty() {
        let members = regrouped.into_iter().flat_map(|group| sources.tree.descendants(group));
        moved.extend(members.filter(|member| solids.built.contains_key(member)));
    }
    if sources.materials.is_changed() || sources.store.has_new_textures {
        edited.extend(solids.restyled(&sources, &changes.last_materials));
        changes.last_materials.clone_from(&sources.materials);
        solids.style_serial += 1;
    }
    if std::mem::take(&mut solids.is_copied) {
        edited.retain(|entity| !solids.built.contains_key(entity));
        moved.clear();
    }
    if edited.is_empty() && moved.is_empty() {
        return;
    }
    edited.append(&mut over_budget.solids);
    edited.sort_unstable();
    edited.dedup();

    let mut stale = [&edited[..], &moved].concat();
    let mut disturbed = solids.cutters_among(&stale);
    // The old meshes stay in the cache until the new ones are chosen, so an edit that changes no mesh builds none.
    let replaced: Vec<_> = edited.iter().filter_map(|entity| solids.built.remove(entity)).collect();
    let added: Vec<_> = edited.iter().copied().filter(|&entity| sources.entities.contains(entity)).collect();
    // Building as many as fit would take minutes, so none is built.
    if !added.is_empty() && sources.rough_triangle_count() > MAX_TRIANGLES {
        over_budget.solids = added;
    } else {
        solids.add(&added, &sources);
    }
    solids.place(&stale, &sources);

    stale.sort_unstable();
    stale.dedup();
    let is_any_still = stale.iter().filter(|entity| solids.built.contains_key(*entity)).count() < solids.built.len();
    if is_any_still {
        disturbed.append(&mut solids.cutters_among(&stale));
    }
    if is_any_still && !disturbed.is_empty() {
        let disturbed = CutterIndex::new(disturbed);
        let reached = solids.all().filter(|&(entity, solid)| !disturbed.reaching(entity, solid).is_empty());
        stale.extend(reached.map(|(entity, _)| entity));
    }
    stale.sort_unstable();
    stale.dedup();

    let cutters = solids.cutters_for(&stale);
    let too_costly = solids.remove_too_costly(&stale, &cutters, &sources);
    over_budget.solids.extend(&too_costly);
    let mut rebuilt = [edited, too_costly].concat();
    for batch in stale.chunks(BATCH) {
        rebuilt.append(&mut solids.mesh(batch, &cutters, &sources));
    }
    drop(replaced);
    rebuilt.sort_unstable();
    rebuilt.dedup();
    if play.is_some() {
        solids.rebuilt_in_play.extend(&rebuilt);
    }
    solids.rebuilt.append(&mut rebuilt);
}

impl Sources<'_, '_> {
    fn rough_triangle_count(&self) -> usize {
        self.entities.iter().map(|(solid, ..)| solid.rough_triangle_count()).sum()
    }

    fn solid(&self, entity: Entity) -> Option<&Solid> {
        self.entities.get(entity).ok().map(|(solid, ..)| solid)
    }
}

/// A solid that may need another mesh.
struct Order<'a> {
    /// The solid, and then its cutters.
    entities: Box<[Entity]>,
    recipe: Recipe<'a>,
}

/// The mesh that a solid is to have.
struct Delivery {
    entities: Box<[Entity]>,
    mesh: Arc<SolidMesh>,
    model_scale: DVec3,
}

impl Solids {
    /// Those whose materials differ from what they were `before`, or have new textures.
    fn restyled(&self, sources: &Sources, before: &Materials) -> Vec<Entity> {
        let changed = sources.materials.changes_from(before, &sources.store);
        let is_restyled = |entity: &Entity| {
            let Ok((solid, .., prefab)) = sources.entities.get(*entity) else { return false };
            let own = Material::name_or_default(&solid.material);
            let mut names = solid.material_names().map(|(_, name)| name).chain([own]);
            (prefab.is_some() && sources.store.has_new_textures)
                || (!changed.is_empty() && names.any(|name| changed.contains(&name.to_ascii_lowercase())))
        };
        self.built.keys().copied().filter(is_restyled).collect()
    }

    fn cutters_among(&self, entities: &[Entity]) -> Vec<Cutter> {
        let cutter = |&entity: &Entity| {
            let built = self.get(entity).filter(|built| built.cuts())?;
            Some(Cutter::new(entity, built))
        };
        entities.iter().filter_map(cutter).collect()
    }

    /// The cutters that may carve any of these.
    fn cutters_for(&self, entities: &[Entity]) -> CutterIndex {
        // For much of a scene, sorting the cutters out takes longer than indexing them all.
        if entities.len() * 4 > self.built.len() {
            return CutterIndex::new(self.cutters().map(|(entity, built)| Cutter::new(entity, built)).collect());
        }
        let mut families = HashSet::default();
        for &entity in entities {
            if let Some(built) = self.get(entity) {
                families.extend(built.kinship.families(entity));
            }
        }
        let related =
            self.cutters().filter(|(_, built)| built.kinship.carves().iter().any(|family| families.contains(family)));
        CutterIndex::new(self.cutters_among(&related.map(|(entity, _)| entity).collect::<Vec<_>>()))
    }

    /// Gives these entities, which all have solids, a shape but no place or mesh yet.
    fn add(&mut self, entities: &[Entity], sources: &Sources) {
        self.built.reserve(entities.len());
        for batch in entities.chunks(BATCH) {
            let solids: Vec<_> = batch.iter().filter_map(|&entity| sources.solid(entity)).collect();
            let shapes = SharedShape::of_all(&solids, &mut self.shapes);
            for ((&entity, solid), shape) in batch.iter().zip(solids).zip(shapes) {
                let built = BuiltSolid {
                    shape,
                    model: None,
                    model_scale: DVec3::ONE,
                    faces: FaceRefs::default(),
                    clear_triangles: Arc::default(),
                    bounds: Aabb::EMPTY,
                    is_cutter: solid.cut,
                    is_carved: false,
                    world: DAffine3::IDENTITY,
                    kinship: Kinship::default(),
                    is_hidden: false,
                    has_strayed: false,
                    cutter_triangles: 0,
                };
                self.built.insert(entity, Box::new(built));
            }
        }
    }

    /// Notes where these entities now are.
    fn place(&mut self, entities: &[Entity], sources: &Sources) {
        let place_of = |&entity: &Entity| {
            let (solid, placed, ..) = sources.entities.get(entity).ok()?;
            let shape = self.get(entity)?.shape.as_ref().ok().filter(|_| placed.matrix.inverse().is_finite());
            let bounds = shape.map_or(Aabb::EMPTY, |shape| shape.bounds_at(&placed.matrix));
            Some((placed, bounds, sources.tree.kinship(entity, solid, &sources.store)))
        };
        let places: Vec<_> = entities.par_iter().with_min_len(LEAST_PARALLEL_RUN).map(place_of).collect();
        for (&entity, place) in entities.iter().zip(places) {
            let Some(built) = self.built.get_mut(&entity) else { continue };
            let Some((placed, bounds, kinship)) = place else { continue };
            built.bounds = bounds;
            built.kinship = kinship;
            built.is_hidden = placed.hidden;
            built.world = placed.matrix;
            if built.bounds.is_empty() && built.model.take().is_some() {
                built.faces = FaceRefs::default();
                built.clear_triangles = Arc::default();
                built.is_carved = false;
                self.rebuilt.push(entity);
            }
        }
    }

    /// Takes out those of `entities` that are carved, if carving would pass the budget, and returns them.
    /// A cutter counts once for each solid that it reaches.
    fn remove_too_costly(&mut self, entities: &[Entity], cutters: &CutterIndex, sources: &Sources) -> Vec<Entity> {
        let mut carved = Vec::new();
        for &entity in entities {
            let Some(built) = self.built.get_mut(&entity) else { continue };
            let reaching = cutters.reaching(entity, built).into_iter().filter_map(|cutter| sources.solid(cutter));
            built.cutter_triangles = reaching.map(Solid::rough_triangle_count).sum();
            if built.cutter_triangles > 0 {
                carved.push(entity);
            }
        }
        if carved.is_empty() || self.all().map(|(_, built)| built.cutter_triangles).sum::<usize>() <= MAX_TRIANGLES {
            return Vec::new();
        }
        for entity in &carved {
            self.built.remove(entity);
        }
        carved
    }

    /// Gives each of these entities the mesh that it now needs. Returns those whose model has changed.
    fn mesh(&mut self, entities: &[Entity], cutters: &CutterIndex, sources: &Sources) -> Vec<Entity> {
        let mut cache = std::mem::take(&mut self.meshes);
        let order_with_key = |&entity: &Entity| {
            let order = self.order_for(entity, cutters, sources)?;
            let key = order.recipe.key(self.style_serial);
            let built = self.get(entity)?;
            let is_same = built.faces.mesh.as_ref().is_some_and(|mesh| mesh.key == key);
            (!is_same || built.faces.entities != order.entities || built.has_strayed).then_some((order, key))
        };
        let (orders, keys): (Vec<_>, Vec<_>) =
            entities.par_iter().with_min_len(LEAST_PARALLEL_RUN).filter_map(order_with_key).unzip();
        let meshes = cache.get_all(&keys, |index| {
            let mesh = SolidMesh::new(&orders[index].recipe, keys[index].clone(), &sources.materials, &sources.store);
            Ok::<_, Infallible>(mesh)
        });
        let mut deliveries = Vec::new();
        for (order, Ok(mesh)) in orders.into_iter().zip(meshes) {
            deliveries.push(Delivery { model_scale: order.recipe.model_scale(), entities: order.entities, mesh });
        }
        self.meshes = cache;

        let mut changed = Vec::new();
        for Delivery { entities, mesh, model_scale } in deliveries {
            let entity = entities[0];
            let Some(built) = self.built.get_mut(&entity) else { continue };
            let Ok((_, placed, ..)) = sources.entities.get(entity) else { continue };
            let in_entity = |corners: &[DVec3; 3]| corners.map(|corner| corner * model_scale);
            built.clear_triangles = match &mesh.clear_triangles[..] {
                [] => Arc::default(),
                triangles => triangles.iter().map(in_entity).collect(),
            };
            built.model = Some(mesh.model.clone());
            built.model_scale = model_scale;
            built.is_carved = mesh.is_carved;
            built.faces = FaceRefs::new(Some(mesh), entities);
            built.world = placed.matrix;
            built.has_strayed = false;
            changed.push(entity);
        }
        changed
    }

    /// None if it has no shape, or has only moved and is sure to keep its mesh.
    fn order_for<'a>(&'a self, entity: Entity, cutters: &CutterIndex, sources: &'a Sources) -> Option<Order<'a>> {
        let built = self.get(entity).filter(|built| !built.bounds.is_empty())?;
        let is_plain = built.faces.mesh.as_ref().is_some_and(|mesh| mesh.is_plain);
        if is_plain && built.cutter_triangles == 0 && !built.has_strayed {
            return None;
        }
        let mut cutters = cutters.reaching(entity, built);
        cutters.sort_by_cached_key(|&cutter| {
            (sources.entities.get(cutter).ok().and_then(|(.., rank, _)| rank.copied()), cutter.index_u32())
        });
        let placed = |&entity: &Entity| {
            let (solid, placed, _, materials) = sources.entities.get(entity).ok()?;
            let shape = self.get(entity)?.shape.as_ref().ok()?;
            Some(PlacedSolid { solid, shape, matrix: placed.matrix, materials })
        };
        let recipe = Recipe::new(placed(&entity)?, cutters.iter().map(placed).collect::<Option<_>>()?);
        Some(Order { entities: [entity].into_iter().chain(cutters).collect(), recipe })
    }
}
