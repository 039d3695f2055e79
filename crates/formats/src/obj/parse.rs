//! The statements of an OBJ file, as lists of vertices and of the elements that join them.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;
use glam::{DVec2, DVec3, Vec2, Vec3};
use softbox_scene::MAX_TRIANGLES;

use super::{split_first_word, statements, words};
use crate::line_mesh::TRIANGLES_PER_LINE;

const MAX_LISTED_PROBLEMS: usize = 10;

/// Indices from 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Corner {
    pub position: u32,
    pub uv: Option<u32>,
    pub normal: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ElementKind {
    Face,
    Line,
    Points,
}

/// What earlier statements have set for the elements that follow.
#[derive(Clone, Copy, Default)]
pub struct Grouping {
    pub object: usize,
    pub material: usize,
    /// 0 is flat.
    pub smoothing_group: u64,
}

pub struct Element {
    pub kind: ElementKind,
    pub corners: Range<usize>,
    pub grouping: Grouping,
    pub line: usize,
}

/// Names in the order in which they were first met.
#[derive(Default)]
pub struct Names {
    pub all: Vec<String>,
    indices: HashMap<String, usize>,
}

impl Names {
    pub fn index(&mut self, name: &str) -> usize {
        *self.indices.entry(name.into()).or_insert_with(|| {
            self.all.push(name.into());
            self.all.len() - 1
        })
    }
}

/// What is wrong with single lines. A damaged file could have millions, so only the first few are kept.
#[derive(Default)]
pub struct LineProblems {
    listed: Vec<String>,
    unlisted_count: usize,
}

impl LineProblems {
    pub fn add(&mut self, line: usize, message: impl std::fmt::Display) {
        if self.listed.len() < MAX_LISTED_PROBLEMS {
            self.listed.push(format!("line {line}: {message}"));
        } else {
            self.unlisted_count += 1;
        }
    }

    pub fn into_messages(mut self) -> Vec<String> {
        if self.unlisted_count > 0 {
            self.listed.push(format!("there are more problems: {} in all", self.unlisted_count + self.listed.len()));
        }
        self.listed
    }
}

#[derive(Default)]
pub struct Contents {
    pub positions: Vec<DVec3>,
    /// As long as `positions`, up to the last one that has a colour.
    pub colors: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    pub corners: Vec<Corner>,
    /// Every index of their corners is in range.
    pub elements: Vec<Element>,
    pub objects: Names,
    pub materials: Names,
}

/// A line that is wrong is left out, and the rest is kept.
pub fn parse(text: &str, problems: &mut LineProblems) -> Result<Contents> {
    let mut parser = Parser::default();
    parser.contents.objects.index("");
    parser.contents.materials.index("");
    for (line, statement) in statements(text) {
        if let Err(error) = parser.take(line, &statement) {
            problems.add(line, error);
        }
        ensure!(parser.triangle_count <= MAX_TRIANGLES, "line {line}: it has more than {MAX_TRIANGLES} triangles");
    }
    let mut contents = parser.contents;
    ensure!(parser.has_vertices, "it is not OBJ: it has no vertices");
    contents.check_indices(problems);
    if !parser.has_elements {
        // It is a point cloud.
        let corners = (0..contents.positions.len() as u32).map(|position| Corner { position, uv: None, normal: None });
        contents.corners = corners.collect();
        let corners = 0..contents.corners.len();
        contents.elements.push(Element { kind: ElementKind::Points, corners, grouping: Grouping::default(), line: 1 });
    }
    Ok(contents)
}

impl Contents {
    /// Vertices are numbered over the whole file, so an element may come before them.
    fn check_indices(&mut self, problems: &mut LineProblems) {
        self.elements.retain(|element| {
            let corners = &mut self.corners[element.corners.clone()];
            if let Some(corner) = corners.iter().find(|corner| corner.position as usize >= self.positions.len()) {
                problems.add(element.line, format_args!("there is no vertex {}", corner.position + 1));
                return false;
            }
            let mut first_fault = None;
            for corner in corners {
                for (index, count, what) in [
                    (&mut corner.uv, self.uvs.len(), "texture coordinate"),
                    (&mut corner.normal, self.normals.len(), "normal"),
                ] {
                    // Some exporters give indices for a list that they never wrote.
                    if let Some(index) = index.take_if(|index| *index as usize >= count)
                        && count > 0
                    {
                        first_fault.get_or_insert_with(|| format!("there is no {what} {}", index + 1));
                    }
                }
            }
            if let Some(fault) = first_fault {
                problems.add(element.line, fault);
            }
            true
        });
    }
}

