//! Writes nodes as glTF. Equal meshes, materials and images are written once.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{Context, Result};
use bytemuck::cast_slice;
use foldhash::HashMap;
use glam::{DAffine3, DQuat, DVec3, Vec3};
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};
use softbox_geometry::Lens;
use softbox_render::{self as render, Alpha, Filter, Material, PunctualKind, PunctualLight, Texture, Wrap};

use super::material::{CLAMP_TO_EDGE, MIRRORED_REPEAT, NEAREST};
use crate::export::{Files, Geometry, Images, Node, Originals, Primitive};

const LIGHTS: &str = "KHR_lights_punctual";

#[derive(Default)]
struct Writer<'a> {
    /// The document's lists by name, each with the place of every entry. As text, entries take far less memory.
    lists: BTreeMap<&'static str, HashMap<String, usize>>,
    binary: Vec<u8>,
    /// By their bytes, and the type of what is in them. Accessors of different types may not share a view.
    views: HashMap<(Vec<u8>, usize), usize>,
    /// By address, for those that are written as they are.
    meshes: HashMap<usize, Option<usize>>,
    images: Images,
    extensions: BTreeSet<&'a str>,
}

/// Without the entries that are null.
fn object(mut value: Value) -> Value {
    value.as_object_mut().into_iter().for_each(|entries| entries.retain(|_, value| !value.is_null()));
    value
}

