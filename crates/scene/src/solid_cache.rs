//! Keeps each solid's mesh up to date. Only those that a change touches are built again.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use foldhash::HashMap;
use glam::DVec3;
use rayon::prelude::*;
use softbox_geometry::{Aabb, Polyhedron, TOLERANCE};
use softbox_render::Model;

use crate::{
    AssetStore, Material, Materials, Parent, PrefabMaterials, Rank, Solid, Transform, WorldTransform,
    solid_mesh::{FaceRef, PlacedSolid, solid_mesh},
};

/// What is derived from a solid.
pub struct BuiltSolid {
    /// Before carving, or why there is none.
    pub shape: Result<Arc<Polyhedron>, String>,
    /// None if it is scaled to nothing.
    pub model: Option<Arc<Model>>,
    /// One for each of the model's triangles.
    pub faces: Vec<FaceRef>,
    /// The part of its surface that is not drawn, in the entity's space. It collides all the same.
    pub clear_triangles: Vec<[DVec3; 3]>,
    /// In the world, before carving.
    pub bounds: Aabb,
    parent: Option<Entity>,
    pub is_cutter: bool,
    /// Whether a cutter took any of it, whatever is drawn of the rest.
    pub is_carved: bool,
    is_hidden: bool,
}

impl BuiltSolid {
    /// Tells the solid's own shape from another that its entity has.
    pub fn has_model(&self, model: &Arc<Model>) -> bool {
        self.model.as_ref().is_some_and(|own| Arc::ptr_eq(own, model))
    }

    /// Whether cutters leave nothing of it. A wholly clear solid draws nothing either, but is still there.
    pub fn is_carved_away(&self) -> bool {
        self.is_carved && self.faces.is_empty() && self.clear_triangles.is_empty()
    }
}

#[derive(Resource, Default)]
pub struct Solids {
    built: EntityHashMap<BuiltSolid>,
    /// Whether cutters are drawn, as ghosts.
    pub(crate) shows_cutters: bool,
    /// Entities whose model is new since they were extracted.
    pub(crate) rebuilt: Vec<Entity>,
    /// In play, solids keep their meshes as they move, and this lists those that have been built again all the same.
    pub rebuilt_in_play: Vec<Entity>,
    /// They came from an equal scene, so the changes that made this one call for no building.
    is_copied: bool,
}

impl Solids {
    /// For a copy of the scene that has not run a frame yet. `twins` gives its entity for each of this one's.
    pub fn copied_for(&self, twins: &EntityHashMap<Entity>) -> Self {
        let twin = |(entity, built): (&Entity, &BuiltSolid)| {
            let faces = built.faces.iter().map(|face| Some(FaceRef { entity: *twins.get(&face.entity)?, ..*face }));
            let (faces, parent) =
                (faces.collect::<Option<_>>()?, built.parent.and_then(|parent| twins.get(&parent).copied()));
            Some((
                *twins.get(entity)?,
                BuiltSolid {
                    faces,
                    parent,
                    shape: built.shape.clone(),
                    model: built.model.clone(),
                    clear_triangles: built.clear_triangles.clone(),
                    ..*built
                },
            ))
        };
        let built: EntityHashMap<_> = self.built.iter().filter_map(twin).collect();
        Self { rebuilt: built.keys().copied().collect(), built, is_copied: true, ..Self::default() }
    }

    pub fn get(&self, entity: Entity) -> Option<&BuiltSolid> {
        self.built.get(&entity)
    }

    pub fn all(&self) -> impl Iterator<Item = (Entity, &BuiltSolid)> {
        self.built.iter().map(|(&entity, built)| (entity, built))
    }

    /// Those that are not hidden.
    pub fn cutters(&self) -> impl Iterator<Item = (Entity, &BuiltSolid)> {
        self.all().filter(|(_, built)| built.cuts())
    }

    pub fn show_cutters(&mut self, is_on: bool) {
        if std::mem::replace(&mut self.shows_cutters, is_on) != is_on {
            self.rebuilt.extend(self.built.iter().filter(|(_, built)| built.is_cutter).map(|(&entity, _)| entity));
        }
    }

