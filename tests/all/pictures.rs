//! What the renderer draws.

use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3, UVec2, Vec2, Vec3, Vec4};
use proptest::prelude::*;
use softbox::{
    assets::SceneSource,
    geometry::{CameraFrame, Lens, RotationOrder},
    render::*,
    scene::{self, Rendering},
};

use crate::common::*;

const AHEAD: [[f64; 3]; 2] = [[0.0, 0.0, 2.0], [0.0; 3]];

fn quads(quads: &[&str]) -> String {
    quads.iter().fold(PLAIN.to_owned(), |text, quad| format!("{text}[[entity]]\n{quad}\n"))
}

fn middle(text: &str) -> u32 {
    picture(&mut document(text), AHEAD, [33, 33]).pixel(16, 16)
}

fn view(eye: DVec3, forward: DVec3, size: [u32; 2]) -> View {
    let lens = Lens::Perspective { fov_degrees: 70.0, near: 0.1, far: f64::INFINITY };
    View::through(CameraFrame::looking_along(eye, forward), lens, size.into())
}

fn render_scene_of(objects: impl IntoIterator<Item = (DAffine3, Shape)>) -> RenderScene {
    let mut render_scene = RenderScene::default();
    objects.into_iter().zip(0..).for_each(|((matrix, shape), id)| render_scene.insert(id, id.into(), matrix, shape));
    render_scene.commit();
    render_scene
}

fn draw(render_scene: &RenderScene, view: &View, visible: &Visible) -> Picture {
    let look = RenderSettings { shading: ShadingModel::Simple, ..RenderSettings::default() };
    let mut picture = Picture::default();
    Renderer::default().draw(render_scene, (view, visible), (&look, &Overlay::default()), &mut picture);
    picture
}

/// A closed ball, made lumpy by up to `roughness` of its radius. With none, its faces join into quadrilaterals.
fn ball(rings: u32, roughness: f32, seed: u64, material: Material) -> Shape {
    let (mut surface, mut random, around) = (Surface::default(), fastrand::Rng::with_seed(seed), rings * 2);
    for (ring, step) in (0..=rings).flat_map(|ring| (0..around).map(move |step| (ring, step))) {
        let [down, turn] = [ring, step].map(|count| count as f32 / rings as f32 * std::f32::consts::PI);
        let point = Vec3::new(down.sin() * turn.cos(), down.cos(), down.sin() * turn.sin());
        surface.positions.push(if ring % rings == 0 {
            Vec3::Y * down.cos()
        } else {
            point * (1.0 + roughness * random.f32())
        });
        let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(i, j)| (ring + i) * around + (step + j) % around);
        surface.triangles.extend([[a, b, c], [a, c, d]].into_iter().filter(|_| ring < rings));
    }
    model_of(surface, material)
}

fn model_of(surface: Surface, material: Material) -> Shape {
    let materials = vec![material];
    let mesh = Arc::new(Mesh::new(vec![surface], &materials));
    Shape::Model(Arc::new(Model::new(
        materials,
        vec![Part { name: String::new(), mesh, node: None, matrix: DAffine3::IDENTITY }],
    )))
}

#[test]
fn texture_coordinates_that_are_no_numbers_count_as_zero() {
    let drawn = |uv: f32| {
        let surface = Surface {
            positions: vec![Vec3::new(-1.0, -1.0, -2.0), Vec3::new(1.0, -1.0, -2.0), Vec3::new(0.0, 1.0, -2.0)],
            uvs: vec![Vec2::splat(uv); 3],
            triangles: vec![[0, 1, 2]],
            ..Surface::default()
        };
        let texture =
            Some(Texture::repeating(Arc::new(Image::new(2, 1, vec![0xffff_0000, 0xff00_ff00])), Filter::Linear));
        let render_scene =
            render_scene_of([(DAffine3::IDENTITY, model_of(surface, Material { texture, ..Material::default() }))]);
        draw(&render_scene, &view(DVec3::ZERO, DVec3::NEG_Z, [32, 32]), &Visible::default())
    };
    assert_ne!(drawn(0.0).pixel(16, 16), 0);
    for odd in [f32::from_bits(u32::MAX), f32::NAN, f32::INFINITY] {
        assert_eq!(drawn(odd), drawn(0.0));
    }
}

