//! Gives a model's points and lines a thickness, since the renderer draws only faces.

use anyhow::{Result, ensure};
use glam::Vec3;
use softbox_geometry::Aabb;
use softbox_render::Surface;

const MAX_STROKES: usize = 2_000_000;
pub const TRIANGLES_PER_LINE: usize = 8;
/// As shares of the radius of all the vertices: about one pixel and two, when the model fills a picture.
const LINE_RADIUS: f32 = 0.007;
const POINT_RADIUS: f32 = 0.014;

/// Each stroke joins two of the surface's vertices. It is a point if they are in one place.
pub fn thicken(vertices: &Surface, strokes: &[[u32; 2]]) -> Result<Surface> {
    ensure!(strokes.len() <= MAX_STROKES, "it has more than {MAX_STROKES} points or lines in one mesh");
    let size = Aabb::around(vertices.positions.iter().map(|point| point.as_dvec3()).filter(|point| point.is_finite()))
        .radius() as f32;
    let (size, mut thick) =
        (if size.is_normal() { size } else { 1.0 }, Surface { material: vertices.material, ..Surface::default() });
    thick.more_uvs.resize(vertices.more_uvs.len(), Vec::new());
    for ends in strokes {
        let [from, to] = ends.map(|end| vertices.positions[end as usize]);
        let (radius, along) =
            (size * if from == to { POINT_RADIUS } else { LINE_RADIUS }, (to - from).normalize_or(Vec3::Y));
        let ((across, up), first) = (along.any_orthonormal_pair(), thick.positions.len() as u32);
        for (end, cap) in ends.map(|end| end as usize).into_iter().zip([-0.7, 0.7]) {
            for side in [up, across * -0.87 - up * 0.5, across * 0.87 - up * 0.5] {
                thick.positions.push(vertices.positions[end] + (side + along * cap) * radius);
                thick.normals.push(vertices.normals.get(end).copied().unwrap_or(Vec3::Y));
                thick.uvs.extend(vertices.uvs.get(end));
                for (set, source) in thick.more_uvs.iter_mut().zip(&vertices.more_uvs) {
                    set.extend(source.get(end));
                }
                thick.tangents.extend(vertices.tangents.get(end));
                thick.colors.extend(vertices.colors.get(end));
                thick.deformation.push_vertex_of(&vertices.deformation, end);
            }
        }
        let prism: [_; TRIANGLES_PER_LINE] =
            [[0, 2, 1], [3, 4, 5], [0, 1, 4], [0, 4, 3], [1, 2, 5], [1, 5, 4], [2, 0, 3], [2, 3, 5]];
        thick.triangles.extend(prism.map(|triangle| triangle.map(|corner| first + corner)));
    }
    Ok(thick)
}
