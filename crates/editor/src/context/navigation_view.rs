//! Keeps the lines of the navigation mesh up to date, away from the frame, and those of guards.

use std::sync::mpsc::{Receiver, TryRecvError, channel};

use glam::DVec3;
use softbox_geometry::keep_nearest;
use softbox_play::{GuardOutlines, MapView, NavigationMap};
use softbox_render::Line;
use softbox_scene::Character;

use super::Context;
use crate::view::NavigationOverlay;

const MAX_LINES: usize = 30_000;

/// In metres. The mesh is surveyed round the nearest point of a grid this coarse.
const SURVEY_GRID: f64 = 128.0;

/// In metres. The nearest lines are chosen again when the view has moved this far.
const FOCUS_SLACK: f64 = 4.0;

/// What the lines depend on.
#[derive(Clone, Copy, PartialEq)]
struct Version {
    revision: u64,
    view: MapView,
}

struct Mapped {
    map: NavigationMap,
    lines: Vec<Line>,
}

#[derive(Default)]
pub(crate) struct NavigationView {
    /// The thread has it while it works.
    map: NavigationMap,
    under_way: Option<Receiver<Mapped>>,
    /// What the last work was started for.
    version: Option<Version>,
    lines: Vec<Line>,
    /// Those of `lines` that are drawn, and the point that they are nearest to.
    nearest: Vec<Line>,
    focus: Option<DVec3>,
    guards: GuardOutlines,
    guards_revision: Option<u64>,
}

impl Context<'_> {
    /// Takes the result of work that has ended, and starts more if the scene has changed. It is called in each frame.
    pub(crate) fn update_navigation_view(&mut self) {
        if self.status.is_playing {
            return;
        }
        let focus = self.views.active().navigator.pivot();
        let selected = self.session.selection().active().and_then(|key| self.session.document.entity(key));
        let document = &mut self.session.document;
        let revision = document.revision();
        let own = &mut self.shared.navigation;
        if own.guards_revision.replace(revision) != Some(revision) {
            own.guards = GuardOutlines::new(&mut document.world);
        }

        let view = match self.views.navigation {
            None => return own.clear_mesh(),
            Some(NavigationOverlay::Reach) => MapView::Reach,
            Some(NavigationOverlay::Mesh) => MapView::Mesh {
                character: selected.and_then(|entity| Character::of(&document.world, entity)),
                centre: (focus.with_y(0.0) / SURVEY_GRID).round() * SURVEY_GRID,
            },
        };
        own.take_result();
        own.choose_nearest(focus);
        let version = Some(Version { revision, view });
        if own.version == version || own.under_way.is_some() || self.egui.input(|input| input.pointer.any_down()) {
            return;
        }
        own.version = version;
        softbox_scene::run_without_drawing(&mut document.world);
        let world = document.world_for_play();
        let mut map = std::mem::take(&mut own.map);
        let (sender, result) = channel();
        own.under_way = Some(result);
        self.background.spawn_when_idle(move |_| {
            map.update(world, view);
            drop(sender.send(Mapped { lines: map.lines(), map }));
        });
    }

    /// The mesh if it is asked for, and the routes and cones of guards.
    pub(crate) fn navigation_lines(&self) -> Vec<Line> {
        if self.status.is_playing {
            return Vec::new();
        }
        let own = &self.shared.navigation;
        [&own.nearest[..], &own.guards.lines(&self.session.document.world)].concat()
    }
}

impl NavigationView {
    fn clear_mesh(&mut self) {
        *self =
            Self { guards: std::mem::take(&mut self.guards), guards_revision: self.guards_revision, ..Self::default() };
    }

    fn take_result(&mut self) {
        match self.under_way.as_ref().map(Receiver::try_recv) {
            None | Some(Err(TryRecvError::Empty)) => return,
            Some(Err(TryRecvError::Disconnected)) => self.lines.clear(),
            Some(Ok(Mapped { map, lines })) => {
                self.map = map;
                self.lines = lines;
            }
        }
        self.under_way = None;
        self.focus = None;
    }

    fn choose_nearest(&mut self, focus: DVec3) {
        if self.focus.is_some_and(|old| self.lines.len() <= MAX_LINES || old.distance(focus) < FOCUS_SLACK) {
            return;
        }
        self.focus = Some(focus);
        self.nearest.clone_from(&self.lines);
        keep_nearest(&mut self.nearest, MAX_LINES, |line| line.ends[0].distance_squared(focus));
    }
}