    pub(crate) fn drawn(&self, entity: Entity) -> Option<Arc<Model>> {
        self.get(entity).filter(|built| self.shows_cutters || !built.is_cutter)?.model.clone()
    }
}

impl BuiltSolid {
    fn cuts(&self) -> bool {
        self.is_cutter && !self.is_hidden && !self.bounds.is_empty()
    }
}

/// The boxes of cutters, by their parent. Each list is sorted by its low x, with the highest x up to there.
struct Reach(HashMap<Option<Entity>, Vec<(Aabb, f64, Entity)>>);

impl Reach {
    fn new(cutters: impl Iterator<Item = (Entity, Option<Entity>, Aabb)>) -> Self {
        let mut families = HashMap::<_, Vec<_>>::default();
        cutters.for_each(|(entity, parent, bounds)| {
            families.entry(parent).or_default().push((bounds, bounds.max.x, entity))
        });
        for family in families.values_mut() {
            family.sort_unstable_by(|a, b| a.0.min.x.total_cmp(&b.0.min.x));
            (1..family.len()).for_each(|index| family[index].1 = family[index].1.max(family[index - 1].1));
        }
        Self(families)
    }

    /// The children and siblings of a solid that reach into its box.
    fn touching<'a>(&'a self, entity: Entity, solid: &'a BuiltSolid) -> impl Iterator<Item = Entity> + 'a {
        let families = [Some(entity), solid.parent]
            .into_iter()
            .filter_map(|parent| self.0.get(&parent))
            .filter(|_| !solid.is_cutter);
        families.flat_map(|family| {
            let before = &family[..family.partition_point(|(bounds, ..)| bounds.min.x < solid.bounds.max.x)];
            let near = before.iter().rev().take_while(|(_, highest, _)| *highest > solid.bounds.min.x);
            near.filter(|(bounds, ..)| bounds.overlaps(&solid.bounds, TOLERANCE)).map(|&(.., cutter)| cutter)
        })
    }
}

type SolidEntity = (
    &'static Solid,
    &'static WorldTransform,
    Option<&'static Parent>,
    Option<&'static Rank>,
    Option<&'static PrefabMaterials>,
);

