//! Runs Luau. Each script file has a machine of its own, with its own limits, and in it each entity has its own globals.

mod api;
mod callbacks;
mod checks;
mod component;
mod data;
mod entity;
mod errors;
mod files;
mod heap;
mod machine;
mod nested;
mod position;
mod properties;
mod sandbox;
mod types;
mod values;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
    sync::Arc,
};

use bevy_ecs::prelude::*;
use softbox_assets::SceneSource;
use softbox_document::{Document, NameIndex};
use softbox_scene::{AssetPath, AssetStore, Rank, Script};
pub use types::type_definitions;

use self::{
    files::Files,
    heap::Arena,
    machine::{Machine, MachineId},
    properties::Properties,
};
use crate::{Game, Play, game::Removed};

/// What one script sends to another.
pub type MessageValue = data::Data;

/// What all machines together may hold.
const MAX_TOTAL_BYTES: usize = 1 << 30;

/// What scripts work on. It is lent to them for the length of a step's calls.
struct Context {
    document: Document,
    game: Game,
}

/// What all machines have in common.
struct Shared {
    lent: RefCell<Option<Context>>,
    arena: Rc<RefCell<Arena>>,
    properties: RefCell<Properties>,
    files: RefCell<Files>,
    /// The size of the messages sent in this step.
    message_bytes: Cell<usize>,
}

impl Shared {
    /// No script may run inside `work`.
    fn with<R>(&self, work: impl FnOnce(&mut Document, &mut Game) -> R) -> R {
        let mut lent = self.lent.borrow_mut();
        let Context { document, game } = lent.as_mut().expect("scripts run only while it is lent");
        work(document, game)
    }
}

pub struct Scripts {
    machines: BTreeMap<AssetPath, Machine>,
    machines_made: u64,
    shared: Rc<Shared>,
    /// Stands in for the document while that is lent.
    spare: Option<Document>,
    /// The document's revision and the library's serial, as scripts last saw them.
    revision: u64,
    store_serial: u64,
}

impl Play {
    /// Writes the properties that scripts have changed into the document's text, for a report once play is over.
    pub fn record_properties(&self, document: &mut Document) {
        self.scripts.shared.properties.borrow_mut().record(document);
    }
}

impl Scripts {
    pub fn new(document: &Document) -> Self {
        let shared = Shared {
            lent: RefCell::default(),
            arena: Rc::default(),
            properties: RefCell::default(),
            files: RefCell::new(Files::new(document.loader_for_play())),
            message_bytes: Cell::new(0),
        };
        Self {
            machines: BTreeMap::new(),
            machines_made: 0,
            shared: Rc::new(shared),
            spare: Some(Document::new(SceneSource::empty(), document.registry().clone(), Default::default())),
            revision: document.revision(),
            store_serial: document.world.resource::<AssetStore>().serial,
        }
    }

    /// Starts new scripts, and then runs events, timers and updates.
    pub fn run(&mut self, document: &mut Document, mut game: Game) -> Game {
        self.follow(document, &mut game);
        let users = self.assign_machines(document);
        let events = std::mem::take(&mut game.events);
        game.listeners.clear();
        if self.machines.is_empty() {
            return game;
        }

        let document_itself = std::mem::replace(document, self.spare.take().expect("it was given back"));
        self.shared.lent.replace(Some(Context { document: document_itself, game }));
        self.shared.message_bytes.set(0);
        let mut total_bytes = 0;
        for (path, machine) in &mut self.machines {
            machine.run(users.get(path).map_or(&[], Vec::as_slice), &events);
            if total_bytes + machine.held_bytes() > MAX_TOTAL_BYTES {
                machine.stop(&mlua::Error::runtime("together, the scripts use more than 1 GB"));
            }
            total_bytes += machine.held_bytes();
        }
        let context = self.shared.lent.take().expect("it was lent");
        self.spare = Some(std::mem::replace(document, context.document));
        self.store_serial = document.world.resource::<AssetStore>().serial;
        context.game
    }

    /// Takes in what has been edited or loaded again since the last step.
    fn follow(&mut self, document: &mut Document, game: &mut Game) {
        if self.revision != document.revision() {
            self.revision = document.revision();
            self.shared.properties.borrow_mut().follow(document);
        }
        let serial = document.world.resource::<AssetStore>().serial;
        if self.store_serial != serial {
            self.store_serial = serial;
            // The entities inside prefabs are made anew when a model arrives.
            game.name_index = NameIndex::new(document);
            for entity in document.world.query_filtered::<Entity, With<Removed>>().iter(&document.world) {
                game.name_index.remove(&document.world, entity);
            }
        }
    }

    /// Gives each script file a machine, and returns the entities of each in file order.
    fn assign_machines(&mut self, document: &mut Document) -> BTreeMap<AssetPath, Vec<Entity>> {
        let mut scripted = document.world.query_filtered::<(&Rank, Entity, &Script), Without<Removed>>();
        let mut ranked: BTreeMap<&AssetPath, Vec<(Rank, Entity)>> = BTreeMap::new();
        for (&rank, entity, script) in scripted.iter(&document.world) {
            ranked.entry(&script.path).or_default().push((rank, entity));
        }
        let store = document.world.resource::<AssetStore>();
        // A script that has been saved again starts afresh.
        self.machines.retain(|path, machine| store.script(path).is_some_and(|text| Arc::ptr_eq(text, machine.text())));
        let mut users = BTreeMap::new();
        for (path, mut entities) in ranked {
            let Some(text) = store.script(path) else { continue };
            if !self.machines.contains_key(path) {
                self.machines_made += 1;
                let id = MachineId(self.machines_made);
                self.machines.insert(path.clone(), Machine::new(id, path.clone(), text.clone(), self.shared.clone()));
            }
            entities.sort_unstable();
            users.insert(path.clone(), entities.into_iter().map(|(_, entity)| entity).collect());
        }
        users
    }
}
