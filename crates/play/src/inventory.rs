//! What the player carries.

use std::collections::BTreeMap;

use crate::hud::shortened;

struct Item {
    /// As it was first spelled.
    name: String,
    /// Never 0.
    count: u64,
}

/// How many of each item the player has. Names that differ only in letter case are one item.
#[derive(bevy_ecs::resource::Resource, Default)]
pub struct Inventory(BTreeMap<String, Item>);

fn key_of(name: &str) -> String {
    // Upper case first, since a letter may have two small forms, as Σ does.
    shortened(name).to_uppercase().to_lowercase()
}

impl Inventory {
    /// How many of an item there are.
    pub fn count(&self, name: &str) -> u64 {
        self.0.get(&key_of(name)).map_or(0, |item| item.count)
    }

    /// A negative `count` takes away, down to none.
    pub fn give(&mut self, name: &str, count: i64) {
        let item = self.0.entry(key_of(name)).or_insert_with(|| Item { name: shortened(name), count: 0 });
        item.count = item.count.saturating_add_signed(count);
        if item.count == 0 {
            self.0.remove(&key_of(name));
        }
    }

    /// How many kinds of item there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the player has nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Names with their counts, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &u64)> {
        self.0.values().map(|item| (&item.name, &item.count))
    }
}

impl serde::Serialize for Inventory {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
