//! Seeing through things: drawings, the edges of solids, the selection's highlight, and the caps of a cut-away.

use std::sync::Arc;

use egui::{Key, Modifiers};
use glam::{DVec3, UVec2};
use softbox::{
    assets::SceneSource,
    document::Document,
    editor::Action,
    geometry::{CameraFrame, Lens},
    render::{CAP_COLOR, DebugView, Highlight, Hit, Picture, SimdLevel, SolidEdges, View, Visible},
    scene::{self, Eye, Rendering, Solids, Viewport},
    window::Application,
};

use crate::{cli::softbox, common::*, driver::Driver};

const GROUND: u32 = 0x14161b;
const SOLID: u32 = 0x98a2b4;
const CUTTER: u32 = 0xff4a40;
const MODEL: u32 = 0x4fb0a0;
const UNDRAWN: u32 = 0x8070b8;
const SECTION: u32 = 0xffffff;
const SELECTED: u32 = 0xffa62c;

const MATERIALS: &str = "[materials]\nplain = { grid = false }\nclear = { color = \"#00000000\" }\n";

/// A white box, with more keys of its solid in `more`.
fn block(name: &str, place: [f64; 3], size: [f64; 3], more: &str) -> String {
    let material = if more.contains("material") { "" } else { "solid.material = \"plain\"\n" };
    format!("[[entity]]\nname = \"{name}\"\ntransform.translate = {place:?}\nsolid.size = {size:?}\n{material}{more}\n")
}

fn level(entities: &[String]) -> String {
    format!("{PLAIN}{MATERIALS}{}", entities.concat())
}

/// A closed room of 16 by 12 m, with a crate in it.
fn closed_room() -> String {
    level(&[
        block("Floor", [0.0, -1.0, 0.0], [16.0, 1.0, 12.0], ""),
        block("Roof", [0.0, 4.0, 0.0], [18.0, 1.0, 14.0], ""),
        block("West", [-7.0, 0.0, 0.0], [2.0, 4.0, 12.0], ""),
        block("East", [7.0, 0.0, 0.0], [2.0, 4.0, 12.0], ""),
        block("North", [0.0, 0.0, -5.0], [12.0, 4.0, 2.0], ""),
        block("South", [0.0, 0.0, 5.0], [12.0, 4.0, 2.0], ""),
        block("Crate", [2.0, 0.0, 0.0], [2.0, 1.0, 2.0], ""),
    ])
}

/// A picture, which is read by the points of the world that it shows.
struct Shot {
    picture: Picture,
    view: View,
}

impl Shot {
    fn new(document: &mut Document, pose: [[f64; 3]; 2], adjust: impl FnOnce(&mut Viewport)) -> Self {
        let entity = viewport(document, pose, [301, 301], adjust);
        let viewport = Viewport::of(&document.world, entity);
        let shot = Self { picture: viewport.picture().clone(), view: viewport.view().clone() };
        document.world.despawn(entity);
        shot
    }

    /// From straight above, with ten pixels to a metre and pixel centres on whole metres.
    fn from_above(document: &mut Document, adjust: impl FnOnce(&mut Viewport)) -> Self {
        Self::new(document, [[0.0, 0.0, 1.0], [0.0; 3]], |viewport| {
            let frame = CameraFrame { eye: DVec3::Y * 50.0, u: DVec3::X, v: DVec3::NEG_Z, n: DVec3::Y };
            viewport.eye = Eye::Free(frame, Lens::Orthographic { height: 30.1, near: 0.0, far: 100.0 });
            adjust(viewport);
        })
    }

    fn drawing(document: &mut Document) -> Self {
        document.world.resource_mut::<Solids>().show_cutters(true);
        Self::from_above(document, |viewport| viewport.style = DebugView::Edges)
    }

    fn of_active_view(driver: &Driver, index: u64) -> Self {
        Self {
            picture: driver.editor().picture(index).unwrap().0.clone(),
            view: driver.editor().active_view().0.clone(),
        }
    }

    fn pixel_of(&self, point: [f64; 3]) -> UVec2 {
        self.view.project(point.into()).unwrap().as_uvec2()
    }

    fn at(&self, point: [f64; 3]) -> u32 {
        let pixel = self.pixel_of(point);
        self.picture.pixel(pixel.x, pixel.y)
    }

