//! Copying entities as scene TOML, and adding copies of them.

use anyhow::{Result, bail, ensure};
use foldhash::HashMap;

use super::{Key, Session, saving::repoint};
use crate::{
    assets::Folder,
    formats::scene::{BlockEditor, read_entity, split},
};

/// The first line of a copy says what its paths are relative to.
const FOLDER_NOTE: &str = "# softbox: paths are relative to ";

impl Session {
    /// The selection and all that is under it.
    pub fn copy(&self) -> String {
        let keys = self.with_descendants().into_iter().filter_map(|entity| self.document.key(entity));
        let text = self.document.join(self.in_file_order(keys.collect()).into_iter());
        match &self.document.source.folder {
            Folder::Disk(folder) => format!("{FOLDER_NOTE}{:?}\n{text}", folder.to_string_lossy()),
            Folder::Demo => text,
        }
    }

    pub fn duplicate(&mut self) -> Result<()> {
        match self.selection().is_empty() {
            true => Ok(()),
            false => self.add_copies(format!("Duplicate {}", self.subject()), &self.copy()),
        }
    }

    pub fn paste(&mut self, text: &str) -> Result<()> {
        self.add_copies("Paste".into(), text)
    }

    /// Copies get ids of their own, and keep a parent outside the copy if this scene has it.
    fn add_copies(&mut self, label: String, text: &str) -> Result<()> {
        let noted = text.lines().next().and_then(|line| line.strip_prefix(FOLDER_NOTE));
        let from = noted.and_then(|folder| serde_json::from_str(folder).ok()).map(Folder::Disk);
        let registry = self.document.registry().clone();
        let mut copies = Vec::new();
        for block in split(text).into_iter().filter(|block| block.is_entity) {
            let record = read_entity(&block.text, &registry);
            if let Some(flaw) = record.flaws.iter().find(|flaw| flaw.is_fatal) {
                bail!("the clipboard is not valid TOML: {}", flaw.message);
            }
            let mut editor = BlockEditor::new(&block.text, true)?;
            if let Some(from) = &from {
                repoint(&mut editor, &record, &registry, (from, &self.document.source.folder), false);
            }
            copies.push((editor, record));
        }
        ensure!(!copies.is_empty(), "the clipboard holds no `[[entity]]`");

        self.edit(label, |draft| {
            let ids: Vec<_> = copies.iter().map(|_| draft.new_id()).collect();
            let mut new_id_of = HashMap::default();
            new_id_of
                .extend(copies.iter().zip(&ids).filter_map(|((_, record), id)| Some((record.name.as_deref()?, id))));
            new_id_of.extend(copies.iter().zip(&ids).filter_map(|((_, record), id)| Some((record.id.as_deref()?, id))));
            let mut roots: Vec<Key> = Vec::new();
            for ((editor, record), id) in copies.iter().zip(&ids) {
                let (mut editor, parent) = (editor.clone(), record.parent.as_deref());
                let copied_parent = parent.and_then(|parent| new_id_of.get(parent)).filter(|parent| **parent != id);
                match copied_parent {
                    Some(parent) => editor.set(&["parent"], parent.as_str().into()),
                    None if parent.is_some_and(|parent| draft.document.find(parent).is_none()) => {
                        editor.remove(&["parent"])
                    }
                    None => {}
                }
                // A second entity with a name that is referred to would make the reference ambiguous.
                let must_differ =
                    |name: &&str| copied_parent.is_none() || draft.document.links.referrers(name).next().is_some();
                if let Some(name) = record.name.as_deref().filter(must_differ) {
                    let new_name = draft.new_name(name);
                    if new_name != name {
                        editor.set(&["name"], new_name.into());
                    }
                }
                editor.reidentify(id);
                let key = draft.add(editor, None);
                roots.extend(copied_parent.is_none().then_some(key));
            }
            Ok(Some(roots))
        })
    }
}
