//! Putting entities on surfaces, and cameras at views.

use anyhow::{Context, Result};
use bevy_reflect::PartialReflect;
use foldhash::HashMap;
use glam::{DAffine3, DVec2, DVec3, UVec2};
use softbox_geometry::{Aabb, CameraFrame, Lens, RotationOrder};
use softbox_render::{Billboard, View};
use softbox_scene::{
    self as scene, AssetPath, AssetStore, Camera, ExtractedScene, Model, TexturedQuad, Transform, tidy,
};

use crate::{Key, Motion, Session};

/// A point on a surface, with the surface's unit normal.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    /// In the world.
    pub point: DVec3,
    /// It points out of the surface.
    pub normal: DVec3,
}

/// What [`Session::create`] can make.
pub enum NewEntity {
    /// It has only a name and a place.
    Empty,
    /// A solid of one cubic metre.
    Box,
    /// A box with a dynamic body.
    Crate,
    /// Where the player starts.
    Player,
    /// It walks as the player does.
    Character,
    /// A box that notices the player.
    Trigger,
    /// A character that patrols and gives chase, with a body and a route under it.
    Guard,
    /// A quad that stands on the spot.
    Wall,
    /// A quad that lies on the spot.
    Floor,
    /// A picture that lies against the surface.
    Picture(AssetPath),
    /// A picture that stands on the spot and faces the camera.
    Sprite(AssetPath),
    /// It lands on its base if it is in the library already.
    Model(AssetPath),
    /// It has this place and direction, whatever the spot.
    Camera(CameraFrame),
    /// It shines against the spot's normal.
    PunctualLight(scene::LightKind),
}

/// How far a picture floats off its surface, since at equal depth the earlier entity would hide it.
const PICTURE_GAP: f64 = 0.005;

fn transform_of(frame: &CameraFrame) -> Transform {
    let rotate = RotationOrder::default().angles_near(frame.basis(), DVec3::ZERO);
    let short = |vector: DVec3, scale: f64| tidy((vector * scale).round() / scale, DVec3::ZERO);
    Transform { translate: short(frame.eye, 1e4), rotate: short(rotate, 100.0), ..Transform::default() }
}

/// What to add to a spot for a model to stand on it. A kit piece's own origin, at its base or at the top of
/// a floor, is kept, since grids rely on it.
fn onto_base(bounds: Aabb) -> DVec3 {
    let Some(bounds) = bounds.non_empty() else { return DVec3::ZERO };
    let near = bounds.size().max_element() * 0.1;
    let is_inside = bounds.min.cmple(DVec3::splat(near)) & bounds.max.cmpge(DVec3::splat(-near));
    let sideways = if is_inside.x && is_inside.z { DVec3::ZERO } else { -bounds.centre() };
    (sideways.with_y(if bounds.min.y.abs().min(bounds.max.y.abs()) < near { 0.0 } else { -bounds.min.y }) * 1e4).round()
        / 1e4
}

impl Session {
    /// Adds an entity at a spot, in the current layer or the entered group, and selects it.
    pub fn create(&mut self, new: NewEntity, spot: Spot) -> Result<()> {
        let at = |point: DVec3| Transform { translate: tidy(point, DVec3::ZERO), ..Transform::default() };
        let quad = |[corner, across, down]: [[f64; 3]; 3]| {
            Box::new(TexturedQuad {
                corner: corner.into(),
                across: across.into(),
                down: down.into(),
                ..Default::default()
            })
        };
        let is_loose = matches!(new, NewEntity::Crate);
        let (name, transform, component): (String, _, Option<Box<dyn PartialReflect>>) = match new {
            NewEntity::Empty => ("Entity".into(), at(spot.point), None),
            NewEntity::Box => ("Box".into(), at(spot.point), Some(Box::new(scene::Solid::default()))),
            NewEntity::Crate => (
                "Crate".into(),
                at(spot.point),
                Some(Box::new(scene::Solid { material: "orange".into(), ..Default::default() })),
            ),
            NewEntity::PunctualLight(kind) => {
                let frame = CameraFrame::looking_along(spot.point, -spot.normal);
                let transform = if kind == scene::LightKind::Spot { transform_of(&frame) } else { at(frame.eye) };
                (
                    "Light".into(),
                    transform,
                    Some(Box::new(scene::Light { kind, range: Some(10.0), shadows: true, ..Default::default() })),
                )
            }
            NewEntity::Player => ("Player".into(), at(spot.point), Some(Box::new(scene::Player::default()))),
            NewEntity::Character => ("Character".into(), at(spot.point), Some(Box::new(scene::Character::default()))),
            NewEntity::Trigger => ("Trigger".into(), at(spot.point), Some(Box::new(scene::Trigger::default()))),
            NewEntity::Guard => return self.create_guard(&at(spot.point)),
            NewEntity::Wall => {
                ("Wall".into(), at(spot.point), Some(quad([[-2., 3., 0.], [4., 0., 0.], [0., -3., 0.]])))
            }
            NewEntity::Floor => {
                ("Floor".into(), at(spot.point), Some(quad([[-2., 0., -2.], [4., 0., 0.], [0., 0., 4.]])))
            }
            NewEntity::Picture(texture) => {
                let frame = CameraFrame::looking_along(spot.point + spot.normal * PICTURE_GAP, -spot.normal);
                (
                    texture.stem().into(),
                    transform_of(&frame),
                    Some(Box::new(TexturedQuad { texture, ..Default::default() })),
                )
            }
            NewEntity::Sprite(texture) => {
                let (corner, billboard) = (DVec3::new(-0.5, 1.0, 0.0), Billboard::Upright);
                (
                    texture.stem().into(),
                    at(spot.point),
                    Some(Box::new(TexturedQuad { texture, corner, billboard, ..Default::default() })),
                )
            }
            NewEntity::Model(path) => {
                let model = self.document.world.resource::<AssetStore>().model(&path);
                let offset = model.map_or(DVec3::ZERO, |model| onto_base(model.bounds()));
                (path.stem().into(), at(spot.point + offset), Some(Box::new(Model { path })))
            }
            NewEntity::Camera(frame) => ("Camera".into(), transform_of(&frame), Some(Box::new(Camera::default()))),
        };
        self.edit(format!("Create {name}"), |transaction| {
            let (_, mut entity) = transaction.new_entity_at_home(&name, &transform, component.as_deref())?;
            entity.put(&["body"], is_loose.then(|| toml_edit::InlineTable::new().into()));
            Ok(Some(vec![transaction.add(entity, None)]))
        })
    }

