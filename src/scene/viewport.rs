//! Views of the scene, and the camera, culling and render systems that fill them.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy_ecs::prelude::*;
use glam::UVec2;

use super::{Camera, Environment, Staged, WorldTransform, entity_of, object_ids};
use crate::{
    geometry::{CameraFrame, Lens},
    raster::{FrameStats, Hit, Look, ObjectId, Overlay, Picture, Renderer, View, Visible},
};

/// The renderer that all viewports share.
#[derive(Resource, Default)]
pub struct Rendering(pub Renderer);

static PICTURES_DRAWN: AtomicU64 = AtomicU64::new(0);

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
    pub overlay: Overlay,
    /// Nothing above this height is drawn.
    pub cut_height: Option<f64>,
    pub shows_fog: bool,
    view: View,
    visible: Visible,
    picture: Picture,
    stats: FrameStats,
    /// What the picture shows: it is drawn again when one of these changes.
    drawn: Option<(View, Look, Overlay, u64)>,
    serial: u64,
}

impl Viewport {
    pub fn new(eye: Eye, size: UVec2) -> Self {
        let (overlay, view, visible, picture, stats) = Default::default();
        Self {
            eye,
            size,
            overlay,
            cut_height: None,
            shows_fog: true,
            view,
            visible,
            picture,
            stats,
            drawn: None,
            serial: 0,
        }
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

    /// Differs for every picture that has been drawn.
    pub fn serial(&self) -> u64 {
        self.serial
    }
}

/// Makes each viewport's camera orthonormal, so that [`View`] gets the world-to-camera matrix by transposition.
pub fn cameras(mut viewports: Query<&mut Viewport>, cameras: Query<(&Camera, &WorldTransform)>, staged: Res<Staged>) {
    for mut viewport in &mut viewports {
        let (frame, lens) = match viewport.eye {
            Eye::Free(frame, lens) => (frame, lens),
            Eye::Through(entity) => {
                let Ok((camera, placed)) = cameras.get(entity) else { continue };
                camera.optics(&placed.matrix, &staged.0.bounds())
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
    for viewport in &mut viewports {
        let Viewport { overlay, cut_height, shows_fog, view, visible, picture, stats, drawn, serial, .. } =
            viewport.into_inner();
        let mut look = Look { cut_height: *cut_height, ..environment.look() };
        look.fog.take_if(|_| !*shows_fog);
        let wanted = Some((view.clone(), look.clone(), overlay.clone(), staged.0.revision()));
        if *drawn != wanted {
            *stats = rendering.0.draw(&staged.0, (view, visible), (&look, overlay), picture);
            *drawn = wanted;
            *serial = PICTURES_DRAWN.fetch_add(1, Ordering::Relaxed) + 1;
        }
    }
}

/// The entity at a pixel of a view, looking past those in `ignored` and what is above `cut_height`.
pub fn pick(
    world: &mut World,
    view: &View,
    pixel: UVec2,
    cut_height: Option<f64>,
    ignored: &[Entity],
) -> Option<(Entity, Hit)> {
    world.resource_scope(|world, mut rendering: Mut<Rendering>| {
        let (stage, look) =
            (&world.resource::<Staged>().0, Look { cut_height, ..world.resource::<Environment>().look() });
        let mut visible = Visible::default();
        ignored.iter().flat_map(|&entity| object_ids(entity)).for_each(|id: ObjectId| visible.leave_out(stage, id));
        let hit = rendering.0.pick(stage, (view, &visible), &look, pixel)?;
        Some((entity_of(world, hit.object)?, hit))
    })
}
