//! Works out which entity each `parent` means, redoing only what a change can affect.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use foldhash::HashMap;
use softbox_formats::scene::EntityRecord;

use crate::Key;

#[derive(Clone, Default, PartialEq)]
pub struct Names {
    pub id: Option<Arc<str>>,
    pub name: Option<Arc<str>>,
    pub parent: Option<Arc<str>>,
}

impl Names {
    pub(crate) fn of(record: &EntityRecord) -> Self {
        let shared = |text: &Option<String>| text.as_deref().map(Arc::from);
        Self { id: shared(&record.id), name: shared(&record.name), parent: shared(&record.parent) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Broken {
    Unknown,
    Ambiguous,
    Cycle,
}

/// A set of keys that is never empty. Most hold one, which takes no allocation.
#[derive(Clone)]
struct Holders {
    lowest: Key,
    others: BTreeSet<Key>,
}

impl Holders {
    fn iter(&self) -> impl Iterator<Item = Key> + '_ {
        std::iter::once(self.lowest).chain(self.others.iter().copied())
    }
}

/// The entities that have each piece of text.
#[derive(Clone, Default)]
struct Index(HashMap<Arc<str>, Holders>);

impl Index {
    fn keys(&self, text: &str) -> impl Iterator<Item = Key> + '_ {
        self.0.get(text).into_iter().flat_map(Holders::iter)
    }

    fn replace(&mut self, key: Key, old: &Option<Arc<str>>, new: &Option<Arc<str>>) {
        if let Some(old) = old {
            self.remove(key, old);
        }
        if let Some(new) = new {
            self.insert(key, new.clone());
        }
    }

    fn remove(&mut self, key: Key, text: &str) {
        let Some(holders) = self.0.get_mut(text) else { return };
        if holders.lowest != key {
            holders.others.remove(&key);
        } else if let Some(next) = holders.others.pop_first() {
            holders.lowest = next;
        } else {
            self.0.remove(text);
        }
    }

    fn insert(&mut self, key: Key, text: Arc<str>) {
        let holders = self.0.entry(text).or_insert(Holders { lowest: key, others: BTreeSet::new() });
        if holders.lowest != key {
            holders.others.insert(key.max(holders.lowest));
            holders.lowest = key.min(holders.lowest);
        }
    }
}

#[derive(Clone, Default)]
pub struct Links {
    /// By key, as is `parents`, which includes the links of cycles.
    names: Vec<Names>,
    parents: Vec<Option<Key>>,
    by_id: Index,
    by_name: Index,
    by_parent: Index,
    pub broken: BTreeMap<Key, Broken>,
    stale: Vec<Key>,
    /// Ids and names that have come or gone.
    stale_texts: Vec<Arc<str>>,
}

impl Links {
    pub fn names(&self, key: Key) -> &Names {
        &self.names[key.0 as usize]
    }

    /// Makes room for this many more entities.
    pub fn reserve(&mut self, count: usize) {
        self.names.reserve(count);
        self.by_id.0.reserve(count);
    }

    /// Returns whether anything changed.
    pub fn set(&mut self, key: Key, names: Option<Names>) -> bool {
        let (index, new) = (key.0 as usize, names.unwrap_or_default());
        if self.names.len() <= index {
            self.names.resize(index + 1, Names::default());
            self.parents.resize(index + 1, None);
        }
        if self.names[index] == new {
            return false;
        }
        let old = std::mem::replace(&mut self.names[index], new.clone());
        self.by_id.replace(key, &old.id, &new.id);
        self.by_name.replace(key, &old.name, &new.name);
        self.by_parent.replace(key, &old.parent, &new.parent);
        // An entity that comes to refer to one of these later is stale itself.
        let texts = [old.id, old.name, new.id, new.name].into_iter().flatten();
        self.stale_texts.extend(texts.filter(|text| self.by_parent.0.contains_key(text)));
        self.stale.push(key);
        true
    }

    pub fn resolve(&self, reference: &str) -> Result<Key, Broken> {
        let only = |index: &Index| {
            let mut keys = index.keys(reference);
            keys.next().map(|first| keys.next().map_or(Ok(first), |_| Err(Broken::Ambiguous)))
        };
        only(&self.by_id).or_else(|| only(&self.by_name)).unwrap_or(Err(Broken::Unknown))
    }

    /// The entities whose `parent` is this text.
    pub fn referrers(&self, text: &str) -> impl Iterator<Item = Key> + '_ {
        self.by_parent.keys(text)
    }

    pub fn is_taken(&self, text: &str) -> bool {
        [&self.by_id, &self.by_name, &self.by_parent].iter().any(|index| index.0.contains_key(text))
    }

    pub fn ids_and_names(&self) -> impl Iterator<Item = &str> {
        self.by_id.0.keys().chain(self.by_name.0.keys()).map(|text| &**text)
    }

    /// Each entity whose id another has too.
    pub fn with_shared_ids(&self) -> impl Iterator<Item = Key> {
        self.by_id.0.values().filter(|holders| !holders.others.is_empty()).flat_map(Holders::iter)
    }

    /// The entities whose parent may have changed, each with its parent now. Those in a cycle have none.
    pub fn relink(&mut self) -> Vec<(Key, Option<Key>)> {
        if self.stale.is_empty() {
            return Vec::new();
        }
        let (mut stale, mut texts) = (std::mem::take(&mut self.stale), std::mem::take(&mut self.stale_texts));
        texts.sort_unstable();
        texts.dedup();
        stale.extend(texts.iter().flat_map(|text| self.by_parent.keys(text)));
        stale.extend(self.broken.iter().filter(|(_, why)| **why == Broken::Cycle).map(|(key, _)| key));
        stale.sort_unstable();
        stale.dedup();

        for &key in &stale {
            let parent = self.names(key).parent.as_ref().map(|parent| self.resolve(parent));
            self.parents[key.0 as usize] = parent.and_then(Result::ok);
            match parent {
                Some(Err(why)) => self.broken.insert(key, why),
                _ => self.broken.remove(&key),
            };
        }
        let in_cycles = self.find_cycles(&stale);
        self.broken.extend(in_cycles.iter().map(|&key| (key, Broken::Cycle)));
        let parent = |key: Key| self.parents[key.0 as usize].filter(|_| !self.broken.contains_key(&key));
        stale.into_iter().chain(in_cycles).map(|key| (key, parent(key))).collect()
    }

    /// The members of the cycles that can be reached from `starts`. Each entity is visited once.
    fn find_cycles(&self, starts: &[Key]) -> Vec<Key> {
        let parent = |key: &Key| self.parents[key.0 as usize];
        let (mut reached_from, mut in_cycles) = (HashMap::default(), Vec::new());
        for &start in starts.iter().filter(|start| parent(start).is_some()) {
            let mut above = std::iter::successors(Some(start), parent);
            let met = above.find_map(|key| match reached_from.get(&key) {
                Some(&from) => Some((key, from)),
                None => reached_from.insert(key, start).and(None),
            });
            if let Some((first, _)) = met.filter(|&(_, from)| from == start) {
                in_cycles.extend(std::iter::successors(Some(first), |key| parent(key).filter(|&next| next != first)));
            }
        }
        in_cycles
    }
}
