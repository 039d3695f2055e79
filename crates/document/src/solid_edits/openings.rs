//! Ways right through a wall, and through the walls that lie against it.

use anyhow::{Context, Result};
use glam::{DAffine3, DVec3};
use softbox_geometry::Aabb;
use softbox_scene::{self as scene, Door, Mover, Solid, SolidShape};

use super::{PlacedSolid, SAME_PLACE};
use crate::{Document, Key, Session};

/// In metres. How far behind a wall others are looked for.
const MAX_LAYERS_DEPTH: f64 = 8.0;

/// In metres. What is lower than this, and than the wall in front of it, is furniture.
const MIN_WALL_HEIGHT: f64 = 2.5;

impl Document {
    /// Whether a solid is a wall or a floor across the `way` through `first`, and not stairs, furniture or a door.
    pub(super) fn is_wall_like(&self, placed: &PlacedSolid, first: &PlacedSolid, way: DVec3) -> bool {
        let is_floor = way.y.abs() > 0.9;
        let up = if is_floor { DVec3::X } else { DVec3::Y }.reject_from_normalized(way).normalize();
        let breadth = |solid: &PlacedSolid| solid.depth_along(up).min(solid.depth_along(up.cross(way)));
        let height = |solid: &PlacedSolid| if is_floor { breadth(solid) } else { solid.depth_along(up) };
        let slenderness = match placed.solid.shape {
            SolidShape::Stairs | SolidShape::Ramp => return false,
            SolidShape::Box => 2.0,
            _ => 3.0,
        };
        let Some(entity) = self.entity(placed.key) else { return false };
        let moves = |above| self.world.get::<Door>(above).is_some() || self.world.get::<Mover>(above).is_some();
        placed.depth_along(way) * slenderness <= breadth(placed) + SAME_PLACE
            && height(placed) + SAME_PLACE >= height(first).min(MIN_WALL_HEIGHT)
            && !scene::ancestors(&self.world, entity).any(moves)
    }
}

impl Session {
    /// The walls that an opening in `wall` must also pass, and the box that reaches through them all.
    ///
    /// `hole` reaches through `wall` alone. It is in the frame `to_world`, where it goes `inward` along an axis.
    pub fn walls_behind(&self, wall: Key, mut hole: Aabb, to_world: &DAffine3, inward: DVec3) -> (Vec<Key>, Aabb) {
        let Some(first) = self.document.placed_solid(wall) else { return (Vec::new(), hole) };
        let way = to_world.transform_vector3(inward).normalize();
        let deepened =
            |hole: Aabb, depth: f64| hole.union(hole.transformed(&DAffine3::from_translation(inward * depth)));
        let to_frame = to_world.inverse();
        let mut layers = Vec::new();
        for placed in self.solids_touching(&deepened(hole, MAX_LAYERS_DEPTH).transformed(to_world)) {
            let bounds = Aabb::around(placed.corners.iter().map(|&corner| to_frame.transform_point3(corner)));
            if placed.key != wall && self.document.is_wall_like(&placed, &first, way) {
                layers.push((placed.key, bounds));
            }
        }
        let mut walls = Vec::new();
        while let Some(next) =
            layers.iter().position(|(_, bounds)| bounds.overlaps(&deepened(hole, SAME_PLACE * 3.0), SAME_PLACE))
        {
            let (key, bounds) = layers.remove(next);
            let far_side = |bounds: Aabb| bounds.min.dot(inward).max(bounds.max.dot(inward));
            hole = deepened(hole, (far_side(bounds) - far_side(hole)).max(0.0));
            walls.push(key);
        }
        (walls, hole)
    }

    /// Adds a cutter under `wall` that carves the `others` too. `world` is its world matrix.
    pub fn add_opening(&mut self, cutter: &Solid, world: &DAffine3, wall: Key, others: &[Key]) -> Result<()> {
        self.edit("Create Cutter".into(), |transaction| {
            let mut cutter = cutter.clone();
            if !others.is_empty() {
                cutter.cut_sets = vec![transaction.new_id()];
                for &key in others.iter().chain([&wall]) {
                    let mut solid = transaction.document.get::<Solid>(key).context("it is not a solid")?.clone();
                    solid.cut_sets.extend(cutter.cut_sets.iter().cloned());
                    transaction.set_solid(key, &solid)?;
                }
            }
            Ok(Some(vec![transaction.add_solid(&cutter, world, Some(wall))?]))
        })
    }
}
