//! What the pipeline panel picks in a view, and draws over it.

use egui::{Align2, Painter, Pos2, Stroke, vec2};
use glam::{DVec3, UVec2};
use softbox_document::Key;
use softbox_render::{Probe, Shape};
use softbox_scene as scene;

use super::{Editor, selection_outline::badge};
use crate::theme;

/// A pixel of one of the views.
pub struct Probed {
    view_pane: usize,
    pixel: UVec2,
    /// With the serial of the picture that it is for.
    found: Option<(u64, Option<Probe>)>,
}

impl Editor {
    /// Also selects what is there, and follows the nearest corner of its face.
    pub(super) fn probe_at(&mut self, position: Pos2) {
        let view_pane = self.views.active();
        if !view_pane.rect.contains(position) {
            return;
        }
        self.views.probed = Some(Probed {
            view_pane: self.views.active,
            pixel: view_pane.to_picture(position).as_uvec2(),
            found: None,
        });
        let Some(face) = self.probed_pixel().and_then(|(_, probe)| probe.faces.into_iter().next()) else { return };
        let document = &self.session.document;
        let Some(key) = scene::entity_of(&document.world, face.hit.object).and_then(|entity| document.owner(entity))
        else {
            return;
        };
        let [p, m, n] = face.world;
        let corners = [p, p + m, p + n, p + m + n].into_iter().take(if face.hit.part.is_some() { 3 } else { 4 });
        let corner = softbox_geometry::nearest(corners, face.hit.point).unwrap_or(p);
        let (shapes, distance) = (self.shapes_of(key), |(_, [_, world]): &(usize, [DVec3; 2])| world.distance(corner));
        let nearest = self.corners(key, &shapes).enumerate().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.panels.pipeline.vertex = nearest.map(|(index, _)| (key, index));
        if self.session.selection().keys() != [key] {
            self.session.select([key].into_iter().collect());
        }
    }

    pub(crate) fn probed_pixel(&mut self) -> Option<(UVec2, Probe)> {
        let (probed, world) = (self.views.probed.as_mut()?, &mut self.session.document.world);
        let viewport = self.views.view_panes[probed.view_pane].viewport?;
        let serial = scene::Viewport::of(world, viewport).serial();
        probed.found.take_if(|(known, _)| *known != serial);
        let (_, probe) = probed.found.get_or_insert_with(|| (serial, scene::probe(world, viewport, probed.pixel)));
        Some((probed.pixel, probe.clone()?))
    }

    pub(crate) fn shapes_of(&self, key: Key) -> Vec<Shape> {
        let document = &self.session.document;
        document.entity(key).into_iter().flat_map(|entity| scene::shapes_of(&document.world, entity)).collect()
    }

    /// Each in the entity's space, and in the world.
    fn corners<'a>(&self, key: Key, shapes: &'a [Shape]) -> impl Iterator<Item = [DVec3; 2]> + use<'a> {
        let (world, camera) = (self.session.world_matrix(Some(key)), *self.views.active().view.frame());
        shapes.iter().flat_map(move |shape| {
            let matrix = shape.matrix_for(&world, &camera);
            shape.vertices(Default::default()).map(move |local| [local, matrix.transform_point3(local)])
        })
    }

    /// In the entity's space, and in the world.
    pub(crate) fn followed_vertex(&self) -> Option<[DVec3; 2]> {
        let key = self.session.selection().active()?;
        self.corners(key, &self.shapes_of(key)).take(self.followed_index(key) + 1).last()
    }

    pub(super) fn paint_probe(&mut self, painter: &Painter, index: usize) {
        if !self.views.showed_pipeline {
            return;
        }
        let probed =
            self.probed_pixel().filter(|_| self.views.probed.as_ref().is_some_and(|probed| probed.view_pane == index));
        let (view_pane, shadow) = (&self.views.view_panes[index], Stroke::new(4.0, theme::SHADE));
        if let Some(vertex) = self.followed_vertex().and_then(|[_, world]| view_pane.to_window(world)) {
            painter.circle(vertex, 4.5, theme::HOT, Stroke::new(1.5, theme::SHADE));
        }
        let Some((pixel, probe)) = probed else { return };
        if let Some([p, m, n]) = probe.faces.first().map(|face| face.world) {
            for (edge, name, color) in [(m, "M", theme::AXES[0]), (n, "N", theme::AXES[1])] {
                let Some([from, to]) = view_pane.segment_in_window([p, p + edge]) else { continue };
                let back = (from - to).normalized() * 10.0;
                for stroke in [shadow, Stroke::new(2.0, color)] {
                    painter.line_segment([from, to], stroke);
                    painter.line(vec![to + back + back.rot90() * 0.5, to, to + back - back.rot90() * 0.5], stroke);
                }
                badge(painter, from.lerp(to, 0.6), Align2::CENTER_CENTER, name);
            }
            view_pane
                .to_window(p)
                .into_iter()
                .for_each(|at| badge(painter, at - vec2(5.0, 5.0), Align2::RIGHT_BOTTOM, "P"));
        }
        let middle = view_pane.from_picture(pixel.as_dvec2() + 0.5);
        for stroke in [shadow, Stroke::new(1.5, egui::Color32::WHITE)] {
            for way in [vec2(1.0, 0.0), vec2(-1.0, 0.0), vec2(0.0, 1.0), vec2(0.0, -1.0)] {
                painter.line_segment([middle + way * 4.0, middle + way * 12.0], stroke);
            }
        }
    }
}
