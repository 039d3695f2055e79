//! Shows that a long frame is still at work. A thread of its own draws the bar, so no slow edit can leave it out.

use std::{
    sync::{
        Arc, Weak,
        mpsc::{SyncSender, sync_channel},
    },
    time::{Duration, Instant},
};

use egui::{Align2, Color32, FontId, Id, Pos2, Rect, vec2};
use glam::UVec2;
use parking_lot::Mutex;

use crate::{Painter, screen::Screen};

/// Drawing the bar takes a little longer, and it should be there within a tenth of a second.
const PATIENCE: Duration = Duration::from_millis(70);
const TICK: Duration = Duration::from_millis(50);
/// In points.
const HEIGHT: f32 = 24.0;

/// Names what the rest of this frame does, in case that takes long.
pub fn announce(egui: &egui::Context, task: &'static str) {
    egui.data_mut(|data| data.insert_temp(Id::new("task"), task));
}

pub struct Watched {
    screen: Arc<Mutex<Screen>>,
    frames: SyncSender<()>,
}

impl Watched {
    pub fn new(screen: Screen, egui: &egui::Context) -> Self {
        let (screen, (frames, begun)) = (Arc::new(Mutex::new(screen)), sync_channel(1));
        let (watched, egui) = (Arc::downgrade(&screen), egui.clone());
        std::thread::spawn(move || {
            let mut bar = Bar::default();
            begun.into_iter().for_each(|()| while bar.follow(&watched, &egui).map(std::thread::sleep).is_some() {});
        });
        Self { screen, frames }
    }

    pub fn screen(&self) -> parking_lot::MutexGuard<'_, Screen> {
        self.screen.lock()
    }

    /// Slow frames of flying or playing follow one another, so `in_motion` there is a bar only for what is announced.
    pub fn begin_frame(&self, egui: &egui::Context, in_motion: bool) {
        announce(egui, if in_motion { "" } else { "Working" });
        self.screen().busy_since = Some(Instant::now());
        let _ = self.frames.try_send(());
    }
}

/// The window's own context is in the middle of the slow frame, so this has another.
#[derive(Default)]
struct Bar {
    egui: egui::Context,
    painter: Painter,
    pixels: Vec<u32>,
}

impl Bar {
    /// Draws the bar if it is due. Returns when to look again, unless the frame has ended.
    fn follow(&mut self, screen: &Weak<Mutex<Screen>>, window: &egui::Context) -> Option<Duration> {
        let (task, screen) = (window.data(|data| data.get_temp::<&str>(Id::new("task")))?, screen.upgrade()?);
        let mut screen = screen.lock();
        let (waited, (size, pixels_per_point)) = (screen.busy_since?.elapsed(), screen.scale);
        if waited >= PATIENCE && !task.is_empty() && size.min_element() > 0 {
            let size = size.with_y(size.y.min((HEIGHT * pixels_per_point).ceil() as u32));
            self.paint(task, waited.as_secs_f32(), size, pixels_per_point);
            screen.show_strip(&self.pixels).ok()?;
        }
        Some(PATIENCE.checked_sub(waited).unwrap_or(TICK))
    }

    fn paint(&mut self, task: &str, seconds: f32, size: UVec2, pixels_per_point: f32) {
        let strip = Rect::from_min_size(Pos2::ZERO, vec2(size.x as f32, size.y as f32) / pixels_per_point);
        let mut input = egui::RawInput { screen_rect: Some(strip), ..Default::default() };
        input.viewports.values_mut().for_each(|viewport| viewport.native_pixels_per_point = Some(pixels_per_point));
        let mut output = self.egui.run_ui(input, |ui| {
            let runner = strip.with_max_x(strip.width() / 5.0).with_max_y(3.0);
            let text = format!("{}…  {seconds:.1} s", task.trim_end_matches('…'));
            ui.painter().rect_filled(strip, 0, Color32::from_rgb(38, 66, 106));
            ui.painter().rect_filled(
                runner.translate(vec2((seconds * 0.6).fract() * strip.width(), 0.0)),
                0,
                Color32::from_rgb(130, 185, 255),
            );
            let (place, font) = (strip.left_center() + vec2(8.0, 1.0), FontId::proportional(13.0));
            ui.painter().text(place, Align2::LEFT_CENTER, text, font, Color32::WHITE);
        });
        self.pixels.resize(size.element_product() as usize, 0);
        self.painter.set_textures(&mut output.textures_delta);
        self.painter.paint(&self.egui, (&mut self.pixels, size, 0), (output.shapes, pixels_per_point), &|_| None);
        self.painter.free_textures(&mut output.textures_delta);
    }
}
