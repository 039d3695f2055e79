//! The probed pixel, and the corners of an entity's triangles.

use glam::{DVec3, UVec2};
use softbox_document::Key;
use softbox_render::{Probe, Shape};
use softbox_scene as scene;

use super::Context;

impl Context<'_> {
    pub(crate) fn probed_pixel(&mut self) -> Option<(UVec2, Probe)> {
        let probed = self.shared.probed.as_mut()?;
        let world = &mut self.session.document.world;
        let viewport = self.views.panes[probed.pane].viewport?;
        let serial = scene::Viewport::of(world, viewport).serial();
        probed.found.take_if(|(known, _)| *known != serial);
        let (_, probe) = probed.found.get_or_insert_with(|| (serial, scene::probe(world, viewport, probed.pixel)));
        Some((probed.pixel, probe.clone()?))
    }

    pub(crate) fn shapes_of(&self, key: Key) -> Vec<Shape> {
        let document = &self.session.document;
        document.entity(key).into_iter().flat_map(|entity| scene::posed_shapes_of(&document.world, entity)).collect()
    }

    /// Each in the entity's space, and in the world.
    pub(crate) fn corners<'a>(&self, key: Key, shapes: &'a [Shape]) -> impl Iterator<Item = [DVec3; 2]> + use<'a> {
        let world = self.session.world_matrix(Some(key));
        let camera = *self.views.active().view.frame();
        shapes.iter().flat_map(move |shape| {
            let matrix = shape.matrix_for(&world, &camera);
            shape.vertices(Default::default()).map(move |local| [local, matrix.transform_point3(local)])
        })
    }
}
