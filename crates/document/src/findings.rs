//! Gathers a document's diagnostics, and gives each its file, line and column. No text is parsed more than once for that.

use bevy_ecs::entity::Entity;
use foldhash::HashMap;
use softbox_assets::{SceneSource, extension_of, is_scene};
use softbox_formats::{
    Diagnostic, Lines, Place, decode_text,
    scene::{KeyPath, Original, Spans, split},
};
use softbox_scene::AssetPath;

use crate::{Document, Inherited, Key, SceneDiagnostic, document::joined, instances::Origin};

pub(crate) struct Findings<'a> {
    document: &'a Document,
    /// With spans in their blocks.
    diagnostics: HashMap<Key, Vec<Diagnostic>>,
    /// With spans in the joined text of the settings.
    in_settings: Vec<Diagnostic>,
    in_prefabs: Vec<PrefabDiagnostic>,
    /// [`Key::TOP`] stands for all the settings.
    spans: HashMap<Key, Spans>,
}

/// A diagnostic in a prefab's file. It is shown at the entity that places the prefab.
struct PrefabDiagnostic {
    owner: Key,
    /// The blocks that may hold it, from the innermost.
    origins: Vec<Origin>,
    table: PrefabTable,
    path: KeyPath,
    diagnostic: Diagnostic,
}

/// What the path of a [`PrefabDiagnostic`] starts from.
#[derive(Clone, Copy, PartialEq)]
enum PrefabTable {
    Entity,
    Settings,
}

impl<'a> Findings<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self {
            document,
            diagnostics: HashMap::default(),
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

    pub fn add_with_span(&mut self, key: Key, diagnostic: Diagnostic) {
        self.diagnostics.entry(key).or_default().push(diagnostic);
    }

    /// `path` leads to the value at fault in an entity's block.
    pub fn add(&mut self, key: Key, path: &[&str], diagnostic: Diagnostic) {
        let span = self.spans_of(key).closest(path);
        self.add_with_span(key, Diagnostic { span, ..diagnostic });
    }

    pub fn add_to_settings_with_span(&mut self, diagnostic: Diagnostic) {
        self.in_settings.push(diagnostic);
    }

    pub fn add_to_settings(&mut self, path: &[&str], diagnostic: Diagnostic) {
        let span = self.spans_of(Key::TOP).closest(path);
        self.in_settings.push(Diagnostic { span, ..diagnostic });
    }

    /// For a value that the entity may have from a prefab.
    pub fn add_to_entity(&mut self, entity: Entity, path: &[&str], diagnostic: Diagnostic) {
        let is_inherited = self.document.world.get::<Inherited>(entity).is_some_and(|part| !part.origins.is_empty());
        match self.document.key(entity) {
            Some(key) if !is_inherited || self.spans_of(key).get(path).is_some() => self.add(key, path, diagnostic),
            _ => self.add_inherited(entity, PrefabTable::Entity, path, diagnostic),
        }
    }

    /// For the settings of the prefab that an entity comes from.
    pub fn add_to_prefab_settings(&mut self, entity: Entity, path: &[&str], diagnostic: Diagnostic) {
        self.add_inherited(entity, PrefabTable::Settings, path, diagnostic);
    }

    /// For a block in the prefab that `owner` places.
    pub fn add_to_prefab(&mut self, owner: Key, origin: &Origin, path: &[&str], diagnostic: Diagnostic) {
        let origins = vec![origin.clone()];
        self.in_prefabs.push(PrefabDiagnostic {
            owner,
            origins,
            table: PrefabTable::Entity,
            path: owned(path),
            diagnostic,
        });
    }

    fn add_inherited(&mut self, entity: Entity, table: PrefabTable, path: &[&str], diagnostic: Diagnostic) {
        let Some(owner) = self.document.owner(entity) else { return };
        let origins = self.document.world.get::<Inherited>(entity).map(|part| part.origins.clone()).unwrap_or_default();
        self.in_prefabs.push(PrefabDiagnostic { owner, origins, table, path: owned(path), diagnostic });
    }

    /// In file order.
    pub fn locate(mut self) -> Vec<SceneDiagnostic> {
        self.place_prefab_diagnostics();
        self.place_settings_diagnostics();
        if self.diagnostics.is_empty() {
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
            if let Some(mut diagnostics) = self.diagnostics.remove(&key) {
                diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
                let problems = match &original {
                    Some(original) => {
                        original.locate(&source.label, &block.text, block.entity.map(|_| entities_before), &diagnostics)
                    }
                    None if source.shows_model => diagnostics
                        .iter()
                        .map(|diagnostic| in_converted_text(source, &block.text, diagnostic))
                        .collect(),
                    None => Lines::new(&block.text, line).locate(&source.label, &diagnostics),
                };
                for problem in problems {
                    found.push(SceneDiagnostic { key, problem });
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

    /// Hands each diagnostic of the joined settings to the block that it is in.
    fn place_settings_diagnostics(&mut self) {
        let mut starts = Vec::new();
        let mut length = 0;
        for key in self.document.settings() {
            starts.push((key, length));
            length += self.document.block_text(key).map_or(0, |text| text.len());
        }
        for diagnostic in std::mem::take(&mut self.in_settings) {
            let (key, start) = starts[starts.partition_point(|&(_, start)| start <= diagnostic.span.start) - 1];
            self.add_with_span(
                key,
                Diagnostic { span: diagnostic.span.start - start..diagnostic.span.end - start, ..diagnostic },
            );
        }
    }

    /// Prefabs keep no lines, so the file of one that has diagnostics is read again.
    fn place_prefab_diagnostics(&mut self) {
        let diagnostics = std::mem::take(&mut self.in_prefabs);
        let mut texts = HashMap::default();
        for origin in diagnostics.iter().flat_map(|diagnostic| &diagnostic.origins) {
            texts.entry(&*origin.prefab).or_insert_with(|| self.document.prefab_text(&origin.prefab));
        }
        let mut originals = HashMap::default();
        for (&path, text) in &texts {
            let read = if is_json(path) { Original::of_json } else { Original::of_toml };
            originals.extend(text.as_deref().and_then(read).map(|original| (path, original)));
        }
        for PrefabDiagnostic { owner, origins, table, path, diagnostic } in &diagnostics {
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
                Diagnostic { message: format!("{prefix}: {}", diagnostic.message), ..diagnostic.clone() },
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
fn in_converted_text(source: &SceneSource, block: &str, diagnostic: &Diagnostic) -> Diagnostic {
    let in_map = source.map.as_ref().and_then(|map| map.lines.locate(&source.label, block, diagnostic));
    in_map.unwrap_or_else(|| Diagnostic { file: source.label.clone(), ..diagnostic.clone() })
}

fn owned(path: &[&str]) -> KeyPath {
    path.iter().map(|&key| key.into()).collect()
}
