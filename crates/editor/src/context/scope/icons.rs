//! The icon of each kind of entity, in the tree and in the views.

use egui::Color32;
use egui_phosphor::regular as glyphs;
use softbox_document::EntityKind;

pub(crate) struct Icon {
    pub glyph: &'static str,
    pub color: Color32,
}

impl Icon {
    pub fn of(kind: EntityKind) -> Self {
        let (glyph, [red, green, blue]) = match kind {
            EntityKind::Layer => (glyphs::STACK, [235, 235, 235]),
            EntityKind::Group => (glyphs::FOLDER_SIMPLE, [215, 195, 150]),
            EntityKind::Solid => (glyphs::CUBE, [140, 180, 240]),
            EntityKind::Cutter => (glyphs::SCISSORS, [255, 120, 90]),
            EntityKind::Quad => (glyphs::IMAGE_SQUARE, [130, 200, 170]),
            EntityKind::Model => (glyphs::SHAPES, [250, 176, 110]),
            EntityKind::Prefab => (glyphs::PACKAGE, [110, 210, 240]),
            EntityKind::Camera => (glyphs::VIDEO_CAMERA, [200, 160, 250]),
            EntityKind::Light => (glyphs::LIGHTBULB, [255, 226, 120]),
            EntityKind::Player => (glyphs::PERSON_SIMPLE_WALK, [130, 225, 130]),
            EntityKind::Character => (glyphs::PERSON_SIMPLE_RUN, [250, 150, 130]),
            EntityKind::Trigger => (glyphs::LIGHTNING, [225, 140, 255]),
            EntityKind::Note => (glyphs::NOTE, [250, 235, 160]),
            EntityKind::Measurement => (glyphs::RULER, [150, 230, 220]),
            EntityKind::Empty => (glyphs::CROSSHAIR_SIMPLE, [200, 205, 215]),
        };
        Self { glyph, color: Color32::from_rgb(red, green, blue) }
    }
}
