//! Drives the real panels and gizmos, by label and pointer.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use softbox::{
    assets::SceneSource,
    editor::{Editor, Startup},
    scene::{Camera, Environment, HiddenInView, TexturedQuad},
    window::{Application, Painter},
};

use crate::{common::*, driver::*};

#[test]
fn clicks_and_boxes_select_and_a_second_click_enters_a_model() {
    let mut driver = Driver::new(SCENE);
    let (cargo, sign) = (driver.in_view([-0.3, 0.8, 0.5]), driver.in_view([-3.0, 1.0, 0.0]));
    driver.drag(cargo, cargo);
    driver.drag(cargo, cargo);
    assert!(driver.selected() == ["Box"] && driver.shows("Part: crate"));
    driver.drag_with(sign, sign, Modifiers::SHIFT);
    assert_eq!(driver.selected(), ["Box", "Sign"]);
    driver.press(Modifiers::NONE, Key::L);
    driver.press(Modifiers::NONE, Key::Escape);
    driver.drag(cargo, cargo);
    assert!(driver.selected().is_empty(), "what is locked cannot be picked");
    driver.press(Modifiers::COMMAND, Key::Z);
    driver.drag(sign - vec2(60.0, 60.0), sign + vec2(60.0, 60.0));
    assert_eq!(driver.selected(), ["Sign"]);
}

#[test]
fn each_gizmo_makes_one_snapped_step_and_escape_cancels() {
    let mut driver = Driver::new(SCENE);
    driver.click("Box");
    driver.button(driver.on_gizmo([1.0, 0.0, 0.0], 0.8), PointerButton::Primary, true, Modifiers::NONE);
    driver.harness.hover_at(driver.in_view([3.0, 0.0, 0.0]));
    driver.settle();
    assert_eq!(transform(driver.session(), "Box").translate, DVec3::X * 2.0);
    driver.press(Modifiers::NONE, Key::Escape);
    driver.button(driver.in_view([3.0, 0.0, 0.0]), PointerButton::Primary, false, Modifiers::NONE);
    assert_eq!((transform(driver.session(), "Box").translate, driver.session().history().done()), (DVec3::ZERO, 0));

    driver.press(Modifiers::NONE, Key::E);
    driver.drag(driver.on_gizmo([0.6, 0.0, 0.8], 1.0), driver.on_gizmo([0.8, 0.0, -0.6], 1.0));
    driver.press(Modifiers::NONE, Key::R);
    driver.drag(driver.on_gizmo([0.0, 1.0, 0.0], 0.9), driver.on_gizmo([0.0, 1.0, 0.0], 1.7));
    driver.press(Modifiers::NONE, Key::W);
    driver.drag(driver.on_gizmo([1.0, 0.0, 1.0], 0.36), driver.in_view([2.4, 0.0, -0.6]));
    driver.press(Modifiers::NONE, Key::ArrowLeft);
    assert!(
        driver
            .session()
            .document
            .text()
            .contains("transform = { rotate = [0, 90, 0], scale = [1, 2, 1], translate = [1, 0, -1] }"),
        "{}",
        driver.session().document.text()
    );
    assert_eq!(
        driver.session().history().labels().collect::<Vec<_>>(),
        ["Rotate Box", "Scale Box", "Move Box", "Move Box"]
    );
}

#[test]
fn a_vertex_snaps_to_another_entitys_vertex() {
    let mut driver = Driver::new(SCENE);
    driver.click("Sign");
    driver.press(Modifiers::NONE, Key::V);
    driver.drag(driver.in_view([-3.45, 0.55, 0.0]), driver.in_view([0.45, 1.0, 0.45]));
    assert_eq!(transform(driver.session(), "Sign").translate, DVec3::new(1.0, 1.5, 0.5));
}

