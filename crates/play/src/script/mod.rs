//! Runs Luau. Each script file has a machine of its own, with its own limits, and in it each entity has its own globals.

mod animation;
mod api;
mod callbacks;
mod checks;
mod component;
mod data;
mod entity;
mod errors;
mod events;
mod files;
mod heap;
mod loan;
mod machine;
mod navigation;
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

pub(crate) use self::position::matrix_of;
use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use softbox_assets::entities::{LazyNameIndex, SceneFile};
use softbox_scene::{AssetPath, AssetStore, Rank, Removed, Script};
pub use types::type_definitions;

use self::{
    events::{Events, collect_events},
    files::Files,
    heap::Arena,
    loan::WorldLoan,
    machine::{Machine, MachineId},
    properties::Properties,
};
use crate::{Startup, StartupSet, Step, StepSet, interaction::Focus};

/// What all machines together may hold.
const MAX_TOTAL_BYTES: usize = 1 << 30;

/// Runs each entity's Luau script, and gives it the messages about that entity.
pub struct ScriptPlugin;

impl Plugin for ScriptPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Events>();
        app.add_systems(Startup, start_scripts.in_set(StartupSet::Character));
        app.add_systems(Step, (collect_events, run_scripts).chain().in_set(StepSet::Scripts));
    }
}

/// What all machines have in common.
struct Shared {
    world: WorldLoan,
    arena: Rc<RefCell<Arena>>,
    properties: RefCell<Properties>,
    files: RefCell<Files>,
    /// The size of the messages sent in this step.
    message_bytes: Cell<usize>,
    /// It chooses the ids of what is spawned, the same in every run.
    random: RefCell<fastrand::Rng>,
}

impl Shared {
    /// No script may run inside `work`.
    fn with<R>(&self, work: impl FnOnce(&mut World) -> R) -> R {
        self.world.with(work)
    }
}

/// Luau belongs to one thread, so this is non-send data of the world.
struct Scripts {
    machines: BTreeMap<AssetPath, Machine>,
    machines_made: u64,
    shared: Rc<Shared>,
    /// The scene's revision and the asset store's serial, as scripts last saw them.
    revision: u64,
    store_serial: u64,
}

fn start_scripts(world: &mut World) {
    let shared = Shared {
        world: WorldLoan::default(),
        arena: Rc::default(),
        properties: RefCell::default(),
        files: RefCell::new(Files::new(world)),
        message_bytes: Cell::new(0),
        random: RefCell::new(fastrand::Rng::with_seed(1)),
    };
    world.insert_non_send(Scripts {
        machines: BTreeMap::new(),
        machines_made: 0,
        shared: Rc::new(shared),
        revision: world.resource::<SceneFile>().revision,
        store_serial: world.resource::<AssetStore>().serial,
    });
}

/// Gives each entity the properties that scripts have changed, for a report once play is over.
pub fn record_properties(world: &mut World) {
    let shared = world.non_send::<Scripts>().shared.clone();
    shared.properties.borrow_mut().record(world);
}

type Scripted = QueryState<(&'static Rank, Entity, &'static Script), Without<Removed>>;

/// Starts new scripts, and then runs events, timers and updates.
fn run_scripts(world: &mut World, scripted: &mut Scripted) {
    let mut scripts = world.remove_non_send::<Scripts>().expect("play has started, and has not been stopped");
    scripts.follow(world);
    let users = scripts.assign_machines(world, scripted);
    let events = std::mem::take(&mut world.resource_mut::<Events>().0);
    world.resource_mut::<Focus>().scripted.clear();

    scripts.shared.message_bytes.set(0);
    scripts.shared.world.lend(world, || {
        let mut total_bytes = 0;
        for (path, machine) in &mut scripts.machines {
            machine.run(users.get(path).map_or(&[], Vec::as_slice), &events);
            if total_bytes + machine.held_bytes() > MAX_TOTAL_BYTES {
                machine.stop(&mlua::Error::runtime("together, the scripts use more than 1 GB"));
            }
            total_bytes += machine.held_bytes();
        }
    });
    scripts.store_serial = world.resource::<AssetStore>().serial;
    world.insert_non_send(scripts);
}

impl Scripts {
    /// Takes in what has been edited or loaded again since the last step.
    fn follow(&mut self, world: &mut World) {
        let revision = world.resource::<SceneFile>().revision;
        if self.revision != revision {
            self.revision = revision;
            self.shared.properties.borrow_mut().follow(world);
        }
        if self.store_serial != world.resource::<AssetStore>().serial {
            // The entities inside prefabs are made anew when a model arrives.
            world.insert_resource(LazyNameIndex::default());
        }
    }

    /// Gives each script file a machine, and returns the entities of each in file order.
    fn assign_machines(&mut self, world: &World, scripted: &mut Scripted) -> BTreeMap<AssetPath, Vec<Entity>> {
        let mut ranked: BTreeMap<&AssetPath, Vec<(Rank, Entity)>> = BTreeMap::new();
        for (&rank, entity, script) in scripted.iter(world) {
            ranked.entry(&script.path).or_default().push((rank, entity));
        }
        let store = world.resource::<AssetStore>();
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
