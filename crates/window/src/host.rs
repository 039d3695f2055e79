//! The event loop. It sleeps until there is input or egui asks for a frame.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use egui::{ViewportCommand, ViewportEvent, ViewportId};
use glam::{DVec2, UVec2};
use winit::{
    application::ApplicationHandler,
    dpi::{LogicalSize, PhysicalSize},
    event::{DeviceEvent, DeviceId, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Window, WindowId},
};

use crate::{Application, display, fonts::SystemFonts, pointer::Pointer, progress::Watched, screen::Screen, shutdown};

/// Opens a window of `size` pixels, or one that suits the screen, and returns the application when it closes.
pub fn run<A: Application>(size: Option<UVec2>, create: impl FnOnce(&egui::Context) -> Result<A>) -> Result<A> {
    display::check()?;
    let cannot_connect = |_| anyhow!("cannot connect to the display; {}", display::WITHOUT_A_WINDOW);
    let mut builder = EventLoop::<Instant>::with_user_event();
    // The default menu takes Cmd+Q for itself, and ends the process without a question.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    let events = builder.build().map_err(cannot_connect)?;
    let (egui, proxy) = (egui::Context::default(), events.create_proxy());
    egui.set_request_repaint_callback(move |request| {
        Instant::now().checked_add(request.delay).into_iter().for_each(|when| _ = proxy.send_event(when));
    });
    let mut host = Host {
        application: create(&egui)?,
        egui,
        size,
        open: None,
        due: None,
        last_frame: Instant::now(),
        outcome: Ok(()),
    };
    events.run_app(&mut host).context("the connection to the display was lost")?;
    host.outcome.map(|()| host.application)
}

struct Host<A> {
    application: A,
    egui: egui::Context,
    size: Option<UVec2>,
    open: Option<Open>,
    /// When the next frame is wanted.
    due: Option<Instant>,
    last_frame: Instant,
    outcome: Result<()>,
}

struct Open {
    window: Arc<Window>,
    watched: Watched,
    input: egui_winit::State,
    info: egui::ViewportInfo,
    fonts: SystemFonts,
    pointer: Pointer,
    /// The display's refresh interval.
    interval: Duration,

    /// Asking X11 about the window waits until it has copied the last frame, so that is done only for a reason.
    has_moved: bool,
    size: UVec2,
    opened: Instant,
}

impl Open {
    fn new(events: &ActiveEventLoop, egui: &egui::Context, size: Option<UVec2>) -> Result<Self> {
        let monitor = events.primary_monitor().or_else(|| events.available_monitors().next());
        let screen = monitor
            .as_ref()
            .map(|monitor| monitor.size().to_logical::<f64>(monitor.scale_factor()))
            .filter(|screen| screen.width > 0.0);
        let suited = screen.map_or(LogicalSize::new(1280.0, 800.0), |screen| {
            LogicalSize::new((screen.width * 0.94).min(1600.0), (screen.height * 0.9).min(960.0))
        });
        let size: winit::dpi::Size = size.map_or(suited.into(), |size| PhysicalSize::new(size.x, size.y).into());
        let attributes = Window::default_attributes().with_title("softbox").with_inner_size(size);
        let window = Arc::new(events.create_window(attributes).context("cannot open the window")?);

        let millihertz = monitor.and_then(|monitor| monitor.refresh_rate_millihertz()).unwrap_or(0).max(60_000);
        Ok(Self {
            watched: Watched::new(Screen::new(&window)?, egui),
            input: egui_winit::State::new(
                egui.clone(),
                ViewportId::ROOT,
                &*window,
                Some(window.scale_factor() as f32),
                None,
                None,
            ),
            info: egui::ViewportInfo::default(),
            fonts: SystemFonts::default(),
            pointer: Pointer::default(),
            interval: Duration::from_secs(1000) / millihertz,

            has_moved: true,
            size: UVec2::ZERO,
            opened: Instant::now(),
            window,
        })
    }

    fn add_motion(&mut self, pixels: Option<DVec2>) -> bool {
        let Some(pixels) = pixels else { return false };
        let points = pixels.as_vec2() / self.input.egui_ctx().pixels_per_point();
        self.input.egui_input_mut().events.push(egui::Event::MouseMoved(egui::vec2(points.x, points.y)));
        true
    }

