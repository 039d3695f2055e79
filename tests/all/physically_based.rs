//! The physically based kernel, against its formulas in f64.

use std::{f64::consts::PI, sync::Arc};

use glam::{DAffine3, DVec3, UVec2, Vec2, Vec3, Vec4};
use proptest::prelude::*;
use softbox::{
    geometry::{CameraFrame, Lens},
    render::*,
};

use crate::common::{assert_color, channels, seeded, vector};

const SIZE: u32 = 65;
const MIDDLE: UVec2 = UVec2::splat(SIZE / 2);
const AHEAD: DVec3 = DVec3::new(0.0, 0.0, 3.0);

/// Some objects and lights, seen from a point toward the origin.
struct Shot {
    scene: RenderScene,
    settings: RenderSettings,
    eye: DVec3,
    fov_degrees: f64,
    objects: u32,
}

impl Shot {
    /// In the dark.
    fn new() -> Self {
        let settings = RenderSettings { ambient: Vec3::ZERO, ..RenderSettings::default() };
        Self { scene: RenderScene::default(), settings, eye: AHEAD, fov_degrees: 40.0, objects: 0 }
    }

    fn with(mut self, matrix: DAffine3, shape: Shape) -> Self {
        self.scene.insert(self.objects as ObjectId, self.objects.into(), matrix, shape);
        self.scene.commit();
        self.objects += 1;
        self
    }

    /// A wall of 4 by 4 m through the origin, which faces +Z.
    fn with_wall(self, material: Material) -> Self {
        self.with(DAffine3::IDENTITY, wall(material))
    }

    fn with_sun(mut self, toward: DVec3, color: Vec3) -> Self {
        self.settings.sun = Sun { direction: -toward.normalize(), color, shadows: false };
        self
    }

    fn with_ambient(mut self, ambient: f32) -> Self {
        self.settings.ambient = Vec3::splat(ambient);
        self
    }

    fn view(&self) -> View {
        let lens = Lens::Perspective { fov_degrees: self.fov_degrees, near: 0.1, far: f64::INFINITY };
        View::through(CameraFrame::looking_along(self.eye, -self.eye.normalize()), lens, UVec2::splat(SIZE))
    }

    fn picture_at(&self, simd: SimdLevel) -> Picture {
        let mut picture = Picture::default();
        let seen = (&self.view(), &Visible::default());
        Renderer::new(simd).draw(&self.scene, seen, (&self.settings, &Overlay::default()), &mut picture);
        picture
    }

    fn picture(&self) -> Picture {
        self.picture_at(SimdLevel::default())
    }

    fn middle(&self) -> u32 {
        self.picture().pixel(MIDDLE.x, MIDDLE.y)
    }

    fn probe(&self) -> ProbedMaterial {
        let seen = (&self.view(), &Visible::default());
        let probe = Renderer::default().probe(&self.scene, seen, &self.settings, MIDDLE).unwrap();
        probe.faces[0].material.clone().unwrap()
    }
}

fn wall(material: Material) -> Shape {
    let (corner, across, down) = (DVec3::new(-2.0, 2.0, 0.0), DVec3::X * 4.0, DVec3::Y * -4.0);
    Shape::Quad(Quad { corner, across, down, tile: Vec2::ONE, billboard: Billboard::Off, material })
}

/// The same wall as a mesh.
fn wall_surface() -> Surface {
    let uvs = vec![Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X];
    let positions = uvs.iter().map(|uv| Vec3::new(uv.x * 4.0 - 2.0, 2.0 - uv.y * 4.0, 0.0)).collect();
    Surface { positions, uvs, triangles: vec![[0, 1, 2], [0, 2, 3]], ..Surface::default() }
}

fn model(surface: Surface, material: Material) -> Shape {
    let materials = vec![material];
    let mesh = Arc::new(Mesh::new(vec![surface], &materials));
    let part = Part { name: String::new(), mesh, node: None, matrix: DAffine3::IDENTITY };
    Shape::Model(Arc::new(Model::new(materials, vec![part])))
}

fn texture(width: u32, pixels: &[u32]) -> Texture {
    Texture::repeating(Arc::new(Image::new(width, pixels.len() as u32 / width, pixels.to_vec())), Filter::Linear)
}

fn even_map(pixel: u32) -> Option<Map> {
    Some(texture(1, &[pixel]).into())
}

fn mapped(maps: Maps) -> Material {
    Material { maps: Some(Arc::new(maps)), ..Material::default() }
}

fn light(kind: PunctualKind, position: DVec3, direction: DVec3, shadows: bool) -> PlacedLight {
    let punctual_light = PunctualLight { punctual_kind: kind, color: Vec3::ONE, intensity: 3.0, range: None, shadows };
    PlacedLight { punctual_light, position, direction: direction.normalize() }
}

