//! Finds what a script has set that could have no effect.
//!
//! These faults depend on several fields, which a script may set in any order. So they are looked for once its
//! callback has returned, and reported with the line that set the field.

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use glam::DVec3;
use softbox_assets::entities::LazyNameIndex;
use softbox_formats::suggestion;
use softbox_scene::{
    Animator, Body, BodyKind, Door, Mover, Removed, Solid, SolidShape, Teleport, TexturedQuad, Trigger,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Shape,
    Size,
    Points,
    Texture,
    Target,
    Destination,
    Velocity,
    Clip,
}

impl Check {
    /// Those that a change to a component calls for. `old` is the default if the component is new.
    pub fn after_change(old: &dyn Reflect, new: &dyn Reflect) -> Vec<Self> {
        let mut checks = Vec::new();
        if let (Some(old), Some(new)) = (old.downcast_ref::<Solid>(), new.downcast_ref::<Solid>()) {
            if old.shape != new.shape || old.points != new.points || old.faces != new.faces {
                checks.push(Self::Shape);
            }
            if old.size != new.size {
                checks.push(Self::Size);
            }
            if old.points != new.points {
                checks.push(Self::Points);
            }
        } else if let (Some(old), Some(new)) = (old.downcast_ref::<TexturedQuad>(), new.downcast_ref::<TexturedQuad>())
        {
            if old.texture != new.texture && !new.texture.is_empty() {
                checks.push(Self::Texture);
            }
        } else if let (Some(old), Some(new)) = (old.downcast_ref::<Trigger>(), new.downcast_ref::<Trigger>()) {
            if old.target != new.target {
                checks.push(Self::Target);
            }
        } else if let (Some(old), Some(new)) = (old.downcast_ref::<Body>(), new.downcast_ref::<Body>()) {
            if old.velocity != new.velocity && new.velocity != DVec3::ZERO {
                checks.push(Self::Velocity);
            }
        } else if let (Some(old), Some(new)) = (old.downcast_ref::<Animator>(), new.downcast_ref::<Animator>()) {
            if old.clip != new.clip || old.clips_from != new.clips_from || new.clip.is_empty() {
                checks.push(Self::Clip);
            }
        } else if new.is::<softbox_scene::Model>() {
            checks.push(Self::Clip);
        } else if new.is::<Teleport>() {
            checks.push(Self::Destination);
        }
        checks
    }

    /// What is wrong with the entity now, if anything.
    pub fn fault(self, world: &mut World, entity: Entity) -> Option<String> {
        if world.get::<Removed>(entity).is_some() {
            return None;
        }
        let unknown =
            |field: &str, name: &str| format!("`{field}` leads nowhere: no entity has the id or name `{name}`");
        match self {
            Self::Shape => fault_in_shape(world.get(entity)?),
            Self::Size => (world.get::<Solid>(entity)?.shape == SolidShape::Convex)
                .then(|| "a convex solid has no `size`: set its `points` or `transform.scale`".into()),
            Self::Points => {
                let solid = world.get::<Solid>(entity)?;
                (solid.shape != SolidShape::Convex && !solid.points.is_empty())
                    .then(|| "`points` are only for a convex solid: set `shape` to \"convex\"".into())
            }
            Self::Texture => (!world.get::<TexturedQuad>(entity)?.material.is_empty())
                .then(|| "the quad's `material` takes the place of its `texture`: set `material` to \"\"".into()),
            Self::Target => {
                let name = &world.get::<Trigger>(entity)?.target.clone();
                match LazyNameIndex::nearest(world, entity, name) {
                    _ if name.is_empty() => None,
                    None => Some(unknown("target", name)),
                    Some(target) if can_be_activated(world, target) => None,
                    Some(target) if target != entity && world.get::<softbox_scene::Camera>(target).is_some() => None,
                    Some(_) => Some(format!("`target` can do nothing: `{name}` has no door or mover")),
                }
            }
            Self::Velocity => (world.get::<Body>(entity)?.kind != BodyKind::Dynamic)
                .then(|| "only a dynamic body has a `velocity`: move this one by its `position`".into()),
            Self::Clip => super::animation::fault_in(world, entity, world.get(entity)?),
            Self::Destination => {
                let name = &world.get::<Teleport>(entity)?.to.clone();
                LazyNameIndex::nearest(world, entity, name).is_none().then(|| unknown("to", name))
            }
        }
    }
}

pub fn can_be_activated(world: &World, entity: Entity) -> bool {
    world.get::<Door>(entity).is_some() || world.get::<Mover>(entity).is_some()
}

fn fault_in_shape(solid: &Solid) -> Option<String> {
    let shape = match solid.polyhedron() {
        Ok(shape) => shape,
        Err(error) => return Some(error.to_string()),
    };
    let faces = shape.faces.iter().flat_map(|face| [Some(face.name.as_str()), face.curve]).flatten();
    for (name, style) in &solid.faces {
        if faces.clone().all(|known| known != name) {
            let help = suggestion(name, faces).map(|help| format!(": {help}")).unwrap_or_default();
            return Some(format!("this solid has no face `{name}`{help}"));
        }
        if let (Some(across), Some(down)) = (style.across, style.down)
            && across.cross(down) == DVec3::ZERO
        {
            return Some(format!("`across` and `down` of the face `{name}` must not be parallel"));
        }
    }
    None
}