#[test]
fn the_inspector_takes_sums_keeps_angles_and_resets() {
    let mut driver = Driver::new(SCENE);
    driver.click("Sign");
    driver.fill("translate Y", "2*1.5");
    driver.fill("rotate X", "450");
    driver.fill("color", "f80");
    driver.fill("new property", "hp = 3");
    let sign = transform(driver.session(), "Sign");
    assert_eq!((sign.translate.y, sign.rotate.x), (3.0, 450.0));
    assert!(
        driver
            .session()
            .document
            .text()
            .ends_with("textured_quad = { color = \"#ff8800\" }\nproperties = { hp = 3 }\n"),
        "{}",
        driver.session().document.text()
    );
    driver.click("Reset rotate");
    assert_eq!(transform(driver.session(), "Sign").rotate, DVec3::ZERO);

    let (steps, field) = (driver.session().history().done(), driver.place_of("translate Z"));
    driver.drag(field, field + vec2(-100.0, 0.0));
    assert_eq!((transform(driver.session(), "Sign").translate.z, driver.session().history().done()), (-1.0, steps + 1));

    driver.click("Remove Textured quad");
    driver.menu("Add component", "Camera");
    let (document, sign) = (&driver.session().document, key(driver.session(), "Sign"));
    assert!(document.get::<Camera>(sign).is_some() && document.get::<TexturedQuad>(sign).is_none());
    driver.press(Modifiers::NONE, Key::Escape);
    driver.click("set fog");
    driver.fill("fog end", "77");
    assert_eq!(driver.session().document.world.resource::<Environment>().fog.as_ref().unwrap().end, 77.0);
}

#[test]
fn typing_a_name_moves_nothing_and_changes_no_tool() {
    let mut driver = Driver::new(SCENE);
    driver.click("Box");
    let camera = driver.camera();
    driver.harness.hover_at(driver.in_view([0.0; 3]));
    driver.press(Modifiers::NONE, Key::F2);
    driver.type_text("washer");
    assert_eq!(
        (driver.selected(), driver.camera(), driver.session().history().done()),
        (vec!["washer".to_owned()], camera, 1)
    );
    driver.drag(driver.on_gizmo([0.0, 1.0, 0.0], 0.8), driver.on_gizmo([0.0, 1.0, 0.0], 2.0));
    assert_eq!(driver.session().history().labels().last(), Some("Move washer"));
}

#[test]
fn flying_uses_the_keys_places_and_stops_when_the_focus_goes() {
    let mut driver = Driver::new(SCENE);
    let start = driver.camera();
    driver.button(driver.in_view([0.0; 3]), PointerButton::Secondary, true, Modifiers::NONE);
    // On an AZERTY keyboard, Z is where W would be.
    driver.harness.event(Event::Key {
        key: Key::Z,
        physical_key: Some(Key::W),
        pressed: true,
        repeat: false,
        modifiers: Modifiers::NONE,
    });
    driver.harness.run_steps(5);
    assert!((driver.camera().eye - start.eye).normalize().abs_diff_eq(-start.n, 1e-9));
    driver.harness.event(Event::WindowFocused(false));
    driver.harness.step();
    let stopped = driver.camera();
    driver.settle();
    assert_eq!(driver.camera(), stopped);
}

