//! The plane that a building tool works on.

use egui::{Painter, Pos2};
use glam::{DAffine3, DMat3, DVec3};
use softbox_document::{Key, snap};
use softbox_render::Hit;
use softbox_scene as scene;
use softbox_scene::{FaceRef, Solids};

use super::Context;
use crate::{
    action::Action,
    theme,
    view::{PointerEvent, ViewPane},
};

/// An upright frame with one axis across the surface. Points in it are snapped as they are.
#[derive(Clone, Copy)]
pub struct Ground {
    /// From its frame to the world.
    pub to_world: DAffine3,
    /// The axis of that frame that is across the surface.
    pub axis: usize,
    /// 1 or −1: the way along that axis that leads out of the surface.
    pub outward: f64,
    /// Where the surface is along that axis.
    pub level: f64,
    /// The solid whose surface it is.
    pub solid: Option<Key>,
}

impl Ground {
    /// Out of the surface, in the world.
    pub fn normal(&self) -> DVec3 {
        self.to_world.matrix3.col(self.axis) * self.outward
    }

    /// The point of the plane under `position`, in the ground's frame.
    pub fn exact(&self, pane: &ViewPane, position: Pos2) -> Option<DVec3> {
        let on_plane = self.to_world.transform_point3(DVec3::AXES[self.axis] * self.level);
        Some(self.to_world.inverse().transform_point3(pane.ray(position).meet_plane(on_plane, self.normal())?))
    }

    /// As [`Self::exact`], rounded to multiples of `step`.
    pub fn snapped(&self, pane: &ViewPane, position: Pos2, step: f64) -> Option<DVec3> {
        let mut point = self.exact(pane, position).filter(|point| point.length() < 1e6)?.map(|along| snap(along, step));
        point[self.axis] = self.level;
        Some(point)
    }
}

/// A point on a face of a solid.
#[derive(Clone, Copy)]
pub(crate) struct SolidHit {
    pub key: Key,
    pub face: usize,
    pub point: DVec3,
}

/// Follows the pointer along a line in the world.
#[derive(Clone, Copy)]
pub struct Pull {
    /// A point of the line.
    pub from: DVec3,
    /// A unit vector.
    pub way: DVec3,
    /// Where the pointer began.
    pub start: Pos2,
}

impl Pull {
    /// How far along the line the pointer has gone.
    pub fn distance(&self, pane: &ViewPane, pointer: Pos2) -> f64 {
        let [start, now] = [self.start, pointer].map(|position| pane.ray(position));
        // A line that points at the eye cannot be followed, so there the pointer goes up and down.
        if start.direction.dot(self.way).abs() > 0.94 {
            let up = if self.way.y.abs() > 0.5 { self.way.y.signum() } else { start.direction.dot(self.way).signum() };
            return f64::from(self.start.y - pointer.y) * pane.point_size_at(self.from) * up;
        }
        now.closest_along(self.from, self.way)
            .zip(start.closest_along(self.from, self.way))
            .map_or(0.0, |(now, start)| now - start)
    }
}

