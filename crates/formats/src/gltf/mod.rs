//! glTF 2.0 and GLB.

mod import;
mod material;
mod mesh;
mod model;
mod nodes;
mod specular_glossiness;
mod unread;
mod write;

pub use self::write::{write_glb, write_gltf};
pub(crate) use self::{import::import, model::derive_model, unread::unread};

/// A file may require these. A material is drawn without those of its extensions that are not read.
const KNOWN_EXTENSIONS: [&str; 10] = [
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "EXT_texture_webp",
    "KHR_materials_",
    "KHR_texture_transform",
    "KHR_mesh_quantization",
    "KHR_lights_punctual",
    "KHR_node_visibility",
    "EXT_mesh_gpu_instancing",
];
