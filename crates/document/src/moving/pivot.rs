//! Where a set of entities is, and the point of the grid that it turns round.

use anyhow::{Context, Result, ensure};
use bevy_ecs::entity::Entity;
use glam::DVec3;
use softbox_geometry::Aabb;
use softbox_scene::{self as scene, Door, Model, ModelPiece, Solids, Spin, TexturedQuad, Transform, tidy};

use super::{GRID_TOLERANCE, MirrorPlane, is_multiple, snap, snap_point};
use crate::{Document, Key, Session};

/// How often the cell is halved in search of a grid that a solid is on.
const MAX_HALVINGS: i32 = 3;

/// The point that the selection is turned, scaled and mirrored about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pivot {
    /// In the world.
    pub point: DVec3,
    /// The point of the selection that is stood on a surface.
    pub foot: DVec3,
    /// The box of the selection, without cutters that stick out of it. It is loose round a turned model.
    pub bounds: Aabb,
    /// The cell of the grid to keep: the coarsest that a selected solid stands on. None for one entity that is on none.
    pub cell: Option<f64>,
}

impl Pivot {
    /// The point to turn about. For a quarter turn about an axis of the world, it is the nearest that keeps the grid.
    pub fn for_turn(&self, axis: DVec3, degrees: f64) -> DVec3 {
        let is_square = axis.abs().max_element() > 1.0 - 1e-12 && is_multiple(degrees, 90.0) && degrees != 0.0;
        let Some(cell) = self.cell.filter(|_| is_square) else { return self.point };
        // The middle of a cell serves as well as its corner.
        let along = axis.abs().max_position();
        let is_in_middle = |across: usize| across == along || is_multiple(self.point[across] - cell / 2.0, cell);
        if (0..3).all(is_in_middle) {
            return self.point;
        }
        let mut point = snap_point(self.point, cell);
        point[along] = self.point[along];
        point
    }

    /// The plane across an axis that is nearest to `at`, of those that keep the grid.
    pub fn mirror_plane(&self, axis: usize, at: f64) -> MirrorPlane {
        // A tie goes toward the middle, so that a copy overlaps its original rather than leaves a gap.
        let inward = (self.bounds.centre()[axis] - at).signum() * GRID_TOLERANCE;
        MirrorPlane { axis, at: self.cell.map_or(at, |cell| snap(at + inward, cell / 2.0)) }
    }
}

impl Document {
    /// The world box of an entity's own geometry. A solid counts whole, even if it is not drawn, as a map's triggers are not.
    pub fn own_bounds(&self, entity: Entity) -> Aabb {
        let world = &self.world;
        let of_solid = world.resource::<Solids>().get(entity).map_or(Aabb::EMPTY, |built| built.bounds);
        let has_other_geometry = world.get::<Model>(entity).is_some()
            || world.get::<ModelPiece>(entity).is_some()
            || world.get::<TexturedQuad>(entity).is_some();
        if has_other_geometry { of_solid.union(scene::bounds_of(world, entity)) } else { of_solid }
    }

    /// The world box of these entities and all that is under them. If none has geometry, it is the box of their origins.
    /// Cutters count only if there is nothing else.
    pub fn bounds_of(&self, keys: &[Key]) -> Aabb {
        let entities = self.entities_under(keys);
        let shapes = entities.iter().filter(|&&entity| !self.is_cutter(entity));
        let shapes: Aabb = shapes.map(|&entity| self.own_bounds(entity)).collect();
        let with_cutters = || entities.iter().map(|&entity| self.own_bounds(entity)).collect::<Aabb>().non_empty();
        shapes.non_empty().or_else(with_cutters).unwrap_or_else(|| self.bounds_of_origins(&entities))
    }

    /// Whether it is a solid that carves others.
    pub fn is_cutter(&self, entity: Entity) -> bool {
        self.world.resource::<Solids>().get(entity).is_some_and(|built| built.is_cutter)
    }

    pub(super) fn entities_under(&self, keys: &[Key]) -> Vec<Entity> {
        scene::descendants(&self.world, keys.iter().filter_map(|&key| self.entity(key)))
    }

    fn bounds_of_origins(&self, entities: &[Entity]) -> Aabb {
        // A layer of lights is where its lights are, wherever its own origin is.
        let leaves = entities.iter().filter(|&&entity| self.world.get::<scene::Children>(entity).is_none());
        let placed = leaves.filter_map(|&entity| self.world.get::<scene::WorldTransform>(entity));
        Aabb::around(placed.map(|placed| placed.matrix.translation))
    }

    /// It visits no vertices. Cutters count only if there is nothing else.
    fn rough_bounds(&self, entities: &[Entity]) -> Aabb {
        let solids = self.world.resource::<Solids>();
        let mut shapes = Aabb::EMPTY;
        let mut cutters = Aabb::EMPTY;
        for &entity in entities {
            match solids.get(entity) {
                Some(built) if built.is_cutter => cutters = cutters.union(built.bounds),
                Some(built) => shapes = shapes.union(built.bounds),
                None => shapes = shapes.union(scene::rough_bounds_of(&self.world, entity)),
            }
        }
        shapes.non_empty().or(cutters.non_empty()).unwrap_or_else(|| self.bounds_of_origins(entities))
    }

