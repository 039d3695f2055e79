//! The default look, lamps, and finished pictures.

use softbox::{
    render::{Picture, SimdLevel, linear_to_srgb},
    scene::{self, Rendering, Viewport},
};

use crate::{
    cli::{folder_with, softbox},
    common::*,
};

const DARK_FLOOR: &str = "[environment]\nbackground = '#000'\nambient = '#000'\nsun.color = '#000'\nshading = 'simple'\n\n\
    [[entity]]\ntextured_quad = { corner = [-20, 0, -20], across = [40, 0, 0], down = [0, 0, 40] }\n";

/// The green of the floor at (x, 0, z).
fn floor_at(document: &mut softbox::document::Document, x: f64, z: f64) -> u8 {
    channels(picture(document, [[x, 0.5, z + 0.01], [x, 0.0, z]], [9, 9]).pixel(4, 4))[1]
}

fn refined(document: &mut softbox::document::Document, pose: [[f64; 3]; 2], size: [u32; 2]) -> Picture {
    let viewport = viewport(document, pose, size, |viewport| viewport.samples = scene::USUAL_SAMPLES);
    scene::photograph(&mut document.world, viewport, false);
    let picture = Viewport::of(&document.world, viewport).picture().clone();
    document.world.despawn(viewport);
    picture
}

#[test]
fn a_lamp_falls_off_as_gltf_says() {
    for kind in ["point", "spot"] {
        let punctual_light = format!(
            "[[entity]]\ntransform = {{ translate = [0, 2, 0], rotate = [-90, 0, 0] }}\nlight = {{ kind = '{kind}', intensity = 9, range = 5, inner_angle = 20, outer_angle = 60 }}\n"
        );
        let mut document = document(&format!("{DARK_FLOOR}{punctual_light}"));
        for x in [0.0, 1.0, 2.0, 3.0, 4.0, 5.0] {
            let (distance, [inner, outer]) = (f64::hypot(x, 2.0), [20_f64, 60.0].map(|angle| angle.to_radians().cos()));
            let cone =
                if kind == "spot" { ((2.0 / distance - outer) / (inner - outer)).clamp(0.0, 1.0).powi(2) } else { 1.0 };
            let light = 9.0 / std::f64::consts::PI * (1.0 - (distance / 5.0).powi(4)).max(0.0) / distance.powi(2)
                * (2.0 / distance)
                * cone;
            let (found, expected) = (floor_at(&mut document, x, 0.0), linear_to_srgb(light as f32) * 255.0);
            assert!((f32::from(found) - expected).abs() <= 1.0, "{kind} at {x}: {found} for {expected}");
        }
    }
}

#[test]
fn a_wall_on_any_side_stops_a_lamp_that_has_shadows() {
    for (x, z) in [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)] {
        // It covers one half of that side, so a mirrored lookup would show.
        let wall = format!(
            "[[entity]]\nname = 'Wall'\ntransform.translate = [{}, 0, {}]\nsolid.size = [1.6, 3, 1.6]\n",
            x * 2.0 + z,
            z * 2.0 + x
        );
        let scene = |shadows: bool| {
            format!(
                "{DARK_FLOOR}{wall}[[entity]]\ntransform.translate = [0, 1, 0]\nlight = {{ intensity = 100, shadows = {shadows} }}\n"
            )
        };
        let (mut session, mut unshadowed) = (session(&scene(true)), document(&scene(false)));
        let (behind, beside) = ([x * 4.0 + z * 2.0, z * 4.0 + x * 2.0], [x * 4.0 - z * 2.0, z * 4.0 - x * 2.0]);
        let open = floor_at(&mut unshadowed, behind[0], behind[1]);
        assert!(open > 100);
        assert_eq!([behind, beside].map(|[x, z]| floor_at(&mut session.document, x, z)), [0, open]);
        select(&mut session, &["Wall"]);
        session.delete().unwrap();
        assert_eq!(floor_at(&mut session.document, behind[0], behind[1]), open);
    }
}

