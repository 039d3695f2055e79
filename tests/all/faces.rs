//! Selecting, painting and aligning faces.

use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use glam::{DVec2, DVec3};
use proptest::prelude::*;
use softbox::{
    document::{FaceGrouping, FaceKey, Session, Surface, TextureAxes, TextureEdit, TextureSide},
    editor::Action,
    scene::{AssetPath, Color, Material, Materials},
};

use crate::{common::*, driver::Driver};

const EYE: &str = "[[entity]]\nname = 'Eye'\ntransform.translate = [0, 1.5, 9]\ncamera = {}\n";

/// Three blocks whose fronts are in one plane. C is locked.
const ROW: &str = "[[entity]]\nname = 'A'\ntransform.translate = [-2, 0, 0]\nsolid = { size = [2, 3, 2], material = 'red' }\n\
    [[entity]]\nname = 'B'\nsolid = { size = [2, 3, 2], faces.top.material = 'red' }\n\
    [[entity]]\nname = 'D'\ntransform.translate = [2, 0, 0]\nsolid = { size = [2, 3, 2] }\n\
    [[entity]]\nname = 'C'\nlocked = true\ntransform.translate = [4, 0, 0]\nsolid = { size = [2, 3, 2], material = 'red' }\n";

fn face(session: &Session, name: &str, side: &str) -> FaceKey {
    let key = key(session, name);
    let (_, shape) = session.document.solid(key).unwrap();
    FaceKey { key, face: shape.faces.iter().position(|face| face.name == side).unwrap() }
}

fn surface(session: &Session, name: &str, side: &str) -> Surface {
    let FaceKey { key, face } = face(session, name, side);
    session.document.surface(key, face, None).unwrap()
}

fn front_materials(session: &Session) -> [String; 4] {
    ["A", "B", "D", "C"].map(|name| surface(session, name, "front").material)
}

fn material(session: &Session, name: &str) -> Material {
    session.document.world.resource::<Materials>().find(None, name).unwrap()
}

#[track_caller]
fn assert_near(found: DVec3, expected: [f64; 3]) {
    assert!(found.abs_diff_eq(expected.into(), 1e-4), "{found} is not {expected:?}");
}

/// Wherever two of the faces share a corner, their textures show the same texel there.
#[track_caller]
fn assert_seamless(session: &Session, faces: &[FaceKey]) {
    let surfaces = session.document.surfaces(faces);
    let mut joints = 0;
    for (index, (_, one)) in surfaces.iter().enumerate() {
        for (_, other) in &surfaces[..index] {
            for &corner in one.corners.iter().filter(|at| other.corners.iter().any(|own| own.distance(**at) < 1e-6)) {
                let apart = one.alignment.coordinates(corner) - other.alignment.coordinates(corner);
                assert!(apart.abs_diff_eq(apart.round(), 2e-3), "{apart} apart at {corner}");
                joints += 1;
            }
        }
    }
    assert!(joints >= 2 * (faces.len() - 1));
}

fn curve(session: &Session, name: &str, first_facet: &str) -> Vec<FaceKey> {
    session.document.faces_joined_to(face(session, name, first_facet)).unwrap()
}

/// A WAD of blank textures, each with its width and height.
fn wad(textures: &[(String, u32, u32)]) -> Vec<u8> {
    let mut lumps = Vec::new();
    let mut directory = Vec::new();
    for (name, width, height) in textures {
        let mut name = name.as_bytes().to_vec();
        name.resize(16, 0);
        let length = 40 + width * height;
        directory.extend([12 + lumps.len() as u32, length, length, 0x44].into_iter().flat_map(u32::to_le_bytes));
        directory.extend(&name);
        lumps.extend(name);
        lumps.extend([*width, *height, 40, 0, 0, 0].into_iter().flat_map(u32::to_le_bytes));
        lumps.extend(vec![7; (width * height) as usize]);
    }
    let header = [textures.len() as u32, 12 + lumps.len() as u32].map(u32::to_le_bytes);
    [b"WAD2".as_slice(), header.as_flattened(), &lumps, &directory].concat()
}

