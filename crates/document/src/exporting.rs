//! Writing a scene as another file.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail, ensure};
use bevy_ecs::entity::Entity;
use rayon::prelude::*;
use softbox_assets::{Folder, Inputs, Loader, Output, Replace};
use softbox_formats::{
    Exporter, ModelWriter, TextStyle,
    export::Node,
    exportable_formats,
    scene::{remembering, repoint},
    stamp,
};
use softbox_scene::{AssetPath, Registry};

use crate::{
    Document,
    collecting::{Bundle, add_script_files, is_what_it_is_named_as},
    saving::moved_path,
    script_files::{Vocabulary, with_script_folder},
    used_files::{Exposure, Outside, OutsideFiles, UsedFile, listed},
};

enum Contents {
    Nodes(Vec<Node>, ModelWriter),
    /// Its paths lead to the files where they are.
    Scene(SceneText),
    /// With the words that its scripts could make paths of, if it has scripts.
    Collected(SceneText, Option<Vocabulary>),
}

/// All that is needed to write a file, on any thread.
pub struct Export {
    file: PathBuf,
    exporter: &'static Exporter,
    contents: Contents,
    folder: Folder,
    inputs: Inputs,
    /// The scene's own file.
    source: Option<PathBuf>,
    /// Those whose bytes go into the output.
    used_files: Vec<UsedFile>,
    consent: Consent,
    has_problems: bool,
    notes: Vec<String>,
}

/// What the user has agreed to, by a flag or in a dialog.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Consent {
    /// A file that softbox did not export may be replaced.
    pub to_replace: bool,
    /// Files from outside the scene's folder may be included.
    pub to_outside_files: bool,
}

impl Consent {
    /// `usual` is what may be replaced unasked.
    pub fn replace_or(self, usual: Replace) -> Replace {
        if self.to_replace { Replace::Anything } else { usual }
    }
}

/// What an export holds, and what it may do.
#[derive(Clone, Copy, Default)]
pub struct ExportOptions<'a> {
    /// These entities, in place of the whole scene.
    pub only: Option<&'a [Entity]>,
    /// Adds Godot's collision suffixes, and bakes mirroring into meshes.
    pub for_godot: bool,
    /// A scene file takes copies of all that it uses with it.
    pub collects: bool,
    /// What the user has agreed to.
    pub consent: Consent,
}

/// What the user should know of an export that was written.
#[derive(Debug)]
pub struct ExportReport {
    /// The scene has problems, so the export lacks what those name.
    pub is_incomplete: bool,
    /// What it leaves out, and what it took from outside the scene's folder.
    pub notes: Vec<String>,
}

/// A scene's blocks, each with whether it is an entity.
struct SceneText {
    blocks: Vec<(Arc<str>, bool)>,
    registry: Arc<Registry>,
    style: TextStyle,
    script_folder: Option<AssetPath>,
}

impl SceneText {
    fn with_paths(mut self, new_path: impl Fn(&AssetPath) -> AssetPath + Sync) -> String {
        if let Some(folder) = &self.script_folder {
            let (top, _) = &mut self.blocks[0];
            *top = self.style.line_ends(&with_script_folder(top, &new_path(folder))).into();
        }
        let new_path = remembering(new_path);
        let texts = self.blocks.into_par_iter().map(|(text, is_entity)| {
            repoint(&text, is_entity, &self.registry, &new_path).map_or(text, |new| self.style.line_ends(&new).into())
        });
        stamp::without_stamps(&crate::document::joined(texts.collect::<Vec<_>>().iter(), self.style))
    }
}

impl Document {
    /// Gathers what `file` is to hold, in the format of its extension. Nothing is written yet.
    pub fn export(&self, file: &Path, options: ExportOptions) -> Result<Export> {
        let mut used_files = Vec::new();
        let Some(exporter) = Exporter::of(file) else { bail!("the name must end in {}", exportable_formats()) };
        let contents = match exporter.model_writer {
            Some(writer) => {
                used_files = self.used_files(options.only);
                used_files.retain(|file| file.exposure == Exposure::Shown);
                Contents::Nodes(self.export_nodes(options.only, options.for_godot), writer)
            }
            None if self.source.folder == Folder::Demo => bail!("use Save as, which writes a demo's files out"),
            None if options.collects => {
                used_files = self.used_files(None);
                Contents::Collected(self.scene_text(), Vocabulary::of(self))
            }
            None => Contents::Scene(self.scene_text()),
        };
        Ok(Export {
            file: file.into(),
            exporter,
            contents,
            folder: self.source.folder.clone(),
            inputs: self.inputs(),
            source: self.source.opened_file(),
            used_files,
            consent: options.consent,
            has_problems: !self.problems().is_empty(),
            notes: self.export_omissions(file, options.only),
        })
    }

