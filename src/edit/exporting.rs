//! Writing a scene as another file, and never over one that it was read from.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use bevy_ecs::entity::Entity;
use rayon::prelude::*;

use super::{Document, saving::moved_path};
use crate::{
    assets::{Folder, Inputs, Loader, extension_of, in_real_folder, read_file, split_choice, write_file},
    formats::{
        export::{Files, Node},
        gltf, obj,
        scene::{remembering, repoint},
    },
    scene::{AssetPath, Library},
};

type LateText = Box<dyn FnOnce() -> Vec<u8> + Send>;

enum Contents {
    Nodes(Vec<Node>),
    /// The scene's text, and the files to copy with the names that they get.
    Scene(LateText, Vec<(String, PathBuf)>),
}

/// All that is needed to write a file, on any thread.
pub struct Export {
    file: PathBuf,
    contents: Contents,
    inputs: Inputs,
}

#[derive(Clone, Copy, Default)]
pub struct ExportOptions<'a> {
    pub only: Option<&'a [Entity]>,
    pub for_godot: bool,
    /// A scene file takes copies of all that it uses with it.
    pub collects: bool,
}

impl Document {
    pub fn export(&self, file: &Path, options: ExportOptions) -> Result<Export> {
        let contents = match extension_of(file).as_str() {
            "glb" | "gltf" | "obj" => Contents::Nodes(self.export_nodes(options.only, options.for_godot)),
            "toml" if self.source.folder == Folder::Demo => bail!("use Save as, which writes a demo's files out"),
            "toml" if options.collects => self.collected(file),
            "toml" => {
                let (from, to) = (self.source.folder.clone(), Folder::of_file(file));
                Contents::Scene(self.text_with_paths(move |path| moved_path(path, &from, &to, false)), Vec::new())
            }
            _ => bail!("the name must end in .glb, .gltf, .obj or .toml"),
        };
        Ok(Export { file: file.into(), contents, inputs: self.inputs() })
    }

    pub fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        self.add_inputs_to(&mut inputs);
        inputs
    }

    pub fn add_inputs_to(&self, inputs: &mut Inputs) {
        inputs.add(self.asset_files().chain(&self.source.opened_file()));
    }

    /// Gives the scene file with its paths replaced, later and on any thread.
    fn text_with_paths(&self, new_path: impl Fn(&AssetPath) -> AssetPath + Send + Sync + 'static) -> LateText {
        let blocks =
            self.order.values().filter_map(|&key| Some((self.block_text(key)?.clone(), !self.is_settings(key))));
        let (blocks, registry, style) = (Vec::from_iter(blocks), self.registry().clone(), self.source.style);
        Box::new(move || {
            let new_path = remembering(new_path);
            let texts = blocks.into_par_iter().map(|(text, is_entity)| {
                repoint(&text, is_entity, &registry, &new_path).map_or(text, |new| style.line_ends(&new).into())
            });
            style.encode(&super::document::joined(texts.collect::<Vec<_>>().iter(), style))
        })
    }

    /// The files keep their places under the folder that holds them all, so paths between them still work.
    fn collected(&self, file: &Path) -> Contents {
        let loaded = self.assets.iter().filter(|((_, path), _)| !self.world.resource::<Library>().is_missing(path));
        let files: BTreeSet<_> = loaded
            .flat_map(|(_, state)| &state.files)
            .filter(|file| file.is_file())
            .map(|file| in_real_folder(file))
            .collect();
        let holds_all = |folder: &&Path| files.iter().all(|file| file.starts_with(folder));
        let top = files.first().and_then(|first| first.ancestors().skip(1).find(holds_all)).unwrap_or(Path::new(""));
        let folder = format!("{}-assets", file.file_stem().unwrap_or_default().to_string_lossy());
        let name_of = |file: &Path| {
            let parts = file
                .strip_prefix(top)
                .unwrap_or(file)
                .components()
                .filter(|part| matches!(part, std::path::Component::Normal(_)));
            parts.fold(folder.clone(), |name, part| format!("{name}/{}", part.as_os_str().to_string_lossy()))
        };
        let names: BTreeMap<_, _> = files.iter().map(|file| (file.clone(), name_of(file))).collect();
        let (copies, from) =
            (names.iter().map(|(file, name)| (name.clone(), file.clone())).collect(), self.source.folder.clone());
        let text = self.text_with_paths(move |path| {
            let (own, choice) = split_choice(path.as_str());
            let (name, choice) = (
                from.locate(own).and_then(|file| names.get(&in_real_folder(&file))),
                choice.map(|choice| format!("#{choice}")),
            );
            name.map_or_else(|| path.clone(), |name| AssetPath::new(&(name.clone() + &choice.unwrap_or_default())))
        });
        Contents::Scene(text, copies)
    }
}

impl Export {
    /// How many steps [`Self::write`] reports.
    pub fn steps(&self) -> usize {
        match &self.contents {
            Contents::Nodes(nodes) => nodes.len(),
            Contents::Scene(_, copies) => copies.len(),
        }
    }

    pub fn write(self, loader: &Loader, progress: &dyn Fn(usize)) -> Result<()> {
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let files: Files = match self.contents {
            Contents::Nodes(nodes) => {
                let write = match extension_of(&self.file).as_str() {
                    "glb" => gltf::write_glb,
                    "gltf" => gltf::write_gltf,
                    _ => obj::write,
                };
                write(&nodes, &name, &|image| loader.original_of(image), progress)?
            }
            Contents::Scene(text, copies) => {
                let copies = copies.into_iter().enumerate().map(|(step, (name, file))| {
                    progress(step);
                    Ok((name, read_file(&file).with_context(|| format!("cannot read {}", file.display()))?))
                });
                copies.chain([Ok((name.into(), text()))]).collect::<Result<_>>()?
            }
        };
        let targets: Vec<_> = files.iter().map(|(name, _)| self.file.with_file_name(name)).collect();
        for (target, (_, bytes)) in targets.iter().zip(&files) {
            // Only the output's own name was chosen by the user.
            let is_strange = !self.file.exists() && read_file(target).is_ok_and(|old| old != *bytes);
            ensure!(!is_strange, "it would replace {}: choose another name", target.display());
            self.inputs.refuse(target)?;
        }
        targets.iter().zip(files).try_for_each(|(target, (_, bytes))| {
            write_file(target, &bytes).with_context(|| format!("cannot write {}", target.display()))
        })
    }
}
