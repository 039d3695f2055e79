//! Views of the scene, and the camera, culling and render systems that fill them.

use bevy_ecs::prelude::*;
use glam::UVec2;

use super::{Camera, Environment, Staged, WorldTransform};
use crate::{
    geometry::{CameraFrame, Lens},
    raster::{FrameStats, Look, Picture, Renderer, View, Visible},
};

/// The renderer that all viewports share.
#[derive(Resource, Default)]
pub struct Rendering(pub Renderer);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Eye {
    Free(CameraFrame, Lens),
    /// An entity with a [`Camera`]. If it loses that, the view stays where it was.
    Through(Entity),
}

/// A picture of the scene that each frame brings up to date.
#[derive(Component)]
pub struct Viewport {
    pub eye: Eye,
    pub size: UVec2,
    view: View,
    visible: Visible,
    picture: Picture,
    stats: FrameStats,
    /// What the picture shows: it is drawn again when one of these changes.
    drawn: Option<(View, Look, u64)>,
    times_drawn: u64,
}

impl Viewport {
    pub fn new(eye: Eye, size: UVec2) -> Self {
        let (view, visible, picture, stats) = Default::default();
        Self { eye, size, view, visible, picture, stats, drawn: None, times_drawn: 0 }
    }

    /// # Panics
    /// If the entity has no viewport, as does [`Self::of_mut`].
    pub fn of(world: &World, entity: Entity) -> &Self {
        world.get(entity).expect("the entity is a viewport")
    }

    pub fn of_mut(world: &mut World, entity: Entity) -> Mut<'_, Self> {
        world.get_mut(entity).expect("the entity is a viewport")
    }

    /// Has the next frame draw the picture even if nothing changed.
    pub fn invalidate(&mut self) {
        self.drawn = None;
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn visible(&self) -> &Visible {
        &self.visible
    }

    pub fn picture(&self) -> &Picture {
        &self.picture
    }

    /// Of the last time that it was drawn.
    pub fn stats(&self) -> &FrameStats {
        &self.stats
    }

    pub fn times_drawn(&self) -> u64 {
        self.times_drawn
    }
}

/// Makes each viewport's camera orthonormal, so that [`View`] gets the world-to-camera matrix by transposition.
pub fn cameras(mut viewports: Query<&mut Viewport>, cameras: Query<(&Camera, &WorldTransform)>, staged: Res<Staged>) {
    for mut viewport in &mut viewports {
        let (frame, lens) = match viewport.eye {
            Eye::Free(frame, lens) => (frame, lens),
            Eye::Through(entity) => {
                let Ok((camera, placed)) = cameras.get(entity) else { continue };
                let frame = CameraFrame::of_matrix(&placed.matrix);
                (frame, camera.lens(frame.eye, &staged.0.bounds()))
            }
        };
        viewport.view = View::through(frame, lens, viewport.size);
    }
}

/// Drops the objects that lie wholly outside one of each viewport's six planes.
pub fn frustum_culling(mut viewports: Query<&mut Viewport>, staged: Res<Staged>, rendering: Res<Rendering>) {
    for viewport in &mut viewports {
        let Viewport { view, visible, .. } = viewport.into_inner();
        visible.cull(&staged.0, &view.frustum(), rendering.0.simd);
    }
}

pub fn render(
    mut viewports: Query<&mut Viewport>,
    (staged, environment): (Res<Staged>, Res<Environment>),
    mut rendering: ResMut<Rendering>,
) {
    let look = environment.look();
    for viewport in &mut viewports {
        let Viewport { view, visible, picture, stats, drawn, times_drawn, .. } = viewport.into_inner();
        let wanted = Some((view.clone(), look.clone(), staged.0.revision()));
        if *drawn != wanted {
            *stats = rendering.0.draw(&staged.0, (view, visible), &look, picture.resized_rows(view.size()));
            *drawn = wanted;
            *times_drawn += 1;
        }
    }
}
