//! Takes in a version of the scene that was written elsewhere, as an edit.

use std::{collections::VecDeque, sync::Arc};

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use softbox_assets::SceneSource;
use softbox_formats::{
    Diagnostic,
    scene::{read_entity, read_settings, split},
};
use softbox_scene::Registry;

use crate::{Change, Document, Key, Position, ReplacedEdits, Session, snapshot::KeyedText};

fn fatal_problems(source: &SceneSource, registry: &Registry) -> Vec<Diagnostic> {
    let (blocks, mut lines) = (split(&source.text), vec![1]);
    blocks.iter().for_each(|block| lines.push(lines[lines.len() - 1] + block.text.matches('\n').count()));
    let problems = blocks.par_iter().zip(lines).flat_map_iter(|(block, line)| {
        let diagnostics = if block.is_entity {
            read_entity(&block.text, registry).diagnostics
        } else {
            read_settings(&block.text).diagnostics
        };
        diagnostics
            .into_iter()
            .filter(|diagnostic| diagnostic.is_fatal)
            .map(move |diagnostic| diagnostic.locate(&source.label, &block.text, line))
    });
    problems.collect()
}

/// How a block of the new text is recognised among the old ones, from the surest way to the least sure.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Text(Arc<str>),
    Id(Arc<str>),
    Name(Arc<str>),
    NextUnnamed { is_entity: bool },
}

impl Document {
    fn changes_to_become(&mut self, text: &str) -> Vec<Change> {
        let blocks = split(text);
        let texts: Vec<Arc<str>> = blocks.iter().map(|block| Arc::from(&*block.text)).collect();
        let mut keys: Vec<Option<Key>> = vec![None; blocks.len()];
        keys[0] = Some(Key::TOP);
        let mut unmatched: Vec<Key> = self.order.values().copied().skip(1).collect();
        let identity = |id: Option<Arc<str>>, name: Option<Arc<str>>, is_entity| {
            id.map(Likeness::Id).or(name.map(Likeness::Name)).unwrap_or(Likeness::NextUnnamed { is_entity })
        };
        for by_text in [true, false] {
            let mut candidates: HashMap<Likeness, VecDeque<Key>> = HashMap::default();
            for (key, block) in unmatched.drain(..).filter_map(|key| Some((key, self.block(key)?))) {
                let names = block.entity.map(|_| self.links.names(key).clone()).unwrap_or_default();
                let likeness = if by_text {
                    Likeness::Text(block.text.clone())
                } else {
                    identity(names.id, names.name, block.entity.is_some())
                };
                candidates.entry(likeness).or_default().push_back(key);
            }
            for ((key, block), text) in keys.iter_mut().zip(&blocks).zip(&texts).filter(|((key, _), _)| key.is_none()) {
                let likeness = if by_text {
                    Likeness::Text(text.clone())
                } else {
                    let record = read_entity(text, &self.registry);
                    identity(record.id.map(Into::into), record.name.map(Into::into), block.is_entity)
                };
                *key = candidates.get_mut(&likeness).and_then(VecDeque::pop_front);
            }
            unmatched.extend(candidates.into_values().flatten());
            unmatched.sort_by_key(|&key| self.block(key).map(|block| block.rank));
        }

        let mut matched = Vec::new();
        for ((key, block), text) in keys.into_iter().zip(&blocks).zip(texts) {
            matched.push(KeyedText { key: key.unwrap_or_else(|| self.new_key(block.is_entity)), text });
        }
        self.changes_to_hold(matched)
    }

    /// The changes after which the document has just these blocks, in this order.
    pub(crate) fn changes_to_hold(&self, blocks: Vec<KeyedText>) -> Vec<Change> {
        let staying: HashSet<Key> = blocks.iter().map(|block| block.key).collect();
        let going = self.order.values().filter(|key| !staying.contains(key));
        let mut changes: Vec<_> = going.map(|&key| Change { key, to: None }).collect();
        let (mut before, mut settled_rank) = (Key::TOP, 0);
        for KeyedText { key, text } in blocks {
            let in_order = self.block(key).map(|block| block.rank).filter(|&rank| rank >= settled_rank);
            settled_rank = in_order.unwrap_or(settled_rank);
            changes.push(Change {
                key,
                to: Some((text, in_order.map_or(Position::After(before), |_| Position::Unchanged))),
            });
            before = key;
        }
        changes
    }
}

impl Session {
    /// Takes the file as it now is on disk, as a step that can be undone. It refuses one that cannot be read whole.
    pub fn reload(&mut self, source: SceneSource) -> Result<(), Vec<Diagnostic>> {
        let problems = fatal_problems(&source, self.document.registry());
        if !problems.is_empty() {
            return Err(problems);
        }
        let step = self.history.done;
        let unsaved = self.has_unsaved_edits().then(|| self.snapshot());
        self.replace_text("Reload from disk", &source.text);
        // There is no step if the file now holds just those edits.
        if let Some(scene) = unsaved
            && self.history.done > step
        {
            self.history.replaced.push(ReplacedEdits { step, source: self.document.source.clone(), scene });
        }
        self.document.source = source;
        self.saved = Some(self.history.state());
        Ok(())
    }

    /// Undoes back to before the last reload that replaced unsaved edits.
    pub fn go_back_to_replaced_edits(&mut self) {
        let step = self.history.replaced_edits().next_back().map(|replaced| replaced.step);
        if let Some(step) = step {
            self.go_to(step);
        }
    }

    /// They stop counting as unsaved work. Undo still leads to them.
    pub fn drop_replaced_edits(&mut self) {
        self.history.replaced.clear();
    }

    /// Goes back to the scene as it was saved, as a step that can be undone.
    pub fn revert(&mut self) {
        if self.has_unsaved_edits() {
            self.replace_text("Discard the changes", &self.document.source.text.clone());
            self.saved = Some(self.history.state());
        }
    }

    /// Turns the scene into this one. Entities that are still there keep their keys, and so stay selected.
    pub fn replace_text(&mut self, label: &str, text: &str) {
        self.discard_preview();
        self.end_gesture();
        let changes = self.document.changes_to_become(text);
        self.perform(label.into(), changes, None);
    }
}
