//! Loads scenes and assets away from the frame.

use std::sync::{
    Arc,
    mpsc::{Receiver, Sender, channel},
};

use anyhow::Result;
use glam::DAffine3;
use softbox_assets::{Folder, Loaded, Loader, OpenedMap, Rescue};
use softbox_document::{ExportReport, Key, Session};
use softbox_formats::Diagnostic;

use crate::files::FileRequest;

pub(crate) enum Done {
    /// With the number of the request, and the work that has been restored in it.
    Scene(u64, Box<Result<Session, Diagnostic>>, Option<Rescue>),
    Screenshot(FileRequest, anyhow::Result<()>),
    /// With the folder that they were looked for in.
    Assets(Folder, Vec<Loaded>),
    /// A Quake map that has been read again, with the textures that there are now.
    Map {
        old: Arc<OpenedMap>,
        new: Box<Result<OpenedMap, Diagnostic>>,
    },
    Export(FileRequest, anyhow::Result<ExportReport>),
}

/// A level that waits while one of its prefabs is edited, with its history and its unsaved edits.
pub(crate) struct LeftScene {
    pub session: Session,
    /// The one that is edited.
    pub instance: Option<Key>,
    /// From the prefab's space to the level's.
    pub to_level: DAffine3,
    pub grid_height: f64,
    /// The version of the prefab's file that the level has read.
    pub prefab_text: Arc<str>,
}

pub struct Background {
    pub loader: Arc<Loader>,
    /// Its own threads, so that a frame never waits behind a load.
    pool: rayon::ThreadPool,
    /// For what nobody waits for. It gives way to every other thread.
    idle_pool: rayon::ThreadPool,
    egui: egui::Context,
    results: (Sender<Done>, Receiver<Done>),
    under_way: usize,
    requests: u64,
    /// The request for a scene that is still wanted.
    opening: Option<u64>,
}

impl Background {
    pub fn new(egui: &egui::Context, loader: Loader) -> Self {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
        let give_way = |_| drop(thread_priority::set_current_thread_priority(thread_priority::ThreadPriority::Min));
        let idle_pool =
            rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).start_handler(give_way).build();
        let [pool, idle_pool] =
            [pool, idle_pool].map(|pool| pool.expect("the drawing threads could be started, so these can"));
        Self {
            loader: loader.into(),
            idle_pool,
            pool,
            egui: egui.clone(),
            results: channel(),
            under_way: 0,
            requests: 0,
            opening: None,
        }
    }

    pub fn is_busy(&self) -> bool {
        self.under_way > 0
    }

    pub fn is_opening(&self) -> bool {
        self.opening.is_some()
    }

    /// Runs work that ends in a scene to show. It is given the number of the request.
    pub(crate) fn start_opening(&mut self, work: impl FnOnce(u64, &Loader) -> Done + Send + 'static) {
        self.requests += 1;
        let request = *self.opening.insert(self.requests);
        self.start(move |loader| work(request, loader));
    }

    /// Ends the opening if it was this request, and says whether it was.
    pub fn finish_opening(&mut self, request: u64) -> bool {
        self.opening.take_if(|wanted| *wanted == request).is_some()
    }

    pub(crate) fn take_done(&mut self) -> Option<Done> {
        let done = self.results.1.try_recv().ok()?;
        self.under_way -= 1;
        Some(done)
    }

    pub fn cancel_opening(&mut self) {
        self.opening = None;
    }

    pub fn spawn_when_idle(&self, work: impl FnOnce(&Loader) + Send + 'static) {
        self.spawn(&self.idle_pool, work);
    }

    /// Freeing a large scene takes a while.
    pub fn discard(&self, session: Session) {
        self.idle_pool.spawn(move || drop(session));
    }

    /// Runs `work`, and then wakes the window.
    fn spawn(&self, pool: &rayon::ThreadPool, work: impl FnOnce(&Loader) + Send + 'static) {
        let loader = self.loader.clone();
        let egui = self.egui.clone();
        pool.spawn(move || {
            work(&loader);
            egui.request_repaint();
        });
    }

    pub(crate) fn start(&mut self, work: impl FnOnce(&Loader) -> Done + Send + 'static) {
        let results = self.results.0.clone();
        self.under_way += 1;
        self.spawn(&self.pool, move |loader| drop(results.send(work(loader))));
    }
}
