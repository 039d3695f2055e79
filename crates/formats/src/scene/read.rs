//! Reads blocks into components by reflection. A wrong value keeps its default, and reading goes on.

use std::ops::Range;

use bevy_reflect::Reflect;
use softbox_scene::{Environment, Materials, Registry};
use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

use super::fields_of;
use crate::{Diagnostic, suggestion};

/// The newest version of the scene file.
pub const FORMAT: i64 = 1;

/// The keys of an entity that are not components.
const ENTITY_KEYS: [&str; 7] = ["name", "id", "parent", "part", "hidden", "locked", "properties"];

/// What other editors call some of our keys.
const SYNONYMS: [(&str, &str); 5] =
    [("position", "translate"), ("pos", "translate"), ("location", "translate"), ("mesh", "model"), ("file", "path")];

/// What one `[[entity]]` block says.
#[derive(Default)]
pub struct EntityRecord {
    /// What people call it. Others may have the same.
    pub name: Option<String>,
    /// What references call it.
    pub id: Option<String>,
    /// An id or a name, as it was written.
    pub parent: Option<String>,
    /// What it stands for in its parent's model or prefab.
    pub part: Option<String>,
    /// Whether the file leaves it out of pictures and play.
    pub hidden: bool,
    /// Whether the editor keeps it from being picked or moved.
    pub locked: bool,
    /// One place for each kind in the registry.
    pub components: Vec<Option<Box<dyn Reflect>>>,
    /// What is wrong with the block.
    pub diagnostics: Vec<Diagnostic>,
}

impl EntityRecord {
    /// With only a transform.
    pub fn new(registry: &Registry) -> Self {
        let components = registry.kinds().iter().map(|kind| (kind.key == Registry::TRANSFORM).then(kind.default));
        Self { components: components.collect(), ..Self::default() }
    }

    /// The component of this type, if the block has it.
    pub fn get<T: Reflect>(&self) -> Option<&T> {
        self.components.iter().flatten().find_map(|component| component.downcast_ref())
    }

    /// As [`Self::get`].
    pub fn get_mut<T: Reflect>(&mut self) -> Option<&mut T> {
        self.components.iter_mut().flatten().find_map(|component| component.downcast_mut())
    }

    /// What a part inherits: its name, flags and components.
    pub fn inherited(&self, registry: &Registry) -> Self {
        let kinds = registry.kinds().iter().zip(&self.components);
        let components = kinds.map(|(kind, component)| Some(kind.copy(component.as_deref()?))).collect();
        Self { name: self.name.clone(), hidden: self.hidden, locked: self.locked, components, ..Self::default() }
    }
}

/// All of a scene that is not an entity.
#[derive(Default)]
pub struct Settings {
    /// The `[environment]` table.
    pub environment: Environment,
    /// The `[materials]` table.
    pub materials: Materials,
    /// The folder that the paths of scripts start from.
    pub script_folder: softbox_scene::ScriptFolder,
    /// What is wrong with the settings.
    pub diagnostics: Vec<Diagnostic>,
}

pub(super) type Entry<'a> = Spanned<DeValue<'a>>;

/// Reads one block. Mistakes become diagnostics, and leave the defaults.
pub fn read_entity(text: &str, registry: &Registry) -> EntityRecord {
    read_entity_over(text, registry, EntityRecord::new(registry))
}

/// What the text leaves out keeps the value that it has in `record`.
pub fn read_entity_over(text: &str, registry: &Registry, mut record: EntityRecord) -> EntityRecord {
    let (kinds, mut reader) = (registry.kinds(), Reader::default());
    let document = reader.parse(text);
    let entity = document.get("entity").and_then(|entities| entities.get_ref().get(0)?.get_ref().as_table());
    for (key, entry) in entity.into_iter().flatten() {
        let name: &str = key.get_ref();
        match name {
            "name" => record.name = reader.text(name, entry).map(Into::into),
            "id" => record.id = reader.text(name, entry).map(Into::into),
            "parent" => record.parent = reader.text(name, entry).map(Into::into),
            "part" => record.part = reader.text(name, entry).map(Into::into),
            "hidden" => reader.value(name, entry, &mut record.hidden, None),
            "locked" => reader.value(name, entry, &mut record.locked, None),
            "properties" => {}
            _ => match kinds.iter().position(|kind| kind.key == name) {
                Some(index) => {
                    let component = record.components[index].get_or_insert_with(kinds[index].default);
                    reader.value(name, entry, component.as_partial_reflect_mut(), None);
                }
                None => {
                    let keys = ENTITY_KEYS.into_iter().chain(kinds.iter().map(|kind| kind.key));
                    let owner = kinds.iter().find(|kind| {
                        kind.info
                            .as_struct()
                            .is_ok_and(|info| info.iter().any(|field| softbox_scene::key_of(field) == name))
                    });
                    let misplaced = owner.map(|kind| format!("it belongs inside `{0} = {{ {name} = … }}`", kind.key));
                    reader.unknown(key, "an entity", keys, misplaced);
                }
            },
        }
    }
    EntityRecord { diagnostics: reader.diagnostics, ..record }
}

