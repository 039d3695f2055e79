//! The flags that say what picture is wanted.

use anyhow::{Result, ensure};
use bevy_ecs::entity::Entity;
use clap::Args;
use glam::{DVec3, UVec2};
use softbox_document::Document;
use softbox_formats::{Diagnostic, suggestion};
use softbox_geometry::CameraFrame;
use softbox_render::MAX_PICTURE_SIDE;
use softbox_scene::{
    self as scene, Camera, Environment, ExtractedScene, Eye, FRAMING_DIRECTION, Name, Pose, Viewport, default_lens,
    framing,
};

use super::{report, screen::ScreenFlags};

#[derive(Args)]
pub struct Size {
    /// The picture's width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size)]
    pub size: UVec2,
}

#[derive(Args)]
pub struct ViewFlags {
    #[command(flatten)]
    size: Size,
    /// Where the camera is [default: the scene's first camera, or else where it sees everything]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What the camera looks at, with Y up [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true)]
    pub target: Option<DVec3>,
    /// Look through the scene's camera with this name or id
    #[arg(long, value_name = "NAME", conflicts_with_all = ["eye", "target"])]
    camera: Option<String>,
    /// The vertical field of view in degrees [default: the camera's, or 60]
    #[arg(long, value_name = "DEG", value_parser = super::numbers::number_in(Camera::FOV_LIMITS.0..=Camera::FOV_LIMITS.1))]
    fov: Option<f64>,
    #[command(flatten)]
    screen: ScreenFlags,
}

/// How a model with no camera is fitted in the picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    /// Its outline fills the picture.
    Close,
    /// Its box is in the middle, with room to turn.
    Centred,
}

pub fn parse_size(text: &str) -> Result<UVec2> {
    let sides: Vec<u32> = text.split(['x', 'X', '×']).map(|side| side.trim().parse().unwrap_or(0)).collect();
    let fits = sides.len() == 2 && sides.iter().all(|side| (1..=MAX_PICTURE_SIDE).contains(side));
    ensure!(fits, "write it like 1280x720, with each side from 1 to {MAX_PICTURE_SIDE}");
    Ok(UVec2::from_slice(&sides))
}

fn parse_point(text: &str) -> Result<DVec3> {
    let parts: Vec<f64> = text.split(',').map(|part| part.trim().parse().unwrap_or(f64::NAN)).collect();
    ensure!(parts.len() == 3 && parts.iter().all(|part| part.is_finite()), "write three numbers, like 0,1.5,-4");
    Ok(DVec3::from_slice(&parts))
}

impl ViewFlags {
    /// Adds the viewport that the flags describe.
    pub fn spawn(&self, document: &mut Document, fit: Fit) -> Result<Entity> {
        self.screen.apply(document);
        let eye = self.eye(document, fit)?;
        Ok(document.world.spawn(Viewport::new(eye, self.size.size)).id())
    }

    fn eye(&self, document: &mut Document, fit: Fit) -> Result<Eye> {
        if self.eye.is_some() && self.eye == self.target {
            report::wrong_call("--eye and --target are the same point, so the camera has no direction".into());
        }
        if self.eye.is_none()
            && self.target.is_none()
            && let Some(entity) =
                self.camera_in_a_model(document).map_or_else(|| self.scene_camera(document), |found| Ok(Some(found)))?
        {
            if let (Some(fov), Some(mut camera)) = (self.fov, document.world.get_mut::<Camera>(entity)) {
                camera.fov = fov;
            }
            return Ok(Eye::Through(entity));
        }
        let (bounds, fov) =
            (document.world.resource::<ExtractedScene>().0.bounds(), self.fov.unwrap_or(Camera::default().fov));
        let size = document.world.resource::<Environment>().screen().fit(self.size.size).0.as_dvec2();
        let mut framed = framing(&bounds, FRAMING_DIRECTION, fov, size.x / size.y);
        if self.eye.is_none() && self.target.is_none() {
            if fit == Fit::Close && document.source.is_lone_model() {
                framed = scene::close_framing(&mut document.world, FRAMING_DIRECTION, fov, size.x / size.y);
            }
            return Ok(Eye::Free(framed, default_lens(fov, &bounds)));
        }
        let CameraFrame { eye, .. } = framed;
        let middle = bounds.non_empty().map_or(DVec3::ZERO, |bounds| bounds.centre());
        Ok(Pose { eye: self.eye.unwrap_or(eye), target: self.target.unwrap_or(middle), fov }.eye(&bounds))
    }

    /// Makes an entity of the camera that has been asked for, if only a model has it.
    fn camera_in_a_model(&self, document: &mut Document) -> Option<Entity> {
        let wanted = self.camera.as_ref().filter(|_| self.scene_camera(document).is_err())?;
        let found = document.entities().find_map(|(_, entity)| {
            let model = scene::model_of(&document.world, entity)?;
            let (_, node, matrix) =
                model.own_nodes(|node| node.lens.is_some()).find(|(_, node, _)| node.name == *wanted)?;
            Some((
                Camera::of_lens(node.lens?),
                scene::Transform::default().carried_over(&matrix).0,
                scene::Parent(entity),
            ))
        })?;
        Some(document.world.spawn(found).id())
    }

    fn scene_camera(&self, document: &Document) -> Result<Option<Entity>, Diagnostic> {
        let world = &document.world;
        let mut cameras = document.entities().filter(|&(_, entity)| world.get::<Camera>(entity).is_some());
        let Some(wanted) = &self.camera else { return Ok(cameras.next().map(|(_, entity)| entity)) };
        let name = |entity: Entity| world.get::<Name>(entity).map(Name::as_str);
        let cameras: Vec<_> = cameras.collect();
        let found =
            cameras.iter().find(|&&(key, entity)| document.find(wanted) == Some(key) || name(entity) == Some(wanted));
        found.map(|&(_, entity)| Some(entity)).ok_or_else(|| {
            let names: Vec<_> = cameras.iter().filter_map(|&(_, entity)| name(entity)).collect();
            let all = || (!names.is_empty()).then(|| format!("its cameras are {}", names.join(", ")));
            let help = suggestion(wanted, names.iter().copied()).or_else(all);
            Diagnostic {
                help,
                ..Diagnostic::in_file(&document.source.label, format!("the scene has no camera called `{wanted}`"))
            }
        })
    }
}
