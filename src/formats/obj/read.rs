use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;
use glam::{DAffine3, DVec3, Vec2, Vec3};
use rayon::prelude::*;

use super::{
    material::{Definition, read_library},
    split_first_word, statements, words,
};
use crate::{
    formats::{
        Sources,
        strokes::{TRIANGLES_IN_A_STROKE, thicken},
    },
    geometry::triangulate_in_space,
    raster::{Mesh, Model, Node, Part, Surface, srgb_to_linear},
    scene::MOST_TRIANGLES,
};

/// What exporters write after `usemtl` for faces that have none.
const NO_MATERIAL: [&str; 6] = ["", "none", "(null)", "off", "default", "defaultmaterial"];

/// The indices of a position, a texture coordinate and a normal.
type Corner = (u32, Option<u32>, Option<u32>);

/// What one object has in one material.
#[derive(Default)]
struct Batch {
    triangles: Vec<[Corner; 3]>,
    strokes: Vec<[Corner; 2]>,
}

/// Names in the order in which they were first met.
#[derive(Default)]
struct Names(Vec<String>, HashMap<String, usize>);

impl Names {
    fn index(&mut self, name: &str) -> usize {
        *self.1.entry(name.into()).or_insert_with(|| {
            self.0.push(name.into());
            self.0.len() - 1
        })
    }
}

#[derive(Default)]
struct Contents {
    positions: Vec<DVec3>,
    /// As long as `positions`, up to the last one that has a colour.
    colors: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    objects: Names,
    materials: Names,
    libraries: Vec<String>,
    /// By object and material.
    batches: std::collections::BTreeMap<(usize, usize), Batch>,
    current: (usize, usize),
    /// Groups name the parts only of a file that has no objects.
    has_objects: bool,
    triangle_count: usize,
}

/// The numbers, and how many there are.
fn numbers(rest: &str, least: usize) -> Result<([f64; 6], usize)> {
    let (mut found, mut count) = ([0.0; 6], 0);
    for (slot, word) in found.iter_mut().zip(words(rest)) {
        (*slot, count) = (super::number(word).with_context(|| format!("`{word}` is not a number"))?, count + 1);
    }
    ensure!(count >= least, "it needs {least} numbers");
    Ok((found, count))
}

impl Contents {
    fn corner(&self, word: &str) -> Result<Corner> {
        let mut parts = word.split('/');
        let mut next = |count: usize, what: &str| -> Result<Option<u32>> {
            let Some(text) = parts.next().filter(|text| !text.is_empty()) else { return Ok(None) };
            let index: i64 = text.parse().ok().with_context(|| format!("`{word}` is not a corner like 1/2/3"))?;
            match if index < 0 { count as i64 + index } else { index - 1 } {
                place if (0..count as i64).contains(&place) => Ok(Some(place as u32)),
                // Some exporters give indices for what they never wrote.
                _ if what != "vertex" && (count == 0 || index == 0) => Ok(None),
                _ => bail!("there is no {what} {index}"),
            }
        };
        let position = next(self.positions.len(), "vertex")?.context("a corner needs a vertex")?;
        Ok((position, next(self.uvs.len(), "texture coordinate")?, next(self.normals.len(), "normal")?))
    }