#[test]
fn a_trackpad_orbits_pans_and_zooms() {
    let mut driver = Driver::new(SCENE);
    driver.click("Box");
    let (start, spot) = (driver.camera(), driver.in_view([0.0; 3]));
    driver.button(spot + vec2(150.0, 0.0), PointerButton::Primary, true, Modifiers::ALT);
    driver.harness.event(Event::MouseMoved(vec2(100.0, 0.0)));
    driver.button(spot, PointerButton::Primary, false, Modifiers::ALT);
    assert!(driver.camera().eye.distance(start.eye) > 3.0 && driver.in_view([0.0; 3]).distance(spot) < 0.01);

    let (orbited, unit, phase) = (driver.camera(), egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
    driver.harness.event(Event::MouseWheel { unit, delta: vec2(0.0, 30.0), phase, modifiers: Modifiers::NONE });
    driver.settle();
    let panned = driver.camera();
    assert!((panned.eye - orbited.eye).normalize().abs_diff_eq(orbited.v, 1e-9));
    driver.harness.event(Event::Zoom(2.0));
    driver.settle();
    assert!(driver.camera().eye.length() < panned.eye.length() * 0.7);
}

#[test]
fn the_tree_reparents_reorders_hides_and_searches() {
    let mut driver = Driver::new(SCENE);
    driver.drag(driver.place_of("Sign"), driver.place_of("Eye") - vec2(0.0, 8.0));
    assert_eq!(driver.session().document.roots()[0], key(driver.session(), "Sign"));
    driver.drag(driver.place_of("Sign"), driver.place_of("Box"));
    assert_eq!(driver.session().document.parent(key(driver.session(), "Sign")), Some(key(driver.session(), "Box")));
    driver.harness.hover_at(driver.place_of("Box"));
    driver.settle();
    driver.click("Hide Box");
    assert!(driver.session().document.get::<HiddenInView>(key(driver.session(), "Box")).is_some());
    driver.fill("Search the scene", "SIG");
    assert!(driver.harness.query_by_label("Sign").is_some() && driver.harness.query_by_label("Eye").is_none());
}

#[test]
fn an_asset_lands_on_the_surface_under_the_pointer() {
    let mut driver = Driver::new(SCENE);
    driver.click("a-assets");
    driver.click("models");
    driver.drag(driver.place_of("bench.glb"), driver.in_view([0.0, 1.0, 0.0]));
    assert!(transform(driver.session(), "bench").translate.abs_diff_eq(DVec3::Y, 0.03));
    assert!(driver.session().document.text().contains("path = \"a-assets/models/bench.glb\""));
    driver.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(driver.session().document.entity_count(), 3);
}

#[test]
fn browsing_a_folder_does_not_read_its_huge_files() {
    let mut driver = Driver::new(SCENE);
    let huge = std::fs::File::create(driver.folder.path().join("a-assets/huge.obj")).unwrap();
    huge.set_len(33 << 20).unwrap();
    driver.click("a-assets");
    driver.harness.hover_at(driver.place_of("huge.obj"));
    driver.until(|driver| driver.shows("too large for a thumbnail"));
}

#[test]
fn small_files_that_would_take_much_memory_get_no_thumbnail() {
    let mut driver = Driver::new(SCENE);
    let folder = driver.folder.path().join("a-assets");
    // The header of a TGA file with 12,288 by 12,288 pixels.
    write(&folder, "wide.tga", [0, 0, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 48, 0, 48, 24, 0]);
    write(&folder, "textured.toml", "[[entity]]\ntextured_quad.texture = \"wide.tga\"\n");
    write(&folder, "round.toml", "[[entity]]\nsolid = { shape = \"sphere\", sides = 128 }\n".repeat(500));
    write(&folder, "parts/row.toml", "[[entity]]\n".repeat(1000));
    write(&folder, "nested.toml", "[[entity]]\nmodel.path = \"parts/row.toml\"\n".repeat(1000));
    driver.click("a-assets");
    for name in ["wide.tga", "textured.toml", "round.toml", "nested.toml"] {
        driver.harness.hover_at(driver.place_of(name));
        driver.until(|driver| driver.shows(&format!("{name}\nDrag")) && driver.shows("too large for a thumbnail"));
    }
}

#[test]
fn the_palette_runs_commands_and_keys_can_be_rebound() {
    let mut driver = Driver::new(SCENE);
    driver.press(Modifiers::COMMAND, Key::P);
    driver.type_text("add wall");
    assert_eq!(driver.selected(), ["Wall"]);
    driver.press(Modifiers::NONE, Key::F1);
    driver.type_text("duplicate");
    driver.click("Ctrl+D");
    driver.press(Modifiers::NONE, Key::W);
    driver.click("Done");
    driver.press(Modifiers::NONE, Key::W);
    assert_eq!(driver.selected(), ["Wall 2"]);
    assert_eq!(
        std::fs::read_to_string(driver.folder.path().join(".config/settings.toml")).unwrap().trim(),
        "[keys]\nduplicate = \"W\""
    );
}

#[test]
fn a_problem_leads_to_its_entity() {
    let mut driver = Driver::new(&format!("{SCENE}colour = 1\n"));
    driver.harness.get_by_label_contains("has no key `colour`").click();
    driver.settle();
    assert_eq!(driver.selected(), ["Sign"]);
}

#[test]
fn leaving_with_unsaved_edits_asks() {
    let mut driver = Driver::new(SCENE);
    driver.menu("Add", "Floor");
    driver.press(Modifiers::COMMAND, Key::N);
    driver.click("Cancel");
    assert_eq!((driver.session().document.entity_count(), driver.file()), (4, SCENE.into()));
    driver.press(Modifiers::COMMAND, Key::N);
    driver.click("Save");
    driver.until(|driver| driver.session().document.entity_count() == 0);
    assert!(driver.file().contains("name = \"Floor\""));
}

#[test]
fn a_file_that_changes_reloads_unless_it_is_broken_or_there_are_edits() {
    let mut driver = Driver::new(SCENE);
    driver.click("Sign");
    let camera = driver.camera();
    write(driver.folder.path(), "a.toml", SCENE.replace("-3, 1, 0", "-3, 25, 0"));
    driver.until(|driver| transform(driver.session(), "Sign").translate.y == 25.0);
    assert_eq!((driver.selected(), driver.camera()), (vec!["Sign".to_owned()], camera));

    write(driver.folder.path(), "a.toml", format!("{SCENE}oops"));
    driver.until(|driver| driver.shows("a.toml:14"));
    assert_eq!(transform(driver.session(), "Sign").translate.y, 25.0);

    driver.press(Modifiers::SHIFT, Key::ArrowUp);
    write(driver.folder.path(), "a.toml", SCENE);
    driver.until(|driver| driver.shows("Keep mine"));
    driver.click("Keep mine");
    driver.press(Modifiers::COMMAND, Key::S);
    assert_eq!(driver.file(), SCENE);
    driver.click("Overwrite");
    assert!(driver.file().contains("[-3, 26, 0]"));
}

#[test]
fn a_texture_that_changes_reloads() {
    let mut driver = Driver::new(SCENE);
    let pixels = |driver: &Driver| {
        driver
            .editor()
            .picture(0)
            .unwrap()
            .0
            .pixels()
            .iter()
            .map(|&pixel| channels(pixel))
            .filter(|&[red, green, blue]| blue > 0x40 && red.max(green) < blue / 4)
            .count()
    };
    assert_eq!(pixels(&driver), 0);
    write_png(&driver.folder.path().join("a-assets/textures/crate.png"), 1, &[0x0000ffff]);
    driver.until(|driver| pixels(driver) > 1000);
}

#[test]
fn nothing_is_drawn_while_nothing_changes_and_a_tiny_window_is_harmless() {
    let mut driver = Driver::new(SCENE);
    let serial = driver.editor().picture(0).unwrap().1;
    driver.harness.hover_at(driver.in_view([0.0; 3]));
    driver.settle();
    assert_eq!(driver.editor().picture(0).unwrap().1, serial);
    driver.click("Four views");
    assert!((0..4).all(|index| driver.editor().picture(index).is_some()));
    driver.harness.set_size(vec2(1.0, 1.0)).run_steps(3);
    driver.harness.input_mut().viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point = Some(2.0);
    driver.harness.set_size(vec2(1400.0, 900.0)).run_steps(3);
    let (view, rect) = driver.editor().active_view();
    assert_eq!(view.size().x as f32, rect.width() * 2.0);
}

#[test]
fn painting_only_what_changed_gives_the_same_pixels_as_painting_everything() {
    let egui = egui::Context::default();
    let startup = Startup {
        texture_folders: Vec::new(),
        source: SceneSource::demo("cloister"),
        registry: Default::default(),
        simd: Default::default(),
        user: None,
        flight: None,
    };
    let (mut editor, size, mut random) =
        (Editor::new(&egui, startup), glam::UVec2::new(900, 600), fastrand::Rng::with_seed(3));
    // Each painter has its buffers' age: none is kept, the last one is, or two take turns.
    let mut painters = [0, 1, 2].map(|age| (Painter::default(), age, [(); 2].map(|()| vec![7; 900 * 600])));
    for frame in 0..120 {
        let pos = egui::pos2(random.f32() * 700.0, 20.0 + random.f32() * 400.0);
        let press = Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed: frame % 2 == 0,
            modifiers: Modifiers::NONE,
        };
        let screen_rect = Some(egui::Rect::from_min_size(Pos2::ZERO, vec2(900.0, 600.0)));
        let events = if editor.is_loading() { Vec::new() } else { vec![Event::PointerMoved(pos), press] };
        let mut output =
            egui.run_ui(egui::RawInput { screen_rect, events, ..Default::default() }, |ui| editor.update(ui));
        editor.draw();
        let painted = painters.each_mut().map(|(painter, age, buffers)| {
            let (mut delta, buffer) =
                (output.textures_delta.clone(), &mut buffers[if *age == 2 { frame % 2 } else { 0 }]);
            painter.set_textures(&mut delta);
            painter.paint(
                &egui,
                (buffer, size, if frame < 2 { 0 } else { *age }),
                (output.shapes.clone(), 1.0),
                &|index| editor.picture(index),
            );
            painter.free_textures(&mut delta);
            buffer.clone()
        });
        output.textures_delta.clear();
        assert!(painted[0] == painted[1] && painted[0] == painted[2] && !painted[0].contains(&7), "frame {frame}");
    }
}

