//! The toolbar, the view's menu, the inspector, doors, and the advice in Problems.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::kittest::Queryable;
use glam::DVec3;
use softbox::{
    document::{LayoutAdvice, Mistake, Plan, Session},
    editor::{Action, ActionSpec},
    geometry::Aabb,
    scene::{Solid, Solids},
};

use crate::{
    cli::{folder_with, softbox},
    common::*,
    driver::*,
    play::{entity, hold, play},
};

const EYE: &str =
    "[[entity]]\nname = \"Eye\"\ntransform = { translate = [0, 6, 12], rotate = [-25, 0, 0] }\ncamera = {}\n";

fn block(name: &str, at: [f64; 3], size: [f64; 3], keys: &str) -> String {
    entity(name, at, &format!("solid.size = {size:?}\n{keys}"))
}

fn two_blocks() -> String {
    [EYE, &block("West", [-3.0, 0.0, 0.0], [2.0; 3], ""), &block("East", [3.0, 0.0, 0.0], [2.0; 3], "")].concat()
}

impl Driver {
    fn right_click(&mut self, at: Pos2) {
        self.button(at, PointerButton::Secondary, true, Modifiers::NONE);
        self.button(at, PointerButton::Secondary, false, Modifiers::NONE);
        self.settle();
    }

    fn click_part(&mut self, label: &str) {
        let at = self.harness.get_all_by_label_contains(label).last().unwrap().rect().center();
        self.drag(at, at);
    }
}

#[test]
fn the_views_stay_in_place_whichever_tool_is_in_hand() {
    let mut driver = Driver::new(&two_blocks());
    driver.harness.set_size(vec2(1280.0, 720.0));
    driver.run(Action::SelectAll);
    let before = driver.editor().active_view().1;
    let extensions = driver.editor().extensions().clone();
    for action in extensions.actions().iter().map(ActionSpec::action).filter(|&action| extensions.is_tool(action)) {
        driver.run(action);
        assert_eq!(driver.editor().active_view().1, before, "{action:?}");
    }
}

#[test]
fn every_menu_fits_a_small_window() {
    let mut driver = Driver::new(&two_blocks());
    driver.harness.set_size(vec2(1280.0, 720.0));
    driver.settle();
    let extensions = driver.editor().extensions().clone();
    for menu in extensions.actions().chunk_by(|a, b| a.menu().menu == b.menu().menu) {
        let titles = driver.harness.get_all_by_label(menu[0].menu().menu).map(|node| node.rect().center());
        let title = titles.min_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
        driver.drag(title, title);
        let rows = driver.harness.get_all_by_role(egui::accesskit::Role::Button);
        let is_item = |label: String| menu.iter().any(|spec| label.starts_with(&format!("{} ", spec.label())));
        let items = rows.filter(|row| egui_kittest::kittest::NodeT::accesskit_node(row).label().is_some_and(is_item));
        let bottom = items.map(|row| row.rect().bottom()).reduce(f32::max).unwrap();
        assert!(bottom < 660.0, "{} reaches {bottom}", menu[0].menu().menu);
        driver.press(Modifiers::NONE, Key::Escape);
    }
}

#[test]
fn a_right_click_selects_and_offers_what_fits() {
    let mut driver = Driver::new(&two_blocks());
    driver.right_click(driver.in_view([3.0, 1.0, 1.0]));
    assert_eq!(driver.selected(), ["East"]);
    driver.click_part("Delete");
    assert_eq!(driver.session().document.find("East"), None);

    driver.right_click(driver.in_view([3.0, 1.0, 1.0]));
    assert!(driver.shows("Add here"));
    assert!(!driver.shows("Duplicate"));
}

#[test]
fn a_right_click_keeps_a_selection_and_the_click_that_closes_it_does_nothing() {
    let mut driver = Driver::new(&two_blocks());
    driver.run(Action::SelectAll);
    driver.right_click(driver.in_view([3.0, 1.0, 1.0]));
    assert_eq!(driver.selected().len(), 3);
    let west = driver.in_view([-3.0, 1.0, 1.0]);
    driver.drag(west, west);
    assert!(!driver.shows("Add here"));
    assert_eq!(driver.selected().len(), 3);
}

