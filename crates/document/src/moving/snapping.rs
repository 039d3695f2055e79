//! Puts back on the grid what has left it.

use anyhow::{Result, ensure};
use bevy_ecs::entity::{Entity, EntityHashMap};
use foldhash::HashSet;
use glam::{DAffine3, DMat3, DVec3};
use softbox_geometry::{Aabb, BoxTree, Polyhedron, TOLERANCE};
use softbox_scene::{self as scene, Locked, Model, Solid, SolidShape, Solids, Transform, tidy};

use super::{GRID_TOLERANCE, MapKeys};
use crate::{
    Document, Key, Session,
    solid_edits::{with_corners, with_origin},
    transaction::Transaction,
};

/// In degrees. A turn that is further than this from a quarter turn is taken to be meant.
const MAX_SLANT: f64 = 3.0;
/// How often the cell is halved for a convex solid that it would crush.
const MAX_HALVINGS: i32 = 8;

/// The nearest line of the grid. Halves all go the same way, so that what is half a cell off keeps its size.
fn nearest_line(value: f64, cell: f64) -> f64 {
    ((value + GRID_TOLERANCE) / cell + 0.5).floor() * cell
}

fn nearest_point(point: DVec3, cell: f64) -> DVec3 {
    point.map(|along| nearest_line(along, cell))
}

fn is_thin(thickness: f64, cell: f64) -> bool {
    thickness < cell / 2.0 + GRID_TOLERANCE
}

/// Each side goes to the nearest line. What is thin keeps its thickness, and its nearer side goes to a line.
fn snapped_bounds(bounds: Aabb, cell: f64) -> Aabb {
    let mut snapped = Aabb { min: nearest_point(bounds.min, cell), max: nearest_point(bounds.max, cell) };
    for axis in 0..3 {
        let thickness = bounds.size()[axis];
        if is_thin(thickness, cell) {
            let low_shift = (snapped.min[axis] - bounds.min[axis]).abs();
            let high_shift = (snapped.max[axis] - bounds.max[axis]).abs();
            if high_shift < low_shift {
                snapped.min[axis] = snapped.max[axis] - thickness;
            }
            snapped.max[axis] = snapped.min[axis] + thickness;
        } else if snapped.size()[axis] < cell / 2.0 {
            snapped.min[axis] = nearest_line(bounds.centre()[axis] - cell / 2.0, cell);
            snapped.max[axis] = snapped.min[axis] + cell;
        }
    }
    snapped
}

/// The matrix with its axes along the world's, if they are nearly so.
fn squared(matrix: &DAffine3) -> Option<DAffine3> {
    let mut axes = DMat3::ZERO;
    for index in 0..3 {
        let axis = matrix.matrix3.col(index);
        let nearest = axis.abs().max_position();
        if axis[nearest].abs() < axis.length() * MAX_SLANT.to_radians().cos() {
            return None;
        }
        axes.col_mut(index)[nearest] = axis.length().copysign(axis[nearest]);
    }
    (axes.determinant() != 0.0).then_some(DAffine3::from_mat3_translation(axes, matrix.translation))
}

/// The box of a solid in its own space.
fn own_box(solid: &Solid) -> Aabb {
    match solid.shape {
        SolidShape::Convex => Aabb::around(solid.points.iter().copied()),
        _ => Aabb::from_centre(DVec3::Y * solid.size.y / 2.0, solid.size / 2.0),
    }
}

/// The least distance from a face to the corner that is furthest behind it.
fn thickness_of(hull: &Polyhedron) -> f64 {
    let mut least = f64::INFINITY;
    for face in &hull.faces {
        least = least.min(hull.points.iter().map(|&point| -face.plane.height_of(point)).fold(0.0, f64::max));
    }
    least
}

/// The corners of a convex solid, once the box round them has gone from `old` to `new`. A finer grid is used where this
/// one would crush or swell the solid, as it would a thin wall on the slant.
fn snapped_corners(corners: &[DVec3], old: Aabb, new: Aabb, cell: f64) -> Vec<DVec3> {
    let on_grid_of = |step: f64| -> Vec<DVec3> {
        let place = |corner: DVec3, axis: usize| match corner[axis] {
            along if is_thin(old.size()[axis], cell) => along + new.min[axis] - old.min[axis],
            along if step == cell && along < old.min[axis] + GRID_TOLERANCE => new.min[axis],
            along if step == cell && along > old.max[axis] - GRID_TOLERANCE => new.max[axis],
            along => nearest_line(along, step),
        };
        corners.iter().map(|&corner| DVec3::from([0, 1, 2].map(|axis| place(corner, axis)))).collect()
    };
    let Some(thickness) = Polyhedron::hull(corners).map(|hull| thickness_of(&hull)) else { return corners.to_vec() };
    for halvings in 0..=MAX_HALVINGS {
        let snapped = on_grid_of(cell / 2_f64.powi(halvings));
        if let Some(hull) = Polyhedron::hull(&snapped)
            && (0.5..=2.0).contains(&(thickness_of(&hull) / thickness))
        {
            return snapped;
        }
    }
    corners.to_vec()
}

