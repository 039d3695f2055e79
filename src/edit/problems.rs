//! Everything that is wrong with a document, with the line of each.

use foldhash::{HashMap, HashSet};

use super::{Document, Key, links::Broken};
use crate::formats::{
    Flaw, Problem,
    scene::{asset_paths, span_of},
    suggestion,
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
        for (key, flaw) in
            own.chain(self.flaws_in_settings()).chain(self.flaws_in_links()).chain(self.flaws_in_assets())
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

    /// Each is reported once, at the first entity that uses the asset.
    fn flaws_in_assets(&self) -> Vec<(Key, Flaw)> {
        let mut unreported: HashSet<_> = self
            .assets
            .iter()
            .filter(|(_, state)| !state.problems.is_empty())
            .map(|((kind, path), _)| (*kind, path))
            .collect();
        let mut flaws = Vec::new();
        for (key, entity) in self.entities() {
            if unreported.is_empty() {
                break;
            }
            for component in self.registry.kinds() {
                let Some(value) = (component.get)(self.world.entity(entity)) else { continue };
                for (field, kind, path) in asset_paths(value.as_partial_reflect()) {
                    if unreported.remove(&(kind, path)) {
                        let problems = self.assets[&(kind, path.clone())].problems.iter();
                        flaws.extend(
                            problems.map(|problem| self.flaw_at(key, &[component.key, field], problem.clone())),
                        );
                    }
                }
            }
        }
        flaws
    }
}
