//! Blends moments of clips into a pose.

use glam::DAffine3;
use softbox_render::{MorphWeights, Pose};

use super::{BoundClip, Rig, curve::Curve, parts::BoundPart, skeleton::LocalPose};

/// A time of a clip.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub clip: BoundClip<'a>,
    pub seconds: f64,
    /// How far it covers the moments before it, from 0 to 1.
    pub opacity: f64,
}

impl Moment<'_> {
    /// What the clip leaves alone is at rest.
    #[inline]
    fn local_pose(&self, node: usize, rest: &LocalPose) -> LocalPose {
        let Some(curves) = self.clip.curves(node) else { return *rest };
        LocalPose {
            translation: curves.translation.at(self.seconds, rest.translation, Curve::vector),
            rotation: curves.rotation.at(self.seconds, rest.rotation, Curve::rotation),
            scale: curves.scale.at(self.seconds, rest.scale, Curve::vector),
        }
    }

    fn weight(&self, node: usize, target: usize) -> Option<f64> {
        let curve = self.clip.curves(node)?.weights.as_ref()?;
        (target < curve.width()).then(|| curve.number(target, self.seconds))
    }
}

/// Overwrites `pose`, in the memory that it has. `root` moves the whole, and `parts` are in the order of their nodes.
pub fn sample_pose(
    rig: &Rig,
    moments: &[Option<Moment>],
    root: Option<DAffine3>,
    parts: &[BoundPart],
    pose: &mut Pose,
) {
    let skeleton = rig.skeleton();
    let mut parts = parts.iter().peekable();
    pose.matrices.clear();
    pose.matrices.reserve(skeleton.bones.len());
    for (node, bone) in skeleton.bones.iter().enumerate() {
        let mut blended = bone.rest;
        for moment in moments.iter().flatten() {
            let own = moment.local_pose(node, &bone.rest);
            blended = if moment.opacity < 1.0 { blended.blend(&own, moment.opacity) } else { own };
        }
        let mut local = bone.fixed.as_deref().copied().unwrap_or_else(|| blended.matrix());
        while let Some(part) = parts.next_if(|part| part.node as usize == node) {
            if let Some(change) = part.change {
                local *= change;
            }
        }
        let above = bone.parent.map(|parent| pose.matrices[parent as usize]).or(root);
        pose.matrices.push(above.map_or(local, |above| above * local));
    }

    pose.morph_weights.resize_with(skeleton.morphed.len(), MorphWeights::default);
    for (morph, &node) in pose.morph_weights.iter_mut().zip(&skeleton.morphed) {
        morph.node = node;
        morph.weights.clone_from(&rig.model.nodes()[node as usize].morph_weights);
        for (target, weight) in morph.weights.iter_mut().enumerate() {
            let rest = f64::from(*weight);
            let mut blended = rest;
            for moment in moments.iter().flatten() {
                blended += (moment.weight(node as usize, target).unwrap_or(rest) - blended) * moment.opacity;
            }
            *weight = blended as f32;
        }
    }
}
