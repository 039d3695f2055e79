//! Chooses which edges a picture shows, and has each tile draw its own.

use glam::{DAffine3, Vec4};

use super::{
    ink::{DepthBias, Fade, Ink, Pen, Stroke},
    mesh::EdgeMesh,
    mesh::EdgePacket,
    outline::{Outline, Placed, section_height},
    search::{FoundObject, Search},
    solid::SolidRole,
};
use crate::{
    DebugView, Highlight, Overlay, RenderScene, RenderSettings, SolidEdges, View, post_processing::overlay::TileBins,
    scene::model_instance::ShownModel, simd::lanes::*, tile::Tile, visibility::placement::to_tile,
};

/// In pixels. A drawing has a small rectangle in place of an object that is smaller than this.
const MAX_SPECK: f32 = 6.0;
/// In pixels. Over faces, a smaller solid has no edges, and one of twice the size has them at full strength.
const MIN_EDGED: f32 = 8.0;
/// In a scene of more objects than this, so many small ones can be in view that the size above grows, up to fourfold.
const CROWDED_SCENE: f32 = 6_000.0;
/// A larger highlight does not show through walls. It would be a blur, and nothing could be culled.
const MAX_SEEN_THROUGH: usize = 16_384;

const EDGE_OPACITY: f32 = 0.5;
const CUTTER_OPACITY: f32 = 0.8;
const SEEN_THROUGH_OPACITY: f32 = 0.38;

/// What all the tiles of a picture with edges share.
pub struct EdgePass<'a> {
    /// Whether the picture is edges alone.
    is_drawing: bool,
    shown: SolidEdges,
    /// [`MIN_EDGED`], for this scene.
    min_edged: f32,
    fade: Fade,
    bias: DepthBias,
    section_height: Option<f64>,
    highlight: Option<&'a Highlight>,
    /// Whether the highlighted objects are in `listed`, and not left to the search.
    is_highlight_listed: bool,
    /// Highlighted outlines that a search would miss, as they may be behind walls or not in the render scene.
    listed: TileBins<Outline<'a>>,
}

impl<'a> EdgePass<'a> {
    /// None if the picture has no edges.
    pub fn new(scene: &'a RenderScene, view: &View, settings: &RenderSettings, overlay: &'a Overlay) -> Option<Self> {
        let is_drawing = settings.style == DebugView::Edges;
        let highlight = overlay.highlight.as_ref();
        if !is_drawing && overlay.edges == SolidEdges::None && highlight.is_none() {
            return None;
        }
        let is_highlight_listed = !is_drawing && highlight.is_some_and(|it| it.objects.len() <= MAX_SEEN_THROUGH);
        let mut outlines = Vec::new();
        if let Some(highlight) = highlight {
            if is_highlight_listed {
                let objects = highlight.objects.iter().filter_map(|id| scene.placed(id, view.frame()));
                outlines.extend(objects.filter_map(|placed| highlighted_outline(highlight, placed)));
            }
            for unseen in &highlight.unseen {
                let at_rest = ShownModel { model: &unseen.model, posed: None };
                outlines.push(Placed::Model(at_rest, unseen.to_world).outline());
            }
        }
        let frustum = view.frustum();
        outlines.retain(|outline| outline.bounds().non_empty().is_some_and(|bounds| !frustum.excludes(&bounds)));
        let fade = match overlay.edges {
            SolidEdges::All { fade_distance } => Fade::over(fade_distance, view),
            SolidEdges::None | SolidEdges::Cutters => Fade::NONE,
        };
        Some(Self {
            is_drawing,
            shown: overlay.edges,
            min_edged: MIN_EDGED * (scene.object_count() as f32 / CROWDED_SCENE).sqrt().clamp(1.0, 4.0),
            fade,
            bias: DepthBias::new(view),
            section_height: settings.cut_height.map(section_height),
            highlight,
            is_highlight_listed,
            listed: TileBins::new(outlines, view, |outline| view.area_of(&outline.bounds())),
        })
    }

    fn is_highlighted(&self, object: &FoundObject) -> bool {
        self.highlight.is_some_and(|highlight| highlight.objects.contains(object.id))
    }

    /// Whether it may draw anything in the tile at `origin`.
    pub fn may_reach(&self, origin: glam::UVec2) -> bool {
        self.needs_search() || self.listed.in_tile(origin).next().is_some()
    }

    /// Whether the tiles need to look through the render scene.
    fn needs_search(&self) -> bool {
        self.is_drawing || self.shown != SolidEdges::None || (self.highlight.is_some() && !self.is_highlight_listed)
    }

    /// None if the object has no edges over the faces of a picture.
    fn pen_over_faces(&self, object: &FoundObject) -> Option<Pen> {
        let strength = (object.place.extent() / self.min_edged - 1.0).min(1.0);
        if self.is_highlighted(object) {
            return (!self.is_highlight_listed).then_some(Pen {
                opacity: strength,
                is_bold: false,
                ..Pen::opaque(Ink::Selected)
            });
        }
        let solid = object.solid.filter(|solid| solid.has_drawn_faces())?;
        let (ink, opacity) = match (solid.role(), self.shown) {
            (SolidRole::Solid, SolidEdges::All { .. }) => (Ink::Contrast, EDGE_OPACITY),
            (SolidRole::Cutter, SolidEdges::All { .. } | SolidEdges::Cutters) => (Ink::Cutter, CUTTER_OPACITY),
            _ => return None,
        };
        Some(Pen { opacity: opacity * strength, fade: self.fade, ..Pen::opaque(ink) })
    }
}

