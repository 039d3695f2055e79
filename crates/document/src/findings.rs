//! Gathers a document's flaws, and gives each its file, line and column. No text is parsed more than once for that.

use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use softbox_assets::{SceneSource, extension_of, is_scene};
use softbox_formats::{
    Diagnostic, Flaw, Lines, Place, decode_text,
    scene::{KeyPath, Original, Spans, split},
};
use softbox_scene::AssetPath;

use crate::{Document, Inherited, Key, SceneDiagnostic, document::joined, instances::Origin};

pub(crate) struct Findings<'a> {
    document: &'a Document,
    /// With spans in their blocks.
    flaws: HashMap<Key, Vec<Flaw>>,
    /// With spans in the joined text of the settings.
    in_settings: Vec<Flaw>,
    in_prefabs: Vec<PrefabFlaw>,
    /// [`Key::TOP`] stands for all the settings.
    spans: HashMap<Key, Spans>,
}

/// A flaw in a prefab's file. It is shown at the entity that places the prefab.
struct PrefabFlaw {
    owner: Key,
    /// The blocks that may hold it, from the innermost.
    origins: Vec<Origin>,
    table: PrefabTable,
    path: KeyPath,
    flaw: Flaw,
}

/// What the path of a [`PrefabFlaw`] starts from.
#[derive(Clone, Copy, PartialEq)]
enum PrefabTable {
    Entity,
    Settings,
}

impl<'a> Findings<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self {
            document,
            flaws: HashMap::default(),
            in_settings: Vec::new(),
            in_prefabs: Vec::new(),
            spans: HashMap::default(),
        }
    }

    fn spans_of(&mut self, key: Key) -> &Spans {
        let document = self.document;
        let spans = self.spans.entry(key).or_insert_with(|| {
            let keys = if key == Key::TOP { document.settings() } else { vec![key] };
            Spans::of_toml(&document.join(keys.into_iter())).unwrap_or_default()
        });
        spans.entity(0).unwrap_or(spans)
    }

    pub fn add_with_span(&mut self, key: Key, flaw: Flaw) {
        self.flaws.entry(key).or_default().push(flaw);
    }

    /// `path` leads to the value at fault in an entity's block.
    pub fn add(&mut self, key: Key, path: &[&str], flaw: Flaw) {
        let span = self.spans_of(key).closest(path);
        self.add_with_span(key, Flaw { span, ..flaw });
    }

    pub fn add_to_settings_with_span(&mut self, flaw: Flaw) {
        self.in_settings.push(flaw);
    }

    pub fn add_to_settings(&mut self, path: &[&str], flaw: Flaw) {
        let span = self.spans_of(Key::TOP).closest(path);
        self.in_settings.push(Flaw { span, ..flaw });
    }

    /// For a value that the entity may have from a prefab.
    pub fn add_to_entity(&mut self, entity: Entity, path: &[&str], flaw: Flaw) {
        let is_inherited = self.document.world.get::<Inherited>(entity).is_some_and(|part| !part.origins.is_empty());
        match self.document.key(entity) {
            Some(key) if !is_inherited || self.spans_of(key).get(path).is_some() => self.add(key, path, flaw),
            _ => self.add_inherited(entity, PrefabTable::Entity, path, flaw),
        }
    }

    /// For the settings of the prefab that an entity comes from.
    pub fn add_to_prefab_settings(&mut self, entity: Entity, path: &[&str], flaw: Flaw) {
        self.add_inherited(entity, PrefabTable::Settings, path, flaw);
    }

    /// For a block in the prefab that `owner` places.
    pub fn add_to_prefab(&mut self, owner: Key, origin: &Origin, path: &[&str], flaw: Flaw) {
        let origins = vec![origin.clone()];
        self.in_prefabs.push(PrefabFlaw { owner, origins, table: PrefabTable::Entity, path: owned(path), flaw });
    }

    fn add_inherited(&mut self, entity: Entity, table: PrefabTable, path: &[&str], flaw: Flaw) {
        let Some(owner) = self.document.owner(entity) else { return };
        let origins = self.document.world.get::<Inherited>(entity).map(|part| part.origins.clone()).unwrap_or_default();
        self.in_prefabs.push(PrefabFlaw { owner, origins, table, path: owned(path), flaw });
    }

    /// In file order.
    pub fn locate(mut self) -> Vec<SceneDiagnostic> {
        self.place_prefab_flaws();
        self.place_settings_flaws();
        if self.flaws.is_empty() {
            return Vec::new();
        }
        let document = self.document;
        let source = &document.source;
        let original = document.original();
        let mut found = Vec::new();
        let mut line = 1;
        let mut entities_before = 0;
        for &key in document.order.values() {
            let Some(block) = document.block(key) else { continue };
            if let Some(mut flaws) = self.flaws.remove(&key) {
                flaws.sort_by_key(|flaw| flaw.span.start);
                let problems = match &original {
                    Some(original) => {
                        original.locate(&source.label, &block.text, block.entity.map(|_| entities_before), &flaws)
                    }
                    None if source.shows_model => {
                        flaws.iter().map(|flaw| in_converted_text(source, &block.text, flaw)).collect()
                    }
                    None => Lines::new(&block.text, line).locate(&source.label, &flaws),
                };
                for (problem, flaw) in problems.into_iter().zip(flaws) {
                    found.push(SceneDiagnostic { key, problem, is_fatal: flaw.is_fatal });
                }
            }
            line += block.text.bytes().filter(|&byte| byte == b'\n').count();
            entities_before += usize::from(block.entity.is_some());
        }
        if original.is_some() {
            found.sort_by_key(|found| found.problem.place.as_ref().map(|place| (place.line, place.column)));
        }
        found
    }

    /// Hands each flaw of the joined settings to the block that it is in.
    fn place_settings_flaws(&mut self) {
        let mut starts = Vec::new();
        let mut length = 0;
        for key in self.document.settings() {
            starts.push((key, length));
            length += self.document.block_text(key).map_or(0, |text| text.len());
        }
        for flaw in std::mem::take(&mut self.in_settings) {
            let (key, start) = starts[starts.partition_point(|&(_, start)| start <= flaw.span.start) - 1];
            self.add_with_span(key, Flaw { span: flaw.span.start - start..flaw.span.end - start, ..flaw });
        }
    }

    /// Prefabs keep no lines, so the file of one that has flaws is read again.
    fn place_prefab_flaws(&mut self) {
        let flaws = std::mem::take(&mut self.in_prefabs);
        let mut texts = HashMap::default();
        for origin in flaws.iter().flat_map(|flaw| &flaw.origins) {
            texts.entry(&*origin.prefab).or_insert_with(|| self.document.prefab_text(&origin.prefab));
        }
        let mut originals = HashMap::default();
        for (&path, text) in &texts {
            let read = if is_json(path) { Original::of_json } else { Original::of_toml };
            originals.extend(text.as_deref().and_then(read).map(|original| (path, original)));
        }
        for PrefabFlaw { owner, origins, table, path, flaw } in &flaws {
            let path: Vec<_> = path.iter().map(String::as_str).collect();
            let place_in = |origin: &Origin, path: &[&str]| {
                let entity = (*table == PrefabTable::Entity).then_some(origin.index);
                Some((origin.prefab.clone(), originals.get(&*origin.prefab)?.place_of(entity, path)?))
            };
            // The outermost prefab that spells the value out has the last word.
            let mut paths = (0..=path.len()).rev().map(|length| &path[..length]);
            let found = paths.find_map(|path| origins.iter().rev().find_map(|origin| place_in(origin, path)));
            let prefix = match (found, origins.first()) {
                (Some((prefab, place)), _) => format!("in `{}`: {}", prefab.as_str(), place_text(&prefab, &place)),
                (None, Some(origin)) => format!("in `{}`", origin.prefab.as_str()),
                (None, None) => "in its prefab".into(),
            };
            self.add(
                *owner,
                &["model", "path"],
                Flaw { message: format!("{prefix}: {}", flaw.message), ..flaw.clone() },
            );
        }
    }
}

