//! Points the views: framing, fixed directions, and scene cameras.

use anyhow::{Context, Result};
use bevy_ecs::world::World;
use glam::{DVec3, UVec2};
use softbox_document::Key;
use softbox_geometry::{Aabb, CameraFrame};
use softbox_scene::{self as scene, Camera, ExtractedScene, Eye, Pose, Viewport};

use super::{Direction, Editor, Views};

/// Where the views were, to come back to.
pub struct Bookmark([super::navigator::Navigator; 4]);

impl Views {
    pub fn bookmark(&self) -> Bookmark {
        Bookmark(self.view_panes.each_ref().map(|view_pane| view_pane.navigator))
    }

    pub fn return_to(&mut self, Bookmark(navigators): Bookmark) {
        self.view_panes.iter_mut().zip(navigators).for_each(|(view_pane, navigator)| view_pane.navigator = navigator);
        self.wants_framing = false;
    }

    /// The view that shows what the player sees.
    pub(super) fn player_pane(&self) -> usize {
        if self.shows_four { 0 } else { self.active }
    }

    /// A flat view's eye is far outside the scene, so play starts over the middle of what it shows.
    pub fn frame_to_play_from(&self) -> CameraFrame {
        let view_pane = &self.view_panes[self.player_pane()];
        let over_pivot = CameraFrame::looking_along(view_pane.navigator.pivot() + DVec3::Y * 2.0, DVec3::NEG_Z);
        if view_pane.is_orthographic() { over_pivot } else { view_pane.frame }
    }

    pub fn stand_at(&mut self, frame: &CameraFrame) {
        let view_pane = &mut self.view_panes[self.player_pane()];
        view_pane.through = None;
        view_pane.navigator.take_place_of(frame);
    }

    /// Forgets all that belongs to a world that is no longer shown.
    pub fn let_go_of(&mut self, world: &mut World) {
        let viewports = self.view_panes.iter_mut().filter_map(|view_pane| view_pane.viewport.take());
        viewports.chain(self.figure.take()).for_each(|entity| _ = world.despawn(entity));
        (self.probed, self.chosen, self.drag) = (None, None, None);
        self.steering.stop();
    }

    pub fn look(&mut self, flat: Option<Direction>) {
        self.stop_looking_through();
        self.view_panes[self.active].navigator.look(flat);
    }

    /// The editor's camera carries on from where the scene's was.
    pub(super) fn stop_looking_through(&mut self) {
        let view_pane = &mut self.view_panes[self.active];
        if view_pane.through.take().is_some() {
            view_pane.navigator.take_place_of(&view_pane.frame);
        }
    }

    pub fn toggle_four(&mut self) {
        self.shows_four ^= true;
        if !self.shows_four {
            self.active = self.single.unwrap_or(0);
        } else if self.single.replace(self.active).is_none() {
            let first = self.view_panes[0].navigator;
            self.view_panes[1..]
                .iter_mut()
                .for_each(|view_pane| view_pane.navigator.set_pivot(first.pivot(), first.distance));
        }
    }

    /// Has the active view drawn from this pose, even if it is there already.
    pub fn show_pose(&mut self, pose: &Pose, world: &mut World) {
        let view_pane = &mut self.view_panes[self.active];
        view_pane.navigator.take_place_of(&CameraFrame::looking_along(pose.eye, pose.target - pose.eye));
        view_pane.navigator.fov = Some(pose.fov);
        view_pane.viewport.into_iter().for_each(|entity| Viewport::of_mut(world, entity).invalidate());
    }
}

impl Editor {
    /// Works out what a view sees.
    pub(super) fn aim(&mut self, index: usize, size: UVec2) {
        let (document, fov) = (&self.session.document, self.settings.fov());
        let played = self
            .running_session()
            .filter(|_| index == self.views.player_pane())
            .map(|play_session| play_session.play.camera(play_session.turned()));
        let (view_pane, scene) =
            (&mut self.views.view_panes[index], document.world.resource::<ExtractedScene>().0.bounds());
        let through = view_pane.through.and_then(|key| Some((key, document.get::<Camera>(key)?)));
        view_pane.through = through.map(|(key, _)| key);
        let (frame, lens) = through.map_or_else(
            || view_pane.navigator.camera(fov, &scene),
            |(key, camera)| camera.optics(&self.session.world_matrix(Some(key)), &scene),
        );
        let (frame, lens) = played.map_or((frame, lens), |frame| (frame, scene::default_lens(fov, &scene)));
        (view_pane.eye, view_pane.frame, view_pane.size) = (Eye::Free(frame, lens), frame, size);
        view_pane.view = view_pane.screen.view(frame, lens, size);
    }

