//! Gives the `target` and `targetname` links among copies of a map's entities names of their own.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use softbox_formats::scene::BlockEditor;

use crate::{Document, organising::TARGET_KEYS, transaction::Patch};

const NAME_KEY: &str = "targetname";

/// One end of a link: a property, and the name that it holds.
struct LinkEnd {
    property: &'static str,
    name: String,
}

fn link_ends(block: &str) -> Vec<LinkEnd> {
    let mut ends = Vec::new();
    if block.contains("target")
        && let Ok(mut editor) = BlockEditor::new(block, true)
    {
        for property in TARGET_KEYS.into_iter().chain([NAME_KEY]) {
            let name = editor.get(&["properties", property]).and_then(|item| item.as_str());
            ends.extend(name.filter(|name| !name.is_empty()).map(|name| LinkEnd { property, name: name.into() }));
        }
    }
    ends
}

/// The links of some blocks that are being copied. One with an end outside them keeps its name, and so that end.
pub(super) struct MapLinks {
    /// For each block.
    ends: Vec<Vec<LinkEnd>>,
    /// The names of the links that have both ends among the blocks.
    inner: BTreeSet<String>,
    /// The names that entities answer to.
    held: HashSet<String>,
    /// Those, and the names that anything aims at.
    taken: HashSet<String>,
    /// What the current set of copies calls the inner links.
    renamed: HashMap<String, String>,
    /// The last number that was tried after each name.
    numbers: HashMap<String, usize>,
}

impl MapLinks {
    pub fn new<'a>(document: &Document, blocks: impl Iterator<Item = &'a str>) -> Self {
        let ends: Vec<_> = blocks.map(link_ends).collect();
        let mut names = BTreeSet::new();
        let mut targets = BTreeSet::new();
        for end in ends.iter().flatten() {
            let side = if end.property == NAME_KEY { &mut names } else { &mut targets };
            side.insert(end.name.clone());
        }
        let inner = &names & &targets;
        let mut held = HashSet::default();
        let mut taken: HashSet<_> = names.into_iter().chain(targets).collect();
        if !inner.is_empty() {
            for end in
                document.entities().filter_map(|(key, _)| document.block_text(key)).flat_map(|text| link_ends(text))
            {
                if end.property == NAME_KEY {
                    held.insert(end.name.clone());
                }
                taken.insert(end.name);
            }
        }
        Self { ends, inner, held, taken, renamed: HashMap::default(), numbers: HashMap::default() }
    }

    /// Chooses the names for the next set of copies. What was cut, or comes from another scene, keeps its own.
    pub fn begin_copies(&mut self) {
        self.renamed.clear();
        for name in &self.inner {
            if self.held.insert(name.clone()) {
                continue;
            }
            let numbered = name.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok());
            let stem = numbered.map_or(name.as_str(), |(stem, _)| stem);
            let number = self.numbers.entry(stem.into()).or_insert(1);
            let mut new_name = name.clone();
            while !self.taken.insert(new_name.clone()) {
                *number += 1;
                new_name = format!("{stem}_{number}");
            }
            self.renamed.insert(name.clone(), new_name);
        }
    }

    /// `patch` makes a copy of the block at `index`.
    pub fn rename(&self, index: usize, patch: &mut Patch) {
        for end in &self.ends[index] {
            if let Some(name) = self.renamed.get(&end.name) {
                patch.put_at(&["properties", end.property], Some(name.as_str().into()));
            }
        }
    }
}
