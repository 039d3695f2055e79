//! Finished pictures, to be saved.

use bevy_ecs::prelude::*;
use glam::DVec3;
use softbox_geometry::{Aabb, CameraFrame, Lens};
use softbox_render::{DebugView, Image, Line, Picture};

use crate::{ExtractedScene, Eye, Rank, Viewport, WorldTransform, posed_shapes_of, run_frame};

/// The number of samples that a picture has unless it is told otherwise.
pub const USUAL_SAMPLES: u32 = 16;

/// Draws a viewport until it has settled. Alpha comes from how much a white backdrop shows, against a black one.
pub fn photograph(world: &mut World, viewport: Entity, is_transparent: bool) -> Image {
    let mut shoot = |backdrop: Option<u32>| {
        Viewport::of_mut(world, viewport).backdrop = backdrop;
        run_frame(world);
        while Viewport::of(world, viewport).is_settling(world.resource()) {
            run_frame(world);
        }
        Viewport::of(world, viewport).picture().clone()
    };
    let (first, second) = (shoot(is_transparent.then_some(0)), is_transparent.then(|| shoot(Some(0xff_ffff))));
    develop(&first, second.as_ref())
}

/// Makes an image of a picture. With the same view on white too, the first must be on black, and the two give the alpha.
pub fn develop(first: &Picture, second: Option<&Picture>) -> Image {
    let pixels = first.pixels().iter().zip(second.unwrap_or(first).pixels()).map(|(&on_black, &on_white)| {
        let [_, red, green, blue] = on_black.to_be_bytes().map(u32::from);
        let alpha = 255 - (on_white >> 8 & 0xff).saturating_sub(green);
        // A glow covers the backdrop in its own colours only. Rounding alone may put a level one above the alpha.
        let alpha = alpha.max(red.max(blue).saturating_sub(1));
        [red, green, blue]
            .into_iter()
            .fold(alpha, |packed, level| packed << 8 | ((level * 255 + alpha / 2) / alpha.max(1)).min(255))
    });
    Image::new(first.size().x, first.size().y, pixels.collect())
}

/// Makes a viewport a plan: all that is under `height` from straight above, with −Z at the top and lines where it is cut.
/// Set its style first.
pub fn make_plan(world: &mut World, viewport: Entity, height: f64) {
    let bounds =
        world.resource::<ExtractedScene>().0.bounds().non_empty().unwrap_or(Aabb::from_centre(DVec3::ZERO, DVec3::ONE));
    // The renderer outlines the cuts of a drawing itself.
    let is_drawing = Viewport::of(world, viewport).style == DebugView::Edges;
    let mut lines = if is_drawing { Vec::new() } else { lines_of_cut(world, height) };
    let mut viewport = Viewport::of_mut(world, viewport);
    let size = viewport.size.as_dvec2();
    let top = bounds.max.y.max(height) + 1.0;
    let frame = CameraFrame { eye: bounds.centre().with_y(top), u: DVec3::X, v: DVec3::NEG_Z, n: DVec3::Y };
    let shown = (bounds.size().z.max(bounds.size().x * size.y / size.x) * 1.05).max(1e-3);
    // From far away, many lines come to the same dot.
    let mut drawn = foldhash::HashSet::default();
    lines.retain(|line| drawn.insert(line.ends.map(|end| (end * size.y / shown * 2.0).round().as_ivec3())));
    // Each line is drawn as a bundle, three pixels wide.
    let shifts = [DVec3::ZERO, DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z].map(|way| way * shown / size.y);
    viewport.overlay.lines = lines
        .into_iter()
        .flat_map(|line| shifts.map(|shift| Line { ends: line.ends.map(|end| end + shift), ..line }))
        .collect();
    viewport.eye = Eye::Free(frame, Lens::Orthographic { height: shown, near: 0.0, far: top - bounds.min.y + 1.0 });
    viewport.cut_height = Some(height);
    viewport.shows_fog = false;
}

/// Where the level plane at `height` passes through triangles.
fn lines_of_cut(world: &mut World, height: f64) -> Vec<Line> {
    let mut lines = Vec::new();
    // Where lines overlap, their order shows in the picture.
    let mut query = world.query::<(Entity, &WorldTransform, Option<&Rank>)>();
    let mut drawn: Vec<_> = query.iter(world).filter(|(_, placed, _)| !placed.hidden).collect();
    drawn.sort_by_key(|&(entity, _, rank)| (rank, entity.index_u32()));
    for (entity, placed, _) in drawn {
        let reach = crate::rough_bounds_of(world, entity);
        if !(reach.min.y..reach.max.y).contains(&height) {
            continue;
        }
        for shape in posed_shapes_of(world, entity) {
            lines.extend(shape.triangles(placed.matrix).filter_map(|[a, b, c]| {
                let crossing = |[from, to]: [DVec3; 2]| {
                    ((from.y > height) != (to.y > height)).then(|| from.lerp(to, (height - from.y) / (to.y - from.y)))
                };
                let mut ends = [[a, b], [b, c], [c, a]].into_iter().filter_map(crossing);
                Some(Line::solid([ends.next()?, ends.next()?], 0x10141c))
            }));
        }
    }
    lines
}