    fn create_guard(&mut self, transform: &Transform) -> Result<()> {
        const POINTS: [DVec3; 3] = [DVec3::new(0.0, 0.0, -3.0), DVec3::new(3.0, 0.0, 1.0), DVec3::new(-3.0, 0.0, 1.0)];
        let character = scene::Character::default();
        let size = DVec3::new(character.radius * 2.0, character.height, character.radius * 2.0);
        let body =
            scene::Solid { shape: scene::SolidShape::Cylinder, size, material: "red".into(), ..Default::default() };
        self.edit("Create Guard".into(), |transaction| {
            let (id, mut guard) = transaction.new_entity_at_home("Guard", transform, Some(&character))?;
            let (_, body) = transaction.new_entity("Body", Some(&id), &Transform::default(), Some(&body));
            let (route_id, route) = transaction.new_entity("Route", Some(&id), &Transform::default(), None);
            guard.set(&["patrol", "route"], route_id.as_str().into());
            guard.set(&["chase"], toml_edit::InlineTable::new().into());
            let guard = transaction.add(guard, None);
            transaction.add(body, None);
            transaction.add(route, None);
            for translate in POINTS {
                let place = Transform { translate, ..Transform::default() };
                let (_, point) = transaction.new_entity("Point", Some(&route_id), &place, None);
                transaction.add(point, None);
            }
            Ok(Some(vec![guard]))
        })
    }

    /// Gives an entity this place and direction in the world, and keeps its scale.
    pub fn move_to_frame(&mut self, key: Key, frame: &CameraFrame) -> Result<()> {
        let old: Transform = *self.document.get(key).context("the entity is gone")?;
        let to_parent: DAffine3 = self.world_matrix(self.document.parent(key)).inverse();
        let (new, _) = transform_of(frame).carried_over(&to_parent);
        let rotate = tidy(old.order.angles_near(new.rotation(), old.rotate), old.rotate);
        self.edit(format!("Move {} to the view", self.document.label(key)), |transaction| {
            transaction.set_transform(key, &Transform { translate: new.translate, rotate, ..old }).map(|()| None)
        })
    }

    /// Lowers each selected entity, or lifts it, until it rests on what is below its middle, or else at `ground`.
    pub fn drop_to_floor(&mut self, ground: f64) -> Result<()> {
        let (ignored, mut falls) = (self.with_descendants(), HashMap::default());
        let ignored = [ignored, scene::ghosts(&mut self.document.world)].concat();
        let among = scene::all_but(&self.document.world, &ignored);
        for key in self.movable() {
            let origin = self.world_matrix(Some(key)).translation;
            let entities = scene::descendants(&self.document.world, self.document.entity(key));
            let world = &mut self.document.world;
            let bounds: Aabb = entities.into_iter().map(|entity| scene::bounds_of(world, entity)).collect();
            let bounds = bounds.non_empty().unwrap_or(Aabb::around([origin]));
            let (top, reach) = (bounds.centre().y + 1e-3, bounds.size() * 0.4);
            let far = (top - world.resource::<ExtractedScene>().0.bounds().min.y).max(0.0) + 1.0;
            let probes = [DVec2::ZERO, DVec2::ONE, -DVec2::ONE, DVec2::new(1.0, -1.0), DVec2::new(-1.0, 1.0)];
            let heights = probes.into_iter().filter_map(|probe| {
                let eye = (bounds.centre() + reach * DVec3::new(probe.x, 0.0, probe.y)).with_y(top);
                let lens = Lens::Orthographic { height: bounds.radius().max(0.01) * 0.02, near: 0.0, far };
                let view = View::through(CameraFrame::looking_along(eye, DVec3::NEG_Y), lens, UVec2::ONE);
                scene::pick(world, &view, UVec2::ZERO, None, &among).map(|(_, hit)| hit.point.y)
            });
            falls.insert(key, crate::snap(heights.reduce(f64::max).unwrap_or(ground) - bounds.min.y, 1e-4));
        }
        self.release_each("Drop", &self.grab(), |key| Motion::Move(DVec3::Y * falls[&key]))
    }
}
