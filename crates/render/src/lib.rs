//! The software renderer: meshes, textures and a [`RenderScene`] in, pixels out. No ECS, files or window.
//!
//! A picture has the same bytes at every thread count and SIMD level. So vectors always have sixteen lanes,
//! nothing uses an approximate or fused instruction, and depth ties go by a stable rank.
//!
//! ```
//! use glam::{DAffine3, DVec3, UVec2, Vec2, Vec3, Vec4};
//! use softbox_geometry::{CameraFrame, Lens};
//! use softbox_render::*;
//!
//! let material = Material { color: Vec4::new(1.0, 0.0, 0.0, 1.0), unlit: true, ..Material::default() };
//! let corner = DVec3::new(-1.0, 1.0, -4.0);
//! let (across, down) = (DVec3::X * 2.0, DVec3::Y * -2.0);
//! let quad = Quad { corner, across, down, tile: Vec2::ONE, billboard: Billboard::Off, material };
//! let mut scene = RenderScene::default();
//! scene.insert(0, 0, DAffine3::IDENTITY, Shape::Quad(quad));
//! scene.commit();
//!
//! let lens = Lens::Perspective { fov_degrees: 60.0, near: 0.1, far: f64::INFINITY };
//! let view = View::through(CameraFrame::looking_along(DVec3::ZERO, DVec3::NEG_Z), lens, UVec2::splat(32));
//! let settings = RenderSettings { background: 0x0000ff, ..RenderSettings::default() };
//! let mut picture = Picture::default();
//! Renderer::default().draw(&scene, (&view, &Visible::default()), (&settings, &Overlay::default()), &mut picture);
//! assert_eq!(picture.pixel(16, 16), 0xff0000);
//! assert_eq!(picture.pixel(0, 0), 0x0000ff);
//! ```

#[macro_use]
mod simd;

mod color;
mod debug;
mod edges;
mod frame;
mod lazy;
mod picture;
mod post_processing;
mod scene;
mod settings;
mod shading;
mod shadows;
mod skinning;
mod sky;
mod threads;
mod tile;
mod view;
mod visibility;

pub use color::{linear_to_srgb, mix_pixels, srgb_to_linear};
pub use debug::debug_view::DebugView;
pub use debug::probe::{Hit, Probe, ProbedFace, ProbedTexture};
pub use edges::{SolidRole, caps::CAP_COLOR, picking::EdgeHit};
pub use frame::{FrameStats, Renderer};
pub use lazy::get_or_build;
pub use picture::{MAX_PICTURE_SIDE, Picture};
pub use post_processing::accumulation::{Accumulator, MAX_SAMPLES};
pub use post_processing::highlight::{Highlight, ObjectSet, UnseenModel};
pub use post_processing::overlay::{Line, Overlay, SolidEdges};
pub use scene::facet::{Facet, TextureMapping};
pub use scene::instance_bvh::ObjectId;
pub use scene::light::{PlacedLight, PunctualKind, PunctualLight};
pub use scene::material::{Alpha, Map, Maps, Material};
pub use scene::mesh::{Mesh, Surface};
pub use scene::model::{Model, Node, Part};
pub use scene::model_instance::SolidFit;
pub use scene::quad::{Billboard, Quad};
pub use scene::render_scene::{RenderScene, Shape};
pub use scene::texture::{Filter, Image, MAX_TEXTURE_SIDE, Texture, Wrap};
pub use scene::texture_list::MAX_TEXEL_BYTES;
pub use settings::{Effects, Fog, Rasterizer, RenderSettings, ShadingModel, Sun, ToneMapping};
pub use shading::pbr::probe::ProbedMaterial;
pub use shading::pbr::tone::Tone;
pub use shadows::shadow_cube::MAX_SHADOW_CUBE_BYTES;
pub use simd::level::SimdLevel;
pub use skinning::deformation::{Deformation, Influence, MorphTarget};
pub use skinning::pose::{MorphWeights, Pose};
pub use skinning::rig::Joint;
pub use sky::backdrop::Backdrop;
pub use sky::irradiance::Irradiance;
pub use sky::light::{SkyLight, SkyLighting};
pub use sky::panorama::{Panorama, PanoramaLight};
pub use sky::radiance::pack_radiance;
pub use sky::{Sky, SkyRotation, SunGlow};
pub use threads::start_threads;
pub use tile::Counts;
pub use view::{Trace, View};
pub use visibility::frustum_culling::Visible;
pub use visibility::query::Coverage;