    /// The nine pixels round a point.
    fn round(&self, point: [f64; 3]) -> Vec<u32> {
        let corner = self.pixel_of(point) - 1;
        (0..9).map(|index| self.picture.pixel(corner.x + index % 3, corner.y + index / 3)).collect()
    }

    /// The least blue round a point. On white faces, an edge of any colour lowers it.
    fn least_blue(&self, point: [f64; 3]) -> u8 {
        self.round(point).into_iter().map(|pixel| channels(pixel)[2]).min().unwrap()
    }

    fn count(&self, color: u32) -> usize {
        self.picture.pixels().iter().filter(|&&pixel| pixel == color).count()
    }
}

fn highlight(document: &Document, names: &[&str]) -> Option<Highlight> {
    let entities = names.iter().map(|name| document.entity(document.find(name).unwrap()).unwrap());
    let objects = Arc::new(entities.flat_map(scene::object_ids).collect());
    Some(Highlight { objects, part: None, unseen: Vec::new(), color: SELECTED })
}

const ALL_EDGES: SolidEdges = SolidEdges::All { fade_distance: 120.0 };

#[test]
fn a_drawing_has_a_box_as_four_sharp_lines_and_nothing_else() {
    let shot = Shot::drawing(&mut document(&level(&[block("Box", [0.0; 3], [8.0, 2.0, 6.0], "")])));
    assert_eq!(shot.at([4.0, 0.0, 1.0]), SOLID);
    assert_eq!(shot.at([-4.0, 0.0, -3.0]), SOLID);
    assert_eq!(shot.count(SOLID), 2 * (80 + 60));
    assert_eq!(shot.count(GROUND), 301 * 301 - 2 * (80 + 60));
}

#[test]
fn a_drawing_shows_what_is_inside_a_closed_level() {
    let mut room = document(&closed_room());
    assert_eq!(Shot::drawing(&mut room).at([3.0, 0.0, 0.0]), SOLID);
    let shot = Shot::new(&mut room, [[9.0, 14.0, 20.0], [0.0; 3]], |viewport| viewport.style = DebugView::Edges);
    assert!(shot.round([2.0, 0.0, -1.0]).iter().any(|&pixel| pixel != GROUND), "the crate's far bottom edge");
}

#[test]
fn a_carved_solid_has_the_edges_of_its_hole_and_no_diagonals() {
    let mut slab = document(&level(&[
        block("Slab", [0.0; 3], [8.0, 1.0, 6.0], ""),
        block("Hole", [1.0, -1.0, 0.0], [2.0, 3.0, 2.0], "solid.cut = true"),
    ]));
    let without_cutters = Shot::from_above(&mut slab, |viewport| viewport.style = DebugView::Edges);
    assert_eq!(without_cutters.count(SOLID), 280 + 80);
    assert_eq!(without_cutters.count(GROUND), 301 * 301 - 360);
    assert_eq!(Shot::drawing(&mut slab).count(CUTTER), 80);
}

#[test]
fn a_drawing_has_models_quads_undrawn_solids_and_specks() {
    let shot = Shot::drawing(&mut document(&level(&[
        block("Trigger", [-8.0, 0.0, 0.0], [2.0; 3], "solid.material = \"clear\""),
        block("Nail", [5.0, 0.0, 5.0], [0.01; 3], ""),
        "[[entity]]\ntransform = { translate = [8, 0, 0], scale = 4 }\ntextured_quad = {}\n".into(),
        "[[entity]]\ntransform = { translate = [0, 0, -8], scale = 2 }\nmodel.path = \"models/crate.glb\"\n".into(),
    ])));
    assert_eq!(shot.count(UNDRAWN), 80);
    assert_eq!(shot.at([5.0, 0.0, 5.0]), SOLID);
    assert_eq!(shot.at([9.0, 0.0, 0.0]), MODEL);
    assert!(shot.count(MODEL) > 41 + 60);
}

#[test]
fn an_undrawn_solid_is_followed_when_it_is_moved_and_deleted() {
    let mut session = session(&level(&[block("Trigger", [0.0; 3], [2.0; 3], "solid.material = \"clear\"")]));
    Shot::drawing(&mut session.document);
    let entity = session.document.entity(key(&session, "Trigger")).unwrap();
    session.document.world.get_mut::<scene::Transform>(entity).unwrap().translate.x = 10.0;
    assert_eq!(Shot::drawing(&mut session.document).at([11.0, 0.0, 0.0]), UNDRAWN);
    session.document.world.entity_mut(entity).remove::<scene::Solid>();
    assert_eq!(Shot::drawing(&mut session.document).count(UNDRAWN), 0);
}

