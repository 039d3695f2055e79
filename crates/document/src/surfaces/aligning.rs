//! Slides, scales, turns, flips, fits and justifies the textures of any number of faces.

use anyhow::{Result, ensure};
use foldhash::HashMap;
use glam::{BVec2, DAffine2, DVec2, Vec2Swizzles};
use softbox_geometry::Alignment;

use super::{FaceKey, Restyling, Surface, TexturePlacement};
use crate::{Key, Session};

/// One or both of a texture's own axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextureAxes {
    /// Along its top edge.
    Across,
    /// Along its left edge.
    Down,
    /// Along each.
    Both,
}

impl TextureAxes {
    /// `chosen` on these axes, and `other` on the rest.
    fn select(self, chosen: DVec2, other: DVec2) -> DVec2 {
        DVec2::select(BVec2::new(self != Self::Down, self != Self::Across), chosen, other)
    }
}

/// The part of a texture that is put against the same part of a face.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextureSide {
    /// Its left edge.
    Left,
    /// Its right edge.
    Right,
    /// Its top edge.
    Top,
    /// Its bottom edge.
    Bottom,
    /// Its middle.
    Centre,
}

/// What a texture is fitted or justified to. A wrapped curve always counts as one face.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum FaceGrouping {
    /// Each face on its own.
    #[default]
    Each,
    /// All the faces that lie in one plane, as if they were one.
    ByPlane,
}

/// A change to how textures lie. Faces whose textures ran on from one to the next still do after it, unless they are
/// fitted or justified each on its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextureEdit {
    /// Sets [`TexturePlacement::offset`].
    Offset(TextureAxes, f64),
    /// Sets [`TexturePlacement::scale`].
    Scale(TextureAxes, f64),
    /// Sets [`TexturePlacement::angle`].
    Angle(f64),
    /// Turns it clockwise by this many degrees.
    Turn(f64),
    /// Mirrors it.
    Flip(TextureAxes),
    /// Moves it, in the coordinates of each face's [`Surface::basis`].
    Transform(DAffine2),
    /// Stretches one repeat over the face. On one axis, it keeps the material's proportions.
    Fit(TextureAxes, FaceGrouping),
    /// Slides it to a side of the face.
    Justify(TextureSide, FaceGrouping),
    /// Lines it up with the grid again.
    Reset,
}

/// Faces with equal keys get one texture between them.
#[derive(PartialEq, Eq, Hash)]
enum GroupKey {
    /// The treads of a staircase share a name.
    Named(Key, String),
    Curve(Key),
    /// Its normal and offset, rounded.
    Plane([i64; 4]),
}

/// Where the corners of some faces are on the texture of the first.
struct Extent {
    mapping: DAffine2,
    low: DVec2,
    high: DVec2,
}

impl Extent {
    fn of(group: &[(FaceKey, Surface)]) -> Self {
        let (_, first) = &group[0];
        let mapping = first.mapping_of(&first.alignment);
        let to_texture = mapping.inverse();
        let mut extent = Self { mapping, low: DVec2::MAX, high: DVec2::MIN };
        for (_, surface) in group {
            for &corner in &surface.corners {
                let place = to_texture.transform_point2(surface.basis.coordinates(corner));
                extent.low = extent.low.min(place);
                extent.high = extent.high.max(place);
            }
        }
        extent
    }

    /// `size` is the material's, whose proportions a fit on one axis keeps.
    fn fitted(&self, axes: TextureAxes, size: DVec2) -> DAffine2 {
        let span = self.high - self.low;
        let repeat = DVec2::new(self.mapping.matrix2.x_axis.length(), self.mapping.matrix2.y_axis.length());
        let fitted_scale = span * repeat / size;
        let stretch = axes.select(span, fitted_scale.yx() * size / repeat);
        // The other axis grows about the origin of the basis, so that a trim still runs on from face to face.
        let origin = self.mapping.inverse().translation;
        let slide = axes.select(self.low, origin * (1.0 - stretch));
        self.mapping * DAffine2::from_translation(slide) * DAffine2::from_scale(stretch)
    }

