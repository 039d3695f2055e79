//! Views of the scene, and the camera, culling and render systems that fill them.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy_ecs::prelude::*;
use glam::UVec2;
use softbox_geometry::{CameraFrame, Frustum, Lens};
use softbox_render::{
    FrameStats, Hit, Look, ObjectId, Overlay, Picture, Probe, Refinement, Renderer, Style, View, Visible,
};

use crate::{Camera, Environment, Screen, Staged, WorldTransform, entity_of, object_ids};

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
    pub style: Style,
    /// Overrides the scene's.
    pub screen: Option<Screen>,
    /// Culls in place of the camera's own frustum.
    pub frozen: Option<Frustum>,
    /// One colour in place of the scene's background, but not of its fog.
    pub backdrop: Option<u32>,
    /// A changed picture is drawn with a pixel for each this many each way.
    pub coarseness: u32,
    /// Above 1, each frame in which nothing has changed takes a step toward a picture with this many samples.
    pub samples: u32,
    /// Whether such a frame may do anything.
    pub may_settle: bool,
    /// Of the picture that is there.
    shown_coarseness: u32,
    refinement: Refinement,
    /// How often the picture has changed, other than by settling.
    changes: u64,
    view: View,
    visible: Visible,
    picture: Picture,
    /// The picture before it is enlarged, at a fixed resolution.
    small: Picture,
    stats: FrameStats,
    /// What the picture shows: it is drawn again when one of these changes.
    drawn: Option<(View, Look, Overlay, u64, Frustum, UVec2)>,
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
            style: Style::Lit,
            screen: None,
            frozen: None,
            backdrop: None,
            coarseness: 1,
            samples: 1,
            may_settle: true,
            shown_coarseness: 1,
            refinement: Refinement::default(),
            changes: 0,
            small: Picture::default(),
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

    pub fn screen(&self, environment: &Environment) -> Screen {
        self.screen.unwrap_or_else(|| environment.screen())
    }

    pub fn look(&self, environment: &Environment) -> Look {
        let mut look =
            Look { cut_height: self.cut_height, method: self.screen(environment).method, ..environment.look() };
        look.fog.take_if(|_| !self.shows_fog);
        let look = look.in_style(self.style);
        self.backdrop.map_or(look.clone(), |background| Look { background, sky: None, ..look })
    }

    /// Whether more frames would improve the picture. Pixels that are meant to show, or to be read, are left as they are.
    pub fn is_settling(&self, environment: &Environment) -> bool {
        let is_smoothed =
            self.screen(environment) == Screen::default() && matches!(self.style, Style::Lit | Style::Unlit);
        self.shown_coarseness > 1 || (is_smoothed && self.samples > 1 && self.refinement.passes_done < self.samples)
    }

    pub fn shown_coarseness(&self) -> u32 {
        self.shown_coarseness
    }

    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// The one that culls.
    pub fn frustum(&self) -> Frustum {
        self.frozen.unwrap_or_else(|| self.view.frustum())
    }

    /// Its size is the one that is drawn, before any enlarging.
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
pub fn cameras(
    mut viewports: Query<&mut Viewport>,
    cameras: Query<(&Camera, &WorldTransform)>,
    (staged, environment): (Res<Staged>, Res<Environment>),
) {
    for mut viewport in &mut viewports {
        let (frame, lens) = match viewport.eye {
            Eye::Free(frame, lens) => (frame, lens),
            Eye::Through(entity) => {
                let Ok((camera, placed)) = cameras.get(entity) else { continue };
                camera.optics(&placed.matrix, &staged.0.bounds())
            }
        };
        viewport.view = viewport.screen(&environment).view(frame, lens, viewport.size);
    }
}

/// Drops the objects that lie wholly outside one of each viewport's six planes.
pub fn frustum_culling(mut viewports: Query<&mut Viewport>, staged: Res<Staged>, rendering: Res<Rendering>) {
    for mut viewport in &mut viewports {
        let frustum = viewport.frustum();
        viewport.visible.cull(&staged.0, &frustum, rendering.0.simd);
    }
}