fn editor_with(entities: &str) -> Driver {
    Driver::new(&format!("{EYE}{entities}"))
}

fn tap(driver: &mut Driver, key: Key) {
    driver.press(Modifiers::NONE, key);
}

/// It waits first, so that two of them are no double click.
fn click_at(driver: &mut Driver, point: [f64; 3], modifiers: Modifiers) {
    driver.harness.run_steps(8);
    let at = driver.in_view(point);
    driver.drag_with(at, at, modifiers);
}

fn double_click(driver: &mut Driver, pos: Pos2) {
    driver.harness.hover_at(pos);
    driver.settle();
    for pressed in [true, false, true, false] {
        let event = Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        driver.harness.event(event);
        driver.harness.step();
    }
    driver.settle();
}

fn right_click(driver: &mut Driver, label: &str) {
    let at = driver.place_of(label);
    driver.button(at, PointerButton::Secondary, true, Modifiers::NONE);
    driver.button(at, PointerButton::Secondary, false, Modifiers::NONE);
    driver.settle();
}

#[test]
fn faces_are_found_by_plane_and_by_material_but_not_on_what_is_locked_or_hidden() {
    let session = session(&format!(
        "{ROW}[[entity]]\nname = 'Hidden'\nhidden = true\nsolid = {{ size = [9, 1, 2], material = 'red' }}\n\
         [[entity]]\nname = 'Facing'\ntransform.translate = [0, 0, 1.5]\nsolid = {{}}\n\
         [[entity]]\nname = 'Turned'\ntransform = {{ translate = [-9, 0, 0], rotate = [0, 90, 0], scale = [2, 1, 1] }}\nsolid = {{}}\n"
    ));
    let coplanar = session.faces_coplanar_with(face(&session, "B", "front")).unwrap();
    let expected = [("A", "front"), ("B", "front"), ("D", "front"), ("Turned", "left")];
    assert_eq!(coplanar, expected.map(|(name, side)| face(&session, name, side)));
    assert_eq!(session.faces_with_material("RED").len(), 7);
    assert_eq!(session.entities_with_material("red"), ["A", "B"].map(|name| key(&session, name)));
}

#[test]
fn a_material_is_replaced_within_the_selection_or_else_the_scene() {
    let mut session = session(ROW);
    select(&mut session, &["B", "D"]);
    assert_eq!(session.replace_material("red", "blue").unwrap(), 1);
    assert_eq!(surface(&session, "B", "top").material, "blue");
    assert_eq!(front_materials(&session), ["red", "", "", "red"]);
    assert!(session.replace_material("red", "blue").is_err());

    select(&mut session, &[]);
    session.replace_material("gray", "green").unwrap();
    session.replace_material("red", "dark").unwrap();
    assert_eq!(front_materials(&session), ["dark", "green", "green", "red"]);
    assert_eq!(session.history().done(), 3);
}

