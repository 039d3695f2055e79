//! Everything that is wrong with a document, with the line of each.

mod fixes;
mod layout;
mod off_grid;
mod overlaps;
mod survey;

use std::collections::BTreeSet;

use bevy_ecs::{entity::Entity, query::With};
use foldhash::{HashMap, HashSet};
use softbox_formats::{Diagnostic, Severity, Suggestions, scene::visit_asset_paths};
use softbox_scene::{
    AssetPath, BuiltSolid, Environment, Limits, MAX_PLACED_TRIANGLES, MAX_TRIANGLES, Material, Materials, OverBudget,
    PrefabMaterials, Rank, Solid, SolidShape, Solids, TexturedQuad,
};

pub use self::{
    layout::{LayoutAdvice, Mistake},
    survey::LayoutSurvey,
};
use crate::{Document, Key, findings::Findings, links::Broken};

/// A diagnostic, and the block of the scene that it is about.
#[derive(Clone, Debug)]
pub struct SceneDiagnostic {
    /// The block at fault.
    pub key: Key,
    /// What is wrong, and where in the file.
    pub problem: Diagnostic,
}

/// [`Findings`] gives it its place.
pub(crate) fn unplaced(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(0..0, message)
}

impl Document {
    /// What is wrong, in file order.
    pub fn problems(&self) -> Vec<SceneDiagnostic> {
        let mut findings = Findings::new(self);
        for &key in &self.with_diagnostics {
            for diagnostic in self.block(key).iter().flat_map(|block| &block.diagnostics) {
                findings.add_with_span(key, diagnostic.clone());
            }
        }
        for diagnostic in &self.settings_diagnostics {
            findings.add_to_settings_with_span(diagnostic.clone());
        }
        self.check_links(&mut findings);
        self.check_assets(&mut findings);
        self.check_instances(&mut findings);
        self.check_animators(&mut findings);
        self.check_solids(&mut findings);
        self.check_materials(&mut findings);
        self.check_material_strengths(&mut findings);
        self.check_wiring(Severity::Problem, &mut findings);
        self.check_size(&mut findings);
        findings.locate()
    }

    /// What is probably a mistake but may be meant, in file order.
    pub fn advice(&self) -> Vec<SceneDiagnostic> {
        let mut findings = Findings::new(self);
        self.check_wiring(Severity::Advice, &mut findings);
        findings.locate()
    }

    /// [`LayoutSurvey::advice`] in words, with the line of each. A file has no grid, so that is left out.
    pub fn layout_advice(&self) -> Vec<SceneDiagnostic> {
        let mut findings = Findings::new(self);
        for advice in self.survey_layout(None).advice() {
            let diagnostic = unplaced(format!("`{}` {}", self.path_label(advice.key), advice.describe(self)));
            findings.add(advice.key, &["transform"], diagnostic.with_help(Some(advice.describe_fix(self))));
        }
        findings.locate()
    }

    /// Whether the scene was made to show a model that could not be read at all.
    pub fn shows_a_missing_model(&self) -> bool {
        let store = self.world.resource::<softbox_scene::AssetStore>();
        let is_missing =
            |(key, _)| self.get::<softbox_scene::Model>(key).is_some_and(|model| store.is_missing(&model.path));
        self.source.shows_model && self.entity_count() == 1 && self.entities().any(is_missing)
    }

    fn check_links(&self, findings: &mut Findings) {
        let mut suggestions = Suggestions::default();
        for (&key, why) in &self.links.broken {
            let parent = self.links.names(key).parent.as_deref().unwrap_or_default();
            let diagnostic = match why {
                Broken::Unknown => unplaced(format!("no entity has the id or name `{parent}`"))
                    .with_help(suggestions.suggest(parent, self.links.ids_and_names())),
                Broken::Ambiguous => unplaced(format!("more than one entity is called `{parent}`"))
                    .with_help(Some("give the parent an `id` of its own, and use that here".into())),
                Broken::Cycle => unplaced(format!("`{parent}` is under this entity, so it cannot also be its parent")),
            };
            findings.add(key, &["parent"], diagnostic);
        }
        for key in self.links.with_shared_ids() {
            findings.add(key, &["id"], unplaced("another entity has this id too"));
        }
    }

