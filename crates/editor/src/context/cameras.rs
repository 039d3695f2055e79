//! Points the views: framing, and scene cameras.

use anyhow::{Context as _, Result};
use glam::{DVec3, UVec2};
use softbox_document::Key;
use softbox_geometry::{Aabb, CameraFrame};
use softbox_scene as scene;
use softbox_scene::{Camera, Environment, ExtractedScene, Eye};

use super::Context;

/// Where most of a scene is. These are medians, so a huge ground plane does not sway them.
#[derive(Clone, Copy)]
struct Spread {
    middle: DVec3,
    /// How far the middling object reaches from the middle.
    radius: f64,
}

impl Context<'_> {
    /// Works out what a view sees. `played` is the camera of the game that it shows.
    pub(crate) fn aim(&mut self, index: usize, size: UVec2, played: Option<(CameraFrame, softbox_geometry::Lens)>) {
        let document = &self.session.document;
        let fov = self.settings.fov();

        let pane = &mut self.views.panes[index];
        let scene = document.world.resource::<ExtractedScene>().0.bounds();
        let through = pane.through.and_then(|key| Some((key, document.get::<Camera>(key)?)));
        pane.through = through.map(|(key, _)| key);
        let (frame, lens) = through.map_or_else(
            || pane.navigator.camera(fov, &scene),
            |(key, camera)| camera.optics(&self.session.world_matrix(Some(key)), &scene),
        );
        let (frame, lens) = played.unwrap_or((frame, lens));
        pane.eye = Eye::Free(frame, lens);
        pane.frame = frame;
        pane.size = size;
        pane.view = pane.screen.view(frame, lens, size);
    }

    /// Starts from the scene's first camera, or else with everything in view, at a speed that suits the scene.
    pub(crate) fn start_views(&mut self) {
        scene::run_without_drawing(&mut self.session.document.world);
        let spread = self.typical_spread();
        let size = spread.map(|spread| spread.radius);
        self.views.steering.set_scene_size(size.unwrap_or(10.0));
        match self.chosen_camera() {
            Ok(camera) => {
                let navigator = &mut self.views.panes[0].navigator;
                navigator.take_place_of(&CameraFrame::of_matrix(&self.session.world_matrix(Some(camera))));
                if let Some(Spread { middle, radius }) = spread {
                    // Flat views open on the pivot, so it must be in the scene however far off the camera is.
                    let ahead = (navigator.eye - middle).dot(navigator.frame().n);
                    navigator.distance = ahead.max(radius * 0.5);
                }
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

    fn typical_spread(&self) -> Option<Spread> {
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
        let radius = median(&|bounds| bounds.centre().distance(middle) + bounds.radius())?;
        (radius > 0.0).then_some(Spread { middle, radius })
    }

    /// Fits the selection in the views.
    pub fn frame_selection(&mut self) {
        let mesh = self.selected_mesh().map(|(part, matrix)| part.mesh.bounds().transformed(&matrix));
        self.frame(mesh.unwrap_or_else(|| self.session.selection_bounds()));
    }

    /// Fits the whole scene in the views.
    pub fn frame_all(&mut self) {
        let bounds = self.session.document.world.resource::<ExtractedScene>().0.bounds().non_empty();
        self.frame(bounds.unwrap_or(Aabb::from_centre(DVec3::ZERO, DVec3::splat(3.0))));
        let (document, pane) = (&mut self.session.document, &mut self.views.panes[self.views.active]);
        if document.source.is_lone_model() && !pane.navigator.is_orthographic {
            pane.navigator.fit_closely(&mut document.world, self.settings.fov(), pane.rect.aspect_ratio().into());
        }
    }

    /// Fog would blank a flat view, or one from well outside the scene.
    pub(crate) fn hides_fog(&self, index: usize) -> bool {
        let pane = &self.views.panes[index];
        let world = &self.session.document.world;
        let fog = world.resource::<Environment>().fog.as_ref();
        let scene = world.resource::<ExtractedScene>().0.bounds().non_empty();
        let (Some(fog), Some(scene), None) = (fog, scene, pane.through) else { return false };
        let eye = pane.view.frame().eye;
        pane.is_orthographic() || eye.distance(eye.clamp(scene.min, scene.max)) > fog.end / 2.0
    }

    pub(crate) fn frame(&mut self, bounds: Aabb) {
        self.views.stop_looking_through();
        let fov = self.settings.fov();
        let views = &mut self.views;
        for (_, pane) in
            views.panes.iter_mut().enumerate().filter(|(index, _)| views.shows_four || *index == views.active)
        {
            pane.navigator.fit(&bounds, fov, pane.rect.aspect_ratio().into());
        }
    }

    /// The selected camera, or else the scene's first.
    pub(crate) fn chosen_camera(&self) -> Result<Key> {
        let document = &self.session.document;
        let mut keys = self.session.selection().active().into_iter().chain(document.entities().map(|(key, _)| key));
        keys.find(|&key| document.get::<Camera>(key).is_some())
            .context("the scene has no camera: Add > Camera makes one at this view")
    }
}