fn clutter(seed: u64) -> Vec<(DAffine3, Shape)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut spread = move |reach: f64| DVec3::from([(); 3].map(|()| (random.f64() * 2.0 - 1.0) * reach));
    let objects = (0..300).map(|index| {
        let matrix = DAffine3::from_mat3_translation(
            RotationOrder::Yxz.matrix(spread(180.0)).mul_diagonal_scale(spread(3.0)),
            spread(12.0),
        );
        let material = Material {
            color: spread(1.0).abs().as_vec3().extend(1.0),
            two_sided: index % 2 == 0,
            ..Material::default()
        };
        let quad = || Quad {
            billboard: [Billboard::Off, Billboard::Off, Billboard::Upright, Billboard::Full][index % 4],
            corner: DVec3::ZERO,
            across: DVec3::X,
            down: DVec3::Y,
            tile: Vec2::ONE,
            material: material.clone(),
        };
        (matrix, if index % 10 == 0 { ball(6, 0.2, seed, material) } else { Shape::Quad(quad()) })
    });
    objects.collect()
}

proptest! {
    #![proptest_config(seeded(48))]

    /// From inside, a half-transparent shell covers each pixel exactly once: a crack or an overlap changes its colour.
    #[test]
    fn a_closed_mesh_has_no_cracks_or_overlaps(
        seed: u64, rings in 3..70_u32, is_rough: bool, eye in vector(0.3), forward in vector(1.0), scale in 0.5..500.0_f64,
    ) {
        let roughness = if is_rough { 0.2 / rings as f32 } else { 0.0 };
        let material = Material { color: Vec4::new(1.0, 1.0, 1.0, 0.5), alpha: Alpha::Blend, two_sided: true, ..Material::default() };
        let render_scene = render_scene_of([(DAffine3::from_scale(DVec3::splat(scale)), ball(rings, roughness, seed, material))]);
        let picture = draw(&render_scene, &view(eye * scale, forward, [301, 203]), &Visible::default());
        prop_assert_eq!(picture.pixels().iter().filter(|&&pixel| pixel != 0x808080).count(), 0);
    }

    #[test]
    fn culling_never_changes_a_picture(seed: u64, eye in vector(14.0), forward in vector(1.0)) {
        let (render_scene, view) = (render_scene_of(clutter(seed)), view(eye, forward, [200, 150]));
        let mut visible = Visible::default();
        visible.cull(&render_scene, &view.frustum(), SimdLevel::default());
        prop_assert_eq!(draw(&render_scene, &view, &visible), draw(&render_scene, &view, &Visible::default()));
        let outside = (0..300).filter(|&id| view.frustum().excludes(&render_scene.bounds_of(id).unwrap()));
        prop_assert!(outside.clone().eq((0..300).filter(|&id| visible.is_culled(&render_scene, id))));
        prop_assert_eq!(visible.culled, outside.count());
    }

    /// Moving objects leaves them in poor places in the tree, so they are met and skipped in another order.
    #[test]
    fn a_picture_does_not_depend_on_how_the_stage_came_to_be(seed: u64, eye in vector(14.0)) {
        let (objects, view) = (clutter(seed), view(eye, -eye, [200, 150]));
        let mut moved = render_scene_of(objects.iter().enumerate().map(|(index, (matrix, shape))| {
            (DAffine3::from_translation(DVec3::X * (index % 5) as f64) * *matrix, shape.clone())
        }));
        objects.iter().zip(0..).for_each(|((matrix, _), id)| moved.place(id, matrix));
        moved.commit();
        prop_assert_eq!(draw(&moved, &view, &Visible::default()), draw(&render_scene_of(objects), &view, &Visible::default()));
    }

    #[test]
    fn each_pixel_shows_the_texel_that_its_ray_meets(corner in vector(2.0), across in vector(6.0), down in vector(6.0)) {
        let pixels = (0..64).map(|index| 0xff00_0080 | (index % 8) << 16 | (index / 8) << 8);
        let texture = Some(Texture::repeating(Arc::new(Image::new(8, 8, pixels.collect())), Filter::Nearest));
        let material = Material { texture, two_sided: true, ..Material::default() };
        let (view, normal) = (view(DVec3::Z * 3.0, DVec3::NEG_Z, [320, 240]), across.cross(down));
        prop_assume!(normal.length() > 8.0 && (corner - view.frame().eye).dot(normal.normalize()).abs() > 2.0);
        let render_scene = render_scene_of([(DAffine3::IDENTITY, Shape::Quad(Quad { corner, across, down, tile: Vec2::ONE, billboard: Billboard::Off, material }))]);
        let picture = draw(&render_scene, &view, &Visible::default());
        for pixel in (0..320 * 240).step_by(7).map(|index| UVec2::new(index % 320, index / 320)) {
            let Some(point) = view.ray(pixel.as_dvec2() + 0.5).meet_plane(corner, normal) else { continue };
            let weights = DVec2::new((point - corner).cross(down).dot(normal), across.cross(point - corner).dot(normal));
            let texel = weights / normal.length_squared() * 8.0;
            if (texel - texel.round()).abs().min_element() > 0.02 && point.distance(view.frame().eye) < 7.0 {
                let is_inside = texel.min_element() > 0.0 && texel.max_element() < 8.0;
                let expected = if is_inside { 0x80 | (texel.x as u32) << 16 | (texel.y as u32) << 8 } else { 0 };
                prop_assert_eq!(picture.pixel(pixel.x, pixel.y), expected);
            }
        }
    }
}

