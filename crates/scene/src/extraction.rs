//! Keeps the render scene in step with the entities.

use bevy_ecs::{
    entity::{EntityHashSet, EntityIndex},
    prelude::*,
};
use softbox_geometry::Aabb;
use softbox_render::{ObjectId, Pose, RenderScene, Shape, Visible};

use crate::{
    AssetPath, AssetStore, Materials, Model, ModelPiece, PrefabMaterials, Rank, Solids, TexturedQuad, WorldTransform,
    changes::Changes, transform::Flipped,
};

/// The renderer's own copy of all that can be drawn.
#[derive(Resource, Clone, Default)]
pub struct ExtractedScene(pub RenderScene);

/// When set, only these entities are drawn.
#[derive(Resource, Default, PartialEq)]
pub struct Isolation(pub Option<EntityHashSet>);

/// The pose that an entity's model is drawn in. Without it, the model is at rest.
///
/// An entity that draws a piece of a model has the pose of the whole, and the piece is drawn relative to its own node.
#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(summary_tick)]
pub struct Posed(pub Pose);

/// An entity may have a quad, a model and a solid.
pub const SHAPES: u32 = 3;

/// The ids of the entity's quad, model and solid in the render scene.
pub fn object_ids(entity: Entity) -> [ObjectId; SHAPES as usize] {
    [0, 1, 2].map(|shape| entity.index_u32() * SHAPES + shape)
}

/// The entity that an object of the render scene belongs to.
pub fn entity_of(world: &World, object: ObjectId) -> Option<Entity> {
    Some(world.entities().resolve_from_index(EntityIndex::from_raw_u32(object / SHAPES)?))
}

type Geometry<'a> = (Option<&'a TexturedQuad>, Option<&'a Model>, Option<&'a ModelPiece>, Option<&'a PrefabMaterials>);

fn shapes(
    (quad, model, piece, prefab): Geometry,
    solid: Option<std::sync::Arc<softbox_render::Model>>,
    store: &AssetStore,
    named: &Materials,
) -> [Option<Shape>; SHAPES as usize] {
    [
        quad.map(|quad| Shape::Quad(quad.shape(store, named, prefab))),
        piece.map(|piece| piece.0.clone()).or_else(|| store.model(&model?.path)).map(Shape::Model),
        solid.map(Shape::Model),
    ]
}

/// The entity's own geometry, in its own space. A model is at rest.
pub fn shapes_of(world: &World, entity: Entity) -> impl Iterator<Item = Shape> + use<> {
    let geometry = (world.get(entity), world.get(entity), world.get(entity), world.get(entity));
    let solid = world.resource::<Solids>().fitted(entity);
    let shapes = shapes(geometry, solid, world.resource(), world.resource());
    shapes.into_iter().flatten().filter(|shape| shape.corner_count() > 0)
}

/// Like [`shapes_of`], but a model is in the pose that it is drawn in. That skins every vertex.
pub fn posed_shapes_of(world: &World, entity: Entity) -> impl Iterator<Item = Shape> + use<> {
    let mut shapes = Vec::from_iter(shapes_of(world, entity));
    if let (Some(Posed(pose)), Some(own)) = (world.get(entity), model_of(world, entity)) {
        for shape in &mut shapes {
            if matches!(shape, Shape::Model(model) if std::sync::Arc::ptr_eq(model, &own)) {
                *shape = Shape::Model(own.posed(pose).into());
            }
        }
    }
    shapes.into_iter()
}

/// The model that the entity draws, or its own piece of one.
pub fn model_of(world: &World, entity: Entity) -> Option<std::sync::Arc<softbox_render::Model>> {
    let piece = world.get::<ModelPiece>(entity).map(|piece| piece.0.clone());
    piece.or_else(|| world.resource::<AssetStore>().model(&world.get::<Model>(entity)?.path))
}

/// Whether an object is an entity's solid.
pub fn is_solid(object: ObjectId) -> bool {
    object % SHAPES == 2
}

/// The files that the entity's geometry comes from.
pub fn files_of(world: &World, entity: Entity) -> impl Iterator<Item = &AssetPath> {
    let texture = world.get::<TexturedQuad>(entity).map(|quad| &quad.texture);
    world.get::<Model>(entity).map(|model| &model.path).into_iter().chain(texture)
}

/// The exact world box of the entity's own geometry. It visits every vertex.
pub fn bounds_of(world: &World, entity: Entity) -> Aabb {
    let Some(placed) = world.get::<WorldTransform>(entity) else { return Aabb::EMPTY };
    posed_shapes_of(world, entity).map(|shape| Aabb::around(shape.vertices(placed.matrix))).collect()
}

/// The box that the entity is culled by. It is quick, but loose round a turned model, and empty if it is hidden.
pub fn rough_bounds_of(world: &World, entity: Entity) -> Aabb {
    object_ids(entity).into_iter().filter_map(|id| world.resource::<ExtractedScene>().0.bounds_of(id)).collect()
}

/// What is drawn only as an aid to editing, and is no surface to build on.
pub fn ghosts(world: &mut World) -> Vec<Entity> {
    let aids: Vec<_> = world.query_filtered::<Entity, (With<ModelPiece>, Without<Rank>)>().iter(world).collect();
    world.resource::<Solids>().cutters().map(|(entity, _)| entity).chain(aids).collect()
}

/// Whether the entities have geometry on the render scene, and the frustum dropped all of it.
pub fn is_culled(render_scene: &RenderScene, visible: &Visible, entities: &[Entity]) -> bool {
    let mut objects = entities.iter().copied().flat_map(object_ids).filter(|&id| render_scene.contains(id)).peekable();
    objects.peek().is_some() && objects.all(|id| visible.is_culled(render_scene, id))
}

