//! Notices files that change. It polls, because shared folders of VMs and networks send no notifications.

use std::{
    fs::Metadata,
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    time::{Duration, SystemTime},
};

use foldhash::HashMap;

const INTERVAL: Duration = Duration::from_millis(250);

/// How far a file's time can lag behind the clock: by a tick of the kernel, or by two seconds on FAT.
const FINE_TIME_LAG: Duration = Duration::from_millis(16);
const COARSE_TIME_LAG: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
enum Stamp {
    Missing,
    Present { modified: SystemTime, changed: SystemTime, length: u64 },
}

impl Stamp {
    fn of(file: &Path) -> Self {
        let Ok(metadata) = std::fs::metadata(file) else { return Self::Missing };
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Self::Present { modified, changed: change_time(&metadata).unwrap_or(modified), length: metadata.len() }
    }
}

/// Unlike the modification time, this also moves when an older file is copied or renamed into place.
#[cfg(unix)]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

#[cfg(not(unix))]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    metadata.created().ok().max(metadata.modified().ok())
}

fn may_have_changed_since(file: &Path, time: SystemTime) -> bool {
    match Stamp::of(file) {
        // Removing a file changes its folder.
        Stamp::Missing => file.parent().is_some_and(|folder| may_have_changed_since(folder, time)),
        Stamp::Present { changed, .. } => {
            let is_coarse = changed.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|age| age.subsec_nanos() == 0);
            let lag = if is_coarse { COARSE_TIME_LAG } else { FINE_TIME_LAG };
            !time.duration_since(changed).is_ok_and(|earlier| earlier > lag)
        }
    }
}

struct WatchedFile {
    /// The version that the editor has. None if that is not known.
    reported: Option<Stamp>,
    seen: Stamp,
}

impl WatchedFile {
    fn new(file: &Path, read_after: SystemTime) -> Self {
        let seen = Stamp::of(file);
        Self { reported: (!may_have_changed_since(file, read_after)).then_some(seen), seen }
    }

    /// Whether there is a change to report. A file that is still being written is left until it settles.
    fn poll(&mut self, file: &Path) -> bool {
        let now = Stamp::of(file);
        let has_settled = std::mem::replace(&mut self.seen, now) == now;
        has_settled && self.reported.replace(now) != Some(now)
    }
}

struct Request {
    files: Vec<PathBuf>,
    read_after: SystemTime,
}

/// Polls files on a thread of its own.
pub struct Watcher {
    requests: Sender<Request>,
    changed: Receiver<PathBuf>,
}

impl Watcher {
    /// `wake` is called, on another thread, when there is a change to take.
    pub fn new(wake: impl Fn() + Send + 'static) -> Self {
        let (requests, requested) = channel::<Request>();
        let (report, changed) = channel();
        std::thread::spawn(move || {
            let mut files: HashMap<PathBuf, WatchedFile> = HashMap::default();
            loop {
                match requested.recv_timeout(INTERVAL) {
                    Ok(request) => {
                        let mut known = std::mem::take(&mut files);
                        for file in request.files {
                            files.entry(file).or_insert_with_key(|file| {
                                known.remove(file).unwrap_or_else(|| WatchedFile::new(file, request.read_after))
                            });
                        }
                    }
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {
                        for (file, watched) in &mut files {
                            if watched.poll(file) {
                                let _ = report.send(file.clone());
                                wake();
                            }
                        }
                    }
                }
            }
        });
        Self { requests, changed }
    }

    /// Replaces the set of files. Those that are new to it have only just been read.
    pub fn watch(&self, files: impl Iterator<Item = PathBuf>) {
        self.watch_since(files, SystemTime::now());
    }

    /// Replaces the set of files. Those that are new to it were read at some time after `read_after`, so one that has
    /// changed since then is reported.
    pub fn watch_since(&self, files: impl Iterator<Item = PathBuf>, read_after: SystemTime) {
        let _ = self.requests.send(Request { files: files.collect(), read_after });
    }

    /// The files that have changed since the last call.
    pub fn take_changed(&self) -> Vec<PathBuf> {
        self.changed.try_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::{path::Path, sync::mpsc::channel};

    use super::*;

    fn write(folder: &Path, name: &str, text: &str) -> PathBuf {
        let file = folder.join(name);
        std::fs::write(&file, text).unwrap();
        file
    }

    #[test]
    fn a_file_that_changed_between_being_read_and_being_watched_is_reported() {
        let folder = tempfile::tempdir().unwrap();
        let read_after = SystemTime::now();
        let rewritten = write(folder.path(), "rewritten.png", "new");
        let removed = folder.path().join("removed.png");
        let (wake, woken) = channel();
        let watcher = Watcher::new(move || _ = wake.send(()));
        watcher.watch_since([rewritten.clone(), removed.clone()].into_iter(), read_after);
        for _ in 0..2 {
            woken.recv_timeout(Duration::from_secs(60)).unwrap();
        }
        let mut changed = watcher.take_changed();
        changed.sort();
        assert_eq!(changed, [removed, rewritten]);
    }

    #[test]
    fn a_file_that_is_older_than_its_reading_is_not_reported() {
        let folder = tempfile::tempdir().unwrap();
        let old = write(folder.path(), "old.png", "old");
        let new = write(folder.path(), "new.png", "new");
        let (wake, woken) = channel();
        let watcher = Watcher::new(move || _ = wake.send(()));
        watcher.watch_since([old.clone()].into_iter(), SystemTime::now() + Duration::from_secs(10));
        watcher.watch_since([old, new.clone()].into_iter(), SystemTime::UNIX_EPOCH);
        woken.recv_timeout(Duration::from_secs(60)).unwrap();
        assert_eq!(watcher.take_changed(), [new]);
    }
}