impl Context<'_> {
    /// The building tools always snap to the grid, unless Ctrl is down.
    pub fn step_for(&self, event: PointerEvent) -> f64 {
        if event.ctrl { self.workspace.tools.cell.min(0.01) } else { self.workspace.tools.cell }
    }

    /// As [`Self::pick`], but it looks past cutters and the figure.
    pub fn pick_surface(&mut self, position: Pos2) -> Option<(bevy_ecs::entity::Entity, Hit)> {
        let ghosts = scene::ghosts(&mut self.session.document.world);
        self.pick(position, &ghosts)
    }

    /// The face that was hit. The side of a hole belongs to its cutter.
    pub fn face_of(&self, (entity, hit): (bevy_ecs::entity::Entity, Hit)) -> Option<FaceRef> {
        let solid =
            self.session.document.world.resource::<Solids>().get(entity).filter(|_| scene::is_solid(hit.object))?;
        solid.faces.get(hit.triangle as usize).copied()
    }

    /// The grid's plane. In a flat view it faces the camera.
    pub fn grid_ground(&self) -> Ground {
        let pane = self.views.active();
        let axis = if pane.is_orthographic() { pane.frame.n.abs().max_position() } else { 1 };
        let outward = if pane.is_orthographic() { pane.frame.n[axis].signum() } else { 1.0 };
        Ground {
            to_world: DAffine3::from_translation(DVec3::Y * self.views.grid_height),
            axis,
            outward,
            level: 0.0,
            solid: None,
        }
    }

    /// The surface under `position`, or else the grid. A slope counts as level ground at that height.
    pub fn ground_at(&mut self, position: Pos2) -> Ground {
        let (grid, Some(found @ (entity, hit))) = (self.grid_ground(), self.pick_surface(position)) else {
            return self.grid_ground();
        };
        let document = &self.session.document;
        let pane = self.views.active();
        // A grid that has been raised is there to be built on.
        let eye = pane.ray(position).origin;
        let is_nearer =
            |on_grid: DVec3| grid.to_world.transform_point3(on_grid).distance(eye) < hit.point.distance(eye) - 1e-3;
        if self.views.grid_height != 0.0
            && grid.axis == 1
            && self.workspace.tools.shows_grid
            && grid.exact(pane, position).is_some_and(is_nearer)
        {
            return grid;
        }
        let solid = document.key(entity).filter(|_| scene::is_solid(hit.object));
        let face = self.face_of(found);
        // The depth buffer is only nearly right, and a solid's own plane is exact.
        let plane =
            face.and_then(|face| Some(document.surface(document.key(face.entity)?, face.face, None).ok()?.plane));
        let exact = plane.and_then(|plane| pane.ray(position).meet_plane(plane.normal * plane.offset, plane.normal));
        let normal =
            if pane.is_orthographic() { grid.normal() } else { plane.map_or(hit.normal, |plane| plane.normal) };

        // The top of a wall is a thin target, so the last few points of its side count as that.
        let top = document.world.resource::<Solids>().get(entity).map(|built| hit.point.with_y(built.bounds.max.y));
        let is_close =
            |top: &DVec3| pane.to_window(*top).is_some_and(|at| at.distance(position) < 5.0) && top.y < eye.y;
        let (exact, normal) = match top.filter(|top| !pane.is_orthographic() && normal.y.abs() <= 0.3 && is_close(top))
        {
            Some(top) => (Some(top), DVec3::Y),
            None => (exact, normal),
        };

        let own = document.world_matrix(solid);
        let facing = if normal.y.abs() > 0.3 { own.matrix3.z_axis } else { normal }.with_y(0.0).normalize_or(DVec3::Z);
        let to_world = match pane.is_orthographic() || facing.abs().max_element() > 1.0 - 1e-7 {
            true => grid.to_world,
            false => DAffine3::from_mat3_translation(
                DMat3::from_cols(DVec3::Y.cross(facing), DVec3::Y, facing),
                own.translation,
            ),
        };
        let normal = to_world.matrix3.transpose() * normal;
        let axis = if normal.y.abs() > 0.3 { 1 } else { normal.abs().max_position() };
        let is_flat = exact.is_some() && normal[axis].abs() > 1.0 - 1e-9;
        let level = to_world.inverse().transform_point3(exact.unwrap_or(hit.point))[axis];
        Ground {
            to_world,
            axis,
            outward: normal[axis].signum(),
            level: snap(level, if is_flat { 1e-6 } else { 1e-3 }),
            solid,
        }
    }

    /// In a flat view, the ground a pixel inside the corner of an outline. `inward` is a unit vector.
    ///
    /// Corners lie on the edges of walls, where the pointer is as likely on the wall as beside it. A shape that covers
    /// the wall should stand on it, and one that only touches it should not.
    pub(crate) fn ground_inside(&mut self, corner: DVec3, inward: DVec3) -> Option<Ground> {
        let pane = self.views.active();
        let position = pane.to_window(corner + inward * pane.view.pixel_size_at(corner) * 1.5)?;
        (pane.is_orthographic() && pane.rect.contains(position)).then(|| self.ground_at(position))
    }

    /// The wall whose foot is at `position` on level ground, give or take what snapping would move it.
    pub(crate) fn wall_rising_at(&mut self, floor: &Ground, position: Pos2, step: f64) -> Option<Ground> {
        let pane = self.views.active();
        if pane.is_orthographic() || floor.normal().y < 0.5 {
            return None;
        }
        let foot = floor.to_world.transform_point3(floor.exact(pane, position)?);
        let reach = (step / 2.0).max(pane.point_size_at(foot) * 12.0);
        for points in [4.0, 10.0, 20.0, 40.0, 80.0] {
            let wall = self.ground_at(position - egui::vec2(0.0, points));
            let distance = wall.to_world.inverse().transform_point3(foot)[wall.axis] - wall.level;
            if wall.axis != 1 && wall.solid.is_some() && distance.abs() <= reach {
                return Some(wall);
            }
        }
        None
    }

    /// The solid under `position` that can be edited, with the point and the face that were hit.
    pub(crate) fn solid_at(&mut self, position: Pos2) -> Option<SolidHit> {
        let found = self.pick(position, &[])?;
        let face = self.face_of(found)?;
        let key = self.session.document.key(face.entity).filter(|&key| self.session.is_reshapable(key))?;
        Some(SolidHit { key, face: face.face, point: found.1.point })
    }

    /// One cell along the world axis that looks most like the way of a nudge key. None for any other action.
    pub(crate) fn nudge_step(&self, action: Action) -> Option<DVec3> {
        let pane = self.views.active();
        let frame = pane.view.frame();
        let right = nearest_axis(frame.u);
        // A front or side view shows no depth, so there "away" is up the screen.
        let is_upright = pane.is_orthographic() && frame.n.y.abs() < 0.01;
        let closer = if is_upright { DVec3::NEG_Y } else { right.cross(DVec3::Y) };
        let way = match action.key() {
            "nudge_left" => -right,
            "nudge_right" => right,
            "nudge_away" => -closer,
            "nudge_closer" => closer,
            "nudge_up" => DVec3::Y,
            "nudge_down" => DVec3::NEG_Y,
            _ => return None,
        };
        Some(way * self.workspace.tools.cell)
    }

    /// Marks where a press would start.
    pub fn paint_cursor(&mut self, painter: &Painter, event: PointerEvent) {
        let ground = self.ground_at(event.position);
        let step = self.step_for(event);
        let pane = self.views.active();
        let Some(point) =
            ground.snapped(pane, event.position, step).map(|point| ground.to_world.transform_point3(point))
        else {
            return;
        };
        for arm in
            [1, 2].map(|turn| ground.to_world.matrix3.col((ground.axis + turn) % 3) * pane.point_size_at(point) * 14.0)
        {
            pane.paint_line(painter, [point - arm, point + arm], theme::HOT);
        }
    }
}

/// The way along one of the world's axes that is most like `direction`.
pub(crate) fn nearest_axis(direction: DVec3) -> DVec3 {
    let axis = direction.abs().max_position();
    DVec3::AXES[axis] * direction[axis].signum()
}
