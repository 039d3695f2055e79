//! Posed models, against the same meshes skinned in f64 and drawn as still ones.

use std::{f32::consts::TAU, path::Path, sync::Arc};

use glam::{DAffine3, DMat4, DQuat, DVec3, UVec2, Vec2, Vec3, Vec4};
use proptest::prelude::*;
use serde_json::{Value, json};
use softbox::{
    document::Document,
    geometry::{Aabb, CameraFrame, Lens},
    render::*,
    scene::{self, ExtractedScene, Posed, Viewport, VisibilityReason},
};

use crate::common::{self, channels, open, problems, seeded, vector, write};

const BONES: u32 = 6;
const HEIGHT: f32 = 3.0;
/// The nodes after the bones.
const TUBE: u32 = BONES;
const HAT: u32 = BONES + 1;
const FIGURE: ObjectId = 0;
const SIZE: UVec2 = UVec2::new(200, 160);

/// An upright tube that every bone pulls on, with a morph target that swells it. Its BVH has three levels.
fn tube() -> Surface {
    const RINGS: u32 = 60;
    const SIDES: u32 = 40;
    let mut surface = Surface::default();
    surface.deformation.influences.resize(BONES as usize, Vec::new());
    let mut swell = MorphTarget::default();
    for ring in 0..=RINGS {
        for side in 0..=SIDES {
            let uv = Vec2::new(side as f32 / SIDES as f32, ring as f32 / RINGS as f32);
            let (sin, cos) = ((side % SIDES) as f32 / SIDES as f32 * TAU).sin_cos();
            let outward = Vec3::new(sin, 0.0, cos);
            surface.positions.push(outward * 0.3 + Vec3::Y * uv.y * HEIGHT);
            surface.normals.push(outward);
            surface.tangents.push(Vec4::new(cos, 0.0, -sin, 1.0));
            surface.uvs.push(uv);
            for (joint, influences) in (0..).zip(&mut surface.deformation.influences) {
                let distance = (uv.y * BONES as f32 - 0.5 - joint as f32).abs();
                // The ends follow one bone each, and the middle follows all six.
                let spread = if (0.45..0.55).contains(&uv.y) { 0.05 } else { 0.0 };
                influences.push(Influence { joint, weight: (1.0 - distance).max(spread) * 3.0 });
            }
            let amount = (uv.y * 2.0 - 1.0).max(0.0);
            swell.positions.push(outward * amount * 0.4);
            swell.normals.push(Vec3::NEG_Y * amount * 0.5);
            swell.tangents.push(Vec3::Y * amount);
            if ring < RINGS && side < SIDES {
                let (here, above) = (ring * (SIDES + 1) + side, (ring + 1) * (SIDES + 1) + side);
                surface.triangles.extend([[here, here + 1, above + 1], [here, above + 1, above]]);
            }
        }
    }
    surface.deformation.targets.push(swell);
    surface
}

fn square(half: f32) -> Surface {
    let positions = [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]].map(|[x, z]| Vec3::new(x, 0.0, z) * half);
    Surface { positions: positions.into(), triangles: vec![[0, 1, 2], [0, 2, 3]], ..Surface::default() }
}

fn materials() -> Vec<Material> {
    let tilted = Texture::repeating(Arc::new(Image::new(1, 1, vec![0xffd0_80d8])), Filter::Linear);
    let maps = Maps { normal: Some(tilted.into()), ..Maps::default() };
    vec![Material { two_sided: true, roughness: 0.6, maps: Some(Arc::new(maps)), ..Material::default() }]
}

/// Each bone turns by `turn` in the one below it. The tube's own node is far away, which must not matter.
fn pose(turn: DVec3, scale: DVec3, swelling: f32) -> Pose {
    let step = DVec3::Y * f64::from(HEIGHT) / f64::from(BONES);
    let mut matrices = vec![DAffine3::IDENTITY];
    for bone in 1..BONES as usize {
        let scale = if bone == 2 { scale } else { DVec3::ONE };
        let local = DAffine3::from_scale_rotation_translation(scale, DQuat::from_scaled_axis(turn), step);
        matrices.push(matrices[bone - 1] * local);
    }
    let hat = matrices[BONES as usize - 1] * DAffine3::from_translation(step * 1.5);
    matrices.extend([DAffine3::from_translation(DVec3::splat(50.0 + turn.z)), hat]);
    Pose { matrices, morph_weights: vec![MorphWeights { node: TUBE, weights: vec![swelling] }] }
}