#[test]
fn looking_or_flying_opens_no_menu() {
    let fly =
        |pressed| Event::Key { key: Key::W, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
    for events in [vec![Event::MouseMoved(vec2(30.0, 0.0))], vec![fly(true), fly(false)]] {
        let mut driver = Driver::new(&two_blocks());
        let at = driver.in_view([3.0, 1.0, 1.0]);
        driver.button(at, PointerButton::Secondary, true, Modifiers::NONE);
        for event in events {
            driver.harness.event(event);
        }
        driver.button(at, PointerButton::Secondary, false, Modifiers::NONE);
        driver.settle();
        assert!(!driver.shows("Add here"));
        assert_eq!(driver.selected(), [""; 0]);
    }
}

#[test]
fn the_inspector_leads_with_the_material_and_folds_the_points() {
    let points = "solid = { shape = \"convex\", points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]] }";
    let mut driver = Driver::new(&entity("Wedge", [0.0; 3], points));
    driver.run(Action::SelectAll);
    assert!(driver.place_of("Material").y < driver.place_of("Points").y);
    assert!(driver.place_of("Points").y < driver.place_of("Translate").y);
    assert!(!driver.shows("points 1 X"));
    driver.click("Show points");
    assert!(driver.shows("points 1 X"));
}

#[test]
fn the_list_of_keys_can_be_searched() {
    let mut driver = Driver::new(EYE);
    driver.run(Action::Keys);
    assert!(driver.shows("File: Save"));
    driver.harness.event(Event::Text("dupl".into()));
    driver.settle();
    assert!(driver.shows("Edit: Duplicate"));
    assert!(!driver.shows("File: Save"));
}

#[test]
fn saving_over_a_file_asks_once() {
    let mut driver = Driver::new(EYE);
    let file = write(driver.folder.path(), "b.toml", "# other\n");
    driver.run(Action::SaveAs);
    driver.press(Modifiers::COMMAND, Key::A);
    driver.type_text("b.toml");
    driver.until(|driver| driver.shows("Replace the file?"));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "# other\n");
    driver.click("Replace");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), EYE);
}

#[test]
fn the_offer_of_a_recovery_copy_says_how_old_it_is() {
    let mut driver = Driver::new(&two_blocks());
    driver.run(Action::SelectAll);
    driver.run(Action::Duplicate);
    let driver = driver.restarted();
    assert!(driver.shows("This copy was written"));
}

/// The entities after a door has been added to `Leaf`, as the inspector does it.
fn with_door_added(scene: &str) -> String {
    let mut session = session(scene);
    select(&mut session, &["Leaf"]);
    let registry = session.document.registry().clone();
    session.add_component(registry.kinds().iter().find(|kind| kind.key == "door").unwrap()).unwrap();
    session.document.text()
}

fn leaf_after_use(entities: &str, input: &str) -> DVec3 {
    play(entities, &(hold("use", 0.2, 0.3) + input), 1.5).place("Leaf")
}

#[test]
fn a_door_that_is_added_to_a_leaf_swings_on_its_edge_away_from_the_player() {
    let ahead = with_door_added(&block("Leaf", [0.0, 0.0, -1.5], [1.0, 2.0, 0.1], ""));
    assert!(leaf_after_use(&ahead, "").abs_diff_eq(DVec3::new(-0.5, 0.0, -2.0), 1e-9));
    let behind = with_door_added(&block("Leaf", [0.0, 0.0, 1.5], [1.0, 2.0, 0.1], ""));
    assert!(leaf_after_use(&behind, "[[look]]\nat = 0\nyaw = 180\n").abs_diff_eq(DVec3::new(-0.5, 0.0, 2.0), 1e-9));
    let beside = with_door_added(&block("Leaf", [-1.5, 0.0, 0.0], [0.1, 2.0, 1.0], "transform.scale = [1, 1, 2]"));
    assert!(leaf_after_use(&beside, "[[look]]\nat = 0\nyaw = 90\n").abs_diff_eq(DVec3::new(-2.5, 0.0, -1.0), 1e-9));
}

#[test]
fn a_door_that_was_saved_without_a_hinge_still_turns_on_its_origin() {
    let saved = block("Leaf", [0.0, 0.0, -1.5], [1.0, 2.0, 0.1], "door = {}");
    assert_eq!(leaf_after_use(&saved, ""), DVec3::new(0.0, 0.0, -1.5));
}

fn advice(session: &Session) -> Vec<LayoutAdvice> {
    session.document.survey_layout(Some(1.0)).advice()
}

pub fn advice_text(session: &Session) -> Vec<String> {
    let document = &session.document;
    advice(session)
        .iter()
        .map(|advice| format!("{} {}", document.label(advice.key), advice.describe(document)))
        .collect()
}

/// Follows all the advice, and checks that this is one step which leaves none.
fn fixed(scene: &str) -> Session {
    let mut session = session(scene);
    session.fix(&advice(&session)).unwrap();
    assert_eq!(advice_text(&session), [""; 0]);
    assert_eq!(session.history().done(), 1);
    session
}

