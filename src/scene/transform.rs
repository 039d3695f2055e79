use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;

use super::{Children, Hidden, OneForAll, Parent, Unit, changes::Changes};
use crate::geometry::RotationOrder;

/// Where an entity is, relative to its parent.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[component(summary_tick)]
#[require(WorldTransform)]
pub struct Transform {
    /// The position in the parent's space.
    #[reflect(@Unit::Metres)]
    pub translate: DVec3,
    /// Angles about X, Y and Z.
    #[reflect(@Unit::Degrees)]
    pub rotate: DVec3,
    /// Stretches along the entity's own axes. A negative value mirrors.
    #[reflect(@OneForAll)]
    pub scale: DVec3,
    /// The order in which the rotations are multiplied: "yxz" is Ry·Rx·Rz.
    pub order: RotationOrder,
}

impl Default for Transform {
    fn default() -> Self {
        Self { translate: DVec3::ZERO, rotate: DVec3::ZERO, scale: DVec3::ONE, order: RotationOrder::default() }
    }
}

impl Transform {
    pub fn rotation(&self) -> DMat3 {
        self.order.matrix(self.rotate)
    }

    /// T·R·S.
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_mat3_translation(self.rotation().mul_diagonal_scale(self.scale), self.translate)
    }

    /// The transform that keeps an entity in place when `change` takes its old parent's space to its new one's,
    /// and whether that is exact. It is not where it would take shear.
    pub fn carried_over(&self, change: &DAffine3) -> (Self, bool) {
        let axes = change.matrix3 * self.rotation();
        let mut stretch = DVec3::from([0, 1, 2].map(|axis| axes.col(axis).length()));
        stretch.x *= axes.determinant().signum();
        let skewed = axes.mul_diagonal_scale(stretch.recip());
        let z = skewed.z_axis.normalize_or(DVec3::Z);
        let x = skewed.y_axis.cross(z).normalize_or(z.any_orthonormal_vector());
        let rotation = DMat3::from_cols(x, z.cross(x), z);
        let carried = Self {
            translate: tidy(change.transform_point3(self.translate), self.translate),
            rotate: tidy(self.order.angles_near(rotation, self.rotate), self.rotate),
            scale: tidy(self.scale * stretch, self.scale),
            order: self.order,
        };
        (carried, rotation.abs_diff_eq(skewed, 1e-5))
    }
}

/// `new` without the noise of arithmetic, so that it is written short. What did not move stays exactly as it was.
pub fn tidy(new: DVec3, old: DVec3) -> DVec3 {
    let short = new.map(|value| {
        let scale = if value.abs() < 0.01 { 1e9 } else { 1e6 };
        (value * scale).round() / scale + 0.0
    });
    DVec3::select((new - old).abs().cmplt(DVec3::splat(1e-9)) | !new.abs().cmple(DVec3::splat(1e15)), old, short)
}

/// What an entity gets from its own transform and those above it. It is derived, and never saved.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(summary_tick)]
pub struct WorldTransform {
    /// A general affine matrix: a turned child of an unevenly scaled parent is sheared.
    pub matrix: DAffine3,
    /// Whether it or anything above it is hidden.
    pub hidden: bool,
}

/// Entities whose `WorldTransform::hidden` flipped in this frame.
#[derive(Resource, Default)]
pub struct Flipped(pub Vec<Entity>);

/// Fewer entities than this are not worth another thread.
const BATCH: usize = 2048;

type Authored = (&'static Transform, Option<&'static Parent>, Option<&'static Children>, Has<Hidden>);

/// Updates the world transforms of what changed and all that is under it, one generation at a time.
pub fn world_transforms(
    mut changes: (Changes<Transform>, Changes<Parent>, Changes<Hidden>),
    locals: Query<Authored>,
    mut worlds: Query<&mut WorldTransform>,
    mut flipped: ResMut<Flipped>,
    mut is_changed: Local<Vec<bool>>,
) {
    let mut changed = Vec::new();
    changes.0.add_to(&mut changed);
    changes.1.add_to(&mut changed);
    changes.2.add_to(&mut changed);
    changed.retain(|&entity| {
        let index = entity.index_u32() as usize;
        if is_changed.len() <= index {
            is_changed.resize(index + 1, false);
        }
        locals.contains(entity) && !std::mem::replace(&mut is_changed[index], true)
    });

    let parent_of = |entity: &Entity| Some(locals.get(*entity).ok()?.1?.0);
    let marks: &[bool] = &is_changed;
    let is_topmost = |entity: &&Entity| {
        !std::iter::successors(parent_of(entity), parent_of)
            .any(|above| marks.get(above.index_u32() as usize) == Some(&true))
    };
    let mut generation: Vec<Entity> = changed.par_iter().with_min_len(BATCH).filter(is_topmost).copied().collect();
    changed.iter().for_each(|entity| is_changed[entity.index_u32() as usize] = false);

    while !generation.is_empty() {
        let mut next = Vec::new();
        // In parts, so that the results are still in cache when they are written.
        for part in generation.chunks(BATCH * 8) {
            let placed: Vec<_> = (part.par_iter().with_min_len(BATCH))
                .map(|&entity| {
                    let (transform, parent, children, hidden) = locals.get(entity).ok()?;
                    let above = parent.and_then(|parent| worlds.get(parent.0).ok());
                    let matrix = above.map_or_else(|| transform.matrix(), |above| above.matrix * transform.matrix());
                    Some((
                        WorldTransform { matrix, hidden: hidden || above.is_some_and(|above| above.hidden) },
                        children,
                    ))
                })
                .collect();
            for (&entity, placed) in part.iter().zip(&placed) {
                let (Some((placed, children)), Ok(mut world)) = (placed, worlds.get_mut(entity)) else { continue };
                if world.hidden != placed.hidden {
                    flipped.0.push(entity);
                }
                *world = *placed;
                next.extend(children.map_or(&[][..], Children::entities));
            }
        }
        generation = next;
    }
}