fn at_rest() -> Pose {
    pose(DVec3::ZERO, DVec3::ONE, 0.0)
}

fn bent() -> Pose {
    pose(DVec3::new(0.1, 0.3, -0.45), DVec3::new(1.0, 1.2, 0.6), 0.7)
}

fn part(surface: Surface, node: Option<u32>, matrix: DAffine3) -> Part {
    Part { name: String::new(), mesh: Arc::new(Mesh::new(vec![surface], &materials())), matrix, node }
}

/// A skinned tube, with a rigid hat on its last bone.
fn figure_of(surface: Surface) -> Model {
    let nodes = (0..).zip(at_rest().matrices).map(|(index, matrix): (u32, _)| Node {
        parent: if index == HAT { Some(BONES - 1) } else { index.checked_sub(1).filter(|_| index != TUBE) },
        matrix,
        ..Node::default()
    });
    let nodes = Vec::from_iter(nodes);
    let joints = (0..BONES).map(|bone| Joint { node: Some(bone), inverse_bind: nodes[bone as usize].matrix.inverse() });
    let mesh = Arc::new(Mesh::rigged(vec![surface], &materials(), joints.collect(), &nodes, &[]));
    let skinned = Part { name: String::new(), mesh, matrix: DAffine3::IDENTITY, node: Some(TUBE) };
    let hat = part(square(0.5), Some(HAT), nodes[HAT as usize].matrix);
    Model::new(materials(), vec![skinned, hat]).with_nodes(nodes)
}

/// glTF's formulas in f64.
fn skinned_by_hand(mut surface: Surface, pose: &Pose) -> Model {
    let (deformation, rest) = (std::mem::take(&mut surface.deformation), at_rest());
    let (swell, swelling) = (&deformation.targets[0], pose.morph_weights[0].weights[0]);
    for vertex in 0..surface.positions.len() {
        let mut matrix = DMat4::ZERO;
        for Influence { joint, weight } in deformation.influences.iter().map(|all| all[vertex]) {
            let joint = joint as usize;
            matrix += DMat4::from(pose.matrices[joint] * rest.matrices[joint].inverse()) * f64::from(weight);
        }
        let matrix = DAffine3::from_mat4(matrix / matrix.w_axis.w);
        let position = surface.positions[vertex] + swell.positions[vertex] * swelling;
        surface.positions[vertex] = matrix.transform_point3(position.as_dvec3()).as_vec3();
        if let Some(normal) = surface.normals.get_mut(vertex) {
            let morphed = *normal + swell.normals[vertex] * swelling;
            *normal = (matrix.matrix3.inverse().transpose() * morphed.as_dvec3()).as_vec3();
        }
        let tangent = surface.tangents[vertex].truncate() + swell.tangents[vertex] * swelling;
        surface.tangents[vertex] = (matrix.matrix3 * tangent.as_dvec3()).as_vec3().extend(1.0);
    }
    let parts = vec![part(surface, None, DAffine3::IDENTITY), part(square(0.5), None, pose.matrices[HAT as usize])];
    Model::new(materials(), parts)
}

/// The model on a floor, under a lamp and a directional light that cast shadows.
fn stage(model: Model, pose: Option<&Pose>) -> RenderScene {
    let mut scene = RenderScene::default();
    scene.insert(FIGURE, 0, DAffine3::IDENTITY, Shape::Model(model.into()));
    let floor = Model::new(materials(), vec![part(square(40.0), None, DAffine3::IDENTITY)]);
    scene.insert(1, 1, DAffine3::IDENTITY, Shape::Model(floor.into()));
    let light = |punctual_kind, intensity| PlacedLight {
        punctual_light: PunctualLight { punctual_kind, color: Vec3::ONE, intensity, range: None, shadows: true },
        position: DVec3::new(1.0, 5.0, 2.0),
        direction: DVec3::new(0.6, -0.8, 0.0),
    };
    scene.set_lights(vec![light(PunctualKind::Point, 15.0), light(PunctualKind::Directional, 0.5)]);
    scene.set_poses(&[(FIGURE, pose)]);
    scene.commit();
    scene
}

fn view() -> View {
    let lens = Lens::Perspective { fov_degrees: 50.0, near: 0.1, far: f64::INFINITY };
    let frame = CameraFrame::looking_along(DVec3::new(1.0, 3.0, 5.0), DVec3::new(0.0, -0.35, -1.0).normalize());
    View::through(frame, lens, SIZE)
}