fn bounds(session: &Session, name: &str) -> Aabb {
    let entity = session.document.entity(key(session, name)).unwrap();
    session.document.world.resource::<Solids>().get(entity).unwrap().bounds
}

#[test]
fn two_floors_in_one_plane_are_found_and_one_is_trimmed() {
    let scene = block("Hall", [0.0; 3], [4.0, 1.0, 4.0], "") + &block("Yard", [3.0, 0.0, 0.0], [6.0, 1.0, 4.0], "");
    assert_eq!(advice_text(&session(&scene)), ["Yard overlaps `Hall` in one plane, so their faces fight"]);
    let session = fixed(&scene);
    assert_eq!(bounds(&session, "Yard"), Aabb { min: DVec3::new(2.0, 0.0, -2.0), max: DVec3::new(6.0, 1.0, 2.0) });
}

#[test]
fn trimming_keeps_all_the_ground_and_deletes_only_copies() {
    let lawn = block("Lawn", [0.0; 3], [8.0, 1.0, 8.0], "");
    let session = fixed(&(lawn.clone() + &block("Path", [0.0; 3], [2.0, 1.0, 2.0], "solid.material = \"red\"")));
    let solids = session.document.entities().filter_map(|(key, _)| session.document.get::<Solid>(key));
    assert_eq!(solids.map(|solid| solid.size.element_product()).sum::<f64>(), 64.0);

    let copies = fixed(&[lawn.clone(), lawn.replace("Lawn", "Second"), lawn.replace("Lawn", "Third")].concat());
    assert_eq!(copies.document.text().trim(), lawn.trim());

    let round = fixed(&(lawn + &block("Pond", [0.0; 3], [4.0, 1.0, 4.0], "solid.shape = \"cylinder\"")));
    assert_eq!(round.document.children(key(&round, "Lawn")).len(), 1);
}

#[test]
fn faces_that_touch_or_are_covered_do_not_fight() {
    let hall = block("Hall", [0.0; 3], [4.0, 1.0, 4.0], "");
    let touching = block("Yard", [4.0, 0.0, 0.0], [4.0, 1.0, 4.0], "") + &block("Crate", [0.0, 1.0, 0.0], [2.0; 3], "");
    assert_eq!(advice_text(&session(&(hall.clone() + &touching))), [""; 0]);
    let covered = block("Yard", [3.0, 0.0, 0.0], [4.0, 1.0, 6.0], "") + &block("Lid", [0.0, 1.0, 0.0], [10.0; 3], "");
    assert_eq!(advice_text(&session(&(hall + &covered))), [""; 0]);
}

#[test]
fn a_cutter_that_cuts_nothing_is_put_to_work_or_deleted() {
    let wall = entity("Room", [0.0; 3], "") + &block("Wall", [0.0; 3], [4.0, 3.0, 1.0], "parent = \"Room\"");
    let cutter = |name, x, keys: &str| block(name, [x, 0.0, 0.0], [2.0; 3], &format!("solid.cut = true\n{keys}"));
    assert_eq!(advice_text(&session(&(wall.clone() + &cutter("Door", 0.0, "parent = \"Wall\"")))), [""; 0]);

    let scene = wall + &cutter("Door", 0.0, "") + &cutter("Stray", 20.0, "");
    let expected = ["Door cuts nothing, since `Wall` is neither its parent nor its sibling", "Stray cuts nothing"];
    assert_eq!(advice_text(&session(&scene)), expected);
    let session = fixed(&scene);
    assert_eq!(session.document.parent(key(&session, "Door")), Some(key(&session, "Wall")));
    assert_eq!(session.document.find("Stray"), None);
}

#[test]
fn what_is_buried_is_raised_unless_it_is_in_a_cave() {
    let things =
        block("Crate", [0.5, 0.0, 0.5], [1.0; 3], "body = {}") + &entity("Lamp", [-1.0, 1.0, 0.0], "light = {}");
    let scene = block("Hill", [0.0; 3], [8.0, 4.0, 8.0], "") + &things;
    assert_eq!(advice_text(&session(&scene)), ["Crate is buried inside `Hill`", "Lamp is buried inside `Hill`"]);
    assert_eq!(transform(&fixed(&scene), "Crate").translate, DVec3::new(0.5, 4.0, 0.5));

    let cave = block("Cave", [0.0; 3], [6.0, 3.0, 6.0], "solid.cut = true");
    assert_eq!(advice_text(&session(&(scene + &cave))), [""; 0]);
}

#[test]
fn what_is_locked_is_not_fixed() {
    let mut session = session(&block("Stray", [0.0; 3], [2.0; 3], "solid.cut = true\nlocked = true"));
    assert_eq!(session.fix(&advice(&session)).unwrap_err().to_string(), "that is locked or hidden");
}