#[test]
fn offset_scale_and_angle_become_short_plane_vectors() {
    let mut session = session("[[entity]]\nname = 'A'\nsolid.size = [2, 2, 2]\n");
    let faces = [face(&session, "A", "front")];
    session.edit_textures(&faces, TextureEdit::Scale(TextureAxes::Both, 2.0)).unwrap();
    session.edit_textures(&faces, TextureEdit::Offset(TextureAxes::Across, 0.25)).unwrap();
    let text = session.document.text();
    assert!(text.contains("corner = [-1.75, 2, 1], across = [2, 0, 0], down = [0, -2, 0]"), "{text}");
    session.edit_textures(&faces, TextureEdit::Angle(90.0)).unwrap();
    assert!(session.document.text().contains("across = [0, -2, 0], down = [-2, 0, 0]"));

    assert!(session.edit_textures(&faces, TextureEdit::Scale(TextureAxes::Down, 0.0)).is_err());
    assert!(session.edit_textures(&faces, TextureEdit::Angle(f64::NAN)).is_err());
    session.edit_textures(&faces, TextureEdit::Reset).unwrap();
    assert!(!session.document.text().contains("across"));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn what_is_typed_is_read_back_under_any_parent(
        turn in vector(180.0),
        angle in -179.0..179.0,
        scale in 0.3..4.0,
        offset in 0.01..0.29,
        is_mirrored in any::<bool>(),
    ) {
        let mut session = session(&format!(
            "[[entity]]\nname = 'P'\ntransform = {{ rotate = {:?}, scale = [{}, 1, 0.5] }}\n\
             [[entity]]\nname = 'A'\nparent = 'P'\ntransform.rotate = [0, 30, 0]\nsolid.shape = 'ramp'\n",
            turn.to_array(),
            if is_mirrored { -2 } else { 2 },
        ));
        let faces = [face(&session, "A", "top")];
        session.edit_textures(&faces, TextureEdit::Offset(TextureAxes::Down, offset)).unwrap();
        session.edit_textures(&faces, TextureEdit::Angle(angle)).unwrap();
        session.edit_textures(&faces, TextureEdit::Scale(TextureAxes::Down, scale)).unwrap();
        let placement = surface(&session, "A", "top").placement();
        prop_assert!((placement.angle - angle).abs() < 1e-2);
        prop_assert!(placement.scale.abs_diff_eq(DVec2::new(1.0, scale), 1e-3));
        prop_assert!(placement.offset.abs_diff_eq(DVec2::new(0.0, offset), 1e-3));
    }
}

#[test]
fn coplanar_faces_stay_lined_up_through_every_edit() {
    let mut session = session(ROW);
    let faces = session.faces_coplanar_with(face(&session, "B", "front")).unwrap();
    for edit in [
        TextureEdit::Scale(TextureAxes::Across, 1.7),
        TextureEdit::Offset(TextureAxes::Both, 0.3),
        TextureEdit::Angle(25.0),
        TextureEdit::Flip(TextureAxes::Across),
        TextureEdit::Turn(90.0),
        TextureEdit::Justify(TextureSide::Centre, FaceGrouping::ByPlane),
        TextureEdit::Fit(TextureAxes::Both, FaceGrouping::ByPlane),
    ] {
        session.edit_textures(&faces, edit).unwrap();
        assert_seamless(&session, &faces);
    }
    assert_eq!(session.history().done(), 7);
}

#[test]
fn a_texture_is_fitted_on_one_axis_justified_and_flipped() {
    let mut session = session("[[entity]]\nname = 'A'\nsolid.size = [2.6, 2.5, 1]\n");
    let faces = [face(&session, "A", "front")];
    let mut top_left_after = |edit| {
        session.edit_textures(&faces, edit).unwrap();
        let alignment = surface(&session, "A", "front").alignment;
        let place = (alignment.coordinates(DVec3::new(-1.3, 2.5, 0.5)) + 1e-6).rem_euclid(DVec2::ONE);
        (alignment, place.extend(0.0))
    };
    let (alignment, place) = top_left_after(TextureEdit::Fit(TextureAxes::Down, FaceGrouping::Each));
    assert_near(alignment.across, [2.5, 0.0, 0.0]);
    assert_near(alignment.down, [0.0, -2.5, 0.0]);
    assert_near(place, [0.48, 0.0, 0.0]);
    for (side, across) in [(TextureSide::Left, 0.0), (TextureSide::Right, 0.96), (TextureSide::Centre, 0.98)] {
        let (_, place) = top_left_after(TextureEdit::Justify(side, FaceGrouping::Each));
        assert_near(place, [across, 0.0, 0.0]);
    }
    let (alignment, place) = top_left_after(TextureEdit::Flip(TextureAxes::Across));
    assert_near(alignment.across, [-2.5, 0.0, 0.0]);
    assert_near(place, [0.02, 0.0, 0.0]);
    assert_near(surface(&session, "A", "front").placement().scale.extend(0.0), [-2.5, 2.5, 0.0]);
}

