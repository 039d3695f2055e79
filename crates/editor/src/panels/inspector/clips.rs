//! Lists the clips of the selected model, with play and a scrubber.

use bevy_ecs::entity::Entity;
use egui::{RichText, Ui};
use egui_phosphor::regular as icons;
use softbox_document::Key;
use softbox_scene::{Animator, ClipSet, Playback, SceneTime};

use crate::{
    context::{ClipPreview, Context},
    widgets::{
        Section,
        buttons::{BarButton, ButtonKind},
        short_list,
    },
};

pub(super) fn clips_section(context: &mut Context, ui: &mut Ui, key: Key) {
    let Some(entity) = context.session.document.entity(key) else { return };
    let Some(clips) = ClipSet::of(&context.session.document.world, entity) else { return };
    let labels = clips.labels();
    if labels.is_empty() {
        return;
    }
    let help = "Click a clip to watch it. That does not change the scene.";
    Section::new("Clips", help).with_icon(icons::FILM_STRIP).show(ui, |ui| {
        if context.status.is_playing {
            return progress_in_play(context, ui, entity, &clips);
        }
        let animator = context.session.document.get::<Animator>(key).cloned();
        let own = animator.as_ref().and_then(|animator| clips.index_of(&animator.clip));
        let resting = || ClipPreview {
            key,
            clip: own.and_then(|own| labels.get(own)).unwrap_or(&labels[0]).clone(),
            seconds: 0.0,
            is_running: false,
        };
        let before = context.shared.clip_preview.clone().unwrap_or_else(resting);
        let mut preview = before.clone();
        let is_stopped = transport(context, ui, &clips, &mut preview);
        let row = |index: usize| {
            let text = RichText::new(&labels[index]);
            (if own == Some(index) { text.strong() } else { text }, labels[index] == before.clip)
        };
        if let Some(index) = short_list(ui, "clips", labels.len(), row) {
            preview = ClipPreview { key, clip: labels[index].clone(), seconds: 0.0, is_running: true };
        }
        let button = egui::Button::new("Use this clip");
        let is_new = own != clips.index_of(&preview.clip);
        if ui.add_enabled(is_new, button).on_hover_text("Has the entity's animator play it").clicked() {
            use_clip(context, animator.is_some(), &preview.clip);
        }
        if is_stopped || preview != before {
            context.shared.clip_preview = Some(preview).filter(|_| !is_stopped);
            ui.ctx().request_repaint();
        }
    });
}

/// Play, stop and the scrubber. Returns whether stop was clicked.
fn transport(context: &Context, ui: &mut Ui, clips: &ClipSet, preview: &mut ClipPreview) -> bool {
    let button = |ui: &mut Ui, icon: &str, name: &str| {
        let button = BarButton { kind: ButtonKind::Command, icon: Some(icon), text: "", name, is_on: false };
        button.show(ui).on_hover_text(name).clicked()
    };
    let row = ui.horizontal(|ui| {
        preview.is_running ^= match preview.is_running {
            true => button(ui, icons::PAUSE, "Pause the clip"),
            false => button(ui, icons::PLAY, "Play the clip"),
        };
        let is_previewed = context.shared.clip_preview.is_some();
        let is_stopped = ui.add_enabled_ui(is_previewed, |ui| button(ui, icons::STOP, "Stop the clip")).inner;

        let duration = clips.find(&preview.clip).map_or(0.0, |clip| clip.duration());
        ui.spacing_mut().slider_width = (ui.available_width() - 100.0).max(40.0);
        let mut seconds = preview.seconds;
        let scrubber = ui.add(egui::Slider::new(&mut seconds, 0.0..=duration).show_value(false).smart_aim(false));
        scrubber.widget_info(|| egui::WidgetInfo::slider(true, seconds, "Time in the clip"));
        if scrubber.changed() || scrubber.is_pointer_button_down_on() {
            preview.seconds = seconds;
            preview.is_running = false;
        }
        ui.label(format!("{:.2} of {duration:.2} s", preview.seconds));
        is_stopped
    });
    row.inner
}

fn use_clip(context: &mut Context, has_animator: bool, clip: &str) {
    let outcome = if has_animator {
        context.session.set_key("Set", &["animator", "clip"], Some(clip.into()))
    } else {
        let animator = toml_edit::InlineTable::from_iter([("clip", clip)]);
        context.session.set_key("Add", &["animator"], Some(animator.into()))
    };
    context.report(outcome);
}

fn progress_in_play(context: &Context, ui: &mut Ui, entity: Entity, clips: &ClipSet) {
    let world = &context.session.document.world;
    let playing = world.get::<Playback>(entity).and_then(|playback| Some((playback, clips.find(playback.clip())?)));
    let Some((playback, clip)) = playing else { return drop(ui.weak("No clip is playing.")) };
    let seconds = playback.seconds(world.resource::<SceneTime>().0, clip.duration());
    let text = format!("{}  {seconds:.2} of {:.2} s", playback.clip(), clip.duration());
    ui.add(egui::ProgressBar::new((seconds / clip.duration().max(1e-9)) as f32).text(text));
}
