mod smoothing;
mod wrapping;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use bevy_ecs::component::Component;
use bevy_reflect::Reflect;
use glam::{DAffine3, DVec2, DVec3};
use softbox_geometry::{Alignment, Face, MAX_POINTS, Polyhedron, RotationOrder};

pub(crate) use self::smoothing::SmoothCurve;
use crate::{Limits, MaterialName, OneForAll, OnlyFor, Transform, Unit, WhenSet, Whole};

/// The form of a solid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect, serde::Serialize, serde::Deserialize)]
pub enum SolidShape {
    /// A cuboid.
    #[default]
    Box,
    /// A wedge that rises toward −Z.
    Ramp,
    /// Steps that rise toward −Z.
    Stairs,
    /// An upright cylinder.
    Cylinder,
    /// A cone with its tip at the top.
    Cone,
    /// An ellipsoid.
    Sphere,
    /// A block with a round-topped way through it along Z.
    Arch,
    /// The convex hull of its points.
    Convex,
}

/// A block of a level. It stands on its origin, and a ramp or stairs rise toward −Z.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[component(summary_tick)]
#[require(Transform)]
pub struct Solid {
    /// "convex" is given by its points, and the others by their size.
    pub shape: SolidShape,
    /// Width, height and depth.
    #[reflect(@Unit::Metres, @OneForAll, @Self::SIZE_LIMITS, @OnlyFor("shape", "Box Ramp Stairs Cylinder Cone Sphere Arch"))]
    pub size: DVec3,
    /// Left out, there are enough for none to be higher than 0.2 m.
    #[reflect(@Whole, @Limits(1.0, MAX_STEPS), @WhenSet(8.0_f64), @OnlyFor("shape", "Stairs"))]
    pub steps: Option<f64>,
    /// How many flat facets make up a whole circle.
    #[reflect(@Whole, @Limits(3.0, 128.0), @OnlyFor("shape", "Cylinder Cone Sphere Arch"))]
    pub sides: f64,
    /// Whether its curve is shaded as round. Left out, it is with more than 8 sides, so that a hexagon stays a prism.
    #[reflect(@WhenSet(false), @OnlyFor("shape", "Cylinder Cone Sphere Arch"))]
    pub smooth: Option<bool>,
    /// Of an arch's piers and crown.
    #[reflect(@Unit::Metres, @Self::SIZE_LIMITS, @OnlyFor("shape", "Arch"))]
    pub thickness: f64,
    /// The solid is the smallest convex one round these.
    #[reflect(@Unit::Metres, @OnlyFor("shape", "Convex"))]
    pub points: Vec<DVec3>,
    /// A cutter is not drawn. It carves its parent and its siblings.
    pub cut: bool,
    /// A cutter that names any of these carves its parent and the solids that share one, in place of its siblings.
    pub cut_sets: Vec<String>,
    /// One of the scene's materials, or the colour of a prototype grid.
    #[reflect(@MaterialName)]
    pub material: String,
    /// The faces that differ, by name.
    #[reflect(@WhenSet(FaceStyle::default()))]
    pub faces: BTreeMap<String, FaceStyle>,
    /// Textures line up with the world's grid. With this they move with the solid, and lie as if it stood here.
    #[reflect(@WhenSet(TextureLock::default()))]
    pub texture_lock: Option<TextureLock>,
    /// The texture is wrapped round the curve, and moves with the solid. Otherwise it is projected along the axes.
    #[reflect(@OnlyFor("shape", "Cylinder Cone Arch"))]
    pub wrap: bool,
}

const MAX_STEPS: f64 = 500.0;

/// P, M and N are in the solid's own space.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
pub struct FaceStyle {
    /// Left out, it is the solid's.
    #[reflect(@MaterialName)]
    pub material: String,
    /// P: where the texture's top left corner is.
    #[reflect(@Unit::Metres, @WhenSet(DVec3::ZERO))]
    pub corner: Option<DVec3>,
    /// M: the top edge of one repeat.
    #[reflect(@Unit::Metres, @WhenSet(DVec3::X))]
    pub across: Option<DVec3>,
    /// N: the left edge of one repeat.
    #[reflect(@Unit::Metres, @WhenSet(DVec3::NEG_Y))]
    pub down: Option<DVec3>,
}

