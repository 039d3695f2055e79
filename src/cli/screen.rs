//! The flags that say how a picture is drawn.

use anyhow::Result;
use clap::{
    Args,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};
use glam::UVec2;
use softbox_document::Document;
use softbox_render::{DebugView, Rasterizer};
use softbox_scene::Environment;

use super::pose::parse_size;

#[derive(Args)]
pub struct ScreenFlags {
    /// Which renderer draws [default: the scene's, or tiles]
    #[arg(long, ignore_case = true, value_parser = parse_renderer())]
    renderer: Option<Rasterizer>,
    /// Draw this many pixels and scale them up by a whole number, or `full` [default: the scene's]
    #[arg(long, value_name = "WxH", value_parser = parse_resolution)]
    resolution: Option<Resolution>,
}

#[derive(Clone, Copy)]
struct Resolution(Option<UVec2>);

fn parse_resolution(text: &str) -> Result<Resolution> {
    Ok(Resolution((!text.eq_ignore_ascii_case("full")).then(|| parse_size(text)).transpose()?))
}

impl ScreenFlags {
    pub fn apply(&self, document: &mut Document) {
        let mut environment = document.world.resource_mut::<Environment>();
        environment.renderer = self.renderer.unwrap_or(environment.renderer);
        environment.resolution = self.resolution.map_or(environment.resolution, |wanted| Some(wanted.0?.as_dvec2()));
    }
}

/// Takes the names, in any letter case.
fn choice<T: Clone + Send + Sync + 'static>(choices: Vec<(PossibleValue, T)>) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone())).map(move |text| {
        let chosen = choices.iter().find(|(name, _)| name.matches(&text, true));
        chosen.expect("clap has checked the name").1.clone()
    })
}

fn parse_renderer() -> impl TypedValueParser<Value = Rasterizer> {
    choice(vec![("tiles".into(), Rasterizer::Tiles), ("columns".into(), Rasterizer::Columns)])
}

pub fn parse_debug_view() -> impl TypedValueParser<Value = DebugView> {
    choice(vec![
        ("lit".into(), DebugView::Lit),
        ("edges".into(), DebugView::Edges),
        ("unlit".into(), DebugView::Unlit),
        ("wireframe".into(), DebugView::Wireframe),
        ("depth".into(), DebugView::Depth),
        ("normals".into(), DebugView::Normals),
        (PossibleValue::new("mapped-normals").aliases(["mapped_normals", "mapped-normal"]), DebugView::MappedNormals),
        ("roughness".into(), DebugView::Roughness),
        ("metallic".into(), DebugView::Metallic),
        (PossibleValue::new("uv").aliases(["uv-checker", "uv_checker", "checker"]), DebugView::UvChecker),
        (PossibleValue::new("mip").aliases(["mip-level", "mip_level"]), DebugView::MipLevel),
        ("overdraw".into(), DebugView::Overdraw),
        ("affine".into(), DebugView::Affine),
    ])
}