#[test]
fn quitting_asks_and_arrows_step_through_the_tree() {
    let mut driver = Driver::new(SCENE);
    driver.click("Eye");
    driver.press(Modifiers::NONE, Key::ArrowDown);
    assert_eq!((driver.selected(), driver.session().history().done()), (vec!["Box".to_owned()], 0));
    driver.press(Modifiers::NONE, Key::Delete);
    driver.press(Modifiers::COMMAND, Key::Q);
    assert!(driver.shows("Save your changes?"));
}

#[test]
fn the_pipeline_panel_probes_a_pixel_and_says_why_something_is_not_seen() {
    let mut driver = Driver::new(SCENE);
    driver.press(Modifiers::NONE, Key::P);
    let sign = driver.in_view([-3.2, 1.2, 0.0]);
    driver.drag(sign, sign);
    assert!(driver.selected() == ["Sign"] && driver.shows("Sign: It shows in") && driver.shows("A = P × N"));
    assert!(driver.shows("-3.5, 1.5, 0"), "the nearest corner is followed");
    driver.press(Modifiers::NONE, Key::H);
    assert!(driver.shows("Sign is hidden") && driver.shows("Nothing but the background"));

    driver.menu("Pipeline", "Column renderer");
    driver.menu("Pipeline", "Low resolution");
    assert!(driver.session().document.text().contains("renderer = \"columns\"\nresolution = [320, 200]"));
    assert_eq!((driver.editor().active_view().0.size().x, driver.camera().v), (320, DVec3::Y));
}