    fn justified(&self, side: TextureSide) -> DAffine2 {
        let slide = match side {
            TextureSide::Left => self.low * DVec2::X,
            TextureSide::Right => self.high * DVec2::X,
            TextureSide::Top => self.low * DVec2::Y,
            TextureSide::Bottom => self.high * DVec2::Y,
            TextureSide::Centre => self.low.midpoint(self.high) - 0.5,
        };
        self.mapping * DAffine2::from_translation(slide)
    }
}

impl TextureEdit {
    fn grouping(self) -> FaceGrouping {
        match self {
            Self::Fit(_, grouping) | Self::Justify(_, grouping) => grouping,
            _ => FaceGrouping::Each,
        }
    }

    /// The new mapping of a face that is one of those in `extent`. None if it is to have no plane vectors.
    fn mapping_for(self, surface: &Surface, extent: &Extent) -> Option<DAffine2> {
        let mapping = surface.mapping_of(&surface.alignment);
        let old = surface.placement();
        let new = match self {
            Self::Offset(axes, to) => TexturePlacement { offset: axes.select(DVec2::splat(to), old.offset), ..old },
            Self::Scale(axes, to) => TexturePlacement { scale: axes.select(DVec2::splat(to), old.scale), ..old },
            Self::Angle(angle) => TexturePlacement { angle, ..old },
            Self::Turn(degrees) => TexturePlacement { angle: old.angle + degrees, ..old },
            Self::Flip(axes) => return Some(mapping * DAffine2::from_scale(axes.select(DVec2::NEG_ONE, DVec2::ONE))),
            Self::Transform(change) => return Some(change * mapping),
            Self::Fit(axes, _) => return Some(extent.fitted(axes, surface.size)),
            Self::Justify(side, _) => return Some(extent.justified(side)),
            Self::Reset => return None,
        };
        Some(new.mapping(surface.size))
    }
}

impl Restyling<'_> {
    /// In the order of their first faces.
    fn groups(&mut self, faces: &[FaceKey], grouping: FaceGrouping) -> Result<Vec<Vec<(FaceKey, Surface)>>> {
        let mut groups = Vec::<Vec<_>>::new();
        let mut index_of = HashMap::default();
        for &face_key in faces {
            let styled = self.solid(face_key.key)?;
            let mut surface = styled.surface(face_key.face, None)?;
            let face = styled.face(face_key.face)?;
            let key = if styled.solid.is_wrapped(face) {
                GroupKey::Curve(face_key.key)
            } else if grouping == FaceGrouping::ByPlane {
                let plane = surface.plane.normal.extend(surface.plane.offset);
                GroupKey::Plane((plane * 1e3).round().as_i64vec4().to_array())
            } else {
                GroupKey::Named(face_key.key, face.name.clone())
            };
            let is_plane = matches!(key, GroupKey::Plane(_));
            let index = *index_of.entry(key).or_insert(groups.len());
            if index == groups.len() {
                groups.push(Vec::new());
            } else if is_plane {
                // Texture lock can give faces in one plane different bases.
                let (_, first): &(FaceKey, Surface) = &groups[index][0];
                surface.basis = first.basis;
            }
            groups[index].push((face_key, surface));
        }
        Ok(groups)
    }
}

impl Session {
    /// `alignment` is in the world. Without one, the face lines up with the grid again.
    pub fn align_face(&mut self, key: Key, face: usize, alignment: Option<Alignment>) -> Result<()> {
        let label = format!("Align a texture of {}", self.subject_of(&[key]));
        self.restyle(label, |restyling| restyling.solid(key)?.align(face, alignment))
    }

    /// Makes one change to the texture of each of these faces.
    pub fn edit_textures(&mut self, faces: &[FaceKey], edit: TextureEdit) -> Result<()> {
        ensure!(!faces.is_empty(), "select a face first");
        let label = format!("Align a texture of {}", self.subject_of_all(faces.iter().map(|face| face.key)));
        self.restyle(label, |restyling| {
            for group in restyling.groups(faces, edit.grouping())? {
                let extent = Extent::of(&group);
                for (face, surface) in &group {
                    let mapping = edit.mapping_for(surface, &extent);
                    let styled = restyling.solid(face.key)?;
                    styled.align(face.face, mapping.map(|mapping| surface.alignment_for(mapping)))?;
                    if edit == TextureEdit::Reset
                        && let Some(curve) = styled.face(face.face)?.curve
                    {
                        styled.set_vectors(curve, None);
                    }
                }
            }
            Ok(())
        })
    }
}