fn srgb(linear: DVec3) -> u32 {
    let [red, green, blue] =
        linear.to_array().map(|value| (linear_to_srgb(value.min(1.0) as f32) * 255.0).round() as u32);
    red << 16 | green << 8 | blue
}

/// The BRDF of glTF's appendix B, for a face toward +Z.
fn brdf(material: &Material, view: DVec3, light: DVec3) -> DVec3 {
    let (base, half) = (material.color.truncate().as_dvec3(), (view + light).normalize());
    let alpha_squared = f64::from(material.roughness).powi(4);
    let distribution = alpha_squared / (PI * (half.z * half.z * (alpha_squared - 1.0) + 1.0).powi(2));
    let masked = |cosine: f64| (cosine * cosine * (1.0 - alpha_squared) + alpha_squared).sqrt();
    let specular = distribution * 0.5 / (light.z * masked(view.z) + view.z * masked(light.z));
    let grazing = (1.0 - view.dot(half)).powi(5);
    let dielectric = (base / PI).lerp(DVec3::splat(specular), 0.04 + 0.96 * grazing);
    let metal = base.lerp(DVec3::ONE, grazing) * specular;
    dielectric.lerp(metal, material.metallic.into())
}

fn tone_mapped(color: DVec3) -> DVec3 {
    let peak = color.max_element();
    if peak < 0.76 {
        return color;
    }
    let lowered = 1.0 - 0.24 * 0.24 / (peak + 0.24 - 0.76);
    (color * (lowered / peak)).lerp(DVec3::splat(lowered), 1.0 - 1.0 / (0.15 * (peak - lowered) + 1.0))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_sun_and_a_point_light_follow_the_brdf(
        color in vector(1.0),
        roughness in 0.2_f32..1.0,
        metallic in 0.0_f32..1.0,
        eye in vector(2.0),
        toward in vector(1.0),
        // Through the narrow lens, a rough face is lit once for each block.
        fov_degrees in prop::sample::select(vec![40.0, 3.0]),
    ) {
        let material = Material { color: color.abs().as_vec3().extend(1.0), roughness, metallic, ..Material::default() };
        let (eye, toward) = (eye.with_z(2.0), toward.with_z(0.8).normalize());
        let reflected = brdf(&material, eye.normalize(), toward) * toward.z;

        let sunlit = Shot { eye, fov_degrees, ..Shot::new() }.with_wall(material.clone()).with_sun(toward, Vec3::splat(0.5));
        let mut lamplit = Shot { eye, ..Shot::new() }.with_wall(material);
        lamplit.scene.set_lights(vec![light(PunctualKind::Point, toward * 1.5, DVec3::NEG_Z, false)]);
        for (shot, irradiance) in [(sunlit, PI * 0.5), (lamplit, 3.0 / 2.25)] {
            let (probed, wanted) = (shot.probe(), reflected * irradiance);
            // The visibility term is a fit.
            let error = ((probed.sun + probed.lights).as_dvec3() - wanted).abs() / (wanted + 0.005);
            prop_assert!(error.max_element() < 0.12, "{probed:?} for {wanted}");
            let shown = srgb(tone_mapped((probed.sun + probed.lights).as_dvec3()));
            assert_color(srgb(probed.tone_mapped.as_dvec3()), shown);
            assert_color(shot.middle(), shown);
        }
    }
}

#[test]
fn ambient_light_follows_the_split_sum_and_the_occlusion_map() {
    let color = Vec4::new(0.5, 0.25, 0.0, 1.0);
    let matte = Material { color, ..Material::default() };
    // At roughness 1, A is 0.452 and B is −0.002.
    assert_color(Shot::new().with_wall(matte).with_ambient(1.0).middle(), srgb(DVec3::new(0.516, 0.266, 0.016)));
    let mirror = Material { color, roughness: 0.0, metallic: 1.0, ..Material::default() };
    let reflected = Shot::new().with_wall(mirror).with_ambient(1.0).probe().ambient;
    assert!(reflected.abs_diff_eq(color.truncate(), 0.03), "{reflected}");

    let maps = Maps { occlusion: even_map(0xff00_ffff), ..Maps::default() };
    let shut_in = Material { color, occlusion_strength: 0.5, ..mapped(maps) };
    assert_color(Shot::new().with_wall(shut_in).with_ambient(1.0).middle(), srgb(DVec3::new(0.258, 0.133, 0.008)));
}