const EMPTY: &str =
    "[[entity]]\nname = \"Eye\"\ntransform = { translate = [7, 8, 13], rotate = [-28, 27, 0] }\ncamera = {}\n";

impl Driver {
    fn drag_in_view(&mut self, from: [f64; 3], to: [f64; 3], modifiers: Modifiers) {
        self.drag_with(self.in_view(from), self.in_view(to), modifiers);
    }

    fn click_in_view(&mut self, point: [f64; 3]) {
        self.drag_in_view(point, point, Modifiers::NONE);
    }

    fn selected_bounds(&self) -> [[f64; 3]; 2] {
        let bounds = self.session().selection_bounds();
        [bounds.min, bounds.max].map(|corner| ((corner * 1e4).round() / 1e4).to_array())
    }
}

#[test]
fn a_solid_is_drawn_cut_reshaped_sliced_and_painted_with_the_pointer() {
    let mut driver = Driver::new(EMPTY);
    driver.press(Modifiers::NONE, Key::B);
    driver.drag_in_view([-2.1, 0.0, -0.9], [2.2, 0.0, 1.1], Modifiers::NONE);
    driver.click_in_view([2.0, 3.0, 1.0]);
    assert_eq!(driver.selected_bounds(), [[-2.0, 0.0, -1.0], [2.0, 3.0, 1.0]]);

    driver.press(Modifiers::NONE, Key::O);
    driver.drag_in_view([-1.0, 0.2, 1.0], [0.1, 2.0, 1.0], Modifiers::NONE);
    assert_eq!(
        (driver.selected(), driver.selected_bounds()),
        (vec!["Cutter".into()], [[-1.0, 0.0, -1.0], [0.0, 2.0, 1.0]])
    );

    driver.press(Modifiers::NONE, Key::X);
    driver.drag_in_view([2.0, 2.5, 0.5], [4.0, 2.5, 0.5], Modifiers::NONE);
    assert_eq!(driver.selected_bounds(), [[-2.0, 0.0, -1.0], [4.0, 3.0, 1.0]]);
    driver.drag_in_view([1.0, 3.0, 0.0], [1.0, 4.0, 0.0], Modifiers::SHIFT);
    assert_eq!(driver.selected_bounds(), [[-2.0, 3.0, -1.0], [4.0, 4.0, 1.0]]);
    driver.drag_in_view([4.0, 4.0, 0.0], [4.0, 5.0, 0.0], Modifiers::SHIFT);
    assert!(driver.session().document.text().contains("shape = \"convex\"") && driver.selected_bounds()[1][1] == 5.0);

    driver.press(Modifiers::NONE, Key::K);
    driver.click_in_view([3.0, 1.0, 1.0]);
    driver.drag_in_view([2.0, 0.3, 1.0], [2.0, 2.0, 1.0], Modifiers::NONE);
    assert_eq!(driver.selected_bounds(), [[2.0, 0.0, -1.0], [4.0, 3.0, 1.0]]);

    driver.press(Modifiers::NONE, Key::M);
    driver.click("blue");
    driver.click_in_view([3.0, 1.0, 1.0]);
    assert!(driver.session().document.text().contains("faces = { front = { material = \"blue\" } }"));
    driver.press(Modifiers::NONE, Key::U);
    driver.click_in_view([2.5, 1.5, 1.0]);
    driver.drag_in_view([3.0, 2.0, 1.0], [3.5, 2.0, 1.0], Modifiers::NONE);
    assert!(driver.session().document.text().contains("across = [1.5, 0, 0]"));
    assert_eq!(driver.session().history().done(), 8, "each is one step");
}

