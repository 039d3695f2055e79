//! Runs Luau. Each script file has a machine of its own, with its own limits, and in it each entity has its own globals.

mod api;
mod entity;
mod machine;
mod types;
mod values;

use std::{cell::RefCell, collections::BTreeMap, rc::Rc, sync::Arc};

use bevy_ecs::prelude::*;
pub use types::type_definitions;

use self::machine::Machine;
use super::{Game, game::Removed};
use crate::{
    assets::SceneSource,
    edit::Document,
    scene::{AssetPath, Library, Rank, Script},
};

/// What one script sends to another.
pub type MessageValue = serde_json::Value;

/// For all machines together.
const MOST_BYTES: usize = 1 << 30;

/// What scripts work on. It is lent to them for the length of a step's calls.
struct Context {
    document: Document,
    game: Game,
}

#[derive(Clone, Default)]
struct Lent(Rc<RefCell<Option<Context>>>);

impl Lent {
    /// No script may run inside `work`.
    fn with<R>(&self, work: impl FnOnce(&mut Document, &mut Game) -> R) -> R {
        let mut lent = self.0.borrow_mut();
        let Context { document, game } = lent.as_mut().expect("scripts run only while it is lent");
        work(document, game)
    }
}

pub struct Scripts {
    machines: BTreeMap<AssetPath, Machine>,
    lent: Lent,
    /// Stands in for the document while that is lent.
    spare: Option<Document>,
}

impl Scripts {
    pub fn new(document: &Document) -> Self {
        let spare = Document::new(SceneSource::empty(), document.registry().clone(), Default::default());
        Self { machines: BTreeMap::new(), lent: Lent::default(), spare: Some(spare) }
    }

    /// Starts new scripts, and then runs events, timers and updates.
    pub fn run(&mut self, document: &mut Document, mut game: Game) -> Game {
        let mut all = document.world.query_filtered::<(&Rank, Entity, &Script), Without<Removed>>();
        let mut users: BTreeMap<&AssetPath, Vec<(Rank, Entity)>> = BTreeMap::new();
        all.iter(&document.world)
            .for_each(|(&rank, entity, script)| users.entry(&script.path).or_default().push((rank, entity)));
        let library = document.world.resource::<Library>();
        // A script that has been saved again starts afresh.
        self.machines
            .retain(|path, machine| library.script(path).is_some_and(|text| Arc::ptr_eq(text, machine.text())));
        let mut casts: BTreeMap<AssetPath, Vec<Entity>> = BTreeMap::new();
        for (path, mut entities) in users {
            let Some(text) = library.script(path) else { continue };
            self.machines.entry(path.clone()).or_insert_with(|| Machine::new(path, text.clone(), &self.lent));
            entities.sort_unstable();
            casts.insert(path.clone(), entities.into_iter().map(|(_, entity)| entity).collect());
        }

        let events = std::mem::take(&mut game.events);
        game.listeners.clear();
        if self.machines.is_empty() {
            return game;
        }
        let document_itself = std::mem::replace(document, self.spare.take().expect("it was given back"));
        self.lent.0.replace(Some(Context { document: document_itself, game }));
        let mut bytes = 0;
        for (path, machine) in &mut self.machines {
            machine.run(casts.get(path).map_or(&[], Vec::as_slice), &events);
            bytes += machine.bytes();
            if bytes > MOST_BYTES {
                bytes -= machine.bytes();
                machine.stop("together, the scripts use more than 1 GB");
            }
        }
        let context = self.lent.0.take().expect("it was lent");
        self.spare = Some(std::mem::replace(document, context.document));
        context.game
    }
}