#[test]
fn emission_goes_through_exposure_and_tone_mapping_but_unlit_faces_do_not() {
    let maps = Maps { emissive: even_map(0xffff_8000), ..Maps::default() };
    let mut shot = Shot::new().with_wall(Material { color: Vec4::W, emissive: Vec3::splat(0.5), ..mapped(maps) });
    let emission = DVec3::new(0.5, 0.108, 0.0);
    assert_color(shot.middle(), srgb(emission));
    shot.settings.exposure = 3.0;
    assert_color(shot.middle(), srgb(tone_mapped(emission * 8.0)));
    shot.settings.tone_mapping = ToneMapping::None;
    assert_color(shot.middle(), srgb(emission * 8.0));
    shot.settings.shading = ShadingModel::Simple;
    assert_color(shot.middle(), 0xbc5e00);

    let mut unlit = Shot::new().with_wall(Material { unlit: true, ..Material::default() });
    unlit.settings.exposure = -2.0;
    assert_eq!(unlit.middle(), 0xffffff);
}

#[test]
fn a_normal_map_leans_the_same_way_on_quads_and_meshes_however_they_are_placed() {
    // Toward the image's right, and a little toward its top.
    let maps = Maps { normal: even_map(0xffcc_99e2), ..Maps::default() };
    let material = Material { two_sided: true, ..mapped(maps) };
    let leaning = Vec3::new(0.6, 0.2, 0.775);
    let with_tangents = Surface { tangents: vec![Vec4::new(1.0, 0.0, 0.0, 1.0); 4], ..wall_surface() };
    let shapes = [wall(material.clone()), model(wall_surface(), material.clone()), model(with_tangents, material)];
    for (index, shape) in shapes.into_iter().enumerate() {
        for matrix in [
            DAffine3::IDENTITY,
            DAffine3::from_rotation_z(1.0),
            DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)),
            DAffine3::from_scale(DVec3::new(1.0, -1.0, 1.0)),
        ] {
            let wanted = matrix.transform_vector3(leaning.as_dvec3()).as_vec3();
            let front = Shot::new().with(matrix, shape.clone());
            assert!(front.probe().normal.abs_diff_eq(wanted, 0.01), "{index} {matrix}: {}", front.probe().normal);
            let back = Shot { eye: -AHEAD, ..front };
            assert!(back.probe().normal.abs_diff_eq(-wanted, 0.01), "{index} {matrix}: {}", back.probe().normal);
        }
    }
}

#[test]
fn each_map_has_its_own_coordinates_and_size() {
    let halves = |left: u32, right: u32| Texture { filter: Filter::Nearest, ..texture(2, &[left, right]) };
    for normal in [None, even_map(0xff80_80ff), Some(halves(0xff80_80ff, 0xff80_80ff).into())] {
        for (uv_set, roughness) in [(0, 0.2), (1, 0.8)] {
            let metallic_roughness = Some(Map { texture: halves(0xff00_33ff, 0xff00_cc00), uv_set });
            let maps = Maps { normal: normal.clone(), metallic_roughness, ..Maps::default() };
            let material = Material { texture: Some(halves(u32::MAX, 0xff00_0000)), metallic: 1.0, ..mapped(maps) };
            let more_uvs = vec![vec![Vec2::splat(0.75); 4]];
            let surface = Surface { uvs: vec![Vec2::splat(0.25); 4], more_uvs, ..wall_surface() };
            let mut shot = Shot::new().with(DAffine3::IDENTITY, model(surface, material));
            let probed = shot.probe();
            assert!((probed.roughness - roughness).abs() < 0.01, "{probed:?}");
            assert_eq!(probed.metallic.round(), 1.0 - f32::from(uv_set));
            assert!(probed.base_color.abs_diff_eq(Vec3::ONE, 0.01));

            shot.settings = shot.settings.in_style(DebugView::Roughness);
            assert_color(shot.middle(), (roughness * 255.0).round() as u32 * 0x01_0101);
            shot.settings.style = DebugView::Metallic;
            assert_color(shot.middle(), if uv_set == 0 { 0xffffff } else { 0 });
        }
    }
}

#[test]
fn glass_tints_what_is_behind_it_and_keeps_its_highlight() {
    let lamp = Material { unlit: true, color: Vec4::new(0.5, 0.5, 0.0, 1.0), ..Material::default() };
    let glass =
        Material { color: Vec4::new(1.0, 0.5, 1.0, 1.0), roughness: 0.1, transmission: 1.0, ..Material::default() };
    let shot = Shot::new().with_wall(glass).with(DAffine3::from_translation(-AHEAD), wall(lamp));
    let [red, green, blue] = channels(shot.middle());
    assert!((178..188).contains(&red), "{red}");
    assert!((129..137).contains(&green), "{green}");
    assert_eq!(blue, 0);
    assert!(channels(shot.with_sun(DVec3::Z, Vec3::ONE).middle())[2] > 240);
}

