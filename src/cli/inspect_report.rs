//! The report of `inspect` and `run`.

use std::fmt::{self, Display, Formatter, Write};

use anyhow::Result;
use bevy_ecs::{
    entity::{Entity, EntityHashMap},
    world::World,
};
use glam::{DMat4, UVec2};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{
    Map, Value,
    value::{RawValue, to_raw_value},
};
use softbox_assets::entities::{Written, with_derived, written_entities, written_owner};
use softbox_document::Document;
use softbox_geometry::Aabb;
use softbox_play::Game;
use softbox_render::{Probe, ProbedFace};
use softbox_scene::{self as scene, ExtractedScene, Id, Name, Parent, Viewport, VisibilityReason, WorldTransform};

use super::report;

type Rows = [[f64; 4]; 4];

fn rows(matrix: impl Into<DMat4>) -> Rows {
    // Adding 0 turns −0 into 0.
    matrix.into().transpose().to_cols_array_2d().map(|row| row.map(|value| value + 0.0))
}

#[derive(Serialize)]
struct Report {
    camera: CameraReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    pixel: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    play: Option<Map<String, Value>>,
    entities: Vec<Box<RawValue>>,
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
    visibility: Visibility<'a>,
    components: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    clips: Vec<String>,
    /// Only a model that is posed lists them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    joints: Vec<JointReport<'a>>,
}

#[derive(Serialize)]
struct JointReport<'a> {
    name: &'a str,
    parent: Option<&'a str>,
    local: Rows,
    world: Rows,
}

fn joint_reports(world: &World, entity: Entity) -> Vec<JointReport<'_>> {
    if world.get::<scene::Poser>(entity).is_none() {
        return Vec::new();
    }
    let joints = scene::joints_of(world, entity);
    let reports = joints.iter().map(|joint| JointReport {
        name: joint.name,
        parent: joint.parent.map(|parent| joints[parent].name),
        local: rows(joint.local),
        world: rows(joint.world),
    });
    reports.collect()
}

#[derive(Serialize)]
struct Visibility<'a> {
    reason: &'static str,
    /// The id of what hides it.
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plane: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pixels: Option<u64>,
    message: String,
}

#[derive(Serialize)]
struct Bounds {
    min: [f64; 3],
    max: [f64; 3],
}

