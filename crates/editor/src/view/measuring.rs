//! Aids to judging size, which are no part of the scene: a tape measure, and a figure.

use std::sync::Arc;

use bevy_ecs::entity::Entity;
use egui::{Painter, Pos2};
use glam::{DAffine3, DVec3, Vec4};
use softbox_geometry::{Polyhedron, nearest};
use softbox_render::{Material, Mesh, Model, Part, Surface};
use softbox_scene::{ModelPiece, Transform};

use super::{
    Editor, Mode,
    mode::{Phase, PointerEvent, ToolState},
    selection_outline::{beside, sizes},
};
use crate::theme;

#[derive(Clone, Copy)]
pub struct Tape([DVec3; 2]);

/// A person who is 1.8 m tall.
fn figure() -> Model {
    let limb = |x: f64, y: f64, size: [f64; 3]| (Polyhedron::cuboid(size.into()), DVec3::new(x, y, 0.0));
    let pair = |x: f64, y: f64, size: [f64; 3]| [limb(-x, y, size), limb(x, y, size)];
    let trunk =
        [limb(0.0, 0.86, [0.38, 0.64, 0.22]), (Polyhedron::sphere(DVec3::new(0.2, 0.26, 0.22), 12), DVec3::Y * 1.54)];
    let surfaces = [trunk, pair(0.105, 0.0, [0.16, 0.86, 0.17]), pair(0.255, 0.8, [0.1, 0.68, 0.12])]
        .into_iter()
        .flatten()
        .map(|(shape, place)| Surface {
            positions: shape.points.iter().map(|&point| (point + place).as_vec3()).collect(),
            triangles: shape.triangles().into_iter().map(|(_, corners)| corners.map(|corner| corner as u32)).collect(),
            ..Surface::default()
        });
    let materials = vec![Material { color: Vec4::new(0.04, 0.45, 0.8, 1.0), ..Material::default() }];
    let mesh = Arc::new(Mesh::new(surfaces.collect(), &materials));
    Model::new(materials, vec![Part { name: "figure".into(), mesh, matrix: DAffine3::IDENTITY, node: None }])
}

impl Editor {
    /// A corner that is close to the pointer, or else a point of the grid on the surface there.
    fn tape_end(&mut self, pointer_event: PointerEvent) -> Option<DVec3> {
        let is_close = |editor: &Self, corner: DVec3| {
            editor.views.active().to_window(corner).is_some_and(|at: Pos2| at.distance(pointer_event.position) < 12.0)
        };
        let corner = self
            .pick_surface(pointer_event.position)
            .and_then(|(entity, hit): (Entity, _)| nearest(self.vertices_of(entity), hit.point));
        corner.filter(|&corner| !pointer_event.ctrl && is_close(self, corner)).or_else(|| {
            let ground = self.ground_at(pointer_event.position);
            Some(ground.to_world.transform_point3(ground.snapped(
                self.views.active(),
                pointer_event.position,
                self.step_for(pointer_event),
            )?))
        })
    }

    pub(super) fn measure(&mut self, pointer_event: PointerEvent) {
        match (pointer_event.phase, self.views.work.take()) {
            (Phase::Press, _) => {
                self.views.work = self.tape_end(pointer_event).map(|start| ToolState::Measuring(Tape([start; 2])))
            }
            (Phase::Move, Some(ToolState::Measuring(Tape([start, end])))) => {
                self.views.work = Some(ToolState::Measuring(Tape([start, self.tape_end(pointer_event).unwrap_or(end)])))
            }
            (_, Some(ToolState::Measuring(tape))) => self.views.tape = Some(tape),
            _ => {}
        }
    }

    pub(super) fn paint_tape(&mut self, painter: &Painter, index: usize, pointer: Option<PointerEvent>) {
        let (next, view_pane) =
            (pointer.and_then(|pointer_event| self.tape_end(pointer_event)), &self.views.view_panes[index]);
        next.into_iter().for_each(|point| view_pane.paint_dot(painter, point, 4.0, theme::HOT));
        let Some(Tape(ends)) =
            (if let Some(ToolState::Measuring(tape)) = self.views.work { Some(tape) } else { self.views.tape })
        else {
            return;
        };
        view_pane.paint_length(painter, ends, theme::HOT);
        ends.into_iter().for_each(|end| view_pane.paint_dot(painter, end, 4.0, theme::HOT));
        view_pane
            .to_window(ends[1])
            .into_iter()
            .for_each(|end| beside(painter, end, &sizes((ends[1] - ends[0]).abs())));
    }

    /// It follows the pointer until a click.
    pub(crate) fn toggle_figure(&mut self) {
        let world = &mut self.session.document.world;
        match self.views.figure.take() {
            Some(figure) => _ = world.despawn(figure),
            None => self.views.figure = Some(world.spawn(ModelPiece(figure().into())).id()),
        }
        self.set_mode(self.views.figure.map(|_| Mode::Figure));
    }

    pub(super) fn place_figure(&mut self, pointer_event: PointerEvent) {
        let (spot, facing) = (self.spot_at(pointer_event.position), self.views.active().frame.n);
        let translate = spot.point + spot.normal.with_y(0.0) * 0.3;
        if let Some(mut transform) =
            self.views.figure.and_then(|figure| self.session.document.world.get_mut::<Transform>(figure))
        {
            *transform = Transform {
                translate,
                rotate: DVec3::Y * libm::atan2(facing.x, facing.z).to_degrees(),
                ..Transform::default()
            };
        }
        if pointer_event.phase == Phase::Release {
            self.set_mode(None);
        }
    }
}
