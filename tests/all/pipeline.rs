//! The pixel probe, "Why can't I see it?", and the views that show how a picture is made.

use glam::{DVec2, DVec3, UVec2};
use softbox::{
    assets::SceneSource,
    render::{DebugView, Picture, Rasterizer, ShadingModel},
    scene::{self, AssetPath, Environment, Viewport, VisibilityReason},
};

use crate::common::*;

const AHEAD: [[f64; 3]; 2] = [[0.0, 0.0, 4.0], [0.0; 3]];

fn entities(entities: &[&str]) -> String {
    entities.iter().fold(PLAIN.to_owned(), |text, entity| format!("{text}[[entity]]\n{entity}\n"))
}

#[test]
fn the_probe_explains_the_pixel_that_is_really_drawn() {
    let (mut random, mut seen) = (fastrand::Rng::with_seed(1), [0; 4]);
    for (name, method) in
        [("cloister", Rasterizer::Tiles), ("cloister", Rasterizer::Columns), ("maze", Rasterizer::Columns)]
    {
        let mut demo = load(SceneSource::demo(name));
        let mut environment = demo.world.resource_mut::<Environment>();
        (environment.renderer, environment.resolution) = (method, None);
        environment.shading = ShadingModel::Simple;
        environment.fog.as_mut().unwrap().start = 5.0;
        // The formula starts from one colour.
        environment.background.get_or_insert(scene::Color::rgb(0xa9cbee));
        let look = environment.look();
        let entity = viewport(&mut demo, [[-2.6, 2.5, 5.0], [0.0, 1.0, 0.0]], [400, 300], |_| {});
        let (picture, view) =
            (Viewport::of(&demo.world, entity).picture().clone(), Viewport::of(&demo.world, entity).view().clone());
        for pixel in std::iter::repeat_with(|| UVec2::new(random.u32(..400), random.u32(..300))).take(400) {
            let probe = scene::probe(&mut demo.world, entity, pixel).unwrap();
            assert_eq!(probe.color, picture.pixel(pixel.x, pixel.y));

            // The colour again, from the probe's numbers and the manual's formula.
            let levels = |color: u32| DVec3::from(channels(color).map(f64::from));
            let mut color = levels(look.background);
            for (index, face) in probe.faces.iter().enumerate().rev() {
                let texel = face.texture.as_ref().map_or(u32::MAX, |texture| texture.color);
                let lit = (levels(texel) * levels(face.light) / 255.0)
                    .lerp(levels(look.fog.as_ref().unwrap().color), face.fog.into());
                let alpha = f64::from((texel >> 24) * (face.light >> 24)) / 65025.0;
                color = if index + 1 == probe.faces.len() { lit } else { color.lerp(lit, alpha) };

                let ([p, m, n], [a, b, c]) =
                    (face.camera, [face.vectors.a, face.vectors.b, face.vectors.c].map(DVec3::from));
                assert!([a - p.cross(n), b - m.cross(p), c - n.cross(m)].iter().all(|error| error.length() < 1e-9));
                let exact = DVec2::new(probe.ray.dot(a), probe.ray.dot(b)) / probe.ray.dot(c);
                assert!(
                    face.weights.distance(exact) < 5e-3
                        && (face.depth * probe.ray.dot(c) / p.dot(c) - 1.0).abs() < 1e-3
                );
                let point = face.world[0] + face.world[1] * exact.x + face.world[2] * exact.y;
                assert!(view.trace(point).screen.unwrap().distance(pixel.as_dvec2() + 0.5) < 1e-3);
                if let Some(texture) = &face.texture {
                    let size = texture.level_size.as_dvec2();
                    let apart = (texture.coordinates * size - texture.texel.as_dvec2() - 0.5 + size / 2.0)
                        .rem_euclid(size)
                        - size / 2.0;
                    assert!(apart.abs().max_element() < 0.55, "{texture:?}");
                }
                let kinds = [face.fog > 0.0, face.shadow > Some(0.5), index > 0, face.path != "tiles"];
                seen.iter_mut().zip(kinds).for_each(|(count, is_seen)| *count += u32::from(is_seen));
            }
            assert!((color - levels(probe.color)).abs().max_element() < 2.5, "{probe:?}");
        }
    }
    assert!(seen.iter().all(|&count| count > 0), "fog, shadow, blending and lines were not all probed: {seen:?}");
}

