//! Views of the scene, and the camera, culling and render systems that fill them.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy_ecs::prelude::*;
use glam::{DVec2, DVec3, UVec2};
use softbox_geometry::{CameraFrame, Frustum, Lens};
use softbox_render::{
    Accumulator, DebugView, FrameStats, Hit, ObjectId, Overlay, Picture, Probe, RenderSettings, Renderer, View, Visible,
};

use crate::{AssetStore, Camera, Environment, ExtractedScene, Screen, WorldTransform, entity_of, object_ids};

/// The renderer that all viewports share.
#[derive(Resource, Default)]
pub struct Rendering(pub Renderer);

static PICTURES_DRAWN: AtomicU64 = AtomicU64::new(0);

/// What a viewport looks through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Eye {
    /// A camera that is no entity.
    Free(CameraFrame, Lens),
    /// An entity with a [`Camera`]. If it loses that, the view stays where it was.
    Through(Entity),
}

/// A picture of the scene that each frame brings up to date.
#[derive(Component)]
pub struct Viewport {
    /// What it looks through.
    pub eye: Eye,
    /// In pixels.
    pub size: UVec2,
    /// What is drawn over the picture.
    pub overlay: Overlay,
    /// Nothing above this height is drawn.
    pub cut_height: Option<f64>,
    /// Whether the scene's fog is drawn.
    pub shows_fog: bool,
    /// What the picture shows of the faces.
    pub style: DebugView,
    /// Overrides the scene's.
    pub screen: Option<Screen>,
    /// Culls in place of the camera's own frustum.
    pub frozen: Option<Frustum>,
    /// One colour in place of the scene's background, but not of its fog.
    pub backdrop: Option<u32>,
    /// A changed picture is drawn with a pixel for each this many each way.
    pub resolution_divisor: u32,
    /// Above 1, each frame in which nothing has changed takes a step toward a picture with this many samples.
    pub samples: u32,
    /// Whether such a frame may do anything.
    pub may_settle: bool,
    /// Whether a picture with fewer pixels does without the sun's shadows, if all of them would have to be drawn anew.
    pub may_skip_shadows: bool,
    /// Of the picture that is there.
    shown_divisor: u32,
    accumulator: Accumulator,
    /// How often the picture has changed, other than by settling.
    changes: u64,
    view: View,
    visible: Visible,
    picture: Picture,
    /// The picture before it is enlarged, at a fixed resolution.
    small: Picture,
    stats: FrameStats,
    /// What the picture shows: it is drawn again when one of these changes.
    drawn: Option<(View, RenderSettings, Overlay, u64, Frustum, UVec2)>,
    serial: u64,
}

