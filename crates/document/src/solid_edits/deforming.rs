//! Changes the shapes of many solids by one drag, which shows in the world alone until it is released.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bevy_ecs::prelude::DetectChangesMut;
use foldhash::{HashMap, HashSet};
use glam::{DMat3, DVec3};
use rayon::prelude::*;
use softbox_geometry::{Aabb, BoxTree, Polyhedron, TOLERANCE};
use softbox_scene::{self as scene, Solid, SolidShape, Transform, tidy};

use super::{PlacedSolid, Reshaped, SAME_PLACE, Side, pushed, with_corners, with_origin};
use crate::{Document, Key, Session, transaction::Transaction};

/// How an entity follows a drag.
pub(super) enum Follow {
    /// It keeps its place in the world, whatever happens to its parent.
    Stay,
    Whole,
    /// It is pushed along once the drag has gone `gap` metres `toward` it.
    Swept {
        toward: DVec3,
        gap: f64,
    },
    /// One side moves, and the others keep their planes.
    Side(Box<PlacedSolid>, Side),
    /// Each corner that has a matrix moves by that times the drag.
    Corners(Box<PlacedSolid>, Vec<Option<DMat3>>),
}

/// The drag may go no more than `gap` metres `toward` something.
pub(super) struct Stop {
    pub toward: DVec3,
    pub gap: f64,
    pub reason: String,
}

struct Follower {
    key: Key,
    follow: Follow,
    start: Transform,
    /// From the world to its parent's space.
    to_parent: DMat3,
    /// The nearest follower above it, whose origin takes it along.
    carrier: Option<usize>,
}

/// What a drag makes of a follower.
struct Outcome {
    solid: Option<Solid>,
    /// How far its origin moves in the world.
    shift: DVec3,
}

/// What a drag of faces, edges or corners holds. It is worked out once, so a step of the drag costs only what moves.
pub struct Deformation {
    label: String,
    followers: Vec<Follower>,
    stops: Vec<Stop>,
}

impl Deformation {
    /// Whether anything moves whole, so that only whole cells of distance keep it on the grid.
    pub fn carries_anything(&self) -> bool {
        self.followers.iter().any(|follower| matches!(follower.follow, Follow::Whole))
    }

    fn outcomes(&self, document: &Document, by: DVec3) -> Result<Vec<Outcome>> {
        ensure!(by.abs().max_element() <= Solid::SIZE_LIMITS.1, "that is too far");
        if let Some(stop) = self.stops.iter().find(|stop| by.dot(stop.toward) > stop.gap + SAME_PLACE) {
            bail!("{}", stop.reason);
        }
        let outcomes: Vec<_> = self.followers.par_iter().with_min_len(16).map(|each| each.follow.after(by)).collect();
        let named = |(outcome, follower): (Result<Outcome>, &Follower)| {
            outcome.map_err(|error| anyhow!("{}: {error}", document.label_to_find(follower.key)))
        };
        outcomes.into_iter().zip(&self.followers).map(named).collect()
    }

    fn transform_of(&self, index: usize, outcomes: &[Outcome]) -> Transform {
        let Follower { start, to_parent, carrier, .. } = &self.followers[index];
        let carried = carrier.map_or(DVec3::ZERO, |carrier| outcomes[carrier].shift);
        let translate = start.translate + *to_parent * (outcomes[index].shift - carried);
        Transform { translate: tidy(translate, start.translate), ..*start }
    }
}

impl Follow {
    fn after(&self, by: DVec3) -> Result<Outcome> {
        let moved = |shift| Ok(Outcome { solid: None, shift });
        let (placed, (solid, origin)) = match self {
            Self::Stay => return moved(DVec3::ZERO),
            Self::Whole => return moved(by),
            Self::Swept { toward, gap } => return moved(*toward * (by.dot(*toward) - gap).max(0.0)),
            Self::Side(placed, _) | Self::Corners(placed, _) if by == DVec3::ZERO => {
                return Ok(Outcome { solid: Some(placed.solid.clone()), shift: DVec3::ZERO });
            }
            Self::Side(placed, side) => {
                let distance = (placed.world.matrix3.inverse() * by).dot(side.way);
                (placed, pushed(&placed.solid, &placed.own_shape, *side, distance)?)
            }
            Self::Corners(placed, rails) => {
                let to_own = placed.world.matrix3.inverse();
                let mut corners = placed.own_corners();
                for (corner, rail) in corners.iter_mut().zip(rails) {
                    if let Some(rail) = rail {
                        *corner += to_own * (*rail * by);
                    }
                }
                (placed, with_moved_corners(placed, &corners)?)
            }
        };
        let (solid, _) = with_origin(solid, &Transform::default(), &placed.world, origin);
        Ok(Outcome { solid: Some(solid), shift: placed.world.matrix3 * origin })
    }
}

