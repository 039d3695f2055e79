//! Turns a brush into solids, with its textures where they were.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use glam::{DVec2, DVec3};
use softbox_geometry::{Aabb, MAX_POINTS, Plane, Polyhedron, corners_under};
use softbox_scene::{FaceStyle, Solid};

use super::{
    UNITS_PER_METRE,
    map::{Brush, Entity, Face},
    materials::FaceMaterial,
    rounded,
    textures::Textures,
    to_ours,
};

/// Finding a brush's corners takes time in the square of its faces.
pub const MAX_BRUSH_FACES: usize = 4096;
/// In metres: twice the size of the largest maps.
const MAX_BRUSH_RADIUS: f64 = 8192.0;
/// How often a brush with more corners than a solid can have may be halved.
const MAX_SPLITS: usize = 12;
/// In metres: more than merging close corners can move one.
const TOUCHING: f64 = 1e-3;
const NO_SPACE: &str = "this brush encloses no space";

pub struct BrushSolid {
    pub solid: Solid,
    /// In the world.
    pub origin: DVec3,
}

/// A face, with its plane in our space.
struct Side<'a> {
    face: &'a Face<'a>,
    plane: Plane,
}

/// The directions in which s and t grow. The standard format projects along the nearest axis, and then turns.
fn texture_axes(face: &Face) -> [DVec3; 2] {
    if let Some(axes) = face.axes {
        return axes;
    }
    let normal = face.normal().abs();
    let (s, t) = match normal.max_element() - 1e-9 {
        most if normal.z >= most => (DVec3::X, DVec3::Y),
        most if normal.x >= most => (DVec3::Y, DVec3::Z),
        _ => (DVec3::X, DVec3::Z),
    };
    let (sin, cos) = libm::sincos(face.rotation.to_radians());
    [s * cos + t * sin, s * sin - t * cos]
}

/// Where a texture of `size` texels lies, for a solid that stands at `origin`.
fn aligned(face: &Face, size: DVec2, origin: DVec3) -> FaceStyle {
    let axes = texture_axes(face);
    let scale = face.scale.map(|scale| if scale == 0.0 { 1.0 } else { scale });
    // Repeats for each metre.
    let [u, v] = [0, 1].map(|axis| to_ours(axes[axis]) * UNITS_PER_METRE / (scale[axis] * size[axis]));
    let normal = u.cross(v) / u.cross(v).length_squared();
    let across = v.cross(normal);
    let down = normal.cross(u);
    let at_origin = (DVec2::new(u.dot(origin), v.dot(origin)) + face.offset / size).rem_euclid(DVec2::ONE);
    let vectors = [-across * at_origin.x - down * at_origin.y, across, down].map(rounded);
    if !vectors.iter().all(|vector| vector.is_finite()) {
        return FaceStyle::default();
    }
    let [corner, across, down] = vectors.map(Some);
    FaceStyle { corner, across, down, ..FaceStyle::default() }
}

/// One solid, unless the brush has more corners than a solid can.
pub fn solids_of(entity: &Entity, brush: &Brush, textures: &Textures) -> Result<Vec<BrushSolid>> {
    let count = brush.faces.len();
    ensure!(count <= MAX_BRUSH_FACES, "this brush has {count} faces, and the limit is {MAX_BRUSH_FACES}");
    let mut sides = Vec::new();
    for face in &brush.faces {
        let plane = Plane::through(to_ours(face.points[1]) / UNITS_PER_METRE, to_ours(face.normal()));
        if plane.normal != DVec3::ZERO && plane.offset.is_finite() {
            sides.push(Side { face, plane });
        }
    }
    let near = to_ours(sides.first().context(NO_SPACE)?.face.points[1]) / UNITS_PER_METRE;
    let planes: Vec<_> = sides.iter().map(|side| side.plane).collect();

    let mut solids = Vec::new();
    for corners in pieces(planes, near, MAX_SPLITS)? {
        let mut piece = shaped(&corners).context(NO_SPACE)?;
        paint(&mut piece, entity, &sides, textures)?;
        solids.push(piece);
    }
    Ok(solids)
}

/// The corners of each piece of the space that is under the planes.
fn pieces(planes: Vec<Plane>, near: DVec3, splits_left: usize) -> Result<Vec<Vec<DVec3>>> {
    let corners = corners_under(&planes, near, MAX_BRUSH_RADIUS * 2.0);
    let is_closed = corners.iter().all(|corner| corner.distance(near) < MAX_BRUSH_RADIUS);
    ensure!(is_closed, "this brush is open on one side, or is over {MAX_BRUSH_RADIUS} m across");
    if corners.len() <= MAX_POINTS {
        return Ok(vec![corners]);
    }
    ensure!(splits_left > 0, "this brush has too many corners close together");
    // A cut along a long prism parts its corners, where one across it would only copy them. So the axes take turns.
    let centre = corners.iter().sum::<DVec3>() / corners.len() as f64;
    let cut = Plane::through(centre, DVec3::AXES[splits_left % 3]);
    let mut all = Vec::new();
    for side in [cut, cut.flipped()] {
        // Only the faces that reach into this half are carried on, or each piece would cost as much as the whole.
        let inside: Vec<_> = corners.iter().filter(|&&corner| side.height_of(corner) < TOUCHING).collect();
        let touches = |plane: &Plane| inside.iter().any(|&&corner| plane.height_of(corner) > -TOUCHING);
        let half = planes.iter().copied().filter(touches).chain([side]).collect();
        all.extend(pieces(half, near, splits_left - 1)?);
    }
    Ok(all)
}

fn shaped(corners: &[DVec3]) -> Option<BrushSolid> {
    let bounds = Aabb::around(corners.iter().copied()).non_empty()?;
    let base = (bounds.centre().with_y(bounds.min.y) * UNITS_PER_METRE).round() / UNITS_PER_METRE + 0.0;
    let points: Vec<_> = corners.iter().map(|&corner| rounded(corner - base)).collect();
    let mut solid = Solid::default();
    let origin = rounded(base + solid.take_shape(Polyhedron::hull(&points)?, true));
    Some(BrushSolid { solid, origin })
}

/// Gives each face of the solid the texture of the brush's side that is most nearly parallel to it.
fn paint(piece: &mut BrushSolid, entity: &Entity, sides: &[Side], textures: &Textures) -> Result<()> {
    let mut styles = Vec::new();
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    let distance_to = |side: &Side, point: DVec3| side.plane.height_of(piece.origin + point).abs();
    let shape = piece.solid.polyhedron()?;
    for face in &shape.faces {
        // Of parallel sides, only the innermost makes a face.
        let misfit = |side: &Side| {
            side.plane.normal.distance(face.plane.normal) + 1e-3 * distance_to(side, shape.points[face.corners[0]])
        };
        let side = sides.iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b))).context(NO_SPACE)?;
        let file = textures.of(side.face).file();
        let mut style = file.map(|file| aligned(side.face, file.size, piece.origin)).unwrap_or_default();
        style.material = FaceMaterial::of(entity, side.face, textures).name();
        *uses.entry(style.material.clone()).or_default() += 1;
        styles.push((face.name.clone(), style));
    }

    piece.solid.material = uses.into_iter().max_by_key(|&(_, count)| count).map(|(name, _)| name).unwrap_or_default();
    for (name, mut style) in styles {
        if style.material == piece.solid.material {
            style.material.clear();
        }
        if style != FaceStyle::default() {
            piece.solid.faces.insert(name, style);
        }
    }
    Ok(())
}
