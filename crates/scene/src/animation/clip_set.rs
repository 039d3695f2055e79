//! The clips that one model can play: its own, and those of other files.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use foldhash::HashMap;
use glam::DAffine3;
use softbox_render::{Model as Meshes, Pose};

use super::{
    Animator, Rig,
    rig::{Clip, NodeCurves},
    sampling::{Moment, sample_pose},
};
use crate::{AssetPath, AssetStore, Model};

/// One file of clips.
struct Source {
    path: AssetPath,
    rig: Arc<Rig>,
    /// For each node of the posed model, this file's node of the same name. The model's own file needs none.
    namesakes: Option<Vec<Option<u32>>>,
}

impl Source {
    /// Another file's only clip goes by that file's name too, since exporters often call them all the same.
    fn alias(&self) -> Option<&str> {
        (self.namesakes.is_some() && self.rig.names.len() == 1).then(|| self.path.stem())
    }
}

/// The clips of a model, and then those of each other file. An index counts through them all.
pub struct ClipSet {
    /// The first is the model's own file.
    sources: Vec<Source>,
}

/// A clip, and the model that it moves.
#[derive(Clone, Copy)]
pub struct BoundClip<'a> {
    clip: &'a Clip,
    namesakes: Option<&'a [Option<u32>]>,
    rig: &'a Rig,
}

/// Why a clip cannot be played.
#[derive(Clone, Debug, PartialEq)]
pub enum ClipFault {
    /// No clip has this name or index.
    Unknown,
    /// A whole sentence on what is wrong with it.
    Unusable(String),
}

impl ClipSet {
    /// None unless the model is glTF and has been loaded. Other files that are not are left out.
    pub fn new(store: &AssetStore, model: &AssetPath, clips_from: &[AssetPath]) -> Option<Self> {
        let own = store.rig(model)?;
        let mut sources = vec![Source { path: model.clone(), rig: own.clone(), namesakes: None }];
        for path in clips_from {
            let Some(rig) = store.rig(path) else { continue };
            let by_name: HashMap<_, _> = rig.model.nodes().iter().map(|node| &node.name).zip(0..).collect();
            let namesakes = own.model.nodes().iter().map(|node| by_name.get(&node.name).copied()).collect();
            sources.push(Source { path: path.clone(), rig: rig.clone(), namesakes: Some(namesakes) });
        }
        Some(Self { sources })
    }

    /// For the entity's model, with the files that its animator names.
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        let clips_from = world.get::<Animator>(entity).map_or(&[][..], |animator| &animator.clips_from);
        Self::new(world.resource(), &world.get::<Model>(entity)?.path, clips_from)
    }

    pub(super) fn rig(&self) -> &Rig {
        &self.sources[0].rig
    }

    pub(super) fn model_path(&self) -> &AssetPath {
        &self.sources[0].path
    }

    /// The whole model that the clips move.
    pub fn model(&self) -> &Meshes {
        &self.rig().model
    }

    /// A name for each clip, in order. It is empty for a clip that has only its index.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().flat_map(|source| source.rig.names.iter().map(|name| source.alias().unwrap_or(name)))
    }

    /// What [`Self::find`] knows each clip by: its name, or its index if that name does not lead to it.
    pub fn labels(&self) -> Vec<String> {
        let label = |(index, name): (usize, &str)| {
            if !name.is_empty() && self.index_of(name) == Some(index) { name.into() } else { index.to_string() }
        };
        self.names().enumerate().map(label).collect()
    }

    /// The index of the clip that an animator's `clip` means. It may be past the last.
    pub fn index_of(&self, clip: &str) -> Option<usize> {
        if clip.is_empty() {
            return Some(0);
        }
        let mut first = 0;
        for source in &self.sources {
            let by_alias = || (source.alias() == Some(clip)).then_some(0);
            if let Some(index) = source.rig.by_name.get(clip).copied().or_else(by_alias) {
                return Some(first + index);
            }
            first += source.rig.names.len();
        }
        clip.parse().ok()
    }

    /// Whether two names or indices mean one clip.
    pub fn is_same(&self, one: &str, other: &str) -> bool {
        one == other || self.index_of(one).is_some_and(|index| self.index_of(other) == Some(index))
    }

    /// What [`Self::labels`] calls the clip with this name or index.
    pub fn label_of(&self, clip: &str) -> Option<String> {
        self.labels().into_iter().nth(self.index_of(clip)?)
    }

    /// The clip's file, and its index there.
    fn locate(&self, clip: &str) -> Option<(&Source, usize)> {
        let mut index = self.index_of(clip)?;
        for source in &self.sources {
            match index.checked_sub(source.rig.names.len()) {
                Some(rest) => index = rest,
                None => return Some((source, index)),
            }
        }
        None
    }

    /// The clip with this name or index, if it can be read.
    pub fn find(&self, clip: &str) -> Option<BoundClip<'_>> {
        let (source, index) = self.locate(clip)?;
        Some(BoundClip { clip: source.rig.clip(index).ok()?, namesakes: source.namesakes.as_deref(), rig: self.rig() })
    }

    /// What keeps the clip from moving the model, if anything does.
    pub fn fault(&self, clip: &str) -> Option<ClipFault> {
        let Some((source, index)) = self.locate(clip) else { return Some(ClipFault::Unknown) };
        let (file, model) = (source.path.as_str(), self.model_path().as_str());
        if let Err(why) = source.rig.clip(index) {
            return Some(ClipFault::Unusable(format!("the clip cannot be read from `{file}`: {why}")));
        }
        let bound = self.find(clip)?;
        let moves_nothing = (0..self.model().nodes().len()).all(|node| bound.curves(node).is_none());
        (source.namesakes.is_some() && moves_nothing).then(|| {
            ClipFault::Unusable(format!(
                "the clip in `{file}` moves nothing, since `{model}` has no joints of its names"
            ))
        })
    }
}

impl<'a> BoundClip<'a> {
    /// The time of its last key, in seconds.
    pub fn duration(&self) -> f64 {
        self.clip.duration
    }

    /// The matrix of each of the model's nodes, in the model's space, at a time of the clip.
    pub fn node_matrices(&self, seconds: f64) -> Vec<DAffine3> {
        let mut pose = Pose::default();
        sample_pose(self.rig, &[Some(Moment { clip: *self, seconds, opacity: 1.0 })], None, &[], &mut pose);
        pose.matrices
    }

    /// What it does to one of the model's nodes.
    #[inline]
    pub(super) fn curves(&self, node: usize) -> Option<&'a NodeCurves> {
        let node = match self.namesakes {
            Some(namesakes) => namesakes[node]? as usize,
            None => node,
        };
        self.clip.nodes[node].as_deref()
    }
}
