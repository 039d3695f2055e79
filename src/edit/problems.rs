//! Everything that is wrong with a document, with the line of each.

use std::collections::BTreeSet;

use bevy_ecs::entity::Entity;
use bevy_reflect::Reflect;
use foldhash::HashMap;

use super::{Directory, Document, Key, links::Broken};
use crate::{
    formats::{
        Flaw, Problem,
        scene::{span_of, visit_asset_paths},
        suggestion,
    },
    scene::{
        Excess, MOST_PLACED_TRIANGLES, MOST_TRIANGLES, Materials, PrefabMaterials, Solid, SolidShape, Solids, Teleport,
        TexturedQuad, Trigger,
    },
};

/// A suggestion compares against every name in the scene, so only this many are made.
const MOST_SUGGESTIONS: usize = 10;

#[derive(Clone, Debug)]
pub struct SceneProblem {
    /// The block at fault.
    pub key: Key,
    pub problem: Problem,
    /// Part of the scene could not be read at all.
    pub is_fatal: bool,
}

impl Document {
    /// In file order.
    pub fn problems(&self) -> Vec<SceneProblem> {
        let mut flaws: HashMap<Key, Vec<Flaw>> = HashMap::default();
        let own = self.flawed.iter().flat_map(|&key| {
            self.block(key).into_iter().flat_map(move |block| block.flaws.iter().map(move |flaw| (key, flaw.clone())))
        });
        for (key, flaw) in own
            .chain(self.flaws_in_settings())
            .chain(self.flaws_in_links())
            .chain(self.flaws_in_assets())
            .chain(self.flaws_in_instances())
            .chain(self.flaws_in_solids())
            .chain(self.flaws_in_targets())
            .chain(self.flaws_in_size())
        {
            flaws.entry(key).or_default().push(flaw);
        }

        let (mut problems, mut line) = (Vec::new(), 1);
        for &key in self.order.values() {
            let (Some(block), false) = (self.block(key), flaws.is_empty()) else { break };
            let mut here = flaws.remove(&key).unwrap_or_default();
            here.sort_by_key(|flaw| flaw.span.start);
            for flaw in here {
                let mut problem = flaw.locate(&self.source.label, &block.text, line);
                problem.place.take_if(|_| self.source.shows_model);
                problems.push(SceneProblem { key, problem, is_fatal: flaw.is_fatal });
            }
            line += block.text.bytes().filter(|&byte| byte == b'\n').count();
        }
        problems
    }

    /// Whether the scene was made to show a model that could not be read at all.
    pub fn shows_a_missing_model(&self) -> bool {
        let library = self.world.resource::<crate::scene::Library>();
        let is_missing =
            |(key, _)| self.get::<crate::scene::Model>(key).is_some_and(|model| library.is_missing(&model.path));
        self.source.shows_model && self.entity_count() == 1 && self.entities().any(is_missing)
    }

    fn flaw_at(&self, key: Key, path: &[&str], message: String) -> (Key, Flaw) {
        (key, Flaw::new(self.block(key).map_or(0..0, |block| span_of(&block.text, path)), message))
    }

    fn flaws_in_settings(&self) -> impl Iterator<Item = (Key, Flaw)> {
        self.settings_flaws.iter().map(|flaw| {
            let (mut flaw, mut at_fault, settings) = (flaw.clone(), Key::TOP, self.settings());
            for (index, &key) in settings.iter().enumerate() {
                at_fault = key;
                let length = self.block(key).map_or(0, |block| block.text.len());
                if flaw.span.start < length || index + 1 == settings.len() {
                    break;
                }
                flaw.span = flaw.span.start - length..flaw.span.end - length;
            }
            (at_fault, flaw)
        })
    }

