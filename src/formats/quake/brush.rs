//! Turns a brush into a solid, with its textures where they were.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};
use quake_map::Surface;

use super::{UNITS_PER_METRE, texture_name, textures::Found, to_ours};
use crate::{
    geometry::{Aabb, Plane, Polyhedron, corners_under},
    scene::{FaceStyle, Solid, SolidShape},
};

/// In metres: twice the size of the largest maps.
const REACH: f64 = 8192.0;
const MOST_FACES: usize = 200;

fn rounded(vector: DVec3) -> DVec3 {
    (vector * 1e6).round() / 1e6 + 0.0
}

/// In Quake's space.
fn normal_of(surface: &Surface) -> DVec3 {
    let [a, b, c] = surface.half_space.map(DVec3::from);
    (a - b).cross(c - b).normalize_or_zero()
}

/// The directions in which s and t grow. The standard format projects along the nearest axis, and then turns.
fn texture_axes(surface: &Surface) -> [DVec3; 2] {
    if let Some(axes) = surface.alignment.axes {
        return axes.map(DVec3::from);
    }
    let normal = normal_of(surface).abs();
    let (s, t) = match normal.max_element() - 1e-9 {
        most if normal.z >= most => (DVec3::X, DVec3::Y),
        most if normal.x >= most => (DVec3::Y, DVec3::Z),
        _ => (DVec3::X, DVec3::Z),
    };
    let (sin, cos) = libm::sincos(surface.alignment.rotation.to_radians());
    [s * cos + t * sin, s * sin - t * cos]
}

/// P, M and N, for a solid that stands at `origin`.
fn aligned(surface: &Surface, size: DVec2, origin: DVec3) -> Option<[DVec3; 3]> {
    let (axes, alignment) = (texture_axes(surface), &surface.alignment);
    let scale = alignment.scale.map(|scale| if scale == 0.0 { 1.0 } else { scale });
    // Repeats for each metre.
    let [u, v] = [0, 1].map(|axis| to_ours(axes[axis]) * UNITS_PER_METRE / (scale[axis] * size[axis]));
    let normal = u.cross(v) / u.cross(v).length_squared();
    let (across, down) = (v.cross(normal), normal.cross(u));
    let at_origin =
        (DVec2::new(u.dot(origin), v.dot(origin)) + DVec2::from(alignment.offset) / size).rem_euclid(DVec2::ONE);
    Some([-across * at_origin.x - down * at_origin.y, across, down].map(rounded))
        .filter(|vectors| vectors.iter().all(|vector| vector.is_finite()))
}

/// With its origin in the world. A brush that holds no space gives a solid with no shape, which is then reported.
pub fn solid_of(brush: &[Surface], textures: &BTreeMap<String, Found>) -> (Solid, DVec3) {
    let plane_of = |surface: &Surface| {
        Plane::through(to_ours(surface.half_space[1].into()) / UNITS_PER_METRE, to_ours(normal_of(surface)))
    };
    let (planes, surfaces): (Vec<_>, Vec<_>) = brush
        .iter()
        .map(|surface| (plane_of(surface), surface))
        .filter(|(plane, _)| plane.normal != DVec3::ZERO && plane.offset.is_finite())
        .unzip();
    let corners = corners_under(if planes.len() > MOST_FACES { &[] } else { &planes }, DVec3::ZERO, REACH);
    let base = Aabb::around(corners.iter().copied())
        .non_empty()
        .map_or(DVec3::ZERO, |bounds| bounds.centre().with_y(bounds.min.y));
    let near = (base * UNITS_PER_METRE).round() / UNITS_PER_METRE + 0.0;
    let mut solid = Solid {
        shape: SolidShape::Convex,
        points: corners.iter().map(|&corner| rounded(corner - near)).collect(),
        ..Solid::default()
    };
    let Some(hull) = Polyhedron::hull(&solid.points) else { return (solid, near) };
    let origin = rounded(near + solid.take_shape(hull, true));

    let faces = solid.polyhedron().map(|shape| shape.faces).unwrap_or_default();
    let source_of = |normal: DVec3| {
        (0..planes.len()).min_by(|&a, &b| planes[b].normal.dot(normal).total_cmp(&planes[a].normal.dot(normal)))
    };
    let sources: Vec<_> = faces
        .iter()
        .filter_map(|face| source_of(face.plane.normal))
        .map(|index| (surfaces[index], texture_name(surfaces[index])))
        .collect();
    let names = || sources.iter().map(|(_, name)| name);
    solid.material =
        names().max_by_key(|&name| names().filter(|&other| other == name).count()).cloned().unwrap_or_default();
    for (face, (surface, name)) in faces.into_iter().zip(sources) {
        let vectors = aligned(surface, textures[&name].size, origin).filter(|_| textures[&name].path.is_some());
        let [corner, across, down] = [0, 1, 2].map(|index| vectors.map(|vectors| vectors[index]));
        let style =
            FaceStyle { material: if name == solid.material { String::new() } else { name }, corner, across, down };
        solid.faces.extend((style != FaceStyle::default()).then_some((face.name, style)));
    }
    (solid, origin)
}
