//! A user's tools, panels and actions, added through the public door.

#[path = "../../examples/own_tool.rs"]
#[expect(dead_code, reason = "the example's `main` is not called")]
mod own_tool;

use egui::{Key, Modifiers, PointerButton};
use glam::DVec3;
use softbox::{
    editor::{Action, ActionSpec, Context, DockArea, Extensions, MenuPlace, Panel, PanelSpec},
    scene::{Solid, Transform},
};

use crate::{common::*, driver::*};

const POSTS: Action = Action::named("posts");
const BARE: &str =
    "[[entity]]\nname = \"Eye\"\ntransform = { translate = [4, 4, 8], rotate = [-22, 25, 0] }\ncamera = {}\n";

#[test]
fn the_example_s_tool_has_a_menu_item_a_button_and_a_key() {
    let mut driver = Driver::with_extensions(BARE, own_tool::extensions());
    driver.menu("Build", "Set a row of posts");
    assert_eq!(driver.editor().tool_in_hand(), Some(POSTS));
    assert!(driver.shows("Drag to set a row of posts"));
    driver.click("Posts");
    assert_eq!(driver.editor().tool_in_hand(), None);
    driver.press(Modifiers::SHIFT, Key::P);
    assert_eq!(driver.editor().tool_in_hand(), Some(POSTS));

    write(driver.folder.path(), ".config/settings.toml", "keys.posts = \"B\"");
    let mut driver = driver.restarted();
    driver.press(Modifiers::NONE, Key::B);
    assert_eq!(driver.editor().tool_in_hand(), Some(POSTS));
    assert!(!driver.shows("Problems ("));
}

#[test]
fn the_example_s_tool_previews_and_makes_one_step() {
    let mut driver = Driver::with_extensions(BARE, own_tool::extensions());
    driver.run(POSTS);
    let (from, to) = (driver.in_view([-1.0, 0.0, 0.0]), driver.in_view([2.0, 0.0, 0.0]));
    driver.button(from, PointerButton::Primary, true, Modifiers::NONE);
    driver.harness.hover_at(to);
    driver.settle();
    assert_eq!(driver.session().document.entity_count(), 5);
    driver.press(Modifiers::NONE, Key::Escape);
    driver.button(to, PointerButton::Primary, false, Modifiers::NONE);
    assert_eq!(driver.session().document.text(), BARE);

    driver.drag(from, to);
    assert_eq!(driver.selected(), ["Post", "Post 2", "Post 3", "Post 4"]);
    assert_eq!(transform(driver.session(), "Post 3").translate, DVec3::X);
    assert_eq!(driver.session().document.get::<Solid>(key(driver.session(), "Post")).unwrap().size.y, 1.5);
    assert_eq!(driver.session().history().labels().collect::<Vec<_>>(), ["Set posts"]);
    driver.run(Action::Undo);
    assert_eq!(driver.session().document.text(), BARE);
}

#[test]
fn a_transaction_happens_whole_or_not_at_all() {
    let mut session = softbox::document::Session::new(document(BARE));
    let eye = key(&session, "Eye");
    let refused = session.transact("Mixed", |edit| {
        edit.set(eye, &["locked"], Some(true.into()))?;
        edit.add("Number", &Transform::default(), &1.0_f64).map(drop)
    });
    assert_eq!(refused.unwrap_err().to_string(), "`f64` is not a registered component");
    assert_eq!(session.document.text(), BARE);

    let level = Transform { rotate: DVec3::ZERO, ..transform(&session, "Eye") };
    let edited = session.transact("Both", |edit| {
        edit.set(eye, &["camera", "fov"], Some(50.into()))?;
        edit.set_transform(eye, &level)
    });
    edited.unwrap();
    assert_eq!(transform(&session, "Eye"), level);
    assert!(session.document.text().contains("fov = 50"));
    assert_eq!(session.history().done(), 1);
}

#[derive(Default)]
struct Counter(u32);

impl Panel for Counter {
    fn title(&mut self, _context: &mut Context) -> egui::WidgetText {
        "Counter".into()
    }

    fn show(&mut self, _context: &mut Context, ui: &mut egui::Ui) {
        ui.label(format!("Counted to {}", self.0));
    }
}

#[test]
fn a_panel_has_a_tab_and_its_action_reaches_its_state() {
    let mut extensions = Extensions::default();
    let menu = MenuPlace::last_in("Window");
    extensions.add_panel::<Counter>(PanelSpec {
        name: "Counter",
        area: DockArea::Right,
        key: "show_counter",
        label: "Show the counter",
        menu,
    });
    let count = ActionSpec::infallible("count", "Count one", |context| {
        context.visit(|counter: &mut Counter, _| {
            counter.0 += 1;
            Ok(())
        });
    });
    // By default, G is the grid's.
    extensions.add_action(count.with_shortcut("G".parse().unwrap()));
    let mut driver = Driver::with_extensions(BARE, extensions);
    assert!(!driver.shows("Counted to"));
    driver.menu("Window", "Show the counter");
    driver.menu("Tools", "Count one");
    driver.press(Modifiers::NONE, Key::G);
    assert!(driver.shows("Counted to 2"));

    driver.run(Action::named("miscount"));
    assert_eq!(driver.editor().refusal(), Some("there is no action `miscount`"));
}