fn settings(shading: ShadingModel) -> RenderSettings {
    let sun = Sun { direction: DVec3::new(-1.0, -2.0, -1.0).normalize(), color: Vec3::splat(0.5), shadows: true };
    RenderSettings { shading, sun, ambient: Vec3::splat(0.1), ..RenderSettings::default() }
}

fn draw_with(scene: &RenderScene, settings: &RenderSettings, overlay: &Overlay, simd: SimdLevel) -> Picture {
    let (mut picture, mut visible) = (Picture::default(), Visible::default());
    visible.cull(scene, &view().frustum(), simd);
    Renderer::new(simd).draw(scene, (&view(), &visible), (settings, overlay), &mut picture);
    picture
}

fn draw(scene: &RenderScene, shading: ShadingModel) -> Picture {
    draw_with(scene, &settings(shading), &Overlay::default(), SimdLevel::default())
}

fn differing_pixels(one: &Picture, other: &Picture) -> usize {
    let differs = |&(&a, &b): &(&u32, &u32)| channels(a).into_iter().zip(channels(b)).any(|(a, b)| a.abs_diff(b) > 3);
    one.pixels().iter().zip(other.pixels()).filter(differs).count()
}

/// Rounding may give a few pixels on an outline to the other side.
#[track_caller]
fn assert_alike(one: &Picture, other: &Picture) {
    let count = differing_pixels(one, other);
    assert!(count <= 8, "{count} pixels differ");
}

#[test]
fn a_pose_is_drawn_lit_and_shadowed_as_the_mesh_that_it_makes() {
    let mut flat = tube();
    flat.normals.clear();
    for surface in [tube(), flat] {
        let posed = stage(figure_of(surface.clone()), Some(&bent()));
        let expected = stage(skinned_by_hand(surface.clone(), &bent()), None);
        let measured = stage(figure_of(surface.clone()).posed(&bent()), None);
        for shading in [ShadingModel::Simple, ShadingModel::Pbr] {
            let expected = draw(&expected, shading);
            assert_alike(&draw(&posed, shading), &expected);
            assert_alike(&draw(&measured, shading), &expected);
            assert!(differing_pixels(&draw(&stage(figure_of(surface.clone()), None), shading), &expected) > 2000);
        }
    }
}

#[test]
fn the_rest_pose_is_drawn_as_no_pose_is() {
    let still = draw(&stage(figure_of(tube()), None), ShadingModel::Pbr);
    for pose in [figure_of(tube()).rest_pose(), Pose::default()] {
        assert_alike(&draw(&stage(figure_of(tube()), Some(&pose)), ShadingModel::Pbr), &still);
    }
}