    /// Each is reported once, where the asset is first used.
    fn check_assets(&self, findings: &mut Findings) {
        let mut unreported: HashMap<_, _> =
            self.assets().iter().filter(|(_, state)| !state.problems.is_empty()).collect();
        // A WAD that is missing is one problem, however many textures come from it.
        let mut missing_files = HashSet::default();
        let mut report = |keys: &[&str], kind, path: &AssetPath| {
            if let (file, Some(_)) = softbox_assets::split_choice(path.as_str())
                && unreported.contains_key(&(kind, path.clone()))
                && self.source.folder.locate(file).is_some_and(|file| !file.exists())
                && !missing_files.insert(file.to_owned())
            {
                unreported.remove(&(kind, path.clone()));
            }
            for problem in unreported.remove(&(kind, path.clone())).into_iter().flat_map(|state| &state.problems) {
                findings.add_to_settings(keys, unplaced(problem));
            }
        };
        visit_asset_paths(self.world.resource::<Materials>(), &mut Vec::new(), &mut report);
        visit_asset_paths(self.world.resource::<Environment>(), &mut vec!["environment"], &mut report);
        for entity in self.entities_with_derived() {
            if unreported.is_empty() {
                break;
            }
            let mut take = |reference| unreported.remove(&reference).into_iter().flat_map(|state| &state.problems);
            for kind in self.registry.kinds() {
                let Some(value) = (kind.get)(self.world.entity(entity)) else { continue };
                visit_asset_paths(value.as_partial_reflect(), &mut vec![kind.key], &mut |keys, kind, path| {
                    for problem in take((kind, path.clone())) {
                        findings.add_to_entity(entity, keys, unplaced(problem));
                    }
                });
            }
            if let Some(PrefabMaterials(materials)) = self.world.get(entity) {
                visit_asset_paths(&**materials, &mut Vec::new(), &mut |keys, kind, path| {
                    for problem in take((kind, path.clone())) {
                        findings.add_to_prefab_settings(entity, keys, unplaced(problem));
                    }
                });
            }
        }
    }

    fn check_instances(&self, findings: &mut Findings) {
        for found in self.instances().values().flat_map(|instance| &instance.diagnostics) {
            let Some(key) = self.key(found.entity) else { continue };
            match &found.origin {
                Some(origin) => findings.add_to_prefab(key, origin, found.path, found.diagnostic.clone()),
                None => findings.add(key, found.path, found.diagnostic.clone()),
            }
        }
    }

    fn check_animators(&self, findings: &mut Findings) {
        let Some(mut animators) = self.world.try_query::<(Entity, &softbox_scene::Animator)>() else { return };
        for (entity, animator) in animators.iter(&self.world) {
            if let Some(fault) = softbox_assets::entities::animator_fault(&self.world, entity, animator) {
                findings.add_to_entity(entity, fault.path, fault.diagnostic);
            }
        }
    }

    fn check_size(&self, findings: &mut Findings) {
        let OverBudget { solids, placed } = self.world.resource();
        let limits = [(solids, "its solids", MAX_TRIANGLES), (placed, "with every instance it", MAX_PLACED_TRIANGLES)];
        for (left_out, what, most) in limits {
            let Some(&first) = left_out.iter().min_by_key(|&&entity| self.world.get::<Rank>(entity)) else { continue };
            let message = format!(
                "the scene is too large: {what} would have more than {most} triangles. Entities left out: {}",
                left_out.len()
            );
            findings.add_to_entity(first, &[], Diagnostic { is_fatal: true, ..unplaced(message) });
        }
    }

    /// Shapes that cannot be made, and faces that do not exist.
    fn check_solids(&self, findings: &mut Findings) {
        let solids = self.world.resource::<Solids>();
        let Some(mut query) = self.world.try_query::<(Entity, &Solid)>() else { return };
        for (entity, solid) in query.iter(&self.world) {
            let is_plain = solid.shape != SolidShape::Convex && solid.points.is_empty() && solid.faces.is_empty();
            let Limits(least, most) = Solid::SIZE_LIMITS;
            if is_plain && solid.size.min_element() >= least && solid.size.max_element() <= most {
                continue;
            }
            let Some(built) = solids.get(entity) else { continue };
            let is_shapeless = || {
                self.key(entity)
                    .and_then(|key| self.editor(key).ok())
                    .is_some_and(|mut text| text.get(&["solid", "shape"]).is_none())
            };
            if !solid.points.is_empty() && solid.shape != SolidShape::Convex && is_shapeless() {
                let diagnostic =
                    unplaced("`points` are only for a convex solid").with_help(Some("add `shape = \"convex\"`".into()));
                findings.add_to_entity(entity, &["solid", "points"], diagnostic);
            }
            if let Err(why) = &built.shape {
                findings.add_to_entity(entity, &["solid", "points"], unplaced(why));
            }
            if !solid.faces.is_empty() {
                check_faces(entity, solid, built, findings);
            }
        }
    }