impl Writer<'_> {
    fn add(&mut self, list: &'static str, value: Value) -> usize {
        let list = self.lists.entry(list).or_default();
        let next = list.len();
        *list.entry(object(value).to_string()).or_insert(next)
    }

    /// `width` is 1 for indices, 0 for an image, and else an attribute's number of components.
    fn view(&mut self, bytes: &[u8], width: usize) -> usize {
        let (key, target) = ((bytes.to_vec(), width), (width > 0).then_some(if width == 1 { 34963 } else { 34962 }));
        if let Some(&known) = self.views.get(&key) {
            return known;
        }
        let view = self.add(
            "bufferViews",
            json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len(), "target": target }),
        );
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        *self.views.entry(key).or_insert(view)
    }

    /// Each has its bounds, so that two with the same bytes are one accessor, and may share a view with no stride.
    fn attribute<const N: usize>(&mut self, values: impl Iterator<Item = [f32; N]>) -> usize {
        let values: Vec<_> = values.collect();
        let bound = |pick: fn(f32, f32) -> f32| {
            Vec::from_iter((0..N).map(|axis| values.iter().map(|value| value[axis]).reduce(pick)))
        };
        let view = self.view(cast_slice(values.as_flattened()), N);
        self.add("accessors", json!({ "bufferView": view, "componentType": 5126, "count": values.len(), "type": format!("VEC{N}"), "min": bound(f32::min), "max": bound(f32::max) }))
    }

    fn primitive(&mut self, material: &Material, surface: &Primitive) -> Value {
        let corners = surface.triangles.as_flattened();
        let (indices, component_type) = match surface.positions.len() < u16::MAX.into() {
            true => (corners.iter().flat_map(|&index| (index as u16).to_le_bytes()).collect(), 5123),
            false => (cast_slice(corners).to_vec(), 5125),
        };
        let view = self.view(&indices, 1);
        let has_uvs =
            material.texture.is_some() || material.maps.is_some() || surface.uvs.iter().any(|&uv| uv != surface.uvs[0]);
        let mut attributes = json!({
            "POSITION": self.attribute(surface.positions.iter().map(|point| point.as_vec3().to_array())),
            "NORMAL": self.attribute(surface.normals.iter().map(Vec3::to_array)),
            "TANGENT": (!surface.tangents.is_empty()).then(|| self.attribute(surface.tangents.iter().map(|tangent| tangent.to_array()))),
            "TEXCOORD_0": has_uvs.then(|| self.attribute(surface.uvs.iter().map(|uv| uv.to_array()))),
            "COLOR_0": (!surface.colors.is_empty()).then(|| self.attribute(surface.colors.iter().map(|color| color.to_array()))),
        });
        for (set, uvs) in (1..).zip(&surface.more_uvs) {
            attributes[format!("TEXCOORD_{set}")] = self.attribute(uvs.iter().map(|uv| uv.to_array())).into();
        }
        let indices = self.add(
            "accessors",
            json!({ "bufferView": view, "componentType": component_type, "count": corners.len(), "type": "SCALAR" }),
        );
        json!({ "attributes": object(attributes), "indices": indices, "material": self.material(material, !surface.colors.is_empty()) })
    }

    fn texture(&mut self, Texture { image, filter, wrap }: &Texture) -> Value {
        let [wrap_s, wrap_t] = wrap.map(|wrap| match wrap {
            Wrap::Repeat => 10497,
            Wrap::Clamp => CLAMP_TO_EDGE,
            Wrap::Mirror => MIRRORED_REPEAT,
        });
        let (magnified, reduced) = if *filter == Filter::Nearest { (NEAREST, 9986) } else { (9729, 9987) };
        let sampler = self
            .add("samplers", json!({ "magFilter": magnified, "minFilter": reduced, "wrapS": wrap_s, "wrapT": wrap_t }));
        let source = self.images.number_of(image);
        json!({ "index": self.add("textures", json!({ "source": source, "sampler": sampler })) })
    }

    fn map(&mut self, map: &Option<render::Map>) -> Option<Value> {
        let map = map.as_ref()?;
        let mut slot = self.texture(&map.texture);
        if map.uv_set != 0 {
            slot["texCoord"] = map.uv_set.into();
        }
        Some(slot)
    }

    /// A map with a number of its own, whose default is 1.
    fn weighted_map(&mut self, map: &Option<render::Map>, key: &str, weight: f32) -> Option<Value> {
        let mut slot = self.map(map)?;
        if weight != 1.0 {
            slot[key] = weight.into();
        }
        Some(slot)
    }

    fn material(&mut self, material: &Material, has_colors: bool) -> usize {
        let is_solid = material.color.w >= 1.0
            && !has_colors
            && material.texture.as_ref().is_none_or(|texture| texture.image.is_opaque());
        let (mode, cutoff) = match material.alpha {
            Alpha::Mask { cutoff } if !is_solid || cutoff > 1.0 => ("MASK", Some(cutoff.max(0.0))),
            Alpha::Blend => ("BLEND", None),
            _ => ("OPAQUE", None),
        };
        let maps = material.maps.as_deref().cloned().unwrap_or_default();
        let glows = material.emissive != Vec3::ZERO && !material.unlit;
        let strength = material.emissive.max_element().max(1.0);
        let mut extensions = Map::new();
        let mut extend = |writer: &mut Self, name: &'static str, value: Value| {
            writer.extensions.insert(name);
            extensions.insert(name.into(), object(value));
        };
        if material.unlit {
            extend(self, "KHR_materials_unlit", json!({}));
        } else if material.transmission > 0.0 {
            let glass = json!({ "transmissionFactor": material.transmission, "transmissionTexture": self.map(&maps.transmission) });
            extend(self, "KHR_materials_transmission", glass);
        }
        if glows && strength > 1.0 {
            extend(self, "KHR_materials_emissive_strength", json!({ "emissiveStrength": strength }));
        }
        let pbr = json!({
            "baseColorFactor": material.color.to_array().map(|value| value.clamp(0.0, 1.0)),
            "baseColorTexture": material.texture.as_ref().map(|texture| self.texture(texture)),
            "metallicFactor": material.metallic,
            "roughnessFactor": (material.roughness != 1.0).then_some(material.roughness),
            "metallicRoughnessTexture": self.map(&maps.metallic_roughness),
        });
        let written = json!({
            "name": material.name.as_deref(),
            "pbrMetallicRoughness": object(pbr),
            "normalTexture": self.weighted_map(&maps.normal, "scale", material.normal_scale),
            "occlusionTexture": self.weighted_map(&maps.occlusion, "strength", material.occlusion_strength),
            "emissiveFactor": glows.then(|| (material.emissive / strength).to_array()),
            "emissiveTexture": self.map(&maps.emissive.filter(|_| glows)),
            "alphaMode": mode,
            "alphaCutoff": cutoff,
            "doubleSided": material.two_sided,
            "extensions": Some(extensions).filter(|extensions| !extensions.is_empty()),
        });
        self.add("materials", written)
    }

    fn mesh(&mut self, geometry: &Geometry) -> Option<usize> {
        let address = match geometry {
            Geometry::Part(model, part, within) if *within == DAffine3::IDENTITY => {
                Some(Arc::as_ptr(&model.parts()[*part].mesh) as usize)
            }
            _ => None,
        };
        if let Some(&known) = address.and_then(|address| self.meshes.get(&address)) {
            return known;
        }
        let primitives: Vec<_> = geometry
            .surfaces(&DAffine3::IDENTITY)
            .iter()
            .map(|(material, surface)| self.primitive(material, surface))
            .collect();
        let mesh = (!primitives.is_empty()).then(|| self.add("meshes", json!({ "primitives": primitives })));
        self.meshes.extend(address.map(|address| (address, mesh)));
        mesh
    }

    fn camera(&mut self, lens: Lens) -> usize {
        self.add("cameras", match lens {
            Lens::Perspective { fov_degrees, near, far } => {
                let optics = json!({ "yfov": fov_degrees.to_radians(), "znear": near, "zfar": far.is_finite().then_some(far) });
                json!({ "type": "perspective", "perspective": object(optics) })
            }
            Lens::Orthographic { height, near, far } => {
                json!({ "type": "orthographic", "orthographic": { "xmag": height * 8.0 / 9.0, "ymag": height / 2.0, "znear": near, "zfar": far.min(1e9) } })
            }
        })
    }

    fn light(&mut self, PunctualLight { punctual_kind, color, intensity, range, .. }: PunctualLight) -> Value {
        let (kind, spot) = match punctual_kind {
            PunctualKind::Point => ("point", None),
            PunctualKind::Spot { inner, outer } => (
                "spot",
                Some(json!({ "innerConeAngle": inner.to_radians(), "outerConeAngle": outer.min(89.999).to_radians() })),
            ),
            PunctualKind::Directional => ("directional", None),
        };
        self.extensions.insert(LIGHTS);
        let light = json!({ "type": kind, "color": color.min(Vec3::ONE).to_array(), "intensity": intensity, "range": range, "spot": spot });
        json!({ LIGHTS: { "light": self.add("lights", light) } })
    }
}

