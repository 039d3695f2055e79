//! Makes one solid of several.

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DVec3};
use softbox_geometry::{Alignment, Face, Polyhedron, carve};
use softbox_scene::{FaceStyle, Material, Registry, Solid, tidy};

use super::{PlacedSolid, SAME_PLACE, placed::is_same_way, with_corners};
use crate::{Document, Key, Session};

/// What a merge did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merged {
    /// How many solids became one.
    pub count: usize,
    /// In cubic metres: the space between them that was filled to make the result convex.
    pub filled: f64,
}

impl Session {
    /// Replaces the solids in and under the selection with the smallest convex solid round them, which is a box if it
    /// can be. The first keeps its entity and takes the others' children. Each face keeps its material and its texture.
    pub fn merge(&mut self) -> Result<Merged> {
        let solids = self.sliceable();
        ensure!(solids.len() > 1, "select two or more solids to merge");
        let document = &self.document;
        let is_merged = |key: Key| solids.iter().any(|placed| placed.key == key);
        let is_topmost = |placed: &&PlacedSolid| {
            !std::iter::successors(document.parent(placed.key), |&above| document.parent(above)).any(is_merged)
        };
        let first = solids.iter().find(is_topmost).context("select two or more solids to merge")?;
        for placed in &solids {
            ensure!(placed.shape.is_convex(), "{} is not convex, so it cannot be merged", document.label(placed.key));
            if placed.key != first.key {
                document.check_nothing_is_lost(placed.key)?;
            }
        }

        let to_own = first.world.inverse();
        let points = solids.iter().flat_map(|placed| &placed.shape.points);
        let points: Vec<_> = points.map(|&point| to_own.transform_point3(point)).collect();
        let (mut merged, origin) =
            with_corners(&Solid { faces: Default::default(), ..first.solid.clone() }, &points, true)?;
        let world = first.world * DAffine3::from_translation(origin);
        let own_shape = merged.polyhedron()?;
        let shape = own_shape.transformed(&world);
        for face in &shape.faces {
            let style = document.inherited_style(face, &solids, first)?;
            if style != FaceStyle::default() {
                merged.faces.insert(face.name.clone(), style);
            }
        }
        merged.cut_sets = solids.iter().flat_map(|placed| placed.solid.cut_sets.clone()).collect();
        merged.cut_sets.sort();
        merged.cut_sets.dedup();

        let outcome = Merged { count: solids.len(), filled: volume_between(&shape, &solids) };
        self.edit(format!("Merge {}", self.subject()), |transaction| {
            transaction.reshape(first.key, (merged, origin))?;
            for placed in solids.iter().filter(|placed| placed.key != first.key) {
                for child in transaction.document.children(placed.key).into_iter().filter(|&child| !is_merged(child)) {
                    let (transform, is_exact) =
                        transaction.transform_of(child).carried_over(&(world.inverse() * placed.world));
                    ensure!(is_exact, "that would shear {}", transaction.document.label(child));
                    let id = transaction.id_of(first.key)?;
                    transaction.put(child, &["parent"], Some(id.into()))?;
                    transaction.set_transform(child, &transform)?;
                }
                transaction.remove(placed.key)?;
            }
            Ok(Some(vec![first.key]))
        })?;
        Ok(outcome)
    }
}

impl Document {
    fn check_nothing_is_lost(&self, key: Key) -> Result<()> {
        let label = self.label(key);
        ensure!(!self.parts.contains_key(&key), "{label} is part of a prefab: unpack that first");
        let has_properties = self.entity(key).and_then(|entity| self.properties(entity)).is_some();
        ensure!(!has_properties, "merging would lose the properties of {label}: remove them first");
        for kind in self.registry().kinds() {
            if ![Registry::TRANSFORM, "solid"].contains(&kind.key) && self.has_component(key, kind.key) {
                bail!("merging would lose the `{}` of {label}: remove it first", kind.key);
            }
        }
        Ok(())
    }

    /// The style for a face in the world, in the space of `first`: that of the largest face in its plane, or else of
    /// the one that looks most its way.
    fn inherited_style(&self, face: &Face, solids: &[PlacedSolid], first: &PlacedSolid) -> Result<FaceStyle> {
        let mut best = None;
        let mut best_fit = f64::MIN;
        for placed in solids {
            for (index, old) in placed.shape.faces.iter().enumerate() {
                let is_in_plane = is_same_way(old.plane.normal, face.plane.normal)
                    && face.plane.height_of(placed.shape.points[old.corners[0]]).abs() < SAME_PLACE;
                let fit =
                    old.plane.normal.dot(face.plane.normal) + if is_in_plane { area(&placed.shape, old) } else { 0.0 };
                if fit > best_fit + 1e-9 {
                    best_fit = fit;
                    best = Some((placed, index));
                }
            }
        }
        let (source, index) = best.context("the solids have no faces")?;
        let old = &source.shape.faces[index];

        let mut style = FaceStyle::default();
        if source.solid.material_of(old) != first.solid.material {
            style.material = Material::name_or_default(source.solid.material_of(old)).into();
        }
        let mut old_styles =
            [Some(old.name.as_str()), old.curve].into_iter().flatten().filter_map(|name| source.solid.faces.get(name));
        let is_aligned = old_styles.any(|style| style.corner.or(style.across).or(style.down).is_some());
        let is_locked = source.solid.texture_lock.or(first.solid.texture_lock).is_some();
        if is_aligned || is_locked && source.key != first.key {
            let alignment = self.surface(source.key, index, None)?.alignment;
            let Alignment { corner, across, down } = alignment.transformed(&first.world.inverse());
            [style.corner, style.across, style.down] =
                [corner, across, down].map(|vector| Some(tidy(vector, DVec3::ZERO)));
        }
        Ok(style)
    }
}

fn area(shape: &Polyhedron, face: &Face) -> f64 {
    let corners = shape.corners_of(face);
    corners.windows(2).map(|pair| (pair[0] - corners[0]).cross(pair[1] - corners[0]).length() / 2.0).sum()
}

/// How much of a hull none of the solids fills.
fn volume_between(hull: &Polyhedron, solids: &[PlacedSolid]) -> f64 {
    let centre = hull.bounds().centre();
    let mut volume = 0.0;
    for triangle in carve(hull, solids.iter().map(|placed| placed.shape.clone()).collect()) {
        let [a, b, c] = triangle.corners.map(|corner| corner - centre);
        volume += a.dot(b.cross(c)) / 6.0;
    }
    crate::snap(volume, 1e-3).max(0.0)
}