    /// Strengths that have nothing to multiply.
    fn check_material_strengths(&self, findings: &mut Findings) {
        for (name, material) in &self.world.resource::<Materials>().materials {
            let mut report = |field: &str, help: &str| {
                let diagnostic = unplaced(format!("`{field}` does nothing in `{name}`")).with_help(Some(help.into()));
                findings.add_to_settings(&["materials", name, field], diagnostic);
            };
            if material.emissive_strength != 1.0 && material.emissive.is_none() && material.emissive_map.is_empty() {
                report("emissive_strength", "give it an `emissive` colour or an `emissive_map`");
            }
            if material.normal_strength != 1.0 && material.normal_map.is_empty() {
                report("normal_strength", "give it a `normal_map`");
            }
        }
    }

    /// Names that no material has.
    fn check_materials(&self, findings: &mut Findings) {
        let own = self.world.resource::<Materials>();
        let in_lower_case =
            |all: &Materials| -> HashSet<_> { all.materials.keys().map(|name| name.to_ascii_lowercase()).collect() };
        let own_names = in_lower_case(own);
        let mut prefab_names = HashMap::default();
        let mut suggestions = Suggestions::default();
        let mut check = |entity: Entity, path: &[&str], name: &str| {
            if own.materials.contains_key(name) || Material::built_in(name).is_some() {
                return;
            }
            let lower_case = name.to_ascii_lowercase();
            let is_in_prefab = self.world.get(entity).is_some_and(|PrefabMaterials(brought)| {
                let names = prefab_names.entry(std::sync::Arc::as_ptr(brought));
                names.or_insert_with(|| in_lower_case(brought)).contains(&lower_case)
            });
            if !is_in_prefab && !own_names.contains(&lower_case) {
                let help = suggestions.suggest(name, own.names()).unwrap_or("define it under `[materials]`".into());
                findings.add_to_entity(
                    entity,
                    path,
                    unplaced(format!("there is no material `{name}`")).with_help(Some(help)),
                );
            }
        };
        if let Some(mut solids) = self.world.try_query_filtered::<(Entity, &Solid), With<Rank>>() {
            for (entity, solid) in solids.iter(&self.world) {
                for (face, name) in solid.material_names() {
                    match face {
                        Some(face) => check(entity, &["solid", "faces", face, "material"], name),
                        None => check(entity, &["solid", "material"], name),
                    }
                }
            }
        }
        if let Some(mut quads) = self.world.try_query_filtered::<(Entity, &TexturedQuad), With<Rank>>() {
            for (entity, quad) in quads.iter(&self.world).filter(|(_, quad)| !quad.material.is_empty()) {
                check(entity, &["textured_quad", "material"], &quad.material);
            }
        }
    }
}

fn check_faces(entity: Entity, solid: &Solid, built: &BuiltSolid, findings: &mut Findings) {
    for (name, style) in &solid.faces {
        if style.across.zip(style.down).is_some_and(|(across, down)| across.cross(down) == glam::DVec3::ZERO) {
            findings.add_to_entity(
                entity,
                &["solid", "faces", name],
                unplaced("`across` and `down` must not be parallel"),
            );
        }
    }
    let Ok(shape) = &built.shape else { return };
    let known: HashSet<_> =
        shape.faces.iter().flat_map(|face| [Some(face.name.as_str()), face.curve]).flatten().collect();
    let mut help = None;
    for name in solid.faces.keys().filter(|name| !known.contains(name.as_str())) {
        let help = help.get_or_insert_with(|| {
            let sides: BTreeSet<_> = known.iter().map(|name| name.trim_end_matches(char::is_numeric)).collect();
            format!("its faces are {}", Vec::from_iter(sides).join(", "))
        });
        let diagnostic = unplaced(format!("this solid has no face `{name}`")).with_help(Some(help.clone()));
        findings.add_to_entity(entity, &["solid", "faces", name], diagnostic);
    }
}