pub fn build_solids(
    entities: Query<SolidEntity>,
    edited: Query<Entity, Changed<Solid>>,
    moved: Query<(Entity, &Solid, Ref<Transform>, &WorldTransform), Changed<WorldTransform>>,
    mut removed: RemovedComponents<Solid>,
    (materials, store, play): (Res<Materials>, Res<AssetStore>, Option<Res<crate::InPlay>>),
    (mut solids, mut over_budget, mut last_materials): (ResMut<Solids>, ResMut<crate::OverBudget>, Local<Materials>),
) {
    let Solids { built, rebuilt, rebuilt_in_play, is_copied, .. } = &mut *solids;
    let moved = moved.iter().filter(|(entity, solid, own, placed)| {
        play.is_none()
            || solid.cut && (own.is_changed() || built.get(entity).is_some_and(|old| old.is_hidden != placed.hidden))
    });
    let mut stale: Vec<_> = edited.iter().chain(moved.map(|(entity, ..)| entity)).chain(removed.read()).collect();
    if materials.is_changed() || store.has_new_textures {
        let restyled = materials.changes_from(&last_materials, &store);
        let is_restyled = |(solid, .., prefab): (&Solid, _, _, _, Option<&PrefabMaterials>)| {
            let mut names = solid
                .material_names()
                .map(|(_, name)| name)
                .chain(solid.material.is_empty().then_some(Material::DEFAULT));
            names.any(|name| restyled.contains(&name.to_ascii_lowercase()))
                || (prefab.is_some() && store.has_new_textures)
        };
        stale.extend(built.keys().filter(|&&entity| entities.get(entity).is_ok_and(is_restyled)));
        last_materials.clone_from(&materials);
    }
    if std::mem::take(is_copied) {
        stale.retain(|entity| !built.contains_key(entity));
    }
    if stale.is_empty() {
        return;
    }
    stale.append(&mut over_budget.solids);
    stale.sort_unstable();
    stale.dedup();
    // Only a new or edited solid adds to the count. Building as many as fit would take minutes, so none is built.
    let is_too_much = (stale.iter().any(|entity| !built.contains_key(entity)) || !edited.is_empty())
        && entities.iter().map(|(solid, ..)| solid.rough_triangle_count()).sum::<usize>() > crate::MAX_TRIANGLES;
    if is_too_much {
        over_budget.solids.extend(stale.iter().filter(|&&entity| entities.contains(entity)));
    }

    let shaped = stale.par_iter().with_min_len(16).map(|&entity| {
        let (solid, placed, parent, ..) = entities.get(entity).ok().filter(|_| !is_too_much)?;
        let (shape, world) = (solid.polyhedron().map(Arc::new).map_err(|error| error.to_string()), &placed.matrix);
        let points = shape.iter().flat_map(|shape| &shape.points).filter(|_| world.inverse().is_finite());
        let bounds = Aabb::around(points.map(|&point| world.transform_point3(point)));
        let parent = parent.map(|parent| parent.0);
        Some(BuiltSolid {
            shape,
            model: None,
            faces: Vec::new(),
            clear_triangles: Vec::new(),
            bounds,
            parent,
            is_cutter: solid.cut,
            is_carved: false,
            is_hidden: placed.hidden,
        })
    });
    let mut disturbed = Vec::new();
    let reach_of = |entity: Entity, solid: &BuiltSolid| solid.cuts().then_some((entity, solid.parent, solid.bounds));
    for (&entity, new) in stale.iter().zip(shaped.collect::<Vec<_>>()) {
        disturbed.extend(built.remove(&entity).iter().chain(&new).filter_map(|solid| reach_of(entity, solid)));
        built.extend(new.map(|new| (entity, new)));
    }
    if !disturbed.is_empty() {
        let disturbed = Reach::new(disturbed.into_iter());
        stale.extend(
            built
                .iter()
                .filter(|&(&entity, solid)| disturbed.touching(entity, solid).next().is_some())
                .map(|(&entity, _)| entity),
        );
        stale.sort_unstable();
        stale.dedup();
    }

    let families: foldhash::HashSet<_> =
        stale.iter().filter_map(|entity| Some([Some(*entity), built.get(entity)?.parent])).flatten().collect();
    let cutters = built.iter().filter_map(|(&entity, solid)| reach_of(entity, solid));
    let reach = Reach::new(cutters.filter(|(_, parent, _)| families.contains(parent)));
    let placed = |entity: Entity| {
        let ((solid, placed, _, _, materials), shape) =
            (entities.get(entity).ok()?, built.get(&entity)?.shape.as_ref().ok()?);
        Some(PlacedSolid { entity, solid, shape, world: &placed.matrix, materials })
    };
    let meshes = stale.par_iter().map(|&entity| {
        let mut cutters: Vec<_> =
            reach.touching(entity, built.get(&entity).filter(|solid| !solid.bounds.is_empty())?).collect();
        cutters.sort_by_key(|&cutter| {
            (entities.get(cutter).ok().and_then(|(.., rank, _)| rank.copied()), cutter.index_u32())
        });
        Some(solid_mesh(
            placed(entity)?,
            &cutters.into_iter().filter_map(placed).collect::<Vec<_>>(),
            &materials,
            &store,
        ))
    });
    for (entity, mesh) in stale.iter().zip(meshes.collect::<Vec<_>>()) {
        if let (Some(solid), Some(mesh)) = (built.get_mut(entity), mesh) {
            solid.model = Some(Arc::new(mesh.model));
            solid.faces = mesh.faces;
            solid.clear_triangles = mesh.clear_triangles;
            solid.is_carved = mesh.is_carved;
        }
    }
    rebuilt_in_play.extend(stale.iter().filter(|_| play.is_some()));
    rebuilt.extend(stale);
}
