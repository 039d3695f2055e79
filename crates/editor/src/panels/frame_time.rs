//! The time of each recent frame, by stage.

use std::{collections::VecDeque, time::Duration};

use egui::{Align2, Color32, FontId, Rect, RichText, Ui, pos2, vec2};
use softbox_render::FrameStats;
use softbox_scene::Timings;

use crate::{
    action::MenuPlace,
    context::Context,
    dock::DockArea,
    extensions::Extensions,
    panel::{Panel, PanelSpec},
    theme,
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_panel::<FrameTimePanel>(PanelSpec {
        name: "FrameTime",
        area: DockArea::Bottom,
        key: "show_frame_time",
        label: "Frame time",
        menu: MenuPlace::new("Window", 0, 4),
    });
}

#[derive(Default)]
struct FrameTimePanel {
    /// In milliseconds, newest first: each of the schedule's stages, and then the rest of the frame.
    frames: VecDeque<[f32; COLORS.len()]>,
}

impl Panel for FrameTimePanel {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Frame time".into()
    }

    fn show(&mut self, _context: &mut Context, ui: &mut Ui) {
        let frames = &self.frames;
        let rect = ui.available_rect_before_wrap();
        let (rect, legend) = rect.split_left_right_at_x((rect.max.x - 290.0).max(rect.center().x));
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(legend.with_min_x(legend.min.x + 10.0)));
        let mut totals: Vec<f32> = frames.iter().map(|stages| stages.iter().sum()).collect();
        totals.sort_by(f32::total_cmp);
        // One slow frame should not flatten the others.
        let top = totals.get(totals.len() * 9 / 10).map_or(1.0, |slow| (slow * 1.2).max(1.0).log2().ceil().exp2());
        let painter = ui.painter_at(rect);
        let width = rect.width() / MAX_FRAMES as f32;
        painter.rect_filled(rect, 0, theme::BAR);
        for (age, stages) in frames.iter().enumerate() {
            let right = rect.max.x - age as f32 * width;
            let mut base = rect.max.y;
            for (time, color) in stages.iter().zip(COLORS) {
                let bar = Rect::from_min_max(pos2(right - width, base - time / top * rect.height()), pos2(right, base));
                let mut mesh = egui::Mesh::default();
                mesh.add_colored_rect(bar, theme::unpacked(color));
                painter.add(mesh);
                base = bar.min.y;
            }
        }
        painter.text(
            rect.min + vec2(4.0, 2.0),
            Align2::LEFT_TOP,
            format!("{top} ms"),
            FontId::proportional(11.0),
            Color32::WHITE,
        );
        ui.columns_const(|columns: &mut [Ui; 2]| {
            for (index, name) in Timings::STAGES.into_iter().chain(["interface"]).enumerate() {
                columns[index / 4].horizontal(|ui| {
                    ui.label(RichText::new("■").color(theme::unpacked(COLORS[index])));
                    ui.label(format!("{name} {:.2} ms", frames.front().map_or(0.0, |last| last[index])));
                });
            }
        });
    }

    fn frame_presented(&mut self, context: &Context, took: Duration) {
        let world = &context.session.document.world;
        let mut all = FrameStats::default();
        (0..4).filter_map(|index| context.views.viewport(index, world)).for_each(|viewport| all += *viewport.stats());
        let timings = world.resource::<Timings>();
        // A view that did not change keeps the times of its last picture.
        let tiles = all.tiles.min(timings.render);
        let effects = all.effects.min(timings.render - tiles);
        let stages = timings.stages(&FrameStats { tiles, effects, ..all });
        let time = |index: usize| stages.get(index).copied().unwrap_or(took.saturating_sub(stages.iter().sum()));
        let frames = &mut self.frames;
        frames.truncate(MAX_FRAMES - 1);
        frames.push_front(std::array::from_fn(|index| time(index).as_secs_f32() * 1000.0));
    }
}

const MAX_FRAMES: usize = 90;
const COLORS: [u32; 8] = [0xc8a0fa, 0xfab06e, 0xf05460, 0xf0dc3c, 0x4892f6, 0x86cc3e, 0x3cd0c8, 0x7a8294];
