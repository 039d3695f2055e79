use std::path::PathBuf;

use anyhow::{Context as _, Result};
use bevy_ecs::prelude::Entity;
use clap::Args;
use glam::UVec2;
use softbox_document::Document;
use softbox_render::Probe;
use softbox_scene::{self as scene, Viewport};

use super::{
    Context, inspect_report,
    moment::MomentFlags,
    pose::{Fit, ViewFlags},
    report,
};

#[derive(Args)]
pub struct Inspect {
    /// A scene or model
    file: PathBuf,
    #[command(flatten)]
    view: ViewFlags,
    #[command(flatten)]
    moment: MomentFlags,
    /// Say how this pixel got its colour, counting from 0,0 at the top left
    #[arg(long, value_name = "X,Y", value_parser = parse_pixel)]
    pixel: Option<UVec2>,
    /// Print one JSON object on standard output
    #[arg(long)]
    json: bool,
}

fn parse_pixel(text: &str) -> Result<UVec2> {
    let parts =
        text.split_once(',').and_then(|(x, y)| Some(UVec2::new(x.trim().parse().ok()?, y.trim().parse().ok()?)));
    parts.context("write two whole numbers, like 640,360")
}

impl Inspect {
    pub fn run(self, context: &Context) -> Result<bool> {
        let (document, is_clean) = context.open(&self.file)?;
        document.hide_hidden_layers();
        self.moment.apply(document)?;
        let viewport = self.view.spawn(document, Fit::Close)?;
        scene::run_without_drawing(&mut document.world);
        let probed = self.pixel.map(|pixel| probe(document, viewport, pixel));
        inspect_report::print(document, viewport, probed, None, self.json).map(|()| is_clean)
    }
}

/// The pixel that was drawn for this one of the picture, and how.
fn probe(document: &mut Document, viewport: Entity, pixel: UVec2) -> (UVec2, Probe) {
    let shown = Viewport::of(&document.world, viewport);
    let (size, drawn) = (shown.size, shown.screen(document.world.resource()).drawn_pixel(shown.size, pixel));
    drawn.and_then(|drawn| Some((drawn, scene::probe(&mut document.world, viewport, drawn)?))).unwrap_or_else(|| {
        let place = if pixel.cmplt(size).all() { "in the black margin of" } else { "outside" };
        report::wrong_call(format!("the pixel {},{} is {place} the {}x{} picture", pixel.x, pixel.y, size.x, size.y))
    })
}
