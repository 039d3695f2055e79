//! Skins and animation clips.

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DMat4};

use super::{Animation, Channel, Decoder, item};

/// One bone of a skin.
#[derive(Clone, Debug, PartialEq)]
pub struct Joint {
    /// An index into the root's nodes.
    pub node: usize,
    /// From the mesh's space to the joint's, at rest.
    pub inverse_bind: DAffine3,
}

/// An animation, decoded.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// Names need not be unique.
    pub name: Option<String>,
    /// One for each channel.
    pub tracks: Vec<Track>,
}

/// The keys of one property.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// An index into the root's nodes. An extension's channel may have none.
    pub node: Option<usize>,
    /// What is animated.
    pub property: Property,
    /// What happens between keys.
    pub interpolation: Interpolation,
    /// In seconds.
    pub times: Vec<f32>,
    /// The same count of numbers for each key. With a cubic spline, a key is an in-tangent, a value and an out-tangent.
    pub values: Vec<f32>,
}

/// What a track animates.
#[derive(Clone, Debug, PartialEq)]
pub enum Property {
    /// Three numbers.
    Translation,
    /// A quaternion: x, y, z and w.
    Rotation,
    /// Three numbers.
    Scale,
    /// A number for each morph target.
    Weights,
    /// An extension's path, such as `pointer`.
    Other(String),
}

/// What a track does between its keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interpolation {
    /// It holds the earlier key's value.
    Step,
    /// It blends evenly, and a rotation does so on the sphere.
    Linear,
    /// It follows a cubic Hermite spline.
    CubicSpline,
}

impl Clip {
    /// The time of its last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.tracks.iter().filter_map(|track| track.times.last().copied()).fold(0.0, f32::max)
    }
}

impl Decoder<'_> {
    /// The joints of one of the root's skins.
    pub fn skin(&self, index: usize) -> Result<Vec<Joint>> {
        let skin = item(&self.root.skins, index, "skin")?;
        let inverses = match skin.inverse_bind_matrices {
            Some(accessor) => {
                self.read_from(None, accessor, &[16], |columns| DAffine3::from_mat4(DMat4::from_cols_array(columns)))?
            }
            None => Vec::new(),
        };
        let inverses = inverses.into_iter().chain(std::iter::repeat(DAffine3::IDENTITY));
        Ok(skin.joints.iter().zip(inverses).map(|(&node, inverse_bind)| Joint { node, inverse_bind }).collect())
    }

    /// One of the root's animations.
    pub fn clip(&self, index: usize) -> Result<Clip> {
        let animation = item(&self.root.animations, index, "animation")?;
        ensure!(!animation.channels.is_empty(), "animation {index} is not valid");
        let tracks = animation.channels.iter().map(|channel| self.track(animation, channel));
        let tracks = tracks.collect::<Result<_>>().with_context(|| format!("animation {index}"))?;
        Ok(Clip { name: animation.name.clone(), tracks })
    }

    fn track(&self, animation: &Animation, channel: &Channel) -> Result<Track> {
        let sampler = item(&animation.samplers, channel.sampler, "sampler")?;
        let interpolation = match sampler.interpolation.as_deref() {
            None | Some("LINEAR") => Interpolation::Linear,
            Some("STEP") => Interpolation::Step,
            Some("CUBICSPLINE") => Interpolation::CubicSpline,
            Some(other) => bail!("`{other}` is not an interpolation"),
        };
        let (property, widths): (_, &[usize]) = match channel.target.path.as_str() {
            "translation" => (Property::Translation, &[3]),
            "rotation" => (Property::Rotation, &[4]),
            "scale" => (Property::Scale, &[3]),
            "weights" => (Property::Weights, &[1]),
            other => (Property::Other(other.into()), &[1, 2, 3, 4]),
        };
        if let Some(node) = channel.target.node {
            item(&self.root.nodes, node, "node")?;
        }
        let times = self.read(sampler.input, &[1], |[time, ..]| time as f32)?;
        let elements = self.read(sampler.output, widths, |element| element.map(|number| number as f32))?;

        let needed = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let fits = match property {
            Property::Weights | Property::Other(_) => elements.len().is_multiple_of(needed),
            _ => elements.len() == needed,
        };
        ensure!(fits, "a channel has {} values for {} keys", elements.len(), times.len());
        let width = self.root.accessors[sampler.output].width().unwrap_or(1);
        let values = elements.iter().flat_map(|element| &element[..width]).copied().collect();
        Ok(Track { node: channel.target.node, property, interpolation, times, values })
    }
}
