//! The column renderer, sprites and fixed resolutions.

use glam::{DVec3, UVec2};
use proptest::prelude::*;
use softbox::{
    document::Document,
    geometry::Dda,
    render::{Picture, Rasterizer},
    scene::{self, Screen, Viewport},
};

use crate::common::*;

const SIZE: [u32; 2] = [300, 200];

fn by(method: Rasterizer) -> impl FnOnce(&mut Viewport) {
    move |viewport| viewport.screen = Some(Screen { method, resolution: None })
}

/// Walls at any angle and height round the origin, some through it, over a floor, with a tilted quad and a model.
fn wall_scene(seed: u64) -> Document {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut spread = move |reach: f64| (random.f64() * 2.0 - 1.0) * reach;
    let mut text = format!("{PLAIN}fog = {{ start = 3, end = 25 }}\n");
    let mut add = |texture: &str, [corner, across, down]: [[f64; 3]; 3], tile: f64| {
        text += &format!(
            "[[entity]]\ntextured_quad = {{ texture = 'textures/{texture}.png', corner = {corner:?}, across = {across:?}, \
             down = {down:?}, tile = {tile}, filter = 'nearest' }}\n"
        );
    };
    for (index, texture) in ["maze-stone", "maze-bars", "maze-wood"].into_iter().cycle().take(14).enumerate() {
        let (reach, across) = (if index < 2 { 1.0 } else { 9.0 }, [spread(9.0), 0.0, spread(9.0)]);
        let corner = [spread(reach) - across[0] / 2.0, 1.5 + spread(2.0), spread(reach) - across[2] / 2.0];
        add(texture, [corner, across, [0.0, spread(1.0) - 2.0, 0.0]], 2.0 + spread(1.5));
    }
    add("maze-floor", [[-20.0, -1.0, -20.0], [40.0, 0.0, 7.0], [0.0, 0.0, 40.0]], 13.0);
    add("maze-blue", [[-2.0, 2.0, -4.0], [3.0, 1.0, 0.5], [0.0, -2.0, 2.0]], 1.0);
    document(&(text + "[[entity]]\ntransform.translate = [1, -1, -3]\nmodel.path = 'models/crate.glb'\n"))
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_two_renderers_agree_to_within_a_texel(seed: u64, heading in 0.0..6.3_f64) {
        let (mut scene, pose) = (wall_scene(seed), [[0.0; 3], [heading.sin(), 0.0, heading.cos()]]);
        let viewports = [Rasterizer::Tiles, Rasterizer::Columns].map(|method| viewport(&mut scene, pose, SIZE, by(method)));
        let drawn = viewports.map(|entity| Viewport::of(&scene.world, entity));
        let [tiles, columns] = drawn.map(|viewport| viewport.picture().clone());
        prop_assert_eq!(drawn.map(|viewport| viewport.stats().counts.faces_drawn_by_lines > 0), [false, true]);

        let pixels = (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| UVec2::new(x, y)));
        let differing: Vec<_> = pixels.filter(|at| tiles.pixel(at.x, at.y) != columns.pixel(at.x, at.y)).collect();
        prop_assert!(differing.len() < tiles.pixels().len() / 50, "{} pixels differ", differing.len());
        for pixel in differing {
            let [one, other] = viewports.map(|entity| scene::probe(&mut scene.world, entity, pixel).unwrap().faces.pop());
            match one.as_ref().zip(other.as_ref()).filter(|(one, other)| one.hit.object == other.hit.object) {
                Some((one, other)) => {
                    let [one, other] = [one, other].map(|face| face.texture.clone().unwrap());
                    let apart = (one.texel.as_ivec2() - other.texel.as_ivec2() + 1).rem_euclid(one.level_size.as_ivec2());
                    prop_assert!(one.level == other.level && apart.max_element() <= 2, "{one:?} and {other:?}");
                }
                // The next texel of the bars may be a hole.
                None => {
                    let nearer = one.into_iter().chain(other).min_by(|a, b| a.depth.total_cmp(&b.depth)).unwrap();
                    let texture = nearer.texture.unwrap();
                    let place = texture.coordinates * texture.level_size.as_dvec2();
                    prop_assert!((place - place.round()).abs().min_element() < 0.02, "{texture:?}");
                }
            }
        }
    }

    #[test]
    fn a_dda_is_exact(start in -(1 << 30)..1 << 30, step in -(1 << 22)..1 << 22, divisor in 1..1 << 22) {
        let expected = (0..128).map(|i| i32::div_euclid(start + i * step, divisor));
        prop_assert!(Dda::new(start, step, divisor).take(128).eq(expected));
    }
}