    /// The point of the world's grid that is nearest to the middle of the base of these entities and all under them.
    ///
    /// A quarter turn round it, or a mirror through it, leaves on the grid whatever was on it.
    pub(crate) fn grid_pivot(&self, keys: &[Key], cell: f64) -> DVec3 {
        let bounds = self.rough_bounds(&self.entities_under(keys));
        bounds.non_empty().map_or(DVec3::ZERO, |bounds| snap_point(base_of(bounds), cell))
    }

    /// Of `cell` and its halves, the coarsest on which a corner of a solid's footprint lies.
    fn coarsest_cell(&self, entities: &[Entity], cell: f64) -> Option<f64> {
        let solids = self.world.resource::<Solids>();
        let stands_on = |entity: Entity, cell: f64| {
            let Some(Aabb { min, max }) = solids.get(entity).map(|built| built.bounds) else { return false };
            [0, 2].into_iter().all(|axis| is_multiple(min[axis], cell) || is_multiple(max[axis], cell))
        };
        let mut cells = (0..=MAX_HALVINGS).map(|halvings| cell / 2_f64.powi(halvings));
        cells.find(|&cell| entities.iter().any(|&entity| stands_on(entity, cell)))
    }

    /// Whether the entity only holds others, so that its origin can be anywhere.
    fn is_only_a_holder(&self, key: Key) -> bool {
        let Some(entity) = self.entity(key).map(|entity| self.world.entity(entity)) else { return false };
        let stands_at_its_origin = entity.contains::<scene::Solid>()
            || entity.contains::<Model>()
            || entity.contains::<ModelPiece>()
            || entity.contains::<TexturedQuad>()
            || entity.contains::<scene::Light>()
            || entity.contains::<scene::Camera>()
            || entity.contains::<scene::Player>()
            || entity.contains::<scene::Character>()
            || entity.contains::<scene::Trigger>();
        entity.contains::<scene::Children>() && !stands_at_its_origin
    }

    fn is_hinge(&self, key: Key) -> bool {
        self.get::<Door>(key).is_some() || self.get::<Spin>(key).is_some()
    }

    /// A layer or a map's door has the world's origin for its own, however far away that is.
    fn has_stray_origin(&self, key: Key, bounds: Aabb) -> bool {
        let origin = self.world_matrix(Some(key)).translation;
        let is_outside = origin.distance(origin.clamp(bounds.min, bounds.max)) > GRID_TOLERANCE;
        let is_unplaced =
            || origin == DVec3::ZERO || self.get::<scene::Layer>(key).is_some() || self.map_properties(key).is_some();
        is_outside && self.is_only_a_holder(key) && !self.is_hinge(key) && is_unplaced()
    }
}

fn base_of(bounds: Aabb) -> DVec3 {
    bounds.centre().with_y(bounds.min.y)
}

impl Session {
    /// One entity has its origin for a pivot, and several have their [`Document::grid_pivot`]. None if nothing can move.
    pub fn pivot(&self, cell: f64) -> Option<Pivot> {
        let document = &self.document;
        let keys = self.movable();
        let entities = document.entities_under(&keys);
        let bounds = document.rough_bounds(&entities).non_empty()?;
        let stands_on = document.coarsest_cell(&entities, cell);
        if let [only] = keys[..]
            && !document.has_stray_origin(only, bounds)
        {
            let point = document.world_matrix(Some(only)).translation;
            return point.is_finite().then_some(Pivot { point, foot: point, bounds, cell: stands_on });
        }
        let point = snap_point(base_of(bounds), cell);
        Some(Pivot { point, foot: point.with_y(bounds.min.y), bounds, cell: stands_on.or(Some(cell)) })
    }

    /// Puts the origin of a group at a point of the world. What is in the group stays where it is.
    pub fn move_origin(&mut self, key: Key, point: DVec3) -> Result<()> {
        let document = &self.document;
        let label = document.label(key);
        ensure!(
            document.is_only_a_holder(key) && !document.parts.contains_key(&key),
            "only a group's origin can be moved: put {label} in a group first"
        );
        ensure!(!self.without_locked(vec![key]).is_empty(), "{label} is locked");
        let old: Transform = *document.get(key).context("the entity is gone")?;
        let offset = document.world_matrix(Some(key)).inverse().transform_point3(point);
        ensure!(offset.is_finite(), "{label} is scaled to nothing");
        let children = document.children(key);
        self.edit(format!("Move the origin of {label}"), |transaction| {
            let translate = tidy(old.matrix().transform_point3(offset), old.translate);
            transaction.set_transform(key, &Transform { translate, ..old })?;
            for child in children {
                let old: Transform = transaction.document.get(child).copied().unwrap_or_default();
                let translate = tidy(old.translate - offset, old.translate);
                transaction.set_transform(child, &Transform { translate, ..old })?;
            }
            Ok(None)
        })
    }
}