    fn take(&mut self, line: &str) -> Result<()> {
        let (keyword, rest) = split_first_word(line);
        match keyword.to_ascii_lowercase().as_str() {
            "v" => {
                let (values, count) = numbers(rest, 3)?;
                if count == 6 {
                    self.colors.resize(self.positions.len(), Vec3::NAN);
                    self.colors.push(DVec3::from_slice(&values[3..]).as_vec3());
                }
                self.positions.push(DVec3::from_slice(&values));
            }
            "vt" => self.uvs.push(glam::DVec2::from_slice(&numbers(rest, 1)?.0).as_vec2()),
            "vn" => self.normals.push(DVec3::from_slice(&numbers(rest, 3)?.0).as_vec3()),
            kind @ ("f" | "l" | "p") => {
                let corners: Vec<_> = words(rest).map(|word| self.corner(word)).collect::<Result<_>>()?;
                self.triangle_count +=
                    if kind == "f" { corners.len().saturating_sub(2) } else { corners.len() * TRIANGLES_IN_A_STROKE };
                ensure!(self.triangle_count <= MOST_TRIANGLES, "it has more than {MOST_TRIANGLES} triangles");
                let batch = self.batches.entry(self.current).or_default();
                match (kind, &corners[..]) {
                    ("f", &[a, b, c]) => batch.triangles.push([a, b, c]),
                    ("f", _) => {
                        let outline: Vec<_> = corners.iter().map(|corner| self.positions[corner.0 as usize]).collect();
                        batch.triangles.extend(
                            triangulate_in_space(&outline)
                                .into_iter()
                                .map(|triangle| triangle.map(|index| corners[index])),
                        );
                    }
                    ("l", _) => batch.strokes.extend(corners.windows(2).map(|ends| [ends[0], ends[1]])),
                    _ => batch.strokes.extend(corners.iter().map(|&point| [point; 2])),
                }
            }
            "o" => (self.current.0, self.has_objects) = (self.objects.index(rest), true),
            "g" if !self.has_objects => self.current.0 = self.objects.index(rest),
            "usemtl" => self.current.1 = self.materials.index(rest),
            "mtllib" if !rest.is_empty() && !self.libraries.iter().any(|known| known == rest) => {
                self.libraries.push(rest.into())
            }
            _ => {}
        }
        Ok(())
    }

    /// The corners, each once, and the index that each has there.
    fn vertices(
        &self,
        corners: &[Corner],
        definition: &Definition,
        origin: DVec3,
        full_color: f32,
    ) -> (Surface, Vec<u32>) {
        let (mut surface, mut known, mapping) = (Surface::default(), HashMap::default(), definition.mapping());
        let has_normals = corners.iter().any(|corner| corner.2.is_some());
        let indices =
            corners.iter().map(|&corner @ (position, uv, normal)| {
                *known.entry(corner).or_insert_with(|| {
                    let color = self.colors.get(position as usize).filter(|color| color.is_finite());
                    surface.positions.push((self.positions[position as usize] - origin).as_vec3());
                    surface.uvs.push(mapping.transform_point2(uv.map_or(Vec2::ZERO, |uv| self.uvs[uv as usize])));
                    surface
                        .normals
                        .extend(has_normals.then(|| normal.map_or(Vec3::ZERO, |normal| self.normals[normal as usize])));
                    surface.colors.extend((!self.colors.is_empty()).then(|| {
                        color.map_or(Vec3::ONE, |color| (color / full_color).map(srgb_to_linear)).extend(1.0)
                    }));
                    surface.positions.len() as u32 - 1
                })
            });
        let indices = indices.collect();
        (surface, indices)
    }

    fn definitions(&self, sources: &dyn Sources, problems: &mut Vec<String>) -> Vec<Definition> {
        let read = |path: &str| {
            let path = path.trim_matches('"').replace('\\', "/");
            let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            let (bytes, folder) = sources
                .read(&path, crate::formats::FileRole::MaterialLibrary)
                .map(|bytes| (bytes, folder))
                .or_else(|_| sources.read(name, crate::formats::FileRole::MaterialLibrary).map(|bytes| (bytes, "")))?;
            read_library(&encoding_rs::UTF_8.decode(&bytes).0, folder)
        };
        let mut all = Vec::new();
        for line in &self.libraries {
            // It is one name with spaces in it, or else a list.
            match read(line).or_else(|error| {
                words(line).map(read).collect::<Result<Vec<_>>>().map(|lists| lists.concat()).or(Err(error))
            }) {
                Ok(found) => all.extend(found),
                Err(error) => problems.push(format!("cannot read `{line}`: {error:#}")),
            }
        }
        let loosely = |name: &str| name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let by_name: HashMap<_, _> = all
            .iter()
            .map(|found| (loosely(&found.name), found))
            .chain(all.iter().map(|found| (found.name.clone(), found)))
            .collect();
        let has_all_libraries = problems.is_empty() && !self.libraries.is_empty();
        let mut find = |name: &String| {
            let found = by_name.get(name).or_else(|| by_name.get(&loosely(name)));
            let is_lost = found.is_none() && has_all_libraries && !NO_MATERIAL.contains(&loosely(name).as_str());
            problems.extend(is_lost.then(|| format!("its MTL has no material `{name}`")));
            found.map(|&found| found.clone()).unwrap_or_default()
        };
        self.materials.0.iter().map(&mut find).collect()
    }
}

