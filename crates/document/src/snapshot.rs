//! The text of a scene at one moment. A copy shares all but the pages that were edited, so one can be taken after every
//! edit and read on another thread.

use std::{collections::BTreeSet, sync::Arc};

use softbox_formats::TextStyle;

use crate::{Key, document::joined};

const KEYS_PER_PAGE: usize = 1024;

#[derive(Clone)]
struct RankedText {
    rank: u64,
    text: Arc<str>,
}

/// The text and rank of every block, by key.
#[derive(Clone, Default)]
pub(crate) struct Pages(Vec<Arc<Vec<Option<RankedText>>>>);

impl Pages {
    fn slot(&mut self, key: Key) -> &mut Option<RankedText> {
        let page = key.0 as usize / KEYS_PER_PAGE;
        if self.0.len() <= page {
            self.0.resize_with(page + 1, || Arc::new(vec![None; KEYS_PER_PAGE]));
        }
        &mut Arc::make_mut(&mut self.0[page])[key.0 as usize % KEYS_PER_PAGE]
    }

    pub fn insert(&mut self, key: Key, rank: u64, text: Arc<str>) {
        *self.slot(key) = Some(RankedText { rank, text });
    }

    pub fn remove(&mut self, key: Key) {
        *self.slot(key) = None;
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct KeyedText {
    pub key: Key,
    pub text: Arc<str>,
}

/// A scene's text at one moment. It shares its pages with the document, so it is cheap to take.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) pages: Pages,
    /// What play has added, which is no part of the file.
    pub(crate) spawned: BTreeSet<Key>,
    pub(crate) style: TextStyle,
}

impl Snapshot {
    /// In file order.
    pub(crate) fn blocks(&self) -> Vec<KeyedText> {
        let mut blocks = Vec::new();
        for (index, slot) in self.pages.0.iter().flat_map(|page| page.iter()).enumerate() {
            let key = Key(index as u32);
            if let Some(block) = slot
                && !self.spawned.contains(&key)
            {
                blocks.push((block.rank, KeyedText { key, text: block.text.clone() }));
            }
        }
        blocks.sort_by_key(|(rank, _)| *rank);
        blocks.into_iter().map(|(_, block)| block).collect()
    }

    /// The whole scene file.
    pub fn text(&self) -> String {
        joined(self.blocks().iter().map(|block| &block.text), self.style)
    }
}
