//! A figure to judge sizes by. It is no part of the scene.

use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine3, DVec3, Vec4};
use softbox_geometry::Polyhedron;
use softbox_render::{Material, Mesh, Model, Part, Surface};
use softbox_scene::{ModelPiece, Transform};

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    tool::{Tool, hint_with_escape},
    view::{Phase, PointerEvent},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<FigureTool>(
        ActionSpec::infallible("figure", "Figure for scale", toggle_figure)
            .in_menu(MenuPlace::new("Build", 5, 1))
            .checked_when(|context| context.views.figure.is_some()),
    );
}

#[derive(Default)]
struct FigureTool;

impl Tool for FigureTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let spot = context.spot_at(event.position);
        let facing = context.active_pane().frame.n;
        let translate = spot.point + spot.normal.with_y(0.0) * 0.3;
        if let Some(mut transform) =
            context.views.figure.and_then(|figure| context.session.document.world.get_mut::<Transform>(figure))
        {
            *transform = Transform {
                translate,
                rotate: DVec3::Y * libm::atan2(facing.x, facing.z).to_degrees(),
                ..Transform::default()
            };
        }
        if event.phase == Phase::Release {
            context.take_tool(None);
        }
        Ok(())
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_escape("Click to leave the figure there")
    }
}

/// A person who is 1.8 m tall.
fn figure() -> Model {
    let limb = |x: f64, y: f64, size: [f64; 3]| (Polyhedron::cuboid(size.into()), DVec3::new(x, y, 0.0));
    let pair = |x: f64, y: f64, size: [f64; 3]| [limb(-x, y, size), limb(x, y, size)];
    let trunk =
        [limb(0.0, 0.86, [0.38, 0.64, 0.22]), (Polyhedron::sphere(DVec3::new(0.2, 0.26, 0.22), 12), DVec3::Y * 1.54)];
    let surfaces = [trunk, pair(0.105, 0.0, [0.16, 0.86, 0.17]), pair(0.255, 0.8, [0.1, 0.68, 0.12])]
        .into_iter()
        .flatten()
        .map(|(shape, place)| Surface {
            positions: shape.points.iter().map(|&point| (point + place).as_vec3()).collect(),
            triangles: shape.triangles().into_iter().map(|(_, corners)| corners.map(|corner| corner as u32)).collect(),
            ..Surface::default()
        });
    let materials = vec![Material { color: Vec4::new(0.04, 0.45, 0.8, 1.0), ..Material::default() }];
    let mesh = Arc::new(Mesh::new(surfaces.collect(), &materials));
    Model::new(materials, vec![Part { name: "figure".into(), mesh, matrix: DAffine3::IDENTITY, node: None }])
}

/// It follows the pointer until a click.
fn toggle_figure(context: &mut Context) {
    let world = &mut context.session.document.world;
    match context.views.figure.take() {
        Some(figure) => _ = world.despawn(figure),
        None => context.views.figure = Some(world.spawn(ModelPiece(figure().into())).id()),
    }
    context.take_tool(context.views.figure.map(|_| Action::Figure));
}
