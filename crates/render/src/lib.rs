//! The software renderer: meshes, textures and a [`RenderScene`] in, pixels out. No ECS, files or window.
//!
//! A picture has the same bytes at every thread count and SIMD level. So vectors always have sixteen lanes,
//! nothing uses an approximate or fused instruction, and depth ties go by a stable rank.

#[macro_use]
mod simd;

mod color;
mod debug;
mod frame;
mod lazy;
mod picture;
mod post_processing;
mod scene;
mod settings;
mod shading;
mod shadows;
mod threads;
mod tile;
mod unread;
mod view;
mod visibility;

pub use color::{linear_to_srgb, mix_pixels, srgb_to_linear};
pub use debug::debug_view::DebugView;
pub use debug::probe::{Hit, Probe, ProbedFace, ProbedTexture};
pub use frame::{FrameStats, Renderer};
pub use picture::{MAX_PICTURE_SIDE, Picture};
pub use post_processing::accumulation::{Accumulator, MAX_SAMPLES};
pub use post_processing::overlay::{Line, Outlined, Overlay};
pub use scene::facet::{Facet, TextureMapping};
pub use scene::instance_bvh::ObjectId;
pub use scene::light::{PlacedLight, PunctualKind, PunctualLight};
pub use scene::material::{Alpha, Material};
pub use scene::mesh::{Mesh, Surface};
pub use scene::model::{Model, Node, Part};
pub use scene::model_instance::SolidFit;
pub use scene::quad::{Billboard, Quad};
pub use scene::render_scene::{RenderScene, Shape};
pub use scene::texture::{Filter, Image, MAX_TEXTURE_SIDE, Texture, Wrap};
pub use scene::texture_list::MAX_TEXEL_BYTES;
pub use settings::{Fog, Rasterizer, RenderSettings, Sun};
pub use shadows::shadow_cube::MAX_SHADOW_CUBE_BYTES;
pub use simd::level::SimdLevel;
pub use threads::start_threads;
pub use tile::Counts;
pub use unread::{Unread, UnreadCounts};
pub use view::{Trace, View};
pub use visibility::frustum_culling::Visible;
pub use visibility::query::Coverage;
