use glam::{DAffine3, DVec3, UVec2, Vec2, Vec3, Vec4};
use softbox::{
    geometry::{CameraFrame, Lens},
    render::*,
    scene::{self, Environment},
};

use crate::common::{channels, document, picture};

const SMOOTHED: Effects = Effects { anti_aliasing: true, ambient_occlusion: false, bloom: false };
const OCCLUDED: Effects = Effects { anti_aliasing: false, ambient_occlusion: true, bloom: false };
const BLOOMING: Effects = Effects { anti_aliasing: false, ambient_occlusion: false, bloom: true };
const ALL: Effects = Effects { anti_aliasing: true, ambient_occlusion: true, bloom: true };

fn quad(corner: [f64; 3], across: [f64; 3], down: [f64; 3], material: Material) -> Quad {
    let material = Material { two_sided: true, ..material };
    let [corner, across, down] = [corner, across, down].map(DVec3::from);
    Quad { corner, across, down, tile: Vec2::ONE, billboard: Billboard::Off, material }
}

fn grey() -> Material {
    Material { color: Vec4::new(0.4, 0.4, 0.4, 1.0), ..Material::default() }
}

/// A floor that meets a wall straight ahead.
fn corner(material: Material) -> Vec<Quad> {
    vec![
        quad([-20.0, -1.0, -4.0], [40.0, 0.0, 0.0], [0.0, 0.0, 8.0], material.clone()),
        quad([-20.0, 1.5, -4.0], [40.0, 0.0, 0.0], [0.0, -2.5, 0.0], material),
    ]
}

fn lamp(side: f64, strength: f32) -> Quad {
    let material = Material { emissive: Vec3::splat(strength), ..grey() };
    quad([-side / 2.0, side / 2.0, -3.0], [side, 0.0, 0.0], [0.0, -side, 0.0], material)
}

/// A picture from the origin, looking along −Z.
struct Shot {
    quads: Vec<Quad>,
    size: UVec2,
    settings: RenderSettings,
    overlay: Overlay,
    samples: u32,
}

impl Shot {
    fn of(quads: Vec<Quad>) -> Self {
        Self {
            quads,
            size: UVec2::new(403, 301),
            settings: Default::default(),
            overlay: Default::default(),
            samples: 1,
        }
    }

    fn with(&self, effects: Effects) -> Picture {
        self.by(&mut Renderer::default(), effects)
    }

    fn by(&self, renderer: &mut Renderer, effects: Effects) -> Picture {
        let mut scene = RenderScene::default();
        for (quad, id) in self.quads.iter().zip(0..) {
            scene.insert(id, id.into(), DAffine3::IDENTITY, Shape::Quad(quad.clone()));
        }
        scene.commit();
        let lens = Lens::Perspective { fov_degrees: 60.0, near: 0.1, far: f64::INFINITY };
        let view = View::through(CameraFrame::looking_along(DVec3::ZERO, DVec3::NEG_Z), lens, self.size);
        let settings = RenderSettings { effects, ..self.settings.clone() };
        let mut picture = Picture::default();
        let mut accumulator = Accumulator::default();
        for _ in 0..self.samples {
            let seen = (&view, &Visible::default());
            accumulator.add_pass(renderer, &scene, seen, (&settings, &self.overlay), self.samples, &mut picture);
        }
        picture
    }
}

fn green(picture: &Picture, x: u32, y: u32) -> i32 {
    channels(picture.pixel(x, y))[1].into()
}

fn differences(one: &Picture, other: &Picture) -> impl Iterator<Item = u32> {
    one.pixels().iter().zip(other.pixels()).map(|(&a, &b)| channels(a)[1].abs_diff(channels(b)[1]).into())
}