#[test]
fn an_aligned_face_keeps_its_scale_under_a_texture_of_another_size() {
    let mut session = session(
        "[materials]\ntall.size = [2, 4]\n[[entity]]\nname = 'A'\n\
         solid.faces.front = { corner = [0.25, 0, 0], across = [0.5, 0, 0], down = [0, -0.5, 0] }\n",
    );
    session.paint_faces(&[face(&session, "A", "front")], "tall").unwrap();
    let painted = surface(&session, "A", "front");
    assert_near(painted.alignment.across, [1.0, 0.0, 0.0]);
    assert_near(painted.alignment.down, [0.0, -2.0, 0.0]);
    assert_near(painted.placement().offset.extend(0.0), [0.25, 0.0, 0.0]);
}

#[test]
fn a_saved_arch_keeps_its_texture_until_it_is_painted() {
    let mut session = session("[[entity]]\nname = 'A'\nsolid = { shape = 'arch', size = [4, 4, 6] }\n");
    assert_near(surface(&session, "A", "inside7").alignment.across.abs().with_y(0.0), [1.0, 0.0, 0.0]);
    let unwrapped = picture(&mut session.document, [[0.0, 1.0, 5.0], [0.0, 3.0, 0.0]], [80, 60]);
    select(&mut session, &["A"]);
    session.paint_whole(&[key(&session, "A")], "").unwrap();
    assert!(session.document.text().contains("wrap = true"));
    assert_near(surface(&session, "A", "inside7").alignment.across.abs(), [0.0, 0.0, 1.0]);
    let wrapped = picture(&mut session.document, [[0.0, 1.0, 5.0], [0.0, 3.0, 0.0]], [80, 60]);
    assert_ne!(wrapped.pixels(), unwrapped.pixels());
}

#[test]
fn a_wrapped_curve_has_no_seam_whatever_its_size_and_alignment() {
    let mut session = session(
        "[[entity]]\nname = 'Arch'\ntransform = { rotate = [0, 40, 0], scale = [-1.5, 1, 1] }\n\
         solid = { shape = 'arch', size = [3, 4, 6], wrap = true }\n\
         [[entity]]\nname = 'Hole'\nsolid = { shape = 'arch', size = [3, 4, 6], wrap = true, cut = true }\n\
         [[entity]]\nname = 'Pillar'\nsolid = { shape = 'cylinder', size = [1.3, 4, 2], wrap = true }\n\
         [[entity]]\nname = 'Roof'\nsolid = { shape = 'cone', size = [3, 2, 5], wrap = true }\n",
    );
    assert_seamless(&session, &curve(&session, "Pillar", "side1"));
    assert_seamless(&session, &curve(&session, "Hole", "inside1"));
    let vault = curve(&session, "Arch", "inside1");
    assert_seamless(&session, &vault);
    for edit in [
        TextureEdit::Scale(TextureAxes::Down, 0.7),
        TextureEdit::Turn(90.0),
        TextureEdit::Fit(TextureAxes::Both, FaceGrouping::Each),
    ] {
        session.edit_textures(&vault, edit).unwrap();
        assert_seamless(&session, &vault);
    }

    let tip = DVec3::Y * 2.0;
    let courses: Vec<_> = (session.document.surfaces(&curve(&session, "Roof", "side1")).into_iter())
        .map(|(_, facet)| facet.alignment.coordinates(facet.corners[0]).y - facet.alignment.coordinates(tip).y)
        .collect();
    assert!(courses.iter().all(|count| (count - courses[0]).abs() < 1e-6), "{courses:?}");
}

#[test]
fn a_texture_is_wrapped_round_a_vault_in_three_actions() {
    let mut driver = editor_with("[[entity]]\nname = 'A'\nsolid = { shape = 'arch', size = [4, 4, 6] }\n");
    tap(&mut driver, Key::M);
    driver.click("blue");
    click_at(&mut driver, [0.2, 3.72, 1.0], Modifiers::NONE);

    let vault = curve(driver.session(), "A", "inside1");
    assert_seamless(driver.session(), &vault);
    for (_, facet) in driver.session().document.surfaces(&vault) {
        assert_eq!(facet.material, "blue");
        assert_near(facet.alignment.across.abs(), [0.0, 0.0, 1.0]);
    }
}