    fn flaws_in_links(&self) -> impl Iterator<Item = (Key, Flaw)> {
        let parents = self.links.broken.iter().enumerate().map(|(index, (&key, why))| {
            let parent = self.links.names(key).parent.as_deref().unwrap_or_default();
            let (message, help) = match why {
                Broken::Unknown => (
                    format!("no entity has the id or name `{parent}`"),
                    (index < MOST_SUGGESTIONS).then(|| suggestion(parent, self.links.ids_and_names())).flatten(),
                ),
                Broken::Ambiguous => (
                    format!("more than one entity is called `{parent}`"),
                    Some("give the parent an `id` of its own, and use that here".into()),
                ),
                Broken::Cycle => (format!("`{parent}` is under this entity, so it cannot also be its parent"), None),
            };
            let (key, flaw) = self.flaw_at(key, &["parent"], message);
            (key, flaw.with_help(help))
        });
        parents.chain(
            self.links.with_shared_ids().map(|key| self.flaw_at(key, &["id"], "another entity has this id too".into())),
        )
    }

    /// An entity inside a prefab has no text here, so its flaws go to the path of the prefab.
    fn flaw_of(&self, entity: Entity, path: &[&str], message: String) -> Option<(Key, Flaw)> {
        Some(match self.key(entity) {
            Some(key) => self.flaw_at(key, path, message),
            None => self.flaw_at(self.owner(entity)?, &["model", "path"], format!("in its prefab: {message}")),
        })
    }

    /// Each is reported once, where the asset is first used.
    fn flaws_in_assets(&self) -> Vec<(Key, Flaw)> {
        let mut unreported: HashMap<_, _> =
            self.assets.iter().filter(|(_, state)| !state.problems.is_empty()).collect();
        let mut flaws = Vec::new();
        visit_asset_paths(self.world.resource::<Materials>(), &mut Vec::new(), &mut |keys, kind, path| {
            let problems = unreported.remove(&(kind, path.clone())).into_iter().flat_map(|state| &state.problems);
            flaws.extend(problems.map(|problem| self.flaw_at(self.settings_block_for(keys), keys, problem.clone())));
        });
        for entity in self.entities_with_derived() {
            if unreported.is_empty() {
                break;
            }
            let components = self
                .registry
                .kinds()
                .iter()
                .filter_map(|kind| Some((kind.key, (kind.get)(self.world.entity(entity))?)));
            let materials =
                self.world.get::<PrefabMaterials>(entity).map(|materials| ("model", materials.0.as_reflect()));
            for (key, value) in components.chain(materials) {
                visit_asset_paths(value.as_partial_reflect(), &mut vec![key], &mut |keys, kind, path| {
                    let problems =
                        unreported.remove(&(kind, path.clone())).into_iter().flat_map(|state| &state.problems);
                    flaws.extend(problems.filter_map(|problem| self.flaw_of(entity, keys, problem.clone())));
                });
            }
        }
        flaws
    }

    fn flaws_in_instances(&self) -> impl Iterator<Item = (Key, Flaw)> {
        self.instances.values().flat_map(|instance| &instance.faults).map(|(key, path, message, help)| {
            let (key, flaw) = self.flaw_at(*key, path, message.clone());
            (key, flaw.with_help(help.clone()))
        })
    }

    fn flaws_in_size(&self) -> impl Iterator<Item = (Key, Flaw)> {
        let Excess { solids, placed } = self.world.resource();
        let limits =
            [(solids, "its solids", MOST_TRIANGLES), (placed, "with every instance it", MOST_PLACED_TRIANGLES)];
        limits.into_iter().filter_map(|(left_out, what, most)| {
            let first = left_out.iter().min_by_key(|&&entity| self.world.get::<crate::scene::Rank>(entity))?;
            let message = format!(
                "the scene is too large: {what} would have more than {most} triangles. Entities left out: {}",
                left_out.len()
            );
            self.flaw_of(*first, &[], message).map(|(key, flaw)| (key, Flaw { is_fatal: true, ..flaw }))
        })
    }

