//! Finds files whose paths are spelled in another letter case than the disk has, as those from Windows and macOS often are.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use foldhash::HashMap;
use parking_lot::Mutex;

/// A folder's time of change can be as coarse as this, so a listing is trusted no longer.
const LISTING_LIFE: Duration = Duration::from_secs(1);

struct Listing {
    modified: Option<SystemTime>,
    by_lower_case: HashMap<String, PathBuf>,
}

struct Listings {
    since: Instant,
    by_folder: HashMap<PathBuf, Arc<Listing>>,
}

/// Without these, each of a thousand paths would read a folder of a thousand files.
static LISTINGS: Mutex<Option<Listings>> = Mutex::new(None);

pub fn in_any_case(folder: &Path, path: &Path) -> Option<PathBuf> {
    let mut found = folder.to_owned();
    for part in path.components() {
        let exact = found.join(part);
        if exact.exists() {
            found = exact;
        } else {
            let wanted = part.as_os_str().to_string_lossy().to_lowercase();
            found = listing_of(&found)?.by_lower_case.get(&wanted)?.clone();
        }
    }
    Some(found)
}

fn listing_of(folder: &Path) -> Option<Arc<Listing>> {
    let modified = fs::metadata(folder).ok()?.modified().ok();
    let mut listings = LISTINGS.lock();
    listings.take_if(|listings| listings.since.elapsed() > LISTING_LIFE);
    let listings = listings.get_or_insert_with(|| Listings { since: Instant::now(), by_folder: HashMap::default() });
    if let Some(listing) = listings.by_folder.get(folder)
        && listing.modified == modified
    {
        return Some(listing.clone());
    }
    let mut entries: Vec<_> = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).collect();
    // Of two names that differ only in case, the first is found on every machine.
    entries.sort_unstable();
    let mut by_lower_case = HashMap::default();
    for entry in entries {
        let name = entry.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        by_lower_case.entry(name).or_insert(entry);
    }
    let listing = Arc::new(Listing { modified, by_lower_case });
    listings.by_folder.insert(folder.to_owned(), listing.clone());
    Some(listing)
}