/// Of the highlighted part, or else of all of the object.
fn highlighted_outline<'a>(highlight: &Highlight, placed: Placed<'a>) -> Option<Outline<'a>> {
    match highlight.part {
        Some(part) => placed.outline_of_part(part),
        None => Some(placed.outline()),
    }
}

fn ink_in_drawing(object: &FoundObject) -> Ink {
    match object.solid {
        None => Ink::Model,
        Some(solid) if solid.role() == SolidRole::Cutter => Ink::Cutter,
        Some(solid) if solid.has_drawn_faces() => Ink::Solid,
        Some(_) => Ink::Clear,
    }
}

impl Tile<'_> {
    /// Draws the tile's edges over `rows`, which are its part of the picture.
    #[simd]
    pub fn draw_edges<S: Simd>(&mut self, s: S, pass: &EdgePass, rows: &mut [&mut [u32]]) {
        if !pass.may_reach(self.origin) {
            return;
        }
        self.scratch.ink.start(self.size);
        if pass.needs_search() {
            let mut search = Search::new(self.job.view, self.origin, self.size);
            search.heights = f64::NEG_INFINITY..=pass.section_height.unwrap_or(f64::INFINITY);
            if !pass.is_drawing {
                search.min_extent = pass.min_edged;
                search.min_reversed_depth = pass.fade.gone_at;
                search.occluders = Some(&mut self.scratch.depth);
            }
            for object in search.objects(s, self.job.render_scene, self.job.visible) {
                if pass.is_drawing {
                    self.draw_in_drawing(s, pass, &object);
                } else if let Some(pen) = pass.pen_over_faces(&object)
                    && let Some(placed) = self.job.render_scene.placed(object.id, self.job.view.frame())
                {
                    let outline = placed.outline();
                    // Lines along a smooth column would make it look fluted.
                    let is_shaded_smooth = self.job.settings.is_physically_based();
                    let mesh = match outline.solid {
                        Some(solid) if is_shaded_smooth && solid.role() == SolidRole::Solid => solid.creases(),
                        _ => outline.edges(),
                    };
                    self.draw_edge_mesh(s, pass, &outline, mesh, pen);
                }
            }
        }
        let pen = Pen { hidden_opacity: SEEN_THROUGH_OPACITY, ..Pen::opaque(Ink::Selected) };
        for outline in pass.listed.in_tile(self.origin) {
            self.draw_outline(s, pass, outline, pen);
        }
        self.scratch.ink.finish(rows, pass.highlight.map_or(0, |highlight| highlight.color));
    }

    /// Draws an object in a picture that has no faces.
    #[inline(always)]
    fn draw_in_drawing<S: Simd>(&mut self, s: S, pass: &EdgePass, object: &FoundObject) {
        let is_highlighted = pass.is_highlighted(object);
        let ink = if is_highlighted { Ink::Selected } else { ink_in_drawing(object) };
        if object.place.extent() < MAX_SPECK {
            return self.scratch.ink.draw_speck(object.place.middle, object.place.half_size, ink);
        }
        let Some(placed) = self.job.render_scene.placed(object.id, self.job.view.frame()) else { return };
        let Placed::Model(shown, to_world) = placed else {
            return self.draw_outline(s, pass, &placed.outline(), Pen::opaque(ink));
        };
        if placed.part_count() < 2 {
            return self.draw_outline(s, pass, &placed.outline(), Pen::opaque(ink));
        }
        let only_part = pass.highlight.and_then(|highlight| highlight.part);
        for found in Search::new(self.job.view, self.origin, self.size).items(s, shown.part_tree(), &to_world) {
            let part = shown.model.part_tree().part_of_item[found.item as usize];
            let ink = if only_part.is_some_and(|only| only != part) { Ink::Model } else { ink };
            if let Some(outline) = placed.outline_of_part(part) {
                self.draw_outline(s, pass, &outline, Pen::opaque(ink));
            }
        }
    }

    #[inline(always)]
    fn draw_outline<S: Simd>(&mut self, s: S, pass: &EdgePass, outline: &Outline, pen: Pen) {
        self.draw_edge_mesh(s, pass, outline, outline.edges(), pen);
    }

    #[simd]
    fn draw_edge_mesh<S: Simd>(&mut self, s: S, pass: &EdgePass, outline: &Outline, mesh: &EdgeMesh, pen: Pen) {
        let to_world = outline.to_world * DAffine3::from_translation(mesh.origin);
        let under = |height: f64| (-to_world.matrix3.row(1)).extend(height - to_world.translation.y).as_vec4();
        let mut stroke = Stroke {
            rows: to_tile(self.job.view, self.origin, &to_world),
            under_cut: pass.section_height.map_or(Vec4::W, under),
            pen,
            occluders: (!pass.is_drawing).then_some((&self.scratch.depth, pass.bias)),
        };
        if let [only] = &mesh.packets[..] {
            self.scratch.ink.draw_packet(s, only, &stroke);
        } else {
            for found in Search::new(self.job.view, self.origin, self.size).items(s, &mesh.tree, &to_world) {
                self.scratch.ink.draw_packet(s, &mesh.packets[found.item as usize], &stroke);
            }
        }

        let Some(height) = pass.section_height else { return };
        stroke.under_cut = Vec4::W;
        if pen.ink == Ink::Solid {
            stroke.pen.ink = Ink::Section;
        }
        for sides in outline.section(height).chunks(LANES) {
            self.scratch.ink.draw_packet(s, &EdgePacket::new(sides, mesh.origin), &stroke);
        }
    }
}
