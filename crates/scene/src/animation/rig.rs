//! What a glTF file has for animation. Each part is decoded when it is first wanted, and shared by all that use the file.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use foldhash::HashMap;
use glam::{DQuat, DVec3};
use softbox_import::{
    Import,
    gltf::{Decoder, Gltf, Property},
};
use softbox_render::{self as render, get_or_build};

use super::{
    curve::{Channel, Curve},
    skeleton::Skeleton,
};
use crate::ModelAsset;

/// What a clip does to one node.
#[derive(Default)]
pub struct NodeCurves {
    pub translation: Channel<DVec3>,
    pub rotation: Channel<DQuat>,
    pub scale: Channel<DVec3>,
    pub weights: Option<Curve>,
}

/// A clip, decoded.
pub struct Clip {
    pub duration: f64,
    /// For each of the nodes of the clip's own model.
    pub nodes: Vec<Option<Box<NodeCurves>>>,
}

/// The skeleton and clips of one file.
pub struct Rig {
    import: Arc<Import>,
    pub model: Arc<render::Model>,
    skeleton: OnceLock<Skeleton>,
    /// Empty for a clip that has none.
    pub names: Vec<String>,
    /// The first clip that has each name.
    pub by_name: HashMap<String, usize>,
    clips: Vec<OnceLock<Result<Clip, String>>>,
}

impl Rig {
    /// None unless the model is glTF.
    pub fn of(asset: &ModelAsset) -> Option<Self> {
        let import = asset.import.as_ref()?;
        let Import::Gltf(gltf) = &**import else { return None };
        let (mut names, mut by_name) = (Vec::new(), HashMap::default());
        for (index, animation) in gltf.root.animations.iter().enumerate() {
            let name = animation.name.clone().unwrap_or_default();
            if !name.is_empty() {
                by_name.entry(name.clone()).or_insert(index);
            }
            names.push(name);
        }
        let clips = names.iter().map(|_| OnceLock::new()).collect();
        Some(Self {
            import: import.clone(),
            model: asset.model.clone(),
            skeleton: OnceLock::new(),
            names,
            by_name,
            clips,
        })
    }

    pub fn gltf(&self) -> &Gltf {
        match &*self.import {
            Import::Gltf(gltf) => gltf,
            Import::Obj(_) => unreachable!("only glTF has a rig"),
        }
    }

    pub fn skeleton(&self) -> &Skeleton {
        get_or_build(&self.skeleton, || Skeleton::new(&self.gltf().root, &self.model))
    }

    /// The error says what is wrong with the file.
    pub fn clip(&self, index: usize) -> Result<&Clip, &String> {
        get_or_build(&self.clips[index], || self.decode(index).map_err(|error| format!("{error:#}"))).as_ref()
    }

    fn decode(&self, index: usize) -> Result<Clip> {
        let source = Decoder::new(self.gltf())?.clip(index)?;
        let places: HashMap<usize, usize> =
            self.model.nodes().iter().enumerate().map(|(place, node)| (node.index_in_file, place)).collect();
        let mut clip = Clip { duration: source.duration().into(), nodes: Vec::new() };
        clip.nodes.resize_with(self.model.nodes().len(), || None);
        for track in source.tracks {
            let is_finite = track.times.iter().chain(&track.values).all(|number| number.is_finite());
            ensure!(is_finite, "animation {index} has a key that is not a finite number");
            ensure!(track.times.is_sorted(), "animation {index} has keys that are not in the order of their times");
            let Some(&place) = track.node.and_then(|node| places.get(&node)) else { continue };
            let curves = clip.nodes[place].get_or_insert_default();
            match track.property {
                Property::Translation => curves.translation = Channel::new(track, Curve::vector),
                Property::Rotation => curves.rotation = Channel::new(track, Curve::rotation),
                Property::Scale => curves.scale = Channel::new(track, Curve::vector),
                Property::Weights => curves.weights = Curve::new(track),
                Property::Other(_) => {}
            }
        }
        Ok(clip)
    }
}
