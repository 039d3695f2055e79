//! Writes nodes as OBJ, with an MTL and its images.

use std::{collections::BTreeMap, fmt::Write};

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};
use glam::DAffine3;
use softbox_render::linear_to_srgb;
use softbox_scene::MAX_TRIANGLES;

use super::write_material::{Entry, MapImages};
use crate::export::{Files, Node, Originals, Primitive};

/// OBJ has no quoting, so a name must not end a line, begin a comment or be split.
pub(super) fn plain(name: &str) -> String {
    name.replace(|letter: char| letter.is_whitespace() || letter.is_control() || "#\\".contains(letter), "_")
}

#[derive(Default)]
struct UniqueNames {
    /// In lower case, since some programs ignore case.
    taken: HashSet<String>,
    last_numbers: HashMap<String, usize>,
}

impl UniqueNames {
    fn claim(&mut self, name: &str) -> String {
        let mut candidate = name.to_owned();
        while !self.taken.insert(candidate.to_lowercase()) {
            let number = self.last_numbers.entry(name.to_lowercase()).or_default();
            *number += 1;
            candidate = format!("{name}.{number:03}");
        }
        candidate
    }
}

/// As short as an f32 where that loses nothing, and otherwise to a micrometre.
fn write_coordinate(text: &mut String, value: f64) -> std::fmt::Result {
    let short = value as f32;
    if value.abs() < 16.0 || (value.abs() < 1024.0 && f64::from(short) == value) {
        write!(text, " {short}")
    } else {
        write!(text, " {}", (value * 1e6).round() / 1e6)
    }
}

fn write_vertices(text: &mut String, primitive: &Primitive) -> std::fmt::Result {
    for (index, position) in primitive.positions.iter().enumerate() {
        text.push('v');
        for value in position.to_array() {
            write_coordinate(text, value)?;
        }
        if let Some(color) = primitive.colors.get(index) {
            for level in color.truncate().to_array() {
                write!(text, " {:.4}", linear_to_srgb(level))?;
            }
        }
        let uv = primitive.uvs[index];
        let normal = primitive.normals[index];
        writeln!(text, "\nvt {} {}\nvn {} {} {}", uv.x, 1.0 - uv.y, normal.x, normal.y, normal.z)?;
    }
    Ok(())
}

/// Everything is in the world's space. The library and the images have the output's name with more added.
pub fn write(nodes: &[Node], name: &str, originals: Originals, progress: &dyn Fn(usize)) -> Result<Files> {
    let counts = nodes.iter().filter_map(|node| node.geometry.as_ref()).map(|geometry| geometry.triangle_count());
    ensure!(
        counts.sum::<usize>() <= MAX_TRIANGLES,
        "OBJ has no instances, so it would have more than {MAX_TRIANGLES} triangles: write glTF"
    );
    let stem = plain(name.rsplit_once('.').map_or(name, |(stem, _)| stem)).replace('"', "_");
    let mut text = format!("mtllib {stem}.mtl\n");
    let mut images = MapImages::default();
    let mut materials: BTreeMap<Entry, String> = BTreeMap::new();
    let mut object_names = UniqueNames::default();
    let mut material_names = UniqueNames::default();
    let mut worlds: Vec<DAffine3> = Vec::new();
    let mut first_vertex = 1;
    for (index, node) in nodes.iter().enumerate() {
        progress(index);
        worlds.push(node.parent.map_or(DAffine3::IDENTITY, |parent| worlds[parent]) * node.placement.matrix());
        let Some(geometry) = &node.geometry else { continue };
        writeln!(text, "o {}", object_names.claim(&plain(if node.name.is_empty() { "object" } else { &node.name })))?;
        for (material, primitive) in geometry.surfaces(&worlds[index]) {
            write_vertices(&mut text, &primitive)?;
            let entry = materials.entry(Entry::new(material, &primitive, &mut images));
            writeln!(text, "usemtl {}", entry.or_insert_with_key(|entry| material_names.claim(&entry.wanted_name)))?;
            for triangle in &primitive.triangles {
                let [a, b, c] = triangle.map(|corner| first_vertex + corner as usize);
                writeln!(text, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?;
            }
            first_vertex += primitive.positions.len();
        }
    }

    let mut files = Files::new();
    for (number, (kind, bytes)) in images.numbered.encode(originals)?.into_iter().enumerate() {
        files.push((format!("{stem}-textures/{number}.{kind}"), bytes));
    }
    let mut library = String::new();
    for (entry, name) in materials {
        write!(library, "\nnewmtl {name}\n{}", entry.lines)?;
        for (statement, number) in entry.maps {
            writeln!(library, "{statement} {}", files[number].0)?;
        }
    }
    files.extend([(format!("{stem}.mtl"), library.into_bytes()), (name.into(), text.into_bytes())]);
    Ok(files)
}
