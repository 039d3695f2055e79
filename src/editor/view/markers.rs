//! What stands for things that have no shape: icons, the view's name, and the axis widget.

use bevy_ecs::prelude::*;
use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Sense, Stroke, TextFormat, Ui, text::LayoutJob, vec2};
use glam::{DVec3, UVec2};

use super::{Direction, Editor, frozen};
use crate::{
    editor::{Action, theme},
    geometry::Aabb,
    raster::{Line, Style, View},
    scene::{self, BuiltSolid, Camera, Solids, Staged, WorldTransform},
};

const MOST_MARKERS: usize = 500;
/// Beyond the nearest few, there are none where a point of the window spans this many metres. They would crowd the horizon.
const ALWAYS_SHOWN: usize = 20;
const FAR_SCALE: f64 = 0.15;
const RADIUS: f32 = 11.0;

pub struct Marker {
    pub entity: Entity,
    pub position: Pos2,
    icon: &'static str,
/// Metres to a point, where it is.
scale: f64,
}

impl Marker {
    pub fn is_at(&self, pointer: Pos2) -> bool {
        self.position.distance(pointer) <= RADIUS
    }
}

/// Text on a dark ground, which is readable over any picture.
pub fn badge(painter: &Painter, position: Pos2, anchor: Align2, text: &str) {
    let galley = painter.layout_no_wrap(text.into(), FontId::proportional(13.0), Color32::WHITE);
    on_dark_ground(painter, position, anchor, galley);
}

pub fn on_dark_ground(painter: &Painter, position: Pos2, anchor: Align2, galley: std::sync::Arc<egui::Galley>) {
    let rect = anchor.anchor_size(position, galley.size() + vec2(12.0, 6.0));
    painter.rect_filled(rect, 3, theme::SHADE);
    painter.galley(rect.min + vec2(6.0, 3.0), galley, Color32::WHITE);
}

fn with<T: bevy_ecs::prelude::Component>(world: &bevy_ecs::prelude::World) -> Vec<Entity> {
    world.try_query_filtered::<Entity, With<T>>().map(|mut all| all.iter(world).collect()).unwrap_or_default()
}

impl Editor {
    /// The cameras, lamps, players and triggers that are in front of a view.
    pub(super) fn markers(&self, index: usize) -> Vec<Marker> {
        let (world, port) = (&self.session.document.world, &self.views.ports[index]);
        let marked = [
            (with::<Camera>(world), "🎥"),
            (with::<scene::Player>(world), "🚶"),
            (with::<scene::Light>(world), "☀"),
            (with::<scene::Trigger>(world), "⚡"),
        ];
        let marker = |entity: Entity, icon| {
            let placed = world.get::<WorldTransform>(entity).filter(|placed| !placed.hidden)?.matrix.translation;
            let is_apart = port.is_orthographic() || placed != port.view.frame().eye;
            Some(Marker {
                entity,
                position: port.to_window(placed).filter(|&at| is_apart && port.rect.contains(at))?,
                icon, scale: port.point_size_at(placed),
            })
        };
        let all = marked
            .into_iter()
            .flat_map(|(entities, icon)| entities.into_iter().filter_map(move |entity| marker(entity, icon)));
        let mut all: Vec<_> = all.collect();
all.sort_by(|a, b| a.scale.total_cmp(&b.scale));
let near = all.partition_point(|marker| port.is_orthographic() || marker.scale < FAR_SCALE);
all.truncate(near.clamp(ALWAYS_SHOWN, MOST_MARKERS));
all
    }

    pub(super) fn paint_markers(&self, painter: &Painter, index: usize) {
        for Marker { entity, position, icon } in self.markers(index) {
            let is_selected =
                self.session.document.key(entity).is_some_and(|key| self.session.selection().contains(key));
            let color = if is_selected { theme::SELECTED } else { Color32::WHITE };
            painter.circle_filled(position, RADIUS, theme::SHADE);
            painter.text(position, Align2::CENTER_CENTER, icon, FontId::proportional(13.0), color);
        }
        if self.session.document.entity_count() == 0 && !self.is_in_dialog() && index == self.views.active {
            let hint = "Start with Draw or Plan, or drag a model in from Assets";
            badge(painter, self.views.ports[index].rect.center_top() + vec2(0.0, 60.0), Align2::CENTER_TOP, hint);
        }
    }

