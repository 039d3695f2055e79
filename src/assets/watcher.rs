//! Notices files that change. It polls, because shared folders of VMs and networks send no notifications.

use std::{
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    time::{Duration, SystemTime},
};

use foldhash::HashMap;

const INTERVAL: Duration = Duration::from_millis(250);

/// When a file was written and its length, or None if it is missing.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(file: &Path) -> Stamp {
    let metadata = std::fs::metadata(file).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

pub struct Watcher {
    wanted: Sender<Vec<(PathBuf, Stamp)>>,
    changed: Receiver<PathBuf>,
}

impl Watcher {
    /// `wake` is called, on another thread, when there is a change to take.
    pub fn new(wake: impl Fn() + Send + 'static) -> Self {
        let ((wanted, requests), (report, changed)) = (channel::<Vec<(PathBuf, Stamp)>>(), channel());
        std::thread::spawn(move || {
            // For each file, the stamp that was last reported and the one last seen.
            let mut files: HashMap<PathBuf, [Stamp; 2]> = HashMap::default();
            loop {
                match requests.recv_timeout(INTERVAL) {
                    Ok(wanted) => {
                        let known = std::mem::take(&mut files);
                        files.extend(
                            wanted
                                .into_iter()
                                .map(|(file, now)| (file.clone(), *known.get(&file).unwrap_or(&[now; 2]))),
                        );
                    }
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {
                        for (file, [reported, seen]) in &mut files {
                            let now = stamp(file);
                            // A file that is still being written is left until it settles.
                            if std::mem::replace(seen, now) == now && std::mem::replace(reported, now) != now {
                                let _ = report.send(file.clone());
                                wake();
                            }
                        }
                    }
                }
            }
        });
        Self { wanted, changed }
    }

    /// Replaces the set of files.
    pub fn watch(&self, files: impl Iterator<Item = PathBuf>) {
        let _ = self.wanted.send(files.map(|file| (file.clone(), stamp(&file))).collect());
    }

    pub fn take_changed(&self) -> Vec<PathBuf> {
        self.changed.try_iter().collect()
    }
}
