use std::{fmt::Write, path::PathBuf};

use anyhow::Result;
use bevy_ecs::entity::{Entity, EntityHashMap};
use clap::Args;
use glam::DMat4;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Context, pose::ViewFlags, report};
use crate::{
    edit::{Document, Key},
    formats::scene::{to_json, to_value},
    scene::{self, Hidden, Id, Locked, Name, Parent, Staged, Viewport, WorldTransform},
};

#[derive(Args)]
pub struct Inspect {
    /// A scene or model
    file: PathBuf,
    #[command(flatten)]
    view: ViewFlags,
    /// Print one JSON object on standard output
    #[arg(long)]
    json: bool,
}

type Rows = [[f64; 4]; 4];

fn rows(matrix: impl Into<DMat4>) -> Rows {
    // Adding 0 turns −0 into 0.
    matrix.into().transpose().to_cols_array_2d().map(|row| row.map(|value| value + 0.0))
}

#[derive(Serialize)]
struct Report<'a> {
    camera: CameraReport,
    entities: Vec<EntityReport<'a>>,
}

#[derive(Serialize)]
struct CameraReport {
    world_to_camera: Rows,
    projection: Rows,
}

#[derive(Serialize)]
struct EntityReport<'a> {
    id: &'a str,
    name: Option<&'a str>,
    parent: Option<&'a str>,
    world: Rows,
    bounds: Option<Bounds>,
    culled: bool,
    components: Map<String, Value>,
}

#[derive(Serialize)]
struct Bounds {
    min: [f64; 3],
    max: [f64; 3],
}

impl Inspect {
    pub fn run(self, context: &Context) -> Result<bool> {
        let (document, is_clean) = context.open(&self.file)?;
        let viewport = self.view.spawn(document)?;
        scene::run_without_drawing(&mut document.world);
        let (document, world) = (&*document, &document.world);
        let (viewport, stage) = (Viewport::of(world, viewport), &world.resource::<Staged>().0);

        let entities: Vec<_> = document.entities().collect();
        let id = |place: usize, entity| world.get::<Id>(entity).map_or_else(|| format!("#{place}"), |id| id.0.clone());
        let ids: EntityHashMap<String> =
            entities.iter().enumerate().map(|(place, &(_, e))| (e, id(place, e))).collect();
        let entities = entities.par_iter().map(|&(key, entity)| EntityReport {
            id: &ids[&entity],
            name: world.get::<Name>(entity).map(Name::as_str),
            parent: world.get::<Parent>(entity).map(|parent| &*ids[&parent.0]),
            world: rows(world.get::<WorldTransform>(entity).copied().unwrap_or_default().matrix),
            bounds: scene::bounds_of(world, entity)
                .non_empty()
                .map(|box_| Bounds { min: box_.min.into(), max: box_.max.into() }),
            culled: scene::is_culled(stage, viewport.visible(), entity),
            components: components(document, key, entity),
        });
        let view = viewport.view();
        let camera = CameraReport {
            world_to_camera: rows(view.frame().world_to_camera()),
            projection: rows(*view.projection()),
        };
        let found = Report { camera, entities: entities.collect() };
        report::output(if self.json { serde_json::to_string(&found)? } else { found.as_text()? })?;
        Ok(is_clean)
    }
}

/// Spelled as in the scene file, with the defaults filled in.
fn components(document: &Document, key: Key, entity: Entity) -> Map<String, Value> {
    let entity = document.world.entity(entity);
    let kinds = document.registry().kinds().iter();
    let values =
        kinds.filter_map(|kind| Some((kind.key, to_json(&to_value((kind.get)(entity)?.as_partial_reflect())?))));
    let flags = [("hidden", entity.contains::<Hidden>()), ("locked", entity.contains::<Locked>())];
    let flags = flags.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| (key, true.into()));
    let properties = document.properties(key).map(|properties| ("properties", to_json(&properties)));
    values.chain(flags).chain(properties).map(|(key, value)| (key.to_owned(), value)).collect()
}

impl Report<'_> {
    fn as_text(&self) -> Result<String> {
        let short = |value: f64| (value * 1e4).round() / 1e4 + 0.0;
        let point = |point: [f64; 3]| format!("{:?}", point.map(short));
        let matrix = |label: &str, rows: &[[f64; 4]]| -> String {
            let line = |(index, row): (usize, &[f64; 4])| {
                let cells = row.map(|value| format!("{:>11}", short(value))).join(" ");
                format!("  {:<16}{cells}\n", if index == 0 { label } else { "" })
            };
            rows.iter().enumerate().map(line).collect()
        };
        let mut text = format!("camera\n{}", matrix("world to camera", &self.camera.world_to_camera));
        text += &matrix("projection", &self.camera.projection);
        for entity in &self.entities {
            write!(text, "\n{} {}", entity.id, entity.name.unwrap_or_default())?;
            writeln!(text, "{}", if entity.culled { " (culled)" } else { "" })?;
            entity.parent.iter().try_for_each(|parent| writeln!(text, "  {:<16}{parent}", "parent"))?;
            let keys: Vec<_> = entity.components.keys().map(String::as_str).collect();
            writeln!(text, "  {:<16}{}", "components", keys.join(", "))?;
            if let Some(Bounds { min, max }) = entity.bounds {
                writeln!(text, "  {:<16}{} to {}", "bounds", point(min), point(max))?;
            }
            text += &matrix("world", &entity.world[..3]);
        }
        let culled = self.entities.iter().filter(|entity| entity.culled).count();
        write!(text, "\nentities: {}, culled: {culled}", self.entities.len())?;
        Ok(text)
    }
}
