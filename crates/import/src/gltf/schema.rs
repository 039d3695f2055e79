//! A glTF 2.0 document. Each field has the name that the specification gives it, in snake case, and is documented
//! there. An `Option` that is `None` stands for the specification's default.
#![allow(missing_docs)]

use std::{borrow::Cow, collections::BTreeMap};

use anyhow::Result;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::Value;

/// Without a byte order mark, or the zeros with which some exporters pad it.
pub(super) fn text_of(json: &[u8]) -> Cow<'_, str> {
    match encoding_rs::UTF_8.decode(json).0 {
        Cow::Borrowed(text) => text.trim_end_matches('\0').into(),
        Cow::Owned(text) => text.trim_end_matches('\0').to_owned().into(),
    }
}

/// For what a model can be drawn without. A mistake in it must not keep the model from loading, so it gives the default.
fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(lenient_value(Value::deserialize(deserializer)?))
}

/// As [`lenient`], for each item on its own.
fn lenient_items<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Animation>, D::Error> {
    #[derive(Deserialize)]
    struct Item(#[serde(deserialize_with = "lenient")] Animation);
    Ok(Vec::<Item>::deserialize(deserializer)?.into_iter().map(|item| item.0).collect())
}

pub(super) fn lenient_value<T: DeserializeOwned + Default>(mut value: Value) -> T {
    make_integers(&mut value);
    serde_json::from_value(value).unwrap_or_default()
}

impl Root {
    /// From the bytes of a `.gltf` file, or a GLB's first chunk.
    pub fn parse(json: &[u8]) -> Result<Self> {
        let json = &*text_of(json);
        let error = match serde_json::from_str(json) {
            Ok(root) => return Ok(root),
            Err(error) => error,
        };
        // glTF lets an integer be written as `4.0` or `4e0`. That is rare, so it takes a second, slower try.
        let mut value: Value = serde_json::from_str(json)?;
        if make_integers(&mut value) == 0 {
            return Err(error.into());
        }
        Ok(serde_json::from_value(value)?)
    }
}

/// Turns whole floats into integers, outside the user's `extras`. Returns how many there were.
fn make_integers(value: &mut Value) -> usize {
    match value {
        Value::Array(items) => items.iter_mut().map(make_integers).sum(),
        Value::Object(entries) => {
            entries.iter_mut().filter(|(key, _)| *key != "extras").map(|(_, entry)| make_integers(entry)).sum()
        }
        Value::Number(number) if number.is_f64() => {
            let float = number.as_f64().unwrap_or(f64::NAN);
            if float.fract() != 0.0 || !(0.0..u64::MAX as f64).contains(&float) {
                return 0;
            }
            *number = (float as u64).into();
            1
        }
        _ => 0,
    }
}

/// The whole document.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Root {
    pub asset: AssetInfo,
    pub extensions_required: Vec<String>,
    pub extensions_used: Vec<String>,
    /// One that is not valid has no channels.
    #[serde(deserialize_with = "lenient_items")]
    pub animations: Vec<Animation>,
    pub extras: Option<Box<Value>>,
    pub scene: usize,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub materials: Vec<Material>,
    pub textures: Vec<Texture>,
    pub samplers: Vec<Sampler>,
    pub images: Vec<Image>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<BufferView>,
    pub buffers: Vec<Buffer>,
    pub skins: Vec<Skin>,
    pub cameras: Vec<Camera>,
    pub extensions: RootExtensions,
}

/// The file's version and credits.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AssetInfo {
    pub version: String,
    pub min_version: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub copyright: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub generator: Option<String>,
    pub extras: Option<Box<Value>>,
}

/// The top nodes of one scene.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub name: String,
    pub nodes: Vec<usize>,
    pub extras: Option<Box<Value>>,
}

/// A place in the tree.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Option<String>,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub matrix: Option<[f64; 16]>,
    pub translation: [f64; 3],
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub extensions: NodeExtensions,
    pub skin: Option<usize>,
    pub camera: Option<usize>,
    pub weights: Vec<f32>,
    pub extras: Option<Box<Value>>,
}

/// A node's known extensions.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Instancing,
    #[serde(rename = "KHR_lights_punctual")]
    pub punctual: Option<NodeLight>,
    #[serde(rename = "KHR_node_visibility")]
    pub visibility: Visibility,
}

/// `KHR_node_visibility`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Visibility {
    pub visible: Option<bool>,
}