#[test]
fn every_simd_level_and_thread_count_draws_the_same_bytes() {
    let poses =
        [[[-7.5, 3.4, 12.5], [0.0, 2.0, 0.0]], [[3.0, 0.4, 4.0], [0.0, 0.6, -9.0]], [[40.0, 30.0, 9.0], [0.0; 3]]];
    let lit = poses
        .into_iter()
        .flat_map(|pose| [Rasterizer::Tiles, Rasterizer::Columns].map(|method| (pose, method, DebugView::Lit)));
    for (pose, method, style) in lit.chain(DebugView::ALL.map(|style| (poses[0], Rasterizer::Tiles, style))) {
        let pictures = SimdLevel::available().zip([1, 2, 3, 7].into_iter().cycle()).map(|(simd, threads)| {
            let (mut demo, pool) = (
                load(SceneSource::demo("cloister")),
                rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(),
            );
            demo.world.resource_mut::<Rendering>().0.simd = simd;
            demo.world.resource_mut::<scene::Environment>().renderer = method;
            pool.install(|| picture_with(&mut demo, pose, [517, 301], |viewport| viewport.style = style))
        });
        let pictures: Vec<_> = pictures.collect();
        assert!(pictures.len() > 1 && pictures.iter().all(|picture| *picture == pictures[0]));
    }
}

#[test]
fn a_pixel_follows_the_formula_for_light_and_fog() {
    let text = |fog: &str| {
        let sun = "sun = { direction = [0, -0.6, -0.8], color = \"#c0c0c0\", shadows = false }";
        format!(
            "[environment]\nshading = \"simple\"\nambient = \"#404040\"\n{sun}\n{fog}\n[[entity]]\ntextured_quad = {{ color = \"#ff8000\" }}"
        )
    };
    // The light is 0.0513 + 0.5271 × 0.8 = 0.473, which is 183 in sRGB; times 0.2159 for green it is 90.
    assert_color(middle(&text("")), 0xb75a00);
    assert_color(middle(&text("fog = { color = \"#0000ff\", start = 1, end = 5 }")), 0x894440);
    assert_color(picture(&mut document(&text("")), [[0.0, 0.0, -2.0], [0.0; 3]], [9, 9]).pixel(4, 4), 0x401c00);
}

#[test]
fn every_colour_comes_through_unlit() {
    for level in (0..=255).step_by(3) {
        let color = level * 0x010101;
        assert_eq!(middle(&quads(&[&format!("textured_quad = {{ color = \"#{color:06x}\", unlit = true }}")])), color);
    }
}

#[test]
fn at_equal_depth_the_earlier_entity_wins() {
    let poster = "transform.rotate = [20, 35, 0]\ntextured_quad.color = \"#f00\"";
    let wall = "transform = { rotate = [20, 35, 0], scale = 9 }\ntextured_quad.color = \"#00f\"";
    let red = |text: String| {
        picture(&mut document(&text), AHEAD, [300, 300]).pixels().iter().filter(|&&pixel| pixel == 0xff0000).count()
    };
    assert_eq!(red(quads(&[poster, wall])), red(quads(&[poster])));
    assert_eq!(red(quads(&[wall, poster])), 0);
}

#[test]
fn blending_goes_from_back_to_front_whatever_the_files_order() {
    let (near, far) = (
        "transform.translate = [0, 0, 0.5]\ntextured_quad.color = \"#ff000080\"",
        "textured_quad.color = \"#0000ff80\"",
    );
    assert_color(middle(&quads(&[near, far])), 0x800040);
    assert_color(middle(&quads(&[far, near])), 0x800040);
}

