//! Chooses the markers and links that each view shows. It works only when the scene, the selection or a camera changes.

use std::sync::Arc;

use bevy_ecs::entity::{Entity, EntityHashSet};
use egui::{Pos2, Rect};
use glam::{DVec3, UVec2};
use softbox_document::{Document, EntityKind, Key, Landmarks, Selection};
use softbox_geometry::{Aabb, CameraFrame, Lens, keep_nearest};
use softbox_render::{View, Visible};
use softbox_scene::{self as scene, ExtractedScene, WorldTransform};

use crate::context::Context;

/// The most that a flat view shows, and that a perspective view looks for behind walls.
const MAX_FLAT_MARKERS: usize = 400;
const MAX_SIGHT_TESTS: usize = 100;
/// Beyond this many, markers are dots. In perspective the nearest keep their icons.
const MAX_ICONS: usize = 30;
const MAX_NAMES: usize = 16;
const MAX_LINKS: usize = 200;
/// Where a point of the window spans this many metres, many markers would hide the level. Perspective keeps the
/// nearest few, and a flat view those that come first.
const FAR_SCALE: f64 = 0.15;
const ALWAYS_SHOWN: usize = 20;
/// How deep in a wall, a floor or a lamp a marker still shows, in metres.
const SIGHT_SLACK: f64 = 0.3;
const ICON_RADIUS: f32 = 11.0;
const DOT_RADIUS: f32 = 4.0;

/// An icon in a view, for something that has no shape.
#[derive(Clone)]
pub(crate) struct Marker {
    pub entity: Entity,
    pub position: Pos2,
    pub kind: EntityKind,
    pub label: String,
    pub is_selected: bool,
    /// There are too many for each to have an icon.
    pub is_dot: bool,
    /// Whether its label shows while it is not pointed at, if there is room.
    pub is_named: bool,
    /// Where a note's text was last painted, since a click there picks it too.
    pub note_rect: Option<Rect>,
    /// Among the landmarks.
    place: usize,
    point: DVec3,
    /// Metres to a point of the window, where it is.
    scale: f64,
}

impl Marker {
    pub fn radius(&self) -> f32 {
        if self.is_dot { DOT_RADIUS } else { ICON_RADIUS }
    }

    pub fn is_at(&self, pointer: Pos2) -> bool {
        self.position.distance(pointer) <= self.radius().max(DOT_RADIUS + 2.0)
            || self.note_rect.is_some_and(|rect| rect.contains(pointer))
    }

    /// What the user wrote to be read, or is working on, is never left out for the sake of others.
    fn comes_first(&self) -> bool {
        self.is_selected || matches!(self.kind, EntityKind::Note | EntityKind::Measurement | EntityKind::Player)
    }
}

/// A line from an entity to its target.
pub(crate) struct LinkLine {
    pub ends: [DVec3; 2],
    pub is_selected: bool,
}

/// What one view shows.
#[derive(Default)]
pub(crate) struct MarkerLayout {
    /// The most important first.
    pub markers: Vec<Marker>,
    pub links: Vec<LinkLine>,
    made_for: Option<LayoutInputs>,
    selection: Arc<Selection>,
}

#[derive(PartialEq)]
struct LayoutInputs {
    view: View,
    rect: Rect,
    cut_height: Option<f64>,
    revision: u64,
    render_revision: u64,
}

/// The state of the scene that the lists are for. A preview that adds and removes nothing leaves it as it is.
#[derive(PartialEq)]
struct ListInputs {
    outline_revision: u64,
    /// None while a tool is at work.
    revision: Option<u64>,
    entered: Option<Key>,
}

#[derive(Default)]
pub(crate) struct Markers {
    pub layouts: [MarkerLayout; 4],
    /// The box round the group that has been entered.
    pub entered_bounds: Option<Aabb>,
    pub are_off: bool,
    landmarks: Landmarks,
    listed_for: Option<ListInputs>,
}