/// `EXT_mesh_gpu_instancing`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Instancing {
    pub attributes: BTreeMap<String, usize>,
}

/// Primitives that are placed together.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mesh {
    pub name: Option<String>,
    pub primitives: Vec<Primitive>,
    pub extras: Option<Box<Value>>,
    pub weights: Vec<f32>,
}

/// Vertices with one material. Attributes and morph targets are accessors, by name.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Primitive {
    pub attributes: BTreeMap<String, usize>,
    pub indices: Option<usize>,
    pub material: Option<usize>,
    pub mode: Option<u32>,
    pub targets: Vec<BTreeMap<String, usize>>,
    pub extensions: PrimitiveExtensions,
    pub extras: Option<Box<Value>>,
}

/// A material, with all of its extensions.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Material {
    pub name: Option<String>,
    pub emissive_factor: [f32; 3],
    pub emissive_texture: Option<TextureSlot>,
    pub pbr_metallic_roughness: Pbr,
    pub alpha_mode: Option<String>,
    pub alpha_cutoff: Option<f32>,
    pub double_sided: bool,
    #[serde(deserialize_with = "lenient")]
    pub normal_texture: Option<TextureSlot>,
    #[serde(deserialize_with = "lenient")]
    pub occlusion_texture: Option<TextureSlot>,
    pub extras: Option<Box<Value>>,
    pub extensions: MaterialExtensions,
}

/// Metallic-roughness or specular-glossiness values. The diffuse colour of the latter is its base colour.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pbr {
    #[serde(rename = "baseColorFactor", alias = "diffuseFactor")]
    pub base_color_factor: Option<[f32; 4]>,
    #[serde(rename = "baseColorTexture", alias = "diffuseTexture")]
    pub base_color_texture: Option<TextureSlot>,
    pub metallic_factor: Option<f32>,
    pub roughness_factor: Option<f32>,
    #[serde(deserialize_with = "lenient")]
    pub metallic_roughness_texture: Option<TextureSlot>,
    #[serde(deserialize_with = "lenient")]
    pub specular_glossiness_texture: Option<TextureSlot>,
    #[serde(deserialize_with = "lenient")]
    pub specular_factor: Option<[f32; 3]>,
    #[serde(deserialize_with = "lenient")]
    pub glossiness_factor: Option<f32>,
}

/// A material's extensions. Those that have no field are in `others`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MaterialExtensions {
    #[serde(rename = "KHR_materials_unlit")]
    pub unlit: Option<Value>,
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    pub specular_glossiness: Option<Pbr>,
    #[serde(rename = "KHR_materials_emissive_strength")]
    pub emissive: EmissiveStrength,
    #[serde(rename = "KHR_materials_transmission", deserialize_with = "lenient")]
    pub transmission: Transmission,
    #[serde(flatten)]
    pub others: BTreeMap<String, Value>,
}

/// A material's use of a texture. `scale` is a normal map's, and `strength` an occlusion map's.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TextureSlot {
    pub index: usize,
    pub tex_coord: u32,
    pub extensions: SlotExtensions,
    #[serde(deserialize_with = "lenient")]
    pub scale: Option<f32>,
    #[serde(deserialize_with = "lenient")]
    pub strength: Option<f32>,
}

/// The known extensions of a use of a texture.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SlotExtensions {
    #[serde(rename = "KHR_texture_transform")]
    pub transform: TextureTransform,
}

/// `KHR_texture_transform`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TextureTransform {
    pub offset: [f32; 2],
    pub rotation: f32,
    pub scale: Option<[f32; 2]>,
    pub tex_coord: Option<u32>,
}

/// An image and a sampler.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Texture {
    pub source: Option<usize>,
    pub sampler: Option<usize>,
    pub extensions: TextureExtensions,
    #[serde(deserialize_with = "lenient")]
    pub name: Option<String>,
}

/// Filters and wrap modes, as OpenGL numbers them.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sampler {
    pub mag_filter: Option<u32>,
    pub wrap_s: Option<u32>,
    pub wrap_t: Option<u32>,
    #[serde(deserialize_with = "lenient")]
    pub min_filter: Option<u32>,
}

/// Where an image is.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Image {
    pub uri: Option<String>,
    pub buffer_view: Option<usize>,
    #[serde(deserialize_with = "lenient")]
    pub name: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub mime_type: Option<String>,
}

