//! The software renderer: meshes, textures and a [`Stage`] in, pixels out. No ECS, files or window.
//!
//! A picture has the same bytes at every thread count and SIMD level. So vectors always have sixteen lanes,
//! nothing uses an approximate or fused instruction, and depth ties go by a stable rank.

#[macro_use]
mod lanes;

mod box_tree;
mod census;
mod color;
mod cull;
mod frame;
mod lamp;
mod level;
mod look;
mod material;
mod mesh;
mod model;
mod overlay;
mod picture;
mod primitives;
mod probe;
mod quad;
mod refining;
mod shadow_map;
mod shelf;
mod stage;
mod style;
mod texel_store;
mod texture;
mod threads;
mod tile;
mod unread;
mod view;

pub use census::Coverage;
pub use color::{linear_to_srgb, mix_pixels, srgb_to_linear};
pub use cull::Visible;
pub use frame::{FrameStats, Renderer};
pub use lamp::{Beam, Lamp, PlacedLamp};
pub use level::SimdLevel;
pub use look::{Fog, Look, Method, Sun};
pub use material::{Alpha, Material};
pub use mesh::{Mesh, Surface};
pub use model::{Model, Node, Part};
pub use overlay::{Line, Outlined, Overlay};
pub use picture::{MAX_PICTURE_SIDE, Picture};
pub use probe::{Hit, Probe, ProbedFace, ProbedTexture};
pub use quad::{Billboard, Quad};
pub use refining::{MOST_SAMPLES, Refinement};
pub use shelf::ObjectId;
pub use stage::{Shape, Stage};
pub use style::Style;
pub use texture::{Filter, Image, MAX_TEXTURE_SIDE, Texture, Wrap};
pub use threads::start_threads;
pub use tile::Counts;
pub use unread::{Unread, UnreadCounts};
pub use view::{Trace, View};