#[test]
fn the_solid_texels_of_blended_faces_hide_each_other_whatever_their_centres() {
    let blended = |color: u32| {
        let texture = Texture { filter: Filter::Nearest, ..texture(3, &[0, color, color]) };
        wall(Material { texture: Some(texture), alpha: Alpha::Blend, unlit: true, ..Material::default() })
    };
    // The red wall's centre is the nearer, but it passes behind the green one in the middle of the picture.
    let leaning = DAffine3::from_translation(DVec3::new(-0.7, 0.0, 0.4)) * DAffine3::from_rotation_y(0.9);
    let mut shot = Shot::new().with(DAffine3::IDENTITY, blended(0xff00_ff00)).with(leaning, blended(0xffff_0000));
    for shading in [ShadingModel::Pbr, ShadingModel::Simple] {
        shot.settings.shading = shading;
        assert_eq!(shot.middle(), 0x00ff00);
    }
}

#[test]
fn a_cut_out_has_no_dark_fringe() {
    let texture = Some(texture(4, &[0, u32::MAX, u32::MAX, 0]));
    for alpha in [Alpha::Mask { cutoff: 0.5 }, Alpha::Blend] {
        let mut shot =
            Shot::new().with_wall(Material { texture: texture.clone(), alpha, unlit: true, ..Material::default() });
        shot.settings.background = 0xffffff;
        assert!(shot.picture().pixels().iter().all(|&pixel| pixel == 0xffffff), "{alpha:?}");
    }
}

/// A polished wall whose normal map is noise, a texel to a pixel.
fn hammered() -> Shot {
    let mut random = fastrand::Rng::with_seed(3);
    let pixels: Vec<u32> =
        (0..128 * 128).map(|_| 0xff00_00ff | random.u32(118..138) << 16 | random.u32(118..138) << 8).collect();
    let maps = Maps { normal: Some(texture(128, &pixels).into()), ..Maps::default() };
    Shot::new().with_wall(Material { roughness: 0.0, metallic: 1.0, ..mapped(maps) })
}

#[test]
fn highlights_do_not_sparkle() {
    let mut shot = hammered().with_sun(DVec3::Z, Vec3::splat(0.005));
    let before = shot.picture();
    shot.eye.x += 0.004;
    let after = shot.picture();
    let changes = before.pixels().iter().zip(after.pixels()).map(|(a, b)| channels(*a)[1].abs_diff(channels(*b)[1]));
    let (worst, brightest) =
        (changes.max().unwrap(), before.pixels().iter().map(|&pixel| channels(pixel)[1]).max().unwrap());
    assert!(brightest > 100, "{brightest}");
    // A point of light that came and went would change by all of its brightness.
    assert!(worst < brightest / 3, "{worst}");
}

#[test]
fn a_directional_light_casts_shadows_that_follow_what_moves() {
    let beside = DAffine3::from_translation(DVec3::new(3.0, 0.0, 2.0));
    for shading in [ShadingModel::Pbr, ShadingModel::Simple] {
        let mut shot = Shot::new().with_wall(Material::default()).with(beside, wall(Material::default()));
        shot.settings.shading = shading;
        let shine =
            |shadows: bool| vec![light(PunctualKind::Directional, DVec3::ZERO, DVec3::new(-3.0, 0.0, -2.0), shadows)];
        shot.scene.set_lights(shine(false));
        let open = shot.middle();
        assert!(channels(open)[1] > 150);
        shot.scene.set_lights(shine(true));
        assert_eq!(shot.middle(), 0);
        shot.scene.place(1, &DAffine3::from_translation(DVec3::new(3.0, 3.0, 2.0)));
        shot.scene.commit();
        assert_eq!(shot.middle(), open);
    }
}

#[test]
fn maps_lights_and_glass_give_the_same_bytes_at_every_simd_level() {
    let glass = Material { roughness: 0.2, transmission: 0.9, ..Material::default() };
    let small =
        |x: f64, z: f64| DAffine3::from_translation(DVec3::new(x, 0.1, z)) * DAffine3::from_scale(DVec3::splat(0.17));
    let normals = [[-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0], [1.0, 1.0]].map(|[x, y]| Vec3::new(x, y, 1.0)).to_vec();
    let dome = model(Surface { normals, ..wall_surface() }, Material { roughness: 0.3, ..Material::default() });
    let mut shot = hammered().with(small(0.2, 1.0), wall(glass)).with(small(-0.3, 0.5), dome);
    shot = shot.with_ambient(0.2).with_sun(DVec3::new(0.3, 0.4, 1.0), Vec3::ONE);
    shot.settings.sun.shadows = true;
    shot.scene.set_lights(vec![
        light(PunctualKind::Point, DVec3::new(-1.0, 0.0, 2.0), DVec3::NEG_Z, true),
        light(PunctualKind::Directional, DVec3::ZERO, DVec3::new(1.0, 0.5, -1.0), true),
    ]);
    let first = shot.picture();
    for simd in SimdLevel::available() {
        assert!(shot.picture_at(simd) == first, "{simd}");
    }
}