/// An entity that is being snapped.
struct Snapping {
    key: Key,
    /// The place of its parent among the others.
    parent: Option<usize>,
    /// Its world matrix, with nearly quarter turns made exact, in it and above it.
    straight: DAffine3,
    target: Target,
}

#[derive(Clone, Copy)]
enum Target {
    /// It is locked or hidden, and stays where it is though its parent moves.
    Unmoved,
    Origin,
    /// It is a solid that stands square, and its box in the world goes from the one to the other.
    Corners {
        old: Aabb,
        new: Aabb,
    },
}

impl Document {
    /// Whether a solid stands square to the grid, or nearly, and has corners that [`Session::snap_to_grid`] would move.
    pub fn is_off_grid(&self, key: Key, cell: f64) -> bool {
        let world = self.world_matrix(Some(key));
        let (Some(solid), Some(straight)) = (self.get::<Solid>(key), squared(&world)) else { return false };
        let Some(old) = own_box(solid).transformed(&straight).non_empty() else { return false };
        let new = snapped_bounds(old, cell);
        let is_same = |a: DVec3, b: DVec3| a.abs_diff_eq(b, GRID_TOLERANCE);
        if !straight.abs_diff_eq(world, 1e-9) {
            return true;
        }
        if solid.shape != SolidShape::Convex {
            return !is_same(old.min, new.min) || !is_same(old.max, new.max);
        }
        let corners: Vec<_> = solid.points.iter().map(|&point| straight.transform_point3(point)).collect();
        // Hulls are slow to make, and most solids need none.
        if corners.iter().all(|&corner| is_same(corner, nearest_point(corner, cell))) {
            return false;
        }
        snapped_corners(&corners, old, new, cell).iter().zip(&corners).any(|(&a, &b)| !is_same(a, b))
    }

    fn is_left_alone(&self, entity: Entity) -> bool {
        self.world.get::<Locked>(entity).is_some()
            || self.is_hidden_from_editing(entity)
            || scene::is_out_of_view(&self.world, entity)
    }

    fn snapping(&self, key: Key, parent: Option<usize>, world: DAffine3, cell: f64) -> Snapping {
        if !world.inverse().is_finite() || self.entity(key).is_none_or(|entity| self.is_left_alone(entity)) {
            return Snapping { key, parent, straight: self.world_matrix(Some(key)), target: Target::Unmoved };
        }
        let square = squared(&world);
        let mut target = Target::Origin;
        if let (Some(solid), Some(square)) = (self.get::<Solid>(key), square)
            && let Some(old) = own_box(solid).transformed(&square).non_empty()
        {
            target = Target::Corners { old, new: snapped_bounds(old, cell) };
        }
        Snapping { key, parent, straight: square.unwrap_or(world), target }
    }

    /// Each parent comes before its children.
    fn plan_snapping(&self, roots: &[Key], cell: f64) -> Vec<Snapping> {
        let mut plan: Vec<_> =
            roots.iter().map(|&key| self.snapping(key, None, self.world_matrix(Some(key)), cell)).collect();
        let mut next = 0;
        while let Some(&Snapping { key, straight, target, .. }) = plan.get(next) {
            // What is fixed to a model, such as the light of a lamp, goes along with it.
            if !matches!(target, Target::Unmoved) && self.get::<Model>(key).is_none() {
                for child in self.children(key) {
                    let local = self.get::<Transform>(child).copied().unwrap_or_default().matrix();
                    plan.push(self.snapping(child, Some(next), straight * local, cell));
                }
            }
            next += 1;
        }
        self.keep_holes_open(&mut plan, cell);
        plan
    }