#[test]
fn flush_solids_are_told_apart_and_faces_hide_edges() {
    let mut wall = document(&level(&[
        block("Left", [-2.0, 0.0, 0.0], [4.0, 4.0, 1.0], ""),
        block("Right", [2.0, 0.0, 0.0], [4.0, 4.0, 1.0], ""),
        block("Behind", [2.0, 1.0, -2.0], [1.0; 3], ""),
        block("Floor", [0.0, -1.0, 0.0], [20.0, 1.0, 20.0], ""),
    ]));
    let pose = [[1.0, 3.0, 9.0], [0.0, 2.0, 0.0]];
    assert_eq!(Shot::new(&mut wall, pose, |_| {}).least_blue([0.0, 2.0, 0.5]), 255);
    let shot = Shot::new(&mut wall, pose, |viewport| viewport.overlay.edges = ALL_EDGES);
    assert!(shot.least_blue([0.0, 2.0, 0.5]) < 200, "the seam");
    for step in 0..30 {
        assert!(shot.least_blue([f64::from(step) / 10.0, 0.0, 0.5]) < 200, "the inside corner at the wall's foot");
    }
    assert_eq!(shot.least_blue([2.0, 2.0, -1.5]), 255, "an edge behind the wall");
    assert_eq!(shot.least_blue([-2.0, 2.0, 0.5]), 255, "a diagonal");

    let faded = Shot::new(&mut wall, pose, |viewport| viewport.overlay.edges = SolidEdges::All { fade_distance: 20.0 });
    assert!(faded.least_blue([0.0, 2.0, 0.5]) > shot.least_blue([0.0, 2.0, 0.5]));
}

#[test]
fn each_selected_thing_has_its_own_tint_and_edges_and_what_stands_on_it_has_neither() {
    let mut town = document(&level(&[
        block("Ground", [0.0, -1.0, 0.0], [20.0, 1.0, 20.0], ""),
        block("Chosen", [-5.0, 0.0, 0.0], [4.0; 3], ""),
        block("Other", [5.0, 0.0, 0.0], [4.0; 3], ""),
    ]));
    let highlight = highlight(&town, &["Ground", "Chosen"]);
    let shot = Shot::from_above(&mut town, |viewport| viewport.overlay.highlight = highlight);
    assert_color(shot.at([0.0; 3]), 0xfff2df);
    assert_color(shot.at([-5.0, 4.0, 0.0]), 0xfff2df);
    assert_eq!(shot.at([5.0, 4.0, 0.0]), 0xffffff);
    assert_eq!(shot.at([-3.0, 4.0, 0.0]), SELECTED);
    assert_eq!(shot.count(SELECTED), 2 * (800 + 160), "nothing rings the building that is not selected");
}

#[test]
fn selected_edges_are_dimmer_through_walls() {
    let mut room = document(&closed_room());
    let highlight = highlight(&room, &["Crate"]);
    let shot = Shot::from_above(&mut room, |viewport| viewport.overlay.highlight = highlight);
    assert_color(shot.at([3.0, 0.0, 0.0]), 0xffddb0);
    assert_eq!(shot.at([2.0, 0.0, 0.0]), 0xffffff, "the roof has no tint");
}

/// A block with a shaft through it, one that overlaps it, a mirrored one, and a low one.
fn blocks_to_cut() -> Document {
    document(&level(&[
        block("Block", [0.0; 3], [8.0, 4.0, 6.0], ""),
        block("Shaft", [-2.0, -1.0, 0.0], [2.0, 9.0, 2.0], "solid.cut = true"),
        block("Overlap", [4.0, 0.0, 0.0], [4.0, 3.0, 2.0], ""),
        block("Mirrored", [0.0, 0.0, 3.0], [2.0, 3.0, 4.0], "transform.scale = [-1, 1, 1]"),
        block("Low", [10.0, 0.0, 0.0], [2.0, 1.0, 2.0], ""),
    ]))
}

