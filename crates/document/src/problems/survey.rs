//! Copies out of a document what advice on its layout needs, so that the search can run on another thread.

use std::sync::{Arc, OnceLock};

use bevy_ecs::{
    entity::{Entity, EntityHashMap},
    world::EntityRef,
};
use foldhash::HashMap;
use glam::{DAffine3, DVec3};
use softbox_assets::entities::Written;
use softbox_geometry::{Aabb, Polyhedron, TOLERANCE};
use softbox_scene::{
    self as scene, AlphaMode, Body, Door, Light, Material, Materials, Model, Mover, NearestAbove, OverBudget, Pickup,
    Player, PrefabMaterials, Rank, Script, SharedShape, Solid, SolidShape, Solids, Spin, WorldTransform,
};

use super::{LayoutAdvice, Mistake};
use crate::{Document, Key, solid_edits::Crossing};

/// How far a light or the player is taken to reach from its point, in metres.
const POINT_REACH: f64 = 0.1;

/// A document's solids and props as they stood at one moment.
pub struct LayoutSurvey {
    /// In file order.
    pub(super) solids: Vec<SurveyedSolid>,
    pub(super) props: Vec<Prop>,
    /// What was plain to see while surveying.
    pub(super) found: Vec<LayoutAdvice>,
}

/// What part a solid plays in the level.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It stays where it is, and hides what is inside it.
    Structure,
    /// It falls or is picked up, so it can be buried but is no part of the building.
    Loose,
    /// It moves, can be seen through, or is a brush of a Quake map.
    Special,
    Cutter,
}

pub(super) struct SurveyedSolid {
    /// None for one that a prefab holds, which cannot be fixed here.
    pub key: Option<Key>,
    pub role: Role,
    pub solid: Solid,
    pub bounds: Aabb,
    /// The cutters that have left faces in it, by their index.
    pub cutters: Vec<usize>,
    /// Whether it is carved in places that have no drawn face to say by what.
    pub has_unseen_holes: bool,
    shape: SharedShape,
    matrix: DAffine3,
    in_world: OnceLock<Box<Polyhedron>>,
}

/// A model, a light or the player.
pub(super) struct Prop {
    pub key: Key,
    pub bounds: Aabb,
}

impl SurveyedSolid {
    /// Its shape before carving. Most solids overlap nothing, and are never asked.
    pub fn in_world(&self) -> &Polyhedron {
        self.in_world.get_or_init(|| self.shape.transformed(&self.matrix).into())
    }

    /// The points of a convex solid, in the world.
    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.solid.points.iter().map(|&point| self.matrix.transform_point3(point))
    }

    pub fn is_convex(&self) -> bool {
        !matches!(self.solid.shape, SolidShape::Stairs | SolidShape::Arch)
    }

    /// Whether a point is inside its shape before carving.
    pub fn encloses(&self, point: DVec3) -> bool {
        let shape = self.in_world();
        if self.is_convex() {
            return shape.faces.iter().all(|face| face.plane.height_of(point) <= TOLERANCE);
        }
        // The faces of a closed surface fill the whole sphere of directions from inside it, and cancel from outside.
        let mut solid_angle = 0.0;
        for face in &shape.faces {
            let towards = |corner: usize| (shape.points[corner] - point).normalize_or_zero();
            let a = towards(face.corners[0]);
            for edge in face.corners[1..].windows(2) {
                let [b, c] = [towards(edge[0]), towards(edge[1])];
                solid_angle += 2.0 * libm::atan2(a.dot(b.cross(c)), 1.0 + a.dot(b) + b.dot(c) + c.dot(a));
            }
        }
        solid_angle.abs() > std::f64::consts::TAU
    }
}

fn is_loose(entity: EntityRef) -> bool {
    entity.contains::<Pickup>() || entity.get::<Body>().is_some_and(|body| body.kind == scene::BodyKind::Dynamic)
}

fn is_special(entity: EntityRef) -> bool {
    let moves = entity.contains::<Door>() || entity.contains::<Mover>() || entity.contains::<Spin>();
    let is_alive = entity.contains::<scene::Player>()
        || entity.contains::<scene::Character>()
        || entity.contains::<scene::Animator>();
    let is_no_fixed_obstacle = entity.get::<Body>().is_some_and(|body| body.kind != scene::BodyKind::Dynamic);
    // A Quake map's brushes overlap by design, since its compiler resolves that.
    let is_from_a_map = entity.get::<Written>().is_some_and(|written| written.text.contains("classname"));
    moves || is_alive || is_no_fixed_obstacle || is_from_a_map || entity.contains::<Script>()
}

fn is_opaque(material: &Material) -> bool {
    let is_solid = material.alpha == AlphaMode::Auto && material.color.0[3] == u8::MAX;
    material.transmission == 0.0 && (is_solid || material.alpha == AlphaMode::Opaque)
}

/// Says whether solids can be seen through, and looks each material up once.
struct Opacity<'a> {
    materials: &'a Materials,
    known: HashMap<(Option<*const Materials>, &'a str), bool>,
}

