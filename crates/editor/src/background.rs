//! Loads scenes and assets away from the frame.

use std::sync::{
    Arc,
    mpsc::{Receiver, Sender, channel},
};

use softbox_assets::{Folder, Loaded, Loader, Rescue, SceneSource};
use softbox_document::{Document, ExportReport, Session};
use softbox_formats::Diagnostic;

use crate::{Editor, file_dialog::FileRequest};

pub(crate) enum Done {
    /// With the number of the request, and the work to restore in it.
    Scene(u64, Box<Result<Document, Diagnostic>>, Option<Rescue>),
    /// With the folder that they were looked for in.
    Assets(Folder, Vec<Loaded>),
    Export(FileRequest, anyhow::Result<ExportReport>),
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
        let (loader, egui) = (self.loader.clone(), self.egui.clone());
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

impl Editor {
    pub(crate) fn start_opening(
        &mut self,
        read: impl FnOnce() -> Result<SceneSource, Diagnostic> + Send + 'static,
        rescue: Option<Rescue>,
    ) {
        let (registry, simd) = (self.session.document.registry().clone(), self.simd);
        self.background.requests += 1;
        let request = *self.background.opening.insert(self.background.requests);
        self.background.start(move |loader| {
            Done::Scene(request, read().map(|source| Document::load(source, registry, simd, loader)).into(), rescue)
        });
    }

    pub(crate) fn load_new_assets(&mut self) {
        let references = self.session.document.take_unloaded();
        if !references.is_empty() {
            let folder = self.session.document.source.folder.clone();
            self.background.start(move |loader| Done::Assets(folder.clone(), loader.load_all(&folder, references)));
        }
    }

    pub(crate) fn take_background_results(&mut self) {
        while let Ok(done) = self.background.results.1.try_recv() {
            self.background.under_way -= 1;
            match done {
                Done::Scene(request, opened, rescue) if self.background.opening == Some(request) => {
                    self.background.opening = None;
                    self.finish_opening(*opened, rescue);
                }
                Done::Assets(folder, loaded) if folder == self.session.document.source.folder => {
                    self.session.document.receive(loaded);
                    self.watch_files();
                }
                Done::Export(request, outcome) => self.finish_export(request, outcome),
                _ => {}
            }
        }
    }
}