#[test]
fn a_cut_away_caps_carved_overlapping_and_mirrored_solids() {
    let mut blocks = blocks_to_cut();
    let cut = |viewport: &mut Viewport| viewport.cut_height = Some(2.0);
    let above = Shot::from_above(&mut blocks, cut);
    for shot in [&above, &Shot::new(&mut blocks, [[3.0, 22.0, 9.0], [3.0, 0.0, 0.0]], cut)] {
        for [x, z] in [[0.0, -2.0], [3.0, 0.0], [5.0, 0.0], [0.0, 2.0], [0.0, 4.0]] {
            assert_eq!(shot.at([x, 2.0, z]), CAP_COLOR, "at {x}, {z}");
        }
        assert_ne!(shot.at([-2.0, 2.0, 0.0]), CAP_COLOR, "the shaft");
        assert_eq!(shot.at([10.0, 1.0, 0.0]), 0xffffff, "what is under the cut");
    }
    let area = 48 - 4 + 4 + 4;
    assert!(above.count(CAP_COLOR).abs_diff(area * 100) < 150, "{}", above.count(CAP_COLOR));
    assert_eq!(Shot::new(&mut blocks, [[3.0, 1.0, 12.0], [0.0, 2.0, 0.0]], cut).count(CAP_COLOR), 0, "from below");
}

#[test]
fn a_cap_that_passes_under_the_camera_is_whole() {
    let mut slab = document(&level(&[block("Slab", [0.0; 3], [100.0, 4.0, 100.0], "")]));
    let shot = Shot::new(&mut slab, [[0.0, 3.0, 0.0], [0.3, 2.0, -1.0]], |viewport| viewport.cut_height = Some(2.0));
    assert_eq!(shot.count(CAP_COLOR), 301 * 301);
}

#[test]
fn a_click_on_a_cap_finds_its_solid() {
    let mut blocks = blocks_to_cut();
    let shot = Shot::from_above(&mut blocks, |_| {});
    let mut pick =
        |point| scene::pick(&mut blocks.world, &shot.view, shot.pixel_of(point), Some(2.0), &Visible::default());
    assert!(pick([-2.0, 2.0, 0.0]).is_none(), "down the shaft");
    let (entity, hit) = pick([5.0, 2.0, 0.0]).unwrap();
    assert_eq!(blocks.key(entity), blocks.find("Overlap"));
    assert_eq!(hit.triangle, Hit::NO_TRIANGLE);
    assert!(hit.point.abs_diff_eq(DVec3::new(5.0, 2.0, 0.0), 1e-9));
}

#[test]
fn no_ghost_or_edge_hangs_above_a_cut() {
    let mut blocks = blocks_to_cut();
    blocks.world.resource_mut::<Solids>().show_cutters(true);
    let highlight = highlight(&blocks, &["Block"]);
    for (style, background) in [(DebugView::Lit, 0), (DebugView::Edges, GROUND)] {
        let shot = Shot::new(&mut blocks, [[0.0, 2.0, 20.0], [0.0, 2.0, 0.0]], |viewport| {
            viewport.style = style;
            viewport.cut_height = Some(2.0);
            viewport.overlay.edges = ALL_EDGES;
            viewport.overlay.highlight = highlight.clone();
        });
        let (above, below) = shot.picture.pixels().split_at(301 * 149);
        assert!(above.iter().all(|&pixel| pixel == background));
        assert!(below.contains(&SELECTED));
    }
}

#[test]
fn a_click_in_a_drawing_means_the_nearest_edge_or_else_the_smallest_outline() {
    let mut room = document(&closed_room());
    let view = Shot::drawing(&mut room).view;
    let picked = |x: f64, z: f64, cut_height: Option<f64>| {
        let picks =
            scene::pick_by_edges(&room.world, &view, cut_height, view.project(DVec3::new(x, 0.0, z)).unwrap(), 5.0);
        picks.iter().map(|pick| room.label(room.key(pick.entity).unwrap())).collect::<Vec<_>>()
    };
    assert_eq!(picked(2.0, 0.0, None), ["Crate", "Floor", "Roof"]);
    assert_eq!(picked(3.3, 0.0, None)[0], "Crate", "just outside its edge");
    assert_eq!(picked(-2.0, 0.0, None), ["Floor", "Roof"]);
    assert_eq!(picked(-2.0, 0.0, Some(3.0)), ["Floor"]);
    assert_eq!(picked(8.9, 0.0, None)[0], "Roof");
    assert_eq!(picked(5.8, 5.0, None)[0], "South", "on this side of a shared edge");
    assert_eq!(picked(6.2, 5.0, None)[0], "East", "on that side");
    assert!(picked(12.0, 0.0, None).is_empty());
}