#[test]
fn effects_are_on_unless_the_scene_is_simple_or_gives_its_own_light() {
    let effects =
        |keys: &str| document(&format!("[environment]\n{keys}")).world.resource::<Environment>().look().effects;
    assert_eq!(effects(""), ALL);
    assert_eq!(effects("background = '#000'"), ALL);
    assert_eq!(effects("ambient_occlusion = false\nbloom = false"), SMOOTHED);
    for keys in [
        "shading = 'simple'",
        "background = '#000'\nambient = '#888'",
        "renderer = 'columns'",
        "resolution = [320, 200]",
    ] {
        assert_eq!(effects(keys), Effects::default(), "{keys}");
        assert_eq!(effects(&format!("{keys}\nbloom = true")), BLOOMING, "{keys}");
    }
    assert_eq!(Environment::default().look().in_style(DebugView::Normals).effects, Effects::default());
}

#[test]
fn anti_aliasing_comes_close_to_supersampling_at_every_angle() {
    for degrees in [2.0_f64, 10.0, 25.0, -7.0, -20.0] {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let white = Material { unlit: true, ..Material::default() };
        let shot =
            Shot::of(vec![quad([-0.9, 0.8, -3.0], [cos * 1.7, sin * 1.7, 0.0], [sin * 1.7, -cos * 1.7, 0.0], white)]);
        let [jagged, smooth] = [Effects::default(), SMOOTHED].map(|effects| shot.with(effects));
        let exact = Shot { samples: 32, ..shot }.with(Effects::default());
        let [before, after] =
            [jagged, smooth].map(|it| differences(&it, &exact).map(|error| error * error).sum::<u32>());
        assert!(after * 5 < before, "{degrees}°: {before} to {after}");
    }
}

#[test]
fn anti_aliasing_leaves_textures_and_upright_boxes_sharp() {
    let mut checker = Shot::of(vec![quad([-9.0, 8.0, -3.0], [20.0, 3.0, 0.0], [3.0, -20.0, -1.0], grey())]);
    checker.settings.style = DebugView::UvChecker;
    for shot in [checker, Shot::of(vec![lamp(1.0, 1.0)])] {
        assert!(shot.with(SMOOTHED) == shot.with(Effects::default()));
    }
}

#[test]
fn occlusion_darkens_a_corner_and_nothing_far_from_it() {
    for shading in [ShadingModel::Pbr, ShadingModel::Simple] {
        let mut shot = Shot::of(corner(grey()));
        shot.settings = RenderSettings { shading, background: 0x808080, ..shot.settings };
        let [plain, dark] = [Effects::default(), OCCLUDED].map(|effects| shot.with(effects));
        assert!(green(&plain, 200, 215) - green(&dark, 200, 215) > 15);
        assert!((0..180).chain(250..301).all(|y| (0..403).all(|x| plain.pixel(x, y) == dark.pixel(x, y))));
    }
}

#[test]
fn occlusion_spares_what_is_unlit_glowing_or_lost_in_fog() {
    let mut foggy = Shot::of(corner(grey()));
    foggy.settings.fog = Some(Fog { color: 0x8090a0, start: 0.0, end: 2.0 });
    let unlit = Shot::of(corner(Material { unlit: true, ..grey() }));
    let glowing = Shot::of(corner(Material { emissive: Vec3::splat(0.3), ..grey() }));
    for shot in [foggy, unlit, glowing] {
        assert!(shot.with(OCCLUDED) == shot.with(Effects::default()));
    }
}

#[test]
fn occlusion_does_not_jump_when_the_view_settles() {
    let shot = Shot { size: UVec2::new(320, 720), ..Shot::of(corner(grey())) };
    let moving = shot.with(OCCLUDED);
    let still = Shot { samples: 16, ..shot }.with(OCCLUDED);
    assert!((400..720).all(|y| (green(&moving, 160, y) - green(&still, 160, y)).abs() <= 6));
}