/// Prints every entity as the viewport sees it. With a pixel and no `json`, it prints only that.
pub fn print(
    document: &Document,
    viewport: Entity,
    probed: Option<(UVec2, Probe)>,
    game: Option<Game>,
    json: bool,
) -> Result<()> {
    let world = &document.world;
    let (viewport, render_scene) = (Viewport::of(world, viewport), &world.resource::<ExtractedScene>().0);

    // A scene with no player has been given one.
    let added = game.map(|game| game.player).filter(|&player| world.get::<Written>(player).is_none());
    let entities: Vec<_> = written_entities(world).into_iter().chain(added).collect();
    let id = |place: usize, entity| world.get::<Id>(entity).map_or_else(|| format!("#{place}"), |id| id.0.clone());
    let ids: EntityHashMap<String> = entities.iter().enumerate().map(|(place, &e)| (e, id(place, e))).collect();
    // What is inside a prefab goes by the entity that places it.
    let listed = |entity: Entity| written_owner(world, entity).unwrap_or(entity);
    let call = |entity: Entity| world.get::<Name>(listed(entity)).map_or(&*ids[&listed(entity)], Name::as_str);
    let pixel = probed.map(|(pixel, probe)| {
        let mut found = scene::pixel_report(world, pixel, &probe, &|entity| ids[&listed(entity)].clone());
        let name = |face: &ProbedFace| {
            Value::from(
                scene::entity_of(world, face.hit.object).and_then(|entity| world.get::<Name>(entity)).map(Name::as_str),
            )
        };
        found.shift_insert(3, "name".into(), probe.faces.first().map(name).unwrap_or_default());
        let behind = found["behind"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
        behind
            .zip(probe.faces.iter().skip(1))
            .for_each(|(entries, face)| _ = entries.shift_insert(1, "name".into(), name(face)));
        found.shift_insert(1, "resolution".into(), serde_json::json!(viewport.view().size()));
        found
    });
    if let Some(pixel) = pixel.as_ref().filter(|_| !json) {
        return report::output(entries_text(pixel).trim_end());
    }
    let things: Vec<_> = entities.iter().map(|&entity| with_derived(world, entity)).collect();
    let visibility_reasons = scene::visibility_reasons(world, viewport, &things);
    let entities =
        entities.par_iter().zip(things).zip(visibility_reasons).map(|((&entity, thing), visibility_reason)| {
            EntityReport {
                id: &ids[&entity],
                name: world.get::<Name>(entity).map(Name::as_str),
                parent: world.get::<Parent>(entity).map(|parent| &*ids[&listed(parent.0)]),
                world: rows(world.get::<WorldTransform>(entity).copied().unwrap_or_default().matrix),
                bounds: thing
                    .iter()
                    .map(|&entity| scene::bounds_of(world, entity))
                    .collect::<Aabb>()
                    .non_empty()
                    .map(|box_| Bounds { min: box_.min.into(), max: box_.max.into() }),
                culled: scene::is_culled(render_scene, viewport.visible(), &thing),
                visibility: Visibility {
                    reason: visibility_reason.key(),
                    by: visibility_reason.culprit().map(|culprit| &*ids[&listed(culprit)]),
                    plane: if let VisibilityReason::OutsideFrustum(plane) = visibility_reason { plane } else { None },
                    pixels: if let VisibilityReason::Visible { pixels } = visibility_reason {
                        Some(pixels)
                    } else {
                        None
                    },
                    message: visibility_reason.explain(visibility_reason.culprit().map_or("", call)),
                },
                components: document.components_as_json(entity),
                clips: scene::ClipSet::of(world, entity).map(|clips| clips.labels()).unwrap_or_default(),
                joints: joint_reports(world, entity),
            }
        });
    let view = viewport.view();
    let camera =
        CameraReport { world_to_camera: rows(view.frame().world_to_camera()), projection: rows(*view.projection()) };
    let play = game.map(play_report);
    // Each entity becomes text at once, which takes far less memory than its values.
    if json {
        let entities = entities.map(|entity| to_raw_value(&entity)).collect::<Result<_, _>>()?;
        return report::output(serde_json::to_string(&Report { camera, pixel, play, entities })?);
    }
    let (texts, culled): (Vec<_>, Vec<_>) = entities.map(|entity| (entity.to_string(), entity.culled)).unzip();
    let mut text = format!("camera\n{}", matrix_text("world to camera", &camera.world_to_camera));
    text += &matrix_text("projection", &camera.projection);
    text.extend(texts);
    write!(text, "\nentities: {}, culled: {}", culled.len(), culled.iter().filter(|&&is_culled| is_culled).count())?;
    play.iter().try_for_each(|play| write!(text, "\n\n{}", entries_text(play).trim_end()))?;
    report::output(text)
}

fn play_report(game: Game) -> Map<String, Value> {
    let entries = [
        ("seconds", game.time().into()),
        ("feet", game.feet().to_array().into()),
        ("yaw", game.look().x.into()),
        ("pitch", game.look().y.into()),
        ("grounded", game.is_grounded().into()),
        ("inventory", serde_json::json!(game.inventory)),
        ("message", game.message().into()),
        ("status", Some(game.status).filter(|status| !status.is_empty()).into()),
        ("ending", game.ending.into()),
        ("console", serde_json::json!(game.console.iter().collect::<Vec<_>>())),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn entries_text(report: &Map<String, Value>) -> String {
    let entry = |(key, value): (&String, &Value)| match (key.as_str(), value) {
        ("entity", Value::Null) => "nothing but the background\n".into(),
        // The console has gone to standard error.
        (_, Value::Null) | ("console", _) => String::new(),
        ("behind", Value::Array(faces)) => faces
            .iter()
            .filter_map(Value::as_object)
            .map(|face| format!("\nbehind it\n{}", entries_text(face)))
            .collect(),
        _ => format!("{:<14}{}\n", key.replace('_', " "), scene::entry_text(value)),
    };
    report.iter().map(entry).collect()
}

fn short(value: f64) -> f64 {
    (value * 1e4).round() / 1e4 + 0.0
}

fn matrix_text(label: &str, rows: &[[f64; 4]]) -> String {
    let line = |(index, row): (usize, &[f64; 4])| {
        let cells = row.map(|value| format!("{:>11}", short(value))).join(" ");
        format!("  {:<16}{cells}\n", if index == 0 { label } else { "" })
    };
    rows.iter().enumerate().map(line).collect()
}

impl Display for EntityReport<'_> {
    fn fmt(&self, text: &mut Formatter) -> fmt::Result {
        writeln!(
            text,
            "\n{} {}{}",
            self.id,
            self.name.unwrap_or_default(),
            if self.culled { " (culled)" } else { "" }
        )?;
        self.parent.iter().try_for_each(|parent| writeln!(text, "  {:<16}{parent}", "parent"))?;
        writeln!(text, "  {:<16}{}", "visibility", self.visibility.message)?;
        let keys: Vec<_> = self.components.keys().map(String::as_str).collect();
        writeln!(text, "  {:<16}{}", "components", keys.join(", "))?;
        if let Some(Bounds { min, max }) = self.bounds {
            writeln!(text, "  {:<16}{:?} to {:?}", "bounds", min.map(short), max.map(short))?;
        }
        text.write_str(&matrix_text("world", &self.world[..3]))?;
        if !self.clips.is_empty() {
            writeln!(text, "  {:<16}{}", "clips", self.clips.join(", "))?;
        }
        for joint in &self.joints {
            writeln!(text, "  {:<16}{}", "joint", joint.name)?;
            text.write_str(&matrix_text("  local", &joint.local[..3]))?;
            text.write_str(&matrix_text("  world", &joint.world[..3]))?;
        }
        Ok(())
    }
}
