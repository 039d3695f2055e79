//! Keeps the renderer's stage in step with the entities.

use bevy_ecs::{
    entity::{EntityHashSet, EntityIndex},
    prelude::*,
};

use super::{AssetPath, Library, Model, Rank, TexturedQuad, WorldTransform, changes::Changes, transform::Flipped};
use crate::{
    geometry::Aabb,
    raster::{ObjectId, Shape, Stage, Visible},
};

#[derive(Resource, Default)]
pub struct Staged(pub Stage);

/// When set, only these entities are drawn.
#[derive(Resource, Default, PartialEq)]
pub struct Isolation(pub Option<EntityHashSet>);

/// An entity may have a quad and a model.
pub const SHAPES: u32 = 2;

pub fn object_ids(entity: Entity) -> [ObjectId; SHAPES as usize] {
    [0, 1].map(|shape| entity.index_u32() * SHAPES + shape)
}

pub fn entity_of(world: &World, object: ObjectId) -> Option<Entity> {
    Some(world.entities().resolve_from_index(EntityIndex::from_raw_u32(object / SHAPES)?))
}

fn shapes(quad: Option<&TexturedQuad>, model: Option<&Model>, library: &Library) -> [Option<Shape>; SHAPES as usize] {
    [
        quad.map(|quad| Shape::Quad(quad.shape(library))),
        model.and_then(|model| library.model(&model.path)).map(Shape::Model),
    ]
}

/// The entity's own geometry, in its own space.
pub fn shapes_of(world: &World, entity: Entity) -> impl Iterator<Item = Shape> + use<> {
    shapes(world.get(entity), world.get(entity), world.resource()).into_iter().flatten()
}

/// The files that the entity's geometry comes from.
pub fn files_of(world: &World, entity: Entity) -> impl Iterator<Item = &AssetPath> {
    let texture = world.get::<TexturedQuad>(entity).map(|quad| &quad.texture);
    world.get::<Model>(entity).map(|model| &model.path).into_iter().chain(texture)
}

/// The exact world box of the entity's own geometry. It visits every vertex.
pub fn bounds_of(world: &World, entity: Entity) -> Aabb {
    let Some(placed) = world.get::<WorldTransform>(entity) else { return Aabb::EMPTY };
    shapes_of(world, entity).map(|shape| Aabb::around(shape.vertices(placed.matrix))).collect()
}

/// The box that the entity is culled by. It is quick, but loose round a turned model, and empty if it is hidden.
pub fn rough_bounds_of(world: &World, entity: Entity) -> Aabb {
    object_ids(entity).into_iter().filter_map(|id| world.resource::<Staged>().0.bounds_of(id)).collect()
}

/// Whether the entity has geometry on the stage, and the frustum dropped all of it.
pub fn is_culled(stage: &Stage, visible: &Visible, entity: Entity) -> bool {
    let mut objects = object_ids(entity).into_iter().filter(|&id| stage.contains(id)).peekable();
    objects.peek().is_some() && objects.all(|id| visible.is_culled(stage, id))
}

type Drawable =
    (Entity, &'static WorldTransform, Option<&'static TexturedQuad>, Option<&'static Model>, Option<&'static Rank>);

pub fn stage_entities(
    mut changes: (Changes<TexturedQuad>, Changes<Model>, Changes<Rank>, Changes<WorldTransform>),
    drawables: Query<Drawable>,
    (mut library, isolation): (ResMut<Library>, Res<Isolation>),
    mut flipped: ResMut<Flipped>,
    mut staged: ResMut<Staged>,
) {
    let stage = &mut staged.0;
    changes.3.for_each_changed(|entity, placed| {
        object_ids(entity).into_iter().for_each(|id| stage.place(id, &placed.matrix))
    });

    let mut changed = std::mem::take(&mut flipped.0);
    changes.0.add_to(&mut changed);
    changes.1.add_to(&mut changed);
    changes.2.add_to(&mut changed);
    let arrived = std::mem::take(&mut library.arrived);
    if !arrived.is_empty() || isolation.is_changed() {
        changed.extend(drawables.iter().filter_map(|(entity, _, quad, model, _)| {
            let mut paths = quad.map(|quad| &quad.texture).into_iter().chain(model.map(|model| &model.path));
            (isolation.is_changed() || paths.any(|path| arrived.contains(path))).then_some(entity)
        }));
    }
    changed.sort_unstable_by_key(|entity| (entity.index_u32(), entity.to_bits()));
    changed.dedup();

    // A new entity may have the index of one that is gone, so those go first.
    for &gone in changed.iter().filter(|&&entity| !drawables.contains(entity)) {
        object_ids(gone).into_iter().for_each(|id| stage.remove(id));
    }
    for (entity, placed, quad, model, rank) in changed.iter().filter_map(|&entity| drawables.get(entity).ok()) {
        let is_shown = !placed.hidden && isolation.0.as_ref().is_none_or(|only| only.contains(&entity));
        let rank = rank.map_or(entity.index_u32().into(), |rank| rank.0);
        for (id, shape) in object_ids(entity).into_iter().zip(shapes(quad, model, &library)) {
            match shape.filter(|_| is_shown) {
                Some(shape) => stage.insert(id, rank.saturating_add((id % SHAPES).into()), placed.matrix, shape),
                None => stage.remove(id),
            }
        }
    }
    stage.commit();
}
