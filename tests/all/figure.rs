//! Makes the demo's rigged figure, and checks that its file is current. `SOFTBOX_BLESS=1` writes the file afresh.

mod body;
mod motions;

use glam::{DMat4, Vec3};
use serde_json::{Value, json};
use softbox::scene::Color;

use self::{
    body::{JOINTS, Surface},
    motions::{CLIPS, Clip},
};
use crate::common::project;

/// Each is a scene of the file, so `figure.glb#red` chooses one.
const TUNICS: [(&str, u32); 4] = [("blue", 0x3f7fd6), ("red", 0xd0453a), ("green", 0x4a9e55), ("yellow", 0xe8b53a)];
const KEYS: u32 = 20;

/// A glTF buffer, and the accessors into it.
#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    /// Returns the accessor's index.
    fn add(&mut self, bytes: &[u8], mut accessor: Value) -> usize {
        accessor["bufferView"] = self.views.len().into();
        self.views.push(json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() }));
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    pub fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        let shape = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let mut accessor = json!({ "componentType": 5126, "type": shape, "count": elements.len() });
        // Times and positions must state their bounds.
        if N == 1 || N == 3 {
            let column = |axis: usize| elements.iter().map(move |element| element[axis]);
            accessor["min"] = (0..N).map(|axis| column(axis).fold(f32::MAX, f32::min)).collect();
            accessor["max"] = (0..N).map(|axis| column(axis).fold(f32::MIN, f32::max)).collect();
        }
        self.add(bytemuck::cast_slice(elements.as_flattened()), accessor)
    }

    fn bytes(&mut self, elements: &[[u8; 4]], kind: ByteKind) -> usize {
        let accessor = json!({
            "componentType": 5121, "type": "VEC4", "count": elements.len(), "normalized": kind == ByteKind::Fraction,
        });
        self.add(elements.as_flattened(), accessor)
    }

    fn primitive(&mut self, surface: &Surface) -> Value {
        let indices = json!({ "componentType": 5123, "type": "SCALAR", "count": surface.indices.len() });
        json!({
            "indices": self.add(bytemuck::cast_slice(&surface.indices), indices),
            "attributes": {
                "POSITION": self.floats(&surface.positions),
                "COLOR_0": self.bytes(&surface.colors, ByteKind::Fraction),
                "JOINTS_0": self.bytes(&surface.joints, ByteKind::Index),
                "WEIGHTS_0": self.bytes(&vec![[255, 0, 0, 0]; surface.joints.len()], ByteKind::Fraction),
            },
            "material": 0,
        })
    }

    fn animation(&mut self, clip: &Clip) -> Value {
        let phases = || (0..=KEYS).map(|key| f64::from(key) / f64::from(KEYS));
        let times = self.floats(&Vec::from_iter(phases().map(|phase| [(phase * clip.seconds) as f32])));
        let postures: Vec<_> = phases().map(clip.posture).collect();
        let (mut samplers, mut channels) = (Vec::new(), Vec::new());
        let mut add = |node: usize, path: &str, output: usize| {
            channels.push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
            samplers.push(json!({ "input": times, "output": output }));
        };
        let hips = postures.iter().map(|posture| posture.hips().as_vec3().to_array());
        add(0, "translation", self.floats(&Vec::from_iter(hips)));
        for joint in 0..JOINTS.len() {
            let turns = postures.iter().map(|posture| posture.rotations()[joint].as_quat().to_array());
            add(joint, "rotation", self.floats(&Vec::from_iter(turns)));
        }
        json!({ "name": clip.name, "samplers": samplers, "channels": channels })
    }

    /// A GLB of this document and the buffer.
    pub fn into_glb(self, mut root: Value) -> Vec<u8> {
        root["asset"] = json!({ "version": "2.0" });
        root["buffers"] = json!([{ "byteLength": self.bytes.len() }]);
        root["bufferViews"] = self.views.into();
        root["accessors"] = self.accessors.into();
        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.bytes.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.bytes.len()), b"BIN\0", &self.bytes].concat()
    }
}

#[derive(PartialEq)]
enum ByteKind {
    Index,
    Fraction,
}

fn material(name: &str, color: u32) -> Value {
    let color = Color::rgb(color).linear().to_array();
    json!({ "name": name, "pbrMetallicRoughness": { "baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": 0.8 } })
}

fn figure() -> Vec<u8> {
    let mut buffer = Buffer::default();
    let mut nodes = Vec::new();
    for (index, joint) in JOINTS.iter().enumerate() {
        let offset = joint.place - joint.parent.map_or(Default::default(), |parent| JOINTS[parent].place);
        let node = nodes.push_mut(json!({ "name": joint.name, "translation": (offset * 1e3).round() / 1e3 }));
        let children: Vec<_> = (0..JOINTS.len()).filter(|&child| JOINTS[child].parent == Some(index)).collect();
        if !children.is_empty() {
            node["children"] = children.into();
        }
    }
    let inverses = JOINTS.each_ref().map(|joint| DMat4::from_translation(-joint.place).as_mat4().to_cols_array());
    let skin = json!({ "joints": Vec::from_iter(0..JOINTS.len()), "inverseBindMatrices": buffer.floats(&inverses) });

    let body = body::body();
    let (mut tunic, rest) = (buffer.primitive(&body.tunic), buffer.primitive(&body.rest));
    let (mut materials, mut meshes, mut scenes) = (vec![material("Figure", 0xffffff)], Vec::new(), Vec::new());
    for (name, color) in TUNICS {
        tunic["material"] = materials.len().into();
        materials.push(material(name, color));
        scenes.push(json!({ "name": name, "nodes": [0, nodes.len()] }));
        nodes.push(json!({ "name": "Figure", "mesh": meshes.len(), "skin": 0 }));
        meshes.push(json!({ "primitives": [tunic, rest] }));
    }
    let animations: Vec<_> = CLIPS.iter().map(|clip| buffer.animation(clip)).collect();
    buffer.into_glb(json!({
        "scene": 0, "scenes": scenes, "nodes": nodes, "meshes": meshes, "materials": materials, "skins": [skin],
        "animations": animations,
    }))
}

/// As a vertex colour.
fn linear_bytes(color: u32) -> [u8; 4] {
    let linear: Vec3 = Color::rgb(color).linear().truncate();
    (linear * 255.0).round().as_u8vec3().extend(255).to_array()
}

#[test]
fn the_figure_in_the_demo_is_the_one_that_this_makes() {
    let file = project("assets/demo/models/figure.glb");
    if std::env::var_os("SOFTBOX_BLESS").is_some() {
        std::fs::write(&file, figure()).unwrap();
    }
    assert!(std::fs::read(file).unwrap() == figure(), "SOFTBOX_BLESS=1 writes the new file");
}