    /// Triggers and teleports that lead nowhere.
    fn flaws_in_targets(&self) -> Vec<(Key, Flaw)> {
        let (mut triggers, mut teleports) =
            (self.world.try_query::<(Entity, &Trigger)>(), self.world.try_query::<(Entity, &Teleport)>());
        let targets =
            triggers.iter_mut().flat_map(|all| all.iter(&self.world)).filter(|(_, trigger)| !trigger.target.is_empty());
        let targets = targets.map(|(entity, trigger)| (entity, ["trigger", "target"], &trigger.target));
        let places = teleports
            .iter_mut()
            .flat_map(|all| all.iter(&self.world))
            .map(|(entity, teleport)| (entity, ["teleport", "to"], &teleport.to));
        let mut directory = None;
        let unknown = targets
            .chain(places)
            .filter(|(_, _, name)| directory.get_or_insert_with(|| Directory::new(self)).all(name).is_empty());
        let flaws = unknown.filter_map(|(entity, path, name)| {
            let (key, flaw) = self.flaw_of(entity, &path, format!("no entity has the id or name `{name}`"))?;
            Some((key, flaw.with_help(suggestion(name, self.links.ids_and_names().take(1000)))))
        });
        flaws.collect()
    }

    /// Shapes that cannot be made, and faces and materials that do not exist.
    fn flaws_in_solids(&self) -> Vec<(Key, Flaw)> {
        let (mut flaws, materials) = (Vec::new(), self.world.resource::<Materials>());
        let mut add = |entity: Entity, path: &[&str], message: String, help: Option<String>| {
            flaws.extend(self.flaw_of(entity, path, message).map(|(key, flaw)| (key, flaw.with_help(help))));
        };
        let mut named = Vec::new();
        for (entity, built) in self.world.resource::<Solids>().all() {
            let Some(solid) = self.world.get::<Solid>(entity) else { continue };
            named.extend(solid.material_names().map(|(face, name)| (entity, "solid", face, name)));
            let is_shapeless = || {
                self.key(entity)
                    .and_then(|key| self.editor(key).ok())
                    .is_some_and(|mut text| text.get(&["solid", "shape"]).is_none())
            };
            if !solid.points.is_empty() && solid.shape != SolidShape::Convex && is_shapeless() {
                add(
                    entity,
                    &["solid", "points"],
                    "`points` are only for a convex solid".into(),
                    Some("add `shape = \"convex\"`".into()),
                );
            }

            for (name, style) in &solid.faces {
                if style.across.zip(style.down).is_some_and(|(across, down)| across.cross(down) == glam::DVec3::ZERO) {
                    add(entity, &["solid", "faces", name], "`across` and `down` must not be parallel".into(), None);
                }
            }
            let faces = match &built.shape {
                Ok(shape) => shape.faces.iter().flat_map(|face| [Some(face.name.as_str()), face.curve]).flatten(),
                Err(why) => {
                    add(entity, &["solid", "points"], why.clone(), None);
                    continue;
                }
            };
            for name in solid.faces.keys().filter(|name| faces.clone().all(|known| known != *name)) {
                let sides: BTreeSet<_> = faces.clone().map(|name| name.trim_end_matches(char::is_numeric)).collect();
                let help = format!("its faces are {}", Vec::from_iter(sides).join(", "));
                add(entity, &["solid", "faces", name], format!("this solid has no face `{name}`"), Some(help));
            }
        }
        let quads = self.world.try_query::<(Entity, &TexturedQuad)>();
        for mut quads in quads.into_iter() {
            let with_one = quads.iter(&self.world).filter(|(_, quad)| !quad.material.is_empty());
            named.extend(with_one.map(|(entity, quad)| (entity, "textured_quad", None, quad.material.as_str())));
        }
        for (entity, component, face, name) in named {
            if !materials.materials.contains_key(name) && materials.find(self.world.get(entity), name).is_none() {
                let path = face.map_or(vec![component, "material"], |face| vec![component, "faces", face, "material"]);
                let help = suggestion(name, materials.names()).unwrap_or("define it under `[materials]`".into());
                add(entity, &path, format!("there is no material `{name}`"), Some(help));
            }
        }
        flaws
    }
}
