//! Writes a map's materials, entities and brushes as the text of a scene.

use std::collections::BTreeMap;

use bevy_reflect::PartialReflect;
use glam::DVec3;
use rayon::prelude::*;
use softbox_scene::{Material, Solid, Transform};
use toml_edit::{Array, InlineTable, Key, Value};

use super::{
    MapScene, UNITS_PER_METRE,
    brush::{BrushSolid, solids_of},
    contents::is_obstacle,
    hierarchy::{Hierarchy, LAYER_LOCKED, LAYER_OMITTED, is_layer, is_layer_or_group, is_world},
    lights::{Targets, light_of, world_sun},
    map::{Brush, Entity},
    materials::FaceMaterial,
    orientation::Orientation,
    source_map::{MapLine, SourceMap},
    spawn::{self, Spawn},
    textures::{Texture, Textures},
    to_ours,
};
use crate::scene::{FORMAT, changes_as_table, to_value};

/// The id of the entity that holds the lights that are in no layer or group.
const LIGHTS: &str = "lights";
const MISSING_TEXTURE_HELP: &str =
    "name the folder of the map's textures or WADs with `--textures DIR`, or in the editor's texture folders";

/// One `[[entity]]`.
struct Block(String);

impl Block {
    fn new(id: Option<&str>, name: &str) -> Self {
        let mut block = Self("\n[[entity]]\n".into());
        if let Some(id) = id {
            block.set("id", id);
        }
        block.set("name", name);
        block
    }

    fn line(&mut self, line: &str) {
        self.0 += line;
        self.0 += "\n";
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.line(&format!("{key} = {}", value.into().decorated("", "")));
    }

    fn set_component<T: PartialReflect + Default>(&mut self, key: &str, component: &T) {
        self.set(key, changes_as_table(&T::default(), component));
    }

    fn place(&mut self, translate: DVec3, rotate: DVec3) {
        let transform = Transform { translate, rotate, ..Transform::default() };
        if transform != Transform::default() {
            self.set_component("transform", &transform);
        }
    }
}

struct Writer<'a> {
    map_lines: Vec<&'a str>,
    entities: &'a [Entity<'a>],
    textures: &'a Textures,
    hierarchy: Hierarchy,
    targets: Targets<'a>,
    spawn: Option<Spawn>,
    has_lights_group: bool,
    text: String,
    source_map: SourceMap,
}

pub fn scene(map_text: &str, entities: &[Entity], textures: &Textures) -> MapScene {
    let hierarchy = Hierarchy::of(entities);
    let mut writer = Writer {
        map_lines: map_text.lines().collect(),
        entities,
        textures,
        targets: Targets::of(entities),
        spawn: spawn::choose(entities, &hierarchy, textures),
        hierarchy,
        has_lights_group: false,
        text: format!("format = {FORMAT}\n"),
        source_map: SourceMap::default(),
    };
    writer.materials();
    for index in writer.hierarchy.order.clone() {
        writer.entity(index);
        writer.brushes(index);
    }
    writer.sun();
    MapScene { text: writer.text, source_map: writer.source_map }
}

fn id_of(index: usize) -> String {
    format!("e{index}")
}

/// A key that is repeated becomes a list.
fn properties(entity: &Entity) -> InlineTable {
    let mut values: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (key, value) in &entity.keys {
        values.entry(key).or_default().push(value);
    }
    let mut table = InlineTable::new();
    for (key, _) in &entity.keys {
        match values.remove(key.as_str()).as_deref() {
            Some(&[only]) => _ = table.insert(key, only.into()),
            Some(several) => _ = table.insert(key, Array::from_iter(several.iter().copied()).into()),
            None => {}
        }
    }
    table
}

