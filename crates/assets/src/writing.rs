//! Replaces files whole or not at all.

use std::{
    fs::{self, File, Metadata},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempPath;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A file's new contents, written beside it. Dropping it leaves the file as it was.
pub struct StagedFile {
    target: PathBuf,
    aside: TempPath,
}

impl StagedFile {
    /// Makes the file's folder. A link stays a link.
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        let target = std::path::absolute(follow_links(path))?;
        ensure_writable(&target)?;
        let folder = target.parent().context("it is a folder")?;
        fs::create_dir_all(folder)?;
        let created = tempfile::Builder::new().prefix(".softbox-").make_in(folder, |aside| File::create_new(aside));
        let mut aside = match created {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                bail!("its folder is read-only, and softbox writes a new file there before it replaces an old one")
            }
            created => created?,
        };
        if let Ok(old) = fs::metadata(&target) {
            keep_ownership(aside.as_file(), &old)?;
            // FAT and some shared folders have no permissions to set.
            _ = aside.as_file().set_permissions(old.permissions());
        }
        aside.as_file_mut().write_all(bytes)?;
        if !bytes.is_empty() {
            aside.as_file().sync_all()?;
        }
        Ok(Self { target, aside: aside.into_temp_path() })
    }

    pub fn commit(self) -> Result<()> {
        self.aside.persist(&self.target).map_err(|failure| failure.error)?;
        // The file is already replaced. This only hurries that to the disk, and a VM's shared folder refuses it.
        if let Some(Ok(folder)) = self.target.parent().map(File::open) {
            _ = folder.sync_all();
        }
        Ok(())
    }
}

/// For softbox's own files, and the open scene's. A name that the user has chosen goes through [`crate::Output`].
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    StagedFile::new(path, bytes)?.commit()
}

/// The last link may lead to a file that does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&path) else { break };
        path.pop();
        path.push(next);
    }
    path
}

/// A rename needs no right to the file that it replaces, so that right is asked for here.
fn ensure_writable(file: &Path) -> Result<()> {
    let Ok(metadata) = fs::metadata(file) else { return Ok(()) };
    ensure!(!metadata.is_dir(), "it is a folder");
    ensure!(metadata.is_file(), "it is not an ordinary file");
    ensure!(!metadata.permissions().readonly(), "the file is read-only");
    match File::options().write(true).open(file) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => bail!("you have no permission to change it"),
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn keep_ownership(new: &File, old: &Metadata) -> Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    // Only root can give a file away, but any member can keep its group.
    _ = fchown(new, Some(old.uid()), None);
    _ = fchown(new, None, Some(old.gid()));
    let group_rights = (old.mode() >> 3) & 0o7;
    let everybodys_rights = old.mode() & 0o7;
    let locks_group_out = new.metadata()?.gid() != old.gid() && group_rights & !everybodys_rights != 0;
    ensure!(!locks_group_out, "it is shared with a group that you are not in, which would lose its access");
    Ok(())
}

#[cfg(not(unix))]
fn keep_ownership(_: &File, _: &Metadata) -> Result<()> {
    Ok(())
}