#[derive(serde::Serialize)]
struct Root {
    #[serde(flatten)]
    head: Value,
    #[serde(flatten)]
    lists: BTreeMap<&'static str, Vec<Box<RawValue>>>,
}

/// The JSON and the buffer, which has this `uri` unless it is in a GLB.
fn document(
    nodes: &[Node],
    originals: Originals,
    uri: Option<String>,
    progress: &dyn Fn(usize),
) -> Result<(Root, Vec<u8>)> {
    let (mut writer, mut children, mut roots) = (Writer::default(), vec![Vec::new(); nodes.len()], Vec::new());
    nodes
        .iter()
        .enumerate()
        .for_each(|(index, node)| node.parent.map_or(&mut roots, |parent| &mut children[parent]).push(index));
    let written = nodes.iter().zip(children).enumerate().map(|(index, (node, children))| {
        progress(index);
        to_raw_value(&object(json!({ "name": Some(&node.name).filter(|name| !name.is_empty()),
                    "translation": Some(node.placement.translation).filter(|&value| value != DVec3::ZERO),
                    "rotation": Some(node.placement.rotation).filter(|&value| value != DQuat::IDENTITY),
                    "scale": Some(node.placement.scale).filter(|&value| value != DVec3::ONE),
                    "mesh": node.geometry.as_ref().and_then(|geometry| writer.mesh(geometry)),
                    "camera": node.lens.map(|lens| writer.camera(lens)),
                    "extensions": node.punctual_light.map(|punctual_light| writer.light(punctual_light)),
                    "children": Some(children).filter(|children| !children.is_empty()),
                    "extras": node.extras,
        })))
    });
    let mut lists = BTreeMap::from([("nodes", written.collect::<Result<Vec<_>, _>>()?)]);
    for (kind, bytes) in writer.images.encode(originals)? {
        let image = json!({ "mimeType": format!("image/{kind}"), "bufferView": writer.view(&bytes, 0) });
        lists.entry("images").or_default().push(to_raw_value(&image)?);
    }
    for (name, entries) in writer.lists {
        let mut entries = Vec::from_iter(entries);
        entries.sort_unstable_by_key(|&(_, place)| place);
        lists.insert(name, entries.into_iter().map(|(text, _)| RawValue::from_string(text)).collect::<Result<_, _>>()?);
    }
    lists.retain(|_, list| !list.is_empty());
    let head = object(json!({
        "asset": { "version": "2.0", "generator": crate::stamp::GENERATOR },
        "extensionsUsed": Some(&writer.extensions).filter(|used| !used.is_empty()),
        "extensions": lists.remove("lights").map(|lights| json!({ LIGHTS: { "lights": lights } })),
        "scene": 0,
        "scenes": [object(json!({ "nodes": Some(roots).filter(|roots| !roots.is_empty()) }))],
        "buffers": (!writer.binary.is_empty()).then(|| [object(json!({ "byteLength": writer.binary.len(), "uri": uri }))]),
    }));
    Ok((Root { head, lists }, writer.binary))
}

/// `progress` is told of each node.
pub fn write_glb(nodes: &[Node], name: &str, originals: Originals, progress: &dyn Fn(usize)) -> Result<Files> {
    let (root, binary) = document(nodes, originals, None, progress)?;
    let mut text = serde_json::to_vec(&root)?;
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = |bytes: usize| {
        u32::try_from(bytes).map(u32::to_le_bytes).ok().context("a GLB cannot be over 4 GB: write .gltf")
    };
    let mut bytes = Vec::with_capacity(28 + text.len() + binary.len());
    bytes.extend(b"glTF\x02\0\0\0\0\0\0\0");
    for (kind, chunk) in [(b"JSON", text), (b"BIN\0", binary)].into_iter().filter(|(_, chunk)| !chunk.is_empty()) {
        bytes.extend(length(chunk.len())?.iter().chain(kind));
        bytes.extend(chunk);
    }
    let total = length(bytes.len())?;
    bytes[8..12].copy_from_slice(&total);
    Ok(vec![(name.into(), bytes)])
}

/// Its buffer and images go in a file of the same name with `.bin` added.
pub fn write_gltf(nodes: &[Node], name: &str, originals: Originals, progress: &dyn Fn(usize)) -> Result<Files> {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    let side = format!("{name}.bin");
    let (root, binary) =
        document(nodes, originals, Some(percent_encoding::utf8_percent_encode(&side, ESCAPED).collect()), progress)?;
    Ok([(side, binary), (name.into(), serde_json::to_vec_pretty(&root)?)]
        .into_iter()
        .filter(|(_, bytes)| !bytes.is_empty())
        .collect())
}
