//! The one rule for every file that a verb or a dialog writes: nothing is replaced that the user did not mean to lose.
//!
//! 1. A file that an input names is never replaced.
//! 2. Any other file is replaced only if nothing is lost (it is empty, has the same bytes, or is softbox's own export
//!    and has not been edited since), or if the user has said so.
//! 3. All files of an output are written aside, and only then renamed.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use softbox_formats::{image, stamp};

use crate::{extension_of, writing::StagedFile};

/// Files that scenes are read from, or name.
#[derive(Clone, Default)]
pub struct Inputs(foldhash::HashSet<PathBuf>);

impl Inputs {
    /// Adds those of the files that exist.
    pub fn add<'a>(&mut self, files: impl IntoIterator<Item = &'a PathBuf>) {
        self.0.extend(files.into_iter().filter_map(|file| file.canonicalize().ok()));
    }

    fn refuse(&self, output: &Path) -> Result<()> {
        let is_input = output.canonicalize().is_ok_and(|real| self.0.contains(&real));
        ensure!(!is_input, "a scene is read from {}: choose another name", output.display());
        Ok(())
    }
}

/// Which existing files the user means to replace.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Replace {
    /// Only one that is empty.
    #[default]
    Nothing,
    /// What softbox exported, unless it has been edited since.
    OwnExports,
    /// Any picture.
    Pictures,
    /// They have been asked, or gave `--force`.
    Anything,
}

/// The error for a file that only the user's word would let go.
#[derive(Debug, thiserror::Error)]
#[error("{} {reason}", file.display())]
pub struct WouldReplace {
    /// The file that is in the way.
    pub file: PathBuf,
    reason: &'static str,
}

/// One file, with those that go with it.
pub struct Output {
    file: PathBuf,
    replace: Replace,
    /// The checksums of the files that the last export to this name wrote.
    last_export: stamp::Exported,
    companions: foldhash::HashSet<String>,
    staged: Vec<(PathBuf, StagedFile)>,
}

impl Output {
    /// Fails at once if `file` itself may not be replaced, before any work is spent on its contents.
    pub fn begin(file: &Path, inputs: &Inputs, replace: Replace) -> Result<Self> {
        inputs.refuse(file)?;
        let mut output = Self {
            file: file.into(),
            replace,
            last_export: Default::default(),
            companions: Default::default(),
            staged: Vec::new(),
        };
        if is_device(file) {
            return Ok(output);
        }
        if file.exists() {
            // Where it could not be replaced anyway, that is the thing to say, and not to ask.
            StagedFile::new(file, &[]).with_context(|| cannot_write(file))?;
        }
        if fs::metadata(file).map_or(true, |metadata| metadata.len() == 0) {
            return Ok(output);
        }
        let read = || fs::read(file).with_context(|| cannot_write(file));
        let reason = match replace {
            Replace::Anything => {
                if let Ok(stamp::Origin::Exported(exported)) = read().map(|bytes| stamp::read(&bytes)) {
                    output.last_export = exported;
                }
                return Ok(output);
            }
            Replace::Pictures if extension_of(file) == "png" || image::size(&read()?).is_ok() => return Ok(output),
            Replace::Pictures => "exists, and is not a picture",
            Replace::OwnExports => match stamp::read(&read()?) {
                stamp::Origin::Exported(exported) => {
                    output.last_export = exported;
                    return Ok(output);
                }
                stamp::Origin::Edited => "has been changed since softbox exported it",
                stamp::Origin::Foreign => "exists, and softbox did not export it",
            },
            Replace::Nothing => "already exists",
        };
        Err(WouldReplace { file: file.into(), reason }.into())
    }

    /// Adds a file that goes with the output, by its path from the output's folder.
    pub fn add_companion(&mut self, name: &str, bytes: &[u8], inputs: &Inputs) -> Result<()> {
        let file = self.file.with_file_name(name);
        self.companions.insert(name.into());
        if file.is_file() {
            let old = fs::read(&file).with_context(|| cannot_write(&file))?;
            if old == bytes {
                return Ok(());
            }
            inputs.refuse(&file)?;
            if self.replace != Replace::Anything && !old.is_empty() && !self.last_export.wrote(name, &old) {
                let reason = "goes with this export, and is not as softbox left it";
                return Err(WouldReplace { file, reason }.into());
            }
        }
        let staged = StagedFile::new(&file, bytes).with_context(|| cannot_write(&file))?;
        self.staged.push((file, staged));
        Ok(())
    }

    /// As [`Self::finish`], and removes what the last export wrote and this one has no use for. So a picture that has
    /// left the scene does not stay in what is sent.
    pub fn finish_export(self, bytes: &[u8], inputs: &Inputs) -> Result<()> {
        let leftovers = self.leftovers(inputs);
        self.finish(bytes)?;
        for file in leftovers {
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        Ok(())
    }

    fn leftovers(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let mut leftovers = Vec::new();
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let mut pending = vec![format!("{stem}-assets")];
        pending
            .extend(self.companions.iter().filter_map(|name| Some(format!("{}-textures", name.strip_suffix(".mtl")?))));
        while let Some(folder) = pending.pop().filter(|_| matches!(self.last_export, stamp::Exported::Files(_))) {
            for entry in fs::read_dir(self.file.with_file_name(&folder)).into_iter().flatten().flatten() {
                let name = format!("{folder}/{}", entry.file_name().to_string_lossy());
                let Ok(kind) = entry.file_type() else { continue };
                if kind.is_dir() {
                    pending.push(name);
                } else if kind.is_file()
                    && !self.companions.contains(&name)
                    && inputs.refuse(&entry.path()).is_ok()
                    && fs::read(entry.path()).is_ok_and(|bytes| self.last_export.wrote(&name, &bytes))
                {
                    leftovers.push(entry.path());
                }
            }
        }
        leftovers
    }

    /// Writes the file itself, and puts everything in place.
    pub fn finish(mut self, bytes: &[u8]) -> Result<()> {
        let is_device = is_device(&self.file);
        if is_device {
            fs::write(&self.file, bytes).with_context(|| cannot_write(&self.file))?;
        } else {
            let staged = StagedFile::new(&self.file, bytes).with_context(|| cannot_write(&self.file))?;
            self.staged.push((self.file, staged));
        }
        for (file, staged) in self.staged {
            staged.commit().with_context(|| cannot_write(&file))?;
        }
        Ok(())
    }
}

/// Such as `/dev/stdout`.
fn is_device(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn cannot_write(file: &Path) -> String {
    format!("cannot write {}", file.display())
}
