//! Follows the selection from its own space to the picture, and a pixel back to its face.

use egui::{Align2, Painter, RichText, Stroke, Ui, vec2};
use glam::{DAffine3, DMat3, DVec3};
use serde_json::{Map, Value, json};
use softbox_document::Key;
use softbox_scene as scene;
use softbox_scene::{Color, Transform, VisibilityReason};

use crate::{
    action::{Action, MenuPlace},
    context::Context,
    dock::DockArea,
    extensions::Extensions,
    panel::{Panel, PanelSpec},
    theme,
    tool::Overlay,
    view::badge,
    widgets::{
        fields::{row, sentence_case},
        matrix::{grid, matrix},
        section,
    },
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<PipelinePanel>(PanelSpec {
        name: "Pipeline",
        area: DockArea::Right,
        key: "show_pipeline",
        label: "Why can't I see it?",
        menu: MenuPlace::new("Pipeline", 0, 0),
    });
}

#[derive(Default)]
struct PipelinePanel {
    /// The last answer, with the entity and the picture that it is for.
    visibility_reason: Option<((Key, u64), VisibilityReason)>,
}

impl Panel for PipelinePanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Pipeline".into()
    }

    fn show(&mut self, context: &mut Context, ui: &mut Ui) {
        ui.horizontal(|ui| {
            context.action_button(ui, Action::Probe, "Probe a pixel");
            context.action_button(ui, Action::FreezeCulling, "Freeze culling");
        });
        let key = context.session.selection().active();
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            section(ui, "Why can't I see it?", "", false, |ui| match key {
                Some(key) => self.visibility_reason(context, ui, key),
                None => drop(ui.weak("Select an entity, in the view or in the tree.")),
            });
            if let Some((pixel, probe)) = context.probed_pixel() {
                let document = &context.session.document;
                let name = |entity| document.owner(entity).map_or_else(String::new, |key| document.label(key));
                let report = scene::pixel_report(&document.world, pixel, &probe, &name);
                section(ui, "Pixel", "How the probed pixel got its colour", false, |ui| pixel_entries(ui, &report));
            }
            if let Some(key) = key {
                section(ui, "Vertex", "One corner, in each space on its way to the picture", false, |ui| {
                    vertex(context, ui, key)
                });
                section(ui, "Local to world", "", false, |ui| local_to_world(context, ui, key));
            }
            section(ui, "World to camera", "The basis is orthonormal, so its inverse is its transpose", false, |ui| {
                let frame = context.views.active().view.frame();
                entry(ui, "Eye", "", &json!(frame.eye));
                grid(ui, "u, v and n, as columns", &frame.basis().transpose().to_cols_array_2d());
                grid(ui, "Their transpose", &frame.world_to_camera().matrix3.transpose().to_cols_array_2d());
                matrix(ui, "World to camera", frame.world_to_camera());
            });
            section(ui, "Camera to clip", "In view, x, y and z are all from −w to w", false, |ui| {
                matrix(ui, "Projection", *context.views.active().view.projection());
            });
        });
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        paint_probe(context, overlay.painter, overlay.pane);
    }
}

/// Only this many of an entity's ancestors are listed.
const MAX_ANCESTORS: usize = 12;

/// What an entry of a pixel's report is called here, and what it means.
fn describe(key: &str) -> (String, &'static str) {
    let (label, help) = match key {
        "P" => ("P", "A corner of the face, in camera space"),
        "M" | "N" => (key, "An edge of the face from P, in camera space"),
        "A" => ("A = P × N", ""),
        "B" => ("B = M × P", ""),
        "C" => ("C = N × M", "The face's normal"),
        "S" => ("S", "The ray that this pixel looks along"),
        "u" => ("u = S·A / S·C", "How far along M the pixel is"),
        "v" => ("v = S·B / S·C", "How far along N the pixel is"),
        "depth" => ("Depth", "Along the view axis. In perspective it is P·C / S·C"),
        "point" => ("World point", ""),
        "texture_uv" => ("Texture u, v", "1 is the whole width or height of the texture"),
        "texel" => ("Texel", "The nearest one, in this mip level"),
        "light" => ("Colour × light", "What a white texel would show here. In simple shading the texel multiplies it"),
        "base_color" => ("Base colour", "The material's colour times the texel"),
        "roughness" => ("Roughness", "From 0 for a mirror to 1 for a matte face, with its map"),
        "metallic" => ("Metallic", "A metal tints its reflections, and has no diffuse light"),
        "normal" => ("Normal", "In the world, after the normal map"),
        "occlusion" => ("Occlusion", "The share of the ambient light that the occlusion map lets in"),
        "transmission" => ("Transmission", "The share of what is behind it that shows through"),
        "from_ambient" => ("From the sky", "Linear. What it reflects of the sky, or of the ambient light"),
        "from_sun" => ("From the sun", "Linear. What it reflects of the sun, less the shadow"),
        "from_lights" => ("From lights", "Linear. What it reflects of all other lights"),
        "emission" => ("Emission", "Linear. Its own light"),
        "tone_mapped" => ("Tone mapped", "The sum of the four above, after exposure and tone mapping, in sRGB"),
        "shadow" => ("Shadow", "The share of the sun that is blocked"),
        "fog" => ("Fog", "The share of the fog's colour"),
        _ => return (sentence_case(key), ""),
    };
    (label.into(), help)
}

