//! Makes a model of an OBJ file's contents.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::Result;
use foldhash::HashMap;
use glam::{Affine2, DAffine3, DVec3, Vec2, Vec3};
use rayon::prelude::*;
use softbox_geometry::Aabb;
use softbox_import::obj::Obj;
use softbox_render::{Material, Mesh, Model, Node, Part, Surface, srgb_to_linear};

use super::{
    library::Definitions,
    material::LoadedMaterial,
    parse::{Contents, Corner, ElementKind, LineProblems, parse},
    text_of,
    triangulate::{MAX_CROSSING_CORNERS, area_vector, triangulate},
};
use crate::{Sources, UnreadCounts, line_mesh::thicken, tangents::add_tangents};

/// What one object has in one material.
#[derive(Default)]
struct Batch {
    triangles: Vec<[Corner; 3]>,
    strokes: Vec<[Corner; 2]>,
}

/// By material.
type Batches = BTreeMap<usize, Batch>;

/// Counts what the used materials have that the model does not.
pub fn unread(obj: &Obj) -> UnreadCounts {
    let definitions = Definitions::of(obj);
    let mut counts = UnreadCounts::default();
    for definition in obj.material_names.iter().filter_map(|name| definitions.get(name)) {
        for what in definition.unread() {
            counts.add(what, 1);
        }
    }
    counts
}

/// `problems` gets those that do not stop it from loading.
pub fn derive_model(obj: &Obj, sources: &dyn Sources, problems: &mut Vec<String>) -> Result<Model> {
    let mut line_problems = LineProblems::default();
    let mut contents = parse(&text_of(&obj.text), &mut line_problems)?;
    add_smooth_normals(&mut contents);
    let objects = batches_by_object(&contents, &mut line_problems);
    problems.extend(line_problems.into_messages());

    let definitions = Definitions::of(obj);
    definitions.check(obj, problems);
    definitions.mention_undrawn_maps(obj, sources);
    let load = |name: &String| definitions.get(name).cloned().unwrap_or_default().load(sources);
    let loaded: Vec<LoadedMaterial> = contents.materials.all.par_iter().map(load).collect();
    problems.extend(loaded.iter().flat_map(|material| material.problems.clone()).collect::<BTreeSet<_>>());

    let builder = MeshBuilder::new(&contents, &loaded);
    // Surveyed coordinates are too large for f32.
    let origin = (contents.positions[0] / 1e4).trunc() * 1e4;
    let origin = if origin.is_finite() { origin } else { DVec3::ZERO };
    let parts = Vec::from_iter(objects).into_par_iter().enumerate().map(|(node, (object, batches))| {
        let name = &contents.objects.all[object];
        let own_origin = builder.origin_of(&batches, origin);
        Ok(Part {
            name: if name.is_empty() { "(unnamed)".into() } else { name.clone() },
            mesh: Arc::new(builder.mesh(&batches, own_origin, sources)?),
            matrix: DAffine3::from_translation(own_origin),
            node: Some(node as u32),
        })
    });
    let mut parts: Vec<Part> = parts.collect::<Result<_>>()?;
    let matrix = DAffine3::from_translation(origin);
    let nodes = parts.iter().map(|part| Node { name: part.name.clone(), matrix, ..Node::default() }).collect();
    parts.retain(|part| !part.mesh.bounds().is_empty());
    Ok(Model::new(builder.materials, parts).with_nodes(nodes))
}

fn outline_of(corners: &[Corner], positions: &[DVec3]) -> Vec<DVec3> {
    corners.iter().map(|corner| positions[corner.position as usize]).collect()
}

/// Gives each corner that has no normal the mean of the faces of its smoothing group that share its vertex.
fn add_smooth_normals(contents: &mut Contents) {
    let mut indices: HashMap<(u32, u64), usize> = HashMap::default();
    for element in &contents.elements {
        let group = element.grouping.smoothing_group;
        let corners = &mut contents.corners[element.corners.clone()];
        if element.kind != ElementKind::Face || group == 0 || corners.iter().all(|corner| corner.normal.is_some()) {
            continue;
        }
        let outline = outline_of(corners, &contents.positions);
        let normal = area_vector(&outline).normalize_or_zero();
        for (place, corner) in corners.iter_mut().enumerate() {
            let index = *indices.entry((corner.position, group)).or_insert_with(|| {
                contents.normals.push(Vec3::ZERO);
                contents.normals.len() - 1
            });
            // Weighting by angle gives the same normal however the faces are divided.
            let to_next = outline[(place + 1) % outline.len()] - outline[place];
            let to_previous = outline[(place + outline.len() - 1) % outline.len()] - outline[place];
            let angle = libm::atan2(to_next.cross(to_previous).dot(normal), to_next.dot(to_previous));
            if angle.is_finite() {
                contents.normals[index] += (normal * angle.rem_euclid(std::f64::consts::TAU)).as_vec3();
            }
            corner.normal.get_or_insert(index as u32);
        }
    }
}