/// The model, and the problems that did not stop it from loading.
pub fn read(bytes: &[u8], sources: &dyn Sources) -> Result<(Model, Vec<String>)> {
    let (text, mut contents, mut problems) = (encoding_rs::UTF_8.decode(bytes).0, Contents::default(), Vec::new());
    contents.current = (contents.objects.index(""), contents.materials.index(""));
    statements(&text).try_for_each(|(number, line)| contents.take(&line).with_context(|| format!("line {number}")))?;
    ensure!(!contents.positions.is_empty(), "it is not OBJ: it has no vertices");
    if contents.batches.is_empty() {
        contents
            .batches
            .entry((0, 0))
            .or_default()
            .strokes
            .extend((0..contents.positions.len() as u32).map(|point| [(point, None, None); 2]));
    }
    let definitions = contents.definitions(sources, &mut problems);
    let (materials, more): (Vec<_>, Vec<_>) =
        definitions.par_iter().map(|definition| definition.material(sources)).unzip();
    problems.extend(more.into_iter().flatten().collect::<std::collections::BTreeSet<_>>());

    let full_color = if contents.colors.iter().any(|color| color.max_element() > 1.5) { 255.0 } else { 1.0 };
    // Surveyed coordinates are too large for f32.
    let origin =
        Some((contents.positions[0] / 1e4).trunc() * 1e4).filter(|origin| origin.is_finite()).unwrap_or_default();
    let batches: Vec<_> = contents.batches.iter().collect();
    let objects: Vec<_> = batches.chunk_by(|a, b| a.0.0 == b.0.0).collect();
    let parts = objects.into_par_iter().enumerate().map(|(node, batches)| {
        let mut surfaces = Vec::new();
        for &(&(_, material), batch) in batches {
            let vertices = |corners: &[Corner]| {
                let (surface, indices) = contents.vertices(corners, &definitions[material], origin, full_color);
                (Surface { material: material as u32, ..surface }, indices)
            };
            let ((faces, corners), (points, ends)) =
                (vertices(batch.triangles.as_flattened()), vertices(batch.strokes.as_flattened()));
            surfaces.extend([
                Surface { triangles: corners.as_chunks().0.to_vec(), ..faces },
                thicken(&points, ends.as_chunks().0)?,
            ]);
        }
        surfaces.retain(|surface| !surface.triangles.is_empty());
        let name =
            Some(contents.objects.0[batches[0].0.0].as_str()).filter(|name| !name.is_empty()).unwrap_or("(unnamed)");
        Ok(Part {
            name: name.into(),
            mesh: Arc::new(Mesh::new(surfaces, &materials)),
            matrix: DAffine3::from_translation(origin),
            node: Some(node as u32),
        })
    });
    let mut parts: Vec<_> = parts.collect::<Result<_>>()?;
    let nodes =
        parts.iter().map(|part| Node { name: part.name.clone(), matrix: part.matrix, ..Node::default() }).collect();
    parts.retain(|part| !part.mesh.bounds().is_empty());
    Ok((Model::new(materials, parts).with_nodes(nodes), problems))
}
