use glam::Vec3;

use super::*;
use crate::exchange::export;

struct Corner {
    point: Vec3,
    normal: Vec3,
    /// The normal of its triangle.
    flat: Vec3,
}

/// Of the first entity, as it is exported to OBJ, which is in the world's space.
fn corners(entities: &str) -> Vec<Corner> {
    let folder = tempfile::tempdir().unwrap();
    let scene = write(folder.path(), "a.toml", format!("[[entity]]\nname = 'A'\n{entities}\n"));
    let (_, surface) = first_surface(&open(&export(&scene, "b.obj")));
    let mut corners = Vec::new();
    for triangle in surface.triangles {
        let [a, b, c] = triangle.map(|index| surface.positions[index as usize]);
        let flat = (b - a).cross(c - a).normalize();
        corners.extend(triangle.map(|index| Corner {
            point: surface.positions[index as usize],
            normal: surface.normals[index as usize],
            flat,
        }));
    }
    corners
}

#[track_caller]
fn assert_normals(entities: &str, tolerance: f32, expected: impl Fn(&Corner) -> Vec3) {
    let corners = corners(entities);
    assert!(corners.len() > 30);
    for corner in corners {
        let expected = expected(&corner).normalize();
        assert!(
            corner.normal.abs_diff_eq(expected, tolerance),
            "{} at {} is not {expected}",
            corner.normal,
            corner.point
        );
    }
}

fn is_along_an_axis(corner: &Corner) -> bool {
    corner.flat.abs().max_element() > 0.9999
}

#[test]
fn a_cylinder_is_round_with_sharp_rims_when_stretched_mirrored_or_carved() {
    let cylinder = "solid = { shape = 'cylinder', size = [4, 1, 2] }";
    let notch =
        "[[entity]]\nparent = 'A'\ntransform.translate = [1.5, 0.3, 0.6]\nsolid = { cut = true, size = [0.7, 0.3, 1] }";
    for more in ["", "transform.scale = [-1, 1, 1]", notch] {
        assert_normals(&format!("{cylinder}\n{more}"), 0.005, |corner| {
            if is_along_an_axis(corner) { corner.flat } else { corner.point * Vec3::new(0.25, 0.0, 1.0) }
        });
    }
}

#[test]
fn a_round_hole_is_smooth_and_faces_inward() {
    let scene = "solid.size = [4, 1, 4]\n[[entity]]\nparent = 'A'\ntransform.translate = [0, -1, 0]\n\
        solid = { shape = 'cylinder', cut = true, size = [1, 3, 1] }";
    assert_normals(
        scene,
        1e-4,
        |corner| if is_along_an_axis(corner) { corner.flat } else { -corner.point.with_y(0.0) },
    );
}

#[test]
fn spheres_cones_and_arches_are_round() {
    assert_normals("solid.shape = 'sphere'", 0.01, |corner| corner.point - Vec3::Y * 0.5);
    assert_normals("solid.shape = 'cone'", 0.01, |corner| {
        if is_along_an_axis(corner) || corner.point.y > 0.5 { corner.flat } else { corner.point.with_y(0.25) }
    });
    assert_normals("solid = { shape = 'arch', size = [2.5, 3.25, 1] }", 1e-4, |corner| {
        if is_along_an_axis(corner) { corner.flat } else { (Vec3::Y * 2.0 - corner.point).with_z(0.0) }
    });
}

#[test]
fn a_prism_stays_faceted_unless_it_is_told_otherwise() {
    for (keys, is_smooth) in
        [("sides = 8", false), ("sides = 9", true), ("sides = 6, smooth = true", true), ("smooth = false", false)]
    {
        let corners = corners(&format!("solid = {{ shape = 'cylinder', {keys} }}"));
        assert_eq!(corners.iter().any(|corner| !corner.normal.abs_diff_eq(corner.flat, 1e-4)), is_smooth, "{keys}");
    }
}