#[test]
fn only_light_above_white_blooms_and_alike_at_any_size() {
    for shading in [ShadingModel::Pbr, ShadingModel::Simple] {
        let shot = |strength: f32, side: u32| {
            let settings = RenderSettings { shading, ..Default::default() };
            Shot { size: UVec2::splat(side), settings, ..Shot::of(vec![lamp(0.6, strength)]) }
        };
        assert!(shot(0.7, 400).with(BLOOMING) == shot(0.7, 400).with(Effects::default()));
        let [small, large] = [400, 1100].map(|side| green(&shot(8.0, side).with(BLOOMING), side * 63 / 100, side / 2));
        assert!(small > 20 && (small - large).abs() <= large / 5, "{small} and {large}");
    }
}

#[test]
fn one_blinding_pixel_hardly_blooms() {
    let shot = Shot { size: UVec2::splat(1081), ..Shot::of(vec![lamp(0.003, 1e6)]) };
    let [plain, bloomed] = [Effects::default(), BLOOMING].map(|effects| shot.with(effects));
    assert!(green(&plain, 540, 540) > 250);
    assert!(differences(&plain, &bloomed).max() < Some(12));
}

#[test]
fn lines_go_over_the_effects_and_are_still_hidden_by_faces() {
    let mut shot = Shot::of([corner(grey()), vec![lamp(0.6, 8.0)]].concat());
    let upright = |x: f64, z: f64| Line::solid([DVec3::new(x, -1.0, z), DVec3::new(x, 1.0, z)], 0x00ff00);
    shot.overlay.lines = vec![upright(0.0, -3.9), upright(1.0, -5.0)];
    let on_lines = |picture: Picture| {
        Vec::from_iter(picture.pixels().iter().map(|&pixel| channels(pixel)[1] > 250 && channels(pixel)[0] < 5))
    };
    let plain = on_lines(shot.with(Effects::default()));
    assert!(plain.contains(&true));
    assert!(plain == on_lines(shot.with(ALL)));
}

#[test]
fn the_bytes_are_the_same_at_every_level_and_thread_count_and_after_any_frame() {
    let slanted = quad([0.5, 1.0, -3.5], [2.0, 0.3, 1.0], [0.1, -2.0, 0.0], Material::default());
    let quads = [corner(grey()), vec![lamp(0.6, 8.0), slanted]].concat();
    let mut renderers: Vec<_> = SimdLevel::available().map(Renderer::new).collect();
    for size in [[403, 301], [1, 1], [256, 129], [3, 200], [130, 2], [403, 301]] {
        let shot = Shot { size: size.into(), ..Shot::of(quads.clone()) };
        let expected = shot.with(ALL);
        for (renderer, threads) in renderers.iter_mut().zip(1..) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            assert!(pool.install(|| shot.by(renderer, ALL)) == expected, "{size:?} with {}", renderer.simd);
        }
    }
}

#[test]
fn what_is_under_an_entity_that_casts_no_shadow_casts_none_until_that_changes() {
    let sun = "sun = { direction = [0, -1, 0], color = '#888' }";
    let lamp =
        "sun.color = '#000'\n[[entity]]\ntransform.translate = [0, 7, 0]\nlight = { intensity = 60, shadows = true }";
    for light in [sun, lamp] {
        let mut scene = document(&format!(
            "[environment]\nbackground = '#000'\nambient = '#222'\n{light}
            [[entity]]\nsolid.size = [20, 0.1, 20]
            [[entity]]\nname = 'Top'\nshadow.cast = false
            [[entity]]\nparent = 'Top'\ntransform.translate = [0, 4, 0]\nsolid = {{}}
            [[entity]]\nparent = 'Top'\ntextured_quad = {{ corner = [-1, 5, -1], across = [2, 0, 0], down = [0, 0, 2] }}"
        ));
        let mut floor_with = |cast: bool| {
            scene.world.query::<&mut scene::Shadow>().single_mut(&mut scene.world).unwrap().cast = cast;
            green(&picture(&mut scene, [[0.0, 3.0, 0.1], [0.0; 3]], [64, 64]), 32, 32)
        };
        let [lit, shaded, lit_again] = [false, true, false].map(&mut floor_with);
        assert!(lit > shaded + 50 && lit == lit_again, "{lit}, {shaded}, {lit_again}");
    }
}
