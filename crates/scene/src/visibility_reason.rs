//! Answers "Why can't I see it?".

use bevy_ecs::prelude::*;
use rayon::prelude::*;
use softbox_geometry::Frustum;
use softbox_render::Coverage;

use crate::{
    AssetPath, AssetStore, ExtractedScene, Hidden, HiddenInView, Isolation, Rendering, Solid, Solids, Viewport,
    WorldTransform, entity_of, extraction::SHAPES, files_of, object_ids, posed_shapes_of, rough_bounds_of, shapes_of,
};

/// Why an entity shows in a view, or does not.
#[derive(Clone, Debug, PartialEq)]
pub enum VisibilityReason {
    /// It shows.
    Visible {
        /// How many it covers.
        pixels: u64,
    },
    /// With the entity that is marked so: itself, or one above it.
    Hidden(Entity),
    /// The same, for one that is hidden only in the editor's views.
    HiddenInView(Entity),
    /// Others are isolated.
    Isolated,
    /// Its model or texture could not be read.
    MissingFile(AssetPath),
    /// It has nothing to draw.
    NoGeometry,
    /// It carves, and is not drawn.
    Cutter,
    /// Cutters have removed all of it.
    CarvedAway,
    /// Its faces are wholly clear. It is still an obstacle.
    Clear,
    /// It is scaled or shaped to nothing.
    ZeroArea,
    /// With the name of a plane that it is wholly beyond. There is none if it passes a corner.
    OutsideFrustum(Option<&'static str>),
    /// The frustum that culls is not the camera's own.
    FrozenOut,
    /// It is above the cut-away.
    CutAway,
    /// Only the backs of its faces are toward the camera.
    FacingAway,
    /// Its texture is clear wherever it is in view.
    CutOut,
    /// This entity is in front of it.
    Behind(Entity),
    /// It is beyond the fog's end.
    LostInFog,
    /// It covers no pixel's centre.
    SmallerThanAPixel,
}

impl VisibilityReason {
    /// For programs.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Visible { .. } => "visible",
            Self::Hidden(_) => "hidden",
            Self::HiddenInView(_) => "hidden_in_view",
            Self::Isolated => "isolated",
            Self::MissingFile(_) => "missing_file",
            Self::NoGeometry => "no_geometry",
            Self::Cutter => "cutter",
            Self::CarvedAway => "carved_away",
            Self::Clear => "clear",
            Self::ZeroArea => "zero_area",
            Self::OutsideFrustum(_) => "outside_frustum",
            Self::FrozenOut => "frozen_out",
            Self::CutAway => "cut_away",
            Self::FacingAway => "facing_away",
            Self::CutOut => "cut_out",
            Self::Behind(_) => "behind",
            Self::LostInFog => "lost_in_fog",
            Self::SmallerThanAPixel => "smaller_than_a_pixel",
        }
    }

    /// The entity that is to blame.
    pub fn culprit(&self) -> Option<Entity> {
        if let Self::Hidden(entity) | Self::HiddenInView(entity) | Self::Behind(entity) = self {
            Some(*entity)
        } else {
            None
        }
    }

    /// For people. `culprit` is what to call [`Self::culprit`].
    pub fn explain(&self, culprit: &str) -> String {
        match self {
            Self::Visible { pixels: 1 } => "It shows in 1 pixel.".into(),
            Self::Visible { pixels } => format!("It shows in {pixels} pixels."),
            Self::Hidden(_) => format!("{culprit} is hidden, with all that is under it."),
            Self::HiddenInView(_) => format!("{culprit} is hidden in the view, with all that is under it."),
            Self::Isolated => "Other entities are isolated.".into(),
            Self::MissingFile(path) => {
                format!("`{}` cannot be read, so magenta checks stand in for it.", path.as_str())
            }
            Self::NoGeometry => "It has nothing of its own to draw.".into(),
            Self::Cutter => "It is a cutter: it carves its parent and its siblings, and is not drawn.".into(),
            Self::Clear => "Its material is wholly clear. It still stops the player.".into(),
            Self::CarvedAway => "Cutters leave nothing of it.".into(),
            Self::ZeroArea => "It has no area: a scale is 0, or its edges are in line.".into(),
            Self::OutsideFrustum(Some("near")) => "It is behind the camera, or nearer than the near plane.".into(),
            Self::OutsideFrustum(Some(plane)) => format!("It is outside the {plane} plane of the frustum."),
            Self::OutsideFrustum(None) => "It passes outside a corner of the frustum.".into(),
            Self::FrozenOut => "Culling is frozen, and it is outside the frozen frustum.".into(),
            Self::CutAway => "It is above the cut-away.".into(),
            Self::FacingAway => "It faces away from the camera, and its back is not drawn.".into(),
            Self::CutOut => "Its alpha cuts out every pixel of it that is in view.".into(),
            Self::Behind(_) => format!("It is behind {culprit}, or level with it and later in the file."),
            Self::LostInFog => "It is lost in the fog.".into(),
            Self::SmallerThanAPixel => "It is smaller or thinner than a pixel from here, or seen edge on.".into(),
        }
    }
}