fn entry(ui: &mut Ui, label: &str, help: &str, value: &Value) {
    row(ui, label.into(), help, |ui| {
        let text = scene::entry_text(value);
        if let Ok(color) = text.parse::<Color>() {
            ui.label(RichText::new("■").color(theme::unpacked(color.packed())));
        }
        let label = ui.add(egui::Label::new(text).truncate().sense(egui::Sense::CLICK));
        if label.on_hover_text("Click to copy").clicked() {
            ui.ctx().copy_text(value.as_str().map_or_else(|| value.to_string(), Into::into));
        }
    });
}

fn pixel_entries(ui: &mut Ui, report: &Map<String, Value>) {
    for (key, value) in report {
        match (key.as_str(), value) {
            ("entity", Value::Null) => drop(ui.weak("Nothing but the background.")),
            (_, Value::Null) => {}
            ("behind", Value::Array(faces)) => faces.iter().filter_map(Value::as_object).for_each(|face| {
                ui.strong("Behind it");
                pixel_entries(ui, face);
            }),
            _ => entry(ui, &describe(key).0, describe(key).1, value),
        }
    }
}

impl PipelinePanel {
    fn visibility_reason(&mut self, context: &mut Context, ui: &mut Ui, key: Key) {
        let document = &context.session.document;
        let viewport = context.views.viewport(context.views.active_index(), &document.world);
        let (Some(entity), Some(viewport)) = (document.entity(key), viewport) else { return };
        let asked = (key, viewport.serial() + document.revision());
        let known = &mut self.visibility_reason;
        known.take_if(|(answered, _)| *answered != asked);
        let (_, visibility_reason) = known.get_or_insert_with(|| {
            // A group goes by what is in it.
            let is_group = scene::shapes_of(&document.world, entity).next().is_none()
                && document.get::<scene::Solid>(key).is_none();
            let thing =
                if is_group { scene::descendants(&document.world, [entity]) } else { document.with_derived(entity) };
            (asked, scene::visibility_reasons(&document.world, viewport, &[thing]).remove(0))
        });

        let culprit = visibility_reason.culprit().and_then(|culprit| document.owner(culprit));
        let name = culprit.map(|key| document.label(key)).unwrap_or_default();
        let is_visible = matches!(visibility_reason, VisibilityReason::Visible { .. });
        let text = RichText::new(format!("{}: {}", document.label(key), visibility_reason.explain(&name)));
        ui.label(if is_visible { text } else { text.color(theme::HOT) });
        if culprit.is_some_and(|culprit| culprit != key) && ui.button(format!("Select {name}")).clicked() {
            context.session.select(culprit.into_iter().collect());
        }
    }
}

fn local_to_world(context: &mut Context, ui: &mut Ui, key: Key) {
    let document = &context.session.document;
    let transform: Transform = document.get(key).copied().unwrap_or_default();
    let [first, second, third] = transform.order.axes().map(|axis| ["Rx", "Ry", "Rz"][axis]);
    matrix(ui, "T", DAffine3::from_translation(transform.translate));
    matrix(ui, &format!("R = {first} · {second} · {third}"), DAffine3::from_mat3(transform.rotation()));
    matrix(ui, "S", DAffine3::from_mat3(DMat3::from_diagonal(transform.scale)));
    matrix(ui, "Local = T · R · S", transform.matrix());

    let chain: Vec<_> = std::iter::successors(Some(key), |&key| document.parent(key)).take(MAX_ANCESTORS + 1).collect();
    for (index, &above) in chain.iter().enumerate().skip(1) {
        let matrix_of = document.get::<Transform>(above).map(Transform::matrix);
        let label = document.label(above);
        match index < MAX_ANCESTORS {
            true => matrix(ui, &format!("{label}'s local matrix"), matrix_of.unwrap_or_default()),
            false => matrix(ui, &format!("{label}'s world matrix"), context.session.world_matrix(Some(above))),
        }
    }
    let factors: Vec<_> = chain.iter().rev().map(|&key| document.label(key)).collect();
    matrix(ui, &format!("World = {}", factors.join(" · ")), context.session.world_matrix(Some(key)));
    if let Some(quad) = document.get::<scene::TexturedQuad>(key).filter(|quad| quad.billboard != Default::default()) {
        let turned =
            quad.billboard.matrix(&context.session.world_matrix(Some(key)), context.views.active().view.frame());
        matrix(ui, "World, as the sprite faces this camera", turned);
    }
}