#[test]
fn a_cut_out_shows_what_is_behind_its_clear_texels() {
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("half.png"), 2, &[0xff0000ff, 0x00ff0000]);
    let text = quads(&[
        "textured_quad = { texture = \"half.png\", filter = \"nearest\" }",
        "transform.translate = [0, 0, -1]\ntextured_quad.color = \"#00f\"",
    ]);
    let picture = picture(&mut open(&write(folder.path(), "scene.toml", text)), AHEAD, [100, 100]);
    assert_eq!([picture.pixel(45, 50), picture.pixel(55, 50)], [0xff0000, 0x0000ff]);
}

#[test]
fn a_distant_texture_is_read_from_its_mips() {
    let folder = tempfile::tempdir().unwrap();
    write_png(&folder.path().join("checks.png"), 2, &[0xffffffff, 0xff, 0xff, 0xffffffff]);
    let text = quads(&["transform.scale = 9\ntextured_quad = { texture = \"checks.png\", tile = 777 }"]);
    let picture = picture(&mut open(&write(folder.path(), "scene.toml", text)), AHEAD, [40, 40]);
    picture.pixels().iter().for_each(|&pixel| assert_color(pixel, 0x808080));
}

#[test]
fn a_floor_under_and_behind_the_camera_is_clipped() {
    let floor =
        quads(&["textured_quad = { corner = [-5000, -1, -5000], across = [10000, 0, 0], down = [0, 0, 10000] }"]);
    let picture = picture(&mut document(&floor), AHEAD, [300, 200]);
    let (sky, ground) = picture.pixels().split_at(300 * 100);
    assert!(sky.iter().all(|&pixel| pixel == 0) && ground.iter().all(|&pixel| pixel == 0xffffff));
}

#[test]
fn mirrored_and_flattened_quads_keep_their_front() {
    for (scale, expected) in [("[-1, 1, 1]", 0xffffff), ("[1, 1, 0]", 0xffffff), ("[1, 1, -1]", 0), ("0", 0)] {
        assert_eq!(
            middle(&quads(&[&format!("transform.scale = {scale}\ntextured_quad.two_sided = false")])),
            expected,
            "{scale}"
        );
    }
}

#[test]
fn a_scene_far_from_the_origin_draws_as_it_does_there() {
    let at = |x: f64| {
        let text = quads(&[&format!("transform.translate = [{x}, 0, 0]\nmodel.path = \"models/fountain.glb\"")]);
        picture(&mut document(&text), [[x + 3.0, 3.0, 4.0], [x, 1.0, 0.0]], [200, 150])
    };
    assert_eq!(at(0.0), at(100_000.0));
}

#[test]
fn absurd_numbers_are_drawn_without_a_panic_or_harm_to_the_rest() {
    let wild = ["1e15", "1e-15", "[1e15, 1e-15, 0]"].map(|scale| {
        format!("name = \"{scale}\"\ntransform = {{ translate = [0, 0, -1e15], scale = {scale} }}\ntextured_quad = {{}}\n\
            [[entity]]\nparent = \"{scale}\"\ntransform = {{ translate = [0, 0, -1e15], scale = {scale} }}\nmodel.path = \"models/tree.glb\"")
    });
    let text = quads(&[&wild[0], &wild[1], &wild[2], "textured_quad = { color = \"#f00\", unlit = true }"]);
    assert_eq!(middle(&text.replace("sun = { color = \"#000\" }", "")), 0xff0000);
}

#[test]
fn the_cut_away_hides_what_is_above_it() {
    let picture = picture_with(&mut document(&quads(&["textured_quad = {}"])), AHEAD, [100, 100], |viewport| {
        viewport.cut_height = Some(0.0)
    });
    assert_eq!([picture.pixel(50, 49), picture.pixel(50, 50)], [0, 0xffffff]);
}

#[test]
fn lines_are_hidden_by_what_is_nearer_and_a_highlight_crosses_tiles() {
    let mut scene = document(&quads(&["textured_quad = {}"]));
    let objects = Arc::new(scene::object_ids(scene.entities().next().unwrap().1).into_iter().collect());
    let picture = picture_with(&mut scene, AHEAD, [257, 257], |viewport| {
        viewport.overlay.lines =
            vec![Line { ends: [-9.0, 9.0].map(|x| DVec3::new(x, 0.0, -1.0)), color: 0x00ff00, opacity: [1.0; 2] }];
        viewport.overlay.highlight = Some(Highlight { objects, part: None, unseen: Vec::new(), color: 0xff0000 });
    });
    let row: Vec<_> = (0..257).map(|x| picture.pixel(x, 128)).collect();
    let runs: Vec<_> = row.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
    assert_eq!(runs, [(0x00ff00, 72), (0xff0000, 2), (0xffd9d9, 110), (0xff0000, 2), (0x00ff00, 71)]);
}