/// Reads all that is not an entity, as one text.
pub fn read_settings(text: &str) -> Settings {
    let (Settings { mut environment, mut materials, .. }, mut reader) = (Settings::default(), Reader::default());
    let mut script_folder = softbox_scene::ScriptFolder::default();
    for (key, entry) in &reader.parse(text) {
        match (&**key.get_ref(), entry.get_ref()) {
            (name @ softbox_scene::ScriptFolder::KEY, _) => {
                reader.value(name, entry, &mut script_folder.0, None);
            }
            ("environment", _) => {
                // The preset gives the other keys their defaults.
                Reader::default().value("environment", entry, &mut environment, None);
                environment = Environment::of(environment.preset);
                reader.value("environment", entry, &mut environment, None);
            }
            ("materials", _) => {
                let info = fields_of(&materials).first();
                reader.value("materials", entry, &mut materials.materials, info);
            }
            ("entity", DeValue::Array(entities)) if entities.is_empty() => {}
            ("entity", _) => reader.report(key.span(), "each entity must start with `[[entity]]`, in double brackets"),
            ("format", _) => match reader.float("format", entry) {
                Some(format) if format > FORMAT as f64 => {
                    let message = format!("this scene has format {format}, and this softbox reads up to {FORMAT}");
                    let help = Some("open it with a newer softbox".to_owned());
                    reader
                        .diagnostics
                        .push(Diagnostic { is_fatal: true, ..Diagnostic::new(entry.span(), message).with_help(help) });
                }
                Some(format) if format != FORMAT as f64 => {
                    reader.report(entry.span(), format!("`format` must be {FORMAT}"))
                }
                _ => {}
            },
            (name, _) => {
                let belongs = fields_of(&environment).iter().any(|field| field.name() == name);
                let misplaced = belongs.then(|| "it belongs under `[environment]`".to_owned());
                reader.unknown(
                    key,
                    "a scene",
                    ["format", "script_folder", "environment", "materials", "entity"].into_iter(),
                    misplaced,
                );
            }
        }
    }
    Settings { environment, materials, script_folder, diagnostics: reader.diagnostics }
}

#[derive(Default)]
pub(super) struct Reader {
    diagnostics: Vec<Diagnostic>,
}

impl Reader {
    fn parse<'a>(&mut self, text: &'a str) -> DeTable<'a> {
        let (table, errors) = DeTable::parse_recoverable(text);
        if errors.is_empty() {
            return table.into_inner();
        }
        // The parser would blame the lines after it.
        let first_error = errors.iter().filter_map(toml::de::Error::span).map(|span| span.start).min().unwrap_or(0);
        let is_earliest = |open: &Range<usize>| {
            first_error + 1 >= open.start + text[open.start..].lines().next().unwrap_or_default().len()
        };
        if let Some(open) = super::split::unclosed_bracket(text).filter(is_earliest) {
            let message = format!("this `{}` is never closed", &text[open.clone()]);
            self.diagnostics.push(Diagnostic { is_fatal: true, ..Diagnostic::new(open, message) });
            return DeTable::new();
        }
        // After the first error on a line, the rest are its echoes.
        let mut diagnostics: Vec<_> = errors.iter().map(Diagnostic::of_syntax).collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        let mut next_line = 0;
        diagnostics.retain(|diagnostic| {
            let start = diagnostic.span.start;
            if start < next_line {
                return false;
            }
            next_line = text.get(start..).and_then(|rest| rest.find('\n')).map_or(usize::MAX, |end| start + end + 1);
            true
        });
        for diagnostic in &mut diagnostics {
            let line =
                text.get(..diagnostic.span.end).and_then(|before| before.lines().next_back()).unwrap_or_default();
            if line.contains("= (") {
                diagnostic.help = Some("a list goes in square brackets, like [1, 0.5, 3]".into());
            }
        }
        self.diagnostics.extend(diagnostics);
        DeTable::new()
    }

    pub(super) fn report(&mut self, span: Range<usize>, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::new(span, message));
    }

    pub(super) fn expected<T>(&mut self, key: &str, entry: &Entry, what: &str) -> Option<T> {
        self.report(entry.span(), format!("`{key}` must be {what}"));
        None
    }

    pub(super) fn unknown<'a>(
        &mut self,
        key: &Spanned<DeString>,
        owner: &str,
        keys: impl Iterator<Item = &'a str> + Clone,
        misplaced: Option<String>,
    ) {
        let all = || format!("its keys are {}", keys.clone().collect::<Vec<_>>().join(", "));
        let word = SYNONYMS
            .iter()
            .find(|(other, _)| key.get_ref().eq_ignore_ascii_case(other))
            .map_or(&**key.get_ref(), |(_, ours)| ours);
        let help = misplaced.or_else(|| suggestion(word, keys.clone())).unwrap_or_else(all);
        self.diagnostics
            .push(Diagnostic::new(key.span(), format!("{owner} has no key `{}`", key.get_ref())).with_help(Some(help)));
    }

    pub(super) fn text<'a>(&mut self, key: &str, entry: &'a Entry) -> Option<&'a str> {
        entry.get_ref().as_str().or_else(|| self.expected(key, entry, "text in quotes"))
    }
}
