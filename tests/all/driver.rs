//! Drives the real editor, by label, pointer and key.

use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::{Harness, kittest::Queryable};
use glam::DVec3;
use softbox::{
    assets::{SceneSource, UserFolders},
    document::Session,
    editor::{Action, Editor, Extensions, Startup},
    geometry::CameraFrame,
    window::Application,
};

use crate::common::*;

pub const SCENE: &str = "[[entity]]\nname = \"Eye\"\ntransform = { translate = [4, 4, 8], rotate = [-22, 25, 0] }\ncamera = {}\n\n\
    [[entity]]\nname = \"Box\"\nmodel.path = \"a-assets/models/crate.glb\"\n\n\
    [[entity]]\nname = \"Sign\"\ntransform.translate = [-3, 1, 0]\ntextured_quad = {}\n";

pub struct Driver {
    pub harness: Harness<'static, Option<Editor>>,
    pub folder: tempfile::TempDir,
}

impl Driver {
    pub fn new(scene: &str) -> Self {
        Self::with_extensions(scene, Extensions::default())
    }

    pub fn with_extensions(scene: &str, extensions: Extensions) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = write(folder.path(), "a.toml", scene);
        softbox::assets::Folder::write_demo_beside(&file).unwrap();
        Self::in_folder(folder, extensions)
    }

    /// Ends the editor without a question, as a signal does, and starts another on the same files.
    pub fn restarted(self) -> Self {
        let extensions = self.editor().extensions().clone();
        drop(self.harness);
        Self::in_folder(self.folder, extensions)
    }

    fn in_folder(folder: tempfile::TempDir, extensions: Extensions) -> Self {
        let file = folder.path().join("a.toml");
        let user = Some(UserFolders { config: folder.path().join(".config"), state: folder.path().join(".state") });
        let mut startup = Some(Startup {
            texture_folders: Vec::new(),
            source: SceneSource::open(&file).unwrap(),
            registry: Default::default(),
            simd: Default::default(),
            user,
            flight: None,
        });
        let show = move |ui: &mut egui::Ui, editor: &mut Option<Editor>| {
            let editor = editor
                .get_or_insert_with(|| Editor::with_extensions(ui.ctx(), startup.take().unwrap(), extensions.clone()));
            editor.update(ui);
            editor.draw();
        };
        let mut driver = Self {
            harness: Harness::builder().with_size([1400.0, 900.0]).with_step_dt(0.05).build_ui_state(show, None),
            folder,
        };
        driver.until(|driver| !driver.editor().is_loading());
        driver
    }

    pub fn editor(&self) -> &Editor {
        self.harness.state().as_ref().unwrap()
    }

    pub fn choose_file(&mut self, name: &str) {
        let file = self.folder.path().join(name);
        self.harness.state_mut().as_mut().unwrap().choose_file(file);
        self.settle();
    }

    pub fn session(&self) -> &Session {
        self.editor().session()
    }

    pub fn camera(&self) -> CameraFrame {
        *self.editor().active_view().0.frame()
    }

    pub fn selected(&self) -> Vec<String> {
        self.session().selection().keys().iter().map(|&key| self.session().document.label(key)).collect()
    }

    /// Lets the panels catch up, and a prompt become ready for its answer.
    pub fn settle(&mut self) {
        self.harness.run_steps(3);
        // A file that is being placed loads on another thread.
        while self.editor().is_placing() && self.editor().is_loading() {
            self.harness.run_steps(3);
        }
        while self.editor().is_prompt_guarded() {
            self.harness.step();
        }
    }

    pub fn run(&mut self, action: Action) {
        self.harness.state_mut().as_mut().unwrap().request(action);
        self.settle();
    }

    /// For what happens on other threads.
    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let started = Instant::now();
        while !is_done(self) {
            let refusal = self.editor().refusal();
            assert!(started.elapsed() < Duration::from_secs(60), "it never happened. The last refusal: {refusal:?}");
            std::thread::sleep(Duration::from_millis(10));
            self.harness.step();
        }
        self.settle();
    }

    pub fn shows(&self, label: &str) -> bool {
        self.harness.query_all_by_label_contains(label).next().is_some()
    }

    pub fn place_of(&self, label: &str) -> Pos2 {
        self.harness.get_all_by_label(label).last().unwrap().rect().center()
    }

    pub fn in_view(&self, point: [f64; 3]) -> Pos2 {
        let (view, rect) = self.editor().active_view();
        let place = view.project(point.into()).unwrap().as_vec2();
        rect.min + vec2(place.x, place.y)
    }

    /// Where the handle of a gizmo at the origin is, this share of the way along it.
    pub fn on_gizmo(&self, direction: [f64; 3], share: f64) -> Pos2 {
        self.in_view(
            (DVec3::from(direction) * self.editor().active_view().0.pixel_size_at(DVec3::ZERO) * 90.0 * share).into(),
        )
    }

    pub fn button(&mut self, pos: Pos2, button: PointerButton, pressed: bool, modifiers: Modifiers) {
        self.harness.hover_at(pos);
        self.harness.event_modifiers(Event::PointerButton { pos, button, pressed, modifiers }, modifiers);
        self.harness.step();
    }

    pub fn drag_with(&mut self, from: Pos2, to: Pos2, modifiers: Modifiers) {
        self.button(from, PointerButton::Primary, true, modifiers);
        self.harness.hover_at(from.lerp(to, 0.5));
        self.button(to, PointerButton::Primary, false, modifiers);
        self.settle();
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.drag_with(from, to, Modifiers::NONE);
    }

    pub fn click(&mut self, label: &str) {
        self.drag(self.place_of(label), self.place_of(label));
    }

    pub fn menu(&mut self, menu: &str, item: &str) {
        let title = self
            .harness
            .get_all_by_label(menu)
            .map(|node| node.rect().center())
            .min_by(|a, b| a.y.total_cmp(&b.y))
            .unwrap();
        self.drag(title, title);
        self.harness.get_all_by_label_contains(item).last().unwrap().click();
        self.settle();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    pub fn type_text(&mut self, text: &str) {
        for letter in text.chars().map(String::from) {
            Key::from_name(&letter).into_iter().for_each(|key| self.harness.key_press(key));
            self.harness.event(Event::Text(letter));
        }
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn fill(&mut self, label: &str, text: &str) {
        self.click(label);
        self.press(Modifiers::COMMAND, Key::A);
        self.type_text(text);
    }

    pub fn file(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("a.toml")).unwrap()
    }
}

/// Whether the last frame drew these words. Unlike [`Driver::shows`], it finds text that is no widget.
pub fn paints(driver: &Driver, words: &str) -> bool {
    let mut shapes = driver.harness.output().shapes.iter();
    shapes.any(|clipped| matches!(&clipped.shape, egui::Shape::Text(text) if text.galley.text().contains(words)))
}
