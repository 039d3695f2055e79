//! The edits that follow advice on a layout.

use anyhow::{Context, Result, ensure};
use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DVec3};
use softbox_geometry::{Face, Polyhedron, TOLERANCE};
use softbox_scene::{self as scene, HiddenInView, Solid, Transform, tidy};

use super::{LayoutAdvice, Mistake};
use crate::{
    Key, Session,
    solid_edits::{Crossing, with_corners, with_origin},
    transaction::Transaction,
};

/// Trimming round a solid with more faces than this would leave a litter of pieces, so a cutter does it.
const MAX_TRIMMING_FACES: usize = 8;

impl Session {
    /// Follows pieces of advice of one kind, as one step. What is locked or hidden is left alone.
    pub fn fix(&mut self, advice: &[LayoutAdvice]) -> Result<()> {
        let advice: Vec<_> = advice.iter().filter(|advice| self.may_fix(advice.key)).collect();
        let first = advice.first().context("that is locked or hidden")?;
        let mut seen = HashSet::default();
        let keys: Vec<_> = advice.iter().map(|advice| advice.key).filter(|&key| seen.insert(key)).collect();
        if let Mistake::OffGrid { cell } = first.mistake {
            return self.snap_to_grid(&keys, cell);
        }
        let verb = if keys.len() == 1 { first.mistake.verb() } else { "Fix" };
        self.edit(format!("{verb} {}", self.subject_of(&keys)), |transaction| {
            let mut trims = HashMap::<Key, Vec<Key>>::default();
            let mut lifts = HashMap::default();
            let mut crossings = Vec::new();
            for &&LayoutAdvice { key, mistake } in &advice {
                match mistake {
                    Mistake::Coplanar { other } => trims.entry(key).or_default().push(other),
                    Mistake::Buried { lift, .. } => _ = lifts.insert(key, lift),
                    Mistake::IdleCutter { inside: Some(solid) } => transaction.put_under(key, solid)?,
                    Mistake::IdleCutter { inside: None } => transaction.remove_solid(key)?,
                    Mistake::BlindDoorway { cutter } => crossings.push(Crossing { cutter, wall: key }),
                    Mistake::OffGrid { .. } => {}
                }
            }
            transaction.open_crossings(&crossings)?;
            for key in &keys {
                if let Some(others) = trims.get(key) {
                    transaction.trim(*key, others)?;
                }
                if let Some(lift) = lifts.get(key) {
                    // It already rises with whatever above it is raised.
                    let document = &transaction.document;
                    let mut above = std::iter::successors(document.parent(*key), |&above| document.parent(above));
                    let carried = above.find_map(|above| lifts.get(&above)).unwrap_or(&0.0);
                    transaction.raise(*key, lift - carried)?;
                }
            }
            Ok(None)
        })
    }

    fn may_fix(&self, key: Key) -> bool {
        let world = &self.document.world;
        self.document.entity(key).is_some_and(|entity| {
            let is_hidden = scene::ancestors(world, entity).any(|above| world.get::<HiddenInView>(above).is_some());
            !is_hidden && !self.is_locked(entity)
        })
    }
}