#[test]
fn edges_highlights_and_caps_are_the_same_at_every_simd_level_and_thread_count() {
    let mut house = load(SceneSource::demo("house"));
    house.world.resource_mut::<Solids>().show_cutters(true);
    let objects = Arc::new(house.entities().step_by(3).flat_map(|(_, entity)| scene::object_ids(entity)).collect());
    let highlight = Highlight { objects, part: None, unseen: Vec::new(), color: SELECTED };
    for style in [DebugView::Lit, DebugView::Edges] {
        let mut pictures = Vec::new();
        for (simd, threads) in SimdLevel::available().zip([1, 2, 3, 7].into_iter().cycle()) {
            house.world.resource_mut::<Rendering>().0.simd = simd;
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let adjust = |viewport: &mut Viewport| {
                viewport.style = style;
                viewport.cut_height = Some(1.5);
                viewport.overlay.edges = ALL_EDGES;
                viewport.overlay.highlight = Some(highlight.clone());
            };
            pictures.push(pool.install(|| picture_with(&mut house, [[7.0, 9.0, 8.0], [0.0; 3]], [517, 301], adjust)));
        }
        assert!(pictures.len() > 1);
        assert!(pictures.iter().all(|picture| *picture == pictures[0]));
    }
}

#[test]
fn render_draws_edges_in_perspective_and_as_a_plan_and_caps_a_lit_plan() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "a.toml",
        closed_room() + &block("Door", [7.0, 0.0, 0.0], [3.0, 2.0, 2.0], "solid.cut = true"),
    );
    let count = |flags: &str, color: u32| {
        assert_eq!(softbox(folder.path(), &format!("render a.toml --out a.png --size 200x200 {flags}")).0, 0);
        let picture = image::open(folder.path().join("a.png")).unwrap().to_rgb8();
        picture.pixels().filter(|pixel| pixel.0 == channels(color)).count()
    };
    assert!((30_000..39_500).contains(&count("--view edges", GROUND)));
    assert!(count("--view edges --plan 1.5", CUTTER) > 80);
    assert!(count("--view edges --plan 1.5", SECTION) > 800);
    assert!(count("--view edges --plan 1.5", SOLID) > 70, "the crate is under the cut");
    assert!(count("--plan 1.5", CAP_COLOR) > 7_000);
}

fn styles(driver: &Driver) -> Vec<DebugView> {
    let world = &driver.session().document.world;
    let mut viewports: Vec<_> = world.try_query::<&Viewport>().unwrap().iter(world).collect();
    viewports.sort_by_key(|viewport| viewport.view().is_orthographic());
    viewports.iter().map(|viewport| viewport.style).collect()
}

#[test]
fn flat_views_start_as_drawings_and_each_pane_keeps_its_own_mode() {
    use DebugView::{Depth, Edges, Lit};
    let mut driver = Driver::new(&closed_room());
    assert_eq!(styles(&driver), [Lit]);
    driver.press(Modifiers::NONE, Key::Num7);
    assert_eq!(styles(&driver), [Edges]);
    driver.press(Modifiers::NONE, Key::Num6);
    assert_eq!(styles(&driver), [Lit]);
    driver.press(Modifiers::NONE, Key::Num5);
    driver.press(Modifiers::NONE, Key::Num4);
    assert_eq!(styles(&driver), [Lit, Edges, Edges, Edges]);
    driver.click("Mode of view 1");
    driver.harness.run_steps(2);
    let item = egui_kittest::kittest::Queryable::get_all_by_label_contains(&driver.harness, "Depth").last().unwrap();
    item.click();
    driver.settle();
    assert_eq!(styles(&driver), [Depth, Edges, Edges, Edges]);
}

#[test]
fn a_flat_view_says_where_the_pointer_is_and_how_large_the_selection_is() {
    let mut driver = Driver::new(&level(&[block("Box", [0.0; 3], [7.0, 3.0, 5.0], "")]));
    driver.press(Modifiers::COMMAND, Key::A);
    assert!(driver.shows("7 m"));
    assert!(driver.shows("3 m"));
    driver.press(Modifiers::NONE, Key::Num7);
    assert!(driver.shows("5 m"));
    assert!(!driver.shows("3 m"), "the height cannot be seen from above");
    driver.harness.hover_at(driver.in_view([2.0, 0.0, -1.5]));
    driver.settle();
    assert!(driver.shows("X 2   Z -1.5"));
    driver.press(Modifiers::SHIFT, Key::V);
    assert!(!driver.shows("7 m"));
}