#[test]
fn a_fit_on_one_axis_keeps_the_proportions_and_runs_on_from_face_to_face() {
    let mut session = session(&format!("[materials]\nred.size = [1, 0.25]\ngray.size = [1, 0.25]\n{ROW}"));
    let faces = ["A", "B", "D"].map(|name| face(&session, name, "front"));
    session.edit_textures(&faces, TextureEdit::Fit(TextureAxes::Down, FaceGrouping::Each)).unwrap();
    assert_near(surface(&session, "A", "front").alignment.across, [12.0, 0.0, 0.0]);
    assert_near(surface(&session, "A", "front").alignment.down, [0.0, -3.0, 0.0]);
    assert_seamless(&session, &faces);

    for axes in [TextureAxes::Both, TextureAxes::Across] {
        session.edit_textures(&faces, TextureEdit::Fit(axes, FaceGrouping::Each)).unwrap();
    }
    assert_near(surface(&session, "A", "front").alignment.across, [2.0, 0.0, 0.0]);
    assert_near(surface(&session, "A", "front").alignment.down, [0.0, -0.5, 0.0]);
}

#[test]
fn a_trim_is_turned_and_fitted_in_two_actions() {
    let mut driver = editor_with("[[entity]]\nname = 'Jamb'\nsolid.size = [0.5, 3, 1]\n");
    tap(&mut driver, Key::M);
    driver.harness.hover_at(driver.in_view([0.0, 1.5, 0.5]));
    tap(&mut driver, Key::Period);
    driver.press(Modifiers::SHIFT, Key::D);

    let trim = surface(driver.session(), "Jamb", "front").alignment;
    assert_near(trim.across, [0.0, -0.5, 0.0]);
    assert_near(trim.down, [-0.5, 0.0, 0.0]);
    assert_near(trim.corner.with_y(0.0), [0.25, 0.0, 0.5]);
}

#[test]
fn everything_with_one_material_is_selected_in_two_actions() {
    let mut driver = editor_with(ROW);
    driver.run(Action::named("show_materials"));
    driver.click("red");
    driver.press(Modifiers::SHIFT, Key::M);
    assert_eq!(driver.selected(), ["A", "B"]);

    right_click(&mut driver, "gray");
    driver.click("Select faces with gray");
    assert!(driver.shows("11 faces"));
    right_click(&mut driver, "blue");
    driver.click("Replace gray with blue in the selection");
    assert_eq!(front_materials(driver.session()), ["red", "blue", "blue", "red"]);
}

#[test]
fn a_drag_paints_as_one_step_and_escape_takes_it_back() {
    let mut driver = editor_with(ROW);
    tap(&mut driver, Key::M);
    driver.click("green");
    let [from, to] = [-2.5, 4.0].map(|x| driver.in_view([x, 1.5, 1.0]));
    driver.button(from, PointerButton::Primary, true, Modifiers::NONE);
    driver.harness.hover_at(to);
    driver.settle();
    assert_eq!(front_materials(driver.session()), ["green", "green", "green", "red"]);
    tap(&mut driver, Key::Escape);
    driver.button(to, PointerButton::Primary, false, Modifiers::NONE);
    assert_eq!(front_materials(driver.session()), ["red", "", "", "red"]);

    driver.drag(from, to);
    assert_eq!(front_materials(driver.session()), ["green", "green", "green", "red"]);
    assert_eq!(driver.session().history().done(), 1);
}

#[test]
fn selected_faces_take_a_material_and_typed_fields_together() {
    let mut driver = editor_with(ROW);
    driver.run(Action::named("show_materials"));
    tap(&mut driver, Key::U);
    click_at(&mut driver, [-2.5, 1.5, 1.0], Modifiers::NONE);
    click_at(&mut driver, [2.5, 1.5, 1.0], Modifiers::SHIFT);
    driver.click("purple");
    assert_eq!(front_materials(driver.session()), ["purple", "", "purple", "red"]);

    tap(&mut driver, Key::A);
    assert!(driver.shows("3 faces"));
    driver.fill("texture scale across", "2");
    driver.fill("texture angle", "180");
    for name in ["A", "B", "D"] {
        assert_near(surface(driver.session(), name, "front").alignment.across, [-2.0, 0.0, 0.0]);
    }
    assert_eq!(driver.session().history().done(), 3);

    driver.press(Modifiers::SHIFT, Key::A);
    assert!(driver.shows("18 faces"));
    tap(&mut driver, Key::Escape);
    assert!(!driver.shows("18 faces"));
    let at = driver.in_view([0.5, 1.5, 1.0]);
    double_click(&mut driver, at);
    assert!(driver.shows("6 faces"));
}