impl<'a> Opacity<'a> {
    fn is_opaque(&mut self, solid: &'a Solid, prefab: Option<&PrefabMaterials>) -> bool {
        solid.material_names().all(|(_, name)| {
            let known = self.known.entry((prefab.map(|prefab| Arc::as_ptr(&prefab.0)), name));
            *known.or_insert_with(|| self.materials.find(prefab, name).as_ref().is_none_or(is_opaque))
        })
    }
}

impl Document {
    /// Takes what [`LayoutSurvey::advice`] needs. It visits every solid once. Without a cell, nothing is off the grid.
    pub fn survey_layout(&self, cell: Option<f64>) -> LayoutSurvey {
        let mut survey = LayoutSurvey { solids: Vec::new(), props: Vec::new(), found: Vec::new() };
        // Solids that were left out would make their cutters look idle.
        if self.world.resource::<OverBudget>().solids.is_empty() {
            survey.solids = self.survey_solids();
            survey.props = self.survey_props();
        }
        if let Some(cell) = cell {
            survey.found = self.off_grid_advice(&survey.solids, cell);
        }
        for Crossing { cutter, wall } in self.blind_crossings(&self.doorways(|_, solid| !solid.cut_sets.is_empty())) {
            survey.found.push(LayoutAdvice { key: wall, mistake: Mistake::BlindDoorway { cutter } });
        }
        survey
    }

    fn survey_solids(&self) -> Vec<SurveyedSolid> {
        let world = &self.world;
        let built_solids = world.resource::<Solids>();
        let mut loose = NearestAbove::new(world, is_loose);
        let mut special = NearestAbove::new(world, is_special);
        let mut opacity = Opacity { materials: world.resource(), known: HashMap::default() };
        let mut solids = Vec::new();
        let mut cutter_indices = EntityHashMap::default();
        let mut carved = Vec::new();
        for entity in self.entities_with::<Solid>() {
            let (Some(solid), Some(placed)) = (world.get::<Solid>(entity), world.get::<WorldTransform>(entity)) else {
                continue;
            };
            let Some(built) = built_solids.get(entity).filter(|built| !built.bounds.is_empty()) else { continue };
            let Ok(shape) = &built.shape else { continue };
            if placed.hidden {
                continue;
            }
            let role = if solid.cut {
                cutter_indices.insert(entity, solids.len());
                Role::Cutter
            } else if special.of(entity).is_some() || !opacity.is_opaque(solid, world.get(entity)) {
                Role::Special
            } else if loose.of(entity).is_some() {
                Role::Loose
            } else {
                Role::Structure
            };
            if built.is_carved {
                carved.push((solids.len(), built));
            }
            solids.push(SurveyedSolid {
                key: self.fixable_key(entity),
                role,
                solid: solid.clone(),
                bounds: built.bounds,
                cutters: Vec::new(),
                has_unseen_holes: built.is_carved && (built.is_carved_away() || !built.clear_triangles.is_empty()),
                shape: shape.clone(),
                matrix: placed.matrix,
                in_world: OnceLock::new(),
            });
        }
        for (index, built) in carved {
            let runs = built.faces.chunk_by(|a, b| a.entity == b.entity);
            let mut cutters: Vec<_> = runs.filter_map(|run| cutter_indices.get(&run[0].entity).copied()).collect();
            cutters.sort_unstable();
            cutters.dedup();
            solids[index].cutters = cutters;
        }
        solids
    }

    fn survey_props(&self) -> Vec<Prop> {
        let world = &self.world;
        let mut entities = self.entities_with::<Model>();
        entities.extend(self.entities_with::<Light>());
        entities.extend(self.entities_with::<Player>());
        entities.sort_by_key(|&entity| world.get::<Rank>(entity).copied());
        entities.dedup();

        let mut special = NearestAbove::new(world, is_special);
        let mut props = Vec::new();
        for entity in entities {
            let (Some(key), Some(placed)) = (self.fixable_key(entity), world.get::<WorldTransform>(entity)) else {
                continue;
            };
            if placed.hidden || special.of(entity).is_some() || world.get::<Solid>(entity).is_some() {
                continue;
            }
            let origin = placed.matrix.translation;
            let bounds = if world.get::<Model>(entity).is_some() {
                self.with_derived(entity).into_iter().map(|part| scene::rough_bounds_of(world, part)).collect()
            } else if world.get::<Player>(entity).is_some() {
                Aabb::from_centre(origin + DVec3::Y * POINT_REACH, DVec3::splat(POINT_REACH))
            } else {
                Aabb::from_centre(origin, DVec3::splat(POINT_REACH))
            };
            if !bounds.is_empty() {
                props.push(Prop { key, bounds });
            }
        }
        props
    }

    /// None for what belongs to a prefab.
    fn fixable_key(&self, entity: Entity) -> Option<Key> {
        self.key(entity).filter(|key| !self.parts.contains_key(key))
    }
}
