//! Floors and walls: from a hollowed solid, or from a plan.

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DVec2, DVec3};
use softbox_geometry::{Aabb, floor_pieces, wall_outlines};
use softbox_scene::{Solid, SolidShape, Transform, tidy};

use crate::{
    Key, Session,
    solid_edits::{with_corners, with_origin},
    transaction::Transaction,
};

/// A line drawn on level ground, and what to raise on it.
#[derive(Clone)]
pub struct Plan {
    /// In the world, all at one height.
    pub corners: Vec<DVec3>,
    /// Whether the last corner is joined to the first.
    pub is_closed: bool,
    /// How high the walls are, if there are any.
    pub walls: Option<f64>,
    /// How far the floor reaches above the line, if there is one. It is negative for one that lies under it.
    pub floor: Option<f64>,
    /// Of the walls.
    pub thickness: f64,
    /// Of everything that is raised. Empty for the default.
    pub material: String,
}

impl Transaction<'_> {
    /// Adds a child whose corners are given in the space of `place`, and whose origin is under their middle.
    fn add_piece(
        &mut self,
        name: &str,
        (parent, after): (&str, Key),
        like: &Solid,
        corners: &[DVec3],
        place: &Transform,
    ) -> Result<Key> {
        let bounds = Aabb::around(corners.iter().copied());
        let base = bounds.centre().with_y(bounds.min.y);
        let (solid, _) = with_corners(like, &corners.iter().map(|&corner| corner - base).collect::<Vec<_>>(), true)?;
        let (solid, transform) = with_origin(solid, place, &DAffine3::IDENTITY, base);
        let (_, entity) = self.new_entity(name, Some(parent), &transform, Some(&solid));
        Ok(self.add(entity, Some(after)))
    }
}

impl Session {
    /// A box becomes a group of four walls, a ceiling, and a floor that lies under its base so as to stay on the grid.
    /// Any other convex solid gets a smaller one inside it as a cutter.
    pub fn hollow(&mut self, thickness: f64) -> Result<()> {
        let keys: Vec<_> = self
            .selection()
            .keys()
            .iter()
            .copied()
            .filter(|&key| self.document.get::<Solid>(key).is_some_and(|solid| !solid.cut))
            .collect();
        ensure!(!keys.is_empty(), "select a solid to hollow");
        self.edit(format!("Hollow {}", self.subject()), |transaction| {
            for key in keys {
                let ((solid, shape), id) = (transaction.document.solid(key)?, transaction.id_of(key)?);
                let too_thin =
                    || format!("{} is too small for walls of {thickness} m", transaction.document.label(key));
                if solid.shape != SolidShape::Box || transaction.document.parts.contains_key(&key) {
                    ensure!(shape.is_convex(), "only a convex solid can be hollowed");
                    let cutter = Solid { cut: true, ..Solid::default() };
                    let (inside, origin) = match solid.shape {
                        SolidShape::Cylinder | SolidShape::Sphere => (
                            Solid {
                                shape: solid.shape,
                                sides: solid.sides,
                                size: tidy(solid.size - thickness * 2.0, solid.size),
                                ..cutter
                            },
                            DVec3::Y * thickness,
                        ),
                        _ => with_corners(
                            &cutter,
                            &Vec::from_iter(
                                shape
                                    .points_with_faces_moved(|_| -thickness)
                                    .into_iter()
                                    .map(|point| (point * 1e5).round() / 1e5),
                            ),
                            true,
                        )
                        .with_context(too_thin)?,
                    };
                    inside.polyhedron().with_context(too_thin)?;
                    let transform = Transform { translate: tidy(origin, DVec3::ZERO), ..Transform::default() };
                    let (_, entity) = transaction.new_entity("Inside", Some(&id), &transform, Some(&inside));
                    transaction.add(entity, Some(key));
                    continue;
                }
                ensure!((solid.size - DVec3::new(2.0, 1.0, 2.0) * thickness).min_element() > 1e-3, too_thin());
                let (Aabb { min, max }, t, mut last) = (shape.bounds(), thickness, key);
                let top = max.y - t;
                for (name, low, high) in [
                    ("Floor", min.with_y(-t), max.with_y(0.0)),
                    ("Front wall", min.with_z(max.z - t), max.with_y(top)),
                    ("Back wall", min, max.with_y(top).with_z(min.z + t)),
                    ("Left wall", min.with_z(min.z + t), DVec3::new(min.x + t, top, max.z - t)),
                    ("Right wall", DVec3::new(max.x - t, 0.0, min.z + t), max.with_y(top).with_z(max.z - t)),
                    ("Ceiling", min.with_y(top), max),
                ] {
                    last = transaction.add_piece(
                        name,
                        (&id, last),
                        &solid,
                        &Aabb { min: low, max: high }.corners(),
                        &Transform::default(),
                    )?;
                }
                transaction.block(key)?.remove(&["solid"]);
                if transaction.document.label(key).starts_with("Box")
                    && transaction.document.links.referrers(&transaction.document.label(key)).next().is_none()
                {
                    let name = transaction.new_name("Room");
                    transaction.block(key)?.set(&["name"], name.into());
                }
            }
            Ok(None)
        })
    }

    /// Adds a group of solids.
    pub fn raise_plan(&mut self, plan: &Plan) -> Result<()> {
        let first = *plan.corners.first().context("the plan has no corners")?;
        // Seen from above, with y to the north.
        let line: Vec<_> = plan
            .corners
            .iter()
            .map(|&corner| tidy(corner - first, DVec3::ZERO))
            .map(|at| DVec2::new(at.x, -at.z))
            .collect();
        let raised = |outline: &[DVec2], height: f64| -> Vec<_> {
            [0.0, height].into_iter().flat_map(|y| outline.iter().map(move |at| DVec3::new(at.x, y, -at.y))).collect()
        };
        let (like, crossed) = (
            Solid { material: plan.material.clone(), ..Solid::default() },
            "the plan crosses itself, or is too tight for its walls",
        );
        self.edit("Raise a plan".into(), |transaction| {
            let name = if plan.walls.is_none() {
                "Platform"
            } else if plan.is_closed {
                "Room"
            } else {
                "Walls"
            };
            let place = Transform { translate: tidy(first, DVec3::ZERO), ..Transform::default() };
            let (id, group) = transaction.new_entity_at_home(name, &place, None)?;
            let group = transaction.add(group, None);
            let mut last = group;
            if let Some(height) = plan.floor {
                for piece in floor_pieces(&line).context(crossed)? {
                    last = transaction.add_piece(
                        "Floor",
                        (&id, last),
                        &like,
                        &raised(&piece, height),
                        &Transform::default(),
                    )?;
                }
            }
            if let Some(height) = plan.walls {
                for outline in wall_outlines(&line, plan.is_closed, plan.thickness).context(crossed)? {
                    // A slanting wall is turned, so that it can stay a box.
                    let along = outline[1] - outline[0];
                    let degrees =
                        if along.abs().min_element() < 1e-9 { 0.0 } else { libm::atan(along.y / along.x).to_degrees() };
                    let place = Transform { rotate: tidy(DVec3::Y * degrees, DVec3::ZERO), ..Transform::default() };
                    let corners: Vec<_> = raised(&outline, height)
                        .into_iter()
                        .map(|corner| place.rotation().transpose() * corner)
                        .collect();
                    last = transaction.add_piece("Wall", (&id, last), &like, &corners, &place)?;
                }
            }
            Ok(Some(vec![group]))
        })
    }
}