/// Why each thing does or does not show in a viewport, as of the last frame. A thing is an entity and those inside its
/// prefab, and goes by the one that comes closest to being seen.
pub fn visibility_reasons(world: &World, viewport: &Viewport, things: &[Vec<Entity>]) -> Vec<VisibilityReason> {
    let mut each = of_entities(world, viewport, &things.concat()).into_iter();
    let closeness = |visibility_reason: &VisibilityReason| match visibility_reason {
        VisibilityReason::NoGeometry => 0,
        VisibilityReason::Cutter
        | VisibilityReason::Hidden(_)
        | VisibilityReason::HiddenInView(_)
        | VisibilityReason::ZeroArea => 1,
        VisibilityReason::OutsideFrustum(_) | VisibilityReason::FrozenOut => 2,
        VisibilityReason::Visible { .. } => 4,
        VisibilityReason::MissingFile(_) => 5,
        _ => 3,
    };
    let closer = |one: VisibilityReason, other: VisibilityReason| match (one, other) {
        (VisibilityReason::Visible { pixels }, VisibilityReason::Visible { pixels: more }) => {
            VisibilityReason::Visible { pixels: pixels + more }
        }
        (one, other) => std::cmp::max_by_key(other, one, closeness),
    };
    things
        .iter()
        .map(|thing| {
            let outer = each
                .by_ref()
                .take(thing.len())
                .filter(|visibility_reason| !matches!(visibility_reason, VisibilityReason::Behind(other) if thing.contains(other)));
            outer.reduce(closer).unwrap_or(VisibilityReason::NoGeometry)
        })
        .collect()
}

fn of_entities(world: &World, viewport: &Viewport, entities: &[Entity]) -> Vec<VisibilityReason> {
    let (render_scene, frustum) = (&world.resource::<ExtractedScene>().0, viewport.frustum());
    let mut hiding = crate::NearestAbove::new(world, |above| above.contains::<Hidden>());
    let mut hiding_in_view = crate::NearestAbove::new(world, |above| above.contains::<HiddenInView>());
    let mut hiders = Vec::new();
    for &entity in entities {
        let in_file = hiding.of(entity).map(VisibilityReason::Hidden);
        hiders.push(in_file.or_else(|| hiding_in_view.of(entity).map(VisibilityReason::HiddenInView)));
    }
    let plain: Vec<_> = entities
        .par_iter()
        .zip(hiders)
        .map(|(&entity, hidden)| hidden.or_else(|| without_drawing(world, &frustum, viewport.frozen.is_some(), entity)))
        .collect();
    let undecided = entities.iter().zip(&plain).filter(|(_, visibility_reason)| visibility_reason.is_none());
    let objects: Vec<_> = undecided.flat_map(|(&entity, _)| object_ids(entity)).collect();
    let query_visibility = world.resource::<Rendering>().0.query_visibility(
        render_scene,
        viewport.view(),
        &viewport.look(world.resource(), world.resource()),
        &objects,
    );
    let mut coverages = query_visibility.chunks(SHAPES as usize);
    let mut by_drawing = |entity| of_coverages(world, viewport, entity, coverages.next().unwrap_or_default());
    entities
        .iter()
        .zip(plain)
        .map(|(&entity, visibility_reason)| visibility_reason.unwrap_or_else(|| by_drawing(entity)))
        .collect()
}