pub fn render(
    mut viewports: Query<&mut Viewport>,
    (staged, environment): (Res<Staged>, Res<Environment>),
    mut rendering: ResMut<Rendering>,
) {
    for viewport in &mut viewports {
        let (look, frustum, screen) = (viewport.look(&environment), viewport.frustum(), viewport.screen(&environment));
        let (viewport, stage) = (viewport.into_inner(), &staged.0);
        let wanted = Some((
            viewport.view.clone(),
            look.clone(),
            viewport.overlay.clone(),
            stage.revision(),
            frustum,
            viewport.size,
        ));
        if viewport.drawn != wanted {
            (viewport.drawn, viewport.changes, viewport.refinement.passes_done) = (wanted, viewport.changes + 1, 0);
            viewport.draw(&mut rendering.0, stage, &look, screen, viewport.coarseness);
        } else if !viewport.may_settle || !viewport.is_settling(&environment) {
            continue;
        } else if viewport.shown_coarseness > 1 {
            viewport.draw(&mut rendering.0, stage, &look, screen, 1);
        } else {
            let Viewport { refinement, view, visible, overlay, samples, picture, .. } = viewport;
            refinement.add_pass(&mut rendering.0, stage, (view, visible), (&look, overlay), *samples, picture);
            if refinement.passes_done < *samples {
                continue;
            }
        }
        viewport.serial = PICTURES_DRAWN.fetch_add(1, Ordering::Relaxed) + 1;
    }
}

impl Viewport {
    fn draw(
        &mut self,
        renderer: &mut Renderer,
        stage: &softbox_render::Stage,
        look: &Look,
        screen: Screen,
        coarseness: u32,
    ) {
        let Self { size, overlay, view, visible, picture, small, .. } = self;
        let mut draw = |view: &View, picture: &mut Picture| {
            self.stats = renderer.draw(stage, (view, visible), (look, overlay), picture)
        };
        self.shown_coarseness = 1;
        if screen.resolution.is_some() && view.size().cmplt(*size).any() {
            draw(view, small);
            picture.enlarge(small, screen.fit(*size).1, *size);
        } else if coarseness > 1 {
            draw(&view.resampled(view.size().map(|side| side.div_ceil(coarseness)), glam::DVec2::ZERO), small);
            picture.stretch(small, coarseness, view.size());
            self.shown_coarseness = coarseness;
        } else {
            draw(view, picture);
        }
    }
}

/// How a drawn pixel of a viewport got its colour, as of the last frame.
pub fn probe(world: &mut World, viewport: Entity, pixel: UVec2) -> Option<Probe> {
    world.resource_scope(|world, mut rendering: Mut<Rendering>| {
        let (stage, viewport) = (&world.resource::<Staged>().0, Viewport::of(world, viewport));
        rendering.0.probe(stage, (&viewport.view, &viewport.visible), &viewport.look(world.resource()), pixel)
    })
}

/// All of the scene but these entities, for [`pick`].
pub fn all_but(world: &World, ignored: &[Entity]) -> Visible {
    let (stage, mut visible) = (&world.resource::<Staged>().0, Visible::default());
    ignored.iter().flat_map(|&entity| object_ids(entity)).for_each(|id: ObjectId| visible.leave_out(stage, id));
    visible
}

/// The entity at a pixel of a view, looking past what is above `cut_height`.
pub fn pick(
    world: &mut World,
    view: &View,
    pixel: UVec2,
    cut_height: Option<f64>,
    among: &Visible,
) -> Option<(Entity, Hit)> {
    world.resource_scope(|world, mut rendering: Mut<Rendering>| {
        let (stage, look) =
            (&world.resource::<Staged>().0, Look { cut_height, ..world.resource::<Environment>().look() });
        let hit = rendering.0.pick(stage, (view, among), &look, pixel)?;
        Some((entity_of(world, hit.object)?, hit))
    })
}