#[test]
fn the_probe_names_the_triangle_that_a_ray_meets() {
    let mut scene = document(&entities(&["transform.rotate = [20, 30, 0]\nmodel.path = 'models/bench.glb'"]));
    let entity = viewport(&mut scene, [[0.0, 1.0, 2.0], [0.0, 0.3, 0.0]], [60, 40], |_| {});
    let (bench, model) = (
        scene.entities().next().unwrap().1,
        scene.world.resource::<scene::AssetStore>().model(&AssetPath::new("models/bench.glb")).unwrap(),
    );
    let matrix = scene.world.get::<scene::WorldTransform>(bench).unwrap().matrix;
    let pixels = (0..40).flat_map(|y| (0..60).map(move |x| UVec2::new(x, y)));
    let hits: Vec<_> =
        pixels.filter_map(|pixel| Some(scene::probe(&mut scene.world, entity, pixel)?.faces.first()?.hit)).collect();
    assert!(hits.len() > 200);
    for hit in hits {
        let part = &model.parts()[hit.part.unwrap() as usize];
        let [a, b, c] = part
            .mesh
            .triangles()
            .nth(hit.triangle as usize)
            .unwrap()
            .map(|corner| (matrix * part.matrix).transform_point3(corner));
        let area = |a: DVec3, b: DVec3, c: DVec3| (b - a).cross(c - a).length();
        assert!(area(hit.point, b, c) + area(a, hit.point, c) + area(a, b, hit.point) < area(a, b, c) + 2e-3);
    }
}

/// The answer for the entity called A, with the name of what is to blame.
fn why(text: &str, adjust: impl FnOnce(&mut Viewport)) -> (VisibilityReason, String) {
    let mut scene = document(text);
    let entity = viewport(&mut scene, AHEAD, [200, 200], adjust);
    let asked = [scene.with_derived(scene.entity(scene.find("A").unwrap()).unwrap())];
    let visibility_reason =
        scene::visibility_reasons(&scene.world, Viewport::of(&scene.world, entity), &asked).remove(0);
    let culprit =
        visibility_reason.culprit().map(|culprit| scene.label(scene.key(culprit).unwrap())).unwrap_or_default();
    (visibility_reason, culprit)
}

#[test]
fn each_reason_for_not_being_seen_is_told_apart() {
    let quad = |rest: &str| format!("name = 'A'\ntextured_quad = {{}}\n{rest}");
    let wall = "name = 'B'\ntransform = { translate = [0, 0, 1], scale = 3 }\ntextured_quad = {}";
    let at = |place: &str| quad(&format!("transform.translate = [{place}]"));
    let cases: &[(&[&str], &str, &str)] = &[
        (&[&quad("")], "visible", ""),
        (&[&quad("hidden = true")], "hidden", "A"),
        (&[&quad("parent = 'B'"), "name = 'B'\nhidden = true"], "hidden", "B"),
        (&["name = 'A'"], "no_geometry", ""),
        (&["name = 'A'\nsolid.cut = true"], "cutter", ""),
        (&["name = 'A'\nsolid = {}", "solid = { cut = true, size = 2 }"], "carved_away", ""),
        (&["name = 'A'\nmodel.path = 'gone.glb'"], "missing_file", ""),
        (&["name = 'A'\ntextured_quad.texture = 'gone.png'"], "missing_file", ""),
        (&[&quad("transform.scale = [0, 1, 1]")], "zero_area", ""),
        (&["name = 'A'\ntextured_quad.down = [2, 0, 0]"], "zero_area", ""),
        (&[&quad("transform.scale = [1, 1, 0]")], "visible", ""),
        (&["name = 'A'\ntransform.rotate = [0, 180, 0]\ntextured_quad.two_sided = false"], "facing_away", ""),
        (
            &["name = 'A'\ntransform = { translate = [0, -5, 4], scale = 10 }\nmodel.path = 'models/crate.glb'"],
            "facing_away",
            "",
        ),
        (&[&quad(""), wall], "behind", "B"),
        (&[&quad(""), &wall.replace("{}", "{ color = '#ffffff88' }")], "visible", ""),
        (&[&at("1.9, 0, 0"), wall], "visible", ""),
        (&[wall, &at("0, 0, 1")], "behind", "B"),
        (&["name = 'A'\ntransform.translate = [0, 0, 1]\ntextured_quad.color = '#ff000088'", wall], "visible", ""),
        (&[&quad("transform.scale = 0.001")], "smaller_than_a_pixel", ""),
        (&[&quad("transform.rotate = [0, 90, 0]")], "smaller_than_a_pixel", ""),
        (&["name = 'A'\ntextured_quad = { color = '#ffffff40', alpha = 'mask' }"], "cut_out", ""),
        (&["name = 'A'\ntextured_quad.color = '#ffffff00'"], "cut_out", ""),
        (&["name = 'A'\ntextured_quad = { texture = 'textures/maze-barrel.png', tile = 0.05 }"], "cut_out", ""),
    ];
    for &(scene, reason, culprit) in cases {
        let (visibility_reason, blamed) = why(&entities(scene), |_| {});
        assert_eq!((visibility_reason.key(), blamed.as_str()), (reason, culprit), "{scene:?}");
    }
    for (place, plane) in
        [("-9, 0, 0", "left"), ("9, 0, 0", "right"), ("0, -9, 0", "bottom"), ("0, 9, 0", "top"), ("0, 0, 9", "near")]
    {
        assert_eq!(why(&entities(&[&at(place)]), |_| {}).0, VisibilityReason::OutsideFrustum(Some(plane)));
    }
    let slanting = "name = 'A'\ntextured_quad = { corner = [0, 9, 0], across = [9, -9, 0], down = [0.1, 0.1, 0] }";
    assert_eq!(why(&entities(&[slanting]), |_| {}).0, VisibilityReason::OutsideFrustum(None));

    let (plain, foggy) = (entities(&[&quad("")]), |end: u32| {
        format!("{PLAIN}fog = {{ start = 1, end = {end} }}\n[[entity]]\n{}", quad(""))
    });
    assert_eq!([why(&foggy(3), |_| {}).0.key(), why(&foggy(5), |_| {}).0.key()], ["lost_in_fog", "visible"]);
    assert_eq!(why(&plain, |viewport| viewport.cut_height = Some(-1.0)).0, VisibilityReason::CutAway);
    let short_sighted = |viewport: &mut Viewport| {
        let scene::Eye::Free(_, softbox::geometry::Lens::Perspective { far, .. }) = &mut viewport.eye else { panic!() };
        *far = 3.0;
    };
    assert_eq!(why(&plain, short_sighted).0, VisibilityReason::OutsideFrustum(Some("far")));
    let white = picture(&mut document(&plain), AHEAD, [200, 200]).pixels().iter().filter(|&&pixel| pixel != 0).count();
    assert_eq!(why(&plain, |_| {}).0, VisibilityReason::Visible { pixels: white as u64 });
}