#[test]
fn a_plan_is_raised_in_perspective_and_a_solid_is_drawn_and_resized_from_above() {
    let mut driver = Driver::new(EMPTY);
    driver.press(Modifiers::NONE, Key::N);
    for [x, z] in [[-3.0, -3.0], [3.0, -3.0], [3.0, 0.0], [5.0, 5.0]] {
        driver.click_in_view([x, 0.0, z]);
    }
    driver.press(Modifiers::NONE, Key::Backspace);
    for point in [[0.0, 0.0, 0.0], [0.0, 0.0, 3.0], [-3.0, 0.0, 3.0], [-3.0, 0.0, -3.0], [-3.0, 1.0, -3.0]] {
        driver.click_in_view(point);
    }
    assert_eq!(
        (driver.session().document.entity_count(), driver.selected_bounds()),
        (10, [[-3.0, -0.25, -3.0], [3.0, 4.0, 3.0]])
    );

    [Key::Num7, Key::Home, Key::B].into_iter().for_each(|key| driver.press(Modifiers::NONE, key));
    driver.click("Stairs");
    driver.drag_in_view([-2.0, 0.0, -2.0], [1.0, 0.0, -1.0], Modifiers::NONE);
    driver.press(Modifiers::NONE, Key::X);
    driver.drag_in_view([1.0, 0.0, -1.5], [2.0, 0.0, -1.5], Modifiers::NONE);
    assert_eq!(driver.selected_bounds(), [[-2.0, 0.0, -2.0], [2.0, 3.0, -1.0]]);
    assert!(
        world(driver.session(), "Stairs").matrix3.z_axis == DVec3::NEG_X,
        "they rise the way that they were dragged"
    );

    let before = driver.session().document.text();
    driver.button(driver.in_view([2.0, 0.0, -1.5]), PointerButton::Primary, true, Modifiers::NONE);
    driver.harness.hover_at(driver.in_view([0.0, 0.0, -1.5]));
    driver.settle();
    assert_eq!(driver.selected_bounds(), [[-2.0, 0.0, -2.0], [0.0, 3.0, -1.0]]);
    driver.press(Modifiers::NONE, Key::Escape);
    assert_eq!(driver.selected_bounds(), [[-2.0, 0.0, -2.0], [2.0, 3.0, -1.0]]);
    assert_eq!(driver.session().document.text(), before);
}