impl Writer<'_> {
    fn map_line(&self, number: usize) -> MapLine {
        MapLine { number, text: self.map_lines[number - 1].to_owned(), message: None, help: None }
    }

    fn materials(&mut self) {
        let mut first_lines = BTreeMap::new();
        for entity in self.entities {
            for face in entity.brushes.iter().flat_map(|brush| &brush.faces) {
                first_lines.entry(FaceMaterial::of(entity, face, self.textures)).or_insert(face.line);
            }
        }
        self.text += "\n[materials]\n";
        for (used, first_line) in first_lines {
            let material = used.material(self.textures);
            let mut table = changes_as_table(&Material::default(), &material);
            // The faces' alignments were worked out for this size, so it is stated even where it is the default.
            if !material.texture.is_empty()
                && let Some(size) = to_value(&material.size)
            {
                table.insert("size", size);
            }
            let line = format!("{} = {table}", Key::new(used.name()));
            self.text += &format!("{line}\n");
            let is_missing = matches!(self.textures.named(&used.texture), Texture::Missing(_));
            let help = is_missing.then(|| MISSING_TEXTURE_HELP.to_owned());
            self.source_map.insert(line, MapLine { help, ..self.map_line(first_line) });
        }
    }

    /// Writes the group before its first member, and returns its id.
    fn lights_group(&mut self) -> &'static str {
        if !self.has_lights_group {
            self.has_lights_group = true;
            let mut block = Block::new(Some(LIGHTS), "Lights");
            block.set("hidden", true);
            self.text += "\n# The level is lit evenly until this is shown.";
            self.text += &block.0;
        }
        LIGHTS
    }

    fn sun(&mut self) {
        if let Some(sun) = self.entities.iter().find(|entity| is_world(entity)).and_then(world_sun) {
            let mut block = Block::new(Some("sun"), "Sun");
            block.set("parent", self.lights_group());
            block.place(DVec3::ZERO, sun.orientation.rotate());
            block.set_component("light", &sun.light);
            self.text += &block.0;
        }
    }

    fn entity(&mut self, index: usize) {
        let entity = &self.entities[index];
        let name = ["_tb_name", "targetname", "classname"].into_iter().find_map(|key| entity.get(key));
        let mut block = Block::new(Some(&id_of(index)), name.unwrap_or("entity"));
        let light = light_of(entity, &self.targets);
        let parent = self.hierarchy.parents[index];
        if let Some(parent) = parent {
            block.set("parent", id_of(parent));
        } else if light.is_some() {
            block.set("parent", self.lights_group());
        }
        // The level is lit evenly already, so a light that is not under the hidden group is hidden itself.
        if (light.is_some() && parent.is_some()) || (is_layer(entity) && entity.is_set(LAYER_OMITTED)) {
            block.set("hidden", true);
        }
        if is_layer(entity) && entity.is_set(LAYER_LOCKED) {
            block.set("locked", true);
        }

        let feet = self.spawn.as_ref().filter(|spawn| spawn.index == index).map(|spawn| spawn.feet);
        let mut properties = properties(entity);
        // Brushes, and the members of any layer or group, are in the world's space already.
        if entity.brushes.is_empty() && !is_layer_or_group(entity) {
            // The transform is its one position, which a copy among the properties would not follow.
            if entity.vector("origin").is_some() {
                properties.retain(|key, _| !key.eq_ignore_ascii_case("origin"));
            }
            let orientation = light.as_ref().map_or_else(|| Orientation::of(entity), |light| light.orientation);
            block.place(to_ours(feet.unwrap_or_else(|| entity.origin())) / UNITS_PER_METRE, orientation.rotate());
        }
        if let Some(light) = &light {
            block.set_component("light", &light.light);
        }
        if feet.is_some() {
            block.line("player = { height = 1.7, step = 0.6, jump = 1.4 }");
        }
        block.set("properties", properties);
        self.text += &block.0;
    }

    fn brushes(&mut self, index: usize) {
        let entity = &self.entities[index];
        let textures = self.textures;
        let parent = id_of(index);
        let texts: Vec<_> =
            entity.brushes.par_iter().map(|brush| brush_text(entity, brush, &parent, textures)).collect();
        for (brush, text) in entity.brushes.iter().zip(texts) {
            match text {
                Ok(text) => self.text += &text,
                Err(error) => self.broken_brush(brush, &parent, error.to_string()),
            }
        }
    }

    /// A solid with no shape stands for it, and is a problem until the user deletes it.
    fn broken_brush(&mut self, brush: &Brush, parent: &str, message: String) {
        let line =
            format!("solid = {{ shape = \"convex\", points = [] }} # Line {} of the map: {message}.", brush.line);
        let mut block = Block::new(None, "Brush");
        block.set("parent", parent);
        block.line(&line);
        self.text += &block.0;
        self.source_map.insert(line, MapLine { message: Some(message), ..self.map_line(brush.line) });
    }
}

fn brush_text(entity: &Entity, brush: &Brush, parent: &str, textures: &Textures) -> anyhow::Result<String> {
    let mut text = String::new();
    for BrushSolid { mut solid, origin } in solids_of(entity, brush, textures)? {
        let mut block = Block::new(None, "Brush");
        block.set("parent", parent);
        block.place(origin, DVec3::ZERO);
        if !is_obstacle(entity, brush, textures) {
            block.line("body = { kind = \"none\" }");
        }
        block.line("[entity.solid]");
        let faces = std::mem::take(&mut solid.faces);
        for (key, value) in changes_as_table(&Solid::default(), &solid) {
            block.set(&key, value);
        }
        for (name, style) in &faces {
            if let Some(style) = to_value(style) {
                block.set(&format!("faces.{name}"), style);
            }
        }
        text += &block.0;
    }
    Ok(text)
}