fn is_in_view(document: &Document, entity: Entity) -> bool {
    document.world.get::<WorldTransform>(entity).is_some()
        && !document.is_hidden_from_editing(entity)
        && !scene::is_out_of_view(&document.world, entity)
}

fn is_selected(document: &Document, selection: &Selection, entity: Entity) -> bool {
    !selection.is_empty()
        && document.owner(entity).is_some_and(|key| document.lineage(key).any(|above| selection.contains(above)))
}

impl Context<'_> {
    /// Brings a view's [`MarkerLayout`] up to date.
    pub(crate) fn lay_out_markers(&mut self, index: usize) {
        self.list_landmarks();
        let document = &self.session.document;
        let pane = &self.views.panes[index];
        let inputs = LayoutInputs {
            view: pane.view.clone(),
            rect: pane.rect,
            cut_height: self.views.cut_height,
            revision: document.revision(),
            render_revision: document.world.resource::<ExtractedScene>().0.revision(),
        };
        let selection = self.session.selection().clone();
        let old = &self.shared.scope.markers.layouts[index];
        // A drag and a game move things without an edit.
        let may_move = self.is_dragging() || self.status.is_playing;
        if !may_move && old.made_for.as_ref() == Some(&inputs) && Arc::ptr_eq(&old.selection, &selection) {
            return;
        }
        let markers = self.thin_out(index, self.markers_in_view(index));
        let links = self.link_lines(&markers);
        let made_for = if may_move { None } else { Some(inputs) };
        self.shared.scope.markers.layouts[index] = MarkerLayout { markers, links, made_for, selection };
    }

    /// Shows markers, or leaves only those of the selection.
    pub(crate) fn toggle_markers(&mut self) {
        let markers = &mut self.shared.scope.markers;
        markers.are_off = !markers.are_off;
        markers.layouts = Default::default();
    }

    fn list_landmarks(&mut self) {
        let document = &self.session.document;
        let is_at_work = self.status.activity != crate::view::Activity::Idle;
        let inputs = ListInputs {
            outline_revision: document.outline_revision(),
            revision: if is_at_work { None } else { Some(document.revision()) },
            entered: document.entered_group(),
        };
        let markers = &mut self.shared.scope.markers;
        if markers.listed_for.as_ref() == Some(&inputs) {
            return;
        }
        markers.landmarks.update(document);
        markers.entered_bounds = inputs.entered.filter(|_| !is_at_work).map(|group| document.bounds_of(&[group]));
        markers.listed_for = Some(inputs);
    }

    /// All that fall in a view, however many there are and whatever is in front of them. They have no labels yet.
    pub(crate) fn markers_in_view(&self, index: usize) -> Vec<Marker> {
        let document = &self.session.document;
        let pane = &self.views.panes[index];
        let all = &self.shared.scope.markers;
        let mut markers = Vec::new();
        for (place, landmark) in all.landmarks.all.iter().enumerate() {
            let entity = landmark.entity;
            let middle = document.measured_ends(entity).map(|[start, end]| start.midpoint(end));
            let Some(point) = middle.or_else(|| document.landmark_point(entity)) else { continue };
            let Some(position) = pane.to_window(point).filter(|&at| pane.rect.contains(at)) else { continue };
            let is_at_eye = !pane.is_orthographic() && point == pane.view.frame().eye;
            let is_cut_away = self.views.cut_height.is_some_and(|height| point.y > height);
            if is_at_eye || is_cut_away || !is_in_view(document, entity) {
                continue;
            }
            let is_selected = is_selected(document, self.session.selection(), entity);
            if is_selected || !all.are_off {
                let marker = Marker {
                    entity,
                    position,
                    kind: landmark.kind,
                    label: String::new(),
                    is_selected,
                    is_dot: false,
                    is_named: false,
                    note_rect: None,
                    place,
                    point,
                    scale: pane.point_size_at(point),
                };
                markers.push(marker);
            }
        }
        markers
    }

    /// Leaves those that can be seen and told apart.
    fn thin_out(&mut self, index: usize, mut candidates: Vec<Marker>) -> Vec<Marker> {
        let is_flat = self.views.panes[index].is_orthographic();
        let urgency = |marker: &Marker| marker.scale * if marker.comes_first() { 1e-6 } else { 1.0 };
        keep_nearest(&mut candidates, MAX_FLAT_MARKERS, urgency);
        candidates.sort_by(|a, b| urgency(a).total_cmp(&urgency(b)).then(a.place.cmp(&b.place)));
        let is_crowded_flat = is_flat && candidates.len() > MAX_ICONS;

        let mut walls = None;
        let mut sight_tests = 0;
        let mut names = 0;
        let mut shown: Vec<Marker> = Vec::new();
        for mut marker in candidates {
            let is_spare = if is_flat { is_crowded_flat && !marker.comes_first() } else { shown.len() >= ALWAYS_SHOWN };
            let is_far = is_spare && marker.scale > FAR_SCALE;
            let is_annotation = matches!(marker.kind, EntityKind::Note | EntityKind::Measurement);
            let is_covered = shown.iter().any(|other| other.position.distance(marker.position) < other.radius());
            if (is_far || is_covered) && !is_annotation {
                continue;
            }
            if !is_flat && !marker.is_selected {
                sight_tests += 1;
                if sight_tests > MAX_SIGHT_TESTS {
                    break;
                }
                let walls = walls.get_or_insert_with(|| self.all_but_ghosts());
                if self.is_behind_a_wall(index, &marker, walls) {
                    continue;
                }
            }
            let is_one_of_many = shown.len() >= MAX_ICONS || (is_crowded_flat && !marker.comes_first());
            marker.is_dot = is_one_of_many && !is_annotation;
            let needs_name = marker.is_selected || matches!(marker.kind, EntityKind::Empty | EntityKind::Trigger);
            marker.is_named = needs_name && !marker.is_dot && names < MAX_NAMES;
            names += usize::from(marker.is_named);
            marker.label.clone_from(&self.shared.scope.markers.landmarks.all[marker.place].label);
            shown.push(marker);
        }
        shown
    }

    fn all_but_ghosts(&mut self) -> Visible {
        let world = &mut self.session.document.world;
        let ghosts = scene::ghosts(world);
        scene::all_but(world, &ghosts)
    }

    /// Casts a ray, as a view of one pixel.
    fn is_behind_a_wall(&mut self, index: usize, marker: &Marker, walls: &Visible) -> bool {
        let eye = self.views.panes[index].view.frame().eye;
        let far = eye.distance(marker.point) - SIGHT_SLACK;
        if far <= 0.0 {
            return false;
        }
        let lens = Lens::Orthographic { height: marker.scale, near: 0.0, far };
        let ray = View::through(CameraFrame::looking_along(eye, marker.point - eye), lens, UVec2::ONE);
        let world = &mut self.session.document.world;
        let Some((wall, hit)) = scene::pick(world, &ray, UVec2::ZERO, self.views.cut_height, walls) else {
            return false;
        };
        let is_its_own = scene::ancestors(world, wall).take(2).any(|above| above == marker.entity);
        !is_its_own && hit.point.distance(eye) < far
    }

    /// Those of the selection, and those that start at a marker with a name.
    fn link_lines(&self, markers: &[Marker]) -> Vec<LinkLine> {
        let document = &self.session.document;
        let named: EntityHashSet =
            markers.iter().filter(|marker| marker.is_named).map(|marker| marker.entity).collect();
        let mut lines = Vec::new();
        for link in &self.shared.scope.markers.landmarks.links {
            let ends = [link.from, link.to];
            if !ends.iter().all(|&end| is_in_view(document, end)) {
                continue;
            }
            let is_selected = ends.iter().any(|&end| is_selected(document, self.session.selection(), end));
            if (is_selected || named.contains(&link.from))
                && let [Some(from), Some(to)] = ends.map(|end| document.landmark_point(end))
            {
                lines.push(LinkLine { ends: [from, to], is_selected });
            }
            if lines.len() == MAX_LINKS {
                break;
            }
        }
        lines
    }
}