#[test]
fn the_selection_is_stamped_in_a_row_and_repeated() {
    let mut driver = Driver::new(&format!("{EMPTY}[[entity]]\nname = 'Wall'\nsolid.size = [2, 1, 0.5]\n"));
    driver.click("Wall");
    [Key::S, Key::Q].into_iter().for_each(|key| driver.press(Modifiers::NONE, key));
    driver.drag_in_view([3.0, 0.0, -3.0], [3.2, 0.0, 3.0], Modifiers::NONE);
    assert_eq!((driver.selected().len(), driver.selected_bounds()), (4, [[2.75, 0.0, -4.0], [3.25, 1.0, 4.0]]));
    driver.harness.hover_at(driver.in_view([-3.0, 0.0, 0.0]));
    driver.press(Modifiers::COMMAND, Key::S);
    assert_eq!(driver.file().matches("[[entity]]").count(), 6, "the copy under the pointer is not saved");

    driver.press(Modifiers::NONE, Key::Escape);
    driver.press(Modifiers::COMMAND, Key::R);
    driver.click("Repeat");
    assert_eq!((driver.session().document.entity_count(), driver.session().history().done()), (18, 2));
}

#[test]
fn stop_puts_everything_back_and_tuning_can_be_kept() {
    let scene = format!(
        "{}{}",
        crate::play::YARD,
        crate::play::entity("Cargo", [0.0, 3.0, -4.0], "solid = {}\nbody.mass = 35")
    );
    let mut driver = Driver::new(&scene);
    let camera = driver.camera();
    driver.click("Cargo");
    driver.press(Modifiers::NONE, Key::F5);
    driver.harness.key_down(Key::W);
    driver.harness.run_steps(5);
    driver.press(Modifiers::NONE, Key::Escape);
    assert!(driver.editor().game().unwrap().feet().z < -0.5 && driver.camera() != camera);
    driver.press(Modifiers::NONE, Key::F6);
    let steps = driver.editor().game().unwrap().steps;
    driver.press(Modifiers::NONE, Key::F7);
    assert_eq!(driver.editor().game().unwrap().steps, steps + 1);
    driver.fill("mass", "70");
    driver.fill("translate X", "1");
    assert!(transform(driver.session(), "Cargo").translate.y < 2.5);

    driver.press(Modifiers::NONE, Key::F5);
    assert!(driver.editor().has_unsaved_work());
    assert!(
        driver.session().document.text() == scene && driver.camera() == camera && !driver.session().has_unsaved_edits()
    );
    assert_eq!(transform(driver.session(), "Cargo").translate.y, 3.0);
    driver.click("Keep the changes");
    assert_eq!(
        driver.session().document.text(),
        scene.replace("35", "70").replace("[0.0, 3.0, -4.0]", "[1, 3.0, -4.0]")
    );
}

#[test]
fn a_script_is_reloaded_when_it_is_saved_during_play() {
    let mut driver = Driver::new(&format!(
        "{}{}",
        crate::play::YARD,
        crate::play::entity("S", [0.0; 3], "script.path = \"s.luau\"")
    ));
    write(driver.folder.path(), "s.luau", "\nerror('first')");
    driver.until(|driver| driver.session().document.problems().is_empty());
    driver.press(Modifiers::NONE, Key::F5);
    driver.until(|driver| driver.shows("s.luau:2"));
    write(driver.folder.path(), "s.luau", "game.status('second')");
    driver.until(|driver| driver.editor().game().unwrap().status == "second");
}

#[test]
fn a_visit_to_a_prefab_keeps_the_history_and_brings_its_materials_back() {
    let wood = "materials.wood.color = \"#ff0000\"\n";
    let mut driver = Driver::new(&format!("{wood}[[entity]]\nname = \"Shed\"\nmodel.path = \"p.toml\"\n"));
    let prefab = format!("{wood}[[entity]]\nsolid.material = \"wood\"\n");
    write(driver.folder.path(), "p.toml", &prefab);
    driver.until(|driver| driver.session().document.problems().is_empty());
    driver.click("Shed");
    driver.press(Modifiers::NONE, Key::L);
    driver.press(Modifiers::COMMAND, Key::S);
    driver.menu("Build", "Open the prefab");
    driver.until(|driver| driver.shows("⏴ a.toml"));
    write(driver.folder.path(), "p.toml", prefab.replace("#ff0000", "#0000ff"));
    driver.click("⏴ a.toml");
    driver.until(|driver| !driver.editor().is_loading());
    assert!(driver.session().document.text().contains("#0000ff"));
    assert_eq!(driver.session().history().labels().collect::<Vec<_>>(), ["Lock Shed", "Follow the prefab's materials"]);
}