    /// Returns whether the window should close.
    fn frame(&mut self, egui: &egui::Context, application: &mut impl Application) -> Result<bool> {
        let started = Instant::now();
        self.watched.begin_frame(egui, application.holds_pointer());
        if std::mem::take(&mut self.has_moved) {
            egui_winit::update_viewport_info(&mut self.info, egui, &self.window, false);
            self.size = <[u32; 2]>::from(self.window.inner_size()).into();
        }
        let (mut input, is_asked_to_close) = (self.input.egui_input_mut().take(), self.info.close_requested());
        let points = self.size.as_vec2() / egui_winit::pixels_per_point(egui, &self.window);
        input.screen_rect = (points.min_element() > 0.0)
            .then(|| egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(points.x, points.y)));
        input.time = Some(self.opened.elapsed().as_secs_f64());
        input.viewports.insert(ViewportId::ROOT, self.info.clone());
        self.info.events.clear();
        let mut output = egui.run_ui(input, |ui| application.update(ui));
        self.input.handle_platform_output(&self.window, output.platform_output);
        self.pointer.hold(&self.window, application.holds_pointer());

        let commands =
            output.viewport_output.remove(&ViewportId::ROOT).map(|output| output.commands).unwrap_or_default();
        // Every way of closing comes back as a request in the next frame, which the application may cancel.
        let closes = is_asked_to_close && !commands.contains(&ViewportCommand::CancelClose);
        if commands.contains(&ViewportCommand::Close) {
            egui.request_repaint();
        }
        if commands.contains(&ViewportCommand::RequestPaste) {
            let text = self.input.clipboard_text().unwrap_or_default();
            self.input.egui_input_mut().events.push(egui::Event::Paste(text));
            egui.request_repaint();
        }
        egui_winit::process_viewport_commands(egui, &mut self.info, commands, &self.window, &mut Vec::new());

        self.fonts.cover(egui, &output.shapes);

        let size = if closes { UVec2::ZERO } else { self.size };
        if size.min_element() > 0 {
            application.draw();
        }
        let mut screen = self.watched.screen();
        screen.busy_since = None;
        screen.painter.set_textures(&mut output.textures_delta);
        screen.show_frame(egui, (size, output.pixels_per_point), output.shapes, &|index| application.picture(index))?;
        screen.painter.free_textures(&mut output.textures_delta);
        application.presented(started.elapsed());
        Ok(closes)
    }
}

impl<A: Application> Host<A> {
    fn want_frame(&mut self, when: Instant) {
        self.due = Some(self.due.map_or(when, |due| due.min(when)));
    }

    fn frame(&mut self, events: &ActiveEventLoop) {
        let Some(open) = self.open.as_mut().filter(|_| !events.exiting()) else { return };
        (self.due, self.last_frame) = (None, Instant::now());
        match open.frame(&self.egui, &mut self.application) {
            Ok(false) => return,
            outcome => self.outcome = outcome.map(drop),
        }
        events.exit();
    }
}

impl<A: Application> ApplicationHandler<Instant> for Host<A> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.open.take().map_or_else(|| Open::new(events, &self.egui, self.size), Ok) {
            Ok(open) => self.open = Some(open),
            Err(error) => {
                self.outcome = Err(error);
                events.exit();
            }
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, when: Instant) {
        self.want_frame(when);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        match event {
            WindowEvent::RedrawRequested => {
                open.watched.screen().is_exposed = true;
                return self.frame(events);
            }
            WindowEvent::CloseRequested => open.info.events.push(ViewportEvent::Close),
            WindowEvent::CursorMoved { position, .. } => {
                let step =
                    open.pointer.cursor_moved(&open.window, open.size.as_dvec2(), DVec2::new(position.x, position.y));
                open.add_motion(step);
            }
            WindowEvent::CursorLeft { .. } => open.pointer.cursor_left(),
            WindowEvent::Resized(_) | WindowEvent::ScaleFactorChanged { .. } | WindowEvent::Focused(_) => {
                open.has_moved = true
            }
            _ => {}
        }
        if open.input.on_window_event(&open.window, &event).repaint {
            self.want_frame(Instant::now());
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (Some(open), DeviceEvent::MouseMotion { delta }) = (&mut self.open, event) {
            let step = open.pointer.raw_motion(&open.window, delta.into());
            if open.add_motion(step) {
                self.want_frame(Instant::now());
            }
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let interval =
            self.open.as_ref().filter(|_| !self.application.is_timing()).map_or(Duration::ZERO, |open| open.interval);
        if self.due.is_some_and(|due| due.max(self.last_frame + interval) <= Instant::now()) {
            self.frame(events);
        }
        events.set_control_flow(
            self.due.map_or(ControlFlow::Wait, |due| ControlFlow::WaitUntil(due.max(self.last_frame + interval))),
        );
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // On macOS, Quit in the Dock ends the process straight after this.
        shutdown::run_hook();
        // The clipboard must let go of the display before the loop closes it.
        self.open = None;
    }
}