    /// The files that the scene is read from, which no output may replace.
    pub fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        self.add_inputs_to(&mut inputs);
        inputs
    }

    /// Adds [`Self::inputs`] to those of other scenes.
    pub fn add_inputs_to(&self, inputs: &mut Inputs) {
        inputs.add(self.asset_files().chain(&self.source.opened_file()).chain(&self.files_named_by_scripts()));
    }

    fn scene_text(&self) -> SceneText {
        let blocks =
            self.order.values().filter_map(|&key| Some((self.block_text(key)?.clone(), !self.is_settings(key))));
        SceneText {
            blocks: blocks.collect(),
            registry: self.registry().clone(),
            style: self.source.style,
            script_folder: self.script_folder_to_keep(),
        }
    }
}

impl Export {
    /// How many steps [`Self::write`] reports.
    pub fn steps(&self) -> usize {
        match &self.contents {
            Contents::Nodes(nodes, _) => nodes.len(),
            _ => self.used_files.len(),
        }
    }

    /// Fails with [`softbox_assets::WouldReplace`] or [`OutsideFiles`] where it needs the user's consent.
    pub fn write(mut self, loader: &Loader, progress: &dyn Fn(usize)) -> Result<ExportReport> {
        ensure!(
            !self.has_problems || !self.file.exists(),
            "{} is left as it was, since the scene has problems. To export it anyway, delete that first",
            self.file.display()
        );
        let mut output = Output::begin(&self.file, &self.inputs, self.consent.replace_or(Replace::OwnExports))?;
        if let Contents::Collected(text, vocabulary) = &mut self.contents {
            if let Some(vocabulary) = vocabulary.take() {
                let left_out = [Some(&self.file), self.source.as_ref()].into_iter().flatten();
                let left_out: Vec<_> = left_out.filter_map(|file| dunce::canonicalize(file).ok()).collect();
                let game_folder = self.folder.on_disk().join(text.script_folder.as_ref().map_or("", AssetPath::as_str));
                let guessed =
                    add_script_files(&mut self.used_files, vocabulary, &self.folder, &game_folder, &left_out, loader);
                if !guessed.is_empty() {
                    self.notes.push(format!("It takes in files that a script could name:{}", listed(&guessed)));
                }
            }
            self.used_files = self.used_files.into_par_iter().filter(is_what_it_is_named_as).collect();
            self.inputs.add(self.used_files.iter().map(|file| &file.real));
        }
        let outside = Outside::among(&self.used_files, &self.folder);
        if !outside.unseen.is_empty() && !self.consent.to_outside_files {
            bail!(OutsideFiles(outside.unseen));
        }

        let mut checksums = Vec::new();
        let mut add_companion = |name: &str, bytes: &[u8]| {
            checksums.push(stamp::companion_checksum(name, bytes));
            output.add_companion(name, bytes, &self.inputs)
        };
        let mut bytes = match self.contents {
            Contents::Nodes(nodes, ModelWriter { write, .. }) => {
                let name = self.file.file_name().unwrap_or_default().to_string_lossy();
                let mut files = write(&nodes, &name, &|image| loader.original_of(image), progress)?;
                let (_, own) = files.pop().expect("the output itself is the last");
                for (name, bytes) in files {
                    add_companion(&name, &bytes)?;
                }
                own
            }
            Contents::Scene(text) => {
                let to = Folder::of_file(&self.file);
                text.with_paths(|path| moved_path(path, &self.folder, &to, false)).into_bytes()
            }
            Contents::Collected(text, _) => {
                let name = format!("{}-assets", self.file.file_stem().unwrap_or_default().to_string_lossy());
                let bundle = Bundle::new(&self.used_files, &self.folder, text.script_folder.as_ref(), &name)?;
                let text = text.with_paths(|path| bundle.new_path(path));
                bundle.try_out(&text, loader, !self.has_problems)?;
                for (step, name) in bundle.names().enumerate() {
                    progress(step);
                    add_companion(name, &bundle.contents_of(name)?)?;
                }
                text.into_bytes()
            }
        };
        (self.exporter.stamp)(&mut bytes, &checksums);
        output.finish_export(&bytes, &self.inputs)?;

        let mut notes = self.notes;
        if !outside.all.is_empty() {
            notes.push(format!("It takes in files from outside the scene's folder:{}", listed(&outside.all)));
        }
        Ok(ExportReport { is_incomplete: self.has_problems, notes })
    }
}