fn vertex(context: &mut Context, ui: &mut Ui, key: Key) {
    let mut index = followed_index(context, key);
    if followed_vertex(context).is_none() {
        ui.weak("It has no geometry, so this is its origin.");
    } else {
        let help = "Counts three to a triangle. Probing a pixel picks the nearest corner of its face";
        let count = context.shapes_of(key).iter().map(|shape| shape.corner_count()).sum::<usize>();
        row(ui, "Corner".into(), help, |ui| {
            index = index.saturating_sub(ui.small_button("⏴").clicked().into());
            ui.add(egui::DragValue::new(&mut index).speed(0.1));
            index = (index + usize::from(ui.small_button("⏵").clicked())).min(count.saturating_sub(1));
            ui.weak(format!("of {}", theme::grouped(count)));
        });
        context.shared.followed_vertex = Some((key, index));
    }
    let [local, world] =
        followed_vertex(context).unwrap_or([DVec3::ZERO, context.session.world_matrix(Some(key)).translation]);
    let trace = context.views.active().view.trace(world);
    entry(ui, "Local", "In the entity's own space", &json!(local));
    entry(ui, "World", "The world matrix times that", &json!(world));
    entry(ui, "Camera", "The world-to-camera matrix times that", &json!(trace.camera));
    entry(ui, "Clip", "The projection times that: x, y, z and w", &json!(trace.clip));
    match trace.screen {
        Some(screen) => {
            entry(ui, "Clip / w", "From −1 to 1 in view", &json!(trace.clip.truncate() / trace.clip.w));
            entry(ui, "Screen", "In pixels from the top left", &json!(screen));
        }
        None => drop(ui.weak("It is nearer than the near plane, so it is clipped before the division.")),
    }
}

fn followed_index(context: &Context, key: Key) -> usize {
    context.shared.followed_vertex.filter(|&(owner, _)| owner == key).map_or(0, |(_, index)| index)
}

/// In the entity's space, and in the world.
fn followed_vertex(context: &Context) -> Option<[DVec3; 2]> {
    let key = context.session.selection().active()?;
    context.corners(key, &context.shapes_of(key)).take(followed_index(context, key) + 1).last()
}

fn paint_probe(context: &mut Context, painter: &Painter, index: usize) {
    let probed =
        context.probed_pixel().filter(|_| context.shared.probed.as_ref().is_some_and(|probed| probed.pane == index));
    let pane = &context.views.panes[index];
    let shadow = Stroke::new(4.0, theme::SHADE);
    if let Some(vertex) = followed_vertex(context).and_then(|[_, world]| pane.to_window(world)) {
        painter.circle(vertex, 4.5, theme::HOT, Stroke::new(1.5, theme::SHADE));
    }
    let Some((pixel, probe)) = probed else { return };
    if let Some([p, m, n]) = probe.faces.first().map(|face| face.world) {
        for (edge, name, color) in [(m, "M", theme::AXES[0]), (n, "N", theme::AXES[1])] {
            let Some([from, to]) = pane.segment_in_window([p, p + edge]) else { continue };
            let back = (from - to).normalized() * 10.0;
            for stroke in [shadow, Stroke::new(2.0, color)] {
                painter.line_segment([from, to], stroke);
                painter.line(vec![to + back + back.rot90() * 0.5, to, to + back - back.rot90() * 0.5], stroke);
            }
            badge(painter, from.lerp(to, 0.6), Align2::CENTER_CENTER, name);
        }
        if let Some(at) = pane.to_window(p) {
            badge(painter, at - vec2(5.0, 5.0), Align2::RIGHT_BOTTOM, "P");
        }
    }
    let middle = pane.from_picture(pixel.as_dvec2() + 0.5);
    for stroke in [shadow, Stroke::new(1.5, egui::Color32::WHITE)] {
        for way in [vec2(1.0, 0.0), vec2(-1.0, 0.0), vec2(0.0, 1.0), vec2(0.0, -1.0)] {
            painter.line_segment([middle + way * 4.0, middle + way * 12.0], stroke);
        }
    }
}