#[test]
fn right_moves_the_texture_and_not_the_selected_wall() {
    let mut driver = editor_with(ROW);
    click_at(&mut driver, [-2.5, 1.5, 1.0], Modifiers::NONE);
    assert_eq!(driver.selected(), ["A"]);
    tap(&mut driver, Key::U);
    click_at(&mut driver, [2.5, 1.5, 1.0], Modifiers::NONE);
    tap(&mut driver, Key::ArrowRight);
    tap(&mut driver, Key::ArrowDown);
    tap(&mut driver, Key::ArrowDown);
    assert_near(transform(driver.session(), "A").translate, [-2.0, 0.0, 0.0]);
    assert_near(surface(driver.session(), "D", "front").placement().offset.extend(0.0), [0.125, 0.25, 0.0]);
}

#[test]
fn a_texture_keeps_its_proportions_and_its_own_colours() {
    let mut driver = editor_with("");
    write_png(&driver.folder.path().join("door.png"), 64, &[0xff00_00ff; 64 * 128]);
    write_png(&driver.folder.path().join("trim.png"), 128, &[0xff00_00ff; 128 * 32]);
    driver.until(|driver| driver.shows("door.png"));
    driver.click("door.png");
    assert_eq!(material(driver.session(), "door").size, DVec2::new(1.0, 2.0));
    driver.fill("texture", "trim.png");
    assert_eq!(material(driver.session(), "door").size, DVec2::new(1.0, 0.25));

    driver.run(Action::named("show_materials"));
    driver.click("gray");
    driver.fill("new material", "oak");
    driver.click("…");
    driver.choose_file("door.png");
    let expected = Material { texture: AssetPath::new("door.png"), size: DVec2::new(1.0, 2.0), ..Material::default() };
    assert_eq!(material(driver.session(), "oak"), expected);
    assert_eq!(expected.color, Color::WHITE);
}

#[test]
fn a_double_click_opens_one_folder_and_a_file_that_is_copied_in_appears() {
    let mut driver = editor_with("");
    let outer = driver.folder.path().join("0outer");
    std::fs::create_dir_all(outer.join("inner/innermost")).unwrap();
    driver.until(|driver| driver.shows("0outer"));
    let at = driver.place_of("0outer");
    double_click(&mut driver, at);
    assert_eq!(driver.place_of("inner"), at);
    assert!(!driver.shows("innermost"));

    write_png(&outer.join("moss.png"), 1, &[0x00ff_00ff]);
    driver.until(|driver| driver.shows("moss.png"));
}

#[test]
fn a_wad_of_thousands_is_searched_and_its_texture_becomes_a_material() {
    let mut driver = editor_with(ROW);
    let mut textures: Vec<_> = (0..5000).map(|number| (format!("rock{number}"), 8, 8)).collect();
    textures.push(("ZDOOR".into(), 64, 128));
    write(driver.folder.path(), "base.wad", wad(&textures));
    write(driver.folder.path(), "damaged.wad", b"WAD2\xff\xff");
    driver.run(Action::named("show_materials"));
    driver.fill("search materials", "rock");
    driver.until(|driver| driver.shows("rock0"));
    assert!(!driver.shows("rock999"), "only the swatches in view are laid out");

    driver.fill("search materials", "Door");
    driver.click("zdoor");
    click_at(&mut driver, [0.0, 1.5, 1.0], Modifiers::NONE);
    assert_eq!(surface(driver.session(), "B", "front").material, "zdoor");
    let door = material(driver.session(), "zdoor");
    assert_eq!(door.texture.as_str(), "base.wad#zdoor");
    assert_eq!(door.size, DVec2::new(2.0, 4.0));
}