#[test]
fn ordinary_building_needs_no_advice() {
    let pillar = block("Pillar", [2.5, 0.0, 2.5], [1.0, 3.0, 1.0], "solid.shape = \"cylinder\"");
    let mut house = session(&(pillar + &block("Bench", [4.3, 0.0, 2.1], [1.0; 3], "transform.rotate = [0, 25, 0]")));
    for height in [0.0, 3.0] {
        let corners = [[0.0, 0.0], [8.0, 0.0], [8.0, 4.0], [5.0, 7.0], [0.0, 7.0]];
        let corners = corners.map(|[x, z]| DVec3::new(x, height, z)).into();
        let material = String::new();
        let plan = Plan { corners, is_closed: true, walls: Some(3.0), floor: Some(-0.25), thickness: 0.25, material };
        house.raise_plan(&plan).unwrap();
    }
    assert_eq!(advice_text(&house), [""; 0]);
    for demo in ["characters", "cloister", "game", "house", "maze"] {
        let session = Session::new(open(&project(&format!("assets/demo/{demo}.toml"))));
        assert_eq!(advice_text(&session), [""; 0], "{demo}");
    }
}

#[test]
fn a_heap_of_solids_gets_advice_for_each_and_not_for_each_pair() {
    let found = advice(&session(&"[[entity]]\nsolid = {}\n".repeat(300)));
    assert_eq!(found.len(), 299);
    assert!(found.iter().all(|advice| matches!(advice.mistake, Mistake::Coplanar { .. })));
}

#[test]
fn check_prints_advice_on_the_layout_and_does_not_fail() {
    let folder = folder_with(&block("Stray", [0.3, 0.0, 0.0], [2.0; 3], "solid.cut = true"));
    let (status, output, errors) = softbox(folder.path(), "check a.toml");
    assert_eq!(status, 0);
    assert_eq!(output, "0 problems in 1 file, and 1 piece of advice\n");
    assert!(errors.starts_with("advice: `Stray` cuts nothing"), "{errors}");
}

#[test]
fn the_panel_goes_to_advice_and_fixes_all_of_a_kind_in_one_step() {
    let cutter = |name, x| block(name, [x, 0.0, 0.0], [2.0; 3], "solid.cut = true");
    let mut driver = Driver::new(&[EYE, &cutter("Here", 0.0), &cutter("There", 5.0)].concat());
    driver.run(Action::named("show_problems"));
    driver.until(|driver| driver.shows("There cuts nothing"));
    driver.click("There cuts nothing");
    assert_eq!(driver.selected(), ["There"]);
    driver.click("Fix all: Cutters that cut nothing");
    assert_eq!(driver.session().document.entity_count(), 1);
    driver.until(|driver| driver.shows("No problems."));
    driver.run(Action::Undo);
    assert_eq!(driver.session().document.entity_count(), 3);
}

#[test]
fn a_solid_that_has_slipped_off_the_grid_is_snapped_and_a_trim_is_left() {
    let trim = block("Trim", [5.05, 0.0, 0.0], [0.1, 2.0, 4.0], "");
    let points = "[[0, 0, 0], [2, 0, 0], [0, 2, 0], [0, 0, 2.07]]";
    let wedge = entity("Wedge", [9.0, 0.0, 0.0], &format!("solid = {{ shape = \"convex\", points = {points} }}"));
    let scene = block("Slipped", [0.3, 0.0, -44.8974], [2.0; 3], "") + &trim + &wedge;
    assert_eq!(advice_text(&session(&scene)), ["Slipped has corners off the grid", "Wedge has corners off the grid"]);
    let session = fixed(&scene);
    assert_eq!(transform(&session, "Slipped").translate, DVec3::new(0.0, 0.0, -45.0));
    assert_eq!(bounds(&session, "Wedge").size(), DVec3::splat(2.0));
    assert!(session.document.text().contains(&trim));
}

#[test]
fn a_floor_that_is_laid_in_the_ground_is_advised_on_only_if_the_ground_hides_it() {
    let ground = block("Ground", [0.0, -1.0, 0.0], [20.0, 1.0, 20.0], "");
    let floor = block("Floor", [0.0, -0.25, 0.0], [4.0, 0.25, 4.0], "solid.material = \"red\"");
    assert_eq!(advice_text(&session(&(floor.clone() + &ground))), [""; 0]);
    assert_eq!(
        advice_text(&session(&(ground + &floor))),
        ["Ground overlaps `Floor` in one plane, so their faces fight"]
    );
}
