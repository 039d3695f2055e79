//! Keeps holes as they are when cutters or solids get other parents.
//!
//! Carving looks through groups and layers, so most such edits need nothing. For the rest, a cutter and the solids that
//! it carves are given one of their `cut_sets` in common.

use anyhow::{Result, bail};
use bevy_ecs::entity::{Entity, EntityHashMap};
use foldhash::HashMap;
use softbox_assets::entities::label_of;
use softbox_scene::{Rank, Solid, Solids};
use toml_edit::Array;

use crate::{Document, Key, Session, transaction::Transaction};

/// Whether a cutter is to carve the solids that an edit makes its parent or its siblings.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NewHoles {
    Wanted,
    Unwanted,
}

/// A cutter, and all that it should carve.
struct Repair {
    cutter: Entity,
    solids: Vec<Entity>,
}

impl Document {
    fn holes(&self) -> EntityHashMap<Vec<Entity>> {
        self.world.resource::<Solids>().holes()
    }

    /// What it takes to have the holes that there were `before`, in file order.
    fn repairs(&self, before: &EntityHashMap<Vec<Entity>>, new_holes: NewHoles) -> Vec<Repair> {
        let after = self.holes();
        let mut cutters: Vec<_> = before.keys().chain(after.keys()).copied().collect();
        cutters.sort_by_key(|&cutter| (self.world.get::<Rank>(cutter).copied(), cutter));
        cutters.dedup();
        let mut repairs = Vec::new();
        for cutter in cutters {
            let carved = after.get(&cutter).map_or(&[][..], Vec::as_slice);
            let mut solids = before.get(&cutter).cloned().unwrap_or_default();
            if new_holes == NewHoles::Wanted {
                solids.extend(carved);
                solids.sort_unstable();
                solids.dedup();
            }
            // What is inside a prefab is made anew when a part changes, and cannot be compared.
            let is_there = |&entity: &Entity| self.world.get::<Solid>(entity).is_some();
            if solids != carved && is_there(&cutter) && solids.iter().all(is_there) {
                repairs.push(Repair { cutter, solids });
            }
        }
        repairs
    }
}

impl Transaction<'_> {
    fn write_cut_sets(&mut self, repairs: &[Repair]) -> Result<()> {
        let mut sets: HashMap<Key, Vec<String>> = HashMap::default();
        for Repair { cutter, solids } in repairs {
            let own = self.document.world.get::<Solid>(*cutter).and_then(|solid| solid.cut_sets.first().cloned());
            let name = own.unwrap_or_else(|| self.new_id());
            for &member in solids.iter().chain([cutter]) {
                let world = &self.document.world;
                let (Some(key), Some(solid)) = (self.document.key(member), world.get::<Solid>(member)) else {
                    bail!("that would change a hole, since {} is inside a prefab", label_of(world, member));
                };
                let names = sets.entry(key).or_insert_with(|| solid.cut_sets.clone());
                if !names.contains(&name) {
                    names.push(name.clone());
                }
            }
        }
        for (key, names) in sets {
            self.put(key, &["solid", "cut_sets"], Some(Array::from_iter(names).into()))?;
        }
        Ok(())
    }
}

impl Session {
    /// As [`Self::edit`], for an edit that gives entities other parents. It is tried first, to see what it does to holes.
    pub(super) fn edit_keeping_holes(
        &mut self,
        label: String,
        new_holes: NewHoles,
        edit: impl Fn(&mut Transaction) -> Result<Option<Vec<Key>>>,
    ) -> Result<()> {
        self.discard_preview();
        let before = self.document.holes();
        self.try_out(|session| session.edit(label.clone(), &edit))?;
        let repairs = self.document.repairs(&before, new_holes);
        if !repairs.is_empty() {
            self.discard_preview();
            self.try_out(|session| {
                session.edit(label, |transaction| {
                    let selection = edit(transaction)?;
                    transaction.write_cut_sets(&repairs)?;
                    Ok(selection)
                })
            })?;
            // Sets do not reach into or out of an instance.
            if let Some(repair) = self.document.repairs(&before, NewHoles::Wanted).first() {
                let cutter = label_of(&self.document.world, repair.cutter);
                self.discard_preview();
                bail!("that would close the hole of {cutter}, since a cutter cannot carve into or out of a prefab");
            }
        }
        self.keep_preview();
        Ok(())
    }
}