#[test]
fn the_editor_shows_edges_until_they_are_turned_off_and_never_in_play() {
    let edges = |driver: &Driver| {
        let world = &driver.session().document.world;
        world.try_query::<&Viewport>().unwrap().single(world).unwrap().overlay.edges
    };
    let mut driver = Driver::new(&closed_room());
    assert!(matches!(edges(&driver), SolidEdges::All { .. }));
    driver.press(Modifiers::SHIFT, Key::E);
    assert_eq!(edges(&driver), SolidEdges::Cutters);
    driver.press(Modifiers::SHIFT, Key::E);
    driver.press(Modifiers::NONE, Key::Num6);
    driver.run(Action::Play);
    assert_eq!(edges(&driver), SolidEdges::None);
    assert_eq!(styles(&driver), [DebugView::Lit]);
}

#[test]
fn selected_things_that_are_not_drawn_show_their_edges() {
    let mut driver = Driver::new(&level(&[
        block("Floor", [0.0, -1.0, 0.0], [16.0, 1.0, 12.0], ""),
        block("Trigger", [-4.0, 0.0, 0.0], [2.0; 3], "solid.material = \"clear\""),
        block("Template", [4.0, 0.0, 0.0], [2.0; 3], "hidden = true"),
    ]));
    driver.press(Modifiers::NONE, Key::Num7);
    driver.press(Modifiers::NONE, Key::Num6);
    for (name, edge) in [("Trigger", [-5.0, 2.0, 0.5]), ("Template", [5.0, 2.0, 0.5])] {
        assert!(Shot::of_active_view(&driver, 0).least_blue(edge) > 150);
        driver.click(name);
        assert!(Shot::of_active_view(&driver, 0).least_blue(edge) < 150, "{name}");
    }
}

#[test]
fn one_click_in_the_top_view_selects_a_crate_under_a_roof() {
    let mut driver = Driver::new(&closed_room());
    driver.press(Modifiers::NONE, Key::Num7);
    for (point, name) in [([2.0, 0.0, 0.0], "Crate"), ([-7.0, 0.0, 2.0], "West"), ([-3.0, 0.0, 2.0], "Floor")] {
        let position = driver.in_view(point);
        driver.drag(position, position);
        assert_eq!(driver.selected(), [name]);
        driver.press(Modifiers::NONE, Key::Escape);
    }
}

#[test]
fn a_box_in_a_drawing_takes_the_solids_that_are_not_drawn_but_none_that_is_hidden() {
    let mut driver = Driver::new(&level(&[
        block("Floor", [0.0, -1.0, 0.0], [16.0, 1.0, 12.0], ""),
        block("Sky", [4.0, 0.0, 0.0], [1.0; 3], "solid.material = \"clear\""),
        block("Template", [4.0, 0.0, 2.0], [1.0; 3], "hidden = true"),
    ]));
    driver.press(Modifiers::NONE, Key::Num7);
    driver.press(Modifiers::NONE, Key::Home);
    driver.drag(driver.in_view([5.0, 0.0, -2.0]), driver.in_view([3.0, 0.0, 4.0]));
    assert_eq!(driver.selected(), ["Sky"]);
}

#[test]
fn a_smooth_column_has_lines_at_its_rims_only() {
    let lines_across = |smooth: bool| {
        let column =
            block("Column", [0.0; 3], [2.0, 4.0, 2.0], &format!("solid.shape = \"cylinder\"\nsolid.smooth = {smooth}"));
        let mut document = document(&format!("{MATERIALS}{column}"));
        let pose = [[0.3, 6.0, 6.0], [0.0, 2.0, 0.0]];
        let plain = Shot::new(&mut document, pose, |_| {}).picture;
        let edged = Shot::new(&mut document, pose, |viewport| viewport.overlay.edges = ALL_EDGES).picture;
        assert!(plain != edged);
        (0..301).filter(|&x| plain.pixel(x, 160) != edged.pixel(x, 160)).count()
    };
    assert!(lines_across(false) > 4);
    assert_eq!(lines_across(true), 0);
}
