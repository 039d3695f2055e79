//! Borrows the system's fonts for letters that egui's own lack. Nothing is read until such a letter is shown.

use std::sync::mpsc::{Receiver, Sender, channel};

use egui::{
    FontData, FontFamily, FontId, Shape,
    epaint::{
        ClippedShape,
        text::{FontInsert, FontPriority, InsertFontFamily},
    },
};
use fontdb::{Database, FaceInfo, Style, Weight};
use skrifa::{FontRef, MetadataProvider};

#[derive(Default)]
pub struct SystemFonts {
    seen: foldhash::HashSet<char>,
    /// To the thread that searches, once there is one.
    wanted: Option<Sender<char>>,
}

impl SystemFonts {
    /// Looks for a font for each letter of a frame that egui could not draw. Later frames have what is found.
    pub fn cover(&mut self, egui: &egui::Context, shapes: &[ClippedShape]) {
        let texts = shapes.iter().filter_map(|clipped| match &clipped.shape {
            Shape::Text(shape) => Some(shape.galley.text()).filter(|text| !text.is_ascii()),
            _ => None,
        });
        for letter in texts.flat_map(str::chars).filter(|&letter| letter.is_alphabetic() && self.seen.insert(letter)) {
            if !egui.fonts_mut(|fonts| fonts.has_glyph(&FontId::default(), letter)) {
                let wanted = self.wanted.get_or_insert_with(|| {
                    let ((wanted, letters), egui) = (channel(), egui.clone());
                    std::thread::spawn(move || search(&egui, letters));
                    wanted
                });
                let _ = wanted.send(letter);
            }
        }
    }
}

fn search(egui: &egui::Context, letters: Receiver<char>) {
    let mut system = Database::new();
    system.load_system_fonts();
    let mut faces: Vec<&FaceInfo> = system.faces().collect();
    // The plainest first, since that is most like the rest of the text.
    faces.sort_by_key(|face| {
        let is_sans = face.post_script_name.contains("Sans") && !face.monospaced;
        (face.style != Style::Normal, face.weight.0.abs_diff(Weight::NORMAL.0), !is_sans, &face.post_script_name)
    });
    let mut added: Vec<&FaceInfo> = Vec::new();
    for letter in letters {
        let has_letter = |face: &&FaceInfo| {
            let look_up = |bytes: &[u8], index| {
                let font = FontRef::from_index(bytes, index).ok()?;
                font.outline_glyphs().get(font.charmap().map(letter)?).map(drop)
            };
            system.with_face_data(face.id, look_up).flatten().is_some()
        };
        if !added.iter().any(has_letter)
            && let Some(face) = faces.iter().copied().find(has_letter)
            && let Some(data) = system
                .with_face_data(face.id, |bytes, index| FontData { index, ..FontData::from_owned(bytes.to_vec()) })
        {
            let families = [FontFamily::Proportional, FontFamily::Monospace]
                .map(|family| InsertFontFamily { family, priority: FontPriority::Lowest });
            egui.add_font(FontInsert::new(&face.post_script_name, data, families.into()));
            egui.request_repaint();
            added.push(face);
        }
    }
}