#[derive(Default)]
struct Parser {
    contents: Contents,
    grouping: Grouping,
    /// Groups name the parts only of a file that has no objects.
    has_objects: bool,
    has_vertices: bool,
    has_elements: bool,
    triangle_count: usize,
}

impl Parser {
    fn take(&mut self, line: usize, statement: &str) -> Result<()> {
        let (keyword, rest) = split_first_word(statement);
        let contents = &mut self.contents;
        // A vertex that cannot be read still takes its number, so that those after it keep theirs.
        match keyword.to_ascii_lowercase().as_str() {
            "v" => {
                let (values, count) = numbers(rest, 3).inspect_err(|_| contents.positions.push(DVec3::NAN))?;
                if count == 6 {
                    contents.colors.resize(contents.positions.len(), Vec3::NAN);
                    contents.colors.push(DVec3::from_slice(&values[3..]).as_vec3());
                }
                contents.positions.push(DVec3::from_slice(&values));
                self.has_vertices = true;
            }
            "vt" => {
                let (values, _) = numbers(rest, 1).inspect_err(|_| contents.uvs.push(Vec2::ZERO))?;
                contents.uvs.push(DVec2::from_slice(&values).as_vec2());
            }
            "vn" => {
                let (values, _) = numbers(rest, 3).inspect_err(|_| contents.normals.push(Vec3::ZERO))?;
                contents.normals.push(DVec3::from_slice(&values).as_vec3());
            }
            "f" | "fo" => self.take_element(ElementKind::Face, line, rest)?,
            "l" => self.take_element(ElementKind::Line, line, rest)?,
            "p" => self.take_element(ElementKind::Points, line, rest)?,
            "curv" | "surf" => {
                self.has_elements = true;
                bail!("softbox does not read free-form curves and surfaces: export them as polygons");
            }
            "call" => bail!("softbox does not read the file that `call` names: export it as one file"),
            "s" => {
                self.grouping.smoothing_group = match words(rest).next() {
                    Some(word) if word.eq_ignore_ascii_case("on") => 1,
                    word => word.and_then(|word| word.parse().ok()).unwrap_or(0),
                }
            }
            "o" => {
                self.grouping.object = contents.objects.index(rest);
                self.has_objects = true;
            }
            "g" if !self.has_objects => self.grouping.object = contents.objects.index(rest),
            "usemtl" => self.grouping.material = contents.materials.index(rest),
            _ => {}
        }
        Ok(())
    }

    fn take_element(&mut self, kind: ElementKind, line: usize, rest: &str) -> Result<()> {
        self.has_elements = true;
        let first = self.contents.corners.len();
        for word in words(rest) {
            let corner = self.corner(word)?;
            self.contents.corners.push(corner);
        }
        let corners = first..self.contents.corners.len();
        self.triangle_count += match kind {
            ElementKind::Face => corners.len().saturating_sub(2),
            ElementKind::Line | ElementKind::Points => corners.len() * TRIANGLES_PER_LINE,
        };
        self.contents.elements.push(Element { kind, corners, grouping: self.grouping, line });
        Ok(())
    }

    fn corner(&self, word: &str) -> Result<Corner> {
        let mut parts = word.split('/');
        let mut next = |count_so_far: usize, what: &str| -> Result<Option<u32>> {
            let Some(text) = parts.next().filter(|text| !text.is_empty()) else { return Ok(None) };
            let number: i64 = text.parse().ok().with_context(|| format!("`{word}` is not a corner like 1/2/3"))?;
            let from_one = if number < 0 { count_so_far as i64 + 1 + number } else { number };
            match u32::try_from(from_one) {
                Ok(from_one @ 1..) => Ok(Some(from_one - 1)),
                // Some exporters write 0 or -1 for what a corner lacks.
                _ if what != "vertex" && (count_so_far == 0 || number == 0) => Ok(None),
                _ => bail!("there is no {what} {number}"),
            }
        };
        Ok(Corner {
            position: next(self.contents.positions.len(), "vertex")?.context("a corner needs a vertex")?,
            uv: next(self.contents.uvs.len(), "texture coordinate")?,
            normal: next(self.contents.normals.len(), "normal")?,
        })
    }
}

/// The numbers, and how many there are.
fn numbers(rest: &str, least: usize) -> Result<([f64; 6], usize)> {
    let mut found = [0.0; 6];
    let mut count = 0;
    for (slot, word) in found.iter_mut().zip(words(rest)) {
        *slot = super::number(word).with_context(|| format!("`{word}` is not a number"))?;
        count += 1;
    }
    ensure!(count >= least, "it needs {least} numbers");
    Ok((found, count))
}