fn styled(text: &str, style: DebugView) -> Picture {
    picture_with(&mut document(text), AHEAD, [201, 201], |viewport| viewport.style = style)
}

#[test]
fn each_view_shows_what_it_says() {
    let middle = |text: &str, style| styled(text, style).pixel(100, 100);
    assert_color(middle("[[entity]]\ntextured_quad.color = '#c84'", DebugView::Unlit), 0xcc8844);
    assert_color(
        middle(
            &entities(&["transform.rotate = [0, 30, 0]\ntextured_quad.texture = 'textures/brick.png'"]),
            DebugView::Normals,
        ),
        0xbf80ee,
    );

    let glass = "transform.translate = [0, 0, 1]\ntextured_quad.color = '#ffffff88'";
    let layers =
        entities(&["textured_quad = {}", glass, glass, "transform.translate = [0, 0, -1]\ntextured_quad = {}"]);
    assert_eq!(middle(&layers, DebugView::Overdraw), DebugView::HEAT[2], "what is hidden is never drawn");

    // The quad is 43 pixels wide, and the texture 64.
    for (tile, level) in [(0.5, 0), (1.4, 1), (5.5, 3)] {
        let text = entities(&[&format!("textured_quad = {{ texture = 'textures/maze-blue.png', tile = {tile} }}")]);
        assert_color(middle(&text, DebugView::MipLevel), DebugView::HEAT[level]);
    }

    let turned =
        entities(&["transform = { rotate = [0, 60, 0], scale = 3 }\ntextured_quad.texture = 'textures/brick.png'"]);
    let depth = styled(&turned, DebugView::Depth);
    assert!(depth.pixel(70, 100) > depth.pixel(100, 100) && depth.pixel(100, 100) > depth.pixel(120, 100));
    let checks = styled(&turned, DebugView::UvChecker);
    assert!(channels(checks.pixel(60, 50))[0] < channels(checks.pixel(122, 130))[0]);

    let differing = |text: &str| {
        let [lit, affine] = [DebugView::Lit, DebugView::Affine].map(|style| styled(text, style));
        lit.pixels().iter().zip(affine.pixels()).filter(|&(&a, &b)| channels(a)[0].abs_diff(channels(b)[0]) > 3).count()
    };
    assert!(
        differing(&turned) > 2000 && differing(&turned.replace("60", "0")) == 0,
        "only a slanting face needs the division"
    );
}

#[test]
fn a_wireframe_hides_the_edges_that_are_behind_a_face() {
    let back = "transform.translate = [0, 0, -1]\ntextured_quad = {}";
    let colors =
        |text: &str| styled(text, DebugView::Wireframe).pixels()[201 * 100..][60..140].chunk_by(|a, b| a == b).count();
    assert!(colors(&entities(&[back])) >= 5);
    assert_eq!(colors(&entities(&[back, "transform.scale = 3\ntextured_quad = {}"])), 1);
}

#[test]
fn frozen_culling_drops_what_the_frozen_camera_would() {
    let mut scene = document(&entities(&[
        "textured_quad.color = '#f00'",
        "transform.translate = [6, 0, 0]\ntextured_quad.color = '#0f0'",
    ]));
    let near = viewport(&mut scene, AHEAD, [99, 99], |_| {});
    let frozen = Viewport::of(&scene.world, near).frustum();
    let shown = [None, Some(frozen)].map(|frozen| {
        let far =
            picture_with(&mut scene, [[3.0, 0.0, 9.0], [3.0, 0.0, 0.0]], [99, 99], |viewport| viewport.frozen = frozen);
        [0xff0000, 0x00ff00].map(|color| far.pixels().contains(&color))
    });
    assert_eq!(shown, [[true, true], [true, false]]);
}