    /// Starts from the scene's first camera, or else with everything in view, at a speed that suits the scene.
    pub(crate) fn start_views(&mut self) {
        scene::run_without_drawing(&mut self.session.document.world);
        let size = self.typical_size();
        self.views.steering.set_scene_size(size.unwrap_or(10.0));
        match self.chosen_camera() {
            Ok(camera) => {
                let navigator = &mut self.views.view_panes[0].navigator;
                navigator.take_place_of(&CameraFrame::of_matrix(&self.session.world_matrix(Some(camera))));
                navigator.distance = size.map_or(navigator.distance, |size| size * 0.5);
            }
            // From outside, a level that came from a game is only a shell.
            Err(_) if let Some(eye) = self.eye_of_imported_player() => self.views.stand_at(&eye),
            Err(_) => self.views.wants_framing = size.is_some(),
        }
    }

    fn eye_of_imported_player(&self) -> Option<CameraFrame> {
        let document = Some(&self.session.document).filter(|document| document.source.shows_model)?;
        let (key, player) =
            document.entities().find_map(|(key, _)| Some((key, document.get::<scene::Player>(key)?)))?;
        let feet = CameraFrame::of_matrix(&document.world_matrix(Some(key)));
        Some(CameraFrame { eye: feet.eye + DVec3::Y * player.height - feet.n * player.radius, ..feet })
    }

    /// How far the middling object reaches from the middle of the scene. A huge ground plane does not sway that.
    fn typical_size(&self) -> Option<f64> {
        let document = &self.session.document;
        let sample = document.entities().step_by(document.entity_count() / 1000 + 1);
        let boxes: Vec<_> =
            sample.filter_map(|(_, entity)| scene::rough_bounds_of(&document.world, entity).non_empty()).collect();
        let median = |of: &dyn Fn(&Aabb) -> f64| {
            let mut values: Vec<_> = boxes.iter().map(of).collect();
            values.sort_by(f64::total_cmp);
            values.get(values.len() / 2).copied()
        };
        let middle = DVec3::from([0, 1, 2].map(|axis| median(&|bounds| bounds.centre()[axis]).unwrap_or_default()));
        median(&|bounds| bounds.centre().distance(middle) + bounds.radius()).filter(|&size| size > 0.0)
    }

    /// Fits the selection, or everything, in the views.
    pub(crate) fn frame(&mut self, only_selection: bool) {
        let world = &self.session.document.world;
        let bounds = if only_selection {
            let entities = self.session.with_descendants();
            let boxes: Aabb = entities.iter().map(|&entity| scene::rough_bounds_of(world, entity)).collect();
            let origins = || {
                Aabb::around(
                    self.session.topmost().into_iter().map(|key| self.session.world_matrix(Some(key)).translation),
                )
            };
            self.selected_mesh()
                .map(|(part, matrix)| part.mesh.bounds().transformed(&matrix))
                .or(boxes.non_empty())
                .unwrap_or_else(origins)
        } else {
            world
                .resource::<ExtractedScene>()
                .0
                .bounds()
                .non_empty()
                .unwrap_or(Aabb::from_centre(DVec3::ZERO, DVec3::splat(3.0)))
        };
        self.views.stop_looking_through();
        let (fov, views) = (self.settings.fov(), &mut self.views);
        for (_, view_pane) in
            views.view_panes.iter_mut().enumerate().filter(|(index, _)| views.shows_four || *index == views.active)
        {
            view_pane.navigator.fit(&bounds, fov, view_pane.rect.aspect_ratio().into());
        }
    }

    /// The selected camera, or else the scene's first.
    pub(crate) fn chosen_camera(&self) -> Result<Key> {
        let document = &self.session.document;
        let mut keys = self.session.selection().active().into_iter().chain(document.entities().map(|(key, _)| key));
        keys.find(|&key| document.get::<Camera>(key).is_some())
            .context("the scene has no camera: Add > Camera makes one at this view")
    }

    pub(crate) fn toggle_looking_through(&mut self) -> Result<()> {
        let through = if self.views.active().through.is_some() { None } else { Some(self.chosen_camera()?) };
        self.views.view_panes[self.views.active].through = through;
        Ok(())
    }
}