impl Transaction<'_> {
    fn raise(&mut self, key: Key, lift: f64) -> Result<()> {
        let old: Transform = self.document.get(key).copied().unwrap_or_default();
        let shift = self.document.world_matrix(self.document.parent(key)).inverse().transform_vector3(DVec3::Y * lift);
        self.set_transform(key, &Transform { translate: tidy(old.translate + shift, old.translate), ..old })
    }

    /// The transform that an entity would need under another, so as to stay where it is.
    fn transform_under(&self, key: Key, parent: Key) -> Result<Transform> {
        let document = &self.document;
        let change = document.world_matrix(Some(parent)).inverse() * document.world_matrix(document.parent(key));
        let (transform, is_exact) = document.get::<Transform>(key).copied().unwrap_or_default().carried_over(&change);
        ensure!(is_exact, "the scale of {} would change the shape of {}", document.label(parent), document.label(key));
        Ok(transform)
    }

    fn put_under(&mut self, key: Key, parent: Key) -> Result<()> {
        let mut above = std::iter::successors(Some(parent), |&above| self.document.parent(above));
        ensure!(!above.any(|above| above == key), "{} is under its own cutter", self.document.label(parent));
        let transform = self.transform_under(key, parent)?;
        let id = self.id_of(parent)?;
        self.put(key, &["parent"], Some(id.into()))?;
        self.set_transform(key, &transform)
    }

    /// The entity goes too, unless it holds anything else.
    fn remove_solid(&mut self, key: Key) -> Result<()> {
        let document = &self.document;
        let mut others = document.registry().kinds().iter().filter(|kind| !["solid", "transform"].contains(&kind.key));
        if document.children(key).is_empty() && !others.any(|kind| document.has_component(key, kind.key)) {
            self.remove(key)
        } else {
            self.put(key, &["solid"], None)
        }
    }

    /// Takes from a solid all that it shares with others.
    fn trim(&mut self, key: Key, others: &[Key]) -> Result<()> {
        let (solid, shape) = self.document.solid(key)?;
        let world = self.document.world_matrix(Some(key));
        let mut tools = Vec::new();
        for &other in others {
            let to_own_space = world.inverse() * self.document.world_matrix(Some(other));
            tools.push(self.document.solid(other)?.1.transformed(&to_own_space));
        }
        let is_inside = |tool: &Polyhedron| {
            let is_under = |face: &Face| shape.points.iter().all(|&point| face.plane.height_of(point) <= TOLERANCE);
            tool.faces.iter().all(is_under)
        };
        let is_copy = |&other: &Key| {
            self.document.get(other) == Some(&solid) && self.document.world_matrix(Some(other)).abs_diff_eq(world, 1e-9)
        };
        if tools.iter().any(is_inside) || others.iter().any(is_copy) {
            return self.remove_solid(key);
        }

        // Its own cutters would reach only one of its pieces.
        let can_split = self.document.children(key).is_empty()
            && shape.is_convex()
            && shape.faces.iter().all(|face| face.curve.is_none())
            && tools.iter().all(|tool| tool.faces.len() <= MAX_TRIMMING_FACES && tool.is_convex());
        if !can_split {
            return others.iter().try_for_each(|&other| self.add_cutter_like(other, key));
        }
        let mut pieces = vec![shape];
        for tool in &tools {
            pieces = pieces.iter().flat_map(|piece| pieces_outside(piece, tool)).collect();
        }
        if pieces.is_empty() { self.remove_solid(key) } else { self.replace_with_pieces(key, &solid, &pieces, &world) }
    }

    fn add_cutter_like(&mut self, model: Key, parent: Key) -> Result<()> {
        let Solid { shape, size, steps, sides, thickness, points, .. } = self.document.solid(model)?.0;
        let cutter = Solid { shape, size, steps, sides, thickness, points, cut: true, ..Solid::default() };
        let transform = self.transform_under(model, parent)?;
        let id = self.id_of(parent)?;
        let (_, entity) = self.new_entity("Cutter", Some(&id), &transform, Some(&cutter));
        self.add(entity, Some(parent));
        Ok(())
    }

    /// The entity keeps the first piece, and the rest go beside it.
    fn replace_with_pieces(&mut self, key: Key, old: &Solid, pieces: &[Polyhedron], world: &DAffine3) -> Result<()> {
        let place: Transform = self.document.get(key).copied().unwrap_or_default();
        let name = self.document.label(key);
        let mut last = key;
        for piece in &pieces[1..] {
            let (solid, origin) = with_corners(old, &piece.points, true)?;
            let (solid, transform) = with_origin(solid, &place, world, origin);
            let parent = self.document.parent(key).map(|parent| self.id_of(parent)).transpose()?;
            let (_, entity) =
                self.new_entity(name.trim_matches(['(', ')']), parent.as_deref(), &transform, Some(&solid));
            last = self.add(entity, Some(last));
        }
        self.reshape(key, with_corners(old, &pieces[0].points, true)?)
    }
}

/// Convex pieces that fill what a convex tool leaves of a convex solid.
fn pieces_outside(solid: &Polyhedron, tool: &Polyhedron) -> Vec<Polyhedron> {
    // Upright cuts come first, so that a floor is parted into whole slabs before any is thinned.
    let mut planes: Vec<_> = tool.faces.iter().map(|face| face.plane).collect();
    planes.sort_by(|a, b| a.normal.y.abs().total_cmp(&b.normal.y.abs()));
    let mut pieces = Vec::new();
    let mut rest = solid.clone();
    for plane in planes {
        if rest.points.iter().all(|&point| plane.height_of(point) <= TOLERANCE) {
            continue;
        }
        let Some(inside) = Polyhedron::hull(&rest.points_under(plane)) else { return vec![solid.clone()] };
        pieces.extend(Polyhedron::hull(&rest.points_under(plane.flipped())));
        rest = inside;
    }
    pieces
}
