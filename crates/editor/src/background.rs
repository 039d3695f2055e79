//! Loads scenes and assets away from the frame.

use std::sync::{
    Arc,
    mpsc::{Receiver, Sender, channel},
};

use anyhow::Result;
use softbox_assets::{Folder, Loaded, Loader, Rescue};
use softbox_document::{ExportReport, Session};
use softbox_formats::Diagnostic;

use crate::{files::FileRequest, view::Bookmark};

pub(crate) enum Done {
    /// With the number of the request, and the work that has been restored in it.
    Scene(u64, Box<Result<Session, Diagnostic>>, Option<Rescue>),
    /// The scene that was left for a prefab, with its prefabs read again, and the number of the request.
    Returned(u64, Box<LeftScene>, anyhow::Result<()>),
    Screenshot(FileRequest, anyhow::Result<()>),
    /// With the folder that they were looked for in.
    Assets(Folder, Vec<Loaded>),
    Export(FileRequest, anyhow::Result<ExportReport>),
}

/// A scene that was left for one of its prefabs, as it was saved and with its history.
pub(crate) struct LeftScene {
    pub session: Session,
    pub bookmark: Bookmark,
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

    /// Whether no scene has been asked for since this request.
    pub fn is_latest(&self, request: u64) -> bool {
        self.requests == request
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
