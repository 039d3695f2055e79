//! What MTL has no statement for goes in a comment, so that softbox reads its own exports back as they were drawn.

use softbox_render::{Alpha, Filter, Material, Wrap};

use super::{number, words};

pub const KEYWORD: &str = "#softbox";

const EVEN_EMISSION: &str = "even-emission";

const WRAPS: [(&str, usize, Wrap); 4] = [
    ("clamp-u", 0, Wrap::Clamp),
    ("clamp-v", 1, Wrap::Clamp),
    ("mirror-u", 0, Wrap::Mirror),
    ("mirror-v", 1, Wrap::Mirror),
];

pub fn of(material: &Material) -> Vec<String> {
    let mut hints = Vec::new();
    if material.unlit {
        hints.push("unlit".into());
    }
    if !material.two_sided {
        hints.push("one-sided".into());
    }
    match material.alpha {
        // A cut-out is written as wholly opaque, so its cutoff takes in its colour's alpha.
        Alpha::Mask { cutoff } => hints.push(format!("cutoff={}", cutoff / material.color.w.max(1e-6))),
        Alpha::Blend => hints.push("blend".into()),
        Alpha::Opaque => {}
    }
    if let Some(texture) = &material.texture {
        if texture.filter == Filter::Nearest {
            hints.push("nearest".into());
        }
        if material.emissive != glam::Vec3::ZERO && material.maps.as_ref().is_none_or(|maps| maps.emissive.is_none()) {
            hints.push(EVEN_EMISSION.into());
        }
        for (name, axis, wrap) in WRAPS {
            if texture.wrap[axis] == wrap {
                hints.push(name.into());
            }
        }
    }
    hints
}

/// Whether `Ke` is not to be multiplied by the diffuse map.
pub fn has_even_emission(hints: &str) -> bool {
    words(hints).any(|hint| hint == EVEN_EMISSION)
}

pub fn apply(hints: &str, material: &mut Material) {
    for hint in words(hints) {
        material.unlit |= hint == "unlit";
        material.two_sided &= hint != "one-sided";
        if hint == "blend" {
            material.alpha = Alpha::Blend;
        }
        if let Some(cutoff) = hint.strip_prefix("cutoff=").and_then(number).filter(|cutoff| cutoff.is_finite()) {
            material.alpha = Alpha::Mask { cutoff: cutoff as f32 };
        }
        if let Some(texture) = &mut material.texture {
            if hint == "nearest" {
                texture.filter = Filter::Nearest;
            }
            if let Some(&(_, axis, wrap)) = WRAPS.iter().find(|(name, ..)| *name == hint) {
                texture.wrap[axis] = wrap;
            }
        }
    }
}