#[test]
fn a_wad_that_a_map_lists_is_browsed_though_no_face_uses_it() {
    let mut driver = editor_with("");
    write(driver.folder.path(), "game/gfx/base.wad", wad(&[("slime".into(), 16, 16)]));
    write(driver.folder.path(), "game/maps/a.map", "{\n\"classname\" \"worldspawn\"\n\"wad\" \"C:/q/base.wad\"\n}\n");
    driver.run(Action::Open);
    driver.choose_file("game/maps/a.map");
    driver.until(|driver| !driver.editor().is_loading());
    driver.run(Action::named("show_materials"));
    driver.fill("search materials", "slime");
    driver.until(|driver| driver.shows("slime"));
    driver.click("slime");
    assert_eq!(material(driver.session(), "slime").texture.as_str(), "../gfx/base.wad#slime");
}

#[test]
fn every_selected_face_follows_a_handle_as_one_step() {
    let mut driver = editor_with(ROW);
    tap(&mut driver, Key::U);
    driver.drag(driver.in_view([-2.5, 1.5, 1.0]), driver.in_view([0.5, 1.5, 1.0]));
    assert!(driver.shows("2 faces"));
    driver.harness.run_steps(8);
    driver.drag(driver.in_view([1.0, 2.0, 1.0]), driver.in_view([1.5, 2.0, 1.0]));

    let session = driver.session();
    assert_near(surface(session, "A", "front").alignment.across, [1.5, 0.0, 0.0]);
    assert_seamless(session, &["A", "B"].map(|name| face(session, name, "front")));
    assert_eq!(session.history().done(), 1);
}

#[test]
fn the_inspector_comes_back_when_the_tool_is_put_down() {
    let mut driver = editor_with(ROW);
    tap(&mut driver, Key::M);
    assert!(driver.shows("Material: gray"));
    tap(&mut driver, Key::Escape);
    assert!(!driver.shows("Material: gray"));
}

#[test]
fn entering_the_value_that_is_shown_gives_it_to_faces_that_differ() {
    let mut driver = editor_with(ROW);
    tap(&mut driver, Key::U);
    click_at(&mut driver, [-2.5, 1.5, 1.0], Modifiers::NONE);
    driver.fill("texture scale down", "3");
    click_at(&mut driver, [2.5, 1.5, 1.0], Modifiers::SHIFT);
    driver.fill("texture scale down", "1");
    assert_near(surface(driver.session(), "A", "front").alignment.down, [0.0, -1.0, 0.0]);

    driver.click("Turn the texture right");
    assert_near(surface(driver.session(), "A", "front").alignment.down, [-1.0, 0.0, 0.0]);
}

#[test]
fn a_click_on_a_new_texture_paints_the_selected_faces_in_one_step() {
    let mut driver = editor_with(ROW);
    let before = driver.session().document.text();
    write_png(&driver.folder.path().join("door.png"), 64, &[0xff00_00ff; 64 * 128]);
    driver.until(|driver| driver.shows("door.png"));
    tap(&mut driver, Key::U);
    click_at(&mut driver, [-2.5, 1.5, 1.0], Modifiers::NONE);
    driver.run(Action::named("show_assets"));
    driver.click("door.png");
    assert_eq!(front_materials(driver.session())[0], "door");
    let after = driver.session().document.text();
    driver.run(Action::Undo);
    assert_eq!(driver.session().document.text(), before);
    driver.run(Action::named("redo"));
    assert_eq!(driver.session().document.text(), after);
}

#[test]
fn painting_a_selection_leaves_its_clear_solids_unless_it_has_no_others() {
    let sky = "[[entity]]\nname = 'Sky'\nsolid.material = 'sky'\n";
    let mut session = session(&format!("[materials.sky]\ncolor = '#00000000'\n{ROW}{sky}"));
    select(&mut session, &["A", "Sky"]);
    assert_eq!(session.paintable_selection(), [key(&session, "A")]);
    select(&mut session, &["Sky"]);
    assert_eq!(session.paintable_selection(), [key(&session, "Sky")]);
}