#[test]
fn a_monkey_cannot_break_the_editor_or_the_scene() {
    use softbox::editor::{Action, ActionSpec, Extensions};
    let is_safe =
        |spec: &&ActionSpec| spec.menu().menu != "Help" && !matches!(spec.action(), Action::Quit | Action::Screenshot);
    let actions: Vec<_> = Extensions::default().actions().iter().filter(is_safe).map(ActionSpec::action).collect();
    // The monkey names its files, since clicks in a file dialog could lead out of its folder.
    let files = [
        "a.toml",
        "c.toml",
        "sub/d",
        "e.glb",
        "f.obj",
        "a-assets/models/bench.glb",
        "a-assets/textures/brick.png",
        "a-assets",
    ];
    for seed in 0..rounds(1) {
        let (mut driver, mut random) =
            (Driver::new(&format!("{SCENE}\n{}", crate::play::YARD)), fastrand::Rng::with_seed(seed));
        for _ in 0..1000 {
            let (view, is_large) = (driver.editor().active_view().1, driver.session().document.entity_count() > 200);
            let mut spot = || view.lerp_inside(vec2(random.f32(), random.f32()));
            let (from, to) = (spot(), spot());
            match random.u8(..10) {
                0 | 1 => driver.button(from, PointerButton::Primary, random.bool(), Modifiers::NONE),
                2 => driver.drag(from, if random.bool() { from } else { to }),
                3 => driver.harness.key_press(Key::Escape),
                _ => driver.harness.state_mut().as_mut().unwrap().request(if is_large {
                    Action::Undo
                } else {
                    *random.choice(&actions).unwrap()
                }),
            }
            driver.harness.step();
            if driver.editor().is_prompt_guarded() {
                driver.settle();
                driver.press(Modifiers::NONE, if random.bool() { Key::Enter } else { Key::Escape });
            }
            let file = driver.folder.path().join(random.choice(files).unwrap());
            driver.harness.state_mut().as_mut().unwrap().choose_file(file);
        }
        driver.until(|driver| !driver.editor().is_loading());
        driver.button(driver.editor().active_view().1.center(), PointerButton::Primary, false, Modifiers::NONE);
        driver.press(Modifiers::NONE, Key::Escape);
        let (saved, source) =
            (driver.editor().edited().document.text(), driver.editor().edited().document.source.clone());
        let mut reopened = load(SceneSource { text: saved.as_str().into(), ..source });
        assert!(
            reopened.text() == saved && reopened.problems().iter().all(|found| !found.problem.is_fatal),
            "seed {seed}"
        );
        let drawn =
            |document: &mut softbox::document::Document| picture(document, [[9.0, 7.0, 12.0], [0.0; 3]], [96, 64]);
        let wanted = drawn(&mut reopened);
        println!("seed {seed}");
        // The monkey may just have exported a file that the scene uses, which the editor takes a moment to notice.
        driver.until(|driver| {
            // The editor's own world, which every edit has changed bit by bit, without its aids.
            let own = &mut driver.harness.state_mut().as_mut().unwrap().edited_mut().document;
            own.show_all_in_view();
            own.world.resource_mut::<softbox::scene::Solids>().show_cutters(false);
            for aid in softbox::scene::ghosts(&mut own.world) {
                if own.world.get::<softbox::scene::Solid>(aid).is_none() {
                    own.world.entity_mut(aid).insert(softbox::scene::Hidden);
                }
            }
            drawn(own) == wanted
        });
        let places = |document: &softbox::document::Document| {
            Vec::from_iter(document.entities().map(|(key, _)| *document.get::<softbox::scene::Transform>(key).unwrap()))
        };
        assert!(places(&reopened) == places(&driver.editor().edited().document), "seed {seed}");
    }
}