fn batches_by_object(contents: &Contents, problems: &mut LineProblems) -> BTreeMap<usize, Batches> {
    let mut objects: BTreeMap<usize, Batches> = BTreeMap::new();
    for element in &contents.elements {
        let batch = objects.entry(element.grouping.object).or_default().entry(element.grouping.material).or_default();
        let corners = &contents.corners[element.corners.clone()];
        match (element.kind, corners) {
            (ElementKind::Face, &[a, b, c]) => batch.triangles.push([a, b, c]),
            (ElementKind::Face, _) => match triangulate(&outline_of(corners, &contents.positions)) {
                Some(triangles) => {
                    batch.triangles.extend(triangles.into_iter().map(|triangle| triangle.map(|index| corners[index])));
                }
                None => problems.add(
                    element.line,
                    format_args!("a face of more than {MAX_CROSSING_CORNERS} corners cannot cross itself"),
                ),
            },
            (ElementKind::Line, _) => batch.strokes.extend(corners.windows(2).map(|ends| [ends[0], ends[1]])),
            (ElementKind::Points, _) => batch.strokes.extend(corners.iter().map(|&point| [point; 2])),
        }
    }
    objects
}

struct MeshBuilder<'a> {
    contents: &'a Contents,
    loaded: &'a [LoadedMaterial],
    materials: Vec<Material>,
    /// Vertex colours run up to 1, or in some files to 255.
    full_color: f32,
}

impl<'a> MeshBuilder<'a> {
    fn new(contents: &'a Contents, loaded: &'a [LoadedMaterial]) -> Self {
        let materials = loaded.iter().map(|loaded| loaded.material.clone()).collect();
        let full_color = if contents.colors.iter().any(|color| color.max_element() > 1.5) { 255.0 } else { 1.0 };
        Self { contents, loaded, materials, full_color }
    }

    /// A small object that is far from the file's origin gets its own, or f32 would lose its detail.
    fn origin_of(&self, batches: &Batches, file_origin: DVec3) -> DVec3 {
        let corners = batches
            .values()
            .flat_map(|batch| batch.triangles.as_flattened().iter().chain(batch.strokes.as_flattened()));
        let points = corners.map(|corner| self.contents.positions[corner.position as usize]);
        let Some(bounds) = Aabb::around(points.filter(|point| point.is_finite())).non_empty() else {
            return file_origin;
        };
        let is_far = (bounds.centre() - file_origin).abs().cmpgt((bounds.size() * 4.0).max(DVec3::splat(1000.0)));
        DVec3::select(is_far, bounds.centre().round(), file_origin)
    }

    fn mesh(&self, batches: &Batches, origin: DVec3, sources: &dyn Sources) -> Result<Mesh> {
        let mut surfaces = Vec::new();
        for (&material, batch) in batches {
            let loaded = &self.loaded[material];
            let mappings = loaded.uv_sets.mappings();
            let (faces, corners) = self.vertices(batch.triangles.as_flattened(), mappings, origin);
            let mut faces = Surface { material: material as u32, triangles: corners.as_chunks().0.to_vec(), ..faces };
            if sources.wants_tangents() {
                add_tangents(&mut faces, &loaded.material);
            }
            surfaces.push(faces);
            let (points, ends) = self.vertices(batch.strokes.as_flattened(), mappings, origin);
            surfaces.push(thicken(&Surface { material: material as u32, ..points }, ends.as_chunks().0)?);
        }
        surfaces.retain(|surface| !surface.triangles.is_empty());
        Ok(Mesh::new(surfaces, &self.materials))
    }

    /// The corners, each once, and the index that each has there.
    fn vertices(&self, corners: &[Corner], mappings: &[Affine2], origin: DVec3) -> (Surface, Vec<u32>) {
        let Contents { positions, uvs, normals, colors, .. } = self.contents;
        let has_normals = corners.iter().any(|corner| corner.normal.is_some());
        let mut surface = Surface { more_uvs: vec![Vec::new(); mappings.len() - 1], ..Surface::default() };
        let mut known = HashMap::default();
        let mut indices = Vec::with_capacity(corners.len());
        for &corner in corners {
            let index = known.entry(corner).or_insert_with(|| {
                surface.positions.push((positions[corner.position as usize] - origin).as_vec3());
                let uv = corner.uv.map_or(Vec2::ZERO, |uv| uvs[uv as usize]);
                for (set, mapping) in std::iter::once(&mut surface.uvs).chain(&mut surface.more_uvs).zip(mappings) {
                    set.push(mapping.transform_point2(uv));
                }
                if has_normals {
                    surface.normals.push(corner.normal.map_or(Vec3::ZERO, |normal| normals[normal as usize]));
                }
                if !colors.is_empty() {
                    let color = colors.get(corner.position as usize).filter(|color| color.is_finite());
                    let color = color.map_or(Vec3::ONE, |color| (color / self.full_color).map(srgb_to_linear));
                    surface.colors.push(color.extend(1.0));
                }
                surface.positions.len() as u32 - 1
            });
            indices.push(*index);
        }
        (surface, indices)
    }
}