/// A solid whose corners have gone to these places in its own space. It keeps its kind if it is only resized.
fn with_moved_corners(placed: &PlacedSolid, corners: &[DVec3]) -> Result<Reshaped> {
    let old = &placed.solid;
    let before = placed.own_shape.bounds();
    let after = Aabb::around(corners.iter().copied());
    ensure!(after.size().min_element() >= Solid::SIZE_LIMITS.0, "that would leave the solid flat");
    ensure!(after.size().max_element() <= Solid::SIZE_LIMITS.1, "that is too far");
    let resized = |corner: DVec3| after.min + (corner - before.min) / before.size() * after.size();
    let is_resized =
        placed.own_corners().into_iter().zip(corners).all(|(from, &to)| resized(from).abs_diff_eq(to, TOLERANCE));
    if is_resized && old.shape != SolidShape::Convex {
        return Ok((Solid { size: tidy(after.size(), old.size), ..old.clone() }, after.centre().with_y(after.min.y)));
    }
    ensure!(placed.has_free_corners(), "stairs and curved shapes can only be resized: move a whole side of them");

    let mut volume = 0.0;
    for (_, triangle) in placed.own_shape.triangles() {
        let [a, b, c] = triangle.map(|corner| corners[corner] - after.min);
        volume += a.dot(b.cross(c));
    }
    ensure!(volume > 0.0, "that would turn the solid inside out");
    let hull = Polyhedron::hull(corners).context("that would leave the solid flat")?;
    let is_on_hull = |&corner: &DVec3| hull.faces.iter().any(|face| face.plane.height_of(corner) > -TOLERANCE * 5.0);
    ensure!(corners.iter().all(is_on_hull), "that would dent the solid, which must stay convex");
    with_corners(old, corners, true)
}

/// The groups in which everything moves whole. They move too, so that their origins stay with them.
fn groups_moved_whole(document: &Document, follows: &[(Key, Follow)]) -> Vec<Key> {
    let named: HashSet<Key> = follows.iter().map(|(key, _)| *key).collect();
    let mut pending: Vec<_> =
        follows.iter().filter(|(_, it)| matches!(it, Follow::Whole)).map(|(key, _)| *key).collect();
    let mut children_left = HashMap::default();
    let mut groups = Vec::new();
    while let Some(key) = pending.pop() {
        let Some(parent) = document.parent(key).filter(|parent| !named.contains(parent)) else { continue };
        let left = children_left.entry(parent).or_insert_with(|| document.children(parent).len());
        *left -= 1;
        if *left == 0 && document.is_plain_group(parent) {
            groups.push(parent);
            pending.push(parent);
        }
    }
    groups
}

impl Document {
    /// Its name, and where it is if others have that name too, as a map's brushes do.
    pub(super) fn label_to_find(&self, key: Key) -> String {
        let label = self.label(key);
        if self.find(&label) == Some(key) {
            return label;
        }
        let [x, y, z] = ((self.bounds_of(&[key]).centre() * 10.0).round() / 10.0 + 0.0).to_array();
        format!("{label} at ({x}, {y}, {z})")
    }

    /// Whether it does nothing but hold others.
    fn is_plain_group(&self, key: Key) -> bool {
        let mut others = self.registry().kinds().iter().filter(|kind| !["group", "transform"].contains(&kind.key));
        !self.parts.contains_key(&key) && !others.any(|kind| self.has_component(key, kind.key))
    }
}

