//! Frustum culling of whole objects, sixteen boxes at a time.

use fearless_simd::dispatch;
use softbox_geometry::Frustum;

use crate::{
    ObjectId, RenderScene, SimdLevel,
    scene::bvh::{Bvh, Origin},
    simd::lanes::*,
};

/// Which lanes of which nodes of a tree were dropped. Nodes that culling never reached drop nothing themselves.
#[derive(Clone, Default)]
pub struct Dropped(Vec<Vec<u16>>);

impl Dropped {
    #[inline(always)]
    pub fn lanes(&self, height: usize, index: usize) -> u16 {
        self.0.get(height - 1).and_then(|level| level.get(index)).copied().unwrap_or(0)
    }

    fn includes(&self, mut item: usize) -> bool {
        (1..=self.0.len()).any(|height| {
            let lane = item % LANES;
            item /= LANES;
            self.lanes(height, item) >> lane & 1 != 0
        })
    }

    fn add(&mut self, item: usize) {
        self.0.resize(self.0.len().max(1), Vec::new());
        let leaves = &mut self.0[0];
        leaves.resize(leaves.len().max(item / LANES + 1), 0);
        leaves[item / LANES] |= 1 << (item % LANES);
    }

    /// Returns how many items are kept.
    fn cull(&mut self, tree: &Bvh, frustum: &Frustum, simd: SimdLevel) -> usize {
        self.0.resize(tree.height(), Vec::new());
        for (dropped, nodes) in self.0.iter_mut().zip(&tree.levels) {
            dropped.clear();
            dropped.resize(nodes.len(), 0);
        }
        dispatch!(simd.level, s => self.descend(s, tree, frustum))
    }

    #[inline(always)]
    fn descend<S: Simd>(&mut self, s: S, tree: &Bvh, frustum: &Frustum) -> usize {
        let (origin, planes) = (Origin::new(frustum.origin), frustum.planes.map(|plane| plane.as_vec4()));
        let mut pending = Vec::from_iter(tree.root().map(|_| (tree.height(), 0)));
        let mut kept = 0;
        while let Some((height, index)) = pending.pop() {
            let node = tree.node(height, index);
            let [centre, half_size] = node.boxes(s, origin);
            let (mut outside, mut crossing) = (0, 0);
            for plane in planes {
                let (distance, reach) = (row_times_point(plane, centre), row_times_direction(plane.abs(), half_size));
                outside |= bits(distance.simd_lt(-reach));
                crossing |= bits(distance.simd_lt(reach));
            }
            self.0[height - 1][index] = outside;
            if height == 1 {
                kept += (node.occupied & !outside).count_ones() as usize;
                continue;
            }
            for lane in ones(node.occupied & !outside) {
                if crossing >> lane & 1 != 0 {
                    pending.push((height - 1, index * LANES + lane));
                } else {
                    kept += tree.node(height - 1, index * LANES + lane).items as usize;
                }
            }
        }
        kept
    }
}

/// What one view keeps of a render scene, until the render scene's next commit. The default keeps everything.
#[derive(Clone, Default)]
pub struct Visible {
    pub(crate) quads: Dropped,
    pub(crate) models: Dropped,
    /// Numbers of objects.
    pub kept: usize,
    /// How many objects the frustum dropped.
    pub culled: usize,
}

impl Visible {
    /// Drops each object whose box lies wholly outside one of the planes.
    pub fn cull(&mut self, render_scene: &RenderScene, frustum: &Frustum, simd: SimdLevel) {
        self.kept = self.quads.cull(&render_scene.quads.tree, frustum, simd)
            + self.models.cull(&render_scene.models.tree, frustum, simd);
        self.culled = render_scene.object_count() - self.kept;
    }

    /// Drops an object wherever it is, as picking needs in order to look past it.
    pub fn leave_out(&mut self, render_scene: &RenderScene, id: ObjectId) {
        render_scene.quads.slot(id).into_iter().for_each(|slot| self.quads.add(slot));
        render_scene.models.slot(id).into_iter().for_each(|slot| self.models.add(slot));
    }

    /// Whether the frustum dropped this object.
    pub fn is_culled(&self, render_scene: &RenderScene, id: ObjectId) -> bool {
        render_scene.quads.slot(id).is_some_and(|slot| self.quads.includes(slot))
            || render_scene.models.slot(id).is_some_and(|slot| self.models.includes(slot))
    }
}