/// The entities whose objects are in the [`ExtractedScene`], or missing from it, only for the sake of editing.
/// A copy of the world that starts from a clone of it must extract these again.
pub fn extracted_for_editing(world: &World) -> Vec<Entity> {
    let solids = world.resource::<Solids>();
    let mut entities = world.resource::<crate::OverBudget>().placed.clone();
    if solids.shows_cutters {
        entities.extend(solids.cutters().map(|(entity, _)| entity));
    }
    let is_isolating = world.resource::<Isolation>().0.is_some();
    let hides_in_view = world.component_id::<crate::HiddenInView>().is_some_and(|hidden| {
        world.archetypes().iter().any(|archetype| archetype.contains(hidden) && !archetype.is_empty())
    });
    let Some(placed) = world.component_id::<WorldTransform>() else { return entities };
    for archetype in world.archetypes().iter().filter(|archetype| archetype.contains(placed)) {
        let members = archetype.entities().iter().map(|member| member.id());
        if !world.component_id::<Rank>().is_some_and(|rank| archetype.contains(rank)) {
            entities.extend(members);
        } else if is_isolating || hides_in_view {
            entities.extend(members.filter(|&entity| crate::is_out_of_view(world, entity)));
        }
    }
    entities
}

type Drawable = (Entity, &'static WorldTransform, Geometry<'static>, Option<&'static Rank>);

/// Copies the geometry that has changed or moved into the render scene.
pub fn extract_entities(
    mut changes: (Changes<TexturedQuad>, Changes<Model>, Changes<Rank>, Changes<ModelPiece>),
    (moves, mut reposed, poses): (Changes<WorldTransform>, Changes<Posed>, Query<Option<&Posed>>),
    (materials, mut solids): (Res<Materials>, ResMut<Solids>),
    drawables: Query<Drawable>,
    (mut store, isolation): (ResMut<AssetStore>, Res<Isolation>),
    mut flipped: ResMut<Flipped>,
    (mut extracted, mut over_budget): (ResMut<ExtractedScene>, ResMut<crate::OverBudget>),
) {
    let render_scene = &mut extracted.0;
    moves.for_each_changed(|entity, placed| {
        object_ids(entity).into_iter().for_each(|id| render_scene.place(id, &placed.matrix))
    });

    let mut changed = std::mem::take(&mut flipped.0);
    changes.0.add_to(&mut changed);
    changes.1.add_to(&mut changed);
    changes.2.add_to(&mut changed);
    changes.3.add_to(&mut changed);
    changed.append(&mut solids.rebuilt);
    let (arrived, is_restyled) =
        (std::mem::take(&mut store.arrived), std::mem::take(&mut store.has_new_textures) || materials.is_changed());
    if !arrived.is_empty() || isolation.is_changed() || is_restyled {
        changed.extend(drawables.iter().filter_map(|(entity, _, (quad, model, ..), _)| {
            let mut paths = quad.map(|quad| &quad.texture).into_iter().chain(model.map(|model| &model.path));
            let is_restyled = is_restyled && quad.is_some_and(|quad| !quad.material.is_empty());
            (isolation.is_changed() || is_restyled || paths.any(|path| arrived.contains(path))).then_some(entity)
        }));
    }
    if !changed.is_empty() {
        changed.append(&mut over_budget.placed);
    }
    changed.sort_unstable_by_key(|entity| (entity.index_u32(), entity.to_bits()));
    changed.dedup();

    // A new entity may have the index of one that is gone, so those go first.
    for &gone in changed.iter().filter(|&&entity| !drawables.contains(entity)) {
        object_ids(gone).into_iter().for_each(|id| render_scene.remove(id));
    }
    for (entity, placed, geometry, rank) in changed.iter().filter_map(|&entity| drawables.get(entity).ok()) {
        let is_shown = !placed.hidden && isolation.0.as_ref().is_none_or(|only| only.contains(&entity));
        let first_rank = rank.map_or(entity.index_u32().into(), |rank| rank.0);
        for (id, shape) in
            object_ids(entity).into_iter().zip(shapes(geometry, solids.drawn(entity), &store, &materials))
        {
            let rank = first_rank.saturating_add((id % SHAPES).into());
            match shape.filter(|_| is_shown) {
                Some(Shape::Model(model))
                    if render_scene.triangles_without(id) + model.triangle_count() > crate::MAX_PLACED_TRIANGLES =>
                {
                    over_budget.placed.push(entity);
                    render_scene.remove(id);
                }
                Some(Shape::Model(model))
                    if is_solid(id)
                        && let Some(built) = solids.get(entity) =>
                {
                    render_scene.insert_solid(id, rank, placed.matrix, model, built.fit());
                }
                Some(shape) => render_scene.insert(id, rank, placed.matrix, shape),
                None => render_scene.remove(id),
            }
        }
    }

    // A model that was inserted again has lost its pose.
    changed.retain(|&entity| matches!(poses.get(entity), Ok(Some(_))));
    reposed.add_to(&mut changed);
    changed.sort_unstable();
    changed.dedup();
    let new_poses = changed.iter().filter_map(|&entity| {
        let [_, model, _] = object_ids(entity);
        Some((model, poses.get(entity).ok()?.map(|posed| &posed.0)))
    });
    render_scene.set_poses(&Vec::from_iter(new_poses));
    render_scene.commit();
}