impl Viewport {
    /// A viewport that draws one sample for each pixel.
    pub fn new(eye: Eye, size: UVec2) -> Self {
        let (overlay, view, visible, picture, stats) = Default::default();
        Self {
            eye,
            size,
            overlay,
            cut_height: None,
            shows_fog: true,
            style: DebugView::Lit,
            screen: None,
            frozen: None,
            backdrop: None,
            resolution_divisor: 1,
            samples: 1,
            may_settle: true,
            may_skip_shadows: false,
            shown_divisor: 1,
            accumulator: Accumulator::default(),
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

    /// Like [`Self::of`], to change it.
    pub fn of_mut(world: &mut World, entity: Entity) -> Mut<'_, Self> {
        world.get_mut(entity).expect("the entity is a viewport")
    }

    /// Has the next frame draw the picture even if nothing changed.
    pub fn invalidate(&mut self) {
        self.drawn = None;
    }

    /// Its own screen settings, or else the scene's.
    pub fn screen(&self, environment: &Environment) -> Screen {
        self.screen.unwrap_or_else(|| environment.screen())
    }

    /// The settings that it is drawn with.
    pub fn look(&self, environment: &Environment, assets: &AssetStore) -> RenderSettings {
        let mut look = RenderSettings {
            cut_height: self.cut_height,
            method: self.screen(environment).method,
            effects: environment.effects(self.screen(environment)),
            ..environment.look_with(assets)
        };
        look.fog.take_if(|_| !self.shows_fog);
        let look = look.in_style(self.style);
        self.backdrop.map_or(look.clone(), |background| RenderSettings { background, sky: None, ..look })
    }

    /// Whether more frames would improve the picture. Pixels that are meant to show, or to be read, are left as they are.
    pub fn is_settling(&self, environment: &Environment) -> bool {
        let is_smoothed =
            self.screen(environment) == Screen::default() && matches!(self.style, DebugView::Lit | DebugView::Unlit);
        self.shown_divisor > 1 || (is_smoothed && self.samples > 1 && self.accumulator.passes_done < self.samples)
    }

    /// The resolution divisor of the picture that is there.
    pub fn shown_divisor(&self) -> u32 {
        self.shown_divisor
    }

    /// How often the picture has changed, other than by settling.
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

    /// What frustum culling left.
    pub fn visible(&self) -> &Visible {
        &self.visible
    }

    /// As of the last frame.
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
    (extracted, environment): (Res<ExtractedScene>, Res<Environment>),
) {
    for mut viewport in &mut viewports {
        let (frame, lens) = match viewport.eye {
            Eye::Free(frame, lens) => (frame, lens),
            Eye::Through(entity) => {
                let Ok((camera, placed)) = cameras.get(entity) else { continue };
                camera.optics(&placed.matrix, &extracted.0.bounds())
            }
        };
        viewport.view = viewport.screen(&environment).view(frame, lens, viewport.size);
    }
}

/// Drops the objects that lie wholly outside one of each viewport's six planes.
pub fn frustum_culling(mut viewports: Query<&mut Viewport>, extracted: Res<ExtractedScene>, rendering: Res<Rendering>) {
    for mut viewport in &mut viewports {
        let frustum = viewport.frustum();
        viewport.visible.cull(&extracted.0, &frustum, rendering.0.simd);
    }
}

/// Draws each viewport whose picture would change, or can still be improved.
pub fn render(
    mut viewports: Query<&mut Viewport>,
    (extracted, environment): (Res<ExtractedScene>, Res<Environment>),
    assets: Res<AssetStore>,
    mut rendering: ResMut<Rendering>,
) {
    for viewport in &mut viewports {
        let (look, frustum, screen) =
            (viewport.look(&environment, &assets), viewport.frustum(), viewport.screen(&environment));
        let (viewport, render_scene) = (viewport.into_inner(), &extracted.0);
        let wanted = Some((
            viewport.view.clone(),
            look.clone(),
            viewport.overlay.clone(),
            render_scene.revision(),
            frustum,
            viewport.size,
        ));
        if viewport.drawn != wanted {
            (viewport.drawn, viewport.changes, viewport.accumulator.passes_done) = (wanted, viewport.changes + 1, 0);
            viewport.draw(&mut rendering.0, render_scene, &look, screen, viewport.resolution_divisor);
        } else if !viewport.may_settle || !viewport.is_settling(&environment) {
            continue;
        } else if viewport.shown_divisor > 1 {
            viewport.draw(&mut rendering.0, render_scene, &look, screen, 1);
        } else {
            let Viewport { accumulator, view, visible, overlay, samples, picture, .. } = viewport;
            accumulator.add_pass(&mut rendering.0, render_scene, (view, visible), (&look, overlay), *samples, picture);
            if accumulator.passes_done < *samples {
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
        render_scene: &softbox_render::RenderScene,
        look: &RenderSettings,
        screen: Screen,
        resolution_divisor: u32,
    ) {
        let mut look = look.clone();
        if self.may_skip_shadows && resolution_divisor > 1 && screen.resolution.is_none() {
            look.sun.shadows &= render_scene.has_drawn_shadows();
        }
        let look = &look;
        let Self { size, overlay, view, visible, picture, small, .. } = self;
        let mut draw = |view: &View, picture: &mut Picture| {
            self.stats = renderer.draw(render_scene, (view, visible), (look, overlay), picture)
        };
        self.shown_divisor = 1;
        if screen.resolution.is_some() && view.size().cmplt(*size).any() {
            draw(view, small);
            picture.enlarge(small, screen.fit(*size).1, *size);
        } else if resolution_divisor > 1 {
            draw(&view.resampled(view.size().map(|side| side.div_ceil(resolution_divisor)), DVec2::ZERO), small);
            picture.stretch(small, resolution_divisor, view.size());
            self.shown_divisor = resolution_divisor;
        } else {
            draw(view, picture);
        }
    }
}

/// How a drawn pixel of a viewport got its colour, as of the last frame.
pub fn probe(world: &mut World, viewport: Entity, pixel: UVec2) -> Option<Probe> {
    world.resource_scope(|world, mut rendering: Mut<Rendering>| {
        let (render_scene, viewport) = (&world.resource::<ExtractedScene>().0, Viewport::of(world, viewport));
        rendering.0.probe(
            render_scene,
            (&viewport.view, &viewport.visible),
            &viewport.look(world.resource(), world.resource()),
            pixel,
        )
    })
}

/// All of the scene but these entities, for [`pick`].
pub fn all_but(world: &World, ignored: &[Entity]) -> Visible {
    let (render_scene, mut visible) = (&world.resource::<ExtractedScene>().0, Visible::default());
    ignored.iter().flat_map(|&entity| object_ids(entity)).for_each(|id: ObjectId| visible.leave_out(render_scene, id));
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
        let (render_scene, look) = (
            &world.resource::<ExtractedScene>().0,
            RenderSettings { cut_height, ..world.resource::<Environment>().look() },
        );
        let hit = rendering.0.pick(render_scene, (view, among), &look, pixel)?;
        Some((entity_of(world, hit.object)?, hit))
    })
}

/// An entity under the pointer in a drawing, which has edges and no faces.
#[derive(Clone, Copy, Debug)]
pub struct EdgePick {
    /// The entity.
    pub entity: Entity,
    /// For a model, the index of the part.
    pub part: Option<u32>,
    /// In the world: under the pointer, and as far away as the entity is there.
    pub point: DVec3,
    /// Whether one of its edges is within reach. If not, its outline is round the pointer.
    pub is_on_edge: bool,
}

/// Everything at a place in a drawing, in the order of [`Renderer::pick_by_edges`].
pub fn pick_by_edges(world: &World, view: &View, cut_height: Option<f64>, place: DVec2, reach: f64) -> Vec<EdgePick> {
    let render_scene = &world.resource::<ExtractedScene>().0;
    let mut picks = Vec::new();
    for hit in world.resource::<Rendering>().0.pick_by_edges(render_scene, view, cut_height, place, reach) {
        if let Some(entity) = entity_of(world, hit.object) {
            picks.push(EdgePick { entity, part: hit.part, point: hit.point, is_on_edge: hit.is_on_edge });
        }
    }
    picks
}
