//! Keeps a copy of unsaved work on disk, for the next start to offer after a crash.
//!
//! Each editor holds a lock on a file beside its copy. The system frees it however the process ends,
//! so a copy whose lock is free has been abandoned.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{SyncSender, sync_channel},
    },
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{Folder, write_file};

/// The writer rests this many times as long as its last write took, within these limits, which bound what a power cut costs.
const REST_PER_WRITE: u32 = 10;
const MIN_REST: Duration = Duration::from_millis(250);
const MAX_REST: Duration = Duration::from_secs(2);

/// A thread that panics in the middle of a write would otherwise wait for itself.
const MAX_WAIT_FOR_WRITER: Duration = Duration::from_secs(20);

/// What a recovery copy holds.
#[derive(Serialize, Deserialize)]
pub struct Unsaved {
    /// What the scene is called in messages.
    pub label: String,
    /// What its paths are relative to.
    pub folder: Folder,
    /// None for a scene that has no file of its own.
    pub file: Option<PathBuf>,
    /// The text that the edits started from.
    pub original: String,
    /// The scene with its edits.
    pub text: String,
    /// `text` with the edits made in play that were neither kept nor dropped, if there were any.
    pub text_with_play_edits: Option<String>,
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
    /// The work itself.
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

    /// How long ago the copy was written, if the system can tell.
    pub fn age(&self) -> Option<std::time::Duration> {
        let written = fs::metadata(&self.copy).ok()?.modified().ok()?;
        Some(written.elapsed().unwrap_or_default())
    }

    /// Deletes the copy.
    pub fn discard(self) {
        remove_with_lock(&self.copy);
    }
}

/// Gives the contents of a copy. It is called on whichever thread writes the copy.
pub type UnsavedLater = Box<dyn Fn() -> Unsaved + Send>;

/// What has been asked for since the last write.
#[derive(Default)]
struct Pending {
    /// All the copies that there should be. None if the files are up to date.
    copies: Option<Vec<UnsavedLater>>,
    /// To be discarded once those are written.
    recovered: Vec<Rescue>,
}

struct CopyFile {
    path: PathBuf,
    _lock: File,
}

struct Shared {
    folder: PathBuf,
    pending: Mutex<Pending>,
    /// Locked for as long as a write takes.
    files: Mutex<Vec<CopyFile>>,
    error: Mutex<Option<anyhow::Error>>,
}

impl Shared {
    fn flush(&self) {
        let Some(mut files) = self.files.try_lock_for(MAX_WAIT_FOR_WRITER) else { return };
        let Pending { copies, mut recovered } = std::mem::take(&mut *self.pending.lock());
        let Some(copies) = copies else { return };
        match self.write(&copies, &mut files) {
            Ok(()) => recovered.into_iter().for_each(Rescue::discard),
            Err(error) => {
                *self.error.lock() = Some(error);
                let mut pending = self.pending.lock();
                pending.copies.get_or_insert(copies);
                pending.recovered.append(&mut recovered);
            }
        }
    }

    /// No file is removed until all the others are written.
    fn write(&self, copies: &[UnsavedLater], files: &mut Vec<CopyFile>) -> Result<()> {
        while files.len() < copies.len() {
            fs::create_dir_all(&self.folder)?;
            let path = self.folder.join(format!("{:016x}.json", fastrand::u64(..)));
            files.push(CopyFile { _lock: lock_beside(&path)?, path });
        }
        // Work that is set aside moves to a later file, so that one must be written before its old one is replaced.
        for (copy, file) in copies.iter().zip(files.iter()).rev() {
            write_file(&file.path, &serde_json::to_vec(&copy())?)?;
        }
        for file in files.drain(copies.len()..) {
            remove_with_lock(&file.path);
        }
        Ok(())
    }
}

/// Writes this editor's copies, on a thread of its own.
pub struct Rescuer {
    shared: Arc<Shared>,
    wake: SyncSender<()>,
}

impl Rescuer {
    /// Starts the thread that writes copies into `folder`.
    pub fn new(folder: PathBuf) -> Self {
        let shared =
            Arc::new(Shared { folder, pending: Mutex::default(), files: Mutex::default(), error: Mutex::default() });
        let (wake, woken) = sync_channel(1);
        let rescuer = Self { shared, wake };
        let flush = rescuer.flusher();
        std::thread::spawn(move || {
            for () in woken {
                let started = Instant::now();
                flush();
                std::thread::sleep((started.elapsed() * REST_PER_WRITE).clamp(MIN_REST, MAX_REST));
            }
        });
        rescuer
    }

    /// Replaces all of this editor's copies. `recovered` is discarded once they are safely written.
    pub fn keep(&self, copies: Vec<UnsavedLater>, recovered: Option<Rescue>) {
        let mut pending = self.shared.pending.lock();
        pending.copies = Some(copies);
        pending.recovered.extend(recovered);
        // If the channel is full, the thread is about to wake anyway.
        let _ = self.wake.try_send(());
    }

    /// A function that writes what is still waiting before it returns. Any thread may call it.
    pub fn flusher(&self) -> impl Fn() + Send + Sync + use<> {
        let shared = Arc::downgrade(&self.shared);
        move || {
            if let Some(shared) = shared.upgrade() {
                shared.flush();
            }
        }
    }

    /// Why a copy could not be written, once for each failure.
    pub fn take_error(&self) -> Option<anyhow::Error> {
        self.shared.error.lock().take()
    }
}

/// Finishes what was asked, during a panic too.
impl Drop for Rescuer {
    fn drop(&mut self) {
        self.shared.flush();
        // The writing thread may outlive this by a moment, and the next editor needs the locks.
        if let Some(mut files) = self.shared.files.try_lock_for(MAX_WAIT_FOR_WRITER) {
            files.clear();
        }
        *self.shared.pending.lock() = Pending::default();
    }
}