    /// A cutter that went right through a solid still does, wherever the two have been snapped to.
    fn keep_holes_open(&self, plan: &mut [Snapping], cell: f64) {
        let is_cutter = |key: Key| self.get::<Solid>(key).is_some_and(|solid| solid.cut);
        if !plan.iter().any(|snapping| is_cutter(snapping.key)) {
            return;
        }
        let mut planned = EntityHashMap::default();
        for snapping in plan.iter() {
            if let (Some(entity), Target::Corners { old, new }) = (self.entity(snapping.key), snapping.target) {
                planned.insert(entity, (old, new));
            }
        }
        let carved = self.world.resource::<Solids>().all().filter(|(_, built)| built.is_carved);
        let walls = BoxTree::new(carved.map(|(entity, built)| {
            let (old, new) = planned.get(&entity).copied().unwrap_or((built.bounds, built.bounds));
            (old, (old, new))
        }));
        for snapping in plan.iter_mut().filter(|snapping| is_cutter(snapping.key)) {
            let Target::Corners { old, new } = &mut snapping.target else { continue };
            for (old_wall, new_wall) in walls.overlapping(old, TOLERANCE) {
                for axis in 0..3 {
                    if old.min[axis] < old_wall.min[axis] + TOLERANCE && old.max[axis] > old_wall.max[axis] - TOLERANCE
                    {
                        // One that is thin follows its wall, rather than growing to reach it.
                        if is_thin(old.size()[axis], cell) {
                            new.min[axis] = old.min[axis] + new_wall.min[axis] - old_wall.min[axis];
                            new.max[axis] = new.min[axis] + old.size()[axis];
                        }
                        new.min[axis] = new.min[axis].min(new_wall.min[axis]);
                        new.max[axis] = new.max[axis].max(new_wall.max[axis]);
                    }
                }
            }
        }
    }
}

impl Transaction<'_> {
    /// Changes the entity's solid, if it has to, and returns where its origin goes in the world.
    fn snap_shape(&mut self, snapping: &Snapping, cell: f64) -> Result<DVec3> {
        let Snapping { key, straight, .. } = *snapping;
        let (old, new) = match snapping.target {
            Target::Unmoved => return Ok(straight.translation),
            Target::Origin => return Ok(nearest_point(straight.translation, cell)),
            Target::Corners { old, new } => (old, new),
        };
        // A solid with no shape is in Problems already.
        let Ok((solid, shape)) = self.document.solid(key) else { return Ok(straight.translation) };
        let to_own = straight.inverse();
        let (snapped, origin) = if solid.shape == SolidShape::Convex {
            let corners: Vec<_> = shape.points.iter().map(|&point| straight.transform_point3(point)).collect();
            let snapped = snapped_corners(&corners, old, new, cell);
            if snapped.iter().zip(&corners).all(|(a, &b)| a.abs_diff_eq(b, 1e-9)) {
                return Ok(straight.translation);
            }
            let origin = to_own.transform_point3(nearest_point(straight.translation, cell));
            let points: Vec<_> = snapped.iter().map(|&corner| to_own.transform_point3(corner) - origin).collect();
            (with_corners(&solid, &points, false)?.0, origin)
        } else {
            let own = new.transformed(&to_own);
            (Solid { size: tidy(own.size(), solid.size), ..solid.clone() }, own.centre().with_y(own.min.y))
        };
        let (snapped, _) = with_origin(snapped, &Transform::default(), &straight, origin);
        snapped.polyhedron()?;
        self.change(key, "solid", &solid, &snapped)?;
        Ok(straight.transform_point3(origin))
    }

    fn snap_all(&mut self, plan: &[Snapping], cell: f64) -> Result<()> {
        let mut worlds: Vec<DAffine3> = Vec::with_capacity(plan.len());
        for snapping in plan {
            let key = snapping.key;
            let world = DAffine3 { translation: self.snap_shape(snapping, cell)?, ..snapping.straight };
            let parent = match snapping.parent {
                Some(index) => worlds[index],
                None => self.document.world_matrix(self.document.parent(key)),
            };
            worlds.push(world);

            let old: Transform = self.document.get(key).copied().unwrap_or_default();
            let local = parent.inverse() * world;
            if !local.is_finite() {
                continue;
            }
            let mut new = old;
            let change = local * old.matrix().inverse();
            if change.is_finite()
                && let (carried, true) = old.carried_over(&change)
            {
                new = carried;
            }
            new.translate = tidy(local.translation, old.translate);
            if new != old {
                self.set_transform(key, &new)?;
                self.forget_map_keys(key, MapKeys::Position)?;
            }
        }
        Ok(())
    }
}

impl Session {
    /// Puts these entities, and those under them, on a grid of this `cell`.
    ///
    /// A turn that is nearly a quarter turn becomes one. A solid that then stands square has its corners snapped, and
    /// anything else its origin. A solid that is at most half a cell thick keeps its thickness.
    pub fn snap_to_grid(&mut self, keys: &[Key], cell: f64) -> Result<()> {
        ensure!(cell > 0.0 && cell.is_finite(), "a cell must be larger than 0");
        let document = &self.document;
        let given: HashSet<Key> = keys.iter().copied().collect();
        let is_topmost = |key: &Key| {
            let mut above = std::iter::successors(document.parent(*key), |&above| document.parent(above));
            !above.any(|above| given.contains(&above))
        };
        let roots = self.without_locked(self.in_file_order(given.iter().copied().filter(is_topmost).collect()));
        self.edit(format!("Snap {} to the grid", self.subject_of(keys)), |transaction| {
            let plan = transaction.document.plan_snapping(&roots, cell);
            transaction.snap_all(&plan, cell)?;
            Ok(None)
        })
    }
}