impl Document {
    /// The file as it was written, if the blocks were converted or rearranged from it and have not been edited since.
    fn original(&self) -> Option<Original<'_>> {
        let source = &self.source;
        if source.shows_model {
            return Original::of_json(source.json.as_deref().filter(|_| self.text() == *source.text)?);
        }
        // Only the two forms that `split` tidies are worth splitting again.
        if !source.text.contains("[entity.") && source.text.contains("[[entity") {
            return None;
        }
        let text = self.text();
        if text == *source.text {
            return None;
        }
        let as_opened: Vec<_> = split(&source.text).into_iter().map(|block| block.text.into()).collect();
        if text == joined(as_opened.iter(), source.style) { Original::of_toml(&source.text) } else { None }
    }

    /// None for a prefab that is made from another format, such as a map.
    fn prefab_text(&self, path: &AssetPath) -> Option<String> {
        if !is_json(path) && !is_scene(path.as_str().as_ref()) {
            return None;
        }
        let bytes = self.source.folder.read(path.as_str()).ok()?;
        Some(decode_text(path.as_str(), &bytes).ok()?.0)
    }
}

fn is_json(path: &AssetPath) -> bool {
    extension_of(path.as_str().as_ref()) == "json"
}

/// JSON is often all on one line.
fn place_text(prefab: &AssetPath, place: &Place) -> String {
    if is_json(prefab) {
        format!("line {}, column {}", place.line, place.column)
    } else {
        format!("line {}", place.line)
    }
}

/// The lines of text that was made from another format mean nothing to the user.
fn in_converted_text(source: &SceneSource, block: &str, flaw: &Flaw) -> Diagnostic {
    let in_map = source.map_lines.as_ref().and_then(|lines| lines.locate(&source.label, block, flaw));
    in_map
        .unwrap_or_else(|| Diagnostic { help: flaw.help.clone(), ..Diagnostic::in_file(&source.label, &flaw.message) })
}

fn owned(path: &[&str]) -> KeyPath {
    path.iter().map(|&key| key.into()).collect()
}