/// Where a solid is taken to stand when its textures are laid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub struct TextureLock {
    /// Where its origin is.
    #[reflect(@Unit::Metres)]
    pub translate: DVec3,
    /// How it is turned.
    #[reflect(@Unit::Degrees)]
    pub rotate: DVec3,
}

impl Default for Solid {
    fn default() -> Self {
        let (shape, steps, points, cut, material, faces, texture_lock) = Default::default();
        Self {
            shape,
            size: DVec3::ONE,
            steps,
            sides: 24.0,
            smooth: None,
            thickness: 0.25,
            points,
            cut,
            cut_sets: Vec::new(),
            material,
            faces,
            texture_lock,
            wrap: false,
        }
    }
}

impl FaceStyle {
    /// P, M and N.
    pub(crate) fn vectors(&self) -> [Option<DVec3>; 3] {
        [self.corner, self.across, self.down]
    }

    /// Whether it has any plane vector of its own.
    pub fn is_aligned(&self) -> bool {
        self.vectors() != [None; 3]
    }
}

impl TextureLock {
    /// The one that leaves the textures of a solid with this world matrix where they are.
    pub fn at(world: &DAffine3) -> Self {
        let (Transform { translate, rotate, .. }, _) = Transform::default().carried_over(world);
        Self { translate, rotate }
    }

    /// Where the solid is taken to stand. It keeps its scale, so that textures are not stretched.
    pub fn matrix(&self, world: &DAffine3) -> DAffine3 {
        let scale = Transform::default().carried_over(world).0.scale;
        Transform { translate: self.translate, rotate: self.rotate, scale, order: RotationOrder::default() }.matrix()
    }
}

impl Solid {
    /// In metres, each way.
    pub const SIZE_LIMITS: Limits = Limits(1e-3, 1e6);

    /// Takes the shape of a hull: as a box, if it `may_be_box` and is one. Returns where its origin then is.
    pub fn take_shape(&mut self, hull: Polyhedron, may_be_box: bool) -> DVec3 {
        let (bounds, is_square) = (hull.bounds(), |face: &Face| face.plane.normal.abs().max_element() > 1.0 - 1e-11);
        let is_box = may_be_box && hull.faces.len() == 6 && hull.faces.iter().all(is_square);
        self.wrap = false;
        (self.shape, self.size, self.points) = match is_box {
            true => (SolidShape::Box, crate::tidy(bounds.size(), self.size), Vec::new()),
            false => (SolidShape::Convex, Self::default().size, hull.points),
        };
        if is_box { bounds.centre().with_y(bounds.min.y) } else { DVec3::ZERO }
    }

    pub(crate) fn has_valid_size(&self) -> bool {
        let Limits(least, most) = Self::SIZE_LIMITS;
        self.size.min_element() >= least && self.size.max_element() <= most
    }

    pub(crate) fn step_count(&self) -> usize {
        self.steps.unwrap_or((self.size.y / 0.2 - 1e-6).ceil().clamp(1.0, MAX_STEPS)) as usize
    }

    /// Before carving, and without making the shape.
    pub fn rough_triangle_count(&self) -> usize {
        let sides = self.sides as usize;
        match self.shape {
            SolidShape::Box | SolidShape::Ramp => 12,
            SolidShape::Stairs => self.step_count() * 8,
            SolidShape::Cylinder | SolidShape::Cone | SolidShape::Arch => sides * 4,
            SolidShape::Sphere => sides * sides,
            SolidShape::Convex => self.points.len() * 2,
        }
    }

    /// Its shape before carving, or why it has none.
    pub fn polyhedron(&self) -> Result<Polyhedron> {
        let (size, sides, Limits(least, most)) = (self.size, self.sides as usize, Self::SIZE_LIMITS);

        ensure!(self.has_valid_size(), "a solid must be from {least} to {most} m each way");
        Ok(match self.shape {
            SolidShape::Box => Polyhedron::cuboid(size),
            SolidShape::Ramp => Polyhedron::ramp(size),
            SolidShape::Stairs => Polyhedron::stairs(size, self.step_count()),
            SolidShape::Cylinder => Polyhedron::cylinder(size, sides),
            SolidShape::Cone => Polyhedron::cone(size, sides),
            SolidShape::Sphere => Polyhedron::sphere(size, sides),
            SolidShape::Arch => Polyhedron::arch(size, self.thickness, sides),
            SolidShape::Convex => {
                ensure!(self.points.len() <= MAX_POINTS, "a convex solid can have at most {MAX_POINTS} points");
                Polyhedron::hull(&self.points)
                    .context("a convex solid needs four `points` that are not in one plane")?
            }
        })
    }

