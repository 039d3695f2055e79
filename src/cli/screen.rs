//! The flags that say how a picture is drawn.

use anyhow::Result;
use clap::{Args, ValueEnum, builder::PossibleValue};
use glam::UVec2;

use super::pose::parse_size;
use crate::{
    edit::Document,
    raster::{Method, Style},
    scene::Environment,
};

#[derive(Args)]
pub struct ScreenFlags {
    /// Which renderer draws [default: the scene's, or tiles]
    #[arg(long, ignore_case = true)]
    renderer: Option<Method>,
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

impl ValueEnum for Method {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Tiles, Self::Columns]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(if *self == Self::Tiles { "tiles" } else { "columns" }))
    }
}

impl ValueEnum for Style {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Lit => PossibleValue::new("lit"),
            Self::Unlit => PossibleValue::new("unlit"),
            Self::Wireframe => PossibleValue::new("wireframe"),
            Self::Depth => PossibleValue::new("depth"),
            Self::Normals => PossibleValue::new("normals"),
            Self::UvChecker => PossibleValue::new("uv").aliases(["uv-checker", "uv_checker", "checker"]),
            Self::MipLevel => PossibleValue::new("mip").aliases(["mip-level", "mip_level"]),
            Self::Overdraw => PossibleValue::new("overdraw"),
            Self::Affine => PossibleValue::new("affine"),
        })
    }
}