fn without_drawing(world: &World, frustum: &Frustum, is_frozen: bool, entity: Entity) -> Option<VisibilityReason> {
    let (placed, store) =
        (world.get::<WorldTransform>(entity).copied().unwrap_or_default(), world.resource::<AssetStore>());
    let has_area =
        |[a, b, c]: [glam::DVec3; 3]| (b - a).cross(c - a).length() > (b - a).length() * (c - a).length() * 1e-12;
    Some(if world.resource::<Isolation>().0.as_ref().is_some_and(|only| !only.contains(&entity)) {
        VisibilityReason::Isolated
    } else if let Some(path) = files_of(world, entity).find(|path| store.is_missing(path)) {
        VisibilityReason::MissingFile(path.clone())
    } else if world.get::<Solid>(entity).is_some_and(|solid| solid.cut) {
        VisibilityReason::Cutter
    } else if shapes_of(world, entity).next().is_none() {
        match world.resource::<Solids>().get(entity) {
            None => VisibilityReason::NoGeometry,
            Some(solid) if solid.model.is_none() => VisibilityReason::ZeroArea,
            Some(solid) if solid.is_carved_away() => VisibilityReason::CarvedAway,
            Some(_) => VisibilityReason::Clear,
        }
    } else if !posed_shapes_of(world, entity).any(|shape| shape.triangles(placed.matrix).any(has_area)) {
        VisibilityReason::ZeroArea
    } else {
        let plane = Frustum::PLANE_NAMES[frustum.plane_excluding(&rough_bounds_of(world, entity))?];
        if is_frozen { VisibilityReason::FrozenOut } else { VisibilityReason::OutsideFrustum(Some(plane)) }
    })
}

/// An entity with several shapes goes by the one that comes closest to being seen.
fn of_coverages(world: &World, viewport: &Viewport, entity: Entity, coverages: &[Coverage]) -> VisibilityReason {
    let pixels =
        coverages.iter().map(|coverage| if let Coverage::Shown { pixels } = coverage { *pixels } else { 0 }).sum();
    let reason = coverages.iter().find_map(|coverage| match *coverage {
        _ if pixels > 0 => Some(VisibilityReason::Visible { pixels }),
        Coverage::LostInFog => Some(VisibilityReason::LostInFog),
        Coverage::Behind(object) => {
            entity_of(world, object).filter(|&other| other != entity).map(VisibilityReason::Behind)
        }
        Coverage::CutOut => Some(VisibilityReason::CutOut),
        Coverage::FacingAway => Some(VisibilityReason::FacingAway),
        Coverage::CutAway => Some(VisibilityReason::CutAway),
        Coverage::Shown { .. } | Coverage::NoPixel => None,
    });
    reason.unwrap_or_else(|| without_a_pixel(world, viewport, entity))
}

/// Its box reaches into the frustum, which its faces need not.
fn without_a_pixel(world: &World, viewport: &Viewport, entity: Entity) -> VisibilityReason {
    let (view, placed) = (viewport.view(), world.get::<WorldTransform>(entity).copied().unwrap_or_default());
    let (frustum, shapes): (_, Vec<_>) = (view.frustum(), posed_shapes_of(world, entity).collect());
    let triangles = || shapes.iter().flat_map(|shape| shape.triangles(shape.matrix_for(&placed.matrix, view.frame())));
    if triangles().any(|triangle| frustum.touches(triangle)) {
        return VisibilityReason::SmallerThanAPixel;
    }
    let is_beyond = |&plane: &usize| {
        triangles().flatten().all(|at| frustum.planes[plane].dot((at - frustum.origin).extend(1.0)) < 0.0)
    };
    VisibilityReason::OutsideFrustum((0..6).rev().find(is_beyond).map(|plane| Frustum::PLANE_NAMES[plane]))
}
