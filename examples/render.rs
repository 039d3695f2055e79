//! Builds a scene in code, and writes `spiral.png`.

use glam::{DVec3, UVec2};
use softbox::{
    formats::image::encode_png,
    scene::{self, Camera, Eye, Solid, Transform, Viewport},
};

fn main() -> anyhow::Result<()> {
    let mut world = scene::new_world(Default::default());
    for step in (0..24).map(f64::from) {
        let transform =
            Transform { translate: DVec3::Y * step * 0.2, rotate: DVec3::Y * step * 15.0, ..Default::default() };
        world.spawn((
            transform,
            Solid { size: DVec3::new(4.0, 0.2, 0.8), material: "orange".into(), ..Default::default() },
        ));
    }
    let camera =
        world.spawn((Camera::default(), Transform { translate: DVec3::new(0.0, 2.5, 8.0), ..Default::default() })).id();
    let mut viewport = Viewport::new(Eye::Through(camera), UVec2::new(1280, 720));
    viewport.samples = scene::USUAL_SAMPLES;
    let viewport = world.spawn(viewport).id();
    Ok(std::fs::write("spiral.png", encode_png(&scene::photograph(&mut world, viewport, false))?)?)
}