/// Where the elements of an accessor, or the indices or values of a sparse one, are.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Elements {
    pub buffer_view: Option<usize>,
    pub byte_offset: usize,
    pub component_type: u32,
}

/// A typed array in a buffer view.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Accessor {
    #[serde(flatten)]
    pub elements: Elements,
    pub count: usize,
    #[serde(rename = "type")]
    pub shape: String,
    pub normalized: bool,
    pub sparse: Option<Sparse>,
}

/// The elements that replace some of an accessor's.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sparse {
    pub count: usize,
    pub indices: Elements,
    pub values: Elements,
}

/// A part of a buffer.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BufferView {
    pub buffer: usize,
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: Option<usize>,
    pub extensions: ViewExtensions,
}

/// Where a buffer is. With no `uri` it is the GLB's own.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Buffer {
    pub uri: Option<String>,
}

/// The joints that move a mesh.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Skin {
    pub inverse_bind_matrices: Option<usize>,
    pub joints: Vec<usize>,
    #[serde(deserialize_with = "lenient")]
    pub name: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub skeleton: Option<usize>,
    pub extras: Option<Box<Value>>,
}

/// A camera, which has one of the two projections.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Camera {
    pub name: Option<String>,
    pub perspective: Option<Optics>,
    pub orthographic: Option<Optics>,
    pub extras: Option<Box<Value>>,
}

/// A camera's projection, with angles in radians.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Optics {
    pub yfov: f64,
    pub ymag: f64,
    pub znear: f64,
    pub zfar: Option<f64>,
    #[serde(deserialize_with = "lenient")]
    pub xmag: f64,
    #[serde(deserialize_with = "lenient")]
    pub aspect_ratio: Option<f64>,
}

/// The document's extensions. Those that have no field are in `others`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RootExtensions {
    #[serde(rename = "KHR_lights_punctual")]
    pub punctual: Lights,
    #[serde(flatten)]
    pub others: BTreeMap<String, Value>,
}

/// The lights of `KHR_lights_punctual`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lights {
    pub lights: Vec<Light>,
}

/// A node's use of a light.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeLight {
    pub light: usize,
}

/// A point, spot or directional light.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Light {
    #[serde(rename = "type")]
    pub kind: String,
    pub color: Option<[f32; 3]>,
    pub intensity: Option<f64>,
    pub range: Option<f64>,
    pub spot: Cone,
    #[serde(deserialize_with = "lenient")]
    pub name: Option<String>,
    pub extras: Option<Box<Value>>,
}

/// A spot light's angles, in radians.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cone {
    pub inner_cone_angle: f64,
    pub outer_cone_angle: Option<f64>,
}

/// `KHR_materials_emissive_strength`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EmissiveStrength {
    pub emissive_strength: Option<f32>,
}

/// `KHR_materials_transmission`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Transmission {
    pub transmission_factor: f32,
    pub transmission_texture: Option<TextureSlot>,
}

/// A texture's known extensions.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TextureExtensions {
    #[serde(rename = "EXT_texture_webp")]
    pub webp: ImageChoice,
}

/// `EXT_texture_webp`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ImageChoice {
    pub source: Option<usize>,
}

/// A primitive's known extensions.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    pub draco: Option<Draco>,
}

/// `KHR_draco_mesh_compression`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Draco {
    pub buffer_view: usize,
    pub attributes: BTreeMap<String, u32>,
}

/// A buffer view's known extensions.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub meshopt: Option<Meshopt>,
}

/// `EXT_meshopt_compression` or `KHR_meshopt_compression`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meshopt {
    pub buffer: usize,
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: usize,
    pub count: usize,
    pub mode: String,
    pub filter: String,
}

/// A clip, as it is stored. [`Decoder::clip`](super::Decoder::clip) decodes it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Animation {
    pub name: Option<String>,
    pub channels: Vec<Channel>,
    pub samplers: Vec<AnimationSampler>,
    pub extras: Option<Box<Value>>,
}

/// Joins a sampler to what it animates.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Channel {
    pub sampler: usize,
    pub target: ChannelTarget,
}

/// What a channel animates.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChannelTarget {
    pub node: Option<usize>,
    pub path: String,
    pub extensions: BTreeMap<String, Value>,
}

/// The accessors of a channel's times and values.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AnimationSampler {
    pub input: usize,
    pub output: usize,
    pub interpolation: Option<String>,
}
