//! Measures how fast the ground would have to pass for a clip's feet to stay planted on it.

use glam::DVec3;
use softbox_scene::ClipSet;

use super::names::words_of;

const SAMPLES: usize = 48;

/// The share of a cycle, counted from a foot's lowest, in which it is taken to be on the ground.
const PLANTED_SHARE: f64 = 0.35;

/// The nodes that are feet, or else those that are legs. A rig's controls are neither.
fn feet_of(clips: &ClipSet) -> Vec<usize> {
    let named = |wanted: &[&str]| -> Vec<usize> {
        let is_named = |name: &str| {
            let words = words_of(name);
            let is_control = words.iter().any(|word| ["ik", "control", "pole", "target"].contains(&word.as_str()));
            !is_control && words.iter().any(|word| wanted.iter().any(|wanted| word.ends_with(wanted)))
        };
        let nodes = clips.model().nodes().iter().enumerate();
        nodes.filter(|(_, node)| is_named(&node.name)).map(|(index, _)| index).collect()
    };
    let feet = named(&["foot", "ankle", "paw"]);
    if feet.is_empty() { named(&["leg"]) } else { feet }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

/// In the model's units a second. None if it has no legs by name, or they do not move.
pub fn ground_speed(clips: &ClipSet, name: &str) -> Option<f64> {
    let clip = clips.find(name)?;
    let interval = clip.duration() / SAMPLES as f64;
    let poses: Vec<_> = (0..=SAMPLES).map(|sample| clip.node_matrices(sample as f64 * interval)).collect();
    let mut speeds = Vec::new();
    for node in feet_of(clips) {
        // The point of the ground under the node at rest, which is a sole even where the leg is one piece.
        let rest = clips.model().nodes()[node].matrix;
        let sole = rest.inverse().transform_point3(rest.translation.with_y(0.0));
        let path: Vec<DVec3> = poses.iter().map(|pose| pose[node].transform_point3(sole)).collect();
        // glTF's models face +Z.
        let mut backward: Vec<&[DVec3]> = path.windows(2).filter(|pair| pair[1].z < pair[0].z).collect();
        backward.sort_by(|a, b| (a[0].y + a[1].y).total_cmp(&(b[0].y + b[1].y)));
        backward.truncate((SAMPLES as f64 * PLANTED_SHARE) as usize);
        speeds.extend(median(backward.iter().map(|pair| (pair[0].z - pair[1].z) / interval).collect()));
    }
    median(speeds).filter(|speed| speed.is_finite() && *speed > clips.model().bounds().size().y * 0.05)
}
