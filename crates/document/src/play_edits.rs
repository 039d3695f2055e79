//! Edits that were made during play, and the three-way merge that brings them into a scene that has changed since.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use softbox_formats::TextStyle;
use toml_edit::{DocumentMut, InlineTable, Item, TableLike, Value};

use crate::{Key, Session, Snapshot, document::joined, snapshot::KeyedText};

/// The text of play's copy of the scene, before and after the user's edits.
#[derive(Clone)]
pub struct PlayEdits {
    /// Without the edits.
    pub before: Snapshot,
    /// With them.
    pub after: Snapshot,
}

struct Merged {
    blocks: Vec<KeyedText>,
    conflicts: usize,
}

type TextsByKey<'a> = HashMap<Key, &'a Arc<str>>;

fn by_key(blocks: &[KeyedText]) -> TextsByKey<'_> {
    blocks.iter().map(|block| (block.key, &block.text)).collect()
}

impl PlayEdits {
    /// Whether the edits changed nothing.
    pub fn is_empty(&self) -> bool {
        self.before.blocks() == self.after.blocks()
    }

    /// The scene file that keeping these edits would give.
    pub fn merged_text(&self, scene: &Snapshot) -> String {
        joined(self.merge(scene).blocks.iter().map(|block| &block.text), scene.style)
    }

    /// Where both sides changed one value, play's wins.
    fn merge(&self, scene: &Snapshot) -> Merged {
        let base_blocks = self.before.blocks();
        let played_blocks = self.after.blocks();
        let current_blocks = scene.blocks();
        let base = by_key(&base_blocks);
        let played = by_key(&played_blocks);
        let current = by_key(&current_blocks);

        let base_order = base_blocks.iter().map(|block| block.key).filter(|key| played.contains_key(key));
        let played_order = played_blocks.iter().map(|block| block.key).filter(|key| base.contains_key(key));
        let order = if base_order.eq(played_order) {
            interleave(&current_blocks, &played_blocks)
        } else {
            interleave(&played_blocks, &current_blocks)
        };

        let mut merged = Merged { blocks: Vec::new(), conflicts: 0 };
        for key in order {
            let [base, played, current] = [&base, &played, &current].map(|texts| texts.get(&key).copied());
            let text = if played == base {
                current.cloned()
            } else if current == base || current == played {
                played.cloned()
            } else if let (Some(base), Some(played), Some(current)) = (base, played, current)
                && let Some((text, conflicts)) = merge_block(base, played, current, scene.style)
            {
                merged.conflicts += conflicts;
                Some(text)
            } else {
                merged.conflicts += 1;
                played.cloned()
            };
            if let Some(text) = text {
                merged.blocks.push(KeyedText { key, text });
            }
        }
        merged
    }
}

/// The keys of `leading` in their order, and each key that only `other` has after the one that it follows there.
fn interleave(leading: &[KeyedText], other: &[KeyedText]) -> Vec<Key> {
    let known: HashSet<Key> = leading.iter().map(|block| block.key).collect();
    let mut followers: HashMap<Key, Vec<Key>> = HashMap::default();
    let mut anchor = Key::TOP;
    for block in other {
        if known.contains(&block.key) {
            anchor = block.key;
        } else {
            followers.entry(anchor).or_default().push(block.key);
        }
    }
    let mut order = Vec::new();
    for block in leading {
        order.push(block.key);
        order.extend(followers.remove(&block.key).unwrap_or_default());
    }
    order
}

/// Returns the text and the number of conflicts, or None if a version is not valid TOML.
fn merge_block(base: &str, played: &str, current: &str, style: TextStyle) -> Option<(Arc<str>, usize)> {
    let base: DocumentMut = base.parse().ok()?;
    let played: DocumentMut = played.parse().ok()?;
    let mut current: DocumentMut = current.parse().ok()?;
    let conflicts = merge_tables(base.as_table(), played.as_table(), current.as_table_mut());
    Some((style.line_ends(&current.to_string()).into(), conflicts))
}

/// A block's `[[entity]]` is an array of one table, and counts as that table.
fn table_of(item: &Item) -> Option<&dyn TableLike> {
    match item {
        Item::ArrayOfTables(tables) if tables.len() == 1 => Some(tables.get(0)?),
        other => other.as_table_like(),
    }
}

fn table_of_mut(item: &mut Item) -> Option<&mut dyn TableLike> {
    match item {
        Item::ArrayOfTables(tables) => {
            if tables.len() == 1 {
                Some(tables.get_mut(0)?)
            } else {
                None
            }
        }
        other => other.as_table_like_mut(),
    }
}

/// What a value means, whatever its spacing and comments.
fn meaning(value: &Value) -> Option<toml::Value> {
    value.clone().decorated("", "").to_string().parse().ok()
}

fn item_meaning(item: Option<&Item>) -> Option<toml::Value> {
    meaning(&item?.clone().into_value().ok()?)
}

/// Returns the number of conflicts.
fn merge_tables(base: &dyn TableLike, played: &dyn TableLike, current: &mut dyn TableLike) -> usize {
    let empty = InlineTable::new();
    let mut conflicts = 0;
    for (name, item) in played.iter() {
        let old = base.get(name);
        if let Some(played) = table_of(item)
            && let Some(current) = current.get_mut(name).and_then(table_of_mut)
        {
            conflicts += merge_tables(old.and_then(table_of).unwrap_or(&empty), played, current);
            continue;
        }
        let [was, wanted, now] = [old, Some(item), current.get(name)].map(item_meaning);
        if wanted == was || wanted == now {
            continue;
        }
        if let Some(base) = old.and_then(Item::as_array)
            && let Some(played) = item.as_array()
            && let Some(current) = current.get_mut(name).and_then(Item::as_array_mut)
            && base.len() == played.len()
            && base.len() == current.len()
        {
            conflicts += merge_arrays(base, played, current);
            continue;
        }
        conflicts += usize::from(now != was);
        current.insert(name, item.clone());
    }
    for (name, old) in base.iter() {
        if !played.contains_key(name)
            && let Some(removed) = current.remove(name)
        {
            conflicts += usize::from(item_meaning(Some(&removed)) != item_meaning(Some(old)));
        }
    }
    conflicts
}

/// Element by element, so that a move along X in play and one along Y afterwards both stay.
fn merge_arrays(base: &toml_edit::Array, played: &toml_edit::Array, current: &mut toml_edit::Array) -> usize {
    let mut conflicts = 0;
    for ((base, played), current) in base.iter().zip(played).zip(current.iter_mut()) {
        let [was, wanted, now] = [base, played, &*current].map(meaning);
        if wanted != was && wanted != now {
            conflicts += usize::from(now != was);
            *current = played.clone();
        }
    }
    conflicts
}

impl Session {
    /// Brings the edits in as one step. Returns how many later changes to the same values they replaced.
    /// The document must have [reserved the keys](crate::Document::reserve_keys_of) of the copy that they were made in.
    pub fn keep_play_edits(&mut self, edits: &PlayEdits) -> usize {
        self.discard_preview();
        self.end_gesture();
        let merged = edits.merge(&self.snapshot());
        let changes = self.document.changes_to_hold(merged.blocks);
        self.perform("Keep the changes made in play".into(), changes, None);
        merged.conflicts
    }
}