#[test]
fn walls_go_by_columns_floors_by_rows_and_the_rest_by_tiles() {
    let mut scene = document(&format!(
        "{PLAIN}[[entity]]\ntransform = {{ translate = [-1, 0, -3], rotate = [0, 30, 0] }}\ntextured_quad = {{}}\n\
         [[entity]]\ntransform = {{ translate = [0, -1, -3], rotate = [90, 20, 0] }}\ntextured_quad = {{}}\n\
         [[entity]]\ntransform = {{ translate = [1, 0, -3], rotate = [30, 30, 0] }}\ntextured_quad = {{}}\n"
    ));
    let entity = viewport(&mut scene, [[0.0; 3], [0.0, -0.2, -1.0]], SIZE, by(Rasterizer::Columns));
    let paths = [[-1.0, 0.0, -3.0], [0.0, -1.0, -3.0], [1.0, 0.0, -3.0]].map(|point| {
        let pixel = Viewport::of(&scene.world, entity).view().project(point.into()).unwrap().as_uvec2();
        scene::probe(&mut scene.world, entity, pixel).unwrap().faces[0].path
    });
    assert_eq!(paths, ["columns", "rows", "tiles"]);
}

#[test]
fn looking_up_and_down_slides_the_horizon_and_keeps_the_target_in_the_middle() {
    let mut scene = document(PLAIN);
    for height in [-1e3, -3.0, -1.0, -0.3, 0.0, 0.5, 1.1, 9.0] {
        let target = DVec3::new(0.6, height, -0.8);
        let entity = viewport(&mut scene, [[0.0; 3], target.into()], SIZE, by(Rasterizer::Columns));
        let view = Viewport::of(&scene.world, entity).view();
        assert!(view.project(target).unwrap().distance(UVec2::from(SIZE).as_dvec2() / 2.0) < 1e-6);
        if height.abs() < 1.19 {
            let [foot, head] = [-1.0, 2.0].map(|y| view.project(DVec3::new(4.0, y, -3.0)).unwrap());
            assert!((foot.x - head.x).abs() < 1e-9, "an upright edge leans");
        }
    }
}

fn white(picture: &Picture) -> usize {
    picture.pixels().iter().filter(|&&pixel| pixel == 0xffffff).count()
}

#[test]
fn a_sprite_faces_every_camera_with_either_renderer() {
    let sprite = |kind: &str| {
        document(&format!(
            "{PLAIN}[[entity]]\ntransform = {{ rotate = [20, 50, 0], scale = 2 }}\ntextured_quad.billboard = '{kind}'"
        ))
    };
    let face_on = white(&picture(
        &mut document(&format!("{PLAIN}[[entity]]\ntransform.scale = 2\ntextured_quad = {{}}")),
        [[0.0, 0.0, 5.0], [0.0; 3]],
        SIZE,
    ));
    for (kind, method) in [
        ("upright", Rasterizer::Tiles),
        ("upright", Rasterizer::Columns),
        ("full", Rasterizer::Tiles),
        ("full", Rasterizer::Columns),
    ] {
        for eye in [[5.0, 0.0, 0.0], [-3.0, 0.0, -4.0]] {
            assert_eq!(white(&picture_with(&mut sprite(kind), [eye, [0.0; 3]], SIZE, by(method))), face_on);
        }
    }
    let from_above = |kind| white(&picture(&mut sprite(kind), [[0.0, 5.0, 0.0], [0.0; 3]], SIZE));
    assert_eq!([from_above("full"), from_above("upright")], [face_on, 0]);
}

#[test]
fn a_fixed_resolution_is_scaled_up_in_whole_pixels() {
    for method in [Rasterizer::Tiles, Rasterizer::Columns] {
        let (mut scene, pose) = (wall_scene(3), [[0.0; 3], [0.0, 0.1, -1.0]]);
        let screen = Screen { method, resolution: Some(UVec2::new(80, 50)) };
        let small = picture_with(&mut scene, pose, [80, 50], by(method));
        let large = picture_with(&mut scene, pose, [301, 170], |viewport| viewport.screen = Some(screen));
        for (x, y) in (0..170).flat_map(|y| (0..301).map(move |x| (x, y))) {
            let inside = (30..270).contains(&x) && (10..160).contains(&y);
            assert_eq!(large.pixel(x, y), if inside { small.pixel((x - 30) / 3, (y - 10) / 3) } else { 0 });
            assert_eq!(screen.drawn_pixel(large.size(), UVec2::new(x, y)).is_some(), inside);
        }
    }
    assert!(problems(&document("environment.resolution = [320.5, 0]"))[0].contains("whole number"));
    assert!(problems(&document("environment.resolution = [320, 0]"))[0].contains("from 1 to 16000"));
}
