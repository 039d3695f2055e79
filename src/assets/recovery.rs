//! Keeps a copy of unsaved work on disk, for the next start to offer after a crash.
//!
//! Each editor holds a lock on a file beside its copy. The system frees it however the process ends,
//! so a copy whose lock is free has been abandoned.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, Sender, channel},
    thread::JoinHandle,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Folder, write_file};

#[derive(Serialize, Deserialize)]
pub struct Unsaved {
    pub label: String,
    pub folder: Folder,
    pub file: Option<PathBuf>,
    /// The text that the edits started from.
    pub original: String,
    pub text: String,
}

fn lock_beside(copy: &Path) -> Result<File> {
    let lock = File::create(copy.with_extension("lock"))?;
    lock.try_lock()?;
    Ok(lock)
}

fn remove_with_lock(copy: &Path) {
    // Either may never have been written.
    let _ = fs::remove_file(copy);
    let _ = fs::remove_file(copy.with_extension("lock"));
}

/// Work that an editor left behind. Dropping this leaves it for another time.
pub struct Rescue {
    pub unsaved: Unsaved,
    copy: PathBuf,
    _lock: File,
}

impl Rescue {
    /// Newest last.
    pub fn find_all(folder: &Path) -> Vec<Self> {
        let mut copies: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        copies.retain(|copy| copy.extension().is_some_and(|extension| extension == "json"));
        copies.sort_by_key(|copy| fs::metadata(copy).and_then(|metadata| metadata.modified()).ok());
        let open = |copy: PathBuf| {
            let _lock = lock_beside(&copy).ok()?;
            Some(Self { unsaved: serde_json::from_slice(&fs::read(&copy).ok()?).ok()?, copy, _lock })
        };
        copies.into_iter().filter_map(open).collect()
    }

    pub fn discard(self) {
        remove_with_lock(&self.copy);
    }
}

enum Request {
    Keep(Box<dyn FnOnce() -> Unsaved + Send>, Option<Rescue>),
    Clear,
}

/// Writes this editor's copy, on a thread of its own.
pub struct Rescuer {
    requests: Option<Sender<Request>>,
    errors: Receiver<anyhow::Error>,
    thread: Option<JoinHandle<()>>,
}

impl Rescuer {
    pub fn new(folder: PathBuf) -> Self {
        let ((requests, received), (failed, errors)) = (channel(), channel());
        let thread = std::thread::spawn(move || {
            let (copy, mut lock) = (folder.join(format!("{:016x}.json", fastrand::u64(..))), None);
            for request in received {
                let Request::Keep(unsaved, replaces) = request else {
                    lock.take().into_iter().for_each(|_| remove_with_lock(&copy));
                    continue;
                };
                let write = || {
                    fs::create_dir_all(&folder)?;
                    lock = Some(lock.take().map_or_else(|| lock_beside(&copy), Ok)?);
                    write_file(&copy, &serde_json::to_vec(&unsaved())?)
                };
                match write() {
                    Ok(()) => replaces.into_iter().for_each(Rescue::discard),
                    Err(error) => drop(failed.send(error)),
                }
            }
        });
        Self { requests: Some(requests), errors, thread: Some(thread) }
    }

    /// `replaces` is discarded once the new copy is safely written.
    pub fn keep(&self, unsaved: impl FnOnce() -> Unsaved + Send + 'static, replaces: Option<Rescue>) {
        self.send(Request::Keep(Box::new(unsaved), replaces));
    }

    pub fn clear(&self) {
        self.send(Request::Clear);
    }

    pub fn take_error(&self) -> Option<anyhow::Error> {
        self.errors.try_iter().last()
    }

    fn send(&self, request: Request) {
        self.requests.iter().zip([request]).for_each(|(requests, request)| drop(requests.send(request)));
    }
}

/// Finishes what was asked, during a panic too.
impl Drop for Rescuer {
    fn drop(&mut self) {
        self.requests = None;
        self.thread.take().into_iter().for_each(|thread| drop(thread.join()));
    }
}