    /// The edges of what the selected camera sees.
    pub(super) fn camera_lines(&self, index: usize) -> Vec<Line> {
        let (document, port) = (&self.session.document, &self.views.ports[index]);
        let key = self.session.selection().active().filter(|&key| port.through != Some(key));
        let Some(camera) = key.and_then(|key| document.get::<Camera>(key)) else { return Vec::new() };
        let (frame, lens) =
            camera.optics(&self.session.world_matrix(key), &document.world.resource::<Staged>().0.bounds());
        let (view, length) = (View::through(frame, lens, UVec2::new(16, 9)), port.point_size_at(frame.eye) * 160.0);
        let edges = Aabb::edges_between(frozen::frustum_corners(&view, length));
        edges.map(|ends| Line::solid(ends, theme::packed(theme::SELECTED))).collect()
    }

    /// How far the selected lamp reaches: rings, a cone or a line.
    pub(super) fn lamp_lines(&self) -> Vec<Line> {
        let key = self.session.selection().active();
        let Some(light) = key.and_then(|key| self.session.document.get::<scene::Light>(key)) else { return Vec::new() };
        let (frame, reach) =
            (crate::geometry::CameraFrame::of_matrix(&self.session.world_matrix(key)), light.range.unwrap_or(3.0));
        let round = |step: u32| glam::DVec2::from_angle(f64::from(step) * std::f64::consts::TAU / 48.0);
        let ring = |place: &dyn Fn(glam::DVec2) -> DVec3| {
            Vec::from_iter((0..48).map(|step| [step, step + 1].map(|step| place(round(step)))))
        };
        let edge = glam::DVec2::from_angle(light.outer_angle.to_radians());
        let on_cone = |way: glam::DVec2| (way * edge.y).extend(-edge.x);
        let lines = match light.kind {
            scene::LightKind::Point if light.range.is_none() => Vec::new(),
            scene::LightKind::Point => [
                ring(&|way| way.extend(0.0)),
                ring(&|way| DVec3::new(way.x, 0.0, way.y)),
                ring(&|way| DVec3::new(0.0, way.x, way.y)),
            ]
            .concat(),
            scene::LightKind::Spot => {
                [ring(&on_cone), [0, 12, 24, 36].map(|step| [DVec3::ZERO, on_cone(round(step))]).into()].concat()
            }
            scene::LightKind::Directional => vec![[DVec3::ZERO, DVec3::NEG_Z]],
        };
        lines
            .into_iter()
            .map(|ends| Line::solid(ends.map(|end| frame.eye + frame.basis() * end * reach), theme::packed(theme::HOT)))
            .collect()
    }

    /// The edges of the nearest cutters. A flat view has those of solids too, since a wall's top looks like the floor.
    pub(super) fn solid_lines(&self, index: usize) -> Vec<Line> {
        let (world, port) = (&self.session.document.world, &self.views.ports[index]);
        let (frustum, most) = (port.view.frustum(), if port.is_orthographic() { 400 } else { 100 });
        let is_wanted = |built: &BuiltSolid| {
            if built.is_cutter { self.workspace.tools.shows_cutters } else { port.is_orthographic() }
        };
        let solids =
            world.resource::<Solids>().all().filter(|(_, built)| is_wanted(built) && !frustum.excludes(&built.bounds));
        let mut solids: Vec<_> = solids
            .filter(|&(entity, _)| {
                scene::object_ids(entity).into_iter().any(|id| world.resource::<Staged>().0.contains(id))
            })
            .collect();
        crate::geometry::keep_nearest(&mut solids, most, |(_, built)| {
            built.bounds.centre().distance_squared(port.frame.eye)
        });
        let placed = solids.into_iter().filter_map(|(entity, built)| {
            Some((built.shape.as_ref().ok()?, built.is_cutter, world.get::<WorldTransform>(entity)?.matrix))
        });
        let lines = placed.flat_map(|(shape, is_cutter, matrix)| {
            let color = if is_cutter { 0xff5a30 } else { 0x181c24 };
            shape.edges().map(move |ends| Line {
                ends: ends.map(|end| matrix.transform_point3(shape.points[end])),
                color,
                opacity: [0.75; 2],
            })
        });
        lines.collect()
    }

