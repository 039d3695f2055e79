use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use fearless_simd::{Level, dispatch};
use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use softbox_geometry::RotationOrder;

use crate::{Children, Hidden, NodePlace, OneForAll, Parent, Unit, changes::Changes};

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
    /// The matrix of its angles, in its order.
    #[inline(always)]
    pub fn rotation(&self) -> DMat3 {
        self.order.matrix(self.rotate)
    }

    /// T·R·S.
    #[inline(always)]
    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_mat3_translation(self.rotation().mul_diagonal_scale(self.scale), self.translate)
    }

    /// From the entity's space to its parent's, given where a pose has put it.
    #[inline(always)]
    pub fn posed_matrix(&self, place: Option<&NodePlace>) -> DAffine3 {
        match place {
            Some(&NodePlace(Some(matrix))) => matrix,
            _ => self.matrix(),
        }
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

/// Entities that were hidden or shown in this frame, and must be extracted again.
#[derive(Resource, Default)]
pub struct Flipped(pub Vec<Entity>);

/// Fewer entities than this are not worth another thread.
const BATCH: usize = 2048;

impl WorldTransform {
    #[inline(always)]
    fn under(parent: Option<&Self>, local: DAffine3, is_hidden: bool) -> Self {
        let matrix = parent.map_or(local, |parent| parent.matrix * local);
        Self { matrix, hidden: is_hidden || parent.is_some_and(|parent| parent.hidden) }
    }
}

/// A set of entities, by index.
#[derive(Default)]
pub struct Marks(Vec<bool>);

impl Marks {
    fn insert(&mut self, entity: Entity) {
        let index = entity.index_u32() as usize;
        if self.0.len() <= index {
            self.0.resize(index + 1, false);
        }
        self.0[index] = true;
    }

    fn contains(&self, entity: Entity) -> bool {
        self.0.get(entity.index_u32() as usize) == Some(&true)
    }
}

type Placed = (
    Entity,
    &'static Transform,
    Option<&'static Parent>,
    Has<Hidden>,
    &'static mut WorldTransform,
    Option<&'static NodePlace>,
);
type Branches<'w, 's> = Query<'w, 's, (Placed, &'static Children)>;

/// Updates the world transforms of what changed, and of all that is under it.
pub fn world_transforms(
    mut changes: (Changes<Transform>, Changes<Parent>, Changes<Hidden>, Changes<NodePlace>),
    mut branches: Branches,
    mut leaves: Query<Placed, Without<Children>>,
    mut flipped: ResMut<Flipped>,
    (mut changed, mut stale): (Local<Vec<Entity>>, Local<Marks>),
) {
    changed.clear();
    changes.0.add_to(&mut changed);
    changes.1.add_to(&mut changed);
    changes.2.add_to(&mut changed);
    changes.3.add_to(&mut changed);
    if changed.is_empty() {
        return;
    }
    stale.0.fill(false);
    changed.iter().for_each(|&entity| stale.insert(entity));
    update_branches(&mut branches, &changed, &mut stale, &mut flipped.0);

    // Leaves are most of a scene, and none depends on another, so threads update them where they are stored.
    // The processor's best instructions give the same results, sooner.
    let (stale, branches): (&Marks, _) = (&stale, branches.as_readonly());
    for (entities, transforms, parents, is_hidden, worlds, places) in
        leaves.contiguous_iter_mut().expect("components are stored in tables")
    {
        let (worlds, mut ticks) = ContiguousMut::bypass_change_detection_split(worlds);
        let mut updated = Vec::new();
        let batches = worlds.par_chunks_mut(BATCH).enumerate().map(|(batch, worlds)| {
            dispatch!(Level::new(), _ => {
                let (mut rows, mut flipped, mut last_parent) = (Vec::new(), Vec::new(), (None, None));
                for (row, world) in (batch * BATCH..).zip(worlds) {
                    let parent = parents.map(|parents| parents[row].0);
                    if stale.contains(entities[row]) || parent.is_some_and(|parent| stale.contains(parent)) {
                        if last_parent.0 != parent {
                            last_parent = (parent, parent.and_then(|parent| Some(branches.get(parent).ok()?.0.4)));
                        }
                        let was_hidden = world.hidden;
                        let local = transforms[row].posed_matrix(places.map(|places| &places[row]));
*world = WorldTransform::under(last_parent.1, local, is_hidden);
                        flipped.extend((world.hidden != was_hidden).then_some(entities[row]));
                        rows.push(row as u32);
                    }
                }
                (rows, flipped)
            })
        });
        batches.collect_into_vec(&mut updated);
        for (rows, more) in updated {
            for run in rows.chunk_by(|row, next| row + 1 == *next) {
                ticks.reborrow().slice(run[0]..run[0] + run.len() as u32).mark_all_as_changed();
            }
            flipped.0.extend(more);
        }
    }
}

/// Updates the entities that have children, a generation at a time, and marks them.
fn update_branches(branches: &mut Branches, changed: &[Entity], stale: &mut Marks, flipped: &mut Vec<Entity>) {
    let parent_of = |entity: &Entity| Some(branches.get(*entity).ok()?.0.2?.0);
    let mut is_branch = Marks::default();
    branches.iter().for_each(|((entity, ..), _)| is_branch.insert(entity));
    let is_topmost = |entity: &Entity| {
        is_branch.contains(*entity)
            && !std::iter::successors(parent_of(entity), parent_of).any(|above| stale.contains(above))
    };
    let mut generation: Vec<Entity> = changed.iter().copied().filter(is_topmost).collect();
    generation.sort_unstable();
    generation.dedup();
    while !generation.is_empty() {
        for &entity in &generation {
            let Ok(((_, transform, parent, is_hidden, old, place), _)) = branches.get(entity) else { continue };
            let new = WorldTransform::under(
                parent.and_then(|parent| Some(branches.get(parent.0).ok()?.0.4)),
                transform.posed_matrix(place),
                is_hidden,
            );
            flipped.extend((new.hidden != old.hidden).then_some(entity));
            branches.get_mut(entity).into_iter().for_each(|((.., mut world, _), _)| *world = new);
            stale.insert(entity);
        }
        let children = generation
            .iter()
            .filter_map(|&entity| branches.get(entity).ok())
            .flat_map(|(_, children)| children.entities());
        generation = children.copied().filter(|&child| is_branch.contains(child)).collect();
    }
}