#[test]
fn a_pose_has_the_same_bytes_at_every_simd_level_and_thread_count() {
    for shading in [ShadingModel::Simple, ShadingModel::Pbr] {
        let expected = draw(&stage(figure_of(tube()), Some(&bent())), shading);
        for (simd, threads) in SimdLevel::available().zip([1, 3].into_iter().cycle()) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let picture = pool.install(|| {
                draw_with(&stage(figure_of(tube()), Some(&bent())), &settings(shading), &Overlay::default(), simd)
            });
            assert!(picture.pixels() == expected.pixels(), "{simd} with {threads} threads");
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn no_box_loses_a_posed_face(turn in vector(0.5), scale in vector(0.5), swelling in -1.0f32..2.0) {
        let pose = pose(turn, scale + 1.0, swelling);
        let (posed, expected) = (stage(figure_of(tube()), Some(&pose)), skinned_by_hand(tube(), &pose));
        let (bounds, exact) = (posed.bounds_of(FIGURE).unwrap(), Aabb::around(expected.vertices(DAffine3::IDENTITY)));
        prop_assert!(bounds.union(exact).size().abs_diff_eq(bounds.size(), 1e-5));
        prop_assert!(bounds.radius() < exact.radius() * 2.0);
        let depth = RenderSettings { style: DebugView::Depth, ..RenderSettings::default() };
        let draw = |scene| draw_with(scene, &depth, &Overlay::default(), SimdLevel::default());
        let expected = stage(expected, None);
        assert_alike(&draw(&posed), &draw(&expected));
    }
}

#[test]
fn picking_the_probe_and_the_highlight_follow_the_pose() {
    let (posed, expected) = (stage(figure_of(tube()), Some(&bent())), stage(skinned_by_hand(tube(), &bent()), None));
    let (view, everything, settings) = (view(), Visible::default(), settings(ShadingModel::Pbr));
    let mut on_figure = 0;
    for pixel in (0..SIZE.x).step_by(9).flat_map(|x| (0..SIZE.y).step_by(9).map(move |y| UVec2::new(x, y))) {
        let probe = Renderer::default().probe(&posed, (&view, &everything), &settings, pixel).unwrap();
        let Some(expected) = Renderer::default().pick(&expected, (&view, &everything), &settings, pixel) else {
            continue;
        };
        let hit = probe.faces[0].hit;
        assert_eq!((hit.object, hit.part, hit.triangle), (expected.object, expected.part, expected.triangle));
        assert!(hit.point.distance(expected.point) < 1e-3 && hit.normal.distance(expected.normal) < 1e-2);
        on_figure += usize::from(hit.object == FIGURE);
    }
    assert!(on_figure > 15, "{on_figure}");

    // The hat's box is exact, so its edges are too.
    let objects = Arc::new(ObjectSet::from_iter([FIGURE]));
    let highlight = Highlight { objects, part: Some(1), unseen: Vec::new(), color: 0xff8000 };
    let overlay = Overlay { highlight: Some(highlight), ..Overlay::default() };
    let [posed, highlighted] =
        [&posed, &expected].map(|scene| draw_with(scene, &settings, &overlay, SimdLevel::default()));
    assert_alike(&posed, &highlighted);
    assert!(differing_pixels(&posed, &draw(&expected, ShadingModel::Pbr)) > 50);
}

#[test]
fn the_pieces_of_a_posed_model_make_the_whole() {
    let (model, pose) = (figure_of(tube()), bent());
    let mut scene = stage(model.piece(None, &[TUBE, 3]), Some(&pose));
    for (id, node) in [(2, TUBE), (3, 3)] {
        scene.insert(id, 0, pose.matrices[node as usize], Shape::Model(model.piece(Some(node), &[]).into()));
        scene.set_poses(&[(id, Some(&pose))]);
    }
    scene.commit();
    assert_alike(&draw(&scene, ShadingModel::Pbr), &draw(&stage(model, Some(&pose)), ShadingModel::Pbr));
}

#[test]
fn a_new_pose_draws_again_only_the_shadows_that_it_touches() {
    let settings = settings(ShadingModel::Simple);
    let mut scene = stage(figure_of(tube()), Some(&at_rest()));
    // A crowd that is out of sight, and has more boxes than still objects may change before all shadows are dropped.
    let (crowd, model) = (2..400, Arc::new(figure_of(tube())));
    let far_off = |z: f64| DAffine3::from_translation(DVec3::new(35.0, 0.0, z));
    for id in crowd.clone() {
        scene.insert(id, id.into(), far_off(35.0), Shape::Model(model.clone()));
    }
    let pages_drawn = |scene: &mut RenderScene, ids: std::ops::Range<ObjectId>, pose: &Pose| {
        scene.set_poses(&Vec::from_iter(ids.map(|id| (id, Some(pose)))));
        scene.commit();
        let (seen, mut picture) = ((&view(), &Visible::default()), Picture::default());
        Renderer::default().draw(scene, seen, (&settings, &Overlay::default()), &mut picture).counts.shadow_pages_drawn
    };
    let all = pages_drawn(&mut scene, crowd.clone(), &at_rest());
    crowd.clone().for_each(|id| scene.place(id, &far_off(35.1)));
    assert_eq!(pages_drawn(&mut scene, crowd, &bent()), 0);

    let revision = scene.revision();
    assert_eq!(pages_drawn(&mut scene, 0..1, &at_rest()), 0);
    assert_eq!(scene.revision(), revision);

    let touched = pages_drawn(&mut scene, 0..1, &bent());
    assert!(0 < touched && touched < all, "{touched} of {all}");
    assert_alike(&draw(&scene, settings.shading), &draw(&stage(figure_of(tube()), Some(&bent())), settings.shading));
}

#[test]
fn a_pose_with_numbers_that_cannot_be_drawn_has_one_picture() {
    for number in [f64::NAN, f64::INFINITY, 1e300, 1e37, 1e14, 1e-30, 0.0] {
        let mut pose = bent();
        pose.matrices[2].matrix3 *= number;
        pose.matrices[HAT as usize].translation.x = number;
        pose.morph_weights[0].weights = vec![number as f32, 1.0];
        let pictures = Vec::from_iter(SimdLevel::available().map(|simd| {
            draw_with(&stage(figure_of(tube()), Some(&pose)), &settings(ShadingModel::Pbr), &Overlay::default(), simd)
        }));
        assert!(pictures.iter().all(|picture| picture.pixels() == pictures[0].pixels()), "{number}");
    }
}

/// The triangle (0, 0, 0), (1, 0, 0), (0, 1, 0), which is also its own morph target. Nodes 1 to 8 are its joints.
fn skinned_triangle(folder: &Path, joints: [u8; 8], weights: [f32; 8], change: impl FnOnce(&mut Value)) -> Document {
    let floats = |values: &[f32]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    let mut bytes = floats(&[0., 0., 0., 1., 0., 0., 0., 1., 0.]);
    for set in [0..4, 4..8] {
        bytes.extend(joints[set.clone()].repeat(3));
        bytes.extend(floats(&weights[set].repeat(3)));
    }
    bytes.extend(floats(&[f32::NAN; 16]));
    write(folder, "a.bin", &bytes);
    let accessor = |offset: u32, component: u32, shape: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": component, "count": 3, "type": shape });
    let attributes = json!({ "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2, "JOINTS_1": 3, "WEIGHTS_1": 4 });
    let mut file = json!({
        "asset": { "version": "2.0" }, "buffers": [{ "uri": "a.bin" }], "bufferViews": [{ "byteLength": bytes.len() }],
        "accessors": [
            accessor(0, 5126, "VEC3"), accessor(36, 5121, "VEC4"), accessor(48, 5126, "VEC4"), accessor(96, 5121, "VEC4"),
            accessor(108, 5126, "VEC4"), { "bufferView": 0, "byteOffset": 156, "componentType": 5126, "count": 1, "type": "MAT4" },
        ],
        "meshes": [{ "primitives": [{ "attributes": attributes, "targets": [{ "POSITION": 0 }] }] }],
        "skins": [{ "joints": [1, 2, 3, 4, 5, 6, 7, 8] }],
        "nodes": [{ "mesh": 0, "skin": 0, "translation": [9, 9, 9] }, {}, {}, {}, {}, {}, {}, {}, {}],
    });
    change(&mut file);
    write(folder, "a.gltf", file.to_string());
    open(&write(folder, "scene.toml", "[[entity]]\nmodel = { path = \"a.gltf\" }\n"))
}

fn holder(document: &mut Document) -> bevy_ecs::entity::Entity {
    let world = &mut document.world;
    world.query::<(bevy_ecs::entity::Entity, &scene::Model)>().single(world).unwrap().0
}

/// Moves node `n` to `n` along Z, gives the morph target a weight of 1, and measures the model.
fn posed_bounds(document: &mut Document) -> Aabb {
    let entity = holder(document);
    let matrices = (0..9).map(|node| DAffine3::from_translation(DVec3::Z * f64::from(node))).collect();
    let morph_weights = vec![MorphWeights { node: 0, weights: vec![1.0] }];
    document.world.entity_mut(entity).insert(Posed(Pose { matrices, morph_weights }));
    scene::run_without_drawing(&mut document.world);
    let (exact, rough) = (scene::bounds_of(&document.world, entity), scene::rough_bounds_of(&document.world, entity));
    assert!(rough.union(exact).size().abs_diff_eq(rough.size(), 1e-5), "{rough:?} does not hold {exact:?}");
    exact
}

const IN_ORDER: [u8; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

#[test]
fn gltf_weights_are_made_to_sum_to_one_and_those_that_are_no_use_are_dropped() {
    let folder = tempfile::tempdir().unwrap();
    for (joints, weights, z) in [
        (IN_ORDER, [0.125; 8], 4.5),
        (IN_ORDER, [3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0], 2.75),
        (IN_ORDER, [f32::NAN, -1.0, f32::INFINITY, 0.0, 0.0, 0.5, 0.0, 0.0], 6.0),
        (IN_ORDER, [0.0; 8], 0.0),
        ([1, 1, 200, 0, 0, 0, 0, 0], [0.5, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], 2.0),
    ] {
        let mut document = skinned_triangle(folder.path(), joints, weights, |_| {});
        assert_eq!(problems(&document), [""; 0]);
        let corner = posed_bounds(&mut document).max;
        assert!(corner.abs_diff_eq(DVec3::new(2.0, 2.0, z), 1e-5), "{weights:?}: {corner}");
    }
}

#[test]
fn a_faulty_gltf_skin_is_a_problem_or_moves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let document = skinned_triangle(folder.path(), [8; 8], [0.125; 8], |_| {});
    assert!(problems(&document)[0].contains("there is no joint 8, since its skin has 8"), "{:?}", problems(&document));

    // The first joint has no usable matrix, and the second has no inverse bind matrix, which makes that the identity.
    let halves = [0.5, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    let changes: [fn(&mut Value); 2] =
        [|file| file["skins"][0]["inverseBindMatrices"] = json!(5), |file| file["skins"][0]["joints"][0] = json!(99)];
    for change in changes {
        let corner = posed_bounds(&mut skinned_triangle(folder.path(), IN_ORDER, halves, change)).max;
        assert!(corner.abs_diff_eq(DVec3::new(2.0, 2.0, 1.0), 1e-5), "{corner}");
    }
}

#[test]
fn a_small_gltf_that_asks_for_too_many_weights_is_refused() {
    let many_joints = |file: &mut Value| {
        for set in 2..65 {
            let attributes = &mut file["meshes"][0]["primitives"][0]["attributes"];
            attributes[format!("JOINTS_{set}")] = json!(1);
            attributes[format!("WEIGHTS_{set}")] = json!(2);
        }
    };
    let many_morphs = |file: &mut Value| {
        file["meshes"][0]["primitives"][0]["targets"] = json!(vec![json!({}); 4001]);
        file["nodes"] = json!(vec![json!({ "mesh": 0 }); 4000]);
    };
    let folder = tempfile::tempdir().unwrap();
    let cases: [(fn(&mut Value), _); 2] = [(many_joints, "256 joints"), (many_morphs, "16000000 morph weights")];
    for (change, message) in cases {
        let problems = problems(&skinned_triangle(folder.path(), IN_ORDER, [0.125; 8], change));
        assert!(problems[0].contains(message), "{problems:?}");
    }
}

#[test]
fn gltf_lines_and_instances_follow_a_pose() {
    let folder = tempfile::tempdir().unwrap();
    let as_lines = |file: &mut Value| file["meshes"][0]["primitives"][0]["mode"] = json!(2);
    let corner = posed_bounds(&mut skinned_triangle(folder.path(), IN_ORDER, [0.125; 8], as_lines)).max;
    assert!(corner.abs_diff_eq(DVec3::new(2.0, 2.0, 4.5), 0.02), "{corner}");

    let instanced = |file: &mut Value| {
        let extensions = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
        file["nodes"][0] = json!({ "mesh": 0, "translation": [9, 9, 9], "extensions": extensions });
    };
    let corner = posed_bounds(&mut skinned_triangle(folder.path(), IN_ORDER, [0.125; 8], instanced)).max;
    assert!(corner.abs_diff_eq(DVec3::new(3.0, 3.0, 0.0), 1e-5), "{corner}");
}

#[test]
fn an_entity_is_culled_and_explained_in_its_pose_until_that_is_removed() {
    let folder = tempfile::tempdir().unwrap();
    let mut document = skinned_triangle(folder.path(), IN_ORDER, [0.125; 8], |_| {});
    let entity = holder(&mut document);
    let reason = |document: &mut Document| {
        let viewport = common::viewport(document, [[0.0, 0.0, 0.5], [0.0, 0.0, -1.0]], [32, 32], |_| {});
        scene::visibility_reasons(&document.world, Viewport::of(&document.world, viewport), &[vec![entity]]).remove(0)
    };
    assert!(matches!(reason(&mut document), VisibilityReason::Visible { .. }));
    posed_bounds(&mut document);
    assert!(matches!(reason(&mut document), VisibilityReason::OutsideFrustum(_)));

    // Isolation extracts every entity again.
    document.world.insert_resource(scene::Isolation(Some([entity].into_iter().collect())));
    scene::run_without_drawing(&mut document.world);
    assert!(document.world.resource::<ExtractedScene>().0.bounds().max.z > 4.0);

    document.world.entity_mut(entity).remove::<Posed>();
    assert!(matches!(reason(&mut document), VisibilityReason::Visible { .. }));
}