impl Session {
    /// Takes hold of every corner of the selected solids that is at one of these points of the world.
    pub fn hold_corners(&self, points: &[DVec3]) -> Deformation {
        let held = BoxTree::new(points.iter().map(|&point| (Aabb::around([point]), ())));
        let is_held = |&corner: &DVec3| !held.overlapping(&Aabb::around([corner]), -SAME_PLACE).is_empty();
        let mut follows = Vec::new();
        for placed in self.selected_solids() {
            let rails: Vec<_> =
                placed.corners.iter().map(|corner| is_held(corner).then_some(DMat3::IDENTITY)).collect();
            if rails.iter().all(Option::is_some) {
                follows.push((placed.key, Follow::Whole));
            } else if rails.iter().any(Option::is_some) {
                follows.push((placed.key, Follow::Corners(placed.into(), rails)));
            }
        }
        self.deformation("Reshape", follows, Vec::new())
    }

    pub(super) fn deformation(&self, verb: &str, mut follows: Vec<(Key, Follow)>, stops: Vec<Stop>) -> Deformation {
        let document = &self.document;
        follows.extend(groups_moved_whole(document, &follows).into_iter().map(|group| (group, Follow::Whole)));
        let named: HashSet<Key> = follows.iter().map(|(key, _)| *key).collect();
        let mut bystanders = Vec::new();
        for (key, follow) in &follows {
            if matches!(follow, Follow::Side(..) | Follow::Corners(..)) {
                bystanders.extend(document.children(*key).into_iter().filter(|child| !named.contains(child)));
            }
        }
        follows.extend(bystanders.into_iter().map(|child| (child, Follow::Stay)));

        let index_of: HashMap<Key, usize> = follows.iter().enumerate().map(|(index, (key, _))| (*key, index)).collect();
        let mut followers = Vec::new();
        for (key, follow) in follows {
            let mut above = std::iter::successors(document.parent(key), |&parent| document.parent(parent));
            let from_parent = document.world_matrix(document.parent(key));
            let to_parent = from_parent.matrix3.inverse();
            followers.push(Follower {
                key,
                follow,
                start: document.get(key).copied().unwrap_or_default(),
                to_parent: if to_parent.is_finite() { to_parent } else { DMat3::ZERO },
                carrier: above.find_map(|parent| index_of.get(&parent).copied()),
            });
        }
        Deformation { label: format!("{verb} {}", self.subject()), followers, stops }
    }

    /// Shows a drag of `by` in the world, with no change to the text. Zero puts everything back.
    /// If it is refused, what was shown stays.
    pub fn preview_deformation(&mut self, deformation: &Deformation, by: DVec3) -> Result<()> {
        let outcomes = deformation.outcomes(&self.document, by)?;
        for (index, follower) in deformation.followers.iter().enumerate() {
            let Some(entity) = self.document.entity(follower.key) else { continue };
            let world = &mut self.document.world;
            if let Some(mut transform) = world.get_mut::<Transform>(entity) {
                transform.set_if_neq(deformation.transform_of(index, &outcomes));
            }
            if let (Some(mut shown), Some(solid)) = (world.get_mut::<Solid>(entity), &outcomes[index].solid) {
                shown.set_if_neq(solid.clone());
            }
        }
        scene::run_without_drawing(&mut self.document.world);
        Ok(())
    }

    /// Makes one step of a drag of `by`, which is in the world.
    pub fn deform(&mut self, deformation: &Deformation, by: DVec3) -> Result<()> {
        self.preview_deformation(deformation, DVec3::ZERO)?;
        let outcomes = deformation.outcomes(&self.document, by)?;
        let write = |transaction: &mut Transaction| {
            for (index, follower) in deformation.followers.iter().enumerate() {
                if let Some(solid) = &outcomes[index].solid {
                    transaction.set_solid(follower.key, solid)?;
                }
                transaction.set_transform(follower.key, &deformation.transform_of(index, &outcomes))?;
            }
            Ok(None)
        };
        self.edit_and_amend(deformation.label.clone(), write, |session| {
            let moved = deformation.followers.iter().filter(|follower| !matches!(follower.follow, Follow::Stay));
            session.reopen_doorways(moved.map(|follower| follower.key).collect())
        })
    }
}