    /// Says what the colours mean, in the styles that need it and while culling is frozen.
    fn paint_legend(&self, painter: &Painter, rect: Rect) {
        let steps = |first: usize| (first..).zip(Style::HEAT).map(|(step, color)| (color, step.to_string())).collect();
        let named = |entries: &[(u32, &str)]| entries.iter().map(|&(color, name)| (color, name.to_owned())).collect();
        let style: Option<(&str, Vec<(u32, String)>)> = match self.views.style {
            Style::MipLevel => Some(("Mip level", steps(0))),
            Style::Overdraw => Some(("Faces drawn at a pixel", steps(1))),
            Style::Depth => Some(("Depth", named(&[(0xffffff, "near"), (0x1e1e1e, "far")]))),
            Style::Normals => Some(("Normals", named(&[(0xff8080, "+X"), (0x80ff80, "+Y"), (0x8080ff, "+Z")]))),
            _ => None,
        };
        let culling = self.views.frozen.as_ref().map(|_| {
            (
                "Culling is frozen",
                named(&[(frozen::FRUSTUM, "frustum"), (frozen::KEPT, "kept"), (frozen::DROPPED, "dropped")]),
            )
        });
        for (row, (title, entries)) in style.into_iter().chain(culling).enumerate() {
            let (mut job, format) =
                (LayoutJob::default(), |color| TextFormat::simple(FontId::proportional(13.0), color));
            job.append(title, 0.0, format(Color32::WHITE));
            for (color, name) in entries {
                job.append("■", 10.0, format(theme::unpacked(color)));
                job.append(&name, 3.0, format(Color32::WHITE));
            }
            on_dark_ground(
                painter,
                rect.left_bottom() + vec2(6.0, -6.0 - row as f32 * 26.0),
                Align2::LEFT_BOTTOM,
                painter.layout_job(job),
            );
        }
    }

    pub(super) fn corner_widgets(&mut self, ui: &mut Ui, index: usize) {
        let port = &self.views.ports[index];
        let (rect, to_camera) = (port.rect, port.view.frame().basis().transpose());
        let mut name = port.through.map_or_else(
            || port.navigator.name().into(),
            |key| format!("Through {}", self.session.document.label(key)),
        );
        if self.hides_fog(index) {
            name += "    No fog";
        }
        name.extend(self.coarseness_note(index).map(|note| format!("    {note}")));
        if self.is_on(Action::Isolate) {
            name += &format!("    Isolated: {} shows the rest", self.settings.shortcut_text(Action::Isolate));
        }
        let painter = ui.painter_at(rect);
        badge(&painter, rect.min + vec2(6.0, 6.0), Align2::LEFT_TOP, &name);

        self.paint_legend(&painter, rect);

        let middle = rect.right_top() + vec2(-44.0, 44.0);
        let mut ends: Vec<_> =
            (0..6).map(|end| (end / 2, DVec3::AXES[end / 2] * if end % 2 == 0 { 1.0 } else { -1.0 })).collect();
        ends.sort_by(|a, b| (to_camera * a.1).z.total_cmp(&(to_camera * b.1).z));
        for (axis, direction) in ends {
            let (seen, color, is_positive) =
                ((to_camera * direction).as_vec3(), theme::AXES[axis], direction[axis] > 0.0);
            let (position, label) = (
                middle + vec2(seen.x, -seen.y) * 28.0,
                format!("Look from {}{}", if is_positive { "+" } else { "-" }, theme::AXIS_NAMES[axis]),
            );
            let response = ui.interact(
                Rect::from_center_size(position, vec2(17.0, 17.0)),
                ui.id().with((index, &label)),
                Sense::CLICK,
            );
            response.widget_info(|| egui::WidgetInfo::labeled(egui::WidgetType::Button, true, &label));
            let rim = Stroke::new(1.5, if response.hovered() { Color32::WHITE } else { color });
            if is_positive {
                painter.line_segment([middle, position], Stroke::new(2.0, color));
                painter.circle(position, 8.0, color, rim);
                painter.text(
                    position,
                    Align2::CENTER_CENTER,
                    theme::AXIS_NAMES[axis],
                    FontId::proportional(11.0),
                    Color32::BLACK,
                );
            } else {
                painter.circle(position, 6.0, color.gamma_multiply(0.35), rim);
            }
            if response.on_hover_text(label).clicked() {
                // A second click goes back to perspective.
                self.views.active = index;
                let is_there = self.views.active().is_orthographic() && seen.z > 0.999;
                self.views.look((!is_there).then(|| Direction::along(-direction)));
            }
        }
    }
}