    /// Its own entry, and then that of the curve that it is part of.
    fn styles_of<'a>(&'a self, face: &'a Face) -> impl Iterator<Item = &'a FaceStyle> {
        [Some(face.name.as_str()), face.curve].into_iter().flatten().filter_map(|name| self.faces.get(name))
    }

    /// A cutter that names no material has none: the sides of its holes have that of the carved solid.
    pub fn has_own_material(&self) -> bool {
        !self.cut || !self.material.is_empty()
    }

    /// Empty for the default.
    pub fn material_of<'a>(&'a self, face: &'a Face) -> &'a str {
        self.styles_of(face).map(|style| &style.material).find(|name| !name.is_empty()).unwrap_or(&self.material)
    }

    /// Whether a face's texture follows the solid in any way, rather than being fixed in the world.
    pub(crate) fn is_texture_attached(&self, face: &Face) -> bool {
        self.texture_lock.is_some() || self.is_wrapped(face) || self.is_aligned(face)
    }

    /// Whether a face, or the curve that it is part of, has plane vectors of its own.
    pub fn is_aligned(&self, face: &Face) -> bool {
        self.styles_of(face).any(FaceStyle::is_aligned)
    }

    /// Whether [`Self::is_texture_attached`] may hold for any face.
    pub(crate) fn has_attached_textures(&self) -> bool {
        let is_wrapped = self.wrap && self.shape.can_wrap();
        self.texture_lock.is_some() || is_wrapped || self.faces.values().any(FaceStyle::is_aligned)
    }

    /// Whether a face may take some of its P, M and N from the solid, and the others from the world.
    pub(crate) fn has_half_attached_textures(&self) -> bool {
        let is_half_aligned = |style: &FaceStyle| style.is_aligned() && style.vectors().contains(&None);
        self.texture_lock.is_none() && self.faces.values().any(is_half_aligned)
    }

    /// Where a face's texture would lie in the world if the face had no plane vectors of its own.
    pub fn usual_alignment_of(&self, face: &Face, world: &DAffine3, size: DVec2, is_reversed: bool) -> Alignment {
        let outward = if is_reversed { -1.0 } else { 1.0 };
        if self.is_wrapped(face)
            && let Some(wrapped) = self.wrapped_alignment(face, world, size, outward)
        {
            return wrapped;
        }
        let stands = self.texture_lock.map(|lock| lock.matrix(world));
        let normal = face.plane.transformed(stands.as_ref().unwrap_or(world)).normal * outward;
        let usual = match face.curve {
            Some(_) => Alignment::upright_on_curve(normal, size),
            None => Alignment::upright(normal, size),
        };
        stands.map_or(usual, |stands| usual.transformed(&(world * stands.inverse())))
    }

    /// Where a face's texture lies in the world. `is_reversed` is for a cutter's face, which is seen from inside.
    pub fn alignment_of(&self, face: &Face, world: &DAffine3, size: DVec2, is_reversed: bool) -> Alignment {
        let usual = self.usual_alignment_of(face, world, size, is_reversed);
        let own = |pick: fn(&FaceStyle) -> Option<DVec3>| self.styles_of(face).find_map(pick);
        Alignment {
            corner: own(|style| style.corner).map_or(usual.corner, |corner| world.transform_point3(corner)),
            across: own(|style| style.across).map_or(usual.across, |edge| world.matrix3 * edge),
            down: own(|style| style.down).map_or(usual.down, |edge| world.matrix3 * edge),
        }
    }

    /// Each with the name of its face, unless it is the whole solid's.
    pub fn material_names(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        let of_faces = self.faces.iter().map(|(face, style)| (Some(face.as_str()), style.material.as_str()));
        std::iter::once((None, self.material.as_str())).chain(of_faces).filter(|(_, name)| !name.is_empty())
    }
}