#[test]
fn the_sides_of_a_closed_room_all_differ_and_its_corners_are_darker_at_rest() {
    let mut room = document(
        "[[entity]]\nname = 'Block'\nsolid = { size = 8, material = 'plain' }\n[[entity]]\nparent = 'Block'\ntransform.translate = [0, 1, 0]\nsolid = { size = 6, cut = true }\n[materials]\nplain.grid = false\n",
    );
    let mut side = |way: [f64; 3]| {
        channels(picture(&mut room, [[0.0, 4.0, 0.0], [way[0], 4.0 + way[1], way[2]]], [9, 9]).pixel(4, 4))[1]
    };
    let sides =
        [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.01], [0.0, -1.0, 0.01]]
            .map(&mut side);
    assert!(
        (0..4).all(|wall| [(wall + 1) % 4, 4, 5].iter().all(|&other| sides[wall].abs_diff(sides[other]) >= 2)),
        "{sides:?}"
    );
    let at_rest = refined(&mut room, [[0.0, 4.0, 0.0], [3.0, 4.0, 3.0]], [200, 200]);
    let [open, corner] = [60, 97].map(|x| channels(at_rest.pixel(x, 100))[1]);
    assert!(corner + 15 < open && sides.contains(&open), "{corner} {open}");
}

#[test]
fn the_smooth_picture_is_close_to_one_four_times_the_size() {
    let mut document = open(&project("assets/demo/game.toml"));
    let mut environment = document.world.resource_mut::<scene::Environment>();
    (environment.ambient, environment.sun.shadows) = (Some(scene::Color::rgb(0x909090)), false);
    // That turns off the effects, which smooth a single frame too.
    environment.shading = softbox::render::ShadingModel::Simple;
    let pose = [[6.0, 2.0, 9.0], [0.0, 1.0, 0.0]];
    let large = picture(&mut document, pose, [640, 400]);
    let error = |small: Picture| {
        let reduced = |x: u32, y: u32| {
            (0..16)
                .map(|sample| f64::from(channels(large.pixel(x * 4 + sample % 4, y * 4 + sample / 4))[1]))
                .sum::<f64>()
                / 16.0
        };
        (0..16_000)
            .map(|index| (index % 160, index / 160))
            .map(|(x, y)| (reduced(x, y) - f64::from(channels(small.pixel(x, y))[1])).abs())
            .sum::<f64>()
            / 16_000.0
    };
    let (smooth, plain) =
        (error(refined(&mut document, pose, [160, 100])), error(picture(&mut document, pose, [160, 100])));
    assert!(smooth < 1.0 && smooth < plain / 3.0, "{smooth} against {plain}");
}

#[test]
fn the_whole_look_is_the_same_bytes_on_any_threads_and_simd_level() {
    let draw = |simd: SimdLevel, threads: usize| {
        let mut document = open(&project("assets/demo/game.toml"));
        document.world.resource_mut::<Rendering>().0.simd = simd;
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| refined(&mut document, [[6.0, 2.0, 9.0], [0.0, 1.0, 0.0]], [200, 150]))
    };
    let first = draw(SimdLevel::default(), 1);
    assert!(
        ["avx512", "avx2", "sse4.2", "neon", "baseline"]
            .into_iter()
            .filter_map(|name| name.parse().ok())
            .all(|simd| draw(simd, 3) == first)
    );
}

#[test]
fn render_draws_many_files_turntables_plans_and_clear_backgrounds() {
    let folder =
        folder_with("[[entity]]\nname = 'Block'\nsolid.size = [4, 3, 2]\n[[entity]]\nsolid.size = [8, 0.1, 8]\n");
    let read =
        |name: &str| softbox::formats::image::decode(&std::fs::read(folder.path().join(name)).expect(name)).unwrap();
    write(folder.path(), "a.json", "{}");
    write(folder.path(), "b.toml", "");
    assert_eq!(softbox(folder.path(), "render gone.glb a.toml a.json ./b.toml --out-dir out --size 8x8").0, 1);
    assert!(read("out/a.toml.png").pixels() != read("out/a.json.png").pixels() && read("out/b.png").is_opaque());
    assert_eq!(softbox(folder.path(), "render a.toml --out t.png --size 40x40 --turntable 4 --transparent").0, 0);
    let (first, second) = (read("t-0001.png"), read("t-0002.png"));
    assert!(
        first.pixels() != second.pixels() && first.pixels()[0] >> 24 == 0 && first.pixels()[20 * 40 + 20] >> 24 == 255
    );
    assert!(first.pixels().iter().any(|pixel| (1..255).contains(&(pixel >> 24))));
    assert_eq!(softbox(folder.path(), "render a.toml --out p.png --size 84x84 --plan 1").0, 0);
    let [on_the_cut, outside] = [22, 10].map(|x| channels(read("p.png").pixels()[42 * 84 + x])[1]);
    assert!(on_the_cut < 50 && outside > 100, "{on_the_cut} {outside}");
}
